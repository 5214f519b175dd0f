//! What a chip allows a kernel.

use crate::{Target, Vendor, names};
use scopegen_core::ErrorKind;
use scopegen_core::ir::{Extension, Kernel};
use scopegen_core::lower::Extensions;
use scopegen_core::ssa::Function;

/// The most shared memory that PTX may declare. More has to come from the launch.
const STATIC_SHARED_BYTES: u32 = 48 << 10;

/// Whether all of a block's shared memory comes from the launch, and the code declares none.
pub(crate) fn is_shared_dynamic(
    vendor: Vendor,
    fixed_bytes: u32,
    is_sized_at_launch: bool,
) -> bool {
    is_sized_at_launch || vendor == Vendor::Nvidia && fixed_bytes > STATIC_SHARED_BYTES
}

/// The shared memory that the code declares, unless it all comes from the launch.
pub(crate) fn declared_shared_bytes(vendor: Vendor, function: &Function<'_>) -> Option<u32> {
    let bytes = function.shared_bytes;
    (!is_shared_dynamic(vendor, bytes, function.is_sized_at_launch)).then_some(bytes)
}

/// The most that a chip allows. Compiling checks all but the grid, which a launcher checks with
/// [`Entry::limits`](crate::Entry::limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetLimits {
    /// Threads in a block.
    pub block_threads: u32,
    /// Threads of a block along x, y and z.
    pub block_size: [u32; 3],
    /// Blocks in a cluster.
    pub cluster_blocks: u32,
    /// Blocks along x, y and z. On AMD each axis must also have fewer than 2³² threads.
    pub grid_size: [u32; 3],
    /// Shared memory in a block.
    pub shared_bytes: u32,
    /// Local arrays in a thread.
    pub local_bytes: u32,
    /// All of a kernel's [arguments](Kernel::arguments), with their padding.
    pub argument_bytes: u32,
}

impl TargetLimits {
    pub(crate) const fn nvidia(shared_kib: u32, extensions: Extensions) -> Self {
        Self {
            block_threads: 1024,
            block_size: [1024, 1024, 64],
            // Larger clusters have to be asked for, and not every chip grants them.
            cluster_blocks: if extensions.contains(Extension::Clusters) { 8 } else { 1 },
            grid_size: [i32::MAX as u32, 65_535, 65_535],
            shared_bytes: shared_kib << 10,
            local_bytes: 512 << 10,
            argument_bytes: 32_764,
        }
    }

    pub(crate) const fn amd(shared_kib: u32) -> Self {
        Self {
            block_size: [1024; 3],
            // A lane has just under 128 KiB of scratch, and spills need some of it.
            local_bytes: 120 << 10,
            ..Self::nvidia(shared_kib, Extensions::NONE)
        }
    }
}

/// Refuses a kernel that the driver would not load or launch.
pub(crate) fn check_launch(kernel: &Kernel<'_>, target: Target) -> Result<(), ErrorKind> {
    names::check_is_free(kernel.name(), target.vendor())?;
    let (block, most) = (kernel.block_size().map(u64::from), target.limits());
    let cluster = kernel.cluster_size().map(u64::from).into_iter().fold(1, u64::saturating_mul);
    if cluster > 1 && !target.has_extension(Extension::Clusters) {
        return Err(ErrorKind::unsupported(Extension::Clusters.name(), target.name()));
    }
    // ptxas too counts as if the arguments started at address 0.
    let argument_bytes = kernel.arguments().last().map_or(0, |last| last.offset + last.size);
    let needs = [
        ("threads in a block", block.into_iter().fold(1, u64::saturating_mul), most.block_threads),
        ("threads along a block's z", block[2], most.block_size[2]),
        ("blocks in a cluster", cluster, most.cluster_blocks),
        ("bytes of arguments", argument_bytes.into(), most.argument_bytes),
    ];
    needs.into_iter().try_for_each(|(resource, needed, available)| {
        ErrorKind::check_fits(resource, needed, available, target.name())
    })
}
