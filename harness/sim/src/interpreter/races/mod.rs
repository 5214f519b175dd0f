//! Finds data races: two accesses to the same bytes, at least one a write, that happens-before
//! leaves unordered. `docs/races.md` explains the method.
//!
//! Each access is checked against the `history` that the `shadow` of its memory keeps, from the
//! viewpoint that `order` gives it. Threads add to their `knowledge`, which is made of `clock`s, at
//! barriers and waits, and through the `signals` that releases leave in memory.

mod clock;
mod history;
mod knowledge;
mod order;
mod pages;
mod record;
mod shadow;
mod signals;

pub(super) use clock::Time;
pub(super) use knowledge::Knowledge;
pub(super) use record::Manner;
pub(super) use signals::has_signals;

use super::arguments::{Arguments, Start};
use super::code::{ArrayId, Code, Space};
use super::fault::Thread;
use super::geometry::Geometry;

use knowledge::Place;
use order::{BlockOrder, Order, Viewpoint};
use scopegen::memory::Ordering;
use shadow::{Effect, Rival, Shadow};
use signals::Signals;

/// An access to one element.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub(super) thread: Thread,
    pub(super) manner: Manner,
    pub(super) array: ArrayId,
    pub(super) element: u64,
    pub(super) kind: TouchKind,
}

/// A write comes with the bits of the element that it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TouchKind {
    Read,
    Store(u64),
    Update(u64),
}

/// An access, and the earlier one that it races with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Race {
    pub(super) touch: Touch,
    pub(super) other: Thread,
    pub(super) other_manner: Manner,
    pub(super) other_wrote: bool,
    /// Whether they are ordered, and only an `async_fence` is missing.
    pub(super) lacks_async_fence: bool,
}

/// What a launch keeps to find races.
pub(super) struct Detector<'a> {
    pub(super) order: Order<'a>,
    /// For each array; `None` for one that cannot race, being local or never written.
    regions: Vec<Option<Region>>,
    /// For each allocation.
    global: Vec<Memory>,
}

/// What a resident block keeps.
#[derive(Debug, Default)]
pub(super) struct BlockRaces {
    pub(super) order: BlockOrder,
    shared: Memory,
}

#[derive(Debug, Default)]
struct Memory {
    shadow: Shadow,
    signals: Signals,
}

/// Where an array's elements lie among the granules of a memory. A granule is the size of the smallest
/// element that the memory is accessed as.
#[derive(Clone, Copy, Debug)]
struct Region {
    /// `None` for shared memory.
    allocation: Option<usize>,
    first_granule: u64,
    elements: u64,
    granules_per_element: u32,
    granule_bits: u32,
}

impl Region {
    #[inline]
    const fn place(&self, block: u32, granule: u64) -> Place {
        match self.allocation {
            Some(allocation) => Place::Global { allocation, granule },
            None => Place::Shared { block, granule },
        }
    }

    #[inline]
    const fn granule(&self, element: u64) -> u64 {
        self.first_granule + element * self.granules_per_element as u64
    }

    #[inline]
    fn memory<'m>(&self, global: &'m mut [Memory], shared: &'m mut Memory) -> &'m mut Memory {
        self.allocation.map_or(shared, |allocation| &mut global[allocation])
    }
}

fn regions(code: &Code, arguments: &Arguments, allocations: &[&mut [u8]]) -> Vec<Option<Region>> {
    let mut granule_sizes = vec![u32::MAX; allocations.len()];
    for buffer in code.arrays.iter().filter(|it| matches!(it.space, Space::Global)) {
        let size = &mut granule_sizes[arguments.start(buffer.root).allocation];
        *size = buffer.item.elem().size().min(*size);
    }
    let mut is_written = vec![false; allocations.len()];
    for id in code.instructions.iter().filter_map(|it| it.action.written()) {
        let array = &code.arrays[id.index()];
        if matches!(array.space, Space::Global) {
            is_written[arguments.start(array.root).allocation] = true;
        }
    }
    let regions = code.arrays.iter().map(|array| match array.space {
        Space::Local { .. } => None,
        Space::Shared { offset, length } => Some(Region {
            allocation: None,
            first_granule: offset,
            elements: length / u64::from(array.cells_per_element()),
            granules_per_element: array.cells_per_element(),
            granule_bits: 8 * array.cell_size,
        }),
        Space::Global => {
            let (Start { allocation, byte }, size) =
                (arguments.start(array.root), array.item.elem().size());
            is_written[allocation].then(|| Region {
                allocation: Some(allocation),
                first_granule: byte as u64 / u64::from(granule_sizes[allocation]),
                elements: (allocations[allocation].len() - byte) as u64 / u64::from(size),
                granules_per_element: size / granule_sizes[allocation],
                granule_bits: 8 * granule_sizes[allocation],
            })
        }
    });
    regions.collect()
}

impl<'a> Detector<'a> {
    pub(super) fn new(
        code: &'a Code,
        geometry: Geometry,
        arguments: &Arguments,
        allocations: &[&mut [u8]],
    ) -> Self {
        Self {
            order: Order::new(code, geometry, signals::scopes(code)),
            regions: regions(code, arguments, allocations),
            global: allocations.iter().map(|_| Memory::default()).collect(),
        }
    }

    /// Looks for no more races.
    pub(super) fn stop(&mut self) {
        self.regions.fill(None);
        self.order.scopes.clear();
    }

    pub(super) fn start(&mut self, block: u32) -> BlockRaces {
        BlockRaces { order: self.order.start(block), shared: Memory::default() }
    }

    /// Whether accesses to `array` have to be reported to it.
    #[inline]
    pub(super) fn watches(&self, array: ArrayId) -> bool {
        self.regions[array.index()].is_some()
    }

    /// Takes note of an access by a thread of the block, or by work that the thread is starting.
    pub(super) fn touch(&mut self, own: &mut BlockRaces, touch: &Touch) -> Result<(), Race> {
        let Some(region) = &self.regions[touch.array.index()] else { return Ok(()) };
        let new = self.order.viewpoint(&own.order, touch.thread, touch.manner);
        let memory = region.memory(&mut self.global, &mut own.shared);
        memory.touch(region, touch.thread.block, &new, touch)
    }

    /// Takes note of an access to the shared memory of `block`, sent by a thread that knew `known`.
    pub(super) fn touch_from(
        &mut self,
        known: &Knowledge,
        (block, own): (u32, &mut BlockRaces),
        touch: &Touch,
    ) -> Result<(), Race> {
        let Some(region) = &self.regions[touch.array.index()] else { return Ok(()) };
        let new = self.order.remote_viewpoint(known, touch.thread, touch.manner);
        own.shared.touch(region, block, &new, touch)
    }

    /// Acquires and releases for an ordered access, once it has been [noted](Self::touch).
    pub(super) fn synchronise(&mut self, own: &mut BlockRaces, touch: &Touch, ordering: Ordering) {
        let Touch { thread, array, element, kind, .. } = *touch;
        let Some(region) = self.regions[array.index()].filter(|it| element < it.elements) else {
            return;
        };
        let signals = &mut region.memory(&mut self.global, &mut own.shared).signals;
        let (granule, is_store) = (region.granule(element), matches!(kind, TouchKind::Store(_)));
        if !is_store {
            signals.read(&self.order, &mut own.order, thread, granule, ordering);
        }
        if kind != TouchKind::Read {
            let place = region.place(thread.block, granule);
            signals.write(&mut self.order, &mut own.order, thread, place, ordering, !is_store);
        }
    }
}

impl Memory {
    #[inline]
    fn touch(
        &mut self,
        region: &Region,
        block: u32,
        new: &Viewpoint<'_>,
        touch: &Touch,
    ) -> Result<(), Race> {
        if touch.element >= region.elements {
            return Ok(());
        }
        for part in 0..region.granules_per_element {
            let granule = region.granule(touch.element) + u64::from(part);
            let changes = |bits: u64| {
                bits >> (part * region.granule_bits) << (u64::BITS - region.granule_bits) != 0
            };
            let effect = match touch.kind {
                TouchKind::Read => Effect::Read,
                TouchKind::Store(bits) => Effect::Store { changes: changes(bits) },
                TouchKind::Update(bits) => Effect::Update { changes: changes(bits) },
            };
            let visit = self.shadow.visit(region.place(block, granule), new, effect);
            visit.map_err(|rival| Race::new(*touch, new, rival))?;
            if effect != Effect::Read && touch.manner.scope().is_none() {
                self.signals.clear(granule);
            }
        }
        Ok(())
    }
}

impl Race {
    #[cold]
    fn new(touch: Touch, new: &Viewpoint<'_>, Rival { record, wrote }: Rival) -> Self {
        Self {
            touch,
            other: record.thread(),
            other_manner: record.manner,
            other_wrote: wrote,
            lacks_async_fence: new.happens_after(&record),
        }
    }
}
