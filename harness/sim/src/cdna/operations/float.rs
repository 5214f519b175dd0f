//! The vector ALU's operations on floats, numbered as [those on integers](super::integer).
//!
//! An `f64` holds the sum, product or fused product of `f16`s closely enough to round it again.

use super::approximate::coarse;
use super::number::compare;
use super::{Context, Float, Number, Outcome, Row, division, each_lane};
use crate::approximate::{faithful, flushing, reciprocal, turns};
use half::{bf16, f16};

pub(super) static ROWS: &[Row] = rows! { context;
    16: class_f32(a: f32, classes: u32) -> bool = classes >> class(a) & 1 == 1;
    18: class_f64(a: f64, classes: u32) -> bool = classes >> class(a) & 1 == 1;
    20: class_f16(a: f16, classes: u16) -> bool = classes >> class(a) & 1 == 1;
    32: f16(a: f16, b: f16) -> bool = compare(context.table, a, b);
    64: f32(a: f32, b: f32) -> bool = compare(context.table, a, b);
    96: f64(a: f64, b: f64) -> bool = compare(context.table, a, b);

    257: v_add_f32(a: f32, b: f32) -> f32 = a + b;
    258: v_sub_f32(a: f32, b: f32) -> f32 = a - b;
    259: v_subrev_f32(a: f32, b: f32) -> f32 = b - a;
    260: v_fmac_f64(a: f64, b: f64, c: f64) -> f64, TIED = a.mul_add(b, c);
    261: v_mul_f32(a: f32, b: f32) -> f32 = a * b;
    266: v_min_f32(a: f32, b: f32) -> f32 = context.min(a, b);
    267: v_max_f32(a: f32, b: f32) -> f32 = context.max(a, b);
    279: v_fmamk_f32(a: f32, k: f32, c: f32) -> f32 = a.mul_add(k, c);
    280: v_fmaak_f32(a: f32, b: f32, k: f32) -> f32 = a.mul_add(b, k);
    287: v_add_f16(a: f16, b: f16) -> f16 = f16::nearest(a.wide() + b.wide());
    288: v_sub_f16(a: f16, b: f16) -> f16 = f16::nearest(a.wide() - b.wide());
    289: v_subrev_f16(a: f16, b: f16) -> f16 = f16::nearest(b.wide() - a.wide());
    290: v_mul_f16(a: f16, b: f16) -> f16 = f16::nearest(a.wide() * b.wide());
    301: v_max_f16(a: f16, b: f16) -> f16 = context.max(a, b);
    302: v_min_f16(a: f16, b: f16) -> f16 = context.min(a, b);
    307: v_ldexp_f16(a: f16, power: i16) -> f16 = a.scaled(power.into());
    315: v_fmac_f32(a: f32, b: f32, c: f32) -> f32, TIED = a.mul_add(b, c);

    // Rust's casts to integers are the hardware's: toward zero, saturating, and 0 for NaN.
    323: v_cvt_i32_f64(a: f64) -> i32 = a as i32;
    324: v_cvt_f64_i32(a: i32) -> f64 = a.into();
    325: v_cvt_f32_i32(a: i32) -> f32 = a as f32;
    326: v_cvt_f32_u32(a: u32) -> f32 = a as f32;
    327: v_cvt_u32_f32(a: f32) -> u32 = a as u32;
    328: v_cvt_i32_f32(a: f32) -> i32 = a as i32;
    330: v_cvt_f16_f32(a: f32) -> f16 = f16::from_f32(a);
    331: v_cvt_f32_f16(a: f16) -> f32 = a.to_f32();
    333: v_cvt_flr_i32_f32(a: f32) -> i32 = a.floor() as i32;
    335: v_cvt_f32_f64(a: f64) -> f32 = a as f32;
    336: v_cvt_f64_f32(a: f32) -> f64 = a.into();
    337: v_cvt_f32_ubyte0(a: u32) -> f32, CARRIES = a.to_le_bytes()[0].into();
    338: v_cvt_f32_ubyte1(a: u32) -> f32, CARRIES = a.to_le_bytes()[1].into();
    339: v_cvt_f32_ubyte2(a: u32) -> f32, CARRIES = a.to_le_bytes()[2].into();
    340: v_cvt_f32_ubyte3(a: u32) -> f32, CARRIES = a.to_le_bytes()[3].into();
    341: v_cvt_u32_f64(a: f64) -> u32 = a as u32;
    342: v_cvt_f64_u32(a: u32) -> f64 = a.into();
    343: v_trunc_f64(a: f64) -> f64 = whole(a, f64::trunc);
    344: v_ceil_f64(a: f64) -> f64 = whole(a, f64::ceil);
    345: v_rndne_f64(a: f64) -> f64 = whole(a, f64::round_ties_even);
    346: v_floor_f64(a: f64) -> f64 = whole(a, f64::floor);
    347: v_fract_f32(a: f32) -> f32 = fraction(a);
    348: v_trunc_f32(a: f32) -> f32 = whole(a, f64::trunc);
    349: v_ceil_f32(a: f32) -> f32 = whole(a, f64::ceil);
    350: v_rndne_f32(a: f32) -> f32 = whole(a, f64::round_ties_even);
    351: v_floor_f32(a: f32) -> f32 = whole(a, f64::floor);
    352: v_exp_f32(a: f32) -> f32 = flushing(context.seed, a, libm::exp2);
    353: v_log_f32(a: f32) -> f32 = flushing(context.seed, a, libm::log2);
    354: v_rcp_f32(a: f32) -> f32 = reciprocal(context.seed, a);
    355: v_rcp_iflag_f32(a: f32) -> f32 = reciprocal(context.seed, a);
    356: v_rsq_f32(a: f32) -> f32 = flushing(context.seed, a, |a| a.sqrt().recip());
    357: v_rcp_f64(a: f64) -> f64 = coarse(context.seed, a, f64::recip);
    358: v_rsq_f64(a: f64) -> f64 = coarse(context.seed, a, |a| a.sqrt().recip());
    359: v_sqrt_f32(a: f32) -> f32 = flushing(context.seed, a, f64::sqrt);
    360: v_sqrt_f64(a: f64) -> f64 = coarse(context.seed, a, f64::sqrt);
    361: v_sin_f32(a: f32) -> f32 = faithful(context.seed, a, |a| libm::sin(turns(a)));
    362: v_cos_f32(a: f32) -> f32 = faithful(context.seed, a, |a| libm::cos(turns(a)));
    368: v_frexp_exp_i32_f64(a: f64) -> i32 = split(a).1;
    369: v_frexp_mant_f64(a: f64) -> f64 = split(a).0;
    370: v_fract_f64(a: f64) -> f64 = fraction(a);
    371: v_frexp_exp_i32_f32(a: f32) -> i32 = split(a).1;
    372: v_frexp_mant_f32(a: f32) -> f32 = split(a).0;
    377: v_cvt_f16_u16(a: u16) -> f16 = f16::from_f32(a.into());
    378: v_cvt_f16_i16(a: i16) -> f16 = f16::from_f32(a.into());
    379: v_cvt_u16_f16(a: f16) -> u16 = a.to_f32() as u16;
    380: v_cvt_i16_f16(a: f16) -> i16 = a.to_f32() as i16;
    // Not perturbed: only LLVM uses these, and it takes them to be correctly rounded.
    381: v_rcp_f16(a: f16) -> f16 = f16::nearest(a.wide().recip());
    382: v_sqrt_f16(a: f16) -> f16 = f16::nearest(a.wide().sqrt());
    383: v_rsq_f16(a: f16) -> f16 = f16::nearest(a.wide().sqrt().recip());
    384: v_log_f16(a: f16) -> f16 = f16::nearest(libm::log2(a.wide()));
    385: v_exp_f16(a: f16) -> f16 = f16::nearest(libm::exp2(a.wide()));
    386: v_frexp_mant_f16(a: f16) -> f16 = split(a).0;
    387: v_frexp_exp_i16_f16(a: f16) -> i16 = split(a).1 as i16;
    388: v_floor_f16(a: f16) -> f16 = whole(a, f64::floor);
    389: v_ceil_f16(a: f16) -> f16 = whole(a, f64::ceil);
    390: v_trunc_f16(a: f16) -> f16 = whole(a, f64::trunc);
    391: v_rndne_f16(a: f16) -> f16 = whole(a, f64::round_ties_even);
    392: v_fract_f16(a: f16) -> f16 = fraction(a);
    411: v_cvt_f32_bf16(a: u16) -> f32, CDNA4 = bf16::from_bits(a).to_f32();

    459: v_fma_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
    460: v_fma_f64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
    464: v_min3_f32(a: f32, b: f32, c: f32) -> f32 = context.min(context.min(a, b), c);
    467: v_max3_f32(a: f32, b: f32, c: f32) -> f32 = context.max(context.max(a, b), c);
    470: v_med3_f32(a: f32, b: f32, c: f32) -> f32 = context.median(a, b, c);
    478: v_div_fixup_f32(q: f32, d: f32, n: f32) -> f32 = division::fix_up(q, d, n);
    479: v_div_fixup_f64(q: f64, d: f64, n: f64) -> f64 = division::fix_up(q, d, n);
    480: v_div_scale_f32(a: f32, d: f32, n: f32) -> (f32, bool) = division::scale(a, d, n);
    481: v_div_scale_f64(a: f64, d: f64, n: f64) -> (f64, bool) = division::scale(a, d, n);
    482: v_div_fmas_f32(a: f32, b: f32, c: f32, vcc: bool) -> f32, IMPLICIT = division::finish([a, b, c], vcc, f32::mul_add);
    483: v_div_fmas_f64(a: f64, b: f64, c: f64, vcc: bool) -> f64, IMPLICIT = division::finish([a, b, c], vcc, f64::mul_add);
    494: v_fma_legacy_f16(a: f16, b: f16, c: f16) -> f16 = f16::nearest(a.wide() * b.wide() + c.wide());
    500: v_min3_f16(a: f16, b: f16, c: f16) -> f16, HALVES = context.min(context.min(a, b), c);
    503: v_max3_f16(a: f16, b: f16, c: f16) -> f16, HALVES = context.max(context.max(a, b), c);
    506: v_med3_f16(a: f16, b: f16, c: f16) -> f16, HALVES = context.median(a, b, c);
    518: v_fma_f16(a: f16, b: f16, c: f16) -> f16, HALVES = f16::nearest(a.wide() * b.wide() + c.wide());
    519: v_div_fixup_f16(q: f16, d: f16, n: f16) -> f16, HALVES = division::fix_up(q, d, n);
    615: v_cvt_pk_f16_f32(a: f32, b: f32) -> u32, BITWISE, CDNA4 = pack([a, b].map(|it| f16::from_f32(it).to_bits()));
    616: v_cvt_pk_bf16_f32(a: f32, b: f32) -> u32, BITWISE, CDNA4 = pack([a, b].map(|it| bf16::from_f32(it).to_bits()));
    640: v_add_f64(a: f64, b: f64) -> f64 = a + b;
    641: v_mul_f64(a: f64, b: f64) -> f64 = a * b;
    642: v_min_f64(a: f64, b: f64) -> f64 = context.min(a, b);
    643: v_max_f64(a: f64, b: f64) -> f64 = context.max(a, b);
    644: v_ldexp_f64(a: f64, power: i32) -> f64 = a.scaled(power);
    648: v_ldexp_f32(a: f32, power: i32) -> f32 = a.scaled(power);
    672: v_pack_b32_f16(a: f16, b: f16) -> u32, BITWISE, HALVES = pack([a, b].map(f16::to_bits));
    680: v_minimum3_f32(a: f32, b: f32, c: f32) -> f32, CDNA4 = nan_or(context.min(context.min(a, b), c), [a, b, c]);
    681: v_maximum3_f32(a: f32, b: f32, c: f32) -> f32, CDNA4 = nan_or(context.max(context.max(a, b), c), [a, b, c]);

    928: v_fma_mix_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
    929: v_fma_mixlo_f16(a: f32, b: f32, c: f32) -> f16 = f16::from_f32(a.mul_add(b, c));
    930: v_fma_mixhi_f16(a: f32, b: f32, c: f32) -> f16 = f16::from_f32(a.mul_add(b, c));
};

impl Context {
    fn min<T: Float>(&self, a: T, b: T) -> T {
        self.pick(a, b, a.wide().total_cmp(&b.wide()).is_lt())
    }

    fn max<T: Float>(&self, a: T, b: T) -> T {
        self.pick(a, b, a.wide().total_cmp(&b.wide()).is_gt())
    }

    fn pick<T: Float>(&self, a: T, b: T, prefers_a: bool) -> T {
        match [a, b].into_iter().find(|it| self.ieee && it.is_signalling()) {
            Some(signalling) => signalling.quieted(),
            None if a.wide().is_nan() => b,
            None if b.wide().is_nan() || prefers_a => a,
            None => b,
        }
    }

    fn median<T: Float>(&self, a: T, b: T, c: T) -> T {
        if [a, b, c].iter().any(|it| it.wide().is_nan()) {
            return self.min(self.min(a, b), c);
        }
        match self.max(self.max(a, b), c) {
            largest if largest == a => self.max(b, c),
            largest if largest == b => self.max(a, c),
            _ => self.max(a, b),
        }
    }
}

fn nan_or(value: f32, sources: [f32; 3]) -> f32 {
    sources.into_iter().find(|it| it.is_nan()).map_or(value, Float::quieted)
}

/// Signalling NaN, quiet NaN, and then the eight kinds of number from −∞ to +∞.
fn class<T: Float>(a: T) -> u32 {
    let size = match a.magnitude() {
        bits if bits > T::INFINITY_BITS => return u32::from(!a.is_signalling()),
        bits if bits == T::INFINITY_BITS => 3,
        0 => 0,
        _ if a.exponent() == 0 => 1,
        _ => 2,
    };
    if a.bits() & T::SIGN == 0 { 6 + size } else { 5 - size }
}

fn whole<T: Float>(a: T, round: fn(f64) -> f64) -> T {
    if a.wide().is_nan() { a.quieted() } else { T::nearest(round(a.wide())) }
}

/// What lies above the floor, kept below 1.
fn fraction<T: Float>(a: T) -> T {
    let fraction = T::nearest(a.wide() - a.wide().floor());
    if fraction.wide() == 1.0 { T::from_bits(fraction.bits() - 1) } else { fraction }
}

fn split<T: Float>(a: T) -> (T, i32) {
    let (significand, exponent) = libm::frexp(a.wide());
    (T::nearest(significand), if a.wide().is_finite() { exponent } else { 0 })
}

fn pack([low, high]: [u16; 2]) -> u32 {
    u32::from(low) | u32::from(high) << 16
}
