//! That no instruction outgrows the size bound, when all its operands are far out in scratch memory.

use super::{Pass, Program, repeat};
use crate::amdgpu::bound::{ALLOCATED_GROWTH, GROWTH};
use crate::amdgpu::machine::{Budget, Encoding, File, Inst, Op, Operand};
use crate::amdgpu::tests::random::{Generator, operations};
use crate::amdgpu::tests::{Finished, RESOURCES, chips};
use crate::machine::allocate::LOAN_ALLOWANCE;
use std::vec::Vec;

const BUDGET: Budget = Budget { sgprs: 32, vgprs: 64 };
const REPEATS: usize = 3;

/// An offset and a transfer, and then a wait and padding too.
const PER_LENT_REGISTER: [usize; 2] = [2, 4];

fn written(program: &mut Program, file: File, width: u8) -> Operand {
    let whole = program.undefined(file, width);
    let op = if file == File::Vector { Op::V_NOT_B32 } else { Op::S_NOT_B32 };
    (0..width).for_each(|part| _ = program.add(op, [whole.part(part, 1)], [Operand::ZERO]));
    whole
}

fn read(program: &mut Program, values: &[Operand]) {
    for value in values {
        (0..value.width).for_each(|part| _ = program.value(Op::V_NOT_B32, [value.part(part, 1)]));
    }
}

/// What one like `model` becomes, before the late passes and after them, among values that leave it
/// no registers and `cold` further scalars.
fn growth(model: Inst, cold: usize) -> [usize; 2] {
    let mut program = Program { far_homes: true, ..Program::default() };
    let mut spilled: Vec<_> =
        (0..cold / 8).map(|_| written(&mut program, File::Scalar, 8)).collect();
    let files = [(File::Scalar, BUDGET.sgprs), (File::Vector, BUDGET.vgprs)];
    let hot = files.into_iter().flat_map(|(file, count)| (0..count).map(move |_| file));
    let hot: Vec<_> = hot.map(|file| written(&mut program, file, 1)).collect();
    let insts = [model; REPEATS].map(|mut inst| {
        for operand in inst.defs.iter_mut().chain(&mut inst.uses) {
            if operand.is_vgpr() || operand.is_sgpr() && operand.value < Operand::VCC.value {
                let file = if operand.is_vgpr() { File::Vector } else { File::Scalar };
                spilled.push(written(&mut program, file, operand.width));
                *operand = spilled[spilled.len() - 1].with_modifiers(operand.modifiers);
            }
        }
        inst
    });
    // The cache is empty after a loop, and clean before one.
    repeat(&mut program, |_| {});
    program.insts.extend(insts);
    repeat(&mut program, |_| {});
    repeat(&mut program, |program| read(program, &hot));
    read(&mut program, &spilled);
    read(&mut program, &hot);

    let allocated = program.pass(Pass::Allocate, BUDGET).0.insts;
    let between = allocated.split(|it| it.target().is_some()).nth(1).unwrap();
    let between = between.split(|it| it.marks().is_some()).next().unwrap();
    let finished = Finished::new("k", between, RESOURCES, chips()[1]).insts;
    // One starts the next loop, and one ends the program.
    [between.len() - 1, finished.len() - 2].map(|len| len.div_ceil(REPEATS))
}

#[test]
fn an_instruction_whose_operands_are_all_spilled_stays_within_the_size_bound() {
    let mut random = Generator { rng: fastrand::Rng::with_seed(0), registers: 64 };
    let is_selected = |op: &Op| op.row().encoding != Encoding::Sopk;
    let models: Vec<_> =
        operations().into_iter().filter(is_selected).map(|op| random.instruction(op)).collect();
    let growths =
        [0, 200].map(|cold| models.iter().map(|it| growth(*it, cold)).collect::<Vec<_>>());
    for (stage, most) in [ALLOCATED_GROWTH, GROWTH].into_iter().enumerate() {
        let [cheap, paged] =
            growths.each_ref().map(|all| all.iter().map(|it| it[stage]).max().unwrap());
        assert!(cheap + LOAN_ALLOWANCE as usize * PER_LENT_REGISTER[stage] <= most, "{cheap}");
        assert!((most / 2..=most).contains(&paged), "{paged}");
    }
}
