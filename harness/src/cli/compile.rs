//! `scopegen compile`.

use super::output::{self, Output};
use super::{Error, KernelOptions};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use scopegen::inspect::{After, Function, Pass};
use scopegen::ir::Kernel;
use scopegen::{Format, Target, Vendor};
use scopegen_harness::amd::{self, CodeSize};
use scopegen_harness::bench;
use scopegen_harness::definitions::Definitions;
use scopegen_harness::device::DeviceError;
use scopegen_runtime::heap::{self, Compiler};
use scopegen_runtime::{Via, report};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

#[derive(Debug, Args)]
pub(super) struct Compile {
    /// A .sg file, or CubeCL's .json or .launch.json
    file: PathBuf,
    /// The chip, such as sm_90 or gfx942. `--emit ir` needs none
    #[arg(long, short)]
    target: Option<Target>,
    /// The file to write in place of standard output. A failure leaves it as it was
    #[arg(long, short, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Write this instead of PTX or a code object
    #[arg(long, ignore_case = true)]
    emit: Option<Emit>,
    /// With --emit ssa: stop after `lowering`, or after this pass of the optimiser
    #[arg(long, value_name = "PASS", value_parser = stages(), ignore_case = true)]
    after: Option<After>,
    /// The route to the chip's machine code. For NVIDIA the usual one is PTX
    #[arg(long, default_value = "native", ignore_case = true)]
    via: Via,
    /// Print the compile time and the code's size on standard error, as one line of JSON
    #[arg(long, requires = "target")]
    stats: bool,
    #[command(flatten)]
    definitions: Definitions,
    #[command(flatten)]
    options: KernelOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// The kernel in the .sg text form
    Ir,
    /// The SSA that the chip's back end is given
    Ssa,
    /// The chip's assembly, which for NVIDIA is the PTX itself
    Asm,
    /// For sm_90, our own machine code, which the driver loads without compiling
    Cubin,
    /// For sm_90, the listing of that
    Sass,
    /// For AMD, LLVM IR
    Llvm,
    /// For AMD, our machine code as LLVM's machine IR
    Mir,
}

fn stages() -> impl TypedValueParser<Value = After> {
    let names = ["lowering"].into_iter().chain(Pass::ALL.iter().map(|pass| pass.name()));
    PossibleValuesParser::new(names)
        .map(|name| name.to_lowercase().parse().map_or(After::Lowering, After::Pass))
}

impl Compile {
    pub(super) fn run(&self) -> Result<(), Error> {
        let emits_ir = self.emit == Some(Emit::Ir);
        if self.after.is_some() && self.emit != Some(Emit::Ssa) {
            return Err(Error::usage("--after needs --emit ssa"));
        }
        match self.target {
            Some(target) => self.check_route(target)?,
            None if emits_ir => {}
            None => {
                let targets: Vec<_> = Target::ALL.iter().map(|target| target.name()).collect();
                return Err(Error::usage(format!("give a --target: {}", targets.join(", "))));
            }
        }
        let binary = match (self.emit, self.format()) {
            (None | Some(Emit::Cubin), Format::Cubin) => Some(("a cubin", "sass")),
            (None, _) if self.target.is_some_and(|it| it.vendor() == Vendor::Amd) => {
                Some(("a code object", "asm"))
            }
            _ => None,
        };
        let is_shown = output::is_standard_output(&self.output) && io::stdout().is_terminal();
        if let Some((what, listing)) = binary.filter(|_| is_shown) {
            return Err(Error::usage(format!(
                "{what} is not text: give -o FILE, or --emit {listing}"
            )));
        }
        let kind = if emits_ir { Output::Kernel } else { Output::Other };
        output::check(kind, &self.output, Some(&self.file))?;
        let source = super::read(&self.file, &self.definitions)?;
        let kernel = self.options.apply(source.kernel.kernel());
        let code = self.target.map(|target| self.compile(&kernel, target)).transpose()?;
        match code.filter(|_| !emits_ir) {
            Some(code) => output::write(&self.output, &code),
            None => output::write(&self.output, kernel.to_string().as_bytes()),
        }
    }

    fn format(&self) -> Format {
        match self.emit {
            // With a target it is compiled all the same, to see that the chip takes it.
            Some(Emit::Ir | Emit::Ssa)
                if self.target.is_some_and(|it| !it.has_format(Format::Native)) =>
            {
                Format::LlvmIr
            }
            None | Some(Emit::Ir | Emit::Ssa) => self.via.format(),
            Some(Emit::Cubin) => Format::Cubin,
            Some(Emit::Sass) => Format::Sass,
            Some(Emit::Asm) if self.via == Via::Cubin => Format::Sass,
            Some(Emit::Asm) => Format::Assembly,
            Some(Emit::Llvm) => Format::LlvmIr,
            Some(Emit::Mir) => Format::Mir,
        }
    }

    fn check_route(&self, target: Target) -> Result<(), Error> {
        let (is_amd, via) = (target.vendor() == Vendor::Amd, self.via);
        Err(Error::usage(match (via, self.format()) {
            _ if !via.suits(target.vendor()) => {
                format!(
                    "--via {via} is for {} chips, not {target}",
                    if is_amd { "NVIDIA" } else { "AMD" }
                )
            }
            (Via::Ptx, Format::Cubin | Format::Sass) => {
                "that --emit shows our machine code, which is not made from PTX".into()
            }
            (_, format) if via != Via::Llvm && target.has_format(format) => return Ok(()),
            (_, Format::Cubin | Format::Sass) => {
                format!("cubins are for sm_90 and sm_90a, not {target}")
            }
            _ if !is_amd => format!("that --emit is for AMD chips, not {target}"),
            (Via::Llvm, Format::Mir) => "--emit mir shows our machine code, not LLVM's".into(),
            (Via::Llvm, _) => return Ok(()),
            _ => {
                format!("only LLVM writes machine code for {target}: use --via llvm or --emit llvm")
            }
        }))
    }

    fn compile(&self, kernel: &Kernel<'_>, target: Target) -> Result<Vec<u8>, Error> {
        let refused = |error| match error {
            DeviceError::Compile(cause) if cause.site().and(kernel.body().source()).is_some() => {
                Error::input(report::explain(kernel, cause))
            }
            other => Error::in_file(&self.file, other),
        };
        let code = self.generate(kernel, target).map_err(refused)?;
        if self.stats {
            let time = match (self.via, self.format()) {
                (Via::Llvm, Format::Native | Format::Assembly) => {
                    bench::time_of(|| self.generate(kernel, target))
                }
                (_, format) => bench::compile_time(kernel, target, format).map_err(Into::into),
            };
            let mut stats = serde_json::json!({
                "version": 1,
                "kernel": kernel.name(),
                "target": target.name(),
                "compile_ns": time.map_err(refused)?,
                "bytes": code.len(),
            });
            if target.vendor() == Vendor::Amd && self.format() != Format::LlvmIr {
                let listing = amd::listing(&[*kernel], target, self.via).map_err(refused)?;
                let size = CodeSize::of(&listing);
                stats["instructions"] = size.map(|it| it.instructions).into();
                stats["vgprs"] = size.map(|it| it.vgprs).into();
            }
            if matches!(self.format(), Format::Cubin | Format::Sass) {
                let counts =
                    Compiler::new(Format::Cubin).compile_with(&[*kernel], target, |it| it.counts());
                let counts = counts.map_err(|error| refused(error.into()))?;
                stats["instructions"] = counts.map(|it| it.instructions).into();
                stats["registers"] = counts.map(|it| it.registers).into();
            }
            writeln!(io::stderr(), "{stats}")?;
        }
        if self.emit != Some(Emit::Ssa) {
            return Ok(code);
        }
        // LLVM has an optimiser of its own.
        let usual = if self.via == Via::Llvm { After::Lowering } else { After::Optimiser };
        let print =
            |function: &Function<'_>| format!("kernel {} {{\n{function}}}\n", kernel.name());
        let text =
            heap::with_ssa(kernel, (target, self.via.format()), self.after.unwrap_or(usual), print);
        Ok(text.map_err(|error| refused(error.into()))?.into_bytes())
    }

    fn generate(&self, kernel: &Kernel<'_>, target: Target) -> Result<Vec<u8>, DeviceError> {
        match (self.via, self.format()) {
            (Via::Llvm, Format::Native) => amd::code_object(&[*kernel], target, Via::Llvm),
            (Via::Llvm, Format::Assembly) => amd::listing(&[*kernel], target, Via::Llvm),
            (_, format) => Ok(Compiler::new(format).compile(kernel, target)?),
        }
    }
}
