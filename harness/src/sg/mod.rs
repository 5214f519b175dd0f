//! Reads `.sg` files: a kernel, then any number of launches with the results to expect.
//! `docs/text-form.md` has the grammar.

mod commas;
mod launch;
mod numbers;
mod tokens;
mod values;
mod view;

use crate::case::Case;
use numbers::Numbers;
use scopegen::text::{self, Constants, Given, Location, ParseError};
use scopegen_runtime::heap::{self, OwnedKernel};
use std::{collections::HashSet, fmt};
use tokens::Tokens;

/// What a `.sg` file holds.
#[derive(Clone, Debug)]
pub struct File {
    /// The kernel.
    pub kernel: OwnedKernel,
    /// Its launches, each under a name of its own.
    pub launches: Vec<(String, Case)>,
}

/// Reads a whole file.
pub fn read(source: &str) -> Result<File, Error> {
    read_with(source, &[])
}

/// Likewise, with other values for some of its constants.
pub fn read_with(source: &str, constants: Given<'_>) -> Result<File, Error> {
    let mut storage = vec![0; text::storage_bound(source)];
    let mut workspace = vec![0; text::workspace_bound(source)];
    let error = |text: &str, cause| Error {
        location: Location::of(text, source),
        text: text.into(),
        cause,
        excerpt: Location::excerpt(text, source).to_string(),
    };
    let malformed = |it: ParseError<'_>| error(it.text(), it.cause().to_string());
    let (kernel, rest) = text::parse_with_launches(source, constants, &mut storage, &mut workspace)
        .map_err(malformed)?;
    let kernel = heap::own(&kernel);
    let mut numbers = Numbers(Constants::of(source, constants, &mut workspace).map_err(malformed)?);
    let launches = launches(&kernel, Tokens::new(rest), &mut numbers)
        .map_err(|it| error(it.text, it.cause))?;
    Ok(File { kernel, launches })
}

fn launches<'s>(
    kernel: &OwnedKernel,
    mut tokens: Tokens<'s>,
    numbers: &mut Numbers<'s, '_>,
) -> Result<Vec<(String, Case)>, Fault<'s>> {
    let (mut launches, mut names) = (Vec::new(), HashSet::new());
    while !tokens.skip_newlines().peek().is_empty() {
        tokens.expect("launch")?;
        let title = tokens.peek();
        let name = tokens.label("the launch's name")?;
        if !names.insert(name) {
            return Err(Fault::new(title, "an earlier launch has this name"));
        }
        launches.push((name.into(), launch::read(kernel, title, &mut tokens, numbers)?));
    }
    Ok(launches)
}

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
}

impl<'s> Fault<'s> {
    fn new(text: &'s str, cause: impl Into<String>) -> Self {
        Self { text, cause: cause.into() }
    }
}
