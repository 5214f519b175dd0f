//! Writes the code again with physical registers, and with moves for the copies that remain.

use super::lives::Lives;
use crate::machine::{Code, Instruction, Machine, Operand};
use core::ops::Range;
use scopegen_core::{Buffer, Error};

/// Rewrites the first `len` instructions of `buffer` in place, when nothing is spilled, and returns
/// how many they became.
#[inline(never)]
pub(super) fn rewrite<M: Machine>(
    machine: M,
    buffer: &mut [M::Inst],
    len: usize,
    lives: &Lives<'_>,
) -> Result<usize, Error> {
    let mut out = Rewriter::new(buffer, len);
    while let Some(position) = out.unread.next() {
        if out.buffer[position].is_undefined() {
            continue;
        }
        // Most instructions stay as they are, so it goes to its place at once.
        out.buffer[out.len] = out.buffer[position];
        let placed = &mut out.buffer[out.len];
        let place = |operand: &mut Operand| {
            if operand.is_virtual() {
                operand.assign(lives.strands[lives.strand(*operand)].place);
            }
        };
        let (defs, uses) = placed.operands_mut();
        defs.iter_mut().for_each(place);
        uses.iter_mut().for_each(place);
        if placed.is_copy() && placed.defs()[0] == placed.uses()[0] {
        } else if placed.is_copy() || machine.constraints(placed).is_some() {
            let placed = *placed;
            out.emit(machine, placed);
        } else {
            out.len += 1;
        }
    }
    out.finish()
}

/// The new code, ahead of what is left of the old.
pub(crate) struct Rewriter<'a, Inst> {
    buffer: &'a mut [Inst],
    len: usize,
    unread: Range<usize>,
    overflowed: bool,
}

impl<'a, Inst: Instruction> Rewriter<'a, Inst> {
    pub(super) fn new(buffer: &'a mut [Inst], len: usize) -> Self {
        Self { buffer, len: 0, unread: 0..len, overflowed: false }
    }

    /// What is left of the old code, which is nothing once the buffer is full.
    #[inline]
    pub(super) fn unread(&self) -> &[Inst] {
        &self.buffer[self.unread.clone()]
    }

    #[inline]
    pub(super) fn read(&mut self) -> Option<Inst> {
        self.unread.next().map(|position| self.buffer[position])
    }

    #[inline]
    pub(crate) fn push(&mut self, inst: Inst) {
        if self.len < self.unread.start || self.widen_gap() {
            self.buffer[self.len] = inst;
            self.len += 1;
        }
    }

    /// Moves the old code up by its own length or more, so that all the moves take linear time.
    #[cold]
    fn widen_gap(&mut self) -> bool {
        const LEAST: usize = 64;
        let Range { start, end } = self.unread;
        let gap = (end - start).max(LEAST).min(self.buffer.len() - end);
        if gap == 0 || self.overflowed {
            (self.overflowed, self.unread.end) = (true, start);
            return false;
        }
        self.buffer.copy_within(start..end, start + gap);
        self.unread = start + gap..end + gap;
        true
    }

    /// Adds what an instruction on physical registers becomes.
    pub(super) fn emit<M: Machine<Inst = Inst>>(&mut self, machine: M, mut inst: Inst) {
        let result = inst.defs()[0];
        if inst.is_copy() {
            return self.copy(machine, result, inst.uses()[0]);
        }
        if let Some(tied) = machine.constraints(&inst).and_then(|it| it.tied) {
            let source = &mut inst.operands_mut().1[tied];
            self.copy(machine, result, source.with_modifiers(0));
            *source = result.with_modifiers(source.modifiers);
        }
        self.push(inst);
    }

    pub(super) fn copy<M: Machine<Inst = Inst>>(&mut self, machine: M, to: Operand, from: Operand) {
        if to != from {
            machine.copy(to, from, self);
        }
    }

    /// How many instructions there are now.
    pub(super) fn finish(self) -> Result<usize, Error> {
        Code::<Inst>::check_len(self.len)?;
        if self.overflowed { Err(Buffer::Workspace.into()) } else { Ok(self.len) }
    }
}
