//! From a tile's sums to `c`.

use super::Gemm;
use crate::kernels::warp_groups::{
    BOX_COLUMNS, GROUP_ROWS, WARP_ROWS, fill_box_of, from, lower_row, named_item, sums_of,
};
use scopegen::ir::Builtin::LanePos;
use scopegen::ir::Elem::F32;
use scopegen::ir::{Scope, Variable};

/// The scales of a warp's share of a tile. They are loaded before the products, which hide that wait.
pub(super) struct Scales {
    /// Those of the lane's two rows.
    rows: [Variable; 2],
    /// Each lane has two neighbouring columns of each box, for the whole warp.
    columns: Vec<[Variable; 2]>,
}

impl Scales {
    /// Past the end of a factor they are zero.
    pub(super) fn load(
        s: &Scope<'_>,
        [of_a, of_b]: [Variable; 2],
        [row, column]: [Variable; 2],
        columns: u32,
    ) -> Self {
        let (row, column) = (s.add(row, s.div(LanePos, 4)), s.fma(LanePos, 2, column));
        let pair = |left| [left, left + 1].map(|it| s.load(of_b, s.add(column, it)));
        Self {
            rows: [0, 8].map(|it| s.load(of_a, s.add(row, it))),
            columns: (0..columns).step_by(BOX_COLUMNS as usize).map(pair).collect(),
        }
    }

    /// Scales the `sums` of the 16 columns from `left`.
    fn apply(&self, s: &Scope<'_>, sums: Variable, left: u32) -> Variable {
        let (pair, place) = (self.columns[(left / BOX_COLUMNS) as usize], s.rem(LanePos, 4));
        let columns = [0, 8].map(|tile| {
            let holder = s.add(place, (left % BOX_COLUMNS + tile) / 2);
            pair.map(|scale| s.shuffle(scale, holder))
        });
        let by_rows = s.mul(s.cast(sums, F32), sums_of(s, |it| self.rows[lower_row(it)]));
        s.mul(by_rows, sums_of(s, |it| columns[it as usize / 4][it as usize % 2]))
    }
}

impl Gemm<'_, '_> {
    /// Sends the warp's rows to `c` a box at a time. It fills one box while the other is read.
    pub(super) fn store(
        &self,
        sums: Variable,
        scales: Option<&Scales>,
        warp: Variable,
        c: Variable,
        [row, column]: [Variable; 2],
    ) {
        let (s, shape, width) = (self.s, self.shape, self.shape.box_columns());
        let (boxes, named) = (shape.columns / width, named_item(s));
        let is_sender = || match shape.rows % GROUP_ROWS {
            0 => s.eq(LanePos, 0),
            _ => s.and(s.eq(LanePos, 0), s.lt(warp, shape.rows / WARP_ROWS)),
        };
        for number in 0..boxes {
            let (left, outgoing) = (
                number * width,
                from(s, self.outgoing, s.mul(s.fma(warp, 2, number % 2), shape.box_items())),
            );
            // After an odd number of boxes, the next tile starts with the one that was sent last.
            s.wait_stores(u32::from(number > 0 || boxes % 2 == 0));
            s.warp_barrier();
            fill_box_of(s, width, outgoing, named, |offset| {
                let sums = s.read_accumulator(sums, left + offset);
                s.cast(
                    scales.map_or(sums, |it| it.apply(s, sums, left + offset)),
                    self.shape.result,
                )
            });
            s.if_then(is_sender(), || s.tensor_store(outgoing, c, row, s.add(column, left)));
            s.commit_stores();
        }
    }
}
