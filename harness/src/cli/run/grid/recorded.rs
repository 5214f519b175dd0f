//! The grid of a file's own launches, which holds only for a problem of their size.

use scopegen::ir::{ArgumentKind, Kernel, Op};
use scopegen_harness::case::Case;
use scopegen_harness::launch::{Launch, Value, from_image};

/// The grid of the launches that have the sizes and the integer scalars of `launch`, if they agree.
pub(in crate::cli::run) fn recorded(cases: &[(String, Case)], launch: &Launch) -> Option<[u32; 3]> {
    let cases = cases.iter().map(|(_, case)| case);
    let mut alike = cases.filter(|case| case.fault.is_none() && is_like(case, launch));
    let grid = alike.next()?.grid;
    alike.all(|case| case.grid == grid).then_some(grid)
}

fn is_like(case: &Case, launch: &Launch) -> bool {
    let kernel = case.kernel.kernel();
    let values = case.arguments.iter().zip(&launch.arguments);
    kernel.arguments().zip(values).all(|(argument, values)| match values {
        (Value::Number(then), Value::Number(now)) => {
            then == now
                || then.elem().is_float()
                || matches!(
                    argument.kind,
                    ArgumentKind::Stride { .. } | ArgumentKind::WideStride { .. }
                )
        }
        (&Value::Pointer(then), &Value::Pointer(now)) => {
            let (then, now) = (&case.buffers[then].before, launch.allocations[now].bytes());
            match argument.kind {
                ArgumentKind::Info | ArgumentKind::WideInfo => {
                    have_same_shapes(&kernel, &then.to_vec(), now)
                }
                ArgumentKind::Scalars(elem) => elem.is_float() || then.to_vec().starts_with(now),
                _ => then.size() == now.len(),
            }
        }
        // A tensor map repeats its buffer's shape.
        _ => true,
    })
}

/// Compares two of CubeCL's `info` tables, as far as the kernel can tell them apart.
fn have_same_shapes(kernel: &Kernel<'_>, then: &[u8], now: &[u8]) -> bool {
    let mut ops = kernel.body().operations().map(|operation| operation.op());
    let reads_shapes =
        ops.any(|op| matches!(op, Op::Shape | Op::Stride | Op::IndexOffset | Op::ReadArray));
    let buffers = kernel.parameters().filter(|it| it.is_buffer()).count();
    let shapes = |info: &[u8]| {
        let words =
            Vec::from_iter(info.chunks_exact(kernel.index_type().size() as usize).map(from_image));
        let (&rank, rest) = words.split_first().filter(|(rank, _)| **rank > 0)?;
        let shapes = rest.chunks(rank as usize).skip(1).step_by(2).take(buffers);
        Some(Vec::from_iter(shapes.map(<[u64]>::to_vec)))
    };
    !reads_shapes || shapes(then).is_none_or(|then| Some(then) == shapes(now))
}
