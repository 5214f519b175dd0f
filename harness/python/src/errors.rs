//! The package's exceptions, which `_errors.py` defines.

use pyo3::prelude::*;
use scopegen::ir::Kernel;
use scopegen_runtime::{Error, report};
use std::fmt::Display;

pyo3::import_exception!(scopegen._errors, DeviceError);
pyo3::import_exception!(scopegen._errors, KernelAssertionError);
pyo3::import_exception!(scopegen._errors, KernelFault);
pyo3::import_exception!(scopegen._errors, LaunchError);
pyo3::import_exception!(scopegen._errors, Refused);

/// `problem` is the rest of a sentence that starts with the parameter's name.
#[cold]
pub(crate) fn bad_argument(parameter: &str, problem: impl Display) -> PyErr {
    LaunchError::new_err(format!("`{parameter}` {problem}"))
}

/// Python turns the tag into a file and a line.
pub(crate) fn refused(error: scopegen::Error) -> PyErr {
    match error.site() {
        Some(scopegen::Site { op, tag: Some(tag), .. }) => {
            Refused::new_err((format!("`{op}`: {}", error.kind()), tag))
        }
        Some(site) => Refused::new_err(format!("{site}: {}", error.kind())),
        None => Refused::new_err(error.kind().to_string()),
    }
}

/// The same for a kernel that has been built. One that was read from text has lines of its own.
pub(crate) fn refused_in(kernel: &Kernel<'_>, error: scopegen::Error) -> PyErr {
    match kernel.body().source() {
        Some(_) => Refused::new_err(report::explain(kernel, error)),
        None => refused(error),
    }
}

#[cold]
pub(crate) fn raised(error: Error) -> PyErr {
    match error {
        Error::Launch(_) => LaunchError::new_err(error.to_string()),
        Error::Fault(report) => KernelFault::new_err(report),
        _ => DeviceError::new_err(error.to_string()),
    }
}

/// Reads the name of a type, an operation or a chip.
pub(crate) fn spelt<T: std::str::FromStr<Err: Display>>(name: &str) -> PyResult<T> {
    name.parse().map_err(|error| Refused::new_err(format!("`{name}`: {error}")))
}
