//! Tests of the passes. Those that need nvdisasm are ignored unless asked for, and find it by the
//! variable `SCOPEGEN_NVDISASM`. What the code computes is tested by the harness.

mod allocation;
mod hopper;
mod kernels;
mod modules;
mod table;
mod tuning;

use super::isa::Inst;
use super::select::select;
use crate::compile::{Effort, to_ssa};
use crate::machine::Instruction;
use crate::{Format, Target, size_bound_as};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower;
use scopegen_core::optimise::Passes;
use std::process::Command;
use std::string::String;
use std::vec;
use std::vec::Vec;

fn hopper() -> Target {
    "sm_90a".parse().unwrap()
}

/// A kernel before allocation.
struct Selected {
    insts: Vec<Inst>,
    registers: u32,
    labels: u32,
}

fn selected(kernel: &Kernel<'_>, effort: Effort) -> Selected {
    let passes = if effort == Effort::Plain { Passes::NONE } else { Passes::ALL };
    let mut workspace = vec![0; 4 * size_bound_as(&[*kernel], hopper(), Format::Cubin).workspace];
    let mut function =
        to_ssa(kernel, (hopper(), Format::Cubin), passes, false, &mut workspace).unwrap();
    let mut arena = Arena::new(core::mem::take(&mut function.spare));
    let it = select(kernel, &function, hopper(), effort, true, &mut arena).unwrap();
    Selected { insts: it.code.insts().to_vec(), registers: it.registers, labels: it.code.labels }
}

/// The weight that the plain effort selects, and what the size bound allows.
pub(crate) fn weight(kernel: &Kernel<'_>) -> [usize; 2] {
    let weight = selected(kernel, Effort::Plain).insts.iter().map(Instruction::weight).sum();
    [weight, lower::bound(kernel, &hopper().capabilities(Format::Cubin)).weight]
}

/// The instructions that nvdisasm finds in a file, of which it must have no complaint.
fn disassemble(bytes: &[u8], options: &[&str]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let program = std::env::var_os("SCOPEGEN_NVDISASM").expect("SCOPEGEN_NVDISASM names nvdisasm");
    let output = Command::new(program).args(options).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    instructions(&String::from_utf8(output.stdout).unwrap())
}

/// Those of a listing, with single spaces.
fn instructions(listing: &str) -> Vec<String> {
    let texts = listing.lines().filter_map(|line| line.split_once("*/")?.1.split_once(';'));
    texts.map(|(text, _)| spaced(text)).collect()
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
