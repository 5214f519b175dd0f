//! Tiles and their products. Factors are small whole numbers, whose sums are exact in any order.

use crate::fuzz::generate::matrices::LAYOUTS;
use crate::fuzz::generate::parameters::Fill;
use crate::fuzz::generate::values::INDEX;
use crate::fuzz::generate::{Generator, emit};
use crate::suite::kit::factors::row_of;
use scopegen::ir::{Elem, Item};

/// The rows of the arrays that tiles are read from.
const ROWS: u32 = 48;

impl Generator<'_> {
    fn row(&mut self) -> Item {
        row_of(self.factor_types(false)[0])
    }

    pub(super) fn layout_of(&mut self, row: Item) -> &'static str {
        if row.elem().size() == 2 { self.pick(&LAYOUTS) } else { LAYOUTS[0] }
    }

    /// An expression for tiles of any rows of an array that nothing writes.
    fn tiles(&mut self, name: &str, row: Item, fill: Fill<'_>) -> String {
        let array = self.shared_array(format!("{name}_{row}"), row, ROWS, fill).name;
        let layout = self.layout_of(row);
        format!("load_tiles.{layout} {array}, {}", self.below(ROWS, false))
    }

    pub(super) fn small_tiles(&mut self, elem: Elem) -> String {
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
}
