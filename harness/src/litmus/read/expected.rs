//! `expected.tsv`: a memory model's verdict on the outcome that each file singles out.

use super::Malformed;
use crate::file;
use crate::litmus::program::Quantifier;
use crate::litmus::{Error, Verdict};
use std::io::ErrorKind;
use std::path::Path;

/// The verdict of the table beside the file at `path`, if there is one and it lists the file.
pub(in crate::litmus) fn verdict(
    path: &Path,
    quantifier: Quantifier,
) -> Result<Option<Verdict>, Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let path = path.with_file_name("expected.tsv");
    match file::read_text(&path) {
        Ok(table) => {
            look_up(&table, &name, quantifier).map_err(|cause| Error::Malformed { path, cause })
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Unreadable { path, cause }),
    }
}

/// Only the heading and the file's own row are checked, so that a bad row fails one test.
fn look_up(table: &str, name: &str, quantifier: Quantifier) -> Result<Option<Verdict>, Malformed> {
    let mut rows = table.lines().map(|row| row.split('\t').map(str::trim).collect::<Vec<_>>());
    let heading = rows.next().unwrap_or_default();
    let column = |title: &str| {
        let missing = || Malformed { line: 1, cause: format!("there is no column `{title}`") };
        heading.iter().position(|it| *it == title).ok_or_else(missing)
    };
    let (file, outcome) = (column("file")?, column("outcome")?);
    let Some((line, row)) = (2..).zip(rows).find(|(_, row)| row.get(file) == Some(&name)) else {
        return Ok(None);
    };
    let (listed, actual) =
        (column("quantifier").ok().and_then(|it| row.get(it)), quantifier.name());
    let cause = match (listed, row.get(outcome).copied().unwrap_or_default()) {
        (Some(listed), _) if *listed != actual => {
            format!("the verdict is for `{listed}`, but {name} says `{actual}`")
        }
        (_, "allowed") => return Ok(Some(Verdict::Allowed)),
        (_, "forbidden") => return Ok(Some(Verdict::Forbidden)),
        (_, other) => format!("expected `allowed` or `forbidden`, but found `{other}`"),
    };
    Err(Malformed { line, cause })
}
