//! What the blocks that a grid leaves out would read and write.
//!
//! An index past the end of a buffer says that the grid may stop only if each block has its own
//! stretch of that buffer. Otherwise the blocks on the way there would stray into the next row.

use super::Subject;
use super::span::{Beyond, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use scopegen::ir::{Effect, Elem, Op, Operation, Variable};
use scopegen_harness::launch::Binding;

#[derive(Clone, Copy)]
struct Slice {
    array: Variable,
    start: Span,
    most_items: i128,
}

pub(super) struct Memory<'a> {
    subject: &'a Subject<'a>,
    beyond: Beyond,
    slices: FxHashMap<Variable, Slice>,
    /// The indices read from each buffer, and those written.
    stretches: [FxHashMap<Variable, Span>; 2],
    /// The arrays that may give something other than zero. The others were taken to give zero.
    loaded: FxHashSet<Variable>,
    is_settled: bool,
    may_change: bool,
}

impl<'a> Memory<'a> {
    pub(super) fn new(subject: &'a Subject<'a>, beyond: Beyond) -> Self {
        let (slices, stretches, loaded) = Default::default();
        Self { subject, beyond, slices, stretches, loaded, is_settled: true, may_change: false }
    }

    /// Whether a write may reach a buffer.
    pub(super) const fn may_change(&self) -> bool {
        self.may_change
    }

    /// Whether every array that the walk took to give zero does. If not, it must be walked again.
    pub(super) const fn settle(&mut self) -> bool {
        std::mem::replace(&mut self.is_settled, true)
    }

    pub(super) fn length(&self, array: Variable) -> Span {
        match (self.subject.binding(array), self.slices.get(&array)) {
            (Some(Binding::Buffer { length, .. }), _) => Span::exactly((*length).into()),
            (_, Some(slice)) => Span::between(0, slice.most_items),
            _ => Span::any(Elem::U32),
        }
    }

    /// Any operation whose first operand is an array. Gives its result, if that is known.
    pub(super) fn access(&mut self, operation: &Operation, operands: &[Span]) -> Option<Span> {
        let named = operation.operands().next()?;
        let (array, start) =
            self.slices.get(&named).map_or((named, Span::ZERO), |it| (it.array, it.start));
        let signature = operation.op().signature();
        match (operation.op(), operands) {
            (Op::Len, _) => return Some(self.length(named)),
            (Op::Shape | Op::Stride, [_, dimension]) => {
                let Binding::Buffer { shape, strides, .. } = self.subject.binding(array)? else {
                    return None;
                };
                let sizes = if operation.op() == Op::Shape { shape } else { strides };
                let size = sizes.get(usize::try_from(dimension.value()?).ok()?)?;
                return Some(Span::exactly((*size).into()));
            }
            (Op::Slice, &[_, first, end]) => {
                let most_items = self.beyond.wrapped(end.plus(first.times(-1)), Elem::U32).high;
                let slice = Slice { array, start: start.plus(first), most_items };
                self.slices.insert(operation.result()?, slice);
            }
            (Op::Load, &[_, index]) | (Op::ReadArray, &[_, index]) => {
                return self.read(array, start.plus(index));
            }
            (Op::AtomicAdd | Op::AtomicSub | Op::AtomicOr | Op::AtomicXor, [_, _, Span::ZERO])
                if !operation.result().is_some_and(|it| self.subject.used.contains(&it)) => {}
            (Op::TensorStore, _) => self.may_change = true,
            (op, &[_, index, .., value])
                if signature.effect == Effect::Memory || op == Op::WriteGlobal =>
            {
                self.write(array, start.plus(index), value);
            }
            _ if signature.result.is_none() => self.write(array, Span::ZERO, Span::any(Elem::U32)),
            _ => {}
        }
        None
    }

    fn read(&mut self, array: Variable, index: Span) -> Option<Span> {
        if self.subject.binding(array).is_some() && !self.misses(0, array, index) {
            self.load(array);
        }
        (!self.loaded.contains(&array)).then_some(Span::ZERO)
    }

    fn write(&mut self, array: Variable, index: Span, value: Span) {
        if self.subject.binding(array).is_some() {
            self.may_change |= !self.misses(1, array, index);
        } else if value != Span::ZERO {
            self.load(array);
        }
    }

    fn load(&mut self, array: Variable) {
        self.is_settled &= !self.loaded.insert(array);
    }

    /// Whether all the accesses of one `kind` so far are outside `buffer`, in each block's own stretch.
    fn misses(&mut self, kind: usize, buffer: Variable, index: Span) -> bool {
        let length = self.length(buffer).low;
        let stretch = self.stretches[kind].entry(buffer).or_insert(index);
        *stretch = stretch.hull(index).unwrap_or(Span::ZERO);
        let indices = self.beyond.flatten(*stretch);
        stretch.is_private() && (indices.low >= length || indices.high < 0)
    }
}
