//! The way that is always open: an instruction fetches its spilled sources into the temporaries, which
//! no resident is given, and stores its spilled results at once.

use super::{Frame, Walk, Way};
use crate::machine::{Class, Instruction, Machine, Operand, PerClass};

/// The most registers that a detour could take, counted from one that suits any alignment.
pub(in super::super) fn temporaries<M: Machine>(machine: M, insts: &[M::Inst]) -> PerClass {
    insts.iter().fold([0; Class::MOST], |most, inst| {
        let mut taken = [0; Class::MOST];
        for operand in inst.uses().iter().chain(inst.defs()).filter(|it| it.is_virtual()) {
            take_temporary(machine, &mut taken, *operand);
        }
        core::array::from_fn(|class| most[class].max(taken[class]))
    })
}

/// The next registers for an operand, given the first free one of each class.
fn take_temporary(machine: impl Machine, free: &mut PerClass, operand: Operand) -> Operand {
    let (class, free) = (operand.class(), &mut free[operand.class().index()]);
    let mask = machine.alignment(class, operand.width) - 1;
    let first = (*free + mask) & !mask;
    *free = first + u32::from(operand.width);
    Operand::physical(class, first, operand.width)
}

impl<M: Machine, F: Frame<M::Inst>> Walk<'_, '_, M, F> {
    /// Rewrites the next instruction.
    #[cold]
    pub(super) fn detour(&mut self) {
        let machine = self.given.machine;
        let Some(inst) = self.read() else { return };
        let constraints = machine.constraints(&inst).unwrap_or_default();
        let (mut placed, mut free) = (inst, self.given.plan.map(|class| class.temporaries));
        for operand in inst.uses().iter().chain(inst.defs()) {
            if let Some(roots) = self.spilled(*operand) {
                self.evict_roots(operand.class(), roots);
            }
        }
        let (defs, uses) = placed.operands_mut();
        for (index, source) in inst.uses().iter().enumerate() {
            let Some(roots) = self.spilled(*source) else {
                self.place(&mut uses[index]);
                continue;
            };
            // What is read twice stays one operand, as a machine may limit how many it reads.
            let earlier = inst.uses()[..index]
                .iter()
                .position(|it| self.spilled(*it).as_ref() == Some(&roots));
            let registers = earlier.map_or_else(
                || {
                    let registers = self.empty_temporary(&mut free, *source);
                    self.transfer_for(&inst, Way::Fetch, registers, roots.start);
                    registers
                },
                |earlier| uses[earlier],
            );
            uses[index] = registers.with_modifiers(source.modifiers);
        }
        for (index, result) in defs.iter_mut().enumerate() {
            let Some(roots) = self.spilled(*result) else {
                self.place(result);
                continue;
            };
            let is_in_place = |tied: &usize| {
                index == 0 && self.spilled(inst.uses()[*tied]).as_ref() == Some(&roots)
            };
            let registers = match constraints.tied.filter(is_in_place) {
                Some(tied) => uses[tied],
                None => {
                    let registers = self.empty_temporary(&mut free, *result);
                    if constraints.partial {
                        self.transfer_for(&inst, Way::Fetch, registers, roots.start);
                    }
                    registers
                }
            };
            *result = registers.with_modifiers(result.modifiers);
        }
        self.out.emit(machine, placed);
        for (registers, result) in placed.defs().iter().zip(inst.defs()) {
            if let Some(roots) = self.spilled(*result) {
                self.transfer_for(&inst, Way::Store, registers.with_modifiers(0), roots.start);
            }
        }
    }

    fn empty_temporary(&mut self, free: &mut PerClass, operand: Operand) -> Operand {
        let registers = take_temporary(self.given.machine, free, operand);
        let first = registers.value;
        (first..first + u32::from(registers.width)).for_each(|it| self.evict(operand.class(), it));
        registers
    }

    /// Moves the lanes that `inst` works on.
    fn transfer_for(&mut self, inst: &M::Inst, way: Way, registers: Operand, root: usize) {
        let (machine, frame) = (self.given.machine, self.given.frame);
        let all_lanes = machine.is_per_lane(registers.class()) && machine.ignores_lane_mask(inst);
        if all_lanes {
            frame.wake_lanes(&mut self.out);
        }
        self.transfer(way, registers, root, self.lives.strands[root].place);
        if all_lanes {
            frame.restore_lanes(&mut self.out);
        }
    }
}
