//! The chip table.

use crate::TargetLimits;
use core::{fmt, hash, str::FromStr};
use scopegen_core::ir::Extension;
use scopegen_core::lower::Extensions;
use scopegen_core::optimise::{Pass, Passes};
use scopegen_core::pipeline::{Cost, Machine, Unit, Waits};

/// A chip to compile for. It parses from and prints as its vendor's name for it, such as `sm_90`
/// or `gfx942`. Case does not matter. The settings that HIP appends, as in `gfx942:sramecc+:xnack-`,
/// change nothing: the one code object is right with each of them on or off.
///
/// ```
/// use scopegen::{Target, Vendor};
///
/// let mi300: Target = "gfx942:sramecc+:xnack-".parse()?;
/// assert_eq!((mi300.name(), mi300.vendor(), mi300.warp_size()), ("gfx942", Vendor::Amd, 64));
/// assert_eq!(Target::for_compute_capability(8, 7), Some("sm_86".parse()?));
/// # Ok::<(), scopegen::UnknownTarget>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target(pub(crate) &'static Chip);

/// Who makes a chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// Its driver loads PTX.
    Nvidia,
    /// Its driver loads code objects.
    Amd,
}

#[derive(PartialEq, Eq)]
pub(crate) struct Chip {
    pub(crate) name: &'static str,
    vendor: Vendor,
    pub(crate) features: Features,
    pub(crate) extensions: Extensions,
    limits: TargetLimits,
    costs: Costs,
    /// The optimiser's passes for its machine code.
    pub(crate) passes: Passes,
    /// NVIDIA: ten times the compute capability.
    pub(crate) capability: u32,
    /// NVIDIA: the first PTX version that knows the chip, times ten.
    pub(crate) ptx_version: u8,
    /// NVIDIA: the address in the constant bank at which a kernel's arguments start.
    pub(crate) arguments_start: u16,
    /// AMD: a code object's `e_flags`, which name the chip and accept any XNACK and SRAM ECC setting.
    pub(crate) elf_flags: u32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Features: u16 {
        /// bf16 conversion, fused multiply-add and tensor-core matrices, and the extremes of 16-bit floats.
        const BF16 = 1;
        /// Its code runs on this one chip only, so it is never chosen as a fall-back.
        const CHIP_SPECIFIC = 1 << 1;
        const WAVE64 = 1 << 2;
        const MFMA = 1 << 3;
        const WMMA_RDNA3 = 1 << 4;
        const WMMA_RDNA4 = 1 << 5;
        /// `s_waitcnt` has the fields of gfx11.
        const WAITCNT_RDNA3 = 1 << 6;
        /// Each counter has its own wait instruction.
        const SPLIT_WAITS = 1 << 7;
        /// A back end writes its machine code.
        const MACHINE_CODE = 1 << 8;
        /// The instructions and hazards that gfx950 adds.
        const CDNA4 = 1 << 9;
        /// Conversions to and from the 8-bit floats.
        const FP8 = 1 << 10;
    }
}

/// What a generation has.
#[derive(Clone, Copy)]
struct Generation(Features, Extensions);

impl Generation {
    const fn with(self, features: Features, extensions: &[Extension]) -> Self {
        Self(self.0.union(features), self.1.with(extensions))
    }
}

const TURING: Generation =
    Generation(Features::empty(), Extensions::NONE.with(&[Extension::TileLoads]));
const AMPERE: Generation = TURING.with(
    Features::BF16,
    &[
        Extension::AsyncCopies,
        Extension::TileProducts,
        Extension::Mbarriers,
        Extension::IntegerProducts,
        Extension::Tf32Products,
    ],
);
const ADA: Generation = AMPERE.with(Features::FP8, &[Extension::Fp8Products]);
const HOPPER: Generation = ADA.with(
    Features::empty(),
    &[Extension::TileStores, Extension::Clusters, Extension::TensorCopies],
);
const SM_90: Generation = HOPPER.with(Features::MACHINE_CODE, &[]);
const HOPPER_ALONE: Generation = SM_90.with(
    Features::CHIP_SPECIFIC,
    &[Extension::Multicast, Extension::GroupProducts, Extension::RegisterReallocation],
);

const CDNA2: Generation = Generation(Features::WAVE64.union(Features::MFMA), Extensions::NONE);
const SINCE_CDNA3: Generation =
    CDNA2.with(Features::MACHINE_CODE, &[Extension::IntegerProducts, Extension::Fp8Products]);
const CDNA3: Generation = SINCE_CDNA3.with(Features::empty(), &[Extension::Tf32Products]);
const CDNA4: Generation = SINCE_CDNA3.with(Features::CDNA4, &[]);
const RDNA3: Generation =
    Generation(Features::WMMA_RDNA3.union(Features::WAITCNT_RDNA3), Extensions::NONE);
const RDNA4: Generation =
    Generation(Features::WMMA_RDNA4.union(Features::SPLIT_WAITS), Extensions::NONE);

/// Rough cycles to issue, and to finish, an instruction on global memory, shared memory, the matrix
/// unit and the vector unit, when a multiprocessor runs four warps. They only steer pipelining.
type Costs = [Cost; 4];

const fn nvidia_costs(global_latency: u16, matrix_issue: u8) -> Costs {
    [Cost::new(32, global_latency), Cost::new(16, 32), Cost::new(matrix_issue, 32), Cost::new(2, 4)]
}

const fn amd_costs(global_latency: u16, matrix_issue: u8) -> Costs {
    [Cost::new(64, global_latency), Cost::new(16, 64), Cost::new(matrix_issue, 32), Cost::new(4, 4)]
}

const fn nvidia(
    name: &'static str,
    capability: u32,
    ptx_version: u8,
    shared_kib: u32,
    Generation(features, extensions): Generation,
    costs: Costs,
) -> Chip {
    let (vendor, limits) = (Vendor::Nvidia, TargetLimits::nvidia(shared_kib, extensions));
    Chip {
        name,
        vendor,
        features,
        extensions,
        limits,
        costs,
        passes: Passes::ALL.without(Pass::Sink).with(Passes::FRUGAL),
        capability,
        ptx_version,
        arguments_start: match capability {
            ..90 => 0x160,
            90..100 => 0x210,
            100.. => 0x380,
        },
        elf_flags: 0,
    }
}

const fn amd(
    name: &'static str,
    elf_flags: u32,
    shared_kib: u32,
    Generation(features, extensions): Generation,
    costs: Costs,
) -> Chip {
    let (vendor, limits) = (Vendor::Amd, TargetLimits::amd(shared_kib));
    Chip {
        name,
        vendor,
        features,
        extensions,
        limits,
        costs,
        passes: Passes::ALL.with(Passes::PAIRED_SINGLES),
        capability: 0,
        ptx_version: 0,
        arguments_start: 0,
        elf_flags,
    }
}

impl Target {
    /// Every chip, each vendor's oldest first. Not every one [has](Self::has_format) every format.
    pub const ALL: &'static [Self] = &[
        Self(&nvidia("sm_75", 75, 63, 64, TURING, nvidia_costs(500, 32))),
        Self(&nvidia("sm_80", 80, 70, 163, AMPERE, nvidia_costs(550, 8))),
        Self(&nvidia("sm_86", 86, 71, 99, AMPERE, nvidia_costs(550, 32))),
        Self(&nvidia("sm_89", 89, 78, 99, ADA, nvidia_costs(600, 32))),
        Self(&nvidia("sm_90", 90, 78, 227, SM_90, nvidia_costs(650, 6))),
        Self(&nvidia("sm_90a", 90, 80, 227, HOPPER_ALONE, nvidia_costs(650, 6))),
        Self(&nvidia("sm_100", 100, 86, 227, HOPPER, nvidia_costs(800, 8))),
        Self(&nvidia("sm_120", 120, 87, 99, HOPPER, nvidia_costs(800, 32))),
        Self(&amd("gfx90a", 0x53f, 64, CDNA2, amd_costs(800, 32))),
        Self(&amd("gfx942", 0x54c, 64, CDNA3, amd_costs(800, 16))),
        Self(&amd("gfx950", 0x54f, 160, CDNA4, amd_costs(800, 16))),
        Self(&amd("gfx1100", 0x41, 64, RDNA3, amd_costs(600, 32))),
        Self(&amd("gfx1201", 0x4e, 64, RDNA4, amd_costs(600, 16))),
    ];

    /// The newest target without a suffix that an NVIDIA GPU of this compute capability runs.
    pub fn for_compute_capability(major: u32, minor: u32) -> Option<Self> {
        let capability = major.saturating_mul(10).saturating_add(minor.min(9));
        let runs = |target: &Self| {
            target.vendor() == Vendor::Nvidia
                && target.0.capability <= capability
                && !target.has(Features::CHIP_SPECIFIC)
        };
        Self::ALL.iter().copied().rfind(runs)
    }

    /// The vendor's name for the chip.
    pub const fn name(self) -> &'static str {
        self.0.name
    }

    /// Who makes it.
    pub const fn vendor(self) -> Vendor {
        self.0.vendor
    }

    /// The lanes of a warp.
    pub const fn warp_size(self) -> u32 {
        if self.has(Features::WAVE64) { 64 } else { 32 }
    }

    /// Whether it has the operations of `extension`.
    pub const fn has_extension(self, extension: Extension) -> bool {
        self.0.extensions.contains(extension)
    }

    /// What it allows a kernel and a launch.
    pub const fn limits(self) -> TargetLimits {
        self.0.limits
    }

    /// Its resources and latencies, to [schedule a loop](crate::pipeline::Loop::schedule) for it.
    pub const fn machine(self) -> Machine {
        let waits = match self.vendor() {
            Vendor::Amd => Waits::Counters,
            Vendor::Nvidia if self.has_extension(Extension::AsyncCopies) => Waits::CopyGroups,
            Vendor::Nvidia => Waits::Scoreboard,
        };
        let [global, shared, matrix, vector] = self.0.costs;
        Machine::new(self.name(), waits, self.limits().shared_bytes)
            .with_cost(Unit::Global, global)
            .with_cost(Unit::Shared, shared)
            .with_cost(Unit::Matrix, matrix)
            .with_cost(Unit::Vector, vector)
    }

    pub(crate) const fn has(self, features: Features) -> bool {
        self.0.features.contains(features)
    }
}

impl hash::Hash for Target {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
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
        let mut parts = name.split(':');
        let chip = parts.next().unwrap_or(name);
        let target = Self::ALL.iter().find(|target| target.name().eq_ignore_ascii_case(chip));
        let target = *target.ok_or(UnknownTarget)?;
        let mut unset =
            ["sramecc", "xnack"].map(|it| (target.vendor() == Vendor::Amd).then_some(it));
        for part in parts {
            let setting = part.strip_suffix(['+', '-']).ok_or(UnknownTarget)?;
            let mut takers = unset.iter_mut();
            let taken = takers.find_map(|it| it.take_if(|it| it.eq_ignore_ascii_case(setting)));
            taken.ok_or(UnknownTarget)?;
        }
        Ok(target)
    }
}

/// A name that is not in [`Target::ALL`]. It prints the names that are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct UnknownTarget;

impl core::error::Error for UnknownTarget {}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("unknown target; the targets are")?;
        Target::ALL.iter().try_for_each(|target| write!(f, " {target}"))?;
        f.write_str(", and AMD's may end as in gfx942:sramecc+:xnack-")
    }
}
