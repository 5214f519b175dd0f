//! The columns of the operation table.

use super::{Elem, Extension};
use crate::memory::Access;

/// What an [`Op`](super::Op) takes, gives and does.
///
/// An operation works on one element type, that of its first operand whose [`Role`] is typed, or
/// else of its result. Its width is that of its widest component-wise variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Signature {
    /// The variable it writes, if any.
    pub result: Option<Role>,
    /// The variables it reads.
    pub operands: &'static [Role],
    /// The element types it exists for.
    pub types: Types,
    /// The setting it carries.
    pub modifier: Modifier,
    /// What it does besides computing its result.
    pub effect: Effect,
}

/// What may stand in one place of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// A value of the operation's type, component by component. A scalar operand is broadcast. This role
    /// and [`is_lanewise`](Self::is_lanewise) have nothing to do with the lanes of a warp.
    Lanes,
    /// Booleans, component by component.
    Flags,
    /// Integers of any type, component by component.
    Counts,
    /// A value of any type, component by component.
    Converted,
    /// Eight `f32`s, or `i32`s if the factors are integers. A scalar operand is broadcast.
    Sums,
    /// One number of the operation's type.
    Scalar,
    /// One `bool`.
    Condition,
    /// One integer of any type, which is never cut short. As a result it has the kernel's
    /// [index type](super::Body::index_type).
    Index,
    /// One `u64`, with a bit per lane of the warp.
    LaneMask,
    /// A constant `u32` above zero.
    Size,
    /// A constant `u32`.
    Immediate,
    /// A buffer, shared array, local array, slice or view of the operation's type.
    Array,
    /// An input or output buffer of the operation's type.
    Buffer,
    /// A buffer of any type whose strides define a layout. Left out, it is the scope's `layout_ref`.
    Layout,
    /// A scalar parameter of the operation's type.
    ScalarParameter,
    /// A matrix fragment.
    Matrix,
    /// A shared array of `u64` or a slice of one, whose first item is the mbarrier.
    Mbarrier,
    /// A tensor map of the operation's type.
    Map,
    /// A warp group's accumulator.
    Accumulator,
    /// One `u32`.
    Word,
    /// One integer of the operation's type, or of the signed type of that size.
    Step,
    /// A constant integer of any type.
    Label,
    /// A constant `u32` above zero, or a scalar parameter of that type.
    Length,
    /// An array of any type.
    View,
    /// A [text](super::Scope::text).
    Text,
    /// A factor of a product: 16 bytes in each lane, a shared array, or a [`GroupFactor`](super::Op::GroupFactor).
    Factor,
}

impl Role {
    /// Whether a variable in this role has the operation's element type.
    #[inline]
    pub const fn is_typed(self) -> bool {
        matches!(
            self,
            Self::Lanes
                | Self::Scalar
                | Self::Array
                | Self::Buffer
                | Self::ScalarParameter
                | Self::Matrix
                | Self::Map
                | Self::Factor
        )
    }

    /// Whether a variable in this role takes part component by component.
    #[inline]
    pub const fn is_lanewise(self) -> bool {
        matches!(self, Self::Lanes | Self::Flags | Self::Counts | Self::Converted)
    }

    /// The element type that the role itself fixes.
    #[inline]
    pub const fn fixed_elem(self) -> Option<Elem> {
        match self {
            Self::Flags | Self::Condition => Some(Elem::Bool),
            Self::Word | Self::Size | Self::Length | Self::Immediate => Some(Elem::U32),
            Self::LaneMask | Self::Mbarrier => Some(Elem::U64),
            _ => None,
        }
    }
}

/// The setting that an operation carries beside its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Modifier {
    /// It has none.
    None,
    /// An [`ordering`](super::Operation::ordering) and, except on a fence,
    /// [`bounds`](super::Operation::bounds). A load or store also has a
    /// [`cache_hint`](super::Operation::cache_hint).
    Access(Access),
    /// Only [`bounds`](super::Operation::bounds).
    Bounds,
    /// Whether it [is aligned](super::Operation::is_aligned).
    Alignment,
    /// A [`reading_strategy`](super::Operation::reading_strategy).
    Strategy,
    /// A [`matrix_layout`](super::Operation::matrix_layout) and [`bounds`](super::Operation::bounds).
    Layout,
    /// A [`matrix_role`](super::Operation::matrix_role) and a layout.
    Fragment,
}

/// What an operation does besides computing its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Effect {
    /// Nothing.
    Pure,
    /// Only brings its result into being.
    Declares,
    /// Reads, writes or orders memory.
    Memory,
    /// Runs at the start or end of its scope, wherever it was recorded.
    Deferred,
    /// Opens or closes a scope, or leaves one.
    Control,
    /// Involves the other active lanes of the warp.
    Warp,
    /// Involves every lane of the warp, all of which must be active.
    WholeWarp,
    /// Changes when instructions issue on AMD, and never a result.
    Schedule,
    /// Drives hardware that only some chips have.
    Extension(Extension),
    /// Writes to the launch's [log](crate::log).
    Prints,
}

/// A set of element types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Types(u32);

const _: () = assert!(1 << Elem::FIELD_BITS <= u32::BITS);

impl Types {
    pub(super) const BOOL: Self = Self::of(&[Elem::Bool]);
    pub(super) const FOUR_BYTES: Self = Self::of(&[Elem::I32, Elem::U32]);
    pub(super) const INTEGER: Self = Self::FOUR_BYTES.or(Self::of(&[
        Elem::I8,
        Elem::U8,
        Elem::I16,
        Elem::U16,
        Elem::I64,
        Elem::U64,
    ]));
    const FP8: Self = Self::of(&[Elem::F8E4M3, Elem::F8E5M2]);
    const UP_TO_F32: Self = Self::of(&[Elem::F16, Elem::BF16, Elem::F32]);
    pub(super) const FACTOR: Self =
        Self::UP_TO_F32.or(Self::FP8).or(Self::of(&[Elem::I8, Elem::U8]));
    pub(super) const ACCUMULATOR: Self = Self::UP_TO_F32.or(Self::of(&[Elem::I32]));
    pub(super) const FRAGMENT: Self = Self::FACTOR.or(Self::ACCUMULATOR);
    pub(super) const FLOAT: Self = Self::UP_TO_F32.or(Self::of(&[Elem::F64]));
    pub(super) const NUMBER: Self = Self::INTEGER.or(Self::FLOAT);
    pub(super) const BITS: Self = Self::INTEGER.or(Self::BOOL);
    pub(super) const COMPARABLE: Self = Self::NUMBER.or(Self::BOOL);
    pub(super) const ALL_BUT_BOOL: Self = Self::NUMBER.or(Self::FP8);
    pub(super) const ANY: Self = Self::ALL_BUT_BOOL.or(Self::BOOL);

    const fn of(elems: &[Elem]) -> Self {
        match elems {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << first.value()).or(Self::of(rest)),
        }
    }

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `elem` is in the set.
    #[inline]
    pub const fn contains(self, elem: Elem) -> bool {
        self.0 >> elem.value() & 1 != 0
    }

    /// The members.
    pub fn iter(self) -> impl Iterator<Item = Elem> {
        Elem::ALL.iter().copied().filter(move |elem| self.contains(*elem))
    }
}
