//! The order in which warp groups start their products.

use crate::kernels::warp_groups::GROUP;
use scopegen::ir::{Scope, Variable};

/// Lets the groups go one after another. Each waits at a named barrier of its own, where the one before arrives.
pub(super) struct Turns<'s, 'a> {
    pub(super) s: &'s Scope<'a>,
    /// If there is one, it never waits.
    pub(super) groups: u32,
    pub(super) group: Variable,
}

impl Turns<'_, '_> {
    /// A barrier's number is a constant, so each of the `groups` has a branch.
    fn in_each(&self, groups: std::ops::Range<u32>, body: impl Fn(u32)) {
        for group in groups.filter(|_| self.groups > 1) {
            self.s.if_then(self.s.eq(self.group, group), || body(group));
        }
    }

    fn wait(&self, group: u32) {
        self.s.barrier_wait(1 + group, 2 * GROUP);
    }

    fn pass_on(&self, group: u32) {
        self.s.barrier_arrive(1 + (group + 1) % self.groups, 2 * GROUP);
    }

    pub(super) fn start(&self) {
        self.in_each(self.groups - 1..self.groups, |it| self.pass_on(it));
    }

    pub(super) fn take(&self, turn: impl FnOnce()) {
        self.in_each(0..self.groups, |it| self.wait(it));
        turn();
        self.in_each(0..self.groups, |it| self.pass_on(it));
    }

    /// The last group has passed the turn on once more than the first has taken it.
    pub(super) fn finish(&self) {
        self.in_each(0..1, |it| self.wait(it));
    }
}
