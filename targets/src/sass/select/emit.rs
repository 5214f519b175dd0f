//! Appends instructions in forms that the machine has, and remembers what it has put in registers.

use super::Selector;
use crate::machine::{Class, Kind, Operand};
use crate::sass::isa::*;
use scopegen_core::ssa::Value;

const MEMO_ROWS: usize = 64;
/// What was made longer ago is made again, so that it need not keep a register.
const LONGEST_MEMORY: u32 = 192;
/// The most instructions that are moved out of one loop, and out of all that are open.
const HOISTED_PER_LOOP: usize = 24;
const MOST_HOISTED: usize = 64;

/// What several nodes may need, though it is no node itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shared {
    /// A constant or a uniform register, in general registers.
    General(Kind, u64),
    /// Of a divisor: its magnitude, its negation and its inverse.
    Magnitude(u64),
    Negation(u64),
    Inverse(u64),
    /// A lane's part of the addresses in a matrix.
    Lane(u8, u32),
    Sum(u64, u32),
    /// A node that is [made again](super::remake).
    Remade(Value),
}

/// Tells one word of a virtual register from all others.
#[inline]
pub(super) const fn name(operand: Operand) -> u64 {
    (operand.value as u64) << 8 | operand.first as u64
}

#[derive(Clone, Copy)]
struct Memory {
    key: Shared,
    operand: Operand,
    /// It holds while this region is open at this depth, and until the code is this long.
    region: Value,
    depth: u32,
    until: u32,
}

pub(super) struct Memo {
    rows: [Option<Memory>; MEMO_ROWS],
    is_off: bool,
    /// What will be put before the open loops.
    pub(super) hoisted: heapless::Vec<Inst, MOST_HOISTED>,
}

impl Memo {
    pub(super) const fn new() -> Self {
        Self { rows: [None; MEMO_ROWS], is_off: false, hoisted: heapless::Vec::new() }
    }

    fn row(key: Shared) -> usize {
        let (kind, number) = match key {
            Shared::General(_, number) => (0, number),
            Shared::Magnitude(number) => (1, number),
            Shared::Negation(number) => (2, number),
            Shared::Inverse(number) => (3, number),
            Shared::Lane(form, stride) => (4, u64::from(stride) << 8 | u64::from(form)),
            Shared::Sum(a, b) => (5, a ^ u64::from(b) << 32),
            Shared::Remade(value) => (6, value.index().into()),
        };
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        ((number ^ kind << 56).wrapping_mul(GOLDEN) >> (u64::BITS - MEMO_ROWS.ilog2())) as usize
    }
}

#[inline(always)]
pub(super) const fn is_general(operand: Operand) -> bool {
    !operand.is_literal() && !operand.is_in(UNIFORM)
}

impl Selector<'_, '_> {
    #[inline(always)]
    pub(super) fn push(&mut self, inst: Inst) {
        let inst = Inst { origin: self.origin, ..inst };
        match self.code.buffer.get_mut(self.code.len) {
            Some(free) => (*free, self.code.len) = (inst, self.code.len + 1),
            None => self.overflowed = true,
        }
    }

    /// Appends a [mark](Inst::is_mark).
    pub(super) fn mark(&mut self, inst: Inst) {
        self.has_marks = true;
        self.push(inst);
    }

    #[inline(always)]
    pub(super) fn fresh(&mut self, class: Class, width: u8) -> Operand {
        self.registers += 1;
        Operand::new(Kind::virtual_in(class), self.registers - 1, width)
    }

    /// Uniform registers, if any are left beside the gap that a pair may leave.
    #[inline]
    pub(super) fn fresh_uniform(&mut self, width: u8) -> Option<Operand> {
        let words = Some(self.uniform_words + u32::from(width))
            .filter(|it| *it < self.uniform_registers)?;
        self.uniform_words = words;
        Some(self.fresh(UNIFORM, width))
    }

    /// Registers that will be written in parts, or under a guard.
    pub(super) fn undefined(&mut self, class: Class, width: u8) -> Operand {
        let registers = self.fresh(class, width);
        self.push(Inst::new(Op::UNDEFINED, registers, [NONE; 3]));
        registers
    }

    #[inline]
    pub(super) fn copy(&mut self, to: Operand, from: Operand) {
        self.push(Inst::new(Op::COPY, to, [from, NONE, NONE]));
    }

    pub(super) fn copied(&mut self, from: Operand, width: u8) -> Operand {
        let to = self.fresh(GENERAL, width);
        self.copy(to, from);
        to
    }

    /// Two words, side by side.
    pub(super) fn join(&mut self, [low, high]: [Operand; 2]) -> Operand {
        let pair = self.undefined(GENERAL, 2);
        self.copy(pair.part(0, 1), low);
        self.copy(pair.part(1, 1), high);
        pair
    }

    /// What `make` gives, or gave earlier. If all that it reads is among `sources`, and none of that
    /// changes in the innermost loop, its instructions go before the loop.
    pub(super) fn shared(
        &mut self,
        key: Shared,
        sources: Option<&[Operand]>,
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let (row, start) = (Memo::row(key), self.code.len);
        if let Some(memory) = self.memo.rows[row]
            && memory.key == key
            && start as u32 <= memory.until
            && self.frames[..=self.depth]
                .get(memory.depth as usize)
                .is_some_and(|it| it.region == memory.region)
        {
            self.memo.rows[row] =
                Some(Memory { until: memory.until.max(start as u32 + LONGEST_MEMORY), ..memory });
            return memory.operand;
        }
        let operand = make(self);
        if self.memo.is_off {
            return operand;
        }
        let (mut depth, mut until) = (self.depth, self.code.len as u32 + LONGEST_MEMORY);
        let loop_depth = self.frames[depth].loop_depth as usize;
        let repeat = &self.frames[loop_depth];
        let is_invariant = |it: &Operand| !it.is_register() || it.value < repeat.first_register;
        let made = &self.code.insts()[start..];
        if loop_depth > 0
            && sources.is_some_and(|it| it.iter().all(is_invariant))
            && self.memo.hoisted.len() + made.len()
                <= repeat.first_hoisted as usize + HOISTED_PER_LOOP
            && self.memo.hoisted.extend_from_slice(made).is_ok()
        {
            (self.code.len, depth, until) = (start, loop_depth, u32::MAX);
        }
        let (region, depth) = (self.frames[depth].region, depth as u32);
        self.memo.rows[row] = Some(Memory { key, operand, region, depth, until });
        operand
    }

    /// For code that may be skipped, though no region holds it.
    pub(super) fn without_memo(&mut self, emit: impl FnOnce(&mut Self)) {
        let was_off = core::mem::replace(&mut self.memo.is_off, true);
        emit(self);
        self.memo.is_off = was_off;
    }

    /// Puts what was hoisted since the `first` at `position`.
    pub(super) fn place_hoisted(&mut self, position: usize, first: usize) {
        let hoisted = self.memo.hoisted[first..].iter().map(|inst| (position, *inst));
        self.overflowed |= self.code.insert(hoisted.len(), hoisted).is_err();
        self.memo.hoisted.truncate(first);
    }

    /// The operand in general registers, with its modifiers.
    #[inline]
    pub(super) fn general(&mut self, operand: Operand) -> Operand {
        if is_general(operand) { operand } else { self.make_general(operand) }
    }

    fn make_general(&mut self, operand: Operand) -> Operand {
        let bare = operand.with_modifiers(0);
        let key = Shared::General(bare.kind, name(bare) << 8 | u64::from(bare.width));
        let copy = self.shared(key, Some(&[bare]), |this| this.copied(bare, bare.width.max(1)));
        copy.with_modifiers(operand.modifiers)
    }

    /// A pair of general registers that holds `bits`, or the register that reads as zero.
    pub(super) fn constant_pair(&mut self, bits: u64) -> Operand {
        if bits == 0 {
            return ZERO;
        }
        let words = [bits, bits >> 32].map(|it| literal(it as u32));
        self.shared(Shared::General(Kind::NONE, bits), Some(&[]), |this| this.join(words))
    }

    /// Appends `inst`, after moving each source that its place cannot take to general registers.
    #[inline]
    pub(super) fn arithmetic(&mut self, mut inst: Inst) {
        if !inst.uses[..3].iter().all(|it| is_general(*it)) {
            self.fit_sources(&mut inst);
        }
        self.push(inst);
    }

    fn fit_sources(&mut self, inst: &mut Inst) {
        let (row, [a, b, c, _]) = (inst.row(), &mut inst.uses);
        if row.has(Traits::COMMUTES) && !is_general(*a) && is_general(*b) {
            core::mem::swap(a, b);
        }
        let takes = |it: Operand, literal, uniform| {
            is_general(it) || row.has(if it.is_literal() { literal } else { uniform })
        };
        let keeps_c = takes(*c, Traits::C_LITERAL, Traits::C_UNIFORM);
        let keeps_b =
            takes(*b, Traits::B_LITERAL, Traits::B_UNIFORM) && (is_general(*c) || !keeps_c);
        for (source, stays) in [(a, false), (b, keeps_b), (c, keeps_c)] {
            if !stays && !is_general(*source) {
                *source = match row.number {
                    Number::F64 if source.is_literal() => {
                        self.constant_pair(u64::from(source.value) << 32)
                    }
                    _ => self.make_general(*source),
                };
            }
        }
    }

    /// Gives `inst` a new result of `width` general registers, and appends it.
    #[inline]
    pub(super) fn compute(&mut self, mut inst: Inst, width: u8) -> Operand {
        inst.defs[0] = self.fresh(GENERAL, width);
        self.arithmetic(inst);
        inst.defs[0]
    }

    /// The same for a word, which is uniform if that can be.
    #[inline]
    pub(super) fn word(&mut self, inst: Inst) -> Operand {
        self.uniform_word(inst).unwrap_or_else(|| self.compute(inst, 1))
    }

    #[inline]
    pub(super) fn uniform_word(&mut self, mut inst: Inst) -> Option<Operand> {
        let (row, [a, b, c, _]) = (inst.row(), &mut inst.uses);
        if [*a, *b, *c].iter().any(|it| it.is_in(GENERAL)) || self.apart > 0 || !self.plan.is_exact
        {
            return None;
        }
        if row.has(Traits::COMMUTES) && a.is_literal() {
            core::mem::swap(a, b);
        }
        if a.is_literal() || c.is_literal() && (b.is_literal() || !row.has(Traits::C_LITERAL)) {
            return None;
        }
        inst.op = row.uniform?;
        inst.defs[0] = self.fresh_uniform(1)?;
        self.push(inst);
        Some(inst.defs[0])
    }

    #[inline]
    pub(super) fn apply(&mut self, op: Op, sources: [Operand; 3]) -> Operand {
        self.word(Inst::new(op, NONE, sources))
    }

    /// Gives `inst` a new predicate as its result, and appends it.
    #[inline]
    pub(super) fn test(&mut self, mut inst: Inst) -> Operand {
        inst.defs[0] = self.fresh(PREDICATE, 1);
        self.arithmetic(inst);
        inst.defs[0]
    }
}
