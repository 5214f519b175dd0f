//! What passes between the blocks of a cluster. Blocks go by their linear position.

use super::fault::{Cause, Fault};
use super::mbarrier::Message;
use super::races::Knowledge;
use std::collections::HashMap;

/// The count of a block that has ended, which holds no barrier up.
const ENDED: u64 = u64::MAX;

#[derive(Debug, Default)]
pub(super) struct Clusters {
    /// How many cluster barriers each block has come to.
    barriers: HashMap<u32, u64>,
    /// By a cluster's first block, what its blocks brought to the even and to the odd barriers. One
    /// may come to the next before another has left this.
    brought: HashMap<u32, [Knowledge; 2]>,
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

    /// Notes that `block` is at its barrier number `count`, and what it `brings` if it has just come.
    /// Once all `members` have, gives what they brought.
    pub(super) fn meet(
        &mut self,
        block: u32,
        count: u64,
        members: &[u32],
        brings: impl FnOnce() -> Knowledge,
    ) -> Option<Knowledge> {
        let brought = &mut self.brought.entry(members[0]).or_default()[count as usize % 2];
        if self.barriers.insert(block, count) != Some(count) {
            brought.join(&brings());
        }
        let has_come = |member| self.barriers.get(member).is_some_and(|it| *it >= count);
        members.iter().all(has_come).then(|| brought.clone())
    }

    pub(super) fn end(&mut self, block: u32, members: &[u32]) {
        self.barriers.insert(block, ENDED);
        if members.iter().all(|member| self.barriers.get(member) == Some(&ENDED)) {
            self.brought.remove(&members[0]);
            members.iter().for_each(|member| _ = self.barriers.remove(member));
        }
    }
}
