//! The back end for NVIDIA's machine code, *SASS*: SSA to a finished cubin.
//!
//! All passes work on one [`Code`], in the workspace that lowering left. `docs/nvidia.md` has a note
//! on each.

mod bound;
mod cautious;
mod description;
mod frame;
mod generation;
mod hazards;
mod isa;
mod reallocation;
mod reuse;
mod select;
mod subroutines;
#[cfg(test)]
pub(crate) mod tests;
mod timing;
mod write;

pub(crate) use bound::size_bound;

use crate::compile::{Attempt, BackEnd, Effort};
use crate::machine::allocate::allocate_folded;
use crate::machine::{self, Instruction, PerClass};
use crate::output::Output;
use crate::{Counts, Format, Target};
use cautious::Cautious;
use description::Nvidia;
use frame::Frame;
use generation::{HIDDEN_REGISTERS, Occupancy, PREDICATES};
use isa::{Inst, Op};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::Function;
use scopegen_core::{Error, ErrorKind, lower};
use select::Selection;
use subroutines::Subroutines;
use write::{Program, Resources, Steps, Writer};

type Code<'w> = machine::Code<'w, Inst>;

/// A kernel, and the registers that it is to be fitted into.
#[derive(Clone, Copy)]
struct Job<'a> {
    kernel: &'a Kernel<'a>,
    function: &'a Function<'a>,
    chip: Nvidia,
    /// If not, each thread keeps the registers that it starts with, whatever it asks for.
    reallocates: bool,
}

/// A module being written.
pub(crate) struct Module<'a, 'c> {
    writer: Writer<'a>,
    target: Target,
    counts: &'c mut Counts,
}

impl<'a, 'c> Module<'a, 'c> {
    /// `kernels` are those that will be added.
    pub(crate) fn begin(
        kernels: &[Kernel<'_>],
        target: Target,
        format: Format,
        out: Output<'a>,
        counts: &'c mut Counts,
    ) -> Result<Self, Error> {
        Ok(Self { writer: Writer::begin(kernels, target, format, out)?, target, counts })
    }

    fn add_for(
        &mut self,
        job: Job<'_>,
        attempt: Attempt,
        workspace: &mut [u8],
    ) -> Result<(), Error> {
        let Job { kernel, function, chip, reallocates } = job;
        let arena = &mut Arena::new(workspace);
        let selection =
            select::select(kernel, function, self.target, attempt.effort, reallocates, arena)?;
        let budget = budget(chip, &selection);
        let mut frame = Frame::new(self.target, budget, function.private_bytes);
        if attempt.effort == Effort::Plain {
            return self.add_folded(job, selection, frame, attempt);
        }
        let Selection { mut code, registers, called, has_marks, has_products, .. } = selection;
        let used = machine::schedule_and_allocate(chip, &mut code, registers, budget, &mut frame)?;
        if has_marks {
            remove_marks(&mut code);
        }
        if has_products {
            reuse::mark(code.insts_mut());
        }
        frame.set_up(&mut code)?;
        let subroutines = Subroutines::new(called, frame.registers(used));
        subroutines.append(&mut code)?;
        let controls = hazards::resolve(&mut code, subroutines.registers())?;
        let labels = code.take_table(code.labels as usize, 0)?;
        let resources = resources(job, &code, &frame, subroutines);
        self.write(job, (code.insts(), controls), labels, resources, attempt)
    }

    #[cold]
    #[inline(never)]
    fn add_folded(
        &mut self,
        job @ Job { kernel, chip, .. }: Job<'_>,
        mut selection: Selection<'_>,
        mut frame: Frame,
        attempt: Attempt,
    ) -> Result<(), Error> {
        let (budget, code) = (budget(chip, &selection), &mut selection.code);
        debug_assert!(
            code.insts().iter().map(Instruction::weight).sum::<usize>()
                <= lower::bound(kernel, &self.target.capabilities(Format::Cubin)).weight,
            "selection has outgrown the size bound"
        );
        let folding = allocate_folded(chip, code, selection.registers, budget, &mut frame)?;
        remove_marks(code);
        let subroutines = Subroutines::new(selection.called, frame.registers(folding.used));
        let labels = code.take_table(code.labels as usize, 0)?;
        let steps = Cautious { chip, folded: code.insts(), folding, frame: &frame, subroutines };
        self.write(job, steps, labels, resources(job, code, &frame, subroutines), attempt)
    }

    fn write(
        &mut self,
        job: Job<'_>,
        steps: impl Steps,
        labels: &mut [u32],
        resources: Resources,
        attempt: Attempt,
    ) -> Result<(), Error> {
        if job.reallocates {
            reallocation::check(&steps, resources.registers, labels)?;
        }
        let program = Program::lay_out(steps, labels)?;
        if attempt.effort != Effort::Plain {
            attempt.check_length(program.instructions() as usize)?;
        }
        self.writer.add(job.kernel, &program, resources);
        self.counts.instructions += u64::from(program.instructions());
        self.counts.registers = self.counts.registers.max(resources.registers);
        Ok(())
    }
}

impl<'a> BackEnd<'a> for Module<'a, '_> {
    const EFFORTS: &'static [Effort] = &Effort::ALL;

    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        attempt: Attempt,
    ) -> Result<(), Error> {
        let workspace = core::mem::take(&mut function.spare);
        let occupancy = Occupancy::new(self.target, function.block_size, function.shared_bytes);
        let job = Job { kernel, function, chip: Nvidia(occupancy), reallocates: false };
        for occupancy in reallocation::ways(function, occupancy) {
            let job = Job { chip: Nvidia(occupancy), reallocates: true, ..job };
            match self.add_for(job, attempt, workspace) {
                Err(error) if matches!(error.kind(), ErrorKind::Unsupported { .. }) => {}
                outcome => return outcome,
            }
        }
        self.add_for(job, attempt, workspace)
    }

    fn finish(self) -> Result<&'a [u8], Error> {
        self.writer.finish()
    }
}

/// The registers that may be allocated. Subroutines keep some for themselves.
fn budget(Nvidia(occupancy): Nvidia, selection: &Selection<'_>) -> PerClass {
    let (uniform, general) = (selection.uniform_registers, occupancy.registers_for(1));
    match selection.called != 0 {
        true => [PREDICATES - 1, uniform, (general - subroutines::WINDOW) & !1, 0],
        false => [PREDICATES, uniform, general, 0],
    }
}

/// Removes the pseudo instructions that were there for the scheduler and the allocator.
#[cold]
fn remove_marks(code: &mut Code<'_>) {
    let mut kept = 0;
    for position in 0..code.len {
        code.buffer[kept] = code.buffer[position];
        kept += usize::from(!code.buffer[kept].is_mark());
    }
    code.len = kept;
}

fn resources(job: Job<'_>, code: &Code<'_>, frame: &Frame, subroutines: Subroutines) -> Resources {
    let Job { function, chip, reallocates, .. } = job;
    let (mut barriers, mut mbarriers) = (0, 0);
    for inst in code.insts() {
        barriers = inst.barrier().map_or(barriers, |[number, _]| barriers.max(number + 1));
        mbarriers += u32::from(inst.op == Op::SYNCS_EXCH);
    }
    let declared = crate::limits::declared_shared_bytes(crate::Vendor::Nvidia, function);
    Resources {
        registers: match reallocates {
            true => chip.0.first_share(),
            false => subroutines.registers() + HIDDEN_REGISTERS,
        },
        shared_bytes: function.shared_bytes,
        stack_bytes: frame.stack_bytes(),
        declared_shared_bytes: declared.unwrap_or(0),
        barriers,
        mbarriers,
        reallocates,
    }
}
