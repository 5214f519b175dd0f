//! The edge cases of fragments whose factors are int8, fp8 or tf32.

use super::Test;
use super::kit::{Array, Draft, Number, factors, number};
use super::matrices::first_warp;
use scopegen::ir::Elem::{self, F8E4M3, F8E5M2, F32, I8, I32, U8};
use scopegen::ir::MatrixLayout::RowMajor;
use scopegen::ir::{Constant, Matrix, MatrixRole, Variable};

pub(super) fn tests() -> Vec<Test> {
    let each = |name: &str, types: &[Elem], write: fn(&Draft<'_>, Elem)| {
        let test = |&elem: &Elem| {
            Test::new(format!("matrices::{name}::{elem}"), move |k| {
                first_warp(k, || write(k, elem))
            })
            .multiplying(elem)
        };
        types.iter().map(test).collect::<Vec<_>>()
    };
    [
        each("sums_wrap", &[I8, U8], sums_wrap),
        each("every_number", &[F8E4M3, F8E5M2], every_number),
        each("low_bits_are_ignored", &[F32], low_bits_are_ignored),
    ]
    .concat()
}

/// A, B and the sums.
fn fragments(k: &Draft<'_>, elem: Elem) -> [Variable; 3] {
    let (shape, types) = ([16, 16, factors::depth(elem) as u8], [elem, elem, elem.sums()]);
    [0, 1, 2]
        .map(|it| k.create_matrix(Matrix::new(MatrixRole::ALL[it], shape, types[it], RowMajor)))
}

/// Checks `a × b + c`, where each has one number throughout.
fn expect_uniform(k: &Draft<'_>, numbers: [Constant; 3], sum: Constant) {
    let all @ [a, b, sums] = fragments(k, numbers[0].elem());
    for (fragment, number) in all.into_iter().zip(numbers) {
        k.matrix_fill(fragment, k.scalar(number.elem(), number));
    }
    k.matrix_mul_add(sums, a, b, sums);
    let output = k.bind(Array::output(&k.fresh_name("sums"), sum.elem(), [sum; 256]));
    k.matrix_store(output, 16, sums, RowMajor);
}

fn sums_wrap(k: &Draft<'_>, elem: Elem) {
    let extreme = if elem == I8 { -128 } else { 255 };
    let wrapped = i32::MAX.wrapping_add(32 * extreme * extreme);
    expect_uniform(k, [extreme.to(elem), extreme.to(elem), i32::MAX.to(I32)], wrapped.to(I32));
}

fn low_bits_are_ignored(k: &Draft<'_>, elem: Elem) {
    let (last_place, just_below) = (1.0 / 1024.0, 1.0 - 1.0 / 8192.0);
    let number = -(1.0 + last_place + last_place * just_below);
    let sum = -8.0 * 2.0 * (1.0 + last_place);
    for [a, b] in [[number, 2.0], [2.0, number]] {
        expect_uniform(k, [a, b, 0.0].map(|it: f64| it.to(elem)), f64::to(sum, elem));
    }
}

/// Each row of A has one number among zeros: subnormals, −0, infinities and NaNs too.
fn every_number(k: &Draft<'_>, elem: Elem) {
    let at = |it: u64| Constant::from_bits(elem, if it % 32 == it / 32 % 31 { it / 32 } else { 0 });
    let input = k.input(elem, (0..256 * 32).map(at));
    let sum = |it: u64| number::float(Constant::from_bits(elem, it / 16)) * 2.0 + 0.0;
    let output = k.bind(Array::output("sums", F32, (0..256 * 16).map(sum)));
    k.for_range(0, 16, |tile| {
        let from = |array, size: u32| k.create_slice(array, k.mul(tile, size), k.len(array));
        let [a, b, sums] = fragments(k, elem);
        k.matrix_load(a, from(input, 16 * 32), 32);
        k.matrix_fill(b, 2.to(elem));
        k.matrix_mul_add(sums, a, b, sums);
        k.matrix_store(from(output, 16 * 16), 16, sums, RowMajor);
    });
}
