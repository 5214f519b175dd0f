//! What a kernel asks of a launch, worked out once so that checking one takes nanoseconds.

use crate::expected::Expected;
use crate::marshal::{self, Given};
use crate::{Argument, Array, BadLaunch, Context, OwnedKernel, matrix};
use scopegen::ir::{self, Convention, Elem, Kernel, Op, ParameterKind, VariableKind};
use scopegen::{Entry, LaunchLimits};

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
    pub(crate) index_type: Elem,
    pub(crate) block: [u32; 3],
    cluster: [u32; 3],
    no_alias: bool,
    pub(crate) has_log: bool,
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
            index_type: kernel.index_type(),
            block: kernel.block_size(),
            cluster: kernel.cluster_size(),
            no_alias: kernel.options().no_alias,
            has_log: kernel.body().has_log(),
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
    pub(crate) fn check_grid(&self, context: &Context, grid: [u32; 3]) -> Result<(), BadLaunch> {
        let blocks = grid.map(u64::from).into_iter().fold(1, u64::saturating_mul);
        if blocks > self.most_blocks || (0..3).any(|axis| grid[axis] > self.most_along_axes[axis]) {
            self.limits.check_grid(grid.map(u64::from))?;
            context.0.limits.check_grid(grid, context.name())?;
        }
        let cluster = self.cluster;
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
    #[inline(always)]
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
    #[inline]
    pub(crate) fn check_arguments(
        &self,
        kernel: &OwnedKernel,
        context: &Context,
        arguments: &[Argument<'_>],
        is_empty: bool,
    ) -> Result<(), BadLaunch> {
        marshal::check_count(self.parameters.len(), arguments.len())?;
        for (position, (expected, argument)) in self.parameters.iter().zip(arguments).enumerate() {
            let is_surely_right = match argument {
                Argument::Scalar(number) => {
                    expected.kind == ParameterKind::Scalar && number.elem() == expected.item.elem()
                }
                Argument::Array(array) => {
                    self.is_plain && expected.takes(array) && context.is_same_device(array.context)
                }
            };
            if !is_surely_right {
                self.check_closely(&kernel.kernel(), context, arguments, position)?;
            }
        }
        for place in self.places.iter().rev() {
            let Some(map) = place.kind.tensor_map() else { break };
            matrix::check_given(
                &kernel.kernel(),
                map,
                self.given(arguments, map.parameter.into()),
                !is_empty,
            )?;
        }
        if self.no_alias { self.check_apart(kernel, arguments) } else { Ok(()) }
    }

    /// Finds what is wrong with one argument, if anything is, and names its parameter.
    #[inline(never)]
    fn check_closely(
        &self,
        kernel: &Kernel<'_>,
        context: &Context,
        arguments: &[Argument<'_>],
        position: usize,
    ) -> Result<(), BadLaunch> {
        let (expected, given) = (&self.parameters[position], self.given(arguments, position));
        let parameter = kernel.parameters().nth(position).expect("the counts agree");
        // Under CubeCL's convention the launch has one rank.
        let ranks = arguments.iter().filter_map(Argument::array).map(|it| it.shape.len());
        let rank = if self.is_plain { expected.rank.into() } else { ranks.max().unwrap_or(0) };
        marshal::check_kind(&parameter, given, rank)?;
        let Some(array) = arguments[position].array() else { return Ok(()) };
        let name = format_args!("`{}`", parameter.name);
        if let Some(flaw) = expected.flaw_of(array) {
            return Err(BadLaunch(format!("{name} {}", expected.explain(flaw, array))));
        }
        context.check_owns(name, array.context)?;
        marshal::check_size(&parameter, given, &self.limits)
    }

    /// Holds a kernel to its promise of `no_alias`.
    fn check_apart(
        &self,
        kernel: &OwnedKernel,
        arguments: &[Argument<'_>],
    ) -> Result<(), BadLaunch> {
        let buffers = arguments.iter().map_while(|it| it.array().map(Array::bytes)).enumerate();
        for (written, bytes) in buffers.clone().filter(|(position, _)| self.writes(*position)) {
            let mut others = buffers.clone().filter(|(position, _)| *position != written);
            if let Some((other, _)) =
                others.find(|(_, it)| it.start.max(bytes.start) < it.end.min(bytes.end))
            {
                let [written, other] = [written, other]
                    .map(|at| kernel.kernel().parameters().nth(at).map_or("", |it| it.name));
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
