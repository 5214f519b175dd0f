//! The way to a spilled value that is always open: an instruction fetches its spilled sources into the
//! temporaries, which no resident is given, and stores its spilled results at once.

use super::{Frame, Rewriter, Way};
use crate::machine::{Class, Instruction, Machine, Operand, PerClass};

/// The most registers that a detour could take, counted from one that suits any alignment.
pub(super) fn temporaries<M: Machine>(machine: M, insts: &[M::Inst]) -> PerClass {
    let may_spill = |inst: &&M::Inst| !machine.constraints(inst).is_some_and(|it| it.pins);
    insts.iter().filter(may_spill).fold([0; Class::MOST], |most, inst| {
        let mut taken = [0; Class::MOST];
        inst.for_each_virtual(|operand| _ = take_temporary(machine, &mut taken, operand));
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

/// Moves registers from or to wherever an operand with that `value` is kept.
type Transfer<'a, Inst> = dyn Fn(Way, Operand, u32, &mut Rewriter<'_, Inst>) + 'a;

/// Adds what `inst` becomes, where only its spilled operands are still virtual. The temporaries start at `free`.
#[cold]
pub(super) fn detour<M: Machine>(
    machine: M,
    frame: &impl Frame<M::Inst>,
    inst: &M::Inst,
    mut free: PerClass,
    out: &mut Rewriter<'_, M::Inst>,
    transfer: &Transfer<'_, M::Inst>,
) {
    let transfer = |way, registers: Operand, spilled: Operand, out: &mut Rewriter<'_, M::Inst>| {
        let all_lanes = machine.is_per_lane(registers.class()) && machine.ignores_lane_mask(inst);
        if all_lanes {
            frame.wake_lanes(out);
        }
        transfer(way, registers.with_modifiers(0), spilled.value, out);
        if all_lanes {
            frame.restore_lanes(out);
        }
    };
    let is_same = |a: &Operand, b: &Operand| a.with_modifiers(0) == b.with_modifiers(0);
    let (mut placed, constraints) = (*inst, machine.constraints(inst).unwrap_or_default());
    let (defs, uses) = placed.operands_mut();
    for (index, source) in inst.uses().iter().enumerate().filter(|(_, it)| it.is_virtual()) {
        // What is read twice stays one operand, as a machine may limit how many it reads.
        let registers = match inst.uses()[..index].iter().position(|it| is_same(it, source)) {
            Some(earlier) => uses[earlier],
            None => {
                let registers = take_temporary(machine, &mut free, *source);
                transfer(Way::Fetch, registers, *source, out);
                registers
            }
        };
        uses[index] = registers.with_modifiers(source.modifiers);
    }
    for (index, result) in defs.iter_mut().enumerate().filter(|(_, it)| it.is_virtual()) {
        let is_in_place = |tied: &usize| index == 0 && is_same(&inst.uses()[*tied], result);
        let registers = match constraints.tied.filter(is_in_place) {
            Some(tied) => uses[tied],
            None => {
                let registers = take_temporary(machine, &mut free, *result);
                if constraints.partial {
                    transfer(Way::Fetch, registers, *result, out);
                }
                registers
            }
        };
        *result = registers.with_modifiers(result.modifiers);
    }
    out.emit(machine, placed);
    for (registers, result) in placed.defs().iter().zip(inst.defs()) {
        if result.is_virtual() {
            transfer(Way::Store, *registers, *result, out);
        }
    }
}
