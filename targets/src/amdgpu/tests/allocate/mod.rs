//! Allocated code must give each instruction the values that the virtual code does. The checker
//! proves it, and a run of both on a wave of 64 lanes judges the checker's model of lanes.

mod growth;
mod kernels;
mod machine;
mod program;
mod random;
mod steps;

pub(crate) use kernels::{BODIES, crowded};
pub(crate) use machine::run;
pub(crate) use program::{FULL, PRIVATE_BYTES, Pass, Program};
pub(crate) use random::random;

use crate::amdgpu::cdna::registers;
use crate::amdgpu::machine::{Budget, File, Inst, Op, Operand, Resources};
use crate::machine::tests::checker::check;
use scopegen_core::{Buffer, ErrorKind};
use std::string::String;
use std::vec::Vec;

const TIGHT: Budget = Budget { sgprs: 32, vgprs: 32 };

fn agree(program: &Program, allocated: &Program, resources: Resources, seed: u32) -> bool {
    run(&program.insts, seed, None) == run(&allocated.insts, seed, Some((resources, PRIVATE_BYTES)))
}

fn prove(program: &Program, allocated: &Program) -> Result<(), String> {
    check(&steps::steps(&program.insts, None), &steps::steps(&allocated.insts, Some(PRIVATE_BYTES)))
}

fn checked(program: &Program, budget: Budget, seed: u32) -> (Program, Resources) {
    checked_after(Pass::Allocate, program, budget, seed)
}

fn checked_after(pass: Pass, program: &Program, budget: Budget, seed: u32) -> (Program, Resources) {
    // A proof takes time and memory as the square of the registers.
    const LONGEST_PROVED: usize = 5000;
    let (allocated, resources) = program.pass(pass, budget);
    assert!(resources.sgprs <= budget.sgprs && resources.vgprs <= budget.vgprs);
    assert!(agree(program, &allocated, resources, seed), "seed {seed}");
    if program.insts.len() <= LONGEST_PROVED {
        prove(program, &allocated).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
    (allocated, resources)
}

fn moves(program: &Program) -> usize {
    [Op::V_MOV_B32, Op::V_MOV_B64, Op::S_MOV_B32, Op::S_MOV_B64]
        .map(|op| program.count(op))
        .iter()
        .sum()
}

#[test]
fn random_programs_keep_their_values() {
    for seed in 0..1500 {
        checked(&random(seed, 10 + seed % 60, 1 + seed % 7), FULL, seed);
    }
}

#[test]
fn random_programs_keep_their_values_when_they_spill() {
    let spills = (0..300).map(|seed| checked(&random(seed, 120, 1 + seed % 4), TIGHT, seed).0);
    let both = spills
        .filter(|it| it.count(Op::SCRATCH_STORE_DWORD) > 0 && it.count(Op::V_WRITELANE_B32) > 20);
    assert!(both.count() > 150);
}

#[test]
fn folded_code_keeps_its_values() {
    let sizes = (0..120).map(|seed| (seed, 120)).chain([(120, 4000)]);
    let spills = sizes.map(|(seed, size)| {
        let budget = if seed % 4 == 1 { FULL } else { TIGHT };
        checked_after(Pass::Fold, &random(seed, size, 1 + seed % 4), budget, seed).0
    });
    assert!((60..=91).contains(&spills.filter(|it| it.count(Op::SCRATCH_STORE_DWORD) > 0).count()));
}

#[test]
fn scalars_go_on_to_scratch_and_offsets_pass_the_immediate() {
    for seed in 0..3 {
        let (allocated, resources) = checked(&random(seed, 4000, 1), TIGHT, seed);
        let page = Operand::vgpr(TIGHT.vgprs - 1, 1);
        assert!(
            allocated.insts.iter().any(|it| it.op == Op::V_WRITELANE_B32 && it.defs[0] == page)
        );
        assert!(resources.scratch_bytes > 4096);
    }
}

#[test]
fn both_judges_see_a_lost_move_or_spill() {
    for op in [Op::V_MOV_B32, Op::SCRATCH_STORE_DWORD, Op::SCRATCH_LOAD_DWORDX2] {
        let program = random(1, 200, 1);
        let (mut allocated, resources) = checked(&program, TIGHT, 1);
        allocated.insts.retain(|inst| inst.op != op);
        assert!(!agree(&program, &allocated, resources, 1), "{op:?}");
        assert!(prove(&program, &allocated).is_err(), "{op:?}");
    }
}

#[test]
fn the_checker_sees_a_move_that_misses_lanes_that_are_off() {
    let mut program = Program::default();
    let value = program.value(Op::V_NOT_B32, [Operand::vgpr(0, 1)]);
    program.guarded(Operand::sgpr(0, 2), |code| _ = code.add(Op::DS_WRITE_B32, [], [value, value]));
    program.add(Op::DS_WRITE_B32, [], [value, value]);
    let (allocated, _) = checked(&program, FULL, 0);
    for (position, is_right) in [(1, true), (2, false), (4, true)] {
        let (mut moved, other) = (allocated.clone(), Operand::vgpr(9, 1));
        let register = core::mem::replace(&mut moved.insts[4].uses[1], other);
        moved.insts.insert(position, Inst::new(Op::V_MOV_B32, [other], [register]));
        assert_eq!(prove(&program, &moved).is_ok(), is_right, "{position}");
    }
}

/// A loop of three trips round `body`.
fn repeat(program: &mut Program, body: impl FnOnce(&mut Program)) {
    let (head, trips) = (program.label(), program.value(Op::S_NOT_B32, [Operand::ZERO]));
    program.add(Op::S_SUB_U32, [trips], [Operand::constant(2), Operand::ZERO]);
    program.insts.push(Inst::label(head));
    body(program);
    let read = program.copy(File::Scalar, trips);
    let next = program.value(Op::S_SUB_U32, [read, Operand::constant(1)]);
    program.add(Op::COPY, [trips], [next]);
    program.insts.push(Inst::branch(Op::S_CBRANCH_SCC0, head));
}

#[test]
fn a_matrix_accumulates_in_place_through_scalar_variables() {
    let mut program = Program::default();
    let thread = program.copy(File::Vector, Operand::vgpr(0, 1));
    let variables = [(); 4].map(|()| {
        let (variable, start) =
            (program.undefined(File::Vector, 1), program.value(Op::V_NOT_B32, [thread]));
        program.add(Op::COPY, [variable], [start]);
        variable
    });
    repeat(&mut program, |program| {
        let reads = variables.map(|variable| program.copy(File::Vector, variable));
        let [a, b] = [(); 2].map(|()| program.value(Op::DS_READ_B64, [thread]));
        let tuple = program.undefined(File::Vector, 4);
        (0..)
            .zip(reads)
            .for_each(|(part, read)| _ = program.add(Op::COPY, [tuple.part(part, 1)], [read]));
        let sum = program.value(Op::V_MFMA_F32_16X16X16_F16, [a, b, tuple]);
        let parts = [0, 1, 2, 3].map(|part| program.copy(File::Vector, sum.part(part, 1)));
        variables
            .into_iter()
            .zip(parts)
            .for_each(|(to, from)| _ = program.add(Op::COPY, [to], [from]));
    });
    variables.into_iter().for_each(|it| _ = program.add(Op::DS_WRITE_B32, [], [thread, it]));
    let (allocated, resources) = checked(&program, FULL, 0);
    assert_eq!((moves(&allocated), resources.vgprs), (0, 10));
}

#[test]
fn short_masks_take_vcc_and_an_addend_takes_the_result() {
    let mut program = Program::default();
    let mut value = program.copy(File::Vector, Operand::vgpr(0, 1));
    let thread = value;
    for _ in 0..3 {
        let mask = program.value(Op::V_CMP_LT_U32, [thread, value]);
        let [chosen, other] =
            [(); 2].map(|()| program.value(Op::V_CNDMASK_B32, [thread, value, mask]));
        value = program.value(Op::V_FMA_F32, [chosen, thread, other]);
    }
    for inst in checked(&program, FULL, 0).0.insts {
        assert!(inst.op != Op::V_CMP_LT_U32 || inst.defs[0] == Operand::VCC, "{inst:?}");
        assert!(inst.op != Op::V_FMA_F32 || inst.defs[0] == inst.uses[2], "{inst:?}");
    }
}

#[test]
fn a_run_of_loads_overwrites_none_of_its_sources() {
    let mut program = Program::default();
    let base = program.copy(File::Scalar, Operand::sgpr(0, 2));
    let offsets = [(); 5].map(|()| program.value(Op::S_NOT_B32, [Operand::ZERO]));
    offsets.into_iter().for_each(|offset| _ = program.value(Op::S_LOAD_DWORD, [base, offset]));
    let loads = &checked(&program, FULL, 0).0.insts[5..];
    let mut sources = loads.iter().flat_map(|load| load.uses);
    assert!(sources.all(|source| loads.iter().all(|load| !load.defs[0].overlaps(source))));
}

/// Holds `count` vectors at once, and the thread's number.
fn holding(program: &mut Program, count: u32) {
    let thread = program.copy(File::Vector, Operand::vgpr(0, 1));
    let values: Vec<_> = (0..count).map(|_| program.value(Op::V_NOT_B32, [thread])).collect();
    values.into_iter().for_each(|it| _ = program.add(Op::DS_WRITE_B32, [], [thread, it]));
}

#[test]
fn the_block_size_limits_the_vector_registers() {
    for (block, limit) in
        [([64, 1, 1], 256), ([32, 16, 1], 256), ([513, 1, 1], 168), ([16, 8, 8], 128)]
    {
        for (count, spills) in [(limit - 1, false), (limit, true)] {
            let mut program = Program::default();
            holding(&mut program, count);
            let (_, resources) = checked(&program, registers::budget(block), 0);
            assert_eq!((resources.vgprs, resources.scratch_bytes > PRIVATE_BYTES), (limit, spills));
        }
    }
}

#[test]
fn a_value_in_constant_use_is_not_the_one_to_spill() {
    let mut program = Program::default();
    holding(&mut program, 100);
    let (allocated, _) = checked(&program, TIGHT, 0);
    let spilled = allocated.count(Op::SCRATCH_STORE_DWORD);
    assert!(spilled > 0 && allocated.count(Op::SCRATCH_LOAD_DWORD) == spilled);
}

#[test]
fn homes_are_reused() {
    let mut program = Program::default();
    (0..20).for_each(|_| holding(&mut program, 100));
    assert!(checked(&program, TIGHT, 0).1.scratch_bytes < 2 * 4 * 100);
}

#[test]
fn homes_are_found_among_many_that_are_taken() {
    let mut program = Program::default();
    let thread = program.copy(File::Vector, Operand::vgpr(0, 1));
    let kept: Vec<_> = (0..2000).map(|_| program.value(Op::V_NOT_B32, [thread])).collect();
    (0..40).for_each(|_| holding(&mut program, 100));
    kept.into_iter().for_each(|it| _ = program.add(Op::DS_WRITE_B32, [], [thread, it]));
    assert!(checked(&program, TIGHT, 0).1.scratch_bytes <= 4 * (2000 + 100));
}

#[test]
fn spills_past_the_scratch_memory_are_an_error() {
    let mut program = Program::default();
    holding(&mut program, 33_000);
    let error = program.try_pass(Pass::Allocate, TIGHT, 400_000).map(|_| ()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ExceedsTarget { available: 131_056, .. }), "{error}");
}

#[test]
fn a_small_buffer_is_an_error_and_any_other_gives_the_same_code() {
    let program = random(3, 100, 1);
    let expected = program.pass(Pass::ScheduleAndAllocate, TIGHT).0.insts;
    for rows in (0..4000).step_by(7) {
        match program.try_pass(Pass::ScheduleAndAllocate, TIGHT, rows) {
            Ok((allocated, _)) => assert!(rows > 0 && allocated.insts == expected),
            Err(error) => assert!(error.full_buffer() == Some(Buffer::Workspace) && rows < 3900),
        }
    }
}
