//! The `.sg` text form. [`parse`] reads a kernel, and a [`Kernel`]'s `Display` prints one that reads
//! back equal. `docs/text-form.md` has the grammar.
//!
//! ```
//! # use scopegen_core as scopegen;
//! use scopegen::text;
//!
//! let source = "scopegen 2
//! kernel double(input x: f32, output y: f32) block 64 {
//!     y[@absolute_pos] = x[@absolute_pos] * 2
//! }";
//! let (mut storage, mut workspace) = ([0; 1024], [0; 1024]);
//! let kernel = text::parse(source, &mut storage, &mut workspace)?;
//! assert!(kernel.to_string().contains("mul %0, 2.0"));
//! # Ok::<(), text::ParseError<'static>>(())
//! ```
//!
//! There is no syntax tree. Each operation is recorded as it is read, and the text of an unrolled loop or a function is
//! read again for each trip or call. So the place of a verifier's error is found by reading up to its operation again.

mod constants;
mod control;
mod definitions;
mod error;
mod expression;
mod header;
mod known;
mod lexer;
mod number;
mod print;
mod printing;
mod reader;
mod record;
mod report;
pub(crate) mod setting;
mod statement;
mod suggest;
mod symbols;
mod term;

pub use constants::{Constants, Given, constant_names};
pub use error::{Location, ParseError};
pub use suggest::Suggestion;
#[doc(hidden)]
pub use {
    error::printable,
    report::{describe, quote_line, shown_file},
};

pub(crate) use number::Bare;

use crate::ir::{Kernel, Operation, Scope};
use lexer::{Kind, Lexer};

/// The newest version of the text form that is read. Printing needs only version 1.
pub const VERSION: u32 = 2;

/// The limits of a kernel that unrolls a loop or calls a function: its operations, and the text of all its trips and calls.
const MOST_EXPANDED_OPERATIONS: usize = 250_000;
const MOST_EXPANDED_BYTES: usize = 16 << 20;

/// Reads and verifies the kernel in `source`, and skips any launches after it.
///
/// The kernel is recorded in `storage`. `workspace` holds the names until the call returns.
/// [`storage_bound`] and [`workspace_bound`] give sizes that are sure to be enough.
///
/// # Errors
///
/// The first fault in the text or in its kernel, or a [buffer](ParseError::full_buffer) that is too
/// small. The error borrows `source`: to keep it for longer, turn it into a string.
pub fn parse<'a, 's>(
    source: &'s str,
    storage: &'a mut [u8],
    workspace: &mut [u8],
) -> Result<Kernel<'a>, ParseError<'s>> {
    parse_with(source, &[], storage, workspace)
}

/// Like [`parse`], with other values for some of the [constants](constant_names) that come before the kernel.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::{ir::Literal, text};
///
/// let source = "scopegen 2
/// const WARPS = 2
/// kernel idle() block 32 * WARPS {}";
/// let mut storage = [0; 64];
/// let kernel = text::parse_with(source, &[("WARPS", Literal::Int(4))], &mut storage, &mut [0; 256])?;
/// assert_eq!(kernel.block_size(), [128, 1, 1]);
/// # Ok::<(), text::ParseError<'static>>(())
/// ```
///
/// # Errors
///
/// Those of [`parse`]. A name that is no such constant is one too, and is placed at the end of the source.
pub fn parse_with<'a, 's>(
    source: &'s str,
    constants: Given<'s>,
    storage: &'a mut [u8],
    workspace: &mut [u8],
) -> Result<Kernel<'a>, ParseError<'s>> {
    parse_traced(source, constants, storage, workspace, None).map(|(kernel, _)| kernel)
}

/// Is told each [position](crate::ir::Source::position) as it is read: its number, its offset in the source, and the
/// offsets of the calls that it is in, from the innermost.
#[doc(hidden)]
pub type Trace<'t> = &'t dyn Fn(u32, u32, &mut dyn Iterator<Item = u32>);

/// Like [`parse_with`], but also returns the rest of `source`, unread, from its first `launch` on. Any `trace` is told
/// where the heading and each operation are.
#[doc(hidden)]
pub fn parse_traced<'a, 's>(
    source: &'s str,
    constants: Given<'s>,
    storage: &'a mut [u8],
    workspace: &mut [u8],
    trace: Option<Trace<'_>>,
) -> Result<(Kernel<'a>, &'s str), ParseError<'s>> {
    reader::kernel(source, constants, storage, workspace, trace)
}

/// Enough storage to [`parse`] `source`, with any constants.
///
/// A source that unrolls a loop or has a function could grow to the limit for those, which takes 28 MB, or 45 MB
/// with a text in quotes. Where memory is short, start smaller and grow the storage if an error names it.
pub fn storage_bound(source: &str) -> usize {
    let mut lexer = Lexer::new(source);
    let has_expressions = header::version(&mut lexer).is_ok_and(|version| version >= 2);
    let (mut tokens, mut expands, mut has_texts) = (0_usize, false, false);
    while lexer.peek().kind != Kind::End {
        let token = lexer.take();
        tokens += 1;
        expands |= matches!(token.text, "unroll" | "fn");
        has_texts |= token.kind == Kind::Text;
    }
    // No token of version 1 adds more than an operation does, apart from the bytes of a name. One of version 2 may
    // also be an operator, which takes up to three operations for each of its sides.
    let operations = match (has_expressions, expands) {
        (false, _) => 0,
        (true, false) => tokens.saturating_mul(3),
        (true, true) => tokens.saturating_mul(3).max(MOST_EXPANDED_OPERATIONS),
    };
    let listed = tokens.saturating_mul(size_of::<Operation>()).saturating_add(source.len());
    let texts = if has_expressions && has_texts && expands { MOST_EXPANDED_BYTES } else { 0 };
    listed.saturating_add(texts).saturating_add(Scope::storage_bound(operations, 0))
}

/// Enough workspace to [`parse`] `source`.
pub const fn workspace_bound(source: &str) -> usize {
    symbols::most_declarations(source).saturating_mul(symbols::BYTES_PER_DECLARATION)
}
