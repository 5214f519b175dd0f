//! Tiles and their products. Factors are small whole numbers, whose sums are exact in any order.

use crate::fuzz::generate::matrices::LAYOUTS;
use crate::fuzz::generate::parameters::Fill;
use crate::fuzz::generate::values::INDEX;
use crate::fuzz::generate::{Generator, emit};
use crate::suite::kit::factors::row_of;
use scopegen::ir::{Elem, Item};

/// The rows of the arrays that tiles are read from.
const ROWS: u32 = 48;
const GROUP_THREADS: u32 = 128;

/// A shared array of so many rows of 128 bytes.
struct Factor {
    name: String,
    row: Item,
    rows: u32,
}

impl Generator<'_> {
    fn row(&mut self) -> Item {
        row_of(self.factor_types(false)[0])
    }

    fn layout_of(&mut self, row: Item) -> &'static str {
        if row.elem().size() == 2 { self.pick(&LAYOUTS) } else { LAYOUTS[0] }
    }

    /// An expression for tiles of any rows of an array that nothing writes.
    fn tiles(&mut self, name: &str, row: Item, fill: Fill<'_>) -> String {
        let array = self.shared_array(format!("{name}_{row}"), row, ROWS, fill).name;
        let layout = self.layout_of(row);
        format!("load_tiles.{layout} {array}, {}", self.below(ROWS, false))
    }

    fn small_tiles(&mut self, elem: Elem) -> String {
        let row = row_of(elem);
        if self.rng.bool() {
            return self.small_whole(row, false);
        }
        let tiles = self.tiles("small_tiles", row, Fill::Small);
        self.temporary(row, &tiles)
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
        let (row, threads) = (self.row(), self.theme.block_threads());
        let layout = self.layout_of(row);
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
        let types = self.factor_types(true);
        let ([a, b], item) = (types.map(|elem| self.small_tiles(elem)), types[0].sums().x8());
        let sums = if self.one_in(3) { "0".into() } else { self.small_whole(item, false) };
        self.statements(1);
        let sums = self.temporary(item, &format!("mma {a}, {b}, {sums}"));
        self.optional(|it| it.repeat(&format!("{sums} = mma {b}, {a}, {sums}")));
        self.define(item, false, &format!("copy {sums}"));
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
        let (types, columns) =
            (self.factor_types(false), self.pick(&[8, 16, 24, 32, 48, 64, 128, 256]));
        let sizes = [64, columns];
        if !self.has_whole_warps()
            || !has_groups
            || self.flow.trips > 2
            || self.is_accumulating
            || !self.reserve(sizes.iter().map(|rows| rows * 128 + 1024).sum())
        {
            return;
        }
        let factors = [0, 1].map(|it| {
            let (name, row, rows) = (self.name("factor"), row_of(types[it]), sizes[it]);
            self.fill_shared("shared.aligned", &name, row, rows * 8, Fill::Small);
            Factor { name, row, rows }
        });
        self.prologue.push("async_fence".into());
        let (sums, item) = (self.name("sums"), types[0].sums().x8());
        emit!(self, "let {sums}: {} = accumulator {columns}", item.elem());
        if self.one_in(3) {
            let (column, start) =
                (16 * self.rng.u32(..columns.div_ceil(16)), self.small_whole(item, false));
            emit!(self, "write_accumulator {sums}, {column}, {start}");
        }
        for _ in 0..self.rng.u32(1..=3) {
            self.optional(|it| it.start_product(&sums, &factors));
        }
        // A second accumulator might not fit in the registers.
        self.is_accumulating = true;
        self.meanwhile();
        self.is_accumulating = false;
        self.line("wait_products 0");
        for _ in 0..2 {
            let column = 16 * self.rng.u32(..columns.div_ceil(16));
            self.optional(|it| {
                it.define(item, false, &format!("read_accumulator {sums}, {column}"))
            });
        }
    }

    fn start_product(&mut self, sums: &str, [first, second]: &[Factor; 2]) {
        let is_in_registers = self.one_in(4);
        let a = if is_in_registers {
            self.small_tiles(first.row.elem())
        } else {
            self.shared_factor(first)
        };
        let b = self.shared_factor(second);
        let keeps = if self.rng.bool() { "true".into() } else { self.condition(true) };
        let product = format!("group_mma {sums}, {a}, {b}, {keeps}");
        if !is_in_registers && self.one_in(4) {
            self.repeat(&product)
        } else {
            self.line(&product)
        }
        self.line("commit_products");
    }

    /// Any part of the array, in any layout that fits.
    fn shared_factor(&mut self, Factor { name, row, rows }: &Factor) -> String {
        let swizzle = self.pick(&[32, 64, 128, 128]);
        let is_transposed =
            self.layout_of(*row) == LAYOUTS[1] && (2 * rows).is_multiple_of(swizzle);
        let (steps, items) = if is_transposed { (4, swizzle) } else { (swizzle / 32, 2) };
        let step = self.below(steps, true);
        let start = self.temporary(INDEX, &format!("mul {step}, {items}"));
        let rest = self.temporary(*row, &format!("slice {name}, {start}, {}", rows * 8));
        let described = match (is_transposed, swizzle) {
            (true, _) => format!("group_factor.col_major {rest}, {swizzle}, {}", 64 * swizzle),
            (false, 128) => return rest,
            (false, _) => format!("group_factor.row_major {rest}, {swizzle}, 0"),
        };
        self.temporary(row.elem().into(), &described)
    }
}
