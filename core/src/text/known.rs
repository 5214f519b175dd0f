//! Numbers that are worked out while the text is read. They have no type until an operation takes them.

use super::number;
use crate::ir::{Constant, Elem, Literal, Op};
use core::cmp::Ordering::{self, Equal, Greater, Less};

const TOO_LARGE: &str = "the result does not fit in 128 bits";
const TRUNCATED: &str = "a division of whole numbers has dropped a remainder from this: \
    divide by a float such as `2.0`, or else cast it, as in `f32(7 / 2)`";

#[derive(Clone, Copy)]
pub(super) enum Known {
    Bool(bool),
    Int {
        value: i128,
        /// A division has dropped a remainder, so where a float is wanted it is likely a mistake.
        is_truncated: bool,
        /// It comes from `~`, so its leading ones stand for as many as its type will have.
        is_inverted: bool,
    },
    Float(f64),
}

impl From<Literal> for Known {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Bool(value) => Self::Bool(value),
            Literal::Int(value) => Self::Int { value, is_truncated: false, is_inverted: false },
            Literal::Float(value) => Self::Float(value),
        }
    }
}

impl Known {
    pub(super) fn parse(digits: &str) -> Option<Self> {
        match number::stand_in(digits) {
            // A whole number that is too large must not be rounded.
            Literal::Float(_)
                if digits.bytes().all(|it| it.is_ascii_digit() || b"+-_".contains(&it)) =>
            {
                None
            }
            Literal::Float(_) => Constant::parse(Elem::F64, digits).map(Constant::to_literal),
            exact => Some(exact),
        }
        .map(Self::from)
    }

    pub(super) const fn literal(self) -> Literal {
        match self {
            Self::Bool(value) => Literal::Bool(value),
            Self::Int { value, .. } => Literal::Int(value),
            Self::Float(value) => Literal::Float(value),
        }
    }

    /// It as an `elem`, if that holds it.
    pub(super) fn typed(self, elem: Elem) -> Result<Option<Constant>, &'static str> {
        match self {
            Self::Int { is_truncated: true, .. } if elem.is_float() => Err(TRUNCATED),
            Self::Int { value, is_inverted: true, .. }
                if elem.is_integer() && value >> elem.bits() == -1 =>
            {
                Ok(Some(Constant::converted(elem, value)))
            }
            _ => Ok(Constant::new(elem, self.literal())),
        }
    }

    fn float(self) -> Result<f64, &'static str> {
        match self {
            Self::Float(value) => Ok(value),
            Self::Int { is_truncated: true, .. } => Err(TRUNCATED),
            Self::Int { value, .. } => Ok(value as f64),
            Self::Bool(_) => Err("the operator takes two numbers, or two truth values"),
        }
    }

    /// `op` is `Neg` or `Not`.
    pub(super) fn unary(self, op: Op) -> Result<Self, &'static str> {
        match (op, self) {
            (Op::Neg, Self::Float(value)) => Ok(Self::Float(-value)),
            (Op::Neg, _) => Self::from(Literal::Int(0)).binary(Op::Sub, self),
            (_, Self::Bool(value)) => Ok(Self::Bool(!value)),
            (_, Self::Int { value, is_truncated, .. }) => {
                Ok(Self::Int { value: !value, is_truncated, is_inverted: true })
            }
            (_, Self::Float(_)) => Err("the operator does not take floats"),
        }
    }

    /// `op` is that of an operator, or `Min` or `Max`.
    pub(super) fn binary(self, op: Op, right: Self) -> Result<Self, &'static str> {
        match (self, right) {
            (Self::Bool(a), Self::Bool(b)) => match op {
                Op::And => Ok(a & b),
                Op::Or => Ok(a | b),
                Op::Xor | Op::Ne => Ok(a != b),
                Op::Eq => Ok(a == b),
                _ => Err("the operator does not take truth values"),
            }
            .map(Self::Bool),
            (
                Self::Int { value: a, is_truncated: cut_a, is_inverted: ones_a },
                Self::Int { value: b, is_truncated: cut_b, is_inverted: ones_b },
            ) => {
                let is_inverted = ones_a && a < 0 || ones_b && b < 0;
                let ignores_width = matches!(
                    op,
                    Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul | Op::Shl
                );
                if is_inverted && !ignores_width {
                    return Err(
                        "the result depends on how many bits `~` sets: name the type, as in `~0:u32`",
                    );
                }
                if let Some(holds) = compared(op, Some(a.cmp(&b))) {
                    return Ok(Self::Bool(holds));
                }
                let value = whole(op, a, b)?;
                let is_truncated = cut_a || cut_b || op == Op::Div && value * b != a;
                Ok(Self::Int { value, is_truncated, is_inverted })
            }
            _ => real(op, self.float()?, right.float()?),
        }
    }
}

fn compared(op: Op, order: Option<Ordering>) -> Option<bool> {
    Some(match op {
        Op::Eq => order == Some(Equal),
        Op::Ne => order != Some(Equal),
        Op::Lt => order == Some(Less),
        Op::Gt => order == Some(Greater),
        Op::Le => matches!(order, Some(Less | Equal)),
        Op::Ge => matches!(order, Some(Greater | Equal)),
        _ => return None,
    })
}

fn whole(op: Op, a: i128, b: i128) -> Result<i128, &'static str> {
    match op {
        Op::Shl | Op::Shr if !(0..128).contains(&b) => {
            return Err("a constant is shifted by 0 to 127 places");
        }
        Op::Add => a.checked_add(b),
        Op::Sub => a.checked_sub(b),
        Op::Mul => a.checked_mul(b),
        Op::Div | Op::Rem => {
            return divided(a, b).map(|it| if op == Op::Div { it } else { a - it * b });
        }
        Op::Shl => Some(a << b).filter(|shifted| shifted >> b == a),
        Op::Shr => Some(a >> b),
        Op::And => Some(a & b),
        Op::Or => Some(a | b),
        Op::Xor => Some(a ^ b),
        Op::Min => Some(a.min(b)),
        _ => Some(a.max(b)),
    }
    .ok_or(TOO_LARGE)
}

/// Wider division would need support that a program without `std` may lack.
fn divided(a: i128, b: i128) -> Result<i128, &'static str> {
    let [Ok(dividend), Ok(divisor)] = [a, b].map(|it| u64::try_from(it.unsigned_abs())) else {
        return Err("a division of constants takes numbers of at most 64 bits");
    };
    let quotient = i128::from(dividend.checked_div(divisor).ok_or("the divisor is zero")?);
    Ok(if (a < 0) == (b < 0) { quotient } else { -quotient })
}

fn real(op: Op, a: f64, b: f64) -> Result<Known, &'static str> {
    if let Some(holds) = compared(op, a.partial_cmp(&b)) {
        return Ok(Known::Bool(holds));
    }
    Ok(Known::Float(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => libm::fmod(a, b),
        Op::Min => libm::fminimum_num(a, b),
        Op::Max => libm::fmaximum_num(a, b),
        _ => return Err("the operator does not take floats"),
    }))
}
