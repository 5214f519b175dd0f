//! Each reader, with what must hold of its errors and of the launches that it gives.

use super::{calls, seeds};
use scopegen::ir::{KernelBuilder, KernelSeed, Op, ScopeSeed};
use scopegen_harness::case::Case;
use scopegen_harness::cubecl::{self, Definition};
use scopegen_harness::device::Host;
use scopegen_harness::{litmus, sg};
use scopegen_runtime::heap::{self, OwnedKernel};
use serde::de::{DeserializeSeed, Deserializer};
use std::fmt::Display;

type Kernels = Option<Vec<OwnedKernel>>;

/// Runs a reader, whose memory must be in proportion to its input, and whose errors must print.
fn measured<T, E: Display>(input: &[u8], read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    // A text that unrolls or inlines is given the storage for the most that it may grow to.
    let text = String::from_utf8_lossy(input);
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let is_version_1 =
        lines.find(|it| !it.is_empty() && !it.starts_with("//")) == Some("scopegen 1");
    let may_grow = !is_version_1
        && text.contains("scopegen")
        && (text.contains("unroll") || text.contains("fn"));
    let (mut result, fixed) = (None, if may_grow { 64 << 20 } else { 1 << 20 });
    let peak = allocation_counter::measure(|| result = Some(read())).bytes_max;
    assert!(peak <= fixed + 512 * input.len() as u64, "reading took {peak} bytes");
    result.expect("it has run").inspect_err(|error| assert_ne!(error.to_string(), ""))
}

/// Runs a launch that is sure to be brief. It may fail in any way but a panic.
fn try_launch(case: &Case) {
    let kernel = case.kernel.kernel();
    let bytes: usize = case.buffers.iter().map(|buffer| buffer.before.size()).sum();
    assert!(bytes <= (1 << 30) + super::MOST_BYTES, "the launch asks for {bytes} bytes");
    let threads = case.grid.into_iter().chain(kernel.block_size()).fold(1, u32::saturating_mul);
    let mut ops = kernel.body().operations().map(|operation| operation.op());
    if bytes <= 1 << 16 && threads <= 128 && !ops.any(|op| matches!(op, Op::Loop | Op::For)) {
        _ = case.run(&Host::cpu(32)).map_err(|failure| failure.to_string());
    }
}

pub(super) fn text(input: &[u8]) -> Kernels {
    let source = String::from_utf8_lossy(input);
    let file = measured(input, || sg::read(&source)).inspect_err(|error| {
        let lines = source.replace("\r\n", "\n").replace('\r', "\n");
        let line = lines.split('\n').nth(error.location.line - 1);
        assert!(line.is_some_and(|it| it.contains(error.text.trim_end())), "misplaced: {error}");
        assert!(!error.cause.contains("too small"), "a bound is short: {error}");
    });
    let file = file.ok()?;
    file.launches.iter().for_each(|(_, case)| try_launch(case));
    // A range could make thousands of variants.
    if source.contains("sweep") && !source.contains("..") {
        let launches =
            sg::variants(&source, &[], &sg::Files::default(), &|_| true).expect("it has been read");
        let variants = launches.iter().flat_map(|it| &it.all).flat_map(|it| &it.read);
        variants.take(4).for_each(|(case, _)| try_launch(case));
    }
    Some(vec![file.kernel])
}

pub(super) fn cubecl(input: &[u8]) -> Kernels {
    let text = String::from_utf8_lossy(input);
    let checked = input.len().is_multiple_of(2);
    let read = || {
        let definition = Definition::from_json(&text)?;
        definition.import_owned("imported", checked).map(|kernel| (definition, kernel))
    };
    let (definition, kernel) = measured(input, read).ok()?;
    let mut storage = vec![0; input.len() % kernel.kernel().body().storage_size()];
    let error = definition.import("imported", checked, &mut storage).expect_err("it cannot fit");
    assert!(error.full_buffer().is_some(), "short storage gave: {error}");
    Some(vec![kernel])
}

/// It names one of the examples by number, so that no path of the fuzzer's making is opened.
pub(super) fn launch(input: &[u8]) -> Kernels {
    let (text, kernels) = (String::from_utf8_lossy(input), &*seeds::LAUNCHED);
    let read = || {
        cubecl::parse_launch(&text, |name, _| {
            let number = name.to_str().and_then(|name| name.parse::<usize>().ok());
            let kernel = number.and_then(|number| kernels.get(number)).cloned();
            kernel.ok_or_else(|| cubecl::Error::Invalid("there is no such kernel".into()))
        })
    };
    try_launch(&measured(input, read).ok()?);
    Some(Vec::new())
}

pub(super) fn litmus(input: &[u8]) -> Kernels {
    let source = String::from_utf8_lossy(input);
    let test = measured(input, || litmus::Test::parse(String::new(), &source)).inspect_err(|it| {
        assert!((1..=source.split(['\n', '\r']).count()).contains(&it.line), "misplaced: {it}");
    });
    let (test, device) = (test.ok()?, Host::cpu(32));
    assert_ne!(test.question(), "");
    let kernel = || test.kernel(&device).unwrap_or_else(|error| panic!("not skipped: {error}"));
    Some(test.reason_to_skip(&device).is_none().then(kernel).into_iter().collect())
}

/// A kernel or a scope, in JSON or in postcard.
pub(super) fn saved(input: &[u8]) -> Kernels {
    fn load<'de>(input: impl Deserializer<'de>, as_scope: bool) -> Option<OwnedKernel> {
        let mut storage = vec![0xa5; 64 << 10];
        if !as_scope {
            return KernelSeed::new(&mut storage).deserialize(input).ok().map(|it| heap::own(&it));
        }
        let scope = ScopeSeed::new(&mut storage).deserialize(input).ok()?;
        KernelBuilder::around("loaded", scope).finish().ok().map(|it| heap::own(&it))
    }
    let kernel = [false, true].into_iter().find_map(|as_scope| match input.starts_with(b"{") {
        true => load(&mut serde_json::Deserializer::from_slice(input), as_scope),
        false => load(&mut postcard::Deserializer::from_bytes(input), as_scope),
    });
    Some(vec![kernel?])
}

pub(super) fn calls(input: &[u8]) -> Kernels {
    measured(input, || calls::build(input)).ok().map(|kernel| vec![kernel])
}
