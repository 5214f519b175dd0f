//! Our machine code, against the sequences that ptxas makes of PTX's orderings. The simulator's memory is
//! sequentially consistent, so it would not miss a fence.

use super::{Form, Space, forms};
use crate::Outcome;
use scopegen::Consistency::{AcqRel, Acquire, Release, SeqCst, Weak};
use scopegen::memory::{Access, Ordering};
use scopegen::{Format, MemoryScope, Target};
use scopegen_runtime::heap::Compiler;

pub(super) fn follow_the_model(chip: Target) -> Outcome {
    let mut compiler = Compiler::new(Format::Sass);
    for form in forms() {
        for ordering in form.orderings().into_iter().filter(|it| it.consistency != Weak) {
            let listing = compiler.compile(&form.alone(ordering)?.kernel(), chip)?;
            let mut found = Vec::from_iter(str::from_utf8(&listing)?.lines().filter_map(step));
            let mut expected = form.expected(ordering, sequence);
            // An atomic may be a loop of several accesses.
            for steps in [&mut found, &mut expected] {
                steps.dedup_by(|a, b| a == SHARED && b == SHARED);
            }
            if found != expected {
                return Err(format!("{form:?}, {ordering:?}: {found:?}, not {expected:?}").into());
            }
        }
    }
    Ok(())
}

const SHARED: &str = "a shared access";

/// What a line of the listing does for ordering.
fn step(line: &str) -> Option<String> {
    let (_, instruction) = line.split_once("*/")?;
    let opcode = instruction.split_whitespace().find(|it| !it.starts_with('@'))?;
    match opcode.split('.').next()? {
        "MEMBAR" | "ERRBAR" | "CGAERRBAR" | "CCTL" => Some(opcode.into()),
        "LDS" | "STS" | "ATOMS" => Some(SHARED.into()),
        _ => Some(opcode[opcode.find("STRONG")?..].into()),
    }
}

fn sequence(form: Form, Ordering { consistency, scope, .. }: Ordering) -> Vec<String> {
    let (fence_scope, access_scope) = match scope {
        MemoryScope::None | MemoryScope::Thread | MemoryScope::Warp | MemoryScope::Block => {
            ("CTA", "SM")
        }
        MemoryScope::Cluster | MemoryScope::Gpu => ("GPU", "GPU"),
        MemoryScope::System => ("SYS", "SYS"),
    };
    let (is_fence, is_wide) = (form.access == Access::Fence, fence_scope != "CTA");
    let acquires = matches!(consistency, Acquire | AcqRel | SeqCst) && form.access != Access::Store;
    let mut steps = Vec::new();
    if is_fence || matches!(consistency, Release | AcqRel | SeqCst) {
        steps.push(format!(
            "MEMBAR.{}.{fence_scope}",
            if consistency == SeqCst { "SC" } else { "ALL" }
        ));
        if is_wide {
            steps.extend(["ERRBAR", "CGAERRBAR"].map(String::from));
            steps.extend((is_fence || consistency == SeqCst).then(|| "CCTL.IVALL".into()));
        }
    }
    if !is_fence {
        steps.push(if form.space == Space::Shared {
            SHARED.into()
        } else {
            format!("STRONG.{access_scope}")
        });
        steps.extend((acquires && is_wide).then(|| "CCTL.IVALL".into()));
    }
    steps
}
