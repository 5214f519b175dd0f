//! Code objects and launches that are refused.

use crate::Tests;
use crate::program::{Program, assemble, assert_has, source, target};
use scopegen_sim::Error;
use scopegen_sim::cdna::CodeObject;

pub(crate) const TESTS: Tests = named![
    an_object_must_suit_the_chip,
    an_object_must_agree_with_itself,
    a_launch_must_suit_the_kernel,
    gfx942_lacks_the_instructions_of_gfx950,
    damaged_objects_cause_no_panic,
];

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    assert_has(&result.err().expect("it should be refused").to_string(), &[words]);
}

fn an_object_must_suit_the_chip() {
    let bytes = assemble(&source(""), "gfx942");
    assert_refused(Program::load(&bytes, "gfx950"), "is for machine 0x4c");
    assert_refused(Program::load(&bytes, "gfx90a"), "no simulator");
    assert_refused(Program::load(&bytes[..100], "gfx942"), "does not load on gfx942");
    let object = CodeObject::load(&bytes, target("gfx942")).unwrap();
    assert_refused(object.function("other"), "no kernel `other`");
}

fn an_object_must_agree_with_itself() {
    let changes = [
        ("fixed_size 256", "fixed_size 128", "256 bytes of LDS, and its descriptor 128"),
        ("enable_private_segment 1", "enable_private_segment 0", "16 bytes of scratch"),
        (".symbol: k.kd", ".symbol: j.kd", "not a global of .symtab"),
        ("segment_size: 16", "segment_size: 8", "do not fit their segment"),
        ("denorm_mode_32 3", "denorm_mode_32 0", "float mode"),
        (" 256", " 65540", "65540 bytes of LDS, and the chip 65536"),
    ];
    for (right, wrong, words) in changes {
        let bytes = assemble(&source("").replace(right, wrong), "gfx942");
        assert_refused(Program::load(&bytes, "gfx942"), words);
    }
}

fn a_launch_must_suit_the_kernel() {
    let program = Program::new("");
    assert_refused(Program { threads: 257, ..program.clone() }.run(), "smaller blocks");
    assert_refused(Program { blocks: 0, ..program.clone() }.run(), "threads along each axis");
    assert_refused(Program { blocks: 1 << 26, ..program }.run(), "threads along each axis");
}

fn gfx942_lacks_the_instructions_of_gfx950() {
    // v_cvt_pk_bf16_f32 v2, v0, v0
    let source = source(".long 0xd2680002, 0x00020100");
    let on = |chip| Program::load(&assemble(&source, chip), chip).unwrap();
    on("gfx950").run().unwrap();
    on("gfx942").faults(&["is not an instruction"]);
}

/// With one bit changed, anywhere. Random code is also the decoder's test.
fn damaged_objects_cause_no_panic() {
    let run = |bytes: &[u8]| {
        let mut program = Program::load(bytes, "gfx950")?;
        program.function = program.function.with_work_limit(100);
        program.run()
    };
    let mut random = fastrand::Rng::with_seed(0);
    let bytes = assemble(&source(".quad -1"), "gfx950");
    let refused = (0..bytes.len()).filter(|at| {
        let mut damaged = bytes.clone();
        damaged[*at] ^= 1 << random.u32(0..8);
        matches!(run(&damaged), Err(Error::Object(_)))
    });
    assert!(refused.count() > 100);

    let hole = bytes.windows(8).position(|window| window == [0xff; 8]).unwrap();
    let ran = (0..30_000).filter(|_| {
        // Sparse operand fields name registers that are declared.
        let operands = random.u64(..) & random.u64(..) & random.u64(..);
        let mut damaged = bytes.clone();
        let code = operands | random.u64(..) & 0xffff_0000;
        damaged[hole..][..8].copy_from_slice(&code.to_le_bytes());
        run(&damaged).is_ok()
    });
    assert!(ran.count() > 100);
}
