//! The text of a `print` or an `assert`, and the values that fill it.

use super::{Body, Op, Variable};
use crate::{ErrorKind, Limit};

/// A part of a text.
#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Words(&'a str),
    Value(Style),
}

/// How a value is shown.
#[derive(Clone, Copy)]
pub(crate) enum Style {
    /// `{}`
    Plain,
    /// `{:x}`
    Bits,
    /// `{:.3}`
    Decimals(u8),
}

/// Takes the first piece off `text`. Gives nothing at its end, or at a brace that means nothing.
pub(crate) fn next_piece<'a>(text: &mut &'a str) -> Option<Piece<'a>> {
    let decimals = |tens, ones| Piece::Value(Style::Decimals((tens - b'0') * 10 + (ones - b'0')));
    let (piece, length) = match *text.as_bytes() {
        [b'{', b'{', ..] => (Piece::Words("{"), 2),
        [b'}', b'}', ..] => (Piece::Words("}"), 2),
        [b'{', b'}', ..] => (Piece::Value(Style::Plain), 2),
        [b'{', b':', b'x', b'}', ..] => (Piece::Value(Style::Bits), 4),
        [b'{', b':', b'.', ones @ b'0'..=b'9', b'}', ..] => (decimals(b'0', ones), 5),
        [b'{', b':', b'.', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'}', ..] => {
            (decimals(tens, ones), 6)
        }
        [] | [b'{' | b'}', ..] => return None,
        _ => {
            let length = text.bytes().take_while(|it| !matches!(it, b'{' | b'}')).count();
            (Piece::Words(text.get(..length)?), length)
        }
    };
    *text = text.get(length..)?;
    Some(piece)
}

impl<'a> Body<'a> {
    /// Whether it has a `print` or an `assert`, and so takes a [log](crate::log).
    #[inline]
    pub const fn has_log(&self) -> bool {
        self.extent.has_log
    }

    /// The values of the `print` or `assert` at `index`: those of the `print_value`s just before it.
    pub fn printed_values(
        &self,
        index: u32,
    ) -> impl ExactSizeIterator<Item = Variable> + Clone + use<'_, 'a> {
        let is_value = |index: &u32| self.opener(*index).op() == Op::PrintValue;
        let first = (0..index).rev().take_while(is_value).last().unwrap_or(index);
        (first..index).map(|index| self.opener(index).operand(0))
    }

    /// The text of the `print` or `assert` at `index`.
    pub fn printed_text(&self, index: u32) -> Option<&'a str> {
        let operation = self.get(index)?;
        self.text(operation.operand(usize::from(operation.op() == Op::Assert)))
    }

    /// Checks that the text of that operation is well formed, and has a value for each of its places.
    #[cold]
    pub(crate) fn check_format(&self, index: u32) -> Result<(), ErrorKind> {
        let (mut rest, mut places) = (self.printed_text(index).unwrap_or_default(), 0);
        while let Some(piece) = next_piece(&mut rest) {
            places += usize::from(matches!(piece, Piece::Value(_)));
        }
        match self.printed_values(index).len() {
            _ if !rest.is_empty() => Err(ErrorKind::Invalid(
                "a value's place is `{}`, `{:x}` or such as `{:.3}`, and a brace is written twice",
            )),
            values if values > Limit::PrintedValues.max() => {
                Err(ErrorKind::TooMany(Limit::PrintedValues))
            }
            values if values < places => {
                Err(ErrorKind::Invalid("the text has more places than there are values"))
            }
            _ => Ok(()),
        }
    }
}
