//! Which instruction frees each register that is born and dies within one passage.

use crate::machine::{Class, Instruction, Machine, Operand};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// Positions in the code as it was written.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Ending {
    first_write: u32,
    last_read: u32,
    /// The registers that it takes, once its first write has been passed.
    width: u32,
}

pub(super) struct Endings<'w> {
    /// A row for each virtual register, and one for all else. None if the machine does not count them.
    rows: &'w mut [Ending],
    pub(super) passage_start: u32,
}

impl<'w> Endings<'w> {
    pub(super) fn of<M: Machine>(
        insts: &[M::Inst],
        registers: u32,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        if M::MOST_ADDED_BY_ARITHMETIC.is_none() {
            return Ok(Self { rows: &mut [], passage_start: 0 });
        }
        let rows = arena.take(registers as usize + 1)?;
        rows.fill(Ending { first_write: u32::MAX, last_read: 0, width: 0 });
        let row = |it: &Operand| if it.is_virtual() { it.value } else { registers } as usize;
        for (position, inst) in (0..).zip(insts) {
            inst.uses().iter().for_each(|source| rows[row(source)].last_read = position);
            let result = &mut rows[row(&inst.defs()[0])];
            result.first_write = result.first_write.min(position);
        }
        Ok(Self { rows, passage_start: 0 })
    }

    /// Passes the instruction at `position` in the passage, and subtracts what it frees from `takes`.
    /// `written` is its result, if the passage has not written that before.
    #[inline(always)]
    pub(super) fn pass(
        &mut self,
        position: usize,
        written: Option<Operand>,
        sources: &[Operand],
        takes: &mut [i8; Class::MOST],
    ) {
        let now = self.passage_start + position as u32;
        for source in sources.iter().filter(|it| it.is_virtual()) {
            let row = &mut self.rows[source.value as usize];
            if row.last_read == now && row.first_write >= self.passage_start {
                takes[source.class().index()] -= core::mem::take(&mut row.width) as i8;
            }
        }
        if let Some(result) = written {
            self.rows[result.value as usize].width = result.width.into();
        }
    }
}
