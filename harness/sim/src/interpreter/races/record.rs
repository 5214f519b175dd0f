//! What is remembered of an access.

use super::clock::Time;
use crate::interpreter::fault::Thread;
use scopegen::memory::Ordering;
use scopegen::{Consistency, MemoryScope};

/// A set of threads around one. It is both a scope and a distance: the least that holds two threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::interpreter) enum Span {
    Thread,
    Warp,
    Block,
    Cluster,
    Grid,
}

impl Span {
    pub(super) const COUNT: usize = Self::Grid as usize + 1;

    pub(super) const fn of(scope: MemoryScope) -> Self {
        match scope {
            MemoryScope::None | MemoryScope::Thread => Self::Thread,
            MemoryScope::Warp => Self::Warp,
            MemoryScope::Block => Self::Block,
            MemoryScope::Cluster => Self::Cluster,
            MemoryScope::Gpu | MemoryScope::System => Self::Grid,
        }
    }
}

/// How an access is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::interpreter) enum Manner {
    Plain,
    /// Indivisibly, to the threads in this scope.
    Ordered(Span),
    /// By a copy, a tensor store or a group product, which is over when its thread has waited.
    Copying,
    Storing,
    Multiplying,
    /// By a tensor load, which is over when its mbarrier's phase is.
    Loading,
}

impl Manner {
    pub(in crate::interpreter) const fn of(ordering: Ordering) -> Self {
        match ordering.consistency {
            Consistency::Weak => Self::Plain,
            _ => Self::Ordered(Span::of(ordering.scope)),
        }
    }

    /// Whether it is part of its thread's program order.
    #[inline]
    pub(super) const fn is_synchronous(self) -> bool {
        matches!(self, Self::Plain | Self::Ordered(_))
    }

    /// Whether it goes through what PTX calls the async proxy, which sees other writes only after
    /// an `async_fence`.
    #[inline]
    pub(super) const fn is_by_proxy(self) -> bool {
        matches!(self, Self::Storing | Self::Multiplying | Self::Loading)
    }

    #[inline]
    pub(super) const fn scope(self) -> Option<Span> {
        if let Self::Ordered(scope) = self { Some(scope) } else { None }
    }
}

/// An access, in 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub(super) block: u32,
    pub(super) pc: u32,
    pub(super) position: u16,
    pub(super) manner: Manner,
    /// Forty bits, which would take weeks to run out.
    time: [u8; 5],
}

impl Record {
    #[inline]
    pub(super) fn new(thread: Thread, manner: Manner, time: Time) -> Self {
        let [time @ .., _, _, _] = time.to_le_bytes();
        Self { block: thread.block, pc: thread.pc, position: thread.position as u16, manner, time }
    }

    #[inline]
    pub(super) const fn time(&self) -> Time {
        let [a, b, c, d, e] = self.time;
        Time::from_le_bytes([a, b, c, d, e, 0, 0, 0])
    }

    #[inline]
    pub(super) const fn thread(&self) -> Thread {
        Thread { block: self.block, position: self.position as u32, pc: self.pc }
    }

    #[inline]
    pub(super) const fn at(self, position: u16) -> Self {
        Self { position, ..self }
    }
}
