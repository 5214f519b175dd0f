//! Two components of a vector at a time, for the instructions that take both halves of a register.

use super::arithmetic::{Arithmetic, bf16_as_fma};
use super::convert::is_half;
use super::variables::register_type;
use crate::ir::{Elem, Op};
use crate::ssa::{Emitter, Opcode, Type, Value};

const NONE: Value = Value::NONE;
const SIGNS: u64 = 0x8000_8000;

/// A component and the next.
pub(super) type Pair = [Value; 2];

impl Arithmetic {
    /// Whether `op` on two of `elem` is one instruction, or two for `clamp`.
    #[inline]
    pub(super) fn has_pairs(self, op: Op, elem: Elem) -> bool {
        let computes = elem == Elem::F16 || self.native_bf16;
        is_half(elem)
            && match op {
                Op::Neg | Op::Abs => true,
                Op::Add | Op::Sub | Op::Mul | Op::Fma => computes,
                Op::Min | Op::Max | Op::Clamp => computes && self.pair_extremes,
                _ => false,
            }
    }

    /// What [`apply`](Self::apply) gives for each half of the operands.
    pub(super) fn apply_to_pair(
        self,
        e: &mut Emitter<'_>,
        op: Op,
        elem: Elem,
        operands: [Pair; 3],
    ) -> Pair {
        let folds =
            |half: usize| operands.iter().all(|it| it[half] == NONE || e.bits(it[half]).is_some());
        let is_one = operands.iter().all(|[low, high]| low == high);
        if !self.has_pairs(op, elem) || is_one || folds(0) || folds(1) {
            return [0, 1].map(|half| self.apply(e, op, elem, operands.map(|it| it[half])));
        }
        // An instruction can take one float for both halves.
        let [a, b, c] =
            operands.map(|[low, high]| if low == high { low } else { e.pack_halves(low, high) });
        let is_bf16 = elem == Elem::BF16;
        let paired = |e: &mut Emitter<'_>, opcode, arguments| {
            e.number(opcode, Type::I32, arguments, [is_bf16.into(), 0])
        };
        let product = |it| {
            Some(e.node(it))
                .filter(|it| self.contract && it.is(Opcode::PairMul))
                .map(|it| it.arguments)
        };
        let word = match (op, product(a).map(|it| (it, b)).or(product(b).map(|it| (it, a)))) {
            (Op::Neg, _) => e.with_constant(Opcode::Xor, a, SIGNS),
            (Op::Abs, _) => e.with_constant(Opcode::And, a, !SIGNS),
            (Op::Min, _) => paired(e, Opcode::PairMin, [a, b, NONE]),
            (Op::Max, _) => paired(e, Opcode::PairMax, [a, b, NONE]),
            (Op::Clamp, _) => {
                let capped = paired(e, Opcode::PairMin, [a, c, NONE]);
                paired(e, Opcode::PairMax, [capped, b, NONE])
            }
            _ if is_bf16 => {
                let arguments = bf16_as_fma(e, op, [a, b, c]);
                paired(e, Opcode::PairFma, arguments)
            }
            (Op::Add, Some(([x, y, _], addend))) => paired(e, Opcode::PairFma, [x, y, addend]),
            (Op::Add, None) => paired(e, Opcode::PairAdd, [a, b, NONE]),
            (Op::Sub, _) => paired(e, Opcode::PairSub, [a, b, NONE]),
            (Op::Mul, _) => paired(e, Opcode::PairMul, [a, b, NONE]),
            _ => paired(e, Opcode::PairFma, [a, b, c]),
        };
        [0, 1].map(|half| e.half(register_type(elem), word, half))
    }
}
