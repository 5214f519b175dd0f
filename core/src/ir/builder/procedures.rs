use crate::ErrorKind;
use crate::ir::{Elem, Item, Op, Operand, ParameterKind, ReadingStrategy, Scope, Variable};
use core::ops::Range;

/// Element-wise kernels: parameters by number, reads at the scope's start and writes at its end.
impl Scope<'_> {
    /// Input number `index`. Its first mention fixes its type.
    pub fn input_array(&self, index: u16, item: impl Into<Item>) -> Variable {
        self.mention(ParameterKind::Input, index, item.into())
    }

    /// Output number `index`. Its first mention fixes its type.
    pub fn output_array(&self, index: u16, item: impl Into<Item>) -> Variable {
        self.mention(ParameterKind::Output, index, item.into())
    }

    /// The `index`-th scalar argument of type `elem`, which operations can use as it is.
    pub fn scalar_argument(&self, index: u16, elem: Elem) -> Variable {
        self.mention(ParameterKind::Scalar, index, elem.into())
    }

    /// Input `index` as a local, read as if laid out like [`layout_ref`](Self::layout_ref), so
    /// strided and broadcast inputs work.
    ///
    /// The read runs at the scope's start, so `position` must come from outside the scope. An input
    /// of another element type is converted. One first mentioned here as `bool` holds `u32`.
    pub fn read_array(
        &self,
        index: u16,
        item: impl Into<Item>,
        position: impl Into<Operand>,
    ) -> Variable {
        self.read_array_with(index, item, position, ReadingStrategy::OutputLayout)
    }

    /// Like [`read_array`](Self::read_array), with a choice of strategy.
    pub fn read_array_with(
        &self,
        index: u16,
        item: impl Into<Item>,
        position: impl Into<Operand>,
        strategy: ReadingStrategy,
    ) -> Variable {
        let item = item.into();
        let stored = if item.elem() == Elem::Bool { item.with_elem(Elem::U32) } else { item };
        let input =
            self.record(|recorder| Ok(recorder.parameter(ParameterKind::Input, index, stored)?));
        let read = self.operation(Op::ReadArray, &[input.into(), position.into()], Some(item));
        self.register(read.with_reading_strategy(strategy))
    }

    /// The `index`-th scalar argument of type `elem`, as a local.
    pub fn read_scalar(&self, index: u16, elem: Elem) -> Variable {
        self.apply(Op::ReadScalar, &[self.scalar_argument(index, elem).into()])
    }

    /// For each of `tensors`, the index that matches `position` in the layout of
    /// [`layout_ref`](Self::layout_ref), counting only `dimensions`.
    pub fn index_offset_with_output_layout<const N: usize>(
        &self,
        tensors: [Variable; N],
        position: impl Into<Operand>,
        dimensions: Range<impl Into<Operand>>,
    ) -> [Variable; N] {
        let (position, start, end) =
            (position.into(), dimensions.start.into(), dimensions.end.into());
        tensors.map(|tensor| self.apply(Op::IndexOffset, &[tensor.into(), position, start, end]))
    }

    /// Stores `input`, converted, in `output` at the scope's end. The first output becomes
    /// [`layout_ref`](Self::layout_ref). At the root, threads whose `position` is past its end return
    /// at once, unless the scope computes `position` itself.
    pub fn write_global(
        &self,
        input: impl Into<Operand>,
        output: Variable,
        position: impl Into<Operand>,
    ) {
        self.apply(Op::WriteGlobal, &[output.into(), position.into(), input.into()]);
    }

    /// Makes `output` the [`layout_ref`](Self::layout_ref) if there is none. The kernel does its own
    /// stores.
    pub fn write_global_custom(&self, output: Variable) {
        self.apply(Op::WriteGlobalCustom, &[output.into()]);
    }

    fn mention(&self, kind: ParameterKind, index: u16, item: Item) -> Variable {
        self.record(|recorder| {
            let parameter = recorder.parameter(kind, index, item)?;
            if recorder.body().item(parameter) != Some(item) {
                return Err(
                    ErrorKind::Invalid("a buffer is mentioned with two different types").into()
                );
            }
            Ok(parameter)
        })
    }
}
