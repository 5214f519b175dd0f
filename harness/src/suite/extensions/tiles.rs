//! Tiles that a warp holds in registers.

use super::{element, needing, place_in_tiles, row_of};
use crate::suite::Test;
use crate::suite::kit::{Draft, factors};
use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::Extension::{TileLoads, TileProducts, TileStores};
use scopegen::ir::MatrixLayout::{self, ColMajor, RowMajor};
use scopegen::ir::{Constant, Op};

pub(super) fn tests() -> Vec<Test> {
    let mut tests = named!("tiles", [warp_barrier]);
    for layout in [RowMajor, ColMajor] {
        let each = |name, write: fn(&Draft<'_>, Elem, MatrixLayout)| {
            let family = format!("tiles::{name}::{layout}");
            let types = Op::LoadTiles.signature().types.iter();
            let types = types.filter(|it| layout == RowMajor || it.size() == 2);
            Test::for_each(&family, types, move |k, elem| write(k, elem, layout))
        };
        tests.extend(needing(&[TileLoads], each("load", load)));
        tests.extend(needing(&[TileStores], each("store", store)));
    }
    tests.extend(factors::PAIRS.map(|pair| {
        let test = Test::new(format!("tiles::mma::{}", factors::name(pair)), move |k| mma(k, pair));
        test.needing(&[TileProducts]).multiplying(pair[0])
    }));
    tests
}

fn warp_barrier(k: &Draft<'_>) {
    let shared = k.create_shared(U32, 64);
    k.if_then(k.eq(k.and(LanePos, 1), 1), || k.store(shared, ThreadPos, k.mul(ThreadPos, 3)));
    k.warp_barrier();
    k.expect("a neighbour's", k.load(shared, k.or(ThreadPos, 1)), |thread| (thread | 1) * 3);
}

/// Where the number `thread × width + component` of the tiles lies, if thread `t` names row `t ^ 5`.
fn address(number: u32, elem: Elem, layout: MatrixLayout) -> u32 {
    let (width, held) = (16 / elem.size(), 4 / elem.size());
    let (thread, tile) = (number / width, number % width / held);
    let (row, column) = (thread % 32 / 4, thread % 4 * held + number % held);
    let (row, column) = if layout == RowMajor { (row, column) } else { (column, row) };
    ((thread / 32 * 32 + tile * 8 + row) ^ 5) * width + column
}

/// What lies at a place in memory. A place past the array's `rows` reads as zero.
fn content(elem: Elem, place: u32, rows: u32) -> Constant {
    let is_inside = place * elem.size() < rows * 16;
    let bits = ((u64::from(place % 113) + 1) * 0x0101_0101) >> (32 - elem.bits());
    Constant::from_bits(elem, if is_inside { bits } else { 0 })
}

/// All 64 rows, and then so few that one warp's tiles are cut short.
const LENGTHS: [u32; 2] = [64, 53];

fn load(k: &Draft<'_>, elem: Elem, layout: MatrixLayout) {
    let shared = k.create_shared(row_of(elem), 64);
    k.store(shared, ThreadPos, k.loaded(row_of(elem), |place| content(elem, place, 64)));
    k.barrier();
    for rows in LENGTHS {
        let tiles = k.load_tiles(k.create_slice(shared, 0, rows), k.xor(ThreadPos, 5), layout);
        k.expect("the tiles", tiles, |number| content(elem, address(number, elem, layout), rows));
    }
}

fn store(k: &Draft<'_>, elem: Elem, layout: MatrixLayout) {
    let tiles = k.loaded(row_of(elem), |number| content(elem, address(number, elem, layout), 64));
    for rows in LENGTHS {
        let shared = k.create_shared(row_of(elem), 64);
        k.store(shared, ThreadPos, 0);
        k.barrier();
        k.store_tiles(k.create_slice(shared, 0, rows), k.xor(ThreadPos, 5), tiles, layout);
        k.barrier();
        k.expect("the rows", k.load(shared, ThreadPos), |place| content(elem, place, rows));
    }
}

fn mma(k: &Draft<'_>, [left, right]: [Elem; 2]) {
    let (depth, width) = (factors::depth(left), u32::from(row_of(left).width()));
    let a = k.loaded(row_of(left), |number| {
        let (row, inner) = place_in_tiles(number, width);
        factors::stored(left, factors::value(left, 0, row, inner))
    });
    // Each tile is transposed where it stands.
    let b = k.loaded(row_of(right), |number| {
        let (line, along) = place_in_tiles(number, width);
        let (inner, column) = (line / 8 * width + along % width, along / width * 8 + line % 8);
        factors::stored(right, factors::value(right, 1, inner, column))
    });
    // Integers wrap.
    let addend = |number| {
        let (row, column) = place_in_tiles(number, 8);
        element(2, row, column) + if left.is_integer() { i32::MAX - 3 } else { 0 }
    };
    let dot = |number| {
        let (row, column) = place_in_tiles(number, 8);
        let term = |it| factors::value(left, 0, row, it) * factors::value(right, 1, it, column);
        (0..depth).map(term).sum::<i32>()
    };
    let c = k.loaded(left.sums().x8(), addend);
    k.expect("a × b + c", k.mma(a, b, c), |number| dot(number).wrapping_add(addend(number)));
    k.expect("twice a × b", k.mma(a, b, k.mma(a, b, 0)), |number| 2 * dot(number));
}
