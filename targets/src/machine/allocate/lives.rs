//! When each part of each virtual register holds a value.

use super::MOST_INPUTS;
use super::loops::Loops;
use crate::machine::{Class, Instruction, Operand};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::arena::Arena;

/// A moment in the code. The instruction at position `p` has read its sources by `2p + 1`, which is
/// when it starts to write, and has finished by `2p + 2`.
pub(super) type Point = u32;

pub(super) const NEVER: Point = u32::MAX;

/// The part of a virtual register that one physical register holds. The parts of a register
/// are neighbours in the table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Strand {
    /// When its register is first mentioned.
    pub(super) born: Point,
    /// Its life is `start..end`, and starts `NEVER` if nothing writes it. That of a root covers all
    /// that share with it.
    pub(super) start: Point,
    pub(super) end: Point,
    /// The first of its writes that coalescing has not passed.
    pub(super) next_write: u32,
    pub(super) last_write: u32,
    /// The end of its latest mention, whatever loop that is in.
    pub(super) mentioned: Point,
    /// What spilling it would cost, once that is asked.
    pub(super) cost: u32,
    /// Until when the others that share with it need what they hold.
    pub(super) shared_until: Point,
    /// Of a root: a stretch of its life in which no lane needs it, as between a variable's last read on a trip
    /// and the making of its next value.
    pub(super) hole: [Point; 2],
    /// A strand whose place it shares, or itself if it is a root.
    pub(super) parent: u32,
    /// Its physical register, or else where it is kept.
    pub(super) place: u32,
    /// Which part of its register it is.
    pub(super) index: u8,
    pub(super) width: u8,
    /// Bounds the length of the chains of parents that end here.
    pub(super) rank: u8,
    pub(super) marks: u8,
}

impl Strand {
    /// Above the class: some instruction has a shorter form if this is the favourite.
    pub(super) const WANTS_FAVOURITE: u8 = Class::MOST as u8;
    /// It is never spilled, and never lends its register.
    pub(super) const PINNED: u8 = 2 * Self::WANTS_FAVOURITE;

    /// Flags a place that is a home.
    pub(super) const SPILLED: u32 = 1 << 31;
    pub(super) const UNPLACED: u32 = Self::SPILLED - 1;
    pub(super) const AWAITS_HOME: u32 = u32::MAX;
    /// The place of a spilled constant, which is made again wherever it is needed.
    pub(super) const REMADE: u32 = u32::MAX - 1;

    #[inline]
    pub(super) const fn class(&self) -> Class {
        Class(self.marks % Self::WANTS_FAVOURITE)
    }

    #[inline]
    pub(super) const fn is_spilled(&self) -> bool {
        self.place >= Self::SPILLED
    }

    /// The strands of the register that `strand` is a part of.
    #[inline]
    pub(super) fn tuple(strands: &[Self], strand: usize) -> Range<usize> {
        let head = strand - usize::from(strands[strand].index);
        head..head + usize::from(strands[strand].width)
    }

    /// From the first start to the last end.
    pub(super) fn span(tuple: &[Self]) -> Range<Point> {
        let (start, end) = tuple
            .iter()
            .fold((NEVER, 0), |(start, end), it| (it.start.min(start), it.end.max(end)));
        start..end
    }
}

/// A link in the list of a strand's writes. Every list ends at link 0, which never happens.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Write {
    pub(super) at: Point,
    pub(super) next: u32,
    pub(super) strand: u32,
}

/// One strand's share of a copy within a class.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Move {
    pub(super) to: u32,
    pub(super) from: u32,
    pub(super) write: u32,
    /// Since when nothing needs `to` in the lanes that this writes.
    pub(super) idle_since: Point,
}

/// How many rows the tables need.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) registers: usize,
    pub(super) labels: usize,
    /// Strands written, and strands copied, each counted every time.
    pub(super) written: usize,
    pub(super) copied: usize,
    /// The instructions that are no copy to a virtual register. Only those can write the favourite.
    pub(super) others: usize,
}

impl Extent {
    pub(super) fn of(insts: &[impl Instruction], registers: u32, labels: u32) -> Self {
        let (registers, labels) = (registers as usize, labels as usize);
        let (mut written, mut copied, mut others) = (0, 0, insts.len());
        for inst in insts {
            written += inst.defs().iter().map(|result| usize::from(result.width)).sum::<usize>();
            if inst.is_copy() && inst.defs()[0].is_virtual() {
                (copied, others) = (copied + usize::from(inst.defs()[0].width), others - 1);
            }
        }
        Self { registers, labels, written, copied, others }
    }

    /// The bytes of all tables.
    pub(super) fn workspace(self) -> usize {
        let tables = [
            (1, Arena::OVERHEAD + Loops::PER_LABEL + size_of::<Write>()),
            (self.registers, size_of::<u32>()),
            (self.labels, Loops::PER_LABEL),
            (self.written, size_of::<Strand>() + size_of::<Write>()),
            (self.copied, size_of::<Move>()),
            (self.others, size_of::<[Point; 2]>()),
        ];
        tables
            .into_iter()
            .fold(0, |sum, (rows, size)| sum.saturating_add(rows.saturating_mul(size)))
    }
}

/// What the code does with its registers.
pub(super) struct Lives<'w> {
    /// For each virtual register, its first strand.
    pub(super) first_strands: &'w mut [u32],
    /// In order of birth.
    pub(super) strands: &'w mut [Strand],
    pub(super) writes: &'w mut [Write],
    pub(super) moves: &'w mut [Move],
    /// When the code itself keeps something in the favourite, in order.
    pub(super) favourite: &'w mut [[Point; 2]],
    /// Until when the inputs are read.
    pub(super) inputs: [[Point; MOST_INPUTS]; Class::MOST],
    pub(super) has_pins: bool,
}

impl Lives<'_> {
    /// The first strand of a virtual operand.
    #[inline]
    pub(super) fn strand(&self, operand: Operand) -> usize {
        self.first_strands[operand.value as usize] as usize + usize::from(operand.first)
    }

    /// The strands that a virtual operand shares with, after coalescing.
    #[inline]
    pub(super) fn roots(&self, operand: Operand) -> Range<usize> {
        let first = self.strands[self.strand(operand)].parent as usize;
        first..first + usize::from(operand.width)
    }

    /// Whether it is a copy whose two sides share their registers.
    #[inline]
    pub(super) fn is_coalesced(&self, inst: &impl Instruction) -> bool {
        let (to, from) = (inst.defs()[0], inst.uses()[0]);
        inst.is_copy() && to.is_virtual() && from.is_virtual() && self.roots(to) == self.roots(from)
    }
}
