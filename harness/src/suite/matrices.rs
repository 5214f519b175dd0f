//! The matrix unit: every shape, type and layout. Elements are small whole numbers, so that sums
//! are exact in any order.

use super::Test;
use super::kit::{Array, Draft, Number, Space, factors};
use scopegen::ir::Builtin::{BlockSize, ThreadPos, WarpSize};
use scopegen::ir::Elem::{self, BF16, F8E4M3, F8E5M2, F16, F32, I8, U8, U32};
use scopegen::ir::MatrixLayout::{self, ColMajor, RowMajor};
use scopegen::ir::MatrixRole::{self, A, Accumulator, B};
use scopegen::ir::{Item, Matrix, Variable};

const SQUARE: [u8; 3] = [16, 16, 16];
/// The value of an element that lies beside a matrix, not in it.
const PADDING: i32 = 77;

/// Every way to type `A`, `B`, `C` and `D` in a product of this shape.
fn types_of(shape: [u8; 3]) -> Vec<[Elem; 4]> {
    let pairs =
        factors::PAIRS.into_iter().filter(|[a, _]| factors::depth(*a) == u32::from(shape[2]));
    let with_sums = |[a, b]: [Elem; 2]| {
        let sums = if a == F16 {
            vec![[F32, F32], [F16, F16], [F16, F32], [F32, F16]]
        } else {
            vec![[a.sums(); 2]]
        };
        sums.into_iter().map(move |[c, d]| [a, b, c, d])
    };
    pairs.flat_map(with_sums).collect()
}

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for &shape @ [m, n, depth] in Matrix::SHAPES {
        for types @ [a, b, c, d] in types_of(shape) {
            let (size, factors) = (format!("m{m}n{n}k{depth}"), factors::name([a, b]));
            let name = format!("matrices::{size}::{factors}_{c}_{d}");
            let mut family = Test::for_each(&name, Space::COMMON, move |k, space| {
                product(k, shape, types, space)
            });
            if matches!(
                types,
                [F16, _, F16, F16] | [BF16 | F32, ..] | [I8, U8, ..] | [F8E4M3, F8E5M2, ..]
            ) {
                let name = format!("matrices::past_the_end::{size}::{factors}_{d}");
                family.extend(Test::for_each(&name, Space::COMMON, move |k, space| {
                    past_the_end(k, shape, types, space)
                }));
            }
            tests.extend(family.into_iter().map(|test| test.multiplying(a)));
        }
    }
    tests.extend(Test::for_each("matrices::fill", [F16, BF16], fill));
    tests.extend(Test::for_each("matrices::carried", [F16, F32], carried));
    tests.extend(Test::for_each("matrices::without_barriers", Space::COMMON, without_barriers));
    tests.extend(named!("matrices", [sums_in_f32, past_the_end_of_vectors]));
    tests.push(Test::new("matrices::a_tile_per_warp", a_tile_per_warp).blocks(1, 128));
    tests
}

/// An element of the test matrix of this role and type.
pub(super) fn element_of(matrix: Matrix, row: u32, column: u32) -> i32 {
    factors::value(matrix.elem, matrix.role.value().into(), row, column)
}

/// An element of the product of two of those.
pub(super) fn dot_of([a, b]: [Matrix; 2], row: u32, column: u32) -> i32 {
    (0..a.shape[2].into())
        .map(|inner| element_of(a, row, inner) * element_of(b, inner, column))
        .sum()
}

fn element(role: MatrixRole, row: u32, column: u32) -> i32 {
    element_of(square(role, F16), row, column)
}

fn dot(row: u32, column: u32) -> i32 {
    dot_of([square(A, F16), square(B, F16)], row, column)
}

/// The elements before a matrix, and from each line to the next, that keep it aligned.
const fn offset_and_stride(factor: Elem) -> (u32, u32) {
    if factor.size() == 1 { (32, 48) } else { (16, 40) }
}

/// The memory of `matrix` with `stride` elements to a line, after `offset` elements.
fn laid_out(matrix: Matrix, offset: u32, stride: u32, value: impl Fn(u32, u32) -> i32) -> Vec<i32> {
    let ([rows, columns], by_rows) = (matrix.dimensions(), matrix.layout == RowMajor);
    let mut memory =
        vec![PADDING; (offset + stride * if by_rows { rows } else { columns }) as usize];
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let index = if by_rows { row * stride + column } else { column * stride + row };
        memory[(offset + index) as usize] = value(row, column);
    }
    memory
}

fn square(role: MatrixRole, elem: Elem) -> Matrix {
    Matrix::new(role, SQUARE, elem, RowMajor)
}

pub(super) fn first_warp(k: &Draft<'_>, body: impl FnOnce()) {
    k.if_then(k.lt(ThreadPos, WarpSize), body);
}

/// A fragment of the test matrix, loaded from dense global memory.
fn loaded(k: &Draft<'_>, matrix: Matrix) -> Variable {
    let memory = laid_out(matrix, 0, 16, |row, column| element(matrix.role, row, column));
    let fragment = k.create_matrix(matrix);
    k.matrix_load(fragment, k.input(matrix.elem, memory), 16);
    fragment
}

/// Checks the first warp's square accumulator.
fn expect_square(k: &Draft<'_>, name: &str, fragment: Variable, value: impl Fn(u32, u32) -> i32) {
    let elem = k.item(fragment).map_or(F32, |item| item.elem());
    let output =
        k.bind(Array::output(name, elem, laid_out(square(Accumulator, elem), 0, 16, value)));
    first_warp(k, || k.matrix_store(output, 16, fragment, RowMajor));
}

/// Padded matrices in slices. Strides and starts are constant for one layout of `B` and not for the
/// other, and one layout of `A` lies in an array of vectors.
fn product(k: &Draft<'_>, shape: [u8; 3], [a, b, c, d]: [Elem; 4], space: Space) {
    let (offset, stride) = offset_and_stride(a);
    let layouts: [[MatrixLayout; 4]; 4] = [
        [RowMajor, RowMajor, RowMajor, RowMajor],
        [RowMajor, ColMajor, ColMajor, RowMajor],
        [ColMajor, RowMajor, RowMajor, ColMajor],
        [ColMajor, ColMajor, ColMajor, ColMajor],
    ];
    for layout in layouts {
        let given = |value: u32| k.constant_if(layout[1] == RowMajor, U32, value);
        let types = [(A, a), (B, b), (Accumulator, c), (Accumulator, d)];
        let matrices =
            [0, 1, 2, 3].map(|it| Matrix::new(types[it].0, shape, types[it].1, layout[it]));
        let result = laid_out(matrices[3], offset, stride, |row, column| {
            dot_of([matrices[0], matrices[1]], row, column) + element(Accumulator, row, column)
        });
        let output =
            Array::input(&k.fresh_name("d"), d, vec![PADDING; result.len()]).becoming(result);
        let output = k.bind(output);

        // Each array in the space under test, with the slice that holds its matrix.
        let place = |buffer: Variable, item: Item, elements: usize| {
            let (width, mut array) = (u32::from(item.width()), buffer);
            if space == Space::Shared {
                array = k.create_shared(item, elements as u32 / width);
                k.copy_into(space, array, buffer);
            }
            (array, k.create_slice(array, given(offset / width), k.len(array)))
        };
        let sources = [0, 1, 2].map(|it| {
            let matrix = matrices[it];
            let item = if layout[0] == ColMajor { matrix.elem.x4() } else { matrix.elem.into() };
            let memory =
                laid_out(matrix, offset, stride, |row, column| element_of(matrix, row, column));
            place(k.input(item, memory.iter().copied()), item, memory.len()).1
        });
        let (array, destination) =
            place(output, d.into(), laid_out(matrices[3], offset, stride, dot).len());

        first_warp(k, || {
            let [a, b, c, d] = matrices.map(|matrix| k.create_matrix(matrix));
            for (fragment, source) in [a, b, c].into_iter().zip(sources) {
                k.matrix_load(fragment, source, given(stride));
            }
            k.matrix_mul_add(d, a, b, c);
            k.matrix_store(destination, given(stride), d, layout[3]);
        });
        if space == Space::Shared {
            k.copy_into(Space::Global, output, array);
        }
    }
}

/// Matrices whose arrays end before they do, within a line or before the first. What lies after each
/// array in memory is neither read nor written.
fn past_the_end(k: &Draft<'_>, shape: [u8; 3], [a, b, c, d]: [Elem; 4], space: Space) {
    let (_, stride) = offset_and_stride(a);
    let lengths = [[171, 283, 90, 205], [282, 173, 0, 86]];
    for (layout, lengths) in [RowMajor, ColMajor].into_iter().zip(lengths) {
        let given = |value: u32| k.constant_if(layout == RowMajor, U32, value);
        let types = [(A, a), (B, b), (Accumulator, c), (Accumulator, d)];
        let matrices = types.map(|(role, elem)| Matrix::new(role, shape, elem, layout));
        let is_inside = |which: usize, row: u32, column: u32| {
            let (line, step) = if layout == RowMajor { (row, column) } else { (column, row) };
            line * stride + step < lengths[which]
        };
        let seen = |which: usize, row, column| {
            i32::from(is_inside(which, row, column)) * element_of(matrices[which], row, column)
        };
        let result = laid_out(matrices[3], 0, stride, |row, column| {
            let dot: i32 = (0..shape[2].into())
                .map(|inner| seen(0, row, inner) * seen(1, inner, column))
                .sum();
            if is_inside(3, row, column) { dot + seen(2, row, column) } else { PADDING }
        });
        let size = result.len();
        let output =
            k.bind(Array::input(&k.fresh_name("d"), d, vec![PADDING; size]).becoming(result));
        let sources = [0, 1, 2].map(|which| {
            let memory = laid_out(matrices[which], 0, stride, |row, column| {
                element_of(matrices[which], row, column)
            });
            (k.input(types[which].1, memory.iter().copied()), memory.len())
        });
        let buffers = [sources[0], sources[1], sources[2], (output, size)];
        let arrays = [0, 1, 2, 3].map(|which| {
            let (buffer, size) = buffers[which];
            if space != Space::Shared {
                return buffer;
            }
            let shared = k.create_shared(types[which].1, size as u32);
            k.copy_into(space, shared, buffer);
            shared
        });
        first_warp(k, || {
            let slices = [0, 1, 2, 3].map(|it| k.create_slice(arrays[it], 0, given(lengths[it])));
            let [a, b, c, d] = matrices.map(|matrix| k.create_matrix(matrix));
            for (fragment, source) in [a, b, c].into_iter().zip(slices) {
                k.matrix_load(fragment, source, given(stride));
            }
            k.matrix_mul_add(d, a, b, c);
            k.matrix_store(slices[3], given(stride), d, layout);
        });
        if space == Space::Shared {
            k.copy_into(Space::Global, output, arrays[3]);
        }
    }
}

/// A length counts items, and a stride may be so long that 32 bits would bring the next line back in.
fn past_the_end_of_vectors(k: &Draft<'_>) {
    let input = k.bind(Array::input("input", F32.x4(), 1..257).declared_length(9));
    let fragment = k.create_matrix(square(Accumulator, F32));
    for (number, (stride, last)) in
        [(16_u32, 36), (1 << 30, 16), (1 << 31, 16)].into_iter().enumerate()
    {
        for is_constant in [true, false] {
            k.matrix_load(fragment, input, k.constant_if(is_constant, U32, stride));
            expect_square(k, &format!("output_{number}_{is_constant}"), fragment, |row, column| {
                Some((row * 16 + column + 1) as i32).filter(|it| *it <= last).unwrap_or(0)
            });
        }
    }
}

fn fill(k: &Draft<'_>, factor: Elem) {
    let [a, b, sum] = [(A, factor), (B, factor), (Accumulator, F32)]
        .map(|(role, elem)| k.create_matrix(square(role, elem)));
    expect_square(k, "fresh", sum, |_, _| 0);
    k.matrix_fill(sum, k.scalar(F32, 5));
    k.matrix_mul_add(sum, a, loaded(k, square(B, factor)), sum);
    expect_square(k, "times_a_fresh_factor", sum, |_, _| 5);
    k.matrix_fill(a, 2.to(factor));
    k.matrix_fill(b, k.scalar(factor, -3));
    k.matrix_mul_add(sum, a, b, sum);
    expect_square(k, "of_filled_factors", sum, |_, _| 5 - 6 * 16);
}

/// Accumulators are variables like any other: carried round loops, merged after branches, zeroed
/// where they are declared, and left alone when only read.
fn carried(k: &Draft<'_>, elem: Elem) {
    let [a, b, c] =
        [(A, F16), (B, F16), (Accumulator, elem)].map(|(role, elem)| loaded(k, square(role, elem)));
    let fresh = || k.create_matrix(square(Accumulator, elem));
    let (sum, last, chosen, skipped) = (fresh(), fresh(), fresh(), fresh());
    k.for_range(0, k.scalar(U32, 9), |trip| {
        k.if_then(k.eq(trip, 1), || k.continue_loop());
        k.break_if(k.eq(trip, 4));
        k.matrix_mul_add(sum, a, b, sum);
        let inner = fresh();
        k.matrix_mul_add(inner, a, b, inner);
        k.matrix_mul_add(last, a, b, inner);
    });
    let yes = k.scalar(Elem::Bool, true);
    k.if_else(yes, || k.matrix_mul_add(chosen, a, b, c), || k.matrix_fill(chosen, 1.to(elem)));
    k.if_then(k.not(yes), || k.matrix_mul_add(skipped, a, b, c));
    let original = |row, column| element(Accumulator, row, column);
    expect_square(k, "sum", sum, |row, column| 3 * dot(row, column));
    expect_square(k, "last", last, |row, column| 2 * dot(row, column));
    expect_square(k, "chosen", chosen, |row, column| dot(row, column) + original(row, column));
    expect_square(k, "skipped", skipped, |_, _| 0);
    expect_square(k, "only_read", c, original);
}

/// A warp's own accesses are ordered with its matrix operations, whichever lane made them.
fn without_barriers(k: &Draft<'_>, space: Space) {
    let (tile, fragment) = (k.scratch(space, F32, 256), k.create_matrix(square(Accumulator, F32)));
    let transposed = (0..512).map(|it| it % 16 * 16 + it / 16 % 16 + it / 256);
    let output = k.bind(Array::output("transposed", F32, transposed));
    first_warp(k, || {
        k.for_range(0, 2, |trip| {
            k.for_step(ThreadPos, 256, WarpSize, |i| k.store(tile, i, k.cast(k.add(i, trip), F32)));
            k.matrix_load(fragment, tile, 16);
            k.matrix_store(tile, 16, fragment, ColMajor);
            k.for_step(ThreadPos, 256, WarpSize, |i| {
                k.store(output, k.fma(trip, 256, i), k.load(tile, i))
            });
        });
    });
}

/// An `f16` accumulator is rounded once for each product of matrices, not for each term.
fn sums_in_f32(k: &Draft<'_>) {
    let [a, b, sum] = [A, B, Accumulator].map(|role| k.create_matrix(square(role, F16)));
    k.matrix_fill(sum, 2048.0);
    k.matrix_fill(a, 0.5);
    k.matrix_fill(b, 0.25);
    k.matrix_mul_add(sum, a, b, sum);
    expect_square(k, "small_terms_add_up", sum, |_, _| 2050);
    k.matrix_fill(b, 0.0625);
    k.for_range(0, 8, |_| k.matrix_mul_add(sum, a, b, sum));
    expect_square(k, "small_products_are_lost", sum, |_, _| 2050);
    // The terms come to more than any `f16`, and the result does not.
    k.matrix_fill(sum, -32768.0);
    k.matrix_fill(a, 64.0);
    k.matrix_fill(b, 80.0);
    k.matrix_mul_add(sum, a, b, sum);
    expect_square(k, "no_overflow", sum, |_, _| 49152);
}

fn a_tile_per_warp(k: &Draft<'_>) {
    let tiles = (0..5).flat_map(|tile| {
        laid_out(square(Accumulator, F32), 0, 16, |row, column| dot(row, column) + tile)
    });
    let output = k.bind(Array::output("tiles", F32, tiles));
    let (a, b) = (loaded(k, square(A, F16)), loaded(k, square(B, F16)));
    k.for_step(k.div(ThreadPos, WarpSize), 5, k.div(BlockSize, WarpSize), |tile| {
        let sum = k.create_matrix(square(Accumulator, F32));
        k.matrix_fill(sum, k.cast(tile, F32));
        k.matrix_mul_add(sum, a, b, sum);
        k.matrix_store(k.create_slice(output, k.mul(tile, 256), k.len(output)), 16, sum, RowMajor);
    });
}
