//! Scalars, tensors and the element-wise procedures, under both calling conventions.

use super::Test;
use super::kit::{Array, Draft, Number, samples};
use fastrand::Rng;
use scopegen::ir::Builtin::{AbsolutePos, Rank};
use scopegen::ir::Elem::{self, F32, U32};
use scopegen::ir::{Constant, Convention, Item, ReadingStrategy, Variable};

const SHAPE: [u32; 3] = [2, 3, 8];
const DENSE: [u32; 3] = [24, 8, 1];

pub(super) fn tests() -> Vec<Test> {
    let tests = [
        named!("parameters", [scalars, many_buffers, metadata]),
        named!("procedures", [strided_reads, index_offsets, adjacent_offsets]),
        named!("procedures", [order, nested, bools_as_words]),
        Test::for_each("procedures::vectorize", [1, 2, 4, 8], vectorize),
        Test::for_each("procedures::convert", Elem::ALL.iter().copied(), convert),
        Test::for_each("parameters::describe", Elem::ALL.iter().copied(), describe),
    ];
    let both = tests
        .concat()
        .into_iter()
        .map(|test| test.also_with(|it| it.convention = Convention::CubeCl));
    both.chain(named!("parameters", [mixed_ranks])).map(Test::also_wide).collect()
}

/// Three of each type, shuffled so that every size follows every other.
fn scalars(k: &Draft<'_>) {
    let rng = &mut Rng::with_seed(0);
    let of_type = |elem: &Elem| [(-2).to(*elem), 0.to(*elem), samples::any_bits(*elem, rng)];
    let mut values: Vec<_> = Elem::ALL.iter().flat_map(of_type).collect();
    rng.shuffle(&mut values);
    for (position, value) in values.iter().enumerate() {
        let (elem, scalar) = (value.elem(), k.scalar(value.elem(), *value));
        let index = values[..position].iter().filter(|it| it.elem() == elem).count() as u16;
        k.expect(&format!("scalar {index}"), scalar, |_| *value);
        let widened = k.cast(k.read_scalar(index, elem), Elem::F64);
        k.expect(&format!("{elem} scalar {index}, read and widened"), widened, |_| *value);
    }
}

/// Some are never used, and still take their place among the arguments.
fn many_buffers(k: &Draft<'_>) {
    for number in 1..=70 {
        let input = k.input(U32, (0..number).map(|index| 100 * number + index));
        if number % 3 != 0 {
            k.expect(
                &format!("the last of buffer {number}"),
                k.load(input, k.sub(k.len(input), 1)),
                |_| 101 * number - 1,
            );
        }
    }
}

fn expect_dimensions(k: &Draft<'_>, tensor: Variable, shape: &[u32], strides: &[u32]) {
    let rank = shape.len() as u32;
    for (dimension, (size, step)) in shape.iter().zip(strides).enumerate() {
        k.expect(&format!("shape {dimension}"), k.shape(tensor, dimension), |_| *size);
        k.expect(&format!("stride {dimension}"), k.stride(tensor, dimension), |_| *step);
    }
    // Only the plain convention says what lies past the rank.
    let is_plain = k.options().convention == Convention::Plain;
    let chosen = |t: u32| if is_plain { t << (t / 32 * 26) } else { t % rank };
    let (dimension, pick) =
        (k.loaded(U32, chosen), |all: &[u32], t| all.get(chosen(t) as usize).map_or(0, |it| *it));
    k.expect("a shape chosen at run time", k.shape(tensor, dimension), |t| pick(shape, t));
    k.expect("a stride chosen at run time", k.stride(tensor, dimension), |t| pick(strides, t));
}

fn metadata(k: &Draft<'_>) {
    let tensors = [
        (U32.into(), SHAPE, DENSE),
        (F32.x4(), [5, 1, 4], [4, 0, 1]),
        (Elem::U8.x8(), [7, 9, 16], [1 << 31, 3, 2]),
    ];
    for (item, shape, strides) in tensors {
        let tensor =
            k.bind(Array::input(&k.fresh_name("tensor"), item, 0..48).tensor(&shape, &strides));
        k.expect("the length", k.len(tensor), |_| 48 / u32::from(item.width()));
        expect_dimensions(k, tensor, &shape, &strides);
    }
    k.expect("the rank", Rank, |_| 3);
}

fn mixed_ranks(k: &Draft<'_>) {
    for rank in [1, 8, 2] {
        let [shape, strides] =
            [10, 500].map(|first| (0..rank).map(|it| first * rank + it).collect::<Vec<_>>());
        let tensor =
            k.bind(Array::input(&k.fresh_name("tensor"), U32, [0]).tensor(&shape, &strides));
        expect_dimensions(k, tensor, &shape, &strides);
    }
    k.expect("the highest rank", Rank, |_| 8);
}

/// The shape and strides of tensors that can be read as [`SHAPE`]: dense, transposed, padded, and
/// broadcast by a size of one or by a stride of zero.
const LAYOUTS: [([u32; 3], [u32; 3]); 6] = [
    (SHAPE, DENSE),
    (SHAPE, [1, 2, 6]),
    (SHAPE, [64, 16, 1]),
    ([1, 3, 8], DENSE),
    ([2, 1, 1], [1, 1, 1]),
    (SHAPE, [8, 0, 1]),
];

/// Where element `position` of [`SHAPE`] lies in a layout, counting only `dimensions`.
fn offset(
    (shape, strides): ([u32; 3], [u32; 3]),
    position: u32,
    dimensions: std::ops::Range<usize>,
) -> u32 {
    let coordinates = [position / 24, position / 8 % 3, position % 8];
    dimensions.map(|it| coordinates[it] % shape[it] * strides[it]).sum()
}

/// A tensor in which each element is its own index.
fn tensor(k: &Draft<'_>, item: Item, (shape, strides): ([u32; 3], [u32; 3])) -> Variable {
    k.bind(Array::input(&k.fresh_name("tensor"), item, 0..128).tensor(&shape, &strides))
}

fn output(
    k: &Draft<'_>,
    item: impl Into<Item> + Copy,
    values: impl Iterator<Item: Number>,
) -> Variable {
    k.bind(Array::output(&k.fresh_name("output"), item, values).tensor(&SHAPE, &DENSE))
}

/// There are more threads than elements, so the rest must return before they write.
fn strided_reads(k: &Draft<'_>) {
    for (index, layout) in (0..).zip(LAYOUTS) {
        tensor(k, U32.into(), layout);
        let laid_out = output(k, F32, (0..48).map(|it| offset(layout, it, 0..3)));
        k.write_global(k.read_array(index, U32, AbsolutePos), laid_out, AbsolutePos);
    }
    let plain = k.read_array_with(1, U32, AbsolutePos, ReadingStrategy::Plain);
    k.expect("a plain read", plain, |t| (t < 48).then_some(t));
}

fn index_offsets(k: &Draft<'_>) {
    let layout = Array::input("layout", U32, [0]).tensor(&SHAPE, &DENSE);
    k.write_global_custom(k.bind(layout));
    for (layout, item) in LAYOUTS.into_iter().zip(U32.items().cycle()) {
        let (tensor, width) = (tensor(k, item, layout), u32::from(item.width()));
        let position = k.rem(AbsolutePos, 48 / width);
        let expected = |t: u32, dimensions| offset(layout, t * width % 48, dimensions) / width;
        for (start, end) in [(0, 3), (0, 1), (1, 3), (2, 2)] {
            let [found] = k.index_offset_with_output_layout([tensor], position, start..end);
            k.expect(&format!("dimensions {start}..{end} of {item}"), found, |t| {
                expected(t, start..end)
            });
        }
        let (start, end) = (k.rem(AbsolutePos, 3), k.min(k.div(AbsolutePos, 13), Rank));
        let [found] = k.index_offset_with_output_layout([tensor], position, start..end);
        k.expect("dimensions chosen at run time", found, |t| {
            expected(t, t as usize % 3..(t as usize / 13).min(3))
        });
        if k.options().convention == Convention::Plain {
            let [found] = k.index_offset_with_output_layout([tensor], position, 0..100);
            k.expect("dimensions past the rank", found, |t| expected(t, 0..3));
        }
    }
}

/// Offsets in a row share a loop if they ask the same, whether with one constant or with equal ones.
fn adjacent_offsets(k: &Draft<'_>) {
    let tensors = LAYOUTS.map(|layout| tensor(k, U32.into(), layout));
    k.write_global_custom(tensors[0]);
    let [zero, three] = [0, 3].map(|it| k.constant(Constant::converted(U32, it)));
    let position = k.rem(AbsolutePos, 48);
    let found = [
        (0..3, k.index_offset_with_output_layout(tensors, position, zero..three)),
        (0..3, k.index_offset_with_output_layout(tensors, position, 0..3)),
        (1..3, k.index_offset_with_output_layout(tensors, position, 1..3)),
        (1..2, k.index_offset_with_output_layout(tensors, position, 1..2)),
    ];
    for (dimensions, offsets) in found {
        for (layout, found) in LAYOUTS.into_iter().zip(offsets) {
            k.expect(&format!("dimensions {dimensions:?} of {layout:?}"), found, |t| {
                offset(layout, t % 48, dimensions.clone())
            });
        }
    }
}

/// Reads run first and writes last, wherever they were recorded.
fn order(k: &Draft<'_>) {
    let input = k.bind(Array::input("input", U32, 0..64).becoming([7; 64]));
    let written = (0..64).map(|t| if t < 60 { t + 100 } else { 1 });
    let (output, value) = (k.bind(Array::output("output", U32, written)), k.create_local(U32));
    k.write_global(value, output, AbsolutePos);
    k.store(output, AbsolutePos, 1);
    k.store(input, AbsolutePos, 7);
    k.assign(value, k.add(k.read_array_with(0, U32, AbsolutePos, ReadingStrategy::Plain), 100));
    k.exit_if(k.ge(AbsolutePos, 60));
}

/// A nested scope has its own reads and writes, which are checked and have no early return.
fn nested(k: &Draft<'_>) {
    k.input(U32, 1..101);
    let doubled = (0..120).map(|it| if it < 100 { 2 * it + 2 } else { 0 });
    let output = k.bind(Array::output("output", U32, doubled));
    k.for_step(AbsolutePos, 128, 64, |position| {
        let value = k.read_array_with(0, U32, position, ReadingStrategy::Plain);
        k.write_global(value, output, position);
        k.assign(value, k.add(value, value));
    });
    k.expect("after the loop", AbsolutePos, |t| t);
}

fn bools_as_words(k: &Draft<'_>) {
    let word = |it: u32| [0, 1, 256, 0, 1 << 31][it as usize % 5];
    k.bind(Array::input("flags", U32, (0..48).map(word)).tensor(&SHAPE, &DENSE));
    let negated = output(k, U32, (0..48).map(|it| word(it) == 0));
    k.write_global(k.not(k.read_array(0, Elem::Bool, AbsolutePos)), negated, AbsolutePos);
}

/// Written for scalars, then widened.
fn vectorize(k: &Draft<'_>, width: u8) {
    let rows = ([1, 3, 8], DENSE);
    let expected = (0..48).map(|it| (it * 3 + offset(rows, it, 0..3)).max(20));
    let (_, _, result) = (
        tensor(k, F32.into(), LAYOUTS[0]),
        tensor(k, F32.into(), rows),
        output(k, Elem::I32, expected),
    );
    k.scalar(F32, 3);
    let [x, y] = [0, 1].map(|index| k.read_array(index, F32, AbsolutePos));
    let sum = k.create_local(F32);
    k.assign(sum, k.fma(x, k.read_scalar(0, F32), y));
    k.write_global(k.select(k.lt(sum, 20.0), 20.0, sum), result, AbsolutePos);
    k.vectorize(width);
}

/// Reads and writes convert as a cast does.
fn convert(k: &Draft<'_>, elem: Elem) {
    let values = samples::values(elem, 48, &mut Rng::with_seed(0));
    k.bind(Array::input("input", elem, values.clone()).tensor(&SHAPE, &DENSE));
    for via in [elem, Elem::I16, Elem::BF16] {
        let back = output(k, elem, values.iter().map(|it| it.to(via)));
        k.write_global(k.read_array(0, via, AbsolutePos), back, AbsolutePos);
    }
}

/// What can be asked of a buffer without reading it.
fn describe(k: &Draft<'_>, elem: Elem) {
    let (layout, transposed) =
        (tensor(k, elem.into(), LAYOUTS[0]), tensor(k, elem.x2(), LAYOUTS[1]));
    k.write_global_custom(layout);
    let [found] = k.index_offset_with_output_layout([transposed], k.rem(AbsolutePos, 24), 0..3);
    k.expect("the offset", found, |t| offset(LAYOUTS[1], t % 24 * 2, 0..3) / 2);
    k.expect("the length", k.len(transposed), |_| 64);
    let slice = k.create_slice(transposed, k.shape(layout, 0), k.stride(layout, 0));
    k.early_return(slice, AbsolutePos);
    k.expect("a slice from 2 to 24", k.load(slice, AbsolutePos), |it| (it < 44).then_some(it + 4));
}
