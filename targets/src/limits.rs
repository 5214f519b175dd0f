//! What a chip allows a kernel.

use crate::target::Features;
use crate::{Target, Vendor};
use scopegen_core::ErrorKind;
use scopegen_core::ir::{Elem, Extension, Kernel, Matrix, MatrixRole};
use scopegen_core::lower::{Capabilities, MatrixUnit, TileLayout};

const THREADS_PER_BLOCK: u32 = 1024;
/// What every chip with clusters allows without being asked for more.
const BLOCKS_PER_CLUSTER: u32 = 8;
const ARGUMENT_BYTES: u32 = 4096;
/// The most shared memory that PTX may declare. More has to come from the launch.
pub(crate) const STATIC_SHARED_BYTES: u32 = 48 << 10;

impl Target {
    pub(crate) fn capabilities(self) -> Capabilities {
        let bf16 = self.has(Features::BF16);
        Capabilities {
            target: self.name(),
            warp_size: self.warp_size(),
            bf16,
            pcie_atomics_only: self.vendor() == Vendor::Amd,
            shared_bytes: self.0.limits.shared_bytes,
            private_bytes: self.0.limits.private_bytes,
            extensions: self.0.extensions,
            matrix_unit: if self.has(Features::MFMA) {
                MatrixUnit::Tiled(TileLayout::MFMA)
            } else if self.has(Features::WMMA_RDNA3) {
                MatrixUnit::Tiled(TileLayout::WMMA_RDNA3)
            } else if self.has(Features::WMMA_RDNA4) {
                MatrixUnit::Tiled(TileLayout::WMMA_RDNA4)
            } else {
                MatrixUnit::Opaque { registers: tensor_core_registers, bf16 }
            },
        }
    }
}

fn tensor_core_registers(matrix: Matrix) -> u8 {
    const BYTES_PER_REGISTER_OF_A_WARP: u32 = 32 * 4;
    let [rows, columns] = matrix.dimensions();
    match (matrix.role, matrix.elem) {
        // Whatever the shape: lanes hold copies.
        (MatrixRole::A | MatrixRole::B, Elem::F16) => 8,
        _ => (rows * columns * matrix.elem.size() / BYTES_PER_REGISTER_OF_A_WARP) as u8,
    }
}

/// Refuses a launch that the driver would.
pub(crate) fn check_launch(kernel: &Kernel<'_>, target: Target) -> Result<(), ErrorKind> {
    let block = kernel.block_size().map(u64::from);
    let cluster = kernel.cluster_size().map(u64::from).into_iter().fold(1, u64::saturating_mul);
    if cluster > 1 && !target.has_extension(Extension::Clusters) {
        return Err(ErrorKind::Unsupported {
            feature: Extension::Clusters.name(),
            target: target.name(),
        });
    }
    let argument_bytes = kernel.arguments().last().map_or(0, |last| last.offset + last.size);
    let needs = [
        ("threads in a block", block.into_iter().fold(1, u64::saturating_mul), THREADS_PER_BLOCK),
        ("threads along a block's z", block[2], target.0.limits.threads_along_z),
        ("blocks in a cluster", cluster, BLOCKS_PER_CLUSTER),
        ("bytes of arguments", argument_bytes.into(), ARGUMENT_BYTES),
    ];
    match needs.into_iter().find(|(_, needed, available)| *needed > u64::from(*available)) {
        Some((resource, needed, available)) => {
            Err(ErrorKind::ExceedsTarget { resource, needed, available, target: target.name() })
        }
        None => Ok(()),
    }
}
