//! Floats. Division and square root refine the hardware's estimates until they round correctly.

use super::super::emit::{Shared, as_half};
use super::super::predicates::Test;
use super::super::{Selector, width_of};
use crate::amdgpu::machine::{File, Inst, Op, Operand};
use scopegen_core::ssa::{Class, Node, Opcode, Type, Value, op};

/// For `V_CMP_CLASS`: either zero, or positive infinity. These are their own square roots.
const ZERO_OR_INFINITE: u32 = 1 << 5 | 1 << 6 | 1 << 9;

const POSITIVE_NORMAL: u32 = 1 << 8;

fn single(value: f32) -> Operand {
    Operand::constant(value.to_bits())
}

impl Selector<'_, '_> {
    #[inline]
    pub(in super::super) fn float(&mut self, op: op::Float, node: &Node) -> Operand {
        use op::Float::*;
        let [x, y, z] = node.arguments;
        let is_double = node.ty() == Type::F64;
        let sized = |single, double| if is_double { double } else { single };
        let (a, b) = (self.modified(x), self.modified(y));
        let unary = match op {
            FAdd => return self.vector(sized(Op::V_ADD_F32, Op::V_ADD_F64), [a, b]),
            FSub if is_double => return self.vector(Op::V_ADD_F64, [a, b.negated()]),
            FSub => return self.vector(Op::V_SUB_F32, [a, b]),
            FMul => return self.vector(sized(Op::V_MUL_F32, Op::V_MUL_F64), [a, b]),
            Fma => {
                let c = self.modified(z);
                return self.vector(sized(Op::V_FMA_F32, Op::V_FMA_F64), [a, b, c]);
            }
            FNeg => return a.negated(),
            FAbs => return a.absolute(),
            FMin | FMax => {
                let (min, max) =
                    (sized(Op::V_MIN_F32, Op::V_MIN_F64), sized(Op::V_MAX_F32, Op::V_MAX_F64));
                // These would answer a signalling NaN with a NaN, so they must not meet one.
                let sources = [(x, a), (y, b)].map(|(value, it)| match self.may_signal(value) {
                    true => self.shared(Shared::Quiet(value), |this| this.vector(max, [it, it])),
                    false => it,
                });
                return self.vector(if op == FMin { min } else { max }, sources);
            }
            FDiv => {
                let (n, d) = (self.plain(x), self.plain(y));
                return self.divide_floats(node.ty(), n, d);
            }
            Recip => {
                let d = self.plain(x);
                return self.divide_floats(node.ty(), single(1.0), d);
            }
            Sqrt if is_double => return self.double_root(a),
            Sqrt => return self.single_root(a),
            Rsqrt => return self.double_inverse_root(a),
            Floor => sized(Op::V_FLOOR_F32, Op::V_FLOOR_F64),
            Ceil => sized(Op::V_CEIL_F32, Op::V_CEIL_F64),
            Trunc => sized(Op::V_TRUNC_F32, Op::V_TRUNC_F64),
            RoundEven => sized(Op::V_RNDNE_F32, Op::V_RNDNE_F64),
            Exp2Approx => Op::V_EXP_F32,
            Log2Approx => Op::V_LOG_F32,
            RecipApprox => sized(Op::V_RCP_F32, Op::V_RCP_F64),
            RsqrtApprox => Op::V_RSQ_F32,
            SqrtApprox => Op::V_SQRT_F32,
            SinApprox | CosApprox => {
                let turn = single(0.5 * core::f32::consts::FRAC_1_PI);
                let turns = self.vector(Op::V_MUL_F32, [turn, a]);
                let op = if op == SinApprox { Op::V_SIN_F32 } else { Op::V_COS_F32 };
                return self.vector(op, [turns]);
            }
        };
        self.vector(unary, [a])
    }

    pub(in super::super) fn half_float(&mut self, op: op::Float, node: &Node) -> Operand {
        use op::Float::*;
        let is_fused = op == Fma;
        let source =
            |value| as_half(if is_fused { self.modified(value) } else { self.plain(value) });
        let [a, b, c] = node.arguments.map(source);
        match op {
            FAdd => self.vector(Op::V_ADD_F16, [a, b]),
            FSub => self.vector(Op::V_SUB_F16, [a, b]),
            FMul => self.vector(Op::V_MUL_F16, [a, b]),
            Fma => self.vector(Op::V_FMA_F16, [a, b, c]),
            // Lowering does these in f32.
            FDiv | Recip | Sqrt | FNeg | FAbs | FMin | FMax | Floor | Ceil | Trunc | RoundEven
            | Exp2Approx | Log2Approx | RecipApprox | SqrtApprox | SinApprox | CosApprox
            | Rsqrt | RsqrtApprox => {
                self.refuse();
                a
            }
        }
    }

    /// Whether `value` can be a signalling NaN. No arithmetic gives one.
    fn may_signal(&self, value: Value) -> bool {
        use Opcode::*;
        let mut node = &self.function[value];
        if node.opcode() == Shuffle {
            node = &self.function[node.arguments[0]];
        }
        match (node.constant(), node.opcode()) {
            (Some(bits), _) if node.ty() == Type::F64 => f64::from_bits(bits).is_nan(),
            (Some(bits), _) => f32::from_bits(bits as u32).is_nan(),
            (None, FAdd | FSub | FMul | Fma | FDiv | Recip | FMin | FMax) => false,
            (None, Half) => self.function[node.arguments[0]].class() != Class::Pair,
            (None, opcode) => !matches!(opcode, SignedToFloat | UnsignedToFloat),
        }
    }

    fn fma(&mut self, ty: Type, sources: [Operand; 3]) -> Operand {
        self.vector(if ty == Type::F64 { Op::V_FMA_F64 } else { Op::V_FMA_F32 }, sources)
    }

    /// The hardware scales both operands away from the ends of the range, undoes that in the last
    /// step, and then sees to zeros, infinities and NaNs. An inline 1 means 1 in either type.
    fn divide_floats(&mut self, ty: Type, n: Operand, d: Operand) -> Operand {
        let (width, is_double) = (width_of(ty), ty == Type::F64);
        let [scale, invert, multiply, finish, fix] = if is_double {
            [
                Op::V_DIV_SCALE_F64,
                Op::V_RCP_F64,
                Op::V_MUL_F64,
                Op::V_DIV_FMAS_F64,
                Op::V_DIV_FIXUP_F64,
            ]
        } else {
            [
                Op::V_DIV_SCALE_F32,
                Op::V_RCP_F32,
                Op::V_MUL_F32,
                Op::V_DIV_FMAS_F32,
                Op::V_DIV_FIXUP_F32,
            ]
        };
        // Scaling tells the operands apart by comparing them, so each must stay one register.
        let [mut n, d] =
            [n, d].map(|it| if it.is_literal() { self.in_file(File::Scalar, it, 1) } else { it });
        if n.is_sgpr() && d.is_sgpr() {
            n = self.in_file(File::Vector, n, width);
        }
        let divisor = self.vector(scale, [d, d, n]);
        let mut inverse = self.vector(invert, [divisor]);
        for _ in 0..width {
            let error = self.fma(ty, [divisor.negated(), inverse, single(1.0)]);
            inverse = self.fma(ty, [error, inverse, inverse]);
        }
        let dividend = self.fresh(File::Vector, width);
        self.push_vector(Inst::new(scale, [dividend, Operand::VCC], [n, d, n]));
        let mut quotient = self.vector(multiply, [dividend, inverse]);
        let mut rest = self.fma(ty, [divisor.negated(), quotient, dividend]);
        if !is_double {
            quotient = self.fma(ty, [rest, inverse, quotient]);
            rest = self.fma(ty, [divisor.negated(), quotient, dividend]);
        }
        let quotient = self.vector(finish, [rest, inverse, quotient]);
        self.vector(fix, [quotient, d, n])
    }

    /// The estimate is within 1 ulp, so the answer is it or a neighbour: the signs of two exact
    /// residues tell which. Small operands are scaled up, lest those underflow.
    fn single_root(&mut self, a: Operand) -> Operand {
        let power = |exponent: i32| Operand::constant(((127 + exponent) as u32) << 23);
        let is_small = Test::Lanes(self.vector(Op::V_CMP_LT_F32, [a, power(-96)]));
        let raised = self.vector(Op::V_MUL_F32, [power(32), a]);
        let a = self.choose(is_small, 1, [raised, a]);
        let estimate = self.vector(Op::V_SQRT_F32, [a]);
        let mut root = estimate;
        for (step, is_better) in [(u32::MAX, Op::V_CMP_LE_F32), (1, Op::V_CMP_GT_F32)] {
            let neighbour = self.add(Operand::constant(step), estimate);
            let residue = self.fma(Type::F32, [neighbour.negated(), estimate, a]);
            let is_better = Test::Lanes(self.vector(is_better, [residue, Operand::ZERO]));
            root = self.choose(is_better, 1, [neighbour, root]);
        }
        let lowered = self.vector(Op::V_MUL_F32, [power(-16), root]);
        let root = self.choose(is_small, 1, [lowered, root]);
        let is_own_root =
            self.vector(Op::V_CMP_CLASS_F32, [a, Operand::constant(ZERO_OR_INFINITE)]);
        self.choose(Test::Lanes(is_own_root), 1, [a, root])
    }

    /// (1 − e)^−½ is 1 + e/2 + 3e²/8 and far less than an ulp more. An estimate that is not normal is the answer.
    fn double_inverse_root(&mut self, a: Operand) -> Operand {
        let (ty, three_eighths) = (Type::F64, self.constant64(0.375_f64.to_bits()));
        let estimate = self.vector(Op::V_RSQ_F64, [a]);
        let root = self.vector(Op::V_MUL_F64, [a, estimate]);
        let error = self.fma(ty, [root.negated(), estimate, single(1.0)]);
        let series = self.fma(ty, [error, three_eighths, single(0.5)]);
        let step = self.vector(Op::V_MUL_F64, [estimate, error]);
        let better = self.fma(ty, [series, step, estimate]);
        let is_usual =
            self.vector(Op::V_CMP_CLASS_F64, [estimate, Operand::constant(POSITIVE_NORMAL)]);
        self.choose(Test::Lanes(is_usual), 2, [better, estimate])
    }

    /// Goldschmidt's iteration on the root and half its inverse, then two corrections by the residue.
    fn double_root(&mut self, a: Operand) -> Operand {
        const SMALL: u64 = (1023 - 767) << 52;
        const SCALE: i32 = 256;
        let (ty, half, small) = (Type::F64, single(0.5), self.constant64(SMALL));
        let is_small = Test::Lanes(self.vector(Op::V_CMP_LT_F64, [a, small]));
        let scale_if_small = |this: &mut Self, value, exponent: i32| {
            let exponent = this.choose(is_small, 1, [exponent as u32, 0].map(Operand::constant));
            this.vector(Op::V_LDEXP_F64, [value, exponent])
        };
        let a = scale_if_small(self, a, SCALE);
        let inverse = self.vector(Op::V_RSQ_F64, [a]);
        let [root, slope] = [a, half].map(|it| self.vector(Op::V_MUL_F64, [it, inverse]));
        let error = self.fma(ty, [slope.negated(), root, half]);
        let [mut root, slope] = [root, slope].map(|it| self.fma(ty, [it, error, it]));
        for _ in 0..2 {
            let residue = self.fma(ty, [root.negated(), root, a]);
            root = self.fma(ty, [residue, slope, root]);
        }
        let root = scale_if_small(self, root, -SCALE / 2);
        let is_own_root =
            self.vector(Op::V_CMP_CLASS_F64, [a, Operand::constant(ZERO_OR_INFINITE)]);
        self.choose(Test::Lanes(is_own_root), 2, [a, root])
    }
}
