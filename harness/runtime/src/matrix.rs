//! What the copy engine asks of the tensor behind a tensor map.

use crate::BadLaunch;
use crate::marshal::Given;
use scopegen::ir::{Kernel, Op, Parameter, TensorMap, VariableKind};
use scopegen_sim::Matrix;

/// The bytes that the copy engine moves as one.
const PIECE: u128 = 16;

/// What is `given` for `map`, or the rule that it breaks.
pub(crate) fn as_matrix(map: TensorMap, given: Given<'_>) -> Result<Matrix, String> {
    let rank = usize::from(map.rank);
    let (address, shape) = match given {
        Given::Array { address, shape, .. }
            if shape.len() == rank && given.stride(rank - 1) == 1 =>
        {
            (address, shape)
        }
        _ => return Err(format!("it needs rank {rank} and contiguous rows")),
    };
    let narrow =
        |number: u64| u32::try_from(number).or(Err("its sizes and strides must fit 32 bits"));
    let axis = |it: usize| narrow(shape[it]).and_then(|size| Ok((size, narrow(given.stride(it))?)));
    let (rows, row_stride) = rank.checked_sub(2).map_or(Ok((1, 0)), axis)?;
    let (mut outer_shape, mut outer_strides) = ([1; 3], [0; 3]);
    for dimension in 0..map.outer_rank() {
        (outer_shape[dimension], outer_strides[dimension]) = axis(dimension)?;
    }
    Ok(Matrix {
        address,
        rows,
        columns: narrow(shape[rank - 1])?,
        row_stride,
        outer_shape,
        outer_strides,
    })
}

/// Checks that what is `given` suits the map and, if it `must_fit`, that its items hold all that copies touch.
pub(crate) fn check_given(
    kernel: &Kernel<'_>,
    map: TensorMap,
    given: Given<'_>,
    must_fit: bool,
) -> Result<(), BadLaunch> {
    let Parameter { name, item, .. } =
        kernel.parameters().nth(map.parameter.into()).expect("it is the kernel's map");
    let matrix = as_matrix(map, given)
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
    let size = u128::from(map.elem.size());
    let axes = matrix
        .outer_shape
        .into_iter()
        .zip(matrix.outer_strides)
        .chain([(matrix.rows, matrix.row_stride)]);
    let axes = axes.map(|(length, stride)| (u128::from(length), u128::from(stride) * size));
    let last_row: u128 = axes.clone().map(|(length, step)| length.saturating_sub(1) * step).sum();
    let end = last_row + u128::from(matrix.columns) * size;
    let problem = if matrix.columns == 0 || axes.clone().any(|(length, _)| length == 0) {
        "is empty"
    } else if axes.clone().any(|(_, step)| !step.is_multiple_of(PIECE)) {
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
