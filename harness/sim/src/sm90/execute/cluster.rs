//! The other blocks of a cluster, and the barrier at which all meet.

use super::Turn;
use crate::fault::Cause;
use crate::sm90::shared::Shared;

impl Turn<'_, '_, '_> {
    /// That of the block with this number in the cluster.
    pub(super) fn shared_of(&mut self, rank: u32) -> Result<&mut Shared, Cause> {
        let [before, after] = &mut self.others;
        let block = match rank.checked_sub(self.rank) {
            Some(0) => return Ok(self.shared),
            Some(distance) => after.get_mut(distance as usize - 1),
            None => before.get_mut(rank as usize),
        };
        let problem = match block {
            Some(block) if !block.has_ended() => return Ok(&mut block.shared),
            Some(_) => "which has already ended",
            None => "which has no such block",
        };
        Err(Cause::Invalid(format!("goes to block {rank} of its cluster, {problem}")))
    }

    fn require_turn_at_barrier(&self, waits: bool, lanes: u32) -> Result<(), Cause> {
        if lanes != self.warp.own.cohorts.live {
            return Err(Cause::PartialWarp { needed: "every lane that has not ended", lanes });
        }
        let problem = match self.shared.member.is_between_arrival_and_wait(self.warp.number()) {
            _ if !self.machine.function.is_clustered => "is in a kernel that declares no cluster",
            true if !waits => "arrives twice at the cluster's barrier without waiting there",
            false if waits => "waits at the cluster's barrier without having arrived",
            _ => return Ok(()),
        };
        Err(Cause::Invalid(problem.into()))
    }

    pub(super) fn arrive_in_cluster(&mut self, lanes: u32) -> Result<(), Cause> {
        self.require_turn_at_barrier(false, lanes)?;
        self.shared.member.arrive(self.warp.number());
        self.machine.progress.changes += 1;
        self.accesses_left -= 1;
        Ok(())
    }

    /// Says whether all have arrived.
    pub(super) fn wait_in_cluster(&mut self, lanes: u32) -> Result<bool, Cause> {
        self.require_turn_at_barrier(true, lanes)?;
        let times = self.shared.member.arrivals(self.warp.number());
        let others = self.others.iter().flat_map(|blocks| blocks.iter()).map(|it| &it.shared);
        let is_over = others.chain([&*self.shared]).all(|it| it.member.has_arrived(times));
        if is_over {
            self.shared.member.pass(self.warp.number());
        } else {
            self.delay("warps of the cluster that cannot arrive");
        }
        Ok(is_over)
    }
}
