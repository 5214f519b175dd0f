//! Operands that every thread shares, alone and among others. AMD chips keep those in scalar registers,
//! and have other instructions for them.

use super::Test;
use super::arithmetic::{componentwise_ops, operand_types};
use super::kit::{Draft, Term, reference, samples};
use fastrand::Rng;
use scopegen::ir::{Elem, Item, Op};

pub(super) fn tests() -> Vec<Test> {
    let elems = || Elem::ALL.iter().copied();
    let arguments = Test::for_each("mixtures::arguments", elems(), arguments);
    let formulas = Test::for_each("mixtures::formulas", elems(), formulas);
    arguments.into_iter().map(|test| test.blocks(1, 2)).chain(formulas).collect()
}

/// Scalar arguments of one type, and conditions.
struct Mixer<'a, 'storage> {
    k: &'a Draft<'storage>,
    rng: Rng,
    elem: Elem,
    arguments: Vec<Term>,
    /// Those that have one answer.
    ops: Vec<Op>,
}

impl<'a, 'storage> Mixer<'a, 'storage> {
    fn new(k: &'a Draft<'storage>, elem: Elem) -> Self {
        let mut rng = Rng::with_seed(elem.value().into());
        let mut values = samples::edges(elem);
        values.truncate(10);
        values.extend((0..8).map(|_| samples::random(elem, &mut rng)));
        values.extend(samples::edges(Elem::Bool));
        let is_usable =
            |op: &Op| op.signature().types.iter().any(|it| it == elem) && reference::composes(*op);
        let ops = componentwise_ops().filter(is_usable).collect();
        Self { k, rng, elem, arguments: values.into_iter().map(|it| k.argument(it)).collect(), ops }
    }

    fn convert(&self, term: Term, elem: Elem) -> Term {
        if term.elem() == elem { term } else { self.k.convert(Op::Cast, &term, elem) }
    }

    fn argument(&mut self, elem: Elem) -> Term {
        let source = if elem == Elem::Bool { elem } else { self.elem };
        let fitting: Vec<_> = self.arguments.iter().filter(|it| it.elem() == source).collect();
        let chosen = fitting[self.rng.usize(..fitting.len())].clone();
        self.convert(chosen, elem)
    }

    /// A formula of up to `depth` levels over arguments, constants and loaded items of `width` components.
    fn formula(&mut self, elem: Elem, width: u8, depth: u32) -> Term {
        if depth > 0 {
            let op = self.ops[self.rng.usize(..self.ops.len())];
            let operands = operand_types(op, self.elem).into_iter().map(|elem| {
                let depth = self.rng.u32(..depth);
                self.formula(elem, width, depth)
            });
            let operands: Vec<_> = operands.collect();
            return self.convert(self.k.compute(op, &operands), elem);
        }
        let mut values = samples::values(elem, 64, &mut self.rng);
        self.rng.shuffle(&mut values);
        match self.rng.u32(..5) {
            0 => self.k.known(values[0]),
            1 | 2 => self.argument(elem),
            _ => self.k.unknown(Item::new(elem, width).expect("the width is 1 or 2"), &values),
        }
    }
}

fn arguments(k: &Draft<'_>, elem: Elem) {
    let mut mixer = Mixer::new(k, elem);
    for op in mixer.ops.clone() {
        for _ in 0..if elem.is_integer() && elem.size() >= 4 { 16 } else { 4 } {
            let operands = operand_types(op, elem).into_iter().map(|it| mixer.argument(it));
            k.check_widened(&k.compute(op, &operands.collect::<Vec<_>>()));
        }
    }
    for &to in Elem::ALL {
        for _ in 0..4 {
            k.check_widened(&k.convert(Op::Cast, &mixer.argument(elem), to));
        }
    }
}

/// Back ends merge neighbouring operations, each pair in its own way.
fn formulas(k: &Draft<'_>, elem: Elem) {
    let mut mixer = Mixer::new(k, elem);
    for width in [1, 1, 2].into_iter().cycle().take(90) {
        k.check(&mixer.formula(elem, width, 3));
    }
}
