//! A generated kernel with its launch: running it, and writing it out as a `.sg` file.

use super::recipe::Part;
use crate::case::{self, Buffer, Case, Contents, Expected, Tolerance};
use crate::device::Host;
use crate::device::{Device, DeviceError};
use crate::launch::{Binding, from_image};
use crate::sg;
use scopegen::ir::{Constant, Elem, Item, ParameterKind};
use scopegen_runtime::heap::OwnedKernel;

pub(super) struct Sample {
    /// The kernel alone.
    pub(super) text: String,
    pub(super) grid: [u32; 3],
    /// In the kernel's order.
    pub(super) parameters: Vec<Parameter>,
    /// Those that could be left out, each before the ones within it.
    pub(super) parts: Vec<Part>,
}

pub(super) struct Parameter {
    pub(super) kind: ParameterKind,
    pub(super) name: String,
    pub(super) item: Item,
    /// In items.
    pub(super) length: u32,
    pub(super) shape: Vec<u64>,
    pub(super) strides: Vec<u64>,
    pub(super) start: Start,
    pub(super) tolerance: Tolerance,
}

pub(super) enum Start {
    Values(Vec<Constant>),
    Poison,
    /// The memory of the earlier buffer with this name.
    Alias(String),
}

impl Parameter {
    pub(super) fn declaration(&self) -> String {
        let Self { kind, name, item, .. } = self;
        match self.shape.len() {
            0 => format!("{kind} {name}: {item}"),
            rank => format!("{kind} {name}: {item} rank {rank}"),
        }
    }

    fn contents(&self) -> Contents {
        match &self.start {
            Start::Values(values) => values.iter().copied().collect(),
            _ => Contents::poison((self.length * self.item.size()) as usize),
        }
    }

    /// Its line in a launch.
    fn binding(&self) -> String {
        let value = match &self.start {
            Start::Values(values) if self.kind == ParameterKind::Scalar => bare(values[0]),
            Start::Alias(other) => other.clone(),
            _ => list(self.item.elem(), &self.contents()),
        };
        match self.shape.is_empty() {
            true => format!("{} = {value}", self.name),
            false => {
                format!("{} = {value} shape {:?} strides {:?}", self.name, self.shape, self.strides)
            }
        }
    }
}

impl Sample {
    pub(super) fn kernel(&self) -> Result<OwnedKernel, sg::Error> {
        Ok(sg::read(&self.text)?.kernel)
    }

    /// The launch, expecting what the interpreter makes of it with warps of this size.
    pub(super) fn case(&self, warp_size: u32) -> Result<Case, Box<dyn std::error::Error>> {
        let (mut buffers, mut bindings) = (Vec::<Buffer>::new(), Vec::new());
        for parameter in &self.parameters {
            let allocation = match &parameter.start {
                Start::Values(values) if parameter.kind == ParameterKind::Scalar => {
                    bindings.push(Binding::Scalar(values[0]));
                    continue;
                }
                Start::Alias(other) => {
                    buffers.iter().position(|it| it.name == *other).ok_or("an alias of nothing")?
                }
                _ => {
                    let (name, elem) = (parameter.name.clone(), parameter.item.elem());
                    let before = parameter.contents();
                    buffers.push(Buffer { name, elem, before, after: Expected::Unchanged });
                    buffers.len() - 1
                }
            };
            let (shape, strides) = (parameter.shape.clone(), parameter.strides.clone());
            bindings.push(Binding::Buffer {
                allocation,
                length: parameter.length.into(),
                shape,
                strides,
            });
        }
        let mut case = Case::new(self.kernel()?, self.grid, buffers, &bindings)?;
        self.expect_interpreted(&mut case, warp_size)?;
        Ok(case)
    }

    fn expect_interpreted(&self, case: &mut Case, warp_size: u32) -> Result<(), DeviceError> {
        let mut launch = case.launch();
        Host::cpu(warp_size).load(&case.kernel.kernel())?.run(&mut launch)?;
        for (buffer, allocation) in case.buffers.iter_mut().zip(&launch.allocations) {
            // Even if it is unchanged here, a device may have written another NaN.
            if let Some(parameter) = self.parameters.iter().find(|it| it.name == buffer.name) {
                let after = allocation.bytes().to_vec().into();
                buffer.after = Expected::Values(after, parameter.tolerance);
            }
        }
        Ok(())
    }

    /// The kernel and its launch, with the results to expect if the interpreter gives any.
    pub(super) fn file(&self, warp_size: u32) -> String {
        let [x, y, z] = self.grid;
        let mut lines = vec![format!("grid {x}, {y}, {z}")];
        let results =
            |warp_size| self.case(warp_size).map(|it| expectations(&it)).unwrap_or_default();
        let expected = results(warp_size);
        if expected != results(if warp_size == 32 { 64 } else { 32 }) {
            lines.push(format!("warp_size {warp_size}"));
        }
        lines.extend(self.parameters.iter().map(Parameter::binding).chain(expected));
        format!("{}\nlaunch found {{\n    {}\n}}\n", self.text, lines.join("\n    "))
    }
}

fn expectations(case: &Case) -> Vec<String> {
    let line = |Buffer { name, elem, before, after }: &Buffer| {
        let Expected::Values(values, tolerance) = after else { return None };
        let tolerance = match tolerance {
            Tolerance::Ulps(ulps) => format!(" within {ulps} ulp"),
            _ => String::new(),
        };
        let is_unchanged = name.starts_with("in_") && before.to_vec() == values.to_vec();
        (!is_unchanged).then(|| format!("expect {name} = {}{tolerance}", list(*elem, values)))
    };
    case.buffers.iter().filter_map(line).collect()
}

/// Elements as a launch lists them, with runs folded.
fn list(elem: Elem, contents: &Contents) -> String {
    let images: Vec<u64> = contents.to_vec().chunks(elem.size() as usize).map(from_image).collect();
    let run = |run: &[u64]| {
        let value = match run[0] {
            image if image == case::poison(elem) => "poison".into(),
            image => bare(Constant::from_bits(elem, image)),
        };
        if run.len() == 1 { value } else { format!("{value} * {}", run.len()) }
    };
    format!("[{}]", images.chunk_by(PartialEq::eq).map(run).collect::<Vec<_>>().join(", "))
}

/// A constant without its type.
fn bare(constant: Constant) -> String {
    constant.to_string().split(':').take(1).collect()
}
