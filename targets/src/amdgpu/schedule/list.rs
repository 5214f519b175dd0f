//! Issues a region's instructions one at a time, on a clock that ticks once for each.
//!
//! Of those whose sources are ready it takes the first that leads to a load, or else the first. If
//! there is none, the clock moves on.
//!
//! An instruction is early until all that were written before it have been issued. The registers in
//! use are at most those of the code as written plus the results of early instructions, so bounding
//! those keeps the budget without tracking any lives.

use super::graph::{Graph, Node};
use super::set::{Set, WORD, lowest};
use crate::amdgpu::allocate::Budget;
use core::ops::Range;

/// How many words of each set are looked at, from that of the oldest instruction.
const WINDOW: usize = 3;

pub(super) struct Queue {
    /// What nothing blocks, and of that, what has to wait for a result.
    unblocked: Set,
    stalled: Set,
    /// These three hold for what is unblocked.
    urgent: Set,
    takes_sgprs: Set,
    takes_vgprs: Set,
    clock: u32,
    /// When the first of the stalled in the window is ready, or earlier.
    wake: u32,
}

impl Queue {
    pub(super) const fn new() -> Self {
        Self {
            unblocked: Set::EMPTY,
            stalled: Set::EMPTY,
            urgent: Set::EMPTY,
            takes_sgprs: Set::EMPTY,
            takes_vgprs: Set::EMPTY,
            clock: 0,
            wake: 0,
        }
    }

    /// Calls `issue` with each position and the node that goes there.
    #[inline]
    pub(super) fn issue_all(
        &mut self,
        graph: &mut Graph<'_>,
        room: Budget,
        mut issue: impl FnMut(usize, usize),
    ) {
        let (nodes, words) = (&mut graph.nodes[..graph.len], graph.len.div_ceil(WORD));
        (self.clock, self.wake) = (0, u32::MAX);
        for set in
            [&mut self.stalled, &mut self.urgent, &mut self.takes_sgprs, &mut self.takes_vgprs]
        {
            set.0[..words].fill(0);
        }
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.blockers == 0) {
            self.unblock(index, node);
        }

        let (mut oldest, mut early) = (0, Budget { sgprs: 0, vgprs: 0 });
        for position in 0..nodes.len() {
            let window = oldest / WORD..words.min(oldest / WORD + WINDOW);
            let is_full = [early.sgprs >= room.sgprs, early.vgprs >= room.vgprs];
            // Only a group can block the oldest.
            let Some(chosen) = self
                .choose(nodes, window.clone(), oldest, is_full)
                .or_else(|| lowest(window.start..words, |word| self.unblocked.0[word]))
            else {
                return;
            };
            issue(position, chosen);
            self.unblocked.remove(chosen);
            self.stalled.remove(chosen);
            nodes[chosen].marks |= Node::ISSUED;
            let node = nodes[chosen];
            let now = self.clock.max(node.ready);
            self.clock = now + node.duration();

            let mut next = node.first_out;
            while let Some(edge) = graph.edges.get(next as usize) {
                let follower = &mut nodes[usize::from(edge.to)];
                follower.ready = follower.ready.max(now + u32::from(edge.latency));
                follower.blockers -= 1;
                if follower.blockers == 0 {
                    self.unblock(edge.to.into(), follower);
                }
                next = edge.next_out;
            }

            early.sgprs += u32::from(node.sgprs);
            early.vgprs += u32::from(node.vgprs);
            while let Some(passed) = nodes.get(oldest).filter(|it| it.marks & Node::ISSUED != 0) {
                early.sgprs -= u32::from(passed.sgprs);
                early.vgprs -= u32::from(passed.vgprs);
                oldest += 1;
                if oldest % WORD == 0 {
                    // The window has moved.
                    self.wake = 0;
                }
            }
        }
    }

    #[inline(always)]
    fn unblock(&mut self, index: usize, node: &Node) {
        let (word, bit) = (index / WORD % self.unblocked.0.len(), index % WORD);
        self.unblocked.insert(index);
        self.urgent.0[word] |= u64::from(node.marks & Node::URGENT != 0) << bit;
        self.takes_sgprs.0[word] |= u64::from(node.sgprs != 0) << bit;
        self.takes_vgprs.0[word] |= u64::from(node.vgprs != 0) << bit;
        if node.ready > self.clock {
            self.stalled.insert(index);
            self.wake = self.wake.min(node.ready);
        }
    }

    /// `is_full` tells for each file whether only the oldest may take registers.
    #[inline(always)]
    fn choose(
        &mut self,
        nodes: &[Node],
        window: Range<usize>,
        oldest: usize,
        is_full: [bool; 2],
    ) -> Option<usize> {
        let [no_sgprs, no_vgprs] = is_full.map(|is_full| if is_full { u64::MAX } else { 0 });
        loop {
            if self.wake <= self.clock {
                self.wake_up(nodes, window.clone());
            }
            let ready = |word: usize| {
                let barred =
                    self.takes_sgprs.0[word] & no_sgprs | self.takes_vgprs.0[word] & no_vgprs;
                let exempt = u64::from(word == window.start) << (oldest % WORD);
                self.unblocked.0[word] & !self.stalled.0[word] & (!barred | exempt)
            };
            let chosen = lowest(window.clone(), |word| ready(word) & self.urgent.0[word])
                .or_else(|| lowest(window.clone(), ready));
            if chosen.is_some() || self.wake == u32::MAX {
                return chosen;
            }
            self.clock = self.wake;
        }
    }

    fn wake_up(&mut self, nodes: &[Node], window: Range<usize>) {
        self.wake = u32::MAX;
        for word in window {
            let mut bits = self.stalled.0[word];
            while bits != 0 {
                let index = word * WORD + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                match nodes[index].ready {
                    ready if ready <= self.clock => self.stalled.remove(index),
                    ready => self.wake = self.wake.min(ready),
                }
            }
        }
    }
}
