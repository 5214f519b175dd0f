//! Loads a kernel from a cubin's ELF bytes.
//!
//! The driver's loader checks little, and a wrong count there shows only as a fault or a wrong result.
//! This one holds each declaration against the code and against the others.

use super::attributes::{self, Attributes};
use super::declarations::{self, Container};
use super::decode::decode;
use super::hopper::Hopper;
use super::inst::{Access, Action, Flow, Inst};
use super::launch::{DATA, PARAMETERS, SHARED_START};
use super::{INSTRUCTION_BYTES, check};
use crate::Error;
use crate::lines::Origins;
use crate::memory::Cells;
use crate::scheduler::WORK_LIMIT;
use crate::value::Word;
use object::read::elf::{ElfFile64, ElfSection64, FileHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, elf};
use std::ops::Range;
use std::{error, fmt};

type Elf<'a> = ElfFile64<'a, LittleEndian>;
type Section<'a, 'file> = ElfSection64<'a, 'file, LittleEndian>;
type Refusal = Box<dyn error::Error>;

/// The hardware keeps this many of the declared registers for itself.
pub(super) const RESERVED_REGISTERS: u32 = 2;
const MOST_PARAMETER_BYTES: u32 = 32764;
const MOST_STACK_BYTES: u32 = 512 << 10;
const MOST_STATIC_SHARED_BYTES: u64 = 48 << 10;

/// A kernel whose declarations fit its code, and whose code has no hazard.
pub struct Function {
    pub(super) name: String,
    pub(super) code: Vec<Inst>,
    /// Those that a thread starts with, and the most that it may come to have.
    pub(super) registers: u32,
    pub(super) most_registers: u32,
    pub(super) barriers: u32,
    pub(super) stack_bytes: u32,
    /// With those that lie before the kernel's own.
    pub(super) shared_bytes: u32,
    pub(super) block: Option<[u32; 3]>,
    /// In blocks.
    pub(super) cluster: [u32; 3],
    /// Whether that size is declared.
    pub(super) is_clustered: bool,
    /// Whether it has tensor copies or group products.
    pub(super) uses_proxy: bool,
    /// Among the arguments, in order.
    pub(super) parameters: Vec<Range<usize>>,
    /// The module's global variables, and the constant bank that holds their addresses.
    pub(super) data: Cells,
    pub(super) addresses: Cells,
    pub(super) work_limit: u64,
    pub(super) origins: Option<Origins>,
}

impl Function {
    /// Loads the kernel of this name, and checks every path through it.
    pub fn load(cubin: &[u8], name: &str) -> Result<Self, Error> {
        let function = Self::load_unchecked(cubin, name)?;
        check::check(&function.code).map_err(|why| Error::Object(format!("in `{name}`, {why}")))?;
        Ok(function)
    }

    pub(super) fn load_unchecked(cubin: &[u8], name: &str) -> Result<Self, Error> {
        read(cubin, name).map_err(|why| Error::Object(format!("in the cubin of `{name}`, {why}")))
    }

    /// The registers that each thread is declared to take.
    pub fn registers(&self) -> u32 {
        self.registers
    }

    /// Its instructions other than `NOP`, subroutines included.
    pub fn instructions(&self) -> u32 {
        self.code.iter().filter(|inst| inst.name != "NOP").count() as u32
    }

    /// Whether its code has a compare-and-swap of 32 bits.
    pub(super) fn swaps_words(&self) -> bool {
        self.code.iter().any(|inst| {
            inst.name.ends_with(".CAS")
                && matches!(inst.action, Action::Access(_, Access::Atomic { bytes: 4, .. }))
        })
    }

    /// Where the driver puts each argument.
    pub fn parameters(&self) -> &[Range<usize>] {
        &self.parameters
    }

    /// Has its reports say what each instruction was made of.
    pub fn with_origins(self, origins: Origins) -> Self {
        Self { origins: Some(origins), ..self }
    }

    /// Sets the instructions after which a launch counts as endless if no warp has ended.
    pub fn with_work_limit(self, instructions: u64) -> Self {
        Self { work_limit: instructions, ..self }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("name", &self.name).finish_non_exhaustive()
    }
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(problem().into()) }
}

fn read(cubin: &[u8], name: &str) -> Result<Function, Refusal> {
    let file = Elf::parse(cubin)?;
    let abi = check_header(&file)?;
    let section = |prefix: &str| file.section_by_name(&format!("{prefix}.{name}"));
    let needed = |prefix| section(prefix).ok_or_else(|| format!("`{prefix}.{name}` is missing"));
    let parse = |it: Section<'_, '_>| Ok::<_, Refusal>(Attributes::parse(it.data()?)?);
    let text = needed(".text")?;
    let symbol = entry_symbol(&file, &text, name)?;
    let general = file.section_by_name(".nv.info").map(parse).transpose()?.unwrap_or_default();
    let own = parse(needed(".nv.info")?)?;
    let in_flags = (text.elf_section_header().sh_flags(LittleEndian) >> 20 & 0x1f) as u32;
    let sizes = [attributes::FRAME_BYTES, attributes::STACK_BYTES];
    let [frame_bytes, stack_bytes] = sizes.map(|id| general.of_symbol(id, symbol).unwrap_or(0));
    require(frame_bytes <= stack_bytes && stack_bytes <= MOST_STACK_BYTES, || {
        format!("a frame of {frame_bytes} bytes cannot have a stack of {stack_bytes}")
    })?;
    let shared_bytes = section(".nv.shared").map_or(0, |it| it.size());
    require(shared_bytes <= u64::from(SHARED_START) + MOST_STATIC_SHARED_BYTES, || {
        format!("{shared_bytes} bytes are too many to declare as shared memory")
    })?;
    let (data, addresses) = variables(&file)?;
    let (code, cluster) = (code(&text)?, own.get(attributes::CLUSTER_SIZE));
    let registers =
        general.of_symbol(attributes::REGISTERS, symbol).ok_or("no registers are declared")?;
    let is_for_sm_90a = is_for_one_chip(&file, abi)?;
    declarations::check(&code, &own, Container { is_for_sm_90a, registers })?;
    let grown = |it: &Hopper| match *it {
        Hopper::Grow { registers, .. } => registers,
        _ => 0,
    };
    let most_registers = hopper_instructions(&code).map(grown).fold(registers, u32::max);
    let uses_proxy =
        hopper_instructions(&code).any(|it| matches!(it, Hopper::Tensor(_) | Hopper::Product(_)));
    let function = Function {
        name: name.into(),
        code,
        registers,
        most_registers,
        uses_proxy,
        is_clustered: cluster.is_some(),
        barriers: if abi == 7 {
            in_flags
        } else {
            own.get(attributes::BARRIERS).map_or(0, |[it]| it)
        },
        stack_bytes,
        shared_bytes: SHARED_START.max(shared_bytes as u32),
        block: own.get(attributes::REQUIRED_BLOCK),
        cluster: cluster.unwrap_or([1; 3]),
        parameters: parameters(&own, needed(".nv.constant0")?.size())?,
        data,
        addresses,
        work_limit: WORK_LIMIT,
        origins: None,
    };
    check_declarations(&function).map(|()| function)
}

/// Gives the version of the ABI: 7 as CUDA 12 writes it, or 8.
fn check_header(file: &Elf<'_>) -> Result<u8, Refusal> {
    let header = file.elf_header();
    let kind = (header.e_type(LittleEndian), header.e_machine(LittleEndian));
    require(kind == (elf::ET_EXEC, 190), || "the file is not an executable for NVIDIA".into())?;
    let (flags, abi) = (header.e_flags(LittleEndian), header.e_ident.abi_version);
    let chip = match (header.e_ident.os_abi, abi) {
        (0x33, 7) => flags & 0xff,
        (0x41, 8) if file.section_by_name(".note.nv.cuinfo").is_some() => flags >> 8 & 0xff,
        (0x41, 8) => return Err("`.note.nv.cuinfo` is missing".into()),
        (os, _) => return Err(format!("ABI {abi} of system {os:#x} is unknown").into()),
    };
    require(chip == 90, || format!("the code is for sm_{chip}, not sm_90")).map(|()| abi)
}

/// Whether it is marked with the `a` of sm_90a.
fn is_for_one_chip(file: &Elf<'_>, abi: u8) -> Result<bool, Refusal> {
    Ok(match file.section_by_name(".nv.compat") {
        _ if abi == 7 => file.elf_header().e_flags(LittleEndian) & 0x800 != 0,
        Some(it) => Attributes::parse(it.data()?)?.get(attributes::IS_FOR_ONE_CHIP) == Some([1]),
        None => false,
    })
}

pub(super) fn hopper_instructions(code: &[Inst]) -> impl Iterator<Item = &Hopper> {
    code.iter().filter_map(|inst| match &inst.action {
        Action::Hopper(instruction) => Some(instruction),
        _ => None,
    })
}

/// The number of the symbol that the driver looks the kernel up by.
fn entry_symbol(file: &Elf<'_>, text: &Section<'_, '_>, name: &str) -> Result<usize, Refusal> {
    const IS_ENTRY: u8 = 0x10;
    let symbol = file.symbol_by_name(name).ok_or("no symbol has its name")?;
    let (raw, number) = (symbol.elf_symbol(), symbol.index().0);
    let is_entry =
        symbol.is_global() && raw.st_type() == elf::STT_FUNC && raw.st_other & IS_ENTRY != 0;
    require(is_entry, || "its symbol is not that of a kernel".into())?;
    let is_linked = symbol.section_index() == Some(text.index())
        && text.elf_section_header().sh_info(LittleEndian) as usize & 0xff_ffff == number;
    require(is_linked && symbol.address() == 0 && symbol.size() == text.size(), || {
        "its symbol and its code's section do not describe each other".into()
    })?;
    Ok(number)
}

fn code(text: &Section<'_, '_>) -> Result<Vec<Inst>, Refusal> {
    require(text.align() >= 128 && text.size().is_multiple_of(128) && text.size() > 0, || {
        "the code does not fill whole aligned lines of 128 bytes".into()
    })?;
    require(text.relocations().next().is_none(), || {
        "relocations in code are not simulated".into()
    })?;
    let words = text.data()?.as_chunks::<INSTRUCTION_BYTES>().0.iter().enumerate();
    Ok(words
        .map(|(index, bytes)| decode(u128::from_le_bytes(*bytes), index))
        .collect::<Result<_, _>>()?)
}

fn parameters(own: &Attributes, bank_bytes: u64) -> Result<Vec<Range<usize>>, Refusal> {
    let mut found = Vec::new();
    for (id, shift) in [(attributes::PARAMETER, 18), (attributes::FAR_PARAMETER, 0)] {
        for words in own.all(id) {
            let &[_, place, size] = words else { return Err("a parameter is malformed".into()) };
            let (offset, size) = (place as usize >> 16, (size >> shift & 0xffff) as usize);
            found.push((place as u16, offset..offset + size));
        }
    }
    found.sort_by_key(|(position, _)| *position);
    let mut end = 0;
    for (expected, (position, bytes)) in found.iter().enumerate() {
        require(
            usize::from(*position) == expected && bytes.start >= end && !bytes.is_empty(),
            || format!("parameter {expected} is missing, or is not after the one before"),
        )?;
        end = bytes.end;
    }
    let [total] = own.get(attributes::PARAMETER_BYTES).unwrap_or_default();
    let [_, in_bank] = own.get(attributes::PARAMETER_BANK).unwrap_or([0, PARAMETERS]);
    let is_declared = total as usize == end && total <= MOST_PARAMETER_BYTES;
    require(is_declared && in_bank == total << 16 | PARAMETERS, || {
        format!("the parameters take {end} bytes from {PARAMETERS:#x}, but are not so declared")
    })?;
    require(bank_bytes == u64::from(PARAMETERS + total), || {
        format!("a constant bank of {bank_bytes} bytes does not end with the parameters")
    })?;
    Ok(found.into_iter().map(|(_, bytes)| bytes).collect())
}

/// The initial values of the module's variables, and the bank of their addresses.
fn variables(file: &Elf<'_>) -> Result<(Cells, Cells), Refusal> {
    let (Some(data), Some(bank)) =
        (file.section_by_name(".nv.global.init"), file.section_by_name(".nv.constant4"))
    else {
        return Ok((Cells::undefined(0), Cells::undefined(0)));
    };
    let mut addresses = Cells::undefined(bank.data()?.len());
    for (offset, relocation) in bank.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else { continue };
        let symbol = file.symbol_by_index(index)?;
        let address = DATA.wrapping_add(symbol.address()).wrapping_add_signed(relocation.addend());
        if symbol.section_index() == Some(data.index()) {
            let word = Word::new(address);
            addresses.write(offset, 8, word).ok_or("a relocation is outside its section")?;
        }
    }
    Ok((Cells::holding(data.data()?.into()), addresses))
}

fn check_declarations(function: &Function) -> Result<(), Refusal> {
    let Function { code, registers, most_registers, barriers, .. } = function;
    let needed = code.iter().map(|inst| inst.registers).max().unwrap_or(0) + RESERVED_REGISTERS;
    require(needed <= *most_registers && *registers <= 255, || {
        format!("{registers} registers are declared, where the code needs {needed} of at most 255")
    })?;
    for inst in code {
        if let Action::Flow(Flow::Barrier { operand, .. }) = inst.action {
            let number = operand.flip % 16;
            require(number < u64::from(*barriers), || {
                format!("{barriers} barriers are declared, but the code has number {number}")
            })?;
        }
    }
    Ok(())
}
