//! The scalar ALU, by encoding. A `bool` is `scc`.

use super::integer::{extract, first_one, leading_signs, leading_zeros};
use super::{Context, Number, Outcome, Row, each_lane};
use crate::cdna::value::ones;

pub(in crate::cdna) static SOP1: &[Row] = rows! { context;
    0: s_mov_b32(a: u32) -> u32, BITWISE = a;
    1: s_mov_b64(a: u64) -> u64, BITWISE = a;
    2: s_cmov_b32(a: u32, scc: bool, old: u32) -> u32, BITWISE, TIED = if scc { a } else { old };
    3: s_cmov_b64(a: u64, scc: bool, old: u64) -> u64, BITWISE, TIED = if scc { a } else { old };
    4: s_not_b32(a: u32) -> (u32, bool), BITWISE = tested(!a);
    5: s_not_b64(a: u64) -> (u64, bool), BITWISE = tested(!a);
    8: s_brev_b32(a: u32) -> u32, BITWISE = a.reverse_bits();
    9: s_brev_b64(a: u64) -> u64, BITWISE = a.reverse_bits();
    10: s_bcnt0_i32_b32(a: u32) -> (u32, bool) = tested(a.count_zeros());
    11: s_bcnt0_i32_b64(a: u64) -> (u32, bool) = tested(a.count_zeros());
    12: s_bcnt1_i32_b32(a: u32) -> (u32, bool) = tested(a.count_ones());
    13: s_bcnt1_i32_b64(a: u64) -> (u32, bool) = tested(a.count_ones());
    14: s_ff0_i32_b32(a: u32) -> u32 = first_one((!a).into());
    15: s_ff0_i32_b64(a: u64) -> u32 = first_one(!a);
    16: s_ff1_i32_b32(a: u32) -> u32 = first_one(a.into());
    17: s_ff1_i32_b64(a: u64) -> u32 = first_one(a);
    18: s_flbit_i32_b32(a: u32) -> u32 = leading_zeros(a);
    19: s_flbit_i32_b64(a: u64) -> u32 = leading_zeros(a);
    20: s_flbit_i32(a: i32) -> u32 = leading_signs(a);
    21: s_flbit_i32_i64(a: i64) -> u32 = leading_zeros(a ^ a >> 63);
    22: s_sext_i32_i8(a: u32) -> i32, BITWISE = (a as i8).into();
    23: s_sext_i32_i16(a: u32) -> i32, BITWISE = (a as i16).into();
    24: s_bitset0_b32(bit: u32, old: u32) -> u32, BITWISE, TIED = old & !(1 << (bit & 31));
    25: s_bitset0_b64(bit: u32, old: u64) -> u64, BITWISE, TIED = old & !(1 << (bit & 63));
    26: s_bitset1_b32(bit: u32, old: u32) -> u32, BITWISE, TIED = old | 1 << (bit & 31);
    27: s_bitset1_b64(bit: u32, old: u64) -> u64, BITWISE, TIED = old | 1 << (bit & 63);
    48: s_abs_i32(a: i32) -> (i32, bool) = tested(a.wrapping_abs());
};

/// These are SOP1 too, and give the new `exec`.
pub(in crate::cdna) static SAVE_EXEC: &[Row] = rows! { context;
    32: s_and_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(a & exec);
    33: s_or_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(a | exec);
    34: s_xor_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(a ^ exec);
    35: s_andn2_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(a & !exec);
    36: s_orn2_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(a | !exec);
    37: s_nand_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(!(a & exec));
    38: s_nor_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(!(a | exec));
    39: s_xnor_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(!(a ^ exec));
    51: s_andn1_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(!a & exec);
    52: s_orn1_saveexec_b64(a: u64, exec: u64) -> (u64, bool), BITWISE = tested(!a | exec);
};

pub(in crate::cdna) static SOP2: &[Row] = rows! { context;
    0: s_add_u32(a: u32, b: u32) -> (u32, bool), CARRIES = a.overflowing_add(b);
    1: s_sub_u32(a: u32, b: u32) -> (u32, bool), CARRIES = a.overflowing_sub(b);
    2: s_add_i32(a: i32, b: i32) -> (i32, bool), CARRIES = a.overflowing_add(b);
    3: s_sub_i32(a: i32, b: i32) -> (i32, bool), CARRIES = a.overflowing_sub(b);
    4: s_addc_u32(a: u32, b: u32, scc: bool) -> (u32, bool), CARRIES = a.carrying_add(b, scc);
    5: s_subb_u32(a: u32, b: u32, scc: bool) -> (u32, bool), CARRIES = a.borrowing_sub(b, scc);
    6: s_min_i32(a: i32, b: i32) -> (i32, bool) = (a.min(b), a < b);
    7: s_min_u32(a: u32, b: u32) -> (u32, bool) = (a.min(b), a < b);
    8: s_max_i32(a: i32, b: i32) -> (i32, bool) = (a.max(b), a >= b);
    9: s_max_u32(a: u32, b: u32) -> (u32, bool) = (a.max(b), a >= b);
    10: s_cselect_b32(a: u32, b: u32, scc: bool) -> u32, BITWISE = if scc { a } else { b };
    11: s_cselect_b64(a: u64, b: u64, scc: bool) -> u64, BITWISE = if scc { a } else { b };
    12: s_and_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(a & b);
    13: s_and_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(a & b);
    14: s_or_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(a | b);
    15: s_or_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(a | b);
    16: s_xor_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(a ^ b);
    17: s_xor_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(a ^ b);
    18: s_andn2_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(a & !b);
    19: s_andn2_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(a & !b);
    20: s_orn2_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(a | !b);
    21: s_orn2_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(a | !b);
    22: s_nand_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(!(a & b));
    23: s_nand_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(!(a & b));
    24: s_nor_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(!(a | b));
    25: s_nor_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(!(a | b));
    26: s_xnor_b32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(!(a ^ b));
    27: s_xnor_b64(a: u64, b: u64) -> (u64, bool), BITWISE = tested(!(a ^ b));
    28: s_lshl_b32(a: u32, by: u32) -> (u32, bool), BITWISE = tested(a.wrapping_shl(by));
    29: s_lshl_b64(a: u64, by: u32) -> (u64, bool), BITWISE = tested(a.wrapping_shl(by));
    30: s_lshr_b32(a: u32, by: u32) -> (u32, bool), BITWISE = tested(a.wrapping_shr(by));
    31: s_lshr_b64(a: u64, by: u32) -> (u64, bool), BITWISE = tested(a.wrapping_shr(by));
    32: s_ashr_i32(a: i32, by: u32) -> (i32, bool), BITWISE = tested(a.wrapping_shr(by));
    33: s_ashr_i64(a: i64, by: u32) -> (i64, bool), BITWISE = tested(a.wrapping_shr(by));
    34: s_bfm_b32(width: u32, first: u32) -> u32 = (ones(width & 31) << (first & 31)) as u32;
    35: s_bfm_b64(width: u32, first: u32) -> u64 = ones(width & 63) << (first & 63);
    36: s_mul_i32(a: u32, b: u32) -> u32, CARRIES = a.wrapping_mul(b);
    37: s_bfe_u32(a: u32, b: u32) -> (u32, bool), BITWISE = tested(extract(a, b, b >> 16 & 127));
    38: s_bfe_i32(a: i32, b: u32) -> (i32, bool), BITWISE = tested(extract(a, b, b >> 16 & 127));
    39: s_bfe_u64(a: u64, b: u32) -> (u64, bool), BITWISE = tested(extract(a, b, b >> 16 & 127));
    40: s_bfe_i64(a: i64, b: u32) -> (i64, bool), BITWISE = tested(extract(a, b, b >> 16 & 127));
    42: s_absdiff_i32(a: i32, b: i32) -> (i32, bool) = tested(a.wrapping_sub(b).wrapping_abs());
    44: s_mul_hi_u32(a: u32, b: u32) -> u32 = a.carrying_mul(b, 0).1;
    45: s_mul_hi_i32(a: i32, b: i32) -> i32 = ((i64::from(a) * i64::from(b)) >> 32) as i32;
    46: s_lshl1_add_u32(a: u32, b: u32) -> (u32, bool), CARRIES = shift_add(a, 1, b);
    47: s_lshl2_add_u32(a: u32, b: u32) -> (u32, bool), CARRIES = shift_add(a, 2, b);
    48: s_lshl3_add_u32(a: u32, b: u32) -> (u32, bool), CARRIES = shift_add(a, 3, b);
    49: s_lshl4_add_u32(a: u32, b: u32) -> (u32, bool), CARRIES = shift_add(a, 4, b);
    50: s_pack_ll_b32_b16(a: u32, b: u32) -> u32, BITWISE = a & 0xffff | b << 16;
    51: s_pack_lh_b32_b16(a: u32, b: u32) -> u32, BITWISE = a & 0xffff | b & !0xffff;
    52: s_pack_hh_b32_b16(a: u32, b: u32) -> u32, BITWISE = a >> 16 | b & !0xffff;
};

pub(in crate::cdna) static SOPC: &[Row] = rows! { context;
    0: s_cmp_eq_i32(a: i32, b: i32) -> bool = a == b;
    1: s_cmp_lg_i32(a: i32, b: i32) -> bool = a != b;
    2: s_cmp_gt_i32(a: i32, b: i32) -> bool = a > b;
    3: s_cmp_ge_i32(a: i32, b: i32) -> bool = a >= b;
    4: s_cmp_lt_i32(a: i32, b: i32) -> bool = a < b;
    5: s_cmp_le_i32(a: i32, b: i32) -> bool = a <= b;
    6: s_cmp_eq_u32(a: u32, b: u32) -> bool = a == b;
    7: s_cmp_lg_u32(a: u32, b: u32) -> bool = a != b;
    8: s_cmp_gt_u32(a: u32, b: u32) -> bool = a > b;
    9: s_cmp_ge_u32(a: u32, b: u32) -> bool = a >= b;
    10: s_cmp_lt_u32(a: u32, b: u32) -> bool = a < b;
    11: s_cmp_le_u32(a: u32, b: u32) -> bool = a <= b;
    12: s_bitcmp0_b32(a: u32, bit: u32) -> bool, BITWISE = a.wrapping_shr(bit) & 1 == 0;
    13: s_bitcmp1_b32(a: u32, bit: u32) -> bool, BITWISE = a.wrapping_shr(bit) & 1 == 1;
    14: s_bitcmp0_b64(a: u64, bit: u32) -> bool, BITWISE = a.wrapping_shr(bit) & 1 == 0;
    15: s_bitcmp1_b64(a: u64, bit: u32) -> bool, BITWISE = a.wrapping_shr(bit) & 1 == 1;
    18: s_cmp_eq_u64(a: u64, b: u64) -> bool = a == b;
    19: s_cmp_lg_u64(a: u64, b: u64) -> bool = a != b;
};

/// SOPK's comparisons are SOPC's with a constant, so they are not repeated here.
pub(in crate::cdna) static SOPK: &[Row] = rows! { context;
    0: s_movk_i32(k: i32) -> i32 = k;
    1: s_cmovk_i32(k: i32, scc: bool, old: i32) -> i32, BITWISE, TIED = if scc { k } else { old };
    14: s_addk_i32(k: i32, old: i32) -> (i32, bool), CARRIES, TIED = old.overflowing_add(k);
    15: s_mulk_i32(k: i32, old: i32) -> i32, CARRIES, TIED = old.wrapping_mul(k);
};

/// A result, with whether it is other than zero.
fn tested<T: Number>(result: T) -> (T, bool) {
    (result, result.bits() != 0)
}

fn shift_add(a: u32, by: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << by) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}
