//! From the arguments of a call to a value for each parameter, and from a subscript to a grid.

use crate::errors::{LaunchError, bad_argument, spelt};
use crate::tables::constant;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use scopegen::ir::{Constant, Elem};

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Buffer {
        is_written: bool,
    },
    Scalar(Elem),
    /// Known when the kernel is compiled.
    Constant,
}

/// A parameter as Python sees it.
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Its place among the arguments of the runtime, which has the inputs first and no constants.
    pub(crate) position: usize,
}

/// Its name; `read`, `written`, `constant` or a scalar's type; and its position.
pub(crate) type Row = (String, String, usize);

impl Parameter {
    pub(crate) fn new((name, kind, position): Row) -> PyResult<Self> {
        let kind = match kind.as_str() {
            "read" => Kind::Buffer { is_written: false },
            "written" => Kind::Buffer { is_written: true },
            "constant" => Kind::Constant,
            elem => Kind::Scalar(spelt(elem)?),
        };
        Ok(Self { name, kind, position })
    }

    pub(crate) fn scalar(&self, elem: Elem, given: &Bound<'_, PyAny>) -> PyResult<Constant> {
        static AS_NUMBER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let number = if given.is_instance_of::<PyFloat>() || given.is_instance_of::<PyInt>() {
            given.clone()
        } else {
            AS_NUMBER.import(given.py(), "scopegen._constants", "as_number")?.call1((given,))?
        };
        if number.is_none() {
            let given = given.get_type().name()?;
            return Err(bad_argument(
                &self.name,
                format_args!("is a number of type {elem}, but was given `{given}`"),
            ));
        }
        constant(elem, &number).ok_or_else(|| {
            bad_argument(
                &self.name,
                format_args!("has the type {elem}, of which {number} is not a value"),
            )
        })
    }
}

/// A kernel's parameters, in the order of its definition.
pub(crate) struct Parameters {
    pub(crate) kernel: String,
    pub(crate) all: Vec<Parameter>,
    /// How many of them may be given without their names.
    pub(crate) positional: usize,
    pub(crate) defaults: Py<PyDict>,
}

impl Parameters {
    /// Matches the arguments to them, as Python does for a function.
    pub(crate) fn bind<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let Self { kernel, all, positional, defaults } = self;
        if arguments.len() > *positional {
            let names: Vec<_> = all.iter().take(*positional).map(|it| it.name.as_str()).collect();
            return Err(LaunchError::new_err(format!(
                "`{kernel}({})` takes {positional} arguments, but was given {}",
                names.join(", "),
                arguments.len()
            )));
        }
        let mut given: Vec<_> = (0..all.len()).map(|_| None).collect();
        given.iter_mut().zip(arguments).for_each(|(slot, argument)| *slot = Some(argument));
        for (name, argument) in keywords.into_iter().flatten() {
            let name = name.cast::<PyString>()?.to_str()?;
            let Some(number) = all.iter().position(|it| it.name == name) else {
                return Err(bad_argument(name, format_args!("is no parameter of `{kernel}`")));
            };
            if given[number].replace(argument).is_some() {
                return Err(bad_argument(name, "was given twice"));
            }
        }
        let or_default = |(parameter, given): (&Parameter, Option<_>)| match given {
            Some(given) => Ok(given),
            None => (defaults.bind(arguments.py()).get_item(&parameter.name)?)
                .ok_or_else(|| bad_argument(&parameter.name, "was not given")),
        };
        all.iter().zip(given).map(or_default).collect()
    }

    /// The constants among `values`, by name.
    pub(crate) fn constants<'py>(
        &self,
        py: Python<'py>,
        values: &[Bound<'py, PyAny>],
    ) -> PyResult<Bound<'py, PyDict>> {
        let constants = PyDict::new(py);
        for (parameter, value) in self.all.iter().zip(values) {
            if let Kind::Constant = parameter.kind {
                constants.set_item(&parameter.name, value)?;
            }
        }
        Ok(constants)
    }
}

/// Stands for a constant's value in a key. Python's own equality would not tell 1 from 1.0 or from `True`.
pub(crate) fn constant_key<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    static KEY_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if value.is_exact_instance_of::<PyInt>() || value.is_exact_instance_of::<PyString>() {
        return Ok(value.clone());
    }
    KEY_OF.import(value.py(), "scopegen._constants", "key_of_parameter")?.call1((name, value))
}

/// Reads a number of blocks, or those along up to three axes.
pub(crate) fn grid(given: &Bound<'_, PyAny>) -> PyResult<[u32; 3]> {
    let count =
        |it: &Bound<'_, PyAny>| it.extract::<u32>().ok().filter(|_| !it.is_instance_of::<PyBool>());
    let along_axes = || {
        let (mut grid, mut axes) = ([1; 3], 0);
        for blocks in given.try_iter().ok()? {
            *grid.get_mut(axes)? = count(&blocks.ok()?)?;
            axes += 1;
        }
        (axes > 0).then_some(grid)
    };
    let is_sequence = given.is_instance_of::<PyTuple>() || given.is_instance_of::<PyList>();
    let grid = if is_sequence { along_axes() } else { count(given).map(|blocks| [blocks, 1, 1]) };
    grid.ok_or_else(|| {
        LaunchError::new_err(format!(
            "the grid is one to three whole numbers of blocks, each from 0 to {}, but was given as {given:?}",
            u32::MAX
        ))
    })
}
