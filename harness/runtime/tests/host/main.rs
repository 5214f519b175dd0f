//! The runtime as its users' tests meet it: on the interpreter and the simulators.

mod launches;
mod lines;
mod printing;
mod refusals;
mod streams;

use scopegen_runtime::{Context, Error, Module, parse};

/// One of each kind.
fn contexts() -> [Context; 3] {
    ["cpu", "sim:sm_90", "sim:gfx942"].map(|name| Context::open(name).unwrap())
}

/// `kernel` is the text from the parameters on, with `;` for the end of a line.
fn load(context: &Context, kernel: &str) -> Module {
    let text = format!("scopegen 1\nkernel k{}", kernel.replace(';', "\n"));
    context.load(&parse(&text).unwrap().kernel()).unwrap()
}

const SAXPY: &str = "(input x: f32, output y: f32, scalar a: f32) block 64 {;let p = load x, @absolute_pos;\
    let q = load y, @absolute_pos;let r = fma a, p, q;store y, @absolute_pos, r;}";

/// Copies row `@block_pos` of `x`, by its strides.
const ROWS: &str = "(input x: u32 rank 2, output y: u32 rank 2) block 4 {;let down = stride x, 0;let across = stride x, 1;\
    let row = mul @block_pos, down;let from = fma @thread_pos, across, row;let item = load x, from;\
    let columns = shape y, 1;let to = fma @block_pos, columns, @thread_pos;\
    let is_inside = lt @thread_pos, columns;if is_inside {;store y, to, item;};}";

#[track_caller]
fn assert_refused(outcome: Result<(), Error>, expected: &str) {
    match outcome {
        Err(Error::Launch(why)) => assert!(why.to_string().contains(expected), "{why}"),
        other => panic!("expected a refusal with {expected:?}, but got {other:?}"),
    }
}
