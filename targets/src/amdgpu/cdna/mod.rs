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
//! | the late passes | `shrink`, `waits`, `hazards`, `branches`, [`cautious`] |
//! | the writers | [`encode`], [`assembly`], [`mir`], `descriptor` |
//!
//! Operations that are named outside this module have counterparts in RDNA 3 and 4, though some go
//! by other names there. Shuffles assume that `ds_bpermute_b32` reaches every lane of a wave.

pub(crate) mod assembly;
mod branches;
pub(crate) mod cautious;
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
pub(crate) use cautious::Cautious;
pub(crate) use descriptor::Descriptor;
pub(crate) use forms::is_encodable;
pub(crate) use hazards::pad_hazards;
pub(crate) use shrink::shrink;
pub(crate) use table::TABLE;
pub(crate) use waits::{Wait, insert_waits};
