//! The code for a [`Stress`](crate::litmus::Stress) that is not plain.

use super::Writer;
use super::round::{Round, Use, advance};
use super::thread::Cell;
use crate::litmus::program::Instruction;
use crate::litmus::stress::{Addresses, MASKED_LOCATIONS, MOST_LINES, Traffic, Variant};
use scopegen::Consistency::{Acquire, Relaxed};
use scopegen::MemoryScope::{Block, Gpu};
use scopegen::ir::Builtin::{AbsolutePos, ThreadPos, WarpSize};
use scopegen::ir::Elem::U32;
use scopegen::ir::{KernelBuilder, Variable};

/// The words of a line, and the banks of shared memory.
const LINE: u32 = 32;
pub(super) const SCRATCH_WORDS: u32 = MOST_LINES * LINE;

#[derive(Clone, Copy)]
pub(super) struct Disturbance {
    variant: Variant,
    /// What the traffic goes to. Nothing depends on its contents.
    scratch: Variable,
    banks: Variable,
    /// The rest are the settings of those names.
    warm: Variable,
    pub(super) delay: Variable,
    traffic: Variable,
    trips: Variable,
    lines: Variable,
}

impl Disturbance {
    pub(super) fn declare(s: &KernelBuilder<'_>, variant: Variant) -> Self {
        let scratch = s.output("scratch", U32);
        let [warm, delay, traffic, trips, lines] =
            ["warm", "delay", "traffic", "trips", "lines"].map(|name| s.scalar(name, U32));
        let banks = s.create_shared(U32, LINE * LINE);
        Self { variant, scratch, banks, warm, delay, traffic, trips, lines }
    }

    /// Runs `test` on its locations at these indices, with traffic before and after it.
    pub(super) fn surround(
        &self,
        writer: &Writer<'_, '_>,
        round: &Round<'_, '_>,
        locations: &[Cell],
        test: impl FnOnce(&[Cell]),
    ) {
        let (s, loaded) = (writer.s, writer.s.create_with_value(0, U32));
        self.with_shared(writer, locations, |locations| {
            for (bit, cell) in locations.iter().take(MASKED_LOCATIONS).enumerate() {
                s.if_then(s.ne(s.and(self.warm, 1 << bit), 0), || {
                    let value = s.load_ordered(cell.array, cell.index, Relaxed.at(Block));
                    s.assign(loaded, s.add(loaded, s.cast(value, U32)));
                });
            }
            self.make_traffic(s, round, 0, loaded);
            test(locations);
            self.make_traffic(s, round, 1, loaded);
        });
        // No compiler may drop the loads.
        s.if_then(s.eq(loaded, u32::MAX), || s.store(self.scratch, 0, 0));
    }

    /// Moves the chosen locations to shared memory for `test`, and back for the tally.
    fn with_shared(&self, writer: &Writer<'_, '_>, homes: &[Cell], test: impl FnOnce(&[Cell])) {
        let Writer { s, layout, role, .. } = *writer;
        let moved = (0..MASKED_LOCATIONS).filter(|bit| self.variant.shared >> bit & 1 == 1);
        let (moved, mut cells): (Vec<_>, _) = (moved.collect(), homes.to_vec());
        for &location in &moved {
            // The low bits of an index are one to one with the block's seats.
            let index = s.rem(homes[location].index, layout.seats);
            cells[location] = Cell { array: s.create_shared(layout.elem, layout.seats), index };
        }
        let copy = |from: &[Cell], to: &[Cell]| {
            s.if_then(s.eq(role, 0), || {
                for (from, to) in moved.iter().map(|it| (from[*it], to[*it])) {
                    s.store(to.array, to.index, s.load(from.array, from.index));
                }
            });
        };
        if moved.is_empty() {
            return test(homes);
        }
        copy(homes, &cells);
        s.barrier();
        test(&cells);
        s.barrier();
        copy(&cells, homes);
    }

    /// Each warp makes its own number of trips, so that the traffic of some meets the tests of others.
    fn make_traffic(
        &self,
        s: &KernelBuilder<'_>,
        round: &Round<'_, '_>,
        turn: u32,
        loaded: Variable,
    ) {
        let warp = s.div(AbsolutePos, WarpSize);
        let of_warp = round.draw(Use::Traffic, s.add(s.mul(warp, 2), turn));
        let trips = s.mul_high(of_warp, s.add(self.trips, 1));
        let drawn = s.rem(of_warp, Traffic::UNMIXED.len() as u32);
        let kind = s.select(s.eq(self.traffic, Traffic::Mixed as u32), drawn, self.traffic);
        let (first_line, word) = (round.draw(Use::Lines, 0), s.rem(ThreadPos, LINE));
        let random = round.draw(Use::Lines, s.add(s.mul(AbsolutePos, 2), turn + 1));
        s.for_range(0, trips, |_| {
            let line = s.add(first_line, s.mul_high(advance(s, random), self.lines));
            let index = s.add(s.mul(s.rem(line, MOST_LINES), LINE), word);
            let load = |ordering| {
                s.assign(loaded, s.add(loaded, s.load_ordered(self.scratch, index, ordering)));
            };
            let access = |traffic| match traffic {
                Traffic::Load => load(Relaxed.at(Gpu)),
                Traffic::Evict => load(Relaxed.at(Block)),
                Traffic::Acquire => load(Acquire.at(Gpu)),
                Traffic::Store => s.store_ordered(self.scratch, index, 0, Relaxed.at(Gpu)),
                Traffic::Atomic => _ = s.atomic_add(self.scratch, index, 1, Relaxed.at(Gpu)),
                Traffic::Conflict => {
                    s.store_ordered(self.banks, s.mul(word, LINE), 0, Relaxed.at(Block));
                }
                Traffic::Mixed => unreachable!("a warp has drawn another"),
            };
            s.switch(kind, || {
                Traffic::UNMIXED.into_iter().for_each(|it| s.case(it as u32, || access(it)));
            });
        });
    }

    /// For each instruction of a straight run that is an access, a zero to add to its index.
    pub(super) fn offsets(
        &self,
        writer: &Writer<'_, '_>,
        thread: usize,
        code: &[Instruction],
        locations: &[Cell],
    ) -> Vec<Option<Variable>> {
        let Writer { s, parameters, .. } = *writer;
        let (mut offsets, mut next) = (vec![None; code.len()], None);
        for (position, instruction) in code.iter().enumerate().rev() {
            let Instruction::Access { location, .. } = *instruction else { continue };
            let wait = match self.variant.addresses {
                Addresses::Known => break,
                Addresses::Hidden => None,
                Addresses::Reversed => next,
                Addresses::Alternating => next.filter(|_| thread % 2 == 1),
            };
            // Each is in another line, so that it takes a load's whole time.
            let index = s.add(locations[location].index, position as u32 * LINE);
            let index = s.and(index, s.sub(parameters.stride, 1));
            next = Some(s.load(parameters.zeros, wait.map_or(index, |it| s.add(index, it))));
            offsets[position] = next;
        }
        offsets
    }
}
