//! Tests of the simulator on assembly that is written for them, and that LLVM assembles and links.
//!
//! Without `llvm-mc-22` and LLVM they are ignored, or fail if `SCOPEGEN_REQUIRE_TOOLS` is set.

/// Each of these functions with its name.
macro_rules! named {
    ($($test:ident),* $(,)?) => {
        &[$((stringify!($test), $test)),*]
    };
}

mod examples;
mod instructions;
mod loading;
mod opcodes;
mod program;
mod progress;
mod strictness;

use libtest_mimic::Trial;
use scopegen_harness::{device::OPCODE_LOG, runner};
use std::{env, process::ExitCode};

type Tests = &'static [(&'static str, fn())];

fn main() -> ExitCode {
    let families = [
        ("instructions", instructions::TESTS),
        ("loading", loading::TESTS),
        ("opcodes", opcodes::TESTS),
        ("progress", progress::TESTS),
        ("strictness", strictness::TESTS),
    ];
    let found = program::find_tools();
    let mut trials = Vec::new();
    for (family, tests) in families {
        trials.extend(tests.iter().map(|&(name, test)| {
            runner::needing(found.clone(), format!("{family}::{name}"), move |()| {
                test();
                Ok(())
            })
        }));
    }
    let name = "opcodes::llvm_runs_all_but_the_listed";
    trials.push(match env::var_os(OPCODE_LOG) {
        None => runner::skipped(name, format!("needs runs of the suite, logged in {OPCODE_LOG}")),
        Some(log) => Trial::test(name, move || {
            opcodes::llvm_runs_all_but_the_listed(log.as_ref());
            Ok(())
        }),
    });
    runner::run_trials(trials)
}
