//! Devices, and the memory that each works in.

use crate::errors::raised;
use pyo3::prelude::*;
use scopegen_runtime::Context;
use scopegen_runtime::raw::Name;
use std::fmt;

/// Where an array lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Host,
    Cuda(u32),
    Hip(u32),
}

/// The name of the device that runs a kernel on such arrays, unless another is chosen.
impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("cpu"),
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
            Self::Hip(ordinal) => write!(f, "hip:{ordinal}"),
        }
    }
}

impl Memory {
    /// A number that no other has, and that is quicker to make and to hash than its name.
    pub(crate) fn key(self) -> u64 {
        match self {
            Self::Host => 0,
            Self::Cuda(ordinal) => 2 * u64::from(ordinal) + 1,
            Self::Hip(ordinal) => 2 * u64::from(ordinal) + 2,
        }
    }
}

/// A GPU, the interpreter or a simulator.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Device {
    pub(crate) context: Context,
    pub(crate) memory: Memory,
}

#[pymethods]
impl Device {
    #[new]
    fn open(py: Python<'_>, name: &str) -> PyResult<Self> {
        let memory = match Name::parse(name).map_err(raised)? {
            Name::Cpu { .. } | Name::Sim { .. } => Memory::Host,
            Name::Cuda { ordinal, .. } => Memory::Cuda(ordinal),
            Name::Hip { ordinal, .. } => Memory::Hip(ordinal),
        };
        Ok(Self { context: py.detach(|| Context::open(name)).map_err(raised)?, memory })
    }

    #[getter]
    fn name(&self) -> &str {
        self.context.name()
    }

    #[getter]
    fn description(&self) -> &str {
        self.context.description()
    }

    /// The interpreter has none.
    #[getter]
    fn chip(&self) -> Option<&'static str> {
        self.context.target().map(scopegen::Target::name)
    }

    fn synchronise(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.context.synchronise()).map_err(raised)
    }
}
