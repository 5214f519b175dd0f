//! The other files that launches name: arrays, and kernels to compare with.

use super::values::Room;
use super::{Error, Fault};
use crate::{file, npy};
use scopegen::ir::Elem;
use scopegen::text::Given;
use scopegen_runtime::heap::{self, OwnedKernel};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The files beside a `.sg` file. Each is read once, however many launches and variants name it.
#[derive(Debug, Default)]
pub struct Files {
    /// That of the `.sg` file. A text that has none names no file.
    path: Option<PathBuf>,
    has_line_info: bool,
    arrays: Mutex<HashMap<(PathBuf, Elem), Stored>>,
    texts: Mutex<HashMap<PathBuf, Arc<str>>>,
}

/// An array's shape and bytes.
pub(super) type Stored = (Vec<u64>, Arc<Vec<u8>>);

impl Files {
    /// Those beside the file at `path`.
    pub fn beside(path: &Path) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// Whether the code of the file's own kernel is to have line information.
    #[must_use]
    pub fn with_line_info(self, has_line_info: bool) -> Self {
        Self { has_line_info, ..self }
    }

    /// The kernel in `source`, which is the `.sg` file's text, and the text after it.
    pub(super) fn own_kernel<'s>(
        &self,
        source: &'s str,
        constants: Given<'s>,
    ) -> Result<(OwnedKernel, &'s str), Error> {
        // A profiler opens the file from a folder of its own.
        let whole = self
            .path
            .as_ref()
            .filter(|_| self.has_line_info)
            .and_then(|it| std::path::absolute(it).ok());
        let name = whole.as_ref().or(self.path.as_ref()).map(|it| it.to_string_lossy());
        let (kernel, rest) = super::kernel(name.as_deref(), source, constants)?;
        Ok((
            if self.has_line_info {
                heap::own(&kernel.kernel().with_line_info(true))
            } else {
                kernel
            },
            rest,
        ))
    }

    pub(super) fn array<'s>(
        &self,
        name: &'s str,
        elem: Elem,
        room: Room,
    ) -> Result<Stored, Fault<'s>> {
        /// More than the header of any array that is read.
        const HEADER: u64 = 1 << 16;
        let (path, size) = self.find(name)?;
        room.check(size.saturating_sub(HEADER), name)?;
        once(&self.arrays, (path.clone(), elem), || {
            let bytes = fs::read(path).map_err(|it| it.to_string())?;
            npy::decode(&bytes, elem).map(|it| (it.shape, it.bytes.into()))
        })
        .map_err(|cause| Fault::in_other_file(name, cause))
    }

    /// The text in a file, and what messages call that.
    pub(super) fn text<'s>(&self, name: &'s str) -> Result<(Arc<str>, String), Fault<'s>> {
        let (path, _) = self.find(name)?;
        if self.path.as_ref().is_some_and(|own| file::is_same(own, &path)) {
            return Err(Fault::new(
                name,
                "that is this file, whose kernel would always agree with itself",
            ));
        }
        let read = || file::read_text(&path).map(Into::into).map_err(|it| it.to_string());
        let text =
            once(&self.texts, path.clone(), read).map_err(|it| Fault::in_other_file(name, it))?;
        Ok((text, file::printable(path)))
    }

    /// A file's path and size. Either slash parts folders, so that a file saved on Windows reads the same.
    fn find<'s>(&self, name: &'s str) -> Result<(PathBuf, u64), Fault<'s>> {
        let own = self.path.as_deref();
        let own = own.ok_or_else(|| Fault::new(name, "only a saved file can name others"))?;
        let path = file::beside(own, name.replace('\\', "/"));
        let unreadable =
            |cause: String| Fault::in_other_file(name, format!("{}: {cause}", path.display()));
        match path.metadata().map_err(|it| unreadable(it.to_string()))? {
            found if found.is_file() => Ok((path, found.len())),
            _ => Err(unreadable("it is not a file".into())),
        }
    }
}

fn once<K: Eq + std::hash::Hash, V: Clone>(
    known: &Mutex<HashMap<K, V>>,
    key: K,
    read: impl FnOnce() -> Result<V, String>,
) -> Result<V, String> {
    let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(value) = known.get(&key) {
        return Ok(value.clone());
    }
    read().inspect(|value| _ = known.insert(key, value.clone()))
}
