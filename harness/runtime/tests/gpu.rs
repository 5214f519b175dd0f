//! The runtime's public interface on a GPU, or on a double of its driver from `ci/driver-doubles`.
//!
//! ```sh
//! SCOPEGEN_GPU=cuda cargo test -p scopegen-runtime --features cuda --test gpu
//! ```
//!
//! Without that variable the tests are ignored, as are those that the GPU cannot show. One of them starts a
//! process in which a kernel faults.

#[path = "gpu/caller.rs"]
mod caller;
#[path = "gpu/launches.rs"]
mod launches;
#[path = "gpu/order.rs"]
mod order;
#[path = "gpu/sharing.rs"]
mod sharing;

use libtest_mimic::{Arguments, Trial};
use scopegen_runtime::{Context, Error, Module, parse};
use std::process::ExitCode;
use std::{env, fmt, thread};

type Outcome = Result<(), Error>;
type Test = fn(&Context) -> Outcome;

/// Takes `y` through so many steps of a sequence. Each needs the one before, so many take a while.
const CHURN: &str = "kernel churn(output y: u32, scalar steps: u32) block 4 {
    let value = load y, @absolute_pos
    for step in 0..steps {
        let high = shr value, 15
        value = xor value, high
        value = mul value, 69069
    }
    store y, @absolute_pos, value
}";

const ADD: &str = "kernel add_to(input x: u32, output y: u32, scalar amount: u32) block 4 {
    let value = load x, @absolute_pos
    value = add value, amount
    store y, @absolute_pos, value
}";

/// The same with its scalar and its lengths in tables.
const ADD_BY_TABLES: &str = "kernel add_by_tables(input x: u32, output y: u32, scalar amount: u32)
block 4 convention cubecl {
    let value = load x, @absolute_pos
    value = add value, amount
    store y, @absolute_pos, value
}";

fn load(context: &Context, text: &str) -> Result<Module, Error> {
    context.load(&parse(&format!("scopegen 1\n{text}"))?.kernel())
}

fn is_double(context: &Context) -> bool {
    context.driver().is_none()
}

fn is_cuda(context: &Context) -> bool {
    context.name().starts_with("cuda")
}

/// The next GPU of the same vendor.
fn second(context: &Context) -> Result<Context, Error> {
    Context::open(&format!(
        "{}:{}",
        if is_cuda(context) { "cuda" } else { "hip" },
        ordinal(context) ^ 1
    ))
}

fn ordinal(context: &Context) -> i32 {
    context.name().split([':', '+']).nth(1).and_then(|it| it.parse().ok()).expect("it is a GPU")
}

#[track_caller]
fn assert_refused<T: fmt::Debug>(result: Result<T, Error>, words: &str) {
    let is_refusal = matches!(&result, Err(Error::Launch(why)) if why.0.contains(words));
    assert!(is_refusal, "expected a refusal with \"{words}\", but got {result:?}");
}

macro_rules! tests {
    ($($module:ident::$test:ident),* $(,)?) => {
        Vec::from([$((stringify!($test), $module::$test as Test)),*])
    };
}

fn main() -> Result<ExitCode, Error> {
    let gpu = env::var("SCOPEGEN_GPU").ok().map(|name| Context::open(&name)).transpose()?;
    if let Some(gpu) = gpu.as_ref().filter(|_| env::var_os(launches::MAY_FAULT).is_some()) {
        return launches::fault(gpu).map(|()| ExitCode::SUCCESS);
    }
    let everywhere = tests![
        order::an_event_orders_two_streams,
        order::events_give_the_time_between_them,
        order::dropping_waits_for_what_is_queued,
        order::launches_with_tables_take_turns_across_streams,
        launches::copies_and_empty_buffers,
        launches::shared_memory_is_sized_at_launch,
        launches::shared_memory_may_be_large,
        launches::a_launch_allocates_nothing,
        launches::a_failed_assert_loses_neither_the_lines_nor_the_gpu,
        launches::threads_share_a_context_and_its_modules,
        launches::a_fault_names_its_kernel_and_loses_the_gpu,
        sharing::adopted_streams_and_pointers_stay_the_callers,
        sharing::a_graph_captures_a_launch_unless_it_has_tables_or_a_log,
    ];
    let on_cuda = tests![
        sharing::an_adopted_context_stays_the_callers,
        sharing::the_callers_context_stays_current,
    ];
    let on_two =
        tests![sharing::the_callers_device_stays_current, sharing::another_gpus_things_are_refused];
    let on_doubles = tests![
        order::the_double_shows_a_missing_dependency,
        order::a_refused_launch_with_tables_disturbs_no_other,
        launches::dropped_buffers_give_their_memory_back,
    ];
    let groups = [
        (everywhere, gpu.is_some()),
        (on_cuda, gpu.as_ref().is_some_and(is_cuda)),
        (on_two, gpu.as_ref().is_some_and(|it| second(it).is_ok())),
        (on_doubles, gpu.as_ref().is_some_and(is_double)),
    ];
    let mut trials = Vec::new();
    for (tests, can_run) in groups {
        for (name, test) in tests {
            let gpu = gpu.clone().filter(|_| can_run);
            // A new thread has no current context.
            let run = move || {
                let gpu = gpu.ok_or("it needs another device in SCOPEGEN_GPU")?;
                Ok(thread::spawn(move || test(&gpu)).join().map_err(|_| "it panicked")??)
            };
            trials.push(Trial::test(name, run).with_ignored_flag(!can_run));
        }
    }
    // A wait in one test would spoil another's capture, or supply a dependency that it lacks.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}
