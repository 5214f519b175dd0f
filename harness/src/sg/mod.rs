//! Reads `.sg` files: a kernel, then any number of launches with the results to expect.
//! `docs/text-form.md` has the grammar.

mod commas;
mod data;
mod files;
mod launch;
mod numbers;
mod origin;
mod outline;
mod sweep;
mod tokens;
mod values;
mod variants;
mod view;

pub use files::Files;
pub use outline::Work;
pub use variants::{Variant, Variants, variants};

use crate::case::Case;
use numbers::{Numbers, Reach};
use outline::Outline;
use scopegen::text::{self, Constants, Given, Location, ParseError};
use scopegen_runtime::heap::OwnedKernel;
use std::{collections::HashSet, fmt};
use tokens::Tokens;

/// What a `.sg` file holds.
#[derive(Clone, Debug)]
pub struct File {
    /// The kernel.
    pub kernel: OwnedKernel,
    /// Its launches, each under a name of its own. Those that sweep have the file's own constants.
    pub launches: Vec<(String, Case)>,
    /// One for each of those.
    outlines: Vec<Outline>,
    /// For each further launch, the trouble with a file that it names. The kernel is of use without them, as for
    /// making those files.
    pub lacking: Vec<Error>,
}

/// Reads a whole text.
pub fn read(source: &str) -> Result<File, Error> {
    read_with(source, &[], &Files::default())
}

/// Likewise, with other values for some of its constants, and the files beside it.
pub fn read_with(source: &str, constants: Given<'_>, files: &Files) -> Result<File, Error> {
    let (kernel, rest) = files.own_kernel(source, constants)?;
    let mut workspace = vec![0; text::workspace_bound(source)];
    let mut reading = Reading::new(source, rest, constants, files, &mut workspace)?;
    let mut file = File { kernel, launches: Vec::new(), outlines: Vec::new(), lacking: Vec::new() };
    let mut names = HashSet::new();
    while !reading.tokens.skip_newlines().peek().is_empty() {
        reading.tokens.expect("launch").map_err(|it| it.located_in(source))?;
        let title = reading.tokens.peek();
        if !names.insert(title.trim_matches('"')) {
            return Err(Fault::new(title, "an earlier launch has this name").located_in(source));
        }
        match reading.launch(&file.kernel) {
            Ok((name, case, outline)) => {
                file.launches.push((name.into(), case));
                file.outlines.push(outline);
            }
            Err(fault) if fault.is_in_other_file => {
                file.lacking.push(fault.located_in(source));
                while !matches!(reading.tokens.take(), "}" | "") {}
            }
            Err(fault) => return Err(fault.located_in(source)),
        }
    }
    Ok(file)
}

/// The kernel, and the text after it. Reports give its lines if it has a `file`.
fn kernel<'s>(
    file: Option<&str>,
    source: &'s str,
    constants: Given<'s>,
) -> Result<(OwnedKernel, &'s str), Error> {
    scopegen_runtime::source::read(file, source, constants).map_err(|it| malformed(&it, source))
}

fn malformed(error: &ParseError<'_>, source: &str) -> Error {
    Fault::new(error.text(), error.cause().to_string()).located_in(source)
}

/// A place among a file's launches, and what they may name.
struct Reading<'s, 'w> {
    source: &'s str,
    tokens: Tokens<'s>,
    numbers: Numbers<'s, 'w>,
    files: &'w Files,
}

impl<'s, 'w> Reading<'s, 'w> {
    /// At `rest`, which is the end of `source`.
    fn new(
        source: &'s str,
        rest: &'s str,
        constants: Given<'s>,
        files: &'w Files,
        workspace: &'w mut [u8],
    ) -> Result<Self, Error> {
        let constants =
            Constants::of(source, constants, workspace).map_err(|it| malformed(&it, source))?;
        Ok(Self { source, tokens: Tokens::new(rest), numbers: Numbers(constants), files })
    }

    /// How far into the source it is.
    fn offset(&self) -> usize {
        self.source.len() - self.tokens.rest().len()
    }

    fn count(&mut self, what: &str) -> Result<u64, Fault<'s>> {
        self.numbers.count(&mut self.tokens, what, Reach::Whole)
    }

    /// Takes the next token if it is one of these words, which came with version 2.
    fn keyword(&mut self, words: &[&str]) -> Result<Option<&'s str>, Fault<'s>> {
        match self.tokens.peek() {
            word if !words.contains(&word) => Ok(None),
            word if !self.numbers.0.has_expressions() => Err(Fault::new(word, NEEDS_VERSION_2)),
            _ => Ok(Some(self.tokens.take())),
        }
    }
}

const NEEDS_VERSION_2: &str = "that needs `scopegen 2` as the file's first line";

/// Why a text is not a `.sg` file. It prints as ``line:column: at `text`: cause``.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Where the offending text starts.
    pub location: Location,
    /// The offending text, which is empty at the end of the file.
    pub text: String,
    /// What is wrong with it.
    pub cause: String,
    /// Its line, and carets under it, each after a line break.
    pub excerpt: String,
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location.quoting(&self.text), self.cause)
    }
}

/// An error whose line has not been counted yet.
struct Fault<'s> {
    text: &'s str,
    cause: String,
    /// The text names a file, and the trouble is with that.
    is_in_other_file: bool,
}

impl<'s> Fault<'s> {
    fn new(text: &'s str, cause: impl Into<String>) -> Self {
        Self { text, cause: cause.into(), is_in_other_file: false }
    }

    fn in_other_file(text: &'s str, cause: String) -> Self {
        Self { text, cause, is_in_other_file: true }
    }

    fn located_in(self, source: &str) -> Error {
        let Self { text, cause, .. } = self;
        let excerpt = Location::excerpt(text, source).to_string();
        Error { location: Location::of(text, source), text: text.into(), cause, excerpt }
    }
}
