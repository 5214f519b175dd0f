//! Identities that hold for every operand, NaNs and signed zeros included.

use super::{Emitter, Opcode, Type, Value, fold};

impl Emitter<'_> {
    #[inline]
    pub(super) fn simplify_unary(&mut self, opcode: Opcode, ty: Type, a: Value) -> Option<Value> {
        let [x, y, _] = self.node(a).arguments;
        Some(match (opcode, self.node(a).opcode()) {
            (Opcode::Bitcast, _) if self.ty(a) == ty => a,
            (Opcode::Bitcast, Opcode::Bitcast)
            | (Opcode::Not, Opcode::Not)
            | (Opcode::FNeg, Opcode::FNeg) => x,
            (Opcode::Narrow, Opcode::WidenS | Opcode::WidenU) => x,
            (Opcode::FAbs, Opcode::FAbs) => a,
            (Opcode::FloatToFloat, Opcode::FloatToFloat)
                if self.ty(x) == ty && self.ty(a).bits() > ty.bits() =>
            {
                x
            }
            // Not for floats, where a NaN makes a comparison and its opposite both false.
            (Opcode::Not, Opcode::Eq) => self.ne(x, y),
            (Opcode::Not, Opcode::Ne) => self.eq(x, y),
            (Opcode::Not, Opcode::LtS) => self.binary(Opcode::LeS, y, x),
            (Opcode::Not, Opcode::LeS) => self.lt_s(y, x),
            (Opcode::Not, Opcode::LtU) => self.le_u(y, x),
            (Opcode::Not, Opcode::LeU) => self.lt_u(y, x),
            _ => return None,
        })
    }

    /// `constant` holds the bits of `b`, if it is one. Then `a` is not.
    #[inline]
    pub(super) fn simplify_binary(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        constant: Option<u64>,
    ) -> Option<Value> {
        use Opcode::*;
        if let Some(constant) = constant {
            return self.simplify_with_constant(opcode, a, b, constant);
        }
        Some(match opcode {
            And | Or | MinS | MinU | MaxS | MaxU if a == b => a,
            Sub | Xor if a == b => self.like(a, 0),
            Eq | LeS | LeU if a == b => self.boolean(true),
            Ne | LtS | LtU if a == b => self.boolean(false),
            // A slice's length is usually `(start + length) − start`.
            Sub if self.node(a).opcode() == Add && self.node(a).arguments[0] == b => {
                self.node(a).arguments[1]
            }
            FDiv if self.bits(a).is_some_and(|bits| fold::float(self.ty(a), bits) == 1.0) => {
                self.unary(Recip, b)
            }
            _ => return None,
        })
    }

    fn simplify_with_constant(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        constant: u64,
    ) -> Option<Value> {
        use Opcode::*;
        let ty = self.ty(a);
        let all_ones = constant == ty.ones();
        let [x, y, z] = self.node(a).arguments;
        let inner = self.node(a).opcode();
        Some(match (opcode, constant) {
            (Add | Sub | Or | Xor | Shl | ShrS | ShrU | MaxU, 0) | (Mul | DivS | DivU, 1) => a,
            (Mul | And | MinU | MulHighS | MulHighU, 0) => b,
            (RemS | RemU, 1) => self.like(a, 0),
            (And, _) if all_ones => a,
            (Or, _) if all_ones => b,
            (Xor, _) if all_ones => self.not(a),
            (LtU, 0) => self.boolean(false),
            (Sub, _) => self.with_constant(Add, a, constant.wrapping_neg()),
            (DivU, _) if constant.is_power_of_two() => {
                self.with_constant(ShrU, a, constant.ilog2().into())
            }
            (RemU, _) if constant.is_power_of_two() => self.with_constant(And, a, constant - 1),
            // The inner operation has had the same treatment, so this goes one level deep at most.
            (Add | Mul | And, _) if inner == opcode && self.bits(y).is_some() => {
                let combined = self.binary(opcode, y, b);
                self.binary(opcode, x, combined)
            }
            // A predicate that was made a number and is tested again.
            (Ne, 0) if inner == Select && self.bits(y) == Some(1) && self.bits(z) == Some(0) => x,
            (FDiv, _) => {
                return self.exact_reciprocal(ty, constant).map(|factor| self.fmul(a, factor));
            }
            _ => return None,
        })
    }

    /// Multiplying by it rounds exactly as dividing by the power of two does.
    fn exact_reciprocal(&mut self, ty: Type, divisor: u64) -> Option<Value> {
        let divisor = fold::float(ty, divisor);
        let reciprocal = fold::round(ty, 1.0 / divisor);
        let is_power_of_two = divisor.is_normal() && divisor.to_bits() << 12 == 0;
        (is_power_of_two && fold::float(ty, reciprocal) == 1.0 / divisor)
            .then(|| self.constant(ty, reciprocal))
    }

    #[inline]
    pub(super) fn simplify_multiply_add(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        c: Value,
    ) -> Option<Value> {
        if let (Opcode::MulAddWide, Some(a), Some(b)) = (opcode, self.bits(a), self.bits(b)) {
            return Some(self.with_constant(Opcode::Add, c, a * b));
        }
        let is_trivial = |factor| self.bits(factor).is_some_and(|bits| bits <= 1);
        let folds = is_trivial(a) || is_trivial(b) || self.bits(a).and(self.bits(b)).is_some();
        (opcode == Opcode::MulAdd && (folds || self.bits(c) == Some(0))).then(|| {
            let product = self.mul(a, b);
            self.add(product, c)
        })
    }

    /// `a` where `condition` holds, and `b` elsewhere.
    pub(crate) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let (ty, test) = (self.ty(a), *self.node(condition));
        match test.constant() {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None if ty == Type::Bool => {
                let otherwise = self.not(condition);
                let (a, b) = (self.and(condition, a), self.and(otherwise, b));
                self.or(a, b)
            }
            None if test.opcode() == Opcode::Not => {
                self.number(Opcode::Select, ty, [test.arguments[0], b, a], [0; 2])
            }
            None => self.number(Opcode::Select, ty, [condition, a, b], [0; 2]),
        }
    }

    /// Half number `half` of `word`, as the float type `ty`.
    pub(crate) fn half(&mut self, ty: Type, word: Value, half: u32) -> Value {
        let [unmasked, mask, _] = self.node(word).arguments;
        let is_masked = self.node(word).opcode() == Opcode::And
            && half == 0
            && self.bits(mask) == Some(ty.ones());
        let word = if is_masked { unmasked } else { word };
        let node = *self.node(word);
        let packed = node.arguments[half as usize];
        match node.constant() {
            Some(bits) => self.constant(ty, bits >> (ty.bits() * half)),
            None if node.opcode() == Opcode::PackHalves && self.ty(packed) == ty => packed,
            None => self.number(Opcode::Half, ty, [word, Value::NONE, Value::NONE], [half, 0]),
        }
    }

    /// The integer made of two floats.
    pub(crate) fn pack_halves(&mut self, low: Value, high: Value) -> Value {
        let source = |value, half| {
            let node = self.node(value);
            (node.opcode() == Opcode::Half && node.immediates[0] == half)
                .then_some(node.arguments[0])
        };
        let ty = self.ty(low);
        match (self.bits(low), self.bits(high), source(low, 0)) {
            (Some(low), Some(high), _) => self.constant(ty.pair(), high << ty.bits() | low),
            (_, _, Some(word)) if source(high, 1) == Some(word) => word,
            _ => self.number(Opcode::PackHalves, ty.pair(), [low, high, Value::NONE], [0; 2]),
        }
    }
}
