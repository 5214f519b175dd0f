//! The loops and branches that are open during a walk over the code.
//!
//! A branch is open until the walk reaches its label, or if that heads a loop, the loop's end. Lanes that
//! were running before it may not be until then.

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
    /// While it is open, the loop around it. Then the last that closed before it began.
    outer: u32,
    /// While a branch to it is the latest that is open so long: when that was, and the label of the
    /// latest that is open longer.
    left_at: Point,
    longer: u32,
}

impl Loop {
    const NONE: Self = Self { start: NEVER, end: 0, outer: 0, left_at: 0, longer: 0 };

    const fn closes_at(&self) -> Point {
        if self.end == 0 { self.start } else { self.end }
    }
}

pub(super) struct Loops<'w> {
    /// A row for each label, and a last one for the whole code.
    rows: &'w mut [Loop],
    innermost: u32,
    innermost_start: Point,
    /// The label of the latest open branch.
    latest: u32,
    last_closed: u32,
}

impl<'w> Loops<'w> {
    pub(super) const PER_LABEL: usize = size_of::<Loop>();

    pub(super) fn find(
        insts: &[impl Instruction],
        labels: usize,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let rows = arena.take(labels + 1)?;
        rows.fill(Loop::NONE);
        rows[labels] = Loop { start: 0, end: NEVER, ..Loop::NONE };
        for (position, inst) in (0..).zip(insts) {
            let Some(label) = inst.named_label() else { continue };
            let label = &mut rows[label.index()];
            if inst.is_label() {
                label.start = 2 * position;
            } else if label.start != NEVER {
                label.end = 2 * position + 2;
            }
        }
        let whole = labels as u32;
        Ok(Self { rows, innermost: whole, innermost_start: 0, latest: whole, last_closed: whole })
    }

    /// Goes past a label or branch that has finished by `end`.
    pub(super) fn pass(&mut self, Label(label): Label, is_label: bool, end: Point) {
        if is_label && self.rows[label as usize].end != 0 {
            self.rows[label as usize].outer = core::mem::replace(&mut self.innermost, label);
        }
        while self.rows[self.innermost as usize].end <= end {
            self.leave_innermost();
        }
        self.innermost_start = self.rows[self.innermost as usize].start;

        // The head of a loop counts as a branch to it.
        let closes_at = self.rows[label as usize].closes_at();
        while self.rows[self.latest as usize].closes_at() <= closes_at.max(end).min(NEVER - 1) {
            self.latest = self.rows[self.latest as usize].longer;
        }
        if closes_at > end {
            let row = &mut self.rows[label as usize];
            (row.left_at, row.longer) = (end, core::mem::replace(&mut self.latest, label));
        } else if !is_label {
            self.close(self.rows[label as usize].start, end);
        }
    }

    fn leave_innermost(&mut self) {
        let Loop { start, outer, .. } = self.rows[self.innermost as usize];
        while self.rows[self.last_closed as usize].start > start {
            self.last_closed = self.rows[self.last_closed as usize].outer;
        }
        let closed = core::mem::replace(&mut self.innermost, outer);
        self.rows[closed as usize].outer = core::mem::replace(&mut self.last_closed, closed);
    }

    /// When no lane comes back to `point`: then, or at the end of the closed loops around it, or later.
    #[inline]
    pub(super) fn last_return_to(&self, point: Point) -> Point {
        const NEAREST: usize = 4;
        let (mut closed, mut passed) = (&self.rows[self.last_closed as usize], 0);
        while closed.end != NEVER && closed.end > point {
            if closed.start < point || passed == NEAREST {
                return closed.end;
            }
            (closed, passed) = (&self.rows[closed.outer as usize], passed + 1);
        }
        point
    }

    /// A lane that goes round a loop may take a way out that it has already passed, so those count from its end.
    fn close(&mut self, start: Point, end: Point) {
        let mut open = self.latest as usize;
        while self.rows[open].left_at > start {
            self.rows[open].left_at = end;
            open = self.rows[open].longer as usize;
        }
    }

    /// Since when every lane that has run an instruction gets here too, unless it has ended.
    #[inline]
    pub(super) fn straight_since(&self) -> Point {
        self.rows[self.latest as usize].left_at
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
