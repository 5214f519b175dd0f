//! Scalar SSA with structured control flow: what lowering gives a back end.
//!
//! This is the interface between this crate and `scopegen`, and changes with any release.
//!
//! A function is a list of [`Node`]s, each the definition of at most one [`Value`]. Integers have no
//! sign and are 32 or 64 bits wide; narrower ones live extended in 32. [`Opcode::If`],
//! [`Opcode::Loop`] and [`Opcode::Block`] open regions, and a value is used only inside the region
//! that defines it. It leaves one through a [`Opcode::Phi`]. That is a variable, which each incoming edge
//! writes and the join reads, so no back end has parallel copies to order.

mod access;
mod emitter;
pub(crate) mod fold;
mod liveness;
mod node;
mod numbering;
mod opcode;
mod print;
mod regions;
mod row;
mod simplify;
mod table;
mod uniformity;
mod verify;

pub use access::{Access, AliasSet, AtomicOp, Factors, Fragment, Space, Width};
pub use liveness::remove_dead_code;
pub use node::{Function, Node, Type, Value};
pub use opcode::{COUNTING_TABLE_LENGTH, Kind, Opcode, Queue, ShuffleMode, Special, op};
pub use row::{Class, Row, Takes, Uniform};
pub use table::Table;
pub use uniformity::{Flow, Uniformity};
pub use verify::{Flaw, verify};

pub(crate) use emitter::Emitter;
