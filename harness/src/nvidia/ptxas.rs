//! NVIDIA's assembler, and how much machine code it makes of PTX.

use object::{Object, ObjectSection, SectionKind};
use scopegen::Target;
use serde::Serialize;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

type Error = Box<dyn std::error::Error>;

/// The size of one kernel's machine code on an NVIDIA chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Sass {
    /// Its instructions other than NOP, subroutines included.
    pub instructions: u32,
    /// The registers that a thread takes.
    pub registers: u32,
}

impl Sass {
    /// Counts the instructions in a cubin of one kernel.
    pub fn of(cubin: &[u8], registers: u32) -> Result<Self, object::Error> {
        let mut instructions = 0;
        for section in object::File::parse(cubin)?.sections() {
            if section.kind() == SectionKind::Text {
                instructions += count_instructions(section.data()?);
            }
        }
        Ok(Self { instructions, registers })
    }
}

/// The one that `SCOPEGEN_PTXAS` names, or else the one on `PATH`.
#[derive(Debug)]
pub struct Ptxas {
    path: PathBuf,
    description: String,
}

impl Ptxas {
    /// Finds it, or says why it is absent.
    pub fn find() -> Result<Self, String> {
        let named = env::var_os("SCOPEGEN_PTXAS").filter(|it| !it.is_empty());
        let path = PathBuf::from(named.unwrap_or("ptxas".into()));
        let output = Command::new(&path).arg("--version").output().map_err(|error| {
            format!("{}: {error}; put it on PATH or set SCOPEGEN_PTXAS", path.display())
        })?;
        let text = String::from_utf8_lossy(&output.stdout);
        let version = word_after("release ", &text).unwrap_or("of unknown version");
        Ok(Self { description: format!("{version}, {}", path.display()), path })
    }

    /// Its version and place.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Assembles a module, with default options.
    pub fn cubin(&self, ptx: &[u8], target: Target) -> Result<Vec<u8>, String> {
        self.assemble(ptx, target).map(|(cubin, _)| cubin).map_err(blame)
    }

    /// The same for a module of one kernel, of which it gives the size.
    pub fn measure(&self, ptx: &[u8], target: Target) -> Result<Sass, String> {
        self.assemble(ptx, target).and_then(|(cubin, log)| size(&cubin, &log)).map_err(blame)
    }

    /// Gives the cubin and the log.
    fn assemble(&self, ptx: &[u8], target: Target) -> Result<(Vec<u8>, String), Error> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("kernel.ptx"), ptx.strip_suffix(b"\0").unwrap_or(ptx))?;
        let cubin = folder.path().join("kernel.cubin");
        let mut command = Command::new(&self.path);
        command.args(["--verbose", "--gpu-name", target.name(), "--output-file"]).arg(&cubin);
        let output = command.arg(folder.path().join("kernel.ptx")).output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(log.lines().next().unwrap_or("it failed").into());
        }
        Ok((fs::read(cubin)?, log.into()))
    }
}

fn blame(error: Error) -> String {
    format!("ptxas: {error}")
}

fn size(cubin: &[u8], log: &str) -> Result<Sass, Error> {
    let registers = word_after("Used ", log).ok_or("it gave no count of registers")?;
    Ok(Sass::of(cubin, registers.parse()?)?)
}

fn word_after<'a>(label: &str, text: &'a str) -> Option<&'a str> {
    text.split_once(label)?.1.split([' ', ',']).next()
}

/// On every target an instruction is 16 bytes, of which the low 12 bits are the opcode.
fn count_instructions(code: &[u8]) -> u32 {
    const NOP: u128 = 0x918;
    let instructions = code.as_chunks().0.iter().map(|bytes| u128::from_le_bytes(*bytes));
    instructions.filter(|bits| bits & 0xfff != NOP).count() as u32
}
