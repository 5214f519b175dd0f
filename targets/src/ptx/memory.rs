//! Loads, stores, atomics and fences, and how orderings map onto PTX's memory model.

use super::Printer;
use super::disguise::becomes_a_loop;
use super::private::is_private;
use super::registers::Class;
use crate::output::Padded;
use scopegen_core::ir::{CacheHint, Extension};
use scopegen_core::ssa::{Access, AtomicOp, Node, Space, Type, Value, Width};
use scopegen_core::{Consistency, MemoryScope};

/// The first PTX version with `fence.acquire` and `fence.release`, times ten. A chip that does not
/// need it anyway gets `fence.acq_rel`, so that older drivers take its code.
const ONE_SIDED_FENCE_VERSION: u8 = 86;

/// Likewise with eviction priorities.
const CACHE_HINT_VERSION: u8 = 74;

pub(super) fn space_name(space: Space) -> &'static Padded {
    const NAMES: [Padded; 3] =
        [Padded::new(".global"), Padded::new(".shared"), Padded::new(".local")];
    &NAMES[space as usize]
}

impl Printer<'_, '_> {
    pub(super) fn load(&mut self, value: Value, node: &Node) {
        let (first, count) = match node.ty() {
            Type::None => (value.offset(1), self.function.parts(value).count() as u32),
            _ => (value, 1),
        };
        let registers = (0..count).map(|position| first.offset(position));
        self.zero_if_guarded(node, registers.clone());
        if let Some(cells) = self.cells.filter(|_| is_private(node)) {
            return self.access_cells(cells, node, registers);
        }
        let access = self.begin_access(node, "ld", Consistency::Acquire);
        if access.read_only {
            self.out.text(".nc");
        }
        self.cache_hint(access.hint);
        self.vector_type(access.width, registers.clone());
        self.vector(registers).out.text(", ");
        self.address(node).end();
        if let Consistency::Acquire | Consistency::SeqCst = access.ordering.consistency {
            self.keep_in_use(value);
        }
    }

    pub(super) fn store(&mut self, node: &Node) {
        let registers = self.function.list(node.arguments[2]);
        if let Some(cells) = self.cells.filter(|_| is_private(node)) {
            return self.access_cells(cells, node, registers);
        }
        let access = self.begin_access(node, "st", Consistency::Release);
        self.cache_hint(access.hint);
        self.vector_type(access.width, registers.clone());
        self.address(node).out.text(", ");
        self.vector(registers).end();
    }

    /// Always `atom`: a `red` would not be a read for a later acquire fence to build on.
    pub(super) fn atomic(&mut self, value: Value, node: &Node) {
        self.zero_if_guarded(node, core::iter::once(value));
        let is_disguised = becomes_a_loop(node);
        if is_disguised {
            self.scatter_address(node);
        }
        let operation = match self.begin_access(node, "atom", Consistency::AcqRel).atomic {
            AtomicOp::Swap => ".exch.b",
            AtomicOp::Add if matches!(node.ty(), Type::F32 | Type::F64) => ".add.f",
            AtomicOp::Add => ".add.u",
            AtomicOp::MinS => ".min.s",
            AtomicOp::MinU => ".min.u",
            AtomicOp::MaxS => ".max.s",
            AtomicOp::MaxU => ".max.u",
            AtomicOp::And => ".and.b",
            AtomicOp::Or => ".or.b",
            AtomicOp::Xor => ".xor.b",
            AtomicOp::CompareAndSwap => ".cas.b",
        };
        self.out.text(operation).decimal(node.ty().bits()).text(" ");
        self.operand(value).out.text(", ");
        if is_disguised {
            self.out.text("[%at+").decimal(node.immediates[1]).text("]");
        } else {
            self.address(node);
        }
        for operand in self.function.list(node.arguments[2]) {
            self.then(operand);
        }
        self.out.text(if is_disguised { "; }\n" } else { ";\n" });
    }

    pub(super) fn fence(&mut self, node: &Node) {
        let ordering = Access::from_bits(node.immediates[0]).ordering;
        let mut consistency = ordering.consistency;
        let is_one_sided = matches!(consistency, Consistency::Acquire | Consistency::Release);
        if is_one_sided && self.target.0.ptx_version < ONE_SIDED_FENCE_VERSION {
            consistency = Consistency::AcqRel;
        }
        self.out.text("\tfence");
        self.ordering(consistency, ordering.scope).end();
    }

    #[inline]
    fn cache_hint(&mut self, hint: CacheHint) {
        self.out.text(match hint {
            CacheHint::Streaming => ".L1::evict_first",
            CacheHint::Lasting => ".L1::evict_last",
            CacheHint::SkipL1 => ".L1::no_allocate",
            _ => return,
        });
        self.version = self.version.max(CACHE_HINT_VERSION);
    }

    fn zero_if_guarded(&mut self, node: &Node, registers: impl Iterator<Item = Value>) {
        if node.arguments[1] != Value::NONE {
            for register in registers {
                self.move_to(register).out.text(", 0;\n");
            }
        }
    }

    /// Prints an access up to its space. PTX has no `sc` access: that is a `fence.sc` and then the
    /// `strongest` that the instruction has.
    #[inline(always)]
    fn begin_access(&mut self, node: &Node, mnemonic: &str, strongest: Consistency) -> Access {
        let access = Access::from_bits(node.immediates[0]);
        let mut consistency = access.ordering.consistency;
        if consistency == Consistency::SeqCst {
            self.fence(node);
            consistency = strongest;
        }
        self.predicate(node.arguments[1]).out.text(mnemonic);
        if consistency != Consistency::Weak {
            self.ordering(consistency, access.ordering.scope);
        }
        self.out.padded(space_name(access.space));
        access
    }

    fn ordering(&mut self, consistency: Consistency, scope: MemoryScope) -> &mut Self {
        let widened = match scope {
            MemoryScope::Cluster if !self.target.has_extension(Extension::Clusters) => {
                MemoryScope::Gpu
            }
            scope => scope.max(MemoryScope::Block),
        };
        self.out.text(".").text(consistency.mnemonic()).text(".").text(widened.mnemonic());
        self
    }

    #[inline]
    fn vector_type(&mut self, width: Width, mut registers: impl Iterator<Item = Value>) {
        let ty = registers.next().map_or(Type::I32, |first| self.function[first].ty());
        if let others @ 1.. = registers.count() {
            self.out.text(".v").decimal(others as u32 + 1);
        }
        self.memory_type(width, ty);
    }

    /// The type of an access to `width` of a `ty` register, and the space after.
    #[inline]
    pub(super) fn memory_type(&mut self, width: Width, ty: Type) {
        match width {
            Width::Full => self.out.padded(Class::of(ty).type_name()),
            narrow => self.out.text(".").text(narrow.name()).text(" "),
        };
    }

    #[inline]
    pub(super) fn address(&mut self, node: &Node) -> &mut Self {
        self.out.text("[");
        self.operand(node.arguments[0]);
        if let offset @ 1.. = node.immediates[1] {
            self.out.text("+").decimal(offset);
        }
        self.out.text("]");
        self
    }
}
