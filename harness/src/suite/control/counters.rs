//! `for` in every integer type: up and down, at the ends of the range, and with no trips.

use crate::suite::Test;
use crate::suite::indices::integers;
use crate::suite::kit::Draft;
use crate::suite::kit::number::{Number, highest, lowest};
use scopegen::ir::Elem::{self, I64, U32, U64};
use scopegen::ir::{Op, Operand, Variable};

/// The start, the end and the step.
type Range = [i128; 3];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = named!("control::for", [literals]);
    for step in integers() {
        let counters =
            integers().filter(|it| *it == step || it.size() == step.size() && step.is_signed());
        for counter in counters {
            let name = format!("control::for::{counter}::by_{step}");
            tests.push(Test::new(format!("{name}::ranges"), move |k| each_range(k, counter, step)));
            tests.push(Test::new(format!("{name}::changed"), move |k| changed(k, counter, step)));
            if step.is_signed() {
                tests.push(Test::new(format!("{name}::turned"), move |k| turned(k, counter, step)));
            }
        }
    }
    tests
}

/// None makes more than 40 trips.
fn ranges(counter: Elem, step: Elem) -> Vec<Range> {
    let (low, high) = (lowest(counter), highest(counter));
    let (middle, carry, quarter) =
        ((low + high + 1) / 2, 1 << (counter.bits() / 2), (high - low) / 4);
    let upward = [
        [0, 5, 1],
        [0, 5, 2],
        [3, 3, 1],
        [5, 0, 1],
        [0, 37, 1],
        [high - 3, high, 1],
        [high - 3, high, 2],
        [high - 37, high, 3],
        [low, low + 3, 2],
        [low, low, 1],
        [high, low, 1],
        [middle - 2, middle + 2, 1],
        [carry - 2, carry + 2, 1],
        [low, high, quarter],
        [low, high, highest(step)],
        [high - 1, high, highest(step)],
        [low + 1, high, middle - low],
    ];
    let downward = upward.map(|[start, end, step]| [end, start, -step]);
    let fits = |range: &Range| (lowest(step)..=highest(step)).contains(&range[2]);
    upward.into_iter().chain(downward).filter(fits).collect()
}

fn hashed(hash: u64, value: i128) -> u64 {
    hash.wrapping_mul(31).wrapping_add(value as u64)
}

/// A hash of the counter on each trip and after the last. `body` may change the loop, or leave it.
fn follow(
    elem: Elem,
    hash: u64,
    mut range: Range,
    mut body: impl FnMut(&mut Range) -> bool,
) -> u64 {
    let mut hash = hash;
    while if range[2] < 0 { range[0] > range[1] } else { range[0] < range[1] } {
        hash = hashed(hash, range[0]);
        if !body(&mut range) {
            break;
        }
        range[0] = (range[0] + range[2]).clamp(lowest(elem), highest(elem));
    }
    hashed(hash, range[0])
}

/// Records what [`follow`] works out.
fn count(k: &Draft<'_>, hash: Variable, range: [Variable; 3], body: impl FnOnce(Variable)) {
    let counter = k.copy(range[0]);
    let include = || k.assign(hash, k.fma(hash, 31, k.cast(counter, U64)));
    k.apply_to(counter, Op::For, &range.map(Operand::from));
    include();
    body(counter);
    k.apply(Op::End, &[]);
    include();
}

fn each_range(k: &Draft<'_>, counter: Elem, step: Elem) {
    let (all, types) = (ranges(counter, step), [counter, counter, step]);
    // The threads share out the ranges, which agree in what is constant.
    let check = |ranges: &[Range], constants: [bool; 3]| {
        let (hash, own) = (k.create_with_value(1, U64), |t: u32| ranges[t as usize % ranges.len()]);
        let operands = [0, 1, 2].map(|it| match constants[it] {
            true => k.constant(ranges[0][it].to(types[it])),
            false => k.loaded(types[it], |t| own(t)[it]),
        });
        count(k, hash, operands, |_| ());
        let what = format!("ranges from {:?}, constant in {constants:?}", ranges[0]);
        k.expect(&what, hash, |t| follow(counter, 1, own(t), |_| true));
    };
    check(&all, [false; 3]);
    for (number, range) in all.iter().enumerate() {
        check(&[*range], [true; 3]);
        check(&[*range], [number % 2 == 0, number % 2 == 1, number % 3 != 0]);
        if all[..number].iter().all(|it| it[2] != range[2]) {
            let alike: Vec<_> = all.iter().copied().filter(|it| it[2] == range[2]).collect();
            check(&alike, [false, false, true]);
        }
    }

    let inputs = [0, 1, 2].map(|it| k.input(types[it], all.iter().map(|range| range[it])));
    let hash = k.zero(U64);
    k.for_range(0, k.len(inputs[0]), |i| count(k, hash, inputs.map(|it| k.load(it, i)), |_| ()));
    k.expect("every range, in all threads together", hash, |_| {
        all.iter().fold(0, |hash, range| follow(counter, hash, *range, |_| true))
    });
}

/// On its second trip the body assigns the counter, the end or the step. On its ninth it leaves.
fn changed(k: &Draft<'_>, counter: Elem, step: Elem) {
    let (all, types) = (ranges(counter, step), [counter, counter, step]);
    let own = |t: u32| all[t as usize % all.len()];
    for which in 0..3 {
        let new =
            |t: u32| if which == 2 && t.is_multiple_of(5) { 0 } else { own(t * 7 + 3)[which] };
        let (hash, trips) = (k.create_with_value(1, U64), k.zero(U32));
        let range = [0, 1, 2].map(|it| k.loaded(types[it], |t| own(t)[it]));
        count(k, hash, range, |counter| {
            k.assign(trips, k.add(trips, 1));
            k.if_then(k.eq(trips, 2), || {
                k.assign([counter, range[1], range[2]][which], k.loaded(types[which], new));
                k.continue_loop();
            });
            k.break_if(k.ge(trips, 9));
        });
        k.expect(&format!("with a new {}", ["counter", "end", "step"][which]), hash, |t| {
            let mut trips = 0;
            follow(counter, 1, own(t), |range| {
                trips += 1;
                if trips == 2 {
                    range[which] = new(t);
                }
                trips < 9
            })
        });
    }
}

/// The body gives the step a constant that leads away from the end, and past the nearest end of the type.
fn turned(k: &Draft<'_>, counter: Elem, step: Elem) {
    let (low, high, types) = (lowest(counter), highest(counter), [counter, counter, step]);
    for (range, new) in [([low, low + 10, 1], -3), ([high, high - 10, -1], 3)] {
        let (hash, trips) = (k.create_with_value(1, U64), k.zero(U32));
        let [start, end, first] = [0, 1, 2].map(|it| k.constant(range[it].to(types[it])));
        let variable = k.copy(first);
        count(k, hash, [start, end, variable], |_| {
            k.assign(variable, k.constant(new.to(step)));
            k.assign(trips, k.add(trips, 1));
            k.break_if(k.ge(trips, 4));
        });
        k.expect(&format!("{range:?}, and then by {new}"), hash, |_| {
            let mut trips = 0;
            follow(counter, 1, range, |range| {
                (range[2], trips) = (new, trips + 1);
                trips < 4
            })
        });
    }
}

/// The counter's type shows in where it wraps when 4 is taken from it.
fn literals(k: &Draft<'_>) {
    let check = |what, [start, end, step]: [Operand; 3], expected: i64| {
        let sum = k.zero(I64);
        k.for_step(start, end, step, |i| k.assign(sum, k.add(sum, k.cast(k.sub(i, 4), I64))));
        k.expect(what, sum, |_| expected);
    };
    check("u32 by default", [3, 5, 1].map(Operand::from), u32::MAX.into());
    check("i32 from a negative start", [-1, 1, 1].map(Operand::from), -9);
    check("i32 from a negative step", [4, 2, -1].map(Operand::from), -1);
    check("a bound's type", [4.into(), k.loaded(Elem::U8, |_| 2).into(), (-1).into()], 255);
    check("the step's type", [3.into(), 5.into(), k.loaded(Elem::U16, |_| 1).into()], 65535);
}
