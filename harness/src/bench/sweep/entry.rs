//! A variant that is ready to run, and the figures that its times give.

use super::Timed;
use super::rig::Sample;
use crate::bench::{Timing, Unit};
use crate::case::{Buffer, Case, Expected};
use crate::file::printable;
use crate::sg::Work;
use scopegen::ir::Literal;
use serde_json::Value;

pub(super) struct Entry {
    pub(super) label: String,
    pub(super) constants: Vec<(String, Literal)>,
    pub(super) case: Case,
    pub(super) work: Work,
}

/// Whether a launch may both read and write it.
fn is_updated(buffer: &Buffer) -> bool {
    !matches!(buffer.after, Expected::Unchanged) && !buffer.before.is_poison()
}

impl Entry {
    pub(super) fn timed(self, sample: Sample) -> Timed {
        let Self { label, constants, case, work } = self;
        let parameters = case.kernel.kernel().parameters();
        let own = case
            .buffers
            .iter()
            .filter(|buffer| parameters.clone().any(|it| it.name == buffer.name));
        let size = |buffer: &Buffer| buffer.before.size() as u64;
        let moved = own.clone().map(|it| size(it) * if is_updated(it) { 2 } else { 1 });
        let bytes = work.bytes.unwrap_or(moved.sum());
        let unchecked = own.clone().filter(|it| matches!(it.after, Expected::Satisfying(_)));
        let teraflops =
            |flops| Timing::of(sample.times.clone(), flops, Unit::TeraflopsPerSecond).rate;
        Timed {
            label,
            constants: constants.into_iter().map(|(name, value)| (name, json(value))).collect(),
            route: sample.route.map(|it| it.to_string()),
            grid: case.grid,
            buffer_bytes: own.map(size).sum(),
            bytes,
            flops: work.flops,
            teraflops: work.flops.map(teraflops),
            is_finalist: sample.is_finalist,
            launches: sample.times.len(),
            time: Timing::of(sample.times, bytes, Unit::GigabytesPerSecond),
            registers: sample.registers,
            occupancy: sample.occupancy,
            unchecked: unchecked.map(|it| printable(&it.name)).collect(),
            took: sample.took,
        }
    }
}

fn json(value: Literal) -> Value {
    match value {
        Literal::Bool(value) => value.into(),
        Literal::Int(value) => {
            serde_json::Number::from_i128(value).map_or(Value::Null, Value::Number)
        }
        Literal::Float(value) => value.into(),
    }
}
