//! A set of physical registers.

use super::Operand;

/// Registers of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet([u64; 4]);

impl RegisterSet {
    #[inline]
    pub(crate) fn insert(&mut self, registers: Operand) {
        for register in registers.value..registers.value + u32::from(registers.width) {
            self.0[register as usize / 64 % 4] |= 1 << (register % 64);
        }
    }

    #[inline]
    pub(crate) fn contains(&self, register: usize) -> bool {
        self.0[register / 64 % 4] >> (register % 64) & 1 != 0
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }

    #[inline]
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}
