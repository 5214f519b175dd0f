//! How many cycles must lie between two instructions. Nothing in the chip checks them.
//!
//! No distance here is shorter than those that ptxas leaves.

use super::isa::{GENERAL, Inst, Op, PREDICATE, UNIFORM, Unit};
use crate::machine::Class;
use bytemuck::{Pod, Zeroable};
use scopegen_core::table;

/// The longest of the distances, after which every result of a fixed latency is there.
pub(super) const MATRIX: u32 = 24;
/// Between setting a scoreboard and waiting on it.
pub(super) const SCOREBOARD: u8 = 2;
pub(super) const BEFORE_CACHE_CONTROL: u8 = 4;

/// From writing a general register to reading it, or to writing it with a fixed latency.
const fn general(writer: Unit, user: Unit) -> u32 {
    use Unit::*;
    match (writer, user) {
        (Matrix, _) => MATRIX,
        (Double, Double) => 8,
        (Double, Matrix) => 11,
        (Double, _) => 10,
        (Clearer, _) | (_, Matrix) => 7,
        (_, Double) | (WideMultiplier, WideMultiplier) => 6,
        (Logic, Logic) | (Multiplier, Multiplier | WideMultiplier) | (Half, Half) => 4,
        _ => 5,
    }
}

/// From writing a general register to writing it with a latency that varies, which could land first.
const OVERTAKING: u32 = 6;

/// From writing a predicate to using it. All but plain logic read one early, as every guard is read.
const fn predicate(writer: Unit, user: Unit) -> u32 {
    match (writer, matches!(user, Unit::Logic)) {
        (Unit::Double, false) => 14,
        (_, false) => 13,
        (Unit::Double, true) => 6,
        (_, true) => 4,
    }
}

/// From writing a uniform register to reading or writing it.
const fn uniform(writer: Unit, user: Unit) -> u32 {
    use Unit::*;
    match (writer, user) {
        (Crossing, _) => 13,
        (UniformLoad, Logic | Multiplier | WideMultiplier | Uniform) => 2,
        (UniformLoad, _) | (_, Uniform) => 4,
        (_, Logic | Multiplier | WideMultiplier) => 6,
        (_, UniformLoad) => 7,
        _ => 13,
    }
}

/// For how long after it issues an instruction of a fixed latency goes on reading its sources.
#[inline(always)]
pub(super) const fn reading(reader: Unit) -> u32 {
    if matches!(reader, Unit::Matrix) { 6 } else { 0 }
}

/// From the end of that to overwriting one of them.
const fn overwrite(writer: Unit) -> u8 {
    match writer {
        Unit::UniformLoad => 3,
        Unit::Matrix => 2,
        _ if writer.is_variable() => 2,
        _ => 1,
    }
}

/// The least stall of `earlier` if `later` follows it, though they share no register.
#[inline]
pub(super) fn spacing(earlier: &Inst, later: &Inst) -> u8 {
    match (earlier.op, later.op) {
        (_, Op::CCTL) => BEFORE_CACHE_CONTROL,
        (_, Op::BSYNC | Op::CALL | Op::RET) if earlier.row().unit.is_variable() => 2,
        _ => 0,
    }
}

/// From `inst` to the next instruction of its unit.
#[inline(always)]
pub(super) fn occupancy(inst: &Inst) -> u32 {
    match inst.row().unit {
        Unit::Matrix => 6,
        Unit::Double => 2,
        _ if inst.op == Op::BSSY => 4,
        _ => 0,
    }
}

/// A write of a fixed latency: the class of its register and its unit, as a column of [`Distances`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Write(u8);

const UNITS: usize = Unit::ALL.len().next_power_of_two();
const WRITES: usize = Class::MOST * UNITS;

impl Write {
    #[inline(always)]
    pub(super) const fn new(class: Class, unit: Unit) -> Self {
        Self(class.0 * UNITS as u8 + unit as u8)
    }

    /// The distance after which any instruction may use what it writes.
    #[inline(always)]
    pub(super) fn settled(self) -> u32 {
        static SETTLED: [u8; WRITES] = table!(|write| {
            let (mut longest, mut user) = (0, 0);
            while user < Unit::ALL.len() {
                let distance = DISTANCES[user].to_rewrite[write];
                (longest, user) = (if distance > longest { distance } else { longest }, user + 1);
            }
            longest
        });
        SETTLED[usize::from(self.0) % WRITES].into()
    }
}

/// Those to an instruction of one unit.
#[derive(Clone, Copy)]
pub(super) struct Distances {
    to_read: [u8; WRITES],
    to_rewrite: [u8; WRITES],
    to_overwrite: u8,
}

static DISTANCES: [Distances; Unit::ALL.len()] = table!(|user| Distances::new(Unit::ALL[user]));

impl Distances {
    const fn new(user: Unit) -> Self {
        const fn unit(column: usize) -> Unit {
            Unit::ALL[column % UNITS % Unit::ALL.len()]
        }
        let to_read: [u8; WRITES] = table!(|write| match Class((write / UNITS) as u8) {
            GENERAL => general(unit(write), user),
            UNIFORM => uniform(unit(write), user),
            _ => predicate(unit(write), user),
        } as u8);
        let least = if user.is_variable() { OVERTAKING as u8 } else { 0 };
        let to_rewrite =
            table!(|write| if to_read[write] < least { least } else { to_read[write] });
        Self { to_read, to_rewrite, to_overwrite: overwrite(user) }
    }

    #[inline(always)]
    pub(super) fn to(user: Unit) -> &'static Self {
        &DISTANCES[user as usize]
    }

    #[inline(always)]
    pub(super) fn read_after(&self, write: Write) -> u32 {
        self.to_read[usize::from(write.0) % WRITES].into()
    }

    #[inline(always)]
    pub(super) fn write_after(&self, write: Write) -> u32 {
        self.to_rewrite[usize::from(write.0) % WRITES].into()
    }

    #[inline(always)]
    pub(super) fn write_after_read(&self) -> u32 {
        self.to_overwrite.into()
    }
}

/// The distance after which any instruction may use the results of `inst`.
#[inline(always)]
pub(super) fn settled(inst: &Inst) -> u32 {
    let results = inst.defs.iter().filter(|it| it.is_register());
    results.fold(1, |longest, it| longest.max(Write::new(it.class(), inst.row().unit).settled()))
}

/// What the scheduler takes to be the latency, in instructions.
#[inline(always)]
pub(super) fn expected(inst: &Inst) -> u16 {
    /// By whether the result is a predicate.
    static LATENCIES: [[u16; 2]; Unit::ALL.len()] = table!(|unit| match Unit::ALL[unit] {
        Unit::Logic | Unit::Vote => [4, 8],
        Unit::Branch => [1; 2],
        Unit::UniformLoad => [2; 2],
        Unit::Pseudo | Unit::Multiplier | Unit::Half | Unit::Uniform => [4; 2],
        Unit::WideMultiplier | Unit::Widener | Unit::Clearer => [5; 2],
        Unit::Double | Unit::Crossing => [8; 2],
        Unit::Matrix => [12; 2],
        Unit::Slow => [16; 2],
        Unit::Shared => [24; 2],
        // With less, a use of what is loaded would fill a short stall while the load is far from done.
        Unit::Global => [1000; 2],
    });
    let is_free = (inst.op == Op::COPY) & (inst.defs[0].kind == inst.uses[0].kind)
        | (inst.op == Op::UNDEFINED);
    LATENCIES[inst.row().unit as usize][usize::from(inst.defs[0].is_in(PREDICATE))]
        * u16::from(!is_free)
}
