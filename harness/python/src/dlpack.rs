//! DLPack's C interface, version 1.

use crate::device::Memory;
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use pyo3::{ffi, intern};
use scopegen::ir::Elem;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::slice;

const MAJOR_VERSION: u32 = 1;
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// `DLTensor`. Its shape and strides belong to the producer.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`. The unversioned form starts with its tensor.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    manager_and_deleter: [*mut c_void; 2],
    flags: u64,
    tensor: Tensor,
}

/// The start of `DLPackExchangeAPI`.
#[repr(C)]
struct Table {
    version: [u32; 2],
    previous_and_unused: [*const c_void; 4],
    describe: Option<Describe>,
}

/// `DLPackDLTensorFromPyObjectNoSync`.
pub(crate) type Describe = unsafe extern "C" fn(*mut ffi::PyObject, *mut Tensor) -> c_int;

/// The memory of a `DLDevice`, if scopegen has a device for it.
pub(crate) fn memory([kind, ordinal]: [i32; 2]) -> Option<Memory> {
    match kind {
        1 | 3 | 11 => Some(Memory::Host),
        2 | 13 => ordinal.try_into().ok().map(Memory::Cuda),
        10 => ordinal.try_into().ok().map(Memory::Hip),
        _ => None,
    }
}

/// The function in a type's `__dlpack_c_exchange_api__` that describes an array without running any Python.
pub(crate) fn describer(capsule: &Bound<'_, PyAny>) -> Option<Describe> {
    let table =
        capsule.cast::<PyCapsule>().ok()?.pointer_checked(Some(c"dlpack_exchange_api")).ok()?;
    // SAFETY: a capsule of that name holds a table that starts with its version, and that is never freed.
    unsafe {
        (table.cast::<u32>().read() == MAJOR_VERSION)
            .then(|| table.cast::<Table>().as_ref().describe)?
    }
}

/// A tensor from `__dlpack__`. The capsule is never consumed, so dropping it releases the memory.
pub(crate) struct Export<'py> {
    pub(crate) capsule: Bound<'py, PyCapsule>,
    pub(crate) tensor: Tensor,
    pub(crate) is_writable: bool,
}

impl<'py> Export<'py> {
    /// The producer makes `stream` wait for its own work on the array.
    pub(crate) fn of(array: &Bound<'py, PyAny>, stream: Option<usize>) -> PyResult<Self> {
        let py = array.py();
        let keywords = PyDict::new(py);
        let export = || array.call_method(intern!(py, "__dlpack__"), (), Some(&keywords));
        keywords.set_item(intern!(py, "stream"), stream)?;
        keywords.set_item(intern!(py, "max_version"), (MAJOR_VERSION, 0))?;
        let exported = export().or_else(|error| {
            if !error.is_instance_of::<PyTypeError>(py) {
                return Err(error);
            }
            keywords.del_item(intern!(py, "max_version"))?;
            export()
        });
        let capsule = exported?.cast_into::<PyCapsule>()?;
        if !capsule.is_valid_checked(Some(c"dltensor_versioned")) {
            // SAFETY: a capsule of that name holds a `DLManagedTensor`.
            let tensor = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast().read() };
            return Ok(Self { capsule, tensor, is_writable: true });
        }
        let managed = capsule.pointer_checked(Some(c"dltensor_versioned"))?;
        // SAFETY: every version starts with its number.
        if unsafe { managed.cast::<u32>().read() } != MAJOR_VERSION {
            return Err(PyBufferError::new_err("its version of DLPack is not 1"));
        }
        // SAFETY: that is the layout of version 1.
        let Versioned { flags, tensor, .. } = unsafe { managed.cast().read() };
        Ok(Self { capsule, tensor, is_writable: flags & (READ_ONLY | IS_COPIED) == 0 })
    }
}

impl Tensor {
    /// `describe` must be that of the array's type. The result holds until the array changes.
    pub(crate) unsafe fn described(array: &Bound<'_, PyAny>, describe: Describe) -> PyResult<Self> {
        let mut tensor = MaybeUninit::uninit();
        // SAFETY: as above. It fills the tensor, or else sets an exception.
        unsafe {
            match describe(array.as_ptr(), tensor.as_mut_ptr()) {
                0 => Ok(tensor.assume_init()),
                _ => Err(PyErr::fetch(array.py())),
            }
        }
    }

    pub(crate) fn memory(&self) -> Option<Memory> {
        memory(self.device)
    }

    /// Of its first element, or 0 if it has no memory.
    pub(crate) fn address(&self) -> u64 {
        let start = self.data.expose_provenance() as u64;
        if start == 0 { 0 } else { start.wrapping_add(self.byte_offset) }
    }

    pub(crate) fn elem(&self) -> Option<Elem> {
        use Elem::*;
        let elem = match (self.code, self.bits) {
            (0, 8) => I8,
            (0, 16) => I16,
            (0, 32) => I32,
            (0, 64) => I64,
            (1, 8) => U8,
            (1, 16) => U16,
            (1, 32) => U32,
            (1, 64) => U64,
            (2, 16) => F16,
            (2, 32) => F32,
            (2, 64) => F64,
            (4, 16) => BF16,
            (6, 8) => Bool,
            (10, 8) => F8E4M3,
            (12, 8) => F8E5M2,
            _ => return None,
        };
        (self.lanes == 1).then_some(elem)
    }

    /// Its shape, and its strides unless it is in row-major order. The producer must still hold them.
    pub(crate) unsafe fn layout(&self) -> (&[i64], Option<&[i64]>) {
        let rank = usize::try_from(self.rank).unwrap_or(0);
        // SAFETY: each that is there has a number for each dimension.
        let read =
            |it: *const i64| (!it.is_null()).then(|| unsafe { slice::from_raw_parts(it, rank) });
        (read(self.shape).unwrap_or_default(), read(self.strides))
    }
}
