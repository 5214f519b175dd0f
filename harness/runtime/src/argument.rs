//! What a launch is given: a grid, and an argument for each parameter.

use crate::{Buffer, Context, Element, marshal};
use scopegen::ir::{Constant, Elem};
use scopegen_sim::from_image;
use std::marker::PhantomData;
use std::ops::Range;

/// The blocks of a launch along x, y and z. With none along any axis, the launch does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(pub [u32; 3]);

impl From<u32> for Grid {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[u32; 2]> for Grid {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Grid {
    fn from(blocks: [u32; 3]) -> Self {
        Self(blocks)
    }
}

/// Some of a device's memory, as the argument for a buffer or a tensor.
///
/// It can be copied, and so passed for several parameters of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a> {
    pub(crate) context: &'a Context,
    pub(crate) address: u64,
    pub(crate) elem: Elem,
    /// In elements, as the shape and the strides are.
    pub(crate) len: u64,
    pub(crate) is_writable: bool,
    pub(crate) shape: &'a [u64],
    /// `None` for row-major order.
    pub(crate) strides: Option<&'a [u64]>,
    /// The interpreter writes through it on the launching thread, so copies must stay on one.
    on_one_thread: PhantomData<*mut ()>,
}

impl<'a> Array<'a> {
    /// The `len` elements at `address`, in memory that the caller owns. On the interpreter and the
    /// simulators, that is the host's memory.
    ///
    /// # Safety
    ///
    /// They must be memory of the context's device, until every launch that is given them has ended.
    /// Meanwhile nothing else may write them, nor read them if `is_writable`.
    pub const unsafe fn from_raw(
        context: &'a Context,
        address: u64,
        elem: Elem,
        len: u64,
        is_writable: bool,
    ) -> Self {
        Self {
            context,
            address,
            elem,
            len,
            is_writable,
            shape: &[],
            strides: None,
            on_one_thread: PhantomData,
        }
    }

    /// The elements in `range`, without a shape; `None` unless it has them all.
    pub fn slice(self, range: Range<u64>) -> Option<Self> {
        let len = range.end.checked_sub(range.start).filter(|_| range.end <= self.len)?;
        let address = self.address + range.start * u64::from(self.elem.size());
        Some(Self { address, len, shape: &[], strides: None, ..self })
    }

    /// A tensor of this shape, whose last dimension varies the fastest.
    #[must_use]
    pub const fn shaped(self, shape: &'a [u64]) -> Self {
        Self { shape, strides: None, ..self }
    }

    /// A tensor of this shape, with a step in elements for each dimension.
    #[must_use]
    pub const fn strided(self, shape: &'a [u64], strides: &'a [u64]) -> Self {
        Self { shape, strides: Some(strides), ..self }
    }

    fn stride(&self, dimension: usize) -> u64 {
        marshal::stride(self.shape, self.strides, dimension)
    }

    /// Whether its elements follow each other in row-major order.
    pub(crate) fn is_contiguous(&self) -> bool {
        let is_in_order = |(at, size): (usize, &u64)| {
            *size == 1 || self.stride(at) == marshal::stride(self.shape, None, at)
        };
        self.shape.contains(&0) || self.shape.iter().enumerate().all(is_in_order)
    }

    /// Whether several of its places may be one element, since a dimension's stride does not clear those that are finer.
    pub(crate) fn may_repeat(&self) -> bool {
        let steps =
            (0..self.shape.len()).filter(|at| self.shape[*at] > 1).map(|at| (self.stride(at), at));
        let clears_finer = |step: (u64, usize)| {
            let finer = steps.clone().filter(|it| *it < step);
            step.0
                > finer
                    .map(|(stride, at)| stride.saturating_mul(self.shape[at] - 1))
                    .fold(0, u64::saturating_add)
        };
        self.strides.is_some() && !self.shape.contains(&0) && !steps.clone().all(clears_finer)
    }

    /// The elements from its shape's first to its last.
    pub(crate) fn reach(&self) -> u64 {
        let step = |reach: u64, (at, size): (usize, &u64)| {
            Some(reach.saturating_add(size.checked_sub(1)?.saturating_mul(self.stride(at))))
        };
        self.shape.iter().enumerate().try_fold(1, step).unwrap_or(0)
    }

    pub(crate) fn bytes(&self) -> Range<u64> {
        self.address..self.address + self.len * u64::from(self.elem.size())
    }
}

/// What a launch supplies for one parameter.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// For an input or an output.
    Array(Array<'a>),
    /// For a scalar, whose type it must have.
    Scalar(Constant),
}

impl<'a> Argument<'a> {
    pub(crate) const fn array(&self) -> Option<&Array<'a>> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }
}

impl<'a> From<Array<'a>> for Argument<'a> {
    fn from(array: Array<'a>) -> Self {
        Self::Array(array)
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::Array(buffer.array())
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::Array(buffer.array_mut())
    }
}

impl<T: Element> From<T> for Argument<'_> {
    fn from(number: T) -> Self {
        let bits = from_image(bytemuck::bytes_of(&number));
        Self::Scalar(Constant::from_bits(
            T::ELEM,
            if T::ELEM == Elem::Bool { bits.min(1) } else { bits },
        ))
    }
}

impl From<bool> for Argument<'_> {
    fn from(flag: bool) -> Self {
        Self::Scalar(Constant::from_bits(Elem::Bool, flag.into()))
    }
}

/// An [`Argument`] for each parameter: the inputs, the outputs and then the scalars.
///
/// It is a tuple of up to 16 things that become one, or a slice of any length.
pub trait Arguments {
    /// Calls `use_all` with them.
    fn with<T>(self, use_all: impl FnOnce(&[Argument<'_>]) -> T) -> T;
}

impl Arguments for &[Argument<'_>] {
    fn with<T>(self, use_all: impl FnOnce(&[Argument<'_>]) -> T) -> T {
        use_all(self)
    }
}

impl Arguments for () {
    fn with<T>(self, use_all: impl FnOnce(&[Argument<'_>]) -> T) -> T {
        use_all(&[])
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Into<Argument<'a>>, $($rest: Into<Argument<'a>>),*> Arguments for ($first, $($rest,)*) {
            #[allow(non_snake_case, reason = "each value goes by the name of its type")]
            fn with<T>(self, use_all: impl FnOnce(&[Argument<'_>]) -> T) -> T {
                let ($first, $($rest,)*) = self;
                use_all(&[$first.into(), $($rest.into()),*])
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
