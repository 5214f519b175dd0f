//! What is particular to CDNA 3 and 4: gfx942 and gfx950.

mod forms;
mod table;

pub(crate) use forms::is_encodable;
pub(crate) use table::TABLE;
