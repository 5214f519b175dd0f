//! A warp group's products, and the arithmetic of all products of matrices.

use super::memory::Location;
use super::tensors::swizzled;
use super::{Executor, Step};
use crate::interpreter::action::{FirstFactor, Queue, SharedFactor};
use crate::interpreter::code::FragmentId;
use crate::interpreter::fault::{Cause, Fault};
use crate::interpreter::races::Manner;
use crate::interpreter::reallocation::WARPS_PER_GROUP;
use crate::interpreter::scalar;
use crate::interpreter::value::{Poison, Value};
use scopegen::ir::{Elem, MatrixLayout};

/// The rows that a warp holds of a product, and the columns of each fragment of them.
const SIDE: usize = 16;
const DEPTH_BYTES: u64 = 32;

/// An `f64` holds every factor, and every sum of integers before it wraps.
pub(super) type Number = Result<f64, Poison>;

/// What there is to know of a product that is under way.
#[derive(Clone, Copy, Debug, Hash)]
pub(in crate::interpreter) struct Product {
    sums: FragmentId,
    depth: usize,
    pub(super) reads_registers: bool,
}

/// An `f32` counts as a tf32.
pub(super) fn factor_value(elem: Elem, bits: u64) -> f64 {
    const BEYOND_TF32: u64 = (1 << 13) - 1;
    sum_value(elem, if elem == Elem::F32 { bits & !BEYOND_TF32 } else { bits })
}

fn sum_value(elem: Elem, bits: u64) -> f64 {
    f64::from_bits(scalar::cast(elem, Elem::F64, bits))
}

/// `start`, of the type `from`, plus the products of the `pairs`. It rounds or wraps once, to the type `to`.
pub(super) fn sum_of_products(
    [from, to]: [Elem; 2],
    start: Value,
    mut pairs: impl Iterator<Item = (Number, Number)>,
) -> Value {
    let sum = pairs.try_fold(sum_value(from, start?), |sum, (a, b)| Ok(sum + a? * b?))?;
    Ok(if to.is_float() {
        scalar::round(to, sum)
    } else {
        scalar::cast(Elem::I64, to, sum as i64 as u64)
    })
}

impl Executor<'_, '_> {
    /// The warp's share of a group's product.
    pub(super) fn group_multiply_add(
        &mut self,
        step: Step<'_>,
        sums: FragmentId,
        columns: u32,
        (first, second): (FirstFactor, SharedFactor),
    ) -> Result<(), Fault> {
        let first_row = self.warp.first_thread as usize / 32 % WARPS_PER_GROUP * SIDE;
        let a = match first {
            FirstFactor::Shared(factor) => {
                self.factor(step, 0, factor, first_row..first_row + SIDE)?
            }
            FirstFactor::Gathered(fragment) => self.factor_values(fragment),
        };
        let b = self.factor(step, 1, second, 0..columns as usize)?;
        let (keeps, depth) = (self.common_operand(step, 2, "condition")?, a.len() / SIDE);
        if self.products_into(sums).any(|it| it.depth != depth) {
            let rule =
                "factors of another size follow before the wait for the accumulator's products";
            return Err(self.fault(step, 0, Cause::Rule(rule)));
        }
        for (column, b) in b.chunks(depth).enumerate() {
            let fragment = self.fragment(FragmentId(sums.0 + (column / SIDE) as u32));
            for (row, a) in a.chunks(depth).enumerate() {
                let sum = &mut self.warp.fragments[fragment.offset + row * SIDE + column % SIDE];
                let before = keeps.and_then(|keeps| if keeps == 0 { Ok(0) } else { *sum });
                let pairs = a.iter().copied().zip(b.iter().copied());
                *sum = sum_of_products([fragment.matrix.elem; 2], before, pairs);
            }
        }
        let reads_registers = matches!(first, FirstFactor::Gathered(_));
        self.start(step, Queue::Products, 0, Some(Product { sums, depth, reads_registers }));
        Ok(())
    }

    /// The numbers in some rows of a factor.
    fn factor(
        &mut self,
        step: Step<'_>,
        position: usize,
        SharedFactor { array, layout, swizzle, panel_bytes }: SharedFactor,
        rows: std::ops::Range<usize>,
    ) -> Result<Vec<Number>, Fault> {
        let elem = self.array(array).item.elem();
        let start = self.common_operand(step, position, "start")?;
        let start = start.map_err(|it| self.fault(step, 0, Cause::PoisonInAddress(it)))?;
        let (size, line) = (u64::from(elem.size()), u64::from(swizzle));
        let (is_placed, rule) = match layout {
            MatrixLayout::RowMajor => (
                start % (8 * line) < line && start.is_multiple_of(DEPTH_BYTES),
                "a factor starts at a multiple of 32 bytes in the first of 8 swizzled lines",
            ),
            MatrixLayout::ColMajor => (
                start.is_multiple_of(8 * line),
                "a column-major factor starts at a multiple of 8 swizzled lines",
            ),
        };
        if !is_placed {
            return Err(self.fault(step, 0, Cause::Rule(rule)));
        }
        let offset = move |row: u64, k: u64| match layout {
            MatrixLayout::RowMajor => row * line + k * size,
            MatrixLayout::ColMajor => {
                row * size / line * u64::from(panel_bytes) + k * line + row * size % line
            }
        };
        let offsets =
            rows.flat_map(|row| (0..DEPTH_BYTES / size).map(move |k| offset(row as u64, k)));
        let number = |offset| {
            let at = Location {
                array,
                element: swizzled(start + offset, swizzle.into()) / size,
                lane: 0,
            };
            self.shared(step, array, at.element, 0)?;
            Ok(self.fetch(step, at, Manner::Multiplying)?.map(|bits| factor_value(elem, bits)))
        };
        offsets.map(number).collect()
    }

    /// Those that are under way.
    fn products_into(&self, sums: FragmentId) -> impl Iterator<Item = Product> {
        self.warp.pending.iter().filter_map(|it| it.product).filter(move |it| it.sums == sums)
    }

    pub(super) fn require_settled(&self, step: Step<'_>, sums: FragmentId) -> Result<(), Fault> {
        if self.products_into(sums).next().is_some() {
            let rule = "uses the accumulator before the wait for its products";
            return Err(self.fault(step, 0, Cause::Rule(rule)));
        }
        Ok(())
    }
}
