//! What the copy engine asks of the matrix behind a tensor map.

use crate::BadLaunch;
use crate::marshal::{self, Given};
use scopegen::ir::{Kernel, Op, Parameter, TensorMap, VariableKind};
use scopegen_sim::Matrix;

/// The bytes that the copy engine moves as one.
const PIECE: u128 = 16;

/// Checks that what is `given` is a matrix and, if it `must_fit`, that its items hold all that copies touch.
pub(crate) fn check_given(
    kernel: &Kernel<'_>,
    map: TensorMap,
    given: Given<'_>,
    must_fit: bool,
) -> Result<(), BadLaunch> {
    let Parameter { name, item, .. } =
        kernel.parameters().nth(map.parameter.into()).expect("it is the kernel's map");
    let matrix = marshal::as_matrix(given)
        .map_err(|rule| BadLaunch(format!("`{name}` has a tensor map, so {rule}")))?;
    match given {
        Given::Array { items, .. } if must_fit => {
            check_matrix(kernel, map, matrix, name, items.saturating_mul(item.size().into()))
        }
        _ => Ok(()),
    }
}

/// Checks what the copy engine asks of `matrix`, and that all it may touch is in the `bytes` of the
/// buffer called `name`.
///
/// # Errors
///
/// Says what is not so.
pub fn check_matrix(
    kernel: &Kernel<'_>,
    map: TensorMap,
    matrix: Matrix,
    name: &str,
    bytes: u64,
) -> Result<(), BadLaunch> {
    let [rows, columns, stride, size] =
        [matrix.rows, matrix.columns, matrix.row_stride, map.elem.size()].map(u128::from);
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

fn is_stored_through(kernel: &Kernel<'_>, map: TensorMap) -> bool {
    let body = kernel.body();
    let mut operands =
        body.operations().filter(|it| it.op() == Op::TensorStore).flat_map(|it| it.operands());
    operands.any(|operand| body.kind(operand) == Some(VariableKind::TensorMap(map)))
}
