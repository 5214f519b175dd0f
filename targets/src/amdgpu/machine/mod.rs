//! AMD's machine IR, which serves unchanged before and after register allocation, and its description
//! for the shared scheduler and allocator.

mod description;
mod frame;
mod inst;
mod opcode;
mod operand;
mod resources;

pub(crate) use crate::machine::{Kind, Label, Operand, RegisterSet};
pub(crate) use description::Amd;
pub(crate) use frame::Frame;
pub(crate) use inst::{Flags, Inst};
pub(crate) use opcode::{Encoding, Op, Row, Traits, Type};
pub(crate) use operand::File;
pub(crate) use resources::{Budget, Inputs, Resources};

pub(crate) type Code<'w> = crate::machine::Code<'w, Inst>;
