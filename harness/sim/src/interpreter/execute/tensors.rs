//! Tensor copies, which see shared memory through a swizzle.

use super::memory::Location;
use super::{Executor, Step};
use crate::interpreter::action::Queue;
use crate::interpreter::code::ArrayId;
use crate::interpreter::fault::{Cause, Fault};
use crate::interpreter::mbarrier::SharedElement;
use crate::interpreter::races::Manner;
use crate::interpreter::value::Value;
use scopegen::ir::TensorMap;

/// In bytes: what a swizzle moves as one, and the line that it permutes.
const PIECE: u64 = 16;
const LINE: u64 = 128;

/// Where the byte at `address` lies under a swizzle of `span` bytes.
pub(super) fn swizzled(address: u64, span: u32) -> u64 {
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
        if self.corner(step, lane)?.iter().any(|it| it.cast_signed() < 0) {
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

    /// The place of each in shared memory and, if it is within the tensor and its `columns`, in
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
        let corner = self.corner(step, lane)?;
        let left = u64::from(corner[0]);
        for (what, bytes, alignment) in [("start", start, LINE), ("column", left * size, PIECE)] {
            if !bytes.is_multiple_of(alignment) {
                return Err(self.fault(step, lane, Cause::Misaligned { what, bytes, alignment }));
            }
        }
        // The box's size, the tensor's, and its stride, from the innermost dimension out.
        let matrix = self.machine.arguments.mapped(tensor);
        let mut axes =
            vec![(map.columns, columns, 1), (map.rows, matrix.rows.into(), matrix.row_stride)];
        let outer = |it: usize| {
            (map.outer[it].into(), matrix.outer_shape[it].into(), matrix.outer_strides[it])
        };
        axes.extend((0..map.outer_rank()).rev().map(outer));
        let element = |position: u32| {
            let (mut rest, mut global) = (position, Some(0_u64));
            for (&(side, length, stride), first) in axes.iter().zip(corner) {
                // A box may start at a negative place, which as a `u32` is past the end.
                let coordinate = u64::from(first.wrapping_add(rest % side));
                global = global
                    .filter(|_| coordinate < length)
                    .map(|it| it.saturating_add(coordinate * u64::from(stride)));
                rest /= side;
            }
            let element = swizzled(start + u64::from(position) * size, map.swizzle) / size;
            (
                Location { array, element, lane },
                global.map(|element| Location { array: tensor, element, lane }),
            )
        };
        Ok((0..map.box_bytes() / map.elem.size()).map(element).collect())
    }

    /// A copy's coordinates from the innermost out, and then zeros.
    fn corner(&self, step: Step<'_>, lane: u32) -> Result<[u32; 6], Fault> {
        let pairs = [
            self.defined(step, 1, lane)?,
            self.defined(step, 2, lane)?,
            self.defined(step, 3, lane)?,
        ];
        Ok(std::array::from_fn(|it| (pairs[it / 2] >> (it % 2 * 32)) as u32))
    }
}
