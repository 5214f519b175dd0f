//! The path from `kernel[grid](*arguments)` to the driver.

use crate::arguments::{self, Kind, Parameter, Parameters, Row, constant_key};
use crate::arrays::{Borrowed, View};
use crate::device::{Device, Memory};
use crate::errors::{LaunchError, bad_argument, raised};
use crate::timing;
use crate::variant::{self, Variant};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};
use scopegen::ir::Constant;
use scopegen_runtime::{Argument, Error, Module, Stream};
use std::sync::{Mutex, PoisonError};

/// A kernel's parameters, and the variants of it that have been loaded.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Launcher {
    parameters: Parameters,
    /// The numbers of the parameters that are not constants, in the runtime's order.
    order: Vec<usize>,
    /// By the device and the constants.
    variants: Py<PyDict>,
    /// Makes a variant, given a device's name and the constants.
    load: Py<PyAny>,
}

#[pymethods]
impl Launcher {
    #[new]
    fn new(
        kernel: String,
        parameters: Vec<Row>,
        positional: usize,
        defaults: Bound<'_, PyDict>,
        load: Py<PyAny>,
    ) -> PyResult<Self> {
        let all = parameters.into_iter().map(Parameter::new).collect::<PyResult<Vec<_>>>()?;
        let mut order: Vec<_> =
            (0..all.len()).filter(|it| !matches!(all[*it].kind, Kind::Constant)).collect();
        order.sort_by_key(|it| all[*it].position);
        let variants = PyDict::new(defaults.py()).unbind();
        let parameters = Parameters { kernel, all, positional, defaults: defaults.unbind() };
        Ok(Self { parameters, order, variants, load })
    }

    fn over(this: Py<Self>, grid: Py<PyAny>) -> Launch {
        Launch { launcher: this, grid }
    }

    /// The device's name, and then for each parameter in `names` an array's shape or another's value.
    #[pyo3(signature = (names, /, *arguments, **keywords))]
    fn describe<'py>(
        &self,
        names: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, values) = (names.py(), self.parameters.bind(arguments, keywords)?);
        let mut call = Call::new(py, self, &values)?;
        let mut key = vec![call.device_name().into_bound_py_any(py)?];
        let (streams, mut arrays) = (call.streams()?, 0..);
        for (parameter, value) in self.in_order(&values) {
            let array =
                matches!(parameter.kind, Kind::Buffer { .. }).then(|| arrays.next()).flatten();
            if names.contains(&parameter.name)? {
                key.push(match array {
                    Some(it) => PyTuple::new(py, call.arrays[it].0.view(streams.launch)?.shape())?
                        .into_any(),
                    None => constant_key(&parameter.name, value)?,
                });
            }
        }
        for (parameter, value) in self.constants(&values) {
            if names.contains(&parameter.name)? {
                key.push(constant_key(&parameter.name, value)?);
            }
        }
        PyTuple::new(py, key)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.parameters.defaults)?;
        visit.call(&self.variants)?;
        visit.call(&self.load)
    }
}

type Values<'py> = [Bound<'py, PyAny>];

impl Launcher {
    fn in_order<'a, 'py>(
        &'a self,
        values: &'a Values<'py>,
    ) -> impl Iterator<Item = (&'a Parameter, &'a Bound<'py, PyAny>)> {
        self.order.iter().map(|it| (&self.parameters.all[*it], &values[*it]))
    }

    fn constants<'a, 'py>(
        &'a self,
        values: &'a Values<'py>,
    ) -> impl Iterator<Item = (&'a Parameter, &'a Bound<'py, PyAny>)> {
        self.parameters.all.iter().zip(values).filter(|(it, _)| matches!(it.kind, Kind::Constant))
    }
}

/// A kernel with its grid, which a call launches.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Launch {
    launcher: Py<Launcher>,
    grid: Py<PyAny>,
}

#[pymethods]
impl Launch {
    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__(
        &self,
        arguments: &Bound<'_, PyTuple>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        self.with_job(arguments, keywords, true, |job| job.launch(job.grid, &job.views))
    }

    /// The seconds that it takes on the device. It changes none of the arguments.
    #[pyo3(signature = (*arguments, **keywords))]
    fn time(
        &self,
        arguments: &Bound<'_, PyTuple>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<f64> {
        self.with_job(arguments, keywords, false, timing::measure).map(|time| time.as_secs_f64())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.launcher)?;
        visit.call(&self.grid)
    }
}

impl Launch {
    /// Prepares the launch, and calls `run` without the interpreter's lock. `writes` tells whether that
    /// changes the outputs, and prints.
    fn with_job<T: Send>(
        &self,
        arguments: &Bound<'_, PyTuple>,
        keywords: Option<&Bound<'_, PyDict>>,
        writes: bool,
        run: impl FnOnce(&Job<'_>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let (py, launcher, grid) =
            (arguments.py(), self.launcher.get(), self.grid.bind(arguments.py()));
        let values = launcher.parameters.bind(arguments, keywords)?;
        let grid = match grid.is_callable() {
            true => arguments::grid(&grid.call1((launcher.parameters.constants(py, &values)?,))?)?,
            false => arguments::grid(grid)?,
        };
        let mut call = Call::new(py, launcher, &values)?;
        let (variant, is_new) = call.variant(launcher, &values)?;
        let (variant, streams) = (variant.get(), call.streams()?);
        let context = variant.module.context();
        // SAFETY: a library has just given it as its current stream on this device.
        let adopt = |handle| unsafe { context.adopt_stream(handle) };
        let stream = adopt(streams.launch);

        // The default stream is never captured.
        let may_matter = is_new || !variant.is_captured() || !streams.foreign.is_empty();
        if streams.launch != 0 && may_matter && stream.is_capturing().map_err(raised)? {
            if let Some((parameter, _)) = streams.foreign.first() {
                return Err(bad_argument(
                    parameter,
                    "belongs to a library that is not on the stream being captured",
                ));
            }
            variant.note_captured();
        } else if is_new && !context.is_on_host() {
            variant::unload_retired(py);
        }

        let view = |(array, is_written): &mut (Borrowed<'_, '_>, bool)| {
            Ok((array.view(streams.launch)?, *is_written))
        };
        let views = call.arrays.iter_mut().map(view).collect::<PyResult<_>>()?;
        let (module, scalars) = (&*variant.module, &*call.scalars);
        let job = Job { module, stream, grid, views, scalars, lines: Mutex::default() };
        let outcome = py.detach(|| {
            streams
                .foreign
                .iter()
                .filter_map(|it| it.1)
                .try_for_each(|it| adopt(it).synchronise())?;
            let result = run(&job)?;
            // A library on another stream could read its array too soon, or free it.
            if !streams.foreign.is_empty() {
                job.stream.synchronise()?;
            }
            Ok(result)
        });
        let lines = job.lines.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(lines) = lines.strip_suffix('\n').filter(|_| writes) {
            py.import("builtins")?.call_method1("print", (lines,))?;
        }
        if writes && matches!(outcome, Ok(_) | Err(Error::Assertion(_))) {
            for (array, _) in call.arrays.iter().filter(|(_, is_written)| *is_written) {
                array.note_written()?;
            }
        }
        outcome.map_err(|error| variant.explain(py, error))
    }
}

/// The arguments of one launch.
struct Call<'a, 'py> {
    py: Python<'py>,
    /// Each with whether the kernel writes it.
    arrays: Vec<(Borrowed<'a, 'py>, bool)>,
    scalars: Vec<Constant>,
    memory: Memory,
    /// The device that `scopegen.device` has named.
    chosen: Option<Bound<'py, Device>>,
}

struct Streams<'a> {
    launch: usize,
    /// The parameters whose libraries are not known to work on that one, with their own if that is known.
    foreign: Vec<(&'a str, Option<usize>)>,
}

impl<'a, 'py> Call<'a, 'py> {
    fn new(py: Python<'py>, launcher: &'a Launcher, values: &'a Values<'py>) -> PyResult<Self> {
        static CHOSEN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (mut arrays, mut scalars) = (Vec::with_capacity(values.len()), Vec::new());
        for (parameter, value) in launcher.in_order(values) {
            match parameter.kind {
                Kind::Buffer { is_written } => {
                    arrays.push((Borrowed::new(&parameter.name, value.clone())?, is_written))
                }
                Kind::Scalar(elem) => scalars.push(parameter.scalar(elem, value)?),
                Kind::Constant => {}
            }
        }
        let chosen =
            CHOSEN.import(py, "scopegen._devices", "chosen")?.call0()?.cast_into::<Device>().ok();
        let first = arrays.first().map(|(array, _)| array);
        let memory = chosen
            .as_ref()
            .map(|it| it.get().memory)
            .or(first.map(|it| it.memory))
            .unwrap_or(Memory::Host);
        if let Some((stray, _)) = arrays.iter().find(|(array, _)| array.memory != memory) {
            let reason = match (&chosen, first) {
                (None, Some(first)) => format!("`{}` is on {memory}", first.parameter),
                _ => format!("the chosen device takes arrays on {memory}"),
            };
            return Err(LaunchError::new_err(format!(
                "`{}` is on {}, but {reason}",
                stray.parameter, stray.memory
            )));
        }
        Ok(Self { py, arrays, scalars, memory, chosen })
    }

    fn device_name(&self) -> String {
        self.chosen
            .as_ref()
            .map_or_else(|| self.memory.to_string(), |it| it.get().context.name().into())
    }

    /// Also tells whether it has just been loaded.
    fn variant(
        &self,
        launcher: &Launcher,
        values: &Values<'py>,
    ) -> PyResult<(Bound<'py, Variant>, bool)> {
        let py = self.py;
        let mut key = match &self.chosen {
            Some(device) => device.clone().into_any(),
            None => self.memory.key().into_bound_py_any(py)?,
        };
        for (parameter, value) in launcher.constants(values) {
            key = (key, constant_key(&parameter.name, value)?).into_bound_py_any(py)?;
        }
        let variants = launcher.variants.bind(py);
        if let Some(known) = variants.get_item(&key)?.and_then(|it| it.cast_into::<Variant>().ok())
            && known.get().is_current(py)?
        {
            return Ok((known, false));
        }
        let constants = launcher.parameters.constants(py, values)?;
        let loaded = launcher.load.bind(py).call1((self.device_name(), constants))?;
        variants.set_item(key, &loaded)?;
        Ok((loaded.cast_into()?, true))
    }

    /// The launch goes on the current stream of the first library that has one, or else on the default stream.
    fn streams(&self) -> PyResult<Streams<'a>> {
        let (mut launch, mut foreign) = (None, Vec::new());
        let mut previous: Option<&Borrowed<'a, 'py>> = None;
        for (array, _) in self.arrays.iter().filter(|_| self.memory != Memory::Host) {
            if previous.replace(array).is_none_or(|it| !it.is_of_the_same_type(array)) {
                let own = array.stream()?;
                launch = launch.or(own);
                if own.is_none() || own != launch {
                    foreign.push((array.parameter, own));
                }
            }
        }
        Ok(Streams { launch: launch.unwrap_or(0), foreign })
    }
}

/// A launch that needs nothing more of Python.
pub(crate) struct Job<'a> {
    pub(crate) module: &'a Module,
    pub(crate) stream: Stream,
    pub(crate) grid: [u32; 3],
    /// Each with whether the kernel writes it.
    pub(crate) views: Vec<(View, bool)>,
    scalars: &'a [Constant],
    /// What its launches have printed.
    lines: Mutex<String>,
}

impl Job<'_> {
    /// `views` are its own, or stand for copies of them on the same device.
    pub(crate) fn launch(&self, grid: [u32; 3], views: &[(View, bool)]) -> Result<(), Error> {
        // SAFETY: all are of the module's device. Each array's library frees it in the order of this stream,
        // or else `with_job` holds the array until the launch has ended.
        let arrays =
            views.iter().map(|(view, _)| unsafe { view.array(self.module.context()) }.into());
        let all: Vec<_> =
            arrays.chain(self.scalars.iter().copied().map(Argument::Scalar)).collect();
        // Another thread's view may interleave with these, and the interpreter takes all that a view spans.
        static HOST: Mutex<()> = Mutex::new(());
        let _turn = self.module.context().is_on_host().then(|| HOST.lock());
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        self.stream.launch_printing(self.module, grid, &all[..], &mut lines)
    }
}
