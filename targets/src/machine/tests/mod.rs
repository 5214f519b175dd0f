//! The scheduler and the allocator, on a machine that no back end has.

pub(crate) mod checker;
mod program;
mod toy;

use super::{Instruction, Kind, Operand, PerClass};
use program::Program;
use std::collections::HashMap;
use std::vec::Vec;
use toy::{GENERAL, Inst, Op, PREDICATE, UNIFORM};

pub(crate) fn each(times: usize, line: &str) -> std::string::String {
    (0..times).map(|it| line.replace('#', &std::format!("{it}"))).collect()
}

const FULL: PerClass = [7, 7, 63, 255];
const TIGHT: PerClass = [7, 5, 16, 32];

fn is_spill_code(inst: &&Inst) -> bool {
    [Op::FILL, Op::SPILL, Op::MOVE].contains(&inst.op)
}

/// How much spill code and how many moves lie in loops that hold no other.
fn in_innermost_loops(program: &Program) -> usize {
    let insts = &program.insts;
    let mut last_end = 0;
    let mut count = 0;
    for (end, branch) in insts.iter().enumerate().filter(|(_, it)| it.op == Op::BRANCH) {
        let is_head = |it: &Inst| it.is_label() && it.named_label() == branch.named_label();
        if let Some(head) = insts[..end].iter().position(is_head)
            && core::mem::replace(&mut last_end, end) <= head
        {
            count += insts[head..end].iter().filter(is_spill_code).count();
        }
    }
    count
}

fn loads(program: &mut Program, count: usize) -> Vec<Operand> {
    (0..count).map(|_| program.value(Op::LOAD, GENERAL, &[])).collect()
}

fn store_all(program: &mut Program, values: &[Operand]) {
    values.iter().for_each(|value| _ = program.add(Op::STORE, &[], &[*value]));
}

#[test]
fn random_programs_are_proved_with_and_without_spills() {
    let mut spilled = 0;
    for seed in 0..300 {
        let program = Program::random(seed, 10 + seed as u32 % 100).scheduled(FULL);
        spilled +=
            program.allocated(if seed % 4 == 0 { FULL } else { TIGHT }).count(Op::SPILL).min(1);
    }
    assert!((150..290).contains(&spilled), "{spilled}");
}

#[test]
fn the_checker_objects_to_a_lost_transfer_or_another_register() {
    let mut program = Program::default();
    let values = loads(&mut program, 40);
    program.repeat(|program, _| {
        values.iter().for_each(|it| _ = program.add(Op::COMPUTE, &[*it], &[*it]))
    });
    store_all(&mut program, &values);
    let allocated = program.allocated(TIGHT);
    assert!(allocated.count(Op::FILL) > 10);
    for (position, inst) in allocated.insts.iter().enumerate() {
        let mut faulty = allocated.clone();
        match inst.op {
            Op::FILL | Op::SPILL => _ = faulty.insts.remove(position),
            _ if inst.uses[0].is_register() => faulty.insts[position].uses[0].value ^= 1,
            _ => continue,
        }
        assert!(program.prove(&faulty).is_err(), "{position}: {inst:?}");
    }
}

#[test]
fn the_checker_follows_a_loop_round() {
    let mut program = Program::default();
    let kept = program.value(Op::LOAD, GENERAL, &[]);
    program.repeat(|program, _| {
        program.add(Op::STORE, &[], &[kept]);
        program.value(Op::LOAD, GENERAL, &[]);
    });
    let mut faulty = program.allocated(FULL);
    faulty.insts[3].defs = faulty.insts[0].defs;
    assert!(program.prove(&faulty).is_err());
}

#[test]
fn a_variable_survives_the_trips_before_an_exit_that_does_not_assign_it() {
    let mut program = Program::default();
    let (variable, exit) = (program.value(Op::LOAD, GENERAL, &[]), program.label());
    let candidate = program.register(GENERAL, 1);
    program.repeat(|program, _| {
        let is_done = program.value(Op::COMPUTE, PREDICATE, &[]);
        program.add(Op::BRANCH, &[], &[exit]).uses[4] = is_done;
        program.add(Op::LOAD, &[candidate], &[]);
    });
    program.add(Op::COPY, &[variable], &[candidate]);
    program.add(Op::LABEL, &[], &[exit]);
    store_all(&mut program, &[variable]);
    assert_eq!(program.allocated(FULL).count(Op::MOVE), 1);
}

#[test]
fn loops_that_each_use_a_few_of_many_values_have_no_spill_code() {
    for class in [GENERAL, UNIFORM] {
        let mut program = Program::default();
        let values: Vec<_> = (0..96).map(|_| program.value(Op::LOAD, class, &[])).collect();
        program.repeat(|program, _| {
            for few in values.chunks(8) {
                program.repeat(|program, _| {
                    few.windows(2).for_each(|it| _ = program.add(Op::COMPUTE, &it[..1], it));
                });
            }
        });
        store_all(&mut program, &values);
        let allocated = program.allocated(TIGHT);
        assert!(allocated.count(Op::SPILL) > 60);
        assert_eq!(in_innermost_loops(&allocated), 0);
    }
}

#[test]
fn a_spilled_value_is_fetched_once_for_a_run_of_uses_and_stored_once_for_a_run_of_writes() {
    let mut program = Program::default();
    let values = loads(&mut program, 100);
    for value in &values {
        (0..5).for_each(|_| _ = program.add(Op::COMPUTE, &[*value], &[*value]));
    }
    store_all(&mut program, &values);
    let allocated = program.allocated(TIGHT);
    let counts = [Op::FILL, Op::SPILL].map(|op| allocated.count(op));
    assert!(counts.iter().all(|count| (100..=2 * 80).contains(count)), "{counts:?}");
}

#[test]
fn constants_are_made_again_and_never_stored() {
    let mut program = Program::default();
    let mut values = loads(&mut program, 20);
    let constant = |bits| Operand::new(Kind::LITERAL, bits, 0);
    values.extend((0..100).map(|bits| program.value(Op::COPY, GENERAL, &[constant(bits)])));
    values.reverse();
    store_all(&mut program, &values);
    let allocated = program.allocated(TIGHT);
    assert_eq!([Op::FILL, Op::SPILL, Op::MOVE].map(|op| allocated.count(op)), [0, 0, 100]);
}

#[test]
fn predicates_spill_to_general_registers() {
    let mut program = Program::default();
    let guards: Vec<_> = (0..9).map(|_| program.value(Op::COMPUTE, PREDICATE, &[])).collect();
    guards.into_iter().for_each(|guard| program.add(Op::STORE, &[], &[]).uses[4] = guard);
    let allocated = program.allocated(FULL);
    assert!(allocated.count(Op::MOVE) > 0 && allocated.count(Op::SPILL) == 0);
}

/// For each instruction, those that last wrote what it mentions, and the last store before an access.
fn dependences(program: &Program) -> HashMap<u32, Vec<Option<u32>>> {
    const MEMORY: u32 = u32::MAX;
    let mut writers = HashMap::new();
    let numbers = |operands: &[Operand], in_memory: bool| -> Vec<_> {
        let registers = operands.iter().filter(|it| it.is_virtual()).map(|it| it.value);
        registers.chain(in_memory.then_some(MEMORY)).collect()
    };
    let step = |inst: &Inst| {
        let (reads, writes) =
            (numbers(&inst.uses, inst.op == Op::LOAD), numbers(&inst.defs, inst.op == Op::STORE));
        let found = reads.iter().chain(&writes).map(|it| writers.get(it).copied()).collect();
        writers.extend(writes.into_iter().map(|it| (it, inst.name)));
        (inst.name, found)
    };
    program.insts.iter().map(step).collect()
}

#[test]
fn scheduling_keeps_every_dependence() {
    let mut changed = 0;
    for seed in 0..300 {
        let program = Program::random(seed, 60);
        let scheduled = program.scheduled(FULL);
        changed += u32::from(scheduled.insts != program.insts);
        assert!(dependences(&program) == dependences(&scheduled), "seed {seed}");
    }
    assert!(changed > 250);
}

#[test]
fn each_class_limits_how_far_loads_go_ahead() {
    for (class, ahead) in [(PREDICATE, 2), (UNIFORM, 16), (GENERAL, 32)] {
        let mut program = Program::default();
        for _ in 0..50 {
            let loaded = program.value(Op::LOAD, class, &[]);
            program.add(Op::COMPUTE, &[], &[loaded]);
        }
        let leading =
            program.scheduled(FULL).insts.iter().take_while(|it| it.op == Op::LOAD).count();
        assert_eq!(leading, ahead + 1);
    }
}
