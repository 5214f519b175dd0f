//! Conversions. Those with an operand or a result of 64 bits have opcodes of their own, whose
//! `widest` format is `f64`.

use super::fields::{Fields, Kind, WORD};
use super::float::Mode;
use crate::float::{Format, Rounding};
use crate::sm90::elements::Element;
use crate::sm90::fp8::Fp8;
use crate::sm90::inst::{Action, Source};
use crate::sm90::lanewise::{Lane, number, with_rule};
use crate::value::{ones, signed};

const NONE: Source = Source::ZERO;
const RESULT_TYPE: u32 = 75;
const SOURCE_TYPE: u32 = 84;
const FORMATS: [(u32, Format); 4] =
    [(2, Format::F32), (1, Format::F16), (3, Format::F64), (4, Format::BF16)];

fn integer_width(f: &mut Fields, first: u32) -> u32 {
    8 << f.take(first, 2)
}

/// The operand, of which one narrower than a word is chosen by its place.
fn operand(f: &mut Fields, kind: Kind, width: u32) -> Source {
    if width < 32 && f.form() == 4 {
        f.refuse("has an immediate of less than a word, which is not simulated");
    }
    let place = if width < 32 { f.take(60, (32 / width).ilog2()) } else { 0 };
    let source = f.b(kind);
    Source { shift: (place * width) as u8, keep: source.keep & ones(width), ..source }
}

fn float_operand(f: &mut Fields) -> (Mode, Source) {
    let format = f.choose(SOURCE_TYPE, 3, &FORMATS);
    let mode = Mode {
        rounding: f.rounding(78),
        flushes: format == Format::F32 && f.flag(80),
        ..Mode::plain(format)
    };
    (mode, operand(f, Kind::Float(format), format.width))
}

fn conversion(
    f: &mut Fields,
    widest: Format,
    [from, to]: [u32; 2],
    source: Source,
    function: impl Fn(Lane) -> u64 + Send + Sync + 'static,
) -> Action {
    if from.max(to).max(32) != widest.width {
        f.refuse(format!("cannot convert {from} bits to {to}"));
    }
    f.compute(to.div_ceil(32) as u8, [source, NONE, NONE], number(function)).into()
}

pub(super) fn float_to_float(f: &mut Fields, widest: Format) -> Action {
    let ((mode, source), to) = (float_operand(f), f.choose(RESULT_TYPE, 3, &FORMATS));
    if mode.format == to {
        f.refuse("converts a format to itself");
    }
    let function = move |it: Lane| to.round(mode.value(it.a), mode.rounding);
    conversion(f, widest, [mode.format.width, to.width], source, function)
}

pub(super) fn round(f: &mut Fields, widest: Format) -> Action {
    let (mode, source) = float_operand(f);
    if mode.format != f.choose(RESULT_TYPE, 3, &FORMATS) {
        f.refuse("has two formats");
    }
    let function =
        move |it: Lane| mode.format.round(mode.rounding.whole(mode.value(it.a)), mode.rounding);
    conversion(f, widest, [mode.format.width; 2], source, function)
}

/// Saturates. A NaN gives the highest bit alone, or zero with `.NTZ`.
pub(super) fn float_to_integer(f: &mut Fields, widest: Format) -> Action {
    let ((mode, source), width) = (float_operand(f), integer_width(f, RESULT_TYPE));
    let least = if f.flag(72) { -1 << (width - 1) } else { 0 };
    let of_nan = if widest == Format::F32 && f.flag(77) { 0 } else { 1 << (width - 1) };
    let function = move |it: Lane| match mode.rounding.whole(mode.value(it.a)) {
        whole if whole.is_nan() => of_nan,
        whole => (whole as i128).clamp(least, least + i128::from(ones(width))) as u64,
    };
    conversion(f, widest, [mode.format.width, width], source, function)
}

pub(super) fn integer_to_float(f: &mut Fields, widest: Format) -> Action {
    let (width, to) = (integer_width(f, SOURCE_TYPE), f.choose(RESULT_TYPE, 3, &FORMATS));
    let kind = match (width, f.form()) {
        // An immediate is the upper word, as it is of an `f64`.
        (64, 4) => Kind::Float(Format::F64),
        _ => Kind::Bits(width.div_ceil(32) as u8),
    };
    let source = operand(f, kind, width);
    let function = from_integer(f.flag(74), width, to, f.rounding(78));
    conversion(f, widest, [width, to.width], source, function)
}

pub(super) fn word_to_single(f: &mut Fields) -> Action {
    f.expect(RESULT_TYPE, 2, 2);
    f.expect(SOURCE_TYPE, 2, 2);
    let function = from_integer(f.flag(74), 32, Format::F32, nearest_or_zero(f, 78));
    let source = f.b(WORD);
    f.compute(1, [source, NONE, NONE], number(function)).into()
}

fn from_integer(
    is_signed: bool,
    width: u32,
    to: Format,
    rounding: Rounding,
) -> impl Fn(Lane) -> u64 {
    move |it| {
        let value =
            if is_signed { signed(it.a, width).into() } else { (it.a & ones(width)).into() };
        to.round_integer(value, rounding)
    }
}

fn nearest_or_zero(f: &mut Fields, first: u32) -> Rounding {
    f.choose(first, 2, &[(0, Rounding::Nearest), (3, Rounding::Zero)])
}

/// Two numbers at once.
pub(super) fn pack(f: &mut Fields) -> Action {
    type Decode = fn(&mut Fields) -> Action;
    let forms: [(u32, Decode); 4] =
        [(0, to_halves), (9, to_bytes), (4, |f| from_bytes(f, 0)), (6, |f| from_bytes(f, 16))];
    f.choose(87, 4, &forms)(f)
}

/// B becomes the lowest byte and A the next, as 8-bit floats. The low half of C follows them.
fn to_bytes(f: &mut Fields) -> Action {
    let format = f.choose(76, 3, &[(6, Fp8::E5M2), (7, Fp8::E4M3)]);
    let narrow = move |bits| format.saturated(Format::F32.value(bits));
    let spoiled = |poison: u64| if poison == 0 { 0 } else { 0xff };
    let operation = with_rule(
        move |it| (it.c << 16 | narrow(it.a) << 8 | narrow(it.b), [false; 2]),
        move |_, poison| (poison.c << 16 | spoiled(poison.a) << 8 | spoiled(poison.b), [false; 2]),
    );
    let sources = [f.a(WORD), f.b(WORD), f.c(WORD)];
    f.compute(1, sources, operation).into()
}

/// The two 8-bit floats from bit `first` of B on, as `f16`.
fn from_bytes(f: &mut Fields, first: u32) -> Action {
    [24, 64].into_iter().for_each(|unused| f.expect(unused, 8, 255));
    let element = f.choose(73, 2, &[(3, Element::E4M3), (2, Element::E5M2)]);
    let each = move |bits: u64, half: &dyn Fn(u64) -> u64| {
        half(bits >> (first + 8) & 0xff) << 16 | half(bits >> first & 0xff)
    };
    let operation = with_rule(
        move |it| {
            (
                each(it.a, &|byte| Format::F16.round(element.value(byte), Rounding::Nearest)),
                [false; 2],
            )
        },
        move |_, poison| (each(poison.a, &|byte| if byte == 0 { 0 } else { 0xffff }), [false; 2]),
    );
    let source = f.b(WORD);
    f.compute(1, [source, NONE, NONE], operation).into()
}

/// A becomes the high half, and B the low one.
fn to_halves(f: &mut Fields) -> Action {
    f.expect(64, 8, 255);
    let (to, rounding) =
        (if f.flag(76) { Format::BF16 } else { Format::F16 }, nearest_or_zero(f, 79));
    let narrow = move |bits| to.round(Format::F32.value(bits), rounding);
    let spoiled = |poison: u64| if poison == 0 { 0 } else { 0xffff };
    let operation = with_rule(
        move |it| (narrow(it.a) << 16 | narrow(it.b), [false; 2]),
        move |_, poison| (spoiled(poison.a) << 16 | spoiled(poison.b), [false; 2]),
    );
    let sources = [f.a(WORD), f.b(WORD), NONE];
    f.compute(1, sources, operation).into()
}
