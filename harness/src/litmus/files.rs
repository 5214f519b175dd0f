//! Tests in files, with the verdicts that their folders give them.

use super::read::Table;
use super::{Malformed, Test};
use crate::file;
use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a `.litmus` file, or the `expected.tsv` beside it, could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is missing or unreadable.
    #[error("{}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The reason.
        cause: String,
    },
    /// It breaks the format.
    #[error("{}:{cause}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The line, and what is wrong there.
        cause: Malformed,
    },
}

impl Error {
    /// The file that is at fault.
    pub fn path(&self) -> &Path {
        let (Self::Unreadable { path, .. } | Self::Malformed { path, .. }) = self;
        path
    }

    pub(super) fn unreadable(path: &Path, cause: &impl Display) -> Self {
        Self::Unreadable { path: path.into(), cause: cause.to_string() }
    }
}

/// Reads the tests that were found at one path, and each folder's table only once.
#[derive(Debug)]
pub struct Files<'a> {
    root: &'a Path,
    tables: HashMap<PathBuf, Result<Table, Error>>,
}

impl<'a> Files<'a> {
    /// For the file or folder `root`.
    pub fn at(root: &'a Path) -> Self {
        Self { root, tables: HashMap::new() }
    }

    /// Reads a file. An `expected.tsv` beside it that lists it has the last word on its verdict.
    pub fn read(&mut self, path: &Path) -> Result<Test, Error> {
        let source = file::read_text(path).map_err(|cause| Error::unreadable(path, &cause))?;
        let mut test = Test::parse(file::printable(path), &source)
            .map_err(|cause| Error::Malformed { path: path.into(), cause })?;
        // A table further up has no say, so it must not seem to have one.
        let root = self.root;
        for folder in path.ancestors().skip(2).take_while(|it| it.starts_with(root)) {
            self.table(folder)?;
        }
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(test) };
        let quantifier = test.program.condition.as_ref().map(|it| it.quantifier);
        test.verdict = self.table(folder)?.verdict(name, quantifier)?.unwrap_or(test.verdict);
        Ok(test)
    }

    fn table(&mut self, folder: &Path) -> Result<&Table, Error> {
        let table = self.tables.entry(folder.into()).or_insert_with(|| Table::of(folder));
        table.as_ref().map_err(Error::clone)
    }
}
