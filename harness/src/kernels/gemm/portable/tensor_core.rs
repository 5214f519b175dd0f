//! A warp's share on NVIDIA's tensor cores from sm_80 on, with `ldmatrix` and `mma.sync`.

use super::{Portable, RUN, SLICE, Share};
use scopegen::ir::Builtin::LanePos;
use scopegen::ir::MatrixLayout::RowMajor;
use scopegen::ir::{Elem, Scope, Variable};

/// The runs that span all the banks of shared memory.
const BANKS: u32 = 8;

pub(super) struct TensorCore<'a, 's> {
    s: &'a Scope<'s>,
    pitch: u32,
    corner: [Variable; 2],
    /// By set and factor, each 16 rows of a slice.
    fragments: [[Vec<Variable>; 2]; 2],
    /// For each 16 rows, each 16 columns.
    sums: Vec<Vec<Variable>>,
}

impl<'a, 's> TensorCore<'a, 's> {
    pub(super) fn new(
        s: &'a Scope<'s>,
        gemm: &Portable,
        corner: [Variable; 2],
        size: [u32; 2],
    ) -> Self {
        let locals = |count, item| (0..count).map(|_| s.create_local(item)).collect();
        let fragments = [(); 2].map(|()| size.map(|rows| locals(rows / 16, gemm.elem.x8())));
        let sums = (0..size[0] / 16).map(|_| locals(size[1] / 16, Elem::F32.x8())).collect();
        Self { s, pitch: gemm.depth / RUN, corner, fragments, sums }
    }
}

impl Share for TensorCore<'_, '_> {
    fn pitch(&self) -> u32 {
        self.pitch
    }

    /// Runs trade places within their row, so that one run of eight rows lies in eight banks.
    fn place(&self, row: Variable, run: Variable) -> Variable {
        let s = self.s;
        let swizzle = s.rem(s.div(row, BANKS.div_ceil(self.pitch)), BANKS.min(self.pitch));
        s.fma(row, self.pitch, s.xor(run, swizzle))
    }

    /// A lane gets 2 adjacent columns of each 8. Transposing the pairs in each 32 rows of `b` turns
    /// four such into one run of `c`.
    fn row_of_b(&self, row: Variable) -> Variable {
        let s = self.s;
        let differences = s.and(s.xor(row, s.shr(row, 2)), 0b110);
        s.xor(row, s.or(differences, s.shl(differences, 2)))
    }

    fn instructions(&self) -> [u32; 2] {
        let [a, b] = self.fragments[0].each_ref().map(|it| it.len() as u32);
        [a + b, 2 * a * b]
    }

    fn load(&self, set: usize, tiles: [Variable; 2], slice: u32) {
        let s = self.s;
        // Each 8 lanes point at the rows of an 8×8 tile. `a` takes its four down first, `b` across.
        let (bit_3, bit_4) = (s.rem(s.div(LanePos, 8), 2), s.div(LanePos, 16));
        for (factor, (down, across)) in [(bit_3, bit_4), (bit_4, bit_3)].into_iter().enumerate() {
            let row = s.add(self.corner[factor], s.fma(down, 8, s.rem(LanePos, 8)));
            let first = self.place(row, s.add(across, slice * SLICE / RUN));
            let rows = s.create_slice(tiles[factor], first, s.len(tiles[factor]));
            for (number, &fragment) in (0..).zip(&self.fragments[set][factor]) {
                s.assign(
                    fragment,
                    s.load_tiles_unchecked(rows, number * 16 * self.pitch, RowMajor),
                );
            }
        }
    }

    fn multiply(&self, set: usize) {
        let (s, [a, b]) = (self.s, &self.fragments[set]);
        for (&a, sums) in a.iter().zip(&self.sums) {
            b.iter().zip(sums).for_each(|(&b, &sum)| s.assign(sum, s.mma(a, b, sum)));
        }
    }

    fn finish(&self, store: impl Fn([Variable; 2], Variable)) {
        let s = self.s;
        let top = s.add(self.corner[0], s.div(LanePos, 4));
        let left = s.fma(s.rem(LanePos, 4), RUN, self.corner[1]);
        for (down, sums) in (0..).zip(&self.sums) {
            for (across, pair) in (0..).zip(sums.chunks(2)) {
                // Components 0, 1, 4 and 5 of a sum are in one row, and the others 8 rows below.
                for half in 0..2 {
                    let run = (0..RUN).fold(pair[0], |run, column| {
                        let component = column % 2 + 2 * half + column / 2 % 2 * 4;
                        s.insert(run, column, s.extract(pair[column as usize / 4], component))
                    });
                    store([s.add(top, 16 * down + 8 * half), s.add(left, 32 * across)], run);
                }
            }
        }
    }
}
