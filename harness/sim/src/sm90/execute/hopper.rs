//! What Hopper's own instructions have in common: waiting for other warps, and the end of a warp.

use super::{Turn, whole_warp};
use crate::fault::Cause;
use crate::sm90::hopper::Hopper;
use crate::sm90::inst::{Control, Tuple};
use crate::sm90::warp::Delay;

impl Turn<'_, '_, '_> {
    /// Moves on from the instruction too, unless it must be tried again.
    pub(super) fn hopper(
        &mut self,
        instruction: &Hopper,
        control: Control,
        lanes: u32,
    ) -> Result<(), Cause> {
        let mut is_done = true;
        self.warp.delay = None;
        match *instruction {
            Hopper::Mbarrier(ref address, operation) => {
                return self.use_mbarrier(address, operation, lanes);
            }
            Hopper::ClusterArrive => self.arrive_in_cluster(lanes)?,
            Hopper::ClusterWait => is_done = self.wait_in_cluster(lanes)?,
            Hopper::Tensor(ref copy) => self.copy_tensor(copy)?,
            Hopper::CommitStores => self.warp.stores.commit(control.until_read),
            Hopper::Announce => whole_warp(lanes)?,
            Hopper::Product(ref product) => self.start_product(product, lanes)?,
            Hopper::AwaitProducts { left } => is_done = self.finish_products(left.into(), lanes)?,
            Hopper::Shrink { registers } => self.shrink(registers, lanes)?,
            Hopper::Grow { registers, succeeds } => self.grow(registers, succeeds, lanes)?,
        }
        match &mut self.warp.delay {
            Some(delay) if !is_done => delay.held_since = Some(self.machine.progress.changes),
            _ => self.warp.at += 1,
        }
        Ok(())
    }

    pub(super) fn defined(&self, tuple: Tuple, lane: usize) -> Result<u64, Cause> {
        let value = self.warp.own.registers.pair(tuple, lane).defined();
        value.ok_or(Cause::PoisonUsed("the operand of an asynchronous unit"))
    }

    /// Ends the turn of a warp that has not found what it is `awaiting`.
    pub(super) fn delay(&mut self, awaiting: &'static str) {
        self.warp.delay = Some(Delay { at: self.warp.at, awaiting, held_since: None });
        self.accesses_left = 0;
    }

    /// Counts an instruction that all four warps of the group must run, and gives how many this one has.
    pub(super) fn run_with_group(&mut self, lanes: u32) -> Result<usize, Cause> {
        whole_warp(lanes)?;
        self.machine.progress.changes += 1;
        self.shared.groups.run(self.warp.number(), self.warp.at).map_err(|other| {
            let other = self.machine.describe(other);
            Cause::Invalid(format!("is reached where another warp of its group ran {other}"))
        })
    }

    /// Follows the end of the warp's last thread.
    pub(super) fn retire(&mut self) -> Result<(), Cause> {
        let shared = &mut *self.shared;
        shared.member.end(self.warp.number());
        self.machine.progress.changes += u64::from(self.machine.function.cluster != [1; 3]);
        let problem = match shared.groups.unmatched() {
            _ if self.warp.stores.is_busy() => "returns before the wait for a tensor store",
            _ if self.warp.products.is_busy() => "returns before the wait for a product",
            _ if !shared.member.has_ended() => return Ok(()),
            Some(at) => &format!(
                "ends a block in which only some warps of a group ran {}",
                self.machine.describe(at)
            ),
            _ if shared.mbarriers.values().any(|mbarrier| !mbarrier.loads.is_empty()) => {
                "ends its block before the wait for a tensor load"
            }
            _ if shared.member.may_yet_receive() => {
                "ends its block without waiting for an arrival from another, which could find it already ended"
            }
            _ => return Ok(()),
        };
        Err(Cause::Invalid(problem.into()))
    }
}
