//! Buffer sizes that are sure to be enough.

use crate::{Format, Sizes};
use scopegen_core::ir::Kernel;

/// What a module with this kernel alone takes beyond lowering, given the bound on its nodes.
pub(crate) fn size_bound(kernel: &Kernel<'_>, nodes: usize, format: Format) -> Sizes {
    const FRAME: usize = 64 << 10;
    let insts = nodes.saturating_mul(64).saturating_add(512);
    let line = if format == Format::Cubin { 16 } else { 160 };
    let arguments = 64 * kernel.arguments().count();
    Sizes {
        workspace: insts.saturating_mul(128).saturating_add(FRAME),
        output: insts.saturating_mul(line).saturating_add(FRAME + arguments),
    }
}
