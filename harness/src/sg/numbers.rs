//! Reads the numbers of a launch, which from version 2 on may be expressions of the file's constants.

use super::Fault;
use super::tokens::Tokens;
use scopegen::ir::{Constant, Elem, Literal};
use scopegen::text::Constants;
use std::ops::Range;

/// How far an expression goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Whole,
    /// Among a buffer's elements `*` repeats, so any other operator needs brackets.
    Operand,
}

pub(super) struct Numbers<'s, 'w>(pub(super) Constants<'s, 'w>);

impl<'s> Numbers<'s, '_> {
    pub(super) fn value(
        &mut self,
        tokens: &mut Tokens<'s>,
        elem: Elem,
        reach: Reach,
    ) -> Result<Constant, Fault<'s>> {
        match Constant::parse(elem, tokens.peek()) {
            Some(value) if self.stands_alone(*tokens, reach) => {
                Ok(value).inspect(|_| _ = tokens.take())
            }
            _ if self.0.has_expressions() => self.evaluate(tokens, elem, reach),
            _ => Err(tokens.expected(&format!("a value of {elem}"))),
        }
    }

    /// A number of something, which is `what` is expected.
    pub(super) fn count(
        &mut self,
        tokens: &mut Tokens<'s>,
        what: &str,
        reach: Reach,
    ) -> Result<u64, Fault<'s>> {
        if !self.0.has_expressions() {
            return tokens.read(what);
        }
        self.value(tokens, Elem::U64, reach).map(Constant::bits)
    }

    /// A constant's value, which has no type yet.
    pub(super) fn literal(&mut self, tokens: &mut Tokens<'s>) -> Result<Literal, Fault<'s>> {
        let mut value = |elem| self.evaluate(tokens, elem, Reach::Whole).map(Constant::to_literal);
        [Elem::Bool, Elem::I64, Elem::U64]
            .into_iter()
            .find_map(|it| value(it).ok())
            .map_or_else(|| value(Elem::F64), Ok)
    }

    /// Reads `start..end`, if that is next.
    pub(super) fn range(
        &mut self,
        tokens: &mut Tokens<'s>,
    ) -> Result<Option<Range<i64>>, Fault<'s>> {
        let (text, mut ahead) = (tokens.peek(), *tokens);
        let range = match text
            .split_once("..")
            .map(|(start, end)| start.parse().ok().zip(end.parse().ok()))
        {
            Some(Some((start, end))) => Some(start..end).inspect(|_| _ = ahead.take()),
            Some(None) if !self.0.has_expressions() => None,
            None if !self.0.has_expressions() || !text.contains('(') => return Ok(None),
            _ => {
                let start = self.evaluate(&mut ahead, Elem::I64, Reach::Operand);
                if start.is_err() && !text.contains("..") {
                    return Ok(None);
                }
                let (start, Some(rest)) = (start?, ahead.rest().strip_prefix("..")) else {
                    return Ok(None);
                };
                ahead = Tokens::new(rest);
                let end = self.evaluate(&mut ahead, Elem::I64, Reach::Operand)?;
                Some(start.bits().cast_signed()..end.bits().cast_signed())
            }
        };
        *tokens = ahead;
        let rising = range.filter(|it| it.start <= it.end);
        rising.map(Some).ok_or_else(|| Fault::new(text, "expected a rising range of whole numbers"))
    }

    /// Whether no operator follows the next token.
    fn stands_alone(&self, mut ahead: Tokens<'s>, reach: Reach) -> bool {
        ahead.take();
        !self.0.has_expressions()
            || reach == Reach::Operand
            || !ahead.peek().starts_with(|it| "+-*/%&|^<>=!".contains(it))
    }

    fn evaluate(
        &mut self,
        tokens: &mut Tokens<'s>,
        elem: Elem,
        reach: Reach,
    ) -> Result<Constant, Fault<'s>> {
        let evaluated = self.0.evaluate(tokens.rest(), elem, reach == Reach::Operand);
        let (value, rest) =
            evaluated.map_err(|(text, cause)| Fault::new(text, cause.to_string()))?;
        *tokens = Tokens::new(rest);
        Ok(value)
    }
}
