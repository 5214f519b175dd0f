//! The three forms of finished code: a code object, an assembly listing and LLVM's MIR.

mod elf;
mod listing;
mod metadata;
mod mir;
mod object;

use super::machine::{Code, Resources};
use crate::machine::elf::write_at;
use crate::output::Output;
use crate::{Format, Target};
use listing::Listing;
use mir::Mir;
use object::Object;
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
pub(super) struct Writer<'a>(Form<'a>);

enum Form<'a> {
    Object(Object<'a>),
    Listing(Listing<'a>),
    Mir(Mir<'a>),
}

impl<'a> Writer<'a> {
    /// The most bytes of a module with this kernel alone.
    pub(super) fn bound(kernel: &Kernel<'_>, insts: usize, format: Format) -> usize {
        let (frame, each) = match format {
            Format::Assembly => (Listing::frame_bound(kernel), Listing::PER_INSTRUCTION),
            Format::Mir => (Mir::frame_bound(kernel), Mir::PER_INSTRUCTION),
            _ => (Object::frame_bound(kernel), Object::PER_INSTRUCTION),
        };
        insts.saturating_mul(each).saturating_add(frame)
    }

    pub(super) fn begin(
        kernels: &[Kernel<'_>],
        target: Target,
        format: Format,
        out: Output<'a>,
    ) -> Self {
        Self(match format {
            Format::Assembly => Form::Listing(Listing::begin(kernels, target, out)),
            Format::Mir => Form::Mir(Mir::begin(kernels, target, out)),
            _ => Form::Object(Object::begin(kernels, target, out)),
        })
    }

    /// Adds the next of the kernels.
    pub(super) fn add(&mut self, kernel: &Kernel<'_>, code: &Code<'_>, resources: Resources) {
        match &mut self.0 {
            Form::Object(object) => object.add(kernel, code, resources),
            Form::Listing(listing) => listing.add(kernel, code, resources),
            Form::Mir(mir) => mir.add(kernel, code),
        }
    }

    pub(super) fn finish(self) -> Result<&'a [u8], Error> {
        match self.0 {
            Form::Object(object) => object.finish(),
            Form::Listing(listing) => listing.finish(),
            Form::Mir(mir) => mir.finish(),
        }
    }
}
