//! The instructions on mbarriers.

use super::{Turn, each};
use crate::fault::Cause;
use crate::sm90::hopper::MbarrierUse;
use crate::sm90::inst::{Address, Predicate, Tuple};
use crate::sm90::mbarrier::Mbarrier;
use crate::sm90::shared::Claim;
use crate::value::Word;

const BYTES: u32 = 8;

/// A place in the shared memory of some block of the cluster.
#[derive(Clone, Copy)]
pub(super) struct Remote {
    pub(super) rank: u32,
    pub(super) address: u32,
}

impl Remote {
    pub(super) fn new(address: u32, size: u32) -> Result<Self, Cause> {
        if !address.is_multiple_of(size) {
            return Err(Cause::Unaligned { address: address.into(), size });
        }
        Ok(Self { rank: address >> 24, address: address & 0xff_ffff })
    }
}

impl Turn<'_, '_, '_> {
    /// Moves on from the instruction too.
    pub(super) fn use_mbarrier(
        &mut self,
        address: &Address,
        operation: MbarrierUse,
        lanes: u32,
    ) -> Result<(), Cause> {
        self.accesses_left -= 1;
        match operation {
            MbarrierUse::Init { state } => {
                self.init_mbarrier(self.locate(address, 0, false)?, self.defined(state, 0)?)?;
            }
            MbarrierUse::Arrive { expected_bytes, may_be_remote } => {
                for lane in each(lanes) {
                    let place = self.locate(address, lane, may_be_remote)?;
                    self.arrive_at_mbarrier(place, self.defined(expected_bytes, lane)?)?;
                }
            }
            MbarrierUse::Test { parity, is_over } => {
                return self.test_phase(address, parity, is_over, lanes);
            }
        }
        self.machine.progress.changes += 1;
        self.warp.at += 1;
        Ok(())
    }

    fn locate(&self, address: &Address, lane: usize, may_be_remote: bool) -> Result<Remote, Cause> {
        let sum = self.defined(address.base, lane)? + self.defined(address.uniform, lane)?;
        let place = Remote::new((sum as u32).wrapping_add_signed(address.offset), BYTES)?;
        if place.rank != self.rank && !may_be_remote {
            let rank = place.rank;
            return Err(Cause::Invalid(format!("cannot reach block {rank} of its cluster")));
        }
        Ok(place)
    }

    pub(super) fn mbarrier(&mut self, place: Remote) -> Result<&mut Mbarrier, Cause> {
        let Remote { rank, address } = place;
        self.shared_of(rank)?.mbarriers.get_mut(&address).ok_or_else(|| {
            Cause::Invalid(format!(
                "uses an mbarrier at {address:#x} that has not been initialised"
            ))
        })
    }

    fn init_mbarrier(&mut self, place: Remote, state: u64) -> Result<(), Cause> {
        let mbarrier = Mbarrier::with_state(state).ok_or_else(|| {
            Cause::Invalid(format!("writes {state:#x}, which is not the state of a new mbarrier"))
        })?;
        self.check_shared(place.address, BYTES.into()).map_err(Cause::OutOfRange)?;
        for claim in &mut self.shared.claims[place.address as usize / 4..][..2] {
            std::mem::replace(claim, Claim::Mbarrier).allows_write()?;
        }
        self.shared.cells.write(place.address.into(), BYTES, Word::poison(64));
        self.shared.mbarriers.insert(place.address, mbarrier);
        Ok(())
    }

    fn arrive_at_mbarrier(&mut self, place: Remote, bytes: u64) -> Result<(), Cause> {
        let (times, own) = (self.shared.member.arrivals(self.warp.number()), self.rank);
        let member = &mut self.shared_of(place.rank)?.member;
        let remote = (place.rank != own).then(|| member.receive(times));
        self.mbarrier(place)?.arrive(bytes, remote).map_err(|why| Cause::Invalid(why.into()))
    }

    /// Tensor loads end only once a test has failed for want of them.
    fn test_phase(
        &mut self,
        address: &Address,
        parity: Tuple,
        is_over: Predicate,
        lanes: u32,
    ) -> Result<(), Cause> {
        let (mut passed, mut awaited) = (0, Vec::new());
        for lane in each(lanes) {
            let place = self.locate(address, lane, false)?;
            let parity = self.warp.own.registers.word(parity, 0, lane).defined();
            let Some(parity @ (0 | 0x8000_0000)) = parity else {
                return Err(Cause::Invalid("has a parity that is not just a highest bit".into()));
            };
            let mbarrier = self.mbarrier(place)?;
            if mbarrier.is_over(parity >> 31) {
                let arrival = mbarrier.counted_remote;
                self.shared.member.hear(arrival);
                passed |= 1 << lane;
            } else {
                awaited.push((place, parity >> 31));
            }
        }
        self.warp.own.registers.set_predicate(is_over, lanes, Word::new(passed));
        if awaited.is_empty() {
            self.warp.at += 1;
            return Ok(());
        }
        for (place, parity) in awaited {
            while !self.mbarrier(place)?.is_over(parity)
                && let Some(load) = self.mbarrier(place)?.take_load()
            {
                self.finish_load(&load)?;
            }
        }
        self.delay("a phase of an mbarrier that cannot end");
        self.let_other_lanes_run()
    }
}
