use crate::UnknownValue;
use core::{fmt, str::FromStr};

named_enum! {
    /// The type of one number.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum Elem as "element type" {
        /// True or false. One byte in memory, where any value but 0 is true.
        Bool = "bool",
        /// Signed, 8 bits.
        I8 = "i8",
        /// Signed, 16 bits.
        I16 = "i16",
        /// Signed, 32 bits.
        I32 = "i32",
        /// Signed, 64 bits.
        I64 = "i64",
        /// Unsigned, 8 bits.
        U8 = "u8",
        /// Unsigned, 16 bits.
        U16 = "u16",
        /// Unsigned, 32 bits: the usual type of lengths and positions.
        U32 = "u32",
        /// Unsigned, 64 bits.
        U64 = "u64",
        /// IEEE 754 binary16.
        F16 = "f16",
        /// The upper half of an `f32`.
        BF16 = "bf16",
        /// IEEE 754 binary32.
        F32 = "f32",
        /// IEEE 754 binary64.
        F64 = "f64",
        /// The Open Compute Project's 8-bit float with 4 bits of exponent, for storage and conversion.
        /// It reaches 448, and has a NaN but no infinity.
        F8E4M3 = "f8e4m3",
        /// Its 8-bit float with 5 bits of exponent, likewise: the upper half of an `f16`. It reaches 57,344.
        F8E5M2 = "f8e5m2",
    }
}

impl Elem {
    /// The bits that a packed field gives to one.
    pub(crate) const FIELD_BITS: u32 = 5;

    /// Bytes in memory.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 | Self::F8E4M3 | Self::F8E5M2 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Bits in memory.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.size() * 8
    }

    /// Whether it is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is a signed or unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// Whether it is one of the float types.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64) || self.is_fp8()
    }

    /// Whether it is one of the two 8-bit floats, which have no arithmetic.
    #[inline]
    pub const fn is_fp8(self) -> bool {
        matches!(self, Self::F8E4M3 | Self::F8E5M2)
    }

    /// The signed integer of its size.
    pub(crate) const fn signed(self) -> Self {
        match self.size() {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    /// The type in which a matrix unit sums products of it, or adds to it.
    #[must_use]
    pub const fn sums(self) -> Self {
        if matches!(self, Self::I8 | Self::U8 | Self::I32) { Self::I32 } else { Self::F32 }
    }

    /// The least and the greatest value of an integer.
    pub(crate) const fn range(self) -> [i128; 2] {
        let count = 1 << self.bits();
        if self.is_signed() { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
    }

    /// A vector of two.
    pub const fn x2(self) -> Item {
        Item { elem: self, width: 2 }
    }

    /// A vector of four.
    pub const fn x4(self) -> Item {
        Item { elem: self, width: 4 }
    }

    /// A vector of eight.
    pub const fn x8(self) -> Item {
        Item { elem: self, width: 8 }
    }

    /// A vector of 16, which a kernel may have of elements of up to 2 bytes.
    pub const fn x16(self) -> Item {
        Item { elem: self, width: 16 }
    }

    /// A vector of 32, which a kernel may have of elements of 1 byte.
    pub const fn x32(self) -> Item {
        Item { elem: self, width: 32 }
    }

    /// Every type of it that a kernel may have, from a scalar up.
    pub fn items(self) -> impl Iterator<Item = Item> + Clone {
        (0..=Item::MAX_WIDTH.ilog2()).filter_map(move |power| Item::new(self, 1 << power))
    }
}

/// The type of a variable: 1, 2, 4 or 8 components of one [`Elem`], or 16 or 32 if they fit in 32 bytes.
/// Written `f32` or `f32x4`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Item {
    elem: Elem,
    width: u8,
}

impl Item {
    /// The most components an item has.
    pub const MAX_WIDTH: usize = 32;

    /// Why a type does not [exist](Self::exists).
    pub(crate) const WIDTH_RULE: &str =
        "a vector has 1, 2, 4 or 8 components, or 16 or 32 if they fit in 32 bytes";

    /// One component.
    #[inline]
    pub const fn scalar(elem: Elem) -> Self {
        Self { elem, width: 1 }
    }

    /// `width` components, if a kernel may have so many of `elem`.
    pub const fn new(elem: Elem, width: u8) -> Option<Self> {
        let item = Self { elem, width };
        if width.is_power_of_two() && item.exists() { Some(item) } else { None }
    }

    /// Whether a kernel may have it.
    #[inline]
    pub(crate) const fn exists(self) -> bool {
        self.width <= 8 || self.size() <= 32
    }

    /// As many components of `elem` as have the same size, if there is such a type.
    pub(crate) fn refilled(self, elem: Elem) -> Option<Self> {
        Self::new(elem, (self.size() / elem.size()) as u8)
    }

    /// The type of each component.
    #[inline]
    pub const fn elem(self) -> Elem {
        self.elem
    }

    /// The number of components.
    #[inline]
    pub const fn width(self) -> u8 {
        self.width
    }

    /// Bytes in memory.
    #[inline]
    pub const fn size(self) -> u32 {
        self.elem.size() * self.width as u32
    }

    /// What an array of it starts at a multiple of: its size, or 16 if that is less.
    #[inline]
    pub const fn alignment(self) -> u32 {
        if self.size() < 16 { self.size() } else { 16 }
    }

    /// As many components of another type. The verifier refuses 16 or 32 that take over 32 bytes.
    #[inline]
    #[must_use]
    pub const fn with_elem(self, elem: Elem) -> Self {
        Self { elem, width: self.width }
    }

    /// The type, and above it the logarithm of the width, which [`from_bits`](Self::from_bits) reads back.
    pub(crate) const fn to_bits(self) -> u8 {
        self.elem.value() | (self.width.trailing_zeros() as u8) << Elem::FIELD_BITS
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u8) -> Self {
        const BY_BITS: &[Item; 256] = &table!(|bits| {
            let (elem, width) =
                (bits as u8 % (1 << Elem::FIELD_BITS), 1 << (bits >> Elem::FIELD_BITS));
            match Elem::from_value(elem) {
                Some(elem) if width as usize <= Item::MAX_WIDTH => Item { elem, width },
                _ => Item::scalar(Elem::Bool),
            }
        });
        BY_BITS[bits as usize]
    }
}

const _: () = assert!(Elem::ALL.len() <= 1 << Elem::FIELD_BITS);
const _: () = assert!(Item::MAX_WIDTH.ilog2() < 1 << (u8::BITS - Elem::FIELD_BITS));

impl From<Elem> for Item {
    fn from(elem: Elem) -> Self {
        Self::scalar(elem)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width {
            1 => f.write_str(self.elem.name()),
            width => write!(f, "{}x{width}", self.elem),
        }
    }
}

impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Item {
    type Err = UnknownValue;

    fn from_str(text: &str) -> Result<Self, UnknownValue> {
        let (elem, width) = text.split_once('x').unwrap_or((text, "1"));
        let item = elem.parse().ok().zip(width.parse().ok());
        item.and_then(|(elem, width)| Self::new(elem, width)).ok_or(UnknownValue("type"))
    }
}

serde_as_text!(Item, "type");
