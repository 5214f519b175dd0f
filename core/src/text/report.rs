//! How reports name an operation, and quote the line that it is on.

use super::error::printable;
use super::lexer::{is_blank, is_newline};
use super::symbols::MOST_CALLS;
use crate::Site;
use crate::ir::{Position, Source};
use core::fmt;

/// The most bytes of a line that are quoted.
const LONGEST_QUOTE: usize = 160;

/// Names an operation by its place in `source`, and the calls that it was inlined by. Without one, by its number.
pub fn describe(site: Site, source: Option<Source<'_>>) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let Some(source) = source else { return write!(f, "{site}") };
        let own = source.position(site.index.saturating_add(1));
        let caller = |it: &Position| (it.call != 0).then(|| source.position(it.call));
        write!(f, "`{}` (", site.op)?;
        for (depth, it) in core::iter::successors(Some(own), caller).take(MOST_CALLS).enumerate() {
            let lead = if depth == 0 { "" } else { ", called from " };
            write!(f, "{lead}{}:{}:{}", shown_file(source), it.line, it.column)?;
        }
        site.tag.iter().try_for_each(|tag| write!(f, ", tag {tag}"))?;
        f.write_str(")")
    })
}

/// The file's name, as [`describe`] writes it.
pub fn shown_file(source: Source<'_>) -> impl fmt::Display {
    printable(source.file())
}

/// A line of the source, without its indentation, if the text has it.
pub fn quote_line(source: Source<'_>, line: u32) -> Option<impl fmt::Display> {
    let mut lines = source.text().split("\r\n").flat_map(|it| it.split(is_newline));
    let text = lines.nth(line.checked_sub(1)? as usize)?.trim_matches(is_blank);
    (!text.is_empty()).then(|| printable(&text[..text.floor_char_boundary(LONGEST_QUOTE)]))
}
