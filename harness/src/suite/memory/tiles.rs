//! Tiles with rows past the end of their array.

use crate::suite::Test;
use crate::suite::kit::Draft;
use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::Elem::{F16, U32};
use scopegen::ir::Extension::{TileLoads, TileStores};
use scopegen::ir::MatrixLayout::{self, ColMajor, RowMajor};
use scopegen::ir::Variable;

/// The rows that the first warp's slice has, and the second's, which are enough.
const LENGTHS: [u32; 2] = [21, 32];
/// This lane of the first warp names a row whose address in 32 bits is that of the first.
const FAR_LANE: u32 = 9;
const UNTOUCHED: u32 = 300;

pub(super) fn tests() -> Vec<Test> {
    let loads = Test::for_each("memory::tile_loads_past_the_end", [RowMajor, ColMajor], load);
    let stores = Test::for_each("memory::tile_stores_past_the_end", [RowMajor, ColMajor], store);
    let loads = loads.into_iter().map(|test| test.needing(&[TileLoads]));
    loads.chain(stores.into_iter().map(|test| test.needing(&[TileStores]))).collect()
}

/// The array of both warps, the warp's slice of it, and the row that the lane names.
fn rows(k: &Draft<'_>, contents: impl Fn(u32) -> u32) -> [Variable; 3] {
    let shared = k.create_shared(F16.x8(), 64);
    k.store(shared, ThreadPos, k.loaded(F16.x8(), contents));
    k.barrier();
    let (start, length) = (k.and(ThreadPos, 32), k.loaded(U32, |t| LENGTHS[t as usize / 32]));
    let row = k.select(k.eq(ThreadPos, FAR_LANE), 1 << 28, LanePos);
    [shared, k.create_slice(shared, start, k.add(start, length)), row]
}

fn is_inside(element: u32) -> bool {
    element / 8 % 32 < LENGTHS[element as usize / 256] && element / 8 != FAR_LANE
}

/// The element of the array that is the number `thread × 8 + component` of the tiles.
fn element(number: u32, layout: MatrixLayout) -> u32 {
    let (thread, tile, half) = (number / 8, number % 8 / 2, number % 2);
    let (row, column) = (thread % 32 / 4, thread % 4 * 2 + half);
    let (row, column) = if layout == RowMajor { (row, column) } else { (column, row) };
    (thread / 32 * 32 + tile * 8 + row) * 8 + column
}

fn load(k: &Draft<'_>, layout: MatrixLayout) {
    let [_, slice, row] = rows(k, |element| element + 1);
    k.expect("the tiles", k.load_tiles(slice, row, layout), |number| {
        Some(element(number, layout)).filter(|it| is_inside(*it)).map_or(0, |it| it + 1)
    });
    k.expect(
        "a row that is known to be far",
        k.load_tiles(k.create_shared(F16.x8(), 1), 1, layout),
        |_| 0,
    );
}

fn store(k: &Draft<'_>, layout: MatrixLayout) {
    let [shared, slice, row] = rows(k, |_| UNTOUCHED);
    k.store_tiles(slice, row, k.loaded(F16.x8(), |number| element(number, layout)), layout);
    k.barrier();
    k.expect(
        "the rows",
        k.load(shared, ThreadPos),
        |it| if is_inside(it) { it } else { UNTOUCHED },
    );
}
