//! Buffer sizes in which the [plain](crate::compile::Effort::Plain) effort is sure to fit.

use super::description::Nvidia;
use super::isa::Inst;
use super::subroutines::{self, Subroutine};
use super::write::Writer;
use super::{Code, cautious, select};
use crate::machine::allocate::folded_workspace;
use crate::{Format, Sizes};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;

/// What a module with this kernel alone takes beyond lowering.
pub(crate) fn size_bound(kernel: &Kernel<'_>, lowered: Bound, format: Format) -> Sizes {
    // A branch makes three labels and a loop five at most, and each weighs at least twice as much.
    let labels = lowered.weight / 2 + Subroutine::ALL.len();
    let workspace = [
        Arena::OVERHEAD + size_of::<Inst>(),
        select::table_bound(kernel, lowered.nodes),
        folded_workspace::<Nvidia>(lowered.weight, labels),
    ];
    let own = lowered.weight.saturating_mul(cautious::GROWTH).min(Code::MOST);
    Sizes {
        workspace: workspace.into_iter().fold(0, usize::saturating_add),
        output: Writer::bound(kernel, own + subroutines::INSTRUCTIONS, format),
    }
}
