//! The instruction set: one [`table`] of rows, and the instructions that name them.

pub(super) mod choices;
mod inst;
mod row;
mod table;

pub(super) use inst::*;
pub(super) use row::{Field, Number, Row, Traits, Unit};
pub(super) use table::{Op, PerRow};
