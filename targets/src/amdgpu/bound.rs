//! Buffer sizes in which the [plain](crate::compile::Effort::Plain) effort is sure to fit.

use super::cdna::cautious::Growth;
use super::cdna::{Cautious, registers};
use super::machine::{Amd, Code, Frame, Inst};
use super::select;
use super::write::Writer;
use crate::machine::allocate::folded_workspace;
use crate::{Format, Sizes};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;

/// What a module with this kernel alone takes beyond lowering.
pub(crate) fn size_bound(kernel: &Kernel<'_>, lowered: Bound, format: Format) -> Sizes {
    // Three labels are made for a construct, and one for a guard. Each weighs three times as much.
    let labels = lowered.weight / 3;
    const { assert!(Cautious::PER_LABEL <= size_of::<Inst>(), "it follows the larger tables") };
    let workspace = [
        Arena::OVERHEAD + size_of::<Inst>(),
        select::table_bound(kernel, lowered.nodes),
        folded_workspace::<Amd>(lowered.weight, labels),
    ];
    let (budget, written) =
        (registers::budget(kernel.block_size()), lowered.weight.saturating_mul(2));
    let is_near = !lowered.has_local_arrays && Frame::stays_near(budget, written);
    let growth = if is_near { Growth::NEAR } else { Growth::FAR };
    let [insts, bytes] =
        [growth.instructions, growth.bytes].map(|it| lowered.weight.saturating_mul(it));
    Sizes {
        workspace: workspace.into_iter().fold(0, usize::saturating_add),
        output: Writer::bound(kernel, insts.min(Code::MOST), bytes, format),
    }
}
