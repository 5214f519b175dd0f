//! Loads, stores, atomics and asynchronous copies.
//!
//! A chip faults at an access that is not aligned to its size, and at one outside shared or private memory.

use super::matrix::{Tile, transposed};
use super::{Turn, each, whole_warp};
use crate::fault::{Cause, Stray};
use crate::partial;
use crate::sm90::LANES;
use crate::sm90::inst::{
    Access, Address, File, Order, Predicate, Size, Source, Space, Tuple, Update,
};
use crate::sm90::launch::{DESCRIPTOR, SHARED_START, STACK_TOP};
use crate::sm90::shared::Claim;
use crate::sm90::tensor_map::PIECE;
use crate::value::{Word, ones, signed};

/// One lane's access.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    lane: usize,
    address: u64,
}

impl Place {
    fn word(self, word: usize) -> Self {
        Self { address: self.address + 4 * word as u64, ..self }
    }

    fn aligned(self, size: u32) -> Result<Self, Cause> {
        let address = self.address;
        if address & u64::from(size - 1) == 0 {
            Ok(self)
        } else {
            Err(Cause::Unaligned { address, size })
        }
    }
}

fn extended(word: Word, size: Size) -> Word {
    if size.is_signed { word.moved(|bits| signed(bits, 8 * size.bytes) as u64) } else { word }
}

impl Turn<'_, '_, '_> {
    pub(super) fn constant(
        &mut self,
        result: Tuple,
        (bank, index, offset): (u32, &Source, i32),
        size: Size,
        lanes: u32,
    ) -> Result<(), Cause> {
        let cells = match bank {
            0 => self.machine.bank,
            4 => &self.machine.function.addresses,
            _ => return Err(Cause::Invalid(format!("reads bank {bank}, which is not bound"))),
        };
        for lane in each(lanes) {
            let index = self.warp.own.registers.source(index, lane).defined();
            let index = index.ok_or(Cause::PoisonUsed("an address"))? as u32;
            let address = index.wrapping_add_signed(offset).into();
            Place { space: Space::Global, lane, address }.aligned(size.bytes)?;
            let word = extended(self.note(cells.read(address, size.bytes)), size);
            self.warp.own.registers.set_pair(result, lane, word);
            // One lane fills a uniform register.
            if result.first < File::Vector.first() {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn access(
        &mut self,
        address: &Address,
        access: &Access,
        lanes: u32,
    ) -> Result<(), Cause> {
        self.accesses_left -= u32::from(address.space != Space::Private);
        let registers = &self.warp.own.registers;
        if address.descriptor.is_some_and(|it| registers.pair(it, 0) != Word::new(DESCRIPTOR)) {
            return Err(Cause::Invalid("is not given the memory descriptor".into()));
        }
        let polls =
            matches!(access, Access::Atomic { .. } | Access::Load { order: Order::Strong, .. });
        self.warp.has_polled |= polls && address.space == Space::Global;
        match *access {
            Access::Load { result, size, order } => each(lanes).try_for_each(|lane| {
                let place = self.place(address, lane)?.aligned(size.bytes)?;
                if size.bytes == 4 {
                    let word = self.load_word(place, order)?;
                    self.warp.own.registers.set_word(result, 0, lane, word);
                    return Ok(());
                }
                (0..size.words().into()).try_for_each(|word| {
                    let read = self.read(place.word(word), size.bytes.min(4), order)?;
                    self.warp.own.registers.set_word(result, word, lane, extended(read, size));
                    Ok(())
                })
            }),
            Access::Store { data, size } => each(lanes).try_for_each(|lane| {
                let place = self.place(address, lane)?.aligned(size.bytes)?;
                (0..size.words().into()).try_for_each(|word| {
                    let value = self.warp.own.registers.word(data, word, lane);
                    self.write(place.word(word), size.bytes.min(4), value)
                })
            }),
            Access::Atomic { result, operands, bytes, ref update, gives_success } => each(lanes)
                .try_for_each(|lane| {
                    let place = self.place(address, lane)?.aligned(bytes)?;
                    let given = self.atomic(place, bytes, operands, update, gives_success)?;
                    self.warp.own.registers.set_pair(result, lane, given);
                    Ok(())
                }),
            Access::Copy { ref to, bytes, is_read, is_short } => each(lanes).try_for_each(|lane| {
                self.start_copy([address, to], lane, bytes, is_read, is_short)
            }),
            Access::Tiles { data, count, is_transposed, is_store } => {
                whole_warp(lanes)?;
                self.move_tiles(address, data, count.into(), is_transposed, is_store)
            }
        }
    }

    #[inline]
    fn place(&self, address: &Address, lane: usize) -> Result<Place, Cause> {
        let part = |tuple| self.warp.own.registers.pair(tuple, lane).defined();
        let (Some(base), Some(uniform)) = (part(address.base), part(address.uniform)) else {
            return Err(Cause::PoisonUsed("an address"));
        };
        let space = address.space;
        let sum = base.wrapping_add(uniform).wrapping_add_signed(address.offset.into());
        let address = match space {
            Space::Global => sum,
            // The highest byte is the number in the cluster of the block that owns it.
            Space::Shared => (sum as u32 ^ self.rank << 24).into(),
            Space::Private => sum & ones(32),
        };
        Ok(Place { space, lane, address })
    }

    /// Fails unless these bytes are in a block's shared memory.
    pub(super) fn check_shared(&self, address: u32, bytes: u64) -> Result<(), Stray> {
        let place = Place { space: Space::Shared, lane: 0, address: address.into() };
        self.offset(place, bytes.try_into().unwrap_or(u32::MAX)).map(drop)
    }

    /// The offset of a place in the cells of shared or private memory.
    #[inline]
    fn offset(&self, place: Place, bytes: u32) -> Result<u64, Stray> {
        let stack = self.machine.function.stack_bytes;
        let (name, start, size, first_cell) = match place.space {
            Space::Private => {
                ("private memory", STACK_TOP - stack, stack, place.lane as u32 * stack)
            }
            _ => (
                "shared memory",
                SHARED_START,
                self.machine.shared_bytes - SHARED_START,
                SHARED_START,
            ),
        };
        let offset = i64::from((place.address as u32).wrapping_sub(start) as i32);
        if offset < 0 || offset + i64::from(bytes) > size.into() {
            return Err(Stray { name: name.into(), offset, size: size.into() });
        }
        Ok(u64::from(first_cell) + offset as u64)
    }

    #[inline]
    fn read(&mut self, place: Place, bytes: u32, order: Order) -> Result<Word, Cause> {
        let offset = || self.offset(place, bytes).map_err(Cause::Unmapped);
        let word = match (place.space, order) {
            (Space::Shared, _) => self.shared.cells.read(offset()?, bytes),
            (Space::Private, _) => self.warp.private.read(offset()?, bytes),
            (Space::Global, _) => return self.read_global(place.address, bytes, order),
        };
        if self.note(word).undefined != 0 && place.space == Space::Shared {
            self.warp.has_read_early =
                self.shared.claims[place.address as usize / 4] == Claim::Target;
        }
        Ok(word)
    }

    #[inline]
    pub(super) fn read_global(
        &mut self,
        address: u64,
        bytes: u32,
        order: Order,
    ) -> Result<Word, Cause> {
        if self.is_being_stored(address) {
            (self.warp.poison_source, self.warp.has_read_early) = (Some(self.warp.at), true);
            return Ok(Word::poison(8 * bytes));
        }
        let word = match order {
            Order::ReadOnly => self.machine.global.read_constant(address, bytes)?,
            _ => self.machine.global.read(address, bytes)?,
        };
        Ok(self.note(word))
    }

    /// Whether a tensor store to it has not been waited for.
    #[inline]
    fn is_being_stored(&self, address: u64) -> bool {
        let pieces = &self.machine.stored_pieces;
        !pieces.is_empty() && pieces.contains_key(&(address & !u64::from(PIECE - 1)))
    }

    /// As `read`, but a word of shared memory may pass the end of that.
    #[inline]
    fn read_around(&mut self, place: Place, bytes: u32, order: Order) -> Result<Word, Cause> {
        self.read(place, bytes, order).or_else(|cause| match self.offset(place, 1) {
            Ok(offset) if place.space == Space::Shared && bytes == 4 => {
                Ok(self.shared.cells.read(offset, 4))
            }
            _ => Err(cause),
        })
    }

    /// A load of shared memory does not say whether it is ordered, so one counts as that if the kernel
    /// may compare and swap what it read.
    #[inline]
    fn load_word(&mut self, place: Place, order: Order) -> Result<Word, Cause> {
        let word = self.read_around(place, 4, order)?;
        if !partial::is_partial(word, 4) {
            return Ok(word);
        }
        if order == Order::Strong
            || place.space == Space::Shared && self.machine.function.swaps_words()
        {
            return Ok(partial::settled(word));
        }
        self.read(place, 4, order)
    }

    #[inline]
    fn write(&mut self, place: Place, bytes: u32, word: Word) -> Result<(), Cause> {
        let changed = if place.space == Space::Global {
            if self.is_being_stored(place.address) {
                Claim::Target.allows_write()?;
            }
            self.machine.global.write(place.address, bytes, word)?
        } else {
            let offset = self.offset(place, bytes).map_err(Cause::OutOfRange)?;
            let is_shared = place.space == Space::Shared;
            if is_shared {
                self.shared.claims[offset as usize / 4].allows_write()?;
            }
            let cells = if is_shared { &mut self.shared.cells } else { &mut self.warp.private };
            cells.write(offset, bytes, word) == Some(true)
        };
        if self.machine.function.uses_proxy {
            self.note_write(place.space, place.address, bytes);
        }
        self.machine.progress.changes += u64::from(changed);
        Ok(())
    }

    fn atomic(
        &mut self,
        place: Place,
        bytes: u32,
        operands: [Tuple; 2],
        update: &Update,
        gives_success: bool,
    ) -> Result<Word, Cause> {
        let old = self.read_around(place, bytes, Order::Strong)?;
        let [first, second] =
            operands.map(|it| self.warp.own.registers.pair(it, place.lane).defined());
        let apply = |old: Word| {
            let new = first.zip(second).and_then(|(first, second)| {
                let with = |old| update(old & ones(8 * bytes), first, second) & ones(8 * bytes);
                // An exchange does not depend on the old value.
                let (least, most) =
                    (with(old.bits & !old.undefined), with(old.bits | old.undefined));
                (old.undefined == 0 || least == most && least == first).then_some(least)
            });
            new.map_or(Word::poison(64), Word::new)
        };
        let partial::Update { seen, new, bytes } = partial::update(old, bytes, apply);
        self.write(place, bytes, new)?;
        let success =
            seen.defined().zip(first).map(|(old, first)| Word::new((old == first).into()));
        Ok(if gives_success { success.unwrap_or(Word::poison(64)) } else { seen })
    }

    /// Reads now, and leaves poison where the bytes will go.
    fn start_copy(
        &mut self,
        [from, to]: [&Address; 2],
        lane: usize,
        bytes: u32,
        is_read: Predicate,
        is_short: bool,
    ) -> Result<(), Cause> {
        let to = self.place(to, lane)?.aligned(bytes)?;
        let is_read = self.warp.own.registers.predicate(is_read).moved(|it| it >> lane & 1).any();
        let mut words = [Word::new(0); 4];
        if is_read.ok_or(Cause::PoisonUsed("the condition of an access"))? {
            let from = self.place(from, lane)?;
            let zeros = if is_short { from.address as u32 % bytes } else { 0 };
            let from = Place { address: from.address - u64::from(zeros), ..from }.aligned(bytes)?;
            for (word, first) in (0..bytes - zeros).step_by(4).enumerate() {
                words[word] =
                    self.read(from.word(word), (bytes - zeros - first).min(4), Order::Weak)?;
            }
        }
        for (word, value) in words.into_iter().take(bytes as usize / 4).enumerate() {
            self.write(to.word(word), 4, Word::poison(32))?;
            self.shared.claims[to.word(word).address as usize / 4] = Claim::Target;
            self.warp.copies.start((to.word(word).address, value));
        }
        Ok(())
    }

    /// Ends all groups of copies up to the last `left` that hold these scoreboards.
    pub(super) fn finish_copies(&mut self, boards: u8, left: usize) {
        for (address, word) in self.warp.copies.finish(boards, left) {
            self.shared.claims[address as usize / 4] = Claim::Free;
            self.machine.progress.changes +=
                u64::from(self.shared.cells.write(address, 4, word) == Some(true));
        }
    }

    fn move_tiles(
        &mut self,
        address: &Address,
        data: Tuple,
        count: usize,
        is_transposed: bool,
        is_store: bool,
    ) -> Result<(), Cause> {
        let rows = (0..8 * count).map(|lane| self.place(address, lane)?.aligned(16));
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let turned = |tile: Tile| if is_transposed { transposed(&tile) } else { tile };
        for (word, rows) in rows.chunks(8).enumerate() {
            let place = |lane: usize| rows[lane / 4].word(lane % 4);
            if is_store {
                let tile = turned(self.tile(data, word));
                (0..LANES).try_for_each(|lane| self.write(place(lane), 4, tile[lane]))?;
                continue;
            }
            let mut tile = [Word::new(0); LANES];
            for (lane, value) in tile.iter_mut().enumerate() {
                *value = self.read(place(lane), 4, Order::Weak)?;
            }
            self.set_tile(data, word, &turned(tile));
        }
        Ok(())
    }
}
