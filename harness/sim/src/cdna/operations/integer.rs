//! The vector ALU's operations on integers and bits.
//!
//! Numbers are those of the 64-bit encoding, where VOP2 starts at 256 and VOP1 at 320. A `bool` is
//! the lane's bit of a mask. One row stands for all the comparisons of a type.

use super::number::compare;
use super::{Context, Number, Outcome, Row, Type, each_lane};
use crate::cdna::value::{ones, signed};

pub(super) static ROWS: &[Row] = rows! { context;
    160: i16(a: i16, b: i16) -> bool = compare(context.table, a, b);
    168: u16(a: u16, b: u16) -> bool = compare(context.table, a, b);
    192: i32(a: i32, b: i32) -> bool = compare(context.table, a, b);
    200: u32(a: u32, b: u32) -> bool = compare(context.table, a, b);
    224: i64(a: i64, b: i64) -> bool = compare(context.table, a, b);
    232: u64(a: u64, b: u64) -> bool = compare(context.table, a, b);

    // Its sources take float modifiers.
    256: v_cndmask_b32(a: f32, b: f32, pick: bool) -> u32, BITWISE = if pick { b } else { a }.to_bits();
    262: v_mul_i32_i24(a: u32, b: u32) -> i32, CARRIES, CLAMPS = context.fit(i24(a) * i24(b));
    263: v_mul_hi_i32_i24(a: u32, b: u32) -> i32, CARRIES = ((i24(a) * i24(b)) >> 32) as i32;
    264: v_mul_u32_u24(a: u32, b: u32) -> u32, CARRIES, CLAMPS = context.fit(u24(a) * u24(b));
    265: v_mul_hi_u32_u24(a: u32, b: u32) -> u32, CARRIES = ((u24(a) * u24(b)) >> 32) as u32;
    268: v_min_i32(a: i32, b: i32) -> i32 = a.min(b);
    269: v_max_i32(a: i32, b: i32) -> i32 = a.max(b);
    270: v_min_u32(a: u32, b: u32) -> u32 = a.min(b);
    271: v_max_u32(a: u32, b: u32) -> u32 = a.max(b);
    272: v_lshrrev_b32(by: u32, a: u32) -> u32, BITWISE = a.wrapping_shr(by);
    273: v_ashrrev_i32(by: u32, a: i32) -> i32, BITWISE = a.wrapping_shr(by);
    274: v_lshlrev_b32(by: u32, a: u32) -> u32, BITWISE = a.wrapping_shl(by);
    275: v_and_b32(a: u32, b: u32) -> u32, BITWISE = a & b;
    276: v_or_b32(a: u32, b: u32) -> u32, BITWISE = a | b;
    277: v_xor_b32(a: u32, b: u32) -> u32, BITWISE = a ^ b;
    281: v_add_co_u32(a: u32, b: u32) -> (u32, bool), CARRIES, CLAMPS = context.carry(int(a) + int(b));
    282: v_sub_co_u32(a: u32, b: u32) -> (u32, bool), CARRIES, CLAMPS = context.carry(int(a) - int(b));
    283: v_subrev_co_u32(a: u32, b: u32) -> (u32, bool), CARRIES, CLAMPS = context.carry(int(b) - int(a));
    284: v_addc_co_u32(a: u32, b: u32, c: bool) -> (u32, bool), CARRIES = a.carrying_add(b, c);
    285: v_subb_co_u32(a: u32, b: u32, c: bool) -> (u32, bool), CARRIES = a.borrowing_sub(b, c);
    286: v_subbrev_co_u32(a: u32, b: u32, c: bool) -> (u32, bool), CARRIES = b.borrowing_sub(a, c);
    294: v_add_u16(a: u16, b: u16) -> u16, CARRIES, CLAMPS = context.fit(int(a) + int(b));
    295: v_sub_u16(a: u16, b: u16) -> u16, CARRIES, CLAMPS = context.fit(int(a) - int(b));
    296: v_subrev_u16(a: u16, b: u16) -> u16, CARRIES, CLAMPS = context.fit(int(b) - int(a));
    297: v_mul_lo_u16(a: u16, b: u16) -> u16, CARRIES = a.wrapping_mul(b);
    298: v_lshlrev_b16(by: u16, a: u16) -> u16, BITWISE = a << (by & 15);
    299: v_lshrrev_b16(by: u16, a: u16) -> u16, BITWISE = a >> (by & 15);
    300: v_ashrrev_i16(by: u16, a: i16) -> i16, BITWISE = a >> (by & 15);
    303: v_max_u16(a: u16, b: u16) -> u16 = a.max(b);
    304: v_max_i16(a: i16, b: i16) -> i16 = a.max(b);
    305: v_min_u16(a: u16, b: u16) -> u16 = a.min(b);
    306: v_min_i16(a: i16, b: i16) -> i16 = a.min(b);
    308: v_add_u32(a: u32, b: u32) -> u32, CARRIES, CLAMPS = context.fit(int(a) + int(b));
    309: v_sub_u32(a: u32, b: u32) -> u32, CARRIES, CLAMPS = context.fit(int(a) - int(b));
    310: v_subrev_u32(a: u32, b: u32) -> u32, CARRIES, CLAMPS = context.fit(int(b) - int(a));
    312: v_dot2c_i32_i16(a: u32, b: u32, c: i32) -> i32, TIED = (dot(a, b, 16, true) + int(c)) as i32;
    313: v_dot4c_i32_i8(a: u32, b: u32, c: i32) -> i32, TIED = (dot(a, b, 8, true) + int(c)) as i32;
    317: v_xnor_b32(a: u32, b: u32) -> u32, BITWISE = !(a ^ b);

    321: v_mov_b32(a: u32) -> u32, BITWISE = a;
    363: v_not_b32(a: u32) -> u32, BITWISE = !a;
    364: v_bfrev_b32(a: u32) -> u32, BITWISE = a.reverse_bits();
    365: v_ffbh_u32(a: u32) -> u32 = leading_zeros(a);
    366: v_ffbl_b32(a: u32) -> u32 = first_one(a.into());
    367: v_ffbh_i32(a: i32) -> u32 = leading_signs(a);
    376: v_mov_b64(a: u64) -> u64, BITWISE = a;

    450: v_mad_i32_i24(a: u32, b: u32, c: i32) -> i32, CARRIES, CLAMPS = context.fit(i24(a) * i24(b) + int(c));
    451: v_mad_u32_u24(a: u32, b: u32, c: u32) -> u32, CARRIES, CLAMPS = context.fit(u24(a) * u24(b) + int(c));
    456: v_bfe_u32(a: u32, first: u32, width: u32) -> u32, BITWISE = extract(a, first, width & 31);
    457: v_bfe_i32(a: i32, first: u32, width: u32) -> i32, BITWISE = extract(a, first, width & 31);
    458: v_bfi_b32(mask: u32, a: u32, b: u32) -> u32, BITWISE = mask & a | !mask & b;
    462: v_alignbit_b32(high: u32, low: u32, by: u32) -> u32, BITWISE = (pair(high, low) >> (by & 31)) as u32;
    463: v_alignbyte_b32(high: u32, low: u32, by: u32) -> u32, BITWISE = (pair(high, low) >> (by % 4 * 8)) as u32;
    465: v_min3_i32(a: i32, b: i32, c: i32) -> i32 = a.min(b).min(c);
    466: v_min3_u32(a: u32, b: u32, c: u32) -> u32 = a.min(b).min(c);
    468: v_max3_i32(a: i32, b: i32, c: i32) -> i32 = a.max(b).max(c);
    469: v_max3_u32(a: u32, b: u32, c: u32) -> u32 = a.max(b).max(c);
    471: v_med3_i32(a: i32, b: i32, c: i32) -> i32 = median(a, b, c);
    472: v_med3_u32(a: u32, b: u32, c: u32) -> u32 = median(a, b, c);
    476: v_sad_u32(a: u32, b: u32, c: u32) -> u32 = a.abs_diff(b).wrapping_add(c);
    488: v_mad_u64_u32(a: u32, b: u32, c: u64) -> (u64, bool), CARRIES = c.overflowing_add(u64::from(a) * u64::from(b));
    489: v_mad_i64_i32(a: i32, b: i32, c: i64) -> (i64, bool), CARRIES = signed_sum(int(a) * int(b), c);
    491: v_mad_legacy_u16(a: u16, b: u16, c: u16) -> u16, CARRIES, CLAMPS = context.fit(int(a) * int(b) + int(c));
    492: v_mad_legacy_i16(a: i16, b: i16, c: i16) -> i16, CARRIES, CLAMPS = context.fit(int(a) * int(b) + int(c));
    493: v_perm_b32(high: u32, low: u32, picks: u32) -> u32, BITWISE = permute(pair(high, low), picks);
    497: v_mad_u32_u16(a: u16, b: u16, c: u32) -> u32, CARRIES, CLAMPS, HALVES = context.fit(int(a) * int(b) + int(c));
    498: v_mad_i32_i16(a: i16, b: i16, c: i32) -> i32, CARRIES, CLAMPS, HALVES = context.fit(int(a) * int(b) + int(c));
    499: v_xad_u32(a: u32, b: u32, c: u32) -> u32, CARRIES = (a ^ b).wrapping_add(c);
    501: v_min3_i16(a: i16, b: i16, c: i16) -> i16, HALVES = a.min(b).min(c);
    502: v_min3_u16(a: u16, b: u16, c: u16) -> u16, HALVES = a.min(b).min(c);
    504: v_max3_i16(a: i16, b: i16, c: i16) -> i16, HALVES = a.max(b).max(c);
    505: v_max3_u16(a: u16, b: u16, c: u16) -> u16, HALVES = a.max(b).max(c);
    507: v_med3_i16(a: i16, b: i16, c: i16) -> i16, HALVES = median(a, b, c);
    508: v_med3_u16(a: u16, b: u16, c: u16) -> u16, HALVES = median(a, b, c);
    509: v_lshl_add_u32(a: u32, by: u32, c: u32) -> u32, CARRIES = a.wrapping_shl(by).wrapping_add(c);
    510: v_add_lshl_u32(a: u32, b: u32, by: u32) -> u32, CARRIES = a.wrapping_add(b).wrapping_shl(by);
    511: v_add3_u32(a: u32, b: u32, c: u32) -> u32, CARRIES = a.wrapping_add(b).wrapping_add(c);
    512: v_lshl_or_b32(a: u32, by: u32, c: u32) -> u32, BITWISE = a.wrapping_shl(by) | c;
    513: v_and_or_b32(a: u32, b: u32, c: u32) -> u32, BITWISE = a & b | c;
    514: v_or3_b32(a: u32, b: u32, c: u32) -> u32, BITWISE = a | b | c;
    516: v_mad_u16(a: u16, b: u16, c: u16) -> u16, CARRIES, CLAMPS, HALVES = context.fit(int(a) * int(b) + int(c));
    517: v_mad_i16(a: i16, b: i16, c: i16) -> i16, CARRIES, CLAMPS, HALVES = context.fit(int(a) * int(b) + int(c));
    // The hardware shifts by at most 4, and takes more for 0.
    520: v_lshl_add_u64(a: u64, by: u32, c: u64) -> u64, CARRIES = c.wrapping_add(if by & 7 > 4 { a } else { a << (by & 7) });
    563: v_bitop3_b16(a: u16, b: u16, c: u16) -> u16, BITWISE, TABLE, HALVES, CDNA4 = look_up(context.table, [a, b, c]);
    564: v_bitop3_b32(a: u32, b: u32, c: u32) -> u32, BITWISE, TABLE, CDNA4 = look_up(context.table, [a, b, c]);
    645: v_mul_lo_u32(a: u32, b: u32) -> u32, CARRIES = a.wrapping_mul(b);
    646: v_mul_hi_u32(a: u32, b: u32) -> u32 = a.carrying_mul(b, 0).1;
    647: v_mul_hi_i32(a: i32, b: i32) -> i32 = ((int(a) * int(b)) >> 32) as i32;
    651: v_bcnt_u32_b32(a: u32, b: u32) -> u32 = b.wrapping_add(a.count_ones());
    652: v_mbcnt_lo_u32_b32(a: u32, b: u32, below: u64) -> u32, IMPLICIT = b.wrapping_add((a & below as u32).count_ones());
    653: v_mbcnt_hi_u32_b32(a: u32, b: u32, below: u64) -> u32, IMPLICIT = b.wrapping_add((a & (below >> 32) as u32).count_ones());
    655: v_lshlrev_b64(by: u32, a: u64) -> u64, BITWISE = a.wrapping_shl(by);
    656: v_lshrrev_b64(by: u32, a: u64) -> u64, BITWISE = a.wrapping_shr(by);
    657: v_ashrrev_i64(by: u32, a: i64) -> i64, BITWISE = a.wrapping_shr(by);
    659: v_bfm_b32(width: u32, first: u32) -> u32 = (ones(width & 31) << (first & 31)) as u32;
    663: v_cvt_pk_u16_u32(a: u32, b: u32) -> u32, BITWISE = a.min(0xffff) | b.min(0xffff) << 16;
    664: v_cvt_pk_i16_i32(a: i32, b: i32) -> i32, BITWISE = a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16;
    668: v_add_i32(a: i32, b: i32) -> i32, CARRIES, CLAMPS = context.fit(int(a) + int(b));
    669: v_sub_i32(a: i32, b: i32) -> i32, CARRIES, CLAMPS = context.fit(int(a) - int(b));
    670: v_add_i16(a: i16, b: i16) -> i16, CARRIES, CLAMPS, HALVES = context.fit(int(a) + int(b));
    671: v_sub_i16(a: i16, b: i16) -> i16, CARRIES, CLAMPS, HALVES = context.fit(int(a) - int(b));

    // VOP3P starts at 896.
    934: v_dot2_i32_i16(a: u32, b: u32, c: i32) -> i32, CLAMPS = context.fit(dot(a, b, 16, true) + int(c));
    935: v_dot2_u32_u16(a: u32, b: u32, c: u32) -> u32, CLAMPS = context.fit(dot(a, b, 16, false) + int(c));
    936: v_dot4_i32_i8(a: u32, b: u32, c: i32) -> i32, CLAMPS = context.fit(dot(a, b, 8, true) + int(c));
    937: v_dot4_u32_u8(a: u32, b: u32, c: u32) -> u32, CLAMPS = context.fit(dot(a, b, 8, false) + int(c));
    947: v_pk_mov_b32(low: u32, high: u32) -> u64, BITWISE = pair(high, low);
};

impl Context {
    /// Wraps an exact result, or saturates it under `clamp`.
    #[inline(always)]
    fn fit<T: Number>(&self, exact: i64) -> T {
        let exact = match T::TYPE {
            Type::Signed(width) if self.clamp => {
                exact.clamp(-1 << (width - 1), ones(width - 1) as i64)
            }
            Type::Unsigned(width) if self.clamp => exact.clamp(0, ones(width) as i64),
            _ => exact,
        };
        T::from_bits(exact as u64)
    }

    /// As [`Self::fit`], with whether it carried or borrowed.
    #[inline(always)]
    fn carry(&self, exact: i64) -> (u32, bool) {
        (self.fit(exact), exact >> 32 != 0)
    }
}

#[inline(always)]
fn int(value: impl Into<i64>) -> i64 {
    value.into()
}

fn i24(bits: u32) -> i64 {
    signed(bits.into(), 24)
}

fn u24(bits: u32) -> i64 {
    (bits & 0xff_ffff).into()
}

fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The low 64 bits of the sum, and its sign.
fn signed_sum(a: i64, b: i64) -> (i64, bool) {
    (a.wrapping_add(b), i128::from(a) + i128::from(b) < 0)
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    c.clamp(a.min(b), a.max(b))
}

/// The position of the lowest one, or −1.
pub(super) fn first_one(bits: u64) -> u32 {
    if bits == 0 { u32::MAX } else { bits.trailing_zeros() }
}

/// The zeros above the highest one, or −1.
pub(super) fn leading_zeros<T: Number>(value: T) -> u32 {
    value.bits().checked_ilog2().map_or(u32::MAX, |highest| T::TYPE.width() - 1 - highest)
}

/// The bits above the highest that differs from the sign, or −1.
pub(super) fn leading_signs(value: i32) -> u32 {
    leading_zeros(value ^ value >> 31)
}

/// `width` bits from `first`, which is taken modulo the type's width.
pub(super) fn extract<T: Number>(value: T, first: u32, width: u32) -> T {
    let (whole, width) = (T::TYPE.width(), width.min(64));
    T::from_bits(match T::TYPE {
        Type::Signed(_) => {
            signed((signed(value.bits(), whole) >> (first % whole)) as u64, width) as u64
        }
        _ => value.bits() >> (first % whole) & ones(width),
    })
}

fn permute(bytes: u64, picks: u32) -> u32 {
    u32::from_le_bytes(picks.to_le_bytes().map(|pick| match pick {
        0..8 => (bytes >> (8 * pick)) as u8,
        8..12 => (bytes >> (16 * (pick - 8) + 15) & 1) as u8 * 0xff,
        12 => 0,
        _ => 0xff,
    }))
}

/// Each bit of the result is the table's entry for those of the sources, the first most significant.
fn look_up<T: Number>(table: u32, sources: [T; 3]) -> T {
    let matching = |entry: u32| {
        let term =
            |source: T, bit: u32| if entry & bit == 0 { !source.bits() } else { source.bits() };
        term(sources[0], 4) & term(sources[1], 2) & term(sources[2], 1)
    };
    let entries = (0..8).filter(|entry| table >> entry & 1 == 1);
    T::from_bits(entries.fold(0, |bits, entry| bits | matching(entry)))
}

fn dot(a: u32, b: u32, width: u32, is_signed: bool) -> i64 {
    let item = |bits: u32, first| match is_signed {
        true => int(extract(bits as i32, first, width)),
        false => int(extract(bits, first, width)),
    };
    (0..32).step_by(width as usize).map(|first| item(a, first) * item(b, first)).sum()
}
