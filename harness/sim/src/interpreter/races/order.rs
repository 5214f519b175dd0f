//! Happens-before: what each thread knows, and how barriers and waits add to it.

use super::clock::Time;
use super::knowledge::{Agent, Horizon, Knowledge};
use super::record::{Manner, Record, Span};
use super::signals::Fences;
use crate::interpreter::action::Queue;
use crate::interpreter::code::Code;
use crate::interpreter::fault::Thread;
use crate::interpreter::geometry::Geometry;
use rustc_hash::FxHashMap;
use std::ops::Range;

const NEVER: Time = Time::MAX;

/// The part of happens-before that belongs to the whole launch.
pub(in crate::interpreter) struct Order<'a> {
    code: &'a Code,
    pub(super) geometry: Geometry,
    pub(super) now: Time,
    /// The scopes at which threads of this kernel can synchronise through memory.
    pub(super) scopes: Vec<Span>,
    /// The time after which none of a block's accesses can be heard of. A block that ended without
    /// giving any knowledge out has no entry.
    silent_after: FxHashMap<u32, Time>,
}

/// The part that belongs to a resident block.
#[derive(Debug, Default)]
pub(in crate::interpreter) struct BlockOrder {
    block: u32,
    /// When it last passed a barrier, and when each of its warps last met. All its threads know
    /// these, so a kernel that has nothing but barriers needs no clocks.
    barrier: Time,
    meetings: Vec<Time>,
    /// When it last gave knowledge out.
    spoke: Time,
    /// What all its threads knew after its last barrier, and what each knows now.
    common: Horizon,
    known: Vec<Knowledge>,
    /// The last join and its result. The next lane's is most often the same.
    last_join: [Knowledge; 3],
    pub(super) fences: Fences,
}

impl BlockOrder {
    /// Adds to what the thread at `position` knows.
    pub(in crate::interpreter) fn learn(&mut self, position: u32, news: &Knowledge) {
        let (known, [before, added, after]) =
            (&mut self.known[position as usize], &mut self.last_join);
        if !(known.is(before) && news.is(added)) {
            (*before, *added, *after) = (known.clone(), news.clone(), known.clone());
            after.join(news);
        }
        known.clone_from(after);
    }

    /// Adds to what all its threads know, as they leave a cluster's barrier.
    pub(in crate::interpreter) fn learn_together(&mut self, news: &Knowledge) {
        let mut known = self.known[0].clone();
        known.join(news);
        self.common = known.ordered.clone();
        self.known.fill(known);
    }

    fn known_to_any(&self, positions: Range<u32>) -> Knowledge {
        let (mut all, mut last) = (Knowledge::default(), &Knowledge::default());
        for known in &self.known[positions.start as usize..positions.end as usize] {
            if !known.is(last) {
                all.join(known);
                last = known;
            }
        }
        all
    }

    /// Gives each of the threads what any of them knows.
    fn pool(&mut self, positions: Range<u32>) -> Knowledge {
        let all = self.known_to_any(positions.clone());
        if !all.is_empty() {
            self.known[positions.start as usize..positions.end as usize].fill(all.clone());
        }
        all
    }
}

impl<'a> Order<'a> {
    pub(super) fn new(code: &'a Code, geometry: Geometry, scopes: Vec<Span>) -> Self {
        Self { code, geometry, now: 1, scopes, silent_after: FxHashMap::default() }
    }

    pub(in crate::interpreter) const fn now(&self) -> Time {
        self.now
    }

    /// Gives a time that is after every access so far, and after none to come.
    pub(in crate::interpreter) const fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub(super) fn start(&mut self, block: u32) -> BlockOrder {
        self.silent_after.insert(block, NEVER);
        let Geometry { threads, warp_size, .. } = self.geometry;
        BlockOrder {
            block,
            meetings: vec![0; threads.div_ceil(warp_size) as usize],
            known: vec![Knowledge::default(); threads as usize],
            ..BlockOrder::default()
        }
    }

    pub(in crate::interpreter) fn end(&mut self, own: &BlockOrder) {
        if own.spoke == 0 {
            self.silent_after.remove(&own.block);
        } else {
            self.silent_after.insert(own.block, own.spoke);
        }
    }

    /// Orders the accesses of the lanes of a full warp.
    pub(in crate::interpreter) fn meet(&mut self, own: &mut BlockOrder, lanes: Range<u32>) {
        own.meetings[self.warp_of(lanes.start) as usize] = self.tick();
        own.pool(lanes);
    }

    /// Orders the accesses of a block, and gives what its threads then know of other blocks and of
    /// asynchronous work. Threads that have returned are included: the barrier waited for them to.
    pub(in crate::interpreter) fn barrier(&mut self, own: &mut BlockOrder) -> Knowledge {
        own.barrier = self.tick();
        own.fences.pool();
        let known = own.pool(0..self.geometry.threads);
        own.common = known.ordered.clone();
        known
    }

    /// Likewise, and gives all that the block then hands to the rest of its cluster.
    pub(in crate::interpreter) fn cluster_arrival(&mut self, own: &mut BlockOrder) -> Knowledge {
        let mut known = self.barrier(own);
        known.ordered.extend(Agent::Block(own.block), own.barrier);
        own.spoke = self.now;
        known
    }

    /// All that happens before this point of any of a full warp's lanes. They learn nothing of each other.
    pub(in crate::interpreter) fn warp_arrival(
        &mut self,
        own: &BlockOrder,
        lanes: Range<u32>,
    ) -> Knowledge {
        let mut known = own.known_to_any(lanes.clone());
        known.ordered.extend(Agent::Block(own.block), own.barrier);
        known.ordered.extend(Agent::Warp(own.block, self.warp_of(lanes.start)), self.tick());
        known
    }

    /// All that happens before this point of a thread, in a form that means the same to any other.
    pub(in crate::interpreter) fn release(
        &mut self,
        own: &mut BlockOrder,
        position: u32,
    ) -> Knowledge {
        let (mut known, warp) = (own.known[position as usize].clone(), self.warp_of(position));
        known.ordered.extend(Agent::Block(own.block), own.barrier);
        known.ordered.extend(Agent::Warp(own.block, warp), own.meetings[warp as usize]);
        known.ordered.extend(Agent::Thread(own.block, position), self.speak(own));
        known
    }

    /// Ticks, for knowledge that is to leave the thread.
    pub(super) const fn speak(&mut self, own: &mut BlockOrder) -> Time {
        own.spoke = self.tick();
        own.spoke
    }

    pub(in crate::interpreter) fn async_fence(&mut self, own: &mut BlockOrder, position: u32) {
        own.known[position as usize].fenced = self.release(own, position).ordered;
    }

    /// Adds to `news` the end of the tensor load whose accesses were made since the last tick.
    pub(in crate::interpreter) fn end_load(&self, news: &mut Knowledge) {
        news.ordered.extend(Agent::Load(self.now), self.now + 1);
    }

    /// Whether what one full warp did at `time` happens before what another does now. Each goes by its
    /// first thread, and acts as one, so any of its lanes can speak for it.
    pub(in crate::interpreter) fn warp_has_heard(
        &self,
        own: &BlockOrder,
        ours: Thread,
        theirs: Thread,
        time: Time,
    ) -> bool {
        let lanes = |first: Thread| {
            (0..self.geometry.warp_size)
                .map(move |lane| Thread { position: first.position + lane, ..first })
        };
        lanes(ours).any(|thread| {
            let viewpoint = self.viewpoint(own, thread, Manner::Plain);
            lanes(theirs)
                .any(|other| viewpoint.follows(&Record::new(other, Manner::Plain, time), false))
        })
    }

    /// That of an access which `thread` makes or starts now.
    #[inline]
    pub(super) fn viewpoint<'v>(
        &'v self,
        own: &'v BlockOrder,
        thread: Thread,
        manner: Manner,
    ) -> Viewpoint<'v> {
        Viewpoint {
            barrier: own.barrier,
            common: &own.common,
            meeting: own.meetings[self.warp_of(thread.position) as usize],
            ..self.remote_viewpoint(&own.known[thread.position as usize], thread, manner)
        }
    }

    /// That of an access which arrives now, from a thread that [released](Self::release) `known`.
    #[inline]
    pub(super) fn remote_viewpoint<'v>(
        &'v self,
        known: &'v Knowledge,
        thread: Thread,
        manner: Manner,
    ) -> Viewpoint<'v> {
        let access = Record::new(thread, manner, self.now);
        Viewpoint { order: self, access, known, barrier: 0, common: &known.ordered, meeting: 0 }
    }

    #[inline]
    pub(super) const fn warp_of(&self, position: u32) -> u32 {
        position >> self.geometry.warp_size.trailing_zeros()
    }

    pub(super) fn distance(&self, a: &Record, b: &Record) -> Span {
        if a.block != b.block {
            let cluster = |it: &Record| self.geometry.first_of_cluster(it.block);
            let is_near = self.geometry.has_clusters() && cluster(a) == cluster(b);
            return if is_near { Span::Cluster } else { Span::Grid };
        }
        match [a, b].map(|it| u32::from(it.position)) {
            [a, b] if a == b => Span::Thread,
            [a, b] if self.warp_of(a) == self.warp_of(b) => Span::Warp,
            _ => Span::Block,
        }
    }

    /// Whether the two are of elements of one size, and so of the very same bytes.
    pub(super) fn have_one_size(&self, a: &Record, b: &Record) -> bool {
        let size = |it: &Record| {
            let array = self.code.instructions[it.pc as usize].action.array();
            array.map(|array| self.code.arrays[array.index()].item.elem().size())
        };
        a.pc == b.pc || size(a) == size(b)
    }

    /// Whether nothing to come can be ordered after it, since its block ended without telling of it.
    #[inline]
    pub(super) fn is_unheard_of(&self, record: &Record) -> bool {
        self.silent_after.get(&record.block).is_none_or(|time| record.time() > *time)
    }

    fn covers(&self, horizon: &Horizon, record: &Record) -> bool {
        let (Thread { block, position, .. }, time) = (record.thread(), record.time());
        let covers_queue = |queue| horizon.covers(Agent::Queue(block, position, queue), time);
        match record.manner {
            _ if horizon.is_empty() => false,
            Manner::Copying => covers_queue(Queue::Copies),
            Manner::Storing => covers_queue(Queue::Stores),
            Manner::Multiplying => covers_queue(Queue::Products),
            Manner::Loading => horizon.covers(Agent::Load(time), time),
            Manner::Plain | Manner::Ordered(_) => {
                horizon.covers(Agent::Block(block), time)
                    || horizon.covers(Agent::Warp(block, self.warp_of(position)), time)
                    || horizon.covers(Agent::Thread(block, position), time)
            }
        }
    }
}

/// An access that is being made, with all that happens before it.
pub(super) struct Viewpoint<'v> {
    pub(super) order: &'v Order<'v>,
    pub(super) access: Record,
    pub(super) known: &'v Knowledge,
    barrier: Time,
    common: &'v Horizon,
    meeting: Time,
}

impl Viewpoint<'_> {
    /// Whether it may rely on the earlier access being over and, if that `wrote`, on its value.
    #[inline]
    pub(super) fn follows(&self, earlier: &Record, wrote: bool) -> bool {
        let needs_publishing = wrote && !earlier.manner.is_by_proxy();
        if needs_publishing && self.access.manner.is_by_proxy() {
            return self.order.covers(&self.known.fenced, earlier);
        }
        self.happens_after(earlier)
            || !needs_publishing && self.order.covers(&self.known.over, earlier)
    }

    #[inline]
    pub(super) fn happens_after(&self, earlier: &Record) -> bool {
        self.is_by_a_neighbour(earlier) && self.follows_a_neighbour(earlier)
            || self.order.covers(&self.known.ordered, earlier)
    }

    /// Whether every thread of its block follows the earlier access, whichever thread of that one's
    /// block made it.
    #[inline]
    pub(super) fn follows_its_block(&self, earlier: &Record, wrote: bool) -> bool {
        let (block, time) = (earlier.block, earlier.time());
        self.phase(wrote).is_some()
            && earlier.manner.is_synchronous()
            && (block == self.access.block && time < self.barrier
                || self.common.covers(Agent::Block(block), time))
    }

    /// Its block and that block's last barrier, which decide what it [follows as a
    /// block](Self::follows_its_block); `None` if that is nothing.
    #[inline]
    pub(super) fn phase(&self, wrote: bool) -> Option<(u32, Time)> {
        let is_enough = self.barrier > 0 && !(wrote && self.access.manner.is_by_proxy());
        is_enough.then_some((self.access.block, self.barrier))
    }

    #[inline]
    fn is_by_a_neighbour(&self, earlier: &Record) -> bool {
        earlier.block == self.access.block && earlier.manner.is_synchronous()
    }

    #[inline]
    fn follows_a_neighbour(&self, earlier: &Record) -> bool {
        let warp = |it: &Record| self.order.warp_of(it.position.into());
        earlier.time() < self.barrier
            || earlier.position == self.access.position
            || earlier.time() < self.meeting && warp(earlier) == warp(&self.access)
    }

    /// Whether the two are indivisible to each other, so that they need no order. PTX calls that
    /// morally strong.
    #[inline]
    pub(super) fn is_atomic_with(&self, other: &Record) -> bool {
        let scope = self.access.manner.scope().min(other.manner.scope());
        scope.is_some_and(|scope| {
            self.order.distance(&self.access, other) <= scope
                && self.order.have_one_size(&self.access, other)
        })
    }
}
