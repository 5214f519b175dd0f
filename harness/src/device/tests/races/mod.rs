//! Kernels that do not race, each with the smallest changes that make it race.

mod asynchronous;
mod barriers;
mod library;
mod locations;
mod ordering;
mod random;

use crate::case::{Case, Failure};
use crate::device::Host;
use crate::launch::Races;
use crate::sg;

/// A launch of a kernel in text, which is given these:
///
/// - `t` and `b`, the positions of its thread and its block;
/// - `x`, an input of 1,024 different numbers, and `y`, `flag` and `floats`, as many zeros;
/// - `bytes`, `wide`, `quads` and `matrix`, which are the memory of `y` again.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    blocks: u32,
    threads: u32,
    cluster: u32,
}

pub(super) const fn grid(blocks: u32, threads: u32) -> Grid {
    Grid { blocks, threads, cluster: 1 }
}

impl Grid {
    /// If `is_mirrored`, positions count down, so that the other side of a race runs first.
    pub(super) fn case(self, body: &str, is_mirrored: bool) -> Case {
        let Self { blocks, threads, cluster } = self;
        let [t, b] = [("@thread_pos", threads), ("@block_pos", blocks)].map(|(position, count)| {
            if is_mirrored {
                format!("sub {}, {position}", count - 1)
            } else {
                format!("copy {position}")
            }
        });
        let source = format!(
            "scopegen 1
            kernel trial(input x: u32, output y: u32, output flag: u32, output floats: f32, \
                output bytes: u8, output wide: u64, output quads: u32x4, output matrix: u32 rank 2) \
                block {threads} cluster {cluster} {{
                let t = {t}
                let b = {b}
                let t0 = eq t, 0
                let b0 = eq b, 0
                {body}
            }}
            launch trial {{
                grid {blocks}
                x = [1..1025]
                y = [0 * 1024]
                flag = [0 * 1024]
                floats = [0 * 1024]
                bytes = y
                wide = y
                quads = y
                matrix = y shape [64, 16]
                expect y = anything
                expect flag = anything
                expect floats = anything
            }}"
        );
        sg::read(&source)
            .unwrap_or_else(|error| panic!("{error} in\n{source}"))
            .launches
            .remove(0)
            .1
    }

    fn run(self, body: &str, is_mirrored: bool) -> Result<(), Failure> {
        self.case(body, is_mirrored).run(&Host::cpu(32))
    }

    #[track_caller]
    fn report(self, body: &str) -> String {
        self.run(body, false).expect_err("it should fault").to_string()
    }

    #[track_caller]
    pub(super) fn reports(self, expected: &str, body: &str) {
        let report = self.report(body);
        assert!(report.contains(expected), "{report}");
    }

    #[track_caller]
    pub(super) fn races(self, body: &str) {
        for is_mirrored in [false, true] {
            let outcome = self.run(body, is_mirrored).map_err(|it| it.to_string());
            let races = outcome.as_ref().is_err_and(|report| report.contains("data race"));
            assert!(races, "{outcome:?}, mirrored: {is_mirrored}, from\n{body}");
        }
    }

    /// Checks that `body` does not race. A line may end in `// not: A | B`, and it must race with
    /// any one of those in that line's place. `nothing` is an empty line.
    #[track_caller]
    pub(super) fn check(self, body: &str) {
        for is_mirrored in [false, true] {
            if let Err(failure) = self.run(body, is_mirrored) {
                panic!("{failure}, mirrored: {is_mirrored}, from\n{body}");
            }
        }
        let lines: Vec<_> = body.lines().collect();
        for (number, line) in lines.iter().enumerate() {
            for mistake in line.split_once("// not: ").into_iter().flat_map(|it| it.1.split(" | "))
            {
                let mut lines = lines.clone();
                lines[number] = if mistake == "nothing" { "" } else { mistake };
                self.races(&lines.join("\n"));
            }
        }
    }
}

const COUNTER: &str = "
    let old = load y, 3
    let new = add old, 1
    store y, 3, new";

#[test]
fn a_report_names_both_accesses_and_both_threads() {
    assert_eq!(
        grid(64, 1).report(COUNTER),
        "`load` (operation 4) in block (1, 0, 0), thread 0: data race: reads index 3 of `y`, which \
         `store` (operation 6) in block (0, 0, 0), thread 0 writes; nothing orders them"
    );
}

#[test]
fn a_launch_can_have_its_race_noted_or_ignored() {
    for (races, is_noted) in [(Races::Noted(None), true), (Races::Ignored, false)] {
        let case = Case { races, ..grid(64, 1).case(COUNTER, false) };
        let mut launch = case.launch();
        case.run_as(&mut launch, &Host::cpu(32)).unwrap();
        assert_eq!(launch.allocations[1].bytes()[12], 64);
        assert_eq!(launch.races.warning().is_some_and(|it| it.contains("data race")), is_noted);
    }
}

#[test]
fn a_read_of_what_nothing_writes_is_no_race() {
    let report = grid(2, 64).report(
        "let cells: u32 = shared 128
        let far = add t, 64
        let value = load cells, far
        store y, @absolute_pos, value
        store cells, t, t",
    );
    assert!(report.contains("undefined value") && !report.contains("race"), "{report}");
}
