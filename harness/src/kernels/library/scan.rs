//! Running sums in a single pass, by Merrill and Garland's decoupled look-back.
//!
//! A block sums its tile and publishes that. It then adds up what the tiles before it have published,
//! back to the nearest one that knows its own running sum, and publishes its own. Each sum is a plain
//! store, which a flag releases and its reader acquires.

use super::{THREADS, across_components, builder, vectors};
use scopegen::Consistency::{Acquire, Relaxed, Release};
use scopegen::Error;
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{GridSize, LanePos, ThreadPos, WarpSize};
use scopegen::ir::Elem::{F32, U32, U64};
use scopegen::ir::{Item, Kernel, Op, Scope, Variable};

/// Of each thread. Large tiles keep the look-back short.
const VECTORS: u32 = 20;
/// How many of them wait in shared memory. A tile stays on the chip while its block looks back, so
/// the more room there is for tiles, the busier memory stays.
const SHELVED: u32 = 12;
/// How many are on their way from memory at once.
const IN_FLIGHT: u32 = 8;
/// How often a flag is looked at before the result is given up as NaN.
const PATIENCE: u32 = 1 << 24;

/// What a tile has published: the sum of itself, or of everything up to its end.
const OWN_SUM: u32 = 0;
const RUNNING_SUM: u32 = 1;

/// The blocks to launch for `length` numbers.
pub(crate) fn blocks(length: u32) -> u32 {
    vectors(length).1.div_ceil(THREADS * VECTORS).max(1)
}

/// `y[i] = x[0] + … + x[i]`. It also takes two `sums` and one of `flags` for each block, and a `u64`
/// of `tickets`. The last two start at zero, and need no clearing between launches.
pub(crate) fn build(length: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let (s, (item, _)) = (builder("scan", storage), vectors(length));
    let (x, y) = (s.input("x", item), s.output("y", item));
    let (sums, flags) = (s.output("sums", F32), s.output("flags", U32));
    let (tile, launch) = take_ticket(&s, s.output("tickets", U64));
    let board = Board { s: &s, sums, flags, tile, first_flag: s.fma(launch, 2, 1) };

    // Each warp has a stretch of the tile to itself.
    let warp = s.div(ThreadPos, WarpSize);
    let first = s.fma(s.fma(tile, THREADS, s.mul(warp, WarpSize)), VECTORS, LanePos);
    let places: Vec<_> = (0..VECTORS).map(|i| s.fma(WarpSize, i, first)).collect();
    let (own, shelf) = (s.zero(item), s.create_shared(item, THREADS * SHELVED));
    let read = |i: u32| s.load(x, places[i as usize]);
    let mut loaded: Vec<_> = (0..IN_FLIGHT - 1).map(read).collect();
    for i in 0..VECTORS {
        loaded.extend(Some(i + IN_FLIGHT - 1).filter(|next| *next < VECTORS).map(read));
        s.assign(own, s.add(own, loaded[i as usize]));
        if i < SHELVED {
            s.store_unchecked(shelf, s.add(ThreadPos, i * THREADS), loaded[i as usize]);
        }
    }

    let (of_warps, earlier) = (s.create_shared(F32, THREADS / 32), s.create_shared(F32, 1));
    let of_warp = s.warp_sum(across_components(&s, own, Op::Add));
    s.if_then(s.eq(LanePos, 0), || s.store(of_warps, warp, of_warp));
    s.barrier();
    let of_warps = s.create_slice(of_warps, 0, s.div(THREADS, WarpSize));
    let (before_warps, of_tile) = scan_warp(&s, s.load(of_warps, LanePos));
    board.publish(OWN_SUM, of_tile);
    s.if_then(s.eq(warp, 0), || {
        let sum = board.look_back();
        s.if_then(s.eq(LanePos, 0), || s.store(earlier, 0, sum));
    });
    s.barrier();
    let earlier = s.load(earlier, 0);
    board.publish(RUNNING_SUM, s.add(earlier, of_tile));

    let running = s.add(earlier, s.shuffle(before_warps, warp));
    for ((i, place), kept) in (0..).zip(places).zip(loaded) {
        let value =
            if i < SHELVED { s.load_unchecked(shelf, s.add(ThreadPos, i * THREADS)) } else { kept };
        let (before, total) = scan_warp(&s, scan_components(&s, value));
        s.store(y, place, s.add(value, s.add(running, before)));
        s.assign(running, s.add(running, total));
    }
    s.finish()
}

/// The block's tile, and the launch's number. Tiles go to blocks in the order that they start, so a
/// block only ever waits for those that are running.
fn take_ticket(s: &Scope<'_>, tickets: Variable) -> (Variable, Variable) {
    let shared = s.create_shared(U64, 1);
    s.if_then(s.eq(ThreadPos, 0), || {
        let ticket = s.atomic_add(tickets, 0, 1, Relaxed.at(Gpu));
        s.store(shared, 0, ticket);
        s.if_then(s.eq(s.cast(ticket, U32), s.sub(GridSize, 1)), || {
            let next_launch = s.add(s.or(ticket, u32::MAX), 1);
            s.store_ordered(tickets, 0, next_launch, Relaxed.at(Gpu));
        });
    });
    s.barrier();
    let ticket = s.load(shared, 0);
    (s.cast(ticket, U32), s.cast(s.shr(ticket, 32), U32))
}

/// Turns a vector into its running sums, and gives the last.
fn scan_components(s: &Scope<'_>, vector: Variable) -> Variable {
    (1..s.item(vector).map_or(1, Item::width)).fold(s.extract(vector, 0), |before, component| {
        let sum = s.add(before, s.extract(vector, component));
        s.assign(vector, s.insert(vector, component, sum));
        sum
    })
}

/// The sum of `value` over the lanes below, and over all.
fn scan_warp(s: &Scope<'_>, value: Variable) -> (Variable, Variable) {
    let from_below =
        |value, distance| s.select(s.ge(LanePos, distance), s.shuffle_up(value, distance), 0.0);
    let sum = s.copy(value);
    for distance in [1, 2, 4, 8, 16, 32] {
        s.if_then(s.lt(distance, WarpSize), || {
            s.assign(sum, s.add(sum, from_below(sum, distance)))
        });
    }
    (from_below(sum, 1), s.shuffle(sum, s.sub(WarpSize, 1)))
}

/// Where tiles publish their sums. The first warp uses it.
struct Board<'s, 'a> {
    s: &'s Scope<'a>,
    sums: Variable,
    flags: Variable,
    tile: Variable,
    /// This launch's flag for [`OWN_SUM`]. Those of earlier launches are lower.
    first_flag: Variable,
}

impl Board<'_, '_> {
    fn publish(&self, kind: u32, sum: Variable) {
        let s = self.s;
        s.if_then(s.eq(ThreadPos, 0), || {
            s.store(self.sums, s.fma(self.tile, 2, kind), sum);
            s.store_ordered(self.flags, self.tile, s.add(self.first_flag, kind), Release.at(Gpu));
        });
    }

    /// The sum of all earlier tiles. Each lane looks at one of them at a time.
    fn look_back(&self) -> Variable {
        let s = self.s;
        let (earlier, end) = (s.zero(F32), s.copy(self.tile));
        s.repeat(|| {
            // Before the first tile, the running sum is zero.
            let (kind, sum) = (s.create_with_value(RUNNING_SUM, U32), s.zero(F32));
            s.if_then(s.lt(LanePos, end), || {
                self.await_tile(s.sub(end, s.add(LanePos, 1)), kind, sum)
            });
            let complete = s.ballot(s.ne(kind, OWN_SUM));
            let counts = s.le(LanePos, s.cast(s.trailing_zeros(complete), U32));
            s.assign(earlier, s.add(earlier, s.warp_sum(s.select(counts, sum, 0.0))));
            s.break_if(s.ne(complete, 0));
            s.assign(end, s.sub(end, WarpSize));
        });
        earlier
    }

    fn await_tile(&self, tile: Variable, kind: Variable, sum: Variable) {
        let s = self.s;
        s.for_range(0, PATIENCE, |_| {
            let flag = s.load_ordered(self.flags, tile, Acquire.at(Gpu));
            s.assign(kind, s.sub(flag, self.first_flag));
            s.break_if(s.le(kind, RUNNING_SUM));
        });
        let published = s.load(self.sums, s.fma(tile, 2, s.min(kind, RUNNING_SUM)));
        s.assign(sum, s.select(s.le(kind, RUNNING_SUM), published, f32::NAN));
    }
}
