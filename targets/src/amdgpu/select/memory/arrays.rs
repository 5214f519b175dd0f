//! Local arrays that are only indexed by constants, which need no memory: each word is a register.
//!
//! One region must fill the array in order, ahead of any read. An array that might be read before it is
//! written stays in memory, where the simulator can catch that.

use super::super::Selector;
use crate::amdgpu::machine::{File, Operand};
use scopegen_core::ssa::{Access, Node, Opcode, Value, Width};

/// A longer array would only push other values out to scratch memory.
const MOST_WORDS: u32 = 128;

impl Selector<'_, '_> {
    /// Finds how many words each array has, and gives whether any stays in memory.
    pub(in super::super) fn measure_arrays(&mut self) -> bool {
        let mut needs_memory = false;
        for (value, node) in self.function.iter().filter(|(_, node)| node.is_live()) {
            for array in node.arguments {
                if self.function[array].opcode() == Opcode::PrivateAddress {
                    let words = self.words_after(array, value, node).filter(|it| *it <= MOST_WORDS);
                    self.values[array].array_words = words.unwrap_or(MOST_WORDS + 1) as u8;
                    needs_memory |= words.is_none();
                }
            }
        }
        needs_memory
    }

    /// How many words of `array` have values after `node`, unless that needs it in memory.
    fn words_after(&mut self, array: Value, value: Value, node: &Node) -> Option<u32> {
        let (is_store, words) =
            (node.opcode() == Opcode::Store, self.values[array].array_words.into());
        let registers = match node.opcode() {
            Opcode::Load => self.registers_of(value),
            Opcode::Store => self.registers_in(node.arguments[2]),
            _ => return None,
        };
        if words == 0 {
            self.values[array].home = node.region;
        }
        let ([access, offset], home) = (node.immediates, self.values[array].home);
        let end = offset / 4 + u32::from(registers);
        let mut regions =
            core::iter::successors(Some(node.region), |it| Some(self.function[*it].region));
        let has_values = end <= words && regions.find(|it| *it <= home) == Some(home);
        let fills = is_store && offset / 4 <= words && node.region == home;
        let is_plain = Access::from_bits(access).width == Width::Full
            && offset % 4 == 0
            && node.arguments[1] == Value::NONE;
        (is_plain && (has_values || fills)).then_some(end.max(words))
    }

    /// The registers of an array have consecutive numbers.
    pub(in super::super) fn declare_array(&mut self, array: Value) {
        let words = u32::from(self.values[array].array_words);
        if words <= MOST_WORDS {
            self.values[array].operand = Operand::virtual_register(File::Vector, self.registers, 1);
            (0..words).for_each(|_| _ = self.undefined(File::Vector, 1));
        }
    }

    /// The registers from the first that `access` touches, if its array is in registers.
    pub(super) fn array_registers(
        &self,
        access: &Node,
    ) -> Option<impl Iterator<Item = Operand> + use<>> {
        let array = access.arguments[0];
        let start = self.values[array].operand;
        (start.is_vgpr() && self.function[array].opcode() == Opcode::PrivateAddress).then(|| {
            let numbers = start.value + access.immediates[1] / 4..;
            numbers.map(|number| Operand::virtual_register(File::Vector, number, 1))
        })
    }
}
