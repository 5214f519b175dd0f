//! The memory model of gfx942 and gfx950, as LLVM's AMDGPU guide lays it down.
//!
//! A block runs on one compute unit, whose vector memory accesses stay in order, so within a block only
//! LDS is waited for. Beyond it, a release writes the L2 cache back and an acquire invalidates.

use super::Wait;
use crate::amdgpu::machine::{Flags, Inst, Op, Traits};
use scopegen_core::Consistency::{self, AcqRel, Acquire, Release, SeqCst};
use scopegen_core::MemoryScope;
use scopegen_core::ssa::{Access, Opcode, Space};

/// Instructions that no access may cross, in order.
pub(crate) type Sequence = [Option<Inst>; 3];

impl Flags {
    /// An atomic with a result gets this by itself.
    pub(in crate::amdgpu) const SC0: Self = Self::from_bits_retain(1);
    pub(in crate::amdgpu) const SC1: Self = Self::from_bits_retain(1 << 1);
    /// Non-temporal: the data is used once.
    pub(in crate::amdgpu) const NT: Self = Self::from_bits_retain(1 << 2);
}

impl Inst {
    /// Its cache bits, with the one that makes an atomic return the old value.
    #[inline]
    pub(super) fn cache_policy(&self) -> Flags {
        let row = self.row();
        let returns = row.is_vmem() && row.has(Traits::ATOMIC) && !self.defs[0].is_none();
        let implied = if returns { Flags::SC0 } else { Flags::empty() };
        self.flags & Flags::CACHE | implied
    }
}

/// The bits that name a scope to the caches.
const fn cache_scope(scope: MemoryScope) -> Flags {
    match scope {
        MemoryScope::None | MemoryScope::Thread | MemoryScope::Warp => Flags::empty(),
        MemoryScope::Block => Flags::SC0,
        MemoryScope::Cluster | MemoryScope::Gpu => Flags::SC1,
        MemoryScope::System => Flags::SC0.union(Flags::SC1),
    }
}

/// Those of an ordered access. An atomic has only one for its scope: the other asks for the old value.
pub(crate) fn cache_bits(access: Access, opcode: Opcode) -> Flags {
    match (access.space, opcode == Opcode::Atomic, access.ordering.scope) {
        (Space::Global, false, scope) => cache_scope(scope),
        (Space::Global, true, MemoryScope::System) => Flags::SC1,
        _ => Flags::empty(),
    }
}

const fn releases(consistency: Consistency) -> bool {
    matches!(consistency, Release | AcqRel | SeqCst)
}

const fn acquires(consistency: Consistency) -> bool {
    matches!(consistency, Acquire | AcqRel | SeqCst)
}

/// Who can see an access at most.
fn reach(access: Access) -> MemoryScope {
    let widest =
        if access.space == Space::Global { MemoryScope::System } else { MemoryScope::Block };
    access.ordering.scope.min(widest)
}

/// What goes before an ordered access.
pub(crate) fn before(access: Access, opcode: Opcode) -> Sequence {
    if !releases(access.ordering.consistency) {
        return [None; 3];
    }
    let scope = reach(access);
    let write_back = control_cache(Op::BUFFER_WBL2, scope);
    [write_back.filter(|_| opcode != Opcode::LoadOrdered), complete_accesses(scope), None]
}

/// What goes after it.
pub(crate) fn after(access: Access, opcode: Opcode) -> Sequence {
    let scope = reach(access);
    match access.space {
        _ if opcode == Opcode::StoreOrdered || !acquires(access.ordering.consistency) => [None; 3],
        Space::Global if scope > MemoryScope::Block => {
            [Some(Inst::wait(Wait::vm(0))), control_cache(Op::BUFFER_INV, scope), None]
        }
        Space::Shared => [complete_accesses(scope), None, None],
        _ => [None; 3],
    }
}

pub(crate) fn fence(consistency: Consistency, scope: MemoryScope) -> Sequence {
    if scope < MemoryScope::Block {
        return warp_barrier();
    }
    [
        control_cache(Op::BUFFER_WBL2, scope).filter(|_| releases(consistency)),
        complete_accesses(scope),
        control_cache(Op::BUFFER_INV, scope).filter(|_| acquires(consistency)),
    ]
}

pub(crate) fn block_barrier() -> Sequence {
    [complete_accesses(MemoryScope::Block), Some(Inst::new(Op::S_BARRIER, [], [])), None]
}

/// A warp's accesses take effect in order, so it is enough that the scheduler moves none past here.
pub(crate) fn warp_barrier() -> Sequence {
    [Some(Inst::new(Op::NOTHING, [], [])), None, None]
}

fn complete_accesses(scope: MemoryScope) -> Option<Inst> {
    let wait = if scope > MemoryScope::Block { Wait::ALL } else { Wait::lgkm(0) };
    (scope >= MemoryScope::Block).then(|| Inst::wait(wait))
}

fn control_cache(op: Op, scope: MemoryScope) -> Option<Inst> {
    (scope > MemoryScope::Block).then(|| Inst::new(op, [], []).with_flags(cache_scope(scope)))
}
