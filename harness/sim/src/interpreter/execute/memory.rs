//! Loads, stores and atomics.

use super::{Executor, Step};
use crate::from_image;
use crate::interpreter::action::Access;
use crate::interpreter::cells;
use crate::interpreter::code::{Array, ArrayId, Space};
use crate::interpreter::fault::{Cause, FAR, Fault};
use crate::interpreter::mbarrier::SharedElement;
use crate::interpreter::races::{Manner, Touch, TouchKind};
use crate::interpreter::scalar;
use crate::interpreter::value::{BLANK, Origin, Poison, Value};
use scopegen::ir::Op;
use std::ops::Range;

/// No array has this many items, and no smaller index makes an offset in bytes wrap.
const MOST_ITEMS: u64 = 1 << 56;

/// One number of an array, as one lane sees it. It may lie past the array's end.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub(super) array: ArrayId,
    pub(super) element: u64,
    pub(super) lane: u32,
}

impl Location {
    pub(super) const fn of(SharedElement { array, element }: SharedElement, lane: u32) -> Self {
        Self { array, element, lane }
    }
}

impl<'launch> Executor<'_, 'launch> {
    pub(super) fn load(&mut self, step: Step<'_>, access: Access) -> Result<(), Fault> {
        for lane in step.lanes {
            let mut loaded = Ok(0);
            if let Some(at) = self.locate(step, access, lane)? {
                loaded = self.get(step, at);
                self.note_access(step, at, access, TouchKind::Read)?;
            }
            self.write(step, lane, loaded);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, step: Step<'_>, access: Access) -> Result<(), Fault> {
        for lane in step.lanes {
            if let Some(at) = self.locate(step, access, lane)? {
                let changed = self.set(step, at, self.read(step.instruction.operands[3], lane))?;
                self.note_access(step, at, access, TouchKind::Store(changed))?;
            }
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, step: Step<'_>, op: Op, access: Access) -> Result<(), Fault> {
        let [.., first, second] = step.instruction.operands;
        let elem = self.array(access.array).item.elem();
        let update = |old: Value, first: Value, second: Value| match op {
            Op::AtomicSwap => first,
            Op::AtomicCas if old? == first? => second,
            Op::AtomicCas => old,
            _ => Ok(scalar::evaluate(scalar::combiner(op), elem, [old?, first?, 0])),
        };
        for lane in step.lanes {
            let mut old = Ok(0);
            if let Some(at) = self.locate(step, access, lane)? {
                old = self.get(step, at);
                let (first, second) = (self.read(first, lane), self.read(second, lane));
                let changed = self.set(step, at, update(old, first, second))?;
                let only_reads = op == Op::AtomicCas && old != first && changed == 0;
                let kind = if only_reads { TouchKind::Read } else { TouchKind::Update(changed) };
                self.note_access(step, at, access, kind)?;
            }
            self.write(step, lane, old);
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, step: Step<'_>, array: ArrayId) {
        for lane in step.lanes {
            if let Some(cells) = self.cells_of(array, lane) {
                self.cells[cells].fill(BLANK);
            }
        }
    }

    pub(super) fn require_aligned(&self, step: Step<'_>, view: ArrayId) -> Result<(), Fault> {
        let alignment = self.array(view).item.alignment().into();
        step.lanes.into_iter().try_for_each(|lane| {
            match [0, 1].map(|it| self.read(step.instruction.operands[it], lane)) {
                [Ok(byte), Ok(1..)] if !byte.is_multiple_of(alignment) => {
                    Err(self.fault(step, lane, Cause::MisalignedView { byte, alignment }))
                }
                // An undefined start is the access's to report.
                _ => Ok(()),
            }
        })
    }

    /// What a lane's access touches; `None` if its bounds check fails.
    #[inline]
    pub(super) fn locate(
        &self,
        step: Step<'_>,
        access: Access,
        lane: u32,
    ) -> Result<Option<Location>, Fault> {
        let [index, start, limit, ..] = step.instruction.operands;
        let defined = |source| {
            let undefined = |poison| self.fault(step, lane, Cause::PoisonInAddress(poison));
            self.read(source, lane).map_err(undefined)
        };
        let index = defined(index)?;
        if access.is_checked && index >= defined(limit)? {
            return Ok(None);
        }
        let (array, start) = (self.array(access.array), defined(start)?);
        let element = match index {
            ..MOST_ITEMS => {
                let byte = start.wrapping_add(index * u64::from(array.item.size()));
                array.element_at(byte).saturating_add(access.component.into())
            }
            _ => FAR,
        };
        Ok(Some(Location { array: access.array, element, lane }))
    }

    /// Reads for an operation that has no ordering.
    #[inline]
    pub(super) fn fetch(
        &mut self,
        step: Step<'_>,
        at: Location,
        manner: Manner,
    ) -> Result<Value, Fault> {
        self.note(step, at, manner, TouchKind::Read)?;
        Ok(self.get(step, at))
    }

    /// Likewise, or gives zero for what failed its bounds check.
    #[inline]
    pub(super) fn fetch_if_any(
        &mut self,
        step: Step<'_>,
        at: Option<Location>,
        manner: Manner,
    ) -> Result<Value, Fault> {
        at.map_or(Ok(Ok(0)), |at| self.fetch(step, at, manner))
    }

    /// Writes for an operation that has no ordering.
    #[inline]
    pub(super) fn put(
        &mut self,
        step: Step<'_>,
        at: Location,
        manner: Manner,
        value: Value,
    ) -> Result<(), Fault> {
        let changed = self.set(step, at, value)?;
        self.note(step, at, manner, TouchKind::Store(changed))
    }

    /// Tells the race detector of an access.
    #[inline]
    pub(super) fn note(
        &mut self,
        step: Step<'_>,
        at: Location,
        manner: Manner,
        kind: TouchKind,
    ) -> Result<(), Fault> {
        if !self.machine.detector.watches(at.array) {
            return Ok(());
        }
        let touch = self.touch(step, at, manner, kind);
        let outcome = self.machine.detector.touch(&mut self.units.races, &touch);
        outcome.or_else(|race| self.machine.found(race))
    }

    /// Likewise for a load, a store or an atomic, which may synchronise.
    #[inline]
    fn note_access(
        &mut self,
        step: Step<'_>,
        at: Location,
        access: Access,
        kind: TouchKind,
    ) -> Result<(), Fault> {
        let manner = Manner::of(access.ordering);
        self.note(step, at, manner, kind)?;
        if access.is_ordered() {
            let touch = self.touch(step, at, manner, kind);
            self.machine.detector.synchronise(&mut self.units.races, &touch, access.ordering);
        }
        if !self.units.mbarriers.is_empty() && self.is_mbarrier(at) {
            let rule = "the item is a live mbarrier, which only its own operations may access";
            return Err(self.fault(step, at.lane, Cause::Rule(rule)));
        }
        Ok(())
    }

    #[inline]
    fn touch(&self, step: Step<'_>, at: Location, manner: Manner, kind: TouchKind) -> Touch {
        let Location { array, element, lane } = at;
        Touch { thread: self.thread(step, lane), manner, array, element, kind }
    }

    fn is_mbarrier(&self, at: Location) -> bool {
        let array = self.array(at.array);
        // That of the mbarrier which would hold it.
        let byte = at.element.saturating_mul(array.item.elem().size().into()) & !7;
        let cell =
            || self.cells_of(at.array, at.lane)?.nth((byte / u64::from(array.cell_size)) as usize);
        cell().is_some_and(|cell| self.units.mbarriers.is_live(cell))
    }

    #[inline]
    fn get(&self, step: Step<'_>, at: Location) -> Value {
        let array = self.array(at.array);
        let elem = array.item.elem();
        let found = match self.cells_of(at.array, at.lane) {
            Some(cells) => cells::read(array, &self.cells[cells], at.element),
            None => nth(self.bytes(array), at.element, elem.size())
                .map(|image| Ok(scalar::loaded(elem, from_image(image)))),
        };
        let origin = match found {
            Some(BLANK) => Origin::Unwritten,
            Some(value) => return value,
            None => Origin::PastArray,
        };
        Err(Poison { origin, pc: step.pc, index: self.item_index(at) })
    }

    /// Gives the bits that changed, as do the two below.
    #[inline]
    fn set(&mut self, step: Step<'_>, at: Location, value: Value) -> Result<u64, Fault> {
        let changed = match self.cells_of(at.array, at.lane) {
            Some(cells) => self.set_cell(cells, at, value),
            None => self.set_global(at, value),
        };
        let changed = changed.map_err(|cause| self.fault(step, at.lane, cause))?;
        self.machine.changes += u64::from(changed != 0);
        Ok(changed)
    }

    #[inline]
    fn set_cell(&mut self, cells: Range<usize>, at: Location, value: Value) -> Result<u64, Cause> {
        let (array, count) = (self.array(at.array), cells.len());
        cells::write(array, &mut self.cells[cells], at.element, value)
            .ok_or_else(|| self.out_of_range(at, count / array.cells_per_element() as usize))
    }

    #[inline]
    fn set_global(&mut self, at: Location, value: Value) -> Result<u64, Cause> {
        let array = self.array(at.array);
        let (bytes, size) = (self.bytes(array), array.item.elem().size());
        let Some(old) = nth(bytes, at.element, size).map(from_image) else {
            return Err(self.out_of_range(at, bytes.len() / size as usize));
        };
        let new =
            value.map_err(|poison| Cause::PoisonStored { index: self.item_index(at), poison })?;
        if let Some(other) = self.machine.arguments.forbidden_alias(array.root) {
            return Err(Cause::Aliased { index: self.item_index(at), other });
        }
        let (start, size) = (self.machine.arguments.start(array.root), size as usize);
        self.machine.allocations[start.allocation][start.byte + at.element as usize * size..]
            [..size]
            .copy_from_slice(&new.to_le_bytes()[..size]);
        Ok(new ^ old)
    }

    fn out_of_range(&self, at: Location, elements: usize) -> Cause {
        let length = self.item_index(Location { element: elements as u64, ..at });
        Cause::WriteOutOfRange { index: self.item_index(at), length }
    }

    /// An element of a shared array, for an operation that has no bounds check.
    pub(super) fn shared(
        &self,
        step: Step<'_>,
        array: ArrayId,
        element: u64,
        lane: u32,
    ) -> Result<SharedElement, Fault> {
        let cells = self.cells_of(array, lane).unwrap_or_default().len() as u64;
        if element >= cells / u64::from(self.array(array).cells_per_element()) {
            let rule = "it reaches past the end of a shared array";
            return Err(self.fault(step, lane, Cause::Rule(rule)));
        }
        Ok(SharedElement { array, element })
    }

    /// The cells of a shared or local array; `None` for a buffer.
    #[inline]
    fn cells_of(&self, array: ArrayId, lane: u32) -> Option<Range<usize>> {
        let (code, thread) = (self.machine.code, u64::from(self.warp.first_thread + lane));
        let (start, length) = match self.array(array).space {
            Space::Global => return None,
            Space::Shared { offset, length } => (offset, length),
            Space::Local { offset, length } => {
                (code.shared.cells + thread * code.local.cells + offset, length)
            }
        };
        Some(start as usize..(start + length) as usize)
    }

    #[inline]
    fn bytes(&self, buffer: &Array) -> &[u8] {
        let start = self.machine.arguments.start(buffer.root);
        &self.machine.allocations[start.allocation][start.byte..]
    }

    pub(super) fn item_index(&self, at: Location) -> u64 {
        if at.element == FAR {
            FAR
        } else {
            at.element / u64::from(self.array(at.array).item.width())
        }
    }

    #[inline]
    pub(super) fn array(&self, array: ArrayId) -> &'launch Array {
        &self.machine.code.arrays[array.index()]
    }
}

/// The `index`-th run of `size` things, if all of it is there.
#[inline]
fn nth<T>(things: &[T], index: u64, size: u32) -> Option<&[T]> {
    let start = usize::try_from(index.checked_mul(size.into())?).ok()?;
    things.get(start..)?.get(..size as usize)
}
