//! What ptxas makes of our PTX.

use crate::ptxas::{Ptxas, version, with_previous_version};
use crate::{Batch, Outcome, nvidia_chips};
use libtest_mimic::Trial;
use scopegen::ir::{Kernel, KernelBuilder};
use scopegen::{Error, ErrorKind, Target};
use scopegen_harness::{kernels, runner};
use scopegen_runtime::heap::{self, Compiler, OwnedKernel};
use std::collections::HashSet;
use std::sync::Arc;

/// PTX longer than this is not assembled again under another name. Shorter kernels are, since they
/// cost little and may be there for their names.
const LONG_PTX: usize = 4096;

pub(crate) fn trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    let found = Ptxas::find();
    let rejects = |ptxas| rejects_corruption(&ptxas);
    let mut trials = vec![runner::needing(found.clone(), "ptxas::rejects_corrupted_ptx", rejects)];
    for chip in nvidia_chips() {
        let name = format!("ptxas::{chip}::takes_no_lower_version");
        let is_lowest = move |ptxas| takes_no_lower_version(&ptxas, chip);
        trials.push(runner::needing(found.clone(), name, is_lowest));
        trials.extend(batches.iter().cloned().map(|batch| {
            let name = format!("ptxas::{chip}::accepts::{}", batch.name);
            runner::needing(found.clone(), name, move |it| accepts(&it, chip, batch.kernels()?))
        }));
    }
    trials
}

fn ptx(kernels: &[Kernel<'_>], chip: Target) -> Result<String, Error> {
    let text =
        |module: scopegen::Module<'_, '_>| String::from_utf8_lossy(module.code()).into_owned();
    Compiler::default().compile_with(kernels, chip, text)
}

/// It asks for nothing beyond the chip itself.
fn empty_module(chip: Target) -> Result<String, Error> {
    ptx(&[heap::build(|storage| KernelBuilder::new("empty", storage).finish())?.kernel()], chip)
}

fn takes_no_lower_version(ptxas: &Ptxas, chip: Target) -> Outcome {
    let empty = empty_module(chip)?;
    ptxas.accepts(&empty, chip)?;
    ptxas.rejects(&with_previous_version(&empty), chip, &["does not support .target"])
}

/// Each kernel assembles at the version it has on its own, and at no lower one.
pub(crate) fn accepts(ptxas: &Ptxas, chip: Target, kernels: &[OwnedKernel]) -> Outcome {
    let empty = empty_module(chip)?;
    let mut modules: Vec<(String, Vec<Kernel<'_>>)> = Vec::new();
    let mut seen = HashSet::new();
    for kernel in kernels.iter().map(OwnedKernel::kernel) {
        let alone = match ptx(&[kernel], chip) {
            Ok(alone) => alone,
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported { .. }) => {
                really_lacks(ptxas, chip, kernel)?;
                continue;
            }
            Err(error) => return Err(format!("`{}`: {error}", kernel.name()).into()),
        };
        let unnamed = alone.replacen(&format!(".entry {}(", kernel.name()), "", 1);
        if alone.len() > LONG_PTX && !seen.insert(unnamed) {
            continue;
        }
        if version(&alone) != version(&empty) {
            let too_old = ["requires PTX ISA .version", "discard mode is not allowed"];
            ptxas.rejects(&with_previous_version(&alone), chip, &too_old)?;
        }
        let joinable = modules.iter_mut().find(|(shared, members)| {
            shared == version(&alone) && members.iter().all(|it| it.name() != kernel.name())
        });
        match joinable {
            Some((_, members)) => members.push(kernel),
            None => modules.push((version(&alone).into(), vec![kernel])),
        }
    }
    modules.iter().try_for_each(|(shared, members)| {
        let module = ptx(members, chip)?;
        assert_eq!(version(&module), shared, "a module needs no more than its kernels do");
        ptxas.accepts(&module, chip)
    })
}

/// A refusal is fair if ptxas also refuses, for this chip, the PTX of the oldest one that has enough.
fn really_lacks(ptxas: &Ptxas, chip: Target, kernel: Kernel<'_>) -> Outcome {
    let able = nvidia_chips().find_map(|other| Some((other, ptx(&[kernel], other).ok()?)));
    let (other, code) = able.ok_or_else(|| format!("no chip takes `{}`", kernel.name()))?;
    let retargeted = code.replacen(&format!(".target {other}"), &format!(".target {chip}"), 1);
    let newer = version(&code).max(version(&empty_module(chip)?)).to_owned();
    let retargeted = retargeted.replacen(version(&code), &newer, 1);
    ptxas.rejects(
        &retargeted,
        chip,
        &["requires .target", "not supported on .target", "should be used on .target"],
    )
}

/// Shows that the checks above can fail.
fn rejects_corruption(ptxas: &Ptxas) -> Outcome {
    let chip = "sm_90".parse()?;
    let good = ptx(&[kernels::GELU.case().kernel.kernel()], chip)?;
    ptxas.accepts(&good, chip)?;
    let corruptions = [
        ("mul.rn.f32", "mull.rn.f32", "Not a name of any known instruction"),
        ("mul.rn.f32", "mul.rn.f64", "Arguments mismatch"),
        ("%tid.x", "%undeclared", "Unknown symbol"),
        (";", "", "syntax error"),
    ];
    for (from, to, reason) in corruptions {
        assert!(good.contains(from), "the sample has no `{from}` to corrupt");
        ptxas.rejects(&good.replacen(from, to, 1), chip, &[reason])?;
    }
    Ok(())
}
