//! The instructions that selection takes from here, as other generations lack them or differ.

use crate::amdgpu::machine::{Inst, Op, Operand};
use scopegen_core::ir::Elem;

/// Moves an aligned pair of vector registers.
pub(crate) const MOVE_PAIR: Op = Op::V_MOV_B64;

/// How many bits of its register an f16 sum, product or conversion can leave set.
pub(crate) const F16_RESULT_BITS: u32 = 16;

/// A 64-bit addition in each lane.
pub(crate) fn add_pairs(sum: Operand, [a, b]: [Operand; 2]) -> Inst {
    Inst::new(Op::V_LSHL_ADD_U64, [sum], [a, Operand::ZERO, b])
}

/// For a tile of 16×16 sums.
pub(crate) fn matrix_product(factors: [Elem; 2]) -> Op {
    match factors {
        [Elem::I8, _] => Op::V_MFMA_I32_16X16X32_I8,
        [Elem::F8E4M3, Elem::F8E4M3] => Op::V_MFMA_F32_16X16X32_FP8_FP8,
        [Elem::F8E4M3, _] => Op::V_MFMA_F32_16X16X32_FP8_BF8,
        [Elem::F8E5M2, Elem::F8E4M3] => Op::V_MFMA_F32_16X16X32_BF8_FP8,
        [Elem::F8E5M2, _] => Op::V_MFMA_F32_16X16X32_BF8_BF8,
        [Elem::F32, _] => Op::V_MFMA_F32_16X16X8_XF32,
        [Elem::BF16, _] => Op::V_MFMA_F32_16X16X16_BF16,
        _ => Op::V_MFMA_F32_16X16X16_F16,
    }
}
