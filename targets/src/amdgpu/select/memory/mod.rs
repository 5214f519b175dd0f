//! Loads, stores and atomics.

mod address;
mod neighbours;

pub(super) use address::Address;

use super::{Selector, width_of};
use crate::amdgpu::cdna::ordering;
use crate::amdgpu::machine::{File, Flags, Inst, Op, Operand};
use scopegen_core::Consistency;
use scopegen_core::ir::CacheHint;
use scopegen_core::ssa::{Access, AtomicOp, Node, Opcode, Space, Type, Value, Width};

/// An operation in each [`Space`].
type BySpace = [Op; 3];

pub(super) const fn scalar_load(registers: u8) -> Op {
    match registers {
        1 => Op::S_LOAD_DWORD,
        2 => Op::S_LOAD_DWORDX2,
        4 => Op::S_LOAD_DWORDX4,
        _ => Op::S_LOAD_DWORDX8,
    }
}

const fn loads(width: Width, registers: u8) -> BySpace {
    match (width, registers) {
        (Width::U8, _) => [Op::GLOBAL_LOAD_UBYTE, Op::DS_READ_U8, Op::SCRATCH_LOAD_UBYTE],
        (Width::S8, _) => [Op::GLOBAL_LOAD_SBYTE, Op::DS_READ_I8, Op::SCRATCH_LOAD_SBYTE],
        (Width::U16, _) => [Op::GLOBAL_LOAD_USHORT, Op::DS_READ_U16, Op::SCRATCH_LOAD_USHORT],
        (Width::S16, _) => [Op::GLOBAL_LOAD_SSHORT, Op::DS_READ_I16, Op::SCRATCH_LOAD_SSHORT],
        (_, 1) => [Op::GLOBAL_LOAD_DWORD, Op::DS_READ_B32, Op::SCRATCH_LOAD_DWORD],
        (_, 2) => [Op::GLOBAL_LOAD_DWORDX2, Op::DS_READ_B64, Op::SCRATCH_LOAD_DWORDX2],
        _ => [Op::GLOBAL_LOAD_DWORDX4, Op::DS_READ_B128, Op::SCRATCH_LOAD_DWORDX4],
    }
}

const fn stores(width: Width, registers: u8) -> BySpace {
    match (width, registers) {
        (Width::U8 | Width::S8, _) => {
            [Op::GLOBAL_STORE_BYTE, Op::DS_WRITE_B8, Op::SCRATCH_STORE_BYTE]
        }
        (Width::U16 | Width::S16, _) => {
            [Op::GLOBAL_STORE_SHORT, Op::DS_WRITE_B16, Op::SCRATCH_STORE_SHORT]
        }
        (_, 1) => [Op::GLOBAL_STORE_DWORD, Op::DS_WRITE_B32, Op::SCRATCH_STORE_DWORD],
        (_, 2) => [Op::GLOBAL_STORE_DWORDX2, Op::DS_WRITE_B64, Op::SCRATCH_STORE_DWORDX2],
        _ => [Op::GLOBAL_STORE_DWORDX4, Op::DS_WRITE_B128, Op::SCRATCH_STORE_DWORDX4],
    }
}

/// In global memory; in LDS without a result; in LDS with one.
const fn atomics(operation: AtomicOp, ty: Type) -> [Op; 3] {
    use AtomicOp::*;
    match (operation, width_of(ty)) {
        (Add, _) if matches!(ty, Type::F32) => {
            [Op::GLOBAL_ATOMIC_ADD_F32, Op::DS_ADD_F32, Op::DS_ADD_RTN_F32]
        }
        (Add, _) if matches!(ty, Type::F64) => {
            [Op::GLOBAL_ATOMIC_ADD_F64, Op::DS_ADD_F64, Op::DS_ADD_RTN_F64]
        }
        (Swap, 1) => [Op::GLOBAL_ATOMIC_SWAP, Op::DS_WRXCHG_RTN_B32, Op::DS_WRXCHG_RTN_B32],
        (Add, 1) => [Op::GLOBAL_ATOMIC_ADD, Op::DS_ADD_U32, Op::DS_ADD_RTN_U32],
        (MinS, 1) => [Op::GLOBAL_ATOMIC_SMIN, Op::DS_MIN_I32, Op::DS_MIN_RTN_I32],
        (MinU, 1) => [Op::GLOBAL_ATOMIC_UMIN, Op::DS_MIN_U32, Op::DS_MIN_RTN_U32],
        (MaxS, 1) => [Op::GLOBAL_ATOMIC_SMAX, Op::DS_MAX_I32, Op::DS_MAX_RTN_I32],
        (MaxU, 1) => [Op::GLOBAL_ATOMIC_UMAX, Op::DS_MAX_U32, Op::DS_MAX_RTN_U32],
        (And, 1) => [Op::GLOBAL_ATOMIC_AND, Op::DS_AND_B32, Op::DS_AND_RTN_B32],
        (Or, 1) => [Op::GLOBAL_ATOMIC_OR, Op::DS_OR_B32, Op::DS_OR_RTN_B32],
        (Xor, 1) => [Op::GLOBAL_ATOMIC_XOR, Op::DS_XOR_B32, Op::DS_XOR_RTN_B32],
        (CompareAndSwap, 1) => [Op::GLOBAL_ATOMIC_CMPSWAP, Op::DS_CMPST_B32, Op::DS_CMPST_RTN_B32],
        (Swap, _) => [Op::GLOBAL_ATOMIC_SWAP_X2, Op::DS_WRXCHG_RTN_B64, Op::DS_WRXCHG_RTN_B64],
        (Add, _) => [Op::GLOBAL_ATOMIC_ADD_X2, Op::DS_ADD_U64, Op::DS_ADD_RTN_U64],
        (MinS, _) => [Op::GLOBAL_ATOMIC_SMIN_X2, Op::DS_MIN_I64, Op::DS_MIN_RTN_I64],
        (MinU, _) => [Op::GLOBAL_ATOMIC_UMIN_X2, Op::DS_MIN_U64, Op::DS_MIN_RTN_U64],
        (MaxS, _) => [Op::GLOBAL_ATOMIC_SMAX_X2, Op::DS_MAX_I64, Op::DS_MAX_RTN_I64],
        (MaxU, _) => [Op::GLOBAL_ATOMIC_UMAX_X2, Op::DS_MAX_U64, Op::DS_MAX_RTN_U64],
        (And, _) => [Op::GLOBAL_ATOMIC_AND_X2, Op::DS_AND_B64, Op::DS_AND_RTN_B64],
        (Or, _) => [Op::GLOBAL_ATOMIC_OR_X2, Op::DS_OR_B64, Op::DS_OR_RTN_B64],
        (Xor, _) => [Op::GLOBAL_ATOMIC_XOR_X2, Op::DS_XOR_B64, Op::DS_XOR_RTN_B64],
        (CompareAndSwap, _) => {
            [Op::GLOBAL_ATOMIC_CMPSWAP_X2, Op::DS_CMPST_B64, Op::DS_CMPST_RTN_B64]
        }
    }
}

impl Selector<'_, '_> {
    fn address_of(&self, access: Value, node: &Node) -> Address {
        Address::of(self.function, node, self.values[access].absorbed().is_some())
    }

    /// Selects a load that is not ordered, unless it has been made already.
    #[inline]
    pub(super) fn plain_load(&mut self, value: Value, node: &Node) {
        if self.values.awaits_selection(value) && !self.load_with_neighbours(value, node) {
            self.values.note_loaded_range(value, node);
            let first_new = self.registers;
            let result = self.load(value, node);
            self.define(value, node, result, first_new);
        }
    }

    /// If the outermost `branch` is an early exit, starts the loads of sizes that follow it first, so that
    /// one wait serves for them and for those that its test needs.
    pub(super) fn load_ahead(&mut self, branch: Value) {
        const LOOKAHEAD: usize = 32;
        let function = self.function;
        if !function[branch.offset(1)].is(Opcode::Return) {
            return;
        }
        for (distance, node) in
            (0..).zip(&function.nodes[branch.index() as usize..]).take(LOOKAHEAD)
        {
            if node.is(Opcode::LoadInvariant)
                && node.region == Value::NONE
                && (node.arguments[0] < branch || function[node.arguments[0]].is(Opcode::Pointer))
                && Access::from_bits(node.immediates[0]).is_always_valid
            {
                self.plain_load(branch.offset(distance), node);
            }
        }
    }

    pub(super) fn load(&mut self, value: Value, node: &Node) -> Operand {
        let (access, address) =
            (Access::from_bits(node.immediates[0]), self.address_of(value, node));
        let registers = self.registers_of(value);
        // The scalar cache does not see stores, and knows nothing of lanes or of bytes.
        let is_scalar = access.read_only
            && access.width == Width::Full
            && node.arguments[1] == Value::NONE
            && self.uniformity.is_uniform(value);
        let (file, mut inst) = if is_scalar {
            (File::Scalar, self.scalar_access(scalar_load(registers), &address))
        } else {
            let op = loads(access.width, registers)[access.space as usize];
            (File::Vector, self.vector_access(op, access.space, &address))
        };
        inst.defs[0] = self.fresh(file, registers);
        if access.read_only {
            inst.flags |= Flags::INVARIANT;
        }
        self.push_access(inst, node);
        inst.defs[0]
    }

    pub(super) fn store(&mut self, value: Value, node: &Node) {
        let (access, address) =
            (Access::from_bits(node.immediates[0]), self.address_of(value, node));
        let data = self.tuple(node.arguments[2]);
        let op = stores(access.width, data.width)[access.space as usize];
        let mut inst = self.vector_access(op, access.space, &address);
        inst.uses[1] = data;
        self.push_access(inst, node);
    }

    pub(super) fn atomic(&mut self, value: Value, node: &Node) -> Operand {
        let (access, address) =
            (Access::from_bits(node.immediates[0]), self.address_of(value, node));
        let (width, is_needed) = (width_of(node.ty()), self.values.is_needed(value));
        let is_global = access.space == Space::Global;
        let op = atomics(access.atomic, node.ty())
            [if is_global { 0 } else { 1 + usize::from(is_needed) }];
        let mut inst = self.vector_access(op, access.space, &address);
        let [first, second, _] =
            self.function[node.arguments[2]].arguments.map(|it| self.plain(it));
        if access.atomic == AtomicOp::CompareAndSwap && is_global {
            inst.uses[1] = self.undefined(File::Vector, 2 * width);
            self.copy(inst.uses[1].part(0, width), second);
            self.copy(inst.uses[1].part(width, width), first);
        } else {
            inst.uses[1] = self.in_file(File::Vector, first, width);
            if access.atomic == AtomicOp::CompareAndSwap {
                inst.uses[2] = self.in_file(File::Vector, second, width);
            }
        }
        if is_needed || !is_global && op.row().defs[0].width() > 0 {
            inst.defs[0] = self.fresh(File::Vector, width);
        }
        self.push_access(inst, node);
        inst.defs[0]
    }

    fn push_access(&mut self, mut inst: Inst, node: &Node) {
        let (access, guard) = (Access::from_bits(node.immediates[0]), node.arguments[1]);
        if access.ordering.consistency == Consistency::Weak {
            if access.hint == CacheHint::Streaming && inst.row().is_vmem() {
                inst.flags |= Flags::NT;
            }
            return self.push_guarded(inst, guard);
        }
        self.push_ordered(ordering::before(access, node.opcode()));
        let flags = ordering::cache_bits(access, node.opcode()) | Flags::ORDERED;
        self.push_guarded(inst.with_flags(flags), guard);
        self.push_ordered(ordering::after(access, node.opcode()));
    }

    pub(super) fn push_ordered(&mut self, sequence: ordering::Sequence) {
        sequence.into_iter().flatten().for_each(|inst| self.push(inst.with_flags(Flags::ORDERED)));
    }
}
