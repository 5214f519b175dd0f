//! One test: when it is skipped, and how it runs on a device.

use crate::case::Case;
use crate::cubecl::checks::Check;
use crate::device::Device;
use crate::suite::{self, Trace};
use scopegen::ir::{Elem, Extension, Kernel, KernelBuilder, Matrix, MatrixLayout, MatrixRole};
use scopegen::{ErrorKind, Format, Target};
use scopegen_runtime::Via;
use scopegen_runtime::heap::{Compiler, OwnedKernel};
use std::{fmt, sync::Arc};

/// A test that is not yet tied to a device.
#[derive(Clone)]
pub struct Test {
    /// Unique among those listed with it.
    pub name: String,
    experiment: Arc<dyn Experiment>,
}

/// What a test does with a device.
pub trait Experiment: Send + Sync {
    /// Why it cannot run on `device`. This launches nothing, since it is asked while listing.
    fn reason_to_skip(&self, device: &dyn Device) -> Option<String>;

    /// The kernels that it loads on `device`.
    fn kernels(&self, device: &dyn Device) -> Result<Vec<OwnedKernel>, String>;

    /// Gives what it saw, which may be empty, or why it failed. Its random choices follow `seed`.
    fn run(&self, device: &dyn Device, seed: u64) -> Result<String, String>;

    /// Its launches, if they and their results are the same on every device.
    fn cases(&self) -> Result<Vec<Case>, String> {
        Ok(Vec::new())
    }
}

impl Test {
    /// A test that passes if `experiment` does.
    pub fn new(name: impl Into<String>, experiment: impl Experiment + 'static) -> Self {
        Self { name: name.into(), experiment: Arc::new(experiment) }
    }

    /// A test of one case that suits any device, and is built when it is wanted.
    pub(crate) fn of_case<E: ToString>(
        name: String,
        case: impl Fn() -> Result<Case, E> + Send + Sync + 'static,
    ) -> Self {
        let build = Box::new(move || Ok(vec![case().map_err(|error| error.to_string())?]));
        Self::new(name, Cases { warp_size: None, undefined: None, extensions: Vec::new(), build })
    }

    /// A test of one case, or one that fails because its file could not be read.
    pub(crate) fn ready(name: String, case: Result<Case, String>) -> Self {
        let trace =
            |fault: &String| if fault.contains("race") { Trace::Race } else { Trace::Foldable };
        let cases = Cases {
            warp_size: case.as_ref().ok().and_then(|case| case.warp_size),
            undefined: case.iter().find_map(Case::undefined_behaviour).map(trace),
            extensions: case.iter().flat_map(|case| case.kernel.kernel().extensions()).collect(),
            build: Box::new(move || case.clone().map(|case| vec![case])),
        };
        Self::new(name, cases)
    }

    /// See [`Experiment::cases`].
    pub fn cases(&self) -> Result<Vec<Case>, String> {
        self.experiment.cases()
    }

    pub(super) fn kernels(&self, device: &dyn Device) -> Result<Vec<OwnedKernel>, String> {
        self.experiment.kernels(device)
    }

    pub(super) fn run(&self, device: &dyn Device, seed: u64) -> Result<String, String> {
        self.experiment.run(device, seed)
    }

    pub(super) fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        self.experiment.reason_to_skip(device).or_else(|| self.lacking_feature(device))
    }

    /// A refusal counts only if another chip takes the kernel, so a gap in the compiler still fails.
    fn lacking_feature(&self, device: &dyn Device) -> Option<String> {
        let target = device.target().filter(|target| lacks_a_feature(*target))?;
        self.kernels(device).ok()?.iter().find_map(|kernel| {
            let compile = |target| lower(&kernel.kernel(), target);
            let refusal = compile(target).err()?.kind();
            let is_lacking = matches!(refusal, ErrorKind::Unsupported { .. })
                && Target::ALL.iter().any(|other| compile(*other).is_ok());
            is_lacking.then(|| refusal.to_string())
        })
    }
}

/// Whether the chip refuses a kernel with every optional feature. Only then need each test be
/// built and compiled to decide on a skip.
fn lacks_a_feature(target: Target) -> bool {
    let mut storage = [0; 512];
    let s = KernelBuilder::new("probe", &mut storage);
    let (role, layout) = (MatrixRole::A, MatrixLayout::RowMajor);
    for &shape in Matrix::SHAPES.iter().filter(|[_, _, depth]| *depth == 16) {
        s.create_matrix(Matrix::new(role, shape, Elem::BF16, layout));
    }
    s.finish().and_then(|probe| lower(&probe, target)).is_err()
}

/// Compiles to text, which every chip has a back end for.
fn lower(kernel: &Kernel<'_>, target: Target) -> Result<(), scopegen::Error> {
    let format = if target.has_format(Format::LlvmIr) { Format::LlvmIr } else { Format::Native };
    Compiler::new(format).compile_with(&[*kernel], target, |_| ())
}

/// Launches with expected results, all of which must pass.
struct Cases {
    warp_size: Option<u32>,
    undefined: Option<Trace>,
    extensions: Vec<Extension>,
    build: Box<dyn Fn() -> Result<Vec<Case>, String> + Send + Sync>,
}

impl Experiment for Cases {
    fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        let (name, lanes) = (device.name(), device.warp_size());
        if let Some(reason) = self.extensions.iter().find_map(|it| device.lacks(*it)) {
            return Some(reason);
        }
        if let Some(needed) = self.warp_size.filter(|needed| *needed != lanes) {
            return Some(format!("needs warps of {needed} lanes, and {name} has {lanes}"));
        }
        let well_defined = |reason| Some(format!("its machine code is well defined: {reason}"));
        match self.undefined? {
            _ if !device.reports_undefined_behaviour() => {
                Some(format!("tries undefined behaviour, which {name} does not report"))
            }
            Trace::Foldable if matches!(device.route(), Some(Via::Llvm | Via::Ptx)) => {
                well_defined("LLVM and ptxas fold away what they see to be undefined")
            }
            Trace::LostInLlvm(reason) if device.route() == Some(Via::Llvm) => well_defined(reason),
            Trace::Lost(reason) if device.target().is_some() => well_defined(reason),
            Trace::Race if device.target().is_some() => {
                Some(format!("has a data race, which {name} does not look for"))
            }
            _ => None,
        }
    }

    fn kernels(&self, _: &dyn Device) -> Result<Vec<OwnedKernel>, String> {
        Ok(self.cases()?.into_iter().map(|case| case.kernel).collect())
    }

    fn run(&self, device: &dyn Device, seed: u64) -> Result<String, String> {
        let mut output = String::new();
        for mut case in self.cases()? {
            case.follow(seed);
            let (kernel, mut launch) = (case.kernel.kernel().name(), case.launch());
            let outcome = case.run_as(&mut launch, device);
            output += &launch.printed(&case.kernel.kernel());
            output.extend(launch.races.warning().map(|line| line + "\n"));
            outcome.map_err(|it| format!("{output}`{kernel}` on {}: {it}", device.name()))?;
        }
        Ok(output)
    }

    fn cases(&self) -> Result<Vec<Case>, String> {
        (self.build)()
    }
}

impl From<suite::Test> for Test {
    fn from(test: suite::Test) -> Self {
        let (name, warp_size, undefined) = (test.name.clone(), test.warp_size, test.undefined);
        let extensions = test.extensions.clone();
        let build = Box::new(move || test.cases().map_err(|error| error.to_string()));
        Self::new(name, Cases { warp_size, undefined, extensions, build })
    }
}

impl From<Check> for Test {
    fn from(check: Check) -> Self {
        let (name, warp_size) = (format!("cubecl::{}", check.name), check.warp_size);
        let build = Box::new(move || check.case().map(|case| vec![case]));
        Self::new(name, Cases { warp_size, undefined: None, extensions: Vec::new(), build })
    }
}

impl fmt::Debug for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Test").field("name", &self.name).finish_non_exhaustive()
    }
}
