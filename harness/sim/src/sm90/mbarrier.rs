//! An mbarrier, and the tensor loads that are on their way to it.

use crate::value::Word;
use std::collections::VecDeque;

/// Counts of arrivals and of bytes are below this.
const LIMIT: u64 = 1 << 20;

/// Sixteen bytes of a tensor copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub(super) shared: u32,
    pub(super) global: u64,
    /// Those of its bytes that are within the tensor.
    pub(super) bytes: u32,
    /// What its source held when the copy started.
    pub(super) words: [Word; 4],
}

#[derive(Debug)]
pub(super) struct Mbarrier {
    arrivals: u64,
    /// What the present phase still needs.
    missing_arrivals: u64,
    missing_bytes: i64,
    phase: u64,
    /// Oldest first.
    pub(super) loads: VecDeque<Vec<Piece>>,
    /// The serial numbers of the latest arrivals from other blocks: of all, and in phases that are over.
    latest_remote: u64,
    pub(super) counted_remote: u64,
}

impl Mbarrier {
    /// A new one's state has its count of arrivals, negated, at bit 1 and again at bit 43.
    pub(super) fn with_state(state: u64) -> Option<Self> {
        let negated = state >> 1 & (LIMIT - 1);
        (negated != 0 && state == negated << 43 | negated << 1).then(|| Self {
            arrivals: LIMIT - negated,
            missing_arrivals: LIMIT - negated,
            missing_bytes: 0,
            phase: 0,
            loads: VecDeque::new(),
            latest_remote: 0,
            counted_remote: 0,
        })
    }

    pub(super) fn arrive(&mut self, bytes: u64, remote: Option<u64>) -> Result<(), &'static str> {
        if self.missing_arrivals == 0 {
            return Err("arrives at an mbarrier whose phase has had all its arrivals");
        }
        self.missing_arrivals -= 1;
        self.missing_bytes += bytes as i64;
        if self.missing_bytes >= LIMIT as i64 {
            return Err("expects more bytes than an mbarrier can count");
        }
        self.latest_remote = remote.unwrap_or(self.latest_remote);
        self.advance();
        Ok(())
    }

    pub(super) fn is_over(&self, parity: u64) -> bool {
        self.phase % 2 != parity
    }

    /// Counts the oldest load as done, if the phase waits for nothing but loads.
    pub(super) fn take_load(&mut self) -> Option<Vec<Piece>> {
        let load = self.loads.pop_front_if(|_| self.missing_arrivals == 0)?;
        self.missing_bytes -= (load.len() * size_of::<u128>()) as i64;
        self.advance();
        Some(load)
    }

    fn advance(&mut self) {
        if (self.missing_arrivals, self.missing_bytes) == (0, 0) {
            self.phase += 1;
            self.missing_arrivals = self.arrivals;
            self.counted_remote = self.latest_remote;
        }
    }
}
