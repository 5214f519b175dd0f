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

/// Rows are padded to a multiple of eight with a number that must not count.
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

    let padded = |matrix: &[i32], columns: u32| -> Vec<i32> {
        let padding = vec![PADDING; (columns.next_multiple_of(8) - columns) as usize];
        matrix.chunks(columns as usize).flat_map(|row| [row, &padding].concat()).collect()
    };
    let tensor = |name, before: &[i32], after: &[i32], shape @ [_, columns]: [u32; 2]| {
        let array =
            Array::input(name, elem, padded(before, columns)).becoming(padded(after, columns));
        k.bind(array.tensor(&shape, &[columns.next_multiple_of(8), 1]))
    };
    let unset = vec![-PADDING; c.len()];
    let tensors = [
        tensor("a", &a, &a, [m, depth]),
        tensor("b", &b, &b, [n, depth]),
        tensor("c", &unset, &c, [m, n]),
    ];
    hopper::record(k, elem, tensors);
}
