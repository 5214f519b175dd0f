//! What passes between the blocks of a cluster. Blocks go by their linear position.

use super::fault::{Cause, Fault};
use super::mbarrier::Message;
use std::collections::HashMap;

/// The count of a block that has ended, which holds no barrier up.
const ENDED: u64 = u64::MAX;

#[derive(Debug, Default)]
pub(super) struct Clusters {
    /// How many cluster barriers each block has come to.
    barriers: HashMap<u32, u64>,
    /// What each block gets at its next turn.
    mail: HashMap<u32, Vec<Message>>,
}

impl Clusters {
    pub(super) fn send(&mut self, block: u32, message: Message) -> Result<(), Fault> {
        if self.barriers.get(&block) == Some(&ENDED) {
            return Err(message.sender.fault(Cause::Rule("the other block has already ended")));
        }
        self.mail.entry(block).or_default().push(message);
        Ok(())
    }

    pub(super) fn collect(&mut self, block: u32) -> Vec<Message> {
        self.mail.remove(&block).unwrap_or_default()
    }

    /// Notes that `block` is at its barrier number `count`, and says whether all `members` have come.
    pub(super) fn meet(&mut self, block: u32, count: u64, members: &[u32]) -> bool {
        self.barriers.insert(block, count);
        members.iter().all(|member| self.barriers.get(member).is_some_and(|it| *it >= count))
    }

    pub(super) fn end(&mut self, block: u32) {
        self.barriers.insert(block, ENDED);
    }
}
