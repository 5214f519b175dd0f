//! Decodes the operations that only give a value.

use super::Decoder;
use crate::interpreter::action::Action;
use crate::interpreter::code::Source;
use scopegen::ir::{Effect, Elem, Op, Operation, Variable};

impl Decoder<'_> {
    /// Like its siblings, this gives `None` for an operation it does not know.
    pub(super) fn calculation(
        &mut self,
        operation: &Operation,
        operands: &[Variable],
    ) -> Option<()> {
        let (op, result) = (operation.op(), operation.result()?);
        let elem = self.item(*operands.first().unwrap_or(&result)).elem();
        match (op, operands) {
            (Op::Extract, &[vector, index]) => self.extract(result, vector, index),
            (Op::Insert, &[vector, index, value]) => self.insert(result, vector, index, value),
            (Op::Len, [array]) => self.assign(result, 0, Action::Copy, &[self.views[array].length]),
            (Op::MatrixLen, &[matrix]) => self.matrix_len(result, matrix),
            (Op::Shape | Op::Stride, &[tensor, dimension]) => {
                let action = if op == Op::Shape { Action::Shape } else { Action::Stride };
                let dimension = self.index(dimension);
                self.assign(result, 0, action(self.views[&tensor].array), &[dimension]);
            }
            (Op::IndexOffset, &[tensor, position, first, end, layout]) => {
                let offset = self.index_offset([tensor, layout], position, Some([first, end]));
                self.assign(result, 0, Action::Copy, &[offset]);
            }
            (Op::Sum | Op::Dot, _) => self.sum(result, operands),
            (Op::Bitcast, &[source]) if elem.size() != self.item(result).elem().size() => {
                self.reshape(result, source);
            }
            (Op::Copy | Op::Bitcast, _) => self.componentwise(result, Action::Copy, operands),
            (Op::Select, _) => self.componentwise(result, Action::Select, operands),
            (Op::Cast, _) => {
                let cast = Action::Cast { from: elem, to: self.item(result).elem() };
                self.componentwise(result, cast, operands);
            }
            _ if op.signature().effect == Effect::Warp => {
                self.componentwise(result, Action::Warp(op, elem), operands);
            }
            _ => self.componentwise(result, Action::Compute(op, elem), operands),
        }
        Some(())
    }

    /// The result may be an operand, since each of its numbers depends only on its own place.
    pub(super) fn componentwise(
        &mut self,
        result: Variable,
        action: Action,
        operands: &[Variable],
    ) {
        for component in 0..self.item(result).width() {
            let sources = self.sources(operands, component);
            self.assign(result, component, action, &sources);
        }
    }

    fn extract(&mut self, result: Variable, vector: Variable, index: Variable) {
        let mut chosen = Source::ZERO;
        for component in 0..self.item(vector).width() {
            let sources = [self.names(index, component), self.source(vector, component), chosen];
            chosen = self.temporary(Action::Select, &sources);
        }
        self.assign(result, 0, Action::Copy, &[chosen]);
    }

    fn insert(&mut self, result: Variable, vector: Variable, index: Variable, value: Variable) {
        for component in 0..self.item(result).width() {
            let (new, old) = (self.source(value, 0), self.source(vector, component));
            let is_replaced = self.names(index, component);
            self.assign(result, component, Action::Select, &[is_replaced, new, old]);
        }
    }

    /// Of one operand's components, or of the products of two's.
    fn sum(&mut self, result: Variable, operands: &[Variable]) {
        let elem = self.item(result).elem();
        let width = operands.iter().map(|it| self.item(*it).width()).max().unwrap_or(1);
        let mut sums = [None; 2];
        for component in 0..width {
            let (mut sources, sum) =
                (self.sources(operands, component), &mut sums[usize::from(component % 2)]);
            let action = match (operands.len(), *sum) {
                (1, None) => Action::Copy,
                (1, Some(_)) => Action::Compute(Op::Add, elem),
                (_, None) => Action::Compute(Op::Mul, elem),
                (_, Some(_)) => Action::Compute(Op::Fma, elem),
            };
            sources.extend(*sum);
            *sum = Some(self.temporary(action, &sources));
        }
        let sums: Vec<_> = sums.into_iter().flatten().collect();
        self.assign(
            result,
            0,
            if width == 1 { Action::Copy } else { Action::Compute(Op::Add, elem) },
            &sums,
        );
    }

    /// A bitcast between elements of different sizes. Each result depends only on the bits that it takes.
    fn reshape(&mut self, result: Variable, source: Variable) {
        let [from, to] = [source, result].map(|it| self.item(it).elem().bits());
        let compute = |this: &mut Self, op, a, b| this.compute(op, Elem::U64, &[a, b]);
        for component in 0..self.item(result).width() {
            let (start, mut bits) = (u32::from(component) * to, Source::ZERO);
            for position in (start..start + to).step_by(from.min(to) as usize) {
                let piece = self.source(source, (position / from) as u8);
                let [down, up] =
                    [position % from, position - start].map(|it| self.constant(it.into()));
                let lowered = compute(self, Op::Shr, piece, down);
                let placed = compute(self, Op::Shl, lowered, up);
                bits = compute(self, Op::Or, bits, placed);
            }
            let mask = self.constant(u64::MAX >> (64 - to));
            self.assign(result, component, Action::Compute(Op::And, Elem::U64), &[bits, mask]);
        }
    }

    /// Whether `index` is `component`. The bits of a negative one are past every vector.
    fn names(&mut self, index: Variable, component: u8) -> Source {
        let sources = [self.source(index, 0), self.constant(component.into())];
        self.compute(Op::Eq, Elem::U64, &sources)
    }
}
