//! Writes the launch's log. No access to it can race, since each entry is one thread's.

use super::{Executor, Step};
use crate::from_image;
use crate::interpreter::action::LogAction;
use crate::interpreter::fault::{Cause, Fault};
use scopegen::log::Section;

/// Stands for the entry of a thread that writes none.
const NO_ENTRY: u64 = 0;

impl Executor<'_, '_> {
    pub(super) fn log_operation(&mut self, step: Step<'_>, action: LogAction) -> Result<(), Fault> {
        let ([first, value, ..], site) = (step.instruction.operands, step.instruction.site);
        // The block then runs on with zeros that the kernel never had.
        if self.machine.held_fault.is_some() {
            return Ok(());
        }
        for lane in step.lanes {
            let undefined = |poison| self.fault(step, lane, Cause::PoisonInBranch(poison));
            match (action, self.read(first, lane).map_err(undefined)?) {
                (LogAction::Claim { size }, is_due) => {
                    let entry = (is_due != 0).then(|| self.claim(Section::of(site.op), size));
                    self.write(step, lane, Ok(entry.unwrap_or(NO_ENTRY)));
                }
                (_, NO_ENTRY) => {}
                (LogAction::Fill { offset, size }, entry) => {
                    let undefined = |poison| self.fault(step, lane, Cause::PoisonPrinted(poison));
                    let bits = self.read(value, lane).map_err(undefined)?;
                    self.set_in_log(entry + u64::from(offset), size, bits);
                }
                (LogAction::Seal { size }, entry) => {
                    let [x, y, z] = self.machine.geometry.block_coordinates(self.block);
                    let heading = [site.index, size, self.warp.first_thread + lane, x, y, z];
                    for (offset, word) in (entry..).step_by(4).zip(heading) {
                        self.set_in_log(offset, 4, word.into());
                    }
                }
            }
        }
        Ok(())
    }

    fn claim(&mut self, section: Section, size: u32) -> u64 {
        let entry = u64::from(section.start) + self.count_in_log(section.claimed, size);
        let end = section.end.map_or_else(|| self.count_in_log(Section::LOG_SIZE, 0), u64::from);
        if entry + u64::from(Section::MARGIN) < end {
            return entry;
        }
        self.count_in_log(section.dropped, 1);
        NO_ENTRY
    }

    /// Adds to a number in the header, and gives what it was.
    fn count_in_log(&mut self, offset: u32, step: u32) -> u64 {
        let old = from_image(self.log_bytes(offset.into(), 8));
        self.set_in_log(offset.into(), 8, old + u64::from(step));
        old
    }

    fn set_in_log(&mut self, offset: u64, size: u32, bits: u64) {
        self.log_bytes(offset, size).copy_from_slice(&bits.to_le_bytes()[..size as usize]);
    }

    fn log_bytes(&mut self, offset: u64, size: u32) -> &mut [u8] {
        let log = self.machine.arguments.log.expect("a kernel that prints has a log");
        &mut self.machine.allocations[log.allocation][log.byte + offset as usize..][..size as usize]
    }
}
