//! How a failure reaches C.

use core::ffi::c_char;
use core::fmt::{self, Display, Write};
use scopegen::text::ParseError;
use scopegen::{Buffer, ErrorKind, pipeline};

/// How a call ended. Take one that you do not know as a failure.
pub type Status = u32;
/// It succeeded.
pub const SCOPEGEN_OK: Status = 0;
/// A pointer is null or misaligned, buffers overlap, a handle is not valid, or a number stands
/// for nothing.
pub const SCOPEGEN_BAD_ARGUMENT: Status = 1;
/// The kernel breaks a rule of the IR or of the text form, or names something that they lack.
pub const SCOPEGEN_BAD_KERNEL: Status = 2;
/// The target is unknown, or it or this build of the library cannot do what is asked.
pub const SCOPEGEN_UNSUPPORTED: Status = 3;
/// The kernel's storage is too small. Build it again in a larger one.
pub const SCOPEGEN_STORAGE_FULL: Status = 4;
/// The workspace is too small. The same call succeeds with a larger one.
pub const SCOPEGEN_WORKSPACE_FULL: Status = 5;
/// The output is too small. The same call succeeds with a larger one.
pub const SCOPEGEN_OUTPUT_FULL: Status = 6;
/// A bug in scopegen.
pub const SCOPEGEN_INTERNAL: Status = 7;
/// A grid or a buffer is larger than the kernel or the target can count.
pub const SCOPEGEN_TOO_LARGE: Status = 8;
/// A loop or a handwritten round breaks a rule of the scheduler, or could give a wrong result.
pub const SCOPEGEN_BAD_PIPELINE: Status = 9;

/// A tag, position or count that is not there.
pub const SCOPEGEN_NONE: u32 = 0xffff_ffff;

/// Why a call failed. It is written only then, and the pointer to it may be null.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Error {
    /// Never `SCOPEGEN_OK`.
    pub status: Status,
    /// The position of the kernel at fault among several, or `SCOPEGEN_NONE`.
    pub kernel: u32,
    /// The position of the operation at fault or being prepared, from 0, or `SCOPEGEN_NONE`.
    pub operation: u32,
    /// Your tag for that operation, or `SCOPEGEN_NONE`.
    pub tag: u32,
    /// The line in a text, from 1, or `SCOPEGEN_NONE`.
    pub line: u32,
    /// The column in characters, likewise.
    pub column: u32,
    /// Zero.
    pub reserved: [u32; 2],
    /// For people, in UTF-8. Its wording may change.
    pub message: [c_char; 480],
}

impl Error {
    #[cold]
    pub(crate) fn new(status: Status, message: &dyn Display) -> Self {
        Self {
            status,
            kernel: SCOPEGEN_NONE,
            operation: SCOPEGEN_NONE,
            tag: SCOPEGEN_NONE,
            line: SCOPEGEN_NONE,
            column: SCOPEGEN_NONE,
            reserved: [0; _],
            message: c_string(message),
        }
    }

    pub(crate) fn internal() -> Self {
        Self::new(SCOPEGEN_INTERNAL, &"a bug in scopegen; please report it")
    }

    pub(crate) fn bad_argument(message: fmt::Arguments<'_>) -> Self {
        Self::new(SCOPEGEN_BAD_ARGUMENT, &message)
    }
}

impl From<scopegen::Error> for Error {
    fn from(error: scopegen::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Full(Buffer::Storage) => SCOPEGEN_STORAGE_FULL,
            ErrorKind::Full(Buffer::Workspace) => SCOPEGEN_WORKSPACE_FULL,
            ErrorKind::Full(_) => SCOPEGEN_OUTPUT_FULL,
            ErrorKind::Unsupported { .. } | ErrorKind::ExceedsTarget { .. } => SCOPEGEN_UNSUPPORTED,
            _ => SCOPEGEN_BAD_KERNEL,
        };
        Self {
            kernel: error.kernel().unwrap_or(SCOPEGEN_NONE),
            operation: error.site().map_or(SCOPEGEN_NONE, |site| site.index),
            tag: error.site().and_then(|site| site.tag).unwrap_or(SCOPEGEN_NONE),
            ..Self::new(status, &error)
        }
    }
}

impl From<Buffer> for Error {
    fn from(full: Buffer) -> Self {
        scopegen::Error::from(full).into()
    }
}

impl From<pipeline::Error> for Error {
    fn from(error: pipeline::Error) -> Self {
        let is_past_target = matches!(error, pipeline::Error::SharedMemory { .. });
        Self::new(if is_past_target { SCOPEGEN_UNSUPPORTED } else { SCOPEGEN_BAD_PIPELINE }, &error)
    }
}

impl From<ParseError<'_>> for Error {
    fn from(error: ParseError<'_>) -> Self {
        let located = Self {
            line: error.location().line.try_into().unwrap_or(SCOPEGEN_NONE),
            column: error.location().column.try_into().unwrap_or(SCOPEGEN_NONE),
            ..Self::new(SCOPEGEN_BAD_KERNEL, &error)
        };
        match error.kernel_error().map(Self::from) {
            Some(Self { status, operation, tag, .. }) => Self { status, operation, tag, ..located },
            None => located,
        }
    }
}

/// As many whole characters of `text` as leave room for a NUL.
pub(crate) fn c_string<const N: usize>(text: &dyn Display) -> [c_char; N] {
    let mut bytes = [0; N];
    write_cut(&mut bytes[..N - 1], text);
    bytes.map(|byte| byte as c_char)
}

/// Writes the characters of `text` that fit, and returns the length of the whole.
pub(crate) fn write_cut(buffer: &mut [u8], text: &dyn Display) -> usize {
    let mut cut = Cut { buffer, length: 0 };
    // `Cut` never fails.
    _ = write!(cut, "{text}");
    cut.length
}

struct Cut<'a> {
    buffer: &'a mut [u8],
    length: usize,
}

impl Write for Cut<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Some(room) = self.buffer.get_mut(self.length..) {
            let fitting = text.floor_char_boundary(room.len());
            room[..fitting].copy_from_slice(&text.as_bytes()[..fitting]);
        }
        self.length = self.length.saturating_add(text.len());
        Ok(())
    }
}

#[test]
fn a_string_is_cut_between_characters() {
    let cut = c_string::<5>(&format_args!("ab{}{}", std::hint::black_box('€'), 'c'));
    assert_eq!(cut.map(|byte| byte as u8), *b"ab\0\0\0");
}
