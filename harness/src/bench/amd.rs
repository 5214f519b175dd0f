//! Our AMD back end beside LLVM, which gets the same kernel from the `llvm` back end.

use super::timing::{LENGTHY, thread_time};
use super::{Error, Row};
use crate::amd::{self, CodeSize};
use crate::kernels;
use scopegen::ir::Kernel;
use scopegen::{Format, Target};
use scopegen_runtime::Via;
use scopegen_runtime::heap::Compiler;
use scopegen_runtime::tools::{FileType, Llvm};

/// Loads LLVM and gets its start-up costs out of the way, or says why it is absent.
pub(super) fn start_llvm(target: Target) -> Result<&'static Llvm, String> {
    let llvm = Llvm::get()?;
    let case = kernels::GELU.case();
    amd::listing(&[case.kernel.kernel()], target, Via::Llvm).map_err(|error| error.to_string())?;
    Ok(llvm)
}

pub(super) fn measure(
    kernel: &Kernel<'_>,
    target: Target,
    llvm: Option<&Llvm>,
    row: &mut Row,
) -> Result<(), Error> {
    row.code = Some(code_size(kernel, target, Via::Native)?);
    let Some(llvm) = llvm else { return Ok(()) };
    // This also warms the caches for the timed runs.
    row.llvm_code = row.note(code_size(kernel, target, Via::Llvm).map_err(|it| it.to_string()));
    if row.llvm_code.is_some() {
        let ir = Compiler::new(Format::LlvmIr).compile(kernel, target)?;
        row.llvm_to_object = row.note(LENGTHY.median(|| {
            let mut module = llvm.parse(&ir, target)?;
            let start = thread_time();
            module.compile(FileType::Object).map(|_| thread_time() - start)
        }));
    }
    Ok(())
}

fn code_size(kernel: &Kernel<'_>, target: Target, via: Via) -> Result<CodeSize, Error> {
    let listing = amd::listing(&[*kernel], target, via)?;
    Ok(CodeSize::of(&listing).ok_or("its listing has no register count")?)
}
