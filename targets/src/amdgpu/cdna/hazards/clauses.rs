//! Keeps runs of memory instructions repeatable.
//!
//! With XNACK, a page fault replays a whole run of scalar or of vector memory instructions. Our code
//! objects accept either setting, so no run may overwrite what it reads, or store after it loads.

use crate::amdgpu::machine::{Encoding, Inst, Op, RegisterSet, Traits};

#[derive(Default)]
struct Clause {
    is_scalar: bool,
    /// Of the file that its results go to.
    read: RegisterSet,
    written: RegisterSet,
}

impl Clause {
    fn of(inst: &Inst) -> Self {
        let mut clause = Self { is_scalar: is_scalar(inst), ..Self::default() };
        clause.add(inst);
        clause
    }

    fn add(&mut self, inst: &Inst) {
        let sources = inst.uses.iter().filter(|source| self.is_scalar || source.is_vgpr());
        sources.for_each(|source| self.read.insert(*source));
        self.written.insert(inst.defs[0]);
    }

    /// Adds `inst`, and tells whether the clause can still be replayed.
    fn admits(&mut self, inst: &Inst) -> bool {
        let has_results = !self.written.is_empty();
        self.add(inst);
        !has_results || !(inst.row().has(Traits::STORES) || self.written.intersects(&self.read))
    }
}

fn is_scalar(inst: &Inst) -> bool {
    inst.row().encoding == Encoding::Smem
}

/// Any other instruction ends a run, so one wait state of padding does.
pub(super) fn break_unrepeatable(insts: &[Inst], padding: &mut [u8]) {
    let mut open: Option<Clause> = None;
    for (inst, padding) in insts.iter().zip(padding) {
        match inst.row().encoding {
            Encoding::Smem | Encoding::Global | Encoding::Scratch | Encoding::Cache => {}
            _ if inst.op == Op::LABEL => continue,
            _ => {
                open = None;
                continue;
            }
        }
        if let Some(clause) = &mut open
            && *padding == 0
            && clause.is_scalar == is_scalar(inst)
        {
            if clause.admits(inst) {
                continue;
            }
            *padding = 1;
        }
        open = Some(Clause::of(inst));
    }
}
