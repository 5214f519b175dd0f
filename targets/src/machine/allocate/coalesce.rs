//! Makes the two sides of a copy share their registers, where that changes no value.
//!
//! Copies are taken in order. The narrower side's register is laid over the wider one's, and they
//! join if each pair of strands can share:
//!
//! - one's life ends before the other's starts; or
//! - one is a copy of the other, and neither is written again while the copy lives. That covers
//!   reading a variable, and taking a tuple apart or building one; or
//! - one is computed and then copied to the other, which no lane needs in between, and no lane that
//!   computes it misses the copy. That covers assigning a variable, also after a branch or a loop.
//!
//! So of the strands that share, at most one has writes still to come.

use super::lives::{Lives, Move, NEVER, Point, Strand};
use crate::machine::Machine;

/// How far to look for the copies of a tuple's other strands.
const LOOKAHEAD: usize = 16;

/// Leaves each strand's `parent` at the root of those that share with it.
pub(super) fn coalesce(machine: impl Machine, lives: &mut Lives<'_>) {
    for position in 0..lives.moves.len() {
        lives.join(machine, position);
    }
    for strand in 0..lives.strands.len() {
        lives.strands[strand].parent = lives.root(strand as u32) as u32;
    }
}

impl Lives<'_> {
    #[inline]
    fn root(&self, mut strand: u32) -> usize {
        while self.strands[strand as usize].parent != strand {
            strand = self.strands[strand as usize].parent;
        }
        strand as usize
    }

    /// Joins the two sides of a move, if they can share.
    fn join(&mut self, machine: impl Machine, position: usize) -> Option<()> {
        let Move { to, from, write, .. } = self.moves[position];
        let (mut host, mut guest) = (self.root(to), self.root(from));
        let size = |strand: usize| (self.strands[strand].width, self.strands[strand].rank);
        if size(host) < size(guest) {
            (host, guest) = (guest, host);
        }
        let (wide, narrow) = (self.strands[host], self.strands[guest]);
        let offset = wide.index.checked_sub(narrow.index)?;
        let (host, guest) = (host - usize::from(narrow.index), guest - usize::from(narrow.index));
        if host == guest
            || offset + narrow.width > wide.width
            || u32::from(offset) & (machine.alignment(narrow.class(), narrow.width) - 1) != 0
        {
            return None;
        }

        let now = self.writes[write as usize].at;
        let parts = 0..usize::from(narrow.width);
        let (mut written_by_guest, mut hole) = (0_u32, [0, NEVER]);
        for part in parts.clone() {
            let (writer, [from, until]) =
                self.writer_if_shared(host + part, guest + part, position, now)?;
            hole = [hole[0].max(from), hole[1].min(until)];
            written_by_guest |= u32::from(writer == guest + part) << (part % 32);
        }
        for part in parts {
            let (old, joining) = (self.strands[host + part], self.strands[guest + part]);
            let by_guest = written_by_guest >> (part % 32) & 1 != 0;
            let (writer, other) = if by_guest { (joining, old) } else { (old, joining) };
            self.strands[guest + part].parent = (host + part) as u32;
            let root = &mut self.strands[host + part];
            (root.start, root.end) = (old.start.min(joining.start), old.end.max(joining.end));
            root.next_write = writer.next_write;
            root.shared_until = writer.shared_until.max(other.end);
            root.rank = old.rank.max(joining.rank.saturating_add(1));
            root.marks |= joining.marks;
            let length = |[from, until]: [Point; 2]| until.saturating_sub(from);
            root.hole = [old.hole, joining.hole]
                .into_iter()
                .fold(hole, |a, b| if length(b) > length(a) { b } else { a });
        }
        Some(())
    }

    /// If two roots can share, the one whose writes from `now` on still change the register, and the hole
    /// that is left between them.
    fn writer_if_shared(
        &mut self,
        a: usize,
        b: usize,
        position: usize,
        now: Point,
    ) -> Option<(usize, [Point; 2])> {
        let next_writes = [a, b].map(|strand| self.next_write(strand, now));
        let next_write = |strand| next_writes[usize::from(strand == b)];
        for (early, late) in [(a, b), (b, a)] {
            if self.strands[early].end <= self.strands[late].start && next_write(early) == NEVER {
                return Some((late, [0; 2]));
            }
        }
        let (copy, to, from) = self.moves[position..].iter().take(LOOKAHEAD).find_map(|copy| {
            let (to, from) = (self.root(copy.to), self.root(copy.from));
            ((to, from) == (a, b) || (to, from) == (b, a)).then_some((copy, to, from))
        })?;
        let write = self.writes[copy.write as usize];
        let rewritten = self.writes[write.next as usize].at;
        let (target, source): (&Strand, &Strand) = (&self.strands[to], &self.strands[from]);
        if target.start == write.at && rewritten == NEVER && target.end <= next_write(from) {
            return Some((from, [0; 2]));
        }
        let idle_since = copy.idle_since.max(target.shared_until);
        // A source that nothing writes never starts, but the target is needed again from the copy on.
        let needed_from = source.start.min(write.at);
        (idle_since <= source.start && next_write(from) == NEVER && source.end <= rewritten)
            .then_some((to, [idle_since.max(target.start), needed_from]))
    }

    /// When a root is first written from `now` on. `now` never goes back.
    #[inline]
    fn next_write(&mut self, root: usize, now: Point) -> Point {
        let link = &mut self.strands[root].next_write;
        while self.writes[*link as usize].at < now {
            *link = self.writes[*link as usize].next;
        }
        self.writes[*link as usize].at
    }
}
