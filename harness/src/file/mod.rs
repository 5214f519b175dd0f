//! Finding, reading and naming files, however they were saved.

mod write;

pub(crate) use write::{Vacancy, destination};
pub use write::{check_writable, is_same, is_standard_output, write};

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// UTF-8, or what a byte-order mark says, with `\n` for every line ending. Bytes that are not
/// Unicode become U+FFFD, which is harmless in a comment and an error anywhere else.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = fs::read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The file called `name` beside the one at `path`. Failing that exact name, the only one that differs
/// in case, as on the systems that ignore it.
pub(crate) fn beside(path: &Path, name: impl AsRef<Path>) -> PathBuf {
    let exact = path.with_file_name(name.as_ref());
    let in_another_case = || {
        let (name, folder) = (exact.file_name()?, fs::read_dir(exact.with_file_name(".")).ok()?);
        let names = folder.flatten().map(|entry| entry.file_name());
        let [found] =
            names.filter(|it| it.eq_ignore_ascii_case(name)).collect::<Vec<_>>().try_into().ok()?;
        Some(exact.with_file_name::<OsString>(found))
    };
    if exact.exists() { exact } else { in_another_case().unwrap_or(exact) }
}

/// A name as one line of a report. Control characters, those that break or reverse a line, and bytes
/// that are not text are spelt out, so it can neither pass for another line nor for another name.
pub fn printable(name: impl AsRef<OsStr>) -> String {
    let mut line = String::new();
    for chunk in name.as_ref().as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            let is_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            let is_not_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
            if character.is_control() || is_layout || is_not_xml {
                line.extend(character.escape_default());
            } else {
                line.push(character);
            }
        }
        line.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    line
}

/// `word` as a shell reads it back. A control character would not survive being printed and pasted, so the
/// shell is made to write it.
pub fn shell_word(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !word.contains(char::is_control) => quoted.into_owned(),
        _ => {
            let octal: String = word.bytes().map(|byte| format!("\\{byte:03o}")).collect();
            format!("\"$(printf '{octal}')\"")
        }
    }
}
