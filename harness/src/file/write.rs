//! Writing so that a failure leaves what was there.

use atomic_write_file::AtomicWriteFile;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Replaces the file at `path` in one step, keeping its permissions and any symbolic links to it.
/// A device or a pipe is written as it is, and `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Vacancy { path: path.into(), earlier: None }.fill(bytes)
}

/// Whether [`write()`] takes the path for standard output.
pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Whether writing to one path replaces what is at the other, however each is spelt.
pub fn is_same(a: &Path, b: &Path) -> bool {
    let replaced = |path| destination(path).ok().flatten();
    replaced(a).is_some_and(|file| replaced(b) == Some(file))
}

/// Fails as [`write()`] would, and changes nothing. A device or a pipe is taken on trust.
pub fn check_writable(path: &Path) -> io::Result<()> {
    destination(path)?.map_or(Ok(()), |file| draft(&file).map(drop))
}

/// The place of a file that was set aside so that nobody takes it for its successor.
#[derive(Debug)]
pub(crate) struct Vacancy {
    pub(crate) path: PathBuf,
    earlier: Option<PathBuf>,
}

impl Vacancy {
    /// Adds `.previous` to the name of the file that [`write()`] would replace. Links to it stay.
    pub(crate) fn make(path: &Path) -> io::Result<Self> {
        check_writable(path)?;
        let Some(file) = destination(path)? else {
            return Ok(Self { path: path.into(), earlier: None });
        };
        let aside = Self::aside(&file);
        if file.exists() {
            fs::rename(file, &aside)?;
        }
        Ok(Self { path: path.into(), earlier: aside.is_file().then_some(aside) })
    }

    /// Whether making one at `path` would replace the file at `other`.
    pub(crate) fn would_replace(path: &Path, other: &Path) -> bool {
        destination(path).ok().flatten().is_some_and(|file| is_same(&Self::aside(&file), other))
    }

    fn aside(file: &Path) -> PathBuf {
        file.with_added_extension("previous")
    }

    /// The file that was set aside, by this run or by another that left no successor.
    pub(crate) fn earlier(&self) -> Option<&Path> {
        self.earlier.as_deref()
    }

    /// Like [`write()`]. The file that was set aside passes on its permissions, and is removed.
    pub(crate) fn fill(&self, bytes: &[u8]) -> io::Result<()> {
        if is_standard_output(&self.path) {
            let mut stdout = io::stdout();
            return stdout.write_all(bytes).and_then(|()| stdout.flush());
        }
        let Some(file) = destination(&self.path)? else {
            return OpenOptions::new().append(true).open(&self.path)?.write_all(bytes);
        };
        let mut draft = draft(&file)?;
        let earlier = self.earlier().and_then(|it| Some((it, it.metadata().ok()?.permissions())));
        let (earlier, permissions) = earlier.unzip();
        permissions.map_or(Ok(()), |it| draft.set_permissions(it))?;
        draft.write_all(bytes)?;
        draft.commit()?;
        earlier.map_or(Ok(()), fs::remove_file)
    }
}

/// The file that the links at `path` lead to, whether or not it is there yet. `None` for a device,
/// a pipe or an open descriptor, which are not ours to replace.
pub(crate) fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
    if is_standard_output(path) || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return Ok(None);
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let parts = path.parent().zip(path.file_name()).filter(|_| !is_folder);
        let (folder, name) = parts.ok_or(ErrorKind::IsADirectory)?;
        let folder = fs::canonicalize(folder).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist"),
            _ => error,
        })?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(Some(folder.join(name))),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

fn draft(file: &Path) -> io::Result<AtomicWriteFile> {
    // A rename would replace a read-only file too.
    if file.exists() {
        OpenOptions::new().append(true).open(file)?;
    }
    AtomicWriteFile::open(file)
}
