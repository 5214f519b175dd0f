//! What atomic instructions leave in memory.

use super::{Context, Number, Outcome, Row, each_lane};

/// By the opcode of the form that returns nothing. The other is 32 more.
pub(in crate::cdna) static LDS: &[Row] = rows! { context;
    0: add_u32(old: u32, a: u32) -> u32 = old.wrapping_add(a);
    1: sub_u32(old: u32, a: u32) -> u32 = old.wrapping_sub(a);
    5: min_i32(old: i32, a: i32) -> i32 = old.min(a);
    6: max_i32(old: i32, a: i32) -> i32 = old.max(a);
    7: min_u32(old: u32, a: u32) -> u32 = old.min(a);
    8: max_u32(old: u32, a: u32) -> u32 = old.max(a);
    9: and_b32(old: u32, a: u32) -> u32, BITWISE = old & a;
    10: or_b32(old: u32, a: u32) -> u32, BITWISE = old | a;
    11: xor_b32(old: u32, a: u32) -> u32, BITWISE = old ^ a;
    13: wrxchg_b32(_old: u32, a: u32) -> u32, BITWISE = a;
    16: cmpst_b32(old: u32, expected: u32, new: u32) -> u32 = if old == expected { new } else { old };
    21: add_f32(old: f32, a: f32) -> f32 = old + a;
    64: add_u64(old: u64, a: u64) -> u64 = old.wrapping_add(a);
    65: sub_u64(old: u64, a: u64) -> u64 = old.wrapping_sub(a);
    69: min_i64(old: i64, a: i64) -> i64 = old.min(a);
    70: max_i64(old: i64, a: i64) -> i64 = old.max(a);
    71: min_u64(old: u64, a: u64) -> u64 = old.min(a);
    72: max_u64(old: u64, a: u64) -> u64 = old.max(a);
    73: and_b64(old: u64, a: u64) -> u64, BITWISE = old & a;
    74: or_b64(old: u64, a: u64) -> u64, BITWISE = old | a;
    75: xor_b64(old: u64, a: u64) -> u64, BITWISE = old ^ a;
    77: wrxchg_b64(_old: u64, a: u64) -> u64, BITWISE = a;
    80: cmpst_b64(old: u64, expected: u64, new: u64) -> u64 = if old == expected { new } else { old };
    92: add_f64(old: f64, a: f64) -> f64 = old + a;
};

pub(in crate::cdna) static GLOBAL: &[Row] = rows! { context;
    64: swap(_old: u32, a: u32) -> u32, BITWISE = a;
    65: cmpswap(old: u32, new: u32, expected: u32) -> u32 = if old == expected { new } else { old };
    66: add(old: u32, a: u32) -> u32 = old.wrapping_add(a);
    67: sub(old: u32, a: u32) -> u32 = old.wrapping_sub(a);
    68: smin(old: i32, a: i32) -> i32 = old.min(a);
    69: umin(old: u32, a: u32) -> u32 = old.min(a);
    70: smax(old: i32, a: i32) -> i32 = old.max(a);
    71: umax(old: u32, a: u32) -> u32 = old.max(a);
    72: and(old: u32, a: u32) -> u32 = old & a;
    73: or(old: u32, a: u32) -> u32 = old | a;
    74: xor(old: u32, a: u32) -> u32 = old ^ a;
    77: add_f32(old: f32, a: f32) -> f32 = old + a;
    79: add_f64(old: f64, a: f64) -> f64 = old + a;
    96: swap_x2(_old: u64, a: u64) -> u64, BITWISE = a;
    97: cmpswap_x2(old: u64, new: u64, expected: u64) -> u64 = if old == expected { new } else { old };
    98: add_x2(old: u64, a: u64) -> u64 = old.wrapping_add(a);
    99: sub_x2(old: u64, a: u64) -> u64 = old.wrapping_sub(a);
    100: smin_x2(old: i64, a: i64) -> i64 = old.min(a);
    101: umin_x2(old: u64, a: u64) -> u64 = old.min(a);
    102: smax_x2(old: i64, a: i64) -> i64 = old.max(a);
    103: umax_x2(old: u64, a: u64) -> u64 = old.max(a);
    104: and_x2(old: u64, a: u64) -> u64 = old & a;
    105: or_x2(old: u64, a: u64) -> u64 = old | a;
    106: xor_x2(old: u64, a: u64) -> u64 = old ^ a;
};
