//! A warp's asynchronous work of one kind, which ends a group at a time.

use std::collections::VecDeque;

pub(super) struct Queue<T> {
    /// What has started since the last commit.
    open: Vec<T>,
    /// Oldest first, each with the scoreboard that it holds.
    groups: VecDeque<(u8, Vec<T>)>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { open: Vec::new(), groups: VecDeque::new() }
    }
}

impl<T> Queue<T> {
    pub(super) fn start(&mut self, work: T) {
        self.open.push(work);
    }

    pub(super) fn commit(&mut self, board: u8) {
        self.groups.push_back((board, std::mem::take(&mut self.open)));
    }

    pub(super) fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.open.is_empty() || self.groups.iter().any(|group| !group.1.is_empty())
    }

    /// How many groups end when all but the last `left` that hold these scoreboards do.
    fn due(&self, boards: u8, left: usize) -> usize {
        let holders = self.groups.iter().enumerate().filter(|(_, group)| group.0 & boards != 0);
        holders.rev().nth(left).map_or(0, |(last, _)| last + 1)
    }

    /// The last of what `finish` would give.
    pub(super) fn last_due(&self, boards: u8, left: usize) -> Option<&T> {
        self.groups.range(..self.due(boards, left)).flat_map(|group| &group.1).next_back()
    }

    pub(super) fn finish(&mut self, boards: u8, left: usize) -> Vec<T> {
        self.groups.drain(..self.due(boards, left)).flat_map(|group| group.1).collect()
    }
}
