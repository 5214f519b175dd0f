//! What nvdisasm and the checker make of our cubins, and what the checker makes of damaged ones.

use crate::{Batch, Outcome, code_objects};
use libtest_mimic::Trial;
use object::{Object, ObjectSection};
use scopegen::ir::Kernel;
use scopegen::{Entry, Format, Target};
use scopegen_harness::{kernels, runner};
use scopegen_runtime::heap::{Compiler, OwnedKernel};
use scopegen_runtime::{raw, tools::Ptxas};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

pub(crate) fn trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    let found = find_nvdisasm();
    let mut trials = Vec::from_iter(batches.iter().cloned().map(|batch| {
        let name = format!("cubins::accepted::{}", batch.name);
        runner::needing(found.clone(), name, move |it| are_accepted(&it, batch.kernels()?))
    }));
    let litmus = |it: PathBuf| are_accepted(&it, &code_objects::litmus_kernels(chip())?);
    let ours = |kernel: &Kernel<'_>| Ok(Compiler::new(Format::Cubin).compile(kernel, chip())?);
    let theirs = |ptxas: Arc<Ptxas>| {
        haste_is_refused(|kernel| {
            Ok(ptxas.cubin(&Compiler::default().compile(kernel, chip())?, chip())?)
        })
    };
    trials.extend([
        runner::needing(found.clone(), "cubins::accepted::litmus", litmus),
        runner::needing(found, "cubins::nvdisasm_can_object", |it| nvdisasm_can_object(&it)),
        Trial::test("cubins::haste_in_ours_is_refused", move || haste_is_refused(ours)),
        runner::needing(Ptxas::find().map(Arc::new), "cubins::haste_in_ptxas_s_is_refused", theirs),
    ]);
    trials
}

fn chip() -> Target {
    "sm_90a".parse().expect("it is in the chip table")
}

pub(crate) fn find_nvdisasm() -> Result<PathBuf, String> {
    let name = env::var_os("SCOPEGEN_NVDISASM").unwrap_or("nvdisasm".into());
    which::which(&name).map_err(|error| {
        let place = "on PATH or in SCOPEGEN_NVDISASM, which ci/install-tools sets";
        format!("needs nvdisasm, {place}: {}: {error}", name.display())
    })
}

/// Where the code of this kernel lies in a cubin.
fn code_of(cubin: &[u8], entry: &Entry<'_>) -> Outcome<Range<usize>> {
    let file = object::File::parse(cubin)?;
    let section = file.section_by_name(&format!(".text.{}", entry.name()));
    let (start, size) = section.and_then(|it| it.file_range()).ok_or("the code is missing")?;
    Ok(start as usize..(start + size) as usize)
}

/// Starting nvdisasm takes far longer than a kernel does, so it gets the code of all as one.
fn are_accepted(nvdisasm: &Path, kernels: &[OwnedKernel]) -> Outcome {
    let (mut compiler, mut code, mut listed) = (Compiler::default(), Vec::new(), Vec::new());
    for kernel in kernels.iter().map(OwnedKernel::kernel) {
        let (entry, name) = (Entry::new(&kernel, chip()), kernel.name());
        let [cubin, listing] = [Format::Cubin, Format::Sass].map(|format| {
            let compiled = compiler.writing(format).compile(&kernel, chip());
            compiled.map_err(|error| format!("`{name}`: {error}"))
        });
        let (cubin, listing) = (cubin?, String::from_utf8(listing?)?);
        // Some tests misuse a product that is in flight, which the checker is right to refuse.
        let is_deserved =
            |refusal: &str| name.contains("before_the_wait") && refusal.contains("before the wait");
        match raw::check_cubin(&cubin, &entry) {
            Err(refusal) if !is_deserved(&refusal.to_string()) => return Err(refusal.into()),
            _ => {}
        }
        listed
            .extend(instructions(&listing).map(|text| (name.to_owned(), moved(&text, code.len()))));
        code.extend(&cubin[code_of(&cubin, &entry)?]);
    }
    agree(nvdisasm, &code, &listed)
}

/// Those of a listing, with single spaces.
fn instructions(listing: &str) -> impl Iterator<Item = String> {
    let texts = listing.lines().filter_map(|line| line.split_once("*/")?.1.split_once(';'));
    texts.map(|(text, _)| text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The instruction as it reads if its kernel starts at this address.
fn moved(text: &str, start: usize) -> String {
    let has_target = ["BRA", "BSSY", "CALL", "RET"].iter().any(|name| text.contains(name));
    let split = text.rsplit_once("0x").filter(|_| has_target);
    let target =
        split.and_then(|(rest, target)| Some((rest, usize::from_str_radix(target, 16).ok()?)));
    target.map_or(text.into(), |(rest, target)| format!("{rest}{:#x}", start + target))
}

/// `listed` has each instruction's kernel and text.
fn agree(nvdisasm: &Path, code: &[u8], listed: &[(String, String)]) -> Outcome {
    if code.is_empty() {
        return Ok(());
    }
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, code)?;
    let output = Command::new(nvdisasm).args(["--binary", "SM90a"]).arg(file.path()).output()?;
    if !output.status.success() || !output.stderr.is_empty() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let decoded: Vec<_> = instructions(str::from_utf8(&output.stdout)?).collect();
    match listed.iter().zip(&decoded).find(|((_, ours), theirs)| ours != *theirs) {
        Some(((kernel, ours), theirs)) => {
            Err(format!("`{kernel}` lists `{ours}` for `{theirs}`").into())
        }
        None if [listed.len(), decoded.len()] != [code.len() / 16; 2] => {
            Err(format!("{} instructions are listed, and {} decoded", listed.len(), decoded.len())
                .into())
        }
        None => Ok(()),
    }
}

fn nvdisasm_can_object(nvdisasm: &Path) -> Outcome {
    const EXIT: u128 = 0x000f_ea00_0380_0000_0000_0000_0000_794d;
    let verdict = |bits: u128| agree(nvdisasm, &bits.to_le_bytes(), &[("k".into(), "EXIT".into())]);
    verdict(EXIT)?;
    assert!(verdict(EXIT ^ 1 << 12).is_err(), "it has a guard");
    assert!(verdict(EXIT | 0xfff).is_err(), "it has no such opcode");
    Ok(())
}

/// Takes each wait out of the bundled kernels in turn, and cuts each stall to the least. Compilers also
/// wait and stall where they need not, so not every change makes a hazard, but most do.
fn haste_is_refused(compile: impl Fn(&Kernel<'_>) -> Outcome<Vec<u8>>) -> Outcome {
    type Change = fn(u128) -> Option<u128>;
    let no_wait: Change = |bits| (bits >> 116 & 63 != 0).then_some(bits & !(63 << 116));
    let no_stall: Change = |bits| (bits >> 105 & 15 > 2).then_some(bits & !(31 << 105) | 17 << 105);
    for (what, change) in [("waits", no_wait), ("stalls", no_stall)] {
        let (mut made, mut refused) = (0, 0);
        for case in kernels::ALL.iter().map(|bundled| bundled.case()) {
            let kernel = case.kernel.kernel();
            let (good, entry) = (compile(&kernel)?, Entry::new(&kernel, chip()));
            raw::check_cubin(&good, &entry)?;
            for at in code_of(&good, &entry)?.step_by(16) {
                let Some(bits) = change(u128::from_le_bytes(good[at..at + 16].try_into()?)) else {
                    continue;
                };
                let bad = [&good[..at], &bits.to_le_bytes(), &good[at + 16..]].concat();
                (made, refused) =
                    (made + 1, refused + u32::from(raw::check_cubin(&bad, &entry).is_err()));
            }
        }
        eprintln!("MEASURE {what} {refused} of {made}");
        if 3 * refused < 2 * made || made < 50 {
            return Err(format!("{refused} of {made} missing {what} are refused").into());
        }
    }
    Ok(())
}
