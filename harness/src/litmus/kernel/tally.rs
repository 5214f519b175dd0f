//! Counts a finished round's outcomes in a hash table, and resets its locations.

use super::round::Round;
use super::{TABLE_SIZE, Writer};
use crate::litmus::layout::ThreadResult;
use crate::litmus::program::Observable;
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{BlockPos, LanePos};
use scopegen::ir::Elem::{U32, U64};
use scopegen::ir::{Constant, Variable};

/// After these the table counts as full. The host notices the instances that are missing.
const MAX_PROBES: u32 = 256;
const MULTIPLIER: Constant = Constant::from_bits(U64, 0x9e37_79b9_7f4a_7c15);

impl Writer<'_, '_> {
    /// Each seat of each block takes one instance.
    pub(super) fn tally(&self, round: &Round<'_, '_>) {
        let s = self.s;
        let instance = s.add(s.mul(BlockPos, self.layout.seats), self.seat);
        let locations = round.locations(instance);
        let outcome = self.outcome(round, instance, &locations);
        for (index, location) in locations.iter().zip(&self.layout.program.locations) {
            s.store(self.parameters.locations, *index, self.constant(location.initial));
        }
        let hash = outcome.iter().fold(s.copy(MULTIPLIER), |hash, value| {
            let product = s.mul(s.xor(hash, s.cast(*value, U64)), MULTIPLIER);
            s.xor(product, s.shr(product, 32))
        });
        let key = s.max(hash, 1);
        let count = self.count_in_warp(key);
        s.if_then(s.gt(count, 0), || self.add_to_table(key, count, &outcome));
    }

    /// Whether the instance timed out, and then what is observed of it, or zeros if it did.
    fn outcome(
        &self,
        round: &Round<'_, '_>,
        instance: Variable,
        locations: &[Variable],
    ) -> Vec<Variable> {
        let Self { s, layout, parameters, .. } = self;
        let result = |wanted: ThreadResult| {
            let number = layout.results.iter().position(|it| *it == wanted)?;
            Some(s.load(parameters.results, round.result(instance, number)))
        };
        let timed_out = (0..layout.program.threads.len())
            .filter_map(|thread| result(ThreadResult::TimedOut { thread }))
            // Of threads that wait for each other, one that got away is enough to count.
            .reduce(|a, b| if layout.meetings.deadlock() { s.and(a, b) } else { s.or(a, b) })
            .unwrap_or_else(|| s.zero(layout.elem));
        let observed = layout.program.observed.iter().map(|observable| match *observable {
            Observable::Location(location) => s.load(parameters.locations, locations[location]),
            Observable::Register { thread, register } => {
                result(ThreadResult::Register { thread, register }).expect("it is observed")
            }
        });
        let observed = observed.map(|value| s.select(s.eq(timed_out, 0), value, 0));
        [timed_out].into_iter().chain(observed).collect()
    }

    /// In the first lane with each key, the lanes that have it. In the others, zero.
    fn count_in_warp(&self, key: Variable) -> Variable {
        let s = self.s;
        let count = s.create_local(U32);
        s.repeat(|| {
            let first = s.cast(s.trailing_zeros(s.ballot(true)), U32);
            let is_same = s.eq(key, s.shuffle(key, first));
            let lanes = s.cast(s.count_ones(s.ballot(is_same)), U32);
            s.assign(count, s.select(s.eq(LanePos, first), lanes, 0));
            s.break_if(is_same);
        });
        count
    }

    fn add_to_table(&self, key: Variable, count: Variable, outcome: &[Variable]) {
        let Self { s, layout, parameters, .. } = self;
        let table = s.mul(s.rem(BlockPos, layout.tables()), TABLE_SIZE);
        s.for_range(0, MAX_PROBES, |probe| {
            let row = s.add(table, s.rem(s.add(s.cast(key, U32), probe), TABLE_SIZE));
            let owner = s.atomic_cas(parameters.keys, row, 0, key, Relaxed.at(Gpu));
            let was_free = s.eq(owner, 0);
            s.if_then(was_free, || {
                let start = s.mul(row, outcome.len() as u32);
                for (column, value) in (0..).zip(outcome) {
                    s.store(parameters.outcomes, s.add(start, column), *value);
                }
            });
            s.if_then(s.or(was_free, s.eq(owner, key)), || {
                s.atomic_add(parameters.counts, row, count, Relaxed.at(Gpu));
                s.break_loop();
            });
        });
    }
}
