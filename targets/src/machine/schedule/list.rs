//! Issues a passage's instructions one at a time, on a clock that ticks once for each.
//!
//! Of those whose sources are ready it takes the first that leads to a load, or else the first. If
//! there is none, the clock moves on.
//!
//! An instruction is early until all that were written before it have been issued. The registers in
//! use are at most those of the code as written plus the results of early instructions, so bounding
//! those keeps the budget without tracking any lives. A machine may ask for what early instructions free to
//! be counted too, and for a lower limit on those that lead to no load. Only the next few loads then count, or
//! the first steps towards many would take the registers that the nearest need. The room is then what the code
//! leaves free as far as those loads.

use super::graph::{Graph, Node};
use super::set::{Set, WORD, lowest};
use super::tally::Tally;
use crate::machine::{Class, Machine, PerClass};
use core::ops::Range;

/// How many words of each set are looked at, from that of the oldest instruction.
const WINDOW: usize = 3;
/// The most registers of a class that early loads leave free.
const RESERVE: i32 = 12;
/// What an estimate of the registers in use may be short by, away from the passage's peak.
const MARGIN: u32 = 12;
/// How many loads are worked towards at once, where they are limited.
const LOADS_IN_SIGHT: u32 = 4;
/// One in so many instructions is a [paced](Machine::is_paced) one, if any is ready.
const PACE: u32 = 7;

/// Fills `scheduled` with the instructions of `original`, whose graph has at most `WORDS` words of nodes.
/// `room_beside` gives what early instructions may add to the registers that are in use.
#[inline(never)]
pub(super) fn issue<M: Machine, const WORDS: usize>(
    graph: &mut Graph<'_, M>,
    room_beside: impl Fn(PerClass) -> PerClass,
    original: &[M::Inst],
    scheduled: &mut [M::Inst],
    moves: &mut [i16],
) {
    let (nodes, edges) = (&mut graph.nodes[..graph.len], &*graph.edges);
    let mut queue = Queue::<WORDS> {
        unblocked: Set::EMPTY,
        stalled: Set::EMPTY,
        urgent: Set::EMPTY,
        paced: Set::EMPTY,
        next_beat: u32::MAX,
        takes: [Set::EMPTY; Class::MOST],
        clock: 0,
        wake: u32::MAX,
    };
    for (index, node) in nodes.iter().enumerate() {
        queue.describe(index, node, M::CLASSES);
    }
    let has_horizon = M::MOST_ADDED_BY_ARITHMETIC.is_some();
    let mut horizon =
        queue.look_ahead(nodes, 0, if has_horizon { LOADS_IN_SIGHT } else { u32::MAX });

    let for_arithmetic = M::MOST_ADDED_BY_ARITHMETIC.map(|it| it.map(u32::cast_signed));
    let in_use = |nodes: &[Node], ends: [usize; 2]| {
        let position = |node: usize| nodes.get(node).map_or(original.len(), |it| it.first.into());
        let [start, end] = ends.map(|node| graph.endings.passage_start as usize + position(node));
        graph.endings.peak(start..end)
    };
    let peak = in_use(nodes, [0, nodes.len()]);
    let limits = |at_hand: PerClass| {
        let room =
            room_beside(core::array::from_fn(|class| peak[class].min(at_hand[class] + MARGIN)))
                .map(u32::cast_signed);
        // Loads leave the last registers to arithmetic, which needs some to fill its own delays.
        let for_loads = room
            .map(|room| room - if for_arithmetic.is_some() { 0 } else { RESERVE.min(room / 4) });
        let ample = core::array::from_fn(|class| room[class].min(for_loads[class] + 1));
        [ample, room, for_loads.map(|it| it + 1)].map(Tally::of)
    };
    let [mut ample, mut room, mut for_loads] = limits(peak);
    let has_troughs = has_horizon && peak.iter().any(|it| *it > 2 * MARGIN);
    if has_troughs {
        [ample, room, for_loads] = limits(in_use(nodes, [0, horizon]));
    }
    let for_idle = for_arithmetic.map(Tally::of);
    let (mut position, mut oldest) = (0, 0);
    // What the early instructions take, and those of them that lead to no load.
    let (mut early, mut idle) = (Tally::ZERO, Tally::ZERO);
    let share = |node: &Node| {
        let takes = Tally::of(node.takes.map(i32::from));
        (takes, if has_horizon && node.marks & Node::URGENT == 0 { takes } else { Tally::ZERO })
    };
    while oldest < nodes.len() {
        let first_word = oldest / WORD % WORDS;
        let window = first_word..WORDS.min(first_word + WINDOW);
        let only_loads = for_idle.map_or(0, |most| idle.reaches(most, M::CLASSES));
        let choice = if early.reaches(ample, M::CLASSES) | only_loads == 0 {
            queue.choose(nodes, window, oldest, [0; 2], true)
        } else {
            let favours_loads = has_horizon || early.reaches(for_loads, M::CLASSES) == 0;
            queue.choose(
                nodes,
                window,
                oldest,
                [early.reaches(room, M::CLASSES), only_loads],
                favours_loads,
            )
        };
        // Only a group can block the oldest.
        let Some(chosen) =
            choice.or_else(|| lowest(first_word..WORDS, |word| queue.unblocked.0[word]))
        else {
            return;
        };
        queue.unblocked.remove(chosen);
        if has_horizon && chosen >= horizon {
            nodes[chosen].marks = 0;
        } else if has_horizon && nodes[chosen].marks & Node::LOADS != 0 {
            horizon = queue.look_ahead(nodes, horizon, 1);
            if has_troughs {
                [ample, room, for_loads] = limits(in_use(nodes, [oldest, horizon]));
            }
        }
        let node = &mut nodes[chosen];
        node.marks |= Node::ISSUED;
        let (first, len) = (usize::from(node.first), usize::from(node.len));
        let distance = first as i16 - position as i16;
        (scheduled[position], moves[position]) = (original[first], distance);
        if len > 1 {
            scheduled[position..][..len].copy_from_slice(&original[first..][..len]);
            moves[position..][..len].fill(distance);
        }
        position += len;
        let (takes, idles) = share(node);
        (early, idle) = (early + takes, idle + idles);
        let (now, mut next) = (queue.clock, node.first_out);
        queue.clock += node.duration();

        while let Some(edge) = edges.get(next as usize) {
            let follower = &mut nodes[usize::from(edge.to)];
            follower.ready = follower.ready.max(now + u32::from(edge.latency));
            follower.blockers -= 1;
            if follower.blockers == 0 {
                queue.unblock(edge.to.into(), follower);
            }
            next = edge.next_out;
        }
        while let Some(passed) = nodes.get(oldest).filter(|it| it.marks & Node::ISSUED != 0) {
            let (takes, idles) = share(passed);
            (early, idle) = (early - takes, idle - idles);
            oldest += 1;
            if WORDS > WINDOW && oldest % WORD == 0 {
                // The window has moved.
                queue.wake = 0;
            }
        }
    }
}

struct Queue<const WORDS: usize> {
    /// What nothing blocks, and what has to wait for a result.
    unblocked: Set<WORDS>,
    stalled: Set<WORDS>,
    urgent: Set<WORDS>,
    paced: Set<WORDS>,
    /// When one of those goes first, or never if there is none.
    next_beat: u32,
    /// What takes registers of each class.
    takes: [Set<WORDS>; Class::MOST],
    clock: u32,
    /// When the first of the stalled in the window is ready, or earlier.
    wake: u32,
}

impl<const WORDS: usize> Queue<WORDS> {
    #[inline(always)]
    fn describe(&mut self, index: usize, node: &Node, classes: usize) {
        let (word, bit) = (index / WORD % WORDS, 1 << (index % WORD));
        let when = |condition| if condition { bit } else { 0 };
        self.unblocked.0[word] |= when(node.blockers == 0);
        if node.marks & Node::PACED != 0 {
            (self.paced.0[word], self.next_beat) = (self.paced.0[word] | bit, 0);
        }
        (0..classes).for_each(|class| self.takes[class].0[word] |= when(node.takes[class] > 0));
    }

    /// Takes note of what is urgent from the node at `horizon` on, as far as so many `loads`. Gives the next.
    #[inline(always)]
    fn look_ahead(&mut self, nodes: &[Node], mut horizon: usize, mut loads: u32) -> usize {
        while let Some(node) = nodes.get(horizon).filter(|_| loads > 0) {
            self.urgent.0[horizon / WORD % WORDS] |=
                u64::from(node.marks & Node::URGENT != 0) << (horizon % WORD);
            (horizon, loads) = (horizon + 1, loads - u32::from(node.marks & Node::LOADS != 0));
        }
        horizon
    }

    #[inline(always)]
    fn unblock(&mut self, index: usize, node: &Node) {
        self.unblocked.insert(index);
        if node.ready > self.clock {
            self.stalled.insert(index);
            self.wake = self.wake.min(node.ready);
        }
    }

    /// `limits` tell for each class whether only the oldest may take registers, and whether only it and
    /// what leads to a load.
    #[inline(always)]
    fn choose(
        &mut self,
        nodes: &[Node],
        window: Range<usize>,
        oldest: usize,
        limits: [u64; 2],
        favours_loads: bool,
    ) -> Option<usize> {
        let [for_all, for_idle] = limits.map(Tally::masks);
        loop {
            if self.wake <= self.clock {
                self.wake_up(nodes, window.clone());
            }
            let ready = |word: usize| {
                let barred = (0..Class::MOST).fold(0, |barred, class| {
                    barred
                        | self.takes[class].0[word]
                            & (for_all[class] | for_idle[class] & !self.urgent.0[word])
                });
                let exempt = u64::from(word == window.start) << (oldest % WORD);
                self.unblocked.0[word] & !self.stalled.0[word] & (!barred | exempt)
            };
            if self.next_beat <= self.clock
                && let Some(paced) = lowest(window.clone(), |word| ready(word) & self.paced.0[word])
            {
                self.next_beat = self.clock + PACE;
                return Some(paced);
            }
            let load = || lowest(window.clone(), |word| ready(word) & self.urgent.0[word]);
            let chosen =
                favours_loads.then(load).flatten().or_else(|| lowest(window.clone(), ready));
            if chosen.is_some() || self.wake == u32::MAX {
                return chosen;
            }
            self.clock = self.wake;
        }
    }

    #[inline(always)]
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
