//! Reads a buffer's elements, such as `[1.5, 0 * 30, 0..8, poison * 2]`, and a tolerance for them.

use super::Fault;
use super::numbers::{Numbers, Reach};
use super::tokens::Tokens;
use crate::case::{Contents, Pattern, Tolerance};
use scopegen::ir::{Constant, Elem, Kernel};
use std::ops::Range;

/// A list of `elem`s. Ranges and repetitions are not written out, so reading costs what the text does.
pub(super) fn elements<'s>(
    tokens: &mut Tokens<'s>,
    numbers: &mut Numbers<'s, '_>,
    elem: Elem,
    room: Room,
) -> Result<Contents, Fault<'s>> {
    let mut contents = Contents::filled(0, 0);
    let one = |bits: u64| Pattern::Bytes(bits.to_le_bytes()[..elem.size() as usize].into());
    tokens.list(|tokens| {
        let mut text = tokens.peek();
        let pattern = match numbers.range(tokens)? {
            Some(range) => counting(elem, text, range)?,
            None if tokens.eat("poison") => one(u64::from_le_bytes([Contents::POISON; 8])),
            None => one(numbers.value(tokens, elem, Reach::Operand)?.bits()),
        };
        let mut times = 1_u64;
        while tokens.eat("*") {
            text = tokens.peek();
            times = times.saturating_mul(numbers.count(tokens, "a count", Reach::Operand)?);
            if !numbers.0.has_expressions() {
                break;
            }
        }
        let added = pattern.size().saturating_mul(times);
        room.check(added.saturating_add(contents.size() as u64), text)?;
        contents.append(pattern, times as usize);
        Ok(())
    })?;
    Ok(contents)
}

fn counting(elem: Elem, text: &str, numbers: Range<i64>) -> Result<Pattern, Fault<'_>> {
    let mut extremes = [numbers.clone().next(), numbers.clone().next_back()].into_iter().flatten();
    match extremes.find(|value| Constant::new(elem, *value).is_none()) {
        Some(value) => Err(Fault::new(text, format!("{value} is not a value of {elem}"))),
        None => Ok(Pattern::Counting(elem, numbers)),
    }
}

/// The bytes that the buffers of a launch may hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Room(u64);

impl Room {
    /// A kernel with 64-bit indices has enough for buffers that 32 bits cannot index.
    pub(super) fn of(kernel: &Kernel<'_>) -> Self {
        Self(Contents::MOST_IMPLIED * if kernel.index_type() == Elem::U64 { 8 } else { 1 })
    }

    pub(super) fn check(self, bytes: u64, text: &str) -> Result<(), Fault<'_>> {
        if bytes <= self.0 {
            return Ok(());
        }
        Err(Fault::new(text, format!("the buffers of a launch hold at most {} GiB", self.0 >> 30)))
    }
}

/// Reads `bitwise`, `within 4 ulp`, `within 1e-5`, `within 1e-8 absolute or 1e-5 relative`, or nothing.
pub(super) fn tolerance<'s>(tokens: &mut Tokens<'s>, elem: Elem) -> Result<Tolerance, Fault<'s>> {
    let keyword = tokens.peek();
    if tokens.eat("bitwise") {
        return Ok(Tolerance::Bits);
    }
    if !tokens.eat("within") {
        return Ok(Tolerance::Exact);
    }
    if !elem.is_float() {
        return Err(Fault::new(keyword, format!("values of {elem} are always compared exactly")));
    }
    let mut text = tokens.take();
    if tokens.eat("ulp") {
        return text.parse().map(Tolerance::Ulps).map_err(|_| not_a_bound(text));
    }
    if !matches!(tokens.peek(), "absolute" | "relative") {
        return bound(text).map(Tolerance::within);
    }
    let (mut absolute, mut relative) = (None, None);
    loop {
        let limit = match tokens.peek() {
            "absolute" => &mut absolute,
            "relative" => &mut relative,
            _ => return Err(tokens.expected("`absolute` or `relative`")),
        };
        let kind = tokens.take();
        if limit.replace(bound(text)?).is_some() {
            return Err(Fault::new(kind, "it is given twice"));
        }
        if !tokens.eat("or") {
            let [absolute, relative] = [absolute, relative].map(Option::unwrap_or_default);
            return Ok(Tolerance::Within { absolute, relative });
        }
        text = tokens.take();
    }
}

fn bound(text: &str) -> Result<f64, Fault<'_>> {
    text.parse()
        .ok()
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or_else(|| not_a_bound(text))
}

fn not_a_bound(text: &str) -> Fault<'_> {
    Fault::new(text, "expected a bound, such as `4 ulp`, `1e-5` or `1e-5 relative`")
}
