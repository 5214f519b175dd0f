//! Writing a result to a path, so that a failure leaves what was there.

use super::Error;
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Replaces the file at `path` in one step, keeping its permissions and any symbolic links to it.
/// A device or a pipe is written as it is, and `-` is standard output.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if is_standard_output(path) {
        let mut stdout = io::stdout();
        return Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?);
    }
    write_file(path, bytes).map_err(|error| Error::in_file(path, format!("cannot write: {error}")))
}

pub(super) fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Refuses to write over the file that the kernel was read from.
pub(super) fn spare_source(source: &Path, output: &Path) -> Result<(), Error> {
    if source.is_file() && fs::canonicalize(source).ok() == fs::canonicalize(output).ok() {
        return Err(Error::in_file(output, "the output would replace the kernel's own file"));
    }
    Ok(())
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening it first also refuses a folder, a loop of links, and a file that is read-only.
    let mut existing = match OpenOptions::new().append(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return replace(&destination(path).ok_or(error)?, bytes, None);
        }
        opened => opened?,
    };
    let metadata = existing.metadata()?;
    match destination(path).filter(|_| metadata.is_file()) {
        Some(file) => replace(&file, bytes, Some(metadata.permissions())),
        None => existing.write_all(bytes),
    }
}

/// Where the links at `path` lead, whether or not a file is there yet. `None` if its folder is
/// missing, or if it names an open descriptor, whose file is not ours to replace.
fn destination(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = fs::canonicalize(path.parent()?).ok()?;
    if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
        return None;
    }
    match fs::read_link(&path) {
        Ok(link) => destination(&folder.join(link)),
        Err(_) => Some(path),
    }
}

fn replace(file: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let create = |path: &Path| fs::File::create_new(path);
    let folder = file.parent().ok_or(ErrorKind::NotFound)?;
    let mut draft = tempfile::Builder::new().prefix(".scopegen").make_in(folder, create)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(file).map(drop).map_err(|failure| failure.error)
}
