//! Other libraries' arrays, as a launch borrows them.

use crate::device::Memory;
use crate::dlpack::{self, Describe, Export, Tensor};
use crate::errors::bad_argument;
use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use scopegen::ir::Elem;
use scopegen_runtime::{Array, Context};

const NO_DEVICE: &str = "is on a device that is neither the host nor a GPU of NVIDIA's or AMD's";

/// How to borrow arrays of one type. `_arrays.py` knows the libraries, and makes these.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Producer {
    describe: Option<Describe>,
    /// Gives the library's current stream on the GPU with a number.
    stream: Option<Py<PyAny>>,
    is_immutable: bool,
    autograd: Option<Autograd>,
}

/// The parts of PyTorch that a launch must ask or tell.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Autograd {
    is_grad_enabled: Py<PyAny>,
    /// Tells it that tensors have changed.
    increment_version: Py<PyAny>,
    /// The module of forward-mode differentiation.
    forward_ad: Py<PyAny>,
    /// Methods of the tensor's type, and of its storage's. Looking them up would take a tenth of a launch.
    is_neg: Py<PyAny>,
    storage_offset: Py<PyAny>,
    untyped_storage: Py<PyAny>,
    nbytes: Py<PyAny>,
}

#[pymethods]
impl Producer {
    #[new]
    #[pyo3(signature = (*, exchange = None, stream = None, is_immutable = false, autograd = None))]
    fn new(
        exchange: Option<Bound<'_, PyAny>>,
        stream: Option<Py<PyAny>>,
        is_immutable: bool,
        autograd: Option<Autograd>,
    ) -> Self {
        Self {
            describe: exchange.and_then(|it| dlpack::describer(&it)),
            stream,
            is_immutable,
            autograd,
        }
    }
}

/// An array's memory, in a form that can be used without the interpreter's lock.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) address: u64,
    pub(crate) elem: Elem,
    /// The elements from its first to its last.
    pub(crate) reach: u64,
    is_writable: bool,
    /// The shape, and then the strides.
    layout: Vec<u64>,
}

impl View {
    /// The producer must still hold the tensor. The error is the rest of a sentence about the parameter.
    unsafe fn of(tensor: &Tensor, is_writable: bool) -> Result<Self, &'static str> {
        const TOO_LARGE: &str = "has a shape or strides that no memory holds";
        let elem = tensor.elem().ok_or("was given elements of a type that kernels do not have")?;
        // SAFETY: as above.
        let (shape, strides) = unsafe { tensor.layout() };
        let (rank, is_empty) = (shape.len(), shape.contains(&0));
        let (mut layout, mut reach) = (vec![0; 2 * rank], u64::from(!is_empty));
        for (dimension, size) in shape.iter().enumerate().rev() {
            let size = u64::try_from(*size).or(Err(TOO_LARGE))?;
            let stride = match strides.map_or(Ok(reach), |it| u64::try_from(it[dimension])) {
                Ok(stride) => stride,
                Err(_) if is_empty || size == 1 => 0,
                Err(_) => {
                    return Err("has a negative stride, which no kernel can follow: pass a copy");
                }
            };
            if !is_empty {
                reach = (size - 1)
                    .checked_mul(stride)
                    .and_then(|it| it.checked_add(reach))
                    .ok_or(TOO_LARGE)?;
            }
            (layout[dimension], layout[rank + dimension]) = (size, stride);
        }
        let address = tensor.address();
        reach
            .checked_mul(elem.size().into())
            .and_then(|it| it.checked_add(address))
            .ok_or(TOO_LARGE)?;
        Ok(Self { address, elem, reach, is_writable, layout })
    }

    pub(crate) fn shape(&self) -> &[u64] {
        &self.layout[..self.layout.len() / 2]
    }

    /// Its memory must be that of the context's device, and last as long as any launch that is given it.
    pub(crate) unsafe fn array<'a>(&'a self, context: &'a Context) -> Array<'a> {
        let (shape, strides) = self.layout.split_at(self.layout.len() / 2);
        // SAFETY: as above.
        unsafe { Array::from_raw(context, self.address, self.elem, self.reach, self.is_writable) }
            .strided(shape, strides)
    }
}

/// The argument for a buffer.
pub(crate) struct Borrowed<'a, 'py> {
    pub(crate) parameter: &'a str,
    pub(crate) memory: Memory,
    array: Bound<'py, PyAny>,
    producer: Bound<'py, Producer>,
    /// If the producer has described it already.
    view: Option<View>,
    /// Keeps what was exported alive.
    capsule: Option<Bound<'py, PyCapsule>>,
}

impl<'a, 'py> Borrowed<'a, 'py> {
    /// Finds out where it lies, without touching any stream.
    pub(crate) fn new(parameter: &'a str, array: Bound<'py, PyAny>) -> PyResult<Self> {
        static PRODUCERS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = array.py();
        let producer =
            PRODUCERS.import(py, "scopegen._arrays", "PRODUCERS")?.get_item(array.get_type())?;
        let Ok(producer) = producer.cast_into::<Producer>() else {
            let given = array.get_type().name()?;
            return Err(bad_argument(
                parameter,
                format_args!("takes an array with DLPack's methods, but was given `{given}`"),
            ));
        };
        let failed = |error| not_shared(py, parameter, error);
        if let Some(autograd) = &producer.get().autograd {
            check_plain_tensor(parameter, &array, autograd)?;
        }
        let (memory, view) = if let Some(describe) = producer.get().describe {
            // SAFETY: the producer is that of its type, and no Python runs before the layout is copied.
            let (memory, view) = unsafe {
                let tensor = Tensor::described(&array, describe).map_err(failed)?;
                (tensor.memory(), View::of(&tensor, true))
            };
            (memory, Some(view.map_err(|problem| bad_argument(parameter, problem))?))
        } else {
            let device = array.call_method0(intern!(py, "__dlpack_device__"));
            let (kind, ordinal) = device.and_then(|it| it.extract()).map_err(failed)?;
            (dlpack::memory([kind, ordinal]), None)
        };
        let memory = memory.ok_or_else(|| bad_argument(parameter, NO_DEVICE))?;
        Ok(Self { parameter, memory, array, producer, view, capsule: None })
    }

    pub(crate) fn is_of_the_same_type(&self, other: &Self) -> bool {
        self.producer.is(&other.producer)
    }

    /// Its library's current stream on its GPU, if that is known.
    pub(crate) fn stream(&self) -> PyResult<Option<usize>> {
        match (&self.producer.get().stream, self.memory) {
            (Some(current), Memory::Cuda(ordinal) | Memory::Hip(ordinal)) => {
                current.bind(self.array.py()).call1((ordinal,))?.extract().map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Its memory, for a launch on `stream`.
    pub(crate) fn view(&mut self, stream: usize) -> PyResult<View> {
        let mut view = self.view.take().map_or_else(|| self.export(stream), Ok)?;
        if let Some(autograd) = &self.producer.get().autograd
            && has_lost_memory(&self.array, &view, autograd)?
        {
            view.address = 0;
        }
        Ok(view)
    }

    fn export(&mut self, stream: usize) -> PyResult<View> {
        // DLPack's number for CUDA's default stream is 1.
        let stream = match self.memory {
            Memory::Host => None,
            Memory::Cuda(_) => Some(stream.max(1)),
            Memory::Hip(_) => Some(stream),
        };
        let Export { capsule, tensor, is_writable } = Export::of(&self.array, stream)
            .map_err(|error| not_shared(self.array.py(), self.parameter, error))?;
        self.capsule = Some(capsule);
        if tensor.memory() != Some(self.memory) {
            return Err(bad_argument(
                self.parameter,
                "was exported on another device than it said",
            ));
        }
        // SAFETY: the capsule holds the tensor.
        unsafe { View::of(&tensor, is_writable && !self.producer.get().is_immutable) }
            .map_err(|problem| bad_argument(self.parameter, problem))
    }

    /// Lets autograd notice if the kernel has overwritten what a backward pass needs.
    pub(crate) fn note_written(&self) -> PyResult<()> {
        if let Some(Autograd { increment_version, .. }) = &self.producer.get().autograd {
            increment_version.bind(self.array.py()).call1(((&self.array,),))?;
        }
        Ok(())
    }
}

/// Refuses what a PyTorch tensor means beyond its memory.
fn check_plain_tensor(
    parameter: &str,
    tensor: &Bound<'_, PyAny>,
    autograd: &Autograd,
) -> PyResult<()> {
    let py = tensor.py();
    if tensor.getattr(intern!(py, "requires_grad"))?.is_truthy()?
        && autograd.is_grad_enabled.bind(py).call0()?.is_truthy()?
    {
        let remedy = "pass `.detach()`, or launch in `torch.no_grad()` or an `autograd.Function`";
        return Err(bad_argument(
            parameter,
            format_args!("requires a gradient, which a kernel would lose: {remedy}"),
        ));
    }
    if has_tangent(tensor, autograd.forward_ad.bind(py))? {
        let remedy = "pass `.detach()`, or launch in an `autograd.Function` that has a `jvp`";
        return Err(bad_argument(
            parameter,
            format_args!("has a tangent, which a kernel would lose: {remedy}"),
        ));
    }
    if autograd.is_neg.bind(py).call1((tensor,))?.is_truthy()? {
        return Err(bad_argument(parameter, "is a negated view: pass `.resolve_neg()`"));
    }
    Ok(())
}

fn has_tangent(tensor: &Bound<'_, PyAny>, forward_ad: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = tensor.py();
    // Outside a `dual_level` this spares each launch a call of Python.
    if forward_ad.getattr(intern!(py, "_current_level"))?.extract::<i64>()? < 0 {
        return Ok(false);
    }
    py.import("scopegen._arrays")?.call_method1("has_tangent", (tensor,))?.is_truthy()
}

/// A PyTorch tensor keeps its shape when its storage is shrunk or freed.
fn has_lost_memory(tensor: &Bound<'_, PyAny>, view: &View, autograd: &Autograd) -> PyResult<bool> {
    let py = tensor.py();
    let offset: u64 = autograd.storage_offset.bind(py).call1((tensor,))?.extract()?;
    let storage = autograd.untyped_storage.bind(py).call1((tensor,))?;
    let bytes: u64 = autograd.nbytes.bind(py).call1((storage,))?.extract()?;
    Ok(view.reach > (bytes / u64::from(view.elem.size())).saturating_sub(offset))
}

#[cold]
fn not_shared(py: Python<'_>, parameter: &str, cause: PyErr) -> PyErr {
    if !cause.is_instance_of::<PyException>(py) {
        return cause;
    }
    let reason = cause.value(py).to_string();
    let reason = reason.lines().next().unwrap_or_default();
    let error = bad_argument(parameter, format_args!("cannot be shared through DLPack: {reason}"));
    error.set_cause(py, Some(cause));
    error
}
