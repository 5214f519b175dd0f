//! Assembly from which `llvm-mc` makes the same code, descriptors and metadata.

use super::metadata::{self, Yaml};
use super::{CACHE_LINE, END_PADDING, ENTRY_ALIGNMENT, Finished, TRIPLE, write_at};
use crate::Target;
use crate::amdgpu::cdna::{assembly, encode};
use crate::amdgpu::machine::Resources;
use crate::lines::Lines;
use crate::output::Output;
use scopegen_core::Error;
use scopegen_core::ir::Kernel;

pub(super) struct Listing<'a> {
    out: Output<'a>,
    target: Target,
    /// The metadata gathers in this much room at the start, and moves to the end last of all.
    metadata_room: usize,
    metadata_end: usize,
    kernels: u32,
    /// How many sources have been declared.
    files: u32,
}

impl<'a> Listing<'a> {
    pub(super) const PER_INSTRUCTION: usize = assembly::MOST_BYTES;

    pub(super) fn frame_bound(kernel: &Kernel<'_>) -> usize {
        const DIRECTIVES: usize = 1024;
        DIRECTIVES
            + 7 * kernel.name().len()
            + metadata::bound::<Yaml>(core::slice::from_ref(kernel))
    }

    pub(super) fn begin(kernels: &[Kernel<'_>], target: Target, mut out: Output<'a>) -> Self {
        let metadata_room = metadata::bound::<Yaml>(kernels);
        metadata::begin::<Yaml>(&mut out, kernels.len());
        let metadata_end = out.seek(metadata_room);
        out.text("\t.amdgcn_target \"").text(TRIPLE).text(target.name());
        out.text("\"\n\t.amdhsa_code_object_version 5\n");
        Self { out, target, metadata_room, metadata_end, kernels: 0, files: 0 }
    }

    pub(super) fn add(&mut self, kernel: &Kernel<'_>, code: &dyn Finished, resources: Resources) {
        let (out, name) = (&mut self.out, kernel.name());
        let add_metadata = |out: &mut Output<'_>| metadata::add::<Yaml>(out, kernel, resources);
        let descriptor = write_at(out, &mut self.metadata_end, add_metadata);
        out.text("\n\t.text\n\t.globl ").text(name).text("\n\t.protected ").text(name);
        out.text("\n\t.type ").text(name).text(",@function\n\t.p2align ");
        out.decimal(ENTRY_ALIGNMENT.ilog2()).text("\n").text(name).text(":\n");
        let mut lines = Lines::of(kernel).inspect(|lines| {
            self.files += 1;
            lines.declare_file(self.files, out);
        });
        code.each_run(&mut |insts| {
            for inst in insts {
                lines.iter_mut().for_each(|it| it.locate(self.files, inst.origin, out));
                assembly::print(out, inst, self.kernels);
            }
        });
        out.text("\t.size ").text(name).text(", .-").text(name);
        out.text("\n\n\t.rodata\n\t.p2align 6\n\t.amdhsa_kernel ").text(name).text("\n");
        descriptor.print(out);
        out.text("\t.end_amdhsa_kernel\n");
        self.kernels += 1;
    }

    pub(super) fn finish(self) -> Result<&'a [u8], Error> {
        let Self { mut out, target, metadata_room, mut metadata_end, .. } = self;
        out.text("\n\t.text\n\t.p2alignl ").decimal(CACHE_LINE.ilog2());
        out.text(", 0x").hex(encode::FILLER).text("\n\t.fill ").decimal(END_PADDING as u32 / 4);
        out.text(", 4, 0x").hex(encode::FILLER).text("\n\n\t.amdgpu_metadata");
        write_at(&mut out, &mut metadata_end, |out| metadata::finish::<Yaml>(out, target));
        debug_assert!(metadata_end <= metadata_room);
        out.written()?.rotate_left(metadata_room);
        out.seek(out.len() - metadata_room + metadata_end);
        out.text("\t.end_amdgpu_metadata\n");
        out.finish()
    }
}
