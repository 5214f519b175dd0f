//! Reads what a buffer holds: a list, or else `random`, `zeros`, `poison` or `file`, which suit real sizes.

use super::numbers::Reach;
use super::values::{self, Room};
use super::{Fault, Reading, view};
use crate::case::{Contents, Pattern, Random, Seed};
use scopegen::ir::Parameter;

/// A buffer's elements.
pub(super) struct Data {
    pub(super) contents: Contents,
    /// The shape that came with them.
    pub(super) shape: Option<Vec<u64>>,
}

impl Data {
    pub(super) const WORDS: [&'static str; 4] = ["random", "zeros", "poison", "file"];
}

impl<'s> Reading<'s, '_> {
    /// Reads them, if they are next.
    pub(super) fn data(
        &mut self,
        buffer: &Parameter<'_>,
        room: Room,
    ) -> Result<Option<Data>, Fault<'s>> {
        let elem = buffer.item.elem();
        if self.tokens.peek() == "[" {
            let contents = values::elements(&mut self.tokens, &mut self.numbers, elem, room)?;
            return Ok(Some(Data { contents, shape: None }));
        }
        let Some(kind) = self.keyword(&Data::WORDS)? else { return Ok(None) };
        if kind == "file" {
            let (shape, bytes) =
                self.files.array(self.tokens.quoted("a .npy file's name")?, elem, room)?;
            return Ok(Some(Data {
                contents: Pattern::Shared(bytes.into()).into(),
                shape: Some(shape),
            }));
        }
        let start = self.tokens.peek();
        let shape = (start == "[")
            .then(|| view::dimensions(&mut self.tokens, &mut self.numbers))
            .transpose()?;
        let count = match &shape {
            Some(shape) => shape.iter().copied().fold(1, u64::saturating_mul),
            None => self.count("a number of elements, or a shape in `[ ]`")?,
        };
        let size = count.saturating_mul(elem.size().into());
        room.check(size, start)?;
        let contents = match kind {
            "random" => Pattern::Random(self.random(buffer, count)?).into(),
            "zeros" => Contents::filled(size as usize, 0),
            _ => Contents::poison(size as usize),
        };
        Ok(Some(Data { contents, shape }))
    }

    /// Reads `from LOW to HIGH` and `seed NUMBER`, each if it is there.
    fn random(&mut self, buffer: &Parameter<'_>, count: u64) -> Result<Random, Fault<'s>> {
        let elem = buffer.item.elem();
        let (mut range, mut seed, mut culprit) = (None, None, self.tokens.peek());
        loop {
            let word = self.tokens.peek();
            if range.is_none() && self.tokens.eat("from") {
                let low = self.numbers.value(&mut self.tokens, elem, Reach::Whole)?;
                self.tokens.expect("to")?;
                range = Some([low, self.numbers.value(&mut self.tokens, elem, Reach::Whole)?]);
                culprit = word;
            } else if seed.is_none() && self.tokens.eat("seed") {
                seed = Some(Seed::Fixed(self.count("a seed")?));
            } else {
                let (range, seed) = (
                    range.unwrap_or_else(|| Random::usual_range(elem)),
                    seed.unwrap_or(Seed::OfBuffer(buffer.name)),
                );
                return Random::new(range, count, seed)
                    .ok_or_else(|| Fault::new(culprit, "expected a finite range that rises"));
            }
        }
    }
}
