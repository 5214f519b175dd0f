//! What is particular to CDNA 3 and 4: gfx942 and gfx950.
//!
//! The rest of the back end holds what AMD's generations share, and takes all else from here. So
//! another generation supplies what this module exports:
//!
//! | For | Files |
//! |---|---|
//! | every pass | `table`, [`wave`], [`registers`] |
//! | selection | [`choices`], [`ordering`], [`offsets`], `forms` |
//! | scheduling | [`timing`] |
//! | the late passes | `shrink`, `waits`, `hazards`, `branches` |
//! | the writers | [`encode`], [`assembly`], [`mir`], `descriptor` |
//!
//! Operations that are named outside this module have counterparts in RDNA 3 and 4, though some go
//! by other names there. Shuffles assume that `ds_bpermute_b32` reaches every lane of a wave.

pub(crate) mod assembly;
mod branches;
pub(crate) mod choices;
mod descriptor;
pub(crate) mod encode;
mod forms;
mod hazards;
pub(crate) mod mir;
pub(crate) mod offsets;
pub(crate) mod ordering;
pub(crate) mod registers;
mod shrink;
mod table;
pub(crate) mod timing;
mod waits;
pub(crate) mod wave;

pub(crate) use branches::resolve_branches;
pub(crate) use descriptor::Descriptor;
pub(crate) use forms::is_encodable;
pub(crate) use hazards::pad_hazards;
pub(crate) use shrink::shrink;
pub(crate) use table::TABLE;
pub(crate) use waits::{PER_PLACED_LABEL, Wait, insert_waits};

use super::machine::Inst;

/// The bytes of the code's buffer that the passes here need, with the code itself, if that ends as
/// `insts` instructions and labels. Of the `labels` that were made, `placed` are in it.
pub(crate) fn workspace_bound(insts: usize, labels: usize, placed: usize) -> usize {
    // A table takes whole instructions' room.
    const TABLES: usize = 10;
    const PER_INSTRUCTION: usize = size_of::<Inst>()
        + waits::PER_INSTRUCTION
        + hazards::PER_INSTRUCTION
        + branches::PER_INSTRUCTION;
    const PER_LABEL: usize =
        shrink::PER_LABEL + waits::PER_LABEL + hazards::PER_LABEL + branches::PER_LABEL;
    let tables =
        [(insts + TABLES, PER_INSTRUCTION), (labels, PER_LABEL), (placed, PER_PLACED_LABEL)];
    tables.into_iter().fold(0, |sum, (rows, size)| sum.saturating_add(rows.saturating_mul(size)))
}
