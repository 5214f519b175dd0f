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

use super::isa::*;
use super::{Code, timing};
use crate::machine::Operand;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::Error;

const SCOREBOARDS: usize = 6;
pub(super) const NO_SCOREBOARD: u8 = 7;
/// It counts groups of asynchronous copies, in a kernel that has them.
pub(super) const FOR_COPIES: u8 = 0;
/// Global loads leave the scoreboards below this one to quicker work.
const FIRST_FOR_GLOBAL: usize = 2;
pub(super) const LONGEST_STALL: u8 = 15;
/// How far into a loop's head a wait is put off.
const LONGEST_HEAD: usize = 256;
const NEVER: u32 = u32::MAX;

const READ_BY_ACCESS: u8 = 1;
const READ_BY_OTHER: u8 = 2;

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
    writers: Marks,
    readers: Marks,
    /// The cycle of its last write and read of a fixed latency, and the operations that made them.
    written_at: u32,
    read_at: u32,
    writer: Op,
    reader: Op,
    /// Whether any of the marks has been set, and for readers, by what.
    has_writers: u8,
    has_readers: u8,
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

/// Who holds a scoreboard.
#[derive(Clone, Copy, Default)]
struct Holders {
    latest: u32,
    due: u32,
    /// How slow the slowest is.
    weight: u32,
}

struct Walk<'a> {
    insts: &'a [Inst],
    controls: &'a mut [Control],
    registers: &'a mut [Register],
    labels: &'a mut [Place],
    awaited: Marks,
    holders: [Holders; SCOREBOARDS],
    first_scoreboard: usize,
    /// The last instruction that is not a label, and the cycle at which it issues.
    previous: usize,
    clock: u32,
    /// When every result of a fixed latency is there.
    settled_at: u32,
    may_branch_at: u32,
}

/// The control of each instruction of `code`, which names general registers below `registers`.
#[inline(never)]
pub(super) fn resolve<'w>(code: &mut Code<'w>, registers: u32) -> Result<&'w [Control], Error> {
    let rows = FIRST_GENERAL + registers as usize;
    let controls = code.take_table(code.len, Control::stalling(0))?;
    let dues = code.take_table(code.len, Due::zeroed())?;
    let next_uses = code.take_table(rows, Due { result: NEVER, sources: NEVER })?;
    let registers = code.take_table(rows, Register::zeroed())?;
    let unreached = Place { awaited: [NEVER; SCOREBOARDS], position: NEVER };
    let labels = code.take_table(code.labels as usize, unreached)?;
    let has_copies = find_dues(code.insts(), dues, next_uses);
    let mut walk = Walk {
        insts: code.insts(),
        controls: &mut *controls,
        registers,
        labels,
        awaited: unreached.awaited,
        holders: Default::default(),
        first_scoreboard: has_copies.into(),
        previous: 0,
        clock: timing::MATRIX,
        settled_at: 0,
        may_branch_at: 0,
    };
    for (position, (inst, due)) in code.insts().iter().zip(dues).enumerate() {
        match inst.op {
            Op::LABEL => walk.arrive(inst, position),
            _ => walk.issue(inst, position, *due),
        }
    }
    Ok(controls)
}

/// The rows of an operand's registers.
#[inline(always)]
fn rows(operand: Operand) -> Range<usize> {
    const FIRSTS: [usize; 4] = [0, FIRST_UNIFORM, FIRST_GENERAL, 0];
    let first = FIRSTS[operand.class().index()] + usize::from(operand.value as u8);
    first..first + usize::from(operand.width)
}

/// Loads and stores read their sources in order, so one need not wait for another to do that.
#[inline(always)]
fn is_access(inst: &Inst) -> bool {
    inst.row().has(Traits::LOADS | Traits::STORES)
}

/// Tells too whether there are asynchronous copies. A register's row has its next mention and write.
fn find_dues(insts: &[Inst], dues: &mut [Due], next: &mut [Due]) -> bool {
    let mut has_copies = false;
    for (position, (inst, due)) in insts.iter().zip(dues).enumerate().rev() {
        has_copies |= matches!(inst.op, Op::LDGDEPBAR | Op::DEPBAR);
        if inst.row().unit.is_variable() {
            let sources = inst.uses[..3].iter().flat_map(|it| rows(*it));
            due.sources = sources.fold(NEVER, |due, row| due.min(next[row].sources));
            due.result = rows(inst.defs[0]).fold(NEVER, |due, row| due.min(next[row].result));
        }
        let position = position as u32;
        for row in rows(inst.defs[0]) {
            next[row] = Due { result: position, sources: position };
        }
        inst.uses.iter().for_each(|it| rows(*it).for_each(|row| next[row].result = position));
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
        self.awaited = core::array::from_fn(|it| self.awaited[it].min(place.awaited[it]));
    }

    /// The scoreboards that `inst` must wait for.
    #[inline(always)]
    fn conflicts(&self, inst: &Inst) -> u8 {
        let mut waits = if inst.row().has(Traits::DRAINS) { self.held() } else { 0 };
        for source in &inst.uses {
            for register in rows(*source).map(|row| &self.registers[row]) {
                if register.has_writers != 0 {
                    waits |= later(&register.writers, &self.awaited);
                }
            }
        }
        for result in &inst.defs {
            for register in rows(*result).map(|row| &self.registers[row]) {
                if register.has_writers != 0 {
                    waits |= later(&register.writers, &self.awaited);
                }
                if register.has_readers > if is_access(inst) { READ_BY_ACCESS } else { 0 } {
                    waits |= later(&register.readers, &self.awaited);
                }
            }
        }
        waits
    }

    /// The first cycle at which the results of a fixed latency allow `inst`.
    #[inline(always)]
    fn earliest(&self, inst: &Inst) -> u32 {
        let (unit, mut earliest) = (inst.row().unit, 0);
        let mut after_write = |operand: Operand, register: &Register, is_guard: bool| {
            if register.written_at + timing::MATRIX > self.clock {
                let writer = register.writer.row().unit;
                let distance = match operand.class() {
                    GENERAL => timing::general(writer, unit),
                    UNIFORM => timing::uniform(writer, unit),
                    _ => timing::predicate(writer, inst, is_guard),
                };
                earliest = earliest.max(register.written_at + distance);
            }
        };
        for (index, source) in inst.uses.iter().enumerate() {
            for row in rows(*source) {
                after_write(*source, &self.registers[row], index == 3 && !inst.guard().is_none());
            }
        }
        let mut writable = 0;
        for result in &inst.defs {
            for register in rows(*result).map(|row| &self.registers[row]) {
                after_write(*result, register, false);
                let distance = timing::overwrite(register.reader.row().unit, unit);
                writable = writable.max(register.read_at + distance);
                if unit.is_variable() {
                    writable = writable.max(register.written_at + timing::OVERTAKING);
                }
            }
        }
        earliest.max(writable)
    }

    #[inline(always)]
    fn issue(&mut self, inst: &Inst, position: usize, due: Due) {
        let (row, jumps) = (inst.row(), matches!(inst.op, Op::BRA | Op::CALL | Op::RET));
        let mut earliest = self.earliest(inst);
        if jumps {
            earliest = earliest.max(self.settled_at.saturating_sub(LONGEST_STALL.into()));
        }
        let waits = self.conflicts(inst);
        let previous = &mut self.controls[self.previous];
        if row.unit == Unit::Branch {
            earliest = earliest.max(self.may_branch_at);
            previous.stall = previous.stall.max(timing::spacing(&self.insts[self.previous], inst));
        }
        if previous.holds() & waits != 0 {
            previous.stall = previous.stall.max(timing::SCOREBOARD);
        }
        previous.stall = previous.stall.max(earliest.saturating_sub(self.clock) as u8);
        self.clock += u32::from(previous.stall);
        if waits != 0 {
            (0..SCOREBOARDS)
                .filter(|it| waits >> it & 1 != 0)
                .for_each(|it| self.awaited[it] = NEVER);
        }

        let mut control = Control { waits, ..Control::stalling(row.stall) };
        if row.unit.is_variable() {
            self.hold(inst, position as u32 + 1, due, &mut control);
        } else if row.unit != Unit::Branch {
            self.note_fixed(inst);
        } else if inst.op == Op::MEMBAR_BLOCK {
            control.until_read = self.take(position as u32 + 1, position as u32 + 1, 1);
        } else if inst.op == Op::BSSY {
            self.may_branch_at = self.clock + timing::CONVERGENCE;
        } else if inst.op == Op::LDGDEPBAR {
            control.until_written = FOR_COPIES;
        }
        if jumps {
            control.stall = control.stall.max(self.settled_at.saturating_sub(self.clock) as u8);
        }
        (self.controls[position], self.previous) = (control, position);
        if inst.op == Op::BRA {
            self.branch(inst, position);
        }
        if matches!(inst.op, Op::BRA | Op::EXIT) && inst.guard().is_none() {
            self.awaited = [NEVER; SCOREBOARDS];
        }
    }

    #[inline(always)]
    fn note_fixed(&mut self, inst: &Inst) {
        for row in inst.uses.iter().flat_map(|it| rows(*it)) {
            let register = &mut self.registers[row];
            // A matrix product goes on reading after later instructions have.
            if register.reader != Op::HMMA || register.read_at + timing::MATRIX < self.clock {
                register.reader = inst.op;
            }
            register.read_at = self.clock;
        }
        for row in inst.defs.iter().flat_map(|it| rows(*it)) {
            (self.registers[row].written_at, self.registers[row].writer) = (self.clock, inst.op);
        }
        self.settled_at = self.settled_at.max(self.clock + timing::settled(inst));
    }

    /// Gives an instruction of a variable latency its scoreboards.
    #[inline(never)]
    fn hold(&mut self, inst: &Inst, mark: u32, due: Due, control: &mut Control) {
        let has_result = inst.defs[0].is_register();
        if has_result {
            let weight = if inst.row().unit == Unit::Global { 16 } else { 2 };
            control.until_written = self.take(mark, due.result, weight);
            for row in rows(inst.defs[0]) {
                self.registers[row].writers[usize::from(control.until_written)] = mark;
                self.registers[row].has_writers = 1;
            }
        }
        let late = inst.uses.iter().filter(|it| it.is_in(GENERAL));
        if late.clone().next().is_none() {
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
        let reader = if is_access(inst) { READ_BY_ACCESS } else { READ_BY_OTHER };
        for row in late.flat_map(|it| rows(*it)) {
            self.registers[row].readers[usize::from(scoreboard)] = mark;
            self.registers[row].has_readers |= reader;
        }
    }

    /// A free scoreboard, or else the one whose holders are needed at most nearly the same time.
    /// Whoever is needed first then waits for the other too.
    fn take(&mut self, mark: u32, due: u32, weight: u32) -> u8 {
        const FAR: u32 = 64;
        let first = if weight > 2 { FIRST_FOR_GLOBAL } else { self.first_scoreboard };
        let cost = |scoreboard: &usize| {
            let others = self.holders[*scoreboard];
            match due.checked_sub(others.due) {
                _ if self.awaited[*scoreboard] == NEVER => 0,
                Some(later) => 1 + later.min(FAR) * weight,
                None => 1 + (others.due - due).min(FAR) * others.weight,
            }
        };
        let chosen = (first..SCOREBOARDS).min_by_key(cost).unwrap_or(first);
        let holders = &mut self.holders[chosen];
        if self.awaited[chosen] == NEVER {
            self.awaited[chosen] = mark - 1;
            (holders.due, holders.weight) = (due, weight);
        }
        *holders =
            Holders { latest: mark, due: due.min(holders.due), weight: weight.max(holders.weight) };
        chosen as u8
    }

    fn branch(&mut self, inst: &Inst, position: usize) {
        let place = &mut self.labels[inst.label().index()];
        if place.position == NEVER {
            place.awaited = core::array::from_fn(|it| self.awaited[it].min(place.awaited[it]));
            return;
        }
        // The loop's code already waits for what was on its way before the loop.
        let head = place.position as usize;
        let latest = self.holders.map(|it| it.latest);
        let mut carried = self.held() & later(&latest, &[head as u32; SCOREBOARDS]);
        let mut previous = position;
        for (ahead, inst) in self.insts.iter().enumerate().skip(head) {
            if carried == 0 {
                break;
            }
            if inst.op == Op::LABEL {
                continue;
            }
            let is_last = matches!(inst.op, Op::BRA | Op::CALL) || ahead >= head + LONGEST_HEAD;
            let waits = if is_last { carried } else { carried & self.conflicts(inst) };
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
