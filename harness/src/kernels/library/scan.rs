//! Running sums in a single pass, by Merrill and Garland's decoupled look-back.
//!
//! A block sums its tile and publishes that. It then adds up what the tiles before it have published,
//! back to the nearest one that knows its own running sum, and publishes its own. A sum shares one
//! 64-bit word with its flag, so no fence is needed and one load gets both.

use super::{THREADS, across_components, builder, vectors};
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{GridSize, LanePos, ThreadPos, WarpSize};
use scopegen::ir::Elem::{F32, U32, U64};
use scopegen::ir::{Bounds, CacheHint, Extension, Item, Kernel, Op, Scope, Variable};
use scopegen::{Error, Target};

/// Of each thread. Large tiles keep the look-back short.
const VECTORS: u32 = 20;
/// How many of them wait in shared memory. A tile stays on the chip while its block looks back, so
/// the more room there is for tiles, the busier memory stays.
const SHELVED: u32 = 12;
/// How many are on their way from memory to registers at once.
const IN_FLIGHT: u32 = 8;
/// How often a flag is looked at before the result is given up as NaN.
const PATIENCE: u32 = 1 << 24;

/// What a tile has published: the sum of itself, or of everything up to its end.
const OWN_SUM: u32 = 0;
const RUNNING_SUM: u32 = 1;

/// The choices that make one kernel.
#[derive(Clone, Copy)]
pub(crate) struct Scan {
    threads: u32,
    /// Whether the shelved vectors go straight to shared memory, all at once.
    copies_directly: bool,
}

impl Scan {
    /// It runs on every chip.
    pub(crate) const PORTABLE: Self = Self { threads: THREADS, copies_directly: false };

    pub(crate) fn new(target: Target) -> Self {
        // Two blocks must fit, so that one loads while the other looks back.
        let has_room = target.limits().shared_bytes > 2 * (2 * THREADS * SHELVED * F32.x4().size());
        let threads = if has_room { 2 * THREADS } else { THREADS };
        Self { threads, copies_directly: target.has_extension(Extension::AsyncCopies) }
    }

    /// The blocks to launch for `length` numbers.
    pub(crate) fn blocks(self, length: u32) -> u32 {
        vectors(length).1.div_ceil(self.threads * VECTORS).max(1)
    }

    /// `y[i] = x[0] + … + x[i]`. It also takes a `u64` of `board` for each block, and one of `tickets`.
    /// Those start at zero, and need no clearing between launches.
    pub(crate) fn build(self, length: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
        let (threads, (item, _)) = (self.threads, vectors(length));
        let s = builder("scan", storage).block_size([threads, 1, 1]);
        let (x, y, words) = (s.input("x", item), s.output("y", item), s.output("board", U64));
        let (tile, launch) = take_ticket(&s, s.output("tickets", U64));
        let board = Board { s: &s, words, tile, first_flag: s.fma(launch, 2, 1) };

        // Each warp has a stretch of the tile to itself.
        let warp = s.div(ThreadPos, WarpSize);
        let first = s.fma(s.fma(tile, threads, s.mul(warp, WarpSize)), VECTORS, LanePos);
        let places: Vec<_> = (0..VECTORS).map(|i| s.fma(WarpSize, i, first)).collect();
        let (own, shelf) = (s.zero(item), s.create_shared(item, threads * SHELVED));
        let on_shelf = |i: u32| s.add(ThreadPos, i * threads);
        let copied = if self.copies_directly { SHELVED } else { 0 };
        for i in 0..copied {
            s.copy_async(shelf, on_shelf(i), x, places[i as usize], Bounds::Default);
        }
        let mut unread = places[copied as usize..].iter().map(|place| s.load(x, *place));
        let mut loaded: Vec<_> = unread.by_ref().take(IN_FLIGHT as usize - 1).collect();
        for i in copied..VECTORS {
            loaded.extend(unread.next());
            let value = loaded[(i - copied) as usize];
            s.assign(own, s.add(own, value));
            if i < SHELVED {
                s.store_unchecked(shelf, on_shelf(i), value);
            }
        }
        if self.copies_directly {
            s.commit_copies();
            s.wait_copies(0);
        }
        (0..copied).for_each(|i| s.assign(own, s.add(own, s.load_unchecked(shelf, on_shelf(i)))));

        let (of_warps, earlier) = (s.create_shared(F32, threads / 32), s.create_shared(F32, 1));
        let of_warp = s.warp_sum(across_components(&s, own, Op::Add));
        s.if_then(s.eq(LanePos, 0), || s.store(of_warps, warp, of_warp));
        s.barrier();
        let of_warps = s.create_slice(of_warps, 0, s.div(threads, WarpSize));
        let (before_warps, of_tile) = scan_warp(&s, s.load(of_warps, LanePos));
        s.if_then(s.eq(warp, 0), || {
            board.publish(OWN_SUM, of_tile);
            let sum = board.look_back();
            board.publish(RUNNING_SUM, s.add(sum, of_tile));
            s.if_then(s.eq(LanePos, 0), || s.store(earlier, 0, sum));
        });
        s.barrier();

        let running = s.add(s.load(earlier, 0), s.shuffle(before_warps, warp));
        for (i, place) in (0..).zip(places) {
            let value = match i {
                ..SHELVED => s.load_unchecked(shelf, on_shelf(i)),
                _ => loaded[(i - copied) as usize],
            };
            let (before, total) = scan_warp(&s, scan_components(&s, value));
            s.store_hinted(y, place, s.add(value, s.add(running, before)), CacheHint::Streaming);
            s.assign(running, s.add(running, total));
        }
        s.finish()
    }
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
    /// A flag above a sum, for each tile.
    words: Variable,
    tile: Variable,
    /// This launch's flag for [`OWN_SUM`]. Those of earlier launches are lower.
    first_flag: Variable,
}

impl Board<'_, '_> {
    fn publish(&self, kind: u32, sum: Variable) {
        let s = self.s;
        s.if_then(s.eq(ThreadPos, 0), || {
            let [flag, bits] =
                [s.add(self.first_flag, kind), s.bitcast(sum, U32)].map(|it| s.cast(it, U64));
            s.store_ordered(self.words, self.tile, s.or(s.shl(flag, 32), bits), Relaxed.at(Gpu));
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
            let word = s.load_ordered(self.words, tile, Relaxed.at(Gpu));
            s.assign(kind, s.sub(s.cast(s.shr(word, 32), U32), self.first_flag));
            s.assign(sum, s.bitcast(s.cast(word, U32), F32));
            s.break_if(s.le(kind, RUNNING_SUM));
        });
        s.assign(sum, s.select(s.le(kind, RUNNING_SUM), sum, f32::NAN));
    }
}
