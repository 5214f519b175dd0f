//! A code object of version 5.
//!
//! The sections before the code are sized from the kernels' names and arguments, so each kernel goes
//! straight to its place in all of them. The note's size is only bounded, and zeros follow it.

use super::elf::{self, Layout, Section};
use super::metadata::{self, MessagePack};
use super::{CACHE_LINE, DESCRIPTOR_SUFFIX, END_PADDING, ENTRY_ALIGNMENT, Finished, write_at};
use crate::Target;
use crate::amdgpu::cdna::{Descriptor, encode};
use crate::amdgpu::machine::Resources;
use crate::lines::Lines;
use crate::machine::dwarf::{self, LineTable};
use crate::machine::elf::{HEADER_BYTES, SEGMENT_BYTES, SYMBOL_BYTES, long_words, words};
use crate::output::Output;
use scopegen_core::Error;
use scopegen_core::ir::Kernel;

const NOTE_OWNER: [u8; 8] = *b"AMDGPU\0\0";
const NOTE_HEADER_BYTES: usize = 12 + NOTE_OWNER.len();
const FILLER: [u8; 4] = encode::FILLER.to_le_bytes();
/// AMD's tools find a kernel's lines through DWARF's entry for a compilation unit. This declares the form of one: it
/// has no children, and gives its place in the line table, its first address, its end and its file's name.
const UNIT_FORM: [u8; 14] = [1, 0x11, 0, 0x10, 0x06, 0x11, 0x01, 0x12, 0x01, 0x03, 0x08, 0, 0, 0];
/// With its header, but without that name.
const UNIT_BYTES: usize = 33;

pub(super) struct Object<'a> {
    out: Output<'a>,
    target: Target,
    /// As far as each section is written.
    layout: Layout,
    lines: LineTable,
}

/// Of a kernel's two symbols.
fn name_bytes(kernel: &Kernel<'_>) -> usize {
    2 * (kernel.name().len() + 1) + DESCRIPTOR_SUFFIX.len()
}

impl<'a> Object<'a> {
    pub(super) fn frame_bound(kernel: &Kernel<'_>) -> usize {
        const HEADERS_AND_TABLES: usize = 2048;
        let metadata = metadata::bound::<MessagePack>(core::slice::from_ref(kernel));
        HEADERS_AND_TABLES + ENTRY_ALIGNMENT + END_PADDING + metadata + 2 * name_bytes(kernel)
    }

    pub(super) fn begin(kernels: &[Kernel<'_>], target: Target, mut out: Output<'a>) -> Self {
        let symbols = 1 + 2 * kernels.len();
        let sizes = [
            (Section::Note, NOTE_HEADER_BYTES + metadata::bound::<MessagePack>(kernels)),
            (Section::DynamicSymbols, symbols * SYMBOL_BYTES),
            (Section::Hash, 4 * (3 + symbols)),
            (Section::DynamicStrings, 1 + kernels.iter().map(name_bytes).sum::<usize>()),
            (Section::Descriptors, kernels.len() * Descriptor::BYTES),
            (
                Section::Units,
                kernels.iter().filter_map(Lines::of).map(|it| UNIT_BYTES + it.file().len()).sum(),
            ),
            (Section::Text, 0),
        ];
        let mut layout = Layout::default();
        let mut end = HEADER_BYTES + elf::SEGMENTS * SEGMENT_BYTES;
        for (section, size) in sizes {
            let start = end.next_multiple_of(section.alignment());
            (layout[section], end) = (start..start, start + size);
        }
        out.fill([0], end);
        layout[Section::Note].end += NOTE_HEADER_BYTES;
        layout[Section::DynamicSymbols].end += SYMBOL_BYTES;
        layout[Section::DynamicStrings].end += 1;
        let mut object = Self { out, target, layout, lines: LineTable::default() };
        object.extend(Section::Note, |out| metadata::begin::<MessagePack>(out, kernels.len()));
        // One bucket, whose chain runs from the last symbol to the first.
        object.extend(Section::Hash, |out| {
            let symbols = symbols as u32;
            words(out, [1, symbols, symbols - 1]);
            (0..symbols).for_each(|symbol| words(out, [symbol.saturating_sub(1)]));
        });
        object
    }

    pub(super) fn add(&mut self, kernel: &Kernel<'_>, code: &dyn Finished, resources: Resources) {
        let entry = self.out.len().next_multiple_of(ENTRY_ALIGNMENT);
        self.out.fill(FILLER, entry);
        code.each_run(&mut |insts| {
            for inst in insts {
                let [first, second] = encode::encode(inst).map(u64::from);
                self.out.prefix(&(second << 32 | first).to_le_bytes(), encode::size(inst));
            }
        });
        let descriptor =
            self.extend(Section::Note, |out| metadata::add::<MessagePack>(out, kernel, resources));
        let place = self.layout[Section::Descriptors].end;
        let distance = Section::Text.address(entry) - Section::Descriptors.address(place);
        self.extend(Section::Descriptors, |out| _ = out.array(descriptor.encode(distance)));
        let symbols = [
            ("", Section::Text, entry..self.out.len()),
            (DESCRIPTOR_SUFFIX, Section::Descriptors, place..place + Descriptor::BYTES),
        ];
        for (suffix, section, bytes) in symbols {
            let name = self.layout[Section::DynamicStrings].len();
            self.extend(Section::DynamicSymbols, |out| elf::symbol(out, name, section, bytes));
            self.extend(Section::DynamicStrings, |out| {
                out.text(kernel.name()).text(suffix).array([0]);
            });
        }
        if let Some(lines) = Lines::of(kernel) {
            self.add_lines(lines, code, entry);
        }
    }

    /// For the code that was just written, from `entry` on.
    #[cold]
    fn add_lines(&mut self, lines: Lines<'_>, code: &dyn Finished, entry: usize) {
        let (file, address, size) =
            (lines.file(), Section::Text.address(entry), self.out.len() - entry);
        let offsets = self.lines.add(lines, (address, size as u32), &mut self.out, |visit| {
            let mut offset = 0;
            code.each_run(&mut |insts| {
                for inst in insts.iter().filter(|it| encode::size(it) > 0) {
                    visit(offset, inst.origin);
                    offset += encode::size(inst) as u32;
                }
            });
        });
        self.extend(Section::Units, |out| {
            let (start, forms_at, address_bytes, form) = (out.len(), [0; 4], 8, UNIT_FORM[0]);
            out.array([0; 4]).array(dwarf::VERSION).array(forms_at).array([address_bytes, form]);
            words(out, [offsets.unit as u32]);
            long_words(out, [address, address + size as u64]);
            dwarf::close_length(start, out.text(file).array([0]));
        });
    }

    pub(super) fn finish(mut self) -> Result<&'a [u8], Error> {
        self.finish_note();
        let text_end = self.out.len().next_multiple_of(CACHE_LINE) + END_PADDING;
        self.layout[Section::Text].end = self.out.fill(FILLER, text_end).len();
        self.append(Section::Dynamic, elf::dynamic_entries);
        self.append_copy(Section::Symbols, Section::DynamicSymbols)?;
        self.append(Section::Names, elf::section_names);
        self.append_copy(Section::Strings, Section::DynamicStrings)?;

        let Self { mut out, target, mut layout, lines } = self;
        if layout.has_lines() {
            let (start, end) = (out.len(), out.array(UNIT_FORM).len());
            lines.write(&mut out)?;
            (layout[Section::Abbreviations], layout[Section::Lines]) = (start..end, end..out.len());
        }
        let section_headers = out.len().next_multiple_of(8);
        elf::section_headers(out.fill([0], section_headers), &layout);
        let flags = target.0.elf_flags;
        write_at(&mut out, &mut 0, |out| elf::headers(out, &layout, flags, section_headers));
        out.finish()
    }

    /// Goes on with a section that has its room.
    #[inline]
    fn extend<T>(&mut self, section: Section, write: impl FnOnce(&mut Output<'_>) -> T) -> T {
        write_at(&mut self.out, &mut self.layout[section].end, write)
    }

    /// Writes a whole section at the end of the file.
    fn append(&mut self, section: Section, write: impl FnOnce(&mut Output<'_>, &Layout)) {
        let start = self.out.len().next_multiple_of(section.alignment());
        write(self.out.fill([0], start), &self.layout);
        self.layout[section] = start..self.out.len();
    }

    fn append_copy(&mut self, section: Section, original: Section) -> Result<(), Error> {
        self.append(section, |out, layout| _ = out.seek(out.len() + layout[original].len()));
        self.out.written()?.copy_within(self.layout[original].clone(), self.layout[section].start);
        Ok(())
    }

    fn finish_note(&mut self) {
        const METADATA: u32 = 32;
        let target = self.target;
        self.extend(Section::Note, |out| metadata::finish::<MessagePack>(out, target));
        let note = &mut self.layout[Section::Note];
        let size = (note.len() - NOTE_HEADER_BYTES) as u32;
        note.end = note.end.next_multiple_of(4);
        write_at(&mut self.out, &mut { note.start }, |out| {
            words(out, [NOTE_OWNER.len() as u32 - 1, size, METADATA]);
            out.array(NOTE_OWNER);
        });
        debug_assert!(self.layout[Section::Note].end <= self.layout[Section::DynamicSymbols].start);
    }
}
