//! Code that ptxas miscompiles, or crashes on, if it sees it plainly.
//!
//! - It turns a minimum with 1 and a maximum with 0, or selections that amount to them, into one
//!   saturation. That takes NaN and −0 to +0, whatever the two would give. The 1 is disguised.
//! - It decides a comparison from the range of an absolute value or an approximation, as if that could
//!   not be NaN. Such a comparison tests for NaN apart.
//! - It counts a loop's trips as if the counter could not wrap. The step is disguised.
//! - When it drops an acquiring load whose result goes unused, it may drop the condition of that load
//!   too, though other code still needs it. The result is given a use.
//! - It may crash on seven or more votes in a row with a constant mask, after a branch that may split the
//!   warp. Each is given a use at once, which keeps them apart.
//! - Short of registers, it may repeat a selection between constants instead of keeping its result,
//!   though the predicate's register holds another condition by then. The result is disguised.
//! - When it makes one instruction of two signed minima or maxima, it drops the negation of an operand of
//!   the first. It also finds negations that were not written as such, so every such result is disguised.
//! - It makes a loop of a shared atomic on floats or on 64 bits. If that is at one address for the whole
//!   warp, and first in a loop of ours, the lanes leave it one by one but go on sharing uniform
//!   registers. The address is disguised.
//! - When it moves a word to a uniform register, it may unpack the high half from the next register.
//!   That half is shifted out instead.
//! - When it knows that a product discards the sums, it reuses their registers while an earlier product
//!   still writes them. The condition to keep them is disguised.
//! - When it finds that none of an accumulator's products runs, it merges the registers that started
//!   equal, and leaves most of them unset. Each starts with a zero of its own.
//!
//! All were seen in the driver's JIT for CUDA 13.0, and all but the dropped negation, the atomic and
//! the last in ptxas 13.5.
//!
//! To disguise a value is to mix in a zero that ptxas cannot know for one: a grid has fewer than 2¹⁶
//! blocks along y.

mod atomics;
mod constants;
mod nan;
mod selections;
mod votes;

pub(super) use atomics::becomes_a_loop;
pub(super) use nan::may_forget_nan;
pub(super) use votes::VoteRun;

use super::Printer;
use super::registers::{Class, Registers};
use constants::{any_step, misleading_constants};
use scopegen_core::ssa::{Function, Node, Opcode, Type, Value};

use selections::may_be_remade;

/// What a kernel has to disguise.
#[derive(Clone, Copy, Default)]
pub(super) struct Disguises {
    pub(super) constants: bool,
    pub(super) results: bool,
    accumulators: bool,
}

impl Disguises {
    fn add_constant(
        &mut self,
        function: &Function<'_>,
        registers: &mut Registers<'_>,
        constant: Value,
    ) {
        registers.insist(function, constant);
        self.constants = true;
    }
}

/// Whether any of the tests below could pick such a node.
pub(super) const fn is_suspect(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, FMin | MinS | MaxS | LtU | LeU | LtS | LeS | Select | Write | Accumulator)
}

/// Finds them, and gives each such constant a register.
pub(super) fn find(function: &Function<'_>, registers: &mut Registers<'_>) -> Disguises {
    let mut is_complete = true;
    let (mut found, mut value) = (Disguises::default(), registers.first_suspect());
    while value != Value::NONE {
        let node = &function[value];
        found.accumulators |= node.is(Opcode::Accumulator);
        found.results |= must_be_pinned(function, value, node);
        is_complete &= misleading_constants(function, node, |constant| {
            found.add_constant(function, registers, constant)
        });
        value = registers.after(value);
    }
    if !is_complete {
        let writes = function.nodes.iter().filter(|it| it.is_live());
        writes
            .filter_map(|it| any_step(function, it))
            .for_each(|step| found.add_constant(function, registers, step));
    }
    found
}

/// Whether ptxas must be kept from choosing the result of `node` again, or from merging it into a user.
#[inline]
fn must_be_pinned(function: &Function<'_>, position: Value, node: &Node) -> bool {
    match node.opcode() {
        Opcode::MinS | Opcode::MaxS => node.ty() == Type::I32,
        _ => may_be_remade(function, position, node),
    }
}

impl Printer<'_, '_> {
    /// Makes `%z16`, `%z32` and `%z64`, if they are needed. They depend on the lane, since ptxas
    /// repeats an operation with a uniform register as readily as one with a constant.
    pub(super) fn declare_hidden_zero(&mut self) {
        if self.disguises.results || self.disguises.accumulators {
            self.out.text("\t.reg .b16 %z16; .reg .b32 %z32, %lane; .reg .b64 %z64;\n");
            self.out.text("\t");
            self.hide_zero("%z32", "%lane").out.text("\n");
            self.out.text("\tcvt.u16.u32 %z16, %z32; mov.b64 %z64, {%z32, %z32};\n");
        }
    }

    /// Sets the register `zero` so, with the help of the register `lane`.
    fn hide_zero(&mut self, zero: &str, lane: &str) -> &mut Self {
        // The sum may take one bit more than the grid's height.
        let pieces = [
            "mov.b32 ",
            zero,
            ", %nctaid.y; mov.b32 ",
            lane,
            ", %laneid; add.s32 ",
            zero,
            ", ",
            zero,
            ", ",
            lane,
            "; shr.b32 ",
            zero,
            ", ",
            zero,
            ", 17;",
        ];
        pieces.into_iter().for_each(|piece| _ = self.out.text(piece));
        self
    }

    /// Follows each statement, and disguises its result if that needs it.
    #[inline(never)]
    pub(super) fn pin_result(&mut self, value: Value, node: &Node) {
        if must_be_pinned(self.function, value, node) {
            let result = if node.opcode() == Opcode::Write { node.arguments[0] } else { value };
            let ty = self.function[result].ty();
            self.out.text("\txor").padded(Class::of(ty).type_name());
            self.operand(result).then(result).out.text(", %z").decimal(ty.bits()).text(";\n");
        }
    }

    /// Sets a register of an accumulator to a zero that ptxas cannot equate with any other's.
    pub(super) fn zero_apart(&mut self, accumulator: Value, register: u32) {
        const MOST_REGISTERS: u32 = 128;
        let factor = accumulator.index().wrapping_mul(MOST_REGISTERS) | register;
        self.out.text("\tmul.lo.s32 ");
        self.accumulator(accumulator, register).out.text(", %z32, ").decimal(factor);
    }

    /// Sets the predicate `name` to `condition`, in a way that ptxas cannot know for false.
    pub(super) fn disguise_condition(&mut self, name: &str, condition: Value) {
        self.out.text("\t{ .reg .b32 %w; mov.b32 %w, %nctaid.y; setp.gt.or.u32 ").text(name);
        self.out.text(", %w, 65535");
        self.then(condition).out.text("; }\n");
    }

    pub(super) fn shift_out_high_half(&mut self, half: Value, word: Value) {
        self.out.text("\t{ .reg .b32 %w; shr.b32 %w");
        self.then(word).out.text(", 16; cvt.u16.u32 ");
        self.operand(half).out.text(", %w; }\n");
    }

    /// Sleeps for as long as `value` says, if the grid has more blocks along y than any can.
    #[cold]
    pub(super) fn keep_in_use(&mut self, value: Value) {
        self.out.text("\t{ .reg .pred %no; .reg .b32 %w; mov.b32 %w, %nctaid.y; ");
        self.out.text("setp.gt.u32 %no, %w, 65535; cvt.u32.u");
        self.out.decimal(self.function[value].ty().bits()).text(" %w, ");
        self.operand(value).out.text("; @%no nanosleep.u32 %w; }\n");
    }
}
