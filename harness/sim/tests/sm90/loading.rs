//! A cubin's declarations must fit its code, and each bit of that must have a meaning.

use crate::assemble::*;
use crate::cubin::*;

#[test]
fn declarations_are_held_against_the_code() {
    let good = Kernel::of(&[set(13, 1), barrier()]);
    good.run().unwrap();
    Kernel { registers: 15, ..good.clone() }
        .fails("15 registers are declared, where the code needs 16");
    Kernel { registers: 256, ..good.clone() }.fails("at most 255");
    Kernel { registers: 65, threads: 1024, ..good.clone() }.fails("too many for a block");
    Kernel { barriers: 0, ..good.clone() }.fails("0 barriers are declared");
    Kernel { frame_and_stack: [16, 8], ..good.clone() }.fails("cannot have a stack of 8");
    Kernel { parameter_bytes: 4, ..good.clone() }.fails("the parameters take 8 bytes");
    Kernel { chip: 80, ..good }.fails("for sm_80");
}

#[test]
fn private_memory_is_as_large_as_declared() {
    let word = [(24, 8, 4), (32, 8, THREAD), (40, 24, -8i32 as u32), (73, 3, 4), (84, 3, 1)];
    let body = [constant_pair(4, 0x28).until_written(0), Inst::new(0x387, &word).after(0)];
    Kernel { frame_and_stack: [8, 8], ..Kernel::of(&body) }.run().unwrap();
    Kernel { frame_and_stack: [4, 4], ..Kernel::of(&body) }.fails("at byte -4 of private memory");
}

#[test]
fn what_is_not_understood_is_refused() {
    fails(&[Inst::new(0x3ff, &[])], "opcode 0x3ff at 0x50 is not simulated");
    fails(&[set(1, 1).with(100, 1, 1)], "`MOV` at 0x50 sets bit 100");
    fails(&[set(1, 1).with(72, 4, 3)], "has 0x3 in bits 72 to 75");
    fails(&[index(5, THREAD, ADDRESS)], "cannot have 2 registers start at R5");
}

#[test]
fn no_path_leaves_the_code() {
    fails(&[branch(100)], "past the end of the code");
    fails(&[branch(2)], "past the end of the code");
    fails(&[go_back(PROLOGUE, 4)], "follows no call");
}

#[test]
fn no_damage_to_a_cubin_makes_a_panic() {
    let loop_ = [load(4, ADDRESS).until_written(0), is_below(0, 4, 0).after(0), branch(-3).when(0)];
    let kernel = Kernel::of(&[&[enter(0)], &loop_[..], &[converge(0), barrier()]].concat());
    let good = kernel.bytes();
    let refusals = (0..8 * good.len()).filter(|bit| {
        let mut bad = good.clone();
        bad[bit / 8] ^= 1 << (bit % 8);
        kernel.run_bytes(&bad).is_err()
    });
    assert!(refusals.count() > 1000);
    assert!((0..good.len()).all(|length| kernel.run_bytes(&good[..length]).is_err()));
}

/// Most random words are refused, so each is made of an opcode and a few random bits.
#[test]
fn no_instruction_makes_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut decoded = 0;
    for opcode in (0..1 << 12).flat_map(|opcode| [opcode; 8]) {
        let mut inst = Inst::new(
            opcode,
            &[(16, 8, 4), (87, 3, PT * random.u32(..2)), (91, 1, random.u32(..2))],
        );
        inst.0 ^= (0..random.u32(..4)).fold(0, |bits, _| bits | 1 << random.u32(16..92));
        decoded += u32::from(Kernel::of(&[inst]).run().is_ok());
    }
    assert!(decoded > 100, "{decoded}");
}
