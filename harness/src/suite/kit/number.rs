//! Numbers in and out of [`Constant`]s, with a rounding of their own that can judge the core's.

use half::{bf16, f16};
use scopegen::ir::{Constant, Elem};
use std::sync::LazyLock;

/// A Rust number or a constant.
pub(crate) trait Number: Copy {
    /// What a cast to `elem` gives.
    fn to(self, elem: Elem) -> Constant;
}

impl Number for i128 {
    fn to(self, elem: Elem) -> Constant {
        match elem {
            Elem::Bool => Constant::from_bits(elem, (self != 0).into()),
            _ if elem.is_float() => round_integer(self, precision(elem)).to(elem),
            _ => Constant::from_bits(elem, self as u64),
        }
    }
}

impl Number for f64 {
    fn to(self, elem: Elem) -> Constant {
        // Exact in the narrow type unless it overflows, so that `half` has nothing left to round.
        let rounded = || match ulp(elem, self) {
            step if self.is_finite() => ((self / step).round_ties_even() * step) as f32,
            _ => self as f32,
        };
        let bits = match elem {
            Elem::Bool => (self != 0.0).into(),
            Elem::F16 => f16::from_f32(rounded()).to_bits().into(),
            Elem::BF16 => bf16::from_f32(rounded()).to_bits().into(),
            Elem::F8E4M3 | Elem::F8E5M2 => nearest_fp8(elem, self),
            Elem::F32 => (self as f32).to_bits().into(),
            Elem::F64 => self.to_bits(),
            _ => (self as i128).clamp(lowest(elem), highest(elem)) as u64,
        };
        Constant::from_bits(elem, bits)
    }
}

impl Number for Constant {
    fn to(self, elem: Elem) -> Constant {
        match self.elem() {
            own if own == elem => self,
            own if own.is_float() => float(self).to(elem),
            _ => integer(self).to(elem),
        }
    }
}

macro_rules! whole_numbers {
    ($($source:ty),*) => {$(
        impl Number for $source {
            fn to(self, elem: Elem) -> Constant {
                i128::from(self).to(elem)
            }
        }
    )*};
}

whole_numbers!(bool, i32, u32, i64, u64);

/// The value of an integer or a boolean.
pub(crate) fn integer(value: Constant) -> i128 {
    let (elem, bits) = (value.elem(), i128::from(value.bits()));
    if bits > highest(elem) { bits - (1 << elem.bits()) } else { bits }
}

/// The value of a float.
pub(crate) fn float(value: Constant) -> f64 {
    match value.elem() {
        Elem::F16 => f16::from_bits(value.bits() as u16).to_f64(),
        Elem::BF16 => bf16::from_bits(value.bits() as u16).to_f64(),
        elem @ (Elem::F8E4M3 | Elem::F8E5M2) => {
            let size =
                fp8_sizes(elem).get(value.bits() as usize & 0x7f).copied().unwrap_or(f64::NAN);
            if value.bits() < 0x80 { size } else { -size }
        }
        Elem::F32 => f32::from_bits(value.bits() as u32).into(),
        _ => f64::from_bits(value.bits()),
    }
}

/// The numbers of an 8-bit float from zero up, by their bits. The bits after them are NaNs.
fn fp8_sizes(elem: Elem) -> &'static [f64] {
    static SIZES: LazyLock<[Vec<f64>; 2]> = LazyLock::new(|| {
        let e4m3 = |bits: i32| match (bits / 8, f64::from(bits % 8) / 8.0) {
            (0, fraction) => fraction / 64.0,
            (exponent, fraction) => libm::scalbn(1.0 + fraction, exponent - 7),
        };
        [
            (0..0x7f).map(e4m3).collect(),
            (0..=0x7c).map(|it| f16::from_bits(it << 8).to_f64()).collect(),
        ]
    });
    &SIZES[usize::from(elem == Elem::F8E5M2)]
}

/// The nearer of the two neighbours, or else the even one. So only an infinity gives an infinity.
fn nearest_fp8(elem: Elem, value: f64) -> u64 {
    if value.is_nan() {
        return 0x7f;
    }
    let (sizes, size) = (fp8_sizes(elem), value.abs());
    let below = sizes.partition_point(|it| *it <= size) - 1;
    let middle = sizes.get(below + 1).map_or(f64::NAN, |above| sizes[below].midpoint(*above));
    let rounds_up = size > middle || size == middle && below % 2 == 1;
    u64::from(value.is_sign_negative()) << 7 | (below as u64 + u64::from(rounds_up))
}

/// The least value of an integer type.
pub(crate) fn lowest(elem: Elem) -> i128 {
    if elem.is_signed() { -(1 << (elem.bits() - 1)) } else { 0 }
}

/// The greatest value of an integer type.
pub(crate) fn highest(elem: Elem) -> i128 {
    lowest(elem) + (1 << elem.bits()) - 1
}

/// The significant bits of a float type.
pub(crate) fn precision(elem: Elem) -> i32 {
    match elem {
        Elem::F8E5M2 => 3,
        Elem::F8E4M3 => 4,
        Elem::F16 => 11,
        Elem::BF16 => 8,
        Elem::F32 => 24,
        _ => 53,
    }
}

/// The bias of a float type, which is the exponent of its greatest value unless it has no infinity.
pub(crate) fn top_exponent(elem: Elem) -> i32 {
    (1 << (elem.bits() as i32 - precision(elem) - 1)) - 1
}

/// The distance between neighbouring values of a float type around `value`.
pub(crate) fn ulp(elem: Elem, value: f64) -> f64 {
    let highest = top_exponent(elem) + i32::from(elem == Elem::F8E4M3);
    let exponent = libm::ilogb(value).clamp(1 - top_exponent(elem), highest);
    libm::scalbn(1.0, exponent + 1 - precision(elem))
}

/// How far a float is from the real number that it stands for. A wrong NaN, infinity, zero or sign is
/// infinitely far.
pub(crate) fn error_in_ulps(elem: Elem, exact: f64, actual: f64) -> f64 {
    if exact.is_nan() || actual.is_nan() {
        return if exact.is_nan() && actual.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let must_match = exact == 0.0 || exact.is_infinite();
    if exact.is_sign_negative() != actual.is_sign_negative() || must_match && exact != actual {
        return f64::INFINITY;
    }
    // An infinity stands for every number from one step past the greatest finite value.
    let overflow = libm::scalbn(2.0, top_exponent(elem));
    let distance = if actual.is_infinite() {
        (overflow - exact.abs()).max(0.0)
    } else {
        (actual - exact).abs()
    };
    distance / ulp(elem, exact)
}

/// `value` to `precision` bits, nearest with ties to even.
fn round_integer(value: i128, precision: i32) -> f64 {
    let magnitude = value.abs();
    let step = 1 << (128 - magnitude.leading_zeros() as i32 - precision).max(0);
    let (steps, rest) = (magnitude / step, magnitude % step);
    let up = 2 * rest > step || 2 * rest == step && steps % 2 == 1;
    (value.signum() * (steps + i128::from(up)) * step) as f64
}
