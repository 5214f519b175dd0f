//! Every integer type as an index, in kernels of both index types. None is ever cut short.

use super::kit::number::{Number, highest, lowest};
use super::kit::{Array, Draft, Space};
use super::{Test, atomics};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::{self, F16, F32, U32};
use scopegen::ir::Extension::{AsyncCopies, TileLoads, TileStores};
use scopegen::ir::MatrixLayout::RowMajor;
use scopegen::ir::{Bounds, Convention, Matrix, MatrixRole, Op, ReadingStrategy, Variable};
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

/// Long enough that a negative `i8` would be in range if it lost its sign.
const LENGTH: u32 = 260;
const THREADS: usize = 64;

/// What an index holds in each thread.
type Place<'a> = &'a dyn Fn(u32) -> i128;

pub(super) fn tests() -> Vec<Test> {
    let in_cubecl = |test: Test| test.also_with(|it| it.convention = Convention::CubeCl);
    let mut tests = Vec::new();
    for space in Space::ALL {
        let name = format!("indices::{space}");
        let family = Test::for_each(&name, integers(), move |k, elem| accesses(k, elem, space));
        let name = format!("indices::slices::{space}");
        tests.extend(Test::for_each(&name, integers(), move |k, elem| slices(k, elem, space)));
        let is_passed = space == Space::Global;
        tests.extend(family.into_iter().map(|it| if is_passed { in_cubecl(it) } else { it }));
    }
    tests.extend(Test::for_each("indices::registers", integers(), registers));
    tests
        .extend(Test::for_each("indices::tensors", integers(), tensors).into_iter().map(in_cubecl));
    tests.extend(Test::per_warp_size("indices::shuffles", shuffles));
    tests.extend(Test::per_warp_size("indices::fragments", fragments));
    tests.push(Test::new("indices::copies", copies).needing(&[AsyncCopies]));
    tests.push(Test::new("indices::tiles", tiles).needing(&[TileLoads, TileStores]));
    tests.into_iter().map(Test::also_wide).collect()
}

pub(super) fn integers() -> impl Iterator<Item = Elem> {
    Elem::ALL.iter().copied().filter(|it| it.is_integer())
}

/// The values of `elem` that would be in range if they lost their upper bits or their sign, before or
/// after being scaled to bytes.
fn edges(elem: Elem) -> Vec<i128> {
    let small = [0, 1, 3, 8, 127, 255, 257, LENGTH.into(), -1, -2, -255];
    let aliases = [16, 30, 31, 32, 62, 63].map(|bit| (1 << bit) + 1);
    let ends = [1 - (1 << 32), u32::MAX.into(), lowest(elem) + 1, highest(elem)];
    let mut edges = [&small[..], &aliases, &ends].concat();
    edges.retain(|it| (lowest(elem)..=highest(elem)).contains(it));
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// A different one for each thread.
fn places(elem: Elem) -> Vec<i128> {
    edges(elem).into_iter().chain(10..).take(THREADS).collect()
}

/// Gives `write` an index that differs between threads.
fn varying(k: &Draft<'_>, elem: Elem, write: impl FnOnce(Variable, Place<'_>)) {
    let places = places(elem);
    write(k.loaded(elem, |t| places[t as usize]), &|t| places[t as usize]);
}

/// Likewise, and then each edge as a constant and a few as scalars.
fn each_index(k: &Draft<'_>, elem: Elem, write: impl Fn(Variable, Place<'_>)) {
    varying(k, elem, &write);
    for edge in edges(elem) {
        write(k.constant(edge.to(elem)), &|_| edge);
        if [1, -1, (1 << 32) + 1].contains(&edge) {
            write(k.scalar(elem, edge), &|_| edge);
        }
    }
}

fn within(place: i128, length: u32) -> Option<u32> {
    u32::try_from(place).ok().filter(|it| *it < length)
}

/// Item `place` of `length` that count up from `first`.
fn counted(place: i128, first: u32, length: u32) -> u32 {
    within(place, length).map_or(0, |it| first + it)
}

/// `contents` gives what each thread should see in `array`.
fn expect_contents(k: &Draft<'_>, what: &str, array: Variable, contents: impl Fn(u32) -> Vec<u32>) {
    let hash = k.zero(U32);
    k.barrier();
    k.for_range(0, k.len(array), |i| k.assign(hash, k.fma(hash, 31, k.load(array, i))));
    k.barrier();
    k.expect(&format!("the hash of the array after {what}"), hash, |t| {
        contents(t).iter().fold(0_u32, |hash, it| hash.wrapping_mul(31).wrapping_add(*it))
    });
}

fn accesses(k: &Draft<'_>, elem: Elem, space: Space) {
    let mut contents: Vec<_> = (100..100 + LENGTH).collect();
    let array = k.holding(space, U32, contents.clone());
    let slice = k.create_slice(array, 2, 10);
    each_index(k, elem, |index, at| {
        k.expect("a read", k.load(array, index), |t| counted(at(t), 100, LENGTH));
        k.expect("a read of a slice", k.load(slice, index), |t| counted(at(t), 102, 8));
    });
    let last = highest(elem).min((LENGTH - 1).into()) as u32;
    let unchecked = k.load_unchecked(array, k.loaded(elem, |t| last - t));
    k.expect("an unchecked read", unchecked, |t| 100 + last - t);
    k.barrier();

    let write_edges = || edges(elem).into_iter().for_each(|it| k.store(array, it.to(elem), 7));
    if space == Space::Local {
        write_edges()
    } else {
        k.first_threads(1, write_edges)
    }
    let written = edges(elem).into_iter().filter_map(|it| within(it, LENGTH));
    written.for_each(|it| contents[it as usize] = 7);
    expect_contents(k, "writes at constants", array, |_| contents.clone());

    varying(k, elem, |index, at| {
        let mut own = 12.to(U32);
        k.store(array, index, own);
        for op in atomics::all().filter(|_| space != Space::Local) {
            let value = (0x155 + u32::from(op.value())).to(U32);
            let operands = [array, index, k.constant(own), k.constant(value)];
            let old = atomics::record(k, op, operands, Relaxed.at(Gpu));
            k.expect(op.name(), old, |t| within(at(t), LENGTH).map_or(0, |_| own.bits()));
            own = atomics::updated(op, [own, own, value]);
        }
        expect_contents(k, "each thread's write", array, |t| {
            let mut contents = contents.clone();
            let writers = (0..k.threads()).filter(|it| space != Space::Local || *it == t);
            for place in writers.filter_map(|it| within(at(it), LENGTH)) {
                contents[place as usize] = own.bits() as u32;
            }
            contents
        });
    });
}

fn slices(k: &Draft<'_>, elem: Elem, space: Space) {
    let array = k.holding(space, U32, 100..100 + LENGTH);
    let expect = |slice, bounds: &dyn Fn(u32) -> [i128; 2]| {
        let length = |[start, end]: [i128; 2]| match start.min(end) {
            ..0 => 0,
            _ => (end.min(LENGTH.into()) - start).max(0),
        };
        k.expect("a slice's length", k.len(slice), |t| length(bounds(t)));
        k.expect("its first item", k.load(slice, 0), |t| {
            if length(bounds(t)) > 0 { 100 + bounds(t)[0] } else { 0 }
        });
    };
    each_index(k, elem, |index, at| {
        expect(k.create_slice(array, index, 258), &|t| [at(t), 258]);
        expect(k.create_slice(array, 1, index), &|t| [1, at(t)]);
    });
    varying(k, elem, |index, at| {
        let next = |t: u32| at((t + 3) % k.threads());
        expect(k.create_slice(array, index, k.loaded(elem, next)), &|t| [at(t), next(t)]);
        let trusted = k.create_slice_unchecked(array, 2, index);
        k.expect("an unchecked slice's length", k.len(trusted), |t| at(t) - 2);
    });
    for is_constant in [true, false].into_iter().filter(|_| elem.is_signed()) {
        let start = k.constant_if(is_constant, elem, -2);
        let earlier = k.create_slice_unchecked(k.create_slice(array, 5, 9), start, 1);
        k.expect("from before its slice", k.load(earlier, ThreadPos), |t| {
            counted(t.into(), 103, 3)
        });
    }
}

/// Vectors, and an array short enough to be kept as one.
fn registers(k: &Draft<'_>, elem: Elem) {
    let (words, bytes) = (k.loaded(U32.x4(), |it| it % 4 + 1), k.loaded(Elem::U8.x16(), |_| 5));
    each_index(k, elem, |index, at| {
        k.expect("a component", k.extract(words, index), |t| counted(at(t), 1, 4));
        k.expect("an insertion", k.insert(bytes, index, 9), |it| {
            if at(it / 16) == (it % 16).into() { 9 } else { 5 }
        });
        let short = k.create_local_array(U32, 2);
        (0..2).for_each(|it| k.store(short, it, k.extract(words, it)));
        k.expect("an item", k.load(short, index), |t| counted(at(t), 1, 2));
        k.store(short, index, 9);
        k.expect("the last item", k.load(short, 1), |t| if at(t) == 1 { 9 } else { 2 });
    });
}

fn tensors(k: &Draft<'_>, elem: Elem) {
    let (shape, strides, dense) = ([2, 3, 8], [1, 2, 6], [24, 8, 1]);
    let tensor = k.bind(Array::input("tensor", U32, 100..148).tensor(&shape, &strides));
    let written = (0..48).map(|it| if places(elem).contains(&it) { 7 } else { 0 });
    let output = Array::input("output", U32, [0; 48]).becoming(written);
    let output = k.bind(output.tensor(&shape, &dense));
    let offset = |position: i128, counts: &dyn Fn(i128) -> bool| {
        let term = |it: usize| {
            position / i128::from(dense[it]) % i128::from(shape[it]) * i128::from(strides[it])
        };
        match (0..=highest(k.index_type())).contains(&position) {
            true => (0..3).filter(|it| counts(*it as i128)).map(term).sum(),
            false => highest(k.index_type()),
        }
    };
    let find = |position: Variable, start: Variable, end: Variable| {
        k.apply(Op::IndexOffset, &[tensor, position, start, end, output].map(Into::into))
    };
    let [zero, three, last] = [0, 3, 47].map(|it| k.constant(it.to(U32)));
    let read = |index: Variable, strategy| {
        let operands = [tensor, index, output].map(Into::into);
        let read = k.operation(Op::ReadArray, &operands, Some(U32.into()));
        k.register(read.with_reading_strategy(strategy))
    };
    each_index(k, elem, |index, at| {
        k.expect("an offset", find(index, zero, three), |t| offset(at(t), &|_| true));
        k.block(|| {
            let plain = read(index, ReadingStrategy::Plain);
            k.expect("a plain read", plain, |t| counted(at(t), 100, 48));
        });
    });
    k.expect("a size at a constant", k.shape(tensor, 1.to(elem)), |_| shape[1]);
    varying(k, elem, |index, at| {
        // Only the plain convention says what lies past the rank.
        if k.options().convention == Convention::Plain {
            let pick = |all: [u32; 3], t| within(at(t), 3).map_or(0, |it| all[it as usize]);
            k.expect("a size", k.shape(tensor, index), |t| pick(shape, t));
            k.expect("a stride", k.stride(tensor, index), |t| pick(strides, t));
            let is_before = |dimension, t| at(t) < 0 || dimension < at(t);
            let (from, up_to) = (find(last, index, three), find(last, zero, index));
            k.expect("from a dimension", from, |t| offset(47, &|it| !is_before(it, t)));
            k.expect("up to a dimension", up_to, |t| offset(47, &|it| is_before(it, t)));
        }
        k.block(|| {
            let strided = read(index, ReadingStrategy::OutputLayout);
            k.expect("a strided read", strided, |t| counted(offset(at(t), &|_| true), 100, 48));
            k.write_global(7.to(U32), output, index);
        });
        k.early_return(tensor, index);
        k.expect("after an early return", ThreadPos, |t| within(at(t), 48).map(|_| t));
    });
}

fn shuffles(k: &Draft<'_>, lanes: u32) {
    let (own, size) = (k.loaded(U32, |t| t), i128::from(lanes));
    for op in [Op::Shuffle, Op::ShuffleXor, Op::ShuffleUp, Op::ShuffleDown] {
        let shuffle = |amount: Variable, at: Place<'_>| {
            k.expect(op.name(), k.apply(op, &[own.into(), amount.into()]), |t| {
                let lane = i128::from(t % lanes);
                let source = match op {
                    Op::Shuffle => at(t).rem_euclid(size),
                    Op::ShuffleXor => (lane ^ at(t)).rem_euclid(size),
                    _ if at(t) < 0 => lane,
                    Op::ShuffleUp => lane - at(t),
                    _ => lane + at(t),
                };
                within(source, lanes).map_or(t, |it| t - t % lanes + it)
            });
        };
        for elem in integers() {
            varying(k, elem, shuffle);
            for edge in [lowest(elem) + 1, highest(elem) / 2 + 2] {
                shuffle(k.constant(edge.to(elem)), &|_| edge);
            }
        }
    }
}

fn fragments(k: &Draft<'_>, lanes: u32) {
    let length = 256 / lanes;
    let fragment = k.create_matrix(Matrix::new(MatrixRole::Accumulator, [16; 3], F32, RowMajor));
    for elem in integers() {
        varying(k, elem, |index, at| {
            (0..length).for_each(|it| k.matrix_insert(fragment, it, it + 1));
            k.expect("an element", k.matrix_extract(fragment, index), |t| {
                counted(at(t), 1, length)
            });
            let word = k.loaded(U32, |t| within(at(t), length).unwrap_or(length));
            for op in [Op::MatrixRow, Op::MatrixColumn] {
                let [a, b] = [index, word].map(|it| k.apply(op, &[fragment.into(), it.into()]));
                k.expect(&format!("whether `{op}` is as with a u32"), k.eq(a, b), |_| true);
            }
            k.matrix_insert(fragment, index, 99);
            for it in [0, 1, length - 1] {
                k.expect("after an insertion", k.matrix_extract(fragment, it), |t| {
                    if at(t) == it.into() { 99 } else { it + 1 }
                });
            }
        });
    }
}

fn copies(k: &Draft<'_>) {
    let (global, shared) = (k.input(U32, 100..100 + LENGTH), k.create_shared(U32, 64));
    for elem in integers() {
        varying(k, elem, |index, at| {
            k.copy_async(shared, k.loaded(elem, |t| t), global, index, Bounds::Default);
            k.commit_copies();
            k.wait_copies(0);
            k.expect("the copy", k.load(shared, ThreadPos), |t| counted(at(t), 100, LENGTH));
        });
    }
}

/// Each row holds one number. Lane `l` has a pair from row `l / 4` of each tile.
fn tiles(k: &Draft<'_>) {
    for elem in integers() {
        let rows = k.holding(Space::Shared, F16.x8(), (0..8 * LENGTH).map(|it| 100 + it / 8));
        varying(k, elem, |index, at| {
            let source = |it: u32| it / 8 / 32 * 32 + it % 8 / 2 * 8 + it / 8 % 32 / 4;
            let tiles = k.load_tiles(rows, index, RowMajor);
            k.expect("tiles", tiles, |it| counted(at(source(it)), 100, LENGTH));
            k.barrier();
            k.store_tiles(rows, index, k.neg(tiles), RowMajor);
            k.barrier();
            for first in [0, LENGTH - 64] {
                k.expect("a row", k.load(rows, k.add(ThreadPos, first)), |it| {
                    let row = i128::from(first + it / 8);
                    if places(elem).contains(&row) { -100 - row } else { 100 + row }
                });
            }
        });
    }
}
