//! Values that emit their own arithmetic, so that an expansion reads like its formula.

use crate::ir::Elem;
use crate::rounding::{float_from_f64, float_to_f64};
use crate::ssa::{Emitter, Opcode, Type, Value};
use core::cell::RefCell;
use core::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Sub};

/// Adding this to a number below 2²² rounds it to a whole one, and leaves that in the sum's low bits.
pub(super) const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// The position of an f32's exponent field.
pub(super) const EXPONENT_SHIFT: u32 = 23;

pub(super) const SIGN_BIT: u32 = 1 << 31;

pub(super) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A value and its emitter. `+`, `−` and `×` are those of floats; `&`, `|` and `^` are bitwise.
#[derive(Clone, Copy)]
pub(super) struct Term<'e, 'w> {
    emitter: &'e RefCell<&'e mut Emitter<'w>>,
    value: Value,
    /// Whether the formula works in f64, and not in f32.
    pub(super) is_double: bool,
}

/// The coefficients of one function's polynomial in each precision.
pub(super) struct Fit {
    pub(super) single: &'static [f32],
    pub(super) double: &'static [f64],
}

/// A term, or a number that becomes a constant. A float takes the formula's precision.
pub(super) trait Operand: Copy {
    fn emit(self, e: &mut Emitter<'_>, is_double: bool) -> Value;
}

impl Operand for Term<'_, '_> {
    fn emit(self, _: &mut Emitter<'_>, _: bool) -> Value {
        self.value
    }
}

impl Operand for f32 {
    fn emit(self, e: &mut Emitter<'_>, is_double: bool) -> Value {
        if is_double { f64::from(self).emit(e, true) } else { e.f32(self) }
    }
}

impl Operand for f64 {
    #[inline]
    fn emit(self, e: &mut Emitter<'_>, is_double: bool) -> Value {
        match is_double {
            true => e.constant(Type::F64, float_from_f64(self, Elem::F64)),
            false => e.f32(self as f32),
        }
    }
}

impl Operand for u32 {
    fn emit(self, e: &mut Emitter<'_>, _: bool) -> Value {
        e.i32(self)
    }
}

impl Operand for u64 {
    fn emit(self, e: &mut Emitter<'_>, _: bool) -> Value {
        e.constant(Type::I64, self)
    }
}

impl<'e, 'w> Term<'e, 'w> {
    /// The float `value`, whose type sets the formula's precision.
    pub(super) fn new(emitter: &'e RefCell<&'e mut Emitter<'w>>, value: Value) -> Self {
        Self { emitter, value, is_double: emitter.borrow().ty(value) == Type::F64 }
    }

    pub(super) fn value(self) -> Value {
        self.value
    }

    /// Whichever suits the formula's precision.
    pub(super) fn either<T>(self, single: T, double: T) -> T {
        if self.is_double { double } else { single }
    }

    /// [`ROUNDER`], or its like in f64.
    pub(super) fn rounder(self) -> f64 {
        self.either(ROUNDER.into(), 1.5 * power_of_two(52))
    }

    /// A number as the sum of two in the formula's precision, given it as that of two f64.
    pub(super) fn parts(self, [high, low]: [f64; 2]) -> [f64; 2] {
        let rounded = f64::from(high as f32);
        self.either([rounded, high - rounded], [high, low])
    }

    /// The float's value, if it is a constant.
    pub(super) fn known(self) -> Option<f64> {
        let bits = self.emitter.borrow().bits(self.value)?;
        Some(float_to_f64(bits, self.either(Elem::F32, Elem::F64)))
    }

    /// Another term of the same emitter.
    pub(super) fn emit(self, build: impl FnOnce(&mut Emitter<'w>) -> Value) -> Self {
        Self { value: build(&mut self.emitter.borrow_mut()), ..self }
    }

    pub(super) fn constant(self, number: impl Operand) -> Self {
        self.emit(|e| number.emit(e, self.is_double))
    }

    pub(super) fn unary(self, opcode: Opcode) -> Self {
        self.emit(|e| e.unary(opcode, self.value))
    }

    pub(super) fn convert(self, opcode: Opcode, ty: Type) -> Self {
        self.emit(|e| e.convert(opcode, ty, self.value))
    }

    pub(super) fn binary(self, opcode: Opcode, b: impl Operand) -> Self {
        let b = self.constant(b).value;
        self.emit(|e| e.binary(opcode, self.value, b))
    }

    fn ternary(self, opcode: Opcode, b: impl Operand, c: impl Operand) -> Self {
        let (b, c) = (self.constant(b).value, self.constant(c).value);
        self.emit(|e| e.ternary(opcode, self.value, b, c))
    }

    /// `a` where this condition holds, and `b` elsewhere.
    pub(super) fn select(self, a: impl Operand, b: impl Operand) -> Self {
        let (a, b) = (self.constant(a).value, self.constant(b).value);
        self.emit(|e| e.select(self.value, a, b))
    }

    /// `rare(arguments)` where this condition holds, behind a branch, and `usual` elsewhere.
    pub(super) fn rarely<const M: usize, const N: usize>(
        self,
        usual: [Self; N],
        arguments: [Self; M],
        rare: impl for<'r> FnOnce([Term<'r, 'w>; M]) -> [Term<'r, 'w>; N],
    ) -> [Self; N] {
        let merged =
            self.emitter.borrow_mut().replace_if(self.value, usual.map(Self::value), |e| {
                let emitter = &RefCell::new(e);
                let within = |Self { value, is_double, .. }| Term { emitter, value, is_double };
                rare(arguments.map(within)).map(Term::value)
            });
        merged.map(|value| Self { value, ..self })
    }

    /// `self × b + c`, rounded once.
    pub(super) fn fma(self, b: impl Operand, c: impl Operand) -> Self {
        self.ternary(Opcode::Fma, b, c)
    }

    /// `self × b + c` on integers.
    pub(super) fn wrapping_mul_add(self, b: impl Operand, c: impl Operand) -> Self {
        self.ternary(Opcode::MulAdd, b, c)
    }

    /// The polynomial with these coefficients, from the constant term up, by Horner's rule.
    pub(super) fn polynomial(self, coefficients: &[impl Operand]) -> Self {
        let Some((highest, rest)) = coefficients.split_last() else { return self };
        rest.iter().rfold(self.constant(*highest), |sum, next| self.fma(sum, *next))
    }

    pub(super) fn fitted(self, fit: &Fit) -> Self {
        if self.is_double { self.polynomial(fit.double) } else { self.polynomial(fit.single) }
    }

    /// `self + self × square × P(square)`, given the square of `self`. It takes −0 to either zero.
    pub(super) fn odd_series(self, square: Self, fit: &Fit) -> Self {
        (square * square.fitted(fit)).fma(self, self)
    }

    /// `self ÷ b` within 0.51 ulp, for a `b` that is normal, as its inverse is. A zero gives +0.
    pub(super) fn quotient(self, b: Self) -> Self {
        let inverse = b.rough_inverse();
        let near = self * inverse;
        (-near).fma(b, self).fma(inverse, near)
    }

    /// `1 ÷ self`, to well over half of the digits.
    pub(super) fn rough_inverse(self) -> Self {
        let estimate = self.recip_approx();
        if self.is_double { (-self).fma(estimate, 1.0).fma(estimate, estimate) } else { estimate }
    }

    /// The square root within 0.51 ulp, of zero or of a finite number above 2⁻¹⁰⁰ in size.
    pub(super) fn root(self) -> Self {
        if self.is_double {
            return self.unary(Opcode::Sqrt);
        }
        let inverse = (self + f32::MIN_POSITIVE).unary(Opcode::RsqrtApprox);
        let near = self * inverse;
        (-near).fma(near, self).fma(inverse * 0.5, near)
    }

    pub(super) fn abs(self) -> Self {
        self.unary(Opcode::FAbs)
    }

    pub(super) fn min(self, limit: impl Operand) -> Self {
        self.binary(Opcode::FMin, limit)
    }

    pub(super) fn max(self, limit: impl Operand) -> Self {
        self.binary(Opcode::FMax, limit)
    }

    pub(super) fn below(self, b: impl Operand) -> Self {
        self.binary(Opcode::FLt, b)
    }

    pub(super) fn above(self, b: impl Operand) -> Self {
        self.constant(b).below(self)
    }

    /// Unlike [`min`](Self::min), it keeps a NaN.
    pub(super) fn at_most(self, limit: f64) -> Self {
        self.above(limit).select(limit, self)
    }

    pub(super) fn equals(self, b: impl Operand) -> Self {
        self.binary(Opcode::FEq, b)
    }

    pub(super) fn differs(self, b: impl Operand) -> Self {
        self.binary(Opcode::FNe, b)
    }

    /// A float's bits.
    pub(super) fn bits(self) -> Self {
        self.convert(Opcode::Bitcast, self.either(Type::I32, Type::I64))
    }

    /// The float with these bits.
    pub(super) fn float(self) -> Self {
        self.convert(Opcode::Bitcast, self.either(Type::F32, Type::F64))
    }

    /// The bits of a float with all but the sign cleared.
    pub(super) fn sign_bit(self) -> Self {
        if self.is_double { self.bits() & 1_u64 << 63 } else { self.bits() & SIGN_BIT }
    }

    /// This magnitude with the sign of `model`.
    pub(super) fn with_sign_of(self, model: Self) -> Self {
        (self.bits() | model.sign_bit()).float()
    }

    /// `self × 2ⁿ` by way of the exponent field, given `n` plus the [rounder](Self::rounder).
    pub(super) fn scale_up(self, rounded: Self) -> Self {
        let exponent = rounded.bits().binary(Opcode::Shl, self.either(EXPONENT_SHIFT, 52));
        exponent.binary(Opcode::Add, self.bits()).float()
    }

    /// At most 2 ulp from the correctly rounded result, and exact at 0.
    pub(super) fn exp2_approx(self) -> Self {
        self.unary(Opcode::Exp2Approx)
    }

    /// Within 2⁻²²: absolutely on (½, 2), and relatively elsewhere.
    pub(super) fn log2_approx(self) -> Self {
        self.unary(Opcode::Log2Approx)
    }

    /// Within 1 ulp in f32, and a relative 2⁻¹⁹ in f64.
    pub(super) fn recip_approx(self) -> Self {
        self.unary(Opcode::RecipApprox)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $opcode:ident),*) => {$(
        impl<B: Operand> $operator<B> for Term<'_, '_> {
            type Output = Self;

            fn $method(self, b: B) -> Self {
                self.binary(Opcode::$opcode, b)
            }
        }
    )*};
}

operators!(Add add FAdd, Sub sub FSub, Mul mul FMul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<'e, 'w> Sub<Term<'e, 'w>> for f32 {
    type Output = Term<'e, 'w>;

    fn sub(self, b: Term<'e, 'w>) -> Term<'e, 'w> {
        b.constant(self) - b
    }
}

impl Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Opcode::FNeg)
    }
}
