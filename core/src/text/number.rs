//! How numbers are spelt. Every bit pattern has a spelling, and a decimal is rounded only once.

use crate::UnknownValue;
use crate::ir::{Constant, Elem, Literal};
use core::fmt;
use core::{cmp::Ordering, str::FromStr};

/// How a NaN with a given mantissa starts.
pub(super) const NAN_WITH_PAYLOAD: &str = "nan(0x";

pub(super) fn is_literal_word(word: &str) -> bool {
    matches!(word, "true" | "false" | "inf" | "nan")
}

/// Whether a token's `text` after its sign is that of a number, and not of a name.
pub(super) fn starts_literal(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_digit())
        || is_literal_word(text)
        || text.starts_with(NAN_WITH_PAYLOAD)
}

/// A literal that would take the same type as `text` does when nothing else gives it one.
pub(super) fn stand_in(text: &str) -> Literal {
    match (text.parse(), integer(text)) {
        (Ok(flag), _) => Literal::Bool(flag),
        (_, Some(value)) => Literal::Int(value),
        _ => Literal::Float(0.0),
    }
}

impl Constant {
    /// The `elem` that `text` spells in the text form, such as `true`, `-3`, `0xff`, `1.5e-3`, `inf`
    /// or `nan(0x1)`; `None` if it spells none.
    pub fn parse(elem: Elem, text: &str) -> Option<Self> {
        if elem == Elem::Bool {
            return Self::new(elem, text.parse::<bool>().ok()?);
        }
        if elem.is_integer() {
            return Self::new(elem, integer(text)?);
        }
        let (negative, magnitude) = split_sign(text)?;
        let sign = if negative { sign_bit(elem) } else { 0 };
        Some(Self::from_bits(elem, sign | unsigned_float(elem, magnitude)?))
    }
}

fn split_sign(text: &str) -> Option<(bool, &str)> {
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(text);
    (!magnitude.starts_with(['-', '+'])).then_some((text.starts_with('-'), magnitude))
}

fn integer(text: &str) -> Option<i128> {
    let (negative, text) = split_sign(text)?;
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (10, text),
    };
    digits.chars().next()?.to_digit(radix)?;
    let magnitude = digits.chars().filter(|it| *it != '_').try_fold(0_i128, |value, digit| {
        value.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into())
    })?;
    Some(if negative { -magnitude } else { magnitude })
}

const fn sign_bit(elem: Elem) -> u64 {
    1 << (elem.bits() - 1)
}

fn infinity(elem: Elem) -> u64 {
    Constant::converted(elem, f64::INFINITY).bits()
}

fn unsigned_float(elem: Elem, text: &str) -> Option<u64> {
    if let Some(payload) = text.strip_prefix("nan(") {
        let payload = u64::try_from(integer(payload.strip_suffix(')')?)?).ok()?;
        let fits = payload != 0 && payload >> infinity(elem).trailing_zeros() == 0;
        return fits.then(|| infinity(elem) | payload);
    }
    if let Some(value) = integer(text) {
        return Constant::new(elem, value).map(Constant::bits);
    }
    let nearest: f64 = text.parse().ok()?;
    if nearest.is_infinite() && !text.starts_with(char::is_alphabetic) {
        return None;
    }
    Constant::new(elem, off_any_false_tie(elem, text, nearest)).map(Constant::bits)
}

/// `nearest` may lie halfway between two `elem`s where the decimal `text` does not. This moves it a
/// step towards the decimal then, so that rounding it gives what rounding the decimal would.
fn off_any_false_tie(elem: Elem, text: &str, nearest: f64) -> f64 {
    let (below, above) = (nearest.next_down(), nearest.next_up());
    let spare_bits = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS - 1;
    let is_tie = elem != Elem::F64
        && nearest.is_normal()
        && nearest.to_bits().trailing_zeros() >= spare_bits
        && Constant::converted(elem, below) != Constant::converted(elem, above);
    if !is_tie {
        return nearest;
    }
    // No tie is a power of ten, so the exponents agree.
    let exact = decimal_digits(nearest);
    let exact = str::from_utf8(&exact).unwrap_or_default();
    match significant_digits(text).cmp(significant_digits(exact)) {
        Ordering::Less => below,
        Ordering::Equal => nearest,
        Ordering::Greater => above,
    }
}

/// All those of a tie, which has at most 113, after some zeros. Formatting it would link 12 KiB of code.
fn decimal_digits(tie: f64) -> [u8; 120] {
    const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;
    let mantissa = tie.to_bits() & ((1 << FRACTION) - 1) | 1 << FRACTION;
    let zeros = mantissa.trailing_zeros();
    let exponent = (tie.to_bits() >> FRACTION) as i32 - 1023 - (FRACTION - zeros) as i32;
    let mut digits = [b'0'; 120];
    let mut multiply_add = |factor: u64, mut carry: u64| {
        for digit in digits.iter_mut().rev() {
            carry += u64::from(*digit - b'0') * factor;
            (*digit, carry) = (b'0' + (carry % 10) as u8, carry / 10);
        }
    };
    multiply_add(1, mantissa >> zeros);
    // Halving gives the digits that multiplying by 5 does.
    (0..exponent.abs()).for_each(|_| multiply_add(if exponent < 0 { 5 } else { 2 }, 0));
    digits
}

fn significant_digits(decimal: &str) -> impl Iterator<Item = u8> {
    let mantissa = decimal.split(['e', 'E']).next().unwrap_or_default();
    mantissa.trim_matches(['0', '.']).bytes().filter(u8::is_ascii_digit)
}

/// Prints a constant without its type.
pub(crate) struct Bare(pub(crate) Constant);

impl fmt::Display for Bare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (elem, bits) = (self.0.elem(), self.0.bits());
        match self.0.to_literal() {
            Literal::Bool(value) => write!(f, "{value}"),
            Literal::Int(value) => write!(f, "{value}"),
            Literal::Float(value) if value.is_nan() => {
                let magnitude = bits & !sign_bit(elem);
                f.write_str(if magnitude == bits { "nan" } else { "-nan" })?;
                if magnitude == Constant::converted(elem, f64::NAN).bits() {
                    return Ok(());
                }
                write!(f, "({:#x})", magnitude & !infinity(elem))
            }
            Literal::Float(value) if elem == Elem::F64 => write!(f, "{value:?}"),
            Literal::Float(value) => write!(f, "{:?}", value as f32),
        }
    }
}

/// Prints it as the text form does, with its type: `1.5:f32`.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Bare(*self), self.elem())
    }
}

/// Reads what `Display` prints.
impl FromStr for Constant {
    type Err = UnknownValue;

    fn from_str(text: &str) -> Result<Self, UnknownValue> {
        let parts = text.split_once(':');
        let constant = parts.and_then(|(value, elem)| Self::parse(elem.parse().ok()?, value));
        constant.ok_or(UnknownValue("constant"))
    }
}

serde_as_text!(Constant, "constant");
