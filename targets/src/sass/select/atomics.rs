//! Atomics, ordered accesses and fences.
//!
//! A release is a memory barrier before the access. An acquire waits for the access, and beyond the
//! block empties the first-level cache. A sequentially consistent access has a whole fence before it.

use super::memory::{Address, strength};
use super::values::words_of;
use super::{Selector, width_of};
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::Consistency;
use scopegen_core::ssa::{Access, AtomicOp, Node, Opcode, Space, Type, Value};

/// What an atomic computes, and whether that is signed.
const fn update(atomic: AtomicOp) -> (u8, bool) {
    match atomic {
        AtomicOp::Add => (ADD, false),
        AtomicOp::MinS => (MINIMUM, true),
        AtomicOp::MinU => (MINIMUM, false),
        AtomicOp::MaxS => (MAXIMUM, true),
        AtomicOp::MaxU => (MAXIMUM, false),
        AtomicOp::And => (AND, false),
        AtomicOp::Or => (OR, false),
        AtomicOp::Xor => (XOR, false),
        AtomicOp::Swap | AtomicOp::CompareAndSwap => (SWAP, false),
    }
}

const fn acquires(access: Access) -> bool {
    matches!(
        access.ordering.consistency,
        Consistency::Acquire | Consistency::AcqRel | Consistency::SeqCst
    )
}

impl Selector<'_, '_> {
    pub(super) fn fence(&mut self, node: &Node) {
        self.memory_barrier(Access::from_bits(node.immediates[0]), true);
    }

    fn memory_barrier(&mut self, access: Access, acquires: bool) {
        let kind = if access.ordering.consistency == Consistency::SeqCst {
            SEQUENTIAL
        } else {
            ACQUIRE_RELEASE
        };
        let reach = match strength(access) {
            IN_SYSTEM => SYSTEM,
            IN_GPU => GPU,
            _ => {
                self.push(Inst::bare(Op::MEMBAR_BLOCK).choosing([kind]));
                return self.push(Inst::bare(Op::DRAIN));
            }
        };
        self.push(Inst::bare(Op::MEMBAR).choosing([kind, reach]));
        self.push(Inst::bare(Op::ERRBAR));
        self.push(Inst::bare(Op::CGAERRBAR));
        if acquires {
            self.push(Inst::bare(Op::CCTL));
        }
    }

    /// What comes before an access.
    #[inline]
    pub(super) fn release(&mut self, access: Access) {
        match access.ordering.consistency {
            Consistency::Release | Consistency::AcqRel => self.memory_barrier(access, false),
            Consistency::SeqCst => self.memory_barrier(access, true),
            _ => {}
        }
    }

    pub(super) fn ordered(&mut self, value: Value, node: &Node) {
        let access = Access::from_bits(node.immediates[0]);
        self.release(access);
        self.facts[value].operand = match node.opcode() {
            Opcode::Atomic => self.atomic(value, node, access),
            _ => self.load(value, node),
        };
        if acquires(access) {
            self.push(Inst::bare(if strength(access) == IN_BLOCK { Op::DRAIN } else { Op::CCTL }));
        }
    }

    fn atomic(&mut self, value: Value, node: &Node, access: Access) -> Operand {
        let (ty, width, reach) = (node.ty(), width_of(node.ty()), strength(access));
        let (address, guard) = (self.address_of(node), self.guard_of(node));
        let ((update, is_signed), is_shared) =
            (update(access.atomic), access.space == Space::Shared);
        // Without a result it would be no read, on which a later fence could build.
        let is_silent = !self.facts[value].is_needed() && !acquires(access) && !self.plan.has_fence;
        let first = &self.function[self.function[node.arguments[2]].arguments[0]];
        if is_silent && is_shared && update == ADD && ty == Type::I32 && first.constant() == Some(1)
        {
            self.push(address.access(Op::ATOMS_COUNT, NONE, NONE).with_predicate(guard));
            return NONE;
        }
        let data = self.data(node.arguments[2]);
        let adds_floats = update == ADD && matches!(ty, Type::F32 | Type::F64);
        let integer =
            [[OF_U32, OF_S32], [OF_U64, OF_S64]][usize::from(width - 1)][usize::from(is_signed)];
        let (op, choices) = match access.atomic {
            AtomicOp::CompareAndSwap => {
                (if is_shared { Op::ATOMS_CAS } else { Op::ATOMG_CAS }, [integer, reach, 0])
            }
            AtomicOp::Swap if is_shared && width == 2 => (Op::ATOMS_SWAP_64, [0; 3]),
            _ if is_shared && (adds_floats || width == 2) => {
                return self.retry_until_unchanged(node, access.atomic, address, guard, data);
            }
            _ if is_shared => (Op::ATOMS, [update, integer, 0]),
            _ if adds_floats => {
                let op = if is_silent { Op::REDG_FLOAT } else { Op::ATOMG_FLOAT };
                (op, [if width == 2 { OF_F64 } else { OF_F32 }, reach, 0])
            }
            _ => (
                if is_silent && update != SWAP { Op::REDG } else { Op::ATOMG },
                [update, integer, reach],
            ),
        };
        let result = if is_silent { NONE } else { self.destination(node, width) };
        self.push(address.access(op, result, data).choosing(choices).with_predicate(guard));
        result
    }

    /// A loop of compare-and-swap, which all lanes go round until the last has succeeded.
    fn retry_until_unchanged(
        &mut self,
        node: &Node,
        atomic: AtomicOp,
        address: Address,
        guard: Operand,
        operand: Operand,
    ) -> Operand {
        let (ty, width) = (node.ty(), width_of(node.ty()));
        let (old, is_due, again) =
            (self.destination(node, width), self.fresh(PREDICATE, 1), self.new_label());
        self.push(
            address
                .access(Op::LDS, old, NONE)
                .choosing([words(width), IN_BLOCK])
                .with_predicate(guard),
        );
        self.push(crate::sass::description::copy_predicate(
            is_due,
            if guard.is_none() { TRUE } else { guard },
        ));
        self.push(Inst::labelled(Op::LABEL, again));
        let (a, b) = (words_of(old), words_of(operand));
        let new = match update(atomic) {
            (ADD, _) if ty != Type::I64 => self.basic(Opcode::FAdd, ty, [old, operand, NONE]),
            (ADD, _) => self.add_wide(a, b),
            (update, is_signed) => {
                let words = if let MINIMUM | MAXIMUM = update {
                    let relation = if update == MINIMUM { LESS } else { GREATER };
                    let stays = self.compare_wide(a, b, [relation, is_signed.into(), BOTH], TRUE);
                    [0, 1].map(|it| self.choose(stays, a[it], b[it]))
                } else {
                    let opcode = match update {
                        AND => Opcode::And,
                        OR => Opcode::Or,
                        _ => Opcode::Xor,
                    };
                    [0, 1].map(|it| self.logic(opcode, a[it], b[it]))
                };
                self.join(words)
            }
        };
        let exchange = self.undefined(GENERAL, 2 * width);
        let expected = exchange.part(0, width);
        self.copy(expected, old);
        self.copy(exchange.part(width, width), new);
        let size = if width == 2 { OF_U64 } else { OF_U32 };
        self.push(
            address.access(Op::ATOMS_CAS, old, exchange).choosing([size]).with_predicate(is_due),
        );
        let has_failed = match width {
            1 => self.compare(Op::ISETP, old, expected, [DIFFERENT, UNSIGNED, BOTH], TRUE),
            _ => self.compare_wide(a, words_of(expected), [DIFFERENT, UNSIGNED, BOTH], TRUE),
        };
        self.copy(is_due, has_failed);
        let goes_on = self.anywhere(has_failed);
        self.push(Inst::labelled(Op::BRA, again).with_predicate(goes_on));
        old
    }
}
