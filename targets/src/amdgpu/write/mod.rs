//! The three forms of finished code: a code object, an assembly listing and LLVM's MIR.

mod elf;
mod listing;
mod metadata;
mod mir;
mod object;

use super::machine::{Code, Inst, Resources};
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

/// A kernel's instructions, ready to be written.
pub(super) trait Finished {
    /// One more than the highest label.
    fn labels(&self) -> u32;
    /// Gives `each` all of them, in order.
    fn each_run(&self, each: &mut dyn FnMut(&[Inst]));
}

impl Finished for Code<'_> {
    fn labels(&self) -> u32 {
        self.labels
    }

    fn each_run(&self, each: &mut dyn FnMut(&[Inst])) {
        each(self.insts());
    }
}

/// A module being written in one form.
pub(super) struct Writer<'a>(Form<'a>);

#[allow(clippy::large_enum_variant, reason = "there is one, and no heap to put it on")]
enum Form<'a> {
    Object(Object<'a>),
    Listing(Listing<'a>),
    Mir(Mir<'a>),
}

impl<'a> Writer<'a> {
    /// The most bytes of a module with this kernel alone, whose `insts` take `bytes` when encoded.
    pub(super) fn bound(kernel: &Kernel<'_>, insts: usize, bytes: usize, format: Format) -> usize {
        let lines = |each| insts.saturating_mul(each);
        let (frame, code) = match format {
            Format::Assembly => (Listing::frame_bound(kernel), lines(Listing::PER_INSTRUCTION)),
            Format::Mir => (Mir::frame_bound(kernel), lines(Mir::PER_INSTRUCTION)),
            _ => (Object::frame_bound(kernel), bytes),
        };
        code.saturating_add(frame)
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
    pub(super) fn add(&mut self, kernel: &Kernel<'_>, code: &dyn Finished, resources: Resources) {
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
