//! The records of a little-endian ELF64 file, and the sections that a code object has.

use crate::output::Output;
use core::ops::Range;

pub(super) const HEADER_BYTES: usize = 64;
pub(super) const SEGMENT_BYTES: usize = 56;
pub(super) const SECTION_BYTES: usize = 64;
pub(super) const SYMBOL_BYTES: usize = 24;
pub(super) const SEGMENTS: usize = 6;
pub(super) const SECTIONS: usize = 11;
const PAGE: usize = 0x1000;

/// In the order of the file, which is that of `ld.lld`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Null,
    Note,
    DynamicSymbols,
    Hash,
    DynamicStrings,
    Descriptors,
    Text,
    Dynamic,
    Symbols,
    Names,
    Strings,
}

/// A section's header, but for its place.
struct Kind {
    section: Section,
    name: &'static str,
    kind: u32,
    flags: u64,
    link: Section,
    alignment: usize,
    entry_bytes: usize,
}

const KINDS: [Kind; SECTIONS] = {
    use Section::*;
    const fn of(
        section: Section,
        name: &'static str,
        (kind, flags): (u32, u64),
        link: Section,
        [alignment, entry_bytes]: [usize; 2],
    ) -> Kind {
        Kind { section, name, kind, flags, link, alignment, entry_bytes }
    }
    let (program, symbols, strings, hash, dynamic, note, dynamic_symbols) = (1, 2, 3, 5, 6, 7, 11);
    let (write, load, execute) = (1, 2, 4);
    [
        of(Null, "", (0, 0), Null, [0, 0]),
        of(Note, ".note", (note, load), Null, [4, 0]),
        of(DynamicSymbols, ".dynsym", (dynamic_symbols, load), DynamicStrings, [8, SYMBOL_BYTES]),
        of(Hash, ".hash", (hash, load), DynamicSymbols, [4, 4]),
        of(DynamicStrings, ".dynstr", (strings, load), Null, [1, 0]),
        of(Descriptors, ".rodata", (program, load), Null, [64, 0]),
        of(Text, ".text", (program, load | execute), Null, [super::ENTRY_ALIGNMENT, 0]),
        of(Dynamic, ".dynamic", (dynamic, load | write), DynamicStrings, [8, 16]),
        of(Symbols, ".symtab", (symbols, 0), Strings, [8, SYMBOL_BYTES]),
        of(Names, ".shstrtab", (strings, 0), Null, [1, 0]),
        of(Strings, ".strtab", (strings, 0), Null, [1, 0]),
    ]
};

impl Section {
    pub(super) const fn alignment(self) -> usize {
        KINDS[self as usize].alignment
    }

    /// Where the byte at `offset` in the file is loaded. Each segment starts on a page of its own.
    pub(super) fn address(self, offset: usize) -> u64 {
        let address = match self {
            Self::Text => offset + PAGE,
            Self::Dynamic => offset + 2 * PAGE,
            _ if self > Self::Dynamic => 0,
            _ => offset,
        };
        address as u64
    }
}

/// Where each section lies in the file.
#[derive(Default)]
pub(super) struct Layout([Range<usize>; SECTIONS]);

impl core::ops::Index<Section> for Layout {
    type Output = Range<usize>;

    fn index(&self, section: Section) -> &Range<usize> {
        &self.0[section as usize]
    }
}

impl core::ops::IndexMut<Section> for Layout {
    fn index_mut(&mut self, section: Section) -> &mut Range<usize> {
        &mut self.0[section as usize]
    }
}

#[inline]
pub(super) fn words<const N: usize>(out: &mut Output<'_>, words: [u32; N]) {
    out.bytes(words.map(u32::to_le_bytes).as_flattened());
}

#[inline]
fn long_words<const N: usize>(out: &mut Output<'_>, words: [u64; N]) {
    out.bytes(words.map(u64::to_le_bytes).as_flattened());
}

/// The file's header and those of its segments.
pub(super) fn headers(out: &mut Output<'_>, layout: &Layout, flags: u32, section_headers: usize) {
    const HSA: u8 = 64;
    const CODE_OBJECT_V5: u8 = 3;
    const SHARED_OBJECT: u16 = 3;
    const AMDGPU: u16 = 224;
    out.array(*b"\x7fELF").array([2, 1, 1, HSA, CODE_OBJECT_V5]).array([0; 7]);
    out.array(SHARED_OBJECT.to_le_bytes()).array(AMDGPU.to_le_bytes());
    words(out, [1]);
    long_words(out, [0, HEADER_BYTES as u64, section_headers as u64]);
    words(out, [flags]);
    let names = Section::Names as usize;
    let sizes = [HEADER_BYTES, SEGMENT_BYTES, SEGMENTS, SECTION_BYTES, SECTIONS, names];
    out.bytes(sizes.map(|size| (size as u16).to_le_bytes()).as_flattened());

    use Section::{Descriptors, Dynamic, Note, Null, Text};
    let (load, dynamic, note, own) = (1, 2, 4, 6);
    let (execute, write, read) = (1, 2, 4);
    let segments: [_; SEGMENTS] = [
        (own, read, Null, HEADER_BYTES..layout[Note].start, 8),
        (load, read, Null, 0..layout[Descriptors].end, PAGE),
        (load, read | execute, Text, layout[Text].clone(), PAGE),
        (load, read | write, Dynamic, layout[Dynamic].clone(), PAGE),
        (dynamic, read | write, Dynamic, layout[Dynamic].clone(), 8),
        (note, read, Note, layout[Note].clone(), 4),
    ];
    for (kind, permissions, section, bytes, alignment) in segments {
        let (address, size) = (section.address(bytes.start), bytes.len() as u64);
        words(out, [kind, permissions]);
        long_words(out, [bytes.start as u64, address, address, size, size, alignment as u64]);
    }
}

pub(super) fn section_names(out: &mut Output<'_>) {
    for kind in &KINDS {
        out.text(kind.name).array([0]);
    }
}

pub(super) fn section_headers(out: &mut Output<'_>, layout: &Layout) {
    let mut name = 0;
    for kind in &KINDS {
        let bytes = &layout[kind.section];
        // Only the null symbol is local.
        let first_global = u32::from(kind.entry_bytes == SYMBOL_BYTES);
        words(out, [name, kind.kind]);
        let address = kind.section.address(bytes.start);
        long_words(out, [kind.flags, address, bytes.start as u64, bytes.len() as u64]);
        words(out, [kind.link as u32, first_global]);
        long_words(out, [kind.alignment as u64, kind.entry_bytes as u64]);
        name += kind.name.len() as u32 + 1;
    }
}

/// A global symbol for `bytes` of the file: a function in the text, and otherwise an object.
pub(super) fn symbol(out: &mut Output<'_>, name: usize, section: Section, bytes: Range<usize>) {
    const GLOBAL: u8 = 1 << 4;
    const PROTECTED: u8 = 3;
    let kind = if section == Section::Text { 2 } else { 1 };
    words(out, [name as u32]);
    out.array([GLOBAL | kind, PROTECTED, section as u8, 0]);
    long_words(out, [section.address(bytes.start), bytes.len() as u64]);
}

pub(super) fn dynamic_entries(out: &mut Output<'_>, layout: &Layout) {
    let (hash, strings, symbols, strings_size, symbol_size) = (4, 5, 6, 10, 11);
    let address = |section: Section| section.address(layout[section].start);
    long_words(out, [symbols, address(Section::DynamicSymbols), symbol_size, SYMBOL_BYTES as u64]);
    long_words(out, [strings, address(Section::DynamicStrings)]);
    long_words(out, [strings_size, layout[Section::DynamicStrings].len() as u64]);
    long_words(out, [hash, address(Section::Hash), 0, 0]);
}
