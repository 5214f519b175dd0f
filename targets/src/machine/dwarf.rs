//! A module's line table, as version 3 of DWARF has it in the section `.debug_line`.
//!
//! Each kernel has a *unit* of its own there: a header that names its file, and a small program that gives each
//! address a line. The section must be in one piece, but the kernels' code comes between. So the units wait at the
//! far end of the output buffer until the last kernel has been written.

use super::elf::{long_words, words};
use crate::lines::Lines;
use crate::output::Output;
use scopegen_core::Error;

pub(crate) const VERSION: [u8; 2] = 3_u16.to_le_bytes();

// The operations of a unit's program.
const ADD_ROW: u8 = 1;
const ADVANCE_ADDRESS: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_COLUMN: u8 = 5;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END: [u8; 3] = [0, 1, 1];

/// The bytes of the shortest instruction; that rows start statements; the lowest step of a line, the range of steps
/// and the first opcode of the short forms, which are not used; and the operands of each other operation.
const SETTINGS: [u8; 17] = [1, 1, -5_i8 as u8, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

/// The units so far.
#[derive(Default)]
pub(crate) struct LineTable {
    bytes: usize,
}

/// Where a unit is in the table, and where the address of its code is.
pub(crate) struct Offsets {
    #[cfg_attr(not(feature = "amdgpu"), expect(dead_code))]
    pub(crate) unit: usize,
    #[cfg_attr(not(feature = "cubin"), expect(dead_code))]
    pub(crate) address: usize,
}

impl LineTable {
    /// Adds a kernel of `size` bytes at `address`. `walk` gives the offset and the origin of each instruction.
    #[cold]
    pub(crate) fn add(
        &mut self,
        mut lines: Lines<'_>,
        (address, size): (u64, u32),
        out: &mut Output<'_>,
        walk: impl FnOnce(&mut dyn FnMut(u32, u32)),
    ) -> Offsets {
        let start = out.len();
        let header = out.array([0; 4]).array(VERSION).len();
        name_file(lines.file(), out.array([0; 4]).array(SETTINGS));
        close_length(header, out);
        let address_field = out.array(SET_ADDRESS).len() - start;
        long_words(out, [address]);
        let (mut last_offset, mut last_line) = (0, 1);
        walk(&mut |offset, origin| {
            let Some(position) = lines.step(origin) else { return };
            number(out.array([ADVANCE_ADDRESS]), (offset - last_offset).into());
            number(out.array([ADVANCE_LINE]), i64::from(position.line) - last_line);
            number(out.array([SET_COLUMN]), position.column.into());
            out.array([ADD_ROW]);
            (last_offset, last_line) = (offset, position.line.into());
        });
        number(out.array([ADVANCE_ADDRESS]), (size - last_offset).into());
        close_length(start, out.array(END));
        let unit = self.bytes;
        self.bytes = out.set_aside(start, unit);
        Offsets { unit, address: unit + address_field }
    }

    /// Appends it.
    pub(crate) fn write(self, out: &mut Output<'_>) -> Result<(), Error> {
        out.take_back(self.bytes)
    }
}

/// The lists of folders and of files, with one of each at most.
fn name_file(path: &str, out: &mut Output<'_>) {
    let parts =
        path.rsplit_once('/').filter(|(folder, name)| !folder.is_empty() && !name.is_empty());
    if let Some((folder, _)) = parts {
        out.text(folder).array([0]);
    }
    let (folder, changed_at, length) = (parts.is_some().into(), 0, 0);
    out.array([0])
        .text(parts.map_or(path, |(_, name)| name))
        .array([0, folder, changed_at, length, 0]);
}

/// Fills in the word at `field` with the bytes that follow it.
pub(crate) fn close_length(field: usize, out: &mut Output<'_>) {
    let end = out.seek(field);
    words(out, [(end - field - 4) as u32]);
    out.seek(end);
}

/// Signed LEB128: seven bits to a byte, from the lowest. One that is not negative reads the same as unsigned.
fn number(out: &mut Output<'_>, mut value: i64) {
    while !(-64..64).contains(&value) {
        out.array([value as u8 | 0x80]);
        value >>= 7;
    }
    out.array([value as u8 & 0x7f]);
}
