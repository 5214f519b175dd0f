//! The vector ALU: gathers the sources, applies a row of the tables, and places the result.

use super::Turn;
use crate::cdna::inst::{Bits, Dpp, EXEC, Inst, Modifiers, Operand, Placement, Vector};
use crate::cdna::operations::{Context, Float, Number, Row, Type};
use crate::cdna::value::{LANES, Lanes, Word, lanes_of, ones, signed};
use half::f16;
use std::array;

impl Turn<'_, '_, '_> {
    pub(super) fn vector(&mut self, inst: &Inst, vector: &Vector) {
        let exec = self.active();
        let active = vector.dpp.as_ref().map_or(exec, |dpp| dpp.active(exec));
        let mut result = Lanes::ZERO;
        let flags = self.compute(inst, vector, &vector.sources, active, &mut result);
        if let (Some(sources), Some(half)) = (&vector.upper, vector.row.result) {
            let mut upper = Lanes::ZERO;
            self.compute(inst, vector, sources, active, &mut upper);
            upper.move_bits(|bits| bits << half.width());
            result.join(&upper);
        }
        if let Some(placement) = vector.placement {
            self.place(placement, inst.defs[0], active, &mut result);
        }
        let registers = &mut self.wave.registers;
        registers.write(inst.defs[0], active, &result);
        registers.set_scalar(inst.defs[1], flags);
        if vector.sets_exec {
            registers.set_scalar(EXEC, flags);
        }
    }

    /// Fills `result`, and gives the flags of the active lanes.
    fn compute(
        &mut self,
        inst: &Inst,
        vector: &Vector,
        modifiers: &[Modifiers; 3],
        active: u64,
        result: &mut Lanes,
    ) -> Word {
        let row = vector.row;
        self.gather_sources(inst, vector, modifiers, active);
        let context = Context { seed: self.machine.dispatch.seed, ..vector.context };
        let sources = &*self.machine.sources;
        let mut flags = Word::new(0);
        if sources[..row.sources.len()].iter().all(|source| source.undefined.is_none()) {
            let [a, b, c, d] = sources;
            flags.bits =
                (row.wave)(&context, [&a.bits, &b.bits, &c.bits, &d.bits], &mut result.bits);
        } else {
            for lane in lanes_of(active) {
                let [value, flag] =
                    row.evaluate(&context, sources.each_ref().map(|it| it.get(lane)));
                result.set(lane, value);
                flags = flags.join(flag.moved(|bit| bit << lane));
            }
        }
        if let (true, Some(Type::Float(width))) = (context.clamp, row.result) {
            let clamp = match width {
                16 => clamped::<f16>,
                32 => clamped::<f32>,
                _ => clamped::<f64>,
            };
            let clamps_nan = self.machine.function.descriptor.clamps_nan;
            result.bits = result.bits.map(|bits| clamp(bits, clamps_nan));
        }
        flags.moved(|bits| bits & active)
    }

    fn gather_sources(&mut self, inst: &Inst, vector: &Vector, all: &[Modifiers; 3], active: u64) {
        let (registers, row) = (&self.wave.registers, vector.row);
        for (position, (&of, lanes)) in
            row.sources.iter().zip(&mut *self.machine.sources).enumerate()
        {
            match (inst.uses[position], &vector.dpp) {
                (mask, _) if of == Type::Flag => {
                    *lanes = Lanes::spread(registers.scalar(mask).moved(|bits| bits & active));
                }
                (Operand::None, _) if row.is(Row::IMPLICIT) => {
                    *lanes =
                        Lanes { bits: array::from_fn(|lane| ones(lane as u32)), undefined: None };
                }
                (operand, Some(dpp)) if position == 0 => {
                    *lanes = Lanes::ZERO;
                    let exec = registers.exec().bits;
                    for lane in lanes_of(active) {
                        if let Some(from) = dpp.source(lane, exec) {
                            lanes.set(lane, registers.lane(operand, from));
                        }
                    }
                }
                (operand, _) => registers.read(operand, active, lanes),
            }
            if let Some(modifiers) = all.get(position) {
                modify(lanes, modifiers, of);
            }
        }
    }

    fn place(&self, placement: Placement, to: Operand, active: u64, result: &mut Lanes) {
        let Placement { bits, preserves } = placement;
        result.move_bits(|value| select(value, Bits { first: 0, ..bits }) << bits.first);
        if preserves {
            let mut old = Lanes::ZERO;
            self.wave.registers.read(to, active, &mut old);
            old.move_bits(|old| old & !(ones(bits.width) << bits.first));
            result.join(&old);
        }
    }
}

impl Dpp {
    /// The active lane that `lane` reads.
    fn source(&self, lane: usize, exec: u64) -> Option<usize> {
        self.from[lane].map(usize::from).filter(|from| exec >> from & 1 == 1)
    }

    /// The lanes that write a result.
    fn active(&self, exec: u64) -> u64 {
        let fed = (0..LANES).filter(|lane| self.zero_fills || self.source(*lane, exec).is_some());
        fed.fold(0, |mask, lane| mask | 1 << lane) & exec & self.enabled
    }
}

#[inline]
fn modify(lanes: &mut Lanes, modifiers: &Modifiers, of: Type) {
    if let Some(bits) = modifiers.select {
        lanes.move_bits(|value| select(value, bits));
    }
    if modifiers.widen {
        for lane in 0..LANES {
            let widened = |half| Word::new(<f16 as Number>::from_bits(half).to_f32().bits());
            lanes.set(lane, lanes.get(lane).defined().map_or(Word::poison(32), widened));
        }
    }
    let sign = 1 << (of.width() - 1);
    if modifiers.abs {
        lanes.move_bits(|value| value & !sign);
    }
    if modifiers.neg {
        lanes.bits.iter_mut().for_each(|value| *value ^= sign);
    }
}

#[inline]
fn select(value: u64, bits: Bits) -> u64 {
    let value = value >> bits.first;
    if bits.signed { signed(value, bits.width) as u32 as u64 } else { value & ones(bits.width) }
}

/// Holds a float to the range from +0 to 1.
fn clamped<T: Float>(bits: u64, clamps_nan: bool) -> u64 {
    match T::from_bits(bits).wide() {
        value if value > 0.0 => T::nearest(value.min(1.0)).bits(),
        value if value.is_nan() && !clamps_nan => bits,
        _ => 0,
    }
}
