//! The operations that are a list of operands and an `out`, each with what it means.

use super::Variable;
use scopegen::ir::{Bounds, Op};
use serde::Deserialize;

/// How an operator is typed and recorded.
#[derive(Clone, Copy, Debug)]
pub(in crate::cubecl) enum Meaning {
    /// Works in its operands' common type.
    Arithmetic(Op),
    /// Works in a float type.
    Function(Op),
    Shift(Op),
    Comparison(Op),
    /// Works on its operands' truth.
    Logic(Op),
    Assign,
    Bitcast,
    Select,
    Slice,
    Index(Bounds),
    IndexAssign(Bounds),
    /// Reads, and perhaps changes, the place its first operand names.
    Atomic(Op),
    AtomicStore,
    Warp(Op),
}

/// An operator in the form they all share.
pub(in crate::cubecl) struct Call<'a> {
    pub(in crate::cubecl) name: &'static str,
    pub(in crate::cubecl) meaning: Meaning,
    pub(in crate::cubecl) operands: heapless::Vec<&'a Variable, 3>,
    pub(in crate::cubecl) out: &'a Variable,
}

macro_rules! operand_lists {
    ($($list:ident($($field:ident),*);)*) => {$(
        #[derive(Clone, Debug, Deserialize)]
        pub(in crate::cubecl) struct $list {
            $($field: Variable,)*
            out: Variable,
        }

        impl $list {
            pub(super) fn call(&self, name: &'static str, meaning: Meaning) -> Call<'_> {
                let operands = heapless::Vec::from_array([$(&self.$field),*]);
                Call { name, meaning, operands, out: &self.out }
            }
        }
    )*};
}

operand_lists! {
    Nullary();
    Unary(input);
    Binary(lhs, rhs);
    Product(a, b, c);
    Limits(input, min_value, max_value);
    Range(input, start, end);
    Exchange(input, cmp, val);
    Choice(cond, lhs, rhs);
    Position(global, position);
}

macro_rules! operators {
    ($($family:ident { $($name:ident($list:ident) = $meaning:expr,)* })*) => {$(
        #[derive(Clone, Debug, Deserialize)]
        pub(in crate::cubecl) enum $family {
            $($name($list),)*
        }

        impl $family {
            pub(in crate::cubecl) fn call(&self) -> Call<'_> {
                use Meaning::*;
                match self {
                    $(Self::$name(list) => list.call(stringify!($name), $meaning),)*
                }
            }
        }
    )*};
}

operators! {
    Operator {
        Add(Binary) = Arithmetic(Op::Add),
        Sub(Binary) = Arithmetic(Op::Sub),
        Mul(Binary) = Arithmetic(Op::Mul),
        Div(Binary) = Arithmetic(Op::Div),
        Modulo(Binary) = Arithmetic(Op::Rem),
        Remainder(Binary) = Arithmetic(Op::RemFloor),
        Fma(Product) = Arithmetic(Op::Fma),
        Abs(Unary) = Arithmetic(Op::Abs),
        Recip(Unary) = Arithmetic(Op::Recip),
        Min(Binary) = Arithmetic(Op::Min),
        Max(Binary) = Arithmetic(Op::Max),
        Clamp(Limits) = Arithmetic(Op::Clamp),
        BitwiseAnd(Binary) = Arithmetic(Op::And),
        BitwiseXor(Binary) = Arithmetic(Op::Xor),
        ShiftLeft(Binary) = Shift(Op::Shl),
        ShiftRight(Binary) = Shift(Op::Shr),

        Sqrt(Unary) = Function(Op::Sqrt),
        Floor(Unary) = Function(Op::Floor),
        Ceil(Unary) = Function(Op::Ceil),
        Exp(Unary) = Function(Op::Exp),
        Log(Unary) = Function(Op::Log),
        Log1p(Unary) = Function(Op::Log1p),
        Sin(Unary) = Function(Op::Sin),
        Cos(Unary) = Function(Op::Cos),
        Tanh(Unary) = Function(Op::Tanh),
        Erf(Unary) = Function(Op::Erf),
        Powf(Binary) = Function(Op::Pow),

        Equal(Binary) = Comparison(Op::Eq),
        NotEqual(Binary) = Comparison(Op::Ne),
        Lower(Binary) = Comparison(Op::Lt),
        LowerEqual(Binary) = Comparison(Op::Le),
        Greater(Binary) = Comparison(Op::Gt),
        GreaterEqual(Binary) = Comparison(Op::Ge),
        And(Binary) = Logic(Op::And),
        Or(Binary) = Logic(Op::Or),
        Not(Unary) = Logic(Op::Not),

        Assign(Unary) = Assign,
        Bitcast(Unary) = Bitcast,
        Slice(Range) = Slice,
        Index(Binary) = Index(Bounds::Default),
        UncheckedIndex(Binary) = Index(Bounds::Unchecked),
        IndexAssign(Binary) = IndexAssign(Bounds::Default),
        UncheckedIndexAssign(Binary) = IndexAssign(Bounds::Unchecked),

        AtomicLoad(Unary) = Atomic(Op::Load),
        AtomicStore(Unary) = AtomicStore,
        AtomicSwap(Binary) = Atomic(Op::AtomicSwap),
        AtomicAdd(Binary) = Atomic(Op::AtomicAdd),
        AtomicSub(Binary) = Atomic(Op::AtomicSub),
        AtomicMin(Binary) = Atomic(Op::AtomicMin),
        AtomicMax(Binary) = Atomic(Op::AtomicMax),
        AtomicAnd(Binary) = Atomic(Op::AtomicAnd),
        AtomicOr(Binary) = Atomic(Op::AtomicOr),
        AtomicXor(Binary) = Atomic(Op::AtomicXor),
        AtomicCompareAndSwap(Exchange) = Atomic(Op::AtomicCas),
    }

    Subcube {
        Elect(Nullary) = Warp(Op::WarpElect),
        All(Unary) = Warp(Op::WarpAll),
        Any(Unary) = Warp(Op::WarpAny),
        Broadcast(Binary) = Warp(Op::Shuffle),
        Sum(Unary) = Warp(Op::WarpSum),
        Prod(Unary) = Warp(Op::WarpProd),
        Min(Unary) = Warp(Op::WarpMin),
        Max(Unary) = Warp(Op::WarpMax),
        And(Unary) = Warp(Op::WarpAnd),
        Or(Unary) = Warp(Op::WarpOr),
        Xor(Unary) = Warp(Op::WarpXor),
    }
}
