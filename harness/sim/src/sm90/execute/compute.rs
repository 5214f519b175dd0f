//! Instructions in which each lane is on its own.

use super::{Turn, each, mask_of};
use crate::sm90::inst::{Compute, File, Inst, Port, Predicate, Source, Special, Tuple};
use crate::sm90::lanewise::{Inputs, Outputs};
use crate::sm90::registers::Registers;
use crate::value::{Word, ones};

impl Turn<'_, '_, '_> {
    pub(super) fn compute(&mut self, compute: &Compute, lanes: u32) {
        let (registers, machine) = (&mut self.warp.own.registers, &mut *self.machine);
        let (inputs, outputs) = (&mut machine.inputs, &mut machine.outputs);
        let flags = compute.flags.map(|flag| registers.predicate(flag));
        let mut suspect = (flags[0].undefined | flags[1].undefined) as u32;
        inputs.flags = flags.map(|flag| flag.bits as u32);
        for (source, column) in compute.sources.iter().zip(&mut inputs.columns) {
            suspect |= registers.gather(source, column);
        }
        compute.operation.run(lanes, inputs, outputs);
        let mut flags_poison = [0; 2];
        if suspect & lanes == 0 {
            registers.scatter(compute.result, lanes, &outputs.column);
        } else {
            let (mut poison, mut spread) = (Inputs::default(), Outputs::default());
            poison.flags = flags.map(|flag| flag.undefined as u32);
            let mut poisoned = (poison.flags[0] | poison.flags[1]) & lanes;
            for (source, column) in compute.sources.iter().zip(&mut poison.columns) {
                for lane in each(suspect & lanes) {
                    column[lane] = registers.source(source, lane).undefined;
                    poisoned |= u32::from(column[lane] != 0) << lane;
                }
            }
            compute.operation.spread(poisoned, inputs, &poison, &mut spread);
            for lane in each(lanes) {
                let word = Word { bits: outputs.column[lane], undefined: spread.column[lane] };
                registers.set_pair(compute.result, lane, word);
            }
            flags_poison = spread.flags;
        }
        let join = compute.join.map(|(table, other)| (table, registers.predicate(other)));
        for which in (0..2).filter(|which| compute.flag_results[*which] != Predicate::TRUE) {
            let flag =
                Word { bits: outputs.flags[which].into(), undefined: flags_poison[which].into() };
            let joined =
                join.map_or(flag, |(table, other)| Word::logic(table, [flag, other, other]));
            registers.set_predicate(compute.flag_results[which], lanes, joined);
        }
    }

    pub(super) fn logic(
        &mut self,
        tables: [u8; 2],
        sources: &[Predicate; 3],
        results: &[Predicate; 2],
        lanes: u32,
    ) {
        let registers = &mut self.warp.own.registers;
        let inputs = sources.map(|source| registers.predicate(source));
        for (table, result) in tables.into_iter().zip(results) {
            registers.set_predicate(*result, lanes, Word::logic(table, inputs));
        }
    }

    pub(super) fn pack_flags(
        &mut self,
        result: Tuple,
        base: &Source,
        (first, mask, shift): (u8, u8, u8),
        lanes: u32,
    ) {
        let registers = &mut self.warp.own.registers;
        for lane in each(lanes) {
            let rest =
                registers.source(base, lane).moved(|bits| bits & !(u64::from(mask) << shift));
            let flags = each(mask.into()).map(|number| {
                let flag = registers.predicate(numbered(first, number));
                flag.moved(|bits| (bits >> lane & 1) << number << shift)
            });
            registers.set_word(result, 0, lane, flags.fold(rest, Word::join));
        }
    }

    pub(super) fn unpack_flags(&mut self, source: &Source, first: u8, mask: u8, lanes: u32) {
        let registers = &mut self.warp.own.registers;
        for number in each(mask.into()) {
            let is_set = |lane| registers.source(source, lane).moved(|it| it >> number & 1).any();
            registers.set_predicate(numbered(first, number), lanes, mask_of(lanes, is_set));
        }
    }

    pub(super) fn special(&mut self, result: Tuple, which: Special, lanes: u32) {
        let value = |lane: usize| match which {
            Special::Lane => lane as u64,
            Special::Thread(axis) => {
                let thread = self.warp.first_thread + lane as u32;
                self.machine.dispatch.thread_position(thread)[axis].into()
            }
            Special::Block(axis) => self.position[axis].into(),
            Special::RankInCluster => self.rank.into(),
            // No wait is ever given up, so an endless one is reported as that.
            Special::Time => 0,
            Special::Lanes(cases) => {
                let parts = [ones(lane as u32), 1 << lane, !ones(lane as u32 + 1)];
                each(cases.into()).map(|case| parts[case]).sum()
            }
        };
        let column = std::array::from_fn(value);
        self.warp.own.registers.scatter(result, lanes, &column);
    }

    /// In these lanes `inst` may not have run, so the bits in which its results differ from those `before` are poison.
    pub(super) fn spoil_results(&mut self, inst: &Inst, before: &Registers, lanes: u32) {
        let registers = &mut self.warp.own.registers;
        let either = |old: Word, new: Word| Word {
            undefined: old.undefined | new.undefined | old.bits ^ new.bits,
            ..new
        };
        for touch in inst.touches.iter().filter(|touch| touch.port == Port::Result) {
            if let Some(number) = touch.register.0.checked_sub(File::Predicate.first()) {
                let flag = numbered(0, number.into());
                registers.set_predicate(
                    flag,
                    lanes,
                    either(before.predicate(flag), registers.predicate(flag)),
                );
                continue;
            }
            let tuple = Tuple { first: touch.register.0, count: 1 };
            for lane in each(lanes) {
                let word = either(before.word(tuple, 0, lane), registers.word(tuple, 0, lane));
                registers.set_word(tuple, 0, lane, word);
            }
        }
    }
}

fn numbered(first: u8, number: usize) -> Predicate {
    Predicate { index: first + number as u8, is_negated: false }
}
