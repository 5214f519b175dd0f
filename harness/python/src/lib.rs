//! The module `scopegen._native`: all of the Python package but its front end.
//!
//! The front end turns a function into a list of instructions, which [`replay`] records as a
//! [`Program`](program::Program). Loading that on a [`Device`](device::Device) gives a
//! [`Variant`](variant::Variant). A [`Launcher`](launcher::Launcher) finds the variant for a launch's
//! arguments and starts it, and calls into Python only if there is none yet.

#![cfg(feature = "extension")]

mod arguments;
mod arrays;
mod device;
mod dlpack;
mod errors;
mod launcher;
mod program;
mod replay;
mod schedule;
mod tables;
mod timing;
mod variant;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrays::Producer,
        device::Device,
        launcher::{Launch, Launcher},
        program::Program,
        schedule::Schedule,
        tables::{builtins, holds, operations, settings, types},
        variant::Variant,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
