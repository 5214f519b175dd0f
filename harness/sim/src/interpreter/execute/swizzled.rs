//! Tensor copies and group products, which see shared memory through a swizzle.

use super::memory::Location;
use super::{Executor, Step};
use crate::interpreter::action::Queue;
use crate::interpreter::code::{ArrayId, FragmentId};
use crate::interpreter::fault::{Cause, Fault};
use crate::interpreter::mbarrier::SharedElement;
use crate::interpreter::races::Manner;
use crate::interpreter::reallocation::WARPS_PER_GROUP;
use crate::interpreter::scalar;
use crate::interpreter::value::{Poison, Value};
use scopegen::ir::{Elem, TensorMap};

/// In bytes: what a swizzle moves as one, the line that it permutes, and its longest period.
const PIECE: u64 = 16;
const LINE: u64 = 128;
const PERIOD: u64 = 1024;
/// The rows that a warp holds of a product, and the columns of its factors.
const SIDE: u64 = 16;

/// Where the byte at `address` lies under a swizzle of `span` bytes.
fn swizzled(address: u64, span: u32) -> u64 {
    let pieces = (u64::from(span) / PIECE).max(1);
    address ^ (address / LINE % pieces * PIECE)
}

impl Executor<'_, '_> {
    /// What a tensor load is to write.
    pub(super) fn read_box(
        &mut self,
        step: Step<'_>,
        array: ArrayId,
        map: TensorMap,
        lane: u32,
    ) -> Result<Vec<(SharedElement, Value)>, Fault> {
        let columns = self.machine.arguments.mapped(ArrayId(map.parameter.into())).columns;
        let elements = self.elements_of_box(step, array, map, columns.into(), lane)?;
        let write = |(shared, global): (Location, Option<Location>)| {
            let shared = self.shared(step, array, shared.element, lane)?;
            Ok((shared, self.fetch_if_any(step, global, Manner::Loading)?))
        };
        elements.into_iter().map(write).collect()
    }

    pub(super) fn tensor_store(
        &mut self,
        step: Step<'_>,
        array: ArrayId,
        map: TensorMap,
        lane: u32,
    ) -> Result<(), Fault> {
        if (self.defined(step, 1, lane)? | self.defined(step, 2, lane)?) > i32::MAX as u64 {
            return Err(self.fault(
                step,
                lane,
                Cause::Rule("a stored box starts before the matrix"),
            ));
        }
        let columns =
            u64::from(self.machine.arguments.mapped(ArrayId(map.parameter.into())).columns);
        let whole_pieces = columns.next_multiple_of(PIECE / u64::from(map.elem.size()));
        for (shared, global) in self.elements_of_box(step, array, map, whole_pieces, lane)? {
            self.shared(step, array, shared.element, lane)?;
            if let Some(global) = global {
                let value = self.fetch(step, shared, Manner::Storing)?;
                self.put(step, global, Manner::Storing, value)?;
            }
        }
        self.start(step, Queue::Stores, lane, None);
        Ok(())
    }

    /// The place of each in shared memory and, if it is within the matrix's rows and `columns`, in
    /// global memory.
    fn elements_of_box(
        &self,
        step: Step<'_>,
        array: ArrayId,
        map: TensorMap,
        columns: u64,
        lane: u32,
    ) -> Result<Vec<(Location, Option<Location>)>, Fault> {
        let (tensor, size) = (ArrayId(map.parameter.into()), u64::from(map.elem.size()));
        let start = self.defined(step, 0, lane)?;
        let (top, left) = (self.defined(step, 1, lane)?, self.defined(step, 2, lane)?);
        for (what, bytes, alignment) in [("start", start, LINE), ("column", left * size, PIECE)] {
            if !bytes.is_multiple_of(alignment) {
                return Err(self.fault(step, lane, Cause::Misaligned { what, bytes, alignment }));
            }
        }
        let matrix = self.machine.arguments.mapped(tensor);
        let element = |position: u32| {
            // A box may start at a negative place, which as a `u32` is past the end.
            let row = (top as u32).wrapping_add(position / map.columns);
            let column = (left as u32).wrapping_add(position % map.columns);
            let element = u64::from(row) * u64::from(matrix.row_stride) + u64::from(column);
            let global = Location { array: tensor, element, lane };
            let element = swizzled(start + u64::from(position) * size, map.swizzle) / size;
            let is_inside = row < matrix.rows && u64::from(column) < columns;
            (Location { array, element, lane }, is_inside.then_some(global))
        };
        Ok((0..map.rows * map.columns).map(element).collect())
    }

    /// The warp's share of a group's product. It sums in `f64` and rounds once.
    pub(super) fn group_multiply_add(
        &mut self,
        step: Step<'_>,
        sums: FragmentId,
        columns: u32,
        factors: [ArrayId; 2],
    ) -> Result<(), Fault> {
        let first_row = u64::from(self.warp.first_thread / 32 % WARPS_PER_GROUP as u32) * SIDE;
        let a = self.factor(step, 0, factors[0], first_row..first_row + SIDE)?;
        let b = self.factor(step, 1, factors[1], 0..columns.into())?;
        let keeps = self.common_operand(step, 2, "condition")?;
        for (number, b) in (0..).zip(b.chunks(256)) {
            let elements = self.fragment(FragmentId(sums.0 + number)).elements();
            let pairs = a.chunks(16).flat_map(|a| b.chunks(16).map(move |b| (a, b)));
            for (sum, (a, b)) in self.warp.fragments[elements].iter_mut().zip(pairs) {
                let before = keeps.and_then(|keeps| if keeps == 0 { Ok(0) } else { *sum });
                let total = before.and_then(|before| {
                    let start = scalar::widen(Elem::F32, before);
                    a.iter().zip(b).try_fold(start, |total, (a, b)| Ok(total + (*a)? * (*b)?))
                });
                *sum = total.map(|total| scalar::round(Elem::F32, total));
            }
        }
        self.start(step, Queue::Products, 0, Some(sums));
        Ok(())
    }

    /// The numbers in some rows of a factor.
    fn factor(
        &mut self,
        step: Step<'_>,
        position: usize,
        array: ArrayId,
        rows: std::ops::Range<u64>,
    ) -> Result<Vec<Result<f64, Poison>>, Fault> {
        let item = self.array(array).item;
        let start = self.common_operand(step, position, "start")?;
        let start = start.map_err(|it| self.fault(step, 0, Cause::PoisonInAddress(it)))?;
        let size = u64::from(item.elem().size());
        if start % PERIOD >= LINE || !start.is_multiple_of(SIDE * size) {
            let rule = "a factor starts 0, 32, 64 or 96 bytes past a multiple of 1024";
            return Err(self.fault(step, 0, Cause::Rule(rule)));
        }
        let addresses = rows.flat_map(|row| (0..SIDE).map(move |k| start + row * LINE + k * size));
        let number = |address| {
            let at = Location { array, element: swizzled(address, LINE as u32) / size, lane: 0 };
            self.shared(step, array, at.element, 0)?;
            let value = self.fetch(step, at, Manner::Multiplying)?;
            Ok(value.map(|bits| scalar::widen(item.elem(), bits)))
        };
        addresses.map(number).collect()
    }

    pub(super) fn require_settled(&self, step: Step<'_>, sums: FragmentId) -> Result<(), Fault> {
        if self.warp.pending.iter().any(|it| it.sums == Some(sums)) {
            let rule = "reads the accumulator before the wait for its products";
            return Err(self.fault(step, 0, Cause::Rule(rule)));
        }
        Ok(())
    }
}
