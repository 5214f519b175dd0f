//! Kernels and their launches, from files of any format.

use crate::case::Case;
use crate::definitions::Definitions;
use crate::{cubecl, file, sg};
use scopegen::text::Given;
use scopegen_runtime::heap::OwnedKernel;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// What a file holds.
#[derive(Clone, Debug)]
pub struct Source {
    /// The kernel.
    pub kernel: OwnedKernel,
    /// Its launches with their names, if the file has any.
    pub cases: Vec<(String, Case)>,
    /// Whether it has any, counting those that were left out since a file that they name cannot be read.
    pub has_launches: bool,
}

/// Why a file or folder could not be read. Each message names it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is missing or unreadable.
    #[error("{}: {cause}", path.display())]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// It is a malformed `.sg` file.
    #[error("{}:{cause}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        cause: sg::Error,
    },
    /// It is a CubeCL kernel or launch with something wrong.
    #[error(transparent)]
    CubeCl(#[from] cubecl::Error),
    /// Its name does not say what it holds.
    #[error("{}: expected a file that ends in .sg, .json or .launch.json", .0.display())]
    UnknownFormat(PathBuf),
}

impl Error {
    /// The message as it is safe to show, and below it any line that is at fault.
    pub fn in_full(&self) -> String {
        let excerpt = if let Self::Malformed { cause, .. } = self { &*cause.excerpt } else { "" };
        file::printable(self.to_string()) + excerpt
    }
}

/// What a file's name says it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.sg`: the text form.
    Text,
    /// `.json`: a CubeCL kernel definition.
    Definition,
    /// `.launch.json`: a recorded launch of one.
    Launch,
    /// `.litmus`: a [litmus test](crate::litmus), which has no one kernel.
    Litmus,
}

impl Format {
    /// Goes by the extension, in either case.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let endings = [
            (".sg", Self::Text),
            (".launch.json", Self::Launch),
            (".json", Self::Definition),
            (".litmus", Self::Litmus),
        ];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }
}

fn unreadable(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Unreadable { path: path.into(), cause: cause.into() }
}

/// Reads a file. A bare CubeCL definition is imported as bounds-checked.
pub fn read(path: &Path) -> Result<Source, Error> {
    read_with(path, &Definitions::default())
}

/// Likewise, with those of the `definitions` that the file has constants for.
pub fn read_with(path: &Path, definitions: &Definitions) -> Result<Source, Error> {
    match Format::of(path) {
        Some(Format::Text) => {
            let file = read_text(path, definitions, sg::read_with)?;
            let has_launches = !(file.launches.is_empty() && file.lacking.is_empty());
            Ok(Source { kernel: file.kernel, cases: file.launches, has_launches })
        }
        Some(Format::Definition) => Ok(Source {
            kernel: cubecl::read_kernel(path, true)?,
            cases: Vec::new(),
            has_launches: false,
        }),
        Some(Format::Launch) => {
            let case = cubecl::read_launch(path)?.case;
            let name = case.kernel.kernel().name().to_owned();
            Ok(Source {
                kernel: case.kernel.clone(),
                cases: vec![(name, case)],
                has_launches: true,
            })
        }
        Some(Format::Litmus) | None => Err(Error::UnknownFormat(path.into())),
    }
}

/// The launches of a `.sg` file whose names are wanted, with every variant of those that sweep.
pub fn variants(
    path: &Path,
    definitions: &Definitions,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<sg::Variants>, Error> {
    read_text(path, definitions, |source, given, files| {
        sg::variants(source, given, files, is_wanted)
    })
}

fn read_text<T>(
    path: &Path,
    definitions: &Definitions,
    read: impl FnOnce(&str, Given<'_>, &sg::Files) -> Result<T, sg::Error>,
) -> Result<T, Error> {
    let text = file::read_text(path).map_err(|cause| unreadable(path, cause))?;
    let files = sg::Files::beside(path).with_line_info(definitions.line_info);
    read(&text, &definitions.of(&text).given(), &files)
        .map_err(|cause| Error::Malformed { path: path.into(), cause })
}

/// The `.sg` and `.launch.json` files at `path`, as [`find_of`] finds them.
pub fn find(path: &Path) -> Result<Vec<PathBuf>, Error> {
    find_of(path, &[Format::Text, Format::Launch])
}

/// `path` itself if it is a file, or else the files of these formats at any depth under it, sorted.
/// Hidden files and folders are passed over.
pub fn find_of(path: &Path, formats: &[Format]) -> Result<Vec<PathBuf>, Error> {
    if !path.metadata().map_err(|cause| unreadable(path, cause))?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|it| !it.file_name().as_encoded_bytes().starts_with(b".")) {
        let found = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => match error.path() {
                // A link to nothing is for `read` to report, if it is named like a test.
                Some(link) if link.is_symlink() && !link.exists() => link.into(),
                at => return Err(unreadable(at.unwrap_or(path), error.to_string())),
            },
        };
        if Format::of(&found).is_some_and(|format| formats.contains(&format)) {
            files.push(found);
        }
    }
    Ok(files)
}
