//! The ELF file that the driver loads, in the flavour that CUDA 12 wrote too.
//!
//! The tables that all kernels share come first. Their sizes follow from the kernels' names, so each
//! kernel fills in its rows as it is added, and appends its own sections.

use super::encode::encode;
use super::{CODE_ALIGNMENT, Placed, Program, Resources, Steps};
use crate::Target;
use crate::lines::Lines;
use crate::machine::dwarf::LineTable;
use crate::machine::elf::{self, SectionHeader, Symbol, write_at};
use crate::output::Output;
use crate::sass::generation::Generation;
use core::ops::Range;
use scopegen_core::ir::Kernel;
use scopegen_core::{Error, ErrorKind};

/// The sections that all share.
const NAMES: u32 = 1;
const SYMBOLS: u32 = 2;
const COMMON_SECTIONS: usize = 4;
const COMMON_NAMES: &str = "\0.strtab\0.symtab\0.nv.info\0";
/// The names of a kernel's sections end in its own. Only a kernel with shared memory has the last.
const PREFIXES: [&str; 4] = [".text.", ".nv.info.", ".nv.constant0.", ".nv.shared."];
/// If a kernel has line information, two sections follow all others: the line table's relocations, and the table. The
/// name of that is the end of this one.
const LINE_NAMES: &str = ".rela.debug_line\0";
const RELOCATION_BYTES: usize = 24;
/// ELF keeps the higher numbers of sections for itself.
const MOST_KERNELS: u32 = 16_000;

const PROGRAM_BITS: u32 = 1;
const SYMBOL_TABLE: u32 = 2;
const STRING_TABLE: u32 = 3;
const RELOCATIONS: u32 = 4;
const NO_BITS: u32 = 8;
const ATTRIBUTES: u32 = 0x7000_0000;
const WRITTEN: u64 = 1;
const LOADED: u64 = 2;
const EXECUTED: u64 = 4;
const NAMES_A_SECTION: u64 = 0x40;
const ONE_BARRIER: u64 = 1 << 20;

/// What the driver is told of a kernel.
#[derive(Clone, Copy)]
enum Attribute {
    ArgumentBank = 0x0a,
    BlockSize = 0x10,
    FrameBytes = 0x11,
    StackBytes = 0x12,
    Argument = 0x17,
    ArgumentBytes = 0x19,
    MostRegisters = 0x1b,
    Registers = 0x2f,
    Mbarriers = 0x38,
    ClusterSize = 0x3d,
    IsClustered = 0x3e,
    FarArgument = 0x45,
}

/// The three attributes of a kernel that are in the common section.
const COMMON_ATTRIBUTE_BYTES: usize = 3 * 12;
/// With more bytes of arguments than this, each is a far one.
const FEW_ARGUMENT_BYTES: u32 = 4352;

impl Attribute {
    fn flag(self, out: &mut Output<'_>) {
        out.array([1, self as u8, 0, 0]);
    }

    fn number(self, out: &mut Output<'_>, number: u32) {
        out.array([3, self as u8]).array((number as u16).to_le_bytes());
    }

    fn words<const N: usize>(self, out: &mut Output<'_>, words: [u32; N]) {
        elf::words(out.array([4, self as u8, 4 * N as u8, 0]), words);
    }
}

/// Where the next kernel's rows go.
pub(super) struct Cubin {
    target: Target,
    headers: usize,
    section: u32,
    /// Each kernel has a local symbol for its constant bank, and the global ones follow all those.
    symbols: usize,
    kernels: u32,
    added: u32,
    attributes: usize,
    names: usize,
    first_name: usize,
    lines: LineTable,
    /// As far as they are written. Each tells the driver which kernel's address a unit of the line table starts at.
    relocations: Range<usize>,
}

fn prefixes(kernel: &Kernel<'_>) -> &'static [&'static str] {
    &PREFIXES[..PREFIXES.len() - usize::from(!kernel.has_shared_arrays())]
}

const fn section(name: u32, kind: u32, bytes: Range<usize>, alignment: usize) -> SectionHeader {
    SectionHeader {
        name,
        kind,
        flags: 0,
        address: 0,
        bytes,
        link: 0,
        info: 0,
        alignment,
        entry_bytes: 0,
    }
}

fn pad(out: &mut Output<'_>, alignment: usize) -> usize {
    out.fill([0], out.len().next_multiple_of(alignment)).len()
}

impl Cubin {
    /// The most bytes of a module with this kernel alone, apart from its code.
    pub(super) fn frame_bound(kernel: &Kernel<'_>) -> usize {
        /// The headers, the symbols, the attributes, the start of the constant bank, and padding.
        const FIXED: usize = 2048;
        /// An attribute, and the padding before a pointer. Only the first tensor map has more.
        const PER_ARGUMENT: usize = 24;
        let arguments = kernel.arguments().map(|it| PER_ARGUMENT + it.size.max(8) as usize);
        FIXED + PREFIXES.len() * kernel.name().len() + arguments.sum::<usize>()
    }

    pub(super) fn begin(
        kernels: &[Kernel<'_>],
        target: Target,
        out: &mut Output<'_>,
    ) -> Result<Self, Error> {
        ErrorKind::check_fits(
            "kernels in a cubin",
            kernels.len() as u64,
            MOST_KERNELS,
            target.name(),
        )?;
        let (mut sections, mut name_bytes) = (COMMON_SECTIONS, COMMON_NAMES.len());
        for kernel in kernels {
            for prefix in prefixes(kernel) {
                (sections, name_bytes) =
                    (sections + 1, name_bytes + prefix.len() + kernel.name().len() + 1);
            }
        }
        let with_lines = kernels.iter().filter(|it| it.line_info().is_some()).count();
        if with_lines > 0 {
            (sections, name_bytes) = (sections + 2, name_bytes + LINE_NAMES.len());
        }
        let symbols = elf::HEADER_BYTES + sections * elf::SECTION_BYTES;
        let relocations = symbols + (1 + 2 * kernels.len()) * elf::SYMBOL_BYTES;
        let attributes = relocations + with_lines * RELOCATION_BYTES;
        let names = attributes + kernels.len() * COMMON_ATTRIBUTE_BYTES;
        elf::Header {
            os_abi: 0x33,
            abi_version: 7,
            kind: 2,
            machine: 190,
            flags: Generation::of(target).elf_flags(target),
            segments: 0,
            sections,
            section_headers: elf::HEADER_BYTES,
            names: NAMES as usize,
        }
        .write(out);
        // In place of ELF's version, it has that of the toolkit whose conventions it follows: 12.4.
        out.patch(20, &[124]);
        out.array([0; elf::SECTION_BYTES]);
        section(1, STRING_TABLE, names..names + name_bytes, 1).write(out);
        SectionHeader {
            link: NAMES,
            info: 1 + kernels.len() as u32,
            entry_bytes: elf::SYMBOL_BYTES,
            ..section(9, SYMBOL_TABLE, symbols..relocations, 8)
        }
        .write(out);
        SectionHeader { link: SYMBOLS, ..section(17, ATTRIBUTES, attributes..names, 4) }.write(out);
        let headers = out.seek(symbols);
        out.array([0; elf::SYMBOL_BYTES]).seek(names);
        let first_free = out.text(COMMON_NAMES).seek(names + name_bytes);
        Ok(Self {
            target,
            headers,
            section: COMMON_SECTIONS as u32,
            symbols,
            kernels: kernels.len() as u32,
            added: 0,
            attributes,
            names: first_free,
            first_name: names,
            lines: LineTable::default(),
            relocations: relocations..relocations,
        })
    }

    pub(super) fn add(
        &mut self,
        kernel: &Kernel<'_>,
        program: &Program<'_, impl Steps>,
        resources: Resources,
        out: &mut Output<'_>,
    ) {
        let mut names = [0; PREFIXES.len()];
        for (name, prefix) in names.iter_mut().zip(prefixes(kernel)) {
            *name = (self.names - self.first_name) as u32;
            write_at(out, &mut self.names, |out| {
                _ = out.text(prefix).text(kernel.name()).array([0])
            });
        }
        self.added += 1;
        let (text, bank_symbol, symbol) = (self.section, self.added, self.kernels + self.added);
        self.section += prefixes(kernel).len() as u32;

        let attributes = pad(out, 4);
        let bank_bytes = self.describe(kernel, bank_symbol, out);
        if resources.reallocates {
            Attribute::MostRegisters.number(out, resources.registers);
        }
        if resources.mbarriers > 0 {
            Attribute::Mbarriers.number(out, resources.mbarriers.min(u16::MAX.into()));
        }
        let bank = out.len();
        let bank_end = out.fill([0], bank + bank_bytes).len();
        let code = pad(out, CODE_ALIGNMENT as usize);
        program.each(|placed| _ = out.array(encode(&placed)));
        let end = out.fill(encode(&Placed::idle(0, 0)), code + program.bytes() as usize).len();

        let of_kernel = |flags: u64, header| SectionHeader {
            flags: flags | NAMES_A_SECTION,
            info: text,
            ..header
        };
        let declared = resources.declared_shared_bytes;
        let shared = end..end + (Generation::of(self.target).shared_start + declared) as usize;
        let headers = [
            SectionHeader {
                flags: LOADED | EXECUTED | (ONE_BARRIER * u64::from(resources.barriers)),
                link: SYMBOLS,
                info: symbol,
                ..section(names[0], PROGRAM_BITS, code..end, CODE_ALIGNMENT as usize)
            },
            SectionHeader {
                link: SYMBOLS,
                ..of_kernel(0, section(names[1], ATTRIBUTES, attributes..bank, 4))
            },
            of_kernel(LOADED, section(names[2], PROGRAM_BITS, bank..bank_end, 4)),
            of_kernel(LOADED | WRITTEN, section(names[3], NO_BITS, shared, 1024)),
        ];
        write_at(out, &mut self.headers, |out| {
            headers[..prefixes(kernel).len()].iter().for_each(|it| it.write(out));
        });

        const OF_A_SECTION: u8 = 3;
        const GLOBAL_FUNCTION: u8 = 0x12;
        const IS_ENTRY: u8 = 0x10;
        let bank = Symbol {
            name: names[2],
            info: OF_A_SECTION,
            other: 0,
            section: text as u16 + 2,
            address: 0,
            size: 0,
        };
        let name = names[0] + PREFIXES[0].len() as u32;
        let entry = Symbol {
            name,
            info: GLOBAL_FUNCTION,
            other: IS_ENTRY,
            section: text as u16,
            size: end - code,
            ..bank
        };
        for (number, symbol) in [(bank_symbol, bank), (symbol, entry)] {
            write_at(out, &mut (self.symbols + number as usize * elf::SYMBOL_BYTES), |out| {
                symbol.write(out)
            });
        }
        write_at(out, &mut self.attributes, |out| {
            Attribute::Registers.words(out, [symbol, resources.registers]);
            Attribute::FrameBytes.words(out, [symbol, resources.stack_bytes]);
            Attribute::StackBytes.words(out, [symbol, resources.stack_bytes]);
        });
        if let Some(lines) = Lines::of(kernel) {
            self.add_lines(lines, program, symbol, out);
        }
    }

    #[cold]
    fn add_lines(
        &mut self,
        lines: Lines<'_>,
        program: &Program<'_, impl Steps>,
        symbol: u32,
        out: &mut Output<'_>,
    ) {
        const WHOLE_ADDRESS: u64 = 2;
        let offsets = self.lines.add(lines, (0, program.bytes()), out, |visit| {
            program.each(|placed| visit(placed.address, placed.inst.origin));
        });
        write_at(out, &mut self.relocations.end, |out| {
            elf::long_words(
                out,
                [offsets.address as u64, u64::from(symbol) << 32 | WHOLE_ADDRESS, 0],
            );
        });
    }

    /// Adds the line table, if there is one.
    pub(super) fn finish(mut self, out: &mut Output<'_>) -> Result<(), Error> {
        if self.relocations.is_empty() {
            return Ok(());
        }
        let (name, start) = ((self.names - self.first_name) as u32, out.len());
        self.lines.write(out)?;
        write_at(out, &mut self.names, |out| _ = out.text(LINE_NAMES));
        let headers = [
            SectionHeader {
                flags: NAMES_A_SECTION,
                link: SYMBOLS,
                info: self.section + 1,
                entry_bytes: RELOCATION_BYTES,
                ..section(name, RELOCATIONS, self.relocations, 8)
            },
            section(name + ".rela".len() as u32, PROGRAM_BITS, start..out.len(), 1),
        ];
        write_at(out, &mut self.headers, |out| headers.iter().for_each(|it| it.write(out)));
        Ok(())
    }

    /// Writes the attributes of the kernel's own section, and returns the size of its constant bank.
    fn describe(&self, kernel: &Kernel<'_>, bank_symbol: u32, out: &mut Output<'_>) -> usize {
        const IN_CONSTANT_BANK: u32 = 0x1_f000;
        let start = self.target.0.arguments_start;
        let (arguments, start) = (kernel.arguments_at(start), u32::from(start));
        let bytes = arguments.clone().last().map_or(0, |last| last.offset + last.size);
        for (position, argument) in (0..).zip(arguments) {
            let place = position | argument.offset << 16;
            match bytes {
                ..=FEW_ARGUMENT_BYTES => Attribute::Argument
                    .words(out, [0, place, argument.size << 18 | IN_CONSTANT_BANK]),
                _ => Attribute::FarArgument.words(out, [0, place, argument.size]),
            }
        }
        if bytes > 0 {
            Attribute::ArgumentBytes.number(out, bytes);
            Attribute::ArgumentBank.words(out, [bank_symbol, start | bytes << 16]);
        }
        Attribute::BlockSize.words(out, kernel.block_size());
        if kernel.cluster_size() != [1; 3] {
            Attribute::IsClustered.flag(out);
            Attribute::ClusterSize.words(out, kernel.cluster_size());
        }
        (start + bytes) as usize
    }
}
