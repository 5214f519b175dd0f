//! A kernel as one device has loaded it, for one set of constants.

use crate::device::Device;
use crate::errors::{KernelAssertionError, KernelFault, raised};
use crate::program::Program;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{PyTraverseError, PyVisit};
use scopegen_runtime::{Error, Module};
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// Modules that nothing launches any more. Unloading one waits for the GPU, which would end a graph's
/// capture, so it cannot be left to the garbage collector's timing.
static RETIRED: Mutex<Vec<Arc<Module>>> = Mutex::new(Vec::new());
const MOST_RETIRED: usize = 64;

/// Unloads the retired modules if there are many. The caller's stream must not be capturing.
pub(crate) fn unload_retired(py: Python<'_>) {
    let mut retired = RETIRED.lock().unwrap_or_else(PoisonError::into_inner);
    if retired.len() >= MOST_RETIRED {
        let modules = mem::take(&mut *retired);
        drop(retired);
        py.detach(|| drop(modules));
    }
}

/// A dictionary or another object, the name of an item or attribute, and what the kernel took it to be.
/// `NotImplemented` stands for its absence.
type Assumption = (Py<PyAny>, Py<PyString>, Py<PyAny>);

/// A loaded kernel, with what its translation assumed of the Python around it.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Variant {
    pub(crate) module: Arc<Module>,
    assumptions: Vec<Assumption>,
    /// Rewrites a report's tags as files and lines.
    locate: Py<PyAny>,
    is_captured: AtomicBool,
}

#[pymethods]
impl Variant {
    #[new]
    fn load(
        py: Python<'_>,
        program: &Program,
        device: &Device,
        assumptions: Vec<Assumption>,
        locate: Py<PyAny>,
    ) -> PyResult<Self> {
        let kernel = program.0.kernel();
        let module = py.detach(|| device.context.load(&kernel)).map_err(|error| match error {
            Error::Compile(error) => crate::errors::refused_in(&kernel, error),
            other => raised(other),
        })?;
        Ok(Self { module: module.into(), assumptions, locate, is_captured: false.into() })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        for (holder, _, value) in &self.assumptions {
            visit.call(holder)?;
            visit.call(value)?;
        }
        visit.call(&self.locate)
    }
}

impl Variant {
    /// Whether every global, closed-over variable and attribute that it used still has its value.
    pub(crate) fn is_current(&self, py: Python<'_>) -> PyResult<bool> {
        for (holder, name, then) in &self.assumptions {
            let (holder, then) = (holder.bind(py), then.bind(py));
            let now = match holder.cast::<PyDict>() {
                Ok(names) => names.get_item(name)?,
                Err(_) => holder.getattr(name).ok(),
            };
            let now = now.unwrap_or_else(|| py.NotImplemented().into_bound(py));
            if !now.is(then) && !are_same_constant(&now, then)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn is_captured(&self) -> bool {
        self.is_captured.load(Relaxed)
    }

    /// Nothing tells when a graph is gone, so its kernels stay loaded for good.
    pub(crate) fn note_captured(&self) {
        if !self.is_captured.swap(true, Relaxed) {
            mem::forget(self.module.clone());
        }
    }

    #[cold]
    pub(crate) fn explain(&self, py: Python<'_>, error: Error) -> PyErr {
        let located = |report, raise: fn((Py<PyAny>,)) -> PyErr| {
            self.locate.call1(py, (report,)).map_or_else(|error| error, |it| raise((it,)))
        };
        match error {
            Error::Fault(report) => located(report, KernelFault::new_err),
            Error::Assertion(report) => located(report, KernelAssertionError::new_err),
            other => raised(other),
        }
    }
}

#[cold]
fn are_same_constant(one: &Bound<'_, PyAny>, other: &Bound<'_, PyAny>) -> PyResult<bool> {
    one.py().import("scopegen._constants")?.call_method1("are_same", (one, other))?.is_truthy()
}

impl Drop for Variant {
    fn drop(&mut self) {
        if !self.module.context().is_on_host() {
            RETIRED.lock().unwrap_or_else(PoisonError::into_inner).push(self.module.clone());
        }
    }
}
