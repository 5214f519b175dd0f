//! A thread has just the registers that its group has asked for, and been given.

use crate::assemble::*;
use crate::cubin::*;
use crate::hopper::*;

const FIRST_GROUP: u32 = 3;

/// Tries until it succeeds.
fn grow(registers: u32) -> Vec<Inst> {
    let sources = [(67, 1, 1), (76, 1, 1), (77, 4, PT), (87, 4, PT)];
    let to_vector = Inst::new(0x81c, &sources).with(84, 3, PT);
    vec![reallocate(registers, 6), to_vector, branch(-3).when(NOT)]
}

/// Two groups, whose threads start with 48 registers.
fn groups(first: &[Inst], second: &[Inst]) -> Kernel {
    let roles = [only_if(FIRST_GROUP, first), only_if(NOT + FIRST_GROUP, second)];
    Kernel { threads: 256, ..kernel(&[&[is_below(FIRST_GROUP, THREAD, 128)], &roles.concat()]) }
}

fn grown(registers: u32, used: u32) -> Vec<Inst> {
    [&grow(registers)[..], &[set(used, 7), add(RESULT, used, 0)]].concat()
}

#[test]
fn a_group_gets_what_another_gives_up_and_no_more() {
    for run in groups(&grown(72, 69), &[shrink(24)]).each_seed() {
        assert_eq!(run.run().unwrap(), [[7; 128], [0; 128]].concat());
    }
    groups(&grown(80, 69), &[shrink(24)]).fails("never finishes: it waits for registers");
}

#[test]
fn a_register_beyond_the_allocation_is_an_error() {
    groups(&[], &[shrink(24), set(21, 0)]).run().unwrap();
    groups(&[], &[shrink(24), set(22, 0)]).fails("needs 25 registers, but its thread has 24");
    groups(&[&[set(60, 0)], &grow(72)[..]].concat(), &[shrink(24)]).fails("its thread has 48");
    groups(&grown(72, 70), &[shrink(24)]).fails("where the code needs 73");
    let regained = [&[set(30, 7), shrink(24)], &grow(48)[..], &[add(RESULT, 30, 0)]];
    groups(&regained.concat(), &[]).fails("stores an undefined value");
}

#[test]
fn each_misuse_is_an_error() {
    groups(&[shrink(56)], &[]).fails("from 48 registers to 56");
    groups(&grow(40), &[]).fails("from 48 registers to 40");
    groups(&[shrink(16)], &[]).fails("cannot give a thread 16");
    groups(&[shrink(28)], &[]).fails("cannot give a thread 28");
    groups(&only_if(FIRST_WARP, &[shrink(24)]), &[]).fails("only some warps of a group ran");
    groups(&[shrink(24).with(109, 1, 1)], &[]).fails("must yield with a stall of 0");
    let good = groups(&[shrink(24)], &[]);
    Kernel { registers: 44, ..good.clone() }.fails("a multiple of 8 registers");
    Kernel { registers: 56, ..good.clone() }.fails("needs attribute 0x1b");
    good.without(MOST_REGISTERS).fails("needs attribute 0x1b");
}

#[test]
fn nothing_is_in_flight_across_a_loss_of_registers() {
    let group = |body: &[Inst]| Kernel { threads: 128, ..exact_kernel(body) };
    let load = load(30, ADDRESS).until_written(1);
    group(&[load, shrink(24).after(1), set(4, 0).after(0)]).run().unwrap();
    group(&[load, shrink(24), set(4, 0).after(0)]).fails("does not wait for `LDG`");
    group(&[shrink(24), set(4, 0)]).fails("does not wait for `USETMAXREG`");
}
