use crate::UnknownValue;
use core::{fmt, hash, marker::PhantomData, str::FromStr};

/// The open set of pipeline operations.
///
/// A kernel's own type implements it, inherits the framework's operations and adds its own:
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::schedule::{Op, ScheduleOps};
///
/// struct Gemm;
/// impl ScheduleOps for Gemm {}
/// impl Gemm {
///     const LOAD_A: Op<Self> = Op::new::<0>();
/// }
/// assert_ne!(Gemm::LOAD_A, Gemm::BARRIER);
/// ```
pub trait ScheduleOps: Sized {
    /// A block barrier.
    const BARRIER: Op<Self> = Op::branded(128);
    /// Waits for vector memory traffic on AMD, and for asynchronous copies on NVIDIA.
    const WAIT_VM: Op<Self> = Op::branded(129);
    /// Waits for LDS and scalar traffic on AMD. NVIDIA hardware tracks that itself.
    const WAIT_LGKM: Op<Self> = Op::branded(130);
    /// Sets the wave's priority on AMD.
    const SET_PRIO: Op<Self> = Op::branded(131);
    /// Limits what the instruction scheduler moves across this point.
    const SCHEDULE_BARRIER: Op<Self> = Op::branded(132);
    /// Claims a group of instructions for the scheduler to issue in order.
    const SCHED_GROUP_BARRIER: Op<Self> = Op::branded(133);
    /// Stands for no operation.
    const NONE: Op<Self> = Op::branded(255);
}

const LAST_KERNEL_TAG: u8 = 127;

const FRAMEWORK_NAMES: [(u8, &str); 7] = [
    (128, "BARRIER"),
    (129, "WAIT_VM"),
    (130, "WAIT_LGKM"),
    (131, "SET_PRIO"),
    (132, "SCHEDULE_BARRIER"),
    (133, "SCHED_GROUP_BARRIER"),
    (255, "NONE"),
];

const UNKNOWN: UnknownValue = UnknownValue("pipeline operation");

/// A pipeline operation of the kernel `K`. It prints as its name, or its tag if it is `K`'s own.
pub struct Op<K> {
    tag: u8,
    kernel: PhantomData<fn() -> K>,
}

impl<K> Op<K> {
    const fn branded(tag: u8) -> Self {
        Self { tag, kernel: PhantomData }
    }

    /// One of the kernel's own operations. A tag above 127 does not compile:
    ///
    /// ```compile_fail,E0080
    /// # use scopegen_core as scopegen;
    /// const CLASH: scopegen::schedule::Op<()> = scopegen::schedule::Op::new::<128>();
    /// ```
    pub const fn new<const TAG: u8>() -> Self {
        const { assert!(TAG <= LAST_KERNEL_TAG, "tags above 127 belong to the framework") };
        Self::branded(TAG)
    }

    /// One of the kernel's own operations, or `None` for a tag above 127.
    pub const fn checked(tag: u8) -> Option<Self> {
        if tag <= LAST_KERNEL_TAG { Some(Self::branded(tag)) } else { None }
    }

    /// The operation with this tag, the kernel's or the framework's.
    pub const fn from_tag(tag: u8) -> Option<Self> {
        let op = Self::branded(tag);
        if op.is_framework() && op.name().is_none() { None } else { Some(op) }
    }

    /// The number that identifies the operation.
    pub const fn tag(self) -> u8 {
        self.tag
    }

    /// Whether it is one of those that every kernel inherits.
    pub const fn is_framework(self) -> bool {
        self.tag > LAST_KERNEL_TAG
    }

    /// The name of a framework operation.
    pub const fn name(self) -> Option<&'static str> {
        let mut row = 0;
        while row < FRAMEWORK_NAMES.len() {
            if FRAMEWORK_NAMES[row].0 == self.tag {
                return Some(FRAMEWORK_NAMES[row].1);
            }
            row += 1;
        }
        None
    }
}

// Derives would ask the same traits of `K`, which is only a brand.
impl<K> Copy for Op<K> {}

impl<K> Clone for Op<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Eq for Op<K> {}

impl<K> PartialEq for Op<K> {
    fn eq(&self, other: &Self) -> bool {
        self.tag == other.tag
    }
}

impl<K> Ord for Op<K> {
    fn cmp(&self, other: &Self) -> core::cmp::Ordering {
        self.tag.cmp(&other.tag)
    }
}

impl<K> PartialOrd for Op<K> {
    fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<K> hash::Hash for Op<K> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.tag.hash(state);
    }
}

impl<K> fmt::Display for Op<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => self.tag.fmt(f),
        }
    }
}

impl<K> fmt::Debug for Op<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Op({self})")
    }
}

impl<K> FromStr for Op<K> {
    type Err = UnknownValue;

    fn from_str(text: &str) -> Result<Self, UnknownValue> {
        let named = FRAMEWORK_NAMES.iter().find(|(_, name)| *name == text).map(|(tag, _)| *tag);
        named.or_else(|| text.parse().ok()).and_then(Self::from_tag).ok_or(UNKNOWN)
    }
}

impl<K> TryFrom<u8> for Op<K> {
    type Error = UnknownValue;

    fn try_from(tag: u8) -> Result<Self, UnknownValue> {
        Self::from_tag(tag).ok_or(UNKNOWN)
    }
}

impl<K> From<Op<K>> for u8 {
    fn from(op: Op<K>) -> u8 {
        op.tag
    }
}

#[cfg(feature = "serde")]
impl<K> serde::Serialize for Op<K> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de, K> serde::Deserialize<'de> for Op<K> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        crate::named::deserialize_text(input, UNKNOWN.0)
    }
}
