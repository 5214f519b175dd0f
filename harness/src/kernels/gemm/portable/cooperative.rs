//! A warp's share on cooperative matrices, which every chip has: MFMA on CDNA, and else WMMA.

use super::{Portable, RUN, SLICE, Share};
use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::MatrixLayout::{ColMajor, RowMajor};
use scopegen::ir::{Elem, Matrix, MatrixRole, Scope, Variable};

const SIDE: u32 = 16;
const RUNS_PER_FRAGMENT: u32 = SIDE * SIDE / RUN;

pub(super) struct Cooperative<'a, 's> {
    s: &'a Scope<'s>,
    gemm: &'a Portable,
    corner: [Variable; 2],
    /// By set and factor, each 16 rows of a slice.
    fragments: [[Vec<Variable>; 2]; 2],
    /// For each 16 rows, each 16 columns.
    sums: Vec<Vec<Variable>>,
}

impl<'a, 's> Cooperative<'a, 's> {
    pub(super) fn new(
        s: &'a Scope<'s>,
        gemm: &'a Portable,
        corner: [Variable; 2],
        [rows, columns]: [u32; 2],
    ) -> Self {
        let along = |length: u32, role, elem, layout| {
            let matrix = Matrix::new(role, [SIDE as u8; 3], elem, layout);
            (0..length / SIDE).map(|_| s.create_matrix(matrix)).collect()
        };
        let fragments = [(); 2].map(|()| {
            let a = along(rows, MatrixRole::A, gemm.elem, RowMajor);
            [a, along(columns, MatrixRole::B, gemm.elem, ColMajor)]
        });
        let row_of_sums = |_| along(columns, MatrixRole::Accumulator, Elem::F32, RowMajor);
        Self { s, gemm, corner, fragments, sums: (0..rows / SIDE).map(row_of_sums).collect() }
    }
}

impl Share for Cooperative<'_, '_> {
    /// One run of padding starts successive rows in different banks.
    fn pitch(&self) -> u32 {
        self.gemm.depth / RUN + 1
    }

    fn place(&self, row: Variable, run: Variable) -> Variable {
        self.s.fma(row, self.pitch(), run)
    }

    fn row_of_b(&self, row: Variable) -> Variable {
        row
    }

    fn instructions(&self) -> [u32; 2] {
        let [a, b] = self.fragments[0].each_ref().map(|it| it.len() as u32);
        [a + b, a * b]
    }

    fn load(&self, set: usize, tiles: [Variable; 2], slice: u32) {
        let s = self.s;
        for ((tile, top), fragments) in tiles.into_iter().zip(self.corner).zip(&self.fragments[set])
        {
            let rows = s.create_slice(tile, s.mul(top, self.pitch()), s.len(tile));
            for (number, &fragment) in (0..).zip(fragments) {
                let start = number * SIDE * self.pitch() + slice * SLICE / RUN;
                s.matrix_load_unchecked(
                    fragment,
                    s.create_slice(rows, start, s.len(rows)),
                    self.pitch() * RUN,
                );
            }
        }
    }

    fn multiply(&self, set: usize) {
        let [a, b] = &self.fragments[set];
        for (&a, sums) in a.iter().zip(&self.sums) {
            b.iter().zip(sums).for_each(|(&b, &sum)| self.s.matrix_mul_add(sum, a, b, sum));
        }
    }

    /// Which lane holds which sum is the chip's secret, so they pass through shared memory.
    fn finish(&self, store: impl Fn([Variable; 2], Variable)) {
        let (s, lanes) = (self.s, self.gemm.target.warp_size());
        let all = s.create_shared(Elem::F32.x8(), self.gemm.threads() / lanes * RUNS_PER_FRAGMENT);
        let own =
            s.create_slice(all, s.mul(s.div(ThreadPos, lanes), RUNS_PER_FRAGMENT), s.len(all));
        let top = s.add(self.corner[0], s.div(LanePos, SIDE / RUN));
        let left = s.fma(s.rem(LanePos, SIDE / RUN), RUN, self.corner[1]);
        for (down, sums) in (0..).zip(&self.sums) {
            for (across, &sum) in (0..).zip(sums) {
                s.matrix_store_unchecked(own, SIDE, sum, RowMajor);
                s.if_then(s.lt(LanePos, RUNS_PER_FRAGMENT), || {
                    let at = [s.add(top, SIDE * down), s.add(left, SIDE * across)];
                    store(at, s.load_unchecked(own, LanePos));
                });
            }
        }
    }
}
