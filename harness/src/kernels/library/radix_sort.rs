//! Sorting up to 2³¹ `u32` keys, by one byte at a time from the lowest. That byte is a key's *digit*.
//!
//! The keys are cut into tiles, and the last are filled up with `u32::MAX`, which sorts past the end.
//! Each of the four passes launches [`count`], [`offsets`] and [`scatter`]. It is stable: keys with the
//! same digit stay in their order.

use super::{THREADS, builder, own_row, peer_source, vectors};
use scopegen::Consistency::Relaxed;
use scopegen::Error;
use scopegen::MemoryScope::Block;
use scopegen::ir::Builtin::{BlockPos, LanePos, ThreadPos, WarpSize};
use scopegen::ir::Elem::U32;
use scopegen::ir::{Item, Kernel, Scope, Variable};

/// How many digits there are. A block has a thread for each.
pub(crate) const DIGITS: u32 = THREADS;
/// What the scalar `shift` is in each pass.
pub(crate) const SHIFTS: [u32; 4] = [0, 8, 16, 24];
/// Of each thread.
const KEYS: u32 = 16;
/// The keys of a block.
pub(crate) const TILE: u32 = THREADS * KEYS;
/// The threads that rank a stretch of a tile together. Every chip's warp is a whole number of teams.
const TEAM: u32 = 32;
const TEAMS: u32 = THREADS / TEAM;
/// Of a table with a row for each team, and a column for each digit.
const CELLS: u32 = TEAMS * DIGITS;

/// The tiles for `length` keys. They come in fours, so that their counts are read as vectors.
pub(crate) fn tiles(length: u32) -> u32 {
    length.div_ceil(TILE).max(1).next_multiple_of(4)
}

/// Sets `counts[digit, tile]` to the number of the tile's `keys` with that digit. Launch a block for
/// each tile.
pub(crate) fn count(length: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let (s, item) = (builder("radix_count", storage), vectors(length).0.with_elem(U32));
    let (keys, counts) = (s.input("keys", item), s.output("counts", U32));
    let (shift, of_tile) = (s.scalar("shift", U32), s.create_shared(U32, DIGITS));
    let own = read_tile(&s, keys, length, ThreadPos.into(), THREADS);
    s.store(of_tile, ThreadPos, 0);
    s.barrier();
    for vector in own {
        let digits = digit(&s, vector, shift);
        for i in 0..item.width() {
            s.atomic_add(of_tile, s.extract(digits, i), 1, Relaxed.at(Block));
        }
    }
    s.barrier();
    s.store(counts, s.fma(ThreadPos, tiles(length), BlockPos), s.load(of_tile, ThreadPos));
    s.finish()
}

/// Sets `offsets[digit, tile]` to the sum of the digit's `counts` in earlier tiles, and `totals[digit]`
/// to that in all. Launch a block for each digit.
pub(crate) fn offsets(length: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let (s, items) = (builder("radix_offsets", storage), tiles(length) / 4);
    let (counts, offsets) = (s.input("counts", U32.x4()), s.output("offsets", U32.x4()));
    let (totals, total) = (s.output("totals", U32), s.zero(U32));
    let [counts, offsets] = [counts, offsets].map(|matrix| own_row(&s, matrix, items));
    s.for_range(0, items.div_ceil(THREADS), |trip| {
        let place = s.fma(trip, THREADS, ThreadPos);
        let own = s.load(counts, place);
        let (before, of_block) = scan_block(&s, s.sum(own));
        let (running, sums) = (s.add(total, before), s.create_local(U32.x4()));
        for i in 0..4 {
            s.assign(sums, s.insert(sums, i, running));
            s.assign(running, s.add(running, s.extract(own, i)));
        }
        s.store(offsets, place, sums);
        s.assign(total, s.add(total, of_block));
        s.barrier();
    });
    s.if_then(s.eq(ThreadPos, 0), || s.store(totals, BlockPos, total));
    s.finish()
}

/// Given those `offsets` and `totals`, writes `keys` to `sorted` in the order of their digits. Launch a
/// block for each tile. It sorts the tile in shared memory first, so that neighbours are written together.
pub(crate) fn scatter(length: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = builder("radix_scatter", storage);
    let [keys, offsets, totals] = ["keys", "offsets", "totals"].map(|name| s.input(name, U32));
    let (sorted, shift) = (s.output("sorted", U32), s.scalar("shift", U32));
    let (team, member) = (s.div(ThreadPos, TEAM), s.rem(ThreadPos, TEAM));
    let own = read_tile(&s, keys, length, s.fma(team, TEAM * KEYS, member), TEAM);
    let in_earlier_tiles = s.load(offsets, s.fma(ThreadPos, tiles(length), BlockPos));
    let in_all_tiles = s.load(totals, ThreadPos);

    // In one array, the two tables share the address of a cell.
    let tables = s.create_shared(U32, 2 * CELLS);
    let [holders, counts] = [0, CELLS].map(|start| s.create_slice(tables, start, start + CELLS));
    let column: Vec<_> = (0..TEAMS).map(|team| s.add(ThreadPos, team * DIGITS)).collect();
    for &cell in &column {
        s.store(holders, cell, 0);
        s.store(counts, cell, 0);
    }
    s.barrier();
    // A key's cell and its rank there wait in one register.
    let ticket = |&key: &Variable| {
        let cell = s.fma(team, DIGITS, digit(&s, key, shift));
        s.fma(rank(&s, [holders, counts], cell, member), CELLS, cell)
    };
    let tickets: Vec<_> = own.iter().map(ticket).collect();

    s.barrier();

    // Each thread works out where its digit starts: in the tile, for each team, and in `sorted`.
    let of_teams: Vec<_> = column.iter().map(|&cell| s.load(counts, cell)).collect();
    let in_tile = of_teams.iter().fold(s.zero(U32), |sum, &count| s.add(sum, count));
    let both = s.insert(s.insert(s.zero(U32.x2()), 0, in_tile), 1, in_all_tiles);
    let (starts, _) = scan_block(&s, both);
    let [start, start_in_sorted] = [0, 1].map(|i| s.extract(starts, i));
    let moves = s.create_shared(U32, DIGITS);
    s.store(moves, ThreadPos, s.sub(s.add(start_in_sorted, in_earlier_tiles), start));
    for (cell, count) in column.into_iter().zip(of_teams) {
        s.store(counts, cell, start);
        s.assign(start, s.add(start, count));
    }
    s.barrier();

    let tile = s.create_shared(U32, TILE);
    let place = |ticket| s.add(s.load(counts, s.rem(ticket, CELLS)), s.div(ticket, CELLS));
    let places: Vec<_> = tickets.into_iter().map(place).collect();
    places.into_iter().zip(own).for_each(|(place, key)| s.store_unchecked(tile, place, key));
    s.barrier();
    for place in (0..KEYS).map(|i| s.add(ThreadPos, i * THREADS)) {
        let key = s.load(tile, place);
        s.store(sorted, s.add(place, s.load(moves, digit(&s, key, shift))), key);
    }
    s.finish()
}

pub(crate) fn peer(length: u32) -> String {
    peer_source(include_str!("../cuda/radix_sort.cu"), &[("LENGTH", length), ("KEYS", KEYS)])
}

fn digit(s: &Scope<'_>, key: Variable, shift: Variable) -> Variable {
    s.and(s.shr(key, shift), DIGITS - 1)
}

/// The thread's keys: the items of the block's tile from `first` on, `step` apart.
fn read_tile(
    s: &Scope<'_>,
    keys: Variable,
    length: u32,
    first: Variable,
    step: u32,
) -> Vec<Variable> {
    let width = u32::from(s.item(keys).map_or(1, Item::width));
    let tile = own_row(s, keys, TILE / width);
    let read = |place| match length == tiles(length) * TILE {
        true => s.load_unchecked(tile, place),
        false => s.select(s.lt(place, s.len(tile)), s.load(tile, place), u32::MAX),
    };
    (0..KEYS / width).map(|i| read(s.add(first, i * step))).collect()
}

/// How many of the team's keys with this `cell` come before the thread's. Every member calls it with
/// its next key, and sets its bit in `holders` to find the others with the same digit.
fn rank(
    s: &Scope<'_>,
    [holders, counts]: [Variable; 2],
    cell: Variable,
    member: Variable,
) -> Variable {
    let own_bit = s.shl(1, member);
    s.atomic_or(holders, cell, own_bit, Relaxed.at(Block));
    s.warp_barrier();
    let (alike, earlier) = (s.load(holders, cell), s.load(counts, cell));
    let below = s.and(alike, s.sub(own_bit, 1));
    let rank = s.add(earlier, s.count_ones(below));
    s.warp_barrier();
    s.if_then(s.eq(s.or(below, own_bit), alike), || {
        s.store(holders, cell, 0);
        s.store(counts, cell, s.add(rank, 1));
    });
    s.warp_barrier();
    rank
}

/// The sum of `value` over the block's threads below this one, and over all.
fn scan_block(s: &Scope<'_>, value: Variable) -> (Variable, Variable) {
    let item = s.item(value).unwrap_or(U32.into());
    let (of_warps, warp) = (s.create_shared(item, TEAMS), s.div(ThreadPos, WarpSize));
    let in_warp = s.warp_exclusive_sum(value);
    s.if_then(s.eq(LanePos, s.sub(WarpSize, 1)), || s.store(of_warps, warp, s.add(in_warp, value)));
    s.barrier();
    let of_warp = s.load(s.create_slice(of_warps, 0, s.div(THREADS, WarpSize)), LanePos);
    let before_warp = s.warp_sum(s.select(s.lt(LanePos, warp), of_warp, 0));
    (s.add(before_warp, in_warp), s.warp_sum(of_warp))
}
