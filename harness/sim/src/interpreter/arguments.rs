//! What a launch passes, read back out of either calling convention.

use super::Launch;
use super::code::{ArrayId, Uniform};
use super::scalar;
use super::value::{Origin, Poison, Value};
use crate::{Argument, Error, Matrix, Region, from_image};
use scopegen::ir::{ArgumentKind, Elem, Kernel, Op, Parameter};

#[derive(Clone, Debug)]
pub(super) struct Arguments {
    /// One for each parameter.
    parameters: Vec<Passed>,
    /// CubeCL's `info`, in that convention.
    info: Option<Vec<u64>>,
    buffers: u64,
    pub(super) log: Option<Start>,
}

#[derive(Clone, Debug)]
struct Passed {
    name: String,
    width: u32,
    start: Option<Start>,
    /// A scalar's value, or in the plain convention a buffer's length.
    value: Value,
    shape: Vec<u64>,
    strides: Vec<u64>,
    /// What its tensor maps describe.
    mapped: Option<Matrix>,
    /// A parameter that shares its allocation, although the kernel declares `no_alias`.
    forbidden_alias: Option<usize>,
}

/// Where a buffer starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    /// The index of its region of memory, which buffers that overlap share.
    pub(super) allocation: usize,
    pub(super) byte: usize,
}

impl Start {
    fn at(address: u64, memory: &[Region<'_>]) -> Result<Self, Error> {
        let within = |(allocation, region): (usize, &Region<'_>)| {
            let byte = address
                .checked_sub(region.address)
                .filter(|it| *it <= region.bytes.len() as u64)?;
            Some(Self { allocation, byte: byte as usize })
        };
        let outside =
            || Error::Launch(format!("the address {address:#x} is outside the launch's memory"));
        memory.iter().enumerate().find_map(within).ok_or_else(outside)
    }
}

impl Passed {
    fn nothing_for(parameter: Parameter<'_>) -> Self {
        Self {
            name: parameter.name.into(),
            width: parameter.item.width().into(),
            start: None,
            value: Err(Poison::of_launch(Origin::PastScalars, parameter.position.into())),
            shape: Vec::new(),
            strides: Vec::new(),
            mapped: None,
            forbidden_alias: None,
        }
    }
}

impl Arguments {
    pub(super) fn new(launch: &Launch<'_>, memory: &[Region<'_>]) -> Result<Self, Error> {
        let kernel = &launch.kernel;
        let mut arguments = Self {
            parameters: kernel.parameters().map(Passed::nothing_for).collect(),
            info: None,
            log: None,
            buffers: kernel.parameters().filter(Parameter::is_buffer).count() as u64,
        };
        for (argument, &value) in kernel.arguments().zip(launch.arguments) {
            arguments.receive(kernel, memory, argument.kind, value)?;
        }
        if kernel.options().no_alias {
            arguments.find_aliases();
        }
        Ok(arguments)
    }

    fn receive(
        &mut self,
        kernel: &Kernel<'_>,
        memory: &[Region<'_>],
        kind: ArgumentKind,
        value: Argument,
    ) -> Result<(), Error> {
        use Argument::{Address, Number};
        let table =
            |address| Start::at(address, memory).map(|it| &memory[it.allocation].bytes[it.byte..]);
        let passed = &mut self.parameters;
        match (kind, value) {
            (ArgumentKind::Pointer { parameter }, Address(address)) => {
                passed[usize::from(parameter)].start = Some(Start::at(address, memory)?);
            }
            (ArgumentKind::Scalar { parameter, elem }, Number(number)) => {
                passed[usize::from(parameter)].value = Ok(scalar::loaded(elem, number.bits()));
            }
            (
                ArgumentKind::Length { parameter } | ArgumentKind::WideLength { parameter },
                Number(length),
            ) => {
                passed[usize::from(parameter)].value = Ok(length.bits());
            }
            (
                ArgumentKind::Shape { parameter, .. } | ArgumentKind::WideShape { parameter, .. },
                Number(size),
            ) => {
                passed[usize::from(parameter)].shape.push(size.bits());
            }
            (
                ArgumentKind::Stride { parameter, .. } | ArgumentKind::WideStride { parameter, .. },
                Number(step),
            ) => {
                passed[usize::from(parameter)].strides.push(step.bits());
            }
            (ArgumentKind::Info | ArgumentKind::WideInfo, Address(address)) => {
                let words = table(address)?.chunks_exact(kernel.index_type().size() as usize);
                self.info = Some(words.map(from_image).collect());
            }
            (ArgumentKind::Scalars(elem), Address(address)) => {
                let scalars =
                    kernel.parameters().filter(|it| !it.is_buffer() && it.item.elem() == elem);
                let images = table(address)?.chunks_exact(elem.size() as usize);
                for (parameter, image) in scalars.zip(images) {
                    let value = scalar::loaded(elem, from_image(image));
                    passed[usize::from(parameter.position)].value = Ok(value);
                }
            }
            (
                ArgumentKind::TensorMap(map) | ArgumentKind::RankedTensorMap(map),
                Argument::Matrix(matrix),
            ) => {
                passed[usize::from(map.parameter)].mapped = Some(matrix);
            }
            (ArgumentKind::Log, Address(address)) => self.log = Some(Start::at(address, memory)?),
            _ => return Err(Error::Launch(format!("the interpreter cannot take {kind:?}"))),
        }
        Ok(())
    }

    fn find_aliases(&mut self) {
        let allocations: Vec<_> =
            self.parameters.iter().map(|it| Some(it.start?.allocation)).collect();
        for (position, buffer) in self.parameters.iter_mut().enumerate() {
            buffer.forbidden_alias = (0..allocations.len())
                .find(|&other| other != position && allocations[other] == allocations[position]);
        }
    }

    pub(super) fn name(&self, position: usize) -> &str {
        &self.parameters[position].name
    }

    #[inline]
    pub(super) fn start(&self, buffer: ArrayId) -> Start {
        self.parameters[buffer.index()].start.expect("every buffer has a pointer")
    }

    pub(super) fn mapped(&self, tensor: ArrayId) -> Matrix {
        self.parameters[tensor.index()].mapped.expect("every tensor map has an argument")
    }

    /// The position of a parameter that makes writing `buffer` a broken promise.
    #[inline]
    pub(super) fn forbidden_alias(&self, buffer: ArrayId) -> Option<usize> {
        self.parameters[buffer.index()].forbidden_alias
    }

    pub(super) fn uniform(&self, uniform: Uniform) -> Value {
        match (uniform, &self.info) {
            (Uniform::Constant(bits), _) => Ok(bits),
            (Uniform::Scalar(position), _) | (Uniform::Length(position), None) => {
                self.parameters[usize::from(position)].value
            }
            (Uniform::Length(position), Some(info)) => {
                let elements = in_row(info, 2 * self.buffers, position.into());
                Ok(elements? / u64::from(self.parameters[usize::from(position)].width))
            }
            (Uniform::Rank, Some(info)) => word(info, 0),
            (Uniform::Rank, None) => {
                Ok(self.parameters.iter().map(|it| it.shape.len() as u64).max().unwrap_or(0))
            }
        }
    }

    pub(super) fn stride(&self, tensor: ArrayId, dimension: u64) -> Value {
        self.dimension(&self.parameters[tensor.index()].strides, 2 * tensor.0, dimension)
    }

    pub(super) fn shape(&self, tensor: ArrayId, dimension: u64) -> Value {
        self.dimension(&self.parameters[tensor.index()].shape, 2 * tensor.0 + 1, dimension)
    }

    /// One of the numbers `passed`, or of those that fill the given `row` of `info`.
    fn dimension(&self, passed: &[u64], row: u32, dimension: u64) -> Value {
        match &self.info {
            // That far past the last row lies the end of `info`, and checked code goes no further in any.
            Some(info) if dimension >= word(info, 0)?.saturating_add(self.buffers) => {
                word(info, info.len() as u64)
            }
            Some(info) => in_row(info, row.into(), dimension),
            None => Ok(passed.get(dimension as usize).copied().unwrap_or(0)),
        }
    }

    /// See [`Op::IndexOffset`].
    pub(super) fn index_offset(
        &self,
        [tensor, layout]: [ArrayId; 2],
        index_type: Elem,
        position: u64,
        mut dimensions: std::ops::Range<u64>,
    ) -> Value {
        let apply = |op, a, b| scalar::evaluate(op, index_type, [a, b, 0]);
        let passed = &self.parameters[tensor.index()];
        if self.info.is_none() {
            dimensions.end = dimensions.end.min(passed.shape.len() as u64);
        }
        let (element, mut offset) = (apply(Op::Mul, position, passed.width.into()), 0);
        for dimension in dimensions {
            let steps = apply(Op::Div, element, self.stride(layout, dimension)?);
            let coordinate = apply(Op::Rem, steps, self.shape(tensor, dimension)?);
            offset =
                apply(Op::Add, offset, apply(Op::Mul, coordinate, self.stride(tensor, dimension)?));
        }
        Ok(offset / u64::from(passed.width))
    }
}

/// After the rank, `info` has rows of that many words.
fn in_row(info: &[u64], row: u64, column: u64) -> Value {
    word(info, row.saturating_mul(word(info, 0)?).saturating_add(column).saturating_add(1))
}

fn word(info: &[u64], index: u64) -> Value {
    let word = usize::try_from(index).ok().and_then(|index| info.get(index));
    word.copied().ok_or(Poison::of_launch(Origin::PastInfo, index))
}
