//! Moves neighbouring items of shared memory with one instruction. One by one, their lanes would meet in the
//! same banks.

use super::Selector;
use crate::machine::{Operand, neighbours};
use crate::sass::isa::choices::{WEAK, words};
use crate::sass::isa::*;
use scopegen_core::ssa::{Access, Node, Value, Width};

impl Selector<'_, '_> {
    /// The register of the load `value`, if that is one of a run. The first of the run loads all.
    pub(super) fn load_with_neighbours(&mut self, value: Value, node: &Node) -> Option<Operand> {
        if self.facts[value].operand.is_none() {
            let is_free = |it: Value| self.facts[it].operand.is_none();
            let run = neighbours::run(self.function, value, is_free)?;
            let (address, width) = (self.address_of(&self.function[run[0]]), run.len() as u8);
            let result = self.destination(node, width);
            self.push(
                address
                    .access(Op::LDS, result, NONE)
                    .with_predicate(self.guard)
                    .choosing([words(width), WEAK]),
            );
            (0..).zip(run).for_each(|(at, load)| self.facts[load].operand = result.part(at, 1));
        }
        Some(self.facts[value].operand)
    }

    /// Whether the store `value` is one of a run. Each has the last as its twin, which stores all.
    pub(super) fn store_with_neighbours(&mut self, value: Value) -> bool {
        if self.facts[value].twin == Value::NONE {
            let is_free = |it: Value| self.facts[it].twin == Value::NONE;
            let Some(run) = neighbours::run(self.function, value, is_free) else { return false };
            let last = run.iter().fold(value, |last, store| last.max(*store));
            run.iter().for_each(|store| self.facts[*store].twin = last);
        } else if self.facts[value].twin == value {
            let run =
                neighbours::ending_at(self.function, value, |it| self.facts[it].twin == value);
            self.store_run(&run);
        }
        true
    }

    fn stored_halves(&mut self, stores: [Value; 2]) -> Operand {
        let [ty, other] = stores.map(|it| self.function[self.stored_item(it)].ty());
        if let [Some(low), Some(high)] = stores.map(|it| self.unrounded(it))
            && ty == other
        {
            let [low, high] = [low, high].map(|it| self.plain(it));
            return self.round_halves(ty, low, high);
        }
        let [low, high] = stores.map(|store| match self.unrounded(store) {
            Some(_) => self.stored_word(store),
            None => self.modified(self.stored_item(store)),
        });
        self.pack(low, high)
    }

    fn store_run(&mut self, run: &[Value]) {
        let lowest = &self.function[run[0]];
        let to_a_word =
            if Access::from_bits(lowest.immediates[0]).width == Width::Full { 1 } else { 2 };
        let data = self.undefined(GENERAL, (run.len() / to_a_word) as u8);
        for (at, stores) in (0..).zip(run.chunks(to_a_word)) {
            let word = match *stores {
                [low, high] => self.stored_halves([low, high]),
                _ => self.stored_word(stores[0]),
            };
            self.copy(data.part(at, 1), word);
        }
        let store = self.address_of(lowest).access(Op::STS, NONE, data).with_predicate(self.guard);
        self.push(store.choosing([words(data.width), WEAK]));
    }
}
