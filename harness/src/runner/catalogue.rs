//! Which tests there are: the built-in ones, or those in files.

use super::{Error, Experiment, Test};
use crate::cubecl::checks;
use crate::definitions::Definitions;
use crate::device::Device;
use crate::file::printable;
use crate::source::{self, Format};
use crate::{litmus, suite, throughput};
use scopegen_runtime::heap::OwnedKernel;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The tests in the files at the paths or, given no path, the built-in ones.
///
/// A malformed file is a test that fails, so that the others still run.
pub fn tests(from: &[PathBuf]) -> Result<Vec<Test>, Error> {
    tests_with(from, &Definitions::default())
}

/// Likewise, with other values for the files' constants.
pub(super) fn tests_with(from: &[PathBuf], definitions: &Definitions) -> Result<Vec<Test>, Error> {
    let find =
        |path: &PathBuf| source::find_of(path, &[Format::Text, Format::Launch, Format::Litmus]);
    let files = from.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    definitions.check(&files.concat()).map_err(Error::Undefined)?;
    if from.is_empty() {
        let suite = suite::tests().into_iter().map(Test::from);
        return Ok(suite
            .chain(checks::all().map(Test::from))
            .chain(throughput::ragged_cases().map(|(name, case)| Test::of_case(name, case)))
            .chain(super::litmus::tests())
            .collect());
    }
    let (mut tests, mut origins) = (Vec::new(), HashMap::new());
    for (path, files) in from.iter().zip(files) {
        let (mut litmus, mut found) = (litmus::Files::at(path), Vec::new());
        for file in &files {
            found.extend(
                in_file(file, &mut litmus, definitions).into_iter().map(|test| (file, test)),
            );
        }
        if found.is_empty() {
            return Err(Error::NoTests(path.clone()));
        }
        for (file, test) in found {
            match origins.insert(test.name.clone(), file.clone()) {
                None => tests.push(test),
                Some(earlier) if earlier == *file => {}
                Some(_) => return Err(Error::SameName(test.name)),
            }
        }
    }
    Ok(tests)
}

fn in_file(path: &Path, litmus: &mut litmus::Files<'_>, definitions: &Definitions) -> Vec<Test> {
    let file = printable(path);
    let unreadable = |error: String| Test::ready(file.clone(), Err(error));
    if Format::of(path) == Some(Format::Litmus) {
        return vec![
            litmus.read(path).map_or_else(|it| unreadable(printable(it.to_string())), Test::from),
        ];
    }
    match source::read_with(path, definitions) {
        Ok(source) if source.cases.is_empty() && Format::of(path) == Some(Format::Text) => {
            vec![Test::new(file, Unlaunched)]
        }
        Ok(source) => {
            let holds_one = Format::of(path) == Some(Format::Launch);
            let name = |launch| {
                if holds_one { file.clone() } else { format!("{file}::{}", printable(launch)) }
            };
            source
                .cases
                .into_iter()
                .map(|(launch, case)| Test::ready(name(launch), Ok(case)))
                .collect()
        }
        Err(error) => vec![unreadable(error.in_full())],
    }
}

/// A `.sg` file with nothing to run, which is listed so that nobody takes it for tested.
struct Unlaunched;

impl Unlaunched {
    const REASON: &str = "it has no launch";
}

impl Experiment for Unlaunched {
    fn reason_to_skip(&self, _: &dyn Device) -> Option<String> {
        Some(Self::REASON.into())
    }

    fn kernels(&self, _: &dyn Device) -> Result<Vec<OwnedKernel>, String> {
        Ok(Vec::new())
    }

    fn run(&self, _: &dyn Device, _: u64) -> Result<String, String> {
        Err(Self::REASON.into())
    }
}
