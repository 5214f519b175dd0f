//! The operations that only some chips have. Elements are small whole numbers, which every type holds.

mod attention;
mod copies;
mod gemm;
mod mbarriers;
mod products;
mod ranks;
mod registers;
mod tensors;
mod tiles;

use super::Test;
use super::kit::Draft;
use super::kit::factors::row_of;
use super::kit::samples::element;
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::{Elem, Extension, Operand, Variable};

pub(super) fn tests() -> Vec<Test> {
    let families = [
        copies::tests,
        tiles::tests,
        mbarriers::tests,
        tensors::tests,
        ranks::tests,
        products::tests,
        registers::tests,
        gemm::tests,
        attention::tests,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

/// Makes each of `tests` need `extensions`.
fn needing(extensions: &[Extension], tests: Vec<Test>) -> Vec<Test> {
    tests.into_iter().map(|test| test.needing(extensions)).collect()
}

/// The row and column of the number `thread × width + component` in a warp's four tiles, which go
/// down and then across.
fn place_in_tiles(number: u32, width: u32) -> (u32, u32) {
    let (lane, held) = (number / width % 32, width / 4);
    let (tile, along) = (number % width / held, lane % 4 * held + number % held);
    (tile % 2 * 8 + lane / 4, tile / 2 * width + along)
}

fn in_first_thread(k: &Draft<'_>, body: impl FnOnce()) {
    k.if_then(k.eq(ThreadPos, 0), body);
}

/// One that the block may use at once.
fn mbarrier(k: &Draft<'_>, arrivals: impl Into<Operand>) -> Variable {
    let mbarrier = k.create_shared(Elem::U64, 1);
    in_first_thread(k, || k.mbarrier_init(mbarrier, arrivals));
    k.barrier();
    mbarrier
}
