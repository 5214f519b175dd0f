//! From the names on the command line to a launch.

use super::{Error, Named, array};
use scopegen::ir::{Constant, Convention, Elem, Kernel, Parameter, ParameterKind};
use scopegen_harness::launch::{Allocation, Binding, Launch};
use scopegen_harness::npy::{self, Array};
use std::{fmt::Display, fs};

/// A kernel, with a value for each of its parameters.
#[derive(Debug)]
pub(super) struct Plan<'a> {
    kernel: Kernel<'a>,
    buffers: Vec<(Parameter<'a>, Array)>,
    scalars: Vec<Constant>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        kernel: &Kernel<'a>,
        values: &[Named<String>],
        shapes: &[Named<Vec<u64>>],
    ) -> Result<Self, Error> {
        let mut plan = Self { kernel: *kernel, buffers: Vec::new(), scalars: Vec::new() };
        let names = values.iter().map(|it| &it.0).chain(shapes.iter().map(|it| &it.0));
        plan.check_names(&names.collect::<Vec<_>>())?;
        for parameter in kernel.parameters() {
            let (value, shape) = (find(values, parameter.name), find(shapes, parameter.name));
            match (parameter.kind, value) {
                (ParameterKind::Scalar, Some(text)) => plan.scalars.push(scalar(&parameter, text)?),
                (_, Some(path)) => plan.buffers.push((parameter, read(&parameter, path)?)),
                (ParameterKind::Output, None) => {
                    plan.buffers.push((parameter, plan.allocate(&parameter, shape)?));
                }
                (_, None) => return Err(plan.misnamed(parameter.name, "has no value")),
            }
        }
        Ok(plan)
    }

    pub(super) fn buffers(&self) -> impl Iterator<Item = &(Parameter<'a>, Array)> {
        self.buffers.iter()
    }

    pub(super) fn buffer(&self, name: &str) -> Result<&Array, Error> {
        let found = self.buffers().find(|(buffer, _)| buffer.name == name);
        found.map(|(_, array)| array).ok_or_else(|| self.misnamed(name, "is not a buffer"))
    }

    pub(super) fn bindings(&self) -> Result<Vec<Binding>, Error> {
        let buffers = (0..self.buffers.len()).map(|position| self.bind(position));
        let scalars = self.scalars.iter().map(|value| Ok(Binding::Scalar(*value)));
        buffers.chain(scalars).collect()
    }

    /// A launch of one cluster, until its grid is chosen.
    pub(super) fn launch(&self) -> Result<Launch, Error> {
        let buffers = self.buffers().map(|(it, array)| Allocation::new(it.name, &array.bytes));
        let grid = self.kernel.cluster_size();
        Launch::new(&self.kernel, grid, buffers.collect(), &self.bindings()?).map_err(Error::input)
    }

    /// The same, with the arrays as `launch` has left them.
    pub(super) fn with_results(mut self, launch: &Launch) -> Self {
        for ((_, array), allocation) in self.buffers.iter_mut().zip(&launch.allocations) {
            array.bytes.copy_from_slice(allocation.bytes());
        }
        self
    }

    fn check_names(&self, names: &[&String]) -> Result<(), Error> {
        for (position, name) in names.iter().enumerate() {
            if self.kernel.parameters().all(|parameter| parameter.name != *name) {
                return Err(self.misnamed(name, "is not a parameter"));
            }
            if names[..position].contains(name) {
                return Err(self.misnamed(name, "is given twice"));
            }
        }
        Ok(())
    }

    fn misnamed(&self, name: &str, problem: &str) -> Error {
        let describe = |it: Parameter<'_>| format!("{} {}: {}", it.kind, it.name, it.item);
        let parameters: Vec<_> = self.kernel.parameters().map(describe).collect();
        let kernel = self.kernel.name();
        Error::input(format!("`{name}` {problem}; {kernel} takes ({})", parameters.join(", ")))
    }

    fn allocate(&self, output: &Parameter<'_>, shape: Option<&Vec<u64>>) -> Result<Array, Error> {
        let shape = shape.cloned().or_else(|| self.shape_of_inputs()).ok_or_else(|| {
            let name = output.name;
            blame(output, format!("the inputs give it no shape; use --shape {name}=ROWSxCOLUMNS"))
        })?;
        // More is taken for a slip of the finger, which must not exhaust memory.
        let elements = shape.iter().copied().fold(1, u64::saturating_mul);
        if self.kernel.index_type() == Elem::U32 && elements > u32::MAX.into() {
            let problem =
                format!("the shape {shape:?} has 2^32 elements or more, which needs `index u64`");
            return Err(blame(output, problem));
        }
        Array::zeros(output.item.elem(), shape).map_err(|problem| blame(output, problem))
    }

    fn shape_of_inputs(&self) -> Option<Vec<u64>> {
        let inputs = self.buffers().filter(|(buffer, _)| buffer.kind == ParameterKind::Input);
        let mut shapes = inputs.map(|(_, array)| &array.shape);
        let first = shapes.next()?.clone();
        shapes.try_fold(first, |all, shape| array::broadcast(&all, shape))
    }

    fn bind(&self, allocation: usize) -> Result<Binding, Error> {
        let (buffer, array) = &self.buffers[allocation];
        let (elements, width) = (array.elements(), u64::from(buffer.item.width()));
        if elements % width != 0 {
            let problem = format!("{elements} elements are not a whole number of {}", buffer.item);
            return Err(blame(buffer, problem));
        }
        let shape = match (self.kernel.options().convention, usize::from(buffer.rank)) {
            (Convention::Plain, 0) => Vec::new(),
            (Convention::Plain, rank) if rank == array.shape.len() => array.shape.clone(),
            (Convention::Plain, rank) => {
                let problem = format!("has the shape {:?}, but its rank is {rank}", array.shape);
                return Err(blame(buffer, problem));
            }
            // Under CubeCL's convention every buffer has the launch's rank.
            _ => {
                let ranks = self.buffers().map(|(_, array)| array.shape.len());
                array::padded(&array.shape, ranks.fold(1, usize::max))
            }
        };
        let strides = array::strides(&shape);
        Ok(Binding::Buffer { allocation, length: elements / width, shape, strides })
    }
}

fn find<'a, T>(list: &'a [Named<T>], name: &str) -> Option<&'a T> {
    list.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
}

fn scalar(parameter: &Parameter<'_>, text: &str) -> Result<Constant, Error> {
    let elem = parameter.item.elem();
    array::scalar(elem, text)
        .ok_or_else(|| blame(parameter, format!("`{text}` is not a value of {elem}")))
}

fn read(buffer: &Parameter<'_>, path: &str) -> Result<Array, Error> {
    let file = fs::read(path).map_err(|error| match buffer.kind {
        ParameterKind::Output => format!("{error}; to save there, use -o {}={path}", buffer.name),
        _ => error.to_string(),
    });
    file.and_then(|file| npy::decode(&file, buffer.item.elem()))
        .map_err(|problem| blame(buffer, format!("{path}: {problem}")))
}

fn blame(parameter: &Parameter<'_>, problem: impl Display) -> Error {
    Error::input(format!("{} `{}`: {problem}", parameter.kind, parameter.name))
}
