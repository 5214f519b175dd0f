//! AMD's registers, constants and modifiers.

use crate::machine::{Class, Kind, Operand};

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    /// One value for the wave.
    Scalar,
    /// One value for each lane.
    Vector,
}

impl File {
    #[inline]
    pub(crate) const fn class(self) -> Class {
        Class(self as u8)
    }
}

impl Kind {
    /// Its value is the hardware's code, which special registers have too.
    pub(crate) const SGPR: Self = Self::physical(File::Scalar.class());
    pub(crate) const VGPR: Self = Self::physical(File::Vector.class());
}

/// The code of the inline constant 0. 1 to 64 follow it, and then −1 to −16.
const INLINE_ZERO: u32 = 128;
/// The code of the first inline float.
const INLINE_HALF: u32 = 240;
/// ±0.5, ±1, ±2, ±4 and 1/2π.
const INLINE_F16: [u16; 9] =
    [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_F32: [f32; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_94];
const INLINE_F64: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

impl Operand {
    pub(crate) const ZERO: Self = Self::new(Kind::INLINE, INLINE_ZERO, 0);

    /// Negates a float, or the low half of a pair of them.
    pub(crate) const NEG: u8 = 1;
    /// Takes the absolute value first. On a packed operation, it negates the high half instead.
    pub(crate) const ABS: u8 = 2;
    /// `op_sel`: takes the high half. On a packed operation, for the result's low half.
    pub(crate) const HIGH: u8 = 4;
    /// Clears `op_sel_hi`: a packed operation's high half takes this operand's low half.
    pub(crate) const LOW_FOR_HIGH: u8 = 8;

    /// `width` scalar registers from `first`.
    pub(crate) const fn sgpr(first: u32, width: u8) -> Self {
        Self::new(Kind::SGPR, first, width)
    }

    /// `width` vector registers from `first`.
    pub(crate) const fn vgpr(first: u32, width: u8) -> Self {
        Self::new(Kind::VGPR, first, width)
    }

    /// The whole of a virtual register.
    pub(crate) const fn virtual_register(file: File, number: u32, width: u8) -> Self {
        Self::new(Kind::virtual_in(file.class()), number, width)
    }

    /// 32 bits after the instruction, even if they would fit inline.
    pub(crate) const fn literal(bits: u32) -> Self {
        Self::new(Kind::LITERAL, bits, 0)
    }

    /// A constant for a 32-bit operand, integer or float: inline if it can be.
    #[inline]
    pub(crate) fn constant(bits: u32) -> Self {
        Self::inline((bits as i32).into(), INLINE_F32.map(f32::to_bits), bits)
            .unwrap_or(Self::literal(bits))
    }

    /// A constant for an f16 operand: inline if it can be.
    pub(crate) fn constant16(bits: u16) -> Self {
        Self::inline((bits as i16).into(), INLINE_F16, bits).unwrap_or(Self::literal(bits.into()))
    }

    /// A constant for a 64-bit operand, integer or float, if it fits inline.
    pub(crate) fn constant64(bits: u64) -> Option<Self> {
        Self::inline(bits as i64, INLINE_F64.map(f64::to_bits), bits)
    }

    #[inline]
    fn inline<T: PartialEq>(integer: i64, floats: [T; 9], bits: T) -> Option<Self> {
        let code = match integer {
            0..=64 => INLINE_ZERO + integer as u32,
            -16..0 => INLINE_ZERO + (64 - integer) as u32,
            _ => INLINE_HALF + floats.iter().position(|float| *float == bits)? as u32,
        };
        Some(Self::new(Kind::INLINE, code, 0))
    }

    /// Which float an inline constant is: ±0.5, ±1, ±2, ±4 or 1/2π, counted from 0.
    pub(crate) fn inline_float(self) -> Option<usize> {
        self.value.checked_sub(INLINE_HALF).map(|float| float as usize)
    }

    /// A constant's bits in an operand of `size` bytes. Small integers are extended by their sign.
    pub(crate) fn constant_bits(self, size: u32) -> i64 {
        let float = self.value.wrapping_sub(INLINE_HALF) as usize % INLINE_F32.len();
        match (self.value, size) {
            _ if self.kind == Kind::LITERAL => self.value.into(),
            (..=192, _) => i64::from(self.value) - i64::from(INLINE_ZERO),
            (..INLINE_HALF, _) => 192 - i64::from(self.value),
            (_, 2) => INLINE_F16[float].into(),
            (_, 4) => INLINE_F32[float].to_bits().into(),
            _ => INLINE_F64[float].to_bits() as i64,
        }
    }

    #[inline]
    pub(crate) const fn negated(self) -> Self {
        Self { modifiers: self.modifiers ^ Self::NEG, ..self }
    }

    #[inline]
    pub(crate) const fn absolute(self) -> Self {
        Self { modifiers: self.modifiers & !Self::NEG | Self::ABS, ..self }
    }

    /// Physical or virtual.
    #[inline]
    pub(crate) const fn is_sgpr(self) -> bool {
        self.is_in(File::Scalar.class())
    }

    /// Physical or virtual.
    #[inline]
    pub(crate) const fn is_vgpr(self) -> bool {
        self.is_in(File::Vector.class())
    }
}
