use super::allocate::{FULL, PRIVATE_BYTES, Pass, Program, random, run};
use crate::amdgpu::machine::{Budget, File, Flags, Inst, Op, Operand};
use scopegen_core::AmdScheduleBarrierMask as Mask;
use std::string::String;
use std::vec::Vec;

/// One instruction of each class, with a letter for it and the bits of the masks that name it.
const CLASSES: [(Op, char, u32); 8] = [
    (Op::V_ADD_F32, 'v', 1 | 2),
    (Op::S_MUL_I32, 's', 1 | 4),
    (Op::V_MFMA_F32_16X16X16_F16, 'm', 1 | 8),
    (Op::GLOBAL_LOAD_DWORD, 'L', 16 | 32),
    (Op::GLOBAL_STORE_DWORD, 'S', 16 | 64),
    (Op::DS_READ_B32, 'r', 128 | 256),
    (Op::DS_WRITE_B32, 'w', 128 | 512),
    (Op::V_EXP_F32, 't', 1 | 1024),
];

/// Adds the instruction that `letter` stands for, with `source` among its operands.
fn add(program: &mut Program, letter: char, source: Operand) -> Operand {
    let (op, ..) = CLASSES.into_iter().find(|it| it.1 == letter).unwrap();
    if op.row().defs[0].width() > 0 {
        return program.value(op, [source]);
    }
    program.add(op, [], [source]);
    Operand::NONE
}

fn add_all(program: &mut Program, letters: &str) {
    letters.chars().for_each(|letter| _ = add(program, letter, Operand::ZERO));
}

fn add_groups(program: &mut Program, groups: &[(Mask, u32)], times: usize, sync_id: u32) {
    let barriers =
        groups.iter().map(|(mask, size)| Inst::schedule_group_barrier(*mask, *size, sync_id));
    program.insts.extend(barriers.cycle().take(times * groups.len()));
}

/// The letters of the scheduled instructions, with `|` for a scheduling barrier.
fn order(program: &Program) -> String {
    let letter = |inst: &Inst| match inst.op {
        Op::SCHEDULE_BARRIER => Some('|'),
        op => CLASSES.iter().find(|it| it.0 == op).map(|it| it.1),
    };
    program.scheduled().insts.iter().filter_map(letter).collect()
}

/// A scalar load, which is of no class.
fn slow(program: &mut Program, source: Operand) -> Operand {
    let result = program.register(File::Scalar, 2);
    program.add(Op::S_LOAD_DWORDX2, [result], [source]).flags = Flags::INVARIANT;
    result
}

#[test]
fn exactly_the_classes_of_a_mask_cross_its_barrier() {
    for bits in 0..2048 {
        let barrier = Inst::schedule_barrier(Mask::try_from(bits).unwrap());
        for (op, letter, named_by) in CLASSES {
            let crosses = bits & named_by != 0;
            let (before, after) = (std::format!("{letter}|"), std::format!("|{letter}"));

            // There is time to fill before the barrier.
            let mut up = Program::default();
            let address = slow(&mut up, Operand::ZERO);
            slow(&mut up, address);
            up.insts.push(barrier);
            add(&mut up, letter, Operand::ZERO);
            assert_eq!(&order(&up), if crosses { &before } else { &after }, "{op:?} up {bits}");

            // Its source comes late.
            let mut down = Program::default();
            let source = slow(&mut down, Operand::ZERO);
            add(&mut down, letter, source);
            down.insts.push(barrier);
            assert_eq!(&order(&down), if crosses { &after } else { &before }, "{op:?} down {bits}");
        }
    }
}

#[test]
fn an_atomic_crosses_only_as_both_a_read_and_a_write() {
    let both = Mask::VMEM_READ | Mask::VMEM_WRITE;
    for (mask, crosses) in [(Mask::VMEM_READ, false), (Mask::VMEM_WRITE, false), (both, true)] {
        let mut program = Program::default();
        let source = slow(&mut program, Operand::ZERO);
        program.add(Op::GLOBAL_ATOMIC_ADD, [], [source]);
        program.insts.push(Inst::schedule_barrier(mask));
        assert_eq!(program.scheduled().insts[2].op == Op::GLOBAL_ATOMIC_ADD, crosses, "{mask}");
    }
}

#[test]
fn groups_interleave_any_two_classes() {
    for (_, first, first_bits) in CLASSES {
        for (_, second, second_bits) in CLASSES {
            // Reads and writes of one space may alias.
            if first_bits & second_bits & !1 != 0 {
                continue;
            }
            let own = |bits: u32| Mask::try_from(1 << bits.ilog2()).unwrap();
            let mut program = Program::default();
            add_all(&mut program, &[second; 6].iter().chain(&[first; 3]).collect::<String>());
            add_groups(&mut program, &[(own(first_bits), 1), (own(second_bits), 2)], 3, 0);
            assert_eq!(order(&program), String::from_iter([first, second, second]).repeat(3));
        }
    }
}

#[test]
fn groups_take_umbrellas_and_unions() {
    let mut program = Program::default();
    add_all(&mut program, "vstmrwLS");
    let groups = [
        (Mask::ALL_DS | Mask::VMEM_READ, 1),
        (Mask::ALL_ALU, 2),
        (Mask::ALL_DS, 1),
        (Mask::ALL_VMEM, 2),
        (Mask::ALL_ALU, 2),
    ];
    add_groups(&mut program, &groups, 1, 0);
    assert_eq!(order(&program), "rvswLStm");
}

#[test]
fn groups_follow_the_values_through_a_long_pipeline() {
    let mut program = Program::default();
    let loads: Vec<_> = (0..200).map(|_| add(&mut program, 'L', Operand::ZERO)).collect();
    let sums: Vec<_> = loads.into_iter().map(|it| add(&mut program, 'v', it)).collect();
    sums.into_iter().for_each(|it| _ = add(&mut program, 'w', it));
    add_groups(&mut program, &[(Mask::VMEM_READ, 1), (Mask::VALU, 1), (Mask::DS_WRITE, 1)], 200, 7);
    assert_eq!(order(&program), "Lvw".repeat(200));
}

#[test]
fn a_group_passes_over_what_an_earlier_one_needs() {
    let mut program = Program::default();
    add_all(&mut program, "r");
    let needed = add(&mut program, 'r', Operand::ZERO);
    add(&mut program, 'm', needed);
    add_groups(&mut program, &[(Mask::DS_READ, 1), (Mask::MFMA, 1), (Mask::DS_READ, 1)], 1, 0);
    assert_eq!(order(&program), "rmr");
}

#[test]
fn each_sync_id_has_its_own_order() {
    let mut program = Program::default();
    let values = ['m', 'm'].map(|letter| add(&mut program, letter, Operand::ZERO));
    values.into_iter().for_each(|it| _ = add(&mut program, 'v', it));
    add_all(&mut program, "rrSS");
    // As one pipeline these could not be met, since the sums need the products.
    add_groups(&mut program, &[(Mask::VMEM_WRITE, 1), (Mask::VALU, 1)], 2, 0);
    add_groups(&mut program, &[(Mask::MFMA, 1), (Mask::DS_READ, 1)], 2, 1);
    let only = |letters: &str| {
        order(&program).chars().filter(|it| letters.contains(*it)).collect::<String>()
    };
    assert_eq!([only("Sv"), only("mr")], ["SvSv", "mrmr"]);
}

#[test]
fn a_group_claims_only_what_is_before_it_and_yields_to_barriers() {
    let mut program = Program::default();
    add_all(&mut program, "v");
    add_groups(&mut program, &[(Mask::SALU, 9), (Mask::VALU, 1)], 1, 0);
    add_all(&mut program, "s");
    assert_eq!(order(&program), "vs");

    program.insts.insert(1, Inst::schedule_barrier(Mask::NONE));
    add_groups(&mut program, &[(Mask::SALU, 1), (Mask::VALU, 1)], 1, 1);
    assert_eq!(order(&program), "v|s");
}

/// Sums `count` wide loads, each written just before its use.
fn sum_of_loads(program: &mut Program, count: u32) {
    let thread = program.copy(File::Vector, Operand::vgpr(0, 1));
    (0..count).fold(thread, |sum, _| {
        let loaded = program.value(Op::GLOBAL_LOAD_DWORDX4, [thread]);
        let pair = program.value(Op::V_ADD_F64, [loaded.part(0, 2), loaded.part(2, 2)]);
        program.value(Op::V_ADD3_U32, [sum, pair.part(0, 1), pair.part(1, 1)])
    });
}

#[test]
fn loads_and_their_addresses_go_first() {
    let mut program = Program::default();
    for _ in 0..4 {
        let address = add(&mut program, 's', Operand::ZERO);
        let loaded = add(&mut program, 'L', address);
        add(&mut program, 'v', loaded);
        add_all(&mut program, "t");
    }
    assert_eq!(order(&program), "sLsLsLsLttttvvvv");
}

#[test]
fn checked_accesses_move_with_their_masks() {
    let mut program = Program::default();
    for _ in 0..3 {
        let mut loaded = Operand::NONE;
        program.guarded(Operand::ZERO, |program| loaded = add(program, 'L', Operand::ZERO));
        add(&mut program, 'v', loaded);
    }
    assert_eq!(order(&program), "LLLvvv");
    add_groups(
        &mut program,
        &[(Mask::VMEM_READ, 2), (Mask::VALU, 1), (Mask::VMEM_READ, 1), (Mask::VALU, 2)],
        1,
        0,
    );
    assert_eq!(order(&program), "LLvLvv");
}

#[test]
fn loads_go_early_only_within_the_budget() {
    let mut program = Program::default();
    sum_of_loads(&mut program, 2000);
    let mut leading = 0;
    for vgprs in [16, 32, 64] {
        let budget = Budget { vgprs, ..FULL };
        let (allocated, resources) = program.pass(Pass::ScheduleAndAllocate, budget);
        assert_eq!(resources.scratch_bytes, PRIVATE_BYTES, "{vgprs}");
        let loads =
            allocated.insts.iter().take_while(|it| it.op == Op::GLOBAL_LOAD_DWORDX4).count();
        assert!(loads > core::mem::replace(&mut leading, loads), "{vgprs}");
    }
    assert!(program.pass(Pass::ScheduleAndAllocate, FULL).1.vgprs <= 64);
}

#[test]
fn random_programs_keep_their_values_and_their_memory_order() {
    let mut changed = 0;
    for seed in 0..1000 {
        let program = random(seed, 10 + seed % 90, 3);
        let scheduled = program.scheduled();
        changed += u32::from(scheduled.insts != program.insts);
        let (allocated, resources) = scheduled.pass(Pass::Allocate, FULL);
        let allocated = run(&allocated.insts, seed, Some((resources, PRIVATE_BYTES)));
        assert!(run(&program.insts, seed, None) == allocated, "seed {seed}");
    }
    assert!(changed > 900);
}
