//! What the scheduler knows of a chip.

/// A chip's resources and latencies. `Target::machine` gives them from the chip table.
///
/// Costs only steer the schedule: it is correct whatever the hardware's timing turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Machine {
    /// The chip's name, for errors and timelines.
    pub name: &'static str,
    /// How a warp learns that its memory traffic has arrived.
    pub waits: Waits,
    /// The shared memory that a block may have.
    pub shared_bytes: u32,
    costs: [Cost; Unit::ALL.len()],
    pub(super) takes_hints: bool,
}

impl Machine {
    /// A middling GPU whose schedules use nothing that any chip lacks.
    pub const GENERIC: Self = Self {
        name: "a generic GPU",
        waits: Waits::Scoreboard,
        shared_bytes: 48 << 10,
        costs: [Cost::new(32, 600), Cost::new(16, 32), Cost::new(16, 32), Cost::new(2, 4)],
        takes_hints: false,
    };

    /// A chip with these fields and the [generic](Self::GENERIC) costs.
    pub const fn new(name: &'static str, waits: Waits, shared_bytes: u32) -> Self {
        let takes_hints = matches!(waits, Waits::Counters);
        Self { name, waits, shared_bytes, takes_hints, ..Self::GENERIC }
    }

    /// The same chip, with or without the scheduling barriers that hold the instruction scheduler to a schedule's order.
    /// They steer our machine code for AMD and for sm_90.
    #[must_use]
    pub const fn with_hints(mut self, takes_hints: bool) -> Self {
        self.takes_hints = takes_hints;
        self
    }

    /// The same chip with another cost for an instruction on `unit`.
    #[must_use]
    pub const fn with_cost(mut self, unit: Unit, cost: Cost) -> Self {
        self.costs[unit as usize] = cost;
        self
    }

    /// The same chip with its copies going through registers, for data that is too poorly aligned
    /// to be copied directly.
    #[must_use]
    pub const fn without_async_copies(mut self) -> Self {
        if matches!(self.waits, Waits::CopyGroups) {
            self.waits = Waits::Scoreboard;
        }
        self
    }

    /// The cost of an instruction on `unit`.
    pub const fn cost(&self, unit: Unit) -> Cost {
        self.costs[unit as usize]
    }
}

/// How a warp learns that its memory traffic has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Waits {
    /// The hardware tracks every access, and copies go through registers: NVIDIA before sm_80.
    Scoreboard,
    /// Likewise, but copies go straight to shared memory, in groups that the warp waits for.
    CopyGroups,
    /// The warp waits on counts of instructions in flight, and copies go through registers: AMD.
    Counters,
}

named_enum! {
    /// A resource that runs one step at a time.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum Unit as "unit" {
        /// The path to global memory.
        Global = "global",
        /// Shared memory.
        Shared = "shared",
        /// The matrix unit.
        Matrix = "matrix",
        /// The vector unit.
        Vector = "vector",
    }
}

/// The cycles that one warp's instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Cost {
    /// Until the unit accepts the warp's next instruction. Zero counts as one.
    pub issue: u8,
    /// Until the result can be used. Less than `issue` counts as `issue`.
    pub latency: u16,
}

impl Cost {
    /// A cost with these fields.
    pub const fn new(issue: u8, latency: u16) -> Self {
        Self { issue, latency }
    }
}
