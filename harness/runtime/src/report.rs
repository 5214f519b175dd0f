//! Puts a kernel's file and lines into the reports about it.

use crate::Error;
use crate::source::{self, UNNAMED};
use scopegen::ir::Kernel;
use scopegen::text;
use scopegen_sim::lines::{LineTable, Origins};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Arc, OnceLock};

/// Says why `kernel` did not compile, with the place in its source if it has one.
pub fn explain(kernel: &Kernel<'_>, error: scopegen::Error) -> String {
    let Some(site) = error.site() else { return error.to_string() };
    with_quotes(
        kernel,
        format!("{}: {}", text::describe(site, kernel.body().source()), error.kind()),
    )
}

/// The same error, with its place if the kernel was read from a file.
pub(crate) fn located(kernel: &Kernel<'_>, error: Error) -> Error {
    let is_of_a_file = kernel.body().source().is_some_and(|it| it.file() != UNNAMED);
    match error {
        Error::Compile(cause) if is_of_a_file && cause.site().is_some() => {
            Error::CompileAt { cause: cause.into(), report: explain(kernel, cause) }
        }
        other => other,
    }
}

/// `report`, and below it each line of the source that it names.
pub(crate) fn with_quotes(kernel: &Kernel<'_>, mut report: String) -> String {
    let Some(source) = kernel.body().source() else { return report };
    let file = format!("{}:", text::shown_file(source));
    let line = |after_file: &str| after_file.split_once(':')?.0.parse::<u32>().ok();
    let lines: BTreeSet<_> = report.split(&file).skip(1).filter_map(line).collect();
    for line in lines {
        if let Some(quote) = text::quote_line(source, line) {
            _ = write!(report, "\n{line:>6} | {quote}");
        }
    }
    report
}

/// What a fault's `report` says in its own words, without the file's name and the lines that it quotes.
pub fn own_words(kernel: &Kernel<'_>, report: &str) -> String {
    let Some(source) = kernel.body().source() else { return report.into() };
    report.lines().next().unwrap_or_default().replace(&format!("{}:", text::shown_file(source)), "")
}

/// Tells a simulator which operation each instruction of `running` comes from.
///
/// The first report that asks has `compile` make the code again, with each operation on a
/// [line of its own](source::numbered). So a launch that goes well costs nothing more, and runs just the bytes that a GPU would be given.
pub(crate) fn origins(
    kernel: &Kernel<'_>,
    running: Vec<u8>,
    compile: impl Fn(&Kernel<'_>) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> Origins {
    let (kernel, table) = (crate::heap::own(kernel), OnceLock::new());
    Arc::new(move |offset| {
        let kernel = kernel.kernel();
        let table = table.get_or_init(|| {
            LineTable::of(&compile(&source::numbered(&kernel).kernel())?, &running, kernel.name())
        });
        let index = u32::try_from(table.as_ref()?.line(offset)?)
            .ok()?
            .checked_sub(source::FIRST_OPERATION)?;
        let site = kernel.body().operations().nth(index as usize)?.site(index);
        Some(text::describe(site, kernel.body().source()).to_string())
    })
}
