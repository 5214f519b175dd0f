//! Matrix products of 16 × 16 results.
//!
//! Lane `l` holds part of row `l % 16` of A, and of that column of B, C and D. Each 16 lanes hold
//! the next run of it: of the terms for A and B, and of four rows for C and D. `exec` is ignored.

use super::Turn;
use crate::cdna::inst::{Factor, Inst, Operand};
use crate::cdna::operations::Number;
use crate::cdna::value::{LANES, Word};
use half::{bf16, f16};
use std::array;

const SIDE: usize = 16;

impl Factor {
    const fn bits(self) -> usize {
        match self {
            Self::I8 | Self::Fp8 | Self::Bf8 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::Xf32 => 32,
        }
    }

    /// Of the number in the lowest bits of `word`.
    fn value(self, word: u32) -> f64 {
        match self {
            Self::I8 => (word as i8).into(),
            Self::Fp8 if word & 0x7f == 0x7f => f64::NAN,
            Self::Fp8 => {
                f16::from_bits(((word & 0x80) << 8 | (word & 0x7f) << 7) as u16).to_f64() * 256.0
            }
            Self::Bf8 => f16::from_bits((word << 8) as u16).to_f64(),
            Self::F16 => f16::from_bits(word as u16).to_f64(),
            Self::Bf16 => bf16::from_bits(word as u16).to_f64(),
            Self::Xf32 => f32::from_bits(word & !0x1fff).into(),
        }
    }
}

impl Turn<'_, '_, '_> {
    pub(super) fn multiply_matrices(&mut self, inst: &Inst, types: [Factor; 2]) {
        let [rows, columns] = [0, 1].map(|it| self.factor(inst.uses[it], types[it]));
        let registers = &mut self.wave.registers;
        for lane in 0..LANES {
            let sums: [_; 4] = array::from_fn(|item| {
                let start = registers.lane(inst.uses[2].part(item as u32, 1), lane).defined()?;
                let (row, column) = (&rows[lane / SIDE * 4 + item], &columns[lane % SIDE]);
                let terms = row.as_ref()?.iter().zip(column.as_ref()?);
                // The hardware's order and precision are its own.
                let total = |start: f64| terms.fold(start, |sum, (a, b)| sum + a * b);
                Some(match types[0] {
                    Factor::I8 => (total((start as i32).into()) as i64 as u32).into(),
                    _ => (total(<f32 as Number>::from_bits(start).into()) as f32).bits(),
                })
            });
            for (item, sum) in (0..).zip(sums) {
                let word = sum.map_or(Word::poison(32), Word::new);
                registers.set_lane(inst.defs[0].part(item, 1), lane, word);
            }
        }
    }

    /// The rows of A or the columns of B; `None` for each that holds poison.
    fn factor(&self, operand: Operand, ty: Factor) -> [Option<Vec<f64>>; SIDE] {
        array::from_fn(|line| {
            let mut terms = Vec::with_capacity(2 * SIDE);
            for lane in (line..LANES).step_by(SIDE) {
                for register in 0..operand.registers().len() as u32 {
                    let word =
                        self.wave.registers.lane(operand.part(register, 1), lane).defined()?;
                    terms.extend((0..32).step_by(ty.bits()).map(|it| ty.value(word as u32 >> it)));
                }
            }
            Some(terms)
        })
    }
}
