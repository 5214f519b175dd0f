//! Where a memory's histories are kept.
//!
//! Only what is used takes room: the pages that are accessed, and in them the kinds of history that
//! occur. Most large launches stream through their buffers, so old pages are packed.

use super::history::History;
use super::record::Record;
use std::collections::VecDeque;

const PAGE_GRANULES: usize = 512;
/// How many pages are opened after one before it is packed.
const OPEN_PAGES: usize = 2048;
const POSITION_BITS: u32 = 10;
const KINDS: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Pages {
    pages: Vec<Option<Box<Page>>>,
    /// Oldest first. A page that is unpacked again is not added, so none is packed twice.
    to_pack: VecDeque<usize>,
}

#[derive(Debug, Default)]
struct Page {
    open: Columns,
    /// By kind.
    packed: Vec<(usize, Box<Packed>)>,
}

/// A page's histories of each kind.
pub(super) type Columns = [Option<Box<Column>>; KINDS];
pub(super) type Column = [History; PAGE_GRANULES];

/// A column with at most one access to a granule, in 2 bytes each instead of 16.
#[derive(Debug)]
struct Packed {
    /// The accesses, but for their positions.
    accesses: Vec<Option<Record>>,
    /// An index into those, above a position.
    granules: [u16; PAGE_GRANULES],
}

impl Pages {
    /// The page that holds a granule, and the granule's index there.
    #[inline]
    pub(super) fn open(&mut self, granule: u64) -> (&mut Columns, usize) {
        let number = granule as usize / PAGE_GRANULES;
        if !matches!(self.pages.get(number), Some(Some(page)) if page.packed.is_empty()) {
            self.prepare(number);
        }
        (&mut self.pages[number].get_or_insert_default().open, granule as usize % PAGE_GRANULES)
    }

    #[cold]
    fn prepare(&mut self, number: usize) {
        self.pages.resize_with(self.pages.len().max(number + 1), || None);
        if let Some(page) = &mut self.pages[number] {
            for (kind, packed) in page.packed.drain(..) {
                page.open[kind] = Some(packed.unpack());
            }
            return;
        }
        self.to_pack.push_back(number);
        if self.to_pack.len() > OPEN_PAGES
            && let Some(oldest) = self.to_pack.pop_front().and_then(|it| self.pages[it].as_mut())
        {
            for (kind, column) in oldest.open.iter_mut().enumerate() {
                if let Some(packed) = column.as_deref().and_then(Packed::of) {
                    oldest.packed.push((kind, packed));
                    *column = None;
                }
            }
        }
    }
}

#[cold]
pub(super) fn empty_column() -> Box<Column> {
    const { assert!(size_of::<History>() == 16) };
    Box::new([const { History::Empty }; _])
}

impl Packed {
    fn of(column: &Column) -> Option<Box<Self>> {
        let mut packed = Box::new(Self { accesses: Vec::new(), granules: [0; _] });
        for (history, granule) in column.iter().zip(&mut packed.granules) {
            let (access, position) = match history {
                History::Empty => (None, 0),
                History::One(record) => (Some(record.at(0)), record.position),
                History::Many(_) => return None,
            };
            let index = packed.accesses.iter().rposition(|it| *it == access).unwrap_or_else(|| {
                packed.accesses.push(access);
                packed.accesses.len() - 1
            });
            *granule = u16::try_from(index << POSITION_BITS).ok()? | position;
        }
        Some(packed)
    }

    fn unpack(&self) -> Box<Column> {
        Box::new(self.granules.map(|granule| {
            let (index, position) = (granule >> POSITION_BITS, granule % (1 << POSITION_BITS));
            self.accesses[usize::from(index)]
                .map_or(History::Empty, |it| History::One(it.at(position)))
        }))
    }
}
