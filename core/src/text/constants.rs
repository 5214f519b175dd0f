//! A file's constants, apart from its kernel.

use super::error::{Cause, ParseError};
use super::lexer::{Kind, Lexer, unmarked};
use super::reader::Reader;
use super::record::NOT_CONSTANT;
use super::symbols::Symbols;
use super::term::Meaning;
use crate::ir::{Constant, Elem, Literal};
use core::fmt::{self, Display};

/// Names of a file's constants, with the values that replace theirs.
pub type Given<'s> = &'s [(&'s str, Literal)];

/// The names of the constants that come before the kernel, which are those that can be [given](super::parse_with).
pub fn constant_names(source: &str) -> impl Iterator<Item = &str> {
    let (mut lexer, mut depth, mut previous) = (Lexer::new(source), 0_isize, "");
    core::iter::from_fn(move || {
        loop {
            let word = lexer.take().text;
            let before = core::mem::replace(&mut previous, word);
            match word {
                "" => return None,
                "{" | "(" => depth += 1,
                "}" | ")" => depth -= 1,
                _ if depth != 0 => {}
                _ if before == "const" && lexer.peek().text == "=" => return Some(unmarked(word)),
                "kernel" if matches!(lexer.peek().kind, Kind::Word | Kind::Marked) => return None,
                _ => {}
            }
        }
    })
}

/// What the launches of a file may use.
#[doc(hidden)]
pub struct Constants<'s, 'w> {
    symbols: Symbols<'s, 'w>,
    has_expressions: bool,
    /// All expressions count towards one limit.
    expanded: Option<usize>,
}

impl<'s, 'w> Constants<'s, 'w> {
    /// Those before the kernel in `source`.
    ///
    /// # Errors
    ///
    /// The first fault in that part of the text.
    pub fn of(
        source: &'s str,
        given: Given<'s>,
        workspace: &'w mut [u8],
    ) -> Result<Self, ParseError<'s>> {
        let mut symbols = Symbols::new(source, workspace);
        let read = Reader::after_definitions(&mut symbols, given).map(|it| it.has_expressions);
        Ok(Self {
            has_expressions: read.map_err(|it| it.located_in(source))?,
            symbols,
            expanded: None,
        })
    }

    /// Whether the file's version has expressions.
    pub const fn has_expressions(&self) -> bool {
        self.has_expressions
    }

    /// Works out the expression that `text`, a part of the source, starts with. Gives also the text after it.
    /// With `is_operand`, only brackets may hold an operator between two operands.
    ///
    /// # Errors
    ///
    /// The offending text and the cause. Its line is not counted, since the caller may go on.
    pub fn evaluate(
        &mut self,
        text: &'s str,
        elem: Elem,
        is_operand: bool,
    ) -> Result<(Constant, &'s str), (&'s str, impl Display + use<>)> {
        let source = self.symbols.source;
        let mut reader = Reader {
            expanded: self.expanded,
            ..Reader::new(Lexer::new(text), &mut self.symbols, true)
        };
        let term = if is_operand { reader.unary() } else { reader.expression() };
        let value = term.and_then(|term| match reader.settle(term, None)?.meaning {
            Meaning::Constant(constant) if constant.elem() == elem => Ok(constant),
            Meaning::Variable(_) => Err(Cause::Invalid(NOT_CONSTANT).at(term.text)),
            _ => term.typed(elem),
        });
        self.expanded = reader.expanded;
        let outcome =
            value.map(|it| (it, reader.lexer.rest_of(source))).map_err(|it| (it.text, it.cause));
        // A failure may have been within a function.
        while self.symbols.close_scope().is_some() {}
        outcome
    }
}

impl fmt::Debug for Constants<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.symbols.names(|_| true)).finish()
    }
}
