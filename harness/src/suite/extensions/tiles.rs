//! Tiles that a warp holds in registers.

use super::{element, needing, place_in_tiles};
use crate::suite::Test;
use crate::suite::kit::Draft;
use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::Elem::{self, BF16, F16, F32, U32};
use scopegen::ir::Extension::{TileLoads, TileProducts, TileStores};
use scopegen::ir::MatrixLayout::{self, ColMajor, RowMajor};

pub(super) fn tests() -> Vec<Test> {
    let mut tests = named!("tiles", [warp_barrier]);
    for layout in [RowMajor, ColMajor] {
        let each = |name, write: fn(&Draft<'_>, Elem, MatrixLayout)| {
            let family = format!("tiles::{name}::{layout}");
            Test::for_each(&family, [F16, BF16], move |k, elem| write(k, elem, layout))
        };
        tests.extend(needing(&[TileLoads], each("load", load)));
        tests.extend(needing(&[TileStores], each("store", store)));
    }
    tests.extend(needing(&[TileProducts], Test::for_each("tiles::mma", [F16, BF16], mma)));
    tests
}

fn warp_barrier(k: &Draft<'_>) {
    let shared = k.create_shared(U32, 64);
    k.if_then(k.eq(k.and(LanePos, 1), 1), || k.store(shared, ThreadPos, k.mul(ThreadPos, 3)));
    k.warp_barrier();
    k.expect("a neighbour's", k.load(shared, k.or(ThreadPos, 1)), |thread| (thread | 1) * 3);
}

/// Where the number `thread × 8 + lane` of the tiles lies, if thread `t` names row `t ^ 5`.
fn address(number: u32, layout: MatrixLayout) -> u32 {
    let (thread, tile, half) = (number / 8, number % 8 / 2, number % 2);
    let (row, column) = (thread % 32 / 4, thread % 4 * 2 + half);
    let (row, column) = if layout == RowMajor { (row, column) } else { (column, row) };
    ((thread / 32 * 32 + tile * 8 + row) ^ 5) * 8 + column
}

fn load(k: &Draft<'_>, elem: Elem, layout: MatrixLayout) {
    let shared = k.create_shared(elem.x8(), 64);
    k.store(shared, ThreadPos, k.loaded(elem.x8(), |place| place % 251));
    k.barrier();
    let tiles = k.load_tiles(shared, k.xor(ThreadPos, 5), layout);
    k.expect("the tiles", tiles, |number| address(number, layout) % 251);
}

fn store(k: &Draft<'_>, elem: Elem, layout: MatrixLayout) {
    let shared = k.create_shared(elem.x8(), 64);
    let tiles = k.loaded(elem.x8(), |number| address(number, layout) % 251);
    k.store_tiles(shared, k.xor(ThreadPos, 5), tiles, layout);
    k.barrier();
    k.expect("the rows", k.load(shared, ThreadPos), |place| place % 251);
}

fn mma(k: &Draft<'_>, elem: Elem) {
    let held = |seed, number| {
        let (row, column) = place_in_tiles(number);
        element(seed, row, column)
    };
    let (a, c) = (k.loaded(elem.x8(), |it| held(0, it)), k.loaded(F32.x8(), |it| held(2, it)));
    let b = k.loaded(elem.x8(), |number| {
        let (row, column) = place_in_tiles(number);
        element(1, row / 8 * 8 + column % 8, column / 8 * 8 + row % 8)
    });
    let dot = |number| {
        let (row, column) = place_in_tiles(number);
        (0..16).map(|inner| element(0, row, inner) * element(1, inner, column)).sum::<i32>()
    };
    k.expect("a × b + c", k.mma(a, b, c), |number| dot(number) + held(2, number));
    k.expect("twice a × b", k.mma(a, b, k.mma(a, b, 0.0)), |number| 2 * dot(number));
}
