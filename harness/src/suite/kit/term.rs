//! Terms: variables that remember how they were computed, and so know what they should hold.

use super::probe::Oracle;
use super::{Answer, Draft, reference};
use crate::case::show;
use scopegen::ir::{Constant, Elem, Item, Op, Operand, Variable};
use std::sync::Arc;

/// A variable whose value in each thread and component follows from the [`reference`].
#[derive(Clone)]
pub(crate) struct Term {
    pub(crate) variable: Variable,
    pub(crate) item: Item,
    source: Arc<Source>,
}

enum Source {
    Constant(Constant),
    Argument(Constant),
    /// By thread, then component.
    Loaded(Vec<Constant>),
    Applied(Op, Vec<Term>),
}

impl Term {
    /// Its element type.
    pub(crate) fn elem(&self) -> Elem {
        self.item.elem()
    }

    /// What it holds in one component. A scalar holds the same in all.
    pub(crate) fn value(&self, thread: u32, component: u32) -> Constant {
        let width = u32::from(self.item.width());
        match &*self.source {
            Source::Constant(value) | Source::Argument(value) => *value,
            Source::Loaded(values) => values[(thread * width + component % width) as usize],
            Source::Applied(op, operands) => {
                reference::exact(*op, &values(operands, thread, component), self.elem())
            }
        }
    }
}

fn values(terms: &[Term], thread: u32, component: u32) -> Vec<Constant> {
    terms.iter().map(|term| term.value(thread, component)).collect()
}

impl Oracle for Term {
    fn answer(&self, thread: u32, component: u32) -> Answer {
        match &*self.source {
            Source::Applied(op, operands) => {
                reference::answer(*op, &values(operands, thread, component), self.elem())
            }
            _ => Answer::Is(self.value(thread, component)),
        }
    }

    fn describe(&self, thread: u32, component: u32) -> String {
        let value = || show(self.elem(), self.value(thread, component).bits());
        match &*self.source {
            Source::Constant(_) => format!("constant {}", value()),
            Source::Argument(_) => format!("argument {}", value()),
            Source::Loaded(_) => format!("loaded {}", value()),
            Source::Applied(op, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|it| it.describe(thread, component)).collect();
                format!("{op}.{}({})", self.item, operands.join(", "))
            }
        }
    }
}

impl Draft<'_> {
    /// A term that the compiler can fold.
    pub(crate) fn known(&self, value: Constant) -> Term {
        let source = Arc::new(Source::Constant(value));
        Term { variable: self.constant(value), item: value.elem().into(), source }
    }

    /// A term that the launch passes as a scalar.
    pub(crate) fn argument(&self, value: Constant) -> Term {
        let source = Arc::new(Source::Argument(value));
        Term { variable: self.scalar(value.elem(), value), item: value.elem().into(), source }
    }

    /// A term loaded from a buffer that holds `values` by thread, then component, over and over.
    pub(crate) fn unknown(&self, item: impl Into<Item>, values: &[Constant]) -> Term {
        let item = item.into();
        let count = self.threads() as usize * usize::from(item.width());
        let values: Vec<_> = values.iter().copied().cycle().take(count).collect();
        let variable = self.loaded(item, |place| values[place as usize]);
        Term { variable, item, source: Arc::new(Source::Loaded(values)) }
    }

    /// An [`unknown`](Self::unknown) term of `width` components for each column of `rows`.
    pub(crate) fn columns(&self, width: u8, rows: &[Vec<Constant>]) -> Vec<Term> {
        let column = |(position, first): (usize, &Constant)| {
            let item = Item::new(first.elem(), width).expect("the type has this width");
            self.unknown(item, &rows.iter().map(|row| row[position]).collect::<Vec<_>>())
        };
        rows[0].iter().enumerate().map(column).collect()
    }

    /// Records a component-wise operation.
    pub(crate) fn compute(&self, op: Op, operands: &[Term]) -> Term {
        self.record(op, operands, |operands| self.apply(op, operands))
    }

    /// Records a component-wise operation whose result goes to an existing local. Terms that stand for
    /// that local are out of date afterwards.
    pub(crate) fn compute_into(&self, result: Variable, op: Op, operands: &[Term]) -> Term {
        self.record(op, operands, |operands| {
            self.apply_to(result, op, operands);
            result
        })
    }

    /// Records a cast or a bitcast.
    pub(crate) fn convert(&self, op: Op, term: &Term, elem: Elem) -> Term {
        let result = Some(term.item.with_elem(elem));
        let record = |operands: &[Operand]| self.register(self.operation(op, operands, result));
        self.record(op, std::slice::from_ref(term), record)
    }

    fn record(&self, op: Op, terms: &[Term], record: impl FnOnce(&[Operand]) -> Variable) -> Term {
        let variable = record(&terms.iter().map(|it| it.variable.into()).collect::<Vec<_>>());
        // A builder that has failed knows no types, and reports why when it is finished.
        let item = self.item(variable).unwrap_or(terms[0].item);
        Term { variable, item, source: Arc::new(Source::Applied(op, terms.to_vec())) }
    }

    /// Checks a term in each thread.
    pub(crate) fn check(&self, term: &Term) {
        self.probe(term.variable, term.clone());
    }

    /// Checks a term through a cast to a wider type, where stray upper bits would show.
    pub(crate) fn check_widened(&self, term: &Term) {
        match term.elem() {
            Elem::I64 | Elem::U64 | Elem::F32 | Elem::F64 => self.check(term),
            elem if elem.is_float() => self.check(&self.convert(Op::Cast, term, Elem::F32)),
            _ => self.check(&self.convert(Op::Cast, term, Elem::I64)),
        }
    }

    /// Checks a term and, since a register may hold more than a narrow type's bits, each kind of
    /// operation on it that would see the rest.
    pub(crate) fn check_with_uses(&self, term: &Term) {
        self.check(term);
        let elem = term.elem();
        if elem.size() < 8 && elem != Elem::F32 {
            self.check_widened(term);
        }
        if elem.is_integer() && elem.size() < 4 {
            for op in [Op::Lt, Op::Eq, Op::Shr, Op::Div] {
                self.check(
                    &self.compute(op, &[term.clone(), self.known(Constant::from_bits(elem, 3))]),
                );
            }
            self.check(&self.compute(Op::CountOnes, std::slice::from_ref(term)));
        }
    }
}
