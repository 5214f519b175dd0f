//! The code of the [plain](crate::compile::Effort::Plain) effort, which takes no workspace of its own.
//!
//! It is unfolded as it is walked, and each instruction waits until the one before it is done.

use super::description::Nvidia;
use super::frame::Frame;
use super::hazards::{Control, FOR_COPIES};
use super::isa::{Inst, Op, Traits, Unit};
use super::subroutines::Subroutines;
use super::timing;
use super::write::Steps;
use crate::machine::allocate::Folding;
use scopegen_core::Error;

/// The most instructions for each unit of weight. The worst is a comparison of upper words, which fetches
/// two of them and two predicates, and stores a predicate.
pub(super) const GROWTH: usize = 9;

/// The scoreboards for results and for sources.
const WRITING: u8 = FOR_COPIES + 1;
const READING: u8 = FOR_COPIES + 2;

pub(super) struct Cautious<'a> {
    pub(super) chip: Nvidia,
    pub(super) folded: &'a [Inst],
    pub(super) folding: Folding,
    pub(super) frame: &'a Frame,
    pub(super) subroutines: Subroutines,
}

fn control(inst: &Inst) -> Control {
    let row = inst.row();
    let mut control =
        Control { waits: 1 << WRITING | 1 << READING, ..Control::stalling(row.stall) };
    match (inst.op, row.unit) {
        (Op::LDGDEPBAR, _) => control.until_written = FOR_COPIES,
        (Op::UTMACMDFLUSH, _) => control.until_read = FOR_COPIES,
        _ if row.has(Traits::HOLDS_AS_READER) => control.until_read = READING,
        _ if row.has(Traits::HOLDS_AS_WRITER) => control.until_written = WRITING,
        (Op::BSSY, _) => control.stall = timing::occupancy(inst) as u8,
        (_, Unit::Branch | Unit::Pseudo) => {}
        (_, unit) if unit.is_variable() => {
            control.stall = timing::BEFORE_CACHE_CONTROL;
            // Once the result is there, the sources have been read.
            if inst.defs[0].is_register() {
                control.until_written = WRITING;
            } else if inst.uses.iter().any(|it| it.is_register()) {
                control.until_read = READING;
            }
        }
        _ => control.stall = timing::settled(inst) as u8,
    }
    control
}

impl Steps for Cautious<'_> {
    fn each(&self, mut visit: impl FnMut(&Inst, Control)) -> Result<(), Error> {
        let mut step = |inst: Inst| visit(&inst, control(&inst));
        self.frame.prologue().into_iter().flatten().for_each(&mut step);
        self.folding.unfold(self.chip, self.frame, self.folded, |mut inst| {
            self.subroutines.relocate(&mut inst);
            step(inst);
        })?;
        self.subroutines.each(&mut step);
        Ok(())
    }
}
