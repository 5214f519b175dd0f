//! Which tests there are: the built-in ones, or those in files.

use super::{Error, Experiment, Test};
use crate::cubecl::checks;
use crate::definitions::Definitions;
use crate::device::Device;
use crate::file::printable;
use crate::source::{self, Format};
use crate::{litmus, sg, suite, throughput};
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
    let tests = if Format::of(path) == Some(Format::Text) {
        source::variants(path, definitions, &|_| true).map(|launches| of_launches(path, launches))
    } else {
        let cases = source::read(path).map(|source| source.cases.into_iter());
        cases.map(|it| it.map(|(_, case)| Test::ready(file.clone(), Ok(case))).collect())
    };
    tests.unwrap_or_else(|error| vec![unreadable(error.in_full())])
}

fn of_launches(path: &Path, launches: Vec<sg::Variants>) -> Vec<Test> {
    let (file, mut tests) = (printable(path), Vec::new());
    if launches.is_empty() {
        tests.push(Test::new(file.clone(), Unlaunched));
    }
    for sg::Variants { launch, all } in launches {
        let name = format!("{file}::{}", printable(launch));
        if all.is_empty() {
            tests.push(Test::ready(name.clone(), Err(sg::Variants::NONE.into())));
        }
        tests.extend(all.into_iter().map(|variant| {
            let name = sg::Variant::name(&name, &variant.label());
            let malformed = |cause| source::Error::Malformed { path: path.into(), cause }.in_full();
            Test::ready(name, variant.read.map(|(case, _)| case).map_err(malformed))
        }));
    }
    tests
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
