//! Cubins for NVIDIA chips, from our back end or through ptxas.

mod ptxas;

pub use ptxas::{Ptxas, Sass};

use scopegen::ir::Extension;

/// Whether our machine code and its simulator have this extension. They lack Hopper's own.
pub fn machine_code_has(extension: Extension) -> bool {
    use Extension::{AsyncCopies, TileLoads, TileProducts, TileStores};
    matches!(extension, AsyncCopies | TileLoads | TileStores | TileProducts)
}
