//! Buffer sizes that are sure to be enough, in three steps.
//!
//! 1. Selection gives at most [`selected`] instructions.
//! 2. Each becomes at most [`GROWTH`], whatever is spilled.
//! 3. Code that passes [`Code::MOST`] at any stage is refused, so no larger buffer would help.
//!
//! Each pass knows its own tables. The second step is why the bound is so far above what kernels take.

use super::machine::{Amd, Code, Inst};
use super::write::Writer;
use super::{cdna, select};
use crate::machine::{allocate, schedule};
use crate::{Format, Sizes};
use scopegen_core::arena::Arena;
use scopegen_core::ir::{Kernel, Op};

/// The most instructions that a selected one becomes.
///
/// Scalars cost the most, when their row is far out in scratch memory. Fetching one takes three moves
/// of `exec`, an offset and a load, and a lane move for each word. The load and the first lane move
/// may each get a wait, and they and the second padding: 10 and the words. Storing one takes 14 and
/// the words, and a vector 7 either way. The worst is a scalar load of 8 words from a base and an
/// offset, at 12 + 11 + 22, and 3 for itself with a wait and padding. A long branch takes 8.
///
/// A store that is put off is counted with the write that needs it. Loans round loops add 8 on average
/// at most, and only where no row is in scratch memory, so that the rest is 40 or less.
pub(super) const GROWTH: usize = 48;

/// The same before the waits and padding: 7 + 6 + 15 + 1 for that load.
pub(super) const ALLOCATED_GROWTH: usize = 32;

/// The most instructions that selection gives, from lowering's bound on the `nodes`.
///
/// One node may become a dozen instructions, but that bound allows each operation 8 nodes a component
/// or more, and twice as many instructions are enough for all but the divisions and their like, which
/// are counted here. A test tries every operation on every type, and debug builds check every kernel.
pub(super) fn selected(kernel: &Kernel<'_>, nodes: usize) -> usize {
    const PER_NODE: usize = 2;
    /// A load, and an extraction if it is narrow.
    const PER_ARGUMENT: usize = 2;
    /// A signed 64-bit remainder is the longest.
    const PER_LONG_COMPONENT: usize = 192;
    /// Two words divided for each dimension.
    const PER_LAYOUT: usize = 512;
    let body = kernel.body();
    let long = body.operations().map(|operation| match operation.op() {
        Op::Div | Op::Rem | Op::RemFloor | Op::MulHigh | Op::Sqrt | Op::Recip => {
            let result = operation.result().and_then(|it| body.item(it));
            PER_LONG_COMPONENT * usize::from(result.map_or(1, |it| it.width()))
        }
        Op::IndexOffset | Op::ReadArray => PER_LAYOUT,
        _ => 0,
    });
    let short = [nodes.saturating_mul(PER_NODE), PER_ARGUMENT * kernel.arguments().count()];
    long.chain(short).fold(0, usize::saturating_add).min(Code::MOST)
}

/// What a module with this kernel alone takes beyond lowering, given the bound on its nodes.
pub(crate) fn size_bound(kernel: &Kernel<'_>, nodes: usize, format: Format) -> Sizes {
    let sum = |sizes: &[usize]| sizes.iter().copied().fold(0, usize::saturating_add);
    let selected = selected(kernel, nodes);
    let [allocated, finished] =
        [ALLOCATED_GROWTH, GROWTH].map(|growth| selected.saturating_mul(growth).min(Code::MOST));
    // An instruction has two results. A construct of two nodes makes three labels.
    let (registers, labels) = (2 * selected, nodes.saturating_mul(2));

    let upper_half = sum(&[
        selected.saturating_mul(size_of::<Inst>()),
        schedule::workspace_bound::<Amd>(selected, registers)
            .max(allocate::workspace_bound::<Amd>(selected, allocated, registers, labels)),
    ]);
    // A label that is placed hardly grows, which leaves room for its tables, unless `Code::MOST`
    // has taken that room.
    const { assert!(cdna::PER_PLACED_LABEL <= GROWTH / 2 * size_of::<Inst>()) };
    let placed_labels = if finished == Code::MOST { nodes } else { 0 };
    let lower_half = cdna::workspace_bound(finished, labels, placed_labels);
    // These outlast their passes. A table takes whole instructions' room.
    let moves = selected * size_of::<i16>() + size_of::<Inst>();
    let tables = sum(&[Arena::OVERHEAD, select::table_bound(kernel, nodes), moves]);
    Sizes {
        workspace: sum(&[tables, upper_half.max(lower_half)]),
        output: Writer::bound(kernel, finished, format),
    }
}
