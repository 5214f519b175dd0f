//! The memory model of gfx942 and gfx950, as LLVM's AMDGPU guide lays it down.
//!
//! A block runs on one compute unit, whose vector memory accesses stay in order, so within a block only
//! LDS is waited for. Beyond it, a release writes the L2 cache back and an acquire invalidates.

use super::super::Selector;
use crate::amdgpu::machine::{Flags, Inst, Op, Wait};
use scopegen_core::Consistency::{self, AcqRel, Acquire, Release, SeqCst};
use scopegen_core::MemoryScope;
use scopegen_core::ssa::{Access, Node, Space};

/// The bits that name a scope to the caches.
const fn cache_scope(scope: MemoryScope) -> Flags {
    match scope {
        MemoryScope::None | MemoryScope::Thread | MemoryScope::Warp => Flags::empty(),
        MemoryScope::Block => Flags::SC0,
        MemoryScope::Cluster | MemoryScope::Gpu => Flags::SC1,
        MemoryScope::System => Flags::SC0.union(Flags::SC1),
    }
}

/// An atomic has only one bit for its scope: the other asks for the old value.
pub(super) const fn access_scope(access: Access, is_atomic: bool) -> Flags {
    match (access.space, is_atomic, access.ordering.scope) {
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

impl Selector<'_, '_> {
    pub(super) fn before_access(&mut self, access: Access, is_load: bool) {
        if releases(access.ordering.consistency) {
            if !is_load {
                self.control_cache(Op::BUFFER_WBL2, reach(access));
            }
            self.complete_accesses(reach(access));
        }
    }

    pub(super) fn after_access(&mut self, access: Access) {
        let scope = reach(access);
        match access.space {
            _ if !acquires(access.ordering.consistency) => {}
            Space::Global if scope > MemoryScope::Block => {
                self.wait(Wait::vm(0));
                self.control_cache(Op::BUFFER_INV, scope);
            }
            Space::Shared if scope == MemoryScope::Block => self.wait(Wait::lgkm(0)),
            _ => {}
        }
    }

    pub(in super::super) fn fence(&mut self, node: &Node) {
        let ordering = Access::from_bits(node.immediates[0]).ordering;
        if ordering.scope < MemoryScope::Block {
            return self.order_accesses();
        }
        if releases(ordering.consistency) {
            self.control_cache(Op::BUFFER_WBL2, ordering.scope);
        }
        self.complete_accesses(ordering.scope);
        if acquires(ordering.consistency) {
            self.control_cache(Op::BUFFER_INV, ordering.scope);
        }
    }

    pub(in super::super) fn barrier(&mut self) {
        self.complete_accesses(MemoryScope::Block);
        self.push(Inst::new(Op::S_BARRIER, [], []).with_flags(Flags::ORDERED));
    }

    /// A warp's accesses take effect in order, so it is enough that the scheduler moves none past here.
    pub(in super::super) fn order_accesses(&mut self) {
        self.push(Inst::new(Op::NOTHING, [], []).with_flags(Flags::ORDERED));
    }

    fn complete_accesses(&mut self, scope: MemoryScope) {
        match scope {
            MemoryScope::None | MemoryScope::Thread | MemoryScope::Warp => {}
            MemoryScope::Block => self.wait(Wait::lgkm(0)),
            _ => self.wait(Wait::ALL),
        }
    }

    fn control_cache(&mut self, op: Op, scope: MemoryScope) {
        if scope > MemoryScope::Block {
            self.push(Inst::new(op, [], []).with_flags(cache_scope(scope) | Flags::ORDERED));
        }
    }

    fn wait(&mut self, wait: Wait) {
        self.push(Inst::wait(wait).with_flags(Flags::ORDERED));
    }
}
