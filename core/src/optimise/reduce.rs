//! Strength reduction.
//!
//! A word is *linear* if it rises by the same on each trip: a counter, or a sum or multiple of linear
//! words and of ones that the loop does not change. That holds when they wrap, too. One that takes
//! several instructions, as an index or a shared address does, becomes a counter of its own. So does
//! the global address of the item that a counter names, if that cannot wrap.
//!
//! A division by what the loop does not change has the divisor inverted before the loop.

use super::copier::{Copier, NONE};
use super::loops::{Fate, Plan, Row};
use crate::ssa::{Class, Function, Node, Opcode, Type, Value};

/// A counter costs an addition and a register, so it pays from two instructions on.
const CHEAPEST: u8 = 3;
/// Bounds how deep [`start_and_rise`] goes, and how much it makes.
pub(super) const DEAREST: u8 = 8;

#[inline]
pub(super) fn plan(plan: &mut Plan<'_>, value: Value, node: &Node) {
    let opener = plan.open[plan.open.len() - 1].opener;
    let divisor = node.arguments[1];
    if node.class() == Class::Division
        && node.ty() == Type::I32
        && plan.is_invariant(divisor)
        && plan.old[divisor].constant().is_none()
    {
        plan.schedule(value, Fate::PREPARED, plan.row(divisor).level);
    }
    if node.opcode() == Opcode::MulAddWide && walks_an_array(plan, opener, node) {
        plan.row_mut(value).linear_cost = CHEAPEST;
        plan.schedule(value, Fate::COUNTED, plan.depth() - 1);
        return;
    }
    let cost = if node.ty() == Type::I32 && node.region == opener {
        linear_cost(plan, opener, node)
    } else {
        None
    };
    if let Some(cost) = cost.filter(|it| *it <= DEAREST) {
        plan.row_mut(value).linear_cost = cost;
    } else if !matches!(node.class(), Class::Phi | Class::Region) {
        for operand in node.arguments {
            let row = plan.row(operand);
            if row.linear_cost >= CHEAPEST
                && row.fate == Fate::STAYS
                && plan.old[operand].region == opener
            {
                plan.schedule(operand, Fate::COUNTED, plan.depth() - 1);
            }
        }
    }
}

/// Whether the index is a counter that starts as a constant, and is tested before each step to be so low
/// that it does not wrap. Such an address is the same in all lanes, and then dear to work out.
fn walks_an_array(plan: &Plan<'_>, opener: Value, address: &Node) -> bool {
    let (old, [index, size, start]) = (plan.old, address.arguments);
    let is_counter = old[index].opcode() == Opcode::Read
        && old[index].region == opener
        && plan.row(index).linear_cost > 0;
    if !(is_counter
        && address.region == opener
        && plan.is_invariant(size)
        && old[start].opcode() == Opcode::Pointer)
    {
        return false;
    }
    let done = &old[old[plan.row(opener).made[0]].arguments[0]];
    let first_write = &old[old[old[old[index].arguments[0]].arguments[0]].arguments[2]];
    let step = step_of(old, opener, &old[index]).and_then(|it| old[it].constant());
    done.opcode() == Opcode::LeU
        && done.arguments[1] == index
        && step.is_some_and(|step| step <= 1 + room_above(old, done.arguments[0]))
        && old[first_write.arguments[1]].constant().is_some()
}

/// How much can be added to the word `end` without wrapping. Unrolling makes the end `max(n, r) − r`.
fn room_above(function: &Function<'_>, end: Value) -> u64 {
    let with_constant = |value: Value, opcode| {
        let [a, b, _] = function[value].arguments;
        function[b].constant().filter(|_| function[value].is(opcode)).map(|bits| (a, bits))
    };
    let lowered = || {
        let (raised, addend) = with_constant(end, Opcode::Add)?;
        let (_, least) = with_constant(raised, Opcode::MaxU)?;
        (least + addend == 1 << 32).then_some(least)
    };
    function[end].constant().map(|bits| Type::I32.ones() - bits).or_else(lowered).unwrap_or(0)
}

/// What a counter's only write in the loop adds to it, if `read` reads one.
pub(super) fn step_of(function: &Function<'_>, opener: Value, read: &Node) -> Option<Value> {
    let write = &function[function[read.arguments[0]].arguments[0]];
    let sum = &function[write.arguments[1]];
    let is_the_read = |it: Value| core::ptr::eq(&function[it], read);
    let step = match sum.arguments {
        [a, b, _] if is_the_read(a) => b,
        [a, b, _] if is_the_read(b) => a,
        _ => return None,
    };
    let is_only_write = write.region == opener && write.arguments[2] < opener;
    (sum.opcode() == Opcode::Add
        && is_only_write
        && (step < opener || function[step].opcode().is_leaf()))
    .then_some(step)
}

fn linear_cost(plan: &Plan<'_>, opener: Value, node: &Node) -> Option<u8> {
    let (old, [a, b, c]) = (plan.old, node.arguments);
    let cost = |it: Value| match plan.row(it).linear_cost {
        _ if plan.is_invariant(it) => Some(0),
        0 => None,
        cost => Some(cost - 1),
    };
    let is_scaled = || plan.is_invariant(a) || plan.is_invariant(b);
    let own = match node.opcode() {
        Opcode::Read => {
            plan.outline[opener].lone_continue(old, opener)?;
            return step_of(old, opener, node).map(|_| 1);
        }
        // Neighbouring items share one counter, and their accesses add the constant.
        Opcode::Add if old[b].constant().is_some() => return None,
        Opcode::Add | Opcode::Sub => 1,
        Opcode::Shl if plan.is_invariant(b) => 1,
        Opcode::Mul if is_scaled() => 1,
        Opcode::MulAdd if is_scaled() => {
            2 - u8::from(old[b].constant().is_some_and(u64::is_power_of_two))
        }
        _ => return None,
    };
    let is_linear = node.arguments.iter().any(|it| !plan.is_invariant(*it));
    is_linear.then_some(1 + own + cost(a)? + cost(b)? + cost(c)?)
}

/// The value on the first trip, and what each adds.
fn start_and_rise(plan: &Plan<'_>, c: &mut Copier<'_>, value: Value, opener: Value) -> [Value; 2] {
    let node = &plan.old[value];
    if plan.row(value).linear_cost == 0 || node.region != opener {
        return [c.get(value), c.e.i32(0)];
    }
    if node.opcode() == Opcode::Read {
        let phi = c.get(node.arguments[0]);
        return [c.read(phi), c.get(step_of(plan.old, opener, node).unwrap_or(NONE))];
    }
    let [[a, a_rise], [b, b_rise], [addend, addend_rise]] =
        node.arguments.map(|it| start_and_rise(plan, c, it, opener));
    let rise = match node.opcode() {
        Opcode::Add | Opcode::Sub => c.e.binary(node.opcode(), a_rise, b_rise),
        Opcode::Shl => c.e.binary(Opcode::Shl, a_rise, b),
        Opcode::MulAddWide => {
            let zero = c.e.constant(Type::I64, 0);
            c.e.ternary(Opcode::MulAddWide, a_rise, b, zero)
        }
        // One of the two products is zero.
        _ => {
            let first = c.e.mul_add(a_rise, b, addend_rise);
            c.e.mul_add(b_rise, a, first)
        }
    };
    [c.compute(node, [a, b, addend]), rise]
}

/// Gives the new counter's phi, and its step.
pub(super) fn start_counter(plan: &Plan<'_>, c: &mut Copier<'_>, value: Value) -> [Value; 2] {
    let [start, rise] = start_and_rise(plan, c, value, plan.old[value].region);
    [c.phi_with(start), rise]
}

pub(super) fn step(c: &mut Copier<'_>, &Row { made: [phi, rise], .. }: &Row) {
    let count = c.read(phi);
    let next = c.e.add(count, rise);
    c.write(phi, next);
}

pub(super) fn invert(c: &mut Copier<'_>, division: Value) -> Value {
    let node = &c.old[division];
    let is_signed = matches!(node.opcode(), Opcode::DivS | Opcode::RemS);
    let divisor = c.get(node.arguments[1]);
    match c.e.bits(divisor) {
        Some(_) => NONE,
        None => c.e.number(
            if is_signed { Opcode::InverseS } else { Opcode::InverseU },
            Type::I32,
            [divisor, NONE, NONE],
            [0; 2],
        ),
    }
}

pub(super) fn divide(c: &mut Copier<'_>, division: Value, &Row { made: [inverse, _], .. }: &Row) {
    if inverse == NONE {
        return c.copy(division);
    }
    let node = &c.old[division];
    let [dividend, divisor, _] = c.arguments(node);
    let result = c.e.number(node.opcode(), Type::I32, [dividend, divisor, inverse], [0; 2]);
    c.set(division, result);
}
