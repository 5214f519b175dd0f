//! Loads a code object from its ELF bytes, asking of it what AMD's loader and runtime do.

use super::decode::decode;
use super::descriptor::Descriptor;
use super::inst::{Access, Action, Inst, Kind};
use super::metadata::{Metadata, Signature};
use super::{Chip, Error};
use crate::lines::Origins;
use crate::memory::Cells;
use crate::scheduler::WORK_LIMIT;
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, elf};
use scopegen::Target;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{error, fmt};

type Elf<'a> = ElfFile64<'a, LittleEndian>;
type Slot = OnceLock<Box<Decoded>>;
type Refusal = Box<dyn error::Error>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
/// Far more than any kernel has, of code and of arguments.
const MOST_BYTES: u64 = 1 << 28;
const MOST_SCRATCH_BYTES: u32 = 128 << 10;

/// A loaded code object.
#[derive(Debug)]
pub struct CodeObject {
    functions: Vec<Function>,
}

/// One kernel of a [`CodeObject`].
#[derive(Clone)]
pub struct Function {
    pub(super) signature: Signature,
    pub(super) descriptor: Descriptor,
    pub(super) entry: u64,
    /// The whole object, as it lies in memory.
    pub(super) image: Arc<Cells>,
    pub(super) work_limit: u64,
    pub(super) origins: Option<Origins>,
    /// The end of the segment that holds the entry.
    code_end: u64,
    pub(super) chip: Chip,
    /// For each word from the entry, the instruction that starts there, once it has been reached.
    decoded: Arc<OnceLock<Vec<Slot>>>,
    swaps_words: OnceLock<bool>,
}

pub(super) struct Decoded {
    pub(super) inst: Inst,
    /// Whether a wave with an active lane has come to it.
    pub(super) has_run: AtomicBool,
}

impl CodeObject {
    /// Loads `bytes`, which must have been built for `target`.
    pub fn load(bytes: &[u8], target: Target) -> Result<Self, Error> {
        let chip = Chip::of(target).ok_or("there is no simulator for it".into());
        let functions = chip.and_then(|chip| functions(bytes, chip));
        functions.map(|functions| Self { functions }).map_err(|reason| {
            Error::Object(format!("the code object does not load on {target}: {reason}"))
        })
    }

    /// The kernel with this name.
    pub fn function(&self, name: &str) -> Result<Function, Error> {
        let found = self.functions.iter().find(|function| function.signature.name == name);
        found
            .cloned()
            .ok_or_else(|| Error::Object(format!("the code object has no kernel `{name}`")))
    }
}

impl Function {
    /// Those that a lane is given, accumulation registers included.
    pub const fn vector_registers(&self) -> u32 {
        self.descriptor.vector_registers
    }

    /// Has its reports say what each instruction was made of.
    pub fn with_origins(self, origins: Origins) -> Self {
        Self { origins: Some(origins), ..self }
    }

    /// The opcodes that its launches so far have run with an active lane.
    pub fn opcodes_run(&self) -> BTreeSet<&str> {
        let reached = self.decoded.get().into_iter().flatten().filter_map(OnceLock::get);
        reached.filter(|it| it.has_run.load(Relaxed)).map(|it| &*it.inst.name).collect()
    }

    /// Whether its code has a compare-and-swap of 32 bits.
    pub(super) fn swaps_words(&self) -> bool {
        let next = |it: &(u64, &Decoded)| {
            let address = it.0 + it.1.inst.size;
            Some((address, self.fetch(address)?))
        };
        let first = self.fetch(self.entry).map(|it| (self.entry, it));
        let is_swap = |(_, it): (u64, &Decoded)| match it.inst.action {
            Action::Memory(Access { kind: Kind::Atomic(row), bytes: 4, .. }) => {
                row.sources.len() == 3
            }
            _ => false,
        };
        *self.swaps_words.get_or_init(|| std::iter::successors(first, next).any(is_swap))
    }

    /// The instruction at `address`, if there is code there.
    #[inline]
    pub(super) fn fetch(&self, address: u64) -> Option<&Decoded> {
        let words = || (self.entry..self.code_end).step_by(4).map(|_| OnceLock::new()).collect();
        let offset = address.checked_sub(self.entry).filter(|offset| offset % 4 == 0)?;
        let slot = self.decoded.get_or_init(words).get(usize::try_from(offset / 4).ok()?)?;
        Some(slot.get_or_init(|| {
            let code = &self.image.bytes()[address as usize..self.code_end as usize];
            let inst = decode(code, address, &self.descriptor, self.chip.is_cdna4);
            Box::new(Decoded { inst, has_run: AtomicBool::new(false) })
        }))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("name", &self.signature.name).finish_non_exhaustive()
    }
}

fn functions(bytes: &[u8], chip: Chip) -> Result<Vec<Function>, Refusal> {
    let file = Elf::parse(bytes)?;
    check_header(&file, chip)?;
    let (image, code) = map_segments(&file)?;
    let image = Arc::new(image);
    let function = |signature: Signature| -> Result<_, Refusal> {
        let symbol = file.symbols().find(|it| it.is_global() && it.name() == Ok(&signature.symbol));
        let address = symbol.ok_or("its descriptor is not a global of .symtab")?.address();
        let bytes = image.bytes().get(address as usize..).and_then(<[u8]>::first_chunk);
        let bytes = bytes.filter(|_| address % 64 == 0).ok_or("its descriptor is misplaced")?;
        let descriptor = Descriptor::parse(bytes)?;
        check_sizes(&signature, &descriptor, chip)?;
        let entry = address.wrapping_add_signed(descriptor.entry_offset);
        let segment = code.iter().find(|segment| segment.contains(&entry) && entry % 256 == 0);
        let code_end = segment.ok_or("its entry is not at a multiple of 256 in the code")?.end;
        let (image, decoded) = (Arc::clone(&image), Arc::default());
        Ok(Function {
            signature,
            descriptor,
            entry,
            image,
            work_limit: WORK_LIMIT,
            origins: None,
            code_end,
            chip,
            decoded,
            swaps_words: OnceLock::new(),
        })
    };
    let kernels = metadata(&file)?.kernels.into_iter().map(|signature| {
        let name = signature.name.clone();
        function(signature).map_err(|reason| format!("kernel `{name}`: {reason}").into())
    });
    kernels.collect()
}

fn check_header(file: &Elf<'_>, chip: Chip) -> Result<(), Refusal> {
    let header = file.elf_header();
    let is_for_gpu = header.e_machine(LittleEndian) == elf::EM_AMDGPU
        && header.e_ident().os_abi == ELFOSABI_AMDGPU_HSA;
    if !is_for_gpu || header.e_type(LittleEndian) != elf::ET_DYN {
        return Err("it is not a shared object for AMD's HSA runtime".into());
    }
    let machine = header.e_flags(LittleEndian) & 0xff;
    if machine != chip.machine {
        return Err(format!("it is for machine {machine:#x}, not {:#x}", chip.machine).into());
    }
    if file.dynamic_relocations().is_some_and(|mut all| all.next().is_some()) {
        return Err("it has relocations, which the simulator does not apply".into());
    }
    Ok(())
}

/// The memory image, and the parts of it that may be run.
fn map_segments(file: &Elf<'_>) -> Result<(Cells, Vec<Range<u64>>), Refusal> {
    let (mut image, mut code) = (Vec::new(), Vec::new());
    let segments = file.elf_program_headers().iter();
    for segment in segments.filter(|it| it.p_type(LittleEndian) == elf::PT_LOAD) {
        let contents = segment.data(LittleEndian, file.data()).map_err(|()| "it is cut short")?;
        let (start, size) = (segment.p_vaddr(LittleEndian), segment.p_memsz(LittleEndian));
        if start < image.len() as u64 || start.saturating_add(size) > MOST_BYTES {
            return Err("its segments are out of order or too large".into());
        }
        image.resize(start as usize, 0);
        image.extend(contents);
        image.resize((start + size) as usize, 0);
        if segment.p_flags(LittleEndian) & elf::PF_X != 0 {
            code.push(start..start + size);
        }
    }
    Ok((Cells::holding(image), code))
}

fn metadata(file: &Elf<'_>) -> Result<Metadata, Refusal> {
    for segment in file.elf_program_headers() {
        for note in segment.notes(LittleEndian, file.data())?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                let metadata: Metadata = rmp_serde::from_slice(note.desc())?;
                return match metadata.version {
                    [1, _] => Ok(metadata),
                    [major, minor] => {
                        Err(format!("its metadata has version {major}.{minor}").into())
                    }
                };
            }
        }
    }
    Err("it has no metadata note".into())
}

fn check_sizes(signature: &Signature, descriptor: &Descriptor, chip: Chip) -> Result<(), Refusal> {
    let sizes = [
        ("LDS", signature.lds_bytes, descriptor.lds_bytes, chip.lds_bytes),
        ("scratch", signature.scratch_bytes, descriptor.scratch_bytes, MOST_SCRATCH_BYTES),
    ];
    for (what, noted, described, most) in sizes {
        if noted != described {
            let sizes = format!("{noted} bytes of {what}, and its descriptor {described}");
            return Err(format!("its metadata has {sizes}").into());
        }
        if noted > most {
            return Err(format!("it has {noted} bytes of {what}, and the chip {most}").into());
        }
    }
    let bytes = signature.argument_bytes as usize;
    if bytes as u64 > MOST_BYTES || signature.arguments.iter().any(|it| it.bytes().end > bytes) {
        return Err(format!("its arguments do not fit their segment of {bytes} bytes").into());
    }
    Ok(())
}
