//! Splits text into tokens. No word is reserved here: its place decides what it means.

use super::error::{Cause, Fault, SHOWN, offset_of};
use super::number;
use core::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// `%word`, which is a name whatever it spells.
    Marked,
    /// `@word`.
    Builtin,
    /// `#word`.
    Tag,
    Number,
    /// From a `"` to the one that closes it, or else to the end of the line.
    Text,
    /// `..`, an operator, or any other one character.
    Symbol,
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    pub(super) kind: Kind,
    pub(super) text: &'s str,
}

/// A position in a text. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'s> {
    next: Token<'s>,
    after: &'s str,
    /// The text from the end of the last token that was taken.
    rest: &'s str,
}

impl<'s> Lexer<'s> {
    pub(super) fn new(rest: &'s str) -> Self {
        let text = skip_blanks(rest);
        let (kind, length) = measure(text);
        let (text, after) = text.split_at(length);
        Self { next: Token { kind, text }, after, rest }
    }

    pub(super) const fn peek(&self) -> Token<'s> {
        self.next
    }

    /// The token after the next.
    pub(super) fn peek_second(&self) -> Token<'s> {
        Self::new(self.after).next
    }

    pub(super) fn take(&mut self) -> Token<'s> {
        core::mem::replace(self, Self::new(self.after)).next
    }

    /// Takes the first bytes of the next token, which must be ASCII.
    pub(super) fn skip_bytes(&mut self, count: usize) {
        *self = Self::new(&skip_blanks(self.rest)[count..]);
    }

    /// What has been taken since the offset `start` in `source`, as far as the end of that line.
    pub(super) fn taken_since(&self, start: u32, source: &'s str) -> &'s str {
        let taken = source.get(start as usize..offset_of(self.rest, source)).unwrap_or_default();
        // Searching all of it would take time with the square of a long sum's length.
        let head = &taken[..taken.floor_char_boundary(SHOWN)];
        &head[..prefix(head, |it| !is_newline(it))]
    }

    /// What is left of `source`, from the next token on.
    pub(super) fn rest_of(&self, source: &'s str) -> &'s str {
        source.get(offset_of(self.next.text, source)..).unwrap_or_default()
    }

    pub(super) fn skip_newlines(&mut self) {
        while self.next.kind == Kind::Newline {
            self.take();
        }
    }

    /// Takes the next token if it is `text`.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.next.text == text;
        if found {
            self.take();
        }
        found
    }

    pub(super) fn expected(&self, what: &'static str) -> Fault<'s> {
        Cause::Expected(what).at(self.next.text)
    }

    /// Takes the token that `quoted` holds between backticks.
    pub(super) fn expect(&mut self, quoted: &'static str) -> Result<(), Fault<'s>> {
        if self.eat(quoted.trim_matches('`')) { Ok(()) } else { Err(self.expected(quoted)) }
    }

    /// Takes a token that spells a `T`.
    pub(super) fn read<T: FromStr>(&mut self, what: &'static str) -> Result<T, Fault<'s>> {
        let value = self.next.text.parse().map_err(|_| self.expected(what))?;
        self.take();
        Ok(value)
    }

    /// Takes a name as it is written, with its `%` if it has one.
    pub(super) fn name(&mut self) -> Result<&'s str, Fault<'s>> {
        match self.next.kind {
            Kind::Word if number::is_literal_word(self.next.text) => {
                Err(Cause::Invalid("this is a literal: put `%` before it to make it a name")
                    .at(self.next.text))
            }
            Kind::Word | Kind::Marked => Ok(self.take().text),
            _ => Err(self.expected("a name")),
        }
    }
}

/// A name without its optional `%`.
pub(super) fn unmarked(name: &str) -> &str {
    name.strip_prefix('%').unwrap_or(name)
}

pub(super) const fn is_newline(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() && !is_newline(character) || character == '\u{feff}'
}

fn skip_blanks(text: &str) -> &str {
    // Slicing by length keeps even an empty rest at its place in the source.
    let text = &text[prefix(text, is_blank)..];
    if text.starts_with("//") { &text[prefix(text, |it| !is_newline(it))..] } else { text }
}

/// The length of the run of characters at the start of `text` that pass `test`.
fn prefix(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|it| !test(it)).unwrap_or(text.len())
}

pub(super) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word_length(text: &str) -> usize {
    prefix(text, is_in_word)
}

pub(super) fn word_at(text: &str) -> &str {
    &text[..word_length(text)]
}

/// The length of the symbol at the start of `text`.
fn symbol_length(text: &str, first: char) -> usize {
    match text.as_bytes() {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [a @ (b'.' | b'<' | b'>' | b'&' | b'|'), b, ..] if a == b => 2,
        [a, b'=', ..] if b"=!<>+-*/%&|^".contains(a) => 2,
        _ => first.len_utf8(),
    }
}

/// The kind and length of the token at the start of `text`.
fn measure(text: &str) -> (Kind, usize) {
    let Some(first) = text.chars().next() else { return (Kind::End, 0) };
    let word_after = |kind| match word_length(&text[1..]) {
        0 => (Kind::Symbol, symbol_length(text, first)),
        length => (kind, 1 + length),
    };
    match first {
        '\n' | '\r' => (Kind::Newline, 1),
        '"' => (Kind::Text, quoted_length(text)),
        '%' => word_after(Kind::Marked),
        '@' => word_after(Kind::Builtin),
        '#' => word_after(Kind::Tag),
        '-' | '+' if word_length(&text[1..]) > 0 => (Kind::Number, 1 + number_length(&text[1..])),
        _ if first.is_ascii_digit() || text.starts_with(number::NAN_WITH_PAYLOAD) => {
            (Kind::Number, number_length(text))
        }
        _ => match word_length(text) {
            0 => (Kind::Symbol, symbol_length(text, first)),
            length => (Kind::Word, length),
        },
    }
}

fn quoted_length(text: &str) -> usize {
    let mut is_escaped = true;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b'\r' => return offset,
            b'"' if !is_escaped => return offset + 1,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    text.len()
}

/// Takes in whatever clings to the number, so that an error shows all of it.
fn number_length(text: &str) -> usize {
    let mut length = word_length(text);
    let is_decimal =
        text.starts_with(|it: char| it.is_ascii_digit()) && !text[..length].contains(['x', 'X']);
    loop {
        let (taken, rest) = text.split_at(length);
        let joins = match rest.as_bytes() {
            [b'.', b'.', ..] => false,
            [b'.', ..] => true,
            [b'-' | b'+', ..] => is_decimal && taken.ends_with(['e', 'E']),
            [b'(', ..] => taken == "nan",
            [b')', ..] => taken.starts_with(number::NAN_WITH_PAYLOAD) && !taken.contains(')'),
            _ => false,
        };
        if !joins {
            return length;
        }
        length += 1 + word_length(&rest[1..]);
    }
}
