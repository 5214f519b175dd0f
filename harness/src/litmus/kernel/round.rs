//! One round's shuffle: which instance a thread belongs to, and where its locations lie.
//!
//! Each map is one to one, and is drawn anew for each round. Rounds range from neighbouring lanes
//! having neighbouring cells and partners to everything being scattered, since weak behaviours
//! differ in the traffic that brings them out.

use super::Writer;
use crate::litmus::layout::Place;
use scopegen::ir::Builtin::{BlockPos, GridSize};
use scopegen::ir::{Operand, Scope, Variable};

/// What a random number is drawn for. No two uses share one.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Seat,
    Partners,
    Distance,
    Location,
    Patience,
    Delays,
    Traffic,
    Lines,
}

pub(super) struct Round<'a, 'storage> {
    writer: &'a Writer<'a, 'storage>,
    key: Variable,
    half: Variable,
}

impl<'a, 'storage> Round<'a, 'storage> {
    pub(super) fn new(writer: &'a Writer<'a, 'storage>, number: Variable) -> Self {
        let s = writer.s;
        Self { writer, key: mix(s, s.add(writer.parameters.seed, number)), half: s.and(number, 1) }
    }

    /// A random number, the same in every thread that asks with the same arguments.
    pub(super) fn draw(&self, purpose: Use, index: impl Into<Operand>) -> Variable {
        let s = self.writer.s;
        mix(s, s.add(self.key, s.add(s.shl(index, 3), purpose as u32)))
    }

    /// The instance that this thread takes part in.
    pub(super) fn instance(&self) -> Variable {
        let Writer { s, layout, role, seat, .. } = *self.writer;
        let of_role = |part: fn(&Place) -> u32| {
            let places = (0..).zip(&layout.places);
            places
                .fold(s.copy(0), |rest, (thread, it)| s.select(s.eq(role, thread), part(it), rest))
        };
        let seat = self.permute(seat, layout.seats, self.draw(Use::Seat, role));

        // An instance's clusters lie a distance apart that never brings one round to another.
        let size = layout.cluster_size;
        let clusters = s.div(GridSize, size);
        let farthest = s.div(s.sub(clusters, 1), (layout.clusters - 1).max(1));
        let seats_differ = s.eq(s.and(self.draw(Use::Partners, 0), 1), 1);
        let random = self.draw(Use::Distance, s.select(seats_differ, seat, 0));
        let distance = s.add(s.mul_high(random, farthest), 1);
        let ahead = s.mul(of_role(|it| it.cluster), distance);
        let first_cluster = s.rem(s.sub(s.add(s.div(BlockPos, size), clusters), ahead), clusters);
        let first_rank = s.rem(s.sub(BlockPos, of_role(|it| it.rank)), size);

        let first_block = s.add(s.mul(first_cluster, size), first_rank);
        s.add(s.mul(first_block, layout.seats), seat)
    }

    /// The index of each of an instance's locations.
    pub(super) fn locations(&self, instance: Variable) -> Vec<Variable> {
        let Writer { layout, parameters, .. } = *self.writer;
        let count = layout.program.locations.len();
        let index = |location: usize| {
            let random = self.draw(Use::Location, location as u32);
            self.index(location, count, self.permute(instance, parameters.stride, random))
        };
        (0..count).map(index).collect()
    }

    /// The index of one of an instance's results.
    pub(super) fn result(&self, instance: Variable, result: usize) -> Variable {
        self.index(result, self.writer.layout.results.len(), instance)
    }

    fn index(&self, array: usize, arrays: usize, cell: Variable) -> Variable {
        let s = self.writer.s;
        let array = s.add(s.mul(self.half, arrays as u32), array as u32);
        s.add(s.mul(array, self.writer.parameters.stride), cell)
    }

    /// Steps through a power of two by an odd number, which has any number of bits with equal odds.
    fn permute(&self, position: Variable, count: impl Into<Operand>, random: Variable) -> Variable {
        let s = self.writer.s;
        let step = s.or(s.shr(random, random), 1);
        s.and(s.add(s.mul(position, step), s.shr(random, 5)), s.sub(count, 1))
    }
}

/// Steps a random local to its next value, whose high bits are the most random.
pub(super) fn advance(s: &Scope<'_>, random: Variable) -> Variable {
    s.assign(random, s.add(s.mul(random, 1_664_525), 1_013_904_223));
    random
}

/// A bijection in which each bit of the input sways every bit of the output.
fn mix(s: &Scope<'_>, value: Variable) -> Variable {
    let fold = |value| s.xor(value, s.shr(value, 16));
    fold(s.mul(fold(s.mul(fold(value), 0x9e37_79b1_u32)), 0x85eb_ca6b_u32))
}
