//! Finds when each 32-bit part of each virtual register holds a value.

use crate::amdgpu::machine::{Encoding, Inst, Kind, Op, Operand, Traits, Type};
use bytemuck::{Pod, Zeroable};
use scopegen_core::arena::Arena;
use scopegen_core::{Error, ErrorKind};

/// A moment in the code. The instruction at position `p` has read its sources by `2p + 1`, which is
/// when it starts to write, and has finished by `2p + 2`.
pub(super) type Point = u32;

pub(super) const NEVER: Point = u32::MAX;

/// No more scalar registers than this hold a wave's inputs.
pub(super) const SCALAR_INPUTS: usize = 5;

/// One 32-bit part of a virtual register. The parts of a register are neighbours in the table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Cell {
    /// The position of its register's first mention.
    born: u32,
    /// Its life is `start..end`, and that of a root covers all that share with it.
    pub(super) start: Point,
    pub(super) end: Point,
    /// The first of its writes that coalescing has not passed.
    pub(super) next_write: u32,
    last_write: u32,
    /// The end of its latest mention, whatever loop that is in.
    mentioned: Point,
    /// Until when the others that share with it need what they hold.
    pub(super) shared_until: Point,
    /// A cell whose place it shares, or itself if it is a root.
    pub(super) parent: u32,
    /// Its physical register or spill slot.
    pub(super) place: u32,
    /// Which part of its register it is.
    pub(super) index: u8,
    pub(super) width: u8,
    /// Bounds the length of the chains of parents that end here.
    pub(super) rank: u8,
    pub(super) marks: u8,
}

impl Cell {
    pub(super) const VECTOR: u8 = 1;
    /// Some instruction has a shorter form if this is `vcc`.
    pub(super) const WANTS_VCC: u8 = 2;

    pub(super) const fn is_vector(&self) -> bool {
        self.marks & Self::VECTOR != 0
    }
}

/// A link in the list of a cell's writes. Every list ends at link 0, which never happens.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Write {
    pub(super) at: Point,
    pub(super) next: u32,
    pub(super) cell: u32,
}

/// One cell's share of a `COPY` within a file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Move {
    pub(super) to: u32,
    pub(super) from: u32,
    pub(super) write: u32,
    /// Since when nothing needs `to` in the lanes that this writes.
    pub(super) idle_since: Point,
}

/// A label, which heads a loop if `end` is not 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Loop {
    start: Point,
    end: Point,
    outer: u32,
}

/// How many rows the tables need.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) registers: usize,
    pub(super) labels: usize,
    /// Cells written, and cells copied, each counted every time.
    pub(super) written: usize,
    pub(super) copied: usize,
    /// Instructions that may write `vcc`.
    pub(super) vcc: usize,
}

impl Extent {
    pub(super) fn of(insts: &[Inst], registers: u32, labels: u32) -> Self {
        let (registers, labels) = (registers as usize, labels as usize);
        let (mut written, mut copied) = (0, 0);
        for inst in insts {
            let width = usize::from(inst.defs[0].width);
            written += width + usize::from(inst.defs[1].width);
            copied += if inst.op == Op::COPY { width } else { 0 };
        }
        Self { registers, labels, written, copied, vcc: insts.len() }
    }

    /// Spill slots, with room to align each register's.
    pub(super) const fn slots(self) -> usize {
        self.written.saturating_mul(3)
    }

    /// The bytes of all tables.
    pub(super) fn workspace(self) -> usize {
        let tables = [
            (1, Arena::OVERHEAD + size_of::<Loop>() + size_of::<Write>()),
            (self.registers, size_of::<u32>()),
            (self.labels, size_of::<Loop>()),
            (self.written, size_of::<Cell>() + size_of::<Write>()),
            (self.copied, size_of::<Move>()),
            (self.vcc, size_of::<[Point; 2]>()),
            (self.slots(), size_of::<Point>()),
        ];
        tables
            .into_iter()
            .fold(0, |sum, (rows, size)| sum.saturating_add(rows.saturating_mul(size)))
    }
}

/// What the code does with its registers.
pub(super) struct Lives<'w> {
    /// For each virtual register, its first cell.
    first_cells: &'w mut [u32],
    /// In order of birth.
    pub(super) cells: &'w mut [Cell],
    pub(super) writes: &'w mut [Write],
    pub(super) moves: &'w mut [Move],
    /// When the code itself keeps something in `vcc`, in order.
    pub(super) vcc: &'w mut [[Point; 2]],
    /// Until when the inputs are read.
    pub(super) scalar_inputs: [Point; SCALAR_INPUTS],
    pub(super) vector_input: Point,
}

const UNBORN: u32 = u32::MAX;

impl<'w> Lives<'w> {
    pub(super) fn find(
        insts: &[Inst],
        extent: Extent,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let lives = Self {
            first_cells: arena.take(extent.registers)?,
            cells: arena.take(extent.written)?,
            writes: arena.take(extent.written + 1)?,
            moves: arena.take(extent.copied)?,
            vcc: arena.take(extent.vcc)?,
            scalar_inputs: [0; SCALAR_INPUTS],
            vector_input: 0,
        };
        lives.first_cells.fill(UNBORN);
        lives.writes[0] = Write { at: NEVER, next: 0, cell: 0 };
        let loops = arena.take(extent.labels + 1)?;
        find_loops(insts, loops);
        let (innermost, straight_since) = (loops[extent.labels], 0);
        let mut scan = Scan {
            lives,
            loops,
            innermost,
            innermost_label: extent.labels as u32,
            straight_since,
            cells: 0,
            writes: 1,
            moves: 0,
            vcc: 0,
        };
        for (position, inst) in (0..).zip(insts) {
            scan.step(position, inst)
                .ok_or(ErrorKind::Invalid("a machine register is used before it is defined"))?;
        }
        let Scan { lives, cells, writes, moves, vcc, .. } = scan;
        Ok(Self {
            cells: &mut lives.cells[..cells as usize],
            writes: &mut lives.writes[..writes as usize],
            moves: &mut lives.moves[..moves],
            vcc: &mut lives.vcc[..vcc],
            ..lives
        })
    }

    /// The first cell of a virtual operand.
    #[inline]
    pub(super) fn cell(&self, operand: Operand) -> usize {
        self.first_cells[operand.value as usize] as usize + usize::from(operand.first)
    }
}

/// The last row stands for the whole code.
fn find_loops(insts: &[Inst], loops: &mut [Loop]) {
    loops.fill(Loop { start: NEVER, end: 0, outer: 0 });
    if let [_, .., whole] | [whole] = loops {
        *whole = Loop { start: 0, end: NEVER, outer: 0 };
    }
    for (position, inst) in (0..).zip(insts).filter(|(_, inst)| inst.uses[0].kind == Kind::LABEL) {
        let label = &mut loops[inst.uses[0].value as usize];
        if inst.op == Op::LABEL {
            label.start = 2 * position;
        } else if label.start != NEVER {
            label.end = 2 * position + 2;
        }
    }
}

struct Scan<'w> {
    lives: Lives<'w>,
    loops: &'w mut [Loop],
    innermost: Loop,
    innermost_label: u32,
    /// Since when the same lanes have run every instruction.
    straight_since: Point,
    /// The rows in use.
    cells: u32,
    writes: u32,
    moves: usize,
    vcc: usize,
}

impl Scan<'_> {
    /// `None` if the instruction breaks the rule about first mentions.
    #[inline]
    fn step(&mut self, position: u32, inst: &Inst) -> Option<()> {
        let (row, now) = (inst.row(), 2 * position + 1);
        if inst.uses[0].kind == Kind::LABEL {
            self.pass_label_or_branch(inst, now);
        }
        let late = |traits| now + u32::from(row.traits.intersects(traits));
        let [a, b, c] = inst.uses;
        self.read(a, now, late(Traits::EARLY_CLOBBER | Traits::TIED))?;
        self.read(b, now, late(Traits::EARLY_CLOBBER | Traits::TIED))?;
        self.read(c, now, late(Traits::EARLY_CLOBBER))?;
        if row.has(Traits::READS_VCC) {
            self.read(Operand::VCC, now, now + 1)?;
        }
        let [result, carry] = inst.defs;
        self.write(inst, result, position)?;
        self.write(inst, carry, position)?;

        if row.encoding == Encoding::Vopc || (inst.op == Op::COPY && a == Operand::VCC) {
            self.want_vcc(result);
        } else if inst.op == Op::COPY && result == Operand::VCC {
            self.want_vcc(a);
        } else if row.encoding == Encoding::Vop2 {
            self.want_vcc(carry);
            self.want_vcc(if row.uses[2] == Type::Mask { c } else { Operand::NONE });
        }
        if row.has(Traits::SETS_EXEC) || inst.op == Op::V_WRITELANE_B32 {
            self.straight_since = now + 1;
        }
        Some(())
    }

    fn pass_label_or_branch(&mut self, inst: &Inst, now: Point) {
        self.straight_since = now + 1;
        let label = inst.uses[0].value;
        if inst.op == Op::LABEL && self.loops[label as usize].end != 0 {
            self.loops[label as usize].outer = self.innermost_label;
            self.innermost_label = label;
        }
        while self.loops[self.innermost_label as usize].end <= now + 1 {
            self.innermost_label = self.loops[self.innermost_label as usize].outer;
        }
        self.innermost = self.loops[self.innermost_label as usize];
    }

    /// `start..end`, widened to the outermost open loop that began after position `born`.
    #[inline]
    fn span(&self, born: u32, start: Point, end: Point) -> (Point, Point) {
        let (mut span, mut open) = ((start, end), &self.innermost);
        while open.start > 2 * born {
            span = (open.start, open.end);
            open = &self.loops[open.outer as usize];
        }
        span
    }

    /// The cells of a virtual operand whose register has been mentioned.
    #[inline]
    fn cells_of(&self, operand: Operand) -> Option<(core::ops::Range<usize>, u32)> {
        let first = *self.lives.first_cells.get(operand.value as usize)? as usize;
        let whole = self.lives.cells.get(first)?;
        let start = first + usize::from(operand.first);
        (operand.first + operand.width <= whole.width)
            .then_some((start..start + usize::from(operand.width), whole.born))
    }

    #[inline(always)]
    fn read(&mut self, operand: Operand, now: Point, until: Point) -> Option<()> {
        if operand.is_virtual() {
            let (cells, born) = self.cells_of(operand)?;
            let (start, end) = self.span(born, now - 1, until);
            for cell in &mut self.lives.cells[cells] {
                cell.start = cell.start.min(start);
                cell.end = cell.end.max(end);
                cell.mentioned = cell.mentioned.max(until);
            }
        } else if operand.is_register() {
            self.read_physical(operand, until);
        }
        Some(())
    }

    fn read_physical(&mut self, operand: Operand, until: Point) {
        if operand.overlaps(Operand::VCC) {
            if let Some([_, end]) = self.lives.vcc[..self.vcc].last_mut() {
                *end = until.max(*end);
            }
            return;
        }
        let (_, end) = self.span(0, 0, until);
        let inputs = match operand.kind {
            Kind::VGPR => core::slice::from_mut(&mut self.lives.vector_input),
            _ => &mut self.lives.scalar_inputs,
        };
        for input in inputs.iter_mut().skip(operand.value as usize).take(operand.width.into()) {
            *input = end.max(*input);
        }
    }

    #[inline(always)]
    fn write(&mut self, inst: &Inst, operand: Operand, position: u32) -> Option<()> {
        let now = 2 * position + 1;
        if !operand.is_virtual() {
            if operand.is_register() {
                self.write_physical(operand, now);
            }
            return Some(());
        }
        if *self.lives.first_cells.get(operand.value as usize)? == UNBORN {
            self.declare(operand, position);
        }
        if inst.op == Op::UNDEFINED {
            return Some(());
        }
        let (cells, born) = self.cells_of(operand)?;
        let (start, end) = self.span(born, now, now + 1);
        let is_move = inst.op == Op::COPY && inst.uses[0].kind == operand.kind;
        let sources = if is_move { self.lives.cell(inst.uses[0]) as u32 } else { 0 };
        for (from, to) in (sources..).zip(cells) {
            let (cell, write) = (&mut self.lives.cells[to], self.writes);
            cell.start = cell.start.min(start);
            cell.end = cell.end.max(end);
            if is_move {
                let is_first = cell.start == now;
                let idle_since = if is_first { 0 } else { cell.mentioned.max(self.straight_since) };
                self.lives.moves[self.moves] = Move { to: to as u32, from, write, idle_since };
                self.moves += 1;
            }
            cell.mentioned = now + 1;
            match core::mem::replace(&mut cell.last_write, write) {
                0 => cell.next_write = write,
                last => self.lives.writes[last as usize].next = write,
            }
            self.lives.writes[write as usize] = Write { at: now, next: 0, cell: to as u32 };
            self.writes += 1;
        }
        Some(())
    }

    fn write_physical(&mut self, operand: Operand, now: Point) {
        if operand.overlaps(Operand::EXEC) {
            self.straight_since = now + 1;
        } else if operand.overlaps(Operand::VCC) {
            // A write to one half keeps the other.
            match self.lives.vcc[..self.vcc].last_mut() {
                Some([_, end]) if operand.width == 1 => *end = now + 1,
                _ => {
                    self.lives.vcc[self.vcc] = [now, now + 1];
                    self.vcc += 1;
                }
            }
        }
    }

    #[inline]
    fn declare(&mut self, whole: Operand, born: u32) {
        self.lives.first_cells[whole.value as usize] = self.cells;
        let marks = if whole.is_vgpr() { Cell::VECTOR } else { 0 };
        for index in 0..whole.width {
            let (start, parent, width) = (NEVER, self.cells, whole.width);
            self.lives.cells[parent as usize] =
                Cell { born, start, parent, index, width, marks, ..Cell::zeroed() };
            self.cells += 1;
        }
    }

    #[inline]
    fn want_vcc(&mut self, mask: Operand) {
        if mask.is_virtual() {
            let cell = self.lives.cell(mask);
            self.lives.cells[cell].marks |= Cell::WANTS_VCC;
        }
    }
}
