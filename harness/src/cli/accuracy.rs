//! `scopegen accuracy`.

use super::error::FAILED;
use super::{Error, reports, warn_of_interpreter};
use clap::Args;
use scopegen::ir::{Elem, Op};
use scopegen_harness::device::{self, Device};
use scopegen_harness::report::{self, Environment, Outcome, Record, Report};
use scopegen_harness::suite::accuracy::{Function, Worst};
use serde_json::json;
use std::io::{self, Write};
use std::num::NonZero;
use std::process::ExitCode;
use std::time::Instant;

/// A prime, so that the inputs have no low bits in common.
const SPARSE: NonZero<u32> = NonZero::new(65_521).unwrap();

#[derive(Debug, Args)]
pub(super) struct Accuracy {
    /// Such as exp or pow [default: all]
    #[arg(value_name = "FUNCTION", value_parser = function)]
    functions: Vec<Op>,
    /// f32, f64, f8e4m3 or f8e5m2, of which the last two have only cast. It may be repeated
    #[arg(long = "type", value_name = "TYPE", value_parser = measured_type, default_value = "f32")]
    types: Vec<Elem>,
    #[command(flatten)]
    device: device::Choice,
    /// Try one in N of the 2^32 inputs, 2^30 pairs of f32 or 10^8 samples of f64 [default: 1 on a GPU, elsewhere 65521]
    #[arg(long, value_name = "N")]
    every: Option<NonZero<u32>>,
    #[command(flatten)]
    reports: report::Flags,
}

impl Accuracy {
    pub(super) fn run(self) -> Result<ExitCode, Error> {
        let files = self.reports.clear("accuracy", &[])?;
        let functions = self.chosen()?;
        let device = self.device.open()?;
        let mut report = Report::new(Environment::of(&*device), None);
        let status = self.measure_all(&functions, &*device, &mut report);
        reports::conclude(files, report, status)
    }

    fn measure_all(
        &self,
        functions: &[Function],
        device: &dyn Device,
        report: &mut Report,
    ) -> Result<ExitCode, Error> {
        let every =
            self.every.unwrap_or(if device.is_hardware() { NonZero::<u32>::MIN } else { SPARSE });
        report.details = json!({ "every": every });
        writeln!(io::stdout(), "on {}: {}", device.name(), device.description())?;
        warn_of_interpreter(device.name())?;
        writeln!(io::stdout())?;
        let mut status = ExitCode::SUCCESS;
        for function in functions {
            let record = measure(function, device, every)?;
            let verdict = if record.outcome == Outcome::Passed {
                "ok"
            } else {
                status = ExitCode::from(FAILED);
                "FAILED"
            };
            let line = record.message.as_ref().unwrap_or(&record.output);
            writeln!(io::stdout(), "{verdict:<6} {:<5} {line}", name(function))?;
            report.tests.push(record);
        }
        Ok(status)
    }

    /// In the order in which they were named.
    fn chosen(&self) -> Result<Vec<Function>, Error> {
        let all = || self.types.iter().flat_map(|elem| Function::all(*elem));
        if self.functions.is_empty() {
            return Ok(all().collect());
        }
        if let Some(op) = self.functions.iter().find(|op| all().all(|it| it.op != **op)) {
            let types: Vec<_> =
                types().filter(|it| operations(*it).any(|it| it == *op)).map(Elem::name).collect();
            return Err(Error::usage(format_args!(
                "{op} is measured only with --type {}",
                types.join(" or ")
            )));
        }
        Ok(self.functions.iter().flat_map(|op| all().filter(move |it| it.op == *op)).collect())
    }
}

fn measure(function: &Function, device: &dyn Device, every: NonZero<u32>) -> Result<Record, Error> {
    let (start, Function { op, from, to, bound, .. }) = (Instant::now(), *function);
    let Worst { error, arguments, result, tried } = function.measure(device, every)?;
    // As text, since JSON has no infinity and no NaN.
    let arguments: Vec<_> = arguments.into_iter().map(|it| shown(from, it)).collect();
    let result = shown(to, result);
    let line = format!(
        "{error:.3} ulp, of {bound} allowed; the worst of {tried} inputs is [{}], giving {result}",
        arguments.join(", ")
    );
    let record = Record {
        route: device.take_route().map(|route| route.to_string()),
        details: json!({
            "function": op.name(), "from": from.name(), "to": to.name(), "ulps": error,
            "allowed_ulps": bound, "inputs": tried, "arguments": arguments, "result": result,
        }),
        ..Record::new(device.name(), &name(function), start.elapsed())
    };
    Ok(if error <= bound { Record { output: line, ..record } } else { record.failed(line) })
}

fn name(&Function { op, from, to, .. }: &Function) -> String {
    match (from, to) {
        (Elem::F32, Elem::F32) => op.name().into(),
        _ if from == to => format!("{op} in {to}"),
        _ => format!("{op} from {from} to {to}"),
    }
}

fn shown(elem: Elem, value: f64) -> String {
    if elem == Elem::F64 { format!("{value:?}") } else { format!("{:?}", value as f32) }
}

fn operations(elem: Elem) -> impl Iterator<Item = Op> {
    Function::all(elem).into_iter().map(|it| it.op)
}

fn types() -> impl Iterator<Item = Elem> {
    Elem::ALL.iter().copied().filter(|elem| operations(*elem).next().is_some())
}

fn measured_type(name: &str) -> Result<Elem, String> {
    types().find(|it| it.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        format!("the types are {}", types().map(Elem::name).collect::<Vec<_>>().join(", "))
    })
}

fn function(name: &str) -> Result<Op, String> {
    let all = || operations(Elem::F32).chain([Op::Cast]);
    all().find(|op| op.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        format!("the functions are {}", all().map(Op::name).collect::<Vec<_>>().join(", "))
    })
}
