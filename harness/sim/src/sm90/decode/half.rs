//! Arithmetic on pairs of `f16` or `bf16`.

use super::fields::{Fields, Kind::Halves, holds};
use super::float::{Mode, Sum};
use crate::float::{Format, Rounding};
use crate::sm90::inst::{Action, Compute, Port, Predicate, Source};
use crate::sm90::lanewise::{Lane, halves, number};

const NONE: Source = Source::ZERO;
/// The bit that makes a sum `HADD2.F32`.
pub(super) const WIDENS: u32 = 78;

/// The mode of an instruction whose flag for `bf16` is at `bit`. That format has no modifiers.
fn mode(f: &mut Fields, bit: u32) -> Mode {
    if f.flag(bit) {
        return Mode::plain(Format::BF16);
    }
    Mode { flushes: f.flag(80), ..Mode::plain(Format::F16) }
}

fn arithmetic(f: &mut Fields, sum: Sum, sources: [Source; 3]) -> Action {
    let mut mode = mode(f, 85);
    mode.saturates = mode.format == Format::F16 && f.flag(77);
    f.compute(1, sources, halves(move |it| (mode.apply(sum, it), false))).into()
}

pub(super) fn add(f: &mut Fields) -> Action {
    let sources = [f.a(Halves), NONE, f.second(Halves, Port::C)];
    if !f.flag(WIDENS) {
        return arithmetic(f, Sum::Add, sources);
    }
    // Widens one half, by adding it to −0.
    if sources[0] != Source::immediate(0x8000_8000) || sources[2].high_shift.is_none() {
        f.refuse("gives an f32 from more than one half, which is not simulated");
    }
    let widen = |it: Lane| Format::F32.round(Format::F16.value(it.c), Rounding::Nearest);
    f.compute(1, sources, number(widen)).into()
}

pub(super) fn multiply(f: &mut Fields) -> Action {
    let sources = [f.a(Halves), f.b(Halves), NONE];
    arithmetic(f, Sum::Multiply, sources)
}

pub(super) fn multiply_add(f: &mut Fields) -> Action {
    let (a, mut b, c) = (f.a(Halves), f.b(Halves), f.c(Halves));
    // `.H0_NH1` swaps the halves, and negates the one that is then low.
    if f.form() != 4 && b.high_shift.is_none() && f.flag(86) {
        b = Source { shift: 16, high_shift: Some(0), flip: b.flip ^ 0x8000, ..b };
    }
    arithmetic(f, Sum::Fused, [a, b, c])
}

/// The same on the tensor cores, where no half can stand for the other.
pub(super) fn multiply_add_pairs(f: &mut Fields) -> Action {
    let sources = [f.a(Halves), f.b(Halves), f.c(Halves)];
    if sources.iter().any(|source| source.high_shift.is_some()) {
        f.refuse("selects a half, which it cannot");
    }
    arithmetic(f, Sum::Fused, sources)
}

pub(super) fn extreme(f: &mut Fields) -> Action {
    let (mode, keeps_nan, sources) = (mode(f, 85), f.flag(81), [f.a(Halves), f.b(Halves), NONE]);
    let operation = halves(move |it| (mode.extreme(it, keeps_nan), false));
    Compute { flags: [f.predicate(87), Predicate::TRUE], ..f.compute(1, sources, operation) }.into()
}

pub(super) fn extreme_of_three(f: &mut Fields) -> Action {
    let format = if f.flag(85) { Format::BF16 } else { Format::F16 };
    let (mode, mut sources) = (Mode::plain(format), [f.a(Halves), f.b(Halves), f.c(Halves)]);
    // The half of C is selected here, and not where it is in a sum.
    f.expect(81, 2, 0);
    (sources[2].shift, sources[2].high_shift) = f.selected_half(76);
    let operation = halves(move |it| {
        (mode.extreme(Lane { a: mode.extreme(it, false), b: it.c, ..it }, false), false)
    });
    Compute { flags: [f.predicate(87), Predicate::TRUE], ..f.compute(1, sources, operation) }.into()
}

/// Gives a flag for each half.
pub(super) fn compare(f: &mut Fields) -> Action {
    let (mode, cases) = (mode(f, 65), f.take(76, 4));
    let sources = [f.a(Halves), f.second(Halves, Port::C)];
    let operation = halves(move |it| (0, holds(cases, mode.value(it.a), mode.value(it.b))));
    f.comparison(sources, 69, operation).into()
}
