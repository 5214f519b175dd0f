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
        length: u32,
        /// Its size along each dimension, in elements. Empty for a flat buffer.
        shape: Vec<u32>,
        /// Its step along each dimension, in elements.
        strides: Vec<u32>,
    },
    /// A scalar.
    Scalar(Constant),
}

impl Binding {
    /// A buffer without a shape.
    pub const fn flat(allocation: usize, length: u32) -> Self {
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
    let word = |value: u32| Value::Number(Constant::from_bits(Elem::U32, value.into()));
    let binding = |parameter: u16| &bindings[usize::from(parameter)];
    let arguments = kernel.arguments().map(|argument| match argument.kind {
        ArgumentKind::Pointer { parameter } | ArgumentKind::Scalar { parameter, .. } => {
            match binding(parameter) {
                Binding::Buffer { allocation, .. } => Ok(Value::Pointer(*allocation)),
                Binding::Scalar(value) => Ok(Value::Number(*value)),
            }
        }
        ArgumentKind::Length { parameter } => Ok(word(length(binding(parameter)))),
        ArgumentKind::Shape { parameter, dimension } => {
            Ok(word(dimensions(binding(parameter)).0[usize::from(dimension)]))
        }
        ArgumentKind::Stride { parameter, dimension } => {
            Ok(word(dimensions(binding(parameter)).1[usize::from(dimension)]))
        }
        ArgumentKind::Info => {
            Ok(table("info".into(), Elem::U32, info(&parameters, bindings, launch_rank)))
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
                let bytes = u64::from(length) * u64::from(parameter.item.size());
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
    let [shape, strides] = [shape, strides].map(|it| Vec::from_iter(it.iter().map(|&n| n.into())));
    let checked = limits.check_buffer(parameter, (*length).into(), &shape, &strides);
    checked.map_err(|limit| BadLaunch(format!("`{}` is too large: {limit}", parameter.name)))
}

fn mapped_matrix(parameter: &Parameter<'_>, binding: &Binding) -> Result<MappedMatrix, BadLaunch> {
    match (binding, dimensions(binding)) {
        (&Binding::Buffer { allocation, .. }, (&[rows, columns], &[row_stride, 1])) => {
            Ok(MappedMatrix { allocation, rows, columns, row_stride })
        }
        _ => Err(BadLaunch(format!(
            "`{}` has a tensor map, so it needs rank 2 and contiguous rows",
            parameter.name
        ))),
    }
}

fn dimensions(binding: &Binding) -> (&[u32], &[u32]) {
    match binding {
        Binding::Buffer { shape, strides, .. } => (shape, strides),
        Binding::Scalar(_) => (&[], &[]),
    }
}

fn length(binding: &Binding) -> u32 {
    if let Binding::Buffer { length, .. } = binding { *length } else { 1 }
}

fn info(parameters: &[Parameter<'_>], bindings: &[Binding], rank: usize) -> Vec<u8> {
    let mut words = vec![rank as u32];
    for (shape, strides) in bindings.iter().map(dimensions) {
        words.extend(strides.iter().chain(shape));
    }
    let buffers = parameters.iter().zip(bindings).filter(|(parameter, _)| parameter.is_buffer());
    // Their sizes have been checked, so the kernel never reads a length that is cut here.
    words.extend(buffers.map(|(it, given)| length(given).saturating_mul(it.item.width().into())));
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn scalars(bindings: &[Binding], elem: Elem) -> Vec<u8> {
    let values = bindings.iter().filter_map(|binding| match binding {
        Binding::Scalar(value) if value.elem() == elem => Some(value.bits()),
        _ => None,
    });
    values.flat_map(|bits| bits.to_le_bytes().into_iter().take(elem.size() as usize)).collect()
}
