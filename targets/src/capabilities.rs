//! What lowering is told of a chip.

use crate::target::Features;
use crate::{Format, Target, Vendor};
use scopegen_core::ir::{Elem, Matrix, MatrixRole};
use scopegen_core::lower::{Capabilities, MatrixUnit, TileLayout};

impl Target {
    pub(crate) fn has_named_barriers(self) -> bool {
        self.vendor() == Vendor::Nvidia
    }

    pub(crate) fn capabilities(self, format: Format) -> Capabilities {
        let bf16 = self.has(Features::BF16);
        Capabilities {
            target: self.name(),
            warp_size: self.warp_size(),
            bf16,
            pair_extremes: bf16 || self.vendor() == Vendor::Amd,
            fp8: self.has(Features::FP8),
            pcie_atomics_only: self.vendor() == Vendor::Amd,
            named_barriers: self.has_named_barriers(),
            shared_bytes: self.limits().shared_bytes,
            private_bytes: self.limits().local_bytes,
            extensions: self.0.extensions,
            matrix_unit: match (self.tile_layout(), format) {
                (Some(layout), _) => MatrixUnit::Tiled(layout),
                (None, Format::Cubin | Format::Sass) => {
                    MatrixUnit::Opaque { registers: registers_without_copies, bf16 }
                }
                (None, _) => MatrixUnit::Opaque { registers: registers_in_ptx, bf16 },
            },
        }
    }

    /// That of an AMD chip, if a back end for those is built.
    fn tile_layout(self) -> Option<TileLayout> {
        if !cfg!(any(feature = "amdgpu", feature = "llvm")) {
            None
        } else if self.has(Features::CDNA4) {
            Some(TileLayout::MFMA_CDNA4)
        } else if self.has(Features::MFMA) {
            Some(TileLayout::MFMA)
        } else if self.has(Features::WMMA_RDNA3) {
            Some(TileLayout::WMMA_RDNA3)
        } else {
            self.has(Features::WMMA_RDNA4).then_some(TileLayout::WMMA_RDNA4)
        }
    }
}

fn registers_without_copies(matrix: Matrix) -> u8 {
    const BYTES_PER_REGISTER_OF_A_WARP: u32 = 32 * 4;
    let [rows, columns] = matrix.dimensions();
    (rows * columns * matrix.elem.size() / BYTES_PER_REGISTER_OF_A_WARP) as u8
}

fn registers_in_ptx(matrix: Matrix) -> u8 {
    match (matrix.role, matrix.elem) {
        // Whatever the shape: lanes hold copies.
        (MatrixRole::A | MatrixRole::B, Elem::F16) => 8,
        _ => registers_without_copies(matrix),
    }
}
