//! Matrix products of 16 × 16 results.
//!
//! Lane `l` holds part of row `l % 16` of A, and of that column of B, C and D. Each 16 lanes hold
//! the next run of it: of the terms for A and B, and of four rows for C and D. `exec` is ignored.

use super::Turn;
use crate::cdna::inst::{Inst, Operand};
use crate::cdna::operations::Number;
use crate::cdna::value::{LANES, Word};
use half::{bf16, f16};
use std::array;

const SIDE: usize = 16;

impl Turn<'_, '_, '_> {
    pub(super) fn multiply_matrices(&mut self, inst: &Inst, is_bf16: bool) {
        let [rows, columns] = [0, 1].map(|position| self.factor(inst.uses[position], is_bf16));
        let registers = &mut self.wave.registers;
        for lane in 0..LANES {
            let sums: [_; 4] = array::from_fn(|item| {
                let start = registers.lane(inst.uses[2].part(item as u32, 1), lane);
                let start = <f32 as Number>::from_bits(start.defined()?);
                let (row, column) = (&rows[lane / SIDE * 4 + item], &columns[lane % SIDE]);
                let terms = row.as_ref()?.iter().zip(column.as_ref()?);
                // The hardware's order and precision are its own.
                Some(terms.fold(f64::from(start), |sum, (a, b)| sum + a * b) as f32)
            });
            for (item, sum) in (0..).zip(sums) {
                let word = sum.map_or(Word::poison(32), |sum| Word::new(sum.bits()));
                registers.set_lane(inst.defs[0].part(item, 1), lane, word);
            }
        }
    }

    /// The rows of A or the columns of B; `None` for each that holds poison.
    fn factor(&self, operand: Operand, is_bf16: bool) -> [Option<Vec<f64>>; SIDE] {
        let widen = |bits| match is_bf16 {
            true => bf16::from_bits(bits).to_f64(),
            false => f16::from_bits(bits).to_f64(),
        };
        array::from_fn(|line| {
            let mut terms = Vec::with_capacity(2 * SIDE);
            for lane in (line..LANES).step_by(SIDE) {
                for register in 0..operand.registers().len() as u32 {
                    let pair =
                        self.wave.registers.lane(operand.part(register, 1), lane).defined()?;
                    terms.extend([widen(pair as u16), widen((pair >> 16) as u16)]);
                }
            }
            Some(terms)
        })
    }
}
