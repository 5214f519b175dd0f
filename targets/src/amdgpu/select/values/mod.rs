//! Where each value is, and how to read it.
//!
//! Phis share registers with what is read from them, with their first values and with outer phis.
//! The first to be put in a register is its *owner*, whose row tells how long the register is wanted.
//! Positions are those of SSA nodes, and a use inside a loop of what was defined outside counts as
//! being at the loop's end.

mod phis;
mod plan;
mod ranges;
mod results;

use super::Selector;
use crate::amdgpu::cdna::wave;
use crate::amdgpu::machine::{Op, Operand};
use bytemuck::{Pod, Zeroable};
use core::ops;
use scopegen_core::ssa::{Type, Value};

/// A position after all others.
const NEVER: u32 = u32::MAX;

/// What is known about one node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Facts {
    /// Where it is, once selected.
    pub(super) operand: Operand,
    /// Of a phi, its last mention. Zero if nothing needs it.
    last_use: u32,
    /// Of a phi, its first write; of a write, the phi's next.
    next_write: u32,
    /// Of a phi or its last read: the `Write` that hands it on to an outer phi, whose register is
    /// idle until then. Of the entry and of a leaf: the next leaf.
    pub(super) home: Value,
    /// The owner of its register. While planning, a phi's next mention.
    owner: Value,
    /// Of an owner: the last use of any value in the register.
    busy_until: u32,
    /// Of an owner: the last mention of any phi in the register.
    held_until: u32,
    /// Of an owner: when a phi next writes the register.
    overwritten_at: u32,
    /// How many high bits of its register are known to be zero.
    leading_zeros: u8,
    /// One more than the position of the argument whose operation it takes over, if it does.
    absorbed: u8,
    /// Of an owner: whether a phi may take the register over.
    is_free: u8,
    /// Of a region: whether it has ended.
    pub(super) has_ended: u8,
}

impl Facts {
    /// The position of the argument whose operation it takes over.
    #[inline]
    pub(super) fn absorbed(&self) -> Option<usize> {
        usize::from(self.absorbed).checked_sub(1)
    }
}

/// A row for each node.
pub(super) struct Values<'w>(&'w mut [Facts]);

impl Values<'_> {
    pub(super) const BYTES_PER_NODE: usize = size_of::<Facts>();
    pub(super) const BYTES_PER_CONSTRUCT: usize = size_of::<plan::Scope>();

    #[inline]
    pub(super) fn is_needed(&self, value: Value) -> bool {
        self[value].last_use != 0
    }

    /// Whether it is needed, and has not been selected with an earlier node.
    #[inline]
    pub(super) fn awaits_selection(&self, value: Value) -> bool {
        self.is_needed(value) && self[value].operand.is_none()
    }

    /// Puts `value` in a register that no other has had.
    #[inline]
    pub(super) fn settle(&mut self, value: Value, operand: Operand) {
        let facts = &mut self[value];
        (facts.operand, facts.owner, facts.busy_until) = (operand, value, facts.last_use);
    }
}

impl ops::Index<Value> for Values<'_> {
    type Output = Facts;

    #[inline]
    fn index(&self, value: Value) -> &Facts {
        &self.0[value.index() as usize]
    }
}

impl ops::IndexMut<Value> for Values<'_> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Facts {
        &mut self.0[value.index() as usize]
    }
}

impl Selector<'_, '_> {
    /// The value with the modifiers that it still awaits: `NEG` and `ABS` on a float, `HIGH` on a
    /// 16-bit one, and `NEG` on a mask that is to be inverted.
    #[inline]
    pub(super) fn modified(&mut self, value: Value) -> Operand {
        let operand = self.values[value].operand;
        if !operand.is_none() {
            return operand;
        }
        // Only a 64-bit constant that does not fit inline has no place of its own.
        self.function[value].constant().map_or(operand, |bits| self.constant64(bits))
    }

    /// The value's bits.
    #[inline]
    pub(super) fn plain(&mut self, value: Value) -> Operand {
        let operand = self.modified(value);
        if operand.modifiers == 0 {
            return operand;
        }
        self.apply_modifiers(operand, self.function[value].ty())
    }

    fn apply_modifiers(&mut self, operand: Operand, ty: Type) -> Operand {
        const SIGN: u32 = 1 << 31;
        let bare = operand.with_modifiers(0);
        let (ops, bits) = match operand.modifiers {
            0 => return operand,
            _ if ty == Type::Bool => return self.scalar(wave::NOT, [bare]),
            Operand::HIGH => return self.shift_right(bare, Operand::constant(16)),
            Operand::NEG => ([Op::S_XOR_B32, Op::V_XOR_B32], SIGN),
            Operand::ABS => ([Op::S_AND_B32, Op::V_AND_B32], !SIGN),
            _ => ([Op::S_OR_B32, Op::V_OR_B32], SIGN),
        };
        if ty != Type::F64 {
            return self.either(ops, [bare, Operand::constant(bits)]);
        }
        let [low, high] = super::emit::halves(bare);
        let high = self.either(ops, [high, Operand::constant(bits)]);
        self.join([low, high])
    }
}
