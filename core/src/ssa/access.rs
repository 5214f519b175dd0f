//! Descriptions of memory accesses, fragments and factors, packed into a node's immediates.

use crate::ir::{CacheHint, Elem, Matrix, MatrixLayout, MatrixRole};
use crate::memory::Ordering;
use bytemuck::{Pod, Zeroable};

named_enum! {
    /// Where an address points.
    #[derive(Debug)]
    pub enum Space as "address space" {
        /// The device's memory.
        Global = "global",
        /// The block's.
        Shared = "shared",
        /// The thread's.
        Private = "private",
    }
}

named_enum! {
    /// How much of a register is in memory, and how a read fills the rest.
    #[derive(Debug)]
    pub enum Width as "access width" {
        /// All of it.
        Full = "full",
        /// A byte, extended by zeros.
        U8 = "u8",
        /// A byte, extended by its sign.
        S8 = "s8",
        /// Two bytes, extended by zeros.
        U16 = "u16",
        /// Two bytes, extended by their sign.
        S16 = "s16",
    }
}

named_enum! {
    /// What an atomic does to memory.
    #[derive(Debug)]
    pub enum AtomicOp as "atomic operation" {
        /// Replaces.
        Swap = "swap",
        /// Adds, as an integer or a float.
        Add = "add",
        /// The signed minimum.
        MinS = "min_s",
        /// The unsigned minimum.
        MinU = "min_u",
        /// The signed maximum.
        MaxS = "max_s",
        /// The unsigned maximum.
        MaxU = "max_u",
        /// Ands.
        And = "and",
        /// Ors.
        Or = "or",
        /// Exclusive-ors.
        Xor = "xor",
        /// Replaces with the second value if it equals the first.
        CompareAndSwap = "cas",
    }
}

/// How a load, store, atomic or fence touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Where.
    pub space: Space,
    /// How much of each register.
    pub width: Width,
    /// How it is ordered.
    pub ordering: Ordering,
    /// What it tells the caches.
    pub hint: CacheHint,
    /// What an atomic does.
    pub atomic: AtomicOp,
    /// Whether nothing writes this memory during the launch.
    pub read_only: bool,
    /// Whether its address is valid wherever its arguments are, and not just where it stands.
    pub is_always_valid: bool,
    /// Which arrays it may touch, as a number below 32. Accesses with different ones never overlap.
    pub(crate) alias_class: u8,
}

const _: () = assert!(Space::ALL.len() <= 4 && AtomicOp::ALL.len() <= 64);
const _: () = assert!(Width::ALL.len() <= 8 && CacheHint::ALL.len() <= 4);

/// A set of the classes of arrays that may overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct AliasSet(pub(crate) u32);

impl AliasSet {
    /// The classes of global, shared and private arrays start at these numbers.
    const STARTS: [u8; 4] = [0, 16, 26, 32];
    /// All that another thread may write.
    pub(crate) const VISIBLE_TO_OTHERS: Self = Self((1 << Self::STARTS[2]) - 1);

    pub(crate) const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Access {
    /// An access to the array with this `number`. Arrays of one space that may overlap have the same.
    pub(crate) const fn plain(space: Space, number: u32) -> Self {
        let (first, end) = (AliasSet::STARTS[space as usize], AliasSet::STARTS[space as usize + 1]);
        Self {
            space,
            width: Width::Full,
            ordering: Ordering::PLAIN,
            hint: CacheHint::Default,
            atomic: AtomicOp::Swap,
            read_only: false,
            is_always_valid: false,
            alias_class: first + (number % (end - first) as u32) as u8,
        }
    }

    pub(crate) const fn touches(self) -> AliasSet {
        AliasSet(1 << self.alias_class)
    }

    #[inline]
    pub(crate) const fn to_bits(self) -> u32 {
        let place = self.space.value() | self.alias_class << 2;
        let flags =
            self.atomic.value() | (self.is_always_valid as u8) << 6 | (self.read_only as u8) << 7;
        let form = self.width.value() | self.hint.value() << 3;
        u32::from_le_bytes([place, form, self.ordering.to_bits(), flags])
    }

    /// Unpacks an immediate.
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        let [place, form, ordering, flags] = bits.to_le_bytes();
        Self {
            space: Space::from_value(place & 3).unwrap_or(Space::Global),
            width: Width::from_value(form & 7).unwrap_or(Width::Full),
            hint: CacheHint::from_value(form >> 3 & 3).unwrap_or(CacheHint::Default),
            ordering: Ordering::from_bits(ordering),
            atomic: AtomicOp::from_value(flags & 0x3f).unwrap_or(AtomicOp::Swap),
            read_only: flags >> 7 != 0,
            is_always_valid: flags >> 6 & 1 != 0,
            alias_class: place >> 2 & 31,
        }
    }
}

/// A [`Matrix`] in 16 bits: a byte for its type, four bits for its shape, and two each for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment(pub u16);

const _: () = assert!(Matrix::SHAPES.len() <= 16);
const _: () = assert!(MatrixRole::ALL.len() <= 4 && MatrixLayout::ALL.len() <= 4);

impl Fragment {
    pub(crate) fn new(matrix: Matrix) -> Self {
        let shape =
            Matrix::SHAPES.iter().position(|shape| *shape == matrix.shape).unwrap_or(0) as u8;
        let form = shape | matrix.role.value() << 4 | matrix.layout.value() << 6;
        Self(u16::from_le_bytes([matrix.elem.value(), form]))
    }

    /// Unpacks the two of an immediate, low half first.
    pub fn pair(immediate: u32) -> [Matrix; 2] {
        [Self(immediate as u16).matrix(), Self((immediate >> 16) as u16).matrix()]
    }

    /// Unpacks it.
    pub fn matrix(self) -> Matrix {
        let [elem, form] = self.0.to_le_bytes();
        Matrix {
            role: MatrixRole::from_value(form >> 4 & 3).unwrap_or(MatrixRole::A),
            shape: Matrix::SHAPES[usize::from(form & 15) % Matrix::SHAPES.len()],
            elem: Elem::from_value(elem).unwrap_or(Elem::F16),
            layout: MatrixLayout::from_value(form >> 6).unwrap_or(MatrixLayout::RowMajor),
        }
    }
}

/// The two factors of a product of tiles or of a warp group. They are 32 bytes deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Factors {
    /// Their types, which differ only among the 8-bit ones. `f32` stands for tf32.
    pub elems: [Elem; 2],
    /// Whether each is column-major in shared memory.
    pub transposed: [bool; 2],
}

impl Factors {
    pub(crate) const fn to_bits(self) -> u32 {
        let Self { elems: [a, b], transposed } = self;
        u32::from_le_bytes([a.value(), b.value(), transposed[0] as u8, transposed[1] as u8])
    }

    /// Unpacks an immediate.
    pub fn from_bits(bits: u32) -> Self {
        let [a, b, first, second] = bits.to_le_bytes();
        let elem = |value| Elem::from_value(value).unwrap_or(Elem::F16);
        Self { elems: [elem(a), elem(b)], transposed: [first != 0, second != 0] }
    }
}
