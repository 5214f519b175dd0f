use super::{Body, Elem, Op, Operation, Variable};

/// How a tensor is copied in boxes. Its last dimension is contiguous, and its other strides are multiples of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TensorMap {
    /// The tensor's [position](super::Parameter::position).
    pub parameter: u16,
    /// The type of its elements.
    pub elem: Elem,
    /// The rows of a box: its size along the last dimension but one. At rank 1 it has one.
    pub rows: u32,
    /// Its columns.
    pub columns: u32,
    /// 32, 64 or 128, which is then the bytes of a box's row; or 0. In shared memory, the low bits of
    /// the number of a 16-byte piece are exclusive-ored with those of the number of its 128 bytes.
    pub swizzle: u32,
    /// The tensor's rank, from 1 to 5.
    pub rank: u8,
    /// A box's sizes along the dimensions before the rows, outermost first, and then ones.
    pub outer: [u16; 3],
}

impl TensorMap {
    /// The bytes of the driver's description of it.
    pub(super) const SIZE: u32 = 128;
    pub(super) const ALIGNMENT: u32 = 64;
    /// The highest rank.
    pub const MAX_RANK: u8 = 5;

    /// How many dimensions come before the rows.
    pub const fn outer_rank(&self) -> usize {
        self.rank.saturating_sub(2) as usize
    }

    /// The bytes of a box, or `u32::MAX` if it has more.
    pub fn box_bytes(&self) -> u32 {
        let plane = self.rows.saturating_mul(self.columns).saturating_mul(self.elem.size());
        self.outer.iter().fold(plane, |bytes, size| bytes.saturating_mul((*size).into()))
    }
}

impl Body<'_> {
    #[inline]
    pub(crate) const fn has_tensor_maps(&self) -> bool {
        self.extent.has_tensor_maps
    }

    /// What `operation` declares, if it is a tensor map.
    #[inline]
    pub(crate) fn tensor_map(&self, operation: &Operation) -> Option<TensorMap> {
        if operation.op() == Op::TensorMap { self.describe_map(operation) } else { None }
    }

    #[cold]
    fn describe_map(&self, declaration: &Operation) -> Option<TensorMap> {
        let (tensor, mut outer) = (self.nameless_parameter(declaration.operand(0))?, [1; 3]);
        let first = declaration.result_declaration()? + 1;
        for index in first..first + outer.len() as u32 {
            let Some(extent) = self.get(index).filter(|it| it.op() == Op::TensorExtent) else {
                break;
            };
            if let Some(size) = self.number(&extent, 1).and_then(|it| outer.get_mut(it as usize)) {
                *size = self.number(&extent, 2).unwrap_or(1) as u16;
            }
        }
        Some(TensorMap {
            parameter: tensor.position,
            elem: declaration.item().elem(),
            rows: self.number(declaration, 1)?,
            columns: self.number(declaration, 2)?,
            swizzle: self.number(declaration, 3)?,
            // CubeCL's convention need not declare ranks.
            rank: if tensor.rank == 0 { 2 } else { tensor.rank },
            outer,
        })
    }

    /// `map`, and then each that it was made from by [`Op::TensorIndex`]. The last is the one that was declared.
    pub fn indexed_maps(&self, map: Variable) -> impl Iterator<Item = Variable> {
        let source = |map: &Variable| {
            let declaration = self.get(map.declaration()?)?;
            (declaration.op() == Op::TensorIndex).then(|| declaration.operand(0))
        };
        core::iter::successors(Some(map), source).take(usize::from(TensorMap::MAX_RANK) - 1)
    }

    pub(crate) fn map_behind(&self, map: Variable) -> Option<TensorMap> {
        self.tensor_map(&self.get(self.indexed_maps(map).last()?.declaration()?)?)
    }
}
