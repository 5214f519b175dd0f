//! Where each label is and where the branches to it are, which only spilling needs to know.

use crate::machine::{Instruction, Label};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// Positions in the code.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Target {
    pub(super) position: u32,
    pub(super) first_branch: u32,
    /// Just past the last branch back to it, and 0 if it heads no loop.
    pub(super) loop_end: u32,
}

pub(super) struct Labels<'w>(&'w [Target]);

impl<'w> Labels<'w> {
    pub(super) const PER_LABEL: usize = size_of::<Target>();

    pub(super) fn find(
        insts: &[impl Instruction],
        labels: usize,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let targets = arena.take(labels)?;
        targets.fill(Target { position: u32::MAX, first_branch: u32::MAX, loop_end: 0 });
        for (position, inst) in (0..).zip(insts) {
            let Some(label) = inst.named_label() else { continue };
            let target = &mut targets[label.index()];
            if inst.is_label() {
                target.position = position;
            } else {
                target.first_branch = target.first_branch.min(position);
                target.loop_end = if target.position < position { position + 1 } else { 0 };
            }
        }
        Ok(Self(targets))
    }

    pub(super) fn of(&self, label: Label) -> Target {
        self.0[label.index()]
    }

    pub(super) fn has_loops(&self) -> bool {
        self.0.iter().any(|target| target.loop_end != 0)
    }
}
