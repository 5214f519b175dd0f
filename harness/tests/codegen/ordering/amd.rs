//! AMD: the LLVM IR says what the kernel does, and our machine code says what LLVM makes of that.

use super::{Form, Space, forms};
use crate::Outcome;
use scopegen::Consistency::{AcqRel, Acquire, Relaxed, Release, SeqCst, Weak};
use scopegen::ir::Op;
use scopegen::memory::{Access, Ordering};
use scopegen::{Format, MemoryScope, Target};
use scopegen_harness::amd;
use scopegen_runtime::Via;
use scopegen_runtime::heap::{Compiler, OwnedKernel};

pub(super) fn ir_keeps_orderings(chip: Target) -> Outcome {
    let mut compiler = Compiler::new(Format::LlvmIr);
    for form in forms() {
        for ordering in form.orderings() {
            let ir = compiler.compile(&form.alone(ordering)?.kernel(), chip)?;
            let found: Vec<_> = str::from_utf8(&ir)?.lines().flat_map(ordering_words).collect();
            let expected = form.expected(ordering, expected_words);
            if found != expected {
                return Err(format!("{form:?}, {ordering:?}: {found:?}, not {expected:?}").into());
            }
        }
    }
    Ok(())
}

fn ordering_words(line: &str) -> impl Iterator<Item = &str> {
    const WORDS: &str = "atomic atomicrmw cmpxchg fence monotonic acquire release acq_rel seq_cst";
    let words = line.split([' ', ',']);
    words.filter(|word| word.starts_with("syncscope") || WORDS.split(' ').any(|it| it == *word))
}

fn expected_words(form: Form, ordering: Ordering) -> Vec<&'static str> {
    // The second is for a compare-and-swap that fails, and so only reads.
    let [success, failure] = match ordering.consistency {
        Weak => return Vec::new(),
        Relaxed => ["monotonic", "monotonic"],
        Acquire => ["acquire", "acquire"],
        Release => ["release", "monotonic"],
        AcqRel => ["acq_rel", "acquire"],
        SeqCst => ["seq_cst", "seq_cst"],
    };
    // PCIe carries no other atomics to the host's memory.
    let is_native = matches!(form.op, Op::AtomicSwap | Op::AtomicCas)
        || matches!(form.op, Op::AtomicAdd | Op::AtomicSub) && !form.item.elem().is_float();
    let may_leave_device = form.space == Space::Global && ordering.scope == MemoryScope::System;
    if form.access == Access::ReadModifyWrite && may_leave_device && !is_native {
        return vec!["atomic", "monotonic", "cmpxchg", success, failure];
    }
    let instruction = match form.access {
        Access::Load | Access::Store => "atomic",
        Access::ReadModifyWrite if form.op == Op::AtomicCas => "cmpxchg",
        Access::ReadModifyWrite => "atomicrmw",
        Access::Fence => "fence",
    };
    let scope = match ordering.scope {
        MemoryScope::None | MemoryScope::Thread => Some(r#"syncscope("singlethread")"#),
        MemoryScope::Warp => Some(r#"syncscope("wavefront")"#),
        MemoryScope::Block => Some(r#"syncscope("workgroup")"#),
        MemoryScope::Cluster | MemoryScope::Gpu => Some(r#"syncscope("agent")"#),
        MemoryScope::System => None,
    };
    let words =
        [Some(instruction), scope, Some(success), (form.op == Op::AtomicCas).then_some(failure)];
    words.into_iter().flatten().collect()
}

pub(super) fn matches_llvm(chip: Target) -> Outcome {
    let (mut owned, mut cases) = (Vec::new(), Vec::new());
    for (number, form) in forms().into_iter().enumerate() {
        let mut orderings = form.orderings();
        // Nothing holds a plain access between its marks.
        orderings.retain(|it| it.consistency != Weak);
        if !orderings.is_empty() {
            owned.push(form.kernel(&format!("form{number}"), &orderings, true)?);
            cases.extend(orderings.into_iter().map(|ordering| (form, ordering)));
        }
    }
    let kernels: Vec<_> = owned.iter().map(OwnedKernel::kernel).collect();
    let ours = sequences(str::from_utf8(&amd::listing(&kernels, chip, Via::Native)?)?);
    let theirs = sequences(str::from_utf8(&amd::listing(&kernels, chip, Via::Llvm)?)?);

    assert_eq!([ours.len(), theirs.len()], [cases.len(); 2], "each use lies between two marks");
    let mut differences = Vec::new();
    for ((form, ordering), (ours, theirs)) in cases.iter().zip(ours.iter().zip(&theirs)) {
        assert!(form.access == Access::Fence || !theirs.is_empty(), "{form:?} left its marks");
        if ours != theirs {
            differences.push(format!("{form:?}, {ordering:?}:\n  ours: {ours}\n  LLVM: {theirs}"));
        }
    }
    match differences.first() {
        Some(first) => {
            Err(format!("{} of {} differ, as {first}", differences.len(), cases.len()).into())
        }
        None => Ok(()),
    }
}

/// For each pair of marks, the accesses, waits and cache controls between, without their operands.
fn sequences(listing: &str) -> Vec<String> {
    const RELEVANT: [&str; 7] =
        ["s_waitcnt", "buffer_", "global_", "flat_", "ds_", "s_load", "s_cbranch"];
    let instruction = |line: &str| {
        let mut words = line.split_whitespace();
        let mnemonic =
            words.next().filter(|it| RELEVANT.iter().any(|start| it.starts_with(start)))?;
        let settings =
            words.filter(|it| matches!(*it, "sc0" | "sc1" | "nt") || it.contains("cnt("));
        Some([mnemonic].into_iter().chain(settings).collect::<Vec<_>>().join(" "))
    };
    let sequence = |text: &str| {
        let lines = text.lines().take_while(|line| !line.contains("s_setprio 0"));
        let mut instructions: Vec<_> = lines.filter_map(instruction).collect();
        // A retry loop waits for its own operands, so its waits are judged on a lone compare-and-swap.
        if instructions.iter().any(|it| it.starts_with("s_cbranch")) {
            instructions.retain(|it| !it.starts_with("s_"));
        }
        instructions.join("; ")
    };
    // LLVM extends the sign of a narrow load afterwards.
    let signs = [("_sbyte", "_ubyte"), ("_sshort", "_ushort"), ("_i8", "_u8"), ("_i16", "_u16")];
    let listing = signs.iter().fold(listing.to_owned(), |it, (from, to)| it.replace(from, to));
    listing.split("s_setprio 1").skip(1).map(sequence).collect()
}
