//! Which instruction frees each register that is born and dies within one passage, and about how many are in use.

use crate::machine::{Class, Instruction, Machine, Operand, PerClass};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::Error;
use scopegen_core::arena::Arena;

const SHORT: usize = 96;

/// Positions in the code as it was written.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Ending {
    first_write: u32,
    last_read: u32,
    /// The registers that it takes, once its first write has been passed.
    width: u8,
    /// Those that it adds to what is in use, which are none if it is likely to share another's.
    own_width: u8,
    class: u16,
}

pub(super) struct Endings<'w> {
    /// A row for each virtual register, and one for all else. None if the machine does not count them.
    rows: &'w mut [Ending],
    pub(super) passage_start: u32,
    /// For each instruction, an estimate of the registers that are in use there.
    in_use: &'w [[i32; Class::MOST]],
}

impl<'w> Endings<'w> {
    pub(super) fn of<M: Machine>(
        insts: &[M::Inst],
        registers: u32,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        // Short code has registers to spare.
        if M::MOST_ADDED_BY_ARITHMETIC.is_none() || insts.len() < SHORT {
            return Ok(Self { rows: &mut [], passage_start: 0, in_use: &[] });
        }
        let rows = arena.take(registers as usize + 1)?;
        rows.fill(Ending { first_write: u32::MAX, ..Ending::zeroed() });
        let row = |it: &Operand| if it.is_virtual() { it.value } else { registers } as usize;
        for (position, inst) in (0..).zip(insts) {
            inst.uses().iter().for_each(|source| rows[row(source)].last_read = position);
            let (result, source) = (&inst.defs()[0], &inst.uses()[0]);
            let is_shared = inst.is_copy() & (source.kind == result.kind);
            let born = rows[row(result)].first_write;
            if born == u32::MAX {
                let own_width = if is_shared { 0 } else { result.width };
                let class = result.class().0.into();
                rows[row(result)] = Ending {
                    first_write: position,
                    last_read: position,
                    width: 0,
                    own_width,
                    class,
                };
            } else if is_shared {
                // Of the two, the one that is born later will share the other's registers.
                let is_result_later = born > rows[row(source)].first_write;
                let later = &mut rows[row(if is_result_later { result } else { source })];
                later.own_width = later.own_width.saturating_sub(result.width);
            }
        }
        let in_use = arena.take(insts.len())?;
        count(&rows[..registers as usize], in_use);
        Ok(Self { rows, passage_start: 0, in_use })
    }

    /// About the most registers that are in use at once among these instructions.
    #[inline]
    pub(super) fn peak(&self, insts: Range<usize>) -> PerClass {
        let rows = self.in_use.get(insts).unwrap_or_default().iter();
        rows.fold([0; _], |peak, row| core::array::from_fn(|it| row[it].max(peak[it])))
            .map(i32::cast_unsigned)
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
        if self.rows.is_empty() {
            return;
        }
        let now = self.passage_start + position as u32;
        for source in sources.iter().filter(|it| it.is_virtual()) {
            let row = &mut self.rows[source.value as usize];
            if row.last_read == now && row.first_write >= self.passage_start {
                // The other parts of a vector are not free before their own readers, which it may pass.
                let freed = row.width.min(source.width);
                row.width -= freed;
                takes[source.class().index()] -= freed as i8;
            }
        }
        if let Some(result) = written {
            self.rows[result.value as usize].width = result.width;
        }
    }
}

fn count(rows: &[Ending], in_use: &mut [[i32; Class::MOST]]) {
    in_use.fill([0; _]);
    for row in rows.iter().filter(|it| it.own_width > 0) {
        for (position, sign) in [(row.first_write, 1), (row.last_read, -1)] {
            in_use[position as usize][usize::from(row.class) % Class::MOST] +=
                sign * i32::from(row.own_width);
        }
    }
    let mut sum = [0; Class::MOST];
    for change in in_use {
        sum = core::array::from_fn(|it| sum[it] + change[it]);
        *change = sum;
    }
}
