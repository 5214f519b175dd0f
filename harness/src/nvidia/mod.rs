//! Code for NVIDIA chips: our cubins, our PTX, and what ptxas makes of that.

mod ptxas;

pub use ptxas::{Ptxas, Sass};

use crate::route::Via;
use scopegen::ir::{Extension, Kernel, Op};
use scopegen::{Entry, Format};
use scopegen_sim::Error;
use scopegen_sim::sm90::Function;

/// What we compile to on this route.
pub const fn format(via: Via) -> Format {
    if matches!(via, Via::Cubin) { Format::Cubin } else { Format::Native }
}

/// The extensions whose operations `kernel` has. A cluster's size alone asks nothing of a route.
pub fn extensions_run(kernel: &Kernel<'_>) -> impl Iterator<Item = Extension> + use<> {
    let is_of_clusters = |op| matches!(op, Op::ClusterBarrier | Op::MbarrierArriveAt);
    let runs_clusters = kernel.body().operations().any(|it| is_of_clusters(it.op()));
    kernel.extensions().filter(move |it| runs_clusters || *it != Extension::Clusters)
}

/// Whether our cubins and their simulator have this extension's operations. They lack Hopper's own.
pub fn cubins_have(extension: Extension) -> bool {
    use Extension::{AsyncCopies, TileLoads, TileProducts, TileStores};
    matches!(extension, AsyncCopies | TileLoads | TileStores | TileProducts)
}

/// Loads a kernel of an sm_90 cubin, if it has no hazard and takes its arguments where `entry` puts them.
pub fn check(cubin: &[u8], entry: &Entry<'_>) -> Result<Function, Error> {
    let function = Function::load(cubin, entry.name())?;
    let places = entry.arguments().map(|it| it.offset as usize..(it.offset + it.size) as usize);
    if !places.eq(function.parameters().iter().cloned()) {
        return Err(Error::Object(format!("the cubin of `{}` has other parameters", entry.name())));
    }
    Ok(function)
}
