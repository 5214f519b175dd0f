//! Conversions, and moving 16-bit floats in and out of words.

use super::super::Selector;
use super::super::emit::{as_half, file_for, halves, known};
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::ssa::{Node, Type, Value, op};

impl Selector<'_, '_> {
    pub(in super::super) fn convert(&mut self, op: op::Conversion, node: &Node) -> Operand {
        use op::Conversion::*;
        let [x, y, _] = node.arguments;
        let (from, to) = (self.function[x].ty(), node.ty());
        let a = match op {
            PackHalves => Operand::NONE,
            FloatToFloat | FloatToSigned | FloatToUnsigned if from != Type::F16 => self.modified(x),
            _ => self.plain(x),
        };
        let op = match (op, from, to) {
            (PackHalves, Type::F32, _) => return self.pack_singles([x, y]),
            (PackHalves, ..) => return self.pack_halves(x, y),
            (Narrow, ..) => return halves(a)[0],
            (WidenU, ..) => return self.join([a, Operand::ZERO]),
            (WidenS, ..) => {
                let sign = self.sign(a);
                return self.join([a, sign]);
            }
            (Half, Type::I64, _) => return halves(a)[node.immediates[0] as usize],
            (Half, ..) if node.immediates[0] == 1 => {
                return known(a)
                    .map_or(a.with_modifiers(Operand::HIGH), |it| Operand::constant(it >> 16));
            }
            (Bitcast | Half, ..) => return a,
            (FloatToFloat, Type::F16, _) => return self.vector(Op::V_CVT_F32_F16, [as_half(a)]),
            (FloatToFloat, Type::F64, _) => Op::V_CVT_F32_F64,
            (FloatToFloat, _, Type::F64) => Op::V_CVT_F64_F32,
            (FloatToFloat, ..) => Op::V_CVT_F16_F32,
            (SignedToFloat | UnsignedToFloat, Type::I64, Type::F32) => {
                return self.pair_to_single(a, op == SignedToFloat);
            }
            (SignedToFloat | UnsignedToFloat, Type::I64, _) => {
                return self.pair_to_double(a, op == SignedToFloat);
            }
            (FloatToSigned | FloatToUnsigned, _, Type::I64) => {
                return self.float_to_pair(a, from, op == FloatToSigned);
            }
            (SignedToFloat, _, Type::F32) => Op::V_CVT_F32_I32,
            (SignedToFloat, ..) => Op::V_CVT_F64_I32,
            (UnsignedToFloat, _, Type::F32) => Op::V_CVT_F32_U32,
            (UnsignedToFloat, ..) => Op::V_CVT_F64_U32,
            (FloatToSigned, Type::F32, _) => Op::V_CVT_I32_F32,
            (FloatToSigned, ..) => Op::V_CVT_I32_F64,
            (FloatToUnsigned, Type::F32, _) => Op::V_CVT_U32_F32,
            (FloatToUnsigned, ..) => Op::V_CVT_U32_F64,
        };
        self.vector(op, [a])
    }

    /// By moving bits alone: the packing instruction would quieten a bf16 that looks like an f16 NaN.
    fn pack_halves(&mut self, low_value: Value, high_value: Value) -> Operand {
        let (low, high) = (self.modified(low_value), self.modified(high_value));
        let is_high = |half: Operand| half.modifiers == Operand::HIGH;
        let keep = |this: &mut Self, half: Operand, mask| {
            this.either(
                [Op::S_AND_B32, Op::V_AND_B32],
                [half.with_modifiers(0), Operand::constant(mask)],
            )
        };
        match (low, high) {
            (_, Operand::ZERO) if is_high(low) || self.values.bits(low_value) <= 16 => {
                self.plain(low_value)
            }
            (_, Operand::ZERO) => keep(self, low, 0xffff),
            (Operand::ZERO, _) if is_high(high) => keep(self, high, 0xffff_0000),
            (Operand::ZERO, _) => self.shift_left(high, Operand::constant(16)),
            _ if file_for(&[low, high]) == File::Scalar => {
                let sources = [self.plain(low_value), self.plain(high_value)];
                self.scalar(Op::S_PACK_LL_B32_B16, sources)
            }
            _ if !is_high(low) && !is_high(high) && self.values.bits(low_value) <= 16 => {
                self.vector(Op::V_LSHL_OR_B32, [high, Operand::constant(16), low])
            }
            _ => {
                // Bytes 0 to 3 are those of the second source, and 4 to 7 those of the first.
                let bytes =
                    |half, first: u32| 0x0100 + 0x0101 * (first + 2 * u32::from(is_high(half)));
                let selector = Operand::constant(bytes(high, 4) << 16 | bytes(low, 0));
                self.vector(
                    Op::V_PERM_B32,
                    [high.with_modifiers(0), low.with_modifiers(0), selector],
                )
            }
        }
    }

    /// Both words convert exactly, so only their sum rounds.
    fn pair_to_double(&mut self, a: Operand, is_signed: bool) -> Operand {
        let [low, high] = halves(a);
        let high =
            self.vector(if is_signed { Op::V_CVT_F64_I32 } else { Op::V_CVT_F64_U32 }, [high]);
        let high = self.vector(Op::V_LDEXP_F64, [high, Operand::constant(32)]);
        let low = self.vector(Op::V_CVT_F64_U32, [low]);
        self.vector(Op::V_ADD_F64, [high, low])
    }

    /// Keeps the leading 32 bits of the magnitude, rounded to odd, so that only their conversion rounds.
    fn pair_to_single(&mut self, a: Operand, is_signed: bool) -> Operand {
        let mut magnitude = a;
        if is_signed {
            let sign = self.sign64(a);
            magnitude = self.apply_sign64(a, sign);
        }
        let zeros = self.leading_zeros(halves(magnitude)[1]);
        let [rest, leading] =
            halves(self.shift([Op::S_LSHL_B64, Op::V_LSHLREV_B64], magnitude, zeros));
        let sticky = self.minimum(rest, Operand::constant(1));
        let odd = self.either([Op::S_OR_B32, Op::V_OR_B32], [leading, sticky]);
        let (rounded, exponent) =
            (self.vector(Op::V_CVT_F32_U32, [odd]), self.subtract(Operand::constant(32), zeros));
        let size = self.vector(Op::V_LDEXP_F32, [rounded, exponent]);
        if !is_signed {
            return size;
        }
        self.vector(Op::V_BFI_B32, [Operand::constant(u32::MAX >> 1), size, halves(a)[1]])
    }

    /// If the high word saturates, what is left over is out of range too, so the low word follows.
    fn float_to_pair(&mut self, a: Operand, from: Type, is_signed: bool) -> Operand {
        let [to_word, from_word] = if is_signed {
            [Op::V_CVT_I32_F64, Op::V_CVT_F64_I32]
        } else {
            [Op::V_CVT_U32_F64, Op::V_CVT_F64_U32]
        };
        let a = if from == Type::F64 { a } else { self.vector(Op::V_CVT_F64_F32, [a]) };
        let whole = self.vector(Op::V_TRUNC_F64, [a]);
        let words = self.vector(Op::V_LDEXP_F64, [whole, Operand::constant(-32_i32 as u32)]);
        let words = self.vector(Op::V_FLOOR_F64, [words]);
        let high = self.vector(to_word, [words]);
        let taken = self.vector(from_word, [high]);
        let taken = self.vector(Op::V_LDEXP_F64, [taken, Operand::constant(32)]);
        let rest = self.vector(Op::V_ADD_F64, [whole, taken.negated()]);
        let low = self.vector(Op::V_CVT_U32_F64, [rest]);
        self.join([low, high])
    }
}
