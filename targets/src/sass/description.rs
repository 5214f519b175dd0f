//! What the shared scheduler and allocator are told of NVIDIA's instructions.
//!
//! Beyond the rules of [`allocate`](crate::machine::allocate), the code keeps these.
//!
//! - The only physical registers are the descriptor, the stage and the window of the subroutines.
//! - The uniform registers all fit, and are never the result of a copy. Spill code for them would be
//!   wrong where a warp has split.
//! - A constant that is copied to several registers is zero. None is copied to a predicate.

use super::generation::Occupancy;
use super::isa::choices::{READ_ONLY, TRUTHS, WEAK};
use super::isa::*;
use super::timing;
use crate::machine::{
    Access, Class, Constraints, Directive, Machine, Operand, PerClass, Pipes, Rewriter, Space,
    pipes,
};
use scopegen_core::AmdScheduleBarrierMask as Mask;

/// The chip, as it runs one kernel's blocks.
#[derive(Clone, Copy)]
pub(super) struct Nvidia(pub(super) Occupancy);

/// Sets a predicate to another, which may be inverted or constant.
pub(super) const fn copy_predicate(to: Operand, from: Operand) -> Inst {
    Inst::new(Op::PLOP3, to, [from, TRUE, NONE]).with_immediate(TRUTHS[0] & TRUTHS[1] & TRUTHS[2])
}

impl Machine for Nvidia {
    type Inst = Inst;

    const CLASSES: usize = 3;

    #[inline(always)]
    fn alignment(self, class: Class, width: u8) -> u32 {
        if class == PREDICATE { 1 } else { u32::from(width).next_power_of_two().min(4) }
    }

    #[inline(always)]
    fn is_per_lane(self, class: Class) -> bool {
        class != UNIFORM
    }

    #[inline(always)]
    fn constraints(self, inst: &Inst) -> Option<Constraints> {
        let partial = !inst.guard().is_none() && !inst.defs[0].is_none();
        let pins = inst.row().has(Traits::PINS);
        (partial | pins).then(|| Constraints { partial, pins, ..Constraints::default() })
    }

    fn first_pinned(self) -> u32 {
        self.0.first_pinned.into()
    }

    #[inline(always)]
    fn preferred_source(self, inst: &Inst) -> Option<Operand> {
        self.is_paced(inst).then_some(inst.uses[2])
    }

    /// Nothing hides these waits in the loops of matrix products, which have few warps.
    #[inline(always)]
    fn lingers(self, inst: &Inst) -> Option<(Class, u32)> {
        match inst.op {
            Op::LDSM => Some((GENERAL, 64)),
            Op::LDGSTS => Some((GENERAL, 32)),
            _ => None,
        }
    }

    fn worth_squeezing_to(self, used: PerClass) -> Option<PerClass> {
        const MOST_SAVED: u32 = 6;
        let general = used[GENERAL.index()];
        let fewer = self.0.registers_as_dear_as(general.saturating_sub(MOST_SAVED));
        (fewer < general).then_some([used[0], used[1], fewer, 0])
    }

    fn is_dear(self, used: PerClass) -> bool {
        used[GENERAL.index()] > 56
    }

    fn copy(self, to: Operand, from: Operand, out: &mut Rewriter<'_, Inst>) {
        if to.is_in(PREDICATE) {
            return out.push(copy_predicate(to, from));
        }
        if from == ZERO && (to.value | u32::from(to.width)).is_multiple_of(2) {
            let pairs = (0..to.width).step_by(2);
            return pairs.for_each(|it| out.push(Inst::new(Op::CS2R, to.part(it, 2), [NONE; 3])));
        }
        for count in 0..to.width {
            // Where the two overlap, no move may overwrite the source of a later one.
            let part = if to.value > from.value { to.width - 1 - count } else { count };
            let source = if from.is_register() { from.part(part, 1) } else { from };
            out.push(Inst::unary(Op::MOV, to.part(part, 1), source));
        }
    }

    fn constant_part(self, constant: Operand, _: u8, _: u8) -> Operand {
        constant
    }

    #[inline(always)]
    fn most_added(self, in_kernel: PerClass, at_hand: PerClass) -> PerClass {
        let [in_kernel, at_hand] = [in_kernel, at_hand].map(|it| it[GENERAL.index()].max(12) + 2);
        // Larger kernels have wider results, which leave gaps.
        let gaps = if in_kernel > 40 { 4 } else { 0 };
        [3, 64, (self.0.registers_as_dear_as(in_kernel) - at_hand).saturating_sub(gaps).min(32), 0]
    }

    const ALWAYS_SPARE: PerClass = [2, 0, 0, 0];

    const MOST_ADDED_BY_ARITHMETIC: Option<PerClass> = Some([1, 64, 16, 0]);

    #[inline(always)]
    fn latency(self, inst: &Inst) -> u16 {
        timing::expected(inst)
    }

    #[inline(always)]
    fn is_paced(self, inst: &Inst) -> bool {
        inst.row().unit == Unit::Matrix
    }

    #[inline(always)]
    fn ends_passage(self, inst: &Inst) -> bool {
        // The scheduler does not follow physical registers.
        let is_physical = |it: Operand| it.is_register() && !it.is_virtual();
        inst.row().has(Traits::PARTS) || is_physical(inst.defs[0]) || is_physical(inst.uses[1])
    }

    /// A matrix product takes the copies before it along, or they would hide it from the scheduler.
    /// A vector comes into being with its first element, or it would take registers from the start.
    #[inline(always)]
    fn bundle_len(self, first: &Inst, following: &[Inst]) -> usize {
        const MOST: usize = 16;
        if first.row().unit != Unit::Pseudo || first.op == Op::LABEL {
            return 1;
        }
        let is_copy =
            |it: &Inst| it.op == Op::UNDEFINED || it.op == Op::COPY && it.uses[0].is_in(GENERAL);
        match following.iter().take(MOST).position(|it| !is_copy(it)) {
            Some(product) if self.is_paced(&following[product]) && is_copy(first) => product + 2,
            _ if first.op == Op::UNDEFINED && following.first().is_some_and(is_copy) => 2,
            _ => 1,
        }
    }

    #[inline(always)]
    fn access(self, inst: &Inst) -> Option<Access> {
        let row = inst.row();
        if !row.has(Traits::ORDERS | Traits::LOADS | Traits::STORES) {
            return None;
        }
        let space = match row.unit {
            _ if row.has(Traits::ORDERS) => return Some(Access::Ordered),
            _ if row.has(Traits::PRIVATE) => Space::Private,
            Unit::Global => Space::Global,
            _ => Space::Shared,
        };
        let strength = match inst.op {
            Op::LDSM | Op::STSM => WEAK,
            Op::LDG | Op::STG => inst.choices[2],
            _ => inst.choices[1],
        };
        Some(match strength {
            READ_ONLY => Access::Independent,
            WEAK if row.has(Traits::STORES) => Access::Writes(space),
            WEAK => Access::Reads(space),
            _ => Access::Ordered,
        })
    }

    #[inline(always)]
    fn directive(self, inst: &Inst) -> Option<Directive> {
        let (pipes, [size, sequence, ..]) = (inst.immediate as Pipes, &inst.uses);
        match inst.op {
            Op::SCHEDULE_BARRIER => Some(Directive::Barrier(pipes)),
            Op::SCHEDULE_GROUP => {
                Some(Directive::Group { pipes, size: size.value, sequence: sequence.value })
            }
            _ => None,
        }
    }

    fn pipes(self, inst: &Inst) -> Pipes {
        pipes(if inst.op == Op::COPY { Mask::VALU } else { classes(inst) })
    }

    /// A copy may vanish, and what never runs only takes time, so neither is claimed.
    fn claimed_for(self, bundle: &[Inst]) -> Pipes {
        let claimable = bundle.iter().filter(|it| it.guard() != negated(TRUE));
        pipes(claimable.fold(Mask::NONE, |all, inst| all | classes(inst)))
    }
}

/// What a scheduling barrier's mask calls the instruction.
fn classes(inst: &Inst) -> Mask {
    let row = inst.row();
    let access = |read, write| match () {
        () if row.has(Traits::STORES) => write,
        () if row.has(Traits::ORDERS) && inst.op != Op::LDGSTS => read | write,
        () => read,
    };
    match row.unit {
        Unit::Pseudo | Unit::Branch => Mask::NONE,
        Unit::Uniform | Unit::UniformLoad | Unit::Crossing => Mask::SALU,
        Unit::Matrix => Mask::MFMA,
        Unit::Slow if inst.op == Op::MUFU => Mask::TRANS,
        Unit::Global => access(Mask::VMEM_READ, Mask::VMEM_WRITE),
        Unit::Shared => access(Mask::DS_READ, Mask::DS_WRITE),
        Unit::Logic
        | Unit::Vote
        | Unit::Multiplier
        | Unit::WideMultiplier
        | Unit::Half
        | Unit::Widener
        | Unit::Double
        | Unit::Clearer
        | Unit::Slow => Mask::VALU,
    }
}
