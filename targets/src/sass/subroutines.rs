//! The long sequences, which a kernel has once however often it calls them.
//!
//! They have no branches, and keep to a *window* of general registers above all that are allocated, and
//! to the last predicate. The operands are the window's first two pairs.

use super::Code;
use super::generation::PREDICATES;
use super::isa::choices::*;
use super::isa::*;
use crate::machine::{Label, Operand};
use scopegen_core::{Buffer, Error};

pub(super) const WINDOW: u32 = 14;
/// Where the window is until the registers have been allocated.
pub(super) const PROVISIONAL_WINDOW: u32 = 254 - WINDOW;

/// The pairs of the window, by what they hold on the way in and out.
pub(super) const DIVIDEND: u32 = 0;
pub(super) const DIVISOR: u32 = 2;
pub(super) const QUOTIENT: u32 = 4;
pub(super) const REMAINDER: u32 = DIVIDEND;
/// Only its lower word is given.
pub(super) const RETURN_ADDRESS: u32 = 12;

const FLAG: Operand = Operand::physical(PREDICATE, PREDICATES - 1, 1);
const SIGN_BIT: u32 = 1 << 31;
const EXPONENT: u32 = 0x7ff << 20;

/// What it divides, in 64 bits. Its number is that of its label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subroutine {
    Unsigned,
    Signed,
    Float,
}

impl Subroutine {
    pub(super) const ALL: [Self; 3] = [Self::Unsigned, Self::Signed, Self::Float];

    pub(super) const fn label(self) -> Label {
        Label(self as u32)
    }
}

/// No fewer than the instructions of them all, with their labels.
pub(super) const INSTRUCTIONS: usize = 160;

/// The subroutines that a kernel calls, and where their window is.
#[derive(Clone, Copy)]
pub(super) struct Subroutines {
    /// A bit for each.
    called: u8,
    start: u32,
}

impl Subroutines {
    /// For a kernel whose own registers are below `used`.
    pub(super) const fn new(called: u8, used: u32) -> Self {
        Self { called, start: if called == 0 { used } else { used.next_multiple_of(2) } }
    }

    /// One more than the highest register of the kernel and the window.
    pub(super) const fn registers(self) -> u32 {
        if self.called == 0 { self.start } else { self.start + WINDOW }
    }

    /// Moves what an instruction of the kernel names of the window to its place.
    pub(super) fn relocate(self, inst: &mut Inst) {
        if self.called != 0 && matches!(inst.op, Op::MOV | Op::MOV_LOCATION) {
            for operand in [&mut inst.defs[0], &mut inst.uses[1]] {
                if operand.is_in(GENERAL) && operand.value >= PROVISIONAL_WINDOW {
                    operand.value = operand.value - PROVISIONAL_WINDOW + self.start;
                }
            }
        }
    }

    /// Gives `emit` their instructions.
    pub(super) fn each(self, emit: &mut dyn FnMut(Inst)) {
        let emit = &mut |inst| emit(Inst { origin: crate::lines::WHOLE_KERNEL, ..inst });
        let mut body = Body { emit, start: self.start };
        for subroutine in Subroutine::ALL.into_iter().filter(|it| self.called >> *it as u8 & 1 != 0)
        {
            body.push(Inst::labelled(Op::LABEL, subroutine.label()));
            match subroutine {
                Subroutine::Unsigned => body.divide_unsigned(),
                Subroutine::Signed => body.divide_signed(),
                Subroutine::Float => body.divide_floats(),
            }
            let back = body.pair(RETURN_ADDRESS);
            body.push(Inst::unary(Op::MOV, high(back), ZERO));
            body.push(Inst::new(Op::RET, NONE, [back, NONE, NONE]));
        }
    }

    /// Relocates the kernel's code, and puts them after it.
    pub(super) fn append(self, code: &mut Code<'_>) -> Result<(), Error> {
        if self.called == 0 {
            return Ok(());
        }
        code.insts_mut().iter_mut().for_each(|inst| self.relocate(inst));
        let mut free = code
            .buffer
            .get_mut(code.len..code.len + INSTRUCTIONS)
            .ok_or(Buffer::Workspace)?
            .iter_mut();
        self.each(&mut |inst| free.next().into_iter().for_each(|it| *it = inst));
        code.len += INSTRUCTIONS - free.len();
        Ok(())
    }
}

const fn low(pair: Operand) -> Operand {
    pair.part(0, 1)
}

const fn high(pair: Operand) -> Operand {
    pair.part(1, 1)
}

/// An f64 whose lower word is zero.
const fn power_of_two(exponent: i32) -> Operand {
    literal(((1023 + exponent) as u32) << 20)
}

struct Body<'a> {
    emit: &'a mut dyn FnMut(Inst),
    start: u32,
}

impl Body<'_> {
    fn push(&mut self, inst: Inst) {
        (self.emit)(inst);
    }

    fn op(&mut self, op: Op, result: Operand, sources: [Operand; 3]) {
        self.push(Inst::new(op, result, sources));
    }

    fn if_flag(&mut self, inst: Inst) {
        self.push(inst.with_predicate(FLAG));
    }

    fn bitwise(&mut self, result: Operand, sources: [Operand; 3], truths: u32) {
        self.push(Inst::new(Op::LOP3, result, sources).with_immediate(truths & 0xff));
    }

    const fn pair(&self, first: u32) -> Operand {
        Operand::physical(GENERAL, self.start + first, 2)
    }

    /// 1 ÷ `d` within 2⁻⁵², by one step of the third order. `seed` is the lower word of the estimate.
    fn invert(&mut self, inverse: Operand, d: Operand, seed: u32, error: Operand) {
        self.push(Inst::unary(Op::MUFU, high(inverse), high(d)).choosing([RECIPROCAL_64]));
        self.push(Inst::unary(Op::MOV, low(inverse), literal(seed)));
        self.op(Op::DFMA, error, [negated(d), inverse, double(1.0)]);
        self.op(Op::DFMA, error, [error, error, error]);
        self.op(Op::DFMA, inverse, [inverse, error, inverse]);
    }

    /// `a + b`, where either may be negated.
    fn add(&mut self, sum: Operand, a: [Operand; 2], b: [Operand; 2]) {
        self.push(Inst::new(Op::IADD3, low(sum), [a[0], b[0], ZERO]).setting(FLAG));
        self.if_flag(Inst::new(Op::IADD3_X, high(sum), [a[1], b[1], ZERO]));
    }

    /// Each of two estimates is the remainder times an inverse that is a little too small. The first
    /// leaves less than 2¹⁹ divisors, and the second less than two.
    fn divide_unsigned(&mut self) {
        const A_LITTLE: i32 = -47;
        let [n, d, q, inverse, t] = [DIVIDEND, DIVISOR, QUOTIENT, 6, 8].map(|it| self.pair(it));
        self.push(Inst::unary(Op::I2F_64_64, q, d));
        self.invert(inverse, q, 0, t);
        self.op(Op::DFMA, inverse, [negated(inverse), power_of_two(A_LITTLE), inverse]);
        self.add(d, [ZERO; 2], [negated(low(d)), negated(high(d))]);
        for (estimate, truncate) in [(q, Op::F2I_64_64), (low(t), Op::F2I_32_64)] {
            self.push(Inst::unary(Op::I2F_64_64, t, n));
            self.op(Op::DMUL, t, [t, inverse, NONE]);
            self.push(Inst::unary(truncate, estimate, t));
            self.op(Op::IMAD_WIDE, n, [low(estimate), low(d), n]);
            self.op(Op::IMAD, high(n), [low(estimate), high(d), high(n)]);
            if estimate == q {
                self.op(Op::IMAD, high(n), [high(q), low(d), high(n)]);
            }
        }
        // Adding the negated divisor carries if the remainder still holds it.
        self.push(Inst::new(Op::IADD3, low(d), [low(n), low(d), ZERO]).setting(FLAG));
        self.if_flag(Inst::new(Op::IADD3_X, high(d), [high(n), high(d), ZERO]).setting(FLAG));
        self.if_flag(Inst::new(Op::SEL, low(n), [low(d), low(n), NONE]));
        self.if_flag(Inst::new(Op::SEL, high(n), [high(d), high(n), NONE]));
        self.if_flag(Inst::new(Op::IADD3_X, low(t), [low(t), ZERO, ZERO]));
        self.add(q, [low(q), high(q)], [low(t), ZERO]);
    }

    /// Negates `number` if `sign` is all ones.
    fn apply_sign(&mut self, number: Operand, sign: Operand) {
        for word in [low(number), high(number)] {
            self.bitwise(word, [word, sign, ZERO], TRUTHS[0] ^ TRUTHS[1]);
        }
        self.add(number, [low(number), high(number)], [negated(sign); 2]);
    }

    fn divide_signed(&mut self) {
        let [n, d, q, signs] = [DIVIDEND, DIVISOR, QUOTIENT, 10].map(|it| self.pair(it));
        for (number, sign) in [(n, low(signs)), (d, high(signs))] {
            self.push(
                Inst::new(Op::SHF, sign, [ZERO, literal(31), high(number)])
                    .choosing([RIGHT, S32, HIGH]),
            );
            self.apply_sign(number, sign);
        }
        self.bitwise(high(signs), [low(signs), high(signs), ZERO], TRUTHS[0] ^ TRUTHS[1]);
        self.divide_unsigned();
        self.apply_sign(n, low(signs));
        self.apply_sign(q, high(signs));
    }

    /// Takes the sign from `x`, and the exponent unless it is zero, infinite or NaN. `exponent` gets
    /// that, with its bias.
    fn normalise(&mut self, x: Operand, exponent: Operand, spare: Operand) {
        const RAISE: i32 = 64;
        // A NaN comes out quiet, which its upper word then shows.
        self.op(Op::DADD, x, [x, ZERO, NONE]);
        self.bitwise(high(x), [high(x), literal(!SIGN_BIT), ZERO], TRUTHS[0] & TRUTHS[1]);
        self.push(Inst::new(Op::ISETP, FLAG, [high(x), literal(1 << 20), NONE]).choosing([LESS]));
        self.if_flag(Inst::new(Op::DMUL, x, [x, power_of_two(RAISE), NONE]));
        self.push(
            Inst::new(Op::SHF, exponent, [ZERO, literal(20), high(x)]).choosing([RIGHT, U32, HIGH]),
        );
        self.op(Op::VIADD, spare, [exponent, literal(u32::MAX), NONE]);
        self.if_flag(Inst::new(Op::VIADD, exponent, [exponent, literal(-RAISE as u32), NONE]));
        self.push(Inst::new(Op::ISETP, FLAG, [spare, literal(0x7fe), NONE]).choosing([LESS]));
        self.bitwise(spare, [high(x), literal(!EXPONENT), ZERO], TRUTHS[0] & TRUTHS[1]);
        self.if_flag(Inst::new(Op::VIADD, high(x), [spare, double(1.0), NONE]));
    }

    /// Divides the significands, and scales the quotient in two steps of which the first is exact.
    ///
    /// A subnormal result would so be rounded twice. There an inexact quotient is rounded up instead,
    /// and the second factor lacks its last bit, which puts the product between the same neighbours
    /// as the true one.
    fn divide_floats(&mut self) {
        /// Beyond this the result is zero or infinite anyway.
        const FARTHEST: i32 = 1100;
        let [a, b, q, inverse, t, notes] =
            [DIVIDEND, DIVISOR, QUOTIENT, 6, 8, 10].map(|it| self.pair(it));
        let (sign, power, spare) = (low(notes), high(notes), high(self.pair(RETURN_ADDRESS)));
        self.bitwise(sign, [high(a), high(b), ZERO], TRUTHS[0] ^ TRUTHS[1]);
        self.normalise(a, power, low(t));
        self.normalise(b, spare, low(t));
        self.op(Op::IADD3, power, [power, negated(spare), ZERO]);

        self.invert(inverse, b, 1, t);
        self.op(Op::DFMA, t, [negated(b), inverse, double(1.0)]);
        self.op(Op::DFMA, inverse, [inverse, t, inverse]);
        self.op(Op::DMUL, q, [a, inverse, NONE]);
        self.op(Op::DFMA, t, [negated(b), q, a]);
        self.op(Op::DFMA, q, [t, inverse, q]);
        self.op(Op::DFMA, t, [negated(b), q, a]);
        self.push(Inst::new(Op::DFMA, inverse, [t, inverse, q]).choosing([UP]));
        // An infinity or a zero makes a NaN of all that, where the first estimate gives the answer.
        self.push(Inst::unary(Op::MUFU, high(b), high(b)).choosing([RECIPROCAL_64]));
        self.push(Inst::new(Op::DSETP, FLAG, [q, q, NONE]).choosing([DIFFERENT | OR_UNORDERED]));
        self.if_flag(Inst::new(Op::DMUL, q, [a, b, NONE]));

        for (limit, is_minimum) in [(FARTHEST, TRUE), (-FARTHEST, negated(TRUE))] {
            let clamp = Inst::new(Op::VIMNMX, power, [power, literal(limit as u32), NONE]);
            self.push(clamp.choosing([SIGNED]).with_predicate(is_minimum));
        }
        self.push(
            Inst::new(Op::SHF, spare, [ZERO, literal(1), power]).choosing([RIGHT, S32, HIGH]),
        );
        self.op(Op::IADD3, power, [power, negated(spare), ZERO]);
        for (factor, exponent) in [(a, spare), (b, power)] {
            self.push(
                Inst::new(Op::LEA, high(factor), [exponent, double(1.0), NONE]).with_immediate(20),
            );
            self.push(Inst::unary(Op::MOV, low(factor), ZERO));
        }
        self.op(Op::DMUL, q, [q, a, NONE]);
        self.op(Op::DMUL, inverse, [inverse, a, NONE]);
        self.op(Op::DMUL, q, [q, b, NONE]);
        self.op(Op::DFMA, b, [negated(b), power_of_two(-53), b]);
        self.push(Inst::new(Op::DSETP, FLAG, [t, ZERO, NONE]).choosing([DIFFERENT]));
        self.if_flag(
            Inst::new(Op::DSETP, FLAG, [q, power_of_two(-1022), NONE]).choosing([AT_MOST, BOTH]),
        );
        self.if_flag(Inst::new(Op::DMUL, q, [inverse, b, NONE]));
        let [x, mask, y] = TRUTHS;
        self.bitwise(high(q), [high(q), literal(SIGN_BIT), sign], x & !mask | y & mask);
    }
}
