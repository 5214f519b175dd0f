//! What a block shows to the others of its cluster.

/// As a count of arrivals, so that no phase waits for the warp.
const ENDED: u32 = u32::MAX;

#[derive(Debug)]
pub(super) struct Member {
    /// How often each warp has arrived at the cluster's barrier, and how often it has waited there.
    arrivals: Vec<u32>,
    waits: Vec<u32>,
    /// How many arrivals its mbarriers have had from other blocks.
    remote_arrivals: u64,
    /// The latest of those that it has waited for.
    heard: u64,
    /// The phases of the cluster's barrier after which all of them are known to have come.
    covering_phases: u32,
}

impl Member {
    pub(super) fn new(warps: usize) -> Self {
        let (arrivals, waits) = (vec![0; warps], vec![0; warps]);
        Self { arrivals, waits, remote_arrivals: 0, heard: 0, covering_phases: 0 }
    }

    pub(super) fn arrivals(&self, warp: usize) -> u32 {
        self.arrivals[warp]
    }

    pub(super) fn is_between_arrival_and_wait(&self, warp: usize) -> bool {
        self.arrivals[warp] > self.waits[warp]
    }

    pub(super) fn arrive(&mut self, warp: usize) {
        self.arrivals[warp] += 1;
    }

    pub(super) fn pass(&mut self, warp: usize) {
        self.waits[warp] += 1;
    }

    pub(super) fn end(&mut self, warp: usize) {
        self.arrivals[warp] = ENDED;
    }

    pub(super) fn has_arrived(&self, times: u32) -> bool {
        self.arrivals.iter().all(|count| *count >= times)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_arrived(ENDED)
    }

    /// Notes an arrival by a warp that has come to the cluster's barrier so many times, and numbers it.
    pub(super) fn receive(&mut self, times: u32) -> u64 {
        self.covering_phases = self.covering_phases.max(times + 1);
        self.remote_arrivals += 1;
        self.remote_arrivals
    }

    pub(super) fn hear(&mut self, arrival: u64) {
        self.heard = self.heard.max(arrival);
    }

    /// Whether it is only by luck that the latest arrival from another block came before now.
    pub(super) fn may_yet_receive(&self) -> bool {
        self.heard < self.remote_arrivals && self.waits.iter().all(|it| *it < self.covering_phases)
    }
}
