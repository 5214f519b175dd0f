//! Where a kernel's operations were written. It lies in the kernel's storage, as the last rows of the side table.

use crate::ErrorKind;

/// A line and a column of a [`Source`], each from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Position {
    /// Its line.
    pub line: u32,
    /// Its column, or 0 if that is not known.
    pub column: u32,
    /// If it is in a function that was inlined, the number of the call's position. Otherwise 0.
    pub call: u32,
}

impl Position {
    /// One that is in no inlined function.
    pub const fn new(line: u32, column: u32) -> Self {
        Self { line, column, call: 0 }
    }
}

/// Three numbers: those of a position, or the lengths of a source's parts.
type Row = [[u8; 4]; 3];

/// The file that a kernel was written in, and the position of each of its operations there.
///
/// [`Kernel::with_source`](super::Kernel::with_source) gives a kernel one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    positions: &'a [Row],
    file: &'a [u8],
    text: &'a [u8],
}

impl<'a> Source<'a> {
    /// The storage that one of these parts takes, beside the kernel's own.
    pub const fn storage_size(file: &str, text: &str, positions: &[Position]) -> usize {
        let rows = (1 + positions.len()) * size_of::<Row>();
        rows.saturating_add(file.len())
            .saturating_add(text.len())
            .next_multiple_of(super::body::ROW)
    }

    /// Fills `bytes`, which has the [size](Self::storage_size) for them.
    pub(super) fn write(
        file: &str,
        text: &str,
        positions: &[Position],
        bytes: &mut [u8],
    ) -> Result<(), ErrorKind> {
        if file.is_empty() || file.contains('\0') {
            return Err(ErrorKind::Invalid("a file's name is not empty, and has no NUL"));
        }
        if u32::try_from(bytes.len()).is_err() {
            return Err(ErrorKind::Invalid("the source takes 4 GiB or more"));
        }
        let lengths = [positions.len(), file.len(), text.len()].map(|it| it as u32);
        let rows = core::iter::once(lengths)
            .chain(positions.iter().map(|it| [it.line, it.column, it.call]));
        let (head, rest) = bytes.split_at_mut((1 + positions.len()) * size_of::<Row>());
        for (stored, row) in bytemuck::cast_slice_mut::<_, Row>(head).iter_mut().zip(rows) {
            *stored = row.map(u32::to_le_bytes);
        }
        rest[..file.len()].copy_from_slice(file.as_bytes());
        rest[file.len()..][..text.len()].copy_from_slice(text.as_bytes());
        Ok(())
    }

    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let (lengths, rest) = bytes.split_at_checked(size_of::<Row>())?;
        let [positions, file, text] = numbers(bytemuck::try_from_bytes(lengths).ok()?);
        let (positions, rest) = rest.split_at_checked(positions as usize * size_of::<Row>())?;
        let (file, rest) = rest.split_at_checked(file as usize)?;
        let positions = bytemuck::try_cast_slice(positions).ok()?;
        Some(Self { positions, file, text: rest.get(..text as usize)? })
    }

    /// The file's name.
    pub fn file(&self) -> &'a str {
        str::from_utf8(self.file).unwrap_or_default()
    }

    /// Its text, or as much of that as was kept.
    pub fn text(&self) -> &'a str {
        str::from_utf8(self.text).unwrap_or_default()
    }

    /// The position with this number: 0 for the kernel's heading, and `n + 1` for operation `n`. The heading's
    /// stands for any that is missing.
    pub fn position(&self, number: u32) -> Position {
        let row = self.positions.get(number as usize).or(self.positions.first());
        let [line, column, call] = row.map_or([1, 0, 0], numbers);
        Position { line, column, call }
    }
}

fn numbers(row: &Row) -> [u32; 3] {
    row.map(u32::from_le_bytes)
}
