//! Imports CubeCL 0.2's kernels, and launches recorded from them. `docs/cubecl.md` gives the rules.

pub(crate) mod checks;
mod error;
mod format;
mod import;
mod recorded;

pub use checks::examples;
pub use error::Error;
pub use recorded::{Recorded, parse_launch, read_launch};

use crate::file;
use scopegen::ir::Kernel;
use scopegen::{Buffer, Limit};
use scopegen_runtime::heap::{self, OwnedKernel};
use std::path::Path;

/// A `cubecl_core::ir::KernelDefinition`.
#[derive(Clone, Debug)]
pub struct Definition(format::Definition);

impl Definition {
    /// Reads one as serde_json writes it.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        format::parse(text).map(Self)
    }

    /// Records it in `storage` as a verified kernel with CubeCL's calling convention. `checked` says
    /// whether indexing buffers and slices is bounds-checked.
    pub fn import<'a>(
        &self,
        name: &str,
        checked: bool,
        storage: &'a mut [u8],
    ) -> Result<Kernel<'a>, Error> {
        import::import(&self.0, name, checked, storage)
    }

    /// Like [`import`](Self::import), with storage from the heap.
    pub fn import_owned(&self, name: &str, checked: bool) -> Result<OwnedKernel, Error> {
        let mut storage = Vec::new();
        loop {
            heap::grow(&mut storage);
            match self.import(name, checked, &mut storage) {
                Err(error) if error.full_buffer() == Some(Buffer::Storage) => {}
                result => return result.map(|kernel| heap::own(&kernel)),
            }
        }
    }
}

/// Imports the definition in a file, as a kernel named after the file.
pub(crate) fn read_kernel(path: &Path, checked: bool) -> Result<OwnedKernel, Error> {
    let read = || {
        Definition::from_json(&file::read_text(path)?)?.import_owned(&kernel_name(path), checked)
    };
    read().map_err(|error| error.in_file(path))
}

/// The file's stem, made an identifier.
fn kernel_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let starts_well = stem.starts_with(|first: char| first.is_ascii_alphabetic());
    let prefix = if starts_well { "" } else { "kernel_" };
    let word = stem.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    prefix.chars().chain(word).take(Limit::NameLength.max()).collect()
}
