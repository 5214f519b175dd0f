//! The portable matrix product, with ragged edges. Row `y` of the grid has a product of its own that
//! takes `y` trips. Elements are small whole numbers, so that sums are exact in any order.

use super::Test;
use super::kit::{Array, Draft};
use crate::kernels::gemm::portable::{Matrices, Portable};
use scopegen::ir::Builtin::BlockPosY;
use scopegen::ir::Elem::{BF16, F16, U32};
use scopegen::ir::Extension::{AsyncCopies, TileLoads, TileProducts};

const MOST_TRIPS: u32 = 9;
const DEPTH: u32 = 32;

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for (unit, chip) in [("mma", "sm_80"), ("mfma", "gfx942")] {
        for (stages, elem) in (1..=4).zip([F16, BF16].into_iter().cycle()) {
            tests.push(test(
                &format!("{unit}::stages{stages}"),
                Portable { elem, stages, ..small(chip) },
            ));
        }
        let unaligned = Portable { aligned: false, elem: BF16, ..small(chip) };
        tests.push(test(&format!("{unit}::unaligned"), unaligned));
    }
    tests.push(test("wmma::stages2", small("sm_75")));
    tests
}

fn small(chip: &str) -> Portable {
    let usual = Portable::new(chip.parse().expect("a chip in the table"), F16, 8, 8);
    Portable { tile: [32, 64], warps: [1, 2], depth: DEPTH, stages: 2, ..usual }
}

fn test(name: &str, gemm: Portable) -> Test {
    let size @ [m, n] = [35, if gemm.aligned { 40 } else { 43 }];
    let test = Test::new(format!("gemm::{name}"), move |k| products(k, gemm, size))
        .launched([gemm.blocks(m, n), MOST_TRIPS + 1, 1], [gemm.threads(), 1, 1]);
    match (gemm.target.has_extension(TileProducts), gemm.aligned) {
        (true, true) => test.needing(&[AsyncCopies, TileLoads, TileProducts]),
        (true, false) => test.needing(&[TileLoads, TileProducts]),
        (false, _) => Test { warp_size: Some(gemm.target.warp_size()), ..test },
    }
}

fn products(k: &Draft<'_>, gemm: Portable, [m, n]: [u32; 2]) {
    let (item, mut random) = (gemm.item(), fastrand::Rng::with_seed(0));
    let width = u32::from(item.width());
    // The last trip is whole in some products, and cut short by different amounts in the others.
    let depths = (0..=MOST_TRIPS).map(|trips| trips * DEPTH - trips % 4 * width);
    let (mut a, mut b, mut c) = (Vec::new(), Vec::new(), Vec::<i32>::new());
    let mut bounds = vec![0];
    for depth in depths.map(|it| it as usize) {
        let mut rows = |count| -> Vec<Vec<i32>> {
            (0..count).map(|_| (0..depth).map(|_| random.i32(-2..=2)).collect()).collect()
        };
        let (left, right) = (rows(m), rows(n));
        let dot = |a: &[i32], b: &[i32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<i32>();
        c.extend(left.iter().flat_map(|a| right.iter().map(|b| dot(a, b))));
        a.extend(left.concat());
        b.extend(right.concat());
        bounds.push(a.len() as u32 / m);
    }

    let bounds = k.input(U32, bounds);
    let [start, end] = [0, 1].map(|it| k.load(bounds, k.add(BlockPosY, it)));
    let part = |array, rows: u32, [start, end]: [_; 2]| {
        k.create_slice(array, k.div(k.mul(start, rows), width), k.div(k.mul(end, rows), width))
    };
    let matrices = Matrices {
        a: part(k.input(item, a), m, [start, end]),
        b: part(k.input(item, b), n, [start, end]),
        c: part(k.bind(Array::output("c", item, c)), m * n, [0, 1].map(|it| k.add(BlockPosY, it))),
        m: k.scalar(U32, m),
        n: k.scalar(U32, n),
        k: k.sub(end, start),
    };
    gemm.record(k, &matrices).expect("the choices fit together");
}
