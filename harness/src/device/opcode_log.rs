//! A record of the opcodes that a device has run, for the check of which ones LLVM's code calibrates.

use super::DeviceError;
use scopegen_runtime::{Module, raw};
use std::collections::HashSet;
use std::env;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// The variable that names a file, to which simulators add a line `DEVICE OPCODE` for each opcode.
pub const OPCODE_LOG: &str = "SCOPEGEN_OPCODE_LOG";

#[derive(Debug)]
pub(super) struct OpcodeLog {
    path: PathBuf,
    written: Mutex<HashSet<String>>,
}

impl OpcodeLog {
    pub(super) fn from_environment() -> Option<Self> {
        let path = env::var_os(OPCODE_LOG).filter(|path| !path.is_empty())?;
        Some(Self { path: path.into(), written: Mutex::default() })
    }

    /// Appends the new lines in one write, since other processes share the file.
    pub(super) fn record(&self, device: &str, module: &Module) -> Result<(), DeviceError> {
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        let new = raw::opcodes_run(module).into_iter().filter(|it| written.insert(it.clone()));
        let lines: String = new.map(|opcode| format!("{device} {opcode}\n")).collect();
        if lines.is_empty() {
            return Ok(());
        }
        let file = File::options().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(lines.as_bytes())).map_err(|error| {
            let path = self.path.display();
            DeviceError::Driver(format!("cannot write {path}, which {OPCODE_LOG} names: {error}"))
        })
    }
}
