//! Gives each instruction its stall and its scoreboards, in one walk over the allocated code.
//!
//! A result of a fixed latency is awaited by *stalls*: each instruction says how many cycles pass
//! before the next. A branch stalls until all such results are there, so no label has to know of them.
//!
//! An instruction of a variable latency holds one of six *scoreboards* until it has written its
//! result, and perhaps another until it has read its sources. Each register remembers the last
//! instruction that holds each scoreboard for it, and each scoreboard up to which instruction it has been
//! waited for. A label keeps the earliest of what the ways to it say. What is still on its way when a
//! loop goes round is awaited in the straight code at the loop's head.

use super::Code;
use super::isa::*;
use super::timing::{self, Distances, Write};
use crate::machine::{Class, Operand};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;

const SCOREBOARDS: usize = 6;
pub(super) const NO_SCOREBOARD: u8 = 7;
/// It counts groups of asynchronous copies and of tensor stores, in a kernel that has them.
pub(super) const FOR_COPIES: u8 = 0;
/// Global loads leave the scoreboards below this one to quicker work.
const FIRST_FOR_GLOBAL: usize = 2;
pub(super) const LONGEST_STALL: u8 = 15;
/// How far into a loop's head a wait is put off.
const LONGEST_HEAD: usize = 256;
const NEVER: u32 = u32::MAX;

const FIRST_UNIFORM: usize = 8;
const FIRST_GENERAL: usize = FIRST_UNIFORM + 64;

/// When an instruction issues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub(super) struct Control {
    /// Beyond [`LONGEST_STALL`], an idle instruction follows to make up the rest.
    pub(super) stall: u8,
    pub(super) until_written: u8,
    pub(super) until_read: u8,
    /// The mask of the scoreboards that it waits for.
    pub(super) waits: u8,
}

impl Control {
    pub(super) const fn stalling(stall: u8) -> Self {
        Self { stall, until_written: NO_SCOREBOARD, until_read: NO_SCOREBOARD, waits: 0 }
    }

    const fn holds(self) -> u8 {
        1 << self.until_written | 1 << self.until_read
    }
}

/// For each scoreboard, a position in the code plus one.
type Marks = [u32; SCOREBOARDS];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Register {
    /// The cycle of its last write of a fixed latency, and until which such an instruction reads it.
    written_at: u32,
    read_until: u32,
    /// The latest of its [`Holds::writers`], and of all its holds.
    loaded_at: u32,
    held_at: u32,
    write: Write,
    /// The [queues](queue) of its readers.
    queues: u8,
    padding: u16,
}

/// The last instructions that hold each scoreboard for a register.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Holds {
    writers: Marks,
    readers: Marks,
}

/// What is known of the scoreboards on every way to a place: up to where each has been waited for,
/// or `NEVER` if it is not held.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Place {
    awaited: Marks,
    /// Of a label that has been passed.
    position: u32,
}

/// Where the result of an instruction is next needed, and where one of its sources is next written.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Due {
    result: u32,
    sources: u32,
}

/// The rows of an instruction's registers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
struct Rows {
    /// The first of each source and of its first result.
    sources: [u16; 4],
    result: u16,
    /// Whether there are others of either.
    has_more_sources: u8,
    has_more_results: u8,
}

/// Who holds a scoreboard.
#[derive(Clone, Copy, Default)]
struct Holders {
    latest: u32,
    due: u32,
    /// How slow the slowest is.
    slowness: u32,
}

struct Walk<'a> {
    insts: &'a [Inst],
    controls: &'a mut [Control],
    registers: &'a mut [Register],
    holds: &'a mut [Holds],
    labels: &'a mut [Place],
    awaited: Marks,
    /// The least of those.
    all_awaited: u32,
    holders: [Holders; SCOREBOARDS],
    first_scoreboard: usize,
    /// The last instruction that is not a label, and the cycle at which it issues.
    previous: usize,
    clock: u32,
    /// When every result of a fixed latency is there.
    settled_at: u32,
    /// When each unit takes another instruction.
    free_at: [u32; Unit::ALL.len()],
}

/// The control of each instruction of `code`, which names general registers below `registers`.
#[inline(never)]
pub(super) fn resolve<'w>(code: &mut Code<'w>, registers: u32) -> Result<&'w [Control], Error> {
    let rows = FIRST_GENERAL + registers as usize;
    let controls = code.take_table(code.len, Control::stalling(0))?;
    let dues = code.take_table(code.len, Due::zeroed())?;
    let touched = code.take_table(code.len, Rows::zeroed())?;
    let next_uses = code.take_table(rows, Due { result: NEVER, sources: NEVER })?;
    let registers = code.take_table(rows, Register::zeroed())?;
    let holds = code.take_table(rows, Holds::zeroed())?;
    let unreached = Place { awaited: [NEVER; SCOREBOARDS], position: NEVER };
    let labels = code.take_table(code.labels as usize, unreached)?;
    let has_copies = survey(code.insts(), touched, dues, next_uses);
    let mut walk = Walk {
        insts: code.insts(),
        controls: &mut *controls,
        registers,
        holds,
        labels,
        awaited: unreached.awaited,
        all_awaited: NEVER,
        holders: Default::default(),
        first_scoreboard: has_copies.into(),
        previous: 0,
        clock: timing::MATRIX,
        settled_at: 0,
        free_at: [0; _],
    };
    for (position, ((inst, due), rows)) in
        code.insts().iter().zip(&*dues).zip(&*touched).enumerate()
    {
        match inst.op {
            Op::LABEL => walk.arrive(inst, position),
            _ => walk.issue(inst, rows, position, due),
        }
    }
    Ok(controls)
}

/// The row of an operand's first register. What is no register has the last predicate's, which is never written.
#[inline(always)]
fn first_row(operand: Operand) -> usize {
    const FIRSTS: [usize; 4] = [0, FIRST_UNIFORM, FIRST_GENERAL, 0];
    let row = FIRSTS[operand.class().index()] + usize::from(operand.value as u8);
    if operand.is_register() { row } else { FIRST_UNIFORM - 1 }
}

impl Rows {
    #[inline(always)]
    fn of(inst: &Inst) -> Self {
        let ([result, flag], [a, b, c, _]) = (&inst.defs, &inst.uses);
        Self {
            sources: inst.uses.map(|it| first_row(it) as u16),
            result: first_row(*result) as u16,
            has_more_sources: (a.width | b.width | c.width > 1).into(),
            has_more_results: (result.width != 1 || !flag.is_none()).into(),
        }
    }

    /// Most sources are one register or none, and those take no branch.
    #[inline(always)]
    fn each_source(&self, inst: &Inst, mut visit: impl FnMut(usize)) {
        for row in self.sources {
            visit(row.into());
        }
        if self.has_more_sources != 0 {
            for (source, first) in inst.uses[..3].iter().zip(self.sources) {
                for part in 1..source.width {
                    visit(usize::from(first) + usize::from(part));
                }
            }
        }
    }

    #[inline(always)]
    fn each_result(&self, inst: &Inst, mut visit: impl FnMut(usize)) {
        if self.has_more_results == 0 {
            return visit(self.result.into());
        }
        for part in 0..inst.defs[0].width {
            visit(usize::from(self.result) + usize::from(part));
        }
        if inst.defs[1].is_register() {
            visit(first_row(inst.defs[1]));
        }
    }
}

/// Loads of global and private memory read their sources in order, and so do stores and shared loads. Within
/// such a *queue*, one need not wait for another to do that. Each has a bit.
#[inline(always)]
fn queue(inst: &Inst) -> Option<u8> {
    let row = inst.row();
    let is_global_load = row.unit == Unit::Global && row.has(Traits::LOADS);
    row.has(Traits::LOADS | Traits::STORES).then_some(if is_global_load { 1 } else { 2 })
}

const NO_QUEUE: u8 = 4;

/// Fills in the rows and the dues, and tells whether there are asynchronous copies. In `next`, a register's row has
/// its next mention and write. These only steer the choice of scoreboards, so a tuple is known by its two ends.
fn survey(insts: &[Inst], touched: &mut [Rows], dues: &mut [Due], next: &mut [Due]) -> bool {
    let ends = |first: u16, of: Operand| {
        [first, first + u16::from(of.width.saturating_sub(1))].map(usize::from)
    };
    let mut has_copies = false;
    for (position, ((inst, due), rows)) in insts.iter().zip(dues).zip(touched).enumerate().rev() {
        has_copies |= matches!(inst.op, Op::LDGDEPBAR | Op::UTMACMDFLUSH | Op::DEPBAR);
        *rows = Rows::of(inst);
        let [a, b, c, _] = rows.sources;
        if inst.row().unit.is_variable() {
            let ([first, last], [third, fourth]) = (ends(a, inst.uses[0]), ends(b, inst.uses[1]));
            let written = |row: usize| if row < FIRST_GENERAL { NEVER } else { next[row].sources };
            due.sources =
                written(first).min(written(last)).min(written(third)).min(written(fourth));
            due.result = NEVER;
            rows.each_result(inst, |row| due.result = due.result.min(next[row].result));
        }
        let position = position as u32;
        for row in ends(rows.result, inst.defs[0]) {
            next[row] = Due { result: position, sources: position };
        }
        for row in [a, b, c] {
            next[usize::from(row)].result = position;
        }
    }
    has_copies
}

#[inline(always)]
fn later(marks: &Marks, awaited: &Marks) -> u8 {
    (0..SCOREBOARDS).fold(0, |mask, it| mask | u8::from(marks[it] > awaited[it]) << it)
}

impl Walk<'_> {
    fn held(&self) -> u8 {
        later(&[NEVER; SCOREBOARDS], &self.awaited)
    }

    fn arrive(&mut self, label: &Inst, position: usize) {
        let place = &mut self.labels[label.label().index()];
        place.position = position as u32;
        let awaited = core::array::from_fn(|it| self.awaited[it].min(place.awaited[it]));
        self.set_awaited(awaited);
    }

    #[inline(always)]
    fn set_awaited(&mut self, awaited: Marks) {
        (self.awaited, self.all_awaited) = (awaited, awaited.into_iter().fold(NEVER, u32::min));
    }

    /// The scoreboards that `inst` must wait for, and the first cycle at which the results of a fixed
    /// latency allow it.
    #[inline(always)]
    fn needs(&self, inst: &Inst, rows: &Rows) -> (u8, u32) {
        let (row, guard) = (inst.row(), &self.registers[usize::from(rows.sources[3])]);
        let distances = Distances::to(row.unit);
        let as_guard =
            if row.has(Traits::READS_PREDICATE) { distances } else { Distances::to(Unit::Branch) };
        let mut earliest = guard.written_at + as_guard.read_after(guard.write);
        let mut held_at = if row.has(Traits::DRAINS) { NEVER } else { 0 };
        rows.each_source(inst, |row| {
            let register = &self.registers[row];
            earliest = earliest.max(register.written_at + distances.read_after(register.write));
            held_at = held_at.max(register.loaded_at);
        });
        rows.each_result(inst, |row| {
            let register = &self.registers[row];
            earliest = earliest.max(register.written_at + distances.write_after(register.write));
            earliest = earliest.max(register.read_until + distances.write_after_read());
            held_at = held_at.max(register.held_at);
        });
        (if held_at > self.all_awaited { self.waits(inst, rows) } else { 0 }, earliest)
    }

    #[inline(never)]
    fn waits(&self, inst: &Inst, rows: &Rows) -> u8 {
        if inst.op == Op::AWAIT {
            return self.held() & self.controls[self.previous].holds();
        }
        if inst.row().has(Traits::DRAINS) {
            return self.held();
        }
        let mut waits = 0;
        rows.each_source(inst, |row| {
            if self.registers[row].loaded_at > self.all_awaited {
                waits |= later(&self.holds[row].writers, &self.awaited);
            }
        });
        rows.each_result(inst, |row| {
            let register = &self.registers[row];
            if register.loaded_at > self.all_awaited {
                waits |= later(&self.holds[row].writers, &self.awaited);
            }
            if register.held_at > self.all_awaited
                && register.queues & !queue(inst).unwrap_or(0) != 0
            {
                waits |= later(&self.holds[row].readers, &self.awaited);
            }
        });
        waits
    }

    #[inline(always)]
    fn issue(&mut self, inst: &Inst, rows: &Rows, position: usize, due: &Due) {
        let (row, jumps) = (inst.row(), matches!(inst.op, Op::BRA | Op::CALL | Op::RET));
        let (waits, mut earliest) = self.needs(inst, rows);
        if jumps {
            earliest = earliest.max(self.settled_at.saturating_sub(LONGEST_STALL.into()));
        }
        if row.has(Traits::SETTLES) {
            earliest = earliest.max(self.settled_at);
        }
        let previous = &mut self.controls[self.previous];
        earliest = earliest.max(self.free_at[row.unit as usize]);
        if row.unit == Unit::Branch {
            previous.stall = previous.stall.max(timing::spacing(&self.insts[self.previous], inst));
        }
        if previous.holds() & waits != 0 {
            previous.stall = previous.stall.max(timing::SCOREBOARD);
        }
        previous.stall = previous.stall.max(earliest.saturating_sub(self.clock) as u8);
        self.clock += u32::from(previous.stall);
        if waits != 0 {
            self.set_awaited(core::array::from_fn(|it| {
                if waits >> it & 1 != 0 { NEVER } else { self.awaited[it] }
            }));
        }

        self.free_at[row.unit as usize] = self.clock + timing::occupancy(inst);
        let mut control = Control { waits, ..Control::stalling(row.stall) };
        if row.unit.is_variable() {
            self.hold(inst, rows, position as u32 + 1, *due, &mut control);
        } else if row.unit != Unit::Branch {
            self.note_fixed(inst, rows);
        } else if row.has(Traits::HOLDS_AS_READER) {
            control.until_read = self.take(position as u32 + 1, position as u32 + 1, 1);
        } else if row.has(Traits::HOLDS_AS_WRITER) {
            control.until_written = self.take(position as u32 + 1, position as u32 + 1, 1);
        } else if inst.op == Op::LDGDEPBAR {
            control.until_written = FOR_COPIES;
        } else if inst.op == Op::UTMACMDFLUSH {
            control.until_read = FOR_COPIES;
        }
        if jumps {
            control.stall = control.stall.max(self.settled_at.saturating_sub(self.clock) as u8);
        }
        (self.controls[position], self.previous) = (control, position);
        if inst.op == Op::BRA {
            self.branch(inst);
        }
        if matches!(inst.op, Op::BRA | Op::EXIT) && inst.guard().is_none() {
            self.set_awaited([NEVER; SCOREBOARDS]);
        }
    }

    #[inline(always)]
    fn note_fixed(&mut self, inst: &Inst, rows: &Rows) {
        let (unit, now) = (inst.row().unit, self.clock);
        rows.each_source(inst, |row| {
            let until = &mut self.registers[row].read_until;
            *until = (now + timing::reading(unit)).max(*until);
        });
        rows.each_result(inst, |row| {
            let class = Class(u8::from(row >= FIRST_UNIFORM) + u8::from(row >= FIRST_GENERAL));
            let write = Write::new(class, unit);
            (self.registers[row].written_at, self.registers[row].write) = (now, write);
            self.settled_at = self.settled_at.max(now + write.settled());
        });
    }

    /// Gives an instruction of a variable latency its scoreboards.
    #[inline(never)]
    fn hold(&mut self, inst: &Inst, rows: &Rows, mark: u32, due: Due, control: &mut Control) {
        let has_result = inst.defs[0].is_register();
        if has_result {
            let slowness = if inst.row().unit == Unit::Global { 16 } else { 2 };
            let shared =
                (inst.op == Op::MUFU).then(|| self.join_estimates(mark, due.result)).flatten();
            control.until_written = shared.unwrap_or_else(|| self.take(mark, due.result, slowness));
            rows.each_result(inst, |row| {
                self.holds[row].writers[usize::from(control.until_written)] = mark;
                (self.registers[row].loaded_at, self.registers[row].held_at) = (mark, mark);
            });
        }
        if !rows.sources.iter().any(|row| usize::from(*row) >= FIRST_GENERAL) {
            return;
        }
        // Once the result is there, the sources have been read.
        if !has_result || due.sources < due.result {
            control.until_read = self.take(mark, due.sources, 1);
        }
        let scoreboard = match control.until_read {
            NO_SCOREBOARD => control.until_written,
            own => own,
        };
        let reader = queue(inst).unwrap_or(NO_QUEUE);
        rows.each_source(inst, |row| {
            if row >= FIRST_GENERAL {
                self.holds[row].readers[usize::from(scoreboard)] = mark;
                self.registers[row].held_at = mark;
                self.registers[row].queues |= reader;
            }
        });
    }

    /// The scoreboard of quick work that is needed a little sooner than an estimate, but not before that is done too.
    /// A stream of estimates would otherwise use up the free ones, and then have to share with one that is due at once.
    fn join_estimates(&mut self, mark: u32, due: u32) -> Option<u8> {
        const COVER: u32 = 12;
        let suits = |scoreboard: &usize| {
            let others = self.holders[*scoreboard];
            self.awaited[*scoreboard] != NEVER
                && others.slowness <= 2
                && others.due >= mark + COVER
                && due.wrapping_sub(others.due) < COVER
        };
        let chosen = (self.first_scoreboard..SCOREBOARDS).find(suits)?;
        self.holders[chosen].latest = mark;
        Some(chosen as u8)
    }

    /// A free scoreboard, or else the one whose holders are needed at most nearly the same time.
    /// Whoever is needed first then waits for the other too.
    fn take(&mut self, mark: u32, due: u32, slowness: u32) -> u8 {
        const FAR: u32 = 64;
        let first = if slowness > 2 { FIRST_FOR_GLOBAL } else { self.first_scoreboard };
        let cost = |scoreboard: &usize| {
            let others = self.holders[*scoreboard];
            match due.checked_sub(others.due) {
                Some(later) => later.min(FAR) * slowness,
                None => (others.due - due).min(FAR) * others.slowness,
            }
        };
        let free = (first..SCOREBOARDS).find(|it| self.awaited[*it] == NEVER);
        let chosen = free.or_else(|| (first..SCOREBOARDS).min_by_key(cost)).unwrap_or(first);
        let holders = &mut self.holders[chosen];
        if self.awaited[chosen] == NEVER {
            (self.awaited[chosen], self.all_awaited) = (mark - 1, self.all_awaited.min(mark - 1));
            (holders.due, holders.slowness) = (due, slowness);
        }
        *holders = Holders {
            latest: mark,
            due: due.min(holders.due),
            slowness: slowness.max(holders.slowness),
        };
        chosen as u8
    }

    fn branch(&mut self, inst: &Inst) {
        let place = &mut self.labels[inst.label().index()];
        if place.position == NEVER {
            place.awaited = core::array::from_fn(|it| self.awaited[it].min(place.awaited[it]));
            return;
        }
        // The loop's code already waits for what was on its way before the loop.
        let head = place.position as usize;
        let latest = self.holders.map(|it| it.latest);
        let mut carried = self.held() & later(&latest, &[head as u32; SCOREBOARDS]);
        let mut previous =
            self.insts[..head].iter().rposition(|it| it.op != Op::LABEL).unwrap_or(0);
        for (ahead, inst) in self.insts.iter().enumerate().skip(head) {
            if carried == 0 {
                break;
            }
            if inst.op == Op::LABEL {
                continue;
            }
            let is_last = matches!(inst.op, Op::BRA | Op::CALL) || ahead >= head + LONGEST_HEAD;
            let waits = if is_last { carried } else { carried & self.waits(inst, &Rows::of(inst)) };
            if self.controls[previous].holds() & waits != 0 {
                self.controls[previous].stall =
                    self.controls[previous].stall.max(timing::SCOREBOARD);
            }
            self.controls[ahead].waits |= waits;
            carried &= !self.controls[ahead].waits;
            previous = ahead;
        }
    }
}
