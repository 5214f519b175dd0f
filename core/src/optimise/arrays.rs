//! Local arrays in registers: each *cell* of an array, which is what one register of an access holds,
//! becomes a phi.
//!
//! The copier then hands most stored values straight to their loads. An access at an index that is not
//! known tries each cell in turn, so an array stays in memory if many are. So does one with a cell that
//! is read before anything has written it, since there the simulator can catch that.

use super::budget::Budget;
use super::copier::{Copier, NONE, live, rewrite};
use crate::Error;
use crate::ssa::{Access, Class, Function, Node, Opcode, Type, Value, Width};
use bytemuck::{Pod, Zeroable};

/// A longer array would only push other values out to memory.
const MOST_CELLS: u32 = u128::BITS;
const NODES_PER_TRY: u32 = 5;
/// How often a loop is taken to run.
const TRIPS: u32 = 8;

/// What is known of the array that a `PrivateAddress` starts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Array {
    /// Of any node: the array that it is an address in, if any. The rest is only of such a start.
    start: Value,
    /// How many cells, from the first on, have been stored to.
    cells: u32,
    /// How often it is accessed at all, and how often a cell is tried, with loops taken into account.
    accesses: u32,
    tries: u32,
    /// The tries that the code has.
    written_tries: u32,
    /// The phi of the first cell. Those of the others follow.
    first_phi: Value,
    ty: u8,
    cell_bytes: u8,
    needs_memory: u16,
}

impl Array {
    /// Takes note of an `access` that is made so many `times`, if the array can do without memory for it.
    fn admit(&mut self, function: &Function<'_>, access: Value, times: u32) -> Option<()> {
        let node = &function[access];
        let mut registers = function.list(node.arguments[2]).chain(function.results(access));
        let (ty, count) = (function[registers.next()?].ty(), 1 + registers.count() as u32);
        let cell_bytes = match Access::from_bits(node.immediates[0]).width {
            Width::Full => ty.bits() as u8 / 8,
            Width::U16 | Width::S16 => 2,
            Width::U8 | Width::S8 => 1,
        };
        if self.cell_bytes == 0 {
            (self.ty, self.cell_bytes) = (ty.value(), cell_bytes);
        }
        let (first, is_aligned) = (
            node.immediates[1] / u32::from(cell_bytes),
            node.immediates[1].is_multiple_of(cell_bytes.into()),
        );
        if (self.ty, self.cell_bytes) != (ty.value(), cell_bytes) || !is_aligned {
            return None;
        }
        self.accesses = self.accesses.saturating_add(times);
        if node.arguments[..2] != [self.start, NONE] {
            // It may touch any cell, so all must be known by now.
            let is_filled =
                self.cells * u32::from(cell_bytes) == function[self.start].immediates[1];
            self.tries = self.tries.saturating_add(times.saturating_mul(self.cells));
            self.written_tries = self.written_tries.saturating_add(self.cells);
            return is_filled.then_some(());
        }
        if node.opcode() == Opcode::Store && first <= self.cells {
            self.cells = self.cells.max(first + count);
        }
        (first + count <= self.cells && self.cells <= MOST_CELLS).then_some(())
    }
}

fn survey(function: &Function<'_>, arrays: &mut [Array]) {
    let mut depth = 0_u32;
    arrays[0].start = NONE;
    for (value, node) in live(function) {
        // The first argument of a phi is a later node.
        let earlier = node
            .arguments
            .map(|it| if it < value { arrays[it.index() as usize].start } else { NONE });
        let (start, address) = match node.opcode() {
            Opcode::PrivateAddress => (value, None),
            Opcode::Add if earlier[0] == NONE => (earlier[1], Some(1)),
            Opcode::Add => (earlier[0], Some(0)),
            Opcode::MulAdd => (earlier[2], Some(2)),
            Opcode::Load | Opcode::Store if earlier[0] != NONE => {
                let array = &mut arrays[earlier[0].index() as usize];
                array.needs_memory |=
                    u16::from(array.admit(function, value, TRIPS.pow(depth.min(8))).is_none());
                (NONE, Some(0))
            }
            opcode => {
                let closes_loop =
                    opcode == Opcode::End && function[node.arguments[0]].opcode() == Opcode::Loop;
                depth = depth + u32::from(opcode == Opcode::Loop) - u32::from(closes_loop);
                (NONE, None)
            }
        };
        // An address that is used as a number may turn up anywhere.
        for (_, escaped) in
            (0..).zip(earlier).filter(|(position, it)| *it != NONE && Some(*position) != address)
        {
            arrays[escaped.index() as usize].needs_memory = 1;
        }
        arrays[value.index() as usize] = Array { start, ..Array::zeroed() };
    }
}

/// Says whether a branch is left that may now be only arithmetic.
pub(super) fn run(function: &mut Function<'_>, budget: Budget) -> Result<bool, Error> {
    let (mut needs_memory, mut has_freed_branch) = (false, false);
    let is_rewritten = rewrite(function, budget, |old, mut room| {
        let arrays: &mut [Array] = room.take(old.nodes.len())?;
        survey(old, arrays);
        let starts = || {
            live(old)
                .filter(|(_, node)| node.opcode() == Opcode::PrivateAddress)
                .map(|(value, _)| value)
        };
        let (mut tries_left, mut is_any_kept) = (budget.tries, false);
        for start in starts() {
            let array = &mut arrays[start.index() as usize];
            // An access to memory and its wait take as long as a try.
            let left = tries_left.checked_sub(array.written_tries.saturating_mul(NODES_PER_TRY));
            match left.filter(|_| array.needs_memory == 0 && array.tries <= array.accesses) {
                Some(left) => (tries_left, is_any_kept) = (left, true),
                None => (array.needs_memory, needs_memory) = (1, true),
            }
        }
        if !is_any_kept && needs_memory {
            return Ok(None);
        }

        let (mut c, _) = room.into_copier::<()>(old, old.nodes.len())?;
        for start in starts() {
            let array = &mut arrays[start.index() as usize];
            if array.needs_memory == 0 {
                // Addresses become distances from the start.
                let zero = c.e.i32(0);
                c.set(start, zero);
                array.first_phi = c.e.next_value();
                (0..array.cells)
                    .for_each(|_| _ = c.phi(Type::from_value(array.ty).unwrap_or(Type::I32)));
            }
        }
        // The last node that is not arithmetic, and whether a cell has been written since.
        let (mut last_other, mut has_written) = (NONE, false);
        for (value, node) in live(old) {
            c.e.check()?;
            let is_access = matches!(node.opcode(), Opcode::Load | Opcode::Store);
            let start =
                if is_access { arrays[node.arguments[0].index() as usize].start } else { NONE };
            match &arrays[start.index() as usize] {
                array if start != NONE && array.needs_memory == 0 => {
                    has_written |= node.is(Opcode::Store);
                    c.follow(node);
                    access(&mut c, array, value, node)
                }
                _ if node.class() < Class::Region => c.keep(value, node),
                _ => {
                    has_freed_branch |=
                        has_written && node.is(Opcode::End) && old[last_other].is(Opcode::If);
                    (last_other, has_written) = (value, false);
                    c.keep(value, node)
                }
            }
        }
        Ok(Some(c))
    })?;
    if is_rewritten && !needs_memory {
        function.private_bytes = 0;
    }
    Ok(is_rewritten && has_freed_branch)
}

fn access(c: &mut Copier<'_>, array: &Array, value: Value, node: &Node) {
    let (old, [distance, guard, _], [access, offset]) = (c.old, node.arguments, node.immediates);
    let (distance, guard, cell_bytes) =
        (c.get(distance), c.get(guard), u32::from(array.cell_bytes));
    let (stored, results) = (old.list(node.arguments[2]), old.results(value));
    let count = stored.clone().chain(results.clone()).count() as u32;
    let firsts = match c.e.bits(distance) {
        Some(known) => {
            let first = (known as u32).wrapping_add(offset) / cell_bytes;
            first..first.saturating_add(1)
        }
        None => 0..array.cells,
    };
    for result in results.clone() {
        let zero = c.e.constant(old[result].ty(), 0);
        c.set(result, zero);
    }
    for first in firsts
        .step_by(count as usize)
        .take_while(|first| first.saturating_add(count) <= array.cells)
    {
        let mut is_here = c.e.with_constant(
            Opcode::Eq,
            distance,
            (first * cell_bytes).wrapping_sub(offset).into(),
        );
        if guard != NONE {
            is_here = c.e.and(is_here, guard);
        }
        for (cell, new) in (first..).zip(stored.clone()) {
            let (phi, mut new) = (array.first_phi.offset(cell), c.get(new));
            if c.e.bits(is_here) != Some(1) {
                let held = c.read(phi);
                new = c.e.select(is_here, new, held);
            }
            c.write(phi, new);
        }
        for (cell, result) in (first..).zip(results.clone()) {
            let (held, so_far) = (c.read(array.first_phi.offset(cell)), c.get(result));
            let chosen = c.e.select(is_here, held, so_far);
            c.set(result, chosen);
        }
    }
    for result in results {
        let held = c.get(result);
        let extended = extend(c, held, Access::from_bits(access).width);
        c.set(result, extended);
    }
}

/// What a load of `width` gives of a word that was stored whole.
fn extend(c: &mut Copier<'_>, word: Value, width: Width) -> Value {
    let unused_bits = match width {
        Width::Full => return word,
        Width::U8 => return c.e.with_constant(Opcode::And, word, 0xff),
        Width::U16 => return c.e.with_constant(Opcode::And, word, 0xffff),
        Width::S8 => 24,
        Width::S16 => 16,
    };
    let raised = c.e.with_constant(Opcode::Shl, word, unused_bits);
    c.e.with_constant(Opcode::ShrS, raised, unused_bits)
}
