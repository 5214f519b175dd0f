//! `scopegen compile`.

use super::{Error, KernelOptions, output};
use clap::{Args, ValueEnum};
use scopegen::Target;
use scopegen::ir::Kernel;
use scopegen_harness::heap::Compiler;
use scopegen_harness::{bench, source};
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(Debug, Args)]
pub(super) struct Compile {
    /// A .sg file, or CubeCL's .json or .launch.json
    file: PathBuf,
    /// The chip, such as sm_90. `--emit ir` needs none
    #[arg(long, short)]
    target: Option<Target>,
    /// The file to write in place of standard output. A failure leaves it as it was
    #[arg(long, short, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Write this instead of what the driver loads
    #[arg(long)]
    emit: Option<Emit>,
    /// Print the compile time and the code's size on standard error, as one line of JSON
    #[arg(long, requires = "target")]
    stats: bool,
    #[command(flatten)]
    options: KernelOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// The kernel in the .sg text form
    Ir,
    /// The chip's assembly, which for NVIDIA is the PTX itself
    Asm,
}

impl Compile {
    pub(super) fn run(&self) -> Result<(), Error> {
        let emits_ir = self.emit == Some(Emit::Ir);
        if self.target.is_none() && !emits_ir {
            let targets: Vec<_> = Target::ALL.iter().map(|target| target.name()).collect();
            return Err(Error::usage(format!("give a --target: {}", targets.join(", "))));
        }
        output::spare_source(&self.file, &self.output)?;
        let source = source::read(&self.file).map_err(Error::input)?;
        let kernel = self.options.apply(source.kernel.kernel());
        let code = self.target.map(|target| self.compile(&kernel, target)).transpose()?;
        match code.filter(|_| !emits_ir) {
            Some(code) => output::write(&self.output, &code),
            None => output::write(&self.output, kernel.to_string().as_bytes()),
        }
    }

    fn compile(&self, kernel: &Kernel<'_>, target: Target) -> Result<Vec<u8>, Error> {
        let refused = |error| Error::in_file(&self.file, error);
        let code = Compiler::default().compile(kernel, target).map_err(refused)?;
        if self.stats {
            let stats = serde_json::json!({
                "kernel": kernel.name(),
                "target": target.name(),
                "compile_ns": bench::compile_time(kernel, target).map_err(refused)?,
                "bytes": code.len(),
            });
            writeln!(io::stderr(), "{stats}")?;
        }
        Ok(code)
    }
}
