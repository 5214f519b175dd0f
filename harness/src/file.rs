//! Reading text files, however an editor or a shell saved them.

use std::path::Path;
use std::{fs, io};

/// The text without its byte-order mark. Bytes that are not Unicode become U+FFFD, which is harmless
/// in a comment and an error anywhere else.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    Ok(match &fs::read(path)?[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    })
}
