//! Splits launches into tokens: punctuation, line ends, quoted text, and the runs between them.

use super::{Fault, commas};
use std::str::FromStr;

const NEWLINES: [char; 2] = ['\n', '\r'];
const PUNCTUATION: [char; 7] = ['{', '}', '[', ']', ',', '=', '*'];

/// A position in a text. The token at its end is empty.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'s> {
    next: &'s str,
    /// The text from `next` on.
    rest: &'s str,
}

impl<'s> Tokens<'s> {
    pub(super) fn new(text: &'s str) -> Self {
        let from = |text: &'s str, start: Option<usize>| &text[start.unwrap_or(text.len())..];
        let mut text =
            from(text, text.find(|it: char| !it.is_whitespace() || NEWLINES.contains(&it)));
        if text.starts_with("//") {
            text = from(text, text.find(NEWLINES));
        }
        Self { next: &text[..token_length(text)], rest: text }
    }

    pub(super) const fn peek(&self) -> &'s str {
        self.next
    }

    /// The text from the next token on.
    pub(super) const fn rest(&self) -> &'s str {
        self.rest
    }

    pub(super) fn take(&mut self) -> &'s str {
        std::mem::replace(self, Self::new(&self.rest[self.next.len()..])).next
    }

    pub(super) fn skip_newlines(&mut self) -> &mut Self {
        while self.next.starts_with(NEWLINES) {
            self.take();
        }
        self
    }

    /// Takes the next token if it is `text`.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        (self.next == text).then(|| self.take()).is_some()
    }

    pub(super) fn expected(&self, what: &str) -> Fault<'s> {
        Fault::new(self.next, format!("expected {what}"))
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<(), Fault<'s>> {
        self.eat(text).then_some(()).ok_or_else(|| self.expected(&format!("`{text}`")))
    }

    pub(super) fn expect_line_end(&self) -> Result<(), Fault<'s>> {
        let at_end = matches!(self.next, "" | "\n" | "\r" | "}");
        at_end.then_some(()).ok_or_else(|| self.expected("the end of the line"))
    }

    /// Takes a token that spells a `T`.
    pub(super) fn read<T: FromStr>(&mut self, what: &str) -> Result<T, Fault<'s>> {
        self.next.parse().map_err(|_| self.expected(what)).inspect(|_| _ = self.take())
    }

    /// Takes a word, or text in double quotes, which it returns without them.
    pub(super) fn label(&mut self, what: &str) -> Result<&'s str, Fault<'s>> {
        let quoted = self.next.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        let is_word = self.next.starts_with(|it: char| it.is_alphanumeric() || it == '_');
        let label = quoted.filter(|text| !text.is_empty()).or(is_word.then_some(self.next));
        label.ok_or_else(|| self.expected(what)).inspect(|_| _ = self.take())
    }

    /// Takes text in double quotes, and returns it without them.
    pub(super) fn quoted(&mut self, what: &str) -> Result<&'s str, Fault<'s>> {
        let what = format!("{what} in double quotes");
        if self.next.starts_with('"') { self.label(&what) } else { Err(self.expected(&what)) }
    }

    /// Reads `[a, b, c]`, which may span lines, calling `element` at each.
    pub(super) fn list(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Result<(), Fault<'s>>,
    ) -> Result<(), Fault<'s>> {
        self.expect("[")?;
        let start = *self;
        while !self.skip_newlines().eat("]") {
            element(self)?;
            if !self.skip_newlines().eat(",") && self.next != "]" {
                return Err(self.expected("`,` or `]`"));
            }
        }
        commas::check_list(self.text_since(start))
    }

    /// What was taken since `start`, and any blanks and comment after it.
    pub(super) fn text_since(&self, start: Self) -> &'s str {
        &start.rest[..start.rest.len() - self.rest.len()]
    }
}

fn token_length(text: &str) -> usize {
    if text.starts_with(PUNCTUATION) || text.starts_with(NEWLINES) {
        return 1;
    }
    if let Some(quoted) = text.strip_prefix('"') {
        let end = quoted.find(['"', '\n', '\r']).unwrap_or(quoted.len());
        return 1 + end + usize::from(quoted[end..].starts_with('"'));
    }
    let ends = |&(at, it): &(usize, char)| {
        it.is_whitespace() || PUNCTUATION.contains(&it) || text[at..].starts_with("//")
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}
