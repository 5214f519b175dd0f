//! Each mistake is an error that names the instruction, and the same code without it runs.

use crate::Tests;
use crate::program::{LOAD, Program, STORE, assert_has};

pub(crate) const TESTS: Tests = named![
    a_load_must_be_waited_for,
    vector_loads_and_stores_are_counted_in_order,
    lds_reads_are_counted_in_order,
    scalar_loads_arrive_in_any_order,
    a_flat_load_needs_both_counters,
    a_pending_register_may_not_be_overwritten,
    a_load_is_still_pending_on_the_next_trip,
    lds_traffic_may_not_be_pending_at_a_barrier,
    waves_must_meet_at_one_barrier,
    registers_must_be_declared,
    indexed_registers_must_be_declared,
    tuples_must_be_aligned,
    writes_must_be_in_range,
    even_unused_reads_must_stay_within_the_guards,
    atomics_must_be_aligned,
    an_atomic_may_not_change_a_byte_outside_its_buffer,
    undefined_bytes_that_a_swap_writes_back_stay_undefined,
    a_launch_may_add_lds_up_to_what_the_chip_has,
    undefined_reads_may_not_be_stored,
    only_spills_may_be_read_from_an_inactive_lane,
    poison_may_not_be_an_address_or_a_condition,
    poison_is_followed_bit_by_bit,
    scalar_loads_do_not_see_stores,
    unknown_instructions_and_stray_jumps_are_errors,
];

/// `body` has a `?`. It runs with `right` there, and faults in these words with `wrong`.
#[track_caller]
fn check(body: &str, right: &str, wrong: &str, words: &[&str]) {
    Program::new(&body.replace('?', right)).run().unwrap();
    Program::new(&body.replace('?', wrong)).faults(words);
}

fn an_atomic_may_not_change_a_byte_outside_its_buffer() {
    let outcome = |body: &str| {
        let (mut bytes, start) = ([5], "s_mov_b64 exec, 1; v_mov_b32 v2,");
        Program::new(&format!("{start} {body}")).run_with(0, &mut bytes).map(|()| bytes[0])
    };
    let adding = |value| outcome(&format!("{value}; global_atomic_add v1, v2, s[4:5]"));
    assert_eq!(adding(2), Ok(7));
    assert_has(&adding(0x102).unwrap_err().to_string(), &["writes out of range"]);
    let upper_byte = |order| {
        let store = "v_lshrrev_b32 v2, 8, v2; global_store_byte v1, v2, s[4:5]";
        outcome(&format!("0; {LOAD} {order}; s_waitcnt 0; {store}"))
    };
    upper_byte("sc1").unwrap();
    assert_has(&upper_byte("nt").unwrap_err().to_string(), &["stores an undefined value"]);
}

fn undefined_bytes_that_a_swap_writes_back_stay_undefined() {
    let body = format!(
        "ds_write_b8 v1, v0; ds_read_b32 v2, v1; s_waitcnt 0; v_add_u32 v3, 1, v2; \
         ds_cmpst_b32 v1, v2, v3; ds_read_u8 v2, v1 offset:?; s_waitcnt 0; {STORE}"
    );
    assert_eq!(Program::new(&body.replace('?', "0")).run().unwrap(), Vec::from_iter(1..=64));
    Program::new(&body.replace('?', "1")).faults(&["stores an undefined value"]);
    let body = format!("ds_write_b8 v1, v0; ds_read_? v2, v1; s_waitcnt 0; {STORE}");
    check(&body, "u8", "b32", &["stores an undefined value"]);
}

fn a_launch_may_add_lds_up_to_what_the_chip_has() {
    let program = Program::new("ds_write_b32 v1, v0 offset:8");
    let refusal = |bytes| program.run_with(bytes, &mut []).unwrap_err().to_string();
    program.run_with(8, &mut []).unwrap();
    assert_has(&refusal(4), &["at byte 260 of LDS, which has 260"]);
    assert_has(&refusal(160 << 10), &["164096 bytes of LDS, of at most 163840"]);
}

fn a_load_must_be_waited_for() {
    let body = format!("{LOAD}; s_waitcnt ?; v_add_u32 v2, 1, v2");
    let words = ["`v_add_u32` at 0x", "uses v2 before waiting for `global_load_dword` at 0x"];
    check(&body, "vmcnt(0)", "lgkmcnt(0)", &words);
    let body = "scratch_load_dword v2, off, off; s_waitcnt ?; v_mov_b32 v3, v2";
    check(body, "vmcnt(0)", "lgkmcnt(0)", &["`v_mov_b32`", "`scratch_load_dword`"]);
    let body = "ds_bpermute_b32 v2, v1, v0; s_waitcnt ?; v_mov_b32 v3, v2";
    check(body, "lgkmcnt(0)", "vmcnt(0)", &["`v_mov_b32`", "`ds_bpermute_b32`"]);
}

fn vector_loads_and_stores_are_counted_in_order() {
    let body = format!(
        "{LOAD}; global_store_dword v1, v0, s[4:5]; global_load_dword v3, v1, s[4:5];
        s_waitcnt vmcnt(?); v_mov_b32 v4, v2"
    );
    check(&body, "2", "3", &["`v_mov_b32`", "uses v2"]);
}

fn lds_reads_are_counted_in_order() {
    let body = "ds_read_b64 v[2:3], v1; ds_read_b32 v4, v1; s_waitcnt lgkmcnt(1); v_mov_b32 v5, ?";
    check(body, "v3", "v4", &["uses v4 before waiting for `ds_read_b32`"]);
}

fn scalar_loads_arrive_in_any_order() {
    let body = "s_load_dword s6, s[4:5], 0; s_load_dword s7, s[4:5], 4; s_waitcnt lgkmcnt(?);
        s_mov_b32 s8, s6";
    check(body, "0", "1", &["`s_mov_b32`", "uses s6 before waiting for `s_load_dword`"]);
}

fn a_flat_load_needs_both_counters() {
    let body =
        "v_mov_b64 v[4:5], s[4:5]; flat_load_dword v2, v[4:5]; s_waitcnt ?; v_mov_b32 v3, v2";
    check(body, "vmcnt(0) lgkmcnt(0)", "vmcnt(0)", &["`flat_load_dword`"]);
}

fn a_pending_register_may_not_be_overwritten() {
    let body = format!("{LOAD}; ?");
    check(&body, LOAD, "v_mov_b32 v2, 0", &["`v_mov_b32`", "uses v2"]);
    check(&body, LOAD, "ds_read_b32 v2, v1", &["`ds_read_b32`", "uses v2"]);
}

fn a_load_is_still_pending_on_the_next_trip() {
    let body = format!(
        "v_mov_b32 v2, 0; s_mov_b32 s6, 2;
        again: ?; v_mov_b32 v3, v2; {LOAD}; s_sub_u32 s6, s6, 1; s_cmp_lg_u32 s6, 0; s_cbranch_scc1 again"
    );
    check(&body, "s_waitcnt vmcnt(0)", "s_nop 0", &["`v_mov_b32`", "uses v2"]);
}

fn lds_traffic_may_not_be_pending_at_a_barrier() {
    for access in ["ds_write_b32 v1, v0", "ds_read_b32 v2, v1", "ds_add_u32 v1, v0"] {
        let pending = format!("before waiting for `{}`", access.split(' ').next().unwrap());
        let body = format!("{access}; s_waitcnt lgkmcnt(?); s_barrier");
        check(&body, "0", "1", &["`s_barrier` at 0x", &pending]);
    }
}

fn waves_must_meet_at_one_barrier() {
    let two_waves = |first: &str| {
        let body = format!(
            "v_cmp_gt_u32 vcc, 64, v0; s_cbranch_vccz second; {first}; s_endpgm; second: s_barrier"
        );
        Program { threads: 128, ..Program::new(&body) }
    };
    two_waves("s_nop 0").run().expect("a wave that has ended does not count");
    two_waves("s_barrier").faults(&["`s_barrier`", "different barriers"]);
}

fn registers_must_be_declared() {
    check("v_mov_b32 ?, 0", "v15", "v16", &["`v_mov_b32`", "uses v16, past the 16 vector"]);
    check("ds_read_b128 ?, v1", "v[12:15]", "v[14:17]", &["`ds_read_b128`", "uses v17"]);
    check("v_accvgpr_write_b32 ?, 0", "a7", "a8", &["uses a8, past the 8 accumulation"]);
    check("s_mov_b32 s6, ?", "s17", "s18", &["`s_mov_b32`", "uses s18, past the 18 scalar"]);
}

fn indexed_registers_must_be_declared() {
    let body = "s_set_gpr_idx_on ?, gpr_idx(DST); v_mov_b32 v2, 0; s_set_gpr_idx_off";
    check(body, "13", "14", &["`v_mov_b32`", "past the declared registers"]);
}

fn tuples_must_be_aligned() {
    // The assembler refuses to write these.
    check(".long ?", "0x7e047080", "0x7e067080", &["`v_mov_b64`", "v[3:4], which is not aligned"]);
    check(".long ?", "0xbe860180", "0xbe870180", &["`s_mov_b64`", "s[7:8], which is not aligned"]);
}

fn writes_must_be_in_range() {
    let global = "global_store_dword v1, v0, s[4:5] offset:?";
    check(global, "0", "1", &["`global_store_dword`", "out of range, at byte 253 of `data`"]);
    check(global, "0", "-4", &["at byte -4 of `data`, which has 256"]);
    let atomic = "global_atomic_add v1, v0, s[4:5] offset:?";
    check(atomic, "0", "4", &["`global_atomic_add`", "at byte 256 of `data`"]);
    check("global_store_dword v1, v0, ?", "s[4:5]", "s[0:1]", &["out of range"]);
    check("ds_write_b32 v1, v0 offset:?", "0", "4", &["`ds_write_b32`", "at byte 256 of LDS"]);
    let scratch = "scratch_store_dwordx2 off, v[0:1], off offset:?";
    check(scratch, "8", "12", &["`scratch_store_dwordx2`", "at byte 16 of scratch"]);
}

fn even_unused_reads_must_stay_within_the_guards() {
    let words = |name, place| [name, "reads so far out of range", place];
    let global = "v_mov_b32 v3, ?; global_load_dword v2, v3, s[4:5]";
    check(global, "4348", "4349", &words("`global_load_dword`", "byte 4349 of `data`"));
    let before = "v_mov_b32 v3, ?; s_sub_u32 s6, s4, 4097; s_subb_u32 s7, s5, 0;
        global_load_ubyte v2, v3, s[6:7]";
    check(before, "1", "0", &words("`global_load_ubyte`", "byte -4097 of `data`"));
    let scalar = "s_load_dwordx2 s[6:7], s[4:5], ?";
    check(scalar, "4344", "4348", &words("`s_load_dwordx2`", "byte 4352 of `data`"));
    let arguments = "s_load_dword s6, s[0:1], ?";
    check(arguments, "4108", "4112", &words("`s_load_dword`", ""));
    let null = "v_mov_b64 v[4:5], 0; s_mov_b64 exec, ?; flat_load_dword v2, v[4:5]";
    check(null, "0", "1", &words("`flat_load_dword`", ""));
}

fn atomics_must_be_aligned() {
    let body = "v_mov_b32 v2, ?; ds_add_u64 v2, v[0:1]";
    check(body, "8", "4", &["`ds_add_u64`", "not aligned"]);
}

fn undefined_reads_may_not_be_stored() {
    let reads = [
        ("ds_read_b32", "ds_read_b32 v2, v1"),
        ("ds_read_b32", "ds_write_b32 v1, v0; ds_read_b32 v2, v1 offset:4"),
        ("scratch_load_dword", "scratch_load_dword v2, off, off"),
        ("global_load_dword", "global_load_dword v2, v1, s[4:5] offset:1"),
        ("ds_bpermute_b32", "s_mov_b64 exec, 1; ds_bpermute_b32 v2, v1, v0 offset:4"),
    ];
    for (name, read) in reads {
        let body = format!("{read}; s_waitcnt 0; v_mul_f32 v2, 2.0, v2; ?");
        let words = ["`global_store_dword`", "stores an undefined value", &format!("by `{name}`")];
        check(&body, "ds_write_b32 v1, v2", STORE, &words);
    }
    check(&format!("v_mov_b32 v2, ?; {STORE}"), "s2", "s3", &["stores an undefined value"]);
}

fn only_spills_may_be_read_from_an_inactive_lane() {
    let words = ["stores an undefined value", "by `v_readlane_b32`"];
    let stored = format!("v_mov_b32 v2, s6; {STORE}");
    check(&format!("s_mov_b64 exec, -2; v_readlane_b32 s6, v0, ?; {stored}"), "1", "0", &words);
    let spill = "s_mov_b64 exec, -2; v_writelane_b32 v3, s2, 0; v_readlane_b32 s6, ?, 0";
    check(&format!("{spill}; {stored}"), "v3", "v0", &words);
}

fn poison_may_not_be_an_address_or_a_condition() {
    let check_with =
        |body, name, what| check(body, "v0", "v9", &[name, "undefined value as", what]);
    check_with("ds_read_b32 v2, ?", "`ds_read_b32`", "an address");
    check_with(
        "v_readfirstlane_b32 s6, ?; s_load_dword s7, s[4:5], s6",
        "`s_load_dword`",
        "address",
    );
    check_with("v_cmp_eq_u32 vcc, 5, ?; s_cbranch_vccz on; on:", "`s_cbranch_vccz`", "condition");
    check_with("v_cmp_eq_u32 vcc, 5, ?; s_and_saveexec_b64 s[6:7], vcc", "`s_and_saveexec", "mask");
    let through_scc = "v_readfirstlane_b32 s6, ?; s_cmp_eq_u32 s6, 5; s_cbranch_scc0 on; on:";
    check_with(through_scc, "`s_cbranch_scc0`", "condition");
}

fn poison_is_followed_bit_by_bit() {
    let stored = |body: &str, right, wrong| {
        check(&format!("{body}; {STORE}"), right, wrong, &["stores an undefined value"]);
    };
    stored("v_lshl_or_b32 v2, v9, 16, v0; v_and_b32 v2, ?, v2", "0xffff", "0x1ffff");
    stored("v_lshl_or_b32 v2, v9, ?, v0; v_add_f16 v2, v2, v2", "16", "15");
    stored("v_lshl_or_b32 v2, v9, 8, v0; v_mul_lo_u32 v2, v2, 3; v_bfe_u32 v2, v2, 0, ?", "8", "9");
    stored("s_mov_b64 vcc, ?; v_cndmask_b32 v2, v0, v9, vcc", "0", "4");
    stored("s_mov_b64 exec, 3; v_mov_b32 v2, 0; s_mov_b64 exec, ?", "3", "7");
    stored("v_xor_b32 v2, ?", "v0, v1", "v8, v9");
}

fn scalar_loads_do_not_see_stores() {
    let body = format!(
        "s_mov_b64 exec, 1; global_store_byte v1, v0, s[4:5] offset:7; s_waitcnt 0;
        s_load_dword s6, s[4:5], ?; s_waitcnt 0; v_mov_b32 v2, s6; {STORE}"
    );
    check(&body, "8", "4", &["undefined", "by `s_load_dword`"]);
}

fn unknown_instructions_and_stray_jumps_are_errors() {
    check("?", "s_nop 0", "s_sethalt 1", &["`0xbf8d0001` at 0x", "is not an instruction"]);
    check("s_branch ?", "0", "1000", &["`s_branch`", "where there is no code"]);
    check("v_add_f32_e64 v2, v0, v0 ?", "", "mul:2", &["`v_add_f32`", "`omod`"]);
}
