//! Short ways to write a test, and an interpreter in disguise.

use scopegen::ir::Kernel;
use scopegen::text;
use scopegen_harness::device::Host;
use scopegen_harness::device::{Device, DeviceError, Program};
use scopegen_harness::launch::Launch;
use scopegen_harness::litmus::{Histogram, Test};
use scopegen_runtime::Context;
use std::sync::Arc;

/// A file with one of `threads` in each column: a place, and instructions separated by `;`.
pub(crate) fn file(initial: &str, threads: &[(&str, &str)], ending: &str) -> String {
    let column = |(number, (place, code)): (usize, &(&str, &str))| {
        let heading = format!("P{number}@{place}");
        [heading].into_iter().chain(code.split(';').map(String::from)).collect()
    };
    let columns: Vec<Vec<String>> = threads.iter().enumerate().map(column).collect();
    let row = |row: usize| {
        let cells = columns.iter().map(|column| column.get(row).cloned().unwrap_or_default());
        cells.collect::<Vec<_>>().join(" | ") + " ;\n"
    };
    let rows: String = (0..columns.iter().map(Vec::len).max().unwrap()).map(row).collect();
    format!("PTX sample\n{{{initial}}}\n{rows}{ending}\n")
}

pub(crate) const FIRST: &str = "cta 0,gpu 0";
pub(crate) const SECOND: &str = "cta 1,gpu 0";

#[track_caller]
pub(crate) fn test(initial: &str, threads: &[(&str, &str)], ending: &str) -> Test {
    Test::parse("sample".into(), &file(initial, threads, ending)).unwrap()
}

#[track_caller]
pub(crate) fn on_cpu(test: &Test) -> Histogram {
    test.observe(&Host::cpu(32), None, 0).unwrap()
}

pub(crate) fn outcomes(histogram: &Histogram) -> Vec<Vec<i64>> {
    histogram.outcomes().map(|(outcome, _)| outcome.to_vec()).collect()
}

/// The interpreter or a simulator, running kernels whose text has been edited.
pub(crate) struct Disguised {
    pub(crate) inner: Arc<dyn Device>,
    pub(crate) edits: &'static [(&'static str, &'static str)],
    /// Those that only some of its kernels have a place for.
    pub(crate) rare_edits: &'static [(&'static str, &'static str)],
    /// If set, it claims to be hardware that holds this many blocks.
    pub(crate) resident_blocks: Option<u32>,
}

impl Disguised {
    pub(crate) fn editing(edits: &'static [(&'static str, &'static str)]) -> Self {
        Self { inner: Arc::new(Host::cpu(32)), edits, rare_edits: &[], resident_blocks: None }
    }
}

impl Device for Disguised {
    fn name(&self) -> &str {
        "disguised"
    }

    fn context(&self) -> &Context {
        self.inner.context()
    }

    fn is_hardware(&self) -> bool {
        self.resident_blocks.is_some()
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        let source = self.edits.iter().fold(kernel.to_string(), |source, (from, to)| {
            assert!(source.contains(from), "no `{from}` in\n{source}");
            source.replace(from, to)
        });
        let source = self.rare_edits.iter().fold(source, |it, (from, to)| it.replace(from, to));
        let storage = vec![0; text::storage_bound(&source)].leak();
        let mut workspace = vec![0; text::workspace_bound(&source)];
        let program = self.inner.load(&text::parse(&source, storage, &mut workspace).unwrap())?;
        Ok(Box::new(Limited { program, resident_blocks: self.resident_blocks }))
    }
}

struct Limited<'a> {
    program: Box<dyn Program + 'a>,
    resident_blocks: Option<u32>,
}

impl Program for Limited<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        self.program.run(launch)
    }

    fn resident_blocks(&self) -> Result<Option<u32>, DeviceError> {
        Ok(self.resident_blocks)
    }
}
