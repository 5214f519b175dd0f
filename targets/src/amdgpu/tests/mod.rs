//! The late passes and the writers, on machine code that is written here.

extern crate std;

mod allocate;
mod judge;
mod judged;
mod passes;
mod random;
mod schedule;

use super::machine::{Code, Inputs, Inst, Label, Op, Operand, Resources};
use super::write::Writer;
use crate::amdgpu::cdna::{Wait, registers};
use crate::compile::to_ssa;
use crate::output::Output;
use crate::{Format, Target};
use allocate::Program;
use judge::Forms;
use scopegen_core::arena::Arena;
use scopegen_core::ir::{Elem, Kernel, KernelBuilder};
use scopegen_core::optimise::Passes;
use scopegen_core::text;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

const RESOURCES: Resources = Resources {
    sgprs: registers::SGPRS,
    vgprs: registers::VGPRS,
    lds_bytes: 0,
    scratch_bytes: 0,
    inputs: Inputs::ARGUMENTS,
};

fn chips() -> [Target; 2] {
    ["gfx942", "gfx950"].map(|name| name.parse().unwrap())
}

/// What selection makes of a kernel whose lines end in `;`, if it is valid.
fn selected(source: &str, passes: Passes) -> Option<Program> {
    let source = source.replace(';', "\n");
    let mut storage = vec![0; text::storage_bound(&source)];
    let kernel =
        text::parse(&source, &mut storage, &mut vec![0; text::workspace_bound(&source)]).ok()?;
    Some(select(&kernel, passes))
}

pub(crate) fn select(kernel: &Kernel<'_>, passes: Passes) -> Program {
    let mut workspace = vec![0; crate::size_bound(&[*kernel], chips()[0]).workspace];
    let mut function =
        to_ssa(kernel, (chips()[0], crate::Format::Native), passes, false, &mut workspace).unwrap();
    let mut arena = Arena::new(core::mem::take(&mut function.spare));
    let selection = super::select::select(kernel, &function, &mut arena).unwrap();
    Program::of(&selection.code, selection.registers)
}

/// A kernel after the late passes.
pub(crate) struct Finished {
    name: String,
    insts: Vec<Inst>,
    labels: u32,
    resources: Resources,
}

impl Finished {
    /// Adds the `s_endpgm`.
    fn new(name: &str, insts: &[Inst], mut resources: Resources, target: Target) -> Self {
        let labels = insts.iter().filter_map(Inst::marks).map(|it| it.0 + 1).max().unwrap_or(0);
        let (end, len) = (Inst::new(Op::S_ENDPGM, [], []), insts.len() + 1);
        let mut buffer = insts.to_vec();
        // Each may get a wait and padding, a branch may become six, and a label has tables.
        buffer.resize(8 * len + 16 * labels as usize + 16, end);
        let mut code = Code { buffer: &mut buffer, len, labels };
        super::finish(&mut code, &mut resources, target).unwrap();
        Self { name: name.into(), insts: code.insts().to_vec(), labels: code.labels, resources }
    }
}

fn forms(kernels: &[Finished], target: Target) -> Forms {
    let mut storage = vec![[0; 1024]; kernels.len()];
    let signature = |(kernel, storage): (&Finished, _)| {
        let s = KernelBuilder::new(&kernel.name, <[u8; _]>::as_mut_slice(storage));
        s.output_tensor("out", Elem::F32, kernel.name.len() as u8 % 9);
        s.scalar("scalar", Elem::U8);
        s.finish().unwrap()
    };
    let signatures: Vec<_> = kernels.iter().zip(&mut storage).map(signature).collect();
    let pairs = || kernels.iter().zip(&signatures);
    let write = |format| {
        let bound = pairs()
            .map(|(it, kernel)| Writer::bound(kernel, it.insts.len(), 8 * it.insts.len(), format));
        let mut buffer = vec![0xaa; bound.sum()];
        let mut writer = Writer::begin(&signatures, target, format, Output::new(&mut buffer));
        for (Finished { insts, labels, resources, .. }, kernel) in pairs() {
            let code = Code { buffer: &mut insts.clone(), len: insts.len(), labels: *labels };
            writer.add(kernel, &code, *resources);
        }
        writer.finish().unwrap().to_vec()
    };
    let text = |format| String::from_utf8(write(format)).unwrap();
    Forms {
        chip: target.name(),
        object: write(Format::Native),
        listing: text(Format::Assembly),
        mir: text(Format::Mir),
    }
}
