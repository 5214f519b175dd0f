//! The histories of a memory's granules, and the rule for which accesses conflict.

use super::history::History;
use super::knowledge::{Agent, Place};
use super::order::Viewpoint;
use super::pages::{self, Columns, Pages};
use super::record::Record;

/// What an access does to a granule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Read,
    /// Writes bytes that differ from those there, or the same again.
    Store {
        changes: bool,
    },
    /// Reads and writes indivisibly.
    Update {
        changes: bool,
    },
}

/// The kinds of access that a granule has a history of.
#[derive(Clone, Copy)]
enum Kind {
    Reads,
    OrderedReads,
    /// The stores of the value that it holds. They do not race with each other.
    Stores,
    /// Earlier writes, which happen before each of the plain stores above. Only what follows none
    /// of those stores needs them.
    Overwritten,
    /// The other ordered writes.
    Atomics,
}

/// An earlier access that races with a new one.
pub(super) struct Rival {
    pub(super) record: Record,
    pub(super) wrote: bool,
}

#[derive(Debug, Default)]
pub(super) struct Shadow(Pages);

impl Shadow {
    /// Checks the new access against the earlier ones, and remembers it.
    #[inline]
    pub(super) fn visit(
        &mut self,
        place: Place,
        new: &Viewpoint<'_>,
        effect: Effect,
    ) -> Result<(), Rival> {
        let (Place::Global { granule, .. } | Place::Shared { granule, .. }) = place;
        let (page, index) = self.0.open(granule);
        let mut granule = Granule { page, index, place, new };
        match effect {
            Effect::Read => granule.read(),
            Effect::Store { changes } => granule.write(Kind::Stores, changes),
            Effect::Update { changes } => granule.write(Kind::Atomics, changes),
        }
    }
}

struct Granule<'s> {
    page: &'s mut Columns,
    index: usize,
    place: Place,
    new: &'s Viewpoint<'s>,
}

impl Granule<'_> {
    #[inline]
    fn read(&mut self) -> Result<(), Rival> {
        self.check_writes(true)?;
        let is_ordered = self.new.access.manner.scope().is_some();
        let new = self.new;
        self.history_mut(if is_ordered { Kind::OrderedReads } else { Kind::Reads }).add(new, false);
        Ok(())
    }

    fn write(&mut self, kind: Kind, changes: bool) -> Result<(), Rival> {
        self.check_writes(changes || matches!(kind, Kind::Atomics))?;
        self.check(Kind::Reads, false)?;
        self.check(Kind::OrderedReads, false)?;
        let (new, is_plain) = (self.new, |it: &Record| it.manner.scope().is_none());
        if changes && self.has(Kind::Stores) {
            let mut is_first = true;
            self.take(Kind::Stores).for_each(|old| {
                let kind = if is_plain(&old) { Kind::Overwritten } else { Kind::Atomics };
                if is_plain(&old) && std::mem::take(&mut is_first) {
                    self.take(Kind::Overwritten);
                }
                self.history_mut(kind).keep(new.order, old);
            });
        }
        if is_plain(&new.access) && self.has(Kind::Atomics) {
            let atomics = self.take(Kind::Atomics);
            atomics.for_each(|old| self.history_mut(Kind::Overwritten).keep(new.order, old));
        }
        self.history_mut(kind).add(new, true);
        Ok(())
    }

    #[inline]
    fn check_writes(&mut self, conflicts_with_stores: bool) -> Result<(), Rival> {
        let store = self.history(Kind::Stores).and_then(History::latest);
        let follows_a_plain_store =
            store.is_some_and(|it| it.manner.scope().is_none() && self.new.follows(&it, true));
        let is_only_store = matches!(self.history(Kind::Stores), Some(History::One(_)));
        if conflicts_with_stores && !(follows_a_plain_store && is_only_store) {
            self.check(Kind::Stores, true)?;
        }
        if !follows_a_plain_store {
            self.check(Kind::Overwritten, true)?;
        }
        self.check(Kind::Atomics, true)
    }

    #[inline(always)]
    fn check(&mut self, kind: Kind, wrote: bool) -> Result<(), Rival> {
        if self.has(kind) { self.search(kind, wrote) } else { Ok(()) }
    }

    #[inline(never)]
    fn search(&mut self, kind: Kind, wrote: bool) -> Result<(), Rival> {
        let (new @ Viewpoint { access, known, .. }, place) = (self.new, self.place);
        let horizon = if access.manner.is_by_proxy() { &known.fenced } else { &known.ordered };
        let was_observed = |old: &Record| {
            wrote && old.manner.scope().is_some() && horizon.covers(Agent::Place(place), old.time())
        };
        let rival = self.history_mut(kind).rival(new, wrote, was_observed);
        rival.map_or(Ok(()), |record| Err(Rival { record, wrote }))
    }

    #[inline]
    fn has(&self, kind: Kind) -> bool {
        self.history(kind).is_some_and(|it| !it.is_empty())
    }

    #[inline]
    fn history(&self, kind: Kind) -> Option<&History> {
        self.page[kind as usize].as_ref().map(|histories| &histories[self.index])
    }

    #[inline]
    fn history_mut(&mut self, kind: Kind) -> &mut History {
        &mut self.page[kind as usize].get_or_insert_with(pages::empty_column)[self.index]
    }

    #[inline]
    fn take(&mut self, kind: Kind) -> History {
        let histories = self.page[kind as usize].as_mut();
        histories.map(|it| std::mem::take(&mut it[self.index])).unwrap_or_default()
    }
}
