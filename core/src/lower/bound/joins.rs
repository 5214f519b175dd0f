//! What carrying variables through control flow costs.
//!
//! An assignment adds its variable to the joins that have opened since it was last written. There is no
//! room for a row for each variable, so one that has been forgotten counts from its declaration. The
//! [`Allowance`] caps what that can come to.

use super::cost::{Cost, FREE, Family, cost};
use crate::Limit;
use crate::ir::Op;
use crate::lower::lodgers::{Allowance, MOST_JOINS};
use core::ops::RangeInclusive;

/// Putting a component in its phi.
pub(super) const fn writing(family: Family) -> Cost {
    match family {
        Family::F16 | Family::BF16 => cost(2, 1),
        _ => cost(1, 0),
    }
    .plus(family.placing())
}

/// Taking it out again, into a register of its own.
pub(super) const fn reading(family: Family) -> Cost {
    cost(if matches!(family, Family::F16 | Family::BF16) { 2 } else { 1 }, 1)
}

/// A phi, two edges and two reads.
const fn joining(family: Family) -> Cost {
    cost(1, 1).plus(writing(family).plus(reading(family)).times(2))
}

#[derive(Clone, Copy)]
struct Open {
    opener: u32,
    jumps_before: u32,
    /// The components that its join carries, and the nodes and weight of writing them all.
    components: u32,
    edge: [u32; 2],
}

#[derive(Clone, Copy)]
struct LastWrite {
    declaration: u32,
    position: u32,
}

/// What the allowance may be spent on.
struct Spending {
    /// If it had no end.
    total: Cost,
    /// The most that one unit of it buys.
    dearest: Cost,
}

impl Spending {
    fn add(&mut self, cost: Cost) {
        // Far past what any allowance pays for, and short of overflowing.
        const CEILING: Cost = Cost { nodes: 1 << 60, weight: 1 << 60 };
        self.total = (self.total + cost).at_most(CEILING);
    }
}

const REMEMBERED: usize = 128;

pub(super) struct Joins {
    /// By the low bits of the declaration.
    last_writes: [LastWrite; REMEMBERED],
    open: heapless::Vec<Open, { Limit::Depth.max() }>,
    /// The `break`s and `continue`s so far of the loops that are open.
    jumps: u32,
    allowance: Allowance,
    /// All that was put into the allowance, and the counters, which are free.
    affordable: u64,
    carried: u64,
    joins: Spending,
    edges: Spending,
    /// The first and last declaration of a variable that a join carries.
    carried_between: [u32; 2],
    may_leave_lodgers: bool,
}

impl Joins {
    pub(super) const fn new() -> Self {
        Self {
            last_writes: [LastWrite { declaration: 0, position: 0 }; REMEMBERED],
            open: heapless::Vec::new(),
            jumps: 0,
            allowance: Allowance::new(),
            affordable: Allowance::START,
            carried: 0,
            joins: Spending { total: FREE, dearest: FREE },
            edges: Spending { total: FREE, dearest: FREE },
            carried_between: [u32::MAX, 0],
            may_leave_lodgers: false,
        }
    }

    pub(super) fn open(&mut self, opener: u32) {
        _ = self.open.push(Open { opener, jumps_before: self.jumps, components: 0, edge: [0; 2] });
    }

    /// Gives the loop that has just opened a counter.
    pub(super) fn count(&mut self, declaration: u32, family: Family) {
        self.affordable += 1;
        self.carry(declaration, 1, 1, family);
    }

    pub(super) const fn jump(&mut self) {
        self.jumps += 1;
    }

    pub(super) fn close(&mut self, is_loop: bool) {
        let Some(Open { jumps_before, components, edge, .. }) = self.open.pop() else {
            return;
        };
        let jumps = u64::from(self.jumps - jumps_before);
        let edges = cost(edge[0].into(), edge[1].into()).times(jumps);
        self.edges.add(edges);
        self.may_leave_lodgers |= !self.allowance.spend(jumps * u64::from(components));
        if is_loop {
            self.jumps = jumps_before;
        }
    }

    /// Notes that operation `position` writes the variable that operation `declaration` declares.
    #[inline]
    pub(super) fn write(
        &mut self,
        position: u32,
        declaration: u32,
        components: u16,
        family: Family,
    ) {
        let row = &mut self.last_writes[declaration as usize % REMEMBERED];
        let last = core::mem::replace(row, LastWrite { declaration, position });
        let since = if last.declaration == declaration { last.position } else { declaration };
        let lacking = self.open.iter().rev().take_while(|it| it.opener > since);
        let joins = lacking.take(MOST_JOINS + 1).count();
        if joins > 0 {
            let is_paid = self.allowance.spend(joins as u64 * u64::from(components));
            self.may_leave_lodgers |= joins > MOST_JOINS || !is_paid;
            self.carry(declaration, joins, components, family);
        }
    }

    #[inline]
    pub(super) fn earn(&mut self, op: Op, components: u16) {
        self.affordable += self.allowance.earn(op, components);
    }

    fn carry(&mut self, declaration: u32, joins: usize, components: u16, family: Family) {
        let count = joins as u64 * u64::from(components);
        self.carried += count;
        self.joins.add(joining(family).times(count));
        self.joins.dearest = self.joins.dearest.at_least(joining(family));
        self.edges.dearest = self.edges.dearest.at_least(writing(family));
        let [first, last] = self.carried_between;
        self.carried_between = [first.min(declaration), last.max(declaration)];
        let Cost { nodes, weight } = writing(family).times(components.into());
        for scope in self.open.iter_mut().rev().take(joins) {
            scope.components = scope.components.saturating_add(components.into());
            scope.edge = [
                scope.edge[0].saturating_add(nodes as u32),
                scope.edge[1].saturating_add(weight as u32),
            ];
        }
    }

    /// Components, summed over the joins.
    pub(super) fn carried(&self) -> u64 {
        self.carried.min(self.affordable)
    }

    /// Where lanes are tracked, a loop with a jump has a second join, which the jump's unit pays for.
    pub(super) fn cost(&self, tracks_lanes: bool) -> Cost {
        let paid = |total: Cost, dearest: Cost| total.at_most(dearest.times(self.affordable));
        let Self { joins, edges, .. } = self;
        if tracks_lanes {
            return paid(joins.total.times(2) + edges.total, joins.dearest + edges.dearest);
        }
        paid(joins.total + paid(edges.total, edges.dearest), joins.dearest)
    }

    /// The declarations among which any lodgers are.
    pub(super) fn lodgers(&self) -> Option<RangeInclusive<u32>> {
        self.may_leave_lodgers.then_some(self.carried_between[0]..=self.carried_between[1])
    }
}
