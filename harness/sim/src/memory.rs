//! Global memory, and the bytes that shared and private memory are made of.

use crate::fault::{Cause, Stray};
use crate::value::{Word, ones};

/// The bytes on each side of a buffer that a read may stray into.
const GUARD_SIZE: usize = 4096;

/// A buffer in global memory.
#[derive(Debug)]
pub struct Region<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Where the kernel finds it.
    pub address: u64,
    /// Its contents.
    pub bytes: &'a mut [u8],
}

/// Memory that can hold poison.
#[derive(Clone, Debug)]
pub struct Cells {
    bytes: Vec<u8>,
    /// Zero for poison, so that memory which is never touched is never paged in.
    defined: Vec<u8>,
}

impl Cells {
    /// This many bytes of poison.
    pub fn undefined(size: usize) -> Self {
        Self { bytes: vec![0; size], defined: vec![0; size] }
    }

    /// These bytes, without poison.
    pub fn holding(bytes: Vec<u8>) -> Self {
        Self { defined: vec![u8::MAX; bytes.len()], bytes }
    }

    /// Its contents, whether poison or not.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Puts `bytes` at `offset`, where they must fit.
    pub fn fill(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        self.defined[offset..][..bytes.len()].fill(u8::MAX);
    }

    /// What lies past the end is poison.
    #[inline]
    pub fn read(&self, offset: u64, size: u32) -> Word {
        let undefined = !load(&self.defined, offset, size).bits & ones(8 * size);
        Word { bits: load(&self.bytes, offset, size).bits, undefined }
    }

    /// Says whether that changed anything; `None` if it does not fit.
    #[inline]
    pub fn write(&mut self, offset: u64, size: u32, word: Word) -> Option<bool> {
        let changed = store(&mut self.bytes, offset, size, word.bits)?;
        Some(changed | store(&mut self.defined, offset, size, !word.undefined)?)
    }
}

/// All that a global address reaches.
#[derive(Debug)]
pub struct Global<'a, 'regions> {
    regions: &'a mut [Region<'regions>],
    /// For each region, a bit for each byte that the launch has written. Empty until there is one.
    written: Vec<Vec<u8>>,
    /// The region that was last used, which is likely to be the next.
    latest: usize,
    /// What the runtime maps, by address. It may only be read.
    constants: &'a [(u64, &'a Cells)],
}

impl<'a, 'regions> Global<'a, 'regions> {
    /// Memory of these buffers, and of `constants` at their addresses.
    pub fn new(regions: &'a mut [Region<'regions>], constants: &'a [(u64, &'a Cells)]) -> Self {
        Self { written: vec![Vec::new(); regions.len()], regions, latest: 0, constants }
    }

    /// The guard bytes around a mapping are poison. Past those, a chip would find no page.
    #[inline]
    pub fn read(&mut self, address: u64, size: u32) -> Result<Word, Cause> {
        match self.locate(address) {
            Some((region, offset)) => Ok(load(self.regions[region].bytes, offset, size)),
            None => self.read_elsewhere(address, size),
        }
    }

    fn read_elsewhere(&self, address: u64, size: u32) -> Result<Word, Cause> {
        let is_guarded = |start: u64, bytes: &[u8]| {
            let offset = address.wrapping_sub(start).wrapping_add(GUARD_SIZE as u64);
            offset <= (bytes.len() + 2 * GUARD_SIZE) as u64 - u64::from(size)
        };
        let mut constants = self.constants.iter();
        if let Some((start, cells)) = constants.find(|it| is_guarded(it.0, it.1.bytes())) {
            return Ok(cells.read(address.wrapping_sub(*start), size));
        }
        if self.regions.iter().any(|region| is_guarded(region.address, region.bytes)) {
            return Ok(Word::poison(8 * size));
        }
        Err(Cause::Unmapped(self.nearest(address)))
    }

    /// Reads through a cache that does not see stores, so what they wrote is poison.
    pub fn read_constant(&mut self, address: u64, size: u32) -> Result<Word, Cause> {
        let mut word = self.read(address, size)?;
        if let Some((region, offset)) = self.locate(address) {
            let written = load(&self.written[region], offset / 8, 2).bits >> (offset % 8);
            let stale = (0..size).filter(|byte| written >> byte & 1 == 1);
            word.undefined |= stale.map(|byte| 0xff << (8 * byte)).sum::<u64>();
        }
        Ok(word)
    }

    /// Says whether that changed anything.
    #[inline]
    pub fn write(&mut self, address: u64, size: u32, word: Word) -> Result<bool, Cause> {
        let place = self.locate(address);
        let (region, offset) = place.ok_or_else(|| Cause::OutOfRange(self.nearest(address)))?;
        let bytes = &mut *self.regions[region].bytes;
        let Some(changed) = store(bytes, offset, size, word.bits) else {
            return Err(Cause::OutOfRange(self.nearest(address)));
        };
        if word.undefined & ones(8 * size) != 0 {
            return Err(Cause::PoisonStored { buffer: self.regions[region].name.into(), offset });
        }
        let written = &mut self.written[region];
        if written.is_empty() {
            *written = vec![0; bytes.len() / 8 + 2];
        }
        let marks = ones(size) << (offset % 8);
        written[offset as usize / 8] |= marks as u8;
        written[offset as usize / 8 + 1] |= (marks >> 8) as u8;
        Ok(changed)
    }

    /// The region that holds `address`, and the offset in it.
    #[inline]
    fn locate(&mut self, address: u64) -> Option<(usize, u64)> {
        let holds =
            |region: &Region<'_>| address.wrapping_sub(region.address) < region.bytes.len() as u64;
        if !self.regions.get(self.latest).is_some_and(holds) {
            self.latest = self.regions.iter().position(holds)?;
        }
        Some((self.latest, address - self.regions[self.latest].address))
    }

    fn nearest(&self, address: u64) -> Stray {
        let distance = |region: &&Region<'_>| {
            address
                .abs_diff(address.clamp(region.address, region.address + region.bytes.len() as u64))
        };
        let (name, start, size) = match self.regions.iter().min_by_key(distance) {
            Some(nearest) => (format!("`{}`", nearest.name), nearest.address, nearest.bytes.len()),
            None => ("global memory".into(), 0, 0),
        };
        Stray { name, offset: address.wrapping_sub(start) as i64, size: size as u64 }
    }
}

/// Up to 8 bytes, with poison for those past the end.
#[inline]
fn load(bytes: &[u8], offset: u64, size: u32) -> Word {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or(&[]);
    if let Some(word) = rest.first_chunk() {
        return Word::new(u64::from_le_bytes(*word) & ones(8 * size));
    }
    let bits = rest.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
    Word { bits, undefined: !ones(8 * rest.len() as u32) }.moved(|bits| bits & ones(8 * size))
}

/// Says whether that changed anything; `None` if it does not fit.
#[inline]
fn store(bytes: &mut [u8], offset: u64, size: u32, bits: u64) -> Option<bool> {
    let rest = bytes.get_mut(usize::try_from(offset).ok()?..)?;
    if let (4, Some(word)) = (size, rest.first_chunk_mut()) {
        let new = (bits as u32).to_le_bytes();
        return Some(std::mem::replace(word, new) != new);
    }
    let (place, new) = (rest.get_mut(..size as usize)?, &bits.to_le_bytes()[..size as usize]);
    let changed = place != new;
    place.copy_from_slice(new);
    Some(changed)
}
