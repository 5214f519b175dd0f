//! Vectors of every type and width: their components, and their way through each kind of memory.

use super::Test;
use super::kit::{Answer, Draft, Number, Space, reference, samples};
use fastrand::Rng;
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::{Constant, Elem, Item, Op, Variable};

pub(super) fn tests() -> Vec<Test> {
    let elems = || Elem::ALL.iter().copied();
    let mut tests = Test::for_each("vectors::components", elems(), |k, elem| {
        elem.items().for_each(|item| components(k, item));
    });
    for space in Space::ALL {
        tests.extend(Test::for_each(&format!("vectors::{space}"), elems(), move |k, elem| {
            elem.items().for_each(|item| through_memory(k, space, item));
        }));
    }
    tests.extend(Test::for_each("vectors::sums", Op::Sum.signature().types.iter(), |k, elem| {
        elem.items().for_each(|item| sums(k, item));
    }));
    tests
}

/// A loaded vector, and what it holds given a thread and a component. Past its width that is zero.
fn vector(
    k: &Draft<'_>,
    item: Item,
    seed: u64,
) -> (Variable, impl Fn(u32, u32) -> Constant + use<>) {
    let width = u32::from(item.width());
    let values = samples::values(item.elem(), k.threads() * width, &mut Rng::with_seed(seed));
    let variable = k.loaded(item, |place| values[place as usize]);
    let value = move |thread: u32, component: u32| match component < width {
        true => values[(thread * width + component) as usize],
        false => 0.to(item.elem()),
    };
    (variable, value)
}

fn components(k: &Draft<'_>, item: Item) {
    let width = u32::from(item.width());
    let ((source, value), (scalar, new)) = (vector(k, item, 0), vector(k, item.elem().into(), 1));
    let check = |component: Variable, component_of: &dyn Fn(u32) -> u32| {
        k.expect(&format!("extract from {item}"), k.extract(source, component), |t| {
            value(t, component_of(t))
        });
        let inserted = |place: u32| match (place / width, place % width) {
            (t, component) if component == component_of(t) => new(t, 0),
            (t, component) => value(t, component),
        };
        k.expect(&format!("insert into {item}"), k.insert(source, component, scalar), inserted);
    };
    for component in (0..=width).chain([u32::MAX]) {
        check(k.constant(component.to(Elem::U32)), &|_| component);
    }
    let any_component = |t: u32| if t < 48 { t % (width + 4).max(12) } else { 1 << (t - 32) };
    check(k.loaded(Elem::U32, any_component), &any_component);

    // The vector is both operand and result, and its components move in a loop.
    let reversed = k.create_local(item);
    k.for_range(0, width, |component| {
        let taken = k.extract(source, k.sub(width - 1, component));
        k.apply_to(reversed, Op::Insert, &[reversed.into(), component.into(), taken.into()]);
    });
    k.expect(&format!("{item} reversed"), reversed, |it| value(it / width, width - 1 - it % width));

    let ones = k.create_with_value(1, item);
    let picked = k.extract(k.insert(ones, 0, 0.to(item.elem())), k.and(AbsolutePos, 7));
    k.expect(&format!("a component of a constant {item}"), picked, |t| {
        (1..width).contains(&(t & 7))
    });
}

/// A float's rounding shows the order.
fn sums(k: &Draft<'_>, item: Item) {
    let (elem, width, rng) = (item.elem(), u32::from(item.width()), &mut Rng::with_seed(4));
    let [a, b] = [(); 2].map(|()| {
        let mut values = samples::values(elem, k.threads() * width, rng);
        if elem.is_float() {
            values[32 * width as usize..].fill_with(|| (4.0 * rng.f64() - 2.0).to(elem));
        }
        k.unknown(item, &values)
    });
    let compute = |op, operands: &[Constant]| reference::exact(op, operands, elem);
    let in_order = |first: &dyn Fn(u32) -> Constant, next: &dyn Fn(u32, Constant) -> Constant| {
        let chain =
            |start: u32| (start + 2..width).step_by(2).fold(first(start), |sum, at| next(at, sum));
        if width == 1 { first(0) } else { compute(Op::Add, &[chain(0), chain(1)]) }
    };
    k.expect(&format!("the sum of {item}"), k.sum(a.variable), |t| {
        in_order(&|at| a.value(t, at), &|at, sum| compute(Op::Add, &[sum, a.value(t, at)]))
    });
    for b in [b, a.clone(), k.known(3.to(elem))] {
        k.expect(&format!("a dot product of {item}"), k.dot(b.variable, a.variable), |t| {
            let product = |at| compute(Op::Mul, &[a.value(t, at), b.value(t, at)]);
            in_order(&product, &|at, sum| compute(Op::Fma, &[a.value(t, at), b.value(t, at), sum]))
        });
    }
    k.expect(&format!("the sum of a constant {item}"), k.sum(k.create_with_value(3, item)), |_| {
        3 * width
    });
}

/// Each thread writes two items and reads them back: its neighbour's, where threads share memory.
fn through_memory(k: &Draft<'_>, space: Space, item: Item) {
    let width = u32::from(item.width());
    // An array of odd size comes first, so that the next one has to be aligned.
    let padding = k.scratch(space, Elem::U8, 65);
    k.store(padding, AbsolutePos, 7);
    let (length, own, other, neighbour) = match space {
        Space::Local => (2, k.loaded(Elem::U32, |t| t % 2), k.and(AbsolutePos, 1), 0),
        _ => (128, k.mul(AbsolutePos, 2), k.mul(k.xor(AbsolutePos, 1), 2), 1),
    };
    let array = k.scratch(space, item, length);
    let ((whole, value), (scalar, filler)) = (vector(k, item, 2), vector(k, item.elem().into(), 3));
    k.store(array, own, whole);
    k.store(array, k.xor(own, 1), scalar);
    k.store(array, k.add(own, length), whole);
    k.barrier();

    let (read, label) =
        (k.load(array, other), |what: &str| format!("{what} {item} in {space} memory"));
    k.expect(&label("a whole"), read, |it| {
        Answer::Bits(value((it / width) ^ neighbour, it % width))
    });
    k.expect(&label("a broadcast"), k.load(array, k.xor(other, 1)), |it| {
        filler((it / width) ^ neighbour, 0)
    });
    k.expect(&label("past the last"), k.load(array, k.add(other, length)), |_| 0);
    // One component alone may get a narrower load, which must extend by the right sign.
    let last = k.extract(k.load_unchecked(array, other), width - 1);
    k.expect(&label("the last component of"), k.cast(last, Elem::F64), |t| {
        value(t ^ neighbour, width - 1)
    });
    k.expect(&label("the array before"), k.load(padding, AbsolutePos), |_| 7);
}
