//! Casts to and from the 8-bit floats. Each of them is exactly an f16, and is rounded from an f32.

use super::arithmetic::Arithmetic;
use super::convert::narrow_to_odd;
use super::packing::{field, pack_word};
use crate::ir::Elem;
use crate::rounding::Fp8;
use crate::ssa::{Emitter, Opcode, Type, Value};

const NONE: Value = Value::NONE;
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const BIAS: i32 = f32::MAX_EXP - 1;

impl Arithmetic {
    /// One of the types is an 8-bit float, and the other is not the same.
    #[cold]
    pub(super) fn cast_fp8(self, e: &mut Emitter<'_>, from: Elem, to: Elem, a: Value) -> Value {
        self.cast_fp8_pair(e, from, to, [a; 2])[0]
    }

    /// The same for two numbers, which a chip converts at once if it does at all.
    pub(super) fn cast_fp8_pair(
        self,
        e: &mut Emitter<'_>,
        from: Elem,
        to: Elem,
        pair: [Value; 2],
    ) -> [Value; 2] {
        let is_native = self.native_fp8 && pair.iter().any(|it| e.bits(*it).is_none());
        // Where the second number lies in a result. A lone one is worked on only once.
        let second = u32::from(pair[0] != pair[1]);
        let (from, pair) = match from {
            Elem::F8E4M3 if is_native => {
                let bytes = if second == 0 { pair[0] } else { pack_word(e, from, &pair) };
                let halves = e.number(Opcode::PairFromFp8, Type::I32, [bytes, NONE, NONE], [0; 2]);
                (Elem::F16, [0, second].map(|it| e.half(Type::F16, halves, it)))
            }
            Elem::F8E4M3 => (Elem::F16, pair.map(|it| e4m3_to_half(e, it))),
            Elem::F8E5M2 => (Elem::F16, pair.map(|it| upper_byte_of_half(e, it))),
            _ => (from, pair),
        };
        if !to.is_fp8() {
            return pair.map(|it| self.cast(e, from, to, it));
        }
        // An integer that f32 has to round saturates anyway.
        let singles = pair.map(|it| match from {
            Elem::F64 => narrow_to_odd(e, it),
            _ => self.cast(e, from, Elem::F32, it),
        });
        if !is_native {
            return singles.map(|it| round(e, Fp8::of(to), it));
        }
        let arguments = [singles[0], singles[1], NONE];
        let mut bytes =
            e.number(Opcode::PairToFp8, Type::I32, arguments, [(to == Elem::F8E5M2).into(), 0]);
        if Fp8::of(to).has_infinity && from.is_float() {
            // The chip has made it the greatest finite number, which is one step short.
            for (single, step) in singles.into_iter().zip([1, second << 8]) {
                let steps = step_if_infinite(e, single, step);
                bytes = e.add(bytes, steps);
            }
        }
        [0, second].map(|byte| field(e, to, bytes, byte))
    }
}

fn upper_byte_of_half(e: &mut Emitter<'_>, byte: Value) -> Value {
    let word = e.with_constant(Opcode::Shl, byte, 8);
    e.half(Type::F16, word, 0)
}

/// With its fields in the places of an f16's, it is 256 times too small, subnormal or not.
fn e4m3_to_half(e: &mut Emitter<'_>, byte: Value) -> Value {
    const HALF_OF_256: u64 = 0x5c00;
    const HALF_NAN: u32 = 0x7e00;
    // The sign has to move one place further, which adding it to itself does.
    let (sign, size) = (
        e.with_constant(Opcode::And, byte, Fp8::SIGN),
        e.with_constant(Opcode::And, byte, Fp8::SIGN - 1),
    );
    let spread = e.add(byte, sign);
    let word = e.with_constant(Opcode::Shl, spread, 7);
    let (is_nan, nan) =
        (e.with_constant(Opcode::Eq, size, Fp8::of(Elem::F8E4M3).nan()), e.i32(HALF_NAN));
    let word = e.select(is_nan, nan, word);
    let (small, scale) = (e.half(Type::F16, word, 0), e.constant(Type::F16, HALF_OF_256));
    e.fmul(small, scale)
}

/// `step` if the f32 `a` is infinite, and else 0.
fn step_if_infinite(e: &mut Emitter<'_>, a: Value, step: u32) -> Value {
    let (size, infinity) = (e.fabs(a), e.f32(f32::INFINITY));
    let (is_infinite, step, zero) = (e.binary(Opcode::FEq, size, infinity), e.i32(step), e.i32(0));
    e.select(is_infinite, step, zero)
}

/// The f32 `a`, rounded by adding a power of two whose last place is that of the result.
fn round(e: &mut Emitter<'_>, format: Fp8, a: Value) -> Value {
    let dropped = FRACTION_BITS - format.fraction_bits;
    let least = u64::from(((format.least_exponent + BIAS) as u32) << FRACTION_BITS);
    let bits = e.bitcast(Type::I32, a);
    let size = e.with_constant(Opcode::And, bits, (u32::MAX >> 1).into());
    let capped = e.with_constant(
        Opcode::MinU,
        size,
        (format.value(format.greatest) as f32).to_bits().into(),
    );
    let binade = e.with_constant(Opcode::And, capped, f32::INFINITY.to_bits().into());
    let binade = e.with_constant(Opcode::MaxU, binade, least);
    let rounder = e.with_constant(Opcode::Add, binade, u64::from(dropped) << FRACTION_BITS);
    let [x, y] = [capped, rounder].map(|it| e.bitcast(Type::F32, it));
    let sum = e.fadd(x, y);
    let sum = e.bitcast(Type::I32, sum);
    // The leading bit, and any carry out of it, add to the exponent.
    let (steps, binade) = (e.sub(sum, rounder), e.with_constant(Opcode::Sub, binade, least));
    let exponent = e.with_constant(Opcode::ShrU, binade, dropped.into());
    let mut byte = e.add(exponent, steps);
    if format.has_infinity {
        let step = step_if_infinite(e, a, 1);
        byte = e.add(byte, step);
    }
    let sign = e.with_constant(Opcode::ShrU, bits, 24);
    let sign = e.with_constant(Opcode::And, sign, Fp8::SIGN);
    let (byte, is_nan, nan) = (e.or(byte, sign), e.fne(a, a), e.i32(format.nan() as u32));
    e.select(is_nan, nan, byte)
}
