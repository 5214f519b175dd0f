//! What an instruction reads and writes.

use bytemuck::{Pod, Zeroable};

/// A place in the code. A kernel numbers its labels from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Label(pub(crate) u32);

impl Label {
    /// Its row in a table of labels.
    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Registers that can stand in for each other. A machine numbers its classes from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Class(pub(crate) u8);

impl Class {
    /// Enough for general registers and predicates, each per lane and uniform.
    pub(crate) const MOST: usize = 4;

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize % Self::MOST
    }

    pub(super) fn first(count: usize) -> impl Iterator<Item = Self> {
        (0..count as u8).map(Self)
    }
}

/// A number of registers for each class.
pub(crate) type PerClass = [u32; Class::MOST];

/// What an [`Operand`]'s value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Kind(u8);

impl Kind {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const LABEL: Self = Self(1);
    /// The machine's code for a constant that costs nothing.
    pub(crate) const INLINE: Self = Self(2);
    /// 32 bits that the instruction carries.
    pub(crate) const LITERAL: Self = Self(3);

    /// The bits above a register's class.
    const VIRTUAL: u8 = Class::MOST as u8;
    const REGISTER: u8 = 2 * Self::VIRTUAL;

    /// The rows of a table by [`number`](Self::number).
    pub(crate) const COUNT: usize = 2 * Self::REGISTER as usize;

    #[inline]
    pub(crate) const fn number(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    pub(crate) const fn from_number(number: usize) -> Self {
        Self(number as u8)
    }

    pub(crate) const fn physical(class: Class) -> Self {
        Self(Self::REGISTER | class.0)
    }

    pub(crate) const fn virtual_in(class: Class) -> Self {
        Self(Self::REGISTER | Self::VIRTUAL | class.0)
    }
}

/// A run of registers, a constant, a label or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Operand {
    /// The first physical register, the virtual register's number, the constant or the label.
    pub(crate) value: u32,
    pub(crate) kind: Kind,
    /// How many registers; 0 for what is not a register.
    pub(crate) width: u8,
    /// Where they start within a virtual register; 0 for anything else.
    pub(crate) first: u8,
    /// The machine's own bits, such as a negation.
    pub(crate) modifiers: u8,
}

impl Operand {
    pub(crate) const NONE: Self = Self::new(Kind::NONE, 0, 0);

    pub(crate) const fn new(kind: Kind, value: u32, width: u8) -> Self {
        Self { value, kind, width, first: 0, modifiers: 0 }
    }

    /// `width` physical registers from `first`.
    pub(crate) const fn physical(class: Class, first: u32, width: u8) -> Self {
        Self::new(Kind::physical(class), first, width)
    }

    pub(crate) const fn label(label: Label) -> Self {
        Self::new(Kind::LABEL, label.0, 0)
    }

    /// `width` of its registers, from the one at `first`.
    #[inline]
    pub(crate) const fn part(self, first: u8, width: u8) -> Self {
        if self.is_virtual() {
            Self { first: self.first + first, width, ..self }
        } else {
            Self { value: self.value + first as u32, width, ..self }
        }
    }

    /// Moves a virtual operand to the physical registers that start at `first`.
    #[inline]
    pub(crate) const fn assign(&mut self, first: u32) {
        (self.value, self.kind.0, self.first) = (first, self.kind.0 & !Kind::VIRTUAL, 0);
    }

    #[inline]
    pub(crate) const fn with_modifiers(self, modifiers: u8) -> Self {
        Self { modifiers, ..self }
    }

    #[inline]
    pub(crate) const fn is_none(self) -> bool {
        self.kind.0 == Kind::NONE.0
    }

    /// Inline or literal.
    #[inline]
    pub(crate) const fn is_constant(self) -> bool {
        self.kind.0 & !1 == Kind::INLINE.0
    }

    #[inline]
    pub(crate) const fn is_literal(self) -> bool {
        self.kind.0 == Kind::LITERAL.0
    }

    #[inline]
    pub(crate) const fn is_register(self) -> bool {
        self.kind.0 >= Kind::REGISTER
    }

    #[inline]
    pub(crate) const fn is_virtual(self) -> bool {
        self.kind.0 >= Kind::REGISTER | Kind::VIRTUAL
    }

    /// Whether it is a register of `class`, physical or virtual.
    #[inline]
    pub(crate) const fn is_in(self, class: Class) -> bool {
        self.kind.0 & !Kind::VIRTUAL == Kind::physical(class).0
    }

    /// The class of a register.
    #[inline]
    pub(crate) const fn class(self) -> Class {
        Class(self.kind.0 % Kind::VIRTUAL)
    }

    /// Whether the two have a register in common.
    #[inline]
    pub(crate) const fn overlaps(self, other: Self) -> bool {
        if self.kind.0 != other.kind.0 {
            return false;
        }
        let (a, b) = match self.is_virtual() {
            true if self.value != other.value => return false,
            true => (self.first as u32, other.first as u32),
            false => (self.value, other.value),
        };
        self.is_register() && a < b + other.width as u32 && b < a + self.width as u32
    }
}
