//! Reads a buffer's elements, such as `[1.5, 0 * 30, 0..8, poison * 2]`, and a tolerance for them.

use super::Fault;
use super::tokens::Tokens;
use crate::case::{Contents, Tolerance};
use scopegen::ir::{Constant, Elem};

/// Keeps a slip of the finger in a count from exhausting memory.
const MOST_BYTES: usize = 256 << 20;

pub(super) fn constant(elem: Elem, text: &str) -> Result<Constant, Fault<'_>> {
    Constant::parse(elem, text)
        .ok_or_else(|| Fault::new(text, format!("expected a value of {elem}")))
}

/// The memory image of a list of `elem`s.
pub(super) fn elements<'s>(tokens: &mut Tokens<'s>, elem: Elem) -> Result<Vec<u8>, Fault<'s>> {
    let mut image = Image { elem, bytes: Vec::new() };
    tokens.list(|tokens| {
        let (text, start) = (tokens.take(), image.bytes.len());
        match text.split_once("..") {
            Some(ends) => image.push_range(text, ends)?,
            None if text == "poison" => image.push(u64::from_le_bytes([Contents::POISON; 8])),
            None => image.push(constant(elem, text)?.bits()),
        }
        if tokens.eat("*") {
            let written = tokens.peek();
            image.repeat_from(start, tokens.read("a count")?, written)?;
        }
        Ok(())
    })?;
    Ok(image.bytes)
}

struct Image {
    elem: Elem,
    bytes: Vec<u8>,
}

impl Image {
    fn push(&mut self, bits: u64) {
        self.bytes.extend(&bits.to_le_bytes()[..self.elem.size() as usize]);
    }

    fn push_range<'s>(&mut self, text: &'s str, ends: (&str, &str)) -> Result<(), Fault<'s>> {
        let range = ends.0.parse::<i64>().ok().zip(ends.1.parse::<i64>().ok());
        let (start, end) = range
            .filter(|(start, end)| start <= end)
            .ok_or_else(|| Fault::new(text, "expected a rising range of whole numbers"))?;
        self.check_room(end.abs_diff(start), self.elem.size() as usize, text)?;
        for value in start..end {
            let outside = || Fault::new(text, format!("{value} is not a value of {}", self.elem));
            self.push(Constant::new(self.elem, value).ok_or_else(outside)?.bits());
        }
        Ok(())
    }

    fn repeat_from<'s>(
        &mut self,
        start: usize,
        count: u32,
        text: &'s str,
    ) -> Result<(), Fault<'s>> {
        let pattern = self.bytes.split_off(start);
        self.check_room(count.into(), pattern.len(), text)?;
        self.bytes.append(&mut pattern.repeat(count as usize));
        Ok(())
    }

    fn check_room<'s>(&self, count: u64, size: usize, text: &'s str) -> Result<(), Fault<'s>> {
        let room = MOST_BYTES.saturating_sub(self.bytes.len());
        if count.saturating_mul(size as u64) <= room as u64 {
            return Ok(());
        }
        Err(Fault::new(text, format!("a buffer here holds at most {} MiB", MOST_BYTES >> 20)))
    }
}

/// Reads `bitwise`, `within 4 ulp`, `within 1e-5` or nothing.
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
    let bound = tokens.take();
    let tolerance = if tokens.eat("ulp") {
        bound.parse().ok().map(Tolerance::Ulps)
    } else {
        bound.parse().ok().filter(|it| (0.0..f64::INFINITY).contains(it)).map(Tolerance::Relative)
    };
    tolerance.ok_or_else(|| Fault::new(bound, "expected a bound, such as `4 ulp` or `1e-5`"))
}
