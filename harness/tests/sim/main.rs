//! Tests of the simulator on assembly that is written for them, and that LLVM assembles and links.
//!
//! Without `llvm-mc-22` and LLVM they are ignored, or fail if `SCOPEGEN_REQUIRE_TOOLS` is set.

/// Each of these functions with its name.
macro_rules! named {
    ($($test:ident),* $(,)?) => {
        &[$((stringify!($test), $test)),*]
    };
}

mod instructions;
mod loading;
mod opcodes;
mod program;
mod progress;
mod strictness;

use libtest_mimic::{Arguments, Trial};
use scopegen_harness::runner;
use std::{env, process::ExitCode};

type Tests = &'static [(&'static str, fn())];

fn main() -> ExitCode {
    let families = [
        ("instructions", instructions::TESTS),
        ("loading", loading::TESTS),
        ("progress", progress::TESTS),
        ("strictness", strictness::TESTS),
    ];
    let missing = program::find_tools().err();
    let skip = missing.filter(|_| env::var_os("SCOPEGEN_REQUIRE_TOOLS").is_none());
    let mut trials = Vec::new();
    for (family, tests) in families {
        trials.extend(tests.iter().map(|&(name, test)| {
            match (format!("{family}::{name}"), &skip) {
                (name, Some(reason)) => runner::skipped(name, reason),
                (name, None) => Trial::test(name, move || {
                    test();
                    Ok(())
                }),
            }
        }));
    }
    // It gives LLVM many kernels, so it runs only when asked for.
    trials.push(
        Trial::test("opcodes::the_manual_lists_those_only_we_use", opcodes::check)
            .with_ignored_flag(true),
    );
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
