//! What instructions compute, where the suite's results do not already show it.

use crate::Tests;
use crate::program::{LOAD, Program, STORE};
use std::collections::HashSet;

pub(crate) const TESTS: Tests = named![
    approximations_err_both_ways_within_their_bound,
    amd_s_f32_division_is_correctly_rounded,
    amd_s_f64_division_is_correctly_rounded,
    dpp_reads_other_lanes,
    sdwa_and_op_sel_pick_parts_of_registers,
    flat_addresses_reach_every_space,
];

/// `body` leaves `expected` of the lane's number in `v2`.
#[track_caller]
fn check(body: &str, expected: impl Fn(u32) -> u32) {
    let found = Program::new(&format!("{body}; s_waitcnt 0; {STORE}")).run().unwrap();
    assert_eq!(found, (0..64).map(expected).collect::<Vec<_>>(), "{body}");
}

fn approximations_err_both_ways_within_their_bound() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact); 5] = [
        ("rcp", f64::recip),
        ("rsq", |a| a.sqrt().recip()),
        ("sqrt", f64::sqrt),
        ("exp", f64::exp2),
        ("log", f64::log2),
    ];
    let operands: Vec<f32> = (0..64).map(|lane| 1.1 + 0.37 * lane as f32).collect();
    for (name, exact) in functions {
        let program = Program::new(&format!("{LOAD}; s_waitcnt 0; v_{name}_f32 v2, v2; {STORE}"));
        let results = program.run_on(bytemuck::cast_slice(&operands).to_vec()).unwrap();
        let offsets = operands.iter().zip(results).map(|(operand, bits)| {
            let (exact, found) = (exact((*operand).into()), f32::from_bits(bits));
            assert!(f64::from(found.next_down()) < exact && exact < found.next_up().into());
            bits.wrapping_sub((exact as f32).to_bits()) as i32
        });
        assert_eq!(HashSet::from_iter(offsets), HashSet::from([-1, 0, 1]), "{name}");
    }
}

/// Divides pairs of any size, with the code in `steps`, and gives the pairs with their quotients.
///
/// It has the numerator from `v2` on and the denominator after it, and replaces the numerator.
fn divide(width: u32, steps: &str) -> Vec<[u64; 3]> {
    const BLOCKS: u32 = 4096;
    let (words, last) = (width / 16, 1 + width / 16);
    let body = format!(
        "v_lshl_add_u32 v1, s2, 6, v0; v_mul_lo_u32 v1, v1, {}; global_load_dwordx{words} v[2:{last}], v1, s[4:5];
        s_waitcnt 0; {steps}; global_store_dwordx{words} v1, v[2:{last}], s[4:5]",
        4 * words
    );
    let mut random = fastrand::Rng::with_seed(0);
    // Half of the significands are short, which gives exact results and ties.
    let word = |_| random.u32(..) & if random.bool() { u32::MAX } else { 0xfffc_0000 };
    let before: Vec<u32> = (0..BLOCKS * 64 * words).map(word).collect();
    let after = Program { blocks: BLOCKS, ..Program::new(&body) }.run_on(before.clone()).unwrap();
    let numbers = |words: &[u32]| -> Vec<u64> {
        let join = |parts: &[u32]| parts.iter().rfold(0, |bits, it| bits << 32 | u64::from(*it));
        words.chunks(width as usize / 32).map(join).collect()
    };
    let (before, after) = (numbers(&before), numbers(&after));
    before.chunks(2).zip(after.chunks(2)).map(|(pair, out)| [pair[0], pair[1], out[0]]).collect()
}

fn amd_s_f32_division_is_correctly_rounded() {
    let steps = "v_div_scale_f32 v4, s[6:7], v3, v3, v2; v_rcp_f32 v5, v4;
        v_div_scale_f32 v6, vcc, v2, v3, v2; v_fma_f32 v7, -v4, v5, 1.0; v_fmac_f32 v5, v7, v5;
        v_mul_f32 v7, v6, v5; v_fma_f32 v8, -v4, v7, v6; v_fmac_f32 v7, v8, v5;
        v_fma_f32 v4, -v4, v7, v6; v_div_fmas_f32 v4, v4, v5, v7; v_div_fixup_f32 v2, v4, v3, v2";
    for numbers in divide(32, steps) {
        let [n, d, q] = numbers.map(|bits| f32::from_bits(bits as u32));
        assert!(
            q.to_bits() == (n / d).to_bits() || q.is_nan() && (n / d).is_nan(),
            "{n:e} / {d:e} = {q:e}"
        );
    }
}

fn amd_s_f64_division_is_correctly_rounded() {
    let steps = "v_div_scale_f64 v[6:7], s[6:7], v[4:5], v[4:5], v[2:3]; v_rcp_f64 v[8:9], v[6:7];
        v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fmac_f64 v[8:9], v[8:9], v[10:11];
        v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fmac_f64 v[8:9], v[8:9], v[10:11];
        v_div_scale_f64 v[10:11], vcc, v[2:3], v[4:5], v[2:3]; v_mul_f64 v[12:13], v[10:11], v[8:9];
        v_fma_f64 v[6:7], -v[6:7], v[12:13], v[10:11]; v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[12:13];
        v_div_fixup_f64 v[2:3], v[6:7], v[4:5], v[2:3]";
    for numbers in divide(64, steps) {
        let [n, d, q] = numbers.map(f64::from_bits);
        assert!(
            q.to_bits() == (n / d).to_bits() || q.is_nan() && (n / d).is_nan(),
            "{n:e} / {d:e} = {q:e}"
        );
    }
}

fn dpp_reads_other_lanes() {
    let moved = |control: &str| format!("v_mov_b32 v2, 99; v_mov_b32_dpp v2, v0 {control}");
    check(&moved("quad_perm:[1,0,3,2]"), |lane| lane ^ 1);
    check(&moved("row_shr:2"), |lane| if lane % 16 < 2 { 99 } else { lane - 2 });
    check(&moved("row_shl:1 bound_ctrl:1"), |lane| if lane % 16 == 15 { 0 } else { lane + 1 });
    check(&moved("row_ror:1"), |lane| if lane % 16 == 0 { lane + 15 } else { lane - 1 });
    check(&moved("row_bcast:15 row_mask:0xa"), |lane| [99, 15, 99, 47][lane as usize / 16]);
    check(&moved("row_mirror bank_mask:1"), |lane| if lane % 16 < 4 { lane ^ 15 } else { 99 });
    let without_lane_0 = "v_mov_b32 v2, 99; s_mov_b64 exec, -2; v_mov_b32_dpp v2, v0 wave_shr:1";
    check(
        &format!("{without_lane_0}; s_mov_b64 exec, -1"),
        |lane| if lane < 2 { 99 } else { lane - 1 },
    );
}

fn sdwa_and_op_sel_pick_parts_of_registers() {
    let with = |inst: &str| format!("v_mov_b32 v2, 0x11223344; v_mov_b32 v3, 0x40008003; {inst}");
    let byte = "v_mov_b32_sdwa v2, sext(v3) dst_sel:WORD_1";
    check(&with(&format!("{byte} dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1")), |_| 0xff80_3344);
    check(&with(&format!("{byte} dst_unused:UNUSED_PAD src0_sel:BYTE_1")), |_| 0xff80_0000);
    check(&with("v_add_u16 v2, v2, v3"), |_| 0xb347);
    check(&with("v_fma_f16 v2, v3, 2.0, 1.0 op_sel:[1,0,0,0]"), |_| 0x1122_4500);
    check(&with("v_pk_add_u16 v2, v2, v3 op_sel:[0,1] op_sel_hi:[1,0]"), |_| 0x9125_7344);
    check(&with("v_fma_mix_f32 v2, -v3, v3, 0 op_sel:[1,1,0] op_sel_hi:[1,1,0]"), |_| {
        (-4f32).to_bits()
    });
}

fn flat_addresses_reach_every_space() {
    let through = |base: &str, offset: &str, read: &str| {
        let body = format!(
            "s_mov_b64 s[6:7], {base}; v_mov_b32 v4, {offset}; v_mov_b32 v5, s7; v_not_b32 v3, v0;
            flat_store_dword v[4:5], v3; s_waitcnt 0; {read}"
        );
        check(&body, |lane| !lane);
    };
    through("s[4:5]", "v1", LOAD);
    through("src_shared_base", "v1", "ds_read_b32 v2, v1");
    through("src_private_base", "4", "scratch_load_dword v2, off, off offset:4");
}
