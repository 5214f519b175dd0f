use super::VERSION;
use super::lexer::{is_blank, is_newline};
use super::suggest::Suggestion;
use super::symbols::Symbols;
use crate::ir::Item;
use crate::{Buffer, Error};
use core::fmt::{self, Write};

/// The most bytes of an offending text that a message shows.
pub(super) const SHOWN: usize = 80;

/// A place in a text, as an editor counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Location {
    /// Its line, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
}

impl Location {
    /// Where `part`, a slice of `source`, starts. Any other text is placed at the end.
    #[doc(hidden)]
    pub fn of(part: &str, source: &str) -> Self {
        let before = source.get(..offset_of(part, source)).unwrap_or(source);
        let before = before.trim_start_matches('\u{feff}');
        // Searching for a string would take over a kilobyte of code.
        let pairs = before.as_bytes().array_windows().filter(|it| *it == b"\r\n").count();
        let breaks = before.matches(['\n', '\r']).count() - pairs;
        let column = before.chars().rev().take_while(|it| !matches!(it, '\n' | '\r')).count();
        Self { line: breaks + 1, column: column + 1 }
    }

    /// How a message about `text`, which starts here, begins: ``line:column: at `text` ``.
    #[doc(hidden)]
    pub fn quoting(self, text: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| match text.chars().next() {
            None => write!(f, "{self}: at the end of the file"),
            Some('\n' | '\r') => write!(f, "{self}: at the end of the line"),
            Some(first) if first.is_control() => {
                write!(f, "{self}: at `{}`", first.escape_default())
            }
            Some(_) => {
                write!(f, "{self}: at `{}`", printable(&text[..text.floor_char_boundary(SHOWN)]))
            }
        })
    }

    /// Two lines, each after a line break: that of `source` which has `part`, and carets under that.
    #[doc(hidden)]
    pub fn excerpt(part: &str, source: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let Some((before, rest)) = source.split_at_checked(offset_of(part, source)) else {
                return Ok(());
            };
            let before =
                before.rsplit(is_newline).next().unwrap_or_default().trim_start_matches(is_blank);
            let before = &before[before.ceil_char_boundary(before.len().saturating_sub(SHOWN))..];
            let rest = rest[..rest.floor_char_boundary(SHOWN)]
                .split(is_newline)
                .next()
                .unwrap_or_default();
            let marked = rest[..rest.floor_char_boundary(part.len())].chars().count();
            write!(f, "\n    {}{}\n    ", printable(before), printable(rest))?;
            before.chars().try_for_each(|_| f.write_char(' '))?;
            (0..marked.max(1)).try_for_each(|_| f.write_char('^'))
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// `text` without what a terminal would act on, character for character.
pub fn printable(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| {
            f.write_char(match character {
                _ if is_blank(character) => ' ',
                '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
                _ if character.is_control() => char::REPLACEMENT_CHARACTER,
                _ => character,
            })
        })
    })
}

pub(super) fn offset_of(part: &str, source: &str) -> usize {
    part.as_ptr().addr().wrapping_sub(source.as_ptr().addr())
}

/// Why a text is not a kernel. It prints as ``line:column: at `text`: cause``, and with `{:#}` the line
/// follows, with carets under the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ParseError<'s> {
    source: &'s str,
    /// Its location, in less room.
    line: u32,
    column: u32,
    fault: Fault<'s>,
    /// If it is in an inlined function, the lines of the innermost call and of the outermost. Otherwise zeros.
    call_lines: [u32; 2],
}

impl<'s> ParseError<'s> {
    /// Where the offending text starts.
    pub const fn location(&self) -> Location {
        Location { line: self.line as usize, column: self.column as usize }
    }

    /// The offending text, which is empty at the end of the source.
    pub const fn text(&self) -> &'s str {
        self.fault.text
    }

    /// What is wrong with that text and, if it is in a function, in which call of that.
    pub fn cause(&self) -> impl fmt::Display + use<> {
        let (cause, [inner, outer]) = (self.fault.cause, self.call_lines);
        fmt::from_fn(move |f| {
            write!(f, "{cause}")?;
            if inner != 0 {
                write!(f, "; in the call on line {inner}")?;
            }
            if outer != inner { write!(f, ", within that on line {outer}") } else { Ok(()) }
        })
    }

    /// The builder's or verifier's error, unless the fault is in the spelling.
    pub const fn kernel_error(&self) -> Option<Error> {
        match self.fault.cause {
            Cause::Kernel(error) => Some(error),
            _ => None,
        }
    }

    /// The buffer that was too small, if that is the cause.
    pub fn full_buffer(&self) -> Option<Buffer> {
        self.kernel_error()?.full_buffer()
    }
}

impl core::error::Error for ParseError<'_> {}

impl fmt::Display for ParseError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location().quoting(self.text()), self.cause())?;
        if f.alternate() {
            write!(f, "{}", Location::excerpt(self.text(), self.source))
        } else {
            Ok(())
        }
    }
}

/// Without the source, which may be long.
impl fmt::Debug for ParseError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParseError")
            .field("location", &self.location())
            .field("fault", &self.fault)
            .finish_non_exhaustive()
    }
}

/// An error whose line has not been counted yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fault<'s> {
    pub(super) text: &'s str,
    pub(super) cause: Cause,
}

impl<'s> Fault<'s> {
    pub(super) fn located_in(self, source: &'s str) -> ParseError<'s> {
        let Location { line, column } = Location::of(self.text, source);
        let [line, column] = [line, column].map(|it| u32::try_from(it).unwrap_or(u32::MAX));
        ParseError { source, line, column, fault: self, call_lines: [0; 2] }
    }

    /// The same, with the calls that were being inlined when it was found.
    #[inline(never)]
    pub(super) fn located_by(self, symbols: &Symbols<'s, '_>) -> ParseError<'s> {
        let (source, mut error) = (symbols.source, self.located_in(symbols.source));
        for call in symbols.calls() {
            let text = source.get(call as usize..).unwrap_or_default();
            let line = Location::of(text, source).line as u32;
            error.call_lines = match error.call_lines {
                // The fault is in the arguments of this call, or in the use of its result.
                _ if line == error.line => [0; 2],
                [0, _] => [line; 2],
                [inner, _] => [inner, line],
            };
        }
        error
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Expected(&'static str),
    Invalid(&'static str),
    /// A name that nothing has.
    Unknown(&'static str, Suggestion),
    /// An argument that a function's parameter does not take.
    Mistyped {
        found: Item,
        wanted: Item,
    },
    NewerVersion,
    Kernel(Error),
}

impl Cause {
    pub(super) const fn at(self, text: &str) -> Fault<'_> {
        Fault { text, cause: self }
    }

    pub(super) fn unknown(
        problem: &'static str,
        written: &str,
        names: &mut dyn Iterator<Item = &str>,
    ) -> Self {
        Self::Unknown(problem, Suggestion::among(written, names))
    }

    pub(super) fn kernel(error: impl Into<Error>) -> Self {
        Self::Kernel(error.into())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expected(what) => write!(f, "expected {what}"),
            Self::Invalid(rule) => f.write_str(rule),
            Self::Unknown(problem, suggestion) => write!(f, "{problem}{suggestion}"),
            Self::Mistyped { found, wanted } => {
                write!(f, "it is {found}, but the function takes {wanted}")
            }
            Self::NewerVersion => {
                write!(f, "the file needs a newer scopegen: this one reads up to version {VERSION}")
            }
            Self::Kernel(error) => error.fmt(f),
        }
    }
}
