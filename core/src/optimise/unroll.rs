//! Decides which loops to unroll, and how far.
//!
//! A loop with one way out, at a test of a counter that starts at a constant and steps by constants, has
//! its trips counted beforehand by running that counter. Inner loops are decided first, so an outer one
//! is weighed with them unrolled.
//!
//! A [`Counted`] loop that is left is looked at again when the copier gets to it, and the ranges of its
//! start and end are known.

use super::copier::{NONE, live_between};
use super::outline::{Construct, Holds, weight};
use super::ranges::Range;
use super::{Passes, reduce, rotate};
use crate::ssa::{Class, Function, Opcode, Type, Value, fold};

/// The most that one loop may weigh once it is unrolled.
const HEAVIEST: u32 = 400;
/// The same for one that indexes a local array, which may then live in registers.
const HEAVIEST_WITH_ARRAY: u32 = 6000;
/// And for one that indexes shared memory, whose neighbouring items may then be read together.
const HEAVIEST_WITH_SHARED: u32 = 1000;
/// No loop that weighs more is found to be light once its phis and invariants are left out.
const HEAVIEST_LIGHT: u32 = 36;
/// What a copy of a loop's body makes besides its work: the counter's number, a test and writes.
const NODES_PER_COPY: u32 = 6;
const MOST_TESTS: u16 = 129;
/// The most operations from the counter to its test, or to its next value.
const DEEPEST: u32 = 3;

fn heaviest(row: &Construct) -> u32 {
    match row.holds {
        holds if holds.contains(Holds::SCHEDULING) => 0,
        holds if holds.contains(Holds::PRIVATE_ACCESS) => HEAVIEST_WITH_ARRAY,
        holds if holds.contains(Holds::SHARED_ACCESS) => HEAVIEST_WITH_SHARED,
        _ => HEAVIEST,
    }
}

/// Marks the loop for unrolling if it suits and fits the `budget` that is left.
pub(super) fn decide(
    function: &Function<'_>,
    opener: Value,
    row: &mut Construct,
    budget: &mut u32,
) {
    let heaviest = heaviest(row);
    if row.weight > heaviest {
        return;
    }
    let most_tests = (heaviest / row.weight.max(1) + 1).min(MOST_TESTS.into()) as u16;
    let Some(tests) = count_tests(function, opener, row, most_tests) else { return };
    // The last test usually comes before all else in its trip.
    let unrolled = row.weight * u32::from(tests - 1).max(1);
    let is_last_empty = rotate::test_at_head(function, opener, row).is_some();
    if let Some(left) = budget.checked_sub(unrolled - if is_last_empty { row.weight } else { 0 }) {
        (*budget, row.tests, row.weight) = (left, tests, unrolled);
    }
}

fn count_tests(function: &Function<'_>, opener: Value, row: &Construct, most: u16) -> Option<u16> {
    row.lone_continue(function, opener)?;
    let test =
        row.test(function, opener).filter(|_| row.breaks == 1 && row.farthest_jump >= opener)?;
    let condition = function[test].arguments[0];
    let counter =
        find_read(function, condition, DEEPEST).filter(|it| function[*it].region == opener)?;
    let phi = function[counter].arguments[0];

    // From the last write back: the step, perhaps one on the way out, and the start.
    let mut writes = core::iter::successors(Some(function[phi].arguments[0]), |it| {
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

/// A loop whose one way out is at its head, once a counter that rises by a constant has reached an end.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub(super) opener: Value,
    /// The `If` that leaves it.
    pub(super) test: Value,
    /// The counter's read.
    pub(super) counter: Value,
    pub(super) end: Value,
    pub(super) step: u32,
}

/// How a [`Counted`] loop is unrolled.
#[derive(Clone, Copy)]
pub(super) enum Unrolling {
    /// Into a copy of the body for each number that the counter may be, behind a test if it may not.
    Whole { copies: u32 },
    /// Into a loop with so many copies of the body, and the loop itself for the trips that are left.
    Partial { copies: u32 },
}

impl Counted {
    pub(super) fn of(function: &Function<'_>, opener: Value, row: &Construct) -> Option<Self> {
        if row.weight > heaviest(row) || row.breaks != 1 || row.farthest_jump < opener {
            return None;
        }
        let test = rotate::test_at_head(function, opener, row)?;
        let done = Some(&function[function[test].arguments[0]]).filter(|it| it.is(Opcode::LeU))?;
        let [end, counter, _] = done.arguments;
        let read = &function[counter];
        let is_own = read.is(Opcode::Read)
            && read.ty() == Type::I32
            && read.region == opener
            && function[read.arguments[0]].region == function[opener].region;
        let step = is_own.then(|| reduce::step_of(function, opener, read))??;
        let step = function[step].constant().filter(|it| *it > 0)? as u32;
        is_invariant(function, opener, end).then_some(Self { opener, test, counter, end, step })
    }

    /// Takes what the unrolling adds from the `budget`.
    pub(super) fn choose(
        &self,
        function: &Function<'_>,
        row: &Construct,
        [start, end]: [Range; 2],
        passes: Passes,
        budget: &mut u32,
    ) -> Option<Unrolling> {
        /// Where the trips are not known, more copies would cost more in tests than the loop does.
        const MOST_TESTED: u32 = 4;
        const MOST_TESTED_WITH_ARRAY: u32 = 16;
        let most_trips = end.high.saturating_sub(start.low).div_ceil(self.step);
        let work = self.work(function, row);
        let each = work.map_or(row.weight, |work| work + NODES_PER_COPY);
        let mut afford = |copies: u32| budget.checked_sub(copies * each).map(|left| *budget = left);
        // Threads that are on the same trip must meet in the same copy.
        let keeps_step = row.holds.intersects(Holds::COLLECTIVE | Holds::ORDERING);
        let is_exact = start.is_one_number() && end.is_one_number();
        let most_copies = match () {
            () if is_exact => u32::from(MOST_TESTS) - 1,
            () if !start.is_one_number() && (self.step > 1 || keeps_step) => 0,
            () if row.holds.contains(Holds::PRIVATE_ACCESS) => MOST_TESTED_WITH_ARRAY,
            () => MOST_TESTED,
        };
        let wraps =
            u64::from(start.low) + u64::from(most_trips) * u64::from(self.step) > u32::MAX.into();
        if most_trips <= most_copies
            && !wraps
            && most_trips * each <= heaviest(row)
            && afford(most_trips).is_some()
        {
            return Some(Unrolling::Whole { copies: most_trips });
        }
        if keeps_step || row.holds.contains(Holds::LOOP) {
            return None;
        }
        // What is saved is the counting, which matters only beside a light body.
        let most = match work? {
            // Neighbouring reads of shared memory become one, so there the counting weighs more.
            0..8 if is_exact && row.holds.contains(Holds::SHARED_ACCESS) => 16,
            0..8 => 8,
            8..12 => 4,
            // With known trips no second loop is needed.
            12..16 if is_exact => 4,
            // The loads of several trips can then be on their way together.
            12..16 if passes.includes(Passes::FRUGAL) && row.holds.contains(Holds::GLOBAL_LOAD) => {
                4
            }
            _ => return None,
        };
        let pays = |copies: &u32| {
            *copies <= most && most_trips >= 2 * copies && self.step.checked_mul(*copies).is_some()
        };
        let copies =
            [16, 8, 4].into_iter().filter(pays).find(|copies| afford(copies + 1).is_some())?;
        Some(Unrolling::Partial { copies })
    }

    /// The weight of a short loop's trip, without its phis and what will be hoisted.
    fn work(&self, function: &Function<'_>, row: &Construct) -> Option<u32> {
        const GUARD: u32 = 3;
        let bit =
            |value: Value| 1_u128.checked_shl(value.index().wrapping_sub(self.opener.index()));
        bit(row.end).filter(|_| row.weight <= HEAVIEST_LIGHT)?;
        let (mut varying, mut work) = (0, 0);
        for (value, node) in live_between(function, self.opener.offset(1), row.end) {
            let varies = |it: &Value| bit(*it).is_some_and(|bit| varying & bit != 0);
            if !node.class().is_pure() || node.arguments.iter().any(varies) {
                varying |= bit(value)?;
                let is_free = matches!(node.class(), Class::Tuple | Class::Phi)
                    || value >= self.test && value <= row.exit.offset(1);
                let is_guarded =
                    matches!(node.class(), Class::Read | Class::Write) && node.arguments[1] != NONE;
                work += if is_free { 0 } else { weight(node) + u32::from(is_guarded) * GUARD };
            }
        }
        Some(work)
    }
}

/// Whether `value`, which is before the loop or in its short head, is computed from nothing that the loop changes.
fn is_invariant(function: &Function<'_>, opener: Value, value: Value) -> bool {
    let node = &function[value];
    value < opener
        || node.class().is_pure()
            && node.arguments.iter().all(|it| is_invariant(function, opener, *it))
}
