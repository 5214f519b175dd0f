//! Values that emit their own arithmetic, so that an expansion reads like its formula.

use crate::ssa::{Emitter, Opcode, Type, Value};
use core::cell::RefCell;
use core::ops::{Add, BitAnd, BitOr, Mul, Neg, Sub};

/// Adding this to a number below 2²² rounds it to a whole one, and leaves that in the sum's low bits.
pub(super) const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// The position of an f32's exponent field.
pub(super) const EXPONENT_SHIFT: u32 = 23;

pub(super) const SIGN_BIT: u32 = 1 << 31;

/// A value and its emitter. `+`, `−` and `×` are those of floats; `&` and `|` are bitwise.
#[derive(Clone, Copy)]
pub(super) struct Term<'e, 'w> {
    emitter: &'e RefCell<&'e mut Emitter<'w>>,
    value: Value,
}

/// A term, or a number that becomes a constant of its own type.
pub(super) trait Operand: Copy {
    fn emit(self, e: &mut Emitter<'_>) -> Value;
}

impl Operand for Term<'_, '_> {
    fn emit(self, _: &mut Emitter<'_>) -> Value {
        self.value
    }
}

impl Operand for f32 {
    fn emit(self, e: &mut Emitter<'_>) -> Value {
        e.f32(self)
    }
}

impl Operand for u32 {
    fn emit(self, e: &mut Emitter<'_>) -> Value {
        e.i32(self)
    }
}

impl Operand for u64 {
    fn emit(self, e: &mut Emitter<'_>) -> Value {
        e.constant(Type::I64, self)
    }
}

impl<'e, 'w> Term<'e, 'w> {
    pub(super) fn new(emitter: &'e RefCell<&'e mut Emitter<'w>>, value: Value) -> Self {
        Self { emitter, value }
    }

    pub(super) fn value(self) -> Value {
        self.value
    }

    /// The f32's value, if it is a constant.
    pub(super) fn known(self) -> Option<f32> {
        self.emitter.borrow().bits(self.value).map(|bits| f32::from_bits(bits as u32))
    }

    /// Another term of the same emitter.
    pub(super) fn emit(self, build: impl FnOnce(&mut Emitter<'w>) -> Value) -> Self {
        Self { value: build(&mut self.emitter.borrow_mut()), ..self }
    }

    pub(super) fn constant(self, number: impl Operand) -> Self {
        self.emit(|e| number.emit(e))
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

    /// This, or `rare(argument)` where `condition` holds, behind a branch.
    pub(super) fn replace_if(
        self,
        condition: Self,
        argument: Self,
        rare: impl for<'r> FnOnce(Term<'r, 'w>) -> Term<'r, 'w>,
    ) -> Self {
        self.emit(|e| {
            let [merged] = e.replace_if(condition.value, [self.value], |e| {
                [rare(Term::new(&RefCell::new(e), argument.value)).value]
            });
            merged
        })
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
    pub(super) fn polynomial<const N: usize>(self, coefficients: &[f32; N]) -> Self {
        let highest = self.constant(coefficients[N - 1]);
        coefficients[..N - 1].iter().rfold(highest, |sum, next| self.fma(sum, *next))
    }

    pub(super) fn abs(self) -> Self {
        self.unary(Opcode::FAbs)
    }

    pub(super) fn min(self, limit: f32) -> Self {
        self.binary(Opcode::FMin, limit)
    }

    pub(super) fn max(self, limit: f32) -> Self {
        self.binary(Opcode::FMax, limit)
    }

    pub(super) fn below(self, b: impl Operand) -> Self {
        self.binary(Opcode::FLt, b)
    }

    pub(super) fn equals(self, b: impl Operand) -> Self {
        self.binary(Opcode::FEq, b)
    }

    pub(super) fn differs(self, b: impl Operand) -> Self {
        self.binary(Opcode::FNe, b)
    }

    /// An f32's bits.
    pub(super) fn bits(self) -> Self {
        self.convert(Opcode::Bitcast, Type::I32)
    }

    /// The f32 with these bits.
    pub(super) fn float(self) -> Self {
        self.convert(Opcode::Bitcast, Type::F32)
    }

    /// This magnitude with the sign of `model`.
    pub(super) fn with_sign_of(self, model: Self) -> Self {
        (self.bits() | (model.bits() & SIGN_BIT)).float()
    }

    /// At most 2 ulp from the correctly rounded result, and exact at 0.
    pub(super) fn exp2_approx(self) -> Self {
        self.unary(Opcode::Exp2Approx)
    }

    /// Within 2⁻²²: absolutely on (½, 2), and relatively elsewhere.
    pub(super) fn log2_approx(self) -> Self {
        self.unary(Opcode::Log2Approx)
    }

    /// Within 1 ulp.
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

operators!(Add add FAdd, Sub sub FSub, Mul mul FMul, BitAnd bitand And, BitOr bitor Or);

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
