//! The finished code as LLVM's machine IR, for its verifier and its wait and hazard passes to judge.

use super::Finished;
use crate::Target;
use crate::amdgpu::cdna::mir;
use crate::amdgpu::machine::{Inst, Op};
use crate::output::Output;
use scopegen_core::Error;
use scopegen_core::ir::Kernel;

pub(super) struct Mir<'a>(Output<'a>);

impl<'a> Mir<'a> {
    pub(super) const PER_INSTRUCTION: usize = mir::MOST_BYTES;

    pub(super) fn frame_bound(kernel: &Kernel<'_>) -> usize {
        256 + 2 * kernel.name().len()
    }

    pub(super) fn begin(kernels: &[Kernel<'_>], target: Target, mut out: Output<'a>) -> Self {
        out.text("--- |\n  target triple = \"amdgcn-amd-amdhsa\"\n");
        for kernel in kernels {
            out.text("  define amdgpu_kernel void @")
                .text(kernel.name())
                .text("() #0 { ret void }\n");
        }
        out.text("  attributes #0 = { \"target-cpu\"=\"").text(target.name()).text("\" }\n...\n");
        Self(out)
    }

    /// A label's block has its number. The other blocks count on from the last label.
    pub(super) fn add(&mut self, kernel: &Kernel<'_>, code: &dyn Finished) {
        let out = self.0.text("---\nname: '").text(kernel.name());
        out.text("'\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n");
        let mut unlabelled = code.labels()..;
        let mut begin_block = |out: &mut Output<'_>, label: Option<u32>| {
            let number = label.or_else(|| unlabelled.next()).unwrap_or_default();
            out.text("  bb.").decimal(number).text(":\n");
        };
        // The entry block may not be a branch's target.
        begin_block(out, None);
        let mut has_ended = false;
        let mut print = |inst: &Inst| {
            if let Some(label) = inst.marks() {
                begin_block(out, Some(label.0));
                has_ended = false;
                return;
            }
            if inst.op == Op::S_SETPC_B64 {
                begin_block(out, None);
                out.text("    successors: %bb.").decimal(inst.uses[2].value).text("\n");
            } else if has_ended {
                begin_block(out, None);
            }
            mir::print(out, inst);
            has_ended = inst.target().is_some() || !inst.falls_through();
        };
        code.each_run(&mut |insts| insts.iter().for_each(&mut print));
        out.text("...\n");
    }

    pub(super) fn finish(self) -> Result<&'a [u8], Error> {
        self.0.finish()
    }
}
