//! From a binding for each parameter to the arguments of a calling convention.

use super::{BadLaunch, MappedMatrix, Value};
use scopegen::LaunchLimits;
use scopegen::ir::{ArgumentKind, Constant, Convention, Elem, Kernel, Parameter};

/// What a launch supplies for one parameter, before a calling convention spells it out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A buffer or tensor.
    Buffer {
        /// The index of its allocation. Parameters that alias share one.
        allocation: usize,
        /// Its length in items.
        length: u64,
        /// Its size along each dimension, in elements. Empty for a flat buffer.
        shape: Vec<u64>,
        /// Its step along each dimension, in elements.
        strides: Vec<u64>,
    },
    /// A scalar.
    Scalar(Constant),
}

impl Binding {
    /// A buffer without a shape.
    pub const fn flat(allocation: usize, length: u64) -> Self {
        Self::Buffer { allocation, length, shape: Vec::new(), strides: Vec::new() }
    }
}

/// The arguments for a launch, and the contents of the further allocations that they point to.
#[derive(Clone, Debug)]
pub(crate) struct Marshalled {
    /// One for each of [`Kernel::arguments`].
    pub(crate) arguments: Vec<Value>,
    /// The name, element type and bytes of CubeCL's `info` and scalar arrays.
    pub(crate) tables: Vec<(String, Elem, Vec<u8>)>,
}

/// Spells out one binding per parameter in the kernel's calling convention. The tables it needs are
/// numbered from `first_table`.
pub(crate) fn marshal(
    kernel: &Kernel<'_>,
    bindings: &[Binding],
    first_table: usize,
) -> Result<Marshalled, BadLaunch> {
    let parameters: Vec<_> = kernel.parameters().collect();
    if parameters.len() != bindings.len() {
        return Err(BadLaunch(format!(
            "the kernel has {} parameters, not {}",
            parameters.len(),
            bindings.len()
        )));
    }
    let launch_rank = bindings.iter().map(|binding| dimensions(binding).0.len()).max().unwrap_or(0);
    let limits = LaunchLimits::of(kernel);
    for (parameter, binding) in parameters.iter().zip(bindings) {
        let declared = kernel.options().convention == Convention::Plain;
        check_binding(
            parameter,
            binding,
            if declared { parameter.rank.into() } else { launch_rank },
        )?;
        check_size(parameter, binding, &limits)?;
    }

    let mut tables = Vec::new();
    let mut table = |name: String, elem, bytes| {
        tables.push((name, elem, bytes));
        Value::Pointer(first_table + tables.len() - 1)
    };
    let index_type = kernel.index_type();
    let word = |value| Value::Number(as_index(index_type, value));
    let binding = |parameter: u16| &bindings[usize::from(parameter)];
    let arguments = kernel.arguments().map(|argument| match argument.kind {
        ArgumentKind::Pointer { parameter } | ArgumentKind::Scalar { parameter, .. } => {
            match binding(parameter) {
                Binding::Buffer { allocation, .. } => Ok(Value::Pointer(*allocation)),
                Binding::Scalar(value) => Ok(Value::Number(*value)),
            }
        }
        ArgumentKind::Length { parameter } | ArgumentKind::WideLength { parameter } => {
            Ok(word(length(binding(parameter))))
        }
        ArgumentKind::Shape { parameter, dimension }
        | ArgumentKind::WideShape { parameter, dimension } => {
            Ok(word(dimensions(binding(parameter)).0[usize::from(dimension)]))
        }
        ArgumentKind::Stride { parameter, dimension }
        | ArgumentKind::WideStride { parameter, dimension } => {
            Ok(word(dimensions(binding(parameter)).1[usize::from(dimension)]))
        }
        ArgumentKind::Info | ArgumentKind::WideInfo => {
            let words = info(&parameters, bindings, launch_rank).into_iter();
            Ok(table(
                "info".into(),
                index_type,
                words.flat_map(|it| image(as_index(index_type, it))).collect(),
            ))
        }
        ArgumentKind::Scalars(elem) => {
            Ok(table(format!("scalars_{elem}"), elem, scalars(bindings, elem)))
        }
        ArgumentKind::TensorMap(map) => {
            let parameter = &parameters[usize::from(map.parameter)];
            let matrix = mapped_matrix(parameter, binding(map.parameter))?;
            // The copy engine goes by the shape, so the length that checks go by must cover that.
            if let &Binding::Buffer { length: length @ 1.., .. } = binding(map.parameter)
                && kernel.options().checked
            {
                let bytes = length.saturating_mul(parameter.item.size().into());
                matrix.check(kernel, map, parameter.name, bytes)?;
            }
            Ok(Value::Matrix(matrix))
        }
        other => Err(BadLaunch(format!("the harness cannot pass {other:?}"))),
    });
    Ok(Marshalled { arguments: arguments.collect::<Result<_, _>>()?, tables })
}

fn check_binding(
    parameter: &Parameter<'_>,
    binding: &Binding,
    rank: usize,
) -> Result<(), BadLaunch> {
    let (shape, strides) = dimensions(binding);
    let problem = match binding {
        Binding::Scalar(_) if parameter.is_buffer() => "is a buffer, but was given a scalar".into(),
        Binding::Buffer { .. } if !parameter.is_buffer() => {
            "is a scalar, but was given a buffer".into()
        }
        Binding::Scalar(value) if value.elem() != parameter.item.elem() => {
            format!("is {}, but was given {}", parameter.item, value.elem())
        }
        Binding::Buffer { .. } if shape.len() != rank || strides.len() != rank => {
            format!(
                "has rank {rank}, but was given {} sizes and {} strides",
                shape.len(),
                strides.len()
            )
        }
        _ => return Ok(()),
    };
    Err(BadLaunch(format!("`{}` {problem}", parameter.name)))
}

fn check_size(
    parameter: &Parameter<'_>,
    binding: &Binding,
    limits: &LaunchLimits,
) -> Result<(), BadLaunch> {
    let Binding::Buffer { length, shape, strides, .. } = binding else { return Ok(()) };
    let checked = limits.check_buffer(parameter, *length, shape, strides);
    checked.map_err(|limit| BadLaunch(format!("`{}` is too large: {limit}", parameter.name)))
}

fn mapped_matrix(parameter: &Parameter<'_>, binding: &Binding) -> Result<MappedMatrix, BadLaunch> {
    match (binding, dimensions(binding)) {
        (&Binding::Buffer { allocation, .. }, (&[rows, columns], &[row_stride, 1])) => {
            let [Ok(rows), Ok(columns), Ok(row_stride)] =
                [rows, columns, row_stride].map(u32::try_from)
            else {
                return Err(BadLaunch(format!(
                    "`{}` has a tensor map, so its sizes and strides must fit 32 bits",
                    parameter.name
                )));
            };
            Ok(MappedMatrix { allocation, rows, columns, row_stride })
        }
        _ => Err(BadLaunch(format!(
            "`{}` has a tensor map, so it needs rank 2 and contiguous rows",
            parameter.name
        ))),
    }
}

fn dimensions(binding: &Binding) -> (&[u64], &[u64]) {
    match binding {
        Binding::Buffer { shape, strides, .. } => (shape, strides),
        Binding::Scalar(_) => (&[], &[]),
    }
}

fn length(binding: &Binding) -> u64 {
    if let Binding::Buffer { length, .. } = binding { *length } else { 1 }
}

/// The sizes have been checked, so the kernel never reads a number that is cut here.
fn as_index(index_type: Elem, number: u64) -> Constant {
    Constant::from_bits(index_type, number.min(u64::MAX >> (u64::BITS - index_type.bits())))
}

fn image(value: Constant) -> impl Iterator<Item = u8> {
    value.bits().to_le_bytes().into_iter().take(value.elem().size() as usize)
}

fn info(parameters: &[Parameter<'_>], bindings: &[Binding], rank: usize) -> Vec<u64> {
    let mut words = vec![rank as u64];
    for (shape, strides) in bindings.iter().map(dimensions) {
        words.extend(strides.iter().chain(shape));
    }
    let buffers = parameters.iter().zip(bindings).filter(|(parameter, _)| parameter.is_buffer());

    words.extend(buffers.map(|(it, given)| length(given).saturating_mul(it.item.width().into())));
    words
}

fn scalars(bindings: &[Binding], elem: Elem) -> Vec<u8> {
    let values = bindings.iter().filter_map(|binding| match binding {
        Binding::Scalar(value) if value.elem() == elem => Some(*value),
        _ => None,
    });
    values.flat_map(image).collect()
}
