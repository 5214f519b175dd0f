//! Exact float remainders, by long division of the significands.
//!
//! A finite float is a whole number, its significand, times a power of two. The remainder is a
//! multiple of the divisor's power, and below the divisor, so it is always a float itself. It is the
//! dividend's significand, shifted left by the difference of the exponents, modulo the divisor's.
//! Each trip shifts by the bits that an integer has to spare; small quotients take one trip.

use crate::ssa::{Emitter, Opcode, Type, Value};

/// The most nodes, constants included, that [`floored`] adds. [`truncated`] adds fewer.
pub(super) const NODE_BOUND: u32 = 88;

/// The layout of f32 or f64.
#[derive(Clone, Copy)]
struct Format {
    float: Type,
    word: Type,
    fraction_bits: u64,
}

impl Format {
    const fn of(float: Type) -> Self {
        match float {
            Type::F64 => Self { float, word: Type::I64, fraction_bits: 52 },
            _ => Self { float, word: Type::I32, fraction_bits: 23 },
        }
    }

    const fn sign(self) -> u64 {
        1 << (self.word.bits() - 1)
    }

    const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// The bits of the power of two that is the last digit of 1.
    const fn epsilon(self) -> u64 {
        ((self.infinity() >> self.fraction_bits >> 1) - self.fraction_bits) << self.fraction_bits
    }

    /// The significand and biased exponent of a magnitude's bits. A subnormal's exponent is 1.
    fn take_apart(self, e: &mut Emitter<'_>, magnitude: Value) -> [Value; 2] {
        let field = e.with_constant(Opcode::ShrU, magnitude, self.fraction_bits);
        let exponent = e.with_constant(Opcode::MaxU, field, 1);
        let above_first = e.with_constant(Opcode::Sub, exponent, 1);
        let above_first = e.with_constant(Opcode::Shl, above_first, self.fraction_bits);
        [e.sub(magnitude, above_first), exponent]
    }

    /// The bits of `significand` at `exponent`. Neither product rounds, subnormal or not.
    fn put_together(self, e: &mut Emitter<'_>, significand: Value, exponent: Value) -> Value {
        let whole = e.convert(Opcode::UnsignedToFloat, self.float, significand);
        let fraction = e.with_constant(Opcode::FMul, whole, self.epsilon());
        let power = e.with_constant(Opcode::Shl, exponent, self.fraction_bits);
        let power = e.bitcast(self.float, power);
        let product = e.fmul(fraction, power);
        e.bitcast(self.word, product)
    }

    /// The bits of the remainder of two finite magnitudes, where `dividend ≥ divisor > 0`.
    fn divide(self, e: &mut Emitter<'_>, dividend: Value, divisor: Value) -> Value {
        let spare_bits = u64::from(self.word.bits()) - self.fraction_bits - 1;
        let [[rest, high], [modulus, low]] = [dividend, divisor].map(|it| self.take_apart(e, it));
        let mut distance = e.sub(high, low);
        if self.word == Type::I64 {
            distance = e.convert(Opcode::Narrow, Type::I32, distance);
        }
        let mut state = [rest, distance];
        e.repeat_while(
            &mut state,
            |e, state| {
                let is_short = e.with_constant(Opcode::Ne, state[1], 0);
                let is_unreduced = e.le_u(modulus, state[0]);
                e.or(is_short, is_unreduced)
            },
            |e, state| {
                let count = e.with_constant(Opcode::MinU, state[1], spare_bits);
                let shifted = e.binary(Opcode::Shl, state[0], count);
                state[0] = e.binary(Opcode::RemU, shifted, modulus);
                state[1] = e.sub(state[1], count);
            },
        );
        self.put_together(e, state[0], low)
    }
}

/// C's `fmod`, of f32 or f64.
pub(super) fn truncated(e: &mut Emitter<'_>, a: Value, b: Value) -> Value {
    let format = Format::of(e.ty(a));
    let bits = [a, b].map(|it| e.bitcast(format.word, it));
    let [dividend, divisor] = bits.map(|it| e.with_constant(Opcode::And, it, format.sign() - 1));
    let is_finite = e.with_constant(Opcode::LtU, dividend, format.infinity());
    // Zero wraps round to above the NaNs.
    let below_divisor = e.with_constant(Opcode::Sub, divisor, 1);
    let can_divide = e.with_constant(Opcode::LtU, below_divisor, format.infinity());
    let (is_defined, nan) = (e.and(is_finite, can_divide), e.like(dividend, format.sign() - 1));
    let undivided = e.select(is_defined, dividend, nan);

    let goes_into = e.le_u(divisor, dividend);
    let divides = e.and(is_defined, goes_into);
    let [magnitude] = e.replace_if(divides, [undivided], |e| [format.divide(e, dividend, divisor)]);
    let sign = e.with_constant(Opcode::And, bits[0], format.sign());
    let signed = e.or(magnitude, sign);
    e.bitcast(format.float, signed)
}

/// Python's `%`, of f32 or f64: the remainder with the divisor's sign, a zero's too.
pub(super) fn floored(e: &mut Emitter<'_>, a: Value, b: Value) -> Value {
    let (format, rest) = (Format::of(e.ty(a)), truncated(e, a, b));
    let [rest_bits, divisor_bits] = [rest, b].map(|it| e.bitcast(format.word, it));
    let signs = e.xor(rest_bits, divisor_bits);
    let (signs_differ, moved) = (e.with_constant(Opcode::LtS, signs, 0), e.fadd(rest, b));
    let nonzero = e.select(signs_differ, moved, rest);
    let zero = e.with_constant(Opcode::And, divisor_bits, format.sign());
    let (is_zero, zero) = (e.with_constant(Opcode::FEq, rest, 0), e.bitcast(format.float, zero));
    e.select(is_zero, zero, nonzero)
}
