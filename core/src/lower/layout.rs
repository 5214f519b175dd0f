//! The procedures of element-wise kernels: strided reads, offsets and converting writes.

use super::Lowerer;
use super::indices::{Index, or_largest, resize};
use super::metadata::Extent;
use super::variables::register_type;
use crate::ir::{Bounds, Builtin, Item, Op, Operation, ReadingStrategy, Variable};
use crate::memory::Ordering;
use crate::ssa::{Opcode, Value};

/// The most tensors whose offsets share one loop.
pub(super) const BATCH: usize = 8;

/// Everything an offset depends on but the tensor.
#[derive(Clone, Copy)]
struct Request {
    position: Variable,
    /// `None` for all of them.
    dimensions: Option<[Variable; 2]>,
    layout: Variable,
    width: u8,
}

impl Lowerer<'_, '_> {
    pub(super) fn index_offset(&mut self, operation: &Operation) {
        let offset = self.offset(operation);
        let offset = offset.saturated(&mut self.e, self.index_type);
        self.set_result(operation, &[offset]);
    }

    pub(super) fn read_array(&mut self, operation: &Operation) {
        let (input, index) = (operation.operand(0), self.offset(operation));
        let (from, to) = (self.item(input), operation.item().elem());
        match self.locate(input, index, Bounds::Default, Ordering::PLAIN) {
            Some(location) => self.load_result(&location, operation),
            None => {
                let zero = self.e.constant(register_type(from.elem()), 0);
                self.result_components(operation).fill(zero);
            }
        }
        let result = self.result_range(operation);
        for component in &mut self.components[result] {
            *component = self.arithmetic.cast(&mut self.e, from.elem(), to, *component);
        }
    }

    pub(super) fn write_global(&mut self, operation: &Operation) {
        let (output, position, value) =
            (operation.operand(0), self.index(operation.operand(1)), operation.operand(2));
        let (from, to) = (self.item(value).elem(), self.item(output));
        let (value, mut components) = (self.view(value), [Value::NONE; Item::MAX_WIDTH]);
        for (at, component) in components[..to.width().into()].iter_mut().enumerate() {
            *component =
                self.arithmetic.cast(&mut self.e, from, to.elem(), value.at(self.components, at));
        }
        if let Some(location) = self.locate(output, position, Bounds::Default, Ordering::PLAIN) {
            self.store(&location, &components);
        }
    }

    /// What the operation asks, unless its position is its index.
    fn request(&self, operation: &Operation) -> Option<Request> {
        let tensor = self.body.nameless_parameter(operation.operand(0))?;
        let (dimensions, layout) = match operation.op() {
            Op::IndexOffset => {
                (Some([operation.operand(2), operation.operand(3)]), operation.operand(4))
            }
            Op::ReadArray if operation.reading_strategy() == ReadingStrategy::OutputLayout => {
                (None, operation.operand(2))
            }
            _ => return None,
        };
        let request = Request {
            position: operation.operand(1),
            dimensions,
            layout,
            width: tensor.item.width(),
        };
        (tensor.rank > 0 || !self.is_plain()).then_some(request)
    }

    /// Constants count by value, or a kernel's code would depend on how it was recorded.
    fn ask_the_same(&self, first: Request, second: Request) -> bool {
        let number = |variable| self.body.constant(variable).ok_or(variable);
        let facts = |Request { position, dimensions, layout, width }| {
            (number(position), dimensions.map(|range| range.map(number)), layout, width)
        };
        facts(first) == facts(second)
    }

    fn offset(&mut self, operation: &Operation) -> Index {
        let position = self.index(operation.operand(1));
        let Some(request) = self.request(operation) else { return position };
        let elements = self.offsets.pop_front().unwrap_or_else(|| {
            let position = resize(&mut self.e, position.value, self.index_type);
            let element = self.e.with_constant(Opcode::Mul, position, request.width.into());
            let range = match request.dimensions {
                Some(range) => range.map(|end| self.small_index(end)),
                None => [self.e.i32(0), self.builtin(Builtin::Rank)],
            };
            if self.is_plain() {
                self.unrolled_offset(operation.operand(0), request.layout, element, range)
            } else {
                self.looped_offsets(operation, request, element, range)
            }
        });
        let offset = self.e.with_constant(Opcode::DivU, elements, request.width.into());
        let fits = position.fits(&mut self.e, self.index_type);
        Index::unsigned(or_largest(&mut self.e, fits, offset))
    }

    /// With the rank known, value numbering shares the divisions between tensors.
    fn unrolled_offset(
        &mut self,
        tensor: Variable,
        layout: Variable,
        element: Value,
        [start, end]: [Value; 2],
    ) -> Value {
        let rank = self.body.nameless_parameter(tensor).map_or(0, |tensor| tensor.rank);
        (0..rank).fold(self.e.like(element, 0), |offset, dimension| {
            let dimension = self.e.i32(dimension.into());
            let with_dimension = self.add_dimension(offset, tensor, layout, element, dimension);
            let (has_begun, has_not_ended) =
                (self.e.le_u(start, dimension), self.e.lt_u(dimension, end));
            let counts = self.e.and(has_begun, has_not_ended);
            self.e.select(counts, with_dimension, offset)
        })
    }

    /// One loop serves this operation and those right after it that ask the same of other tensors.
    fn looped_offsets(
        &mut self,
        operation: &Operation,
        request: Request,
        element: Value,
        [start, end]: [Value; 2],
    ) -> Value {
        let mut tensors = heapless::Vec::<Variable, BATCH>::new();
        let upcoming =
            core::iter::once(*operation).chain(self.order.clone().map(|(_, operation)| operation));
        for next in upcoming.take(BATCH).take_while(|next| next.op() == operation.op()) {
            match self.request(&next) {
                Some(other) if self.ask_the_same(request, other) => {
                    _ = tensors.push(next.operand(0))
                }
                Some(_) => break,
                None => {}
            }
            if next.operands().any(|operand| Some(operand) == next.result()) {
                break;
            }
        }

        let zero = self.e.like(element, 0);
        let counter = self.e.phi_with(start);
        let sums: heapless::Vec<Value, BATCH> =
            tensors.iter().map(|_| self.e.phi_with(zero)).collect();
        let repeat = self.e.open(Opcode::Loop, Value::NONE);
        let dimension = self.e.read(counter);
        let done = self.e.le_u(end, dimension);
        self.e.jump_if(done, Opcode::Break, repeat);
        for (&tensor, &sum) in tensors.iter().zip(&sums) {
            let offset = self.e.read(sum);
            let offset = self.add_dimension(offset, tensor, request.layout, element, dimension);
            self.e.write(sum, offset);
        }
        let next = self.e.with_constant(Opcode::Add, dimension, 1);
        self.e.write(counter, next);
        self.e.jump(Opcode::Continue, repeat);
        self.e.close(repeat);

        self.offsets.extend(sums.iter().map(|sum| self.e.read(*sum)));
        self.offsets.pop_front().unwrap_or(zero)
    }

    fn add_dimension(
        &mut self,
        offset: Value,
        tensor: Variable,
        layout: Variable,
        element: Value,
        dimension: Value,
    ) -> Value {
        let [step, size] =
            [(Extent::Stride, layout), (Extent::Shape, tensor)].map(|(extent, of)| {
                let divisor = self.extent(extent, of, dimension);
                self.e.with_constant(Opcode::MaxU, divisor, 1)
            });
        let stride = self.extent(Extent::Stride, tensor, dimension);
        let unwrapped = self.e.binary(Opcode::DivU, element, step);
        let coordinate = self.e.binary(Opcode::RemU, unwrapped, size);
        self.e.mul_add(coordinate, stride, offset)
    }
}
