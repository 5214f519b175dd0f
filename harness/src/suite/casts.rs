//! Every conversion between two types, on the values where it rounds, saturates or wraps.

use super::Test;
use super::kit::number::{self, Number, precision};
use super::kit::{Answer, Draft, items, samples};
use fastrand::Rng;
use scopegen::ir::{Constant, Elem, Op};

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for &from in Elem::ALL {
        for &to in Elem::ALL {
            tests.push(
                Test::new(format!("cast::{from}::{to}"), move |k| cast(k, from, to)).blocks(2, 256),
            );
        }
    }
    for from in Op::Bitcast.signature().types.iter() {
        tests.push(Test::new(format!("bitcast::{from}"), move |k| bitcast(k, from)));
    }
    tests
}

fn cast(k: &Draft<'_>, from: Elem, to: Elem) {
    let rng = &mut Rng::with_seed(from.value().into());
    let mut values = samples::edges(from);
    values.extend(boundaries(from, to, rng).into_iter().flat_map(samples::neighbours));
    let chosen = values.len();
    values.resize_with(k.threads() as usize, || samples::random(from, rng));

    let converted = k.convert(Op::Cast, &k.unknown(from, &values), to);
    k.check_with_uses(&converted);
    // A pair of casts cancels only if the first loses nothing.
    for &next in Elem::ALL {
        k.check(&k.convert(Op::Cast, &converted, next));
    }
    k.first_threads(1, || {
        for value in &values[..chosen + 8] {
            k.check_widened(&k.convert(Op::Cast, &k.known(*value), to));
        }
    });
    k.first_threads(32, || {
        for item in &items(from)[1..] {
            k.check(&k.convert(Op::Cast, &k.unknown(*item, &values), to));
        }
        k.check(&k.compute_into(k.create_local(to.x2()), Op::Cast, &[k.unknown(from, &values)]));
    });
}

/// The values of `from` at which the result changes its course: the ends of an integer's range, and
/// the ties between two floats, which a conversion in two steps gets wrong from either side.
fn boundaries(from: Elem, to: Elem, rng: &mut Rng) -> Vec<Constant> {
    if from == Elem::Bool || to == Elem::Bool {
        return Vec::new();
    }
    if to.is_integer() {
        let (lowest, highest) = (number::lowest(to), number::highest(to));
        let ends =
            [lowest - 1, lowest, highest / 2 + 1, highest, highest + 1].map(|it| it.to(from));
        return ends.into_iter().chain([-1.5, -1.0, 1.5, 2.5].map(|it| it.to(from))).collect();
    }
    let tie_above = |value: f64| value + (number::ulp(to, value) / 2.0).copysign(value);
    let floats = samples::edges(to).into_iter().map(number::float).filter(|it| it.is_finite());
    let mut ties: Vec<_> = floats.map(|value| tie_above(value).to(from)).collect();
    if from.is_integer() {
        let digits = precision(to) as u32;
        ties.retain(|tie| number::integer(*tie).abs() >> digits != 0);
        for length in (digits + 1..=from.bits()).rev().step_by(2) {
            let odd = i128::from(rng.u64(1 << digits..2 << digits) | 1) << (length - digits - 1);
            ties.push(if from.is_signed() && rng.bool() { -odd } else { odd }.to(from));
        }
    }
    ties
}

fn bitcast(k: &Draft<'_>, from: Elem) {
    let values = samples::values(from, 512, &mut Rng::with_seed(0));
    let targets = Op::Bitcast.signature().types.iter().filter(|to| to.size() == from.size());
    for to in targets {
        for item in items(from) {
            let recast = k.convert(Op::Bitcast, &k.unknown(item, &values), to);
            let same_bits =
                |place: u32| Answer::Bits(Constant::from_bits(to, values[place as usize].bits()));
            k.expect(&format!("the bits of {item}"), recast.variable, same_bits);
            if item.width() == 1 {
                k.check_with_uses(&recast);
            }
        }
        k.first_threads(1, || {
            for value in &values[..32] {
                k.check_widened(&k.convert(Op::Bitcast, &k.known(*value), to));
            }
        });
    }
}
