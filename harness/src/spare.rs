//! Keeps a slip in an output's path from costing a test, a kernel or a baseline.

use crate::baseline::Kind;
use crate::source::{self, Format};
use crate::{file, litmus};
use serde::{Deserialize, de::IgnoredAny};
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// JSON files share their extension with reports, so they are known by their keys.
const STORED: [([&str; 2], &str); 3] = [
    (["inputs", "body"], "the output would replace a CubeCL kernel"),
    (["cube_count", "buffers"], "the output would replace a recorded launch"),
    (["format_version", "operations"], "the output would replace a serialised kernel"),
];

/// What is about to be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// A kernel as `.sg` text, which may replace another that has no launches.
    Kernel,
    /// The JSON report of `bench`, which may replace an earlier one.
    Baseline,
    /// A buffer that `run` saves.
    Array,
    /// Code, another report, a log or a chart.
    Other,
}

impl Output {
    /// Says why it must not go to `path`, or to where the links there lead.
    pub fn check(self, path: &Path) -> Result<(), &'static str> {
        let Ok(Some(file)) = file::destination(path) else { return Ok(()) };
        self.check_name(path)?;
        self.check_name(&file)?;
        let Fields { command, others } = json_fields(&file).unwrap_or_default();
        let has = |marks: &[&str; 2]| marks.iter().all(|it| others.contains_key(*it));
        let is_baseline =
            command == "bench" || Kind::MARKS.iter().any(|(key, _)| has(&["version", key]));
        if self != Self::Baseline && is_baseline {
            return Err("the output would replace a baseline");
        }
        let found = STORED.iter().find(|(marks, _)| has(marks));
        found.map_or(Ok(()), |(_, why)| Err(why))
    }

    fn check_name(self, path: &Path) -> Result<(), &'static str> {
        match Format::of(path) {
            Some(Format::Text) if self == Self::Kernel => {
                let is_blank = !path.metadata().is_ok_and(|it| it.len() > 0);
                let is_bare = is_blank || source::read(path).is_ok_and(|it| !it.has_launches);
                is_bare.then_some(()).ok_or("the output would replace a test, and has no launches")
            }
            None if path.file_name().is_some_and(litmus::is_table) => {
                Err("the output cannot be named like a table of verdicts")
            }
            None if self != Self::Array
                && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy")) =>
            {
                Err("the output cannot be named like an array")
            }
            None | Some(Format::Definition) => Ok(()),
            Some(_) => Err("the output cannot be named like a test"),
        }
    }
}

/// Those of a JSON object.
#[derive(Default, Deserialize)]
struct Fields {
    /// The one that wrote a report.
    #[serde(default)]
    command: serde_json::Value,
    #[serde(flatten)]
    others: HashMap<String, IgnoredAny>,
}

fn json_fields(path: &Path) -> Option<Fields> {
    // An earlier array may be huge, so only what starts like an object is read to its end.
    let mut start = Vec::new();
    File::open(path).ok()?.take(4096).read_to_end(&mut start).ok()?;
    encoding_rs::UTF_8.decode(&start).0.trim_start().starts_with('{').then_some(())?;
    serde_json::from_str(&file::read_text(path).ok()?).ok()
}
