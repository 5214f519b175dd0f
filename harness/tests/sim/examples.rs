//! Results of single instructions, worked out from their definitions in AMD's CDNA3 manual.

/// Code, its two sources, its result, and `scc` if it writes that.
///
/// The sources are in `s[6:7]` and `s[8:9]`, and in the vector registers of the same numbers. The
/// result goes to `s[10:11]` or `v[10:11]`, which start at zero. `v5` is zero.
pub(crate) struct Example(
    pub(crate) &'static str,
    pub(crate) [u64; 2],
    pub(crate) u64,
    pub(crate) Option<bool>,
);

const SET: Option<bool> = Some(true);
const CLEAR: Option<bool> = Some(false);
const KEPT: Option<bool> = None;

/// −1 in 32 bits, and in 64: also a comparison that holds in every lane.
const ONES: u64 = 0xffff_ffff;
const ALL: u64 = u64::MAX;
const TOP: u64 = 1 << 63;

const fn single(value: f32) -> u64 {
    value.to_bits() as u64
}

const fn double(value: f64) -> u64 {
    value.to_bits()
}

/// `code: [a, b] => result, scc | ...;`
macro_rules! examples {
    ($($code:literal: $($sources:tt => $result:expr, $scc:ident)|+;)*) => {
        &[$($(Example($code, $sources, $result, $scc)),+),*]
    };
}

pub(crate) const EXAMPLES: &[Example] = examples! {
    "s_andn2_b32 s10, s6, s8": [0b1100, 0b1010] => 0b0100, SET | [5, 7] => 0, CLEAR;
    "s_orn2_b32 s10, s6, s8": [0b1100, 0b1010] => 0xffff_fffd, SET | [0, ONES] => 0, CLEAR;
    "s_xnor_b32 s10, s6, s8": [0b1100, 0b1010] => 0xffff_fff9, SET | [0, ONES] => 0, CLEAR;
    "s_xnor_b64 s[10:11], s[6:7], s[8:9]": [TOP | 3, TOP | 5] => !6, SET | [0, ALL] => 0, CLEAR;
    "s_nand_b64 s[10:11], s[6:7], s[8:9]": [ONES, ALL] => ONES << 32, SET | [ALL, ALL] => 0, CLEAR;
    "s_not_b32 s10, s6": [5, 0] => 0xffff_fffa, SET | [ONES, 0] => 0, CLEAR;
    "s_lshr_b64 s[10:11], s[6:7], s8": [TOP, 64 + 33] => 1 << 30, SET | [1, 1] => 0, CLEAR;
    "s_ashr_i64 s[10:11], s[6:7], s8": [TOP, 64 + 33] => ALL << 30, SET | [1, 1] => 0, CLEAR;
    "s_lshl1_add_u32 s10, s6, s8": [3, 1] => 7, CLEAR | [1 << 31, 1] => 1, SET | [1, ONES] => 1, SET;
    "s_lshl2_add_u32 s10, s6, s8": [3, 1] => 13, CLEAR | [1 << 30, 1] => 1, SET | [1, ONES] => 3, SET;
    "s_lshl3_add_u32 s10, s6, s8": [3, 1] => 25, CLEAR | [1 << 30, 1] => 1, SET | [1, ONES] => 7, SET;
    "s_lshl4_add_u32 s10, s6, s8": [3, 1] => 49, CLEAR | [1 << 30, 1] => 1, SET | [1, ONES] => 15, SET;
    "s_mul_hi_i32 s10, s6, s8": [ONES, 2] => ONES, KEPT | [1 << 31, 1 << 31] => 1 << 30, KEPT;
    "s_brev_b64 s[10:11], s[6:7]": [TOP | 6, 0] => 3 << 61 | 1, KEPT;
    "s_bcnt1_i32_b32 s10, s6": [0xf00f_0001, 0] => 9, SET | [TOP, 0] => 0, CLEAR;
    "s_ff1_i32_b32 s10, s6": [0x8000_0500, 0] => 8, KEPT | [TOP, 0] => ONES, KEPT;
    "s_flbit_i32_b32 s10, s6": [0x501, 0] => 21, KEPT | [ONES, 0] => 0, KEPT | [TOP, 0] => ONES, KEPT;
    "s_flbit_i32_b64 s10, s[6:7]": [0x501, 0] => 53, KEPT | [TOP, 0] => 0, KEPT | [0, 0] => ONES, KEPT;
    "s_cmp_eq_i32 s6, s8": [ONES, 1] => 0, CLEAR | [1, 1] => 0, SET | [1, ONES] => 0, CLEAR;
    "s_cmp_lg_i32 s6, s8": [ONES, 1] => 0, SET | [1, 1] => 0, CLEAR | [1, ONES] => 0, SET;
    "s_cmp_gt_i32 s6, s8": [ONES, 1] => 0, CLEAR | [1, 1] => 0, CLEAR | [1, ONES] => 0, SET;
    "s_cmp_ge_i32 s6, s8": [ONES, 1] => 0, CLEAR | [1, 1] => 0, SET | [1, ONES] => 0, SET;
    "s_cmp_le_i32 s6, s8": [ONES, 1] => 0, SET | [1, 1] => 0, SET | [1, ONES] => 0, CLEAR;
    // Each instruction takes four bytes, so 16 passes over the first move and 12 does not.
    "s_getpc_b64 s[12:13]; s_add_u32 s12, s12, s6; s_addc_u32 s13, s13, 0; s_setpc_b64 s[12:13];
     s_mov_b32 s10, 1; s_mov_b32 s11, 1": [12, 0] => 1 << 32 | 1, CLEAR | [16, 0] => 1 << 32, CLEAR;
    "s_sleep 1": [0, 0] => 0, KEPT;

    // In f16, 0x3c00 is 1, 0x4000 is 2, 0x4200 is 3, 0x7e00 is a quiet NaN and 0x7c01 a signalling one.
    "v_subrev_f16 v10, v6, v8": [0x3c00, 0x4200] => 0x4000, KEPT | [1, 3] => 2, KEPT;
    "v_subrev_f32 v10, v6, v8": [single(1.0), single(3.0)] => single(2.0), KEPT | [1, 3] => 2, KEPT;
    "v_min_f16 v10, v6, v8": [0x4000, 0xc200] => 0xc200, KEPT | [0, 0x8000] => 0x8000, KEPT
        | [0x8000, 0] => 0x8000, KEPT | [0x7e00, 0x3c00] => 0x3c00, KEPT | [0x3c00, 0x7c01] => 0x7e01, KEPT;
    "v_max_f16 v10, v6, v8": [0x4000, 0xc200] => 0x4000, KEPT | [0, 0x8000] => 0, KEPT
        | [0x8000, 0] => 0, KEPT | [0x3c00, 0x7e00] => 0x3c00, KEPT | [0x7c01, 0x3c00] => 0x7e01, KEPT;
    "v_cmp_nge_f32 s[10:11], v6, v8": [1, 2] => ALL, KEPT | [2, 2] => 0, KEPT | [3, 2] => 0, KEPT
        | [single(f32::NAN), 2] => ALL, KEPT;
    "v_cmp_nge_f64 s[10:11], v[6:7], v[8:9]": [1, 2] => ALL, KEPT | [2, 2] => 0, KEPT | [3, 2] => 0, KEPT
        | [double(f64::NAN), 2] => ALL, KEPT;
    "v_rndne_f64 v[10:11], v[6:7]": [double(2.5), 0] => double(2.0), KEPT
        | [double(-3.5), 0] => double(-4.0), KEPT | [double(2.75), 0] => double(3.0), KEPT;
    "v_fract_f32 v10, v6": [single(-1.25), 0] => single(0.75), KEPT | [single(-1e-30), 0] => 0x3f7f_ffff, KEPT;
    "v_fract_f64 v[10:11], v[6:7]": [double(-1.25), 0] => double(0.75), KEPT
        | [double(-1e-30), 0] => 0x3fef_ffff_ffff_ffff, KEPT;
    "v_frexp_exp_i32_f32 v10, v6": [single(-12.0), 0] => 4, KEPT | [single(0.25), 0] => ONES, KEPT
        | [single(f32::INFINITY), 0] => 0, KEPT | [single(f32::NAN), 0] => 0, KEPT;
    "v_frexp_exp_i32_f64 v10, v[6:7]": [double(-12.0), 0] => 4, KEPT | [double(0.25), 0] => ONES, KEPT
        | [double(f64::INFINITY), 0] => 0, KEPT | [double(f64::NAN), 0] => 0, KEPT;
    "v_dot4_i32_i8 v10, v6, v8, 5; s_nop 3": [0x80ff_027f, 0x02ff_0301] => 0xffff_ff8b, KEPT;
    "v_frexp_mant_f32 v10, v6": [single(-12.0), 0] => single(-0.75), KEPT
        | [single(f32::INFINITY), 0] => single(f32::INFINITY), KEPT;
    "v_frexp_mant_f64 v[10:11], v[6:7]": [double(-12.0), 0] => double(-0.75), KEPT
        | [double(f64::INFINITY), 0] => double(f64::INFINITY), KEPT;
    // Without the 29 bits that it does not promise.
    "v_sqrt_f64 v[10:11], v[6:7]; v_and_b32 v10, 0xe0000000, v10":
        [double(2.0), 0] => double(std::f64::consts::SQRT_2) >> 29 << 29, KEPT;
    "v_sin_f32 v10, v6": [single(0.25), 0] => single(1.0), KEPT | [1, 0] => 6, KEPT;

    // And with 0b11100, or with 0b00010, exclusive-or with 0b10110.
    "ds_swizzle_b32 v2, v0 offset:0x585c; s_waitcnt 0; v_readlane_b32 s10, v2, s6":
        [0b00_1001, 0] => 0b01_1100, KEPT | [0b11_0101, 0] => 0b10_0000, KEPT;
    "ds_write_b32 v5, v8; ds_write_b16_d16_hi v5, v6; ds_read_b32 v10, v5":
        [0x1122_3344, 0x5566_7788] => 0x5566_1122, KEPT;
    "scratch_store_dword off, v8, off; scratch_store_short_d16_hi off, v6, off; scratch_load_dword v10, off, off":
        [0x1122_3344, 0x5566_7788] => 0x5566_1122, KEPT;
    "ds_write_b96 v5, v[6:8]; ds_read2_b32 v[10:11], v5 offset0:1 offset1:2": [2 << 32 | 1, 3] => 3 << 32 | 2, KEPT;
    "ds_write2_b64 v5, v[6:7], v[8:9] offset0:3 offset1:2; ds_read2_b32 v[10:11], v5 offset0:5 offset1:6":
        [2 << 32 | 1, 4 << 32 | 3] => 1 << 32 | 4, KEPT;
    "ds_write_b128 v5, v[6:9] offset:32; ds_read2_b64 v[12:15], v5 offset0:5 offset1:4; s_waitcnt 0;
     v_mov_b32 v10, v13; v_mov_b32 v11, v14": [2 << 32 | 1, 4 << 32 | 3] => 1 << 32 | 4, KEPT;
    "scratch_store_dwordx3 off, v[6:8], off; scratch_load_dwordx2 v[10:11], off, off offset:4":
        [2 << 32 | 1, 3] => 3 << 32 | 2, KEPT;
    "scratch_store_dword off, v6, off; scratch_load_sshort v10, off, off":
        [0x1122_8344, 0] => 0xffff_8344, KEPT | [0x9122_3344, 0] => 0x3344, KEPT;
};

/// Those that only gfx950 has.
pub(crate) const CDNA4_EXAMPLES: &[Example] = examples! {
    "v_cvt_pk_bf16_f32 v10, v6, v8": [0x3f80_8000, 0xbf81_8000] => 0xbf82_3f80, KEPT
        | [0x3f80_8001, 0x7f7f_ffff] => 0x7f80_3f81, KEPT;
};
