//! What a kernel asks of a launch, worked out once so that checking one takes nanoseconds.

use crate::marshal::{self, Given};
use crate::{Argument, Array, BadLaunch, Context, matrix};
use scopegen::ir::{self, ArgumentKind, Convention, Item, Kernel, Op, ParameterKind, VariableKind};
use scopegen::{Entry, LaunchLimits};

/// No limit on a length, a shape, a stride or an offset is lower, but for [`Expected::most_items`].
const SURELY_SMALL: u64 = 1 << 31;

#[derive(Debug)]
pub(crate) struct Signature {
    limits: LaunchLimits,
    /// A grid within these is within every limit.
    most_along_axes: [u32; 3],
    most_blocks: u64,
    parameters: Box<[Expected]>,
    /// Where each of the calling convention's arguments goes.
    pub(crate) places: Box<[ir::Argument]>,
    is_plain: bool,
}

/// What one parameter takes.
#[derive(Debug)]
struct Expected {
    kind: ParameterKind,
    item: Item,
    rank: u8,
    alignment: u32,
    most_items: u64,
    is_written: bool,
    /// If not, the kernel takes it to be in row-major order.
    heeds_strides: bool,
}

impl Signature {
    pub(crate) fn new(kernel: &Kernel<'_>, context: &Context) -> Self {
        let entry = context.target().map(|chip| Entry::new(kernel, chip));
        let limits = entry.map_or_else(|| LaunchLimits::of(kernel), |it| it.limits());
        let is_plain = kernel.options().convention == Convention::Plain;
        let expect = |parameter: ir::Parameter<'_>| Expected {
            kind: parameter.kind,
            item: parameter.item,
            rank: parameter.rank,
            alignment: limits.alignment(&parameter),
            most_items: limits.items(&parameter),
            is_written: limits.writes(&parameter),
            heeds_strides: !is_plain,
        };
        let mut parameters: Box<[_]> = kernel.parameters().map(expect).collect();
        if is_plain && parameters.iter().any(|it| it.rank > 0) {
            strided_parameters(kernel)
                .for_each(|position| parameters[position].heeds_strides = true);
        }
        let (of_kernel, of_device) = (limits.grid_size(), context.0.limits.grid);
        Self {
            most_along_axes: [0, 1, 2].map(|axis| of_kernel[axis].min(of_device[axis])),
            most_blocks: limits.blocks(),
            limits,
            parameters,
            places: entry
                .map_or_else(|| kernel.arguments().collect(), |it| it.arguments().collect()),
            is_plain,
        }
    }

    /// The size of the arguments when they are packed into one block.
    pub(crate) fn argument_bytes(&self) -> usize {
        self.places.last().map_or(0, |last| last.offset + last.size) as usize
    }

    pub(crate) const fn has_tables(&self) -> bool {
        !self.is_plain
    }

    pub(crate) fn writes(&self, position: usize) -> bool {
        self.parameters[position].is_written
    }

    #[inline]
    pub(crate) fn check_grid(
        &self,
        kernel: &Kernel<'_>,
        context: &Context,
        grid: [u32; 3],
    ) -> Result<(), BadLaunch> {
        let blocks = grid.map(u64::from).into_iter().fold(1, u64::saturating_mul);
        if blocks > self.most_blocks || (0..3).any(|axis| grid[axis] > self.most_along_axes[axis]) {
            self.limits.check_grid(grid.map(u64::from))?;
            context.0.limits.check_grid(grid, context.name())?;
        }
        let cluster = kernel.cluster_size();
        if cluster != [1; 3]
            && blocks > 0
            && (0..3).any(|axis| !grid[axis].is_multiple_of(cluster[axis]))
        {
            return Err(BadLaunch(format!(
                "the grid {grid:?} is not a whole number of clusters of {cluster:?} blocks"
            )));
        }
        Ok(())
    }

    /// What the kernel gets to see of the argument at `position`.
    #[inline]
    pub(crate) fn given<'a>(&self, arguments: &[Argument<'a>], position: usize) -> Given<'a> {
        let expected = &self.parameters[position];
        match arguments[position] {
            Argument::Scalar(number) => Given::Scalar(number),
            Argument::Array(Array { address, len, shape, strides, .. }) => {
                let (shape, strides) =
                    if self.is_flat(expected) { (&[][..], None) } else { (shape, strides) };
                Given::Array {
                    address,
                    items: len >> expected.item.width().trailing_zeros(),
                    shape,
                    strides,
                }
            }
        }
    }

    const fn is_flat(&self, expected: &Expected) -> bool {
        self.is_plain && expected.rank == 0
    }

    /// `is_empty` tells that the grid has no blocks.
    pub(crate) fn check_arguments(
        &self,
        kernel: &Kernel<'_>,
        context: &Context,
        arguments: &[Argument<'_>],
        is_empty: bool,
    ) -> Result<(), BadLaunch> {
        marshal::check_count(self.parameters.len(), arguments.len())?;
        // Under CubeCL's convention the launch has one rank.
        let launch_rank = (!self.is_plain).then(|| {
            arguments.iter().filter_map(Argument::array).map(|it| it.shape.len()).max().unwrap_or(0)
        });
        for (position, (expected, argument)) in self.parameters.iter().zip(arguments).enumerate() {
            let rank = launch_rank.unwrap_or(expected.rank.into());
            let parameter = || kernel.parameters().nth(position).expect("the counts agree");
            let check_kind =
                || marshal::check_kind(&parameter(), self.given(arguments, position), rank);
            match argument {
                Argument::Scalar(number)
                    if expected.kind == ParameterKind::Scalar
                        && number.elem() == expected.item.elem() => {}
                Argument::Array(array) if expected.kind != ParameterKind::Scalar => {
                    if !self.is_flat(expected) && array.shape.len() != rank {
                        check_kind()?;
                    }
                    let named = |problem| BadLaunch(format!("`{}` {problem}", parameter().name));
                    self.check_array(expected, array).map_err(named)?;
                    if !context.is_same_device(array.context) {
                        context
                            .check_owns(format_args!("`{}`", parameter().name), array.context)?;
                    }
                    let given = self.given(arguments, position);
                    let mut sizes = array
                        .shape
                        .iter()
                        .chain(array.strides.unwrap_or_default())
                        .chain([&array.len]);
                    // Row-major strides are at most the length, unless that is 0.
                    if array.len == 0
                        || array.len > expected.most_items
                        || sizes.any(|it| *it > SURELY_SMALL)
                    {
                        marshal::check_size(&parameter(), given, &self.limits)?;
                    }
                }
                _ => check_kind()?,
            }
        }
        for place in self.places.iter().rev() {
            let ArgumentKind::TensorMap(map) = place.kind else { break };
            matrix::check_given(
                kernel,
                map,
                self.given(arguments, map.parameter.into()),
                !is_empty,
            )?;
        }
        if kernel.options().no_alias { self.check_apart(kernel, arguments) } else { Ok(()) }
    }

    /// The error is the rest of a sentence that starts with the parameter's name.
    #[inline]
    fn check_array(&self, expected: &Expected, array: &Array<'_>) -> Result<(), String> {
        let Expected { item, alignment, .. } = *expected;
        let Array { elem, len, address, shape, .. } = *array;
        let strides = || array.strides.unwrap_or_default();
        Err(if elem != item.elem() {
            format!("holds {}, but was given {elem}", item.elem())
        } else if expected.is_written && !array.is_writable {
            "is written by the kernel, but was given a read-only array".into()
        } else if len > 0 && address == 0 {
            "was given an array whose memory has been freed".into()
        } else if len > 0 && address & u64::from(alignment - 1) != 0 {
            format!("must be aligned to {alignment} bytes, but was given the address {address:#x}")
        } else if len & u64::from(item.width() - 1) != 0 {
            format!(
                "holds {item}, but was given {len} elements, which are not a whole number of those"
            )
        } else if array.strides.is_some_and(|it| it.len() != shape.len()) {
            format!("was given {} sizes and {} strides", shape.len(), strides().len())
        } else if shape.is_empty() {
            return Ok(());
        } else if array.reach() > len {
            format!(
                "was given {len} elements, but its shape {shape:?} and strides reach over {}",
                array.reach()
            )
        } else if !expected.heeds_strides && !array.is_contiguous() {
            format!(
                "must be contiguous, since the kernel reads none of its strides, but has the shape {shape:?} and the strides {:?}",
                strides()
            )
        } else if expected.is_written && array.is_broadcast() {
            format!("is written by the kernel, but its strides {:?} repeat elements", strides())
        } else {
            return Ok(());
        })
    }

    /// Holds a kernel to its promise of `no_alias`.
    fn check_apart(
        &self,
        kernel: &Kernel<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<(), BadLaunch> {
        let buffers = arguments.iter().map_while(|it| it.array().map(Array::bytes)).enumerate();
        for (written, bytes) in buffers.clone().filter(|(position, _)| self.writes(*position)) {
            let mut others = buffers.clone().filter(|(position, _)| *position != written);
            if let Some((other, _)) =
                others.find(|(_, it)| it.start.max(bytes.start) < it.end.min(bytes.end))
            {
                let [written, other] =
                    [written, other].map(|at| kernel.parameters().nth(at).map_or("", |it| it.name));
                return Err(BadLaunch(format!(
                    "`{written}` overlaps `{other}`, but the kernel writes it and declares `no_alias`"
                )));
            }
        }
        Ok(())
    }
}

/// The positions of the tensors whose strides the kernel goes by.
fn strided_parameters<'a>(kernel: &'a Kernel<'_>) -> impl Iterator<Item = usize> + 'a {
    let body = kernel.body();
    let uses_strides = |op| {
        matches!(
            op,
            Op::Stride | Op::IndexOffset | Op::ReadArray | Op::TensorMap | Op::WriteGlobalCustom
        )
    };
    let operands =
        body.operations().filter(move |it| uses_strides(it.op())).flat_map(|it| it.operands());
    operands.filter_map(|operand| match body.kind(operand)? {
        VariableKind::Parameter(tensor) if tensor.rank > 0 => Some(tensor.position.into()),
        _ => None,
    })
}
