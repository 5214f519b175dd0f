//! From a tile's sums to `c`.

use super::{Gemm, Hopper};
use crate::kernels::warp_groups::{
    BOX_COLUMNS, GROUP_ROWS, WARP_ROWS, fill_box_of, from, lower_row, named_item, sums_of,
};
use scopegen::ir::Builtin::LanePos;
use scopegen::ir::Elem::F32;
use scopegen::ir::{Scope, Variable};
use std::f64::consts::FRAC_1_SQRT_2;

/// A function of each result, which comes after the scales and the bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activation {
    /// A NaN stays one.
    Relu,
    /// The exact one, with `erf`.
    Gelu,
}

impl Activation {
    fn apply(self, s: &Scope<'_>, x: Variable) -> Variable {
        match self {
            Self::Relu => s.select(s.lt(x, 0.0), s.zero(F32.x8()), x),
            Self::Gelu => s.mul(x, s.fma(s.erf(s.mul(x, FRAC_1_SQRT_2)), 0.5, 0.5)),
        }
    }
}

/// The arrays that the epilogue reads, of a kernel that has them.
#[derive(Clone, Copy)]
pub(crate) struct EpilogueInputs {
    /// Those of `a`, and of `b`.
    pub(crate) scales: Option<[Variable; 2]>,
    pub(crate) bias: Option<Variable>,
}

/// A number for each column of a tile. Each lane has two neighbours of every 64, for the whole warp.
struct Columns(Vec<[Variable; 2]>);

impl Columns {
    fn load(s: &Scope<'_>, array: Variable, first: Variable, count: u32) -> Self {
        let own = s.fma(LanePos, 2, first);
        let pair = |left| [left, left + 1].map(|it| s.cast(s.load(array, s.add(own, it)), F32));
        Self((0..count).step_by(BOX_COLUMNS as usize).map(pair).collect())
    }

    /// The 16 from `left`, laid out as sums are.
    fn spread(&self, s: &Scope<'_>, left: u32) -> Variable {
        let (pair, place) = (self.0[(left / BOX_COLUMNS) as usize], s.rem(LanePos, 4));
        let columns = [0, 8].map(|tile| {
            let holder = s.add(place, (left % BOX_COLUMNS + tile) / 2);
            pair.map(|number| s.shuffle(number, holder))
        });
        sums_of(s, |it| columns[it as usize / 4][it as usize % 2])
    }
}

/// What turns the sums of a warp's share of a tile into results. It is loaded before the products, which hide
/// that wait.
pub(super) struct Epilogue {
    /// Those of the lane's two rows, and of the columns.
    scales: Option<([Variable; 2], Columns)>,
    bias: Option<Columns>,
    activation: Option<Activation>,
}

impl Epilogue {
    /// Past the end of an array its numbers are zero, which keeps the padding of `c` so.
    pub(super) fn load(
        s: &Scope<'_>,
        shape: Hopper,
        inputs: EpilogueInputs,
        [row, column]: [Variable; 2],
    ) -> Self {
        let columns = |array| Columns::load(s, array, column, shape.columns);
        let scales = inputs.scales.map(|[of_a, of_b]| {
            let row = s.add(row, s.div(LanePos, 4));
            ([0, 8].map(|it| s.load(of_a, s.add(row, it))), columns(of_b))
        });
        Self { scales, bias: inputs.bias.map(columns), activation: shape.activation }
    }

    /// The results, in `f32`, for the `sums` of the 16 columns from `left`.
    fn apply(&self, s: &Scope<'_>, sums: Variable, left: u32) -> Variable {
        let mut results = s.cast(sums, F32);
        if let Some((rows, columns)) = &self.scales {
            let by_rows = s.mul(results, sums_of(s, |it| rows[lower_row(it)]));
            results = s.mul(by_rows, columns.spread(s, left));
        }
        if let Some(bias) = &self.bias {
            results = s.add(results, bias.spread(s, left));
        }
        self.activation.map_or(results, |it| it.apply(s, results))
    }
}

impl Gemm<'_, '_> {
    /// Sends the warp's rows to `c` a box at a time. It fills one box while the other is read.
    pub(super) fn store(
        &self,
        sums: Variable,
        epilogue: &Epilogue,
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
                s.cast(epilogue.apply(s, sums, left + offset), shape.result)
            });
            s.if_then(is_sender(), || s.tensor_store(outgoing, c, row, s.add(column, left)));
            s.commit_stores();
        }
    }
}
