//! An instruction and its operands, before and after allocation.

use super::{Op, Row, Traits};
use crate::lines::NO_ORIGIN;
use crate::machine::{Class, Instruction, Kind, Label, Operand};
use bytemuck::{Pod, Zeroable};

pub(crate) const PREDICATE: Class = Class(0);
/// A warp has one of each, whichever of its lanes are running.
pub(crate) const UNIFORM: Class = Class(1);
pub(crate) const GENERAL: Class = Class(2);

pub(crate) const NONE: Operand = Operand::NONE;
/// The register that reads as zero.
pub(crate) const ZERO: Operand = Operand::new(Kind::INLINE, 0, 0);
/// The predicate that always holds.
pub(crate) const TRUE: Operand = Operand::new(Kind::INLINE, 1, 0);
/// Every global access names this pair, which lies past those that are allocated.
pub(crate) const DESCRIPTOR: Operand = Operand::physical(UNIFORM, 60, 2);
/// Hopper's units take their operands in uniform registers. A kernel that has them keeps these for that, and fills
/// them just before each use. So they serve a split warp too.
pub(crate) const STAGE: Operand = Operand::physical(UNIFORM, 48, 11);
/// The one uniform predicate that we use. It is timed as if it were the register after those.
pub(crate) const UNIFORM_FLAG: Operand = STAGE.part(STAGE.width, 1);

/// In a group product's immediate, above a bit for each factor that is transposed.
pub(crate) const ENDS_GROUP: u32 = 4;

/// An operand's modifiers. A predicate, and a source of a sum with a carry, is inverted by `NEGATED`.
pub(crate) const NEGATED: u8 = 1;
pub(crate) const ABSOLUTE: u8 = 2;
/// One 16-bit half stands for both.
pub(crate) const LOW_HALF: u8 = 8;
pub(crate) const HIGH_HALF: u8 = 12;
/// Of a matrix product's first factor: it is [kept](crate::sass::reuse) for the next.
pub(crate) const REUSED: u8 = 16;

#[inline]
pub(crate) const fn literal(bits: u32) -> Operand {
    if bits == 0 { ZERO } else { Operand::new(Kind::LITERAL, bits, 0) }
}

#[inline]
pub(crate) const fn single(number: f32) -> Operand {
    literal(number.to_bits())
}

/// An instruction carries only the upper word of an f64.
#[inline]
pub(crate) const fn double(number: f64) -> Operand {
    literal((number.to_bits() >> 32) as u32)
}

/// The bits of a constant.
#[inline]
pub(crate) const fn known(operand: Operand) -> Option<u32> {
    if operand.is_constant() { Some(operand.value) } else { None }
}

/// Of a register or a predicate.
#[inline]
pub(crate) const fn negated(operand: Operand) -> Operand {
    operand.with_modifiers(operand.modifiers ^ NEGATED)
}

const THREAD_COUNT_BITS: u32 = 12;

/// A [`Row`] with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    /// The value of each of the row's suffixes.
    pub(crate) choices: [u8; 3],
    /// An offset, a truth table or another number that the row names.
    pub(crate) immediate: u32,
    pub(crate) defs: [Operand; 2],
    /// The sources A, B and C, and a predicate. That is the guard, unless the row reads it otherwise.
    pub(crate) uses: [Operand; 4],
    /// For [line information](crate::lines).
    pub(crate) origin: u32,
}

impl Inst {
    #[inline(always)]
    pub(crate) const fn new(op: Op, result: Operand, [a, b, c]: [Operand; 3]) -> Self {
        let (defs, uses) = ([result, NONE], [a, b, c, NONE]);
        Self { op, choices: [0; 3], immediate: 0, defs, uses, origin: NO_ORIGIN }
    }

    #[inline(always)]
    pub(crate) const fn bare(op: Op) -> Self {
        Self::new(op, NONE, [NONE; 3])
    }

    /// An operation with one source, which the machine takes as B.
    #[inline(always)]
    pub(crate) const fn unary(op: Op, result: Operand, source: Operand) -> Self {
        Self::new(op, result, [NONE, source, NONE])
    }

    #[inline(always)]
    pub(crate) const fn labelled(op: Op, label: Label) -> Self {
        Self::new(op, NONE, [Operand::label(label), NONE, NONE])
    }

    #[inline(always)]
    pub(crate) const fn choosing<const N: usize>(mut self, choices: [u8; N]) -> Self {
        self.choices.split_at_mut(N).0.copy_from_slice(&choices);
        self
    }

    #[inline(always)]
    pub(crate) const fn with_immediate(self, immediate: u32) -> Self {
        Self { immediate, ..self }
    }

    #[inline(always)]
    pub(crate) const fn with_predicate(mut self, predicate: Operand) -> Self {
        self.uses[3] = predicate;
        self
    }

    /// With a predicate as its second result.
    #[inline(always)]
    pub(crate) const fn setting(mut self, flag: Operand) -> Self {
        self.defs[1] = flag;
        self
    }

    #[inline(always)]
    pub(crate) fn row(&self) -> &'static Row {
        self.op.row()
    }

    /// [`Op::BAR_WAIT`] or [`Op::BAR_ARRIVE`], whose fields are neighbours.
    pub(crate) const fn at_barrier(op: Op, [number, threads]: [u32; 2]) -> Self {
        Self::bare(op).with_immediate(number << THREAD_COUNT_BITS | threads)
    }

    /// The number and the threads of the block's barrier that it arrives at, if any.
    pub(crate) fn barrier(&self) -> Option<[u32; 2]> {
        matches!(self.op, Op::BAR | Op::BAR_WAIT | Op::BAR_ARRIVE).then_some([
            self.immediate >> THREAD_COUNT_BITS,
            self.immediate % (1 << THREAD_COUNT_BITS),
        ])
    }

    /// Whether it is there only for the scheduler or the allocator, which leave it in the code.
    pub(crate) fn is_mark(&self) -> bool {
        matches!(self.op, Op::PIN | Op::SCHEDULE_BARRIER | Op::SCHEDULE_GROUP)
    }

    /// The predicate that it runs under, if any.
    #[inline(always)]
    pub(crate) fn guard(&self) -> Operand {
        if self.uses[3].is_none() || self.row().has(Traits::READS_PREDICATE) {
            return NONE;
        }
        self.uses[3]
    }

    #[inline(always)]
    pub(crate) const fn label(&self) -> Label {
        Label(self.uses[0].value)
    }
}

impl Instruction for Inst {
    const DEFS: usize = 2;
    const USES: usize = 4;

    #[inline(always)]
    fn defs(&self) -> &[Operand] {
        &self.defs
    }

    #[inline(always)]
    fn uses(&self) -> &[Operand] {
        &self.uses
    }

    #[inline(always)]
    fn operands_mut(&mut self) -> (&mut [Operand], &mut [Operand]) {
        (&mut self.defs, &mut self.uses)
    }

    #[inline(always)]
    fn named_label(&self) -> Option<Label> {
        matches!(self.op, Op::LABEL | Op::BRA).then(|| self.label())
    }

    #[inline(always)]
    fn is_label(&self) -> bool {
        self.op == Op::LABEL
    }

    #[inline(always)]
    fn is_copy(&self) -> bool {
        self.op == Op::COPY
    }

    #[inline(always)]
    fn is_undefined(&self) -> bool {
        self.op == Op::UNDEFINED
    }
}
