//! What each operation means on single numbers, which come and go as zero-extended memory images.

mod convert;
mod float;
mod integer;
#[cfg(test)]
mod tests;

pub(super) use convert::{cast, round};
pub use float::transcendental;

use scopegen::ir::{Elem, Op};

/// The result of an arithmetic, logical or comparing operation. Spare operands are ignored.
#[inline]
pub(super) fn evaluate(op: Op, elem: Elem, operands: [u64; 3]) -> u64 {
    if elem.is_float() {
        float::evaluate(op, elem, operands)
    } else {
        integer::evaluate(op, elem, operands)
    }
}

/// The operation with which an atomic, a reduction or a scan combines two values.
pub(super) fn combiner(op: Op) -> Op {
    match op {
        Op::AtomicAdd | Op::WarpSum | Op::WarpInclusiveSum | Op::WarpExclusiveSum => Op::Add,
        Op::AtomicSub => Op::Sub,
        Op::WarpProd | Op::WarpInclusiveProd | Op::WarpExclusiveProd => Op::Mul,
        Op::AtomicMin | Op::WarpMin | Op::WarpInclusiveMin => Op::Min,
        Op::AtomicMax | Op::WarpMax | Op::WarpInclusiveMax => Op::Max,
        Op::AtomicAnd | Op::WarpAnd | Op::WarpAll => Op::And,
        Op::AtomicOr | Op::WarpOr | Op::WarpAny => Op::Or,
        Op::AtomicXor | Op::WarpXor => Op::Xor,
        _ => unreachable!("`{op}` combines nothing"),
    }
}

/// The value of bits from outside the kernel, where any byte but 0 is true.
#[inline]
pub(super) fn loaded(elem: Elem, image: u64) -> u64 {
    if elem == Elem::Bool { (image != 0).into() } else { image }
}
