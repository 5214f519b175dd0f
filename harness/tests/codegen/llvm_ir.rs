//! What LLVM makes of the `llvm` back end's text.

use crate::{Batch, Outcome};
use libtest_mimic::Trial;
use rustc_hash::FxHasher;
use scopegen::ir::Elem::{F16, F32};
use scopegen::ir::{Builtin::ThreadPos, Kernel, KernelBuilder};
use scopegen::{AmdScheduleBarrierMask, ErrorKind, Format, Target, size_bound_as};
use scopegen_harness::amd;
use scopegen_harness::bench::{Bench, Subject};
use scopegen_harness::{kernels, runner};
use scopegen_runtime::Via;
use scopegen_runtime::heap::{self, Compiler, OwnedKernel};
use scopegen_runtime::raw;
use scopegen_runtime::tools::{FileType, Llvm};
use std::collections::HashSet;
use std::hash::Hasher;
use std::sync::Arc;

pub(crate) fn trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    fn trial(name: &str, test: impl FnOnce(&'static Llvm) -> Outcome + Send + 'static) -> Trial {
        runner::needing(Llvm::get(), format!("llvm_ir::{name}"), test)
    }
    let mut trials = vec![
        trial("rejects_corrupted_ir", rejects_corruption),
        trial("is_the_benchmarks_peer", |_| is_benchmarked()),
    ];
    for &chip in Target::ALL.iter().filter(|chip| chip.has_format(Format::LlvmIr)) {
        let batches = batches.to_vec();
        let accepts = move |llvm: &Llvm| {
            let kernels: Vec<_> = batches.iter().map(|it| it.kernels()).collect::<Outcome<_>>()?;
            accepts(llvm, chip, &kernels.concat())
        };
        trials.push(trial(&format!("{chip}::accepts"), accepts));
        let directions = move |_: &Llvm| keeps_directions(chip);
        trials.push(trial(&format!("{chip}::keeps_waits_and_priorities"), directions));
        let rounding = move |_: &Llvm| rounds_products_apart(chip);
        trials.push(trial(&format!("{chip}::rounds_products_to_f16_apart"), rounding));
    }
    trials
}

fn ir(kernel: &Kernel<'_>, chip: Target) -> Result<String, scopegen::Error> {
    let code = Compiler::new(Format::LlvmIr).compile(kernel, chip)?;
    Ok(String::from_utf8_lossy(&code).into_owned())
}

/// LLVM verifies every kernel. Generating code takes far longer, so it does that only for chips whose
/// code the simulator cannot test, and for the smallest kernels that have every form of instruction.
fn accepts(llvm: &Llvm, chip: Target, kernels: &[OwnedKernel]) -> Outcome {
    let mut texts = Vec::new();
    let is_portable = |kernel: &Kernel<'_>| kernel.extensions().all(|it| chip.has_extension(it));
    for kernel in kernels.iter().map(OwnedKernel::kernel).filter(is_portable) {
        match ir(&kernel, chip) {
            Ok(text) => texts.push((kernel, text)),
            Err(error) if is_for_wide_warps(&kernel, chip, error.kind()) => {}
            Err(error) => return Err(format!("`{}`: {error}", kernel.name()).into()),
        }
    }
    texts.sort_by_key(|(_, text)| text.len());
    let (mut forms, is_simulated) = (HashSet::new(), raw::simulated().any(|it| it == chip));
    for (kernel, text) in texts {
        let named = |why| format!("`{}`: {why}", kernel.name());
        if text.len() >= size_bound_as(&[kernel], chip, Format::LlvmIr).output {
            return Err(named("the size bound is short".into()).into());
        }
        let mut module = llvm.parse(text.as_bytes(), chip).map_err(named)?;
        if is_simulated {
            continue;
        }
        let known = forms.len();
        let lines = text.as_bytes().split(|byte| *byte == b'\n');
        forms.extend(lines.filter(|line| line.starts_with(b"  ")).map(form));
        if forms.len() > known {
            module.compile(FileType::Object).map_err(named)?;
        }
    }
    Ok(())
}

/// The oblong matrix shapes are refused on 32 lanes, and only there.
fn is_for_wide_warps(kernel: &Kernel<'_>, chip: Target, refusal: ErrorKind) -> bool {
    let wide = "gfx942".parse().expect("a chip in the table");
    matches!(refusal, ErrorKind::Unsupported { .. })
        && chip.warp_size() == 32
        && ir(kernel, wide).is_ok()
}

/// A hash of an instruction without its operands.
fn form(line: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    for word in line.split(|byte| matches!(byte, b' ' | b'(' | b')' | b',' | b'[' | b']')) {
        match word {
            [b'u', b'0', b'x', ..] | [b'@', b's', ..] => {}
            [b'a'..=b'z' | b'@' | b'"', ..] => hasher.write(word),
            _ => {}
        }
    }
    hasher.finish()
}

/// The counters are packed differently in each generation, and LLVM prints what it finds.
fn keeps_directions(chip: Target) -> Outcome {
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("directions", storage);
        s.wait_vm(37);
        s.set_priority(2);
        s.schedule_barrier(AmdScheduleBarrierMask::VALU);
        s.wait_lgkm(5);
        s.schedule_group_barrier(AmdScheduleBarrierMask::MFMA, 3, 1);
        s.finish()
    })?;
    let listing = String::from_utf8(amd::listing(&[kernel.kernel()], chip, Via::Llvm)?)?;
    let waits = match chip.name() {
        "gfx1201" => ["s_wait_loadcnt 0x25\n", "s_wait_dscnt 0x5\n"],
        _ => ["s_waitcnt vmcnt(37)\n", "s_waitcnt lgkmcnt(5)\n"],
    };
    // These leave no instruction behind.
    let barriers = ["sched.barrier(i32 2)", "sched.group.barrier(i32 8, i32 3, i32 1)"];
    let listing = ir(&kernel.kernel(), chip)? + &listing;
    match waits.iter().chain(&barriers).chain(&["s_setprio 2"]).find(|it| !listing.contains(*it)) {
        Some(missing) => Err(format!("no `{}` in\n{listing}", missing.trim()).into()),
        None => Ok(()),
    }
}

/// One instruction for both steps would add +0 to the product, and so turn −0 into +0.
fn rounds_products_apart(chip: Target) -> Outcome {
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("products", storage);
        let (x, y, a) = (s.input("x", F32), s.output("y", F16), s.scalar("a", F32));
        s.store(y, ThreadPos, s.cast(s.mul(s.load(x, ThreadPos), a), F16));
        s.store(y, s.add(ThreadPos, 64), s.cast(s.mul(a, s.scalar("b", F32)), F16));
        s.finish()
    })?;
    let listing = String::from_utf8(amd::listing(&[kernel.kernel()], chip, Via::Llvm)?)?;
    let counts = ["_mul_f32", "_fma_mix"].map(|it| listing.matches(it).count());
    assert_eq!(counts, [2, 0], "{listing}");
    Ok(())
}

/// Shows that the parser, the verifier and the code generator can each fail a check.
fn rejects_corruption(llvm: &Llvm) -> Outcome {
    let chip = "gfx942".parse()?;
    let good = ir(&kernels::GELU.case().kernel.kernel(), chip)?;
    let compile = |text: &str| llvm.parse(text.as_bytes(), chip)?.compile(FileType::Object);
    assert!(llvm.link(&compile(&good)?)?.starts_with(b"\x7fELF"));
    let corruptions = [
        ("fmul float", "fmul double", "but expected 'double'"),
        (
            "entry0:",
            "entry0:\n%early = add i32 %late, 1\n%late = add i32 1, 1",
            "does not dominate",
        ),
        (
            "entry0:",
            "entry0:\n%x = alloca [999999 x i8], addrspace(5)\n\
            store volatile ptr addrspace(5) %x, ptr addrspace(1) %arg0",
            "exceeds limit",
        ),
    ];
    for (from, to, reason) in corruptions {
        assert!(good.contains(from), "the sample has no `{from}` to corrupt");
        let refusal = compile(&good.replacen(from, to, 1)).map(drop).expect_err(reason);
        assert!(refusal.contains(reason), "expected \"{reason}\" from {refusal}");
    }
    assert!(llvm.link(b"no object").is_err_and(|why| why.contains("ld.lld")));
    Ok(())
}

fn is_benchmarked() -> Outcome {
    let subjects = Vec::from_iter(Subject::bundled().take(1));
    let bench = Bench::start(None, Some("gfx942".parse()?), Via::Native)?;
    let row = bench.measure(&subjects).next().expect("there are bundled kernels")?;
    assert_eq!(row.notes, [""; 0]);
    let figures = [row.speed_up_over_llvm(), row.instruction_ratio()];
    assert!(figures.iter().all(|it| it.is_some_and(f64::is_normal)), "{row:?}");
    Ok(())
}
