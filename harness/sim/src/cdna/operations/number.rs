//! The types of operands.

use half::f16;
use std::cmp::Ordering;

/// How an instruction reads or writes an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cdna) enum Type {
    /// `scc`, or the lane's bit of a mask.
    Flag,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl Type {
    #[inline]
    pub(in crate::cdna) const fn width(self) -> u32 {
        match self {
            Self::Flag => 1,
            Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) => width,
        }
    }

    /// The registers that hold it; for a flag, those of a lane mask.
    pub(in crate::cdna) const fn registers(self) -> u32 {
        if matches!(self, Self::Flag) { 2 } else { self.width().div_ceil(32) }
    }
}

pub(in crate::cdna) trait Number: Copy {
    const TYPE: Type;
    /// Ignores the bits above its width.
    fn from_bits(bits: u64) -> Self;
    /// Leaves the bits above its width zero.
    fn bits(self) -> u64;
}

macro_rules! numbers {
    ($($number:ty: $kind:ident $unsigned:ty;)*) => {$(
        impl Number for $number {
            const TYPE: Type = Type::$kind(<$unsigned>::BITS);

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $unsigned).to_ne_bytes())
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }

        impl Outcome for $number {
            const VALUE: Option<Type> = Some(Self::TYPE);
            const HAS_FLAG: bool = false;

            #[inline(always)]
            fn split(self) -> (u64, bool) {
                (self.bits(), false)
            }
        }
    )*};
}

numbers! {
    u16: Unsigned u16; i16: Signed u16; f16: Float u16;
    u32: Unsigned u32; i32: Signed u32; f32: Float u32;
    u64: Unsigned u64; i64: Signed u64; f64: Float u64;
}

impl Number for bool {
    const TYPE: Type = Type::Flag;

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        bits & 1 == 1
    }

    fn bits(self) -> u64 {
        self.into()
    }
}

/// What a row gives: a number, a flag or both.
pub(super) trait Outcome {
    const VALUE: Option<Type>;
    const HAS_FLAG: bool;
    fn split(self) -> (u64, bool);
}

impl Outcome for bool {
    const VALUE: Option<Type> = None;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (0, self)
    }
}

impl<T: Number> Outcome for (T, bool) {
    const VALUE: Option<Type> = Some(T::TYPE);
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.bits(), self.1)
    }
}

/// Whether the comparison with these [true cases](super::Context::table) holds.
#[inline(always)]
pub(super) fn compare<T: PartialOrd>(table: u32, a: T, b: T) -> bool {
    let case = match a.partial_cmp(&b) {
        Some(Ordering::Less) => 1,
        Some(Ordering::Equal) => 2,
        Some(Ordering::Greater) => 4,
        None => 8,
    };
    table & case != 0
}

pub(in crate::cdna) trait Float: Number + PartialOrd {
    const FRACTION_BITS: u32;
    const SIGN: u64 = 1 << (Self::TYPE.width() - 1);
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    const INFINITY_BITS: u64 = Self::SIGN - (1 << Self::FRACTION_BITS);
    const BIAS: i32 = (Self::INFINITY_BITS >> Self::FRACTION_BITS) as i32 / 2;

    /// Its exact value.
    fn wide(self) -> f64;
    /// Rounds once, ties to even.
    fn nearest(value: f64) -> Self;

    fn magnitude(self) -> u64 {
        self.bits() & !Self::SIGN
    }

    /// As it is stored, with the bias.
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    fn is_signalling(self) -> bool {
        self.magnitude() > Self::INFINITY_BITS && self.bits() & Self::QUIET == 0
    }

    fn quieted(self) -> Self {
        Self::from_bits(self.bits() | Self::QUIET)
    }

    /// Times two to the power.
    fn scaled(self, power: i32) -> Self {
        Self::nearest(libm::scalbn(self.wide(), power))
    }
}

impl Float for f16 {
    const FRACTION_BITS: u32 = 10;

    fn wide(self) -> f64 {
        self.to_f32().into()
    }

    /// Goes through an `f32` that is rounded to odd, which makes two roundings as good as one.
    fn nearest(value: f64) -> Self {
        let single = value as f32;
        if value.is_nan() || f64::from(single) == value {
            return Self::from_f32(single);
        }
        let truncated = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
        Self::from_f32(f32::from_bits(truncated | 1))
    }
}

impl Float for f32 {
    const FRACTION_BITS: u32 = 23;

    fn wide(self) -> f64 {
        self.into()
    }

    fn nearest(value: f64) -> Self {
        value as Self
    }
}

impl Float for f64 {
    const FRACTION_BITS: u32 = 52;

    fn wide(self) -> f64 {
        self
    }

    fn nearest(value: f64) -> Self {
        value
    }
}
