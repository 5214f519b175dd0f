//! The back end for NVIDIA's machine code, *SASS*: SSA to a finished cubin.
//!
//! All passes work on one [`Code`], in the workspace that lowering left. `docs/nvidia.md` has a note
//! on each.

mod bound;
mod description;
mod frame;
mod generation;
mod hazards;
mod isa;
mod select;
mod subroutines;
#[cfg(test)]
mod tests;
mod timing;
mod write;

pub(crate) use bound::size_bound;

use crate::compile::{BackEnd, Effort};
use crate::machine::{self, PerClass};
use crate::output::Output;
use crate::{Counts, Format, Target};
use description::Nvidia;
use frame::Frame;
use generation::{HIDDEN_REGISTERS, PREDICATES};
use isa::{DESCRIPTOR, GENERAL, Op};
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::Function;
use select::Selection;
use write::{Program, Resources, Writer};

type Code<'w> = machine::Code<'w, isa::Inst>;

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
}

impl<'a> BackEnd<'a> for Module<'a, '_> {
    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        _: Effort,
    ) -> Result<(), Error> {
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let Selection { mut code, registers, called } =
            select::select(kernel, function, self.target, &mut arena)?;
        let budget = budget(kernel, called != 0);
        let mut frame = Frame::new(self.target, budget, function.private_bytes);
        let used =
            machine::schedule_and_allocate(Nvidia, &mut code, registers, budget, &mut frame)?;
        let mut used = used[GENERAL.index()].max(frame.registers());
        if let Some(prologue) = frame.prologue() {
            code.insert(prologue.into_iter().map(|inst| (0, inst)))?;
        }
        if called != 0 {
            subroutines::append(&mut code, called, used.next_multiple_of(2))?;
            used = used.next_multiple_of(2) + subroutines::WINDOW;
        }
        let resources = Resources {
            registers: used + HIDDEN_REGISTERS,
            shared_bytes: function.shared_bytes,
            stack_bytes: frame.stack_bytes(),
            has_barrier: code.insts().iter().any(|inst| inst.op == Op::BAR),
        };
        let controls = hazards::resolve(&mut code, used)?;
        let program = Program::lay_out(&mut code, controls)?;
        self.writer.add(kernel, &program, resources);
        self.counts.instructions += u64::from(program.instructions());
        self.counts.registers = self.counts.registers.max(resources.registers);
        Ok(())
    }

    fn finish(self) -> Result<&'a [u8], Error> {
        self.writer.finish()
    }
}

/// The registers that may be allocated. Subroutines keep some for themselves.
fn budget(kernel: &Kernel<'_>, calls: bool) -> PerClass {
    let general = generation::general_registers(kernel.block_size());
    match calls {
        true => [PREDICATES - 1, DESCRIPTOR.value, (general - subroutines::WINDOW) & !1, 0],
        false => [PREDICATES, DESCRIPTOR.value, general, 0],
    }
}
