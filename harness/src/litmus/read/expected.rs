//! `expected.tsv`: a memory model's verdict on the outcome that each file singles out.
//!
//! A row that is dropped may turn an assertion into a count, so one bad row refuses the whole table.

use super::Malformed;
use crate::file;
use crate::litmus::program::Quantifier;
use crate::litmus::{Error, Verdict};
use crate::source::Format;
use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Whether a file of this name holds the verdicts of its folder.
pub fn is_table(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case("expected.tsv")
}

fn verdict(cell: &str) -> Option<Verdict> {
    match cell.to_ascii_lowercase().as_str() {
        "allowed" => Some(Verdict::Allowed),
        "forbidden" => Some(Verdict::Forbidden),
        _ => None,
    }
}

/// The verdicts of one folder.
#[derive(Debug, Default)]
pub(in crate::litmus) struct Table {
    path: PathBuf,
    /// The names in the folder.
    files: BTreeSet<OsString>,
    rows: HashMap<OsString, Row>,
}

#[derive(Debug)]
struct Row {
    line: usize,
    verdict: Verdict,
    quantifier: Option<String>,
}

impl Table {
    /// A folder without a table has an empty one.
    pub(in crate::litmus) fn of(folder: &Path) -> Result<Self, Error> {
        let names = fs::read_dir(folder.join("."))
            .and_then(|entries| entries.map(|it| Ok(it?.file_name())).collect::<io::Result<_>>());
        let files: BTreeSet<_> = names.map_err(|cause| Error::unreadable(folder, &cause))?;
        let mut tables = files.iter().filter(|it| is_table(it)).map(|name| folder.join(name));
        let Some(path) = tables.next() else { return Ok(Self::default()) };
        if let Some(other) = tables.next() {
            let cause = format!("{} is a table of the same folder: keep one", other.display());
            return Err(Error::unreadable(&path, &cause));
        }
        let text = file::read_text(&path).map_err(|cause| Error::unreadable(&path, &cause))?;
        let mut table = Self { path, files, rows: HashMap::new() };
        table.read_rows(&text).map_err(|cause| table.blame(cause))?;
        Ok(table)
    }

    /// The verdict on the file called `name`, whose condition has `quantifier`, if it is listed.
    pub(in crate::litmus) fn verdict(
        &self,
        name: &OsStr,
        quantifier: Option<Quantifier>,
    ) -> Result<Option<Verdict>, Error> {
        let Some(row) = self.file_called(name).and_then(|it| self.rows.get(it)) else {
            return Ok(None);
        };
        let name = name.display();
        let cause = match (&row.quantifier, quantifier.map(Quantifier::name)) {
            (_, None) => format!("{name} has no condition to give a verdict on"),
            (Some(listed), Some(actual)) if listed != actual => {
                format!("the verdict is for `{listed}`, but {name} says `{actual}`")
            }
            _ => return Ok(Some(row.verdict)),
        };
        Err(self.blame(Malformed { line: row.line, cause }))
    }

    fn blame(&self, cause: Malformed) -> Error {
        Error::Malformed { path: self.path.clone(), cause }
    }

    fn read_rows(&mut self, text: &str) -> Result<(), Malformed> {
        let mut rows = rows(text)?.into_iter();
        let (line, heading) = rows.next().unwrap_or((1, Vec::new()));
        let column = |title: &str| {
            let mut found =
                (0..heading.len()).filter(|at| heading[*at].eq_ignore_ascii_case(title));
            match [found.next(), found.next()] {
                [first, None] => Ok(first),
                _ => Err(Malformed { line, cause: format!("there are two columns `{title}`") }),
            }
        };
        let needed = |title: &str| {
            let cause = format!("there is no column `{title}` in this heading, split at its tabs");
            column(title)?.ok_or(Malformed { line, cause })
        };
        let columns = [Some(needed("file")?), Some(needed("outcome")?), column("quantifier")?];
        for (line, row) in rows {
            let cells = columns.map(|at| at.and_then(|at| row.get(at)).map_or("", String::as_str));
            let is_comment = row[0].starts_with('#') && self.test_called(cells[0]).is_none();
            if !is_comment && row != heading {
                if let Some(extra) = row.iter().skip(heading.len()).find(|it| verdict(it).is_some())
                {
                    return Err(Malformed {
                        line,
                        cause: format!("the verdict `{extra}` is under no heading"),
                    });
                }
                self.add(line, cells).map_err(|cause| Malformed { line, cause })?;
            }
        }
        Ok(())
    }

    fn add(&mut self, line: usize, [name, outcome, quantifier]: [&str; 3]) -> Result<(), String> {
        let unused = || format!("`{name}` is not a .litmus file in this table's own folder");
        let file = self.test_called(name).ok_or_else(unused)?.clone();
        let unknown = || format!("expected `allowed` or `forbidden`, but found `{outcome}`");
        let verdict = verdict(outcome).ok_or_else(unknown)?;
        let quantifier = Some(quantifier.to_ascii_lowercase()).filter(|it| !it.is_empty());
        let first = Row { line, verdict, quantifier: quantifier.clone() };
        let first = self.rows.entry(file).or_insert(first);
        if (first.verdict, &first.quantifier) != (verdict, &quantifier) {
            return Err(format!("line {} gives `{name}` another verdict", first.line));
        }
        Ok(())
    }

    fn test_called(&self, name: &str) -> Option<&OsString> {
        let file = self.file_called(name.strip_prefix("./").unwrap_or(name).as_ref())?;
        let is_test = Format::of(file.as_ref()) == Some(Format::Litmus)
            && !self.path.with_file_name(file).is_dir();
        is_test.then_some(file)
    }

    /// Failing that exact name, the only one that differs in case.
    fn file_called(&self, name: &OsStr) -> Option<&OsString> {
        self.files.get(name).or_else(|| {
            let mut alike = self.files.iter().filter(|it| it.eq_ignore_ascii_case(name));
            alike.next().filter(|_| alike.next().is_none())
        })
    }
}

/// The rows that are not blank, each with its line.
fn rows(text: &str) -> Result<Vec<(usize, Vec<String>)>, Malformed> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(b'\t').has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut rows, mut line, mut counted) = (Vec::new(), 1, 0);
    for record in format.from_reader(text.as_bytes()).into_records() {
        let record = record.map_err(|error| Malformed { line, cause: error.to_string() })?;
        // A record's position is before the blank lines that precede it.
        let start = record.position().map_or(counted, |it| it.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        if record.iter().any(|cell| cell.contains('\t') && cell.contains('\n')) {
            let cause = "a quotation mark here takes in the rows below: close it".into();
            return Err(Malformed { line, cause });
        }
        if record.iter().any(|cell| !cell.is_empty()) {
            rows.push((line, record.iter().map(String::from).collect()));
        }
    }
    Ok(rows)
}
