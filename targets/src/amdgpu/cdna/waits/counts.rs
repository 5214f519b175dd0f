//! The counters that a wait names, and their bits.

use bytemuck::{Pod, Zeroable};

/// How many accesses of each kind may still be in flight after an `s_waitcnt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(2))]
pub(crate) struct Wait {
    /// Global and scratch memory.
    pub(crate) vm: u8,
    /// LDS and scalar memory.
    pub(crate) lgkm: u8,
}

impl Wait {
    /// The largest counts, which wait for nothing.
    pub(crate) const NOTHING: Self = Self { vm: 63, lgkm: 15 };
    pub(crate) const ALL: Self = Self { vm: 0, lgkm: 0 };

    /// Leaves at most `count` vector memory accesses in flight.
    pub(crate) fn vm(count: u32) -> Self {
        Self { vm: count.min(Self::NOTHING.vm.into()) as u8, ..Self::NOTHING }
    }

    /// Leaves at most `count` LDS and scalar accesses in flight.
    pub(crate) fn lgkm(count: u32) -> Self {
        Self { lgkm: count.min(Self::NOTHING.lgkm.into()) as u8, ..Self::NOTHING }
    }

    #[inline]
    pub(crate) fn is_nothing(self) -> bool {
        bytemuck::cast::<_, u16>(self) == bytemuck::cast(Self::NOTHING)
    }

    /// Waits for what either does.
    pub(crate) fn and(self, other: Self) -> Self {
        Self { vm: self.vm.min(other.vm), lgkm: self.lgkm.min(other.lgkm) }
    }

    pub(crate) const fn to_bits(self) -> i32 {
        const NO_EXPORTS: i32 = 7 << 4;
        let (vm, lgkm) = (self.vm as i32, self.lgkm as i32);
        vm & 15 | NO_EXPORTS | lgkm << 8 | vm >> 4 << 14
    }

    pub(crate) const fn from_bits(bits: i32) -> Self {
        Self { vm: (bits & 15 | (bits >> 14 & 3) << 4) as u8, lgkm: (bits >> 8 & 15) as u8 }
    }
}
