//! Integer arithmetic.
//!
//! An inverted operand also adds one, which negates it, unless the instruction takes a carry.

use super::fields::{Fields, Kind, WORD, holds};
use crate::sm90::inst::{Action, Compute, Port, Predicate, Source};
use crate::sm90::lanewise::{Lane, Outcome, everywhere, number, of_product, upward, with_rule};
use crate::value::{Word, ones};

const TERM: Kind = Kind::Integer(1);
const NONE: Source = Source::ZERO;
const TRUE: Predicate = Predicate::TRUE;

/// What the inverted operands at these ports add.
fn negations(f: &mut Fields, ports: &[Port], takes_carry: bool) -> u64 {
    if ports.starts_with(&[Port::A, Port::B]) && f.is_inverted(Port::A) && f.is_inverted(Port::B) {
        f.refuse("negates both A and B, which the hardware cannot");
    }
    ports.iter().filter(|port| !takes_carry && f.is_inverted(**port)).count() as u64
}

fn sum_rule(_: Lane, poison: Lane) -> Outcome {
    (upward(poison.a | poison.b | poison.c | u64::from(poison.p | poison.q)), [true; 2])
}

pub(super) fn add(f: &mut Fields) -> Action {
    let sources = [f.a(WORD), f.b(TERM), NONE];
    let extra = negations(f, &[Port::B], false);
    f.compute(1, sources, with_rule(move |it| (it.a + it.b + extra, [false; 2]), sum_rule)).into()
}

/// The two flags add up to the carry.
pub(super) fn add_three(f: &mut Fields) -> Action {
    let (takes_carry, sources) = (f.flag(74), [f.a(TERM), f.b(TERM), f.c(TERM)]);
    let extra = negations(f, &[Port::A, Port::B, Port::C], takes_carry);
    let function = move |it: Lane| {
        let sum = it.a + it.b + it.c + extra + u64::from(it.p) + u64::from(it.q);
        (sum, [sum >> 32 > 0, sum >> 32 > 1])
    };
    Compute {
        flags: [87, 77].map(|first| f.carry(first, takes_carry)),
        flag_results: [81, 84].map(|first| f.predicate_result(first)),
        ..f.compute(1, sources, with_rule(function, sum_rule))
    }
    .into()
}

/// B plus a word of C and A, shifted left as one number.
pub(super) fn shift_add(f: &mut Fields) -> Action {
    let (is_high, takes_carry, count) = (f.flag(80), f.flag(74), f.take(75, 5));
    let (extends, flip) = (is_high && f.flag(73), if f.flag(72) { ones(32) } else { 0 });
    let high = if is_high && !extends {
        f.c(WORD)
    } else {
        f.expect(64, 8, if f.is_uniform { 63 } else { 255 });
        NONE
    };
    if f.form() == 2 && (!is_high || extends) {
        f.refuse("has an immediate that it does not use");
    }
    let sources = [f.a(WORD), f.b(if f.form() == 2 { WORD } else { TERM }), high];
    let ports = if f.form() == 2 { &[Port::A][..] } else { &[Port::A, Port::B] };
    let extra = negations(f, ports, takes_carry);
    let shifted = move |it: Lane| {
        let both = if extends { it.a as i32 as u64 } else { it.c << 32 | it.a };
        both << count >> if is_high { 32 } else { 0 } & ones(32)
    };
    let function = move |it: Lane| {
        let sum = (shifted(it) ^ flip) + it.b + extra + u64::from(it.p);
        (sum, [sum >> 32 > 0, false])
    };
    let rule = move |it, poison: Lane| sum_rule(it, Lane { a: shifted(poison), c: 0, ..poison });
    Compute {
        flags: [f.carry(87, takes_carry), TRUE],
        flag_results: [f.predicate_result(81), TRUE],
        ..f.compute(1, sources, with_rule(function, rule))
    }
    .into()
}

/// The poison in the whole of A times B plus C.
fn product_poison(it: Lane, poison: Lane) -> u64 {
    let [a, b] =
        [(it.a, poison.a), (it.b, poison.b)].map(|(bits, undefined)| Word { bits, undefined });
    upward(of_product(a, b) | poison.c | u64::from(poison.p))
}

pub(super) fn multiply_add(f: &mut Fields) -> Action {
    // The sign makes no difference to the low word.
    f.flag(73);
    f.expect(81, 3, 7);
    let (takes_carry, sources) = (f.flag(74), [f.a(WORD), f.b(WORD), f.c(TERM)]);
    let extra = negations(f, &[Port::C], takes_carry);
    let function = move |it: Lane| {
        (
            (it.a as u32).wrapping_mul(it.b as u32) as u64 + it.c + extra + u64::from(it.p),
            [false; 2],
        )
    };
    let operation = with_rule(function, |it, poison| (product_poison(it, poison), [true; 2]));
    Compute { flags: [f.carry(87, takes_carry), TRUE], ..f.compute(1, sources, operation) }.into()
}

/// The highest `words` of a sum of 64 bits, and its carry.
pub(super) fn multiply_wide(f: &mut Fields, words: u8) -> Action {
    let (is_signed, takes_carry) = (f.flag(73), f.flag(74));
    let sources = [f.a(WORD), f.b(WORD), f.c(Kind::Integer(2))];
    let (extra, dropped) = (negations(f, &[Port::C], takes_carry), 64 - 32 * words);
    let function = move |it: Lane| {
        let widen = |word: u64| if is_signed { word as i32 as u64 } else { word };
        let (sum, first) = widen(it.a).wrapping_mul(widen(it.b)).overflowing_add(it.c);
        let (sum, second) = sum.overflowing_add(extra + u64::from(it.p));
        (sum >> dropped, [first | second, false])
    };
    let rule = move |it, poison| (product_poison(it, poison) >> dropped, [true; 2]);
    let compute = f.compute(words, sources, with_rule(function, rule));
    if let Some(highest) = f.touches.last_mut().filter(|touch| touch.port == Port::Result) {
        highest.is_high = true;
    }
    let flags = [f.carry(87, takes_carry), TRUE];
    Compute { flags, flag_results: [f.predicate_result(81), TRUE], ..compute }.into()
}

/// C plus the products of the four bytes of A with those of B.
pub(super) fn dot_product(f: &mut Fields) -> Action {
    let (are_signed, sources) = ([f.flag(73), f.flag(74)], [f.a(WORD), f.b(WORD), f.c(WORD)]);
    let function = move |it: Lane| {
        let [a, b] = [(it.a, are_signed[0]), (it.b, are_signed[1])].map(|(word, is_signed)| {
            (word as u32)
                .to_le_bytes()
                .map(|byte| if is_signed { byte.cast_signed() as u64 } else { byte.into() })
        });
        a.into_iter().zip(b).fold(it.c, |sum, (x, y)| sum.wrapping_add(x.wrapping_mul(y)))
    };
    f.compute(1, sources, number(function)).into()
}

pub(super) fn absolute(f: &mut Fields) -> Action {
    let source = f.b(WORD);
    f.compute(1, [source, NONE, NONE], number(|it| (it.a as i32).unsigned_abs().into())).into()
}

/// The bit to invert so that words compare as unsigned ones do, by the flag at `bit`.
fn bias(f: &mut Fields, bit: u32) -> u32 {
    f.take(bit, 1) << 31
}

/// With `.EX` these are high words, and a predicate gives the low words' result for when they are equal.
pub(super) fn compare(f: &mut Fields) -> Action {
    let (is_extended, bias, cases) = (f.flag(72), bias(f, 73), f.take(76, 3));
    let (sources, low) = ([f.a(WORD), f.b(WORD)], f.predicate(68));
    if !is_extended && low != TRUE {
        f.refuse("has a predicate that it does not use");
    }
    let function = move |it: Lane| {
        let (a, b) = (it.a as u32 ^ bias, it.b as u32 ^ bias);
        let result = match cases {
            2 if is_extended => a == b && it.p,
            5 if is_extended => a != b || it.p,
            1..7 if is_extended && a == b => it.p,
            _ => holds(cases, a, b),
        };
        (0, [result, !result])
    };
    Compute { flags: [low, TRUE], ..f.comparison(sources, 74, with_rule(function, everywhere)) }
        .into()
}

/// The least of two words that `pair` gives if the predicate is true, and else the greatest.
fn choose_extreme(
    f: &mut Fields,
    sources: [Source; 3],
    pair: impl Fn(Lane, &dyn Fn(u64, u64) -> u64) -> [u64; 2] + Send + Sync + 'static,
) -> Action {
    let bias = bias(f, 72);
    let function = move |it: Lane| {
        let pick = |a: u64, b: u64| if (a as u32 ^ bias < b as u32 ^ bias) == it.p { a } else { b };
        let [a, b] = pair(it, &pick);
        pick(a, b)
    };
    Compute { flags: [f.predicate(87), TRUE], ..f.compute(1, sources, number(function)) }.into()
}

pub(super) fn extreme(f: &mut Fields) -> Action {
    f.expect(81, 6, 63);
    let sources = [f.a(WORD), f.b(WORD), NONE];
    choose_extreme(f, sources, |it, _| [it.a, it.b])
}

pub(super) fn extreme_of_three(f: &mut Fields) -> Action {
    let sources = [f.a(WORD), f.b(WORD), f.c(WORD)];
    choose_extreme(f, sources, |it, pick| [pick(it.a, it.b), it.c])
}

pub(super) fn extreme_of_sum(f: &mut Fields) -> Action {
    let sources = [f.a(WORD), f.b(TERM), f.c(WORD)];
    let extra = negations(f, &[Port::B], false);
    choose_extreme(f, sources, move |it, _| [it.a + it.b + extra, it.c])
}
