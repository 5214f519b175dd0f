//! What ends a launch early.

/// Why a simulator gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The code object or cubin is malformed, is for another chip, or lacks the kernel.
    #[error("{0}")]
    Object(String),
    /// The launch does not fit the kernel.
    #[error("{0}")]
    Launch(String),
    /// An instruction did something that it may not.
    #[error("{0}")]
    Fault(String),
}

/// What an instruction did wrong. It prints as the rest of a sentence that names the instruction.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "its messages say it all")]
pub enum Cause {
    #[error("{0}")]
    Invalid(String),
    #[error("uses {register} before waiting for {load}")]
    NotWaitedFor { register: String, load: String },
    #[error("is reached before waiting for {access}")]
    PendingAtBarrier { access: String },
    #[error("is reached while {other} holds other threads: they wait at different barriers")]
    DifferentBarriers { other: String },
    #[error("writes out of range, {0}")]
    OutOfRange(Stray),
    #[error("reads so far out of range that the read itself is undefined, {0}")]
    Unmapped(Stray),
    #[error("is atomic, but its address {0:#x} is not aligned")]
    Misaligned(u64),
    #[error("has the address {address:#x}, which is not aligned to its {size} bytes")]
    Unaligned { address: u64, size: u32 },
    #[error("needs {needed}, but is reached by lanes {lanes:#010x}")]
    PartialWarp { needed: &'static str, lanes: u32 },
    #[error("never ends: it waits for lanes {lanes:#010x}, which {other} holds")]
    Deadlock { lanes: u32, other: String },
    #[error(
        "leaves the block in deadlock: no warp can run, and {waiting} waits for more to arrive"
    )]
    MissingArrivals { waiting: String },
    #[error("stores an undefined value at byte {offset} of `{buffer}`")]
    PoisonStored { buffer: String, offset: u64 },
    #[error("uses an undefined value as {0}")]
    PoisonUsed(&'static str),
    #[error("indexes past the declared registers")]
    IndexPastRegisters,
    #[error("goes on to {0:#x}, where there is no code")]
    NoCode(u64),
    #[error("is in a loop that never ends: every thread repeats itself and memory does not change{}",
        if *unstarted == 0 { String::new() } else { format!(", with no room for {unstarted} more blocks") })]
    Endless { unstarted: u64 },
    #[error("is in a loop that seems never to end: no warp has ended in {0} instructions")]
    OverLimit(u64),
}

/// Where an access went, from the start of the memory that it missed.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset} of {name}, which has {size}")]
pub struct Stray {
    /// What messages call that memory.
    pub name: String,
    /// The first byte of the access.
    pub offset: i64,
    /// The bytes of that memory.
    pub size: u64,
}

impl Cause {
    /// Whether poison is the cause.
    pub fn is_poison(&self) -> bool {
        matches!(self, Self::PoisonStored { .. } | Self::PoisonUsed(_))
    }
}
