//! Kernels whose threads give up and take registers as they go.
//!
//! The allocator is given the most that any thread asks for. It prefers low registers, so the code of those that keep
//! few mostly fits in them, which is then checked. If it does not, the kernel does without reallocation, as it always may.

use super::generation::{FIRST_FOR_PRODUCTS, HIDDEN_REGISTERS, Occupancy};
use super::isa::{GENERAL, Inst, Op};
use super::write::Steps;
use bytemuck::{Pod, Zeroable};
use scopegen_core::ir::Extension;
use scopegen_core::ssa::{Function, Opcode};
use scopegen_core::{Error, ErrorKind};

/// The divisions of the registers that are worth trying, if the kernel reallocates. The first keeps
/// accumulators out of the registers that the poorest threads are left with.
pub(super) fn ways(
    function: &Function<'_>,
    occupancy: Occupancy,
) -> impl Iterator<Item = Occupancy> {
    let reallocates = function.extensions.contains(Extension::RegisterReallocation);
    let requests = function.nodes.iter().take_while(|_| reallocates);
    let counts = requests.filter(|it| it.is(Opcode::SetRegisters)).map(|it| it.immediates[0]);
    let (least, most) =
        counts.fold((u32::MAX, 0), |(least, most), it| (it.min(least), it.max(most)));
    let above_the_poorest = u8::try_from(least).ok().filter(|it| *it > FIRST_FOR_PRODUCTS);
    let firsts = above_the_poorest.into_iter().chain((most > 0).then_some(FIRST_FOR_PRODUCTS));
    firsts.map(move |first| occupancy.reallocating(most, first))
}

/// What a thread is sure to have at a place in the code.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
struct Holding {
    registers: u16,
    /// Whether it may have given some up. What they held would be lost if it took them again.
    has_shrunk: u8,
    /// Of a label: whether the walk has been there.
    is_passed: u8,
}

impl Holding {
    const UNREACHED: Self = Self { registers: u16::MAX, has_shrunk: 0, is_passed: 0 };

    fn meet(self, other: Self) -> Self {
        let registers = self.registers.min(other.registers);
        Self { registers, has_shrunk: self.has_shrunk | other.has_shrunk, ..self }
    }

    fn covers(self, inst: &Inst) -> bool {
        let mut named = inst.defs.iter().chain(&inst.uses).filter(|it| it.is_in(GENERAL));
        named.all(|it| it.value + u32::from(it.width) + HIDDEN_REGISTERS <= self.registers.into())
    }
}

/// Refuses code that names a register which the thread may not have. `table` has a row for each label.
#[cold]
pub(super) fn check(steps: &impl Steps, first_share: u32, table: &mut [u32]) -> Result<(), Error> {
    let labels: &mut [Holding] = bytemuck::cast_slice_mut(table);
    labels.fill(Holding::UNREACHED);
    let (mut now, mut fits) =
        (Holding { registers: first_share as u16, ..Holding::UNREACHED }, true);
    steps.each(|inst, _| {
        fits &= now.covers(inst);
        match inst.op {
            Op::USETMAXREG_SHRINK => (now.registers, now.has_shrunk) = (inst.immediate as u16, 1),
            Op::USETMAXREG_GROW => {
                fits &= now.has_shrunk == 0;
                now.registers = inst.immediate as u16;
            }
            Op::LABEL => {
                now = now.meet(labels[inst.label().index()]);
                labels[inst.label().index()] = Holding { is_passed: 1, ..now };
            }
            Op::BRA | Op::CALL => {
                let target = &mut labels[inst.label().index()];
                fits &= target.is_passed == 0 || target.meet(now) == *target;
                *target = target.meet(now);
            }
            _ => {}
        }
        if matches!(inst.op, Op::BRA | Op::EXIT | Op::RET) && inst.guard().is_none() {
            now = Holding::UNREACHED;
        }
    })?;
    labels.fill(Holding::zeroed());
    match fits {
        true => Ok(()),
        false => {
            Err(ErrorKind::unsupported("this division of the registers", "the kernel's code")
                .into())
        }
    }
}
