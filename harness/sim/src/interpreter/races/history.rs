//! The accesses of one kind to one granule that a later access may still race with.

use super::clock::Time;
use super::order::{Order, Viewpoint};
use super::record::{Manner, Record, Span};
use crate::interpreter::lanes::Lanes;
use rustc_hash::FxHashMap;

/// How many neighbouring threads a [`Group`] can hold.
const GROUP_SIZE: u16 = Lanes::MAX as u16;
/// The length below which a list is not worth searching for repeats.
const SHORT: usize = 32;

#[derive(Debug, Default)]
pub(super) enum History {
    #[default]
    Empty,
    One(Record),
    Many(Box<List>),
}

/// Oldest first.
#[derive(Debug, Default)]
pub(super) struct List {
    groups: Vec<Group>,
    /// Set while all are ordered accesses of one size. It spares each atomic on a counter from
    /// going through all those before it.
    atomics: Option<Atomics>,
    /// A block that all happen before, from the barrier at this time on. It spares each reader of a
    /// total from going through all that made it.
    followed_by: Option<(u32, Time)>,
}

#[derive(Clone, Copy, Debug)]
struct Atomics {
    narrowest: Span,
    /// At least the distance between any two.
    spread: Span,
}

/// Accesses that differ only in their threads, whose positions count from that of `base`.
#[derive(Clone, Copy, Debug)]
struct Group {
    base: Record,
    members: Lanes,
}

impl Group {
    #[inline]
    const fn of(record: Record) -> Self {
        let offset = record.position % GROUP_SIZE;
        Self { base: record.at(record.position - offset), members: Lanes(1 << offset) }
    }

    #[inline]
    fn records(self) -> impl Iterator<Item = Record> {
        self.members.into_iter().map(move |it| self.base.at(self.base.position + it as u16))
    }
}

impl History {
    #[inline]
    pub(super) const fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    pub(super) fn for_each(&self, mut visit: impl FnMut(Record)) {
        match self {
            Self::Empty => {}
            Self::One(record) => visit(*record),
            Self::Many(list) => list.groups.iter().flat_map(|it| it.records()).for_each(visit),
        }
    }

    #[inline]
    pub(super) fn latest(&self) -> Option<Record> {
        match self {
            Self::Empty => None,
            Self::One(record) => Some(*record),
            Self::Many(list) => list.groups.last()?.records().next(),
        }
    }

    /// One of them that the new access neither follows nor is atomic with, and `is_excused` refuses.
    #[inline]
    pub(super) fn rival(
        &mut self,
        new: &Viewpoint<'_>,
        wrote: bool,
        is_excused: impl Fn(&Record) -> bool,
    ) -> Option<Record> {
        let races =
            |it: &Record| !(new.follows(it, wrote) || new.is_atomic_with(it) || is_excused(it));
        match self {
            Self::Empty => None,
            Self::One(record) => Some(*record).filter(races),
            Self::Many(list) if list.is_atomic_with(new) => None,
            Self::Many(list) => {
                let phase = new.phase(wrote);
                if phase.is_some() && list.followed_by == phase {
                    return None;
                }
                let is_open = |it: &&Group| !new.follows_its_block(&it.base, wrote);
                let mut open = list.groups.iter().filter(is_open).peekable();
                list.followed_by = phase.filter(|_| open.peek().is_none());
                open.flat_map(|group| group.records()).find(races)
            }
        }
    }

    /// Adds the new access, in place of those that it stands for: whatever races with them from now
    /// on races with it too.
    #[inline]
    pub(super) fn add(&mut self, new: &Viewpoint<'_>, wrote: bool) {
        let (order, access) = (new.order, new.access);
        let is_as_exposed = |old: &Record| access.manner.scope().is_none() || is_like(new, old);
        match self {
            Self::Empty => *self = Self::One(access),
            Self::One(old) if is_as_exposed(old) && new.follows(old, wrote) => *old = access,
            Self::One(_) => self.keep(order, access),
            Self::Many(list) => {
                if list.merge(access) {
                    return;
                }
                let is_replaced = |group: &mut Group| {
                    let is_like_it = |old: Record| is_as_exposed(&old) && new.follows(&old, wrote);
                    access.manner.scope().is_none() && new.follows_its_block(&group.base, wrote)
                        || group.records().all(is_like_it)
                };
                while list.groups.pop_if(is_replaced).is_some() {}
                self.keep(order, access);
            }
        }
    }

    /// Adds an access, whatever its order with the others.
    pub(super) fn keep(&mut self, order: &Order<'_>, record: Record) {
        // One access that nothing can follow is as good a rival as any number.
        let makes_it_idle = |old: &Record| {
            old.block != record.block
                && old.manner == record.manner
                && old.manner != Manner::Ordered(Span::Cluster)
                && order.is_unheard_of(old)
                && order.have_one_size(old, &record)
        };
        match self {
            Self::Empty => *self = Self::One(record),
            Self::One(old) if makes_it_idle(old) => {}
            Self::One(old) => {
                let mut list = Box::<List>::default();
                list.push(order, *old);
                list.push(order, record);
                *self = Self::Many(list);
            }
            Self::Many(list) if list.groups.first().is_some_and(|it| makes_it_idle(&it.base)) => {}
            Self::Many(list) => list.push(order, record),
        }
    }
}

/// Whether the same accesses are atomic with both.
fn is_like(new: &Viewpoint<'_>, old: &Record) -> bool {
    old.manner == new.access.manner && new.is_atomic_with(old)
}

impl List {
    fn is_atomic_with(&self, new: &Viewpoint<'_>) -> bool {
        let (Some(Atomics { narrowest, spread }), Some(scope), Some(Group { base, .. })) =
            (self.atomics, new.access.manner.scope(), self.groups.first())
        else {
            return false;
        };
        spread.max(new.order.distance(&new.access, base)) <= narrowest.min(scope)
            && new.order.have_one_size(&new.access, base)
    }

    /// Puts the access in the last group, if it belongs there.
    #[inline]
    fn merge(&mut self, record: Record) -> bool {
        self.followed_by = None;
        let (new, last) = (Group::of(record), self.groups.last_mut());
        last.filter(|it| it.base == new.base).map(|it| it.members.0 |= new.members.0).is_some()
    }

    fn push(&mut self, order: &Order<'_>, record: Record) {
        if self.merge(record) {
            return;
        }
        let alone = record.manner.scope().map(|it| Atomics { narrowest: it, spread: Span::Block });
        self.atomics = match self.groups.first() {
            None => alone,
            Some(first) => alone.zip(self.atomics).and_then(|(new, old)| {
                order.have_one_size(&record, &first.base).then(|| Atomics {
                    narrowest: old.narrowest.min(new.narrowest),
                    spread: old.spread.max(order.distance(&record, &first.base)),
                })
            }),
        };
        if self.groups.len() >= SHORT && self.groups.len() == self.groups.capacity() {
            self.drop_repeats();
            self.groups.reserve(self.groups.len());
        }
        self.groups.push(Group::of(record));
    }

    /// Keeps the last of each thread's accesses in each manner. Its tensor loads end in any order.
    fn drop_repeats(&mut self) {
        let mut later = FxHashMap::<_, u64>::default();
        for Group { base, members } in self.groups.iter_mut().rev() {
            if base.manner != Manner::Loading {
                // Ordered accesses by two instructions may differ in size.
                let pc = base.manner.scope().map(|_| base.pc);
                let seen = later.entry((base.block, base.position, base.manner, pc)).or_default();
                (members.0, *seen) = (members.0 & !*seen, members.0 | *seen);
            }
        }
        self.groups.retain(|group| !group.members.is_empty());
    }
}
