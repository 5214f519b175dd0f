//! Variables, and their types.

use scopegen::ir::{self, Builtin, Constant, MatrixLayout, MatrixRole};
use serde::{Deserialize, Deserializer, de};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(in crate::cubecl) enum FloatKind {
    F16,
    BF16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(in crate::cubecl) enum IntKind {
    I32,
    I64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(in crate::cubecl) enum Elem {
    Float(FloatKind),
    Int(IntKind),
    AtomicInt(IntKind),
    UInt,
    AtomicUInt,
    Bool,
}

impl Elem {
    pub(in crate::cubecl) const fn to_ir(self) -> ir::Elem {
        match self {
            Self::Float(FloatKind::F16) => ir::Elem::F16,
            Self::Float(FloatKind::BF16) => ir::Elem::BF16,
            Self::Float(FloatKind::F32) => ir::Elem::F32,
            Self::Float(FloatKind::F64) => ir::Elem::F64,
            Self::Int(IntKind::I32) | Self::AtomicInt(IntKind::I32) => ir::Elem::I32,
            Self::Int(IntKind::I64) | Self::AtomicInt(IntKind::I64) => ir::Elem::I64,
            Self::UInt | Self::AtomicUInt => ir::Elem::U32,
            Self::Bool => ir::Elem::Bool,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "WrittenItem")]
pub(in crate::cubecl) struct Item {
    pub(in crate::cubecl) components: ir::Item,
    pub(in crate::cubecl) atomic: bool,
}

#[derive(Deserialize)]
struct WrittenItem {
    elem: Elem,
    vectorization: u8,
}

impl TryFrom<WrittenItem> for Item {
    type Error = String;

    fn try_from(WrittenItem { elem, vectorization }: WrittenItem) -> Result<Self, String> {
        let components = ir::Item::new(elem.to_ir(), vectorization)
            .filter(|item| item.width() <= 8)
            .ok_or_else(|| format!("a vector has 1, 2, 4 or 8 components, not {vectorization}"))?;
        Ok(Self { components, atomic: matches!(elem, Elem::AtomicInt(_) | Elem::AtomicUInt) })
    }
}

/// A constant, held in more bits than its type has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(in crate::cubecl) enum Number {
    Int(i64, IntKind),
    /// The bits of an `f64`.
    Float(#[serde(deserialize_with = "finite")] u64, FloatKind),
    UInt(u64),
    Bool(bool),
}

fn finite<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    Option::deserialize(input)?.map(f64::to_bits).ok_or_else(|| {
        de::Error::custom(
            "JSON writes NaN and infinite constants as `null`, which loses the value: \
             pass it as a scalar argument instead; the constant is",
        )
    })
}

impl Number {
    const fn elem(self) -> Elem {
        match self {
            Self::Int(_, kind) => Elem::Int(kind),
            Self::Float(_, kind) => Elem::Float(kind),
            Self::UInt(_) => Elem::UInt,
            Self::Bool(_) => Elem::Bool,
        }
    }

    /// As CubeCL retypes it, which is not quite a cast: only a positive number is true, and a float
    /// saturates at 64 bits before it is cut to the integer's size.
    pub(in crate::cubecl) fn retyped(self, elem: ir::Elem) -> Constant {
        match (self, elem) {
            (Self::Int(value, _), ir::Elem::Bool) => Constant::converted(elem, value > 0),
            (Self::Float(bits, _), _) => match (f64::from_bits(bits), elem) {
                (value, ir::Elem::Bool) => Constant::converted(elem, value > 0.0),
                (value, ir::Elem::U32) => Constant::converted(elem, value as u64),
                (value, ir::Elem::I32) => Constant::converted(elem, value as i64),
                (value, _) => Constant::converted(elem, value),
            },
            (Self::Int(value, _), _) => Constant::converted(elem, value),
            (Self::UInt(value), _) => Constant::converted(elem, value),
            (Self::Bool(value), _) => Constant::converted(elem, value),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
enum Ident {
    A,
    B,
    Accumulator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(in crate::cubecl) enum Layout {
    ColMajor,
    RowMajor,
    Undefined,
}

impl Layout {
    pub(in crate::cubecl) const fn to_ir(self) -> Option<MatrixLayout> {
        match self {
            Self::ColMajor => Some(MatrixLayout::ColMajor),
            Self::RowMajor => Some(MatrixLayout::RowMajor),
            Self::Undefined => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(in crate::cubecl) struct Matrix {
    ident: Ident,
    m: u8,
    n: u8,
    k: u8,
    elem: Elem,
    pub(in crate::cubecl) layout: Layout,
}

impl Matrix {
    pub(in crate::cubecl) fn to_ir(self) -> ir::Matrix {
        let role = match self.ident {
            Ident::A => MatrixRole::A,
            Ident::B => MatrixRole::B,
            Ident::Accumulator => MatrixRole::Accumulator,
        };
        // Only a load looks at the layout, and one without a layout is refused.
        let layout = self.layout.to_ir().unwrap_or(MatrixLayout::RowMajor);
        ir::Matrix::new(role, [self.m, self.n, self.k], self.elem.to_ir(), layout)
    }
}

macro_rules! variables {
    ($($cubecl:ident = $builtin:ident,)*) => {
        /// A mention of a variable. The type it gives need not be the one declared.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
        pub(in crate::cubecl) enum Variable {
            GlobalInputArray { id: u16, item: Item },
            GlobalOutputArray { id: u16, item: Item },
            GlobalScalar { id: u16, elem: Elem },
            Local { id: u16, item: Item, depth: u8 },
            LocalScalar { id: u16, elem: Elem, depth: u8 },
            ConstantScalar(Number),
            SharedMemory { id: u16, item: Item, length: u32 },
            LocalArray { id: u16, item: Item, depth: u8, length: u32 },
            Matrix { id: u16, mat: Matrix, depth: u8 },
            Slice { id: u16, item: Item, depth: u8 },
            $($cubecl,)*
        }

        impl Variable {
            pub(in crate::cubecl) const fn builtin(&self) -> Option<Builtin> {
                match self {
                    $(Self::$cubecl => Some(Builtin::$builtin),)*
                    _ => None,
                }
            }
        }
    };
}

variables! {
    Rank = Rank,
    UnitPos = ThreadPos,
    UnitPosX = ThreadPosX,
    UnitPosY = ThreadPosY,
    UnitPosZ = ThreadPosZ,
    CubePos = BlockPos,
    CubePosX = BlockPosX,
    CubePosY = BlockPosY,
    CubePosZ = BlockPosZ,
    CubeDim = BlockSize,
    CubeDimX = BlockSizeX,
    CubeDimY = BlockSizeY,
    CubeDimZ = BlockSizeZ,
    CubeCount = GridSize,
    CubeCountX = GridSizeX,
    CubeCountY = GridSizeY,
    CubeCountZ = GridSizeZ,
    SubcubeDim = WarpSize,
    AbsolutePos = AbsolutePos,
    AbsolutePosX = AbsolutePosX,
    AbsolutePosY = AbsolutePosY,
    AbsolutePosZ = AbsolutePosZ,
}

/// What tells one variable from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::cubecl) enum Key {
    Input(u16),
    Output(u16),
    Scalar(u16, ir::Elem),
    Shared(u16),
    Local(u16, u8),
    LocalScalar(u16, u8),
    LocalArray(u16, u8),
    Matrix(u16, u8),
    Slice(u16, u8),
}

impl Variable {
    /// `None` for a constant or a built-in.
    pub(in crate::cubecl) const fn key(&self) -> Option<Key> {
        Some(match *self {
            Self::GlobalInputArray { id, .. } => Key::Input(id),
            Self::GlobalOutputArray { id, .. } => Key::Output(id),
            Self::GlobalScalar { id, elem } => Key::Scalar(id, elem.to_ir()),
            Self::SharedMemory { id, .. } => Key::Shared(id),
            Self::Local { id, depth, .. } => Key::Local(id, depth),
            Self::LocalScalar { id, depth, .. } => Key::LocalScalar(id, depth),
            Self::LocalArray { id, depth, .. } => Key::LocalArray(id, depth),
            Self::Matrix { id, depth, .. } => Key::Matrix(id, depth),
            Self::Slice { id, depth, .. } => Key::Slice(id, depth),
            _ => return None,
        })
    }

    pub(in crate::cubecl) const fn item(&self) -> ir::Item {
        let elem = match *self {
            Self::GlobalInputArray { item, .. }
            | Self::GlobalOutputArray { item, .. }
            | Self::SharedMemory { item, .. }
            | Self::Local { item, .. }
            | Self::LocalArray { item, .. }
            | Self::Slice { item, .. } => return item.components,
            Self::GlobalScalar { elem, .. } | Self::LocalScalar { elem, .. } => elem,
            Self::ConstantScalar(number) => number.elem(),
            Self::Matrix { mat, .. } => mat.elem,
            _ => Elem::UInt,
        };
        ir::Item::scalar(elem.to_ir())
    }

    pub(in crate::cubecl) const fn elem(&self) -> ir::Elem {
        self.item().elem()
    }

    /// Whether it is a local of atomic type, which stands for a place in an array.
    pub(in crate::cubecl) const fn is_reference(&self) -> bool {
        matches!(self, Self::Local { item: Item { atomic: true, .. }, .. })
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, id, depth) = match self.key() {
            Some(Key::Input(id)) => return write!(f, "input {id}"),
            Some(Key::Output(id)) => return write!(f, "output {id}"),
            Some(Key::Scalar(id, elem)) => return write!(f, "{elem} scalar {id}"),
            Some(Key::Shared(id)) => return write!(f, "shared memory {id}"),
            Some(Key::Local(id, depth)) => ("local", id, depth),
            Some(Key::LocalScalar(id, depth)) => ("local scalar", id, depth),
            Some(Key::LocalArray(id, depth)) => ("local array", id, depth),
            Some(Key::Matrix(id, depth)) => ("matrix", id, depth),
            Some(Key::Slice(id, depth)) => ("slice", id, depth),
            None if self.builtin().is_some() => return write!(f, "`{self:?}`"),
            None => return f.write_str("a constant"),
        };
        write!(f, "{kind} {id} of depth {depth}")
    }
}
