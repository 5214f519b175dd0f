//! Moves between lanes.

use super::Turn;
use crate::cdna::inst::{Inst, Operand};
use crate::cdna::value::{LANES, Lanes, Word, field, flag, lanes_of};
use crate::fault::Cause;

impl Turn<'_, '_, '_> {
    /// The chip reads whatever an inactive lane has left. Only spilled scalars may count on that.
    pub(super) fn read_lane(&mut self, inst: &Inst) {
        let ([from, number, ..], active) = (inst.uses, self.active());
        let is_live =
            |lane: &usize| active >> lane & 1 == 1 || self.wave.spill_rows.contains(&from);
        let lane = match number {
            Operand::None => Some(lanes_of(active).next().unwrap_or(0)),
            number => self.lane_number(number).filter(is_live),
        };
        let word = match lane {
            Some(lane) => self.wave.registers.lane(from, lane),
            None => self.note(Word::poison(32)),
        };
        self.wave.registers.set_scalar(inst.defs[0], word);
    }

    pub(super) fn write_lane(&mut self, inst: &Inst) -> Result<(), Cause> {
        let lane = self.lane_number(inst.uses[1]).ok_or(Cause::PoisonUsed("a lane's address"))?;
        let registers = &mut self.wave.registers;
        registers.set_lane(inst.defs[0], lane, registers.scalar(inst.uses[0]));
        if !self.wave.spill_rows.contains(&inst.defs[0]) {
            self.wave.spill_rows.push(inst.defs[0]);
        }
        Ok(())
    }

    pub(super) fn swap(&mut self, inst: &Inst) {
        for lane in lanes_of(self.active()) {
            let registers = &mut self.wave.registers;
            let [first, second] = inst.defs.map(|operand| registers.lane(operand, lane));
            registers.set_lane(inst.defs[0], lane, second);
            registers.set_lane(inst.defs[1], lane, first);
        }
    }

    pub(super) fn gather(&mut self, inst: &Inst, offset: u32) {
        let mut addresses = Lanes::ZERO;
        self.wave.registers.read(inst.uses[0], self.active(), &mut addresses);
        self.permute(inst.defs[0], inst.uses[1], |lane| {
            let address = addresses.get(lane).moved(|bits| bits & 0xff).defined()?;
            Some((address + u64::from(offset)) as usize / 4 % LANES)
        });
    }

    pub(super) fn swizzle(&mut self, inst: &Inst, pattern: u32) {
        let [and, or, xor] = [0, 5, 10].map(|first| field(pattern, first, 5));
        self.permute(inst.defs[0], inst.uses[0], |lane| {
            let lane = lane as u32;
            Some(match flag(pattern, 15) {
                true => lane & !3 | field(pattern, 2 * (lane & 3), 2),
                false => lane & 32 | (lane & and | or) ^ xor,
            } as usize)
        });
    }

    /// Each active lane reads `from` in the lane that `source` gives it. An inactive one is poison.
    fn permute(&mut self, to: Operand, from: Operand, source: impl Fn(usize) -> Option<usize>) {
        let (active, mut result) = (self.active(), Lanes::ZERO);
        for lane in lanes_of(active) {
            let word = match source(lane).filter(|source| active >> source & 1 == 1) {
                Some(source) => self.wave.registers.lane(from, source),
                None => self.note(Word::poison(32)),
            };
            result.set(lane, word);
        }
        self.wave.registers.write(to, active, &result);
    }

    fn lane_number(&self, operand: Operand) -> Option<usize> {
        let number = self.wave.registers.scalar(operand).moved(|bits| bits & 63);
        number.defined().map(|lane| lane as usize)
    }
}
