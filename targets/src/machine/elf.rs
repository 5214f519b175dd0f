//! The records of a little-endian ELF64 file. A back end chooses the sections and lays them out.

use crate::output::Output;
use core::ops::Range;

pub(crate) const HEADER_BYTES: usize = 64;
pub(crate) const SEGMENT_BYTES: usize = 56;
pub(crate) const SECTION_BYTES: usize = 64;
pub(crate) const SYMBOL_BYTES: usize = 24;

#[inline]
pub(crate) fn words<const N: usize>(out: &mut Output<'_>, words: [u32; N]) {
    out.bytes(words.map(u32::to_le_bytes).as_flattened());
}

#[inline]
pub(crate) fn long_words<const N: usize>(out: &mut Output<'_>, words: [u64; N]) {
    out.bytes(words.map(u64::to_le_bytes).as_flattened());
}

/// The file's header. Those of the segments follow it directly.
pub(crate) struct Header {
    pub(crate) os_abi: u8,
    pub(crate) abi_version: u8,
    pub(crate) kind: u16,
    pub(crate) machine: u16,
    pub(crate) flags: u32,
    pub(crate) segments: usize,
    pub(crate) sections: usize,
    /// Where the sections' headers are.
    pub(crate) section_headers: usize,
    /// The section that holds the sections' names.
    pub(crate) names: usize,
}

impl Header {
    #[inline]
    pub(crate) fn write(&self, out: &mut Output<'_>) {
        out.array(*b"\x7fELF").array([2, 1, 1, self.os_abi, self.abi_version]).array([0; 7]);
        out.array(self.kind.to_le_bytes()).array(self.machine.to_le_bytes());
        words(out, [1]);
        let segment_headers = if self.segments > 0 { HEADER_BYTES } else { 0 };
        long_words(out, [0, segment_headers as u64, self.section_headers as u64]);
        words(out, [self.flags]);
        let sizes =
            [HEADER_BYTES, SEGMENT_BYTES, self.segments, SECTION_BYTES, self.sections, self.names];
        out.bytes(sizes.map(|size| (size as u16).to_le_bytes()).as_flattened());
    }
}

/// Bytes of the file that are loaded at `address`.
pub(crate) struct Segment {
    pub(crate) kind: u32,
    pub(crate) permissions: u32,
    pub(crate) bytes: Range<usize>,
    pub(crate) address: u64,
    pub(crate) alignment: usize,
}

impl Segment {
    #[inline]
    pub(crate) fn write(&self, out: &mut Output<'_>) {
        let (start, address, size) =
            (self.bytes.start as u64, self.address, self.bytes.len() as u64);
        words(out, [self.kind, self.permissions]);
        long_words(out, [start, address, address, size, size, self.alignment as u64]);
    }
}

pub(crate) struct SectionHeader {
    /// Where it is in the section of names.
    pub(crate) name: u32,
    pub(crate) kind: u32,
    pub(crate) flags: u64,
    pub(crate) address: u64,
    pub(crate) bytes: Range<usize>,
    /// These two mean what the kind says.
    pub(crate) link: u32,
    pub(crate) info: u32,
    pub(crate) alignment: usize,
    pub(crate) entry_bytes: usize,
}

impl SectionHeader {
    #[inline]
    pub(crate) fn write(&self, out: &mut Output<'_>) {
        words(out, [self.name, self.kind]);
        long_words(
            out,
            [self.flags, self.address, self.bytes.start as u64, self.bytes.len() as u64],
        );
        words(out, [self.link, self.info]);
        long_words(out, [self.alignment as u64, self.entry_bytes as u64]);
    }
}

pub(crate) struct Symbol {
    /// Where it is in the section of strings.
    pub(crate) name: u32,
    /// The binding in the upper four bits, and the type in the lower.
    pub(crate) info: u8,
    /// The visibility, and the machine's own bits.
    pub(crate) other: u8,
    pub(crate) section: u16,
    pub(crate) address: u64,
    pub(crate) size: usize,
}

impl Symbol {
    #[inline]
    pub(crate) fn write(&self, out: &mut Output<'_>) {
        let [low, high] = self.section.to_le_bytes();
        words(out, [self.name]);
        out.array([self.info, self.other, low, high]);
        long_words(out, [self.address, self.size as u64]);
    }
}

/// Writes at `cursor` and advances it, leaving `out` where it was.
#[inline]
pub(crate) fn write_at<T>(
    out: &mut Output<'_>,
    cursor: &mut usize,
    write: impl FnOnce(&mut Output<'_>) -> T,
) -> T {
    let end = out.seek(*cursor);
    let result = write(out);
    *cursor = out.seek(end);
    result
}
