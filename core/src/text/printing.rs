//! Reads `print` and `assert` with their values, and reads and writes a text in quotes.

use super::error::Cause;
use super::reader::{Read, Reader, check};
use super::record::NOT_CONSTANT;
use super::term::{Call, Meaning, Target, Term};
use crate::ir::{Class, Op};
use crate::{ErrorKind, Limit};
use core::fmt::{self, Write};

/// What follows a backslash, and the character that the two stand for.
const ESCAPES: [(char, char); 4] = [('n', '\n'), ('t', '\t'), ('"', '"'), ('\\', '\\')];

impl<'s> Reader<'s, '_, '_, '_> {
    /// Reads a statement of `op`. Its text may be left out, and its values become operations of their own.
    #[inline(never)]
    pub(super) fn printing(&mut self, op: Op) -> Read<'s, Term<'s>> {
        let name = self.lexer.take().text;
        // A condition, a text and the values.
        let mut terms = heapless::Vec::<_, { 2 + Limit::PrintedValues.max() }>::new();
        let has_brackets = self.has_expressions && self.lexer.peek().text == "(";
        let mut has_more = if has_brackets { self.open_list()? } else { !self.at_end() };
        let was_bracketed = core::mem::replace(&mut self.is_bracketed, has_brackets);
        while has_more {
            let too_many = |_| Cause::kernel(ErrorKind::TooMany(Limit::PrintedValues)).at(name);
            terms.push(self.operand(None)?).map_err(too_many)?;
            has_more = if has_brackets { self.list_goes_on()? } else { self.lexer.eat(",") };
        }
        self.is_bracketed = was_bracketed;
        if has_brackets && !self.at_end() {
            self.end_line()?;
        }
        self.record_printing(op, name, &terms).map(|()| Term::new(name, Meaning::Nothing))
    }

    #[inline(never)]
    fn record_printing(&mut self, op: Op, name: &'s str, terms: &[Term<'s>]) -> Read<'s> {
        let (condition, rest) = (terms.split_at_checked(usize::from(op == Op::Assert)))
            .ok_or(Cause::Expected("a condition after it").at(name))?;
        let (text, values) = match rest {
            [text, values @ ..] if matches!(self.class_and_item(*text), Some((Class::Text, _))) => {
                (*text, values)
            }
            _ => (Term::new(name, self.record_text("", name)?), rest),
        };
        values.iter().try_for_each(|value| self.emit(Op::PrintValue, value.text, &[*value]))?;
        let mut call = Call::new(op, name, condition);
        call.push(text)?;
        self.finish(&call, Target::None)
    }

    /// What a token that starts with a quote stands for.
    #[inline(never)]
    pub(super) fn quoted(&mut self, token: &'s str) -> Read<'s, Meaning<'s>> {
        let mut text = heapless::String::<{ Limit::TextLength.max() }>::new();
        let mut characters = token.chars().skip(1);
        loop {
            let character = match characters.next() {
                None => return Err(Cause::Expected("a closing `\"` on this line").at(token)),
                Some('"') => return self.record_text(&text, token),
                Some('\\') => {
                    let letter = characters.next();
                    let unknown = Cause::Expected("`n`, `t`, `\"` or `\\` after each `\\`");
                    ESCAPES.iter().find(|it| Some(it.0) == letter).ok_or(unknown.at(token))?.1
                }
                Some(other) => other,
            };
            let too_long = |_| Cause::kernel(ErrorKind::TooMany(Limit::TextLength)).at(token);
            text.push(character).map_err(too_long)?;
        }
    }

    fn record_text(&mut self, text: &str, written: &'s str) -> Read<'s, Meaning<'s>> {
        // It is stored each time that it is read, with up to 32 bytes more, even if no operation takes it.
        if self.expanded.is_some() {
            self.add_expanded(text.len() + 32, written)?;
        }
        let scope = self.scope.ok_or(Cause::Invalid(NOT_CONSTANT).at(written))?;
        let variable = scope.text(text);
        check(scope, written).map(|()| Meaning::Variable(variable))
    }
}

/// Writes `text` as it is read.
pub(super) fn quote(text: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        match ESCAPES.iter().find(|it| it.1 == character) {
            Some((letter, _)) => write!(f, "\\{letter}"),
            None => f.write_char(character),
        }?;
    }
    f.write_char('"')
}
