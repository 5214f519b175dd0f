//! What NVIDIA's chips and PTX itself allow.

use super::matrix::fragment_registers;
use crate::Target;
use crate::target::Features;
use scopegen_core::ErrorKind;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Capabilities;

const THREADS_PER_BLOCK: u32 = 1024;
const THREADS_ALONG_Z: u32 = 64;
const ARGUMENT_BYTES: u32 = 4096;
const STATIC_SHARED_BYTES: u32 = 48 << 10;
const PRIVATE_BYTES: u32 = 512 << 10;

/// Identifiers that ptxas takes for itself, beside those that start with `__cuda`.
const RESERVED_NAMES: [&str; 5] = ["_", "A7", "WARP_SZ", "function_name", "inlined_at"];

pub(crate) fn capabilities(target: Target) -> Capabilities {
    Capabilities {
        target: target.name(),
        bf16: target.has(Features::BF16),
        shared_bytes: STATIC_SHARED_BYTES,
        private_bytes: PRIVATE_BYTES,
        fragment_registers,
    }
}

/// Refuses what the driver would.
pub(crate) fn check_limits(kernel: &Kernel<'_>, target: Target) -> Result<(), ErrorKind> {
    let name = kernel.name();
    if RESERVED_NAMES.contains(&name) || name.starts_with("__cuda") {
        return Err(ErrorKind::Invalid("PTX reserves the kernel's name: choose another"));
    }
    let block = kernel.block_size().map(u64::from);
    let argument_bytes = kernel.arguments().last().map_or(0, |last| last.offset + last.size);
    let needs = [
        ("threads in a block", block.into_iter().fold(1, u64::saturating_mul), THREADS_PER_BLOCK),
        ("threads along a block's z", block[2], THREADS_ALONG_Z),
        ("bytes of arguments", argument_bytes.into(), ARGUMENT_BYTES),
    ];
    match needs.into_iter().find(|(_, needed, available)| *needed > u64::from(*available)) {
        Some((resource, needed, available)) => {
            Err(ErrorKind::ExceedsTarget { resource, needed, available, target: target.name() })
        }
        None => Ok(()),
    }
}
