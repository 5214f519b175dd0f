//! What an access promises to other threads: how strong an ordering, and to whom.

use core::fmt;

named_enum! {
    /// The threads an ordering is promised to. A target that lacks a scope widens it.
    #[allow(clippy::exhaustive_enums, reason = "the memory model is complete")]
    pub enum Scope as "memory scope" {
        /// Nobody: a plain access.
        None = "none",
        /// The thread itself.
        Thread = "thread",
        /// The threads of its warp.
        Warp = "warp",
        /// The threads of its block.
        Block = "block",
        /// The blocks of its cluster.
        Cluster = "cluster",
        /// Every thread on the device.
        Gpu = "gpu",
        /// Other devices and the host too.
        System = "system",
    }
}

impl Scope {
    /// PTX's word for the scope; empty for the three that PTX has no word for.
    pub const fn mnemonic(self) -> &'static str {
        match self {
            Self::None | Self::Thread | Self::Warp => "",
            Self::Block => "cta",
            Self::Cluster => "cluster",
            Self::Gpu => "gpu",
            Self::System => "sys",
        }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scope({})", self.name())
    }
}

named_enum! {
    /// How strongly an access is ordered.
    #[allow(clippy::exhaustive_enums, reason = "the memory model is complete")]
    pub enum Consistency as "consistency" {
        /// Not atomic, and orders nothing.
        Weak = "weak",
        /// Atomic, and orders nothing else.
        Relaxed = "relaxed",
        /// Later accesses stay after it.
        Acquire = "acquire",
        /// Earlier accesses stay before it.
        Release = "release",
        /// Both acquire and release.
        AcqRel = "acq_rel",
        /// Acquire and release, and all such operations fall in one total order.
        SeqCst = "sc",
    }
}

impl Consistency {
    /// The same as [`name`](Self::name). Not every PTX instruction takes every mnemonic.
    pub const fn mnemonic(self) -> &'static str {
        self.name()
    }

    /// Whether this ordering means anything on that kind of access.
    pub const fn is_allowed_on(self, access: Access) -> bool {
        match self {
            Self::Weak => matches!(access, Access::Load | Access::Store),
            Self::Relaxed => !matches!(access, Access::Fence),
            Self::Acquire => !matches!(access, Access::Store),
            Self::Release => !matches!(access, Access::Load),
            Self::AcqRel => matches!(access, Access::ReadModifyWrite | Access::Fence),
            Self::SeqCst => true,
        }
    }
}

impl fmt::Debug for Consistency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Consistency({})", self.name())
    }
}

named_enum! {
    /// The kinds of operation that carry a [`Consistency`].
    #[derive(Debug)]
    #[allow(clippy::exhaustive_enums, reason = "the memory model is complete")]
    pub enum Access as "kind of access" {
        /// Reads memory.
        Load = "load",
        /// Writes memory.
        Store = "store",
        /// Reads and writes one location indivisibly.
        ReadModifyWrite = "read-modify-write",
        /// Orders other accesses.
        Fence = "fence",
    }
}

/// A [`Consistency`] and the [`Scope`] it is promised to.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Elem::U32, KernelBuilder};
/// use scopegen::{Consistency::Release, MemoryScope::Gpu};
///
/// let mut storage = [0; 1024];
/// let s = KernelBuilder::new("publish", &mut storage);
/// let (data, flag) = (s.output("data", U32), s.output("flag", U32));
/// s.store(data, 0, 42);
/// s.store_ordered(flag, 0, 1, Release.at(Gpu));
/// assert!(s.finish()?.to_string().contains("store.release.gpu flag, 0, 1"));
/// # Ok::<(), scopegen::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Ordering {
    /// How strong.
    pub consistency: Consistency,
    /// To whom.
    pub scope: Scope,
}

const _: () = assert!(Consistency::ALL.len() <= 8 && Scope::ALL.len() <= 8);

impl Ordering {
    /// A plain access.
    pub const PLAIN: Self = Consistency::Weak.at(Scope::None);

    /// Six bits that [`from_bits`](Self::from_bits) reads back.
    pub(crate) const fn to_bits(self) -> u8 {
        self.consistency.value() | self.scope.value() << 3
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u8) -> Self {
        match (Consistency::from_value(bits & 7), Scope::from_value(bits >> 3 & 7)) {
            (Some(consistency), Some(scope)) => consistency.at(scope),
            _ => Self::PLAIN,
        }
    }
}

impl Consistency {
    /// This consistency, promised to `scope`: `Acquire.at(Gpu)`.
    pub const fn at(self, scope: Scope) -> Ordering {
        Ordering { consistency: self, scope }
    }
}
