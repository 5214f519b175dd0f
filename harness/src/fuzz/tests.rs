use super::campaign::Subject;
use super::ledger::Halt;
use super::recipe::{Family, Recipe};
use super::trial::{self, Trouble};
use super::{Abilities, Campaign, Event, Finding, Symptom};
use crate::device::Host;
use crate::device::{self, Device, DeviceError, Program};
use crate::launch::Launch;
use crate::sg;
use scopegen::Target;
use scopegen::ir::{Builtin, CacheHint, Effect, Elem, Extension, Item, Kernel, Op, Role, Variable};
use scopegen_runtime::Context;
use scopegen_runtime::heap::{self, OwnedKernel};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

/// A device in this process.
struct Near<'a>(&'a dyn Device);

impl Subject for Near<'_> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn abilities(&self) -> Abilities {
        Abilities::of(self.0)
    }

    fn trial(&self, recipe: &Recipe) -> Result<Option<Trouble>, Halt> {
        Ok(trial::run(recipe, self.0, |_| ()).err())
    }
}

/// How many passed, and the first that did not.
fn run(seeds: Range<u64>, workers: usize, device: &dyn Device) -> (u64, Option<Finding>) {
    run_family(Family::Random, seeds, workers, device)
}

fn run_family(
    family: Family,
    seeds: Range<u64>,
    workers: usize,
    device: &dyn Device,
) -> (u64, Option<Finding>) {
    let (timeout, shrink_time, mut first) = (Duration::MAX, Duration::MAX, None);
    let campaign = Campaign { family, seeds, workers, timeout, shrink_time, most_failures: 1 };
    let tally = campaign.run_on(&Near(device), |event| {
        if let Event::Tried { finding: Some(finding), .. } = event {
            first.get_or_insert_with(|| finding.clone());
        }
    });
    (tally.unwrap().passed, first)
}

#[test]
fn the_simulator_agrees_with_the_interpreter() {
    let (passed, finding) = run(0..200, 2, &*device::open("sim:gfx942").unwrap());
    if let Some(finding) = finding {
        panic!("{}", finding.file);
    }
    assert_eq!(passed, 200);
}

/// No simulator has them, but the interpreter reports a kernel that breaks their rules.
#[test]
fn kernels_with_extensions_are_sound() {
    let is_extended = |seed: &u64| {
        super::kernel(*seed, Extension::ALL).unwrap().kernel().extensions().next().is_some()
    };
    for seed in (0..).filter(is_extended).take(30) {
        let sample = Recipe::whole(Family::Random, seed, Extension::ALL).generate();
        sample.case(32).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn a_kernel_keeps_to_its_chips_extensions() {
    for (seed, chip) in (0..300).zip(Target::ALL.iter().cycle()) {
        let has = |extension: &Extension| chip.has_extension(*extension);
        let offered: Vec<_> = Extension::ALL.iter().copied().filter(has).collect();
        let kernel = super::kernel(seed, &offered).unwrap();
        assert!(kernel.kernel().extensions().all(|it| has(&it)), "seed {seed} on {chip}");
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Feature {
    Op(Op),
    Typed(Op, Elem),
    Item(Item),
    Builtin(Variable),
    Attribute(&'static str),
    Hint(Op, CacheHint),
    /// The type of an index, and the kernel's own.
    Index(Elem, Elem),
    LaunchShared,
}

const ATTRIBUTES: [&str; 7] =
    ["index u64", "cluster", "convention cubecl", "unchecked", "contract", "fast_math", "no_alias"];

fn features() -> HashSet<Feature> {
    let items = Elem::ALL.iter().flat_map(|it| it.items());
    let mut features: HashSet<_> = items.map(Feature::Item).collect();
    features.extend(Builtin::ALL.iter().map(|it| Feature::Builtin((*it).into())));
    features.extend(ATTRIBUTES.map(Feature::Attribute));
    features.insert(Feature::LaunchShared);
    for &hint in CacheHint::ALL {
        features.extend([Op::Load, Op::Store].map(|op| Feature::Hint(op, hint)));
    }
    for &elem in Elem::ALL.iter().filter(|it| it.is_integer()) {
        features.extend([Elem::U32, Elem::U64].map(|own| Feature::Index(elem, own)));
    }
    for &op in Op::ALL {
        let signature = op.signature();
        let has_every_type = match signature.effect {
            // The exception: see `docs/fuzzing.md`.
            Effect::Prints => continue,
            Effect::Pure | Effect::Memory | Effect::Warp => true,
            _ => matches!(
                op,
                Op::For
                    | Op::Switch
                    | Op::View
                    | Op::MatrixCast
                    | Op::MatrixExtract
                    | Op::MatrixInsert
                    | Op::CopyAsync
                    | Op::LoadTiles
                    | Op::StoreTiles
                    | Op::Mma
                    | Op::TensorLoad
                    | Op::TensorStore
                    | Op::GroupMma
            ),
        };
        features.insert(Feature::Op(op));
        if has_every_type && signature.operands.iter().any(|role| role.is_typed()) {
            features.extend(signature.types.iter().map(|elem| Feature::Typed(op, elem)));
        }
    }
    features
}

#[test]
fn every_operation_type_builtin_and_option_is_reached() {
    let mut missing = features();
    for seed in 0..20_000 {
        let sample = Recipe::whole(Family::Random, seed, Extension::ALL).generate();
        let heading = sample.text.lines().find(|line| line.starts_with(')')).unwrap();
        missing.retain(|it| !matches!(it, Feature::Attribute(name) if heading.contains(name)));
        let kernel = sample.kernel().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let kernel = kernel.kernel();
        if kernel.launch_shared().is_some() {
            missing.remove(&Feature::LaunchShared);
        }
        for operation in kernel.body().operations() {
            let op = operation.op();
            missing.remove(&Feature::Hint(op, operation.cache_hint()));
            let indices =
                operation.operands().zip(op.signature().operands).filter(|it| *it.1 == Role::Index);
            for index in indices.filter_map(|(operand, _)| kernel.body().item(operand)) {
                missing.remove(&Feature::Index(index.elem(), kernel.index_type()));
            }
            let typed =
                operation.operands().zip(op.signature().operands).find(|it| it.1.is_typed());
            let item = typed.and_then(|(operand, _)| kernel.body().item(operand));
            let types =
                item.into_iter().flat_map(|it| [Feature::Typed(op, it.elem()), Feature::Item(it)]);
            for feature in
                operation.operands().map(Feature::Builtin).chain(types).chain([Feature::Op(op)])
            {
                missing.remove(&feature);
            }
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("no kernel has {missing:?}");
}

#[test]
fn a_seed_always_gives_the_same_file_and_it_passes() {
    for seed in 0..8 {
        let file = super::file(Family::Random, seed, &Host::cpu(32));
        assert_eq!(file, super::file(Family::Random, seed, &Host::cpu(32)));
        let read = sg::read(&file).unwrap();
        assert_eq!(read.kernel, super::kernel(seed, Extension::ALL).unwrap());
        read.launches[0].1.run(&Host::cpu(32)).unwrap();
    }
}

/// The interpreter, with a bug in every kernel that has a `mul_high`.
#[derive(Clone, Copy)]
enum Planted {
    /// It takes the low half.
    WrongResult,
    Refusal,
}

struct Miscompiled(OwnedKernel);

impl Program for Miscompiled {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        Host::cpu(32).load(&self.0.kernel())?.run(launch)
    }
}

static CPU: LazyLock<Context> = LazyLock::new(|| Context::open("cpu").unwrap());

impl Device for Planted {
    fn name(&self) -> &str {
        "planted"
    }

    fn description(&self) -> &str {
        "the interpreter with a bug"
    }

    fn context(&self) -> &Context {
        &CPU
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        let text = kernel.to_string();
        let loaded = match self {
            _ if !text.contains("mul_high") => heap::own(kernel),
            Self::WrongResult => sg::read(&text.replace("mul_high", "mul")).unwrap().kernel,
            Self::Refusal => {
                return Err(DeviceError::Compile(scopegen::ErrorKind::Invalid("planted").into()));
            }
        };
        Ok(Box::new(Miscompiled(loaded)))
    }
}

fn first_finding(bug: Planted) -> Finding {
    run(0..200, 1, &bug).1.expect("the bug is found")
}

fn size(kernel: &OwnedKernel) -> usize {
    kernel.kernel().body().operations().count()
}

#[test]
fn a_planted_wrong_result_is_found_shrunk_and_saved_as_a_test() {
    let finding = first_finding(Planted::WrongResult);
    let sg::File { kernel: shrunk, launches, .. } = sg::read(&finding.file).unwrap();
    let whole = super::kernel(finding.seed, Extension::ALL).unwrap();
    assert!(size(&shrunk) <= 16 && size(&whole) > 3 * size(&shrunk), "{}", finding.file);
    launches[0].1.run(&Host::cpu(32)).unwrap();
    assert_eq!(launches[0].1.run(&Planted::WrongResult).unwrap_err().to_string(), finding.message);
}

#[test]
fn a_refusal_is_a_failure_and_is_shrunk() {
    let finding = first_finding(Planted::Refusal);
    assert_eq!(finding.symptom, Symptom::Refusal);
    assert!(finding.message.contains("planted") && finding.file.contains("mul_high"));
    assert!(size(&sg::read(&finding.file).unwrap().kernel) <= 16, "{}", finding.file);
}

#[test]
fn the_simulator_agrees_on_idioms_of_the_first_and_last_types() {
    let (device, size) = (device::open("sim:gfx942").unwrap(), Family::Idioms.size().unwrap());
    for seeds in [0..2, size - 2..size] {
        let (passed, finding) = run_family(Family::Idioms, seeds, 2, &*device);
        assert_eq!(passed, 2, "{finding:?}");
    }
}

#[test]
fn a_planted_fault_is_shrunk_to_one_idiom() {
    let finding =
        run_family(Family::Idioms, 0..50, 1, &Planted::WrongResult).1.expect("it is found");
    assert_eq!(finding.file.matches("store ").count(), 1, "{}", finding.file);
    assert!(finding.file.contains("mul_high"));
}
