//! Finds the lives of the registers in one walk over the code.

use super::MOST_INPUTS;
use super::lives::{Extent, Lives, Move, NEVER, Point, Strand, Write};
use super::loops::Loops;
use crate::machine::{Class, Constraints, Instruction, Machine, Operand};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

const UNBORN: u32 = u32::MAX;

#[inline(never)]
pub(super) fn scan<'w, M: Machine>(
    machine: M,
    insts: &[M::Inst],
    extent: Extent,
    arena: &mut Arena<'w>,
) -> Result<Lives<'w>, Error> {
    let lives = Lives {
        first_strands: arena.take(extent.registers)?,
        strands: arena.take(extent.written)?,
        writes: arena.take(extent.written + 1)?,
        moves: arena.take(extent.copied)?,
        favourite: arena.take(extent.others)?,
        inputs: [[0; MOST_INPUTS]; Class::MOST],
        has_pins: false,
    };
    lives.first_strands.fill(UNBORN);
    lives.writes[0] = Write { at: NEVER, next: 0, strand: 0 };
    let loops = Loops::find(insts, extent.labels, arena)?;
    let mut scan = Scan {
        machine,
        lives,
        loops,
        same_lanes_since: 0,
        same_work_since: 0,
        replay_end: 0,
        strands: 0,
        writes: 1,
        moves: 0,
        favourite: 0,
    };
    for (position, inst) in insts.iter().enumerate() {
        scan.step(inst, 2 * position as Point + 1, &insts[position + 1..]);
    }
    let Scan { lives, strands, writes, moves, favourite, .. } = scan;
    Ok(Lives {
        strands: &mut lives.strands[..strands as usize],
        writes: &mut lives.writes[..writes as usize],
        moves: &mut lives.moves[..moves],
        favourite: &mut lives.favourite[..favourite],
        ..lives
    })
}

struct Scan<'w, M> {
    machine: M,
    lives: Lives<'w>,
    loops: Loops<'w>,
    /// Since when no instruction has switched lanes on or off.
    same_lanes_since: Point,
    /// Since when none has started or ended work in the background.
    same_work_since: Point,
    /// When the latest run of several instructions that are replayed together has finished.
    replay_end: Point,
    /// The rows in use.
    strands: u32,
    writes: u32,
    moves: usize,
    favourite: usize,
}

impl<M: Machine> Scan<'_, M> {
    #[inline(always)]
    fn step(&mut self, inst: &M::Inst, now: Point, following: &[M::Inst]) {
        let machine = self.machine;
        if let Some(label) = inst.named_label() {
            self.loops.pass(label, inst.is_label(), now + 1);
        }
        if let Some((class, instructions)) = machine.lingers(inst) {
            let until = now + 2 * instructions.min(following.len() as u32);
            inst.uses()
                .iter()
                .filter(|it| it.is_in(class))
                .for_each(|source| self.read(source, until));
        }
        let mut until = now;
        if machine.is_replayed(inst) {
            if self.replay_end < now {
                let others = machine.replayed_with(inst, following);
                self.replay_end = if others == 0 { 0 } else { now + 2 * others + 1 };
            }
            until = self.replay_end.max(now);
        }
        match machine.constraints(inst) {
            None => inst.uses().iter().for_each(
                #[inline(always)]
                |source| self.read(source, until),
            ),
            Some(constraints) => self.read_constrained(inst, constraints, now, until),
        }
        let (result, source) = (&inst.defs()[0], &inst.uses()[0]);
        if inst.is_undefined() {
            return self.declare(*result, now);
        }
        if inst.is_copy() && result.is_virtual() && source.kind == result.kind {
            self.note_moves(*result, *source);
        }
        self.write(result, now);
        for other in inst.defs()[1..].iter().filter(|it| !it.is_none()) {
            self.write_other(other, now);
        }
        machine.want_favourite(inst, |operand| self.want_favourite(operand));
    }

    #[inline(never)]
    fn read_constrained(
        &mut self,
        inst: &M::Inst,
        constraints: Constraints,
        now: Point,
        until: Point,
    ) {
        let Constraints { tied, early_clobber, partial, sets_lanes, reads_favourite, pins } =
            constraints;
        let until = until.max(now + u32::from(early_clobber || tied.is_some()));
        for (index, source) in inst.uses().iter().enumerate() {
            self.read(source, if tied == Some(index) { now } else { until });
        }
        if reads_favourite {
            self.read_physical(self.machine.favourite(), now + 1);
        }
        if sets_lanes || partial && self.machine.ignores_lane_mask(inst) {
            self.same_lanes_since = now + 1;
        }
        if pins {
            self.pin(inst, now);
        }
    }

    #[cold]
    fn pin(&mut self, inst: &M::Inst, now: Point) {
        self.same_work_since = now + 1;
        inst.for_each_virtual(|operand| {
            self.declare(operand, now);
            let first = self.first_strand(operand);
            let parts = &mut self.lives.strands[first..][..operand.width.into()];
            parts.iter_mut().for_each(|strand| strand.marks |= Strand::PINNED);
            self.lives.has_pins = true;
        });
    }

    /// Keeps a strand until `end`, and through the open loops that began after its birth.
    #[inline(always)]
    fn mention(&mut self, strand: usize, end: Point) -> &mut Strand {
        let strand = &mut self.lives.strands[strand];
        strand.mentioned = strand.mentioned.max(end);
        strand.end = strand.end.max(end);
        if let Some((start, end)) = self.loops.since(strand.born) {
            (strand.start, strand.end) = (strand.start.min(start), strand.end.max(end));
        }
        strand
    }

    #[inline(always)]
    fn first_strand(&self, operand: Operand) -> usize {
        let strand = self.lives.strand(operand);
        debug_assert!(
            self.lives.strands.get(strand).is_some_and(|it| it.index + operand.width <= it.width),
            "{operand:?} is not part of a register that was mentioned whole"
        );
        strand
    }

    #[inline(always)]
    fn read(&mut self, operand: &Operand, until: Point) {
        if operand.is_virtual() {
            let first = self.first_strand(*operand);
            self.mention(first, until);
            for part in 1..usize::from(operand.width) {
                self.mention(first + part, until);
            }
        } else if operand.is_register() {
            self.read_physical(*operand, until);
        }
    }

    #[inline(never)]
    fn read_physical(&mut self, operand: Operand, until: Point) {
        if operand.overlaps(self.machine.favourite()) {
            if let Some([_, end]) = self.lives.favourite[..self.favourite].last_mut() {
                *end = until.max(*end);
            }
            return;
        }
        let until = self.loops.since(0).map_or(until, |(_, end)| end);
        let inputs = &mut self.lives.inputs[operand.class().index()];
        for input in inputs.iter_mut().skip(operand.value as usize).take(operand.width.into()) {
            *input = until.max(*input);
        }
    }

    fn is_unborn(&self, operand: Operand) -> bool {
        self.lives.first_strands[operand.value as usize] == UNBORN
    }

    /// To be called just before the copy's write.
    #[inline(never)]
    fn note_moves(&mut self, result: Operand, source: Operand) {
        let is_new = self.is_unborn(result);
        let to = if is_new { self.strands } else { self.lives.strand(result) as u32 };
        let from = self.lives.strand(source) as u32;
        let straight_since = self.same_lanes_since.max(self.loops.straight_since());
        for part in 0..u32::from(result.width) {
            let strand = &self.lives.strands[(to + part) as usize];
            let is_first =
                is_new || (strand.start == NEVER && self.loops.since(strand.born).is_none());
            let idle_since = if is_first {
                0
            } else {
                let is_pinned = strand.marks & Strand::PINNED != 0;
                let since = straight_since.max(if is_pinned { self.same_work_since } else { 0 });
                self.loops.last_return_to(strand.mentioned).max(since)
            };
            self.lives.moves[self.moves] =
                Move { to: to + part, from: from + part, write: self.writes + part, idle_since };
            self.moves += 1;
        }
    }

    #[inline(always)]
    fn write(&mut self, operand: &Operand, now: Point) {
        if !operand.is_virtual() {
            if operand.is_register() {
                self.write_physical(*operand, now);
            }
        } else if self.is_unborn(*operand) {
            self.add_strands(*operand, now, true);
        } else {
            self.write_again(*operand, now);
        }
    }

    #[inline(never)]
    fn write_other(&mut self, operand: &Operand, now: Point) {
        self.write(operand, now);
    }

    #[inline(never)]
    fn declare(&mut self, operand: Operand, now: Point) {
        if operand.is_virtual() && self.is_unborn(operand) {
            self.add_strands(operand, now, false);
        }
    }

    #[inline(always)]
    fn add_strands(&mut self, whole: Operand, born: Point, is_written: bool) {
        self.lives.first_strands[whole.value as usize] = self.strands;
        let (start, end) = if is_written { (born, born + 1) } else { (NEVER, 0) };
        for index in 0..whole.width {
            let write = if is_written { self.add_write(self.strands, born) } else { 0 };
            self.lives.strands[self.strands as usize] = Strand {
                born,
                start,
                end,
                next_write: write,
                last_write: write,
                mentioned: end,
                cost: 0,
                shared_until: 0,
                hole: [0; 2],
                parent: self.strands,
                place: Strand::UNPLACED,
                index,
                width: whole.width,
                rank: 0,
                marks: whole.class().0,
            };
            self.strands += 1;
        }
    }

    #[inline(always)]
    fn add_write(&mut self, strand: u32, at: Point) -> u32 {
        self.lives.writes[self.writes as usize] = Write { at, next: 0, strand };
        self.writes += 1;
        self.writes - 1
    }

    #[inline(never)]
    fn write_again(&mut self, operand: Operand, now: Point) {
        let first = self.first_strand(operand);
        for strand in first..first + usize::from(operand.width) {
            let write = self.add_write(strand as u32, now);
            let strand = self.mention(strand, now + 1);
            strand.start = strand.start.min(now);
            match core::mem::replace(&mut strand.last_write, write) {
                0 => strand.next_write = write,
                last => self.lives.writes[last as usize].next = write,
            }
        }
    }

    #[inline(never)]
    fn write_physical(&mut self, operand: Operand, now: Point) {
        if operand.overlaps(self.machine.lane_mask()) {
            self.same_lanes_since = now + 1;
        } else if operand.overlaps(self.machine.favourite()) {
            // A write to a part keeps the rest.
            match self.lives.favourite[..self.favourite].last_mut() {
                Some([_, end]) if operand.width < self.machine.favourite().width => *end = now + 1,
                _ => {
                    self.lives.favourite[self.favourite] = [now, now + 1];
                    self.favourite += 1;
                }
            }
        }
    }

    #[inline]
    fn want_favourite(&mut self, operand: Operand) {
        if operand.is_virtual() {
            let strand = self.lives.strand(operand);
            self.lives.strands[strand].marks |= Strand::WANTS_FAVOURITE;
        }
    }
}
