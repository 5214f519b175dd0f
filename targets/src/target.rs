//! The chip table.

use core::{fmt, str::FromStr};

/// A chip to compile for. It parses from and prints as its vendor's name for it, such as `sm_90`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target(pub(crate) &'static Chip);

#[derive(PartialEq, Eq)]
pub(crate) struct Chip {
    pub(crate) name: &'static str,
    /// Ten times the compute capability.
    pub(crate) capability: u32,
    /// The first PTX version that knows the chip, times ten.
    pub(crate) ptx_version: u8,
    pub(crate) features: Features,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Features: u8 {
        /// bf16 conversion, fused multiply-add and matrices.
        const BF16 = 1;
        const CLUSTERS = 1 << 1;
        /// `fence.acquire` and `fence.release`.
        const ONE_SIDED_FENCES = 1 << 2;
        /// Its code runs on this one chip only, so it is never chosen as a fall-back.
        const CHIP_SPECIFIC = 1 << 3;
    }
}

const TURING: Features = Features::empty();
const AMPERE: Features = TURING.union(Features::BF16);
const HOPPER: Features = AMPERE.union(Features::CLUSTERS).union(Features::ONE_SIDED_FENCES);

const fn nvidia(name: &'static str, capability: u32, ptx_version: u8, features: Features) -> Chip {
    Chip { name, capability, ptx_version, features }
}

impl Target {
    /// Every chip, oldest first.
    pub const ALL: &'static [Self] = &[
        Self(&nvidia("sm_75", 75, 63, TURING)),
        Self(&nvidia("sm_80", 80, 70, AMPERE)),
        Self(&nvidia("sm_86", 86, 71, AMPERE)),
        Self(&nvidia("sm_89", 89, 78, AMPERE)),
        Self(&nvidia("sm_90", 90, 78, HOPPER)),
        Self(&nvidia("sm_90a", 90, 80, HOPPER.union(Features::CHIP_SPECIFIC))),
        Self(&nvidia("sm_100", 100, 86, HOPPER)),
        Self(&nvidia("sm_120", 120, 87, HOPPER)),
    ];

    /// The newest target without a suffix that an NVIDIA GPU of this compute capability runs.
    pub fn for_compute_capability(major: u32, minor: u32) -> Option<Self> {
        let capability = major.saturating_mul(10).saturating_add(minor.min(9));
        let runs = |target: &Self| {
            target.0.capability <= capability && !target.has(Features::CHIP_SPECIFIC)
        };
        Self::ALL.iter().copied().rfind(runs)
    }

    /// The vendor's name for the chip.
    pub const fn name(self) -> &'static str {
        self.0.name
    }

    /// The lanes of a warp.
    pub const fn warp_size(self) -> u32 {
        32
    }

    pub(crate) const fn has(self, features: Features) -> bool {
        self.0.features.contains(features)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        Self::ALL
            .iter()
            .copied()
            .find(|target| target.name().eq_ignore_ascii_case(name))
            .ok_or(UnknownTarget)
    }
}

/// A name that is not in [`Target::ALL`]. It prints the names that are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownTarget;

impl core::error::Error for UnknownTarget {}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("unknown target; the targets are")?;
        Target::ALL.iter().try_for_each(|target| write!(f, " {target}"))
    }
}
