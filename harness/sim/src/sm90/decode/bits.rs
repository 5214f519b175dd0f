//! Instructions that move, choose and count bits.

use super::fields::{Fields, Kind, WORD};
use crate::sm90::inst::{Action, Compute, File, Port, Predicate, Register, Source, Special};
use crate::sm90::lanewise::{Lane, moving, number, with_rule};
use crate::value::{Word, ones, signed};

const NONE: Source = Source::ZERO;

pub(super) fn copy(f: &mut Fields) -> Action {
    if !f.is_uniform {
        f.expect(72, 4, 15);
    }
    let source = f.b(WORD);
    f.compute(1, [source, NONE, NONE], moving(|it| it.a)).into()
}

pub(super) fn clear(f: &mut Fields) -> Action {
    if f.choose(72, 8, &[(255, false), (0x53, true)]) {
        return Action::Special { result: f.result(1), which: Special::Time };
    }
    let words = if f.flag(80) { 2 } else { 1 };
    f.compute(words, [NONE; 3], moving(|it| it.a)).into()
}

pub(super) fn select(f: &mut Fields, kind: Kind) -> Action {
    let (sources, flags) = ([f.a(kind), NONE, f.b(kind)], [f.predicate(87), Predicate::TRUE]);
    Compute { flags, ..f.compute(1, sources, moving(|it| if it.p { it.a } else { it.c })) }.into()
}

/// Its flag is whether the result is not zero, or else the predicate operand.
pub(super) fn logic(f: &mut Fields) -> Action {
    let table = f.take(72, 8) as u8;
    let rows: [u32; 8] = std::array::from_fn(|row| u32::from(table >> row & 1).wrapping_neg());
    let function = move |it: Lane| {
        let pick = |by: u64, clear: u32, set: u32| clear ^ (clear ^ set) & by as u32;
        let by_c = |row: usize| pick(it.c, rows[row], rows[row + 1]);
        let bits = pick(it.a, pick(it.b, by_c(0), by_c(2)), pick(it.b, by_c(4), by_c(6)));
        (bits.into(), [bits != 0, false])
    };
    let rule = move |it: Lane, poison: Lane| {
        let inputs = [(it.a, poison.a), (it.b, poison.b), (it.c, poison.c)];
        let inputs = inputs.map(|(bits, undefined)| Word { bits, undefined });
        let word = Word::logic(table, inputs).moved(|bits| bits & ones(32));
        (word.undefined, [word.any().is_none(), false])
    };
    let sources = [f.a(WORD), f.b(WORD), f.c(WORD)];
    Compute {
        flag_results: [f.predicate_result(81), Predicate::TRUE],
        join: Some((0xfc, f.predicate(87))),
        ..f.compute(1, sources, with_rule(function, rule))
    }
    .into()
}

pub(super) fn flag_logic(f: &mut Fields) -> Action {
    let is_last_uniform = f.is_uniform || f.flag(67);
    Action::Logic {
        tables: [f.take(64, 3) | f.take(72, 5) << 3, f.take(16, 8)].map(|it| it as u8),
        sources: [
            f.predicate(87),
            f.predicate(77),
            f.predicate_in(is_last_uniform, 68, Port::Flag),
        ],
        results: [81, 84].map(|first| f.predicate_result(first)),
    }
}

pub(super) fn pack_flags(f: &mut Fields) -> Action {
    let (first, mask, shift) = flags(f, Port::Flag);
    Action::PackFlags { result: f.result(1), base: f.a(WORD), first, mask, shift }
}

pub(super) fn unpack_flags(f: &mut Fields) -> Action {
    let (first, mask, shift) = flags(f, Port::Result);
    Action::UnpackFlags { source: Source { shift, ..f.a(WORD) }, first, mask }
}

/// The first predicate of the file, the mask of those that move, and the first bit of their byte.
fn flags(f: &mut Fields, port: Port) -> (u8, u8, u8) {
    let (first, mask) = (if f.is_uniform { 8 } else { 0 }, f.take(32, 7) as u8);
    for number in (0..7).filter(|number| mask >> number & 1 == 1) {
        f.touch(Register(File::Predicate.first() + u16::from(first + number)), port, false);
    }
    (first, mask, 8 * f.take(76, 2) as u8)
}

pub(super) fn permute(f: &mut Fields) -> Action {
    let function = |it: Lane| {
        let bytes = (it.c << 32 | it.a).to_le_bytes();
        let byte = |place: usize| {
            let choice = (it.b >> (4 * place)) as usize;
            let byte = bytes[choice & 7];
            if choice & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
        };
        u32::from_le_bytes(std::array::from_fn(byte)).into()
    };
    let sources = [f.a(WORD), Source { keep: 0xffff, ..f.b(WORD) }, f.c(WORD)];
    f.compute(1, sources, moving(function)).into()
}

/// Shifts C and A as one number, and gives a word of that.
pub(super) fn shift(f: &mut Fields) -> Action {
    let (is_signed, width) = (!f.flag(73), if f.flag(74) { 32 } else { 64 });
    let (wraps, is_right, word) = (f.flag(75), f.flag(76), 32 * f.take(80, 1));
    let counted = if wraps { width - 1 } else { ones(32) };
    let function = move |it: Lane| {
        let (both, count) = (it.c << 32 | it.a, (it.b & counted).min(width) as u32);
        let shifted = match (is_right, is_signed) {
            (false, _) => both.unbounded_shl(count),
            (true, false) => both.unbounded_shr(count),
            (true, true) => (both as i64 >> count.min(63)) as u64,
        };
        shifted >> word
    };
    let sources = [f.a(WORD), Source { keep: counted, ..f.b(WORD) }, f.c(WORD)];
    f.compute(1, sources, moving(function)).into()
}

pub(super) fn extend(f: &mut Fields) -> Action {
    let (is_signed, sources) = (f.flag(73), [f.a(WORD), f.b(WORD), NONE]);
    let function = move |it: Lane| {
        let width = it.b.min(32) as u32;
        if is_signed { signed(it.a, width) as u64 } else { it.a & ones(width) }
    };
    f.compute(1, sources, moving(function)).into()
}

/// B bits from bit A.
pub(super) fn mask(f: &mut Fields) -> Action {
    let (counted, sources) = (if f.flag(75) { 31 } else { ones(32) }, [f.a(WORD), f.b(WORD), NONE]);
    let function =
        move |it: Lane| ones((it.b & counted).min(32) as u32) << (it.a & counted).min(32);
    f.compute(1, sources, number(function)).into()
}

/// The place of the highest bit that is set or, if signed, that differs from the sign.
pub(super) fn highest(f: &mut Fields) -> Action {
    f.expect(81, 3, 7);
    let (is_signed, counts_down, source) = (f.flag(73), f.flag(74), f.b(Kind::Integer(1)));
    let function = move |it: Lane| {
        let bits = if is_signed && (it.a as i32) < 0 { !it.a } else { it.a } as u32;
        let place = bits.checked_ilog2().map(|place| if counts_down { 31 - place } else { place });
        place.unwrap_or(u32::MAX).into()
    };
    f.compute(1, [source, NONE, NONE], number(function)).into()
}

pub(super) fn reverse(f: &mut Fields) -> Action {
    let source = f.b(WORD);
    f.compute(1, [source, NONE, NONE], moving(|it| (it.a as u32).reverse_bits().into())).into()
}

pub(super) fn count(f: &mut Fields) -> Action {
    let source = f.b(Kind::Integer(1));
    f.compute(1, [source, NONE, NONE], number(|it| it.a.count_ones().into())).into()
}
