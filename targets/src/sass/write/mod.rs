//! Lays out a kernel's instructions, and writes them as a cubin or as a listing.

mod cubin;
pub(super) mod encode;
pub(super) mod listing;

use super::Code;
use super::generation::INSTRUCTION_BYTES;
use super::hazards::{Control, LONGEST_STALL};
use super::isa::{Inst, Op, REUSED};
use crate::machine::Label;
use crate::output::Output;
use crate::{Format, Target};
use cubin::Cubin;
use scopegen_core::Error;
use scopegen_core::ir::Kernel;

/// The chip fetches ahead, so the code goes on for this much past its last instruction.
const TAIL_BYTES: u32 = 128 + INSTRUCTION_BYTES;
const CODE_ALIGNMENT: u32 = 128;

/// What a kernel takes of the chip.
#[derive(Clone, Copy)]
pub(super) struct Resources {
    /// As the cubin declares them.
    pub(super) registers: u32,
    pub(super) stack_bytes: u32,
    pub(super) shared_bytes: u32,
    /// What the cubin declares of it: none, if it comes from the launch.
    pub(super) declared_shared_bytes: u32,
    /// One more than the highest barrier's number.
    pub(super) barriers: u32,
    /// How many instructions initialise one.
    pub(super) mbarriers: u32,
    pub(super) reallocates: bool,
}

/// An instruction in its place.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub(super) inst: &'a Inst,
    pub(super) control: Control,
    pub(super) address: u32,
    /// The address of the label that it names.
    pub(super) target: u32,
}

impl Placed<'_> {
    /// Whether it keeps its first factor. With a long stall it must yield, and would lose that.
    fn reuses(&self) -> bool {
        self.inst.uses[0].modifiers == REUSED && (1..12).contains(&self.control.stall)
    }

    /// What pads the code, and makes up a long stall.
    const fn idle(address: u32, stall: u8) -> Self {
        const IDLE: &Inst = &Inst::bare(Op::NOP);
        Self { inst: IDLE, control: Control::stalling(stall), address, target: 0 }
    }
}

/// A kernel's instructions and labels, which are the same each time that they are walked.
pub(super) trait Steps {
    fn each(&self, visit: impl FnMut(&Inst, Control)) -> Result<(), Error>;
}

impl Steps for (&[Inst], &[Control]) {
    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(&Inst, Control)) -> Result<(), Error> {
        self.0.iter().zip(self.1).for_each(|(inst, control)| visit(inst, *control));
        Ok(())
    }
}

/// A kernel's finished code.
pub(super) struct Program<'a, S> {
    steps: S,
    labels: &'a [u32],
    /// Where the instructions end.
    end: u32,
}

impl<'a, S: Steps> Program<'a, S> {
    /// Fills in the address of each label.
    pub(super) fn lay_out(steps: S, labels: &'a mut [u32]) -> Result<Self, Error> {
        let mut count = 0;
        steps.each(|inst, control| {
            count += usize::from(inst.op != Op::LABEL) + usize::from(control.stall > LONGEST_STALL);
            let end = (count as u32).wrapping_mul(INSTRUCTION_BYTES);
            match inst.op {
                Op::LABEL | Op::BSYNC => labels[inst.label().index()] = end,
                Op::CALL => labels[inst.uses[1].value as usize] = end,
                _ => {}
            }
        })?;
        Code::check_len(count)?;
        Ok(Self { steps, labels, end: count as u32 * INSTRUCTION_BYTES })
    }

    pub(super) const fn instructions(&self) -> u32 {
        self.end / INSTRUCTION_BYTES
    }

    /// With the idle instructions that pad it.
    const fn bytes(&self) -> u32 {
        (self.end + TAIL_BYTES).next_multiple_of(CODE_ALIGNMENT)
    }

    /// Visits each instruction, and then the branch to itself that ends the code.
    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(Placed<'_>)) {
        let mut address = 0;
        // Laying them out has shown that they can be walked.
        _ = self.steps.each(|inst, control| {
            if inst.op == Op::LABEL {
                return;
            }
            let target = self.labels.get(inst.label().index()).copied().unwrap_or(0);
            let stall = control.stall.min(LONGEST_STALL);
            visit(Placed { inst, control: Control { stall, ..control }, address, target });
            address += INSTRUCTION_BYTES;
            if control.stall > stall {
                visit(Placed::idle(address, control.stall - stall));
                address += INSTRUCTION_BYTES;
            }
        });
        let inst = &Inst::labelled(Op::BRA, Label(0));
        visit(Placed { inst, control: Control::stalling(0), address, target: address });
    }
}

/// A module in one of the two formats.
pub(super) struct Writer<'a> {
    out: Output<'a>,
    cubin: Option<Cubin>,
}

impl<'a> Writer<'a> {
    /// The most bytes of a module with this kernel alone, if it has no more than `instructions`.
    pub(super) fn bound(kernel: &Kernel<'_>, instructions: usize, format: Format) -> usize {
        let padded = instructions
            .saturating_add(((TAIL_BYTES + CODE_ALIGNMENT) / INSTRUCTION_BYTES) as usize);
        let (frame, each) = match format {
            Format::Cubin => (Cubin::frame_bound(kernel), INSTRUCTION_BYTES as usize),
            _ => (listing::FRAME_BYTES + kernel.name().len(), listing::LONGEST_LINE),
        };
        padded.saturating_mul(each).saturating_add(frame)
    }

    pub(super) fn begin(
        kernels: &[Kernel<'_>],
        target: Target,
        format: Format,
        mut out: Output<'a>,
    ) -> Result<Self, Error> {
        if format == Format::Cubin {
            return Ok(Self { cubin: Some(Cubin::begin(kernels, target, &mut out)?), out });
        }
        out.text("\t.target ").text(target.name()).text("\n");
        Ok(Self { out, cubin: None })
    }

    pub(super) fn add(
        &mut self,
        kernel: &Kernel<'_>,
        program: &Program<'_, impl Steps>,
        resources: Resources,
    ) {
        match &mut self.cubin {
            Some(cubin) => cubin.add(kernel, program, resources, &mut self.out),
            None => listing::kernel(kernel, program, resources, &mut self.out),
        }
    }

    pub(super) fn finish(mut self) -> Result<&'a [u8], Error> {
        self.cubin.map_or(Ok(()), |cubin| cubin.finish(&mut self.out))?;
        self.out.finish()
    }
}
