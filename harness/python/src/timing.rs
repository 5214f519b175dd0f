//! Times a launch by the device's clock, on copies of what it writes.

use crate::launcher::Job;
use scopegen_runtime::{BadLaunch, Error, raw};
use std::time::Duration;

/// A buffer starts at a multiple of this, and no kernel asks more of an address.
const ALIGNMENT: u64 = 256;
/// About how long a GPU repeats a launch for.
const BUDGET: Duration = Duration::from_millis(2);
const MOST_RUNS: u128 = 15;

/// The least time of a few runs, each of which starts from the outputs as they are now.
pub(crate) fn measure(job: &Job<'_>) -> Result<Duration, Error> {
    let (context, stream) = (job.module.context(), &job.stream);
    if stream.is_capturing()? {
        let remedy = "launch it once with such arguments beforehand";
        return Err(BadLaunch(format!(
            "a kernel cannot be timed while a graph is captured: {remedy}"
        ))
        .into());
    }
    // This checks the arguments, and runs nothing.
    job.launch([0; 3], &job.views)?;

    let (mut views, mut copies) = (job.views.clone(), Vec::new());
    for (view, _) in views.iter_mut().filter(|(view, is_written)| *is_written && view.reach > 0) {
        let (original, bytes) = (view.address, view.reach as usize * view.elem.size() as usize);
        let buffer = context.zeros::<u8>(bytes + ALIGNMENT as usize)?;
        view.address = buffer.address() + original % ALIGNMENT;
        copies.push((view.address, original, bytes, buffer));
    }
    let least_of = |runs| {
        let mut events = Vec::new();
        for _ in 0..runs {
            let (mut start, mut end) = (context.new_event()?, context.new_event()?);
            for (copy, original, bytes, _) in &copies {
                // SAFETY: both have so many bytes on this device.
                unsafe { raw::copy(stream, *copy, *original, *bytes) }?;
            }
            stream.record(&mut start)?;
            job.launch(job.grid, &views)?;
            stream.record(&mut end)?;
            events.push((start, end));
        }
        events
            .iter()
            .try_fold(Duration::MAX, |least, (start, end)| end.since(start).map(|it| it.min(least)))
    };
    let first = least_of(1)?;
    if context.is_on_host() {
        return Ok(first);
    }
    least_of((BUDGET.as_nanos() / first.as_nanos().max(1)).clamp(2, MOST_RUNS))
}
