//! The Hopper matrix product, which uses nearly all of them together.

use crate::kernels::gemm::{Activation, EpilogueInputs, Factor, Hopper};
use crate::suite::Test;
use crate::suite::kit::number::{float, ulp};
use crate::suite::kit::{Array, Draft};
use scopegen::ir::Elem::{self, BF16, F8E4M3, F8E5M2, F16, F32, I8};
use scopegen::ir::Extension::*;
use std::f64::consts::FRAC_1_SQRT_2;

pub(super) fn tests() -> Vec<Test> {
    let test = |name: &str, shape: Hopper, size: [u32; 3], clusters: u32| {
        let mut extensions = vec![TileStores, Mbarriers, TensorCopies, GroupProducts];
        extensions.extend([Clusters, Multicast].into_iter().filter(|_| shape.cluster > 1));
        extensions.extend((shape.groups() > 1).then_some(RegisterReallocation));
        let test = Test::new(format!("gemm::hopper::{name}"), move |k| product(k, shape, size))
            .blocks(clusters * shape.cluster, shape.threads())
            .clusters(shape.cluster)
            .needing(&extensions);
        if shape.forbids_aliases() { test.with(|it| it.no_alias = true) } else { test }
    };
    let small = |factors| Hopper {
        columns: 64,
        rows: 64,
        cluster: 1,
        stages: 2,
        band: 2,
        ..Hopper::new(factors)
    };
    let fused = |has_bias, activation, shape| Hopper { has_bias, activation, ..shape };
    let (relu, gelu) = (Some(Activation::Relu), Some(Activation::Gelu));
    let skinny =
        Hopper { rows: 48, columns: 80, cluster: 2, common: Factor::A, slices: 3, ..small(F16) };
    let is_sampled = |it: &Hopper| {
        let samples = [[16, 48, 1], [16, 224, 1], [32, 64, 2], [64, 96, 2], [128, 32, 4]];
        samples.contains(&[it.rows, it.columns, it.cluster])
    };
    // Each goes round its ring, and gives a block a second tile.
    let searched = Hopper::new(BF16).variants().filter(is_sampled).map(|it| {
        let Hopper { rows, columns, cluster, common, slices, stages, .. } = it;
        let name =
            format!("searched::{rows}x{columns}_{cluster}{common:?}_{slices}").to_lowercase();
        let [m, n] = it.tile();
        let size = [m - 3, n + 9, (stages / 2 * slices + 1) * 64 - 5];
        test(&name, it, size, 1)
    });
    let mut tests = vec![
        test("one_element", Hopper::new(F16), [1, 1, 1], 1),
        test("round_the_ring", Hopper::new(BF16), [140, 150, 5 * 64 + 3], 1),
        test("several_tiles_each", Hopper::new(F16), [259, 261, 20], 3),
        test("scaled::i8", Hopper::new(I8), [140, 261, 128 + 19], 1),
        test("scaled::f8e4m3", Hopper::new(F8E4M3), [135, 200, 128 + 3], 1),
        test(
            "small_tiles::f8e5m2",
            Hopper { result: F16, ..small(F8E5M2) },
            [130, 70, 2 * 128 + 1],
            2,
        ),
        test("small_tiles::f32", Hopper { cluster: 2, ..small(F32) }, [70, 130, 70], 1),
        test(
            "three_groups",
            Hopper { columns: 192, rows: 192, stages: 3, ..small(I8) },
            [150, 200, 40],
            1,
        ),
        test("fused::bias", fused(true, None, skinny), [50, 171, 70], 1),
        test("fused::relu", fused(false, relu, small(BF16)), [65, 70, 20], 1),
        test("fused::bias_gelu", fused(true, gelu, Hopper::new(F16)), [131, 259, 9], 1),
        test("fused::scales_bias_relu", fused(true, relu, Hopper::new(F8E4M3)), [70, 261, 40], 1),
    ];
    tests.extend(searched);
    tests
}

/// Rows are padded to a multiple of 16 bytes with a number that must not count. In `c` it becomes 0.
fn product(k: &Draft<'_>, shape: Hopper, [m, n, depth]: [u32; 3]) {
    const PADDING: f64 = 99.0;
    let mut random = fastrand::Rng::with_seed(0);
    let most = if shape.factors == I8 { 100 } else { 1 };
    let mut draw = |count: u32, range: std::ops::RangeInclusive<i32>| -> Vec<f64> {
        (0..count).map(|_| random.i32(range.clone()).into()).collect()
    };
    let [a, b] = [m, n].map(|rows| draw(rows * depth, -most..=most));
    // Small enough that an `f32` holds each scaled sum exactly.
    let scales = shape.is_scaled.then(|| [m, n].map(|rows| draw(rows, 1..=5)));
    let bias: Option<Vec<_>> =
        shape.has_bias.then(|| draw(n, -20..=20).iter().map(|it| it / 8.0).collect());
    let result = |it: usize| {
        let (row, column, depth) = (it / n as usize, it % n as usize, depth as usize);
        let terms = a[row * depth..][..depth].iter().zip(&b[column * depth..]);
        let scale = scales.as_ref().map_or(1.0, |[of_a, of_b]| of_a[row] * of_b[column]);
        let scaled = terms.fold(0.0, |sum, (a, b)| sum + a * b) * scale;
        let x = scaled + bias.as_ref().map_or(0.0, |it| it[column]);
        match shape.activation {
            None => x,
            Some(Activation::Relu) => x.max(0.0),
            Some(Activation::Gelu) => x * 0.5 * (1.0 + libm::erf(x * FRAC_1_SQRT_2)),
        }
    };
    let c: Vec<_> = (0..(m * n) as usize).map(result).collect();

    let is_exact = shape.activation != Some(Activation::Gelu);
    let bind = |name, elem: Elem, matrix: &[f64], shape @ [_, columns]: [u32; 2]| {
        let stride = columns.next_multiple_of(16 / elem.size());
        let padding = vec![if name == "c" { 0.0 } else { PADDING }; (stride - columns) as usize];
        let padded = matrix.chunks(columns as usize).flat_map(|row| [row, &padding].concat());
        let array = match name {
            "c" if is_exact => Array::output(name, elem, padded),
            "c" => nearly(elem, padded.collect()),
            _ => Array::input(name, elem, padded),
        };
        k.bind(array.tensor(&shape, &[stride, 1]))
    };
    let (a, b) =
        (bind("a", shape.factors, &a, [m, depth]), bind("b", shape.factors, &b, [n, depth]));
    let scales = scales.map(|both| both.map(|it| k.input(F32, it)));
    let bias = bias.map(|it| k.input(shape.result, it));
    shape.record(k, [a, b, bind("c", shape.result, &c, [m, n])], EpilogueInputs { scales, bias });
}

/// A `c` whose numbers may be off by their own rounding, and by the error of an `erf` in `f32`.
fn nearly(elem: Elem, expected: Vec<f64>) -> Array {
    Array::output("c", elem, expected.clone()).judged(move |actual| {
        let mut pairs = expected.iter().zip(actual.into_iter().map(float)).enumerate();
        pairs.try_for_each(|(index, (&expected, actual))| {
            ((actual - expected).abs() <= ulp(elem, expected) / 2.0 + 1e-6)
                .then_some(())
                .ok_or_else(|| format!("index {index}: expected {expected}, actual {actual}"))
        })
    })
}
