//! One component of an arithmetic operation, with the same answer for every edge case on every target.

use super::convert::{half_as_word, wrap, zero_extend};
use super::{Capabilities, maths, remainder};
use crate::ir::{Elem, Op, Options};
use crate::ssa::{Emitter, Opcode, Type, Value};

#[derive(Clone, Copy)]
pub(super) struct Arithmetic {
    pub(super) contract: bool,
    fast_math: bool,
    pub(super) native_bf16: bool,
    pub(super) native_fp8: bool,
    pub(super) pair_extremes: bool,
}

impl Arithmetic {
    pub(super) const fn new(options: Options, capabilities: &Capabilities) -> Self {
        Self {
            contract: options.contract,
            fast_math: options.fast_math,
            native_bf16: capabilities.bf16,
            native_fp8: capabilities.fp8,
            pair_extremes: capabilities.pair_extremes,
        }
    }

    /// For a step that has one answer, which fusing it with a product would change.
    pub(super) const fn unfused(self) -> Self {
        Self { contract: false, ..self }
    }

    #[inline(always)]
    pub(super) fn apply(
        self,
        e: &mut Emitter<'_>,
        op: Op,
        elem: Elem,
        [a, b, c]: [Value; 3],
    ) -> Value {
        let (op, a, b) = match op {
            Op::Gt => (Op::Lt, b, a),
            Op::Ge => (Op::Le, b, a),
            Op::Clamp => (Op::Max, b, self.minimum(e, elem, c, a)),
            _ => (op, a, b),
        };
        if elem.is_float() { self.float(e, op, a, b, c) } else { integer(e, op, elem, a, b, c) }
    }

    #[inline(never)]
    fn minimum(self, e: &mut Emitter<'_>, elem: Elem, a: Value, b: Value) -> Value {
        self.apply(e, Op::Min, elem, [a, b, Value::NONE])
    }

    fn float(self, e: &mut Emitter<'_>, op: Op, a: Value, b: Value, c: Value) -> Value {
        let ty = e.ty(a);
        match op {
            Op::Rem | Op::RemFloor if self.fast_math => {
                let quotient = self.float(e, Op::Div, a, b, c);
                let wide = self.widen(e, quotient);
                let whole =
                    e.unary(if op == Op::Rem { Opcode::Trunc } else { Opcode::Floor }, wide);
                let whole = self.narrow(e, ty, whole);
                let multiple = self.float(e, Op::Mul, b, whole, c);
                self.float(e, Op::Sub, a, multiple, c)
            }
            Op::Add | Op::Sub | Op::Mul | Op::Fma if ty == Type::BF16 && self.native_bf16 => {
                let [x, y, z] = bf16_as_fma(e, op, [a, b, c]);
                e.fma(x, y, z)
            }
            Op::Fma if ty == Type::BF16 => self.bf16_fma_through_f64(e, [a, b, c]),
            Op::Fma => e.fma(a, b, c),
            Op::Copysign => copysign(e, a, b),
            Op::Add | Op::Sub if ty != Type::BF16 => self.sum(e, op, a, b),
            Op::Mul if ty != Type::BF16 => e.fmul(a, b),
            // f32 has over twice the digits of the 16-bit types, so rounding twice is harmless here.
            _ => {
                let (a, b) = (self.widen(e, a), self.widen(e, b));
                let result = self.wide_float(e, op, a, b);
                if e.ty(result) == Type::Bool { result } else { self.narrow(e, ty, result) }
            }
        }
    }

    /// An operation in f32 or f64.
    fn wide_float(self, e: &mut Emitter<'_>, op: Op, a: Value, b: Value) -> Value {
        let approximate = self.fast_math && e.ty(a) == Type::F32;
        match op {
            Op::Add | Op::Sub => self.sum(e, op, a, b),
            Op::Mul => e.fmul(a, b),
            Op::Div if approximate => {
                let reciprocal = e.unary(Opcode::RecipApprox, b);
                e.fmul(a, reciprocal)
            }
            Op::Div => e.binary(Opcode::FDiv, a, b),
            Op::Rem => remainder::truncated(e, a, b),
            Op::RemFloor => remainder::floored(e, a, b),
            Op::Recip => e.unary(if approximate { Opcode::RecipApprox } else { Opcode::Recip }, a),
            Op::Sqrt => e.unary(if approximate { Opcode::SqrtApprox } else { Opcode::Sqrt }, a),
            Op::Neg => e.fneg(a),
            Op::Abs => e.fabs(a),
            Op::Floor => e.unary(Opcode::Floor, a),
            Op::Ceil => e.unary(Opcode::Ceil, a),
            Op::Round => e.unary(Opcode::RoundEven, a),
            Op::Trunc => e.unary(Opcode::Trunc, a),
            Op::IsNan => e.fne(a, a),
            Op::IsInf => {
                let (size, ty) = (e.fabs(a), e.ty(a));
                let bits = if ty == Type::F64 {
                    f64::INFINITY.to_bits()
                } else {
                    f32::INFINITY.to_bits().into()
                };
                e.with_constant(Opcode::FEq, size, bits)
            }
            Op::Min => e.binary(Opcode::FMin, a, b),
            Op::Max => e.binary(Opcode::FMax, a, b),
            Op::Eq => e.binary(Opcode::FEq, a, b),
            Op::Ne => e.fne(a, b),
            Op::Lt => e.flt(a, b),
            Op::Le => e.binary(Opcode::FLe, a, b),
            _ => maths::expand(e, op, a, b, self.fast_math),
        }
    }

    /// `a ± b`, fused with a product on either side if the kernel allows that.
    fn sum(self, e: &mut Emitter<'_>, op: Op, a: Value, b: Value) -> Value {
        // f16 has no negation among the opcodes.
        let may_fuse = self.contract && (op == Op::Add || e.ty(a) != Type::F16);
        let factors = |value| {
            Some(e.node(value))
                .filter(|it| may_fuse && it.opcode() == Opcode::FMul)
                .map(|it| it.arguments)
        };
        let (left, right) = (factors(a), factors(b));
        let mut signed = |value| if op == Op::Sub { e.fneg(value) } else { value };
        let [x, y, addend] = match (left, right) {
            (Some([x, y, _]), _) => [x, y, signed(b)],
            (None, Some([x, y, _])) => [signed(x), y, a],
            (None, None) => return if op == Op::Add { e.fadd(a, b) } else { e.fsub(a, b) },
        };
        e.fma(x, y, addend)
    }

    /// In f64 the product is exact, and so is the error of the sum, which then rounds it to odd.
    fn bf16_fma_through_f64(self, e: &mut Emitter<'_>, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands.map(|operand| self.cast(e, Elem::BF16, Elem::F64, operand));
        let product = e.fmul(a, b);
        let sum = e.fadd(product, c);
        let c_rounded = e.fsub(sum, product);
        let product_rounded = e.fsub(sum, c_rounded);
        let (product_error, c_error) = (e.fsub(product, product_rounded), e.fsub(c, c_rounded));
        let error = e.fadd(product_error, c_error);

        let (zero, size, agreement) = (e.like(sum, 0), e.fabs(error), e.fmul(error, sum));
        let (inexact, overshot) = (e.flt(zero, size), e.flt(agreement, zero));
        let odd = super::convert::make_odd(e, sum, inexact, overshot);
        self.cast(e, Elem::F64, Elem::BF16, odd)
    }
}

/// The operands of the fused multiply-add that does `op` on bf16.
pub(super) fn bf16_as_fma(e: &mut Emitter<'_>, op: Op, [a, b, c]: [Value; 3]) -> [Value; 3] {
    const ONE: u64 = 0x3f80;
    const SIGN: u64 = 0x8000;
    match op {
        Op::Add => [a, e.constant(Type::BF16, ONE), b],
        Op::Sub => [b, e.constant(Type::BF16, SIGN | ONE), a],
        Op::Mul => [a, b, e.constant(Type::BF16, SIGN)],
        _ => [a, b, c],
    }
}

/// On the bits, since widening a NaN need not keep its sign.
#[cold]
fn copysign(e: &mut Emitter<'_>, a: Value, b: Value) -> Value {
    let float = e.ty(a);
    let (sign, ty) =
        (1 << (float.bits() - 1), if float == Type::F64 { Type::I64 } else { Type::I32 });
    let [size, sign] = [(a, sign - 1), (b, sign)].map(|(float, mask)| {
        let word = half_as_word(e, float);
        let bits = e.bitcast(ty, word);
        e.with_constant(Opcode::And, bits, mask)
    });
    let bits = e.or(size, sign);
    if float.bits() == 16 { e.half(float, bits, 0) } else { e.bitcast(float, bits) }
}

/// An operation on integers or booleans.
#[inline]
fn integer(e: &mut Emitter<'_>, op: Op, elem: Elem, a: Value, b: Value, c: Value) -> Value {
    use Opcode::*;
    let by_sign = |signed, unsigned| if elem.is_signed() { signed } else { unsigned };
    // Those that return here cannot leave the type's range.
    let unwrapped = match op {
        Op::Add => e.add(a, b),
        Op::Sub => e.sub(a, b),
        Op::Mul => e.mul(a, b),
        Op::Fma => e.mul_add(a, b, c),
        Op::Neg => negate(e, a),
        Op::Not => e.not(a),
        Op::Abs if elem.is_signed() => {
            let negated = negate(e, a);
            e.binary(MaxS, a, negated)
        }
        Op::Abs => return a,
        Op::Div => {
            let divisor = safe_divisor(e, elem, a, b);
            e.binary(by_sign(DivS, DivU), a, divisor)
        }
        Op::Shl => shift(e, Shl, elem, a, b),
        Op::Shr => return shift(e, by_sign(ShrS, ShrU), elem, a, b),
        Op::Rem | Op::RemFloor => return integer_remainder(e, op, elem, a, b),
        Op::MulHigh if elem.bits() < 32 => {
            let product = e.mul(a, b);
            return e.with_constant(by_sign(ShrS, ShrU), product, elem.bits().into());
        }
        Op::MulHigh => return e.binary(by_sign(MulHighS, MulHighU), a, b),
        Op::Min => return e.binary(by_sign(MinS, MinU), a, b),
        Op::Max => return e.binary(by_sign(MaxS, MaxU), a, b),
        Op::And => return e.and(a, b),
        Op::Or => return e.or(a, b),
        Op::Xor => return e.xor(a, b),
        Op::Eq | Op::Ne if elem == Elem::Bool => {
            let differ = e.xor(a, b);
            return if op == Op::Ne { differ } else { e.not(differ) };
        }
        Op::Eq => return e.eq(a, b),
        Op::Ne => return e.ne(a, b),
        Op::Lt => return e.binary(by_sign(LtS, LtU), a, b),
        Op::Le => return e.binary(by_sign(LeS, LeU), a, b),
        Op::ReverseBits => {
            let (reversed, padding) = (e.unary(ReverseBits, a), 32_u32.saturating_sub(elem.bits()));
            return e.with_constant(by_sign(ShrS, ShrU), reversed, padding.into());
        }
        Op::SaturatingAdd | Op::SaturatingSub => return saturating(e, op, elem, a, b),
        Op::DotPacked => return dot_packed(e, elem, [a, b, c]),
        _ => return count_bits(e, op, elem, a),
    };
    wrap(e, elem, unwrapped)
}

pub(super) fn negate(e: &mut Emitter<'_>, a: Value) -> Value {
    let zero = e.like(a, 0);
    e.sub(zero, a)
}

fn shift(e: &mut Emitter<'_>, opcode: Opcode, elem: Elem, a: Value, count: Value) -> Value {
    let count =
        if e.ty(count) == Type::I64 { e.convert(Opcode::Narrow, Type::I32, count) } else { count };
    let count = e.with_constant(Opcode::And, count, (elem.bits() - 1).into());
    e.binary(opcode, a, count)
}

/// Dividing by one instead gives the defined answers for a zero divisor and for `MIN ÷ −1`.
pub(super) fn safe_divisor(e: &mut Emitter<'_>, elem: Elem, a: Value, b: Value) -> Value {
    if !elem.is_signed() {
        return e.with_constant(Opcode::MaxU, b, 1);
    }
    let mut is_unsafe = e.with_constant(Opcode::Eq, b, 0);
    if elem.bits() >= 32 {
        let is_min = e.with_constant(Opcode::Eq, a, 1 << (elem.bits() - 1));
        let is_minus_one = e.with_constant(Opcode::Eq, b, u64::MAX);
        let overflows = e.and(is_min, is_minus_one);
        is_unsafe = e.or(is_unsafe, overflows);
    }
    let one = e.like(b, 1);
    e.select(is_unsafe, one, b)
}

fn integer_remainder(e: &mut Emitter<'_>, op: Op, elem: Elem, a: Value, b: Value) -> Value {
    let divisor = safe_divisor(e, elem, a, b);
    let truncated =
        e.binary(if elem.is_signed() { Opcode::RemS } else { Opcode::RemU }, a, divisor);
    if op == Op::Rem || !elem.is_signed() {
        return truncated;
    }
    let signs = e.xor(truncated, divisor);
    let (signs_differ, is_nonzero) =
        (e.with_constant(Opcode::LtS, signs, 0), e.with_constant(Opcode::Ne, truncated, 0));
    let (rounded_up, floored) = (e.and(signs_differ, is_nonzero), e.add(truncated, divisor));
    e.select(rounded_up, floored, truncated)
}

#[cold]
fn saturating(e: &mut Emitter<'_>, op: Op, elem: Elem, a: Value, b: Value) -> Value {
    let adds = op == Op::SaturatingAdd;
    let opcode = if adds { Opcode::Add } else { Opcode::Sub };
    let ones = u64::MAX >> (64 - elem.bits());
    if !elem.is_signed() {
        // `a` is first brought to where the result cannot wrap.
        let limited = if adds {
            let room = e.with_constant(Opcode::Xor, b, ones);
            e.binary(Opcode::MinU, a, room)
        } else {
            e.binary(Opcode::MaxU, a, b)
        };
        return e.binary(opcode, limited, b);
    }
    let (result, greatest) = (e.binary(opcode, a, b), ones >> 1);
    if elem.bits() < 32 {
        let capped = e.with_constant(Opcode::MinS, result, greatest);
        return e.with_constant(Opcode::MaxS, capped, !greatest);
    }
    // It has wrapped if it has lost the sign of `a`, although `b` pushed that way.
    let (turned, pushed) = (e.xor(result, a), e.xor(if adds { result } else { a }, b));
    let signs = e.and(turned, pushed);
    let has_wrapped = e.with_constant(Opcode::LtS, signs, 0);
    let sign = e.with_constant(Opcode::ShrS, a, (elem.bits() - 1).into());
    let end = e.with_constant(Opcode::Xor, sign, greatest);
    e.select(has_wrapped, end, result)
}

#[cold]
fn dot_packed(e: &mut Emitter<'_>, elem: Elem, [a, b, c]: [Value; 3]) -> Value {
    let Some((a, b)) = e.bits(a).zip(e.bits(b)) else {
        return e.number(Opcode::DotBytes, Type::I32, [a, b, c], [elem.is_signed().into(), 0]);
    };
    let bytes = |word: u64| {
        let extended =
            |byte: u8| if elem.is_signed() { i64::from(byte.cast_signed()) } else { byte.into() };
        (word as u32).to_le_bytes().map(extended)
    };
    let products = bytes(a).into_iter().zip(bytes(b)).map(|(x, y)| x * y);
    e.with_constant(Opcode::Add, c, products.sum::<i64>().cast_unsigned())
}

fn count_bits(e: &mut Emitter<'_>, op: Op, elem: Elem, a: Value) -> Value {
    let padding = 32_u32.saturating_sub(elem.bits());
    let count = match op {
        Op::CountOnes => {
            let bits = zero_extend(e, elem, a);
            e.convert(Opcode::CountOnes, Type::I32, bits)
        }
        Op::LeadingZeros => {
            let bits = zero_extend(e, elem, a);
            let with_padding = e.convert(Opcode::LeadingZeros, Type::I32, bits);
            e.with_constant(Opcode::Sub, with_padding, padding.into())
        }
        _ => {
            let stopped =
                e.with_constant(Opcode::Or, a, if padding > 0 { 1 << elem.bits() } else { 0 });
            trailing_zeros(e, stopped)
        }
    };
    if elem.bits() == 64 { e.convert(Opcode::WidenU, Type::I64, count) } else { count }
}

pub(super) fn trailing_zeros(e: &mut Emitter<'_>, a: Value) -> Value {
    let reversed = e.unary(Opcode::ReverseBits, a);
    e.convert(Opcode::LeadingZeros, Type::I32, reversed)
}
