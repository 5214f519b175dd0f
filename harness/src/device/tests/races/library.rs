//! Our own kernels do not race, and do without any barrier, wait or ordering that they need.

use crate::case::Case;
use crate::device::Host;
use crate::{kernels, sg, suite, throughput};

const BARRIERS_AND_WAITS: [&str; 8] = [
    "barrier",
    "warp_barrier",
    "cluster_barrier",
    "async_fence",
    "mbarrier_wait",
    "wait_copies",
    "wait_stores",
    "wait_products",
];

/// A kernel's text, and launches of it.
struct Subject {
    lines: Vec<String>,
    cases: Vec<Case>,
}

impl Subject {
    fn of(case: Case) -> Self {
        let lines = case.kernel.kernel().to_string().lines().map(String::from).collect();
        run(&case).unwrap();
        Self { lines, cases: vec![case] }
    }

    /// The numbers of the lines that order accesses, each with what is left of it without that.
    fn orderings(&self) -> impl Iterator<Item = (usize, String)> {
        let weakened = |line: &String| match line.split_whitespace().next() {
            Some(word) if BARRIERS_AND_WAITS.contains(&word) => String::new(),
            _ => [".acquire.", ".release.", ".acq_rel."]
                .iter()
                .fold(line.clone(), |line, ordering| line.replace(ordering, ".relaxed.")),
        };
        self.lines.iter().map(weakened).enumerate().filter(|(at, line)| *line != self.lines[*at])
    }

    /// For each of `losses` that is not reported as a race, its operation and what is reported.
    fn unnoticed(&self, losses: impl Iterator<Item = (usize, String)>) -> Vec<String> {
        let outcome = |(number, weakened): (usize, String)| {
            let mut lines = self.lines.clone();
            let line = std::mem::replace(&mut lines[number], weakened);
            let kernel = sg::read(&lines.join("\n")).unwrap().kernel;
            let mut outcomes =
                self.cases.iter().map(|it| run(&Case { kernel: kernel.clone(), ..it.clone() }));
            let report = outcomes.find_map(Result::err).unwrap_or("nothing".into());
            let (op, cause) = (line.split_whitespace().next()?, report.rsplit(": ").next()?);
            (!report.contains("data race")).then(|| format!("{op}: {cause}"))
        };
        losses.filter_map(outcome).collect()
    }
}

fn run(case: &Case) -> Result<(), String> {
    case.run(&Host::cpu(case.warp_size.unwrap_or(32))).map_err(|failure| failure.to_string())
}

fn of_suite(name: &str) -> Case {
    let test = suite::tests().into_iter().find(|test| test.name == name).unwrap();
    test.cases().unwrap().remove(0)
}

#[test]
fn the_library_and_the_bundled_kernels() {
    let library = throughput::ragged_cases().filter(|(name, _)| name.ends_with("2x10260"));
    let cases = library.map(|(_, case)| case().unwrap()).chain(kernels::ALL.map(|it| it.case()));
    let (mut losses, mut unnoticed) = (0, Vec::new());
    for subject in cases.map(Subject::of) {
        losses += subject.orderings().count();
        unnoticed.extend(subject.unnoticed(subject.orderings()));
    }
    assert_eq!(losses, 17);
    assert!(unnoticed.is_empty(), "{unnoticed:?}");
}

#[test]
fn the_hopper_product() {
    let mut subject = Subject::of(of_suite("gemm::hopper::several_tiles_each"));
    subject.cases.push(of_suite("gemm::hopper::round_the_ring"));
    assert_eq!(subject.orderings().count(), 23);
    let other_faults = [
        "wait_products: uses the accumulator before the wait for its products",
        "wait_stores: the thread returns before the wait",
        "cluster_barrier: the other block has already ended",
    ];
    assert_eq!(subject.unnoticed(subject.orderings()), other_faults);
}

/// The rounds that fill and drain the pipeline repeat the main loop's barriers and waits without all
/// of its steps, so only those of the main loop are all needed.
#[test]
fn the_portable_product() {
    let is_portable = |name: &String| name.starts_with("gemm::") && !name.contains("hopper");
    let names: Vec<_> = suite::tests().into_iter().map(|it| it.name).filter(is_portable).collect();
    assert_eq!(names.len(), 11);
    for name in names {
        let subject = Subject::of(of_suite(&name));
        let is_nested = |at: usize| subject.lines[at].starts_with("        ");
        let main_loop = subject.orderings().map(|it| it.0).find(|at| is_nested(*at)).unwrap();
        let main_loop = main_loop..(main_loop..).find(|at| !is_nested(*at)).unwrap();
        let losses = subject.orderings().filter(|(at, _)| main_loop.contains(at));
        assert_eq!(subject.unnoticed(losses), [""; 0], "{name}");
    }
}
