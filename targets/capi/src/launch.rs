//! The launch signature. Each struct keeps its size: a later version may give meaning to `reserved`.

use crate::call::{Call, bad};
use crate::error::c_string;
use crate::{Error, Handle, ParameterKind, SCOPEGEN_NONE, Status, target};
use crate::{SCOPEGEN_PARAMETER_INPUT, SCOPEGEN_PARAMETER_OUTPUT, SCOPEGEN_PARAMETER_SCALAR};
use core::ffi::c_char;
use core::mem::MaybeUninit;
use scopegen::{Buffer, LaunchLimits, Target, ir};

/// How to launch one kernel of a module. `scopegen_get_grid_limits` says with how many blocks.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Entry {
    /// The name to look up in the loaded module.
    pub name: [c_char; 256],
    /// The only block size it may be launched with.
    pub block_size: [u32; 3],
    /// The blocks of a cluster. The code declares it; a launcher only makes the grid a multiple.
    pub cluster_size: [u32; 3],
    /// The shared memory that each block takes, without an array that is sized at launch.
    pub shared_bytes: u32,
    /// The shared memory that a launcher must ask for. Unless it is 0, first raise the function's
    /// attribute `MAX_DYNAMIC_SHARED_SIZE_BYTES` to it.
    pub dynamic_shared_bytes: u32,
    /// How many `scopegen_get_parameters` gives.
    pub parameter_count: u32,
    /// How many `scopegen_get_arguments` gives.
    pub argument_count: u32,
    /// The size of the arguments when they are packed into one block.
    pub argument_bytes: u32,
    /// The bytes of an item of the shared array that is sized at launch, or 0 if there is none. With one, ask
    /// `scopegen_get_dynamic_shared_bytes` in place of `dynamic_shared_bytes`.
    pub launch_shared_item_size: u32,
    /// The position of the scalar that is that array's length.
    pub launch_shared_parameter: u32,
    /// Zero.
    pub reserved: [u32; 3],
}

/// A buffer or scalar that a kernel is launched with.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Parameter {
    /// Its name.
    pub name: [c_char; 256],
    /// The type of a buffer's items, or of the scalar, such as "f32x4".
    pub r#type: [c_char; 16],
    /// Input, output or scalar.
    pub kind: ParameterKind,
    /// The bytes of that type.
    pub item_size: u32,
    /// The dimensions of a tensor, or 0.
    pub rank: u32,
    /// What a buffer's address must be a multiple of, for its items, its views, matrix operations and tensor maps.
    pub alignment: u32,
    /// Zero.
    pub reserved: [u32; 4],
}

/// What an argument holds. Refuse to launch a kernel with one that you do not know.
pub type ArgumentKind = u32;
/// A buffer's 64-bit address. It has the parameter's alignment.
pub const SCOPEGEN_ARGUMENT_POINTER: ArgumentKind = 0;
/// A scalar's value.
pub const SCOPEGEN_ARGUMENT_SCALAR: ArgumentKind = 1;
/// A buffer's length in items, as a `uint32_t`.
pub const SCOPEGEN_ARGUMENT_LENGTH: ArgumentKind = 2;
/// A tensor's size along a dimension in elements, as a `uint32_t`.
pub const SCOPEGEN_ARGUMENT_SHAPE: ArgumentKind = 3;
/// A tensor's step along a dimension in elements, as a `uint32_t`.
pub const SCOPEGEN_ARGUMENT_STRIDE: ArgumentKind = 4;
/// The address of CubeCL's `info`.
pub const SCOPEGEN_ARGUMENT_INFO: ArgumentKind = 5;
/// By CubeCL's convention, the address of an array of all the scalars of one type.
pub const SCOPEGEN_ARGUMENT_SCALARS: ArgumentKind = 6;
/// A `CUtensorMap` of rank 2 by value, as `cuTensorMapEncodeTiled` makes it.
pub const SCOPEGEN_ARGUMENT_TENSOR_MAP: ArgumentKind = 7;
/// A length as a `uint64_t`, in a kernel with that index type.
pub const SCOPEGEN_ARGUMENT_WIDE_LENGTH: ArgumentKind = 8;
/// A size along a dimension as a `uint64_t`.
pub const SCOPEGEN_ARGUMENT_WIDE_SHAPE: ArgumentKind = 9;
/// A step along a dimension as a `uint64_t`.
pub const SCOPEGEN_ARGUMENT_WIDE_STRIDE: ArgumentKind = 10;
/// The address of an `info` whose numbers are `uint64_t`.
pub const SCOPEGEN_ARGUMENT_WIDE_INFO: ArgumentKind = 11;
/// The address of the log that a kernel with a `print` or an `assert` writes to. `docs/debugging.md` gives its layout.
pub const SCOPEGEN_ARGUMENT_LOG: ArgumentKind = 12;
/// A `CUtensorMap` of another rank.
pub const SCOPEGEN_ARGUMENT_RANKED_TENSOR_MAP: ArgumentKind = 13;

/// One value that a launcher passes to a kernel. Fields that its kind does not use are 0.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Argument {
    /// What it holds.
    pub kind: ArgumentKind,
    /// Where it lies when the arguments are packed into one block.
    pub offset: u32,
    /// Its bytes.
    pub size: u32,
    /// The position of the parameter that it is about, or `SCOPEGEN_NONE`.
    pub parameter: u32,
    /// Of a shape or stride: the dimension, outermost first.
    pub dimension: u32,
    /// Of a tensor map: the rows and columns of a box.
    pub box_size: [u32; 2],
    /// Of a tensor map: the bytes of its swizzle, or 0.
    pub swizzle: u32,
    /// Of a scalar, an array of them or a tensor map: the element type, such as "f32".
    pub r#type: [c_char; 16],
    /// Of a tensor map: its rank, from 1 to 5.
    pub rank: u16,
    /// Of a tensor map: a box's sizes along the dimensions before the rows, outermost first, and then ones.
    pub outer_box_size: [u16; 3],
    /// Zero.
    pub reserved: [u32; 2],
}

/// Gives a finished kernel's inputs, then its outputs, then its scalars.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_parameters(
    kernel: *const Handle,
    parameters: *mut Parameter,
    capacity: usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let places = call.array_mut("parameters", parameters, capacity)?;
            let kernel = Handle::finished(call, kernel)?;
            let limits = LaunchLimits::of(kernel);
            fill(places, kernel.parameters().map(|it| Parameter::of(it, &limits)))
        })
    }
}

/// Gives the values that a launcher passes to a finished kernel, in order.
///
/// Only the offset of a tensor map depends on the target, and it is given for the one that the
/// kernel has been compiled for. With none, or several that disagree, such a kernel is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_arguments(
    kernel: *const Handle,
    arguments: *mut Argument,
    capacity: usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let places = call.array_mut("arguments", arguments, capacity)?;
            let finished = Handle::finished(call, kernel)?;
            let on = |target| scopegen::Entry::new(finished, target).arguments();
            let target = Handle::targets(kernel)?.next();
            let chosen = target.unwrap_or(Target::ALL[0]);
            let agrees = |other| on(other).eq(on(chosen));
            let is_settled = match target {
                Some(_) => Handle::targets(kernel)?.all(agrees),
                None => Target::ALL.iter().copied().all(agrees),
            };
            if !is_settled {
                let problem = "has a tensor map, whose offset depends on the target: \
                    call `scopegen_get_arguments_on`";
                return Err(bad("kernel", problem));
            }
            fill(places, on(chosen).map(Argument::of))
        })
    }
}

/// Like `scopegen_get_arguments`, with the offsets on `target`. Name the GPU's own target if it is
/// later than the one that the PTX was compiled for. The block ends with the last argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_arguments_on(
    kernel: *const Handle,
    target: *const c_char,
    arguments: *mut Argument,
    capacity: usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let places = call.array_mut("arguments", arguments, capacity)?;
            let target = target::named(call.string("target", target)?)?;
            let entry = scopegen::Entry::new(Handle::finished(call, kernel)?, target);
            fill(places, entry.arguments().map(Argument::of))
        })
    }
}

/// A value is `None` if it is of a kind that has no number here yet.
pub(crate) fn fill<T>(
    places: &mut [MaybeUninit<T>],
    values: impl Iterator<Item = Option<T>>,
) -> Result<(), Error> {
    for (position, value) in values.enumerate() {
        places.get_mut(position).ok_or(Buffer::Output)?.write(value.ok_or_else(Error::internal)?);
    }
    Ok(())
}

impl Entry {
    /// The kernel compiled, so its counts and sizes are within the chip's limits.
    pub(crate) fn of(entry: &scopegen::Entry<'_>) -> Self {
        Self {
            name: c_string(&entry.name()),
            block_size: entry.block_size(),
            cluster_size: entry.cluster_size(),
            shared_bytes: entry.shared_bytes(),
            dynamic_shared_bytes: entry.dynamic_shared_bytes(),
            parameter_count: entry.parameters().count() as u32,
            argument_count: entry.arguments().count() as u32,
            argument_bytes: entry.argument_bytes(),
            launch_shared_item_size: entry.launch_shared().map_or(0, |it| it.item.size()),
            launch_shared_parameter: entry.launch_shared().map_or(0, |it| it.parameter.into()),
            reserved: [0; _],
        }
    }
}

impl Parameter {
    fn of(parameter: ir::Parameter<'_>, limits: &LaunchLimits) -> Option<Self> {
        Some(Self {
            name: c_string(&parameter.name),
            r#type: c_string(&parameter.item),
            kind: match parameter.kind {
                ir::ParameterKind::Input => SCOPEGEN_PARAMETER_INPUT,
                ir::ParameterKind::Output => SCOPEGEN_PARAMETER_OUTPUT,
                ir::ParameterKind::Scalar => SCOPEGEN_PARAMETER_SCALAR,
                _ => return None,
            },
            item_size: parameter.item.size(),
            rank: parameter.rank.into(),
            alignment: limits.alignment(&parameter),
            reserved: [0; _],
        })
    }
}

impl Argument {
    fn of(argument: ir::Argument) -> Option<Self> {
        use ir::ArgumentKind as Kind;
        let about = |kind, parameter: Option<u16>| Self {
            kind,
            offset: argument.offset,
            size: argument.size,
            parameter: parameter.map_or(SCOPEGEN_NONE, u32::from),
            ..Self::default()
        };
        let along = |kind, parameter, dimension: u8| Self {
            dimension: dimension.into(),
            ..about(kind, Some(parameter))
        };
        Some(match argument.kind {
            Kind::Pointer { parameter } => about(SCOPEGEN_ARGUMENT_POINTER, Some(parameter)),
            Kind::Scalar { parameter, elem } => {
                Self { r#type: c_string(&elem), ..about(SCOPEGEN_ARGUMENT_SCALAR, Some(parameter)) }
            }
            Kind::Length { parameter } => about(SCOPEGEN_ARGUMENT_LENGTH, Some(parameter)),
            Kind::Shape { parameter, dimension } => {
                along(SCOPEGEN_ARGUMENT_SHAPE, parameter, dimension)
            }
            Kind::Stride { parameter, dimension } => {
                along(SCOPEGEN_ARGUMENT_STRIDE, parameter, dimension)
            }
            Kind::Info => about(SCOPEGEN_ARGUMENT_INFO, None),
            Kind::WideLength { parameter } => about(SCOPEGEN_ARGUMENT_WIDE_LENGTH, Some(parameter)),
            Kind::WideShape { parameter, dimension } => {
                along(SCOPEGEN_ARGUMENT_WIDE_SHAPE, parameter, dimension)
            }
            Kind::WideStride { parameter, dimension } => {
                along(SCOPEGEN_ARGUMENT_WIDE_STRIDE, parameter, dimension)
            }
            Kind::WideInfo => about(SCOPEGEN_ARGUMENT_WIDE_INFO, None),
            Kind::Log => about(SCOPEGEN_ARGUMENT_LOG, None),
            Kind::Scalars(elem) => {
                Self { r#type: c_string(&elem), ..about(SCOPEGEN_ARGUMENT_SCALARS, None) }
            }
            Kind::TensorMap(map) | Kind::RankedTensorMap(map) => Self {
                rank: map.rank.into(),
                outer_box_size: map.outer,
                box_size: [map.rows, map.columns],
                swizzle: map.swizzle,
                r#type: c_string(&map.elem),
                ..about(
                    if map.rank == 2 {
                        SCOPEGEN_ARGUMENT_TENSOR_MAP
                    } else {
                        SCOPEGEN_ARGUMENT_RANKED_TENSOR_MAP
                    },
                    Some(map.parameter),
                )
            },
            _ => return None,
        })
    }
}
