//! Synchronisation through memory: releases, acquires and fences.
//!
//! Two threads synchronise if their distance is within the scope of every operation involved. So
//! what is released is kept once for each scope that it may be acquired at, under the warp, block or
//! cluster that the releasing thread is in.

use super::knowledge::{Agent, Knowledge, Place};
use super::order::{BlockOrder, Order};
use super::record::Span;
use crate::interpreter::action::Action;
use crate::interpreter::code::{Code, Source};
use crate::interpreter::fault::Thread;
use rustc_hash::{FxHashMap, FxHashSet};
use scopegen::Consistency::{AcqRel, Acquire, Release, SeqCst, Weak};
use scopegen::memory::Ordering;
use std::collections::BTreeSet;

type PerScope = [Knowledge; Span::COUNT];

const fn acquires(ordering: Ordering) -> bool {
    matches!(ordering.consistency, Acquire | AcqRel | SeqCst)
}

const fn releases(ordering: Ordering) -> bool {
    matches!(ordering.consistency, Release | AcqRel | SeqCst)
}

/// The scopes of the kernel's orderings; none if nothing acquires.
pub(super) fn scopes(code: &Code) -> Vec<Span> {
    let orderings = code.instructions.iter().filter_map(|instruction| match instruction.action {
        Action::Load(it) | Action::Store(it) | Action::Atomic(_, it) => Some(it.ordering),
        Action::Fence(ordering) => Some(ordering),
        _ => None,
    });
    if !orderings.clone().any(acquires) {
        return Vec::new();
    }
    let scopes = orderings.filter(|it| it.consistency != Weak).map(|it| Span::of(it.scope));
    scopes.filter(|it| *it > Span::Thread).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether threads signal to each other through memory, so that what happens before what depends on
/// who comes first.
pub(in crate::interpreter) fn has_signals(code: &Code) -> bool {
    let mut tickets = FxHashSet::default();
    for instruction in &code.instructions {
        match instruction.action {
            Action::Load(access) if access.is_ordered() => return true,
            Action::Atomic(..) => tickets.extend(instruction.result),
            _ => {}
        }
    }
    let is_ticket = |source| matches!(source, Source::Register(it) if tickets.contains(&it));
    !scopes(code).is_empty() || code.instructions.iter().flat_map(|it| it.operands).any(is_ticket)
}

/// What the values in one memory carry, by granule.
#[derive(Debug, Default)]
pub(super) struct Signals(FxHashMap<u64, Signal>);

/// What a release sequence has gathered: a releasing write, and the atomics that followed it.
#[derive(Debug, Default)]
struct Signal {
    /// The block and position of its writer, if it has only one. That thread's stores continue it.
    sole_writer: Option<(u32, u32)>,
    released: FxHashMap<(Span, u64), Knowledge>,
}

/// What a block's fences have to pair with.
#[derive(Debug, Default)]
pub(super) struct Fences {
    /// By position, for the threads that have any.
    threads: FxHashMap<u32, Pairings>,
    /// An `sc` fence pairs with accesses on the other side of a barrier too, since all such fences
    /// fall in one order.
    beyond_barrier: Option<Box<Pairings>>,
    sc_released: Option<Box<PerScope>>,
}

#[derive(Debug, Default)]
struct Pairings {
    /// By fences, for later ordered writes to carry.
    released: PerScope,
    /// By ordered reads, for later fences to acquire.
    observed: PerScope,
}

fn join_each(ours: &mut PerScope, theirs: &PerScope) {
    ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.join(theirs));
}

impl Fences {
    /// At a barrier.
    pub(super) fn pool(&mut self) {
        if self.threads.is_empty() {
            return;
        }
        let pooled = self.beyond_barrier.get_or_insert_default();
        if let Some(released) = self.sc_released.take() {
            join_each(&mut pooled.released, &released);
        }
        for own in self.threads.values() {
            join_each(&mut pooled.observed, &own.observed);
        }
    }
}

impl Signals {
    /// After a plain write.
    #[inline]
    pub(super) fn clear(&mut self, granule: u64) {
        if !self.0.is_empty() {
            self.0.remove(&granule);
        }
    }

    /// After an ordered read.
    pub(super) fn read(
        &self,
        order: &Order<'_>,
        own: &mut BlockOrder,
        thread: Thread,
        granule: u64,
        ordering: Ordering,
    ) {
        let Some(signal) = self.0.get(&granule) else { return };
        for scope in order.scopes_within(ordering) {
            let Some(news) = signal.released.get(&order.instance(scope, thread)) else { continue };
            if acquires(ordering) {
                own.learn(thread.position, news);
            } else {
                let pairings = own.fences.threads.entry(thread.position).or_default();
                pairings.observed[scope as usize].join(news);
            }
        }
    }

    /// After an ordered write. Unless it `is_update` of the value before, it starts a new sequence.
    pub(super) fn write(
        &mut self,
        order: &mut Order<'_>,
        own: &mut BlockOrder,
        thread: Thread,
        place: Place,
        ordering: Ordering,
        is_update: bool,
    ) {
        let (Place::Global { granule, .. } | Place::Shared { granule, .. }) = place;
        let writer = Some((thread.block, thread.position));
        if let Some(signal) = self.0.get_mut(&granule).filter(|it| it.sole_writer != writer) {
            signal.sole_writer = None;
            if !is_update {
                self.0.remove(&granule);
            }
        }
        let scopes: heapless::Vec<_, { Span::COUNT }> = order.scopes_within(ordering).collect();
        let by_itself =
            (releases(ordering) && !scopes.is_empty()).then(|| order.release(own, thread.position));
        for scope in scopes {
            let mut news = by_itself.clone().unwrap_or_default();
            let Fences { threads, beyond_barrier, .. } = &own.fences;
            for fenced in threads.get(&thread.position).into_iter().chain(beyond_barrier.as_deref())
            {
                news.join(&fenced.released[scope as usize]);
            }
            if !news.is_empty() {
                // Whoever acquires this has seen the write itself, which comes after its fence.
                news.ordered.extend(Agent::Place(place), order.speak(own));
                let fresh = || Signal { sole_writer: writer, ..Signal::default() };
                let released = &mut self.0.entry(granule).or_insert_with(fresh).released;
                released.entry(order.instance(scope, thread)).or_default().join(&news);
            }
        }
    }
}

impl Order<'_> {
    pub(in crate::interpreter) fn fence(
        &mut self,
        own: &mut BlockOrder,
        position: u32,
        ordering: Ordering,
    ) {
        let is_sc = ordering.consistency == SeqCst;
        if acquires(ordering) {
            let Fences { threads, beyond_barrier, .. } = &own.fences;
            let beyond_barrier = beyond_barrier.as_deref().filter(|_| is_sc);
            let mut news = Knowledge::default();
            for pairings in threads.get(&position).into_iter().chain(beyond_barrier) {
                let observed = |scope| &pairings.observed[scope as usize];
                self.scopes_within(ordering).for_each(|scope| news.join(observed(scope)));
            }
            own.learn(position, &news);
        }
        if releases(ordering) && !self.scopes.is_empty() {
            let known = self.release(own, position);
            let Fences { threads, sc_released, .. } = &mut own.fences;
            let released = &mut threads.entry(position).or_default().released;
            for scope in self.scopes_within(ordering) {
                released[scope as usize].clone_from(&known);
                if is_sc {
                    sc_released.get_or_insert_default()[scope as usize].join(&known);
                }
            }
        }
    }

    fn scopes_within(&self, ordering: Ordering) -> impl Iterator<Item = Span> {
        self.scopes.iter().copied().filter(move |scope| *scope <= Span::of(ordering.scope))
    }

    /// A name for the warp, block, cluster or grid that `thread` is in.
    fn instance(&self, scope: Span, Thread { block, position, .. }: Thread) -> (Span, u64) {
        let (block, part) = match scope {
            Span::Thread => (block, position),
            Span::Warp => (block, self.warp_of(position)),
            Span::Block => (block, 0),
            Span::Cluster => (self.geometry.first_of_cluster(block), 0),
            Span::Grid => (0, 0),
        };
        (scope, u64::from(block) << 32 | u64::from(part))
    }
}
