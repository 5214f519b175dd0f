//! That no instruction outgrows the size bound, when all its operands are spilled.

use super::{Program, repeat};
use crate::amdgpu::cdna::cautious::Growth;
use crate::amdgpu::cdna::encode;
use crate::amdgpu::machine::{Budget, Encoding, File, Inst, Op, Operand};
use crate::amdgpu::tests::random::{Generator, operations};
use crate::machine::Instruction;
use std::vec::Vec;

const BUDGET: Budget = Budget { sgprs: 32, vgprs: 64 };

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

/// The instructions and bytes that one like `model` becomes, among values that leave it no registers.
fn growth(mut model: Inst, is_far: bool) -> [usize; 2] {
    let mut program = Program { far_homes: is_far, ..Program::default() };
    // Without weights, what lives longest is spilled. The widest get the first homes.
    let cold = if is_far { 32 } else { 0 };
    let mut spilled: Vec<_> = (0..cold).map(|_| written(&mut program, File::Scalar, 8)).collect();
    let files = [(File::Scalar, BUDGET.sgprs), (File::Vector, BUDGET.vgprs)];
    let hot = files.into_iter().flat_map(|(file, count)| (0..count).map(move |_| file));
    let hot: Vec<_> = hot.map(|file| written(&mut program, file, 1)).collect();
    let original = model;
    for (index, operand) in model.defs.iter_mut().chain(&mut model.uses).enumerate() {
        if operand.is_vgpr() || operand.is_sgpr() && operand.value < Operand::VCC.value {
            let file = if operand.is_vgpr() { File::Vector } else { File::Scalar };
            // A scalar that is read twice must stay one.
            let mut earlier = original.uses.iter().take(index.saturating_sub(original.defs.len()));
            if !earlier.any(|it| it.is_sgpr() && it.overlaps(*operand)) || !original.row().is_valu()
            {
                spilled.push(written(&mut program, file, operand.width));
            }
            let last = spilled.iter().rfind(|it| it.class() == file.class()).unwrap();
            *operand = last.with_modifiers(operand.modifiers);
        }
    }
    let marks = [program.label(), program.label()].map(Inst::label);
    program.insts.extend([marks[0], model, marks[1]]);
    repeat(&mut program, |program| read(program, &hot));
    read(&mut program, &spilled);

    let insts = program.plain(BUDGET).insts;
    let between = insts.split(|it| marks.contains(it)).nth(1).unwrap();
    [between.len(), between.iter().map(encode::size).sum()].map(|it| it.div_ceil(model.weight()))
}

#[test]
fn an_instruction_whose_operands_are_all_spilled_stays_within_the_size_bound() {
    let mut random = Generator { rng: fastrand::Rng::with_seed(0), registers: 64 };
    let is_selected = |op: &Op| op.row().encoding != Encoding::Sopk && *op != Op::V_WRITELANE_B32;
    let operations = operations().into_iter().filter(is_selected).flat_map(|op| [op; 4]);
    let copies = [1, 2, 4].into_iter().flat_map(|width| {
        let files = [Operand::sgpr(0, width), Operand::vgpr(0, width)];
        files.into_iter().flat_map(move |to| files.map(|from| Inst::new(Op::COPY, [to], [from])))
    });
    let models: Vec<_> = operations.map(|op| random.instruction(op)).chain(copies).collect();
    for (is_far, Growth { instructions, bytes }) in [(false, Growth::NEAR), (true, Growth::FAR)] {
        let growths: Vec<_> = models.iter().map(|it| (growth(*it, is_far), it.op)).collect();
        for (measure, allowed) in [instructions, bytes].into_iter().enumerate() {
            let (most, op) = growths.iter().max_by_key(|it| it.0[measure]).unwrap();
            let most = most[measure];
            assert!((allowed * 3 / 4..=allowed).contains(&most), "{op:?}: {most} of {allowed}");
        }
    }
}
