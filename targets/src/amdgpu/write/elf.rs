//! The sections and segments that a code object has.

use crate::machine::elf::{
    HEADER_BYTES, Header, SYMBOL_BYTES, SectionHeader, Segment, Symbol, long_words,
};
use crate::output::Output;
use core::ops::Range;

pub(super) const SEGMENTS: usize = 6;
const SECTIONS: usize = 14;
const PAGE: usize = 0x1000;

/// In the order of `ld.lld`'s files. Only one with line information has the last three.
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
    Abbreviations,
    Units,
    Lines,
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
        of(Abbreviations, ".debug_abbrev", (program, 0), Null, [1, 0]),
        of(Units, ".debug_info", (program, 0), Null, [1, 0]),
        of(Lines, ".debug_line", (program, 0), Null, [1, 0]),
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

impl Layout {
    pub(super) fn has_lines(&self) -> bool {
        !self[Section::Units].is_empty()
    }

    /// Those of the sections that the file has.
    fn kinds(&self) -> &'static [Kind] {
        &KINDS[..if self.has_lines() { SECTIONS } else { Section::Abbreviations as usize }]
    }
}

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

/// The file's header and those of its segments.
pub(super) fn headers(out: &mut Output<'_>, layout: &Layout, flags: u32, section_headers: usize) {
    const HSA: u8 = 64;
    const CODE_OBJECT_V5: u8 = 3;
    const SHARED_OBJECT: u16 = 3;
    const AMDGPU: u16 = 224;
    let header = Header {
        os_abi: HSA,
        abi_version: CODE_OBJECT_V5,
        kind: SHARED_OBJECT,
        machine: AMDGPU,
        flags,
        segments: SEGMENTS,
        sections: layout.kinds().len(),
        section_headers,
        names: Section::Names as usize,
    };
    header.write(out);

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
        let address = section.address(bytes.start);
        Segment { kind, permissions, bytes, address, alignment }.write(out);
    }
}

pub(super) fn section_names(out: &mut Output<'_>, layout: &Layout) {
    for kind in layout.kinds() {
        out.text(kind.name).array([0]);
    }
}

pub(super) fn section_headers(out: &mut Output<'_>, layout: &Layout) {
    let mut name = 0;
    for kind in layout.kinds() {
        let bytes = layout[kind.section].clone();
        let header = SectionHeader {
            name,
            kind: kind.kind,
            flags: kind.flags,
            address: kind.section.address(bytes.start),
            bytes,
            link: kind.link as u32,
            // The first global symbol: only the null one is local.
            info: (kind.entry_bytes == SYMBOL_BYTES).into(),
            alignment: kind.alignment,
            entry_bytes: kind.entry_bytes,
        };
        header.write(out);
        name += kind.name.len() as u32 + 1;
    }
}

/// A global symbol for `bytes` of the file: a function in the text, and otherwise an object.
pub(super) fn symbol(out: &mut Output<'_>, name: usize, section: Section, bytes: Range<usize>) {
    const GLOBAL: u8 = 1 << 4;
    const PROTECTED: u8 = 3;
    let kind = if section == Section::Text { 2 } else { 1 };
    let symbol = Symbol {
        name: name as u32,
        info: GLOBAL | kind,
        other: PROTECTED,
        section: section as u16,
        address: section.address(bytes.start),
        size: bytes.len(),
    };
    symbol.write(out);
}

pub(super) fn dynamic_entries(out: &mut Output<'_>, layout: &Layout) {
    let (hash, strings, symbols, strings_size, symbol_size) = (4, 5, 6, 10, 11);
    let address = |section: Section| section.address(layout[section].start);
    long_words(out, [symbols, address(Section::DynamicSymbols), symbol_size, SYMBOL_BYTES as u64]);
    long_words(out, [strings, address(Section::DynamicStrings)]);
    long_words(out, [strings_size, layout[Section::DynamicStrings].len() as u64]);
    long_words(out, [hash, address(Section::Hash), 0, 0]);
}
