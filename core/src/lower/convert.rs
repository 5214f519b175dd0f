//! Casts, each of which rounds exactly once.

use super::arithmetic::Arithmetic;
use super::variables::register_type;
use crate::ir::Elem;
use crate::ssa::{Emitter, Opcode, Type, Value};

impl Arithmetic {
    #[inline]
    pub(super) fn cast(self, e: &mut Emitter<'_>, from: Elem, to: Elem, a: Value) -> Value {
        let ty = register_type(to);
        match (from, to) {
            _ if from == to => a,
            (Elem::Bool, _) => {
                let (one, zero) = (
                    e.constant(ty, crate::ir::Constant::converted(to, 1).bits()),
                    e.constant(ty, 0),
                );
                e.select(a, one, zero)
            }
            _ if from.is_fp8() || to.is_fp8() => self.cast_fp8(e, from, to, a),
            (_, Elem::Bool) => {
                let a = self.widen(e, a);
                e.with_constant(if from.is_float() { Opcode::FNe } else { Opcode::Ne }, a, 0)
            }
            _ => match (from.is_float(), to.is_float()) {
                (false, false) => resize_integer(e, from, to, a),
                (false, true) => self.integer_to_float(e, from, ty, a),
                (true, false) => self.float_to_integer(e, to, a),
                (true, true) => self.resize_float(e, ty, a),
            },
        }
    }

    /// A 16-bit float as f32; anything else as it is.
    #[inline]
    pub(super) fn widen(self, e: &mut Emitter<'_>, a: Value) -> Value {
        match e.ty(a) {
            Type::F16 => e.convert(Opcode::FloatToFloat, Type::F32, a),
            Type::BF16 => {
                let zero = e.like(a, 0);
                let word = e.pack_halves(zero, a);
                e.bitcast(Type::F32, word)
            }
            _ => a,
        }
    }

    /// Rounds an f32 to `ty` if that is a 16-bit float.
    #[inline]
    pub(super) fn narrow(self, e: &mut Emitter<'_>, ty: Type, a: Value) -> Value {
        match ty {
            Type::BF16 if !self.native_bf16 => round_to_bf16(e, a),
            Type::F16 | Type::BF16 => e.convert(Opcode::FloatToFloat, ty, a),
            _ => a,
        }
    }

    fn resize_float(self, e: &mut Emitter<'_>, ty: Type, a: Value) -> Value {
        let a = self.widen(e, a);
        match (e.ty(a), ty) {
            (Type::F64, Type::F16 | Type::BF16) => {
                let odd = narrow_to_odd(e, a);
                self.narrow(e, ty, odd)
            }
            (Type::F64, Type::F32) | (Type::F32, Type::F64) => {
                e.convert(Opcode::FloatToFloat, ty, a)
            }
            _ => self.narrow(e, ty, a),
        }
    }

    fn integer_to_float(self, e: &mut Emitter<'_>, from: Elem, ty: Type, a: Value) -> Value {
        let opcode = if from.is_signed() { Opcode::SignedToFloat } else { Opcode::UnsignedToFloat };
        let (exact, through) = match (ty, from.bits()) {
            (Type::BF16, 32) => (keep_digits(e, from, a, f32::MANTISSA_DIGITS), Type::F32),
            (Type::BF16, 64) => (keep_digits(e, from, a, f64::MANTISSA_DIGITS), Type::F64),
            // Whatever f32 has to round is infinite in f16 anyway.
            (Type::F16 | Type::BF16, _) => (a, Type::F32),
            _ => (a, ty),
        };
        let converted = e.convert(opcode, through, exact);
        self.resize_float(e, ty, converted)
    }

    fn float_to_integer(self, e: &mut Emitter<'_>, to: Elem, a: Value) -> Value {
        let (a, ty) = (self.widen(e, a), register_type(to));
        let mut result = e.convert(
            if to.is_signed() { Opcode::FloatToSigned } else { Opcode::FloatToUnsigned },
            ty,
            a,
        );
        if e.ty(a) == Type::F64 || ty == Type::I64 {
            let (is_nan, zero) = (e.fne(a, a), e.constant(ty, 0));
            result = e.select(is_nan, zero, result);
        }
        match (to.bits(), to.is_signed()) {
            (32.., _) => result,
            (bits, false) => e.with_constant(Opcode::MinU, result, (1 << bits) - 1),
            (bits, true) => {
                let capped = e.with_constant(Opcode::MinS, result, (1 << (bits - 1)) - 1);
                e.with_constant(Opcode::MaxS, capped, u64::MAX << (bits - 1))
            }
        }
    }
}

/// Rounds an integer to odd, so that a float with this many digits holds it exactly.
fn keep_digits(e: &mut Emitter<'_>, elem: Elem, a: Value, digits: u32) -> Value {
    let dropped = (1 << (elem.bits() - digits)) - 1;
    let low = e.with_constant(Opcode::And, a, dropped);
    let carry = e.with_constant(Opcode::Add, low, dropped);
    let sticky = e.or(a, carry);
    let odd = e.with_constant(Opcode::And, sticky, !dropped);

    let bias = if elem.is_signed() { 1 << digits } else { 0 };
    let biased = e.with_constant(Opcode::Add, a, bias);
    let is_small = e.with_constant(Opcode::LtU, biased, bias + (1 << digits));
    e.select(is_small, a, odd)
}

/// An f64 as an f32, rounded to odd.
pub(super) fn narrow_to_odd(e: &mut Emitter<'_>, a: Value) -> Value {
    let nearest = e.convert(Opcode::FloatToFloat, Type::F32, a);
    let back = e.convert(Opcode::FloatToFloat, Type::F64, nearest);
    let (size, rounded_size) = (e.fabs(a), e.fabs(back));
    let (inexact, overshot) = (e.fne(back, a), e.flt(size, rounded_size));
    make_odd(e, nearest, inexact, overshot)
}

/// Turns a float that was rounded to nearest into the one rounded to odd.
pub(super) fn make_odd(
    e: &mut Emitter<'_>,
    nearest: Value,
    inexact: Value,
    overshot: Value,
) -> Value {
    let ty = e.ty(nearest);
    let bits = e.bitcast(if ty == Type::F64 { Type::I64 } else { Type::I32 }, nearest);
    let below = e.with_constant(Opcode::Sub, bits, 1);
    let truncated = e.select(overshot, below, bits);
    let odd = e.with_constant(Opcode::Or, truncated, 1);
    let bits = e.select(inexact, odd, bits);
    e.bitcast(ty, bits)
}

fn round_to_bf16(e: &mut Emitter<'_>, a: Value) -> Value {
    const QUIET_NAN: u32 = 0x7fc0_0000;
    let bits = e.bitcast(Type::I32, a);
    let upper = e.with_constant(Opcode::ShrU, bits, 16);
    let (is_odd, below_half) =
        (e.with_constant(Opcode::And, upper, 1), e.with_constant(Opcode::Add, bits, 0x7fff));
    let (rounded, is_nan, nan) = (e.add(below_half, is_odd), e.fne(a, a), e.i32(QUIET_NAN));
    let word = e.select(is_nan, nan, rounded);
    e.half(Type::BF16, word, 1)
}

fn resize_integer(e: &mut Emitter<'_>, from: Elem, to: Elem, a: Value) -> Value {
    let keeps_value = from.bits() < to.bits() && (to.is_signed() || !from.is_signed());
    match (from.bits(), to.bits()) {
        (64, 64) => a,
        (_, 64) => {
            e.convert(if from.is_signed() { Opcode::WidenS } else { Opcode::WidenU }, Type::I64, a)
        }
        (64, _) => {
            let low = e.convert(Opcode::Narrow, Type::I32, a);
            wrap(e, to, low)
        }
        _ if keeps_value => a,
        _ => wrap(e, to, a),
    }
}

/// The low bits of `a` as an `elem`, extended to fill the register.
#[inline]
pub(super) fn wrap(e: &mut Emitter<'_>, elem: Elem, a: Value) -> Value {
    match elem {
        Elem::I8 | Elem::I16 => {
            let padding = (32 - elem.bits()).into();
            let raised = e.with_constant(Opcode::Shl, a, padding);
            e.with_constant(Opcode::ShrS, raised, padding)
        }
        Elem::U8 | Elem::U16 | Elem::F8E4M3 | Elem::F8E5M2 => {
            e.with_constant(Opcode::And, a, (1 << elem.bits()) - 1)
        }
        _ => a,
    }
}

/// The bits of an integer with zeros above them, whatever its sign.
pub(super) fn zero_extend(e: &mut Emitter<'_>, elem: Elem, a: Value) -> Value {
    match elem {
        Elem::I8 => wrap(e, Elem::U8, a),
        Elem::I16 => wrap(e, Elem::U16, a),
        _ => a,
    }
}

/// The same bits as the type `to`, which is as large as that of `a`.
pub(super) fn bitcast(e: &mut Emitter<'_>, to: Elem, a: Value) -> Value {
    if to.bits() >= 32 {
        return e.bitcast(register_type(to), a);
    }
    let word = half_as_word(e, a);
    if is_half(to) { e.half(register_type(to), word, 0) } else { wrap(e, to, word) }
}

#[inline]
pub(super) const fn is_half(elem: Elem) -> bool {
    matches!(elem, Elem::F16 | Elem::BF16)
}

/// The bits of a 16-bit float as a word; anything else as it is.
pub(super) fn half_as_word(e: &mut Emitter<'_>, a: Value) -> Value {
    if e.ty(a).bits() != 16 {
        return a;
    }
    let zero = e.like(a, 0);
    e.pack_halves(a, zero)
}
