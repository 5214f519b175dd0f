//! Values whose bits may each be undefined.
//!
//! Machine code packs unrelated things into one register, such as the conditions of 64 lanes or two
//! halves, so poison is followed bit by bit.

/// Up to 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// The bits, which mean nothing where they are poison.
    pub bits: u64,
    /// Which of them are poison.
    pub undefined: u64,
}

impl Word {
    /// Bits without poison.
    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self { bits, undefined: 0 }
    }

    /// `width` bits of poison.
    pub const fn poison(width: u32) -> Self {
        Self { bits: 0, undefined: ones(width) }
    }

    /// Its bits, unless any is poison.
    #[inline]
    pub fn defined(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// Whether any bit is set, unless that depends on poison.
    pub fn any(self) -> Option<bool> {
        let known = self.bits & !self.undefined != 0;
        (known || self.undefined == 0).then_some(known)
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline]
    pub fn moved(self, f: impl Fn(u64) -> u64) -> Self {
        Self { bits: f(self.bits), undefined: f(self.undefined) }
    }

    /// Joins two words that have no bit in common.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { bits: self.bits | other.bits, undefined: self.undefined | other.undefined }
    }

    /// The bitwise function with this truth table, in which the first input counts 4 and the last 1.
    /// A bit of it is poison only if poison decides it.
    #[inline]
    pub fn logic(table: u8, inputs: [Self; 3]) -> Self {
        let mut can_be = [0; 2];
        for row in 0..8 {
            let fits = |input: Self, weight: u8| {
                input.undefined | if row & weight == 0 { !input.bits } else { input.bits }
            };
            can_be[usize::from(table >> row & 1)] |=
                fits(inputs[0], 4) & fits(inputs[1], 2) & fits(inputs[2], 1);
        }
        Self { bits: !can_be[0], undefined: can_be[0] & can_be[1] }
    }
}

/// The lanes whose bit is set in `mask`, in order.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lowest `count` bits, of at most 64.
#[inline]
pub const fn ones(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The lowest `width` bits of `bits`, as a signed number.
#[inline]
pub const fn signed(bits: u64, width: u32) -> i64 {
    if width == 0 { 0 } else { (bits << (64 - width)) as i64 >> (64 - width) }
}
