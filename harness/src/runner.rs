//! Turns the built-in suite, or test files, into libtest-mimic trials for a device.

use crate::case::Case;
use crate::cubecl::checks::{self, Check};
use crate::device::Device;
use crate::heap::Compiler;
use crate::source::{self, Format};
use crate::suite;
use libtest_mimic::{Completion, Failed, Trial};
use scopegen::ir::{Elem, KernelBuilder, Matrix, MatrixLayout, MatrixRole};
use scopegen::{ErrorKind, Target};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fmt, sync::Arc};

/// Why there are no trials.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path could not be searched.
    #[error(transparent)]
    Source(#[from] source::Error),
    /// A path holds nothing to run.
    #[error("no test at {}: a test is a .launch.json file, or a launch in a .sg file", .0.display())]
    NoTests(PathBuf),
}

/// A test that is not yet tied to a device.
#[derive(Clone)]
pub struct Test {
    /// Unique among those listed with it.
    pub name: String,
    warp_size: Option<u32>,
    undefined: bool,
    cases: Arc<dyn Fn() -> Result<Vec<Case>, String> + Send + Sync>,
}

/// The tests in the files at the paths or, given no path, the built-in ones.
///
/// A malformed file is a test that fails, so that the others still run.
pub fn tests(from: &[PathBuf]) -> Result<Vec<Test>, Error> {
    if from.is_empty() {
        let suite = suite::tests().into_iter().map(Test::from);
        return Ok(suite.chain(checks::all().map(Test::from)).collect());
    }
    let (mut tests, mut seen) = (Vec::new(), HashSet::new());
    for path in from {
        let found: Vec<Test> = source::find(path)?.iter().flat_map(|it| in_file(it)).collect();
        if found.is_empty() {
            return Err(Error::NoTests(path.clone()));
        }
        tests.extend(found.into_iter().filter(|test| seen.insert(test.name.clone())));
    }
    Ok(tests)
}

/// A trial on `device` for each of [`tests`].
pub fn trials(device: Arc<dyn Device>, from: &[PathBuf]) -> Result<Vec<Trial>, Error> {
    let limited = device.target().filter(|target| lacks_a_feature(*target));
    Ok(tests(from)?.into_iter().map(|test| test.on(Arc::clone(&device), limited)).collect())
}

/// A trial that shows as ignored, with the reason.
pub fn skipped(name: impl Into<String>, reason: impl Into<String>) -> Trial {
    // libtest-mimic prints a reason only for a trial that ignores itself as it runs, which nextest
    // would count as passed. nextest goes by the listing, so there it is marked in advance.
    let listing = env::args_os().any(|argument| argument == "--list" || argument == "--ignored");
    let reason = reason.into();
    Trial::ignorable_test(name, move || Ok(Completion::ignored_with(reason)))
        .with_ignored_flag(listing)
}

/// The paths in `SCOPEGEN_FROM`, which are separated as in `PATH`.
pub fn paths_from_environment() -> Vec<PathBuf> {
    let paths = env::var_os("SCOPEGEN_FROM").unwrap_or_default();
    // Cargo runs a test in its package's folder, but the paths were typed in the shell's.
    let shell = PathBuf::from(env::var_os("PWD").unwrap_or_default());
    let paths = env::split_paths(&paths).filter(|path| !path.as_os_str().is_empty());
    paths.map(|path| Some(shell.join(&path)).filter(|it| it.exists()).unwrap_or(path)).collect()
}

/// Whether the chip refuses a kernel with every optional feature. Only then need listing build and
/// compile each test, which nextest would repeat in every process.
fn lacks_a_feature(target: Target) -> bool {
    let mut storage = [0; 256];
    let s = KernelBuilder::new("probe", &mut storage);
    let (role, layout) = (MatrixRole::A, MatrixLayout::RowMajor);
    s.create_matrix(Matrix { role, shape: Matrix::SHAPES[0], elem: Elem::BF16, layout });
    s.finish().and_then(|probe| Compiler::default().compile(&probe, target)).is_err()
}

fn in_file(path: &Path) -> Vec<Test> {
    let file = path.display();
    match source::read(path) {
        Ok(source) => {
            let holds_one = Format::of(path) == Some(Format::Launch);
            let name =
                |launch| if holds_one { file.to_string() } else { format!("{file}::{launch}") };
            source
                .cases
                .into_iter()
                .map(|(launch, case)| Test::ready(name(launch), Ok(case)))
                .collect()
        }
        Err(error) => vec![Test::ready(file.to_string(), Err(error.to_string()))],
    }
}

impl From<suite::Test> for Test {
    fn from(test: suite::Test) -> Self {
        Self {
            name: test.name.clone(),
            warp_size: test.warp_size,
            undefined: test.undefined,
            cases: Arc::new(move || test.cases().map_err(|error| error.to_string())),
        }
    }
}

impl From<Check> for Test {
    fn from(check: Check) -> Self {
        Self {
            name: format!("cubecl::{}", check.name),
            warp_size: check.warp_size,
            undefined: false,
            cases: Arc::new(move || check.case().map(|case| vec![case])),
        }
    }
}

impl Test {
    fn ready(name: String, case: Result<Case, String>) -> Self {
        Self {
            name,
            warp_size: case.as_ref().ok().and_then(|case| case.warp_size),
            undefined: case.as_ref().is_ok_and(|case| case.fault.is_some()),
            cases: Arc::new(move || case.clone().map(|case| vec![case])),
        }
    }

    /// Its cases, all of which must pass, or why they could not be built.
    pub fn cases(&self) -> Result<Vec<Case>, String> {
        (self.cases)()
    }

    /// `limited` is the device's chip, if it lacks a feature.
    fn on(self, device: Arc<dyn Device>, limited: Option<Target>) -> Trial {
        let name = format!("{}::{}", device.name(), self.name);
        match self.reason_to_skip(&*device).or_else(|| self.lacking_feature(limited?)) {
            Some(reason) => skipped(name, reason),
            None => Trial::test(name, move || self.run(&*device)),
        }
    }

    fn run(&self, device: &dyn Device) -> Result<(), Failed> {
        for case in self.cases()? {
            let kernel = case.kernel.kernel().name();
            case.run(device)
                .map_err(|failure| format!("`{kernel}` on {}: {failure}", device.name()))?;
        }
        Ok(())
    }

    fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        let (name, lanes) = (device.name(), device.warp_size());
        if let Some(needed) = self.warp_size.filter(|needed| *needed != lanes) {
            return Some(format!("needs warps of {needed} lanes, and {name} has {lanes}"));
        }
        let is_unsafe = self.undefined && !device.reports_undefined_behaviour();
        is_unsafe.then(|| format!("tries undefined behaviour, which {name} does not report"))
    }

    /// A refusal counts only if another chip takes the kernel, so a gap in the compiler still fails.
    fn lacking_feature(&self, target: Target) -> Option<String> {
        let mut compiler = Compiler::default();
        self.cases().ok()?.iter().find_map(|case| {
            let mut compile =
                |target| compiler.compile_with(&[case.kernel.kernel()], target, |_| ());
            let refusal = compile(target).err()?.kind();
            let is_lacking = matches!(refusal, ErrorKind::Unsupported { .. })
                && Target::ALL.iter().any(|other| compile(*other).is_ok());
            is_lacking.then(|| refusal.to_string())
        })
    }
}

impl fmt::Debug for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Test").field("name", &self.name).finish_non_exhaustive()
    }
}
