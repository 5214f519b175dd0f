//! A block's mbarriers, and what other blocks send them.

use super::fault::{Cause, Thread};
use super::value::{Origin, Poison, Value};
use std::collections::BTreeMap;

/// A value on its way to a cell, which is poison until it lands.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Flight {
    pub(super) cell: usize,
    pub(super) value: Value,
    /// The instruction that sent it, and the item of the array that it goes to.
    pub(super) pc: u32,
    pub(super) index: u64,
}

impl Flight {
    pub(super) const fn placeholder(&self) -> Value {
        Err(Poison { origin: Origin::InFlight, pc: self.pc, index: self.index })
    }

    pub(super) fn land(&self, cells: &mut [Value]) -> Result<(), Cause> {
        if std::mem::replace(&mut cells[self.cell], self.value) == self.placeholder() {
            return Ok(());
        }
        Err(Cause::WrittenBeforeWait { starter: self.pc })
    }
}

/// Something for an mbarrier, by its cell.
#[derive(Clone, Debug)]
pub(super) struct Message {
    pub(super) sender: Thread,
    pub(super) mbarrier: usize,
    pub(super) arrivals: u64,
    /// More bytes to wait for or, below zero, bytes that have come.
    pub(super) bytes: i64,
    pub(super) flights: Vec<Flight>,
}

#[derive(Debug, Default)]
struct Mbarrier {
    arrivals_per_phase: u64,
    arrivals_left: u64,
    bytes_left: i64,
    phase: u64,
    /// Those of the present phase.
    under_way: Vec<Flight>,
    /// Those of earlier phases that no thread has waited for.
    arrived: Vec<Flight>,
}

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
        self.0.insert(cell, fresh);
        Ok(())
    }

    pub(super) fn receive(&mut self, message: Message, cells: &mut [Value]) -> Result<(), Cause> {
        let mbarrier = self.get(message.mbarrier)?;
        let too_many = Cause::Rule("the mbarrier's phase has had all its arrivals");
        mbarrier.arrivals_left =
            mbarrier.arrivals_left.checked_sub(message.arrivals).ok_or(too_many)?;
        mbarrier.bytes_left += message.bytes;
        message.flights.iter().for_each(|flight| cells[flight.cell] = flight.placeholder());
        mbarrier.under_way.extend(message.flights);
        if (mbarrier.arrivals_left, mbarrier.bytes_left) == (0, 0) {
            mbarrier.phase += 1;
            mbarrier.arrivals_left = mbarrier.arrivals_per_phase;
            mbarrier.arrived.append(&mut mbarrier.under_way);
        }
        Ok(())
    }

    /// Whether a phase of this parity is over, in which case its data lands.
    pub(super) fn test(
        &mut self,
        cell: usize,
        phase: u64,
        cells: &mut [Value],
    ) -> Result<bool, Cause> {
        let mbarrier = self.get(cell)?;
        let is_over = mbarrier.phase % 2 != phase % 2;
        if is_over {
            mbarrier.arrived.drain(..).try_for_each(|flight| flight.land(cells))?;
        }
        Ok(is_over)
    }

    fn get(&mut self, cell: usize) -> Result<&mut Mbarrier, Cause> {
        self.0.get_mut(&cell).ok_or(Cause::Rule("the mbarrier has not been initialised"))
    }
}
