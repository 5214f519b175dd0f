//! Every conversion between two types, on the values where it rounds, saturates or wraps.

use super::Test;
use super::kit::number::{self, Number, precision};
use super::kit::{Answer, Draft, samples};
use crate::launch::from_image;
use fastrand::Rng;
use scopegen::ir::{Constant, Elem, Item, Op};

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
        tests.push(
            Test::new(format!("bitcast::shapes::{from}"), move |k| reshape(k, from)).blocks(1, 32),
        );
    }
    for fp8 in Elem::ALL.iter().copied().filter(|it| it.is_fp8()) {
        for (from, to, blocks) in [(Elem::F16, fp8, 256), (fp8, Elem::F16, 1), (fp8, Elem::F32, 1)]
        {
            let name = format!("cast::every::{from}::{to}");
            tests.push(Test::new(name, move |k| cast_every_value(k, from, to)).blocks(blocks, 256));
        }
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
        for item in from.items().skip(1).filter(|it| Item::new(to, it.width()).is_some()) {
            k.check(&k.convert(Op::Cast, &k.unknown(item, &values), to));
        }
        k.check(&k.compute_into(k.create_local(to.x2()), Op::Cast, &[k.unknown(from, &values)]));
    });
}

/// Alone, and in vectors, whose components a chip may convert two at a time.
fn cast_every_value(k: &Draft<'_>, from: Elem, to: Elem) {
    let mut values: Vec<_> =
        (0..k.threads()).map(|bits| Constant::from_bits(from, bits.into())).collect();
    Rng::with_seed(0).shuffle(&mut values);
    k.check(&k.convert(Op::Cast, &k.unknown(from, &values), to));
    k.first_threads(k.threads() / 4, || {
        k.check(&k.convert(Op::Cast, &k.unknown(from.x4(), &values), to))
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
    let values = samples::values(from, 2048, &mut Rng::with_seed(0));
    let targets = Op::Bitcast.signature().types.iter().filter(|to| to.size() == from.size());
    for to in targets {
        for item in from.items() {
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

/// To each type of the same size and another width.
fn reshape(k: &Draft<'_>, from: Elem) {
    let rng = &mut Rng::with_seed(from.value().into());
    for item in from.items() {
        let count = k.threads() * u32::from(item.width());
        let values: Vec<_> = (0..count).map(|_| samples::any_bits(from, rng)).collect();
        let image = |it: &Constant| it.bits().to_le_bytes().into_iter().take(from.size() as usize);
        let bytes: Vec<_> = values.iter().flat_map(image).collect();
        let loaded = k.unknown(item, &values).variable;
        // Put together anew, its components no longer follow each other in a register.
        let last = u32::from(item.width()) - 1;
        let rebuilt =
            k.insert(loaded, last, k.loaded(from, |t| values[(t * (last + 1) + last) as usize]));
        let targets = Op::Bitcast.signature().types.iter().flat_map(Elem::items);
        for to in targets.filter(|to| to.size() == item.size() && to.width() != item.width()) {
            let (elem, label) = (to.elem(), format!("the bits of {item} as {to}"));
            let pieces: Vec<_> = bytes.chunks(elem.size() as usize).map(from_image).collect();
            let piece = |place: u32| Constant::from_bits(elem, pieces[place as usize]);
            for source in [loaded, rebuilt] {
                k.expect(&label, k.bitcast(source, elem), |place| Answer::Bits(piece(place)));
            }
            if elem.is_integer() && to.width() <= 4 {
                k.expect(
                    &format!("{label}, widened"),
                    k.cast(k.bitcast(loaded, elem), Elem::I64),
                    piece,
                );
            }
            if item.width() == 1 {
                let expected = |place| Answer::Bits(piece(place % u32::from(to.width())));
                k.expect(&format!("{label}, constant"), k.bitcast(values[0], elem), expected);
            }
        }
    }
}
