//! The product on Hopper's asynchronous units.
//!
//! Blocks stay resident and work through the tiles of `c`, alone or in clusters. The blocks of a cluster
//! divide a tile, so that all need the same rows of one factor. Each loads a part of those, and sends it to
//! all. In a block, one thread keeps a ring of stages filled, and warp groups multiply up to 64 rows each.
//! Tensor copies stop at an edge and read zeros beyond it, so ragged sizes need no code.

mod candidates;
mod epilogue;
mod refusal;

pub(crate) use epilogue::{Activation, EpilogueInputs};

use crate::kernels::warp_groups::{
    self, BOX_COLUMNS, GROUP, GROUP_ROWS, GROUP_WARPS, ROW_BYTES, ROW_ITEMS, STEP_ITEMS, WARP_ROWS,
    from,
};
use epilogue::Epilogue;
use scopegen::ir::Builtin::{BlockPos, GridSize, LanePos, ThreadPos};
use scopegen::ir::Elem::{self, BF16, F32, U32, U64};
use scopegen::ir::{Item, Kernel, KernelBuilder, Operand, Scope, Variable};
use std::error::Error;

/// What a block may have on sm_90a, less room for the mbarriers and for alignment.
const SHARED_BYTES: u32 = 225 << 10;

/// A factor, which is also the dimension of `c` that its rows run along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Factor {
    A,
    B,
}

/// The choices that make one kernel, for sm_90a.
///
/// Its parameters are the tensors `a`, `b` and `c`, none empty, whose rows are a multiple of 16 bytes apart.
/// Each row of `c` is followed by zeros up to such a multiple. If it is scaled, `a_scales` and `b_scales`
/// follow `b`, with an `f32` for each row of that factor. Then comes any `bias`, with a number of `c`'s type for
/// each of its columns. With either, `c` overlaps no other parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hopper {
    /// Any type that `group_mma` takes.
    pub(crate) factors: Elem,
    /// `f16` or `bf16`.
    pub(crate) result: Elem,
    pub(crate) is_scaled: bool,
    pub(crate) has_bias: bool,
    pub(crate) activation: Option<Activation>,
    /// Those of a block's results: 16, 32, 48, 64 or 128, or 192 for up to 192 columns.
    pub(crate) rows: u32,
    /// Likewise: a multiple of 16, up to 256.
    pub(crate) columns: u32,
    /// The blocks that share a tile: 1, 2 or 4.
    pub(crate) cluster: u32,
    /// The factor that they have in common. Each loads a multiple of 8 of its rows.
    pub(crate) common: Factor,
    /// A stage is this many times 128 bytes deep. Small tiles need more, or its mbarriers take longer than its data.
    pub(crate) slices: u32,
    pub(crate) stages: u32,
    /// Tiles are taken in bands of this many rows of them, so that those under way share their factors in L2.
    pub(crate) band: u32,
}

impl Hopper {
    /// What suits large matrices. Factors of 8 bits are scaled.
    pub(crate) const fn new(factors: Elem) -> Self {
        Self {
            factors,
            result: if factors.size() == 2 { factors } else { BF16 },
            is_scaled: factors.size() == 1,
            has_bias: false,
            activation: None,
            rows: 128,
            columns: 256,
            cluster: 2,
            common: Factor::B,
            slices: 1,
            stages: 4,
            band: 8,
        }
    }

    /// The threads of a block: the loading group, then those that multiply.
    pub(crate) const fn threads(self) -> u32 {
        (1 + self.groups()) * GROUP
    }

    /// The blocks to launch for a `c` of `m` by `n`, on a chip that holds `resident` of them at once.
    pub(crate) fn blocks(self, m: u32, n: u32, resident: u32) -> u32 {
        self.tiles(m, n).min(resident / self.cluster).max(1) * self.cluster
    }

    /// Whether the kernel is `no_alias`. Otherwise the epilogue's loads would make each fence cover global memory.
    pub(crate) const fn forbids_aliases(self) -> bool {
        self.is_scaled || self.has_bias
    }

    /// Refuses invalid parameters. The other methods take only those that it accepts.
    pub(crate) fn build(
        self,
        storage: &mut [u8],
    ) -> Result<Kernel<'_>, Box<dyn Error + Send + Sync>> {
        self.check()?;
        let s = KernelBuilder::new("gemm_hopper", storage)
            .block_size([self.threads(), 1, 1])
            .cluster_size([self.cluster, 1, 1])
            .options(|it| it.no_alias = self.forbids_aliases());
        let [a, b] = ["a", "b"].map(|name| s.input_tensor(name, self.factors, 2));
        let scales =
            self.is_scaled.then(|| ["a_scales", "b_scales"].map(|name| s.input(name, F32)));
        let bias = self.has_bias.then(|| s.input("bias", self.result));
        let c = s.output_tensor("c", self.result, 2);
        self.record(&s, [a, b, c], EpilogueInputs { scales, bias });
        Ok(s.finish()?)
    }

    /// Records the product, in a kernel with its [threads](Self::threads) and its cluster.
    pub(crate) fn record(self, s: &Scope<'_>, [a, b, c]: [Variable; 3], inputs: EpilogueInputs) {
        let count =
            |tensor, dimension, size: u32| s.div(s.add(s.shape(tensor, dimension), size - 1), size);
        let item = Item::new(self.factors, (16 / self.factors.size()) as u8)
            .expect("16 bytes are a vector");
        let warps = self.groups() * GROUP_WARPS;
        let gemm = Gemm {
            s,
            shape: self,
            ring: s.create_shared_aligned(item, self.stages * self.stage_rows() * ROW_ITEMS),
            outgoing: s.create_shared_aligned(self.result.x8(), self.outgoing_items()),
            full: s.create_shared(U64, self.stages),
            empty: s.create_shared(U64, self.stages),
            tiles: [0, 1].map(|it| count(c, it, self.tile()[it as usize])),
            trips: count(a, 1, self.slices * self.slice_depth()),
            rank: s.rem(BlockPos, self.cluster),
        };
        s.if_then(s.lt(ThreadPos, self.stages), || {
            s.mbarrier_init(from(s, gemm.full, ThreadPos), 1);
            s.mbarrier_init(from(s, gemm.empty, ThreadPos), self.cluster * warps);
        });
        if self.cluster > 1 {
            s.cluster_barrier()
        } else {
            s.barrier()
        }
        warp_groups::take_roles(
            s,
            self.groups(),
            || gemm.load(a, b),
            |warp| gemm.multiply(warp, c, inputs),
        );
        if self.cluster > 1 {
            // Another block may yet arrive at this one's mbarriers.
            s.cluster_barrier();
        }
    }

    /// The warp groups that multiply. One that has fewer than 64 rows reads on into the stage, and drops those sums.
    pub(crate) const fn groups(self) -> u32 {
        self.rows.div_ceil(GROUP_ROWS)
    }

    /// The rows and columns of a cluster's results.
    pub(crate) const fn tile(self) -> [u32; 2] {
        match self.common {
            Factor::A => [self.rows, self.cluster * self.columns],
            Factor::B => [self.cluster * self.rows, self.columns],
        }
    }

    const fn tiles(self, m: u32, n: u32) -> u32 {
        m.div_ceil(self.tile()[0]).saturating_mul(n.div_ceil(self.tile()[1]))
    }

    /// The rows of `a`, and of `b`, that a block loads itself.
    const fn loaded_rows(self) -> [u32; 2] {
        match self.common {
            Factor::A => [self.rows / self.cluster, self.columns],
            Factor::B => [self.rows, self.columns / self.cluster],
        }
    }

    /// A stage holds the block's rows of `a` for each slice, and then its rows of `b` for each.
    const fn stage_rows(self) -> u32 {
        self.slices * (self.rows + self.columns)
    }

    /// Where in a stage a slice of `a` starts, and that of `b`.
    const fn slice_starts(self, slice: u32) -> [u32; 2] {
        [slice * self.rows, self.slices * self.rows + slice * self.columns]
    }

    /// The columns of a slice.
    const fn slice_depth(self) -> u32 {
        ROW_BYTES / self.factors.size()
    }

    /// The columns of a box of results: the most that a swizzle takes and that divide the tile's.
    const fn box_columns(self) -> u32 {
        1 << (self.columns | BOX_COLUMNS).trailing_zeros()
    }

    const fn box_items(self) -> u32 {
        WARP_ROWS * self.box_columns() / 8
    }

    const fn most_stages(self) -> u32 {
        (SHARED_BYTES - 16 * self.outgoing_items()) / (self.stage_rows() * ROW_BYTES)
    }

    const fn outgoing_items(self) -> u32 {
        self.groups() * GROUP_WARPS * 2 * self.box_items()
    }
}

struct Gemm<'s, 'a> {
    s: &'s Scope<'a>,
    shape: Hopper,
    ring: Variable,
    /// Two boxes of results for each multiplying warp.
    outgoing: Variable,
    /// For each stage, whether it has arrived, and whether the cluster is done with it.
    full: Variable,
    empty: Variable,
    /// Down and across.
    tiles: [Variable; 2],
    /// The stages that a tile takes.
    trips: Variable,
    /// The block's place in its cluster.
    rank: Variable,
}

impl Gemm<'_, '_> {
    /// The ring from a row of a stage on.
    fn rows(&self, stage: Variable, row: impl Into<Operand>) -> Variable {
        let s = self.s;
        from(s, self.ring, s.mul(s.fma(stage, self.shape.stage_rows(), row), ROW_ITEMS))
    }

    /// The stage that the block's trip number `step` uses, and how often it was used before.
    fn stage_and_round(&self, step: Variable) -> (Variable, Variable) {
        (self.s.rem(step, self.shape.stages), self.s.div(step, self.shape.stages))
    }

    /// Runs `body` with the first row and column of each of the cluster's tiles.
    fn for_each_tile(&self, body: impl FnOnce(Variable, Variable)) {
        let (s, [down, across], Hopper { cluster, band, .. }) = (self.s, self.tiles, self.shape);
        s.for_step(
            s.div(BlockPos, cluster),
            s.mul(down, across),
            s.div(GridSize, cluster),
            |tile| {
                let band_tiles = s.mul(across, band);
                let (top, within) = (s.mul(s.div(tile, band_tiles), band), s.rem(tile, band_tiles));
                let height = s.min(s.sub(down, top), band);
                body(
                    s.mul(s.add(top, s.rem(within, height)), self.shape.tile()[0]),
                    s.mul(s.div(within, height), self.shape.tile()[1]),
                );
            },
        );
    }

    fn load(&self, a: Variable, b: Variable) {
        let (s, shape, step) = (self.s, self.shape, self.s.zero(U32));
        let loaded_rows = shape.loaded_rows();
        let maps = [(a, loaded_rows[0]), (b, loaded_rows[1])].map(|(tensor, rows)| {
            s.create_tensor_map(tensor, rows, shape.slice_depth(), ROW_BYTES)
        });
        let shares = loaded_rows.map(|rows| s.mul(self.rank, rows));
        self.for_each_tile(|row, column| {
            s.for_range(0, self.trips, |trip| {
                let (stage, round) = self.stage_and_round(step);
                let full = from(s, self.full, stage);
                s.mbarrier_wait(from(s, self.empty, stage), s.sub(round, 1));
                s.mbarrier_expect(full, shape.stage_rows() * ROW_BYTES);
                for slice in 0..shape.slices {
                    let k = s.mul(s.fma(trip, shape.slices, slice), shape.slice_depth());
                    for (factor, start) in shape.slice_starts(slice).into_iter().enumerate() {
                        let (map, share) = (maps[factor], shares[factor]);
                        let first = s.add([row, column][factor], share);
                        if shape.cluster > 1 && factor == shape.common as usize {
                            let rows = self.rows(stage, s.add(share, start));
                            s.tensor_multicast(rows, map, first, k, full);
                        } else {
                            s.tensor_load(self.rows(stage, start), map, first, k, full);
                        }
                    }
                }
                s.assign(step, s.add(step, 1));
            });
        });
    }

    /// Tells each block of the cluster that the warp is done with the stage before `step`.
    fn release_stage_before(&self, step: Variable) {
        let (s, Hopper { stages, cluster, .. }) = (self.s, self.shape);
        let empty = from(s, self.empty, s.rem(s.sub(step, 1), stages));
        s.if_then(s.lt(LanePos, cluster), || match cluster {
            1 => s.mbarrier_arrive(empty),
            _ => s.mbarrier_arrive_at(empty, LanePos),
        });
    }

    fn multiply(&self, warp: Variable, c: Variable, inputs: EpilogueInputs) {
        let (s, shape, step) = (self.s, self.shape, self.s.zero(U32));
        let sums = s.create_accumulator_of(shape.factors.sums(), shape.columns);
        let c = s.create_tensor_map(c, WARP_ROWS, shape.box_columns(), 2 * shape.box_columns());
        let own_rows = s.mul(s.div(warp, GROUP_WARPS), GROUP_ROWS);
        self.for_each_tile(|row, column| {
            let corner = || {
                let [row, column] = match shape.common {
                    Factor::A => [row, s.fma(self.rank, shape.columns, column)],
                    Factor::B => [s.fma(self.rank, shape.rows, row), column],
                };
                [s.fma(warp, WARP_ROWS, row), column]
            };
            let epilogue = Epilogue::load(s, shape, inputs, corner());
            s.for_range(0, self.trips, |trip| {
                let ((stage, round), is_later) = (self.stage_and_round(step), s.gt(trip, 0));
                let slices: Vec<_> = (0..shape.slices)
                    .map(|slice| shape.slice_starts(slice))
                    .map(|[a, b]| [self.rows(stage, s.add(own_rows, a)), self.rows(stage, b)])
                    .collect();
                s.mbarrier_wait(from(s, self.full, stage), round);
                for item in (0..shape.slices * ROW_ITEMS).step_by(STEP_ITEMS as usize) {
                    let factors = slices[(item / ROW_ITEMS) as usize];
                    let [a, b] = factors.map(|rows| from(s, rows, item % ROW_ITEMS));
                    s.group_mma(sums, a, b, s.or(is_later, item > 0));
                }
                s.commit_products();
                // This trip's products keep the tensor cores busy while the next are issued.
                s.wait_products(1);
                s.if_then(is_later, || self.release_stage_before(step));
                s.assign(step, s.add(step, 1));
            });
            s.wait_products(0);
            self.release_stage_before(step);
            self.store(sums, &epilogue, warp, c, corner());
        });
        s.wait_stores(0);
    }
}
