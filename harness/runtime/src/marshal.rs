//! From what is given for each parameter to the arguments of a calling convention.

use crate::{BadLaunch, log, matrix};
use scopegen::LaunchLimits;
use scopegen::ir::{ArgumentKind, Constant, Convention, Elem, Kernel, Parameter};
use scopegen_sim::Argument as Value;

/// What a launch supplies for one parameter, as far as the kernel gets to see it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, clippy::exhaustive_enums)]
pub enum Given<'a> {
    /// Its shape and strides are in elements. Without strides it is in row-major order.
    Array {
        address: u64,
        items: u64,
        shape: &'a [u64],
        strides: Option<&'a [u64]>,
    },
    Scalar(Constant),
}

impl Given<'_> {
    const fn items(self) -> u64 {
        if let Self::Array { items, .. } = self { items } else { 1 }
    }

    const fn shape(&self) -> &[u64] {
        if let Self::Array { shape, .. } = self { shape } else { &[] }
    }

    pub(crate) fn stride(self, dimension: usize) -> u64 {
        if let Self::Array { shape, strides, .. } = self {
            stride(shape, strides, dimension)
        } else {
            0
        }
    }
}

pub(crate) fn stride(shape: &[u64], strides: Option<&[u64]>, dimension: usize) -> u64 {
    let in_row_major_order = || shape[dimension + 1..].iter().copied().fold(1, u64::saturating_mul);
    strides.map_or_else(in_row_major_order, |it| it[dimension])
}

/// The arguments of a launch, and the contents of the tables that they point to.
#[derive(Clone, Debug)]
pub struct Marshalled {
    /// One for each of [`Kernel::arguments`].
    pub values: Vec<Value>,
    /// CubeCL's `info` and scalar arrays, and the log, which is the last.
    pub tables: Vec<Table>,
}

/// Memory that a launch needs beside its arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// What messages call it.
    pub name: String,
    /// The type of its elements.
    pub elem: Elem,
    /// Its first bytes. The rest are zeros, so a log takes no room until it is launched.
    pub start: Vec<u8>,
    /// In bytes.
    pub size: usize,
}

impl Table {
    /// All of it.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        bytes[..self.start.len()].copy_from_slice(&self.start);
        bytes
    }
}

/// Checks the kinds, ranks and sizes of what is `given`, and spells it out. `table_address` says where
/// each table will lie.
///
/// # Errors
///
/// Names the parameter that does not fit.
pub fn marshal(
    kernel: &Kernel<'_>,
    given: &[Given<'_>],
    table_address: impl Fn(usize) -> u64,
) -> Result<Marshalled, BadLaunch> {
    check_count(kernel.parameters().count(), given.len())?;
    let (limits, launch_rank) =
        (LaunchLimits::of(kernel), given.iter().map(|it| it.shape().len()).max().unwrap_or(0));
    for (parameter, given) in kernel.parameters().zip(given) {
        let is_declared = kernel.options().convention == Convention::Plain;
        check_kind(
            &parameter,
            *given,
            if is_declared { parameter.rank.into() } else { launch_rank },
        )?;
        check_size(&parameter, *given, &limits)?;
    }
    for argument in kernel.arguments() {
        if let Some(map) = argument.kind.tensor_map() {
            let given = given[usize::from(map.parameter)];
            // The copy engine goes by the shape, so the length that checks go by must cover that.
            matrix::check_given(kernel, map, given, kernel.options().checked && given.items() > 0)?;
        }
    }
    Ok(spell_out(kernel, |position| given[position], table_address))
}

/// The same for what has been checked.
pub(crate) fn spell_out<'a>(
    kernel: &Kernel<'_>,
    given: impl Fn(usize) -> Given<'a>,
    table_address: impl Fn(usize) -> u64,
) -> Marshalled {
    let mut tables = Vec::new();
    let values = kernel.arguments().map(|argument| {
        value(argument.kind, kernel.index_type(), &given).unwrap_or_else(|| {
            let written = |name, elem| {
                let mut start = Vec::new();
                write_table(kernel, argument.kind, &given, &mut start);
                Table { name, elem, size: start.len(), start }
            };
            tables.push(match argument.kind {
                ArgumentKind::Log => log::fresh_log(log::SIZE),
                ArgumentKind::Scalars(elem) => written(format!("scalars_{elem}"), elem),
                _ => written("info".into(), kernel.index_type()),
            });
            Value::Address(table_address(tables.len() - 1))
        })
    });
    Marshalled { values: values.collect(), tables }
}

/// The value of an argument, unless it is the address of a table or of the log.
#[inline(always)]
pub(crate) fn value<'a>(
    kind: ArgumentKind,
    index_type: Elem,
    given: impl Fn(usize) -> Given<'a>,
) -> Option<Value> {
    use ArgumentKind::*;
    let (given, index) = (
        |parameter: u16| given(parameter.into()),
        |number| Value::Number(as_index(index_type, number)),
    );
    Some(match kind {
        Pointer { parameter } | Scalar { parameter, .. } => match given(parameter) {
            Given::Array { address, .. } => Value::Address(address),
            Given::Scalar(number) => Value::Number(number),
        },
        Length { parameter } | WideLength { parameter } => index(given(parameter).items()),
        Shape { parameter, dimension } | WideShape { parameter, dimension } => {
            index(given(parameter).shape()[usize::from(dimension)])
        }
        Stride { parameter, dimension } | WideStride { parameter, dimension } => {
            index(given(parameter).stride(dimension.into()))
        }
        TensorMap(map) | RankedTensorMap(map) => Value::Matrix(
            matrix::as_matrix(map, given(map.parameter)).expect("it has been checked"),
        ),
        Info | WideInfo | Scalars(_) | Log => return None,
        _ => unreachable!("the runtime is as new as the compiler"),
    })
}

/// Appends the table that an argument of this kind points to.
pub(crate) fn write_table<'a>(
    kernel: &Kernel<'_>,
    kind: ArgumentKind,
    given: impl Fn(usize) -> Given<'a>,
    out: &mut Vec<u8>,
) {
    let mut write = |number: Constant| {
        out.extend(&number.bits().to_le_bytes()[..number.elem().size() as usize])
    };
    let all = kernel.parameters().map(|it| (it, given(it.position.into())));
    if let ArgumentKind::Scalars(elem) = kind {
        return all.for_each(|(_, given)| match given {
            Given::Scalar(number) if number.elem() == elem => write(number),
            _ => {}
        });
    }
    let mut write = |number| write(as_index(kernel.index_type(), number));
    let buffers = all.filter(|(parameter, _)| parameter.is_buffer());
    write(buffers.clone().next().map_or(0, |(_, given)| given.shape().len() as u64));
    for (_, given) in buffers.clone() {
        (0..given.shape().len()).for_each(|dimension| write(given.stride(dimension)));
        given.shape().iter().for_each(|size| write(*size));
    }
    buffers.for_each(|(parameter, given)| {
        write(given.items().saturating_mul(parameter.item.width().into()))
    });
}

/// The sizes have been checked, so the kernel never reads a number that is cut here.
fn as_index(index_type: Elem, number: u64) -> Constant {
    Constant::from_bits(index_type, number.min(u64::MAX >> (u64::BITS - index_type.bits())))
}

pub(crate) fn check_count(parameters: usize, given: usize) -> Result<(), BadLaunch> {
    if parameters != given {
        return Err(BadLaunch(format!("the kernel has {parameters} parameters, not {given}")));
    }
    Ok(())
}

pub(crate) fn check_kind(
    parameter: &Parameter<'_>,
    given: Given<'_>,
    rank: usize,
) -> Result<(), BadLaunch> {
    let problem = match given {
        Given::Scalar(_) if parameter.is_buffer() => "is a buffer, but was given a scalar".into(),
        Given::Array { .. } if !parameter.is_buffer() => {
            "is a scalar, but was given a buffer".into()
        }
        Given::Scalar(value) if value.elem() != parameter.item.elem() => {
            format!("is {}, but was given {}", parameter.item, value.elem())
        }
        Given::Array { shape, strides: Some(strides), .. } if shape.len() != strides.len() => {
            format!(
                "has rank {rank}, but was given {} sizes and {} strides",
                shape.len(),
                strides.len()
            )
        }
        Given::Array { shape, .. } if shape.len() != rank => {
            format!("has rank {rank}, but was given {} sizes", shape.len())
        }
        _ => return Ok(()),
    };
    Err(BadLaunch(format!("`{}` {problem}", parameter.name)))
}

pub(crate) fn check_size(
    parameter: &Parameter<'_>,
    given: Given<'_>,
    limits: &LaunchLimits,
) -> Result<(), BadLaunch> {
    const MOST_DIMENSIONS: usize = 256;
    let Given::Array { items, shape, .. } = given else { return Ok(()) };
    let too_large = |limit: &dyn std::fmt::Display| {
        BadLaunch(format!("`{}` is too large: {limit}", parameter.name))
    };
    if shape.len() > MOST_DIMENSIONS {
        return Err(too_large(&format_args!("it has more than {MOST_DIMENSIONS} dimensions")));
    }
    let strides: heapless::Vec<u64, MOST_DIMENSIONS> =
        (0..shape.len()).map(|it| given.stride(it)).collect();
    limits.check_buffer(parameter, items, shape, &strides).map_err(|limit| too_large(&limit))
}
