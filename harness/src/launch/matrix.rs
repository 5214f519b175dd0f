//! The argument behind a tensor map.

use super::BadLaunch;
use scopegen::ir::{Kernel, Op, TensorMap, VariableKind};

/// The bytes that the copy engine moves as one.
const PIECE: u128 = 16;

/// A matrix with contiguous rows, at the start of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MappedMatrix {
    /// The index of the allocation.
    pub allocation: usize,
    /// Its rows.
    pub rows: u32,
    /// Its columns.
    pub columns: u32,
    /// The elements from one row to the next.
    pub row_stride: u32,
}

impl MappedMatrix {
    /// Checks what the copy engine asks of it, and that all it may touch is in the `bytes` of the
    /// buffer called `name`.
    pub(super) fn check(
        &self,
        kernel: &Kernel<'_>,
        map: TensorMap,
        name: &str,
        bytes: u64,
    ) -> Result<(), BadLaunch> {
        let [rows, columns, stride, size] =
            [self.rows, self.columns, self.row_stride, map.elem.size()].map(u128::from);
        let end = (rows.saturating_sub(1) * stride + columns) * size;
        let problem = if rows == 0 || columns == 0 {
            "is empty"
        } else if !(stride * size).is_multiple_of(PIECE) {
            "has rows that are not a multiple of 16 bytes apart"
        } else if end > bytes.into() {
            "is smaller than its shape"
        } else if end.next_multiple_of(PIECE) > bytes.into() && is_stored_through(kernel, map) {
            "ends within the last 16 bytes of its last row, which a tensor store writes whole"
        } else {
            return Ok(());
        };
        Err(BadLaunch(format!("`{name}` has a tensor map, but {problem}")))
    }
}

fn is_stored_through(kernel: &Kernel<'_>, map: TensorMap) -> bool {
    let body = kernel.body();
    let mut operands =
        body.operations().filter(|it| it.op() == Op::TensorStore).flat_map(|it| it.operands());
    operands.any(|operand| body.kind(operand) == Some(VariableKind::TensorMap(map)))
}

#[cfg(test)]
mod tests {
    use crate::device::cpu::Cpu;
    use crate::sg;

    /// Why a copy of 2 rows of 5 words, 8 apart, does not run on the buffer `x`.
    fn refusal(copy: &str, x: &str) -> Option<String> {
        let source = format!(
            "scopegen 1\nkernel k(output x: u32 rank 2) block 1 {{\nlet all: u32 = shared.aligned 16\nlet m: u64 = shared 1\n\
             let map = tensor_map x, 2, 8, 0\nif false {{\n{copy}\n}}\n}}\nlaunch l {{\nx = {x} shape [2, 5] strides [8, 1]\n}}\n"
        );
        match sg::read(&source) {
            Ok(file) => file.launches[0].1.run(&Cpu::new(32)).err().map(|it| it.to_string()),
            Err(error) => Some(error.to_string()),
        }
    }

    #[test]
    fn a_buffer_must_hold_all_that_its_tensor_copies_touch() {
        let (load, store) = ("tensor_load all, map, 0, 0, m", "tensor_store all, map, 0, 0");
        assert_eq!([refusal(load, "[0 * 13]"), refusal(store, "[0 * 16]")], [None, None]);
        assert!(refusal(load, "[0 * 16] length 12").unwrap().contains("smaller than its shape"));
        for short in ["[0 * 13]", "[0 * 16] length 15"] {
            assert!(refusal(store, short).unwrap().contains("writes whole"));
        }
    }
}
