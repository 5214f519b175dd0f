use crate::UnknownValue;
use core::{fmt, str::FromStr};

bitflags::bitflags! {
    /// The classes of instruction that may cross a scheduling barrier. The names are AMD's, and serve for sm_90 too.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AmdScheduleBarrierMask: u32 {
        /// Nothing.
        const NONE = 0;
        /// Every instruction without a memory access or side effect.
        const ALL_ALU = 1;
        /// Vector arithmetic.
        const VALU = 2;
        /// Scalar arithmetic.
        const SALU = 4;
        /// Matrix instructions, MFMA and WMMA.
        const MFMA = 8;
        /// Vector memory reads and writes.
        const ALL_VMEM = 16;
        /// Vector memory reads.
        const VMEM_READ = 32;
        /// Vector memory writes.
        const VMEM_WRITE = 64;
        /// LDS reads and writes.
        const ALL_DS = 128;
        /// LDS reads.
        const DS_READ = 256;
        /// LDS writes.
        const DS_WRITE = 512;
        /// Transcendental instructions.
        const TRANS = 1024;
    }
}

const UNKNOWN: UnknownValue = UnknownValue("schedule barrier mask");

impl AmdScheduleBarrierMask {
    /// The mask with each umbrella flag joined by the classes it covers.
    #[must_use]
    pub const fn expanded(self) -> Self {
        let mut mask = self;
        if self.contains(Self::ALL_ALU) {
            mask = mask.union(Self::VALU).union(Self::SALU).union(Self::MFMA).union(Self::TRANS);
        }
        if self.contains(Self::ALL_VMEM) {
            mask = mask.union(Self::VMEM_READ).union(Self::VMEM_WRITE);
        }
        if self.contains(Self::ALL_DS) {
            mask = mask.union(Self::DS_READ).union(Self::DS_WRITE);
        }
        mask
    }
}

impl fmt::Display for AmdScheduleBarrierMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.write_str("NONE") } else { bitflags::parser::to_writer(self, f) }
    }
}

impl FromStr for AmdScheduleBarrierMask {
    type Err = UnknownValue;

    fn from_str(text: &str) -> Result<Self, UnknownValue> {
        text.split('|').try_fold(Self::NONE, |mask, name| {
            Self::from_name(name.trim()).map(|flag| mask | flag).ok_or(UNKNOWN)
        })
    }
}

impl TryFrom<u32> for AmdScheduleBarrierMask {
    type Error = UnknownValue;

    fn try_from(bits: u32) -> Result<Self, UnknownValue> {
        Self::from_bits(bits).ok_or(UNKNOWN)
    }
}

impl From<AmdScheduleBarrierMask> for u32 {
    fn from(mask: AmdScheduleBarrierMask) -> u32 {
        mask.bits()
    }
}

serde_as_text!(AmdScheduleBarrierMask, "schedule barrier mask");
