//! Comparisons, logic on lane masks, and choices between two values.

use super::emit::{file_for, halves};
use super::{Selector, width_of};
use crate::amdgpu::cdna::wave;
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::by_opcode;
use scopegen_core::ssa::{Function, Kind, Node, Type, Uniformity, Value, op};

/// Where the outcome of a comparison is.
#[derive(Clone, Copy)]
pub(super) enum Test {
    /// In `scc`, so it must be used at once.
    Scalar,
    /// In a mask, to be inverted if it has `NEG`.
    Lanes(Operand),
}

/// A comparison of integers.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Eq,
    Ne,
    LtS,
    LeS,
    LtU,
    LeU,
}

enum Compared {
    Integers(Order),
    /// By these instructions, for f32 and f64.
    Floats([Op; 2]),
}

const fn compared(op: op::Comparison) -> Compared {
    use Compared::*;
    use op::Comparison::*;
    match op {
        Eq => Integers(Order::Eq),
        Ne => Integers(Order::Ne),
        LtS => Integers(Order::LtS),
        LeS => Integers(Order::LeS),
        LtU => Integers(Order::LtU),
        LeU => Integers(Order::LeU),
        FEq => Floats([Op::V_CMP_EQ_F32, Op::V_CMP_EQ_F64]),
        FNe => Floats([Op::V_CMP_NEQ_F32, Op::V_CMP_NEQ_F64]),
        FLt => Floats([Op::V_CMP_LT_F32, Op::V_CMP_LT_F64]),
        FLe => Floats([Op::V_CMP_LE_F32, Op::V_CMP_LE_F64]),
    }
}

/// How branches on `condition` compare its operands afresh, if that is as cheap as testing a mask.
#[inline]
pub(super) fn retest(
    function: &Function<'_>,
    uniformity: &Uniformity<'_>,
    condition: Value,
) -> Option<Order> {
    let order = by_opcode!(function[condition], |opcode| -> Option<Order> {
        match opcode.kind() {
            Kind::Comparison(op) if let Compared::Integers(order) = compared(op) => Some(order),
            _ => None,
        }
    });
    order.filter(|_| uniformity.is_uniform(condition))
}

impl Selector<'_, '_> {
    pub(super) fn comparison(&mut self, op: op::Comparison, node: &Node) -> Operand {
        let [a, b, _] = node.arguments;
        match compared(op) {
            Compared::Integers(order) => {
                let test = self.compare_arguments(order, node);
                self.mask(test)
            }
            Compared::Floats(ops) => {
                let sources = [self.modified(a), self.modified(b)];
                self.vector(ops[usize::from(self.function[a].ty() == Type::F64)], sources)
            }
        }
    }

    /// An integer operation on predicates.
    pub(super) fn logic(&mut self, op: op::Integer, node: &Node) -> Operand {
        use op::Integer::*;
        let (a, b) = (self.modified(node.arguments[0]), self.modified(node.arguments[1]));
        match op {
            Not => a.negated(),
            And => self.combine_masks([wave::AND, wave::ANDN2, wave::NOR], a, b),
            Or => self.combine_masks([wave::OR, wave::ORN2, wave::NAND], a, b),
            Xor => self.combine_masks([wave::XOR, wave::XNOR, wave::XOR], a, b),
            Add | Sub | Mul | MulAdd | MulAddWide | MulHighS | MulHighU | MinS | MinU | MaxS
            | MaxU | Shl | ShrS | ShrU | ReverseBits | CountOnes | LeadingZeros => {
                self.refuse();
                a
            }
        }
    }

    /// `ops` go by how many of the two are inverted.
    fn combine_masks(&mut self, ops: [Op; 3], a: Operand, b: Operand) -> Operand {
        let (a, b) = if a.modifiers > b.modifiers { (b, a) } else { (a, b) };
        let inverted = usize::from(a.modifiers != 0) + usize::from(b.modifiers != 0);
        self.scalar(ops[inverted], [a.with_modifiers(0), b.with_modifiers(0)])
    }

    /// The lanes of `among` in which `mask` holds. `scc` tells whether there are any.
    pub(super) fn lanes_of(&mut self, among: Operand, mask: Operand) -> Operand {
        let lanes = self.fresh(File::Scalar, wave::MASK_WIDTH);
        self.lanes_into(lanes, among, mask);
        lanes
    }

    pub(super) fn lanes_into(&mut self, lanes: Operand, among: Operand, mask: Operand) {
        let op = if mask.modifiers == 0 { wave::AND } else { wave::ANDN2 };
        self.scalar_into(lanes, op, [among, mask.with_modifiers(0)]);
    }

    fn compare_arguments(&mut self, order: Order, node: &Node) -> Test {
        let [a, b, _] = node.arguments;
        let sources = [self.plain(a), self.plain(b)];
        self.compare(order, width_of(self.function[a].ty()), sources)
    }

    /// An integer comparison of operands that are `width` registers wide.
    pub(super) fn compare(&mut self, order: Order, width: u8, sources: [Operand; 2]) -> Test {
        let (scalar, vector) = match (order, width) {
            (Order::Eq, 1) => (Some(Op::S_CMP_EQ_U32), Op::V_CMP_EQ_U32),
            (Order::Ne, 1) => (Some(Op::S_CMP_LG_U32), Op::V_CMP_NE_U32),
            (Order::LtS, 1) => (Some(Op::S_CMP_LT_I32), Op::V_CMP_LT_I32),
            (Order::LeS, 1) => (Some(Op::S_CMP_LE_I32), Op::V_CMP_LE_I32),
            (Order::LtU, 1) => (Some(Op::S_CMP_LT_U32), Op::V_CMP_LT_U32),
            (Order::LeU, 1) => (Some(Op::S_CMP_LE_U32), Op::V_CMP_LE_U32),
            (Order::Eq, _) => (Some(Op::S_CMP_EQ_U64), Op::V_CMP_EQ_U64),
            (Order::Ne, _) => (Some(Op::S_CMP_LG_U64), Op::V_CMP_NE_U64),
            (Order::LtS, _) => (None, Op::V_CMP_LT_I64),
            (Order::LeS, _) => (None, Op::V_CMP_LE_I64),
            (Order::LtU, _) => (None, Op::V_CMP_LT_U64),
            (Order::LeU, _) => (None, Op::V_CMP_LE_U64),
        };
        match scalar.filter(|_| file_for(&sources) == File::Scalar) {
            Some(op) => {
                self.scalar(op, sources);
                Test::Scalar
            }
            None => Test::Lanes(self.vector(vector, sources)),
        }
    }

    pub(super) fn mask(&mut self, test: Test) -> Operand {
        match test {
            Test::Lanes(mask) => mask,
            Test::Scalar => {
                self.scalar(wave::CSELECT, [Operand::constant(u32::MAX), Operand::ZERO])
            }
        }
    }

    /// Tests the condition of a branch, a guard or a uniform choice.
    fn test(&mut self, condition: Value) -> Test {
        if let Some(order) = retest(self.function, &self.uniformity, condition) {
            self.compare_arguments(order, &self.function[condition])
        } else {
            Test::Lanes(self.modified(condition))
        }
    }

    pub(super) fn condition_mask(&mut self, condition: Value) -> Operand {
        let test = self.test(condition);
        self.mask(test)
    }

    /// Tests a uniform condition, and gives the branch that is taken if it is `outcome`.
    pub(super) fn branch_on(&mut self, condition: Value, outcome: bool) -> Op {
        if let Test::Lanes(mask) = self.test(condition) {
            self.lanes_of(Operand::EXEC, mask);
        }
        if outcome { Op::S_CBRANCH_SCC1 } else { Op::S_CBRANCH_SCC0 }
    }

    pub(super) fn select(&mut self, value: Value, node: &Node) -> Operand {
        let [condition, a, b] = node.arguments;
        let (width, is_uniform) = (width_of(node.ty()), self.uniformity.is_uniform(value));
        let mut arms = [self.modified(a), self.modified(b)];
        // A vector choice absorbs the modifiers of an f32, and any passes on those that both share.
        let common = if arms[0].modifiers == arms[1].modifiers { arms[0].modifiers } else { 0 };
        if common != 0 {
            arms = arms.map(|arm| arm.with_modifiers(0));
        } else if node.ty() != Type::F32 || file_for(&arms) == File::Scalar {
            arms = [self.plain(a), self.plain(b)];
        }
        let test = match if is_uniform {
            self.test(condition)
        } else {
            Test::Lanes(self.modified(condition))
        } {
            Test::Lanes(mask) if is_uniform && file_for(&arms) == File::Scalar => {
                self.lanes_of(Operand::EXEC, mask);
                Test::Scalar
            }
            test => test,
        };
        self.choose(test, width, arms).with_modifiers(common)
    }

    /// The first of `arms` where `test` holds, and the second elsewhere.
    pub(super) fn choose(&mut self, test: Test, width: u8, arms: [Operand; 2]) -> Operand {
        if let (Test::Scalar, File::Scalar) = (test, file_for(&arms)) {
            return self
                .scalar(if width == 1 { Op::S_CSELECT_B32 } else { Op::S_CSELECT_B64 }, arms);
        }
        let mask = self.mask(test);
        let [set, clear] = if mask.modifiers == 0 { arms } else { [arms[1], arms[0]] };
        let mask = self.in_file(File::Scalar, mask.with_modifiers(0), wave::MASK_WIDTH);
        if width == 1 {
            return self.vector(Op::V_CNDMASK_B32, [clear, set, mask]);
        }
        let pair = self.undefined(File::Vector, 2);
        for ((first, set), clear) in (0..).zip(halves(set)).zip(halves(clear)) {
            self.vector_into(pair.part(first, 1), Op::V_CNDMASK_B32, [clear, set, mask]);
        }
        pair
    }
}
