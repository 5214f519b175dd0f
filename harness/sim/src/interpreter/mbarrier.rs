//! A block's mbarriers, and what threads and tensor loads send them.

use super::block::Units;
use super::cells;
use super::code::{ArrayId, Code, Space};
use super::execute::Machine;
use super::fault::{Cause, Fault, Thread};
use super::races::{Knowledge, Manner, Touch, TouchKind};
use super::value::Value;
use std::collections::BTreeMap;

/// An element that lies within a shared array.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedElement {
    pub(super) array: ArrayId,
    pub(super) element: u64,
}

impl SharedElement {
    /// The place of its first cell among a block's.
    pub(super) fn cell(self, code: &Code) -> usize {
        let array = &code.arrays[self.array.index()];
        let Space::Shared { offset, .. } = array.space else {
            unreachable!("the verifier has seen that the array is shared");
        };
        (offset + self.element * u64::from(array.cells_per_element())) as usize
    }
}

/// Something for an mbarrier.
#[derive(Clone, Debug)]
pub(super) struct Message {
    pub(super) sender: Thread,
    /// What happens before the sending.
    pub(super) known: Knowledge,
    /// What a thread learns by waiting for the phase.
    pub(super) news: Knowledge,
    pub(super) mbarrier: SharedElement,
    pub(super) arrivals: u64,
    /// More bytes to wait for or, below zero, bytes that have come.
    pub(super) bytes: i64,
    /// Those of a tensor load.
    pub(super) writes: Vec<(SharedElement, Value)>,
}

#[derive(Debug, Default)]
struct Mbarrier {
    arrivals_per_phase: u64,
    arrivals_left: u64,
    bytes_left: i64,
    phase: u64,
    /// The news of all messages, and of those whose phases are over.
    gathered: Knowledge,
    published: Knowledge,
}

/// By cell.
#[derive(Debug, Default)]
pub(super) struct Mbarriers(BTreeMap<usize, Mbarrier>);

impl Mbarriers {
    const MOST_ARRIVALS: u64 = (1 << 20) - 1;

    pub(super) fn init(&mut self, cell: usize, arrivals: u64) -> Result<(), Cause> {
        if !(1..=Self::MOST_ARRIVALS).contains(&arrivals) {
            return Err(Cause::Rule("a phase takes from 1 to 1048575 arrivals"));
        }
        let fresh = Mbarrier {
            arrivals_per_phase: arrivals,
            arrivals_left: arrivals,
            ..Mbarrier::default()
        };
        // PTX leaves that undefined even if the mbarrier is idle, unless it was first invalidated.
        let again = "the mbarrier is live: it is initialised once, and reused through its phases";
        self.0.insert(cell, fresh).map_or(Ok(()), |_| Err(Cause::Rule(again)))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_live(&self, cell: usize) -> bool {
        self.0.contains_key(&cell)
    }

    /// If a phase of this parity is over, what its waiters learn.
    pub(super) fn test(&mut self, cell: usize, phase: u64) -> Result<Option<&Knowledge>, Cause> {
        let mbarrier = self.get(cell)?;
        Ok((mbarrier.phase % 2 != phase % 2).then_some(&mbarrier.published))
    }

    fn count(&mut self, cell: usize, message: &Message) -> Result<(), Cause> {
        let mbarrier = self.get(cell)?;
        let too_many = Cause::Rule("the mbarrier's phase has had all its arrivals");
        mbarrier.arrivals_left =
            mbarrier.arrivals_left.checked_sub(message.arrivals).ok_or(too_many)?;
        mbarrier.bytes_left += message.bytes;
        mbarrier.gathered.join(&message.news);
        if (mbarrier.arrivals_left, mbarrier.bytes_left) == (0, 0) {
            mbarrier.phase += 1;
            mbarrier.arrivals_left = mbarrier.arrivals_per_phase;
            mbarrier.published.clone_from(&mbarrier.gathered);
        }
        Ok(())
    }

    fn get(&mut self, cell: usize) -> Result<&mut Mbarrier, Cause> {
        let rule = "the mbarrier has not been initialised, or this races with its initialisation";
        self.0.get_mut(&cell).ok_or(Cause::Rule(rule))
    }
}

impl Message {
    /// Takes effect in `block`, which has these `units` and `cells`.
    pub(super) fn deliver(
        mut self,
        machine: &mut Machine<'_>,
        block: u32,
        units: &mut Units,
        cells: &mut [Value],
    ) -> Result<(), Fault> {
        let (code, thread) = (machine.code, self.sender);
        machine.detector.order.tick();
        let mut note = |SharedElement { array, element }, manner, kind| {
            let touch = Touch { thread, manner, array, element, kind };
            let outcome =
                machine.detector.touch_from(&self.known, (block, &mut units.races), &touch);
            outcome.or_else(|race| machine.found(race))
        };
        note(self.mbarrier, Manner::Plain, TouchKind::Read)?;
        for &(at, value) in &self.writes {
            let array = &code.arrays[at.array.index()];
            let changed = cells::write(array, &mut cells[at.cell(code)..], 0, value);
            note(
                at,
                Manner::Loading,
                TouchKind::Store(changed.expect("it lies within its array")),
            )?;
        }
        if !self.writes.is_empty() {
            machine.detector.order.end_load(&mut self.news);
        }
        units.mbarriers.count(self.mbarrier.cell(code), &self).map_err(|it| thread.fault(it))
    }
}
