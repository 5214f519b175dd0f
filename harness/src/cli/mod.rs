//! The commands, one file each.

mod accuracy;
mod bench;
mod compile;
mod devices;
mod error;
mod fuzz;
mod litmus;
mod output;
mod reports;
mod run;
#[cfg(test)]
mod snapshot;
mod test;
mod tour;

pub(crate) use error::Error;

use clap::{Args, Parser, Subcommand};
use scopegen::ir::Kernel;
use scopegen_harness::definitions::Definitions;
use scopegen_harness::source::{self, Source};
use scopegen_harness::{runner, thousands};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// Compiles GPU kernels in microseconds, and runs and tests them. With no command, gives a tour.
#[derive(Debug, Parser)]
#[command(
    name = "scopegen",
    version,
    after_help = "Exit status: 0 success, 1 bad input, 2 bad usage, 3 device absent, 101 a failed test or check."
)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Compile a kernel to PTX or an AMD code object
    Compile(compile::Compile),
    /// Launch a kernel on .npy files and scalars
    Run(run::Run),
    /// Run the built-in suite, or the launches in files
    #[command(long_about = None, help_template = "{about}\n\n{usage-heading} {usage}\n\n{all-args}")]
    Test(Box<runner::Settings>),
    /// Run memory-model tests, and print a histogram of each one's outcomes
    Litmus(litmus::Litmus),
    /// Run random kernels, and compare their results with the interpreter's
    Fuzz(fuzz::Fuzz),
    /// Measure the worst error of each maths function; in f32 on a GPU, over every input
    Accuracy(accuracy::Accuracy),
    /// Time kernels beside the device's copy and cuBLAS, or compilation beside NVRTC, CubeCL and LLVM
    Bench(bench::Bench),
    /// List the devices that are present, and why the rest are not
    Devices,
}

pub(crate) fn run() -> Result<ExitCode, Error> {
    let parsed = CommandLine::try_parse();
    // A reader that has seen enough, such as `head`, ends us quietly, as it does any other filter.
    if !parsed.as_ref().is_ok_and(CommandLine::runs_tests) {
        sigpipe::reset();
    }
    let status = match parsed {
        Ok(line) => line.run()?,
        Err(usage) if usage.use_stderr() => {
            reports::after_bad_usage();
            usage.exit()
        }
        Err(help) => help.print().map(|()| ExitCode::SUCCESS)?,
    };
    io::stdout().flush()?;
    Ok(status)
}

impl CommandLine {
    /// Such a run outlives its reader, to write its reports.
    fn runs_tests(&self) -> bool {
        matches!(&self.command, Some(Command::Test(settings)) if !settings.only_lists())
    }

    fn run(self) -> Result<ExitCode, Error> {
        match self.command {
            None => tour::run()?,
            Some(Command::Compile(compile)) => compile.run()?,
            Some(Command::Run(run)) => run.run()?,
            Some(Command::Test(settings)) => return test::run(&settings),
            Some(Command::Litmus(litmus)) => return litmus.run(),
            Some(Command::Fuzz(fuzz)) => return fuzz.run(),
            Some(Command::Accuracy(accuracy)) => return accuracy.run(),
            Some(Command::Bench(bench)) => bench.run()?,
            Some(Command::Devices) => devices::run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

// Flags that add to the options in a kernel's file.
#[derive(Debug, Args)]
struct KernelOptions {
    /// Leave out bounds checks
    #[arg(long)]
    unchecked: bool,
    /// Allow a multiply and an add to be fused
    #[arg(long)]
    contract: bool,
    /// Allow the chip's approximate division, square root and transcendentals
    #[arg(long)]
    fast_math: bool,
}

impl KernelOptions {
    fn apply<'a>(&self, kernel: Kernel<'a>) -> Kernel<'a> {
        let mut options = kernel.options();
        options.checked &= !self.unchecked;
        options.contract |= self.contract;
        options.fast_math |= self.fast_math;
        kernel.with_options(options)
    }
}

/// The one file that a command works on.
fn read(path: &Path, definitions: &Definitions) -> Result<Source, Error> {
    let source = source::read_with(path, definitions).map_err(|it| Error::input(it.in_full()))?;
    definitions.check(&[path]).map(|()| source).map_err(Error::input)
}

/// Such as `5000`, `5,000` or `5e3`.
fn count(text: &str) -> Result<u64, &'static str> {
    let is_ambiguous = if text.contains(',') {
        !thousands::is_grouped(text, ',')
    } else {
        thousands::is_grouped(text, '.')
    };
    if is_ambiguous {
        return Err("its comma or point may be a decimal one: leave it out");
    }
    let number = text.replace(['_', ','], "").parse::<f64>().ok();
    let whole = number.filter(|it| (1.0..=1e15).contains(it) && it.fract() == 0.0);
    whole.map(|it| it as u64).ok_or("expected a whole number from 1 to 1e15")
}

/// For the commands that judge generated code, and would pass without any.
fn warn_of_interpreter(device: &str) -> io::Result<()> {
    if device.starts_with("cpu") {
        let hint = "for that, use --device sim:gfx942, cuda or hip";
        writeln!(io::stdout(), "The interpreter runs no generated code: {hint}.")?;
    }
    Ok(())
}
