//! Operand fields, held to the registers that the descriptor declares.

use super::Decoder;
use crate::cdna::inst::{Operand, SCC};
use crate::cdna::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::cdna::operations::{Float, Number, Type};
use half::f16;

/// The source that stands for the word after the instruction.
pub(super) const LITERAL: u32 = 255;
/// The source that stands for `v0`.
pub(super) const FIRST_VECTOR: u32 = 256;

/// The last is 1 / 2π as the hardware has it.
const FLOATS: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

impl Decoder<'_> {
    pub(super) fn source(&self, code: u32, of: Type) -> Operand {
        match code {
            0..128 => self.scalars(code, of.registers()),
            128..=192 => Operand::Constant((code - 128).into()),
            193..=208 => Operand::Constant((192 - i64::from(code)) as u64),
            235 if of.width() == 64 => Operand::Constant(LDS_APERTURE),
            237 if of.width() == 64 => Operand::Constant(SCRATCH_APERTURE),
            240..=248 => Operand::Constant(float(FLOATS[code as usize - 240], of)),
            253 => SCC,
            LITERAL => {
                self.refuse(self.is_long.get() && self.first >> 30 == 3, "a literal");
                Operand::Constant(literal(self.second(), of))
            }
            FIRST_VECTOR.. => self.vectors(code - FIRST_VECTOR, of.registers()),
            _ => {
                self.refuse(true, &format!("operand {code}"));
                Operand::None
            }
        }
    }

    pub(super) fn scalars(&self, first: u32, count: u32) -> Operand {
        let (end, declared) = (first + count, self.descriptor.scalar_registers);
        let is_special = matches!((first, end), (106.., ..=108) | (124, 125) | (126.., ..=128));
        if !is_special && end > declared {
            let last = end - 1;
            self.object(format!("uses s{last}, past the {declared} scalar registers declared"));
        }
        if !first.is_multiple_of(count.min(4)) {
            self.object(format!("uses s[{first}:{}], which is not aligned", end - 1));
        }
        Operand::Scalar { first: first as u16, count: count as u8 }
    }

    pub(super) fn vectors(&self, first: u32, count: u32) -> Operand {
        self.vectors_of(false, first, count)
    }

    pub(super) fn vectors_of(&self, accumulation: bool, first: u32, count: u32) -> Operand {
        let (ordinary, all) = (self.descriptor.first_accumulator, self.descriptor.vector_registers);
        let (letter, kind, base, declared) = match accumulation {
            true => ('a', "accumulation", ordinary, all - ordinary),
            false => ('v', "vector", 0, ordinary),
        };
        let last = first + count - 1;
        if last >= declared {
            self.object(format!(
                "uses {letter}{last}, past the {declared} {kind} registers declared"
            ));
        }
        if count > 1 && first % 2 == 1 {
            self.object(format!("uses {letter}[{first}:{last}], which is not aligned"));
        }
        Operand::Vector { first: (base + first) as u16, count: count as u8 }
    }
}

fn float(value: f64, of: Type) -> u64 {
    match of {
        Type::Float(16) => f16::nearest(value).bits(),
        _ if of.width() == 64 => value.to_bits(),
        _ => f32::nearest(value).bits(),
    }
}

fn literal(word: u32, of: Type) -> u64 {
    match of {
        Type::Float(64) => u64::from(word) << 32,
        Type::Signed(64) => i64::from(word as i32) as u64,
        _ => word.into(),
    }
}
