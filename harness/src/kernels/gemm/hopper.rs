//! The product on Hopper's asynchronous units.
//!
//! Blocks stay resident and work through the 256×256 tiles of `c` in pairs. Each block of a pair takes
//! half a tile's rows, loads half of `b`'s share, and sends that to both. In a block, one thread keeps
//! a ring of stages filled, and two warp groups multiply 64 rows each. Tensor copies stop at an edge
//! and read zeros beyond it, so ragged sizes need no code.

use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, GridSize, LanePos, ThreadPos};
use scopegen::ir::Elem::{self, U32, U64};
use scopegen::ir::MatrixLayout::RowMajor;
use scopegen::ir::{Kernel, KernelBuilder, Operand, Scope, Variable};

/// The side of a pair's tile, and the rows of `a` or `b` that one block loads of it.
const TILE: u32 = 256;
const HALF: u32 = TILE / 2;
/// The columns of a stage: a swizzled row of 128 bytes, in items of eight elements.
const DEPTH: u32 = 64;
const ROW_ITEMS: u32 = DEPTH / 8;
/// A stage holds the block's rows of `a`, and then all the tile's rows of `b`.
const STAGE_ROWS: u32 = HALF + TILE;
const STAGES: u32 = 4;

const GROUP: u32 = 128;
const GROUP_ROWS: u32 = 64;
const WARP_ROWS: u32 = 16;
const MULTIPLYING_WARPS: u32 = HALF / WARP_ROWS;
/// Tiles are taken in bands of this many rows of them, so that those under way share their factors in L2.
const BAND: u32 = 8;

/// The threads of a block: the loading group, then the two that multiply.
pub(crate) const THREADS: u32 = 3 * GROUP;
/// The blocks of a cluster.
pub(crate) const PAIR: u32 = 2;

/// The kernel, for sm_90a. Its parameters are the tensors `a`, `b` and `c`, none empty, whose rows are
/// a multiple of 16 bytes apart. Each row of `c` is followed by zeros up to such a multiple.
pub(crate) fn build(elem: Elem, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("gemm_hopper", storage)
        .block_size([THREADS, 1, 1])
        .cluster_size([PAIR, 1, 1]);
    let (a, b) = (s.input_tensor("a", elem, 2), s.input_tensor("b", elem, 2));
    record(&s, elem, [a, b, s.output_tensor("c", elem, 2)]);
    s.finish()
}

/// The blocks to launch for a `c` of `m` by `n`, on a chip that holds `resident` of them at once.
pub(crate) fn blocks(m: u32, n: u32, resident: u32) -> u32 {
    m.div_ceil(TILE).saturating_mul(n.div_ceil(TILE)).min(resident / PAIR).max(1) * PAIR
}

/// Records the product, in a kernel with [`THREADS`] and clusters of [`PAIR`].
pub(crate) fn record(s: &Scope<'_>, elem: Elem, [a, b, c]: [Variable; 3]) {
    let count =
        |tensor, dimension, size: u32| s.div(s.add(s.shape(tensor, dimension), size - 1), size);
    let gemm = Gemm {
        s,
        elem,
        ring: s.create_shared_aligned(elem.x8(), STAGES * STAGE_ROWS * ROW_ITEMS),
        outgoing: s.create_shared_aligned(elem.x8(), MULTIPLYING_WARPS * 2 * WARP_ROWS * ROW_ITEMS),
        full: s.create_shared(U64, STAGES),
        empty: s.create_shared(U64, STAGES),
        tiles: [count(c, 0, TILE), count(c, 1, TILE)],
        trips: count(a, 1, DEPTH),
        half: s.mul(s.rem(BlockPos, PAIR), HALF),
    };
    s.if_then(s.lt(ThreadPos, STAGES), || {
        s.mbarrier_init(gemm.from(gemm.full, ThreadPos), 1);
        s.mbarrier_init(gemm.from(gemm.empty, ThreadPos), PAIR * MULTIPLYING_WARPS);
    });
    s.cluster_barrier();
    // Through a shuffle, so that ptxas knows a warp's lanes agree and keeps it in a uniform register.
    let warp = s.shuffle(s.div(ThreadPos, 32), 0);
    let load = || {
        s.shrink_registers(40);
        s.if_then(s.eq(ThreadPos, 0), || gemm.load(a, b));
    };
    let multiply = || {
        s.grow_registers(232);
        gemm.multiply(s.sub(warp, GROUP / 32), c);
    };
    s.if_else(s.lt(warp, GROUP / 32), load, multiply);
    // The other block may yet arrive at this one's mbarriers.
    s.cluster_barrier();
}

struct Gemm<'s, 'a> {
    s: &'s Scope<'a>,
    elem: Elem,
    ring: Variable,
    /// Two boxes of results for each multiplying warp.
    outgoing: Variable,
    /// For each stage, whether it has arrived, and whether both blocks are done with it.
    full: Variable,
    empty: Variable,
    /// Down and across.
    tiles: [Variable; 2],
    /// The stages that a tile takes.
    trips: Variable,
    /// The first row of this block's half of a tile.
    half: Variable,
}

impl Gemm<'_, '_> {
    fn from(&self, array: Variable, start: impl Into<Operand>) -> Variable {
        self.s.create_slice_unchecked(array, start, self.s.len(array))
    }

    /// The ring from a row of a stage on.
    fn rows(&self, stage: Variable, row: impl Into<Operand>) -> Variable {
        self.from(self.ring, self.s.mul(self.s.fma(stage, STAGE_ROWS, row), ROW_ITEMS))
    }

    /// The stage that the block's trip number `step` uses, and how often it was used before.
    fn stage_and_round(&self, step: Variable) -> (Variable, Variable) {
        (self.s.rem(step, STAGES), self.s.div(step, STAGES))
    }

    /// Runs `body` with the first row and column of each of the pair's tiles.
    fn for_each_tile(&self, body: impl FnOnce(Variable, Variable)) {
        let (s, [down, across]) = (self.s, self.tiles);
        s.for_step(s.div(BlockPos, PAIR), s.mul(down, across), s.div(GridSize, PAIR), |tile| {
            let band_tiles = s.mul(across, BAND);
            let (top, within) = (s.mul(s.div(tile, band_tiles), BAND), s.rem(tile, band_tiles));
            let height = s.min(s.sub(down, top), BAND);
            body(
                s.mul(s.add(top, s.rem(within, height)), TILE),
                s.mul(s.div(within, height), TILE),
            );
        });
    }

    fn load(&self, a: Variable, b: Variable) {
        let (s, step) = (self.s, self.s.zero(U32));
        let [a, b] = [a, b].map(|tensor| s.create_tensor_map(tensor, HALF, DEPTH, 128));
        self.for_each_tile(|row, column| {
            s.for_range(0, self.trips, |trip| {
                let ((stage, round), k) = (self.stage_and_round(step), s.mul(trip, DEPTH));
                let full = self.from(self.full, stage);
                s.mbarrier_wait(self.from(self.empty, stage), s.sub(round, 1));
                s.mbarrier_expect(full, STAGE_ROWS * DEPTH * self.elem.size());
                s.tensor_load(self.rows(stage, 0), a, s.add(row, self.half), k, full);
                let b_rows = self.rows(stage, s.add(self.half, HALF));
                s.tensor_multicast(b_rows, b, s.add(column, self.half), k, full);
                s.assign(step, s.add(step, 1));
            });
        });
    }

    fn multiply(&self, warp: Variable, c: Variable) {
        let (s, step) = (self.s, self.s.zero(U32));
        let (sums, c) = (s.create_accumulator(TILE), s.create_tensor_map(c, WARP_ROWS, DEPTH, 128));
        let own_rows = s.mul(s.div(warp, GROUP / 32), GROUP_ROWS);
        let release_last_stage = || {
            let empty = self.from(self.empty, s.rem(s.sub(step, 1), STAGES));
            s.if_then(s.lt(LanePos, PAIR), || s.mbarrier_arrive_at(empty, LanePos));
        };
        self.for_each_tile(|row, column| {
            s.for_range(0, self.trips, |trip| {
                let ((stage, round), is_later) = (self.stage_and_round(step), s.gt(trip, 0));
                let factors = [self.rows(stage, own_rows), self.rows(stage, HALF)];
                s.mbarrier_wait(self.from(self.full, stage), round);
                for k in (0..DEPTH).step_by(16) {
                    let [a, b] = factors.map(|rows| self.from(rows, k / 8));
                    s.group_mma(sums, a, b, s.or(is_later, k > 0));
                }
                s.commit_products();
                // This trip's products keep the tensor cores busy while the next are issued.
                s.wait_products(1);
                s.if_then(is_later, release_last_stage);
                s.assign(step, s.add(step, 1));
            });
            s.wait_products(0);
            release_last_stage();
            self.store(sums, warp, c, [s.fma(warp, WARP_ROWS, s.add(row, self.half)), column]);
        });
        s.wait_stores(0);
    }

    /// Sends the warp's rows to `c` a box at a time. It fills one box while the other is read.
    fn store(&self, sums: Variable, warp: Variable, c: Variable, [row, column]: [Variable; 2]) {
        let s = self.s;
        let (own_row, own_item) = (s.rem(LanePos, WARP_ROWS), s.div(LanePos, WARP_ROWS));
        for (turn, left) in (0..2).cycle().zip((0..TILE).step_by(DEPTH as usize)) {
            let outgoing =
                self.from(self.outgoing, s.mul(s.fma(warp, 2, turn), WARP_ROWS * ROW_ITEMS));
            s.wait_stores(1);
            s.warp_barrier();
            for offset in (0..DEPTH).step_by(16) {
                let tiles = s.cast(s.read_accumulator(sums, left + offset), self.elem);
                let swizzled = s.xor(s.add(own_item, offset / 8), s.rem(own_row, 8));
                s.store_tiles_unchecked(
                    outgoing,
                    s.fma(own_row, ROW_ITEMS, swizzled),
                    tiles,
                    RowMajor,
                );
            }
            s.async_fence();
            s.warp_barrier();
            s.if_then(s.eq(LanePos, 0), || s.tensor_store(outgoing, c, row, s.add(column, left)));
            s.commit_stores();
        }
    }
}
