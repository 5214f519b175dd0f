//! PTX, against the PTX ISA's memory model and NVIDIA's mapping of C++ atomics onto it.

use super::{Form, Space, forms};
use crate::ptxas::Ptxas;
use crate::{Outcome, ptx};
use scopegen::Consistency::{Acquire, Release, SeqCst, Weak};
use scopegen::ir::Op;
use scopegen::memory::{Access, Ordering};
use scopegen::{MemoryScope, Target};
use scopegen_harness::device::Host;
use scopegen_harness::litmus;
use scopegen_runtime::heap::Compiler;

pub(super) fn follows_the_model(chip: Target) -> Outcome {
    let mut compiler = Compiler::default();
    for form in forms() {
        for ordering in form.orderings() {
            let owned = form.alone(ordering)?;
            let mut options = owned.kernel().options();
            // Every other scope has a bounds check, which puts a predicate on the access.
            options.checked = ordering.scope.value() % 2 == 0 && form.space == Space::Global;
            let ptx = compiler.compile(&owned.kernel().with_options(options), chip)?;
            let mut found = memory_instructions(str::from_utf8(&ptx)?);
            found.truncate(found.len().saturating_sub(form.keeps_result().into()));
            let expected = form.expected(ordering, |form, ordering| sequence(form, ordering, chip));
            if found != expected {
                return Err(format!("{form:?}, {ordering:?}: {found:?}, not {expected:?}").into());
            }
        }
    }
    Ok(())
}

/// Their opcodes, with the type cut down to its size where nothing else about it matters.
fn memory_instructions(ptx: &str) -> Vec<String> {
    let opcodes =
        ptx.lines().filter_map(|line| line.split_whitespace().find(|it| !it.starts_with('@')));
    let relevant = |opcode: &str| {
        let opcode = opcode.trim_end_matches(';');
        match opcode.split_once('.')? {
            ("ld", rest) if rest.starts_with("param") => None,
            ("ld" | "st", _) => {
                // Only a plain load has nothing before its space, and may take the read-only path.
                let opcode = opcode.replace("ld.global.nc", "ld.global");
                let (start, ty) = opcode.rsplit_once('.')?;
                Some(format!("{start}.{}", &ty[1..]))
            }
            ("atom" | "red" | "fence" | "membar", _) => Some(opcode.into()),
            _ => None,
        }
    };
    opcodes.filter_map(relevant).collect()
}

fn sequence(form: Form, ordering: Ordering, chip: Target) -> Vec<String> {
    let is_hopper_or_later = !matches!(chip.name(), "sm_75" | "sm_80" | "sm_86" | "sm_89");
    let scope = match ordering.scope {
        MemoryScope::None | MemoryScope::Thread | MemoryScope::Warp | MemoryScope::Block => "cta",
        MemoryScope::Cluster if is_hopper_or_later => "cluster",
        MemoryScope::Cluster | MemoryScope::Gpu => "gpu",
        MemoryScope::System => "sys",
    };
    let (mnemonic, strongest) = match form.access {
        Access::Load => ("ld", "acquire"),
        Access::Store => ("st", "release"),
        // Even with its result unused: `red` is no read, and so begins no acquire pattern.
        Access::ReadModifyWrite => ("atom", "acq_rel"),
        Access::Fence => {
            let is_one_sided = matches!(ordering.consistency, Acquire | Release);
            // One-sided fences need PTX 8.6, which only Blackwell needs anyway.
            let widens = is_one_sided && !["sm_100", "sm_120"].contains(&chip.name());
            let semantics = if widens { "acq_rel" } else { ordering.consistency.name() };
            return vec![format!("fence.{semantics}.{scope}")];
        }
    };
    let space = if form.space == Space::Global { "global" } else { "shared" };
    let rest = format!("{space}.{}{}", operation(form), form.item.size() * 8);
    match ordering.consistency {
        Weak => vec![format!("{mnemonic}.{rest}")],
        SeqCst => {
            vec![format!("fence.sc.{scope}"), format!("{mnemonic}.{strongest}.{scope}.{rest}")]
        }
        other => vec![format!("{mnemonic}.{other}.{scope}.{rest}")],
    }
}

fn operation(form: Form) -> &'static str {
    let elem = form.item.elem();
    match form.op {
        Op::Load | Op::Store => "",
        Op::AtomicAdd | Op::AtomicSub if elem.is_float() => "add.f",
        Op::AtomicAdd | Op::AtomicSub => "add.u",
        Op::AtomicMin if elem.is_signed() => "min.s",
        Op::AtomicMin => "min.u",
        Op::AtomicMax if elem.is_signed() => "max.s",
        Op::AtomicMax => "max.u",
        Op::AtomicAnd => "and.b",
        Op::AtomicOr => "or.b",
        Op::AtomicXor => "xor.b",
        Op::AtomicSwap => "exch.b",
        Op::AtomicCas => "cas.b",
        other => panic!("`{other}` is new: say what PTX it should become"),
    }
}

/// ptxas takes each distinct sequence, and a litmus kernel with clusters wherever we do.
pub(super) fn assembles(ptxas: &Ptxas, chip: Target) -> Outcome {
    let (mut kernels, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for (number, form) in forms().into_iter().enumerate() {
        let mut orderings = form.orderings();
        orderings.retain(|ordering| seen.insert(sequence(form, *ordering, chip)));
        if !orderings.is_empty() {
            kernels.push(form.kernel(&format!("form{number}"), &orderings, false)?);
        }
    }
    let clustered = litmus::family().into_iter().find(|it| it.name == "litmus::iriw::cluster");
    kernels.push(clustered.ok_or("the test is gone")?.kernel(&Host::cpu(32))?);
    ptx::accepts(ptxas, chip, &kernels)
}
