//! Statements that tempt the optimiser: each looks like what a pass improves, and often is not.

mod arithmetic;
mod loops;
mod memory;

use super::values::INDEX;
use super::{Generator, emit};
use scopegen::ir::{Elem, Item};

/// Numbers at which a sum wraps or changes its sign.
const BRINKS: [u32; 6] = [0, 0, 64, 1 << 30, 1 << 31, u32::MAX];

impl Generator<'_> {
    fn near_a_brink(&mut self) -> u32 {
        self.pick(&BRINKS).wrapping_add_signed(self.rng.i32(-4..=4))
    }

    /// A new variable that starts as any value, and that later statements see.
    pub(super) fn total(&mut self, item: Item) -> String {
        let start = self.fresh(item, false);
        self.declare(item, false, &start);
        self.variables.last().expect("it was just declared").name.clone()
    }

    /// The same number, made in a way that no pass sees through.
    fn hidden(&mut self, number: &str, is_uniform: bool) -> String {
        let any = self.variable(INDEX, is_uniform);
        let sum = self.temporary(INDEX, &format!("xor {number}, {any}"));
        self.temporary(INDEX, &format!("xor {sum}, {any}"))
    }

    /// A count of trips. A loop that is seen to be so short is unrolled, and then meets no other pass.
    pub(super) fn trips_below(&mut self, bound: u32, is_uniform: bool) -> String {
        self.aside(|it| {
            let trips = it.below(bound, is_uniform);
            if it.one_in(3) { trips } else { it.hidden(&trips, is_uniform) }
        })
    }

    /// Keeps every value that is folded in, and their order, from being lost.
    fn add_to(&mut self, total: &str, value: &str) {
        emit!(self, "{total} = fma {total}, 31, {value}");
    }

    /// Likewise for an integer of any type.
    pub(super) fn add_any_to(&mut self, total: &str, value: &str) {
        let wide = self.temporary(Elem::U64.into(), &format!("cast {value}"));
        let high = self.temporary(Elem::U64.into(), &format!("shr {wide}, 32"));
        for half in [wide, high] {
            let seen = self.temporary(INDEX, &format!("cast {half}"));
            self.add_to(total, &seen);
        }
    }

    fn signed(&mut self, op: &str, a: &str, b: &str) -> String {
        let item = Item::from(self.pick(&[Elem::I32, Elem::I32, Elem::I64, Elem::U64]));
        let [a, b] = [a, b].map(|it| self.temporary(item, &format!("cast {it}")));
        self.temporary(item, &format!("{op} {a}, {b}"))
    }
}
