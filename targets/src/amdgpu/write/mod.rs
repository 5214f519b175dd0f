//! The three forms of finished code: a code object, an assembly listing and LLVM's MIR.

mod elf;
mod listing;
mod metadata;
mod mir;
mod object;

pub(crate) use listing::Listing;
pub(crate) use mir::Mir;
pub(crate) use object::Object;

use super::machine::{Code, Resources};
use crate::Target;
use crate::output::Output;
use scopegen_core::Error;
use scopegen_core::ir::Kernel;

/// With a chip's name after it, the target of a code object.
const TRIPLE: &str = "amdgcn-amd-amdhsa--";
/// After a kernel's name, the symbol of its descriptor.
const DESCRIPTOR_SUFFIX: &str = ".kd";
/// Of each kernel's code.
const ENTRY_ALIGNMENT: usize = 256;
/// Instructions are fetched ahead, so the code ends with this much filler after a whole cache line.
const END_PADDING: usize = 1024;
const CACHE_LINE: usize = 64;

/// A module being written in one form.
pub(crate) trait Writer<'output> {
    /// The most bytes for one instruction of a kernel.
    const PER_INSTRUCTION: usize;

    /// The most bytes for a module with this kernel alone, apart from its instructions.
    fn frame_bound(kernel: &Kernel<'_>) -> usize;

    fn begin(kernels: &[Kernel<'_>], target: Target, out: Output<'output>) -> Self;

    /// Adds the next of the kernels.
    fn add(&mut self, kernel: &Kernel<'_>, code: &Code<'_>, resources: Resources);

    fn finish(self) -> Result<&'output [u8], Error>;
}

/// Writes at `cursor` and advances it, leaving `out` where it was.
#[inline]
fn write_at<T>(
    out: &mut Output<'_>,
    cursor: &mut usize,
    write: impl FnOnce(&mut Output<'_>) -> T,
) -> T {
    let end = out.seek(*cursor);
    let result = write(out);
    *cursor = out.seek(end);
    result
}
