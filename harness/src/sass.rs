//! How much machine code a kernel is on an NVIDIA chip.

use object::{Object, ObjectSection, SectionKind};
use scopegen::Target;
use scopegen_runtime::tools::Ptxas;
use serde::Serialize;

/// The size of one kernel's machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Sass {
    /// Its instructions other than NOP, subroutines included.
    pub instructions: u32,
    /// The registers that a thread takes.
    pub registers: u32,
}

impl Sass {
    /// Counts the instructions in a cubin of one kernel.
    pub(crate) fn of(cubin: &[u8], registers: u32) -> Result<Self, object::Error> {
        let mut instructions = 0;
        for section in object::File::parse(cubin)?.sections() {
            if section.kind() == SectionKind::Text {
                instructions += count_instructions(section.data()?);
            }
        }
        Ok(Self { instructions, registers })
    }

    /// The same for what ptxas makes of a module of one kernel.
    pub(crate) fn by(ptxas: &Ptxas, ptx: &[u8], target: Target) -> Result<Self, String> {
        let (cubin, registers) = ptxas.cubin_and_registers(ptx, target)?;
        Self::of(&cubin, registers).map_err(|error| format!("ptxas: {error}"))
    }
}

/// On every target an instruction is 16 bytes, of which the low 12 bits are the opcode.
fn count_instructions(code: &[u8]) -> u32 {
    const NOP: u128 = 0x918;
    let instructions = code.as_chunks().0.iter().map(|bytes| u128::from_le_bytes(*bytes));
    instructions.filter(|bits| bits & 0xfff != NOP).count() as u32
}
