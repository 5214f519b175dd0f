//! One instruction.

use super::{Encoding, Label, Op, Operand, Row, Traits};
use crate::amdgpu::cdna::Wait;
use crate::machine::Instruction;
use bytemuck::{Pod, Zeroable};
use scopegen_core::AmdScheduleBarrierMask;

/// An instruction. The table gives the operands of each opcode; the others are `NONE`.
///
/// | Encoding | `uses` | `immediate` |
/// |---|---|---|
/// | ALU | the sources, in the manual's order, with a carry or mask as the third | |
/// | `Sopp` | a branch's label | the 16 bits of others |
/// | `Smem` | base, and an offset register or `NONE` | bytes |
/// | `Ds` | address, value, second value | bytes |
/// | `Global` | address, value, `NONE`; or 32-bit unsigned offset, value, scalar base | bytes, signed |
/// | `Scratch` | vector offset or `NONE`, value, scalar offset or `NONE` | bytes |
///
/// A load's value is `NONE`. `GLOBAL_ATOMIC_CMPSWAP` takes one tuple, of the new value and then the
/// expected one; `DS_CMPST` takes the expected value and then the new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) flags: Flags,
    pub(crate) immediate: i32,
    /// The result, and a carry or other second result.
    pub(crate) defs: [Operand; 2],
    pub(crate) uses: [Operand; 3],
    /// For [line information](crate::lines).
    pub(crate) origin: u32,
}

const _: () = assert!(size_of::<Inst>() == 52);

/// The single bits of an [`Inst`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flags(u16);

bitflags::bitflags! {
    impl Flags: u16 {
        /// How an access treats the caches. Each generation names these bits.
        const CACHE = 0b111;
        /// Set by shrinking: a vector operation in its 32-bit form.
        const SHORT = 1 << 3;
        /// For the scheduler: no other memory access may cross this one.
        const ORDERED = 1 << 4;
        /// For the scheduler: nothing writes the memory that this reads.
        const INVARIANT = 1 << 5;
    }
}

impl Inst {
    /// `Inst::new(Op::V_ADD_F32, [sum], [a, b])`.
    #[inline]
    pub(crate) fn new<const DEFS: usize, const USES: usize>(
        op: Op,
        defs: [Operand; DEFS],
        uses: [Operand; USES],
    ) -> Self {
        const { assert!(DEFS <= 2 && USES <= 3) };
        let mut inst = Self { op, ..Self::zeroed() };
        inst.defs[..DEFS].copy_from_slice(&defs);
        inst.uses[..USES].copy_from_slice(&uses);
        inst
    }

    #[inline]
    pub(crate) const fn with_immediate(self, immediate: i32) -> Self {
        Self { immediate, ..self }
    }

    #[inline]
    pub(crate) const fn with_flags(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// Marks the place of `label`.
    pub(crate) fn label(label: Label) -> Self {
        Self::branch(Op::LABEL, label)
    }

    pub(crate) fn branch(op: Op, target: Label) -> Self {
        Self::new(op, [], [Operand::label(target)])
    }

    /// A wait that the late passes keep, though they may merge it with a neighbour.
    pub(crate) fn wait(wait: Wait) -> Self {
        Self::new(Op::S_WAITCNT, [], []).with_immediate(wait.to_bits())
    }

    /// The mask is its immediate.
    pub(crate) fn schedule_barrier(mask: AmdScheduleBarrierMask) -> Self {
        Self::new(Op::SCHEDULE_BARRIER, [], []).with_immediate(mask.bits() as i32)
    }

    /// The mask is its immediate, and the others are literals.
    pub(crate) fn schedule_group_barrier(
        mask: AmdScheduleBarrierMask,
        size: u32,
        sync_id: u32,
    ) -> Self {
        Self::new(Op::SCHEDULE_GROUP_BARRIER, [], [size, sync_id].map(Operand::literal))
            .with_immediate(mask.bits() as i32)
    }

    #[inline]
    pub(crate) fn row(&self) -> &'static Row {
        self.op.row()
    }

    /// Where it may jump.
    #[inline]
    pub(crate) fn target(&self) -> Option<Label> {
        (self.uses[0].kind == super::Kind::LABEL && self.op != Op::LABEL)
            .then_some(Label(self.uses[0].value))
    }

    /// The label that it marks.
    #[inline]
    pub(crate) fn marks(&self) -> Option<Label> {
        (self.op == Op::LABEL).then_some(Label(self.uses[0].value))
    }

    /// Whether the next instruction can run after it.
    #[inline]
    pub(crate) fn falls_through(&self) -> bool {
        !matches!(self.op, Op::S_BRANCH | Op::S_ENDPGM | Op::S_SETPC_B64)
    }

    /// The registers it writes, implicit ones last.
    #[inline]
    pub(crate) fn writes(&self) -> impl Iterator<Item = Operand> + use<> {
        let row = self.row();
        let implied = |traits, register| if row.has(traits) { register } else { Operand::NONE };
        let [result, carry] = self.defs;
        let exec = implied(Traits::SETS_EXEC, Operand::EXEC);
        [result, carry, exec, implied(Traits::SETS_SCC, Operand::SCC)]
            .into_iter()
            .filter(|operand| operand.is_register())
    }

    /// The registers it reads, implicit ones last.
    #[inline]
    pub(crate) fn reads(&self) -> impl Iterator<Item = Operand> + use<> {
        let row = self.row();
        let masked = row.encoding >= Encoding::Vop1
            || row.traits.intersects(Traits::READS_EXEC | Traits::SETS_EXEC);
        let condition = match () {
            () if row.has(Traits::READS_SCC) => Operand::SCC,
            () if row.has(Traits::READS_VCC) => Operand::VCC,
            () => Operand::NONE,
        };
        let [a, b, c] = self.uses;
        [a, b, c, condition, if masked { Operand::EXEC } else { Operand::NONE }]
            .into_iter()
            .filter(|operand| operand.is_register())
    }

    /// The same operation with its first two sources exchanged, if there is one.
    #[inline]
    pub(crate) fn swapped(&self) -> Option<Self> {
        let [a, b, c] = self.uses;
        Some(Self { op: self.row().swapped?, uses: [b, a, c], ..*self })
    }
}

impl Instruction for Inst {
    const DEFS: usize = 2;
    const USES: usize = 3;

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
        (self.uses[0].kind == super::Kind::LABEL).then_some(Label(self.uses[0].value))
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
