//! What the blocks that a grid leaves out would read and write.
//!
//! An index past the end of a buffer says that the grid may stop only if each block has its own
//! stretch of that buffer. Otherwise the blocks on the way there would stray into the next row.

use super::Subject;
use super::span::{Beyond, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use scopegen::ir::{Effect, Elem, Op, Operation, Variable};
use scopegen_harness::launch::Binding;

/// A slice or a view.
#[derive(Clone, Copy)]
struct Slice {
    array: Variable,
    /// In bytes.
    start: Span,
    length: Span,
}

pub(super) struct Memory<'a> {
    subject: &'a Subject<'a>,
    beyond: Beyond,
    slices: FxHashMap<Variable, Slice>,
    /// The bytes read from each buffer, and those written.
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
            (_, Some(slice)) => slice.length,
            _ => Span::any(self.subject.kernel.index_type()),
        }
    }

    /// Any operation whose first operand is an array. Gives its result, if that is known.
    pub(super) fn access(&mut self, operation: &Operation, operands: &[Span]) -> Option<Span> {
        let named = operation.operands().next()?;
        let (array, start) =
            self.slices.get(&named).map_or((named, Span::ZERO), |it| (it.array, it.start));
        let signature = operation.op().signature();
        let size = self.item_size(named);
        let bytes = |index: Span| start.plus(index.times(size)).plus(Span::between(0, size - 1));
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
                let index_type = self.subject.kernel.index_type();
                let length = Span::between(
                    0,
                    self.beyond.wrapped(end.plus(first.times(-1)), index_type).high,
                );
                let slice = Slice { array, start: start.plus(first.times(size)), length };
                self.slices.insert(operation.result()?, slice);
            }
            (Op::View, _) => {
                let (view, Span { low, high, .. }) = (operation.result()?, self.length(named));
                let [low, high] =
                    [low, high].map(|items| items.saturating_mul(size) / self.item_size(view));
                self.slices.insert(view, Slice { array, start, length: Span::between(low, high) });
                // A float that counts as zero here may have its sign bit set.
                if self.subject.binding(array).is_none() {
                    self.load(array);
                }
            }
            (Op::Load, &[_, index]) | (Op::ReadArray, &[_, index]) => {
                return self.read(array, bytes(index));
            }
            (Op::AtomicAdd | Op::AtomicSub | Op::AtomicOr | Op::AtomicXor, [_, _, Span::ZERO])
                if !operation.result().is_some_and(|it| self.subject.used.contains(&it)) => {}
            (Op::TensorStore, _) => self.may_change = true,
            (op, &[_, index, .., value])
                if signature.effect == Effect::Memory || op == Op::WriteGlobal =>
            {
                self.write(array, bytes(index), value);
            }
            _ if signature.result.is_none() => self.write(array, Span::ZERO, Span::any(Elem::U32)),
            _ => {}
        }
        None
    }

    fn item_size(&self, array: Variable) -> i128 {
        self.subject.kernel.body().item(array).map_or(1, |item| item.size().into())
    }

    fn read(&mut self, array: Variable, bytes: Span) -> Option<Span> {
        if self.subject.binding(array).is_some() && !self.misses(0, array, bytes) {
            self.load(array);
        }
        (!self.loaded.contains(&array)).then_some(Span::ZERO)
    }

    fn write(&mut self, array: Variable, bytes: Span, value: Span) {
        if self.subject.binding(array).is_some() {
            self.may_change |= !self.misses(1, array, bytes);
        } else if value != Span::ZERO {
            self.load(array);
        }
    }

    fn load(&mut self, array: Variable) {
        self.is_settled &= !self.loaded.insert(array);
    }

    /// Whether all the accesses of one `kind` so far are outside `buffer`, in each block's own stretch.
    fn misses(&mut self, kind: usize, buffer: Variable, bytes: Span) -> bool {
        let length = self.length(buffer).low * self.item_size(buffer);
        let stretch = self.stretches[kind].entry(buffer).or_insert(bytes);
        *stretch = stretch.hull(bytes).unwrap_or(Span::ZERO);
        let reached = self.beyond.flatten(*stretch);
        stretch.is_private() && (reached.low >= length || reached.high < 0)
    }
}
