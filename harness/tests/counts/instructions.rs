//! The instructions that compiling executes.

use crate::{Outcome, callgrind};
use scopegen::ir::Kernel;
use scopegen::{Format, text};
use scopegen_harness::kernels::synthetic::SHAPES;
use snapbox::{assert_data_eq, file};
use std::{env, process::Command};

/// In either direction, so that a gain is recorded and cannot be lost again unseen.
const TOLERANCE: f64 = 0.03;
/// Operations in a kernel.
const SIZES: [u32; 2] = [1_000, 10_000];
/// Of an operation's cost, from one size to the other. No update of the table excuses more.
const MOST_GROWTH: f64 = 1.5;

const BACK_ENDS: [(&str, &str, Format); 3] = [
    ("ptx", "sm_90", Format::Native),
    ("amdgpu", "gfx942", Format::Native),
    ("llvm", "gfx942", Format::LlvmIr),
];

#[test]
#[ignore = "needs valgrind and the build settings of `ci/check counts`"]
fn are_as_recorded() -> Outcome {
    if callgrind::is_counting() {
        return compile_all();
    }
    let counts = callgrind::count("instructions::are_as_recorded")?;
    let mut names = Vec::new();
    for_each_kernel(|kernel, name| {
        names.extend(BACK_ENDS.map(|(back_end, ..)| {
            (format!("{back_end}/{name}"), kernel.body().operations().len())
        }));
        Ok(())
    })?;
    assert_eq!(counts.len(), names.len(), "callgrind missed compilations");
    let rows: Vec<_> = (names.into_iter().zip(counts))
        .map(|((name, operations), instructions)| Row { name, operations, instructions })
        .collect();
    assert_linear(&rows);

    let (heading, snapshot) = (heading()?, file!["instructions.tsv": Text].raw());
    let recorded = snapshot.render().unwrap_or_default();
    // Another toolchain's counts say nothing of this one's.
    let recorded = recorded.strip_prefix(&heading).unwrap_or_default();
    let table: String = rows.iter().map(|row| row.line(recorded)).collect();
    assert_data_eq!(heading + &table, snapshot);
    Ok(())
}

fn for_each_kernel(mut visit: impl FnMut(Kernel<'_>, &str) -> Outcome) -> Outcome {
    let (mut storage, mut names) = (vec![0; 4096], [0; 4096]);
    visit(text::parse(include_str!("small.sg"), &mut storage, &mut names)?, "small")?;
    for shape in SHAPES {
        for size in SIZES {
            visit(shape.build(size, &mut storage)?, &format!("{}/{size}", shape.name))?;
        }
    }
    Ok(())
}

fn compile_all() -> Outcome {
    let (mut workspace, mut output) = (vec![0; 64 << 20], vec![0; 64 << 20]);
    for_each_kernel(|kernel, _| {
        BACK_ENDS.into_iter().try_for_each(|(_, chip, format)| {
            let target = chip.parse()?;
            callgrind::counted(&mut || {
                scopegen::compile_as(&[kernel], target, format, &mut workspace, &mut output)?;
                Ok(())
            })
        })
    })
}

/// The table's first line, which names what the counts depend on. A patch release is not among that.
fn heading() -> Outcome<String> {
    let version = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    let release: Vec<_> = version.split('.').take(2).collect();
    Ok(format!("# {} on {} {}\n", release.join("."), env::consts::ARCH, env::consts::OS))
}

fn assert_linear(rows: &[Row]) {
    let of_size = |size| rows.iter().filter(move |row| row.name.ends_with(&format!("/{size}")));
    for (small, large) in of_size(SIZES[0]).zip(of_size(SIZES[1])) {
        let growth = large.per_operation() / small.per_operation();
        assert!(
            growth <= MOST_GROWTH,
            "an operation of {} costs {growth:.2} times as much as one of {}",
            large.name,
            small.name
        );
    }
}

/// One compilation.
struct Row {
    name: String,
    operations: usize,
    instructions: u64,
}

impl Row {
    fn per_operation(&self) -> f64 {
        self.instructions as f64 / self.operations as f64
    }

    /// Its line of the table, which keeps the count in `recorded` if that is close enough.
    fn line(&self, recorded: &str) -> String {
        let Self { name, instructions, .. } = self;
        let count = recorded.lines().find_map(|row| row.strip_prefix(name)?.strip_prefix('\t'));
        let is_close =
            |count: &u64| (*instructions as f64 / *count as f64 - 1.0).abs() <= TOLERANCE;
        let kept = count.and_then(|it| it.parse().ok()).filter(is_close);
        format!("{name}\t{}\n", kept.unwrap_or(*instructions))
    }
}
