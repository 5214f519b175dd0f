//! `scopegen run`.

mod array;
mod grid;
mod plan;

use super::output::{self, Output};
use super::{Error, KernelOptions};
use clap::Args;
use plan::Plan;
use scopegen::ir::ParameterKind;
use scopegen_harness::definitions::Definitions;
use scopegen_harness::launch::{Launch, Races};
use scopegen_harness::source::{Format, Source};
use scopegen_harness::{device, file, npy};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Debug, Args)]
#[command(after_help = "Example: scopegen run scale.sg x=in.npy factor=2.5 -o y=out.npy")]
pub(super) struct Run {
    /// A .sg file, or CubeCL's .json or .launch.json
    file: PathBuf,
    /// A scalar's value, or the .npy file that a buffer starts with. Other outputs start as zeros
    #[arg(value_name = "NAME=VALUE", value_parser = named_text)]
    values: Vec<Named<String>>,
    /// Save a buffer after the launch. May be repeated
    #[arg(long, short, value_name = "NAME=FILE.npy", value_parser = named_text)]
    output: Vec<Named<String>>,
    /// An output's shape, such as y=64x32, if it is not that of the inputs broadcast together
    #[arg(long, value_name = "NAME=SHAPE", value_parser = named_sizes)]
    shape: Vec<Named<Vec<u64>>>,
    /// Blocks along x, y and z, such as 4x2, if neither the file nor the kernel settles them
    #[arg(long, value_parser = grid)]
    grid: Option<[u32; 3]>,
    #[command(flatten)]
    device: device::Choice,
    #[command(flatten)]
    definitions: Definitions,
    #[command(flatten)]
    options: KernelOptions,
}

/// A parameter's name, and what the command line says of it.
type Named<T> = (String, T);

impl Run {
    pub(super) fn run(&self) -> Result<(), Error> {
        let device = self.device.open()?;
        let source = super::read(&self.file, &self.definitions)?;
        let kernel = self.options.apply(source.kernel.kernel());
        let plan = Plan::new(&kernel, &self.values, &self.shape)?;
        self.check_outputs(&plan)?;

        let mut launch = plan.launch()?;
        launch.grid = self.choose_grid(&source, &plan, &launch, device.warp_size())?;
        if Format::of(&self.file) != Some(Format::Text) {
            launch.races = Races::Noted(None);
        }
        let outcome = device.load(&kernel)?.run(&mut launch);
        let mut report = self.report();
        report.write_all(launch.printed(&kernel).as_bytes())?;
        if let Some(warning) = launch.races.warning() {
            writeln!(io::stderr(), "{warning}")?;
        }
        outcome?;
        check_guards(&launch)?;
        let plan = plan.with_results(&launch);

        for (name, path) in &self.output {
            output::write(Path::new(path), &npy::encode(plan.buffer(name)?))?;
        }
        let [x, y, z] = launch.grid;
        let (kernel, device) =
            (kernel.name(), device.take_route().unwrap_or_default().name(device.name()));
        writeln!(report, "ran {kernel} on {device}, with a grid of {x}x{y}x{z}")?;
        for (buffer, array) in plan.buffers() {
            let is_saved = self.output.iter().any(|(name, _)| name == buffer.name);
            if is_saved || buffer.kind == ParameterKind::Output {
                writeln!(report, "{}: {array}", buffer.name)?;
            }
        }
        Ok(())
    }

    fn choose_grid(
        &self,
        source: &Source,
        plan: &Plan<'_>,
        launch: &Launch,
        warp_size: u32,
    ) -> Result<[u32; 3], Error> {
        let (kernel, bindings) = (source.kernel.kernel(), plan.bindings()?);
        let chosen = (self.grid.or_else(|| grid::recorded(&source.cases, launch)))
            .or_else(|| grid::derive(&kernel, &bindings, warp_size));
        chosen.ok_or_else(|| {
            let others = source.cases.first().map(|(_, case)| {
                let [x, y, z] = case.grid;
                format!(". The file's {x}x{y}x{z} is for its own shapes and integer scalars")
            });
            Error::input(format!(
                "give --grid: the way that {} uses its position does not show how many blocks it needs{}",
                kernel.name(),
                others.unwrap_or_default()
            ))
        })
    }

    fn check_outputs(&self, plan: &Plan<'_>) -> Result<(), Error> {
        for (position, (name, path)) in self.output.iter().enumerate() {
            let (path, mut earlier) = (Path::new(path), self.output[..position].iter());
            plan.buffer(name)?;
            output::check(Output::Array, path, Some(&self.file))?;
            if let Some((other, _)) = earlier.find(|(_, it)| file::is_same(it.as_ref(), path)) {
                return Err(Error::usage(format!(
                    "save `{other}` and `{name}` to different files"
                )));
            }
        }
        Ok(())
    }

    /// Standard output, unless an array goes there.
    fn report(&self) -> Box<dyn Write> {
        if self.output.iter().any(|(_, path)| output::is_standard_output(Path::new(path))) {
            return Box::new(io::stderr());
        }
        Box::new(io::stdout())
    }
}

fn check_guards(launch: &Launch) -> Result<(), Error> {
    launch.allocations.iter().try_for_each(|allocation| match allocation.damaged_guard() {
        Some(offset) => Err(Error::input(format!(
            "the kernel wrote outside `{}`, at byte {offset}",
            allocation.name
        ))),
        None => Ok(()),
    })
}

fn named_text(text: &str) -> Result<Named<String>, String> {
    let (name, value) = text.split_once('=').ok_or("expected a parameter's name and `=` first")?;
    Ok((name.into(), value.into()))
}

fn named_sizes(text: &str) -> Result<Named<Vec<u64>>, String> {
    let (name, shape) = named_text(text)?;
    Ok((name, sizes(&shape)?))
}

fn sizes<T: FromStr>(text: &str) -> Result<Vec<T>, String> {
    let digits = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count();
    if text.split(',').skip(1).any(|group| digits(group) == 3) {
        return Err(
            "a comma may mark thousands here: leave it out, or put `x` between sizes".into()
        );
    }
    let size = |size: &str| size.trim().parse().map_err(|_| format!("`{size}` is not a size"));
    text.split(['x', 'X', ',']).map(size).collect()
}

fn grid(text: &str) -> Result<[u32; 3], String> {
    let mut sizes = sizes(text)?;
    sizes.resize(sizes.len().max(3), 1);
    sizes.try_into().map_err(|_| "expected one to three sizes".into())
}
