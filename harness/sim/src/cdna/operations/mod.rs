//! What each arithmetic instruction computes, as tables with a row for each opcode.
//!
//! A row is written as a function of one lane. Its Rust types tell the decoder how wide each operand
//! is, and what a constant or a modifier means there.

/// `number: name(source: type, ...) -> type, TRAITS = value;`, with the [`Context`] named first.
macro_rules! rows {
    ($context:ident; $(
        $code:literal: $name:ident($($source:ident: $type:ty),*) -> $result:ty $(, $trait:ident)*
            = $value:expr;
    )*) => {
        &[$({
            #[inline(always)]
            #[allow(unused_variables, reason = "few rows need the context")]
            fn lane($context: &Context, [$($source,)* ..]: [u64; 4]) -> (u64, bool) {
                $(let $source = <$type as Number>::from_bits($source);)*
                <$result as Outcome>::split($value)
            }
            Row {
                code: $code,
                name: stringify!($name),
                sources: &[$(<$type as Number>::TYPE),*],
                result: <$result as Outcome>::VALUE,
                has_flag: <$result as Outcome>::HAS_FLAG,
                traits: 0 $(| Row::$trait)*,
                lane,
                wave: |context, sources, results| each_lane(sources, results, |it| lane(context, it)),
            }
        }),*]
    };
}

mod approximate;
pub(super) mod atomic;
mod division;
mod float;
mod integer;
mod number;
pub(super) mod scalar;

pub(super) use number::{Float, Number, Type};

use super::value::{Column, Word, ones};
use number::Outcome;

/// The vector operation with this number in the 64-bit encoding.
pub(super) fn vector(code: u32) -> Option<&'static Row> {
    [integer::ROWS, float::ROWS].into_iter().find_map(|rows| find(rows, code))
}

pub(super) fn find(rows: &'static [Row], code: u32) -> Option<&'static Row> {
    rows.iter().find(|row| row.code == code)
}

/// What an operation depends on besides its sources.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// A comparison's true cases (less, equal, greater, unordered), or a truth table.
    pub(super) table: u32,
    pub(super) clamp: bool,
    /// Whether `min` and `max` heed signalling NaNs.
    pub(super) ieee: bool,
    /// Chooses the errors of approximate operations.
    pub(super) seed: u64,
}

pub(super) struct Row {
    pub(super) code: u32,
    pub(super) name: &'static str,
    pub(super) sources: &'static [Type],
    pub(super) result: Option<Type>,
    /// Whether it also gives a bit: `scc`, or the lane's bit of a mask.
    pub(super) has_flag: bool,
    traits: u16,
    lane: fn(&Context, [u64; 4]) -> (u64, bool),
    /// Runs every lane, and returns their flags.
    pub(super) wave: fn(&Context, [&Column; 4], &mut Column) -> u64,
}

impl Row {
    /// Poison reaches only the bits that change with it. Without this or `CARRIES`, it reaches all.
    const BITWISE: u16 = 1;
    /// Poison reaches the bits that change with it, and those above.
    const CARRIES: u16 = 1 << 1;
    /// Its third source, or a scalar operation's last, is the old value of its result.
    pub(super) const TIED: u16 = 1 << 2;
    /// An integer operation that saturates under `clamp`.
    pub(super) const CLAMPS: u16 = 1 << 3;
    /// `op_sel` picks the halves of its 16-bit operands, and the result's other half is kept.
    pub(super) const HALVES: u16 = 1 << 4;
    /// Only gfx950 has it.
    pub(super) const CDNA4: u16 = 1 << 5;
    /// Its last source is not encoded: the lanes below this one, or `vcc` if it is a `bool`.
    pub(super) const IMPLICIT: u16 = 1 << 6;
    /// Its modifier bits hold a truth table.
    pub(super) const TABLE: u16 = 1 << 7;

    pub(super) fn is(&self, traits: u16) -> bool {
        self.traits & traits != 0
    }

    /// The result and the flag for one lane, with the poison that reaches them.
    pub(super) fn evaluate(&self, context: &Context, mut sources: [Word; 4]) -> [Word; 2] {
        let (bits, flag) = (self.lane)(context, sources.map(|source| source.bits));
        let mut outcome = [Word::new(bits), Word::new(flag.into())];
        let mut poisoned = 0;
        for (position, (source, of)) in sources.iter_mut().zip(self.sources).enumerate() {
            source.undefined &= ones(of.width());
            poisoned |= usize::from(source.undefined != 0) << position;
        }
        if poisoned == 0 {
            return outcome;
        }
        let all = self.result.map_or(0, |result| ones(result.width()));
        let [value, flagged] = &mut outcome;
        if !self.is(Self::BITWISE | Self::CARRIES) || context.clamp {
            (value.undefined, flagged.undefined) = (all, 1);
            return outcome;
        }
        // Try the poison of each source as all zeros and as all ones, and see what changes.
        for trial in (0..16).filter(|trial| trial & !poisoned == 0) {
            let filled = std::array::from_fn(|position| {
                let Word { bits, undefined } = sources[position];
                if trial >> position & 1 == 1 { bits | undefined } else { bits & !undefined }
            });
            let (other_bits, other_flag) = (self.lane)(context, filled);
            value.undefined |= bits ^ other_bits;
            flagged.undefined |= u64::from(flag != other_flag);
        }
        if self.is(Self::CARRIES) {
            value.undefined = (value.undefined | value.undefined.wrapping_neg()) & all;
        }
        flagged.undefined |= u64::from(value.any().is_none());
        outcome
    }
}

#[inline(always)]
fn each_lane(
    [a, b, c, d]: [&Column; 4],
    results: &mut Column,
    operation: impl Fn([u64; 4]) -> (u64, bool),
) -> u64 {
    let mut flags = 0;
    for lane in 0..results.len() {
        let (bits, flag) = operation([a[lane], b[lane], c[lane], d[lane]]);
        results[lane] = bits;
        flags |= u64::from(flag) << lane;
    }
    flags
}
