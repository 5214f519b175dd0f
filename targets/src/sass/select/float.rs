//! Arithmetic on floats, and conversions.

use super::plan::Marks;
use super::values::{SIGN_BIT, words_of};
use super::{Selector, width_of};
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Opcode, Type, Value, op};

/// The source of an f32 or f64, negated.
pub(super) const fn opposite(source: Operand) -> Operand {
    if source.is_literal() { literal(source.value ^ SIGN_BIT) } else { negated(source) }
}

/// A sum, a difference, a product or both. A type of 16 bits works on both halves.
#[inline]
fn basic(opcode: Opcode, ty: Type, [a, mut b, c]: [Operand; 3]) -> Inst {
    let [add, multiply, fma] = match ty {
        Type::F32 => [Op::FADD, Op::FMUL, Op::FFMA],
        Type::F64 => [Op::DADD, Op::DMUL, Op::DFMA],
        Type::F16 => [Op::HADD2, Op::HMUL2, Op::HFMA2],
        _ => [Op::HFMA2_BF16; 3],
    };
    let op = match opcode {
        Opcode::FMul => multiply,
        Opcode::Fma => fma,
        Opcode::FAdd => add,
        _ => {
            b = if ty == Type::F16 && b.is_literal() {
                literal(b.value ^ 0x8000_8000)
            } else {
                opposite(b)
            };
            add
        }
    };
    Inst::new(op, NONE, [a, b, c])
}

impl Selector<'_, '_> {
    /// A float, or a pair of 16-bit ones, as arithmetic takes it.
    #[inline]
    pub(super) fn float_source(&mut self, value: Value) -> Operand {
        let (node, operand) = (&self.function[value], self.modified(value));
        match (node.ty(), node.constant()) {
            (Type::F64, Some(bits)) if bits as u32 == 0 => literal((bits >> 32) as u32),
            (Type::F64, Some(bits)) => self.constant_pair(bits),
            (Type::F16 | Type::BF16, Some(bits)) => literal((bits as u32 & 0xffff) * 0x1_0001),
            (Type::F16 | Type::BF16, None) => operand.with_modifiers(operand.modifiers | LOW_HALF),
            _ => operand,
        }
    }

    #[inline]
    pub(super) fn float(&mut self, opcode: op::Float, node: &Node) -> Operand {
        use op::Float::*;
        let (ty, width) = (node.ty(), width_of(node.ty()));
        let [a, b, c] =
            node.arguments.map(|it| if it == Value::NONE { NONE } else { self.float_source(it) });
        let function = match opcode {
            FAdd | FSub | FMul | Fma => {
                return self.accumulate(basic(node.opcode(), ty, [a, b, c]), node);
            }
            FNeg | FAbs => {
                let register = self.float_register(a, ty);
                return if opcode == FNeg {
                    negated(register)
                } else {
                    register.with_modifiers(ABSOLUTE)
                };
            }
            FDiv => return self.divide_floats(ty, a, b),
            Recip => {
                return self.divide_floats(
                    ty,
                    if width == 2 { double(1.0) } else { single(1.0) },
                    a,
                );
            }
            Sqrt => return self.square_root(ty, a),
            Rsqrt => return self.inverse_root(a),
            RecipApprox if width == 2 => return self.estimate_wide(RECIPROCAL_64, a, ZERO),
            FMin | FMax if width == 2 => {
                let relation = if opcode == FMin { IS_MINIMUM } else { IS_MAXIMUM };
                let takes_a =
                    self.test(Inst::new(Op::DSETP, NONE, [a, b, NONE]).choosing([relation]));
                let [a, b] = [0, 1].map(|it| self.words(node.arguments[it]));
                let words = [0, 1].map(|it| self.choose(takes_a, a[it], b[it]));
                return self.join(words);
            }
            FMin | FMax => {
                let is_minimum = if opcode == FMin { TRUE } else { negated(TRUE) };
                return self.compute(
                    Inst::new(Op::FMNMX, NONE, [a, b, NONE]).with_predicate(is_minimum),
                    1,
                );
            }
            Floor | Ceil | Trunc | RoundEven => {
                let rounding = match opcode {
                    Floor => DOWN,
                    Ceil => UP,
                    Trunc => TO_ZERO,
                    _ => NEAREST,
                };
                let op = if width == 2 { Op::FRND_64 } else { Op::FRND };
                return self.compute(Inst::unary(op, NONE, a).choosing([rounding]), width);
            }
            SinApprox | CosApprox => {
                // The machine measures angles in turns.
                let factors = [a, single(0.5 * core::f32::consts::FRAC_1_PI), NONE];
                let turns = self.compute(Inst::new(Op::FMUL, NONE, factors).choosing([TO_ZERO]), 1);
                return self.estimate(if opcode == SinApprox { SINE } else { COSINE }, turns);
            }
            Exp2Approx => EXP2,
            Log2Approx => LOG2,
            RecipApprox => RECIPROCAL,
            SqrtApprox => ROOT,
            RsqrtApprox => INVERSE_ROOT,
        };
        self.estimate(function, a)
    }

    /// The source in registers of its own, so that it has words and can take modifiers.
    pub(super) fn float_register(&mut self, source: Operand, ty: Type) -> Operand {
        match known(source) {
            Some(bits) if ty == Type::F64 => self.join([ZERO, literal(bits)]),
            Some(_) => self.copied(source, 1),
            None => source,
        }
    }

    pub(super) fn estimate(&mut self, function: u8, a: Operand) -> Operand {
        self.compute(Inst::unary(Op::MUFU, NONE, a).choosing([function]), 1)
    }

    /// Puts a sum in the register of an earlier one that it alone adds to. The whole chain can then share
    /// the register of the phi that it comes from and goes to.
    #[inline]
    fn accumulate(&mut self, mut inst: Inst, node: &Node) -> Operand {
        use Opcode::*;
        let addends: &[Value] = match node.opcode() {
            Fma | PairFma => &node.arguments[2..],
            FAdd | PairAdd => &node.arguments[..2],
            _ => &[],
        };
        let is_spent = |it: &&Value| {
            let sum = &self.function[**it];
            matches!(sum.opcode(), Fma | FAdd | PairFma | PairAdd)
                && (sum.region, sum.ty()) == (node.region, node.ty())
                && !self.facts[**it].marks.contains(Marks::NEEDED_AGAIN)
        };
        let Some(&spent) = addends.iter().find(is_spent) else {
            return self.compute(inst, width_of(node.ty()));
        };
        inst.defs[0] = self.facts[spent].operand;
        self.arithmetic(inst);
        inst.defs[0]
    }

    /// Each pipe for pairs of f16 takes an instruction every other cycle, so multiply-adds go to them in turn.
    fn share_between_pipes(&mut self, inst: &mut Inst) {
        let is_plain = || inst.uses.iter().all(|it| it.modifiers == 0);
        if self.is_half_pipe_busy && inst.op == Op::HFMA2 && is_plain() {
            inst.op = Op::HFMA2_MMA;
        }
        self.is_half_pipe_busy = inst.op != Op::HFMA2_MMA;
    }

    #[inline]
    pub(super) fn basic(&mut self, opcode: Opcode, ty: Type, sources: [Operand; 3]) -> Operand {
        self.compute(basic(opcode, ty, sources), width_of(ty))
    }

    /// One instruction on the numbers that share a register.
    pub(super) fn paired(&mut self, op: op::Pair, node: &Node) -> Operand {
        let is_other_kind = node.immediates[0] == 1;
        let opcode = match op {
            op::Pair::PairAdd => Opcode::FAdd,
            op::Pair::PairSub => Opcode::FSub,
            op::Pair::PairMul => Opcode::FMul,
            op::Pair::PairFma => Opcode::Fma,
            op::Pair::PairMin => Opcode::FMin,
            op::Pair::PairMax => Opcode::FMax,
            op::Pair::DotBytes => {
                let sign = if is_other_kind { SIGNED_BYTES } else { UNSIGNED_BYTES };
                let sources = node.arguments.map(|it| self.plain(it));
                return self.compute(Inst::new(Op::IDP, NONE, sources).choosing([sign]), 1);
            }
            op::Pair::PairToFp8 => {
                let [low, high] = [0, 1].map(|it| self.plain(node.arguments[it]));
                let inst = Inst::new(Op::F2FP_TO_8, NONE, [high, low, NONE]);
                return self.compute(inst.choosing([if is_other_kind { E5M2 } else { E4M3 }]), 1);
            }
            op::Pair::PairFromFp8 => {
                let bytes = self.plain(node.arguments[0]);
                return self.compute(Inst::unary(Op::F2FP_FROM_8, NONE, bytes), 1);
            }
        };
        let sources =
            node.arguments.map(|it| if it == Value::NONE { NONE } else { self.float_source(it) });
        if let Opcode::FMin | Opcode::FMax = opcode {
            let op = if is_other_kind { Op::HMNMX2_BF16 } else { Op::HMNMX2 };
            let is_minimum = if opcode == Opcode::FMin { TRUE } else { negated(TRUE) };
            return self.compute(Inst::new(op, NONE, sources).with_predicate(is_minimum), 1);
        }
        let mut inst = basic(opcode, if is_other_kind { Type::BF16 } else { Type::F16 }, sources);
        self.share_between_pipes(&mut inst);
        self.accumulate(inst, node)
    }

    pub(super) fn conversion(
        &mut self,
        opcode: op::Conversion,
        value: Value,
        node: &Node,
    ) -> Operand {
        use op::Conversion::*;
        let [a, b, _] = node.arguments;
        let (from, to) = (self.function[a].ty(), node.ty());
        let by_widths =
            |ops: [[Op; 2]; 2]| ops[usize::from(width_of(to) - 1)][usize::from(width_of(from) - 1)];
        let (op, source) = match opcode {
            Narrow => return self.words(a)[0],
            WidenU => return self.modified(a),
            WidenS => {
                let sign = self.shift_right(self.modified(a), literal(31), S32);
                return self.join([self.modified(a), sign]);
            }
            Bitcast => {
                let bits = self.whole(a);
                return if bits.is_register() { bits } else { self.copied(bits, width_of(to)) };
            }
            Half if to == Type::F32 => return self.words(a)[node.immediates[0] as usize % 2],
            Half => {
                let word = self.modified(a);
                let word = if word.is_register() { word } else { self.copied(word, 1) };
                return word.with_modifiers(if node.immediates[0] == 1 { HIGH_HALF } else { 0 });
            }
            PackHalves if to == Type::I64 => {
                let words = [a, b].map(|it| self.plain(it));
                return self.join(words);
            }
            PackHalves if self.facts[value].absorbed().is_some() => {
                let [low, high] = [a, b].map(|it| self.plain(self.function[it].arguments[0]));
                return self.round_halves(from, low, high);
            }
            PackHalves => return self.pack(self.modified(a), self.modified(b)),
            FloatToFloat if to.bits() == 16 => {
                let single = self.plain(a);
                return self.round_halves(to, single, ZERO);
            }
            FloatToFloat if from == Type::F16 => (Op::HADD2_F32, self.float_source(a)),
            FloatToFloat => {
                (if to == Type::F64 { Op::F2F_64_32 } else { Op::F2F_32_64 }, self.float_source(a))
            }
            SignedToFloat | UnsignedToFloat => (
                by_widths([[Op::I2F_32_32, Op::I2F_32_64], [Op::I2F_64_32, Op::I2F_64_64]]),
                self.whole(a),
            ),
            FloatToSigned | FloatToUnsigned => (
                by_widths([[Op::F2I_32_32, Op::F2I_32_64], [Op::F2I_64_32, Op::F2I_64_64]]),
                self.float_source(a),
            ),
        };
        let sign = matches!(opcode, SignedToFloat | FloatToSigned).into();
        self.compute(Inst::unary(op, NONE, source).choosing([sign]), width_of(to))
    }

    pub(super) fn round_halves(&mut self, ty: Type, low: Operand, high: Operand) -> Operand {
        self.compute(
            Inst::new(Op::F2FP, NONE, [high, low, NONE]).choosing([(ty == Type::BF16).into()]),
            1,
        )
    }

    /// The word whose halves are two 16-bit values.
    pub(super) fn pack(&mut self, low: Operand, high: Operand) -> Operand {
        let bytes = |half: Operand| if half.modifiers == HIGH_HALF { 0x32 } else { 0x10 };
        let selector = literal((bytes(high) + 0x44) << 8 | bytes(low));
        self.apply(Op::PRMT, [low.with_modifiers(0), selector, high.with_modifiers(0)])
    }

    /// The upper word of an f64 source, which as an f32 has its sign and shows its size.
    pub(super) const fn upper_word(source: Operand) -> Operand {
        if source.is_register() { words_of(source)[1] } else { source }
    }
}
