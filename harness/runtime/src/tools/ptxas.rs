//! NVIDIA's assembler.

use scopegen::Target;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

type Error = Box<dyn std::error::Error>;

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

    /// The same for a module of one kernel, with the registers that a thread takes.
    pub fn cubin_and_registers(
        &self,
        ptx: &[u8],
        target: Target,
    ) -> Result<(Vec<u8>, u32), String> {
        let (cubin, log) = self.assemble(ptx, target).map_err(blame)?;
        let registers = word_after("Used ", &log).and_then(|it| it.parse().ok());
        Ok((cubin, registers.ok_or_else(|| blame("it gave no count of registers".into()))?))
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

fn word_after<'a>(label: &str, text: &'a str) -> Option<&'a str> {
    text.split_once(label)?.1.split([' ', ',']).next()
}
