//! What a launch tells the kernel about a buffer: its length, shape and strides.

use super::Fault;
use super::numbers::{Numbers, Reach};
use super::tokens::Tokens;
use crate::launch::Binding;
use scopegen::ir::Parameter;

/// Those of them that the file gives.
#[derive(Default)]
pub(super) struct View {
    length: Option<u64>,
    shape: Option<Vec<u64>>,
    strides: Option<Vec<u64>>,
}

impl View {
    pub(super) fn read<'s>(
        tokens: &mut Tokens<'s>,
        numbers: &mut Numbers<'s, '_>,
    ) -> Result<Self, Fault<'s>> {
        let mut view = Self::default();
        loop {
            if view.length.is_none() && tokens.eat("length") {
                view.length = Some(numbers.count(tokens, "a number of items", Reach::Whole)?);
            } else if view.shape.is_none() && tokens.eat("shape") {
                view.shape = Some(dimensions(tokens, numbers)?);
            } else if view.strides.is_none() && tokens.eat("strides") {
                view.strides = Some(dimensions(tokens, numbers)?);
            } else {
                return Ok(view);
            }
        }
    }

    /// With the shape that came with a tensor's data, unless the file gives another. One of rank 1 takes any data in order.
    pub(super) fn or_shape(self, shape: Option<Vec<u64>>, parameter: &Parameter<'_>) -> Self {
        Self { shape: self.shape.or(shape.filter(|_| parameter.rank > 1)), ..self }
    }

    /// Binds `parameter` to an allocation of `size` bytes. What the file leaves out describes the
    /// whole allocation, in row-major order.
    pub(super) fn bind<'s>(
        self,
        parameter: &Parameter<'_>,
        allocation: usize,
        size: usize,
        name: &'s str,
    ) -> Result<Binding, Fault<'s>> {
        let (item, size) = (parameter.item, size as u64);
        if !size.is_multiple_of(item.size().into()) {
            return Err(Fault::new(name, format!("{size} bytes are not a whole number of {item}")));
        }
        let shape = match (self.shape, parameter.rank) {
            (Some(shape), _) => shape,
            (None, 0) => Vec::new(),
            (None, 1) => vec![size / u64::from(item.elem().size())],
            (None, rank) => {
                let cause = format!("it has rank {rank}, so its values need a `shape [...]`");
                return Err(Fault::new(name, cause));
            }
        };
        let strides = self.strides.or_else(|| row_major(&shape));
        let strides = strides.ok_or_else(|| Fault::new(name, "its strides overflow 64 bits"))?;
        let length = self.length.unwrap_or(size / u64::from(item.size()));
        Ok(Binding::Buffer { allocation, length, shape, strides })
    }
}

/// Refuses results to expect that have a whole tensor's elements in another shape, as its transpose has.
pub(super) fn check_shape<'s>(
    binding: &Binding,
    expected: &[u64],
    name: &'s str,
) -> Result<(), Fault<'s>> {
    let Binding::Buffer { shape, strides, .. } = binding else { return Ok(()) };
    let elements = |shape: &[u64]| shape.iter().copied().fold(1, u64::saturating_mul);
    let is_whole =
        row_major(shape).as_ref() == Some(strides) && elements(shape) == elements(expected);
    if is_whole && shape.len() == expected.len() && shape != expected {
        return Err(Fault::new(
            name,
            format!("its shape is {shape:?}, but {expected:?} is expected of it"),
        ));
    }
    Ok(())
}

pub(super) fn dimensions<'s>(
    tokens: &mut Tokens<'s>,
    numbers: &mut Numbers<'s, '_>,
) -> Result<Vec<u64>, Fault<'s>> {
    let mut dimensions = Vec::new();
    tokens.list(|tokens| {
        numbers.count(tokens, "a number of elements", Reach::Whole).map(|it| dimensions.push(it))
    })?;
    Ok(dimensions)
}

fn row_major(shape: &[u64]) -> Option<Vec<u64>> {
    let mut strides = vec![1_u64; shape.len()];
    for inner in (1..shape.len()).rev() {
        strides[inner - 1] = strides[inner].checked_mul(shape[inner])?;
    }
    Some(strides)
}
