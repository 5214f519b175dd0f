//! The AMD back end: SSA to a finished code object.
//!
//! All passes work on one [`machine::Code`], in the workspace that lowering left. The upper half
//! selects instructions and allocates their registers. It hands over:
//!
//! - physical registers only, and no `COPY`. Vector operations are in their general form, with masks
//!   and carries as explicit operands, and each ALU instruction passes [`cdna::is_encodable`];
//! - labels and branches in any arrangement, with `S_ENDPGM` on every way out. `scc` is not live
//!   across a branch, since a long one overwrites it;
//! - no padding, and only those waits that the kernel or the memory model asks for.
//!
//! The lower half, [`finish`], makes that safe to run. With the [plain](Effort::Plain) effort the code
//! is handed over folded instead, and [`cdna::cautious`] does both jobs as it is written.

mod bound;
mod cdna;
mod machine;
mod select;
#[cfg(test)]
pub(crate) mod tests;
mod write;

pub(crate) use bound::size_bound;

use crate::compile::{Attempt, BackEnd, Effort};
use crate::machine::Instruction;
use crate::machine::allocate::allocate_folded;
use crate::output::Output;
use crate::{Format, Target};
use machine::{Amd, Budget, Code, Frame, Resources};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::Function;
use scopegen_core::{Error, lower};
use select::Selection;
use write::Writer;

/// A module being written.
pub(crate) struct Module<'a> {
    writer: Writer<'a>,
    target: Target,
}

impl<'a> Module<'a> {
    /// `kernels` are those that will be added.
    pub(crate) fn begin(
        kernels: &[Kernel<'_>],
        target: Target,
        format: Format,
        out: Output<'a>,
    ) -> Self {
        Self { writer: Writer::begin(kernels, target, format, out), target }
    }

    #[cold]
    #[inline(never)]
    fn add_folded(
        &mut self,
        kernel: &Kernel<'_>,
        code: &mut Code<'_>,
        registers: u32,
        budget: Budget,
        mut resources: Resources,
    ) -> Result<(), Error> {
        debug_assert!(
            code.insts().iter().map(Instruction::weight).sum::<usize>()
                <= lower::bound(kernel, &self.target.capabilities(Format::Native)).weight,
            "selection has outgrown the size bound"
        );
        let mut frame = Frame::new(budget, resources.scratch_bytes, self.target);
        let folding = allocate_folded(Amd, code, registers, budget.per_class(), &mut frame)?;
        frame.count(folding.used, &mut resources)?;
        let code = cdna::Cautious::new(code, folding, &frame, &mut resources, self.target)?;
        self.writer.add(kernel, &code, resources);
        Ok(())
    }
}

impl<'a> BackEnd<'a> for Module<'a> {
    const EFFORTS: &'static [Effort] = &Effort::ALL;

    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        attempt: Attempt,
    ) -> Result<(), Error> {
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let budget = cdna::registers::budget(kernel.block_size());

        let Selection { mut code, registers, inputs } =
            select::select(kernel, function, &mut arena)?;
        let mut resources = Resources {
            sgprs: 0,
            vgprs: 0,
            lds_bytes: crate::limits::declared_shared_bytes(crate::Vendor::Amd, function)
                .unwrap_or(0),
            scratch_bytes: function.private_bytes,
            inputs,
        };
        if attempt.effort == Effort::Plain {
            return self.add_folded(kernel, &mut code, registers, budget, resources);
        }
        schedule_and_allocate(&mut code, registers, budget, &mut resources, self.target)?;
        finish(&mut code, &mut resources, self.target)?;
        attempt.check_length(code.len)?;
        self.writer.add(kernel, &code, resources);
        Ok(())
    }

    fn finish(self) -> Result<&'a [u8], Error> {
        self.writer.finish()
    }
}

fn schedule_and_allocate(
    code: &mut Code<'_>,
    registers: u32,
    budget: Budget,
    resources: &mut Resources,
    target: Target,
) -> Result<(), Error> {
    let mut frame = Frame::new(budget, resources.scratch_bytes, target);
    let used = crate::machine::schedule_and_allocate(
        Amd,
        code,
        registers,
        budget.per_class(),
        &mut frame,
    )?;
    frame.count(used, resources)
}

fn finish(code: &mut Code<'_>, resources: &mut Resources, target: Target) -> Result<(), Error> {
    cdna::shrink(code)?;
    cdna::insert_waits(code, resources.vgprs)?;
    cdna::pad_hazards(code, target)?;
    cdna::resolve_branches(code, resources)
}
