//! Decides which loops to unroll, and counts their trips.
//!
//! A loop is unrolled whole or not at all. It needs one way out, at a test of a counter that starts
//! at a constant and steps by constants. Its trips are counted by running that counter. Inner loops
//! are decided first, so an outer one is weighed with them unrolled.

use super::copier::NONE;
use super::outline::{Construct, Holds};
use crate::ssa::{Class, Function, Opcode, Value, fold};

/// The most that one loop may weigh once it is unrolled.
const HEAVIEST: u32 = 400;
/// The same for one that indexes a local array, which may then live in registers.
const HEAVIEST_WITH_ARRAY: u32 = 6000;
const MOST_TESTS: u16 = 129;
/// The most operations from the counter to its test, or to its next value.
const DEEPEST: u32 = 3;

/// Marks the loop for unrolling if it suits and fits the `budget` that is left.
pub(super) fn decide(
    function: &Function<'_>,
    opener: Value,
    row: &mut Construct,
    budget: &mut u32,
) {
    let heaviest =
        if row.holds.contains(Holds::PRIVATE_ACCESS) { HEAVIEST_WITH_ARRAY } else { HEAVIEST };
    if row.weight > heaviest || row.holds.contains(Holds::SCHEDULING) {
        return;
    }
    let most_tests = (heaviest / row.weight.max(1) + 1).min(MOST_TESTS.into()) as u16;
    let Some(tests) = count_tests(function, opener, row, most_tests) else { return };
    let growth = row.weight * u32::from(tests - 1);
    if let Some(left) = budget.checked_sub(growth) {
        // The last test usually comes before all else in its trip.
        (*budget, row.tests, row.weight) = (left, tests, growth.max(row.weight));
    }
}

fn count_tests(function: &Function<'_>, opener: Value, row: &Construct, most: u16) -> Option<u16> {
    row.lone_continue(function, opener)?;
    let test =
        row.test(function, opener).filter(|_| row.breaks == 1 && row.farthest_jump >= opener)?;
    let condition = function[test].arguments[0];
    let counter =
        find_read(function, condition, DEEPEST).filter(|it| function[*it].region == opener)?;
    let slot = function[counter].arguments[0];

    // From the last write back: the step, perhaps one on the way out, and the start.
    let mut writes = core::iter::successors(Some(function[slot].arguments[0]), |it| {
        Some(function[*it].arguments[2])
    });
    let step = writes
        .next()
        .filter(|it| *it > row.exit && function[*it].region == opener && counter < test)?;
    let start = writes.take(2).find(|it| function[*it].region != test)?;
    if start == NONE || start > opener || function[start].region != function[opener].region {
        return None;
    }
    let mut value = function[function[start].arguments[1]].constant()?;
    for tests in 1..=most {
        if evaluate(function, condition, (counter, value), DEEPEST)? != 0 {
            return Some(tests);
        }
        value = evaluate(function, function[step].arguments[1], (counter, value), DEEPEST)?;
    }
    None
}

fn find_read(function: &Function<'_>, value: Value, depth: u32) -> Option<Value> {
    let node = &function[value];
    if node.opcode() == Opcode::Read {
        return Some(value);
    }
    let deeper = depth.checked_sub(1).filter(|_| node.class().is_pure())?;
    node.arguments[..2].iter().find_map(|it| find_read(function, *it, deeper))
}

/// The bits of `value` when the `counter` has the given ones, if they depend on nothing else.
fn evaluate(
    function: &Function<'_>,
    value: Value,
    counter: (Value, u64),
    depth: u32,
) -> Option<u64> {
    let node = &function[value];
    if value == counter.0 {
        return Some(counter.1);
    }
    if let [a, b, NONE] = node.arguments
        && b != NONE
        && matches!(node.class(), Class::Integer | Class::Comparison)
    {
        let operand = |it| evaluate(function, it, counter, depth.checked_sub(1)?);
        return Some(
            fold::binary(node.opcode(), function[a].ty(), operand(a)?, operand(b)?)
                & node.ty().ones(),
        );
    }
    node.constant()
}
