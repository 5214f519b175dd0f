//! The loops that are open during a walk over the code.

use super::lives::{NEVER, Point};
use crate::machine::{Instruction, Label};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// A label, which heads a loop if `end` is not 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Loop {
    start: Point,
    end: Point,
    outer: u32,
}

pub(super) struct Loops<'w> {
    /// A row for each label, and a last one for the whole code.
    rows: &'w mut [Loop],
    innermost: u32,
    innermost_start: Point,
}

impl<'w> Loops<'w> {
    pub(super) const PER_LABEL: usize = size_of::<Loop>();

    pub(super) fn find(
        insts: &[impl Instruction],
        labels: usize,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let rows = arena.take(labels + 1)?;
        rows.fill(Loop { start: NEVER, end: 0, outer: 0 });
        rows[labels] = Loop { start: 0, end: NEVER, outer: 0 };
        for (position, inst) in (0..).zip(insts) {
            let Some(label) = inst.named_label() else { continue };
            let label = &mut rows[label.index()];
            if inst.is_label() {
                label.start = 2 * position;
            } else if label.start != NEVER {
                label.end = 2 * position + 2;
            }
        }
        Ok(Self { rows, innermost: labels as u32, innermost_start: 0 })
    }

    /// Goes past a label or branch that has finished by `end`.
    pub(super) fn pass(&mut self, Label(label): Label, is_label: bool, end: Point) {
        if is_label && self.rows[label as usize].end != 0 {
            self.rows[label as usize].outer = core::mem::replace(&mut self.innermost, label);
        }
        while self.rows[self.innermost as usize].end <= end {
            self.innermost = self.rows[self.innermost as usize].outer;
        }
        self.innermost_start = self.rows[self.innermost as usize].start;
    }

    /// The start and end of the outermost open loop that began after `point`.
    #[inline]
    pub(super) fn since(&self, point: Point) -> Option<(Point, Point)> {
        if self.innermost_start <= point {
            return None;
        }
        let mut open = &self.rows[self.innermost as usize];
        while self.rows[open.outer as usize].start > point {
            open = &self.rows[open.outer as usize];
        }
        Some((open.start, open.end))
    }
}
