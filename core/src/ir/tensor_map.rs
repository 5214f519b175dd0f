use super::{Body, Elem, Op, Operation};

/// How a tensor of rank 2 is copied in boxes. Its rows are contiguous, and a multiple of 16 bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TensorMap {
    /// The tensor's [position](super::Parameter::position).
    pub parameter: u16,
    /// The type of its elements.
    pub elem: Elem,
    /// The rows of a box.
    pub rows: u32,
    /// Its columns.
    pub columns: u32,
    /// 32, 64 or 128, which is then the bytes of a box's row; or 0. In shared memory, the low bits of
    /// the number of a 16-byte piece are exclusive-ored with those of the number of its 128 bytes.
    pub swizzle: u32,
}

impl TensorMap {
    /// The bytes of the driver's description of it.
    pub(super) const SIZE: u32 = 128;
    pub(super) const ALIGNMENT: u32 = 64;
}

impl Body<'_> {
    #[inline]
    pub(crate) const fn has_tensor_maps(&self) -> bool {
        self.extent.has_tensor_maps
    }

    /// What `operation` declares, if it is a tensor map.
    #[inline]
    pub(crate) fn tensor_map(&self, operation: &Operation) -> Option<TensorMap> {
        if operation.op() != Op::TensorMap {
            return None;
        }
        let number = |position| Some(self.constant(operation.operand(position))?.bits() as u32);
        Some(TensorMap {
            parameter: self.nameless_parameter(operation.operand(0))?.position,
            elem: operation.item().elem(),
            rows: number(1)?,
            columns: number(2)?,
            swizzle: number(3)?,
        })
    }
}
