//! Matrix operations. A fragment is kept whole, row by row.

use super::memory::Location;
use super::products::{Number, factor_value, sum_of_products};
use super::{Executor, Step};
use crate::interpreter::action::MatrixAction;
use crate::interpreter::code::{ArrayId, Fragment, FragmentId};
use crate::interpreter::fault::{Cause, Fault};
use crate::interpreter::races::Manner;
use crate::interpreter::value::Value;
use scopegen::ir::MatrixLayout;

/// In bytes.
const START_ALIGNMENT: u64 = 32;
const STRIDE_ALIGNMENT: u64 = 16;

impl Executor<'_, '_> {
    pub(super) fn matrix_operation(
        &mut self,
        step: Step<'_>,
        action: MatrixAction,
    ) -> Result<(), Fault> {
        self.require_full_warp(step)?;
        let operands = step.instruction.operands;
        let columns = |of: Fragment| u64::from(of.matrix.dimensions()[1]);
        match action {
            MatrixAction::Fill(id) => self.fill(id, self.common_operand(step, 0, "value")?),
            MatrixAction::Load(id, array) => {
                let layout = self.fragment(id).matrix.layout;
                self.meet();
                for (element, at) in self.locations(step, id, array, layout)? {
                    self.warp.fragments[element] = self.fetch_if_any(step, at, Manner::Plain)?;
                }
                self.meet();
            }
            MatrixAction::Store(id, array, layout) => {
                self.meet();
                for (element, at) in self.locations(step, id, array, layout)? {
                    if let Some(at) = at {
                        self.put(step, at, Manner::Plain, self.warp.fragments[element])?;
                    }
                }
                self.meet();
            }
            MatrixAction::MulAdd(fragments) => self.multiply_add(fragments),
            MatrixAction::Cast(fragments) => self.cast_fragment(fragments),
            MatrixAction::Row(id) => {
                self.map_elements(step, id, |_, of, at| Ok(at as u64 / columns(of)))
            }
            MatrixAction::Column(id) => {
                self.map_elements(step, id, |_, of, at| Ok(at as u64 % columns(of)))
            }
            MatrixAction::Extract(id) => {
                self.map_elements(step, id, |it, of, at| it.warp.fragments[of.offset + at])
            }
            MatrixAction::Insert(id) => self.insert_element(step, id),
            MatrixAction::Meet => self.meet(),
            MatrixAction::Gather(id, component) => {
                for lane in step.lanes {
                    let element = self.tile_element(id, component, lane);
                    self.warp.fragments[element] = self.read(operands[0], lane);
                }
            }
            MatrixAction::Scatter(id, component) => {
                self.map(step, |it, lane| it.warp.fragments[it.tile_element(id, component, lane)]);
            }
            MatrixAction::LoadTiles(access, layout) => {
                for lane in step.lanes {
                    let at = self.tile_location(step, access, layout, lane)?;
                    let value = self.fetch_if_any(step, at, Manner::Plain)?;
                    self.write(step, lane, value);
                }
            }
            MatrixAction::StoreTiles(access, layout) => {
                for lane in step.lanes {
                    if let Some(at) = self.tile_location(step, access, layout, lane)? {
                        self.put(step, at, Manner::Plain, self.read(operands[3], lane))?;
                    }
                }
            }
            MatrixAction::GroupMulAdd { sums, columns, a, b } => {
                self.group_multiply_add(step, sums, columns, (a, b))?;
            }
            MatrixAction::RequireSettled(sums) => self.require_settled(step, sums)?,
        }
        Ok(())
    }

    /// Orders every lane's accesses so far before every lane's next. Between two of these, lane 0
    /// makes the accesses of a matrix operation for all.
    fn meet(&mut self) {
        let (first, size) = (self.warp.first_thread, self.machine.geometry.warp_size);
        self.machine.detector.order.meet(&mut self.units.races.order, first..first + size);
    }

    pub(super) fn require_full_warp(&self, step: Step<'_>) -> Result<(), Fault> {
        match step.lanes.len() {
            active if active == self.machine.geometry.warp_size => Ok(()),
            active => Err(self.fault(step, step.lanes.lowest(), Cause::PartialWarp { active })),
        }
    }

    pub(super) fn fill(&mut self, id: FragmentId, value: Value) {
        let elements = self.fragment(id).elements();
        self.warp.fragments[elements].fill(value);
    }

    fn multiply_add(&mut self, [d, a, b, c]: [FragmentId; 4]) {
        let ([a, b], [c, d]) =
            ([a, b].map(|id| self.factor_values(id)), [c, d].map(|id| self.fragment(id)));
        let [_, n, k] = d.matrix.shape.map(usize::from);
        for element in 0..d.elements().len() {
            let pairs = (0..k).map(|i| (a[element / n * k + i], b[i * n + element % n]));
            let start = self.warp.fragments[c.offset + element];
            self.warp.fragments[d.offset + element] =
                sum_of_products([c.matrix.elem, d.matrix.elem], start, pairs);
        }
    }

    pub(super) fn factor_values(&self, id: FragmentId) -> Vec<Number> {
        let fragment = self.fragment(id);
        let widen = |value: &Value| value.map(|bits| factor_value(fragment.matrix.elem, bits));
        self.warp.fragments[fragment.elements()].iter().map(widen).collect()
    }

    /// Each element of a fragment with its place in memory, unless that fails its bounds check.
    fn locations(
        &self,
        step: Step<'_>,
        id: FragmentId,
        array: ArrayId,
        layout: MatrixLayout,
    ) -> Result<impl Iterator<Item = (usize, Option<Location>)> + use<>, Fault> {
        let (fragment, item) = (self.fragment(id), self.array(array).item);
        let size = u64::from(item.elem().size());
        let aligned = |position, what, bytes_each, alignment| {
            let fault = |cause| self.fault(step, 0, cause);
            let operand = self.common_operand(step, position, what)?;
            match operand.map_err(Cause::PoisonInAddress).map_err(fault)? * bytes_each {
                bytes if u64::is_multiple_of(bytes, alignment) => Ok(bytes / size),
                bytes => Err(fault(Cause::Misaligned { what, bytes, alignment })),
            }
        };
        let start = aligned(0, "start", 1, START_ALIGNMENT)?;
        let stride = aligned(1, "stride", size, STRIDE_ALIGNMENT)?;
        let undefined = |poison| self.fault(step, 0, Cause::PoisonInAddress(poison));
        let limit = self.common_operand(step, 2, "array's length")?.map_err(undefined)?;
        let [rows, columns] = fragment.matrix.dimensions().map(u64::from);
        let length = if layout == MatrixLayout::RowMajor { columns } else { rows };
        if stride < length {
            return Err(self.fault(step, 0, Cause::ShortStride { stride, length }));
        }
        Ok(fragment.elements().zip((0..).map(move |index| {
            let (row, column) = (index / columns, index % columns);
            let offset = match layout {
                MatrixLayout::RowMajor => row * stride + column,
                MatrixLayout::ColMajor => column * stride + row,
            };
            let is_in_range = offset / u64::from(item.width()) < limit;
            is_in_range.then_some(Location {
                array,
                element: start.saturating_add(offset),
                lane: 0,
            })
        })))
    }

    /// An operand that every lane must agree on. It is poison if any lane's is.
    pub(super) fn common_operand(
        &self,
        step: Step<'_>,
        position: usize,
        operand: &'static str,
    ) -> Result<Value, Fault> {
        let value = |lane| self.read(step.instruction.operands[position], lane);
        if let Some(poison) = step.lanes.into_iter().map(value).find(Result::is_err) {
            return Ok(poison);
        }
        match step.lanes.into_iter().find(|&lane| value(lane) != value(0)) {
            Some(lane) => Err(self.fault(step, lane, Cause::UnequalOperands { operand })),
            None => Ok(value(0)),
        }
    }

    pub(super) fn fragment(&self, id: FragmentId) -> Fragment {
        self.machine.code.fragments[id.index()]
    }
}
