//! What the opcode table says about each operation.

use crate::amdgpu::cdna::{TABLE, wave};
use bytemuck::{Pod, Zeroable};
use scopegen_core::AmdScheduleBarrierMask as Class;

/// A row of the opcode table. The constants, named as in AMD's manuals, are declared there.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Op(pub(in crate::amdgpu) u16);

impl Op {
    #[inline]
    pub(crate) fn row(self) -> &'static Row {
        TABLE.get(usize::from(self.0)).unwrap_or(&TABLE[0])
    }
}

impl core::fmt::Debug for Op {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(self.row().name)
    }
}

/// An instruction format. `Vop1`, `Vop2` and `Vopc` operations also have a long form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Encoding {
    /// Takes no room in the code.
    Pseudo,
    Sopp,
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Mfma,
    Ds,
    Global,
    Scratch,
    /// Writes back or invalidates a cache.
    Cache,
}

/// What belongs in an operand. Only floats take `NEG` and `ABS`, outside packed operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Absent,
    Target,
    /// A bit for each lane, in scalar registers.
    Mask,
    /// A scalar that a vector instruction moves to or from a lane, or that picks the lane.
    Lane,
    F16,
    F32,
    F64,
    /// Two f32, or a constant for the first.
    F32x2,
    B32,
    B64,
    B96,
    B128,
    B256,
}

impl Type {
    /// How many registers it takes.
    pub(crate) const fn width(self) -> u8 {
        match self {
            Self::Absent | Self::Target => 0,
            Self::Lane | Self::F16 | Self::F32 | Self::B32 => 1,
            Self::Mask => wave::MASK_WIDTH,
            Self::F64 | Self::F32x2 | Self::B64 => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
        }
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F32x2)
    }
}

bitflags::bitflags! {
    /// What an operation's encoding and operand types do not tell.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const SETS_SCC = 1;
        const READS_SCC = 1 << 1;
        const READS_VCC = 1 << 2;
        /// Every vector instruction has this without saying so.
        const READS_EXEC = 1 << 3;
        /// It reads the old mask too.
        const SETS_EXEC = 1 << 4;
        const LOADS = 1 << 5;
        const STORES = 1 << 6;
        const ATOMIC = Self::LOADS.bits() | Self::STORES.bits();
        /// The result is in the registers of the third source.
        const TIED = 1 << 7;
        /// The result shares no register with a source.
        const EARLY_CLOBBER = 1 << 8;
        /// It runs on the transcendental unit.
        const TRANS = 1 << 9;
        /// It issues at a quarter of the usual rate.
        const SLOW = 1 << 10;
        /// An integer operation that could saturate, for which LLVM's machine IR has an operand.
        const CLAMPS = 1 << 11;
        /// Its sources take `HIGH`.
        const SELECTS_HALVES = 1 << 12;
        /// A dot product. Its sources take no modifiers, and its result comes late.
        const DOT = 1 << 13;
    }
}

/// Everything about one operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    /// In capitals.
    pub(crate) name: &'static str,
    pub(crate) encoding: Encoding,
    /// Its number within the encoding.
    pub(crate) code: u16,
    pub(crate) defs: [Type; 2],
    pub(crate) uses: [Type; 3],
    pub(crate) traits: Traits,
    /// The operation that does the same with the first two sources exchanged, where that can give a
    /// short form.
    pub(crate) swapped: Option<Op>,
}

impl Row {
    #[inline]
    pub(crate) const fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// Whether it is vector arithmetic, matrix products included.
    #[inline]
    pub(crate) const fn is_valu(&self) -> bool {
        use Encoding::{Mfma, Vop1, Vop2, Vop3, Vop3p, Vopc};
        matches!(self.encoding, Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Mfma)
    }

    /// Whether it is scalar or vector arithmetic, and goes on to the next instruction.
    #[inline]
    pub(crate) const fn is_alu(&self) -> bool {
        use Encoding::{Sop1, Sop2, Sopc, Sopk};
        self.is_valu()
            || matches!(self.encoding, Sop2 | Sopk | Sopc)
            || (matches!(self.encoding, Sop1) && self.defs[0].width() > 0)
    }

    /// Whether it accesses global or scratch memory.
    #[inline]
    pub(crate) const fn is_vmem(&self) -> bool {
        matches!(self.encoding, Encoding::Global | Encoding::Scratch)
    }

    /// The classes it belongs to, without the umbrella flags. An atomic both reads and writes, and a
    /// permutation counts as an LDS read. Program flow, scalar loads and cache control have none.
    pub(crate) const fn class(&self) -> Class {
        let (read, write) = match self.encoding {
            Encoding::Pseudo | Encoding::Sopp | Encoding::Smem | Encoding::Cache => {
                return Class::NONE;
            }
            Encoding::Mfma => return Class::MFMA,
            Encoding::Ds => (Class::DS_READ, Class::DS_WRITE),
            Encoding::Global | Encoding::Scratch => (Class::VMEM_READ, Class::VMEM_WRITE),
            _ if self.has(Traits::TRANS) => return Class::TRANS,
            _ if self.is_valu() => return Class::VALU,
            _ => return Class::SALU,
        };
        match (self.has(Traits::LOADS), self.has(Traits::STORES)) {
            (true, true) => read.union(write),
            (false, true) => write,
            (_, false) => read,
        }
    }
}
