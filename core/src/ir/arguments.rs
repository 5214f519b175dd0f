//! What a launcher passes for a kernel's parameters, under either calling convention.

use super::{Body, Convention, Elem, Kernel, Parameter, TensorMap};

/// One value that a launcher passes to a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Argument {
    /// What it holds.
    pub kind: ArgumentKind,
    /// Where it lies when the arguments are packed into one block. Each is aligned to its size,
    /// except a tensor map, whose place depends on the chip: take that from the kernel's `Entry`.
    pub offset: u32,
    /// Its bytes.
    pub size: u32,
}

/// What an [`Argument`] holds. `parameter` is a [`Parameter::position`].
///
/// A launcher must heed every field, so a variant never gains one: a new need is a new variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// A buffer's address, [aligned](super::Item::alignment) for its items and those of its views, or to 32
    /// for matrix operations.
    Pointer {
        /// The buffer.
        parameter: u16,
    },
    /// A scalar's value.
    Scalar {
        /// The scalar.
        parameter: u16,
        /// Its type.
        elem: Elem,
    },
    /// A buffer's length in items, as a `u32`.
    Length {
        /// The buffer.
        parameter: u16,
    },
    /// A tensor's size along a dimension in elements, as a `u32`.
    Shape {
        /// The tensor.
        parameter: u16,
        /// The dimension, outermost first.
        dimension: u8,
    },
    /// A tensor's step along a dimension in elements, as a `u32`.
    Stride {
        /// The tensor.
        parameter: u16,
        /// The dimension, outermost first.
        dimension: u8,
    },
    /// The address of CubeCL's `info`, an array of `u32`: the rank; each buffer's strides and then
    /// its shape; each buffer's length in elements.
    Info,
    /// The address of an array of all the scalars of one type.
    Scalars(Elem),
    /// A `CUtensorMap` of rank 2 by value, as `cuTensorMapEncodeTiled` makes it.
    TensorMap(TensorMap),
    /// A [`Length`](Self::Length) as a `u64`, in a kernel with that [index type](Kernel::index_type).
    WideLength {
        /// The buffer.
        parameter: u16,
    },
    /// A [`Shape`](Self::Shape) as a `u64`.
    WideShape {
        /// The tensor.
        parameter: u16,
        /// The dimension, outermost first.
        dimension: u8,
    },
    /// A [`Stride`](Self::Stride) as a `u64`.
    WideStride {
        /// The tensor.
        parameter: u16,
        /// The dimension, outermost first.
        dimension: u8,
    },
    /// The address of an [`Info`](Self::Info) whose numbers are `u64`.
    WideInfo,
    /// The address of the [log](crate::log) of a kernel with a `print` or an `assert`, aligned to 16. Only tensor maps
    /// come after it.
    Log,
    /// A [`TensorMap`](Self::TensorMap) of another rank.
    RankedTensorMap(TensorMap),
}

impl ArgumentKind {
    /// Whether it is an address in the device's memory.
    #[doc(hidden)]
    pub const fn is_address(self) -> bool {
        matches!(
            self,
            Self::Pointer { .. } | Self::Info | Self::WideInfo | Self::Scalars(_) | Self::Log
        )
    }

    /// What it describes, if it is a tensor map of any rank.
    #[inline]
    pub const fn tensor_map(self) -> Option<TensorMap> {
        match self {
            Self::TensorMap(map) | Self::RankedTensorMap(map) => Some(map),
            _ => None,
        }
    }

    const fn size(self) -> u32 {
        match self {
            Self::Pointer { .. } | Self::Info | Self::Scalars(_) | Self::Log => 8,
            Self::Scalar { elem, .. } => elem.size(),
            Self::Length { .. } | Self::Shape { .. } | Self::Stride { .. } => 4,
            Self::TensorMap(_) | Self::RankedTensorMap(_) => TensorMap::SIZE,
            Self::WideLength { .. }
            | Self::WideShape { .. }
            | Self::WideStride { .. }
            | Self::WideInfo => 8,
        }
    }

    #[cold]
    const fn widened(self) -> Self {
        match self {
            Self::Length { parameter } => Self::WideLength { parameter },
            Self::Shape { parameter, dimension } => Self::WideShape { parameter, dimension },
            Self::Stride { parameter, dimension } => Self::WideStride { parameter, dimension },
            Self::Info => Self::WideInfo,
            other => other,
        }
    }
}

impl<'a> Kernel<'a> {
    /// The arguments that a launcher passes, in order. To pack them into one block, take the
    /// offsets from the kernel's `Entry`, which knows the chip.
    pub fn arguments(&self) -> impl Iterator<Item = Argument> + Clone + use<'a> {
        self.arguments_at(0)
    }

    /// The arguments in a block that the chip keeps at the address `start`. It is the address of a
    /// tensor map, and not its offset, that is a multiple of 64.
    #[doc(hidden)]
    pub fn arguments_at(&self, start: u16) -> impl Iterator<Item = Argument> + Clone + use<'a> {
        let (body, is_plain) = (self.body, self.options().convention == Convention::Plain);
        let (group, cursor) = (Group::Pointers, body.extent.first_parameter);
        Arguments { body, is_plain, group, cursor, dimension: 0, start, end: start.into() }
    }
}

/// The groups of arguments, in their order.
#[derive(Clone, Copy)]
enum Group {
    Pointers,
    Scalars,
    Lengths,
    Shapes,
    Strides,
    TensorMaps,
}

/// A chain of adapters would say the same, but moving one about shows in a small kernel's compile time.
#[derive(Clone)]
struct Arguments<'a> {
    body: Body<'a>,
    is_plain: bool,
    group: Group,
    /// The next parameter's row; among the tensor maps, the next operation.
    cursor: u32,
    /// The next dimension of that parameter.
    dimension: u8,
    /// The address of the block.
    start: u16,
    /// The address at which the last argument ended.
    end: u32,
}

impl Arguments<'_> {
    #[inline]
    fn next_kind(&mut self) -> Option<ArgumentKind> {
        loop {
            let found = match (self.group, self.body.parameter_in_row(self.cursor)) {
                (Group::TensorMaps, _) => return self.next_tensor_map(),
                (Group::Scalars, Some((scalar, next))) => {
                    self.cursor = next;
                    self.of_scalar(&scalar)
                }
                (_, Some((buffer, next))) if buffer.is_buffer() => self.of_buffer(&buffer, next),
                _ => self.next_group(),
            };
            if found.is_some() {
                return found;
            }
        }
    }

    #[inline]
    fn of_scalar(&self, scalar: &Parameter<'_>) -> Option<ArgumentKind> {
        let (parameter, elem) = (scalar.position, scalar.item.elem());
        if self.is_plain {
            return Some(ArgumentKind::Scalar { parameter, elem });
        }
        (scalar.index == 0).then_some(ArgumentKind::Scalars(elem))
    }

    /// Moves on to the row `next` once the buffer has no more in this group.
    #[inline]
    fn of_buffer(&mut self, buffer: &Parameter<'_>, next: u32) -> Option<ArgumentKind> {
        let (parameter, dimension) = (buffer.position, self.dimension);
        let (kind, count) = match self.group {
            Group::Pointers => (ArgumentKind::Pointer { parameter }, 1),
            Group::Lengths => (ArgumentKind::Length { parameter }, 1),
            Group::Shapes => (ArgumentKind::Shape { parameter, dimension }, buffer.rank),
            _ => (ArgumentKind::Stride { parameter, dimension }, buffer.rank),
        };
        self.dimension += 1;
        if self.dimension >= count {
            (self.cursor, self.dimension) = (next, 0);
        }
        (dimension < count).then_some(kind)
    }

    /// Gives `info` or the log, if that comes between the two groups.
    #[inline]
    fn next_group(&mut self) -> Option<ArgumentKind> {
        let first = self.body.extent.first_parameter;
        (self.group, self.cursor) = match self.group {
            Group::Pointers => (Group::Scalars, self.cursor),
            Group::Scalars if self.is_plain => (Group::Lengths, first),
            Group::Lengths => (Group::Shapes, first),
            Group::Shapes => (Group::Strides, first),
            _ if self.body.has_tensor_maps() => (Group::TensorMaps, 0),
            _ => (Group::TensorMaps, self.body.len()),
        };
        match self.group {
            Group::Scalars if !self.is_plain => Some(ArgumentKind::Info),
            Group::TensorMaps if self.body.has_log() => Some(ArgumentKind::Log),
            _ => None,
        }
    }

    fn next_tensor_map(&mut self) -> Option<ArgumentKind> {
        loop {
            let operation = self.body.get(self.cursor)?;
            self.cursor += 1;
            match self.body.tensor_map(&operation) {
                Some(map) if map.rank == 2 => return Some(ArgumentKind::TensorMap(map)),
                Some(map) => return Some(ArgumentKind::RankedTensorMap(map)),
                None => {}
            }
        }
    }
}

impl Iterator for Arguments<'_> {
    type Item = Argument;

    #[inline]
    fn next(&mut self) -> Option<Argument> {
        let mut kind = self.next_kind()?;
        if self.body.index_type() == Elem::U64 {
            kind = kind.widened();
        }
        let size = kind.size();
        let address = self.end.next_multiple_of(size.min(TensorMap::ALIGNMENT));
        self.end = address + size;
        Some(Argument { kind, offset: address - u32::from(self.start), size })
    }
}
