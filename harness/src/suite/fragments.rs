//! The elements of fragments, and casts. Which lane has which element is the chip's choice, so every
//! result is placed by its row and column.

use super::Test;
use super::kit::{Array, Draft, Number, samples};
use super::matrices::{dot_of, element_of, first_warp};
use fastrand::Rng;
use scopegen::ir::Builtin::{LanePos, WarpSize};
use scopegen::ir::Elem::{self, BF16, F8E4M3, F8E5M2, F16, F32, I8, I32, U8, U32};
use scopegen::ir::MatrixLayout::{ColMajor, RowMajor};
use scopegen::ir::MatrixRole::{self, A, Accumulator, B};
use scopegen::ir::{Constant, Matrix, MatrixLayout, Variable};

/// The most elements that a lane has.
const MOST_ELEMENTS: u32 = 16;

/// How a kernel goes through a lane's elements.
#[derive(Clone, Copy)]
enum Walk {
    Constants,
    Counted,
    /// Each lane starts at another.
    Staggered,
}

const WALKS: [Walk; 3] = [Walk::Constants, Walk::Counted, Walk::Staggered];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for &shape @ [m, n, depth] in Matrix::SHAPES {
        let name = format!("fragments::m{m}n{n}k{depth}");
        for role in [A, B, Accumulator] {
            tests.extend(Test::for_each(
                &format!("{name}::{role}"),
                types(role, shape),
                move |k, elem| {
                    for layout in [RowMajor, ColMajor] {
                        let matrix = Matrix::new(role, shape, elem, layout);
                        first_warp(k, || elements(k, matrix));
                        first_warp(k, || casts(k, matrix));
                    }
                },
            ));
        }
        for factor in types(A, shape) {
            let write = move |k: &Draft<'_>| first_warp(k, || product(k, shape, factor));
            tests.push(Test::new(format!("{name}::product::{factor}"), write).multiplying(factor));
        }
    }
    tests
}

fn types(role: MatrixRole, [_, _, depth]: [u8; 3]) -> Vec<Elem> {
    match (role, depth) {
        (Accumulator, 32) => vec![F16, BF16, F32, I32],
        (Accumulator, _) => vec![F16, BF16, F32],
        (_, 32) => vec![I8, U8, F8E4M3, F8E5M2],
        (_, 16) => vec![F16, BF16],
        _ => vec![F32],
    }
}

/// What `value` gives for each row and column, in the order of `layout`.
fn listed<T>(matrix: Matrix, layout: MatrixLayout, value: impl Fn(u32, u32) -> T) -> Vec<T> {
    let [rows, columns] = matrix.dimensions();
    let at = |it| match layout {
        RowMajor => value(it / columns, it % columns),
        _ => value(it % rows, it / rows),
    };
    (0..rows * columns).map(at).collect()
}

/// Its memory is a view of words.
fn loaded(k: &Draft<'_>, matrix: Matrix, value: impl Fn(u32, u32) -> Constant) -> Variable {
    let (fragment, [rows, columns]) = (k.create_matrix(matrix), matrix.dimensions());
    let words = k.create_view(k.input(matrix.elem, listed(matrix, matrix.layout, value)), U32);
    let stride = if matrix.layout == RowMajor { columns } else { rows };
    k.matrix_load(fragment, k.create_view(words, matrix.elem), stride);
    fragment
}

/// Gives `visit` the number of each of the lane's elements, and its place in a row-major matrix.
fn walk(
    k: &Draft<'_>,
    fragment: Variable,
    columns: u32,
    walk: Walk,
    visit: impl Fn(Variable, Variable),
) {
    let length = k.matrix_len(fragment);
    let visit =
        |i| visit(i, k.fma(k.matrix_row(fragment, i), columns, k.matrix_column(fragment, i)));
    match walk {
        Walk::Constants => (0..MOST_ELEMENTS).map(|it| k.constant(it.to(U32))).for_each(|i| {
            k.if_then(k.lt(i, length), || visit(i));
        }),
        Walk::Counted => k.for_range(0, length, visit),
        Walk::Staggered => k.for_range(0, length, |i| visit(k.rem(k.add(i, LanePos), length))),
    }
}

/// There are as many visits as places, so a place that two lanes claim leaves another unwritten.
fn expect_elements<T: Number>(
    k: &Draft<'_>,
    (fragment, matrix): (Variable, Matrix),
    how: Walk,
    value: impl Fn(u32, u32) -> T,
) {
    let expected = listed(matrix, RowMajor, value);
    let output = k.bind(Array::output(&k.fresh_name("elements"), matrix.elem, expected));
    walk(k, fragment, matrix.dimensions()[1], how, |i, place| {
        k.store(output, place, k.matrix_extract(fragment, i))
    });
}

fn expect_stored<T: Number>(
    k: &Draft<'_>,
    fragment: Variable,
    matrix: Matrix,
    value: impl Fn(u32, u32) -> T,
) {
    let expected = listed(matrix, RowMajor, value);
    let output = k.bind(Array::output(&k.fresh_name("stored"), matrix.elem, expected));
    k.matrix_store(output, matrix.dimensions()[1], fragment, RowMajor);
}

fn assemble(
    k: &Draft<'_>,
    fragment: Variable,
    matrix: Matrix,
    how: Walk,
    value: impl Fn(u32, u32) -> Constant,
) {
    let input = k.input(matrix.elem, listed(matrix, RowMajor, value));
    walk(k, fragment, matrix.dimensions()[1], how, |i, place| {
        k.matrix_insert(fragment, i, k.load(input, place))
    });
}

fn elements(k: &Draft<'_>, matrix: Matrix) {
    let [rows, columns] = matrix.dimensions();
    // None is a NaN. All differ, as far as a byte has room.
    let count = if matrix.elem.size() == 1 { 113 } else { u32::MAX };
    let distinct = |first: u32| {
        move |row: u32, column: u32| {
            Constant::from_bits(matrix.elem, ((first + row * columns + column) % count).into())
        }
    };
    let fragment = loaded(k, matrix, distinct(0x3c00));
    let (length, last) = (k.matrix_len(fragment), k.sub(WarpSize, 1));
    let facts = k.bind(Array::output(&k.fresh_name("facts"), U32, [rows * columns, 0, 0, 0]));
    let past_the_end = [
        k.matrix_row(fragment, length),
        k.matrix_column(fragment, MOST_ELEMENTS),
        k.cast(k.cast(k.matrix_extract(fragment, k.add(length, LanePos)), Elem::Bool), U32),
    ];
    k.if_then(k.eq(LanePos, last), || {
        k.store(facts, 0, k.mul(length, WarpSize));
        (1..).zip(past_the_end).for_each(|(index, value)| k.store(facts, index, value));
    });
    k.matrix_insert(fragment, MOST_ELEMENTS, 1);
    k.matrix_insert(fragment, k.add(length, LanePos), 1);
    let walks = if matrix.layout == RowMajor { &WALKS[..] } else { &[Walk::Counted] };
    for (first, how) in (0x3c00..).step_by(0x400).zip(walks) {
        expect_elements(k, (fragment, matrix), *how, distinct(first));
        assemble(k, fragment, matrix, *how, distinct(first + 0x400));
        if matrix.role == Accumulator {
            expect_stored(k, fragment, matrix, distinct(first + 0x400));
        }
    }
    let last = 0x3c00 + 0x400 * walks.len() as u32;
    expect_elements(k, (fragment, matrix), Walk::Counted, distinct(last));
}

fn casts(k: &Draft<'_>, matrix: Matrix) {
    let values = samples::values(matrix.elem, 1024, &mut Rng::with_seed(0));
    let value = |row: u32, column: u32| values[(row * 32 + column) as usize];
    let source = loaded(k, matrix, value);
    for elem in types(matrix.role, matrix.shape) {
        let matrix = Matrix::new(matrix.role, matrix.shape, elem, matrix.layout);
        let result = k.create_matrix(matrix);
        k.matrix_cast(result, source);
        match matrix.role {
            Accumulator => expect_stored(k, result, matrix, value),
            _ => expect_elements(k, (result, matrix), Walk::Counted, value),
        }
    }
}

/// The matrix unit agrees about where the elements are, in fragments that were never loaded.
fn product(k: &Draft<'_>, shape: [u8; 3], factor: Elem) {
    let typed = |role, elem| Matrix::new(role, shape, elem, RowMajor);
    let other = types(A, shape).into_iter().find(|it| *it != factor).unwrap_or(factor);
    for (layouts, how) in [[RowMajor, ColMajor], [ColMajor, RowMajor]].into_iter().zip(WALKS) {
        let made = |role, [from, to]: [Elem; 2], layout| {
            let matrices = [from, to].map(|elem| Matrix::new(role, shape, elem, layout));
            let [source, result] = matrices.map(|it| k.create_matrix(it));
            assemble(k, source, matrices[0], how, |row, column| {
                element_of(matrices[1], row, column).to(from)
            });
            k.matrix_cast(result, source);
            result
        };
        let (a, b) = (made(A, [other, factor], layouts[0]), made(B, [factor; 2], layouts[1]));
        let sum = made(Accumulator, [BF16, factor.sums()], RowMajor);
        k.matrix_mul_add(sum, a, b, sum);
        let matrix = typed(Accumulator, factor.sums());
        expect_elements(k, (sum, matrix), how, |row, column| {
            dot_of([typed(A, factor), typed(B, factor)], row, column)
                + element_of(matrix, row, column)
        });
    }
    let matrix = typed(Accumulator, if factor.size() == 2 { factor } else { factor.sums() });
    let filled = k.create_matrix(matrix);
    k.matrix_fill(filled, k.scalar(matrix.elem, -3));
    expect_stored(k, filled, matrix, |_, _| -3);
}
