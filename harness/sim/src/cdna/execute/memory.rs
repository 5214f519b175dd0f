//! Loads, stores and atomics.

use super::Turn;
use crate::cdna::inst::{Access, Inst, Kind, Operand, Space};
use crate::cdna::memory::{LDS_APERTURE, SCRATCH_APERTURE, window};
use crate::cdna::operations::{Context, Row};
use crate::cdna::value::{Column, Lanes, Word, lanes_of, ones, signed};
use crate::fault::{Cause, Stray};
use crate::partial;

const UNDEFINED_ADDRESS: Cause = Cause::PoisonUsed("an address");

/// Where one lane's access starts.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    lane: usize,
    address: u64,
}

impl Place {
    #[inline]
    fn new(space: Space, lane: usize, base: u64, offset: i64) -> Self {
        let address = base.wrapping_add_signed(offset);
        let (space, address) = match (space, window(address)) {
            (Space::Lds, (_, low)) | (Space::Flat, (LDS_APERTURE, low)) => (Space::Lds, low),
            (Space::Flat, (SCRATCH_APERTURE, low)) => (Space::Scratch, low),
            _ => (space, address),
        };
        Self { space, lane, address }
    }
}

impl Turn<'_, '_, '_> {
    pub(super) fn scalar_load(&mut self, inst: &Inst, offset: i64) -> Result<(), Cause> {
        let part = |at: usize| {
            self.wave.registers.scalar(inst.uses[at]).defined().ok_or(UNDEFINED_ADDRESS)
        };
        // The hardware drops the two lowest bits of each part.
        let address = (part(0)? & !3).wrapping_add(part(1)? & !3).wrapping_add_signed(offset & !3);
        for register in 0..inst.defs[0].registers().len() as u32 {
            let word = self
                .machine
                .global
                .read_constant(address.wrapping_add(4 * u64::from(register)), 4)?;
            let word = self.note(word);
            self.wave.registers.set_scalar(inst.defs[0].part(register, 1), word);
        }
        Ok(())
    }

    pub(super) fn access(&mut self, inst: &Inst, access: &Access) -> Result<(), Cause> {
        self.accesses_left -= 1;
        self.wave.has_polled |= access.polls;
        let bases = self.addresses(inst)?;
        let (registers, size) = (access.bytes.div_ceil(4), access.bytes.min(4));
        for (which, start) in (0..).zip([Some(access.offset), access.second].into_iter().flatten())
        {
            let places = |register: u32| {
                let (bases, offset) = (&bases, start + 4 * i64::from(register));
                move |lane: usize| Place::new(access.space, lane, bases[lane], offset)
            };
            match access.kind {
                Kind::Load { signed } => (0..registers).try_for_each(|register| {
                    let to = inst.defs[0].part(which * registers + register, 1);
                    self.load(to, places(register), access, signed)
                })?,
                Kind::Store { upper } => (0..registers).try_for_each(|register| {
                    let from = inst.uses[1 + which as usize].part(register, 1);
                    self.store(from, places(register), size, upper)
                })?,
                Kind::Atomic(row) => self.update(inst, row, places(0), access.bytes)?,
            }
        }
        Ok(())
    }

    /// Each lane's address, before the instruction's offset.
    fn addresses(&self, inst: &Inst) -> Result<Column, Cause> {
        let (registers, active, mut lanes) = (&self.wave.registers, self.active(), Lanes::ZERO);
        registers.read(inst.uses[0], active, &mut lanes);
        let base = registers.scalar(inst.uses[3]);
        if active != 0 && (base.undefined != 0 || lanes.undefined.is_some()) {
            return Err(UNDEFINED_ADDRESS);
        }
        lanes.bits.iter_mut().for_each(|address| *address = address.wrapping_add(base.bits));
        Ok(lanes.bits)
    }

    fn load(
        &mut self,
        to: Operand,
        place: impl Fn(usize) -> Place,
        access: &Access,
        is_signed: bool,
    ) -> Result<(), Cause> {
        let (active, mut result) = (self.active(), Lanes::ZERO);
        let size = access.bytes.min(4);
        for lane in lanes_of(active) {
            let mut word = self.read(place(lane), size)?;
            if partial::is_partial(word, access.bytes)
                && access.second.is_none()
                && place(lane).address.is_multiple_of(4)
                && place(lane).space != Space::Scratch
                && (access.polls || self.machine.function.swaps_words())
            {
                word = partial::settled(word);
            }
            result.set(lane, word);
        }
        if is_signed {
            result.move_bits(|bits| signed(bits, 8 * size) as u64 & ones(32));
        }
        self.wave.registers.write(to, active, &result);
        Ok(())
    }

    fn store(
        &mut self,
        from: Operand,
        place: impl Fn(usize) -> Place,
        size: u32,
        upper: bool,
    ) -> Result<(), Cause> {
        let (active, mut values) = (self.active(), Lanes::ZERO);
        self.wave.registers.read(from, active, &mut values);
        if upper {
            values.move_bits(|bits| bits >> 16);
        }
        lanes_of(active).try_for_each(|lane| self.write(place(lane), size, values.get(lane)))
    }

    /// The lanes go one after another.
    fn update(
        &mut self,
        inst: &Inst,
        row: &Row,
        place: impl Fn(usize) -> Place,
        size: u32,
    ) -> Result<(), Cause> {
        for place in lanes_of(self.active()).map(place) {
            if !place.address.is_multiple_of(size.into()) {
                return Err(Cause::Misaligned(place.address));
            }
            let old = self.read(place, size)?;
            let [a, b] = [1, 2].map(|at| self.wave.registers.lane(inst.uses[at], place.lane));
            let update = |old| row.evaluate(&Context::default(), [old, a, b, Word::new(0)])[0];
            let partial::Update { seen, new, bytes } = partial::update(old, size, update);
            self.write(place, bytes, new)?;
            self.wave.registers.set_lane(inst.defs[0], place.lane, seen);
        }
        Ok(())
    }

    #[inline]
    fn read(&mut self, Place { space, lane, address }: Place, size: u32) -> Result<Word, Cause> {
        let word = match space {
            Space::Global | Space::Flat => self.machine.global.read(address, size)?,
            Space::Lds => self.lds.read(address, size),
            Space::Scratch => {
                let cells = self.wave.scratch.get(lane);
                cells.map_or(Word::poison(8 * size), |cells| cells.read(address, size))
            }
        };
        Ok(self.note(word))
    }

    #[inline]
    fn write(&mut self, place: Place, size: u32, word: Word) -> Result<(), Cause> {
        let Place { space, lane, address } = place;
        let descriptor = &self.machine.function.descriptor;
        let past = |name: &str, size: u32| {
            Cause::OutOfRange(Stray {
                name: name.into(),
                offset: address as i64,
                size: size.into(),
            })
        };
        let changed = match space {
            Space::Global | Space::Flat => self.machine.global.write(address, size, word)?,
            Space::Lds => self
                .lds
                .write(address, size, word)
                .ok_or_else(|| past("LDS", self.machine.lds_bytes))?,
            Space::Scratch => {
                let changed =
                    self.wave.scratch.get_mut(lane).and_then(|it| it.write(address, size, word));
                changed.ok_or_else(|| past("scratch", descriptor.scratch_bytes))?
            }
        };
        self.machine.progress.changes += u64::from(changed);
        Ok(())
    }
}
