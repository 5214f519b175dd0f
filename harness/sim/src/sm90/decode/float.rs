//! Arithmetic in `f32` and `f64`.

use super::fields::{F32, Fields, Kind, holds};
use crate::approximate::{self, flushing, turns};
use crate::float::{Format, Rounding};
use crate::sm90::inst::{Action, Compute, Port, Predicate, Source};
use crate::sm90::lanewise::{Lane, everywhere, number, test, with_rule};

const F64: Kind = Kind::Float(Format::F64);
const NONE: Source = Source::ZERO;

/// How a result is made to fit its format.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mode {
    pub(super) format: Format,
    pub(super) rounding: Rounding,
    /// Whether subnormals count as zero, in and out.
    pub(super) flushes: bool,
    /// Whether results are kept within 0 and 1.
    pub(super) saturates: bool,
}

impl Mode {
    pub(super) const fn plain(format: Format) -> Self {
        Self { format, rounding: Rounding::Nearest, flushes: false, saturates: false }
    }

    fn single(f: &mut Fields) -> Self {
        Self {
            format: Format::F32,
            saturates: f.flag(77),
            rounding: f.rounding(78),
            flushes: f.flag(80),
        }
    }

    fn double(f: &mut Fields) -> Self {
        Self { rounding: f.rounding(78), ..Self::plain(Format::F64) }
    }

    #[inline]
    pub(super) fn value(self, bits: u64) -> f64 {
        self.format.value(if self.flushes { self.format.flushed(bits) } else { bits })
    }

    pub(super) fn finish(self, bits: u64) -> u64 {
        match self.format.value(bits) {
            value if self.saturates && value > 1.0 => self.format.round(1.0, self.rounding),
            value if self.saturates && (value <= 0.0 || value.is_nan()) => 0,
            _ if self.flushes => self.format.flushed(bits),
            _ => bits,
        }
    }

    pub(super) fn apply(self, sum: Sum, it: Lane) -> u64 {
        let (Self { format, rounding, .. }, [a, b, c]) =
            (self, [it.a, it.b, it.c].map(|it| self.value(it)));
        self.finish(match sum {
            Sum::Add => format.multiply_add(a, 1.0, c, rounding),
            Sum::Multiply => format.multiply(a, b, rounding),
            Sum::Fused => format.multiply_add(a, b, c, rounding),
        })
    }

    /// The least of A and B if `p` is set, and else the greatest. A number beats a NaN, and −0 is below +0.
    pub(super) fn extreme(self, it: Lane, keeps_nan: bool) -> u64 {
        let [a, b] = [it.a, it.b].map(|bits| self.value(bits));
        let chosen = match (a.is_nan(), b.is_nan()) {
            (false, false) if a.total_cmp(&b).is_lt() == it.p => a,
            (false, false) => b,
            _ if keeps_nan => f64::NAN,
            (true, _) => b,
            (_, true) => a,
        };
        self.format.round(chosen, self.rounding)
    }
}

/// The parts of A times B plus C that an instruction has.
#[derive(Clone, Copy)]
pub(super) enum Sum {
    Add,
    Multiply,
    Fused,
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn bits_of(value: f32) -> u64 {
    if value.is_nan() { 0x7fff_ffff } else { value.to_bits().into() }
}

/// `host` is the same in the plain mode, and quicker.
fn arithmetic(
    f: &mut Fields,
    mode: Mode,
    (sum, sources): (Sum, [Source; 3]),
    host: impl Fn(Lane) -> u64 + Send + Sync + 'static,
) -> Action {
    let is_plain = mode == Mode::plain(mode.format);
    let operation = if is_plain { number(host) } else { number(move |it| mode.apply(sum, it)) };
    f.compute(Kind::Float(mode.format).words(), sources, operation).into()
}

pub(super) fn add(f: &mut Fields) -> Action {
    let (mode, sources) = (Mode::single(f), [f.a(F32), NONE, f.second(F32, Port::C)]);
    arithmetic(f, mode, (Sum::Add, sources), |it| bits_of(single(it.a) + single(it.c)))
}

pub(super) fn multiply(f: &mut Fields) -> Action {
    // No scaling of the result.
    f.expect(84, 3, 4);
    let (mode, sources) = (Mode::single(f), [f.a(F32), f.b(F32), NONE]);
    arithmetic(f, mode, (Sum::Multiply, sources), |it| bits_of(single(it.a) * single(it.b)))
}

pub(super) fn multiply_add(f: &mut Fields) -> Action {
    let (mode, sources) = (Mode::single(f), [f.a(F32), f.b(F32), f.c(F32)]);
    let host = |it: Lane| bits_of(single(it.a).mul_add(single(it.b), single(it.c)));
    arithmetic(f, mode, (Sum::Fused, sources), host)
}

pub(super) fn add_double(f: &mut Fields) -> Action {
    let (mode, sources) = (Mode::double(f), [f.a(F64), NONE, f.c(F64)]);
    let host = |it: Lane| (f64::from_bits(it.a) + f64::from_bits(it.c)).to_bits();
    arithmetic(f, mode, (Sum::Add, sources), host)
}

pub(super) fn multiply_double(f: &mut Fields) -> Action {
    let (mode, sources) = (Mode::double(f), [f.a(F64), f.b(F64), NONE]);
    let host = |it: Lane| (f64::from_bits(it.a) * f64::from_bits(it.b)).to_bits();
    arithmetic(f, mode, (Sum::Multiply, sources), host)
}

pub(super) fn multiply_add_double(f: &mut Fields) -> Action {
    let (mode, sources) = (Mode::double(f), [f.a(F64), f.b(F64), f.c(F64)]);
    let host = |it: Lane| {
        f64::from_bits(it.a).mul_add(f64::from_bits(it.b), f64::from_bits(it.c)).to_bits()
    };
    arithmetic(f, mode, (Sum::Fused, sources), host)
}

/// The mode of instructions that do not round.
fn exact_single(f: &mut Fields) -> Mode {
    Mode { flushes: f.flag(80), ..Mode::plain(Format::F32) }
}

pub(super) fn extreme(f: &mut Fields) -> Action {
    let (mode, keeps_nan, sources) = (exact_single(f), f.flag(81), [f.a(F32), f.b(F32), NONE]);
    let operation = number(move |it| mode.extreme(it, keeps_nan));
    Compute { flags: [f.predicate(87), Predicate::TRUE], ..f.compute(1, sources, operation) }.into()
}

pub(super) fn compare(f: &mut Fields) -> Action {
    let (mode, cases, sources) = (exact_single(f), f.take(76, 4), [f.a(F32), f.b(F32)]);
    f.comparison(sources, 74, test(move |it| holds(cases, mode.value(it.a), mode.value(it.b))))
        .into()
}

/// Gives 1.0 or 0.0.
pub(super) fn compare_to_number(f: &mut Fields) -> Action {
    f.expect(87, 4, 7);
    let (mode, cases, sources) = (exact_single(f), f.take(76, 4), [f.a(F32), f.b(F32), NONE]);
    let function = move |it: Lane| bits_of(holds(cases, mode.value(it.a), mode.value(it.b)).into());
    f.compute(1, sources, number(function)).into()
}

/// In place of never and always, it tells whether A is the least or the greatest, and whether both are NaN.
pub(super) fn compare_double(f: &mut Fields) -> Action {
    let (cases, sources) = (f.take(76, 4), [f.a(F64), f.second(F64, Port::C)]);
    let function = move |it: Lane| {
        let (a, b) = (f64::from_bits(it.a), f64::from_bits(it.b));
        if matches!(cases, 1..15) {
            return (0, [holds(cases, a, b), !holds(cases, a, b)]);
        }
        let is_first = !a.is_nan() && (b.is_nan() || a.total_cmp(&b).is_lt() == (cases == 0));
        (0, [is_first, a.is_nan() && b.is_nan()])
    };
    f.comparison(sources, 74, with_rule(function, everywhere)).into()
}

/// Whether A over B is too near the ends of the range for a reciprocal and five fused steps.
pub(super) fn check_division(f: &mut Fields) -> Action {
    let function = |it: Lane| {
        let [a, b] = [it.a, it.b].map(|bits| (bits >> 23 & 0xff) as i32 - 127);
        !((-102..=127).contains(&a) && (-125..=124).contains(&b) && (-124..=126).contains(&(a - b)))
    };
    let sources = [f.a(F32), f.b(F32), NONE];
    let flag_results = [f.predicate_result(81), Predicate::TRUE];
    Compute { flag_results, ..f.compute(0, sources, test(function)) }.into()
}

pub(super) fn approximate(f: &mut Fields) -> Action {
    type Function = fn(u64, f32) -> f32;
    const FUNCTIONS: [(u32, Function); 10] = [
        (0, |seed, a| flushing(seed, a, |a| turns(a).cos())),
        (1, |seed, a| flushing(seed, a, |a| turns(a).sin())),
        (2, |seed, a| flushing(seed, a, f64::exp2)),
        (3, |seed, a| flushing(seed, a, f64::log2)),
        (4, approximate::reciprocal),
        (5, |seed, a| flushing(seed, a, |a| a.sqrt().recip())),
        (6, |seed, a| on_high_word(seed, a, f64::recip)),
        (7, |seed, a| on_high_word(seed, a, |a| a.sqrt().recip())),
        (8, |seed, a| flushing(seed, a, f64::sqrt)),
        (9, |seed, a| approximate::faithful(seed, a, f64::tanh)),
    ];
    let (function, source) = (f.choose(74, 4, &FUNCTIONS), f.b(F32));
    let operation = number(move |it| function(it.seed, single(it.a)).to_bits().into());
    f.compute(1, [source, NONE, NONE], operation).into()
}

/// From the high word of an `f64` to either high word beside the result. Subnormals count as zero.
fn on_high_word(seed: u64, word: f32, function: fn(f64) -> f64) -> f32 {
    let operand = Format::F64.flushed(u64::from(word.to_bits()) << 32);
    let exact = Format::F64.flushed(function(f64::from_bits(operand)).to_bits());
    let is_inexact = f64::from_bits(exact).is_normal() && exact as u32 != 0;
    let above = is_inexact && approximate::noise(seed, operand) >> 63 == 1;
    f32::from_bits((exact >> 32) as u32 + u32::from(above))
}
