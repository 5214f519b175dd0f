//! Writing a result to a path.

use super::Error;
use scopegen_harness::file;
use std::{io, path::Path};

pub(super) use file::is_standard_output;
pub(super) use scopegen_harness::spare::Output;

/// See [`file::write()`].
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    file::write(path, bytes).map_err(|error| unwritable(path, &error))
}

/// Refuses, before any work is done, an output that cannot be written or would replace an input.
pub(super) fn check(output: Output, path: &Path, source: Option<&Path>) -> Result<(), Error> {
    if source.is_some_and(|source| file::is_same(source, path)) {
        return Err(Error::in_file(path, "the output would replace the kernel's own file"));
    }
    output.check(path).map_err(|why| Error::in_file(path, why))?;
    file::check_writable(path).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::in_file(path, format!("cannot write: {error}"))
}
