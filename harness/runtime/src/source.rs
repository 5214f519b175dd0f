//! Reads `.sg` text into a kernel that knows where each of its operations was written.

use crate::Error;
use crate::heap::{OwnedKernel, own};
use scopegen::ir::{Kernel, Position, Source};
use scopegen::text::{self, Given, ParseError};
use std::cell::RefCell;
use std::collections::HashMap;

/// What reports call a text that has no file.
pub(crate) const UNNAMED: &str = "<text>";

/// Reads a kernel from `.sg` text. Launches that follow it are passed over.
///
/// Faults give their lines in `<text>`. To give those of a file, use [`parse_file`].
///
/// # Errors
///
/// [`Error::Parse`].
pub fn parse(source: &str) -> Result<OwnedKernel, Error> {
    read(Some(UNNAMED), source, &[])
        .map(|(kernel, _)| kernel)
        .map_err(|it| Error::Parse(format!("{it:#}")))
}

/// Like [`parse`], for the text of the file with this name. Every report about the kernel gives that, and the line.
///
/// # Errors
///
/// [`Error::Parse`].
pub fn parse_file(name: &str, source: &str) -> Result<OwnedKernel, Error> {
    let refused = |error| Error::Parse(format!("{}:{error:#}", text::printable(name)));
    read(Some(name), source, &[]).map(|(kernel, _)| kernel).map_err(refused)
}

/// The kernel, with other values for some `constants`, and the text of its launches. It has a source if it is given
/// a `file`.
pub fn read<'s>(
    file: Option<&str>,
    source: &'s str,
    constants: Given<'s>,
) -> Result<(OwnedKernel, &'s str), ParseError<'s>> {
    let mut storage = vec![0; text::storage_bound(source)];
    let mut workspace = vec![0; text::workspace_bound(source)];
    let marks = RefCell::new(Marks::default());
    let note = |number, offset, calls: &mut dyn Iterator<Item = u32>| {
        marks.borrow_mut().note(number, offset, calls);
    };
    let trace = file.is_some().then_some(&note as text::Trace<'_>);
    let (kernel, launches) =
        text::parse_traced(source, constants, &mut storage, &mut workspace, trace)?;
    let Some(file) = file else { return Ok((own(&kernel), launches)) };
    let text = &source[..source.len() - launches.len()];
    Ok((with_source(&kernel, file, text, &marks.take().positions(text)), launches))
}

/// The line of operation 0 in a [`numbered`] kernel. The heading has line 1.
pub const FIRST_OPERATION: u32 = 2;

/// A copy with line information in which each operation is a line.
pub fn numbered(kernel: &Kernel<'_>) -> OwnedKernel {
    let end = FIRST_OPERATION + kernel.body().operations().len() as u32;
    let positions: Vec<_> = (1..end).map(|line| Position::new(line, 0)).collect();
    with_source(&kernel.with_line_info(true), kernel.name(), "", &positions)
}

/// Like [`Kernel::with_source`], which refuses some names that this mends.
fn with_source(kernel: &Kernel<'_>, file: &str, text: &str, positions: &[Position]) -> OwnedKernel {
    let file = if file.is_empty() { UNNAMED.into() } else { file.replace('\0', "?") };
    let mut storage =
        vec![0; kernel.body().storage_size() + Source::storage_size(&file, text, positions)];
    // One that is too long to keep is done without.
    own(&kernel.with_source(&file, text, positions, &mut storage).unwrap_or(*kernel))
}

/// An offset in the text, and the call that it was read for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Mark {
    offset: u32,
    call: Option<usize>,
}

#[derive(Default)]
struct Marks {
    /// Of the heading and of each operation.
    own: Vec<Mark>,
    calls: Vec<Mark>,
    /// Where each is among the calls.
    known: HashMap<Mark, usize>,
}

impl Marks {
    fn note(&mut self, number: u32, offset: u32, calls: &mut dyn Iterator<Item = u32>) {
        let mut call = None;
        for offset in Vec::from_iter(calls).into_iter().rev() {
            let mark = Mark { offset, call };
            call = Some(*self.known.entry(mark).or_insert_with(|| {
                self.calls.push(mark);
                self.calls.len() - 1
            }));
        }
        self.own.resize(number as usize + 1, Mark { offset, call });
    }

    /// Counts lines and columns in one walk through the text, as [`text::Location`] does.
    fn positions(self, text: &str) -> Vec<Position> {
        let mut marks: Vec<_> = self.own.iter().chain(&self.calls).enumerate().collect();
        marks.sort_unstable_by_key(|(_, mark)| mark.offset);
        let mut positions = vec![Position::new(1, 1); marks.len()];
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut characters =
            text.char_indices().skip_while(|(offset, _)| *offset < start).peekable();
        let mut here = Position::new(1, 1);
        for (number, mark) in marks {
            while let Some((offset, character)) =
                characters.next_if(|(it, _)| *it < mark.offset as usize)
            {
                here = match character {
                    '\n' if text[..offset].ends_with('\r') => here,
                    '\n' | '\r' => Position::new(here.line + 1, 1),
                    _ => Position::new(here.line, here.column + 1),
                };
            }
            positions[number] = here;
            positions[number].call = mark.call.map_or(0, |it| (self.own.len() + it) as u32);
        }
        positions
    }
}
