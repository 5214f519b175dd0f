//! Follows a kernel's control flow for all the blocks that a grid leaves out, at once.

use super::arithmetic;
use super::memory::Memory;
use super::span::{Beyond, Span};
use super::{Axis, Subject};
use rustc_hash::FxHashMap;
use scopegen::ir::{Effect, Elem, Op, Operation, Role, Variable, VariableKind};
use std::ops::Range;

/// Enough for a loop over a tensor's dimensions.
const MOST_TRIPS_FOLLOWED: u32 = 8;

/// The locals that are assigned more than once. `None` where no thread gets.
type State = Option<FxHashMap<Variable, Span>>;

/// What leaves a loop's body early.
#[derive(Default)]
struct Jumps {
    breaks: State,
    continues: State,
}

struct Walk<'a> {
    subject: &'a Subject<'a>,
    axis: &'a Axis,
    beyond: Beyond,
    memory: Memory<'a>,
    /// The locals that are assigned once.
    fixed: FxHashMap<Variable, Span>,
    jumps: Jumps,
}

/// Whether no block past the end of `axis` can change a buffer.
pub(super) fn is_idle_beyond(subject: &Subject<'_>, axis: &Axis) -> bool {
    let beyond = axis.beyond(subject);
    let (memory, fixed, jumps) = (Memory::new(subject, beyond), <_>::default(), <_>::default());
    let mut walk = Walk { subject, axis, beyond, memory, fixed, jumps };
    loop {
        walk.scope(0..subject.code.len(), Some(FxHashMap::default()));
        if walk.memory.may_change() || subject.is_exhausted() {
            return false;
        }
        if walk.memory.settle() {
            return true;
        }
    }
}

impl Walk<'_> {
    fn scope(&mut self, Range { start: mut at, end }: Range<usize>, mut state: State) -> State {
        while at < end && state.is_some() && !self.subject.is_exhausted() {
            let (operation, mut last) = (self.subject.code[at], self.subject.closers[at]);
            let (inside, operands) = (at + 1..last, self.operands(&operation, &state));
            self.subject.spend(1);
            state = match operation.op() {
                Op::Block => self.scope(inside, state),
                Op::If => {
                    let taken = self.fork(&state, operands[0].high > 0);
                    let taken = self.scope(inside, taken);
                    let otherwise = last + 1..self.subject.closers[last];
                    last = otherwise.end;
                    let skipped = self.scope(otherwise, state.filter(|_| operands[0].low == 0));
                    self.join(taken, skipped)
                }
                Op::Switch => self.switch(&operation, inside, state),
                Op::Loop => self.repeat(inside, state, None),
                Op::For => self.count(&operation, inside, state),
                Op::Break => {
                    let earlier = self.jumps.breaks.take();
                    self.jumps.breaks = self.join(earlier, state);
                    None
                }
                Op::Continue => {
                    let earlier = self.jumps.continues.take();
                    self.jumps.continues = self.join(earlier, state);
                    None
                }
                Op::Return => None,
                Op::EarlyReturn => {
                    let array = operation.operands().next();
                    let length = array.map_or(Span::ZERO, |array| self.memory.length(array));
                    let elem = operation.operands().nth(1).map_or(Elem::U32, |it| self.elem(it));
                    let position = self.beyond.wrapped(operands[1], elem);
                    state.filter(|_| position.low < length.high && position.high >= 0)
                }
                _ => self.perform(&operation, &operands, state),
            };
            at = last + 1;
        }
        state
    }

    fn perform(&mut self, operation: &Operation, operands: &[Span], state: State) -> State {
        let signature = operation.op().signature();
        let to = operation.result().map_or(Elem::U32, |result| self.elem(result));
        let is_place = |role: &Role| matches!(role, Role::Array | Role::Buffer);
        let value = match (operation.op(), operation.operands().next()) {
            (Op::Local, _) => Some(Span::ZERO),
            _ if signature.operands.first().is_some_and(is_place) => {
                self.memory.access(operation, operands)
            }
            (op, Some(first)) if signature.effect != Effect::Declares => {
                arithmetic::apply(op, operands, [self.elem(first), to], self.beyond)
            }
            _ => None,
        };
        match operation.result() {
            Some(result) => self.assign(state, result, value.unwrap_or(Span::any(to))),
            None => state,
        }
    }

    fn switch(&mut self, operation: &Operation, arms: Range<usize>, mut state: State) -> State {
        let Some(selector) = operation.operands().next() else { return state };
        let selector = self.beyond.wrapped(self.span(selector, &state), self.elem(selector));
        let (mut at, mut ended) = (arms.start, None);
        while at < arms.end {
            let last = self.subject.closers[at];
            let label =
                self.operands(&self.subject.code[at], &None).first().and_then(|it| it.value());
            let is_possible = label.is_none_or(|it| (selector.low..=selector.high).contains(&it));
            let taken = self.fork(&state, is_possible);
            state = state.filter(|_| label.is_some_and(|it| selector.value() != Some(it)));
            let taken = self.scope(at + 1..last, taken);
            (at, ended) = (last + 1, self.join(ended, taken));
        }
        self.join(ended, state)
    }

    /// Whether a `for` counts upward on every trip, or downward on every one.
    fn counts_upward(&self, operation: &Operation, state: &State) -> Option<bool> {
        let step = operation.operands().nth(2)?;
        let (elem, may_change) = (self.elem(step), self.subject.reassigned.contains(&step));
        let span = if may_change {
            Span::any(elem)
        } else {
            self.beyond.wrapped(self.span(step, state), elem)
        };
        (span.low >= 0 || span.high < 0).then_some(span.low >= 0)
    }

    /// A `for`. It is followed trip by trip if it is short, counts upward, and is the same for every thread.
    fn count(&mut self, operation: &Operation, body: Range<usize>, state: State) -> State {
        let Some(counter) = operation.result() else { return state };
        let (start, elem) = (self.operands(operation, &state)[0], self.elem(counter));
        let (mut state, mut left) = (self.assign(state, counter, start), None);
        let is_upward = self.counts_upward(operation, &state) == Some(true);
        for _ in 0..if is_upward { MOST_TRIPS_FOLLOWED } else { 0 } {
            let (next, end) = (self.span(counter, &state), self.operands(operation, &state)[1]);
            match self.beyond.less(next, end, elem).value() {
                Some(0) => return self.join(left, state),
                Some(_) if next.value().is_some() && end.high <= MOST_TRIPS_FOLLOWED.into() => {}
                _ => break,
            }
            let (after, broken) = self.trip(body.clone(), state);
            left = self.join(left, broken);
            let next = self.span(counter, &after).plus(self.operands(operation, &after)[2]);
            state = self.assign(after, counter, next);
        }
        let is_steady =
            self.subject.code[body.clone()].iter().all(|it| it.result() != Some(counter));
        let first = if is_steady { self.span(counter, &state) } else { Span::any(elem) };
        self.subject.spend(body.len());
        let state = self.assign(state, counter, Span::any(elem));
        let state = self.repeat(body, state, Some((operation, counter, first)));
        self.join(left, state)
    }

    /// Any number of trips. What one trip changes may be anything on the next.
    fn repeat(
        &mut self,
        body: Range<usize>,
        mut state: State,
        counted: Option<(&Operation, Variable, Span)>,
    ) -> State {
        loop {
            let mut entering = self.fork(&state, true);
            if let Some((operation, counter, first)) = counted {
                let (end, elem) = (self.operands(operation, &state)[1], self.elem(counter));
                let flat = |span| self.beyond.wrapped(span, elem);
                let in_step = first.slope == end.slope && self.beyond.bounds(end, elem).is_some();
                let (first, end) = if in_step { (first, end) } else { (flat(first), flat(end)) };
                let span = match self.counts_upward(operation, &state) {
                    Some(true) => Span { high: end.high - 1, ..first },
                    Some(false) => Span { low: end.low + 1, ..first },
                    None => Span::any(elem),
                };
                entering = self.assign(entering, counter, span);
            }
            let (after, broken) = self.trip(body.clone(), entering);
            let mut is_settled = true;
            for (variable, span) in state.iter_mut().flatten() {
                let any = Span::any(self.elem(*variable));
                if *span != any && after.as_ref().is_some_and(|it| it.get(variable) != Some(span)) {
                    (*span, is_settled) = (any, false);
                }
            }
            if is_settled {
                return self.join(broken, state.filter(|_| counted.is_some()));
            }
        }
    }

    /// What goes round again, and what breaks out.
    fn trip(&mut self, body: Range<usize>, state: State) -> (State, State) {
        let outer = std::mem::take(&mut self.jumps);
        let ended = self.scope(body, state);
        let Jumps { breaks, continues } = std::mem::replace(&mut self.jumps, outer);
        (self.join(ended, continues), breaks)
    }

    fn fork(&self, state: &State, is_possible: bool) -> State {
        let state = state.as_ref().filter(|_| is_possible)?;
        self.subject.spend(state.len());
        Some(state.clone())
    }

    fn join(&self, a: State, b: State) -> State {
        let (mut a, b) = match (a, b) {
            (Some(a), Some(b)) => (a, b),
            (a, b) => return a.or(b),
        };
        // What only one side has is out of scope.
        a.retain(|variable, span| {
            let other = b.get(variable);
            other.map(|it| *span = self.beyond.join(*span, *it, self.elem(*variable))).is_some()
        });
        Some(a)
    }

    fn assign(&mut self, state: State, variable: Variable, span: Span) -> State {
        let mut state = state?;
        let is_reassigned = self.subject.reassigned.contains(&variable);
        if is_reassigned { &mut state } else { &mut self.fixed }.insert(variable, span);
        Some(state)
    }

    fn operands(&self, operation: &Operation, state: &State) -> Vec<Span> {
        operation.operands().map(|operand| self.span(operand, state)).collect()
    }

    fn span(&self, variable: Variable, state: &State) -> Span {
        let known = match self.subject.kernel.body().kind(variable) {
            Some(VariableKind::Constant(constant)) => Some(Span::of(constant)),
            Some(VariableKind::Builtin(builtin)) => self.axis.builtin(builtin, self.subject),
            Some(VariableKind::Parameter(parameter)) => self.subject.scalar(&parameter),
            _ => state
                .as_ref()
                .and_then(|it| it.get(&variable))
                .or(self.fixed.get(&variable))
                .copied(),
        };
        known.unwrap_or(Span::any(self.elem(variable)))
    }

    fn elem(&self, variable: Variable) -> Elem {
        self.subject.kernel.body().item(variable).map_or(Elem::U32, |item| item.elem())
    }
}
