//! The order of work in streams.

use crate::{ADD, ADD_BY_TABLES, CHURN, Outcome, assert_refused, is_cuda, is_double, load};
use scopegen_runtime::{Context, Error};
use std::env;
use std::time::Duration;

/// Enough of `CHURN` that work which did not wait for it would overtake it. That is milliseconds on a GPU, and a
/// double puts all work off.
fn steps(context: &Context) -> u32 {
    if is_double(context) { 3 } else { 1 << 20 }
}

/// What `CHURN` makes of 1.
fn churned(steps: u32) -> u32 {
    (0..steps).fold(1_u32, |value, _| (value ^ value >> 15).wrapping_mul(69069))
}

/// Churns in one stream, and adds 5 to the result in another.
fn hand_over(context: &Context, waits: bool) -> Result<[u32; 4], Error> {
    let (churn, add) = (load(context, CHURN)?, load(context, ADD)?);
    let (first, second) = (context.new_stream()?, context.new_stream()?);
    let (mut x, mut y) = (context.upload(&[1_u32; 4])?, context.zeros::<u32>(4)?);
    let (mut is_churned, mut sums) = (context.new_event()?, [0; 4]);
    first.launch(&churn, 1, (&mut x, steps(context)))?;
    first.record(&mut is_churned)?;
    if waits {
        second.wait_for(&is_churned)?;
    }
    second.launch(&add, 1, (&x, &mut y, 5_u32))?;
    second.read(&y, &mut sums).map(|()| sums)
}

pub(crate) fn an_event_orders_two_streams(context: &Context) -> Outcome {
    assert_eq!(hand_over(context, true)?, [churned(steps(context)).wrapping_add(5); 4]);
    Ok(())
}

pub(crate) fn the_double_shows_a_missing_dependency(context: &Context) -> Outcome {
    assert_eq!(hand_over(context, false)?, [1 + 5; 4]);
    Ok(())
}

pub(crate) fn events_give_the_time_between_them(context: &Context) -> Outcome {
    let (churn, stream) = (load(context, CHURN)?, context.new_stream()?);
    let (mut start, mut end) = (context.new_event()?, context.new_event()?);
    let mut x = context.upload(&[1_u32; 4])?;
    start.synchronise()?;
    stream.wait_for(&start)?;
    stream.record(&mut start)?;
    assert_refused(end.since(&start), "has no time");
    stream.launch(&churn, 1, (&mut x, steps(context)))?;
    stream.record(&mut end)?;
    assert!(end.since(&start)? > Duration::ZERO);
    assert_eq!(start.since(&end)?, Duration::ZERO);
    Ok(())
}

pub(crate) fn dropping_waits_for_what_is_queued(context: &Context) -> Outcome {
    let (churn, add) = (load(context, CHURN)?, load(context, ADD)?);
    let (mut x, mut y) = (context.upload(&[1_u32; 4])?, context.zeros::<u32>(4)?);
    let (stream, steps) = (context.new_stream()?, steps(context));
    stream.launch(&churn, 1, (&mut x, steps))?;
    stream.launch(&add, 1, (&x, &mut y, 0_u32))?;
    drop(x);
    stream.launch(&churn, 1, (&mut y, steps))?;
    drop((stream, churn));
    assert_eq!(y.to_vec()?, [churned(2 * steps); 4]);
    Ok(())
}

pub(crate) fn launches_with_tables_take_turns_across_streams(context: &Context) -> Outcome {
    let (add, x) = (load(context, ADD_BY_TABLES)?, context.upload(&[10_u32; 4])?);
    let streams = [context.new_stream()?, context.new_stream()?];
    let mut sums = (0..6).map(|_| context.zeros::<u32>(4)).collect::<Result<Vec<_>, _>>()?;
    for (amount, y) in (0_u32..).zip(&mut sums) {
        // The last has larger tables, which need another buffer.
        let shape: &[u64] = if amount < 5 { &[4] } else { &[1, 1, 1, 1, 1, 1, 2, 2] };
        let arguments = (x.array().shaped(shape), y.array_mut().shaped(shape), amount);
        streams[amount as usize % 2].launch(&add, 1, arguments)?;
    }
    for (amount, y) in (0..).zip(&sums) {
        assert_eq!(y.to_vec()?, [10 + amount; 4]);
    }
    Ok(())
}

/// Its tables are already on their way when the driver refuses it.
pub(crate) fn a_refused_launch_with_tables_disturbs_no_other(context: &Context) -> Outcome {
    let (add, x) = (load(context, ADD_BY_TABLES)?, context.upload(&[10_u32; 4])?);
    let (first, second) = (context.new_stream()?, context.new_stream()?);
    let mut y = context.zeros::<u32>(4)?;
    let call = if is_cuda(context) { "cuLaunchKernel" } else { "hipModuleLaunchKernel" };
    // SAFETY: one test runs at a time, and a double starts no threads.
    unsafe { env::set_var("DOUBLE_FAIL", call) };
    let refused = first.launch(&add, 1, (&x, &mut y, 1_u32));
    // SAFETY: likewise.
    unsafe { env::remove_var("DOUBLE_FAIL") };
    assert!(matches!(refused, Err(Error::Driver(why)) if why.contains(call)));
    second.launch(&add, 1, (&x, &mut y, 2_u32))?;
    assert_eq!(y.to_vec()?, [12; 4]);
    Ok(())
}
