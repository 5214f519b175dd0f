//! What one parameter takes, and what can be wrong with an array that is given for it.

use crate::Array;
use scopegen::ir::{Item, ParameterKind};

/// No limit on a length, a shape, a stride or an offset is lower, but for [`Expected::most_items`].
const SURELY_SMALL: u64 = 1 << 31;

#[derive(Debug)]
pub(crate) struct Expected {
    pub(crate) kind: ParameterKind,
    pub(crate) item: Item,
    pub(crate) rank: u8,
    pub(crate) alignment: u32,
    pub(crate) most_items: u64,
    pub(crate) is_written: bool,
    /// If not, the kernel takes it to be in row-major order.
    pub(crate) heeds_strides: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    Type,
    ReadOnly,
    Freed,
    Misaligned,
    PartOfAnItem,
    CountOfStrides,
    Reach,
    NotContiguous,
    Repeats,
}

impl Expected {
    /// Whether `array` is right under the plain convention, as far as shows without working out every limit.
    #[inline]
    pub(crate) fn takes(&self, array: &Array<'_>) -> bool {
        let mut sizes = array.shape.iter().chain(array.strides.unwrap_or_default());
        self.kind != ParameterKind::Scalar
            && (self.rank == 0 || array.shape.len() == self.rank.into())
            // Row-major strides are at most the length, unless that is 0.
            && (1..=self.most_items.min(SURELY_SMALL)).contains(&array.len)
            && self.flaw_of(array).is_none()
            && sizes.all(|it| *it <= SURELY_SMALL)
    }

    #[inline]
    pub(crate) fn flaw_of(&self, array: &Array<'_>) -> Option<Flaw> {
        let Array { elem, len, address, shape, .. } = *array;
        Some(match () {
            () if elem != self.item.elem() => Flaw::Type,
            () if self.is_written && !array.is_writable => Flaw::ReadOnly,
            () if len > 0 && address == 0 => Flaw::Freed,
            () if len > 0 && address & u64::from(self.alignment - 1) != 0 => Flaw::Misaligned,
            () if len & u64::from(self.item.width() - 1) != 0 => Flaw::PartOfAnItem,
            () if array.strides.is_some_and(|it| it.len() != shape.len()) => Flaw::CountOfStrides,
            () if shape.is_empty() => return None,
            () if array.reach() > len => Flaw::Reach,
            () if !self.heeds_strides && !array.is_contiguous() => Flaw::NotContiguous,
            () if self.is_written && array.may_repeat() => Flaw::Repeats,
            () => return None,
        })
    }

    /// The rest of a sentence that starts with the parameter's name.
    pub(crate) fn explain(&self, flaw: Flaw, array: &Array<'_>) -> String {
        let (Self { item, alignment, .. }, Array { elem, len, address, shape, .. }) = (self, array);
        let strides = array.strides.unwrap_or_default();
        match flaw {
            Flaw::Type => format!("holds {}, but was given {elem}", item.elem()),
            Flaw::ReadOnly => "is written by the kernel, but was given a read-only array".into(),
            Flaw::Freed => "was given an array whose memory has been freed".into(),
            Flaw::Misaligned => format!(
                "must be aligned to {alignment} bytes, but was given the address {address:#x}"
            ),
            Flaw::PartOfAnItem => format!(
                "holds {item}, but was given {len} elements, which are not a whole number of those"
            ),
            Flaw::CountOfStrides => {
                format!("was given {} sizes and {} strides", shape.len(), strides.len())
            }
            Flaw::Reach => format!(
                "was given {len} elements, but its shape {shape:?} and strides reach over {}",
                array.reach()
            ),
            Flaw::NotContiguous => format!(
                "must be contiguous, since the kernel reads none of its strides, but has the shape {shape:?} and the \
                 strides {strides:?}"
            ),
            Flaw::Repeats => {
                format!("is written by the kernel, but its strides {strides:?} may repeat elements")
            }
        }
    }
}
