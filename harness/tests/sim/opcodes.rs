//! The opcodes that only our back end uses for the suite's kernels. LLVM's code does not calibrate
//! the simulator on those, so `docs/simulator.md` lists them as checked against AMD's manual.

use libtest_mimic::Failed;
use scopegen::Target;
use scopegen::ir::Kernel;
use scopegen_harness::amd::{self, Via};
use scopegen_harness::device::{DeviceError, sim};
use scopegen_harness::runner;
use std::collections::BTreeSet;

const MANUAL: &str = include_str!("../../../docs/simulator.md");

pub(crate) fn check() -> Result<(), Failed> {
    let (_, section) = MANUAL.split_once("## Opcodes that only our").ok_or("there is no list")?;
    let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let listed: BTreeSet<_> = rows.flat_map(opcodes_in).collect();
    let mut kernels = Vec::new();
    for test in runner::tests(&[])? {
        let cases = test.cases()?.into_iter();
        let run = cases.filter(|case| case.warp_size != Some(32) && case.fault.is_none());
        kernels.extend(run.map(|case| case.kernel));
    }
    let (mut ours, mut llvms) = (BTreeSet::new(), BTreeSet::new());
    for target in sim::targets() {
        for kernel in &kernels {
            // The suite skips the kernels that these chips refuse.
            let Ok(used) = opcodes(kernel.kernel(), target, Via::Native) else { continue };
            if used.iter().any(|it| !listed.contains(it) && !llvms.contains(it)) {
                llvms.extend(opcodes(kernel.kernel(), target, Via::Llvm)?);
            }
            ours.extend(used);
        }
    }
    let missing = &(&ours - &llvms) - &listed;
    if missing.is_empty() { Ok(()) } else { Err(format!("the list lacks {missing:?}").into()) }
}

fn opcodes(kernel: Kernel<'_>, target: Target, via: Via) -> Result<BTreeSet<String>, DeviceError> {
    let listing = amd::listing(&[kernel], target, via)?;
    let listing = String::from_utf8_lossy(&listing);
    Ok(listing
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .flat_map(opcodes_in)
        .collect())
}

/// Without the suffixes that only name an encoding.
fn opcodes_in(text: &str) -> impl Iterator<Item = String> {
    const PREFIXES: [&str; 7] = ["s_", "v_", "ds_", "global_", "scratch_", "flat_", "buffer_"];
    let words = text.split(['`', ',', ' ']).filter(|word| !word.ends_with(':'));
    words.filter(|word| PREFIXES.iter().any(|prefix| word.starts_with(prefix))).map(|word| {
        let bare = ["_e32", "_e64", "_dpp", "_sdwa"].iter().find_map(|it| word.strip_suffix(it));
        bare.unwrap_or(word).into()
    })
}
