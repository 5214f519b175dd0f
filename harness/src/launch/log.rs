//! What a launch has printed, and the asserts that have failed in it.

use super::{Launch, Value};
use crate::file;
use scopegen::ir::{ArgumentKind, Kernel};
use scopegen_runtime::{Error, raw};

impl Launch {
    /// The lines that `kernel` has printed, fit for a terminal or a report.
    pub fn printed(&self, kernel: &Kernel<'_>) -> String {
        printable_lines(&raw::printed(kernel, self.log(kernel)))
    }

    /// The `outcome` of running `kernel`, unless an assert has failed.
    pub(crate) fn check_asserts<T>(
        &self,
        kernel: &Kernel<'_>,
        outcome: Result<T, Error>,
    ) -> Result<T, Error> {
        raw::check_asserts(kernel, self.log(kernel), outcome).map_err(|error| match error {
            Error::Assertion(report) => Error::Assertion(printable_lines(&report)),
            Error::Fault(report) => Error::Fault(printable_lines(&report)),
            other => other,
        })
    }

    /// It is empty if the kernel has none.
    fn log(&self, kernel: &Kernel<'_>) -> &[u8] {
        let position = kernel.arguments().position(|it| it.kind == ArgumentKind::Log);
        match position.and_then(|it| self.arguments.get(it)) {
            Some(&Value::Pointer(allocation)) => self.allocations[allocation].bytes(),
            _ => &[],
        }
    }
}

/// Line feeds and tabs stay as they are.
fn printable_lines(text: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(file::printable)).join("\t");
    Vec::from_iter(text.split('\n').map(line)).join("\n")
}
