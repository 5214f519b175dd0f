//! Which tests pass, fail and are skipped.

use crate::support::{Folder, assert_fails, launch};
use libtest_mimic::{Arguments, Conclusion};
use scopegen::Target;
use scopegen::ir::Kernel;
use scopegen_harness::device::Host;
use scopegen_harness::device::{Device, DeviceError, Program};
use scopegen_harness::runner;
use scopegen_runtime::Context;
use std::path::{Path, PathBuf};
use std::sync::Arc;

fn conclude(device: impl Device + 'static, from: &[PathBuf], filter: &str) -> [u64; 3] {
    let log = tempfile::NamedTempFile::new().unwrap();
    let logfile = Some(log.path().display().to_string());
    let arguments = Arguments { logfile, filter: Some(filter.into()), ..Arguments::default() };
    let Conclusion { num_passed, num_failed, num_ignored, .. } =
        libtest_mimic::run(&arguments, runner::trials(Arc::new(device), from).unwrap());
    [num_passed, num_failed, num_ignored]
}

#[test]
fn a_malformed_file_fails_alone() {
    let folder = Folder::new();
    assert_fails(runner::tests(&[folder.path()]), "no test at");
    assert_fails(runner::tests(&[folder.path().join("add.json")]), "no test at");
    folder.write("a.launch.json", "{");
    let good = folder.write("b.launch.json", launch().to_string());
    assert_eq!(conclude(Host::cpu(32), &[folder.path(), good], "cpu::"), [1, 1, 0]);
}

#[test]
fn the_sample_files_pass() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    let [passed, failed, _] = conclude(Host::cpu(32), &[samples], "");
    assert!(passed > 0 && failed == 0);
}

/// A test double with a GPU's limits, which runs nothing.
struct Chip(&'static str, Host);

impl Device for Chip {
    fn name(&self) -> &str {
        self.0
    }

    fn description(&self) -> &str {
        "a test double"
    }

    fn context(&self) -> &Context {
        self.1.context()
    }

    fn target(&self) -> Option<Target> {
        self.0.parse().ok()
    }

    fn reports_undefined_behaviour(&self) -> bool {
        false
    }

    fn load<'a>(&'a self, _: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        Err(DeviceError::Driver("it was not skipped".into()))
    }
}

#[test]
fn only_what_a_device_cannot_do_is_skipped() {
    let bf16_matrices = |chip| conclude(Chip(chip, Host::cpu(32)), &[], "m16n16k16::bf16");
    let [_, tried, skipped] = bf16_matrices("sm_75");
    assert!(tried == 0 && skipped > 0);
    assert_eq!(bf16_matrices("sm_80"), [0, skipped, 0]);
}
