//! The Hopper matrix product, which uses nearly all of them together.

use crate::kernels::gemm::hopper::{self, PAIR, THREADS};
use crate::suite::Test;
use crate::suite::kit::{Array, Draft};
use scopegen::ir::Elem::{self, BF16, F16};
use scopegen::ir::Extension::*;

pub(super) fn tests() -> Vec<Test> {
    let test = |name, elem, size: [u32; 3], pairs: u32| {
        Test::new(format!("gemm::hopper::{name}"), move |k| product(k, elem, size))
            .blocks(pairs * PAIR, THREADS)
            .clusters(PAIR)
            .needing(&[
                TileStores,
                Clusters,
                Mbarriers,
                TensorCopies,
                Multicast,
                GroupProducts,
                RegisterReallocation,
            ])
    };
    vec![
        test("one_element", F16, [1, 1, 1], 1),
        test("round_the_ring", BF16, [140, 150, 5 * 64 + 3], 1),
        test("several_tiles_each", F16, [259, 261, 20], 3),
    ]
}

/// Rows are padded to a multiple of eight with a number that must not count. In `c` it becomes 0.
fn product(k: &Draft<'_>, elem: Elem, [m, n, depth]: [u32; 3]) {
    const PADDING: i32 = 99;
    let mut random = fastrand::Rng::with_seed(0);
    let [a, b] =
        [m, n].map(|rows| (0..rows * depth).map(|_| random.i32(-1..=1)).collect::<Vec<_>>());
    let rows =
        |matrix: &[i32]| matrix.chunks(depth as usize).map(<[i32]>::to_vec).collect::<Vec<_>>();
    let (left, right) = (rows(&a), rows(&b));
    let dot = |a: &[i32], b: &[i32]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    let c: Vec<i32> = left.iter().flat_map(|a| right.iter().map(|b| dot(a, b))).collect();

    let padded = |matrix: &[i32], columns: u32, padding: i32| -> Vec<i32> {
        let padding = vec![padding; (columns.next_multiple_of(8) - columns) as usize];
        matrix.chunks(columns as usize).flat_map(|row| [row, &padding].concat()).collect()
    };
    let bind = |array: Array, shape @ [_, columns]: [u32; 2]| {
        k.bind(array.tensor(&shape, &[columns.next_multiple_of(8), 1]))
    };
    let a = bind(Array::input("a", elem, padded(&a, depth, PADDING)), [m, depth]);
    let b = bind(Array::input("b", elem, padded(&b, depth, PADDING)), [n, depth]);
    hopper::record(k, elem, [a, b, bind(Array::output("c", elem, padded(&c, n, 0)), [m, n])]);
}
