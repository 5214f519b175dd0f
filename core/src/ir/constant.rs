use super::Elem;
use crate::rounding::{Fp8, float_from_f64, float_from_integer, float_to_f64};

/// A number that has no IR type yet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::exhaustive_enums, reason = "there is no other kind of number")]
pub enum Literal {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i128),
    /// Any number.
    Float(f64),
}

/// A value of one [`Elem`]. Constants compare by their bits.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Constant, Elem};
///
/// assert_eq!(Constant::new(Elem::F16, 1.0).map(Constant::bits), Some(0x3c00));
/// assert_eq!(Constant::new(Elem::U8, 300), None);
/// assert_eq!(Constant::converted(Elem::U8, 300).bits(), 44);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    elem: Elem,
    bits: u64,
}

impl Constant {
    /// The value whose memory image is the low bits of `bits`.
    #[inline]
    pub const fn from_bits(elem: Elem, bits: u64) -> Self {
        let bits = bits & u64::MAX >> (64 - elem.bits());
        Self { elem, bits: if matches!(elem, Elem::Bool) { (bits != 0) as u64 } else { bits } }
    }

    /// `value` as a cast gives it: integers wrap, floats saturate or round to nearest.
    pub fn converted(elem: Elem, value: impl Into<Literal>) -> Self {
        Self::from_literal(elem, value.into())
    }

    /// Not generic, so that there is one copy of it.
    fn from_literal(elem: Elem, value: Literal) -> Self {
        let [min, max] = elem.range();
        let bits = match value {
            Literal::Bool(value) => return Self::converted(elem, u8::from(value)),
            Literal::Int(value) if elem == Elem::Bool => (value != 0).into(),
            Literal::Float(value) if elem == Elem::Bool => (value != 0.0).into(),
            Literal::Int(value) if elem.is_float() => float_from_integer(value, elem),
            Literal::Float(value) if elem.is_float() => float_from_f64(value, elem),
            Literal::Int(value) => value as u64,
            Literal::Float(value) => (value as i128).clamp(min, max) as u64,
        };
        Self::from_bits(elem, bits)
    }

    /// `value`, if `elem` can hold it. A float type holds any number that does not round to one
    /// past its range.
    pub fn new(elem: Elem, value: impl Into<Literal>) -> Option<Self> {
        Self::holding(elem, value.into())
    }

    fn holding(elem: Elem, value: Literal) -> Option<Self> {
        let constant = Self::from_literal(elem, value);
        let holds = match (value, constant.to_literal()) {
            (Literal::Bool(_), held) => matches!(held, Literal::Bool(_)),
            (_, Literal::Bool(_)) => false,
            (Literal::Int(value), Literal::Int(held)) => value == held,
            (Literal::Float(value), Literal::Int(held)) => {
                value as i128 == held && value == held as f64
            }
            (Literal::Int(value), Literal::Float(held)) => {
                held.is_finite() && !Fp8::saturates(elem, value as f64)
            }
            (Literal::Float(value), Literal::Float(held)) => {
                held.is_finite() == value.is_finite() && !Fp8::saturates(elem, value)
            }
        };
        holds.then_some(constant)
    }

    /// Its type.
    #[inline]
    pub const fn elem(self) -> Elem {
        self.elem
    }

    /// Its memory image, extended with zeros.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// Its exact value.
    pub fn to_literal(self) -> Literal {
        let unused = 64 - self.elem.bits();
        match self.elem {
            Elem::Bool => Literal::Bool(self.bits != 0),
            elem if elem.is_float() => Literal::Float(float_to_f64(self.bits, elem)),
            elem if elem.is_signed() => {
                Literal::Int(((self.bits << unused) as i64 >> unused).into())
            }
            _ => Literal::Int(self.bits.into()),
        }
    }

    /// Its value, if it is an integer.
    pub(crate) fn integer(self) -> Option<i128> {
        match self.to_literal() {
            Literal::Int(value) => Some(value),
            _ => None,
        }
    }
}

macro_rules! literal_from {
    ($($variant:ident($($source:ty),*))*) => {$($(
        impl From<$source> for Literal {
            fn from(value: $source) -> Self {
                Self::$variant(value as _)
            }
        }
    )*)*};
}

literal_from! {
    Bool(bool)
    Int(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize)
    Float(f32, f64)
}
