//! Memory as the asynchronous units see it.

use super::Turn;
use crate::fault::Cause;
use crate::sm90::hopper::Fence;
use crate::sm90::inst::Space;
use crate::sm90::proxy::Write;
use crate::sm90::shared::Claim;
use crate::value::Word;

impl Turn<'_, '_, '_> {
    pub(super) fn fence(&mut self, fence: Fence) {
        if self.machine.function.uses_proxy {
            self.machine.proxy.fence(self.warp.serial, fence);
        }
    }

    /// Remembers an ordinary write, at an address that is in range.
    pub(super) fn note_write(&mut self, space: Space, address: u64, bytes: u32) {
        let write = self.machine.proxy.write(self.warp.serial, space);
        for word in address / 4..(address + u64::from(bytes)).div_ceil(4) {
            match space {
                Space::Global => _ = self.machine.global_writes.insert(4 * word, write),
                Space::Shared => self.shared.writes[word as usize] = Some(write),
                Space::Private => {}
            }
        }
    }

    pub(super) fn require_fenced(&self, write: Option<Write>, space: Space) -> Result<(), Cause> {
        if write.is_none_or(|write| self.machine.proxy.sees(write, space)) {
            return Ok(());
        }
        let memory = if space == Space::Global { "global" } else { "shared" };
        Err(Cause::Invalid(format!(
            "touches {memory} memory whose writer has run no proxy fence for it since"
        )))
    }

    /// Reads a word of shared memory that nothing may write until the addresses in `held` are released.
    pub(super) fn borrow(&mut self, address: u32, held: &mut Vec<u32>) -> Result<Word, Cause> {
        self.check_shared(address, 4).map_err(Cause::Unmapped)?;
        self.require_fenced(self.shared.writes[address as usize / 4], Space::Shared)?;
        let word = self.shared.cells.read(address.into(), 4);
        if self.note(word).undefined != 0 {
            self.warp.has_read_early = self.shared.claims[address as usize / 4] == Claim::Target;
        }
        if self.shared.hold(address) {
            held.push(address);
        }
        Ok(word)
    }
}
