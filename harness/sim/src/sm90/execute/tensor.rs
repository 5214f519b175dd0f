//! Tensor copies. Each reads its source when it starts, and writes its target when it is waited for.

use super::mbarrier::Remote;
use super::{Turn, each};
use crate::fault::Cause;
use crate::sm90::hopper::TensorCopy;
use crate::sm90::inst::{Order, Space, Tuple};
use crate::sm90::mbarrier::Piece;
use crate::sm90::shared::Claim;
use crate::sm90::tensor_map::{PIECE, TensorMap, swizzled};
use crate::sm90::warp::Store;
use crate::value::{Word, ones};

const MAP_ALIGNMENT: u32 = 64;
const BOX_ALIGNMENT: u32 = 128;

fn invalid<T>(problem: &str) -> Result<T, Cause> {
    Err(Cause::Invalid(problem.into()))
}

/// The addresses of the words of a piece.
fn words(piece: u64) -> impl Iterator<Item = u64> {
    (0..4).map(move |word| piece.wrapping_add(4 * word))
}

impl Turn<'_, '_, '_> {
    /// It runs once for the warp, however many lanes do.
    pub(super) fn copy_tensor(&mut self, copy: &TensorCopy) -> Result<(), Cause> {
        self.accesses_left -= 1;
        self.machine.progress.changes += 1;
        let Tuple { first, count } = copy.operands;
        let operand = |word| self.defined(Tuple { first: first + u16::from(word), count: 1 }, 0);
        let operands = (0..count).map(|word| operand(word).map(|bits| bits as u32));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let Some((addresses, corner)) =
            operands.split_at_checked(operands.len().wrapping_sub(copy.rank))
        else {
            return invalid("has no operands");
        };
        let (map, start) = (self.tensor_map(copy)?, Remote::new(addresses[0], BOX_ALIGNMENT)?);
        let corner: Vec<_> = corner.iter().map(|it| *it as i32).collect();
        if !(corner[0] as u32).wrapping_mul(map.element_bytes).is_multiple_of(PIECE) {
            return invalid("has a box whose first column is not a multiple of 16 bytes");
        }
        if copy.is_store && corner.iter().any(|it| *it < 0) {
            return invalid("stores a box that starts before its tensor");
        }
        let holder = addresses.get(1).map(|it| Remote::new(*it, 8)).transpose()?;
        if start.rank != self.rank || holder.is_some_and(|it| it.rank != self.rank) {
            return invalid("has a shared address that is not of its own block");
        }
        self.check_shared(start.address, map.box_bytes()).map_err(Cause::OutOfRange)?;
        let pieces = (0..map.box_bytes() as u32).step_by(PIECE as usize).map(|byte| {
            let (global, bytes) = map.piece(&corner, byte);
            let shared = swizzled(start.address + byte, map.swizzle);
            Piece { shared, global, bytes, words: [Word::new(0); 4] }
        });
        match holder {
            Some(mbarrier) => self.start_load(pieces.collect(), mbarrier, copy.multicast),
            None => self.start_store(pieces.collect()),
        }
    }

    fn tensor_map(&mut self, copy: &TensorCopy) -> Result<TensorMap, Cause> {
        let address = self.defined(copy.map, 0)?;
        if !address.is_multiple_of(MAP_ALIGNMENT.into()) {
            return Err(Cause::Unaligned { address, size: MAP_ALIGNMENT });
        }
        let mut words = [0; _];
        for (word, offset) in words.iter_mut().zip((0..).step_by(4)) {
            let read = self.machine.global.read(address.wrapping_add(offset), 4)?;
            *word = read.defined().ok_or(Cause::PoisonUsed("a tensor map"))? as u32;
        }
        match TensorMap::decode(&words) {
            Some(map) if map.rank as usize == copy.rank => Ok(map),
            Some(_) => invalid("has another rank than its tensor map"),
            None => invalid("is not given a tensor map"),
        }
    }

    /// With zeros for what is outside the tensor.
    fn read_piece(&mut self, piece: &Piece) -> Result<[Word; 4], Cause> {
        let mut read = [Word::new(0); 4];
        for (word, first) in read.iter_mut().zip((0..piece.bytes).step_by(4)) {
            let address = piece.global.wrapping_add(first.into());
            *word = self.read_global(address, (piece.bytes - first).min(4), Order::Weak)?;
        }
        Ok(read)
    }

    fn start_load(
        &mut self,
        mut pieces: Vec<Piece>,
        mbarrier: Remote,
        multicast: Option<Tuple>,
    ) -> Result<(), Cause> {
        let blocks = match multicast.map(|mask| self.defined(mask, 0)).transpose()? {
            None => 1 << self.rank,
            Some(mask) if mask != 0 && mask & ones(16) == 0 => (mask >> 16) as u32,
            Some(_) => {
                return invalid("has no mask of blocks in just the upper half of its register");
            }
        };
        for piece in &mut pieces {
            // A swizzle may take it past the end of the box.
            self.check_shared(piece.shared, PIECE.into()).map_err(Cause::OutOfRange)?;
            self.require_fenced_piece(piece)?;
            piece.words = self.read_piece(piece)?;
        }
        for rank in each(blocks).map(|rank| rank as u32) {
            for address in pieces.iter().flat_map(|piece| words(piece.shared.into())) {
                let (shared, word) = (self.shared_of(rank)?, address as usize / 4);
                std::mem::replace(&mut shared.claims[word], Claim::Target).allows_write()?;
                shared.cells.write(address, 4, Word::poison(32));
                let earlier = shared.writes[word].take();
                self.require_fenced(earlier, Space::Shared)?;
            }
            self.mbarrier(Remote { rank, ..mbarrier })?.loads.push_back(pieces.clone());
        }
        Ok(())
    }

    /// It may have read its source at any time, so the bits that have changed there are poison.
    pub(super) fn finish_load(&mut self, pieces: &[Piece]) -> Result<(), Cause> {
        for piece in pieces {
            let both = piece.words.into_iter().zip(self.read_piece(piece)?);
            for (address, (then, now)) in words(piece.shared.into()).zip(both) {
                let undefined = then.undefined | now.undefined | then.bits ^ now.bits;
                self.shared.claims[address as usize / 4] = Claim::Free;
                self.shared.cells.write(address, 4, Word { undefined, ..now });
            }
        }
        self.machine.progress.changes += 1;
        Ok(())
    }

    fn start_store(&mut self, mut pieces: Vec<Piece>) -> Result<(), Cause> {
        let mut sources = Vec::new();
        pieces.retain(|piece| piece.bytes > 0);
        for piece in &mut pieces {
            for (word, address) in piece.words.iter_mut().zip(words(piece.shared.into())) {
                *word = self.borrow(address as u32, &mut sources)?;
            }
            self.require_fenced_piece(piece)?;
            *self.machine.stored_pieces.entry(piece.global).or_default() += 1;
        }
        self.warp.stores.start(Store { pieces, sources });
        Ok(())
    }

    /// Ends all groups of stores up to the last `left` that hold these scoreboards.
    pub(super) fn finish_stores(&mut self, boards: u8, left: usize) -> Result<(), Cause> {
        for Store { pieces, sources } in self.warp.stores.finish(boards, left) {
            self.shared.release(&sources);
            let machine = &mut *self.machine;
            for piece in pieces {
                // Even the last piece of a row is written whole.
                for (address, word) in words(piece.global).zip(piece.words) {
                    machine.global.write(address, 4, word)?;
                }
                if let Some(count @ 2..) = machine.stored_pieces.remove(&piece.global) {
                    machine.stored_pieces.insert(piece.global, count - 1);
                }
            }
            machine.progress.changes += 1;
        }
        Ok(())
    }

    fn require_fenced_piece(&self, piece: &Piece) -> Result<(), Cause> {
        let writes = &self.machine.global_writes;
        let mut inside = words(piece.global).take(piece.bytes.div_ceil(4) as usize);
        inside.try_for_each(|it| self.require_fenced(writes.get(&it).copied(), Space::Global))
    }
}
