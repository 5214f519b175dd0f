//! Loads, stores and asynchronous copies.

use super::entry::size;
use super::plan::Marks;
use super::values::words_of;
use super::{Selector, width_of};
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ir::CacheHint;
use scopegen_core::ssa::{Access, Function, Node, Opcode, Space, Value};
use scopegen_core::{Consistency, MemoryScope};

/// An instruction's offset is below this, and a copy's below the second.
const OFFSET_LIMIT: u32 = 1 << 23;
const COPY_OFFSET_LIMIT: u32 = 1 << 19;
/// The most groups of copies that a wait can leave.
const MOST_GROUPS: u32 = 63;

/// What an instruction takes as an address.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) base: Operand,
    pub(super) offset: u32,
}

impl Address {
    pub(super) const fn access(self, op: Op, result: Operand, data: Operand) -> Inst {
        Inst::new(op, result, [self.base, data, NONE]).with_immediate(self.offset)
    }

    /// A load into `result` or a store of `data`, whichever is given, with its size and its strength.
    #[inline]
    pub(super) fn transfer(
        self,
        space: Space,
        hint: CacheHint,
        [result, data]: [Operand; 2],
        [size, strength]: [u8; 2],
    ) -> Inst {
        let eviction = match hint {
            CacheHint::Streaming => EVICT_FIRST,
            CacheHint::Lasting => EVICT_LAST,
            CacheHint::SkipL1 => UNCACHED,
            _ => EVICT_IN_TURN,
        };
        let (ops, choices) = match space {
            Space::Global => ([Op::LDG, Op::STG], [eviction, size, strength]),
            Space::Shared => ([Op::LDS, Op::STS], [size, strength, 0]),
            Space::Private => ([Op::LDL, Op::STL], [size, strength, 0]),
        };
        self.access(ops[usize::from(result.is_none())], result, data).choosing(choices)
    }
}

/// A scope below the block's is widened, and so is the cluster's.
pub(super) fn strength(access: Access) -> u8 {
    match access.ordering.scope {
        _ if access.read_only => READ_ONLY,
        _ if access.ordering.consistency == Consistency::Weak => WEAK,
        MemoryScope::System => IN_SYSTEM,
        MemoryScope::Gpu | MemoryScope::Cluster => IN_GPU,
        _ => IN_BLOCK,
    }
}

/// A copy reads all of its bytes or none. Gives the predicate that says which, or else their number.
pub(super) fn presence(function: &Function<'_>, bytes: Value) -> Value {
    let [condition, all, none] = function[bytes].arguments;
    let is_choice = function[bytes].opcode() == Opcode::Select
        && function[all].constant().is_some_and(|it| it != 0)
        && function[none].constant() == Some(0);
    if is_choice { condition } else { bytes }
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn address_of(&mut self, node: &Node) -> Address {
        let base = self.whole(node.arguments[0]);
        self.address(base, width_of(self.function[node.arguments[0]].ty()), node.immediates[1])
    }

    /// `base` plus `offset`, in a space whose addresses take `width` registers.
    #[inline]
    pub(super) fn address(&mut self, base: Operand, width: u8, offset: u32) -> Address {
        let (base, offset) = match known(base) {
            Some(start) if width == 1 => (ZERO, start.wrapping_add(offset)),
            Some(_) => (self.copied(ZERO, width), offset),
            None => (self.general(base), offset),
        };
        let base = match width {
            _ if offset < OFFSET_LIMIT => return Address { base, offset },
            1 => self.compute(Inst::new(Op::IADD3, NONE, [base, literal(offset), ZERO]), 1),
            _ => self.add_wide(words_of(base), [literal(offset), ZERO]),
        };
        Address { base, offset: 0 }
    }

    /// The access's own guard, together with that of its arm.
    #[inline]
    pub(super) fn guard_of(&mut self, node: &Node) -> Operand {
        match node.arguments[1] {
            Value::NONE => self.guard,
            own if self.guard.is_none() => self.modified(own),
            own => self.combine(Opcode::And, self.modified(own), self.guard),
        }
    }

    /// The registers for what an access gives, which is zero where it does not happen.
    #[inline]
    pub(super) fn destination(&mut self, node: &Node, width: u8) -> Operand {
        if node.arguments[1] != Value::NONE {
            return self.copied(ZERO, width);
        }
        if self.guard.is_none() {
            return self.fresh(GENERAL, width);
        }
        // The rest of the arm runs in all lanes. What it computes from nothing must not reach a guard.
        let branch = match &self.function[node.region] {
            arm if arm.opcode() == Opcode::Else => arm.arguments[0],
            _ => node.region,
        };
        match self.facts[branch].marks.contains(Marks::CONDITIONS) {
            true => self.copied(ZERO, width),
            false => self.undefined(GENERAL, width),
        }
    }

    pub(super) fn load(&mut self, value: Value, node: &Node) -> Operand {
        let (access, width) = (Access::from_bits(node.immediates[0]), self.registers_of(value));
        if access.space == Space::Shared
            && node.is(Opcode::Load)
            && let Some(word) = self.load_with_neighbours(value, node)
        {
            return word;
        }
        let (address, guard) = (self.address_of(node), self.guard_of(node));
        let result = self.destination(node, width);
        let choices = [size(access.width, width), strength(access)];
        self.push(
            address
                .transfer(access.space, access.hint, [result, NONE], choices)
                .with_predicate(guard),
        );
        result
    }

    pub(super) fn store(&mut self, value: Value, node: &Node) {
        let (function, access) = (self.function, Access::from_bits(node.immediates[0]));
        if access.space == Space::Shared
            && node.is(Opcode::Store)
            && self.store_with_neighbours(value)
        {
            return;
        }
        let data = match function[node.arguments[2]].arguments {
            [only, Value::NONE, _] if width_of(function[only].ty()) == 1 => {
                let word = self.stored_word(value);
                self.general(word)
            }
            _ => self.tuple(function.list(node.arguments[2])),
        };
        let (address, guard) = (self.address_of(node), self.guard_of(node));
        self.release(access);
        let choices = [size(access.width, data.width), strength(access)];
        self.push(
            address
                .transfer(access.space, access.hint, [NONE, data], choices)
                .with_predicate(guard),
        );
    }

    /// The values of a list side by side, for an instruction that only reads them.
    pub(super) fn data(&mut self, list: Value) -> Operand {
        match self.function[list].arguments {
            [only, Value::NONE, _] if width_of(self.function[only].ty()) == 1 => {
                let word = self.plain(only);
                self.general(word)
            }
            _ => self.tuple(self.function.list(list)),
        }
    }

    /// What a store of one register writes.
    #[inline]
    pub(super) fn stored_item(&self, store: Value) -> Value {
        let only = self.function[self.function[store].arguments[2]].arguments[0];
        if self.facts[store].absorbed().is_some() { self.function[only].arguments[0] } else { only }
    }

    /// The f32 that a store of 16 bits has to round first, if it does.
    pub(super) fn unrounded(&self, store: Value) -> Option<Value> {
        (self.facts[store].absorbed() == Some(1))
            .then(|| self.function[self.stored_item(store)].arguments[0])
    }

    #[inline]
    pub(super) fn stored_word(&mut self, store: Value) -> Operand {
        let item = self.stored_item(store);
        let Some(single) = self.unrounded(store) else { return self.plain(item) };
        let single = self.plain(single);
        self.round_halves(self.function[item].ty(), single, ZERO)
    }

    /// Copies and tensor stores share a counter, and need not end in order. With both, only 0 tells which are done.
    pub(super) fn await_copies(&mut self, groups_left: u32) {
        let most = if self.plan.commits == [true; 2] { 0 } else { MOST_GROUPS };
        self.push(Inst::bare(Op::DEPBAR).with_immediate(groups_left.min(most)));
    }

    pub(super) fn start_copy(&mut self, node: &Node) {
        const LOOKBACK: usize = 32;
        let [source, bytes, _] = self.function[node.arguments[2]].arguments;
        let (mut to, guard) = (self.address_of(node), self.guard_of(node));
        if to.offset >= COPY_OFFSET_LIMIT || to.base == ZERO {
            let sum = Inst::new(Op::IADD3, NONE, [to.base, literal(to.offset), ZERO]);
            to = Address { base: self.compute(sum, 1), offset: 0 };
        }
        let from = self.pair(source);
        let from = self.address(from, 2, 0).base;
        let is_present = match presence(self.function, bytes) {
            Value::NONE => NONE,
            condition if condition != bytes => self.modified(condition),
            _ => self.compare(
                Op::ISETP,
                self.modified(bytes),
                ZERO,
                [DIFFERENT, UNSIGNED, BOTH],
                TRUE,
            ),
        };
        // A copy could overtake the loads of shared memory before it. Three idle ones keep it back.
        let is_marked = |it: &&Inst| {
            it.row().has(Traits::PARTS) || it.row().unit == Unit::Shared || it.op == Op::LDGSTS
        };
        if self
            .code
            .insts()
            .iter()
            .rev()
            .take(LOOKBACK)
            .find(is_marked)
            .is_none_or(|it| it.op != Op::LDGSTS)
        {
            let idle =
                Inst::bare(Op::LDS).choosing([ONE_WORD, IN_BLOCK]).with_predicate(negated(TRUE));
            (0..3).for_each(|_| self.push(idle));
        }
        // Only whole sectors may bypass the first-level cache.
        let width = (node.immediates[0] / 4) as u8;
        let choices = [if width == 4 { BYPASSING } else { CACHED }, words(width)];
        let copy =
            Inst::new(Op::LDGSTS, NONE, [to.base, from, is_present]).with_immediate(to.offset);
        self.push(copy.choosing(choices).with_predicate(guard));
    }
}
