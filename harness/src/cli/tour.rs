//! What `scopegen` does with no command.

use super::Error;
use scopegen::{Format, Target, Vendor};
use scopegen_harness::{bench, device, kernels};
use scopegen_runtime::heap::Compiler;
use std::io::{self, Write};

const NEXT: &str = "\
Next:
  scopegen compile FILE --target sm_90   compile a .sg or CubeCL file
  scopegen test                          run the built-in suite
  scopegen bench --compile               time compilation beside NVRTC and LLVM
  scopegen devices                       see what is present, and why the rest is not";

pub(super) fn run() -> Result<(), Error> {
    let mut out = io::stdout();
    let case = kernels::GELU.case();
    let kernel = case.kernel.kernel();
    writeln!(out, "A fused bias and GELU, in Scope IR:\n\n{kernel}")?;

    writeln!(out, "Verified and compiled for each target (warm median):\n")?;
    for &target in Target::ALL {
        let (format, what) = match target.vendor() {
            Vendor::Nvidia => (Format::Native, "PTX"),
            _ if target.has_format(Format::Native) => (Format::Native, "finished code object"),
            _ => (Format::LlvmIr, "LLVM IR"),
        };
        let bytes = Compiler::new(format).compile(&kernel, target).map_err(Error::input)?.len();
        let time = bench::compile_time(&kernel, target, format).map_err(Error::input)?;
        writeln!(out, "  {target:<7} {time:>9} {bytes:>6} bytes of {what}")?;
    }
    if let Some(caveat) = bench::BUILD_CAVEAT {
        writeln!(out, "\n{caveat}")?;
    }

    let device = device::best();
    writeln!(out, "\nRun on {}: {}\n", device.name(), device.description())?;
    case.run(&*device).map_err(Error::failed)?;
    writeln!(out, "  ok: every result matches the formula\n\n{NEXT}")?;
    Ok(())
}
