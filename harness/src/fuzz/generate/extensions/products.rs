//! Tiles and their products. Factors are small whole numbers, whose sums are exact in any order.

use crate::fuzz::generate::matrices::LAYOUTS;
use crate::fuzz::generate::parameters::Fill;
use crate::fuzz::generate::values::INDEX;
use crate::fuzz::generate::{Generator, emit};
use scopegen::ir::{Elem, Item};

const SUMS: Item = Elem::F32.x8();
/// The rows of the arrays that tiles are read from.
const ROWS: u32 = 48;
const GROUP_THREADS: u32 = 128;

impl Generator<'_> {
    fn row(&mut self) -> Item {
        self.pick(&[Elem::F16, Elem::BF16]).x8()
    }

    /// An expression for tiles of any rows of an array that nothing writes.
    fn tiles(&mut self, name: &str, row: Item, fill: Fill<'_>) -> String {
        let array = self.shared_array(format!("{name}_{row}"), row, ROWS, fill).name;
        let layout = self.pick(&LAYOUTS);
        format!("load_tiles.{layout} {array}, {}", self.below(ROWS, false))
    }

    pub(super) fn tile_load(&mut self) {
        if self.has_whole_warps() {
            let row = self.row();
            let tiles = self.tiles("tiles", row, Fill::Any);
            self.define(row, false, &tiles);
        }
    }

    /// Each warp writes its own rows, in any order.
    pub(super) fn tile_store(&mut self) {
        if !self.has_whole_warps() {
            return;
        }
        let (row, threads, layout) = (self.row(), self.theme.block_threads(), self.pick(&LAYOUTS));
        let Some(rows) = self.scratch("shared", row, threads) else { return };
        let (order, tiles) = (self.below(32, true), self.variable(row, false));
        let index = self.temporary(INDEX, &format!("xor @thread_pos, {order}"));
        emit!(self, "store_tiles.{layout} {rows}, {index}, {tiles}");
        self.line("barrier");
        self.read_any(&rows, row, threads);
        self.line("barrier");
    }

    pub(super) fn tile_product(&mut self) {
        if !self.has_whole_warps() || self.flow.trips > 8 {
            return;
        }
        let row = self.row();
        let [a, b] = [(); 2].map(|()| {
            if self.rng.bool() {
                return self.small_whole(row, false);
            }
            let tiles = self.tiles("small_tiles", row, Fill::Small);
            self.temporary(row, &tiles)
        });
        let sums = if self.one_in(3) { "0.0".into() } else { self.small_whole(SUMS, false) };
        self.statements(1);
        let sums = self.temporary(SUMS, &format!("mma {a}, {b}, {sums}"));
        self.optional(|it| it.repeat(&format!("{sums} = mma {b}, {a}, {sums}")));
        self.define(SUMS, false, &format!("copy {sums}"));
    }

    /// Runs `line` up to three times.
    fn repeat(&mut self, line: &str) {
        let trips = self.below(4, true);
        emit!(self, "for i in 0..{trips} {{");
        self.line(line);
        self.line("}");
    }

    pub(super) fn group_product(&mut self) {
        let has_groups = self.theme.block_threads().is_multiple_of(GROUP_THREADS);
        let (row, columns) = (self.row(), self.pick(&[16, 16, 32, 48, 64, 128, 256]));
        let sizes = [64, columns];
        if !self.has_whole_warps()
            || !has_groups
            || self.flow.trips > 2
            || self.is_accumulating
            || !self.reserve(sizes.iter().map(|rows| rows * 128 + 1024).sum())
        {
            return;
        }
        let factors = sizes.map(|rows| {
            let name = self.name("factor");
            self.fill_shared("shared.aligned", &name, row, rows * 8, Fill::Small);
            (name, rows * 8)
        });
        self.prologue.push("async_fence".into());
        let sums = self.name("sums");
        emit!(self, "let {sums} = accumulator {columns}");
        for _ in 0..self.rng.u32(1..=3) {
            self.optional(|it| it.start_product(&sums, &factors, row));
        }
        // A second accumulator might not fit in the registers.
        self.is_accumulating = true;
        self.meanwhile();
        self.is_accumulating = false;
        self.line("wait_products 0");
        for _ in 0..2 {
            let column = 16 * self.rng.u32(..columns / 16);
            self.optional(|it| {
                it.define(SUMS, false, &format!("read_accumulator {sums}, {column}"))
            });
        }
    }

    fn start_product(&mut self, sums: &str, factors: &[(String, u32); 2], row: Item) {
        let [a, b] = factors.each_ref().map(|(factor, length)| {
            let step = self.below(4, true);
            let start = self.temporary(INDEX, &format!("mul {step}, 2"));
            self.temporary(row, &format!("slice {factor}, {start}, {length}"))
        });
        let keeps = if self.rng.bool() { "true".into() } else { self.condition(true) };
        let product = format!("group_mma {sums}, {a}, {b}, {keeps}");
        if self.one_in(4) {
            self.repeat(&product)
        } else {
            self.line(&product)
        }
        self.line("commit_products");
    }
}
