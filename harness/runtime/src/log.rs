//! The log of a kernel with a `print` or an `assert`: a fresh one for each launch, and what it says afterwards.

use crate::launch::Shape;
use crate::marshal::{self, Given, Table};
use crate::module::Function;
use crate::{BadLaunch, Error, Module, Stream, report};
use scopegen::ir::{ArgumentKind, Elem, Kernel};
use scopegen::log::{Log, Message};
use scopegen::text;
use scopegen_sim::Argument as Value;
use std::fmt::Write;
use std::sync::PoisonError;

/// What messages call it. No parameter can have this name.
pub const LOG_NAME: &str = "the log";
/// How the report of every failed assert goes on after its place.
pub const ASSERTION_FAILED: &str = "assertion failed";

/// Room for some 30,000 lines of two words each.
pub(crate) const SIZE: usize = 1 << 20;

/// A log of `size` bytes, as a launch starts with it.
pub fn fresh_log(size: usize) -> Table {
    Table { name: LOG_NAME.into(), elem: Elem::U8, start: Log::header(size as u64).into(), size }
}

/// Blocks come in the order of their linear positions.
const fn rank(message: &Message<'_>) -> [u32; 4] {
    let [x, y, z] = message.block;
    [z, y, x, message.thread]
}

/// The lines in a log: by block, then by thread, and then as that printed them.
pub fn printed(kernel: &Kernel<'_>, bytes: &[u8]) -> String {
    let log = Log::new(kernel, bytes);
    let mut lines = Vec::from_iter(log.lines());
    lines.sort_by_key(rank);
    let mut text = String::new();
    lines.iter().for_each(|line| _ = writeln!(text, "{line}"));
    if let dropped @ 1.. = log.dropped_lines() {
        _ = writeln!(text, "[the log is full: {dropped} more lines]");
    }
    text
}

/// The `outcome` of a launch, unless an assert has failed in it. That comes before a fault, which it may explain.
///
/// # Errors
///
/// [`Error::Assertion`], or else that of the `outcome`.
pub fn check_asserts<T>(
    kernel: &Kernel<'_>,
    bytes: &[u8],
    outcome: Result<T, Error>,
) -> Result<T, Error> {
    let log = Log::new(kernel, bytes);
    let Some(first) = log.failures().min_by_key(rank) else { return outcome };
    let Message { site, block: [x, y, z], thread, .. } = first;
    let (name, site) = (kernel.name(), text::describe(site, kernel.body().source()));
    // What follows a report's first line is quoted source.
    let message = first.to_string().replace('\n', " ");
    let colon = if message.is_empty() { "" } else { ": " };
    let mut report = format!(
        "`{name}` failed: {site} in block ({x}, {y}, {z}), thread {thread}: {ASSERTION_FAILED}{colon}{message}"
    );
    if let all @ 2.. = log.failures().count() as u64 + log.dropped_failures() {
        _ = write!(report, " (one of {all} failures)");
    }
    let report = report::with_quotes(kernel, report);
    Err(match outcome {
        Err(Error::Fault(fault)) => Error::Fault(format!("{report}\nand then {fault}")),
        _ => Error::Assertion(report),
    })
}

impl Module {
    /// Waits for the launch, since its lines and its failures would otherwise be lost to a caller who waits for the
    /// stream through another library. A module's launches take turns at one log.
    #[cold]
    pub(crate) fn launch_with_log<'a>(
        &self,
        (function, stream, shape): (&Function, &Stream, Shape),
        given: impl Fn(usize) -> Given<'a> + Copy,
        lines: &mut String,
    ) -> Result<(), Error> {
        let (context, kernel) = (&self.context, self.kernel());
        if stream.is_capturing()? {
            return Err(BadLaunch(format!(
                "no graph can capture `{}`, which has a `print` or an `assert`: its launch waits for its log",
                self.name
            ))
            .into());
        }
        let mut turn = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let log = match &mut *turn {
            Some(buffer) => buffer.address(),
            none => none.insert(context.zeros(SIZE)?).address(),
        };
        let header = Log::header(SIZE as u64);
        // SAFETY: the buffer has room, and a driver takes its copy of pageable memory before it returns.
        context.call(|driver| unsafe { driver.copy_in(log, &header, stream.handle) })?;
        let value = |kind| match kind {
            ArgumentKind::Log => Some(Value::Address(log)),
            _ => marshal::value(kind, kernel.index_type(), given),
        };
        if self.signature.has_tables() {
            self.launch_with_tables(function, stream, shape, given, value)
        } else {
            // SAFETY: the arguments have been checked.
            unsafe {
                self.enqueue(function, stream, shape, |_, it| value(it).expect("it has no tables"))
            }
        }?;

        let read = |size: usize| {
            let mut bytes = vec![0; size.min(SIZE)];
            // SAFETY: the buffer has that many, and `bytes` outlives the wait.
            context.call(|driver| unsafe { driver.copy_out(&mut bytes, log, stream.handle) })?;
            stream.synchronise().map(|()| bytes)
        };
        let mut bytes = read(Log::HEADER_SIZE)?;
        let used = Log::new(&kernel, &bytes).used_size();
        if used > bytes.len() {
            bytes = read(used)?;
        }
        *lines += &printed(&kernel, &bytes);
        check_asserts(&kernel, &bytes, Ok(()))
    }
}
