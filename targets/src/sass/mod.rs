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
use isa::{DESCRIPTOR, Inst};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::Function;
use scopegen_core::{Error, lower};
use select::Selection;
use subroutines::Subroutines;
use write::{Program, Resources, Steps, Writer};

type Code<'w> = machine::Code<'w, Inst>;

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

    fn chip(&self, function: &Function<'_>) -> Nvidia {
        Nvidia(Occupancy::new(self.target, function.block_size, function.shared_bytes))
    }

    fn write(
        &mut self,
        kernel: &Kernel<'_>,
        program: &Program<'_, impl Steps>,
        resources: Resources,
    ) {
        self.writer.add(kernel, program, resources);
        self.counts.instructions += u64::from(program.instructions());
        self.counts.registers = self.counts.registers.max(resources.registers);
    }

    #[cold]
    #[inline(never)]
    fn add_folded(
        &mut self,
        kernel: &Kernel<'_>,
        function: &Function<'_>,
        mut selection: Selection<'_>,
    ) -> Result<(), Error> {
        let chip = self.chip(function);
        let (budget, code) = (budget(chip, selection.called), &mut selection.code);
        debug_assert!(
            code.insts().iter().map(Instruction::weight).sum::<usize>()
                <= lower::bound(kernel, &self.target.capabilities(Format::Cubin)).weight,
            "selection has outgrown the size bound"
        );
        let mut frame = Frame::new(self.target, budget, function.private_bytes);
        let folding = allocate_folded(chip, code, selection.registers, budget, &mut frame)?;
        let subroutines = Subroutines::new(selection.called, frame.registers(folding.used));
        let labels = code.take_table(code.labels as usize, 0)?;
        let steps = Cautious { chip, folded: code.insts(), folding, frame: &frame, subroutines };
        let resources = resources(function, code, &frame, subroutines);
        self.write(kernel, &Program::lay_out(steps, labels)?, resources);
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
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let selection = select::select(kernel, function, self.target, attempt.effort, &mut arena)?;
        if attempt.effort == Effort::Plain {
            return self.add_folded(kernel, function, selection);
        }
        let Selection { mut code, registers, called } = selection;
        let chip = self.chip(function);
        let budget = budget(chip, called);
        let mut frame = Frame::new(self.target, budget, function.private_bytes);
        let used = machine::schedule_and_allocate(chip, &mut code, registers, budget, &mut frame)?;
        frame.set_up(&mut code)?;
        let subroutines = Subroutines::new(called, frame.registers(used));
        subroutines.append(&mut code)?;
        let controls = hazards::resolve(&mut code, subroutines.registers())?;
        let labels = code.take_table(code.labels as usize, 0)?;
        let program = Program::lay_out((code.insts(), controls), labels)?;
        attempt.check_length(program.instructions() as usize)?;
        self.write(kernel, &program, resources(function, &code, &frame, subroutines));
        Ok(())
    }

    fn finish(self) -> Result<&'a [u8], Error> {
        self.writer.finish()
    }
}

/// The registers that may be allocated. Subroutines keep some for themselves.
fn budget(Nvidia(occupancy): Nvidia, called: u8) -> PerClass {
    let general = occupancy.registers_for(1);
    match called != 0 {
        true => [PREDICATES - 1, DESCRIPTOR.value, (general - subroutines::WINDOW) & !1, 0],
        false => [PREDICATES, DESCRIPTOR.value, general, 0],
    }
}

fn resources(
    function: &Function<'_>,
    code: &Code<'_>,
    frame: &Frame,
    subroutines: Subroutines,
) -> Resources {
    Resources {
        registers: subroutines.registers() + HIDDEN_REGISTERS,
        shared_bytes: function.shared_bytes,
        stack_bytes: frame.stack_bytes(),
        declared_shared_bytes: crate::limits::declared_shared_bytes(
            crate::Vendor::Nvidia,
            function,
        )
        .unwrap_or(0),
        barriers: code
            .insts()
            .iter()
            .filter_map(Inst::barrier)
            .map(|[number, _]| number + 1)
            .max()
            .unwrap_or(0),
    }
}
