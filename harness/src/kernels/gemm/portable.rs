//! A matrix product for every chip, whose main loop comes from the pipeline scheduler.
//!
//! A block computes one tile of `c`. On each trip it copies a stretch of the tile's rows of `a` and
//! `b` to shared memory, and each warp multiplies its share of them, 16 columns at a time.

mod cooperative;
mod matrices;
mod tensor_core;
#[cfg(test)]
mod tests;

pub(crate) use matrices::Matrices;

use cooperative::Cooperative;
use matrices::Source;
use scopegen::ir::Builtin::{BlockPosX, ThreadPos};
use scopegen::ir::{Elem, Extension, Item, Kernel, KernelBuilder, Scope, Variable};
use scopegen::pipeline::{self, Loop, Part, Step, Work};
use scopegen::schedule::Op;
use scopegen::{ScheduleOps, Target};
use tensor_core::TensorCore;

/// The elements that move as one, in 16 bytes.
const RUN: u32 = 8;
/// The columns of `a` and `b` that the matrix unit takes at once.
const SLICE: u32 = 16;
/// Blocks go down this many tiles before they move right, so that they share rows in the cache.
const GROUP: u32 = 16;

/// The choices that make one kernel. It takes `a`, `b`, `c`, `m`, `n` and `k`, of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portable {
    /// The chip that it is scheduled for.
    pub(crate) target: Target,
    /// `f16` or `bf16`.
    pub(crate) elem: Elem,
    /// The rows and columns of `c` that a block computes.
    pub(crate) tile: [u32; 2],
    /// How many warps share those rows and those columns.
    pub(crate) warps: [u32; 2],
    /// The columns of `a` and `b` that a trip takes.
    pub(crate) depth: u32,
    /// How many trips are under way at once.
    pub(crate) stages: u32,
    /// Promises that `n` and `k` are multiples of 8. The buffers are then of vectors of 8, and
    /// are copied asynchronously where the chip can.
    pub(crate) aligned: bool,
}

/// Why there is no kernel.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The choices do not fit together.
    #[error("{0}")]
    Choice(&'static str),
    /// The loop has no schedule.
    #[error(transparent)]
    Pipeline(#[from] pipeline::Error),
    /// Building failed.
    #[error(transparent)]
    Kernel(#[from] scopegen::Error),
}

impl ScheduleOps for Portable {}

const COPY: Op<Portable> = Op::new::<0>();
const LOAD: Op<Portable> = Op::new::<1>();
const MULTIPLY: Op<Portable> = Op::new::<2>();

/// A warp's share of the product, on one kind of matrix unit. Pairs are for `a` and for `b`.
trait Share {
    /// The runs from one row of a shared tile to the next.
    fn pitch(&self) -> u32;
    /// Where a run of a row lies in a shared tile. Eight rows on, it is `8 × pitch` later.
    fn place(&self, row: Variable, run: Variable) -> Variable;
    /// Which of the block's rows of `b` goes in a row of its shared tile.
    fn row_of_b(&self, row: Variable) -> Variable;
    /// The instructions of [`load`](Self::load) and of [`multiply`](Self::multiply).
    fn instructions(&self) -> [u32; 2];
    /// Loads a slice of the shared tiles into one of two sets of fragments.
    fn load(&self, set: usize, tiles: [Variable; 2], slice: u32);
    /// Adds the product of a set of fragments to the sums.
    fn multiply(&self, set: usize);
    /// Hands each run of sums to `store`, with its row and column in the block's tile.
    fn finish(&self, store: impl Fn([Variable; 2], Variable));
}

impl Portable {
    /// Choices that suit large products of this `n` and `k` on `target`.
    pub(crate) fn new(target: Target, elem: Elem, n: u32, k: u32) -> Self {
        let aligned = n.is_multiple_of(RUN) && k.is_multiple_of(RUN);
        let copies_directly = aligned && target.has_extension(Extension::AsyncCopies);
        let (tile, warps, depth, stages) = match target.machine().shared_bytes >> 10 {
            144.. if copies_directly => ([128, 256], [2, 4], 64, 3),
            _ if copies_directly => ([128, 128], [2, 2], 32, 3),
            _ => ([128, 128], [2, 2], 32, 2),
        };
        Self { target, elem, tile, warps, depth, stages, aligned }
    }

    /// The type of the buffers' items.
    pub(crate) fn item(&self) -> Item {
        if self.aligned { self.elem.x8() } else { self.elem.into() }
    }

    /// The threads of a block.
    pub(crate) fn threads(&self) -> u32 {
        self.warps.into_iter().fold(self.target.warp_size(), u32::saturating_mul)
    }

    /// The blocks to launch along x, for a `c` of `m` by `n`.
    pub(crate) fn blocks(&self, m: u32, n: u32) -> u32 {
        m.div_ceil(self.tile[0]) * n.div_ceil(self.tile[1])
    }

    /// Schedules and builds the kernel in `storage`.
    pub(crate) fn build<'a>(&self, storage: &'a mut [u8]) -> Result<Kernel<'a>, Error> {
        let s = KernelBuilder::new("gemm", storage).block_size([self.threads(), 1, 1]);
        let [a, b] = ["a", "b"].map(|name| s.input(name, self.item()));
        let c = s.output("c", self.item());
        let [m, n, k] = ["m", "n", "k"].map(|name| s.scalar(name, Elem::U32));
        self.record(&s, &Matrices { a, b, c, m, n, k })?;
        Ok(s.finish()?)
    }

    /// Records the product in a checked kernel of the caller's, whose blocks have
    /// [`threads`](Self::threads).
    pub(crate) fn record(&self, s: &Scope<'_>, matrices: &Matrices) -> Result<(), Error> {
        self.validate().map_err(Error::Choice)?;
        let size = [0, 1].map(|side| self.tile[side] / self.warps[side]);
        let warp = s.div(ThreadPos, self.target.warp_size());
        let corner = [
            s.mul(s.div(warp, self.warps[1]), size[0]),
            s.mul(s.rem(warp, self.warps[1]), size[1]),
        ];
        if self.target.has_extension(Extension::TileProducts) {
            self.product(s, matrices, &TensorCore::new(s, self, corner, size))
        } else {
            self.product(s, matrices, &Cooperative::new(s, self, corner, size))
        }
    }

    fn product(&self, s: &Scope<'_>, matrices: &Matrices, share: &impl Share) -> Result<(), Error> {
        // One trip, as it would run without overlap.
        let mut body = Loop::new();
        let tile_runs = self.tile.map(|rows| rows * share.pitch());
        let tiles = [0, 1].map(|it| body.shared(["a", "b"][it], tile_runs[it] * 16));
        let staging = ["a in transit", "b in transit"].map(|name| body.registers(name));
        let fragments = ["even fragments", "odd fragments"].map(|name| body.registers(name));
        let sums = body.registers("sums");
        for (it, name) in ["copy a", "copy b"].into_iter().enumerate() {
            let passes = self.tile[it] / self.rows_per_pass();
            body.add(
                Step::new(COPY, name, Work::Copy { via: staging[it] }, passes).writes(tiles[it]),
            );
        }
        let [loads, products] = share.instructions();
        for set in fragments.into_iter().cycle().take((self.depth / SLICE) as usize) {
            let load = Step::new(LOAD, "load", Work::SharedLoad, loads);
            let multiply = Step::new(MULTIPLY, "multiply", Work::Matrix, products);
            body.add(load.reads(tiles[0]).reads(tiles[1]).writes(set));
            body.add(multiply.reads(set).updates(sums));
            body.keep_single(set);
        }
        let machine = self.target.machine();
        let machine = if self.aligned { machine } else { machine.without_async_copies() };
        let schedule = body.schedule(&machine, self.stages)?;

        // The buffers, with as many slots as the schedule needs.
        let corner = self.corner(s, matrices);
        let shared = [0, 1]
            .map(|it| s.create_shared(self.elem.x8(), schedule.slots(tiles[it]) * tile_runs[it]));
        let sources = [0, 1].map(|it| {
            Source::new(s, self, share, matrices, it, corner[it], schedule.slots(staging[it]))
        });

        schedule.expand(s, div_ceil(s, matrices.k, self.depth), |step| {
            let tile = |it: usize| {
                let start = s.mul(step.shared_slot(s, tiles[it]), tile_runs[it]);
                s.create_slice(shared[it], start, s.add(start, tile_runs[it]))
            };
            let (it, in_transit) = (step.index, |it: usize| step.register_slot(staging[it]));
            match step.part {
                Part::Load => sources[it].load(step.trip, in_transit(it)),
                Part::Store => sources[it].store(in_transit(it), tile(it)),
                _ if step.op == COPY => sources[it].copy(step.trip, tile(it)),
                _ if step.op == LOAD => share.load(it % 2, [tile(0), tile(1)], it as u32),
                _ => share.multiply(it % 2),
            }
        });

        share.finish(|[row, column], sums| {
            matrices.store(s, self, [s.add(corner[0], row), s.add(corner[1], column)], sums);
        });
        Ok(())
    }

    /// The first row and column of this block's tile of `c`.
    fn corner(&self, s: &Scope<'_>, matrices: &Matrices) -> [Variable; 2] {
        let down = div_ceil(s, matrices.m, self.tile[0]);
        let per_group = s.mul(div_ceil(s, matrices.n, self.tile[1]), GROUP);
        let (top, within) =
            (s.mul(s.div(BlockPosX, per_group), GROUP), s.rem(BlockPosX, per_group));
        let height = s.min(s.sub(down, top), GROUP);
        let (row, column) = (s.add(top, s.rem(within, height)), s.div(within, height));
        [s.mul(row, self.tile[0]), s.mul(column, self.tile[1])]
    }

    /// How many rows the block copies with one run to a thread.
    fn rows_per_pass(&self) -> u32 {
        self.threads() / (self.depth / RUN)
    }

    fn validate(&self) -> Result<(), &'static str> {
        let require = |holds: bool, rule| holds.then_some(()).ok_or(rule);
        require(matches!(self.elem, Elem::F16 | Elem::BF16), "the elements are f16 or bf16")?;
        require(matches!(self.depth, 16 | 32 | 64 | 128), "the depth is 16, 32, 64 or 128")?;
        require((1..=1024).contains(&self.threads()), "a block has 1 warp to 1024 threads")?;
        let pass = self.rows_per_pass();
        self.tile.into_iter().zip(self.warps).try_for_each(|(side, warps)| {
            require(
                side.is_multiple_of(32 * warps) && (32..=128).contains(&(side / warps)),
                "a warp's share of each side of the tile is 32, 64, 96 or 128",
            )?;
            require(
                pass.is_multiple_of(8) && side.is_multiple_of(pass),
                "threads × 8 ÷ depth must be a multiple of 8 that divides each side of the tile",
            )
        })
    }
}

fn div_ceil(s: &Scope<'_>, count: Variable, size: u32) -> Variable {
    s.add(s.div(count, size), s.min(s.rem(count, size), 1))
}
