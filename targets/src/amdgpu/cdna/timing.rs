//! Roughly how many instructions should issue between two others. It only steers the scheduler.

use crate::amdgpu::machine::{Encoding, Inst, Traits, Type};

/// Between `inst` and a use of its result.
#[inline(always)]
pub(crate) fn latency(inst: &Inst) -> u8 {
    let row = inst.row();
    let until_ready = match row.encoding {
        Encoding::Pseudo => 0,
        Encoding::Global | Encoding::Scratch | Encoding::Cache => 80,
        Encoding::Smem | Encoding::Ds => 16,
        Encoding::Mfma => 8,
        Encoding::Vop3p => 2,
        _ if row.traits.intersects(Traits::TRANS.union(Traits::SLOW)) => 4,
        _ => 1,
    };
    match inst.defs {
        [result, _] if result.is_none() => until_ready.min(1),
        // Two others between it and a vector instruction that reads the scalar save padding.
        [result, carry] if row.is_valu() && (result.is_sgpr() || carry.is_sgpr()) => {
            until_ready.max(3)
        }
        _ => until_ready,
    }
}

/// Between any source and `inst`, where the hardware would need padding.
#[inline(always)]
pub(crate) fn least_latency_into(inst: &Inst) -> u8 {
    let row = inst.row();
    let moves_a_lane =
        inst.defs[0].is_sgpr() && inst.uses[0].is_vgpr() && row.defs[0] != Type::Mask;
    if row.encoding == Encoding::Mfma { 3 } else { 2 * u8::from(moves_a_lane) }
}
