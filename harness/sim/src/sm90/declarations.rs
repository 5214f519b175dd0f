//! What a cubin must declare for Hopper's own instructions.
//!
//! Nobody knows which of these the driver can do without, so those that ptxas always writes are
//! required, but for its lists of instructions.

use super::attributes::{self, Attributes};
use super::hopper::{Hopper, MbarrierUse};
use super::inst::{Action, Inst};

/// What the cubin says beside its kernel's attributes.
#[derive(Clone, Copy)]
pub(super) struct Container {
    pub(super) is_for_sm_90a: bool,
    /// Those that a thread starts with.
    pub(super) registers: u32,
}

pub(super) fn check(code: &[Inst], own: &Attributes, container: Container) -> Result<(), String> {
    for (at, inst) in code.iter().enumerate() {
        if let Action::Hopper(instruction) = &inst.action
            && let Some(missing) = missing(instruction, own, container)
        {
            return Err(format!("{} needs {missing}", super::check::describe(code, at)));
        }
    }
    Ok(())
}

fn missing(instruction: &Hopper, own: &Attributes, container: Container) -> Option<&'static str> {
    let lacks = |id| own.all(id).next().is_none();
    let Container { is_for_sm_90a, registers } = container;
    let reallocates = matches!(instruction, Hopper::Shrink { .. } | Hopper::Grow { .. });
    Some(match instruction {
        Hopper::Mbarrier(_, MbarrierUse::Init { .. }) if lacks(attributes::MBARRIERS) => {
            "attribute 0x38, the count of mbarriers"
        }
        Hopper::ClusterArrive
            if !lacks(attributes::CLUSTER_SIZE) && lacks(attributes::EXPLICIT_CLUSTER) =>
        {
            "attribute 0x3e, which makes every launch one of clusters"
        }
        _ if !is_for_sm_90a && instruction.is_for_groups() => "a cubin for sm_90a",
        _ if reallocates
            && own.get(attributes::MOST_REGISTERS).is_none_or(|[it]| it < registers) =>
        {
            "attribute 0x1b to be at least the registers that a thread starts with"
        }
        _ if reallocates && !registers.is_multiple_of(8) => {
            "a thread to start with a multiple of 8 registers"
        }
        _ => return None,
    })
}
