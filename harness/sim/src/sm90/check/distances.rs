//! The least distances between two uses of a register, as sums of stall counts.
//!
//! NVIDIA publishes none for this chip. Each is the least that ptxas leaves between two such
//! instructions, which the example `distances` measures. Instructions share a row or a column only
//! where ptxas is seen to treat them alike.

use super::pending::Use;
use crate::sm90::inst::Unit::{self, *};
use crate::sm90::inst::{File, Port, Touch};

/// From setting a scoreboard to waiting for it. Any sooner, the wait may not see it.
pub(super) const SET_TO_WAIT: u8 = 2;

/// The cycles from `earlier`, which takes a fixed time, to `later`. One or both write.
pub(super) fn least(earlier: Use, later: Use) -> u8 {
    let table = match (earlier.touch.register.file(), earlier.is_write(), later.is_write()) {
        (File::Vector, true, _) if later.unit == GroupProduct => product_register,
        (File::Vector, true, false) => register_read,
        (File::Vector, true, true) => register_rewritten,
        (File::Vector, false, _) => source_overwritten,
        (File::Predicate, true, false) => predicate_read,
        (File::Predicate, true, true) => predicate_rewritten,
        (File::Uniform, true, false) => uniform_read,
        (File::Uniform, true, true) => uniform_rewritten,
        (File::Uniform, false, _) => uniform_source_overwritten,
        (File::UniformPredicate, true, false) => uniform_predicate_read,
        (File::UniformPredicate, true, true) => uniform_predicate_rewritten,
        (File::Predicate | File::UniformPredicate, false, _) => return 1,
    };
    table(earlier, later)
}

/// No distance from this use is longer.
pub(super) fn longest(of: Use) -> u8 {
    match (of.touch.register.file(), of.is_write(), of.unit) {
        (File::Vector, true, Tensor) => 24,
        (File::Vector, true, Double | HalfOnTensor) => 11,
        (File::Vector, true, _) | (File::Vector, false, Tensor) => 7,
        (_, true, _) => 14,
        (File::Vector | File::Uniform, false, _) => 3,
        (_, false, _) => 1,
    }
}

/// The same in a kernel with group products.
pub(super) fn longest_before_product(of: Use) -> u8 {
    longest(of).max(if of.is_write() { SUMS_TO_PRODUCT } else { 0 })
}

const SUMS_TO_PRODUCT: u8 = 12;

fn product_register(writer: Use, product: Use) -> u8 {
    match (writer.unit, product.touch.port) {
        (Tensor, _) => 24,
        (_, Port::A) => 10,
        _ => SUMS_TO_PRODUCT,
    }
}

fn register_read(writer: Use, reader: Use) -> u8 {
    let column = match (reader.unit, reader.touch.port, reader.touch.is_high) {
        (Alu | Vote, ..) => 0,
        (Fma, ..) | (Wide, Port::C, false) => 1,
        (Wide, Port::C, true) => 3,
        (Wide, ..) => 2,
        (Half, ..) => 4,
        (HalfCompare, ..) => 5,
        (Widen, ..) => 10,
        (Double | HalfOnTensor, ..) => 6,
        (Tensor, ..) => 7,
        (Slow | SlowDouble | Match | Reduce | Constant | Branch | ToUniform | Mbarrier, ..) => 8,
        _ => 9,
    };
    #[rustfmt::skip]
    let row = match writer.unit {
        // To                           ALU FMA  wide    halves   f64 HMMA MUFU memory HADD2.F32
        //                                      AB  CH  sum compare
        Alu | Vote =>                  [ 4,  5,  5,  3,  5,  5,    6,  7,   4,   5,    5],
        Fma =>                         [ 5,  4,  4,  2,  5,  5,    6,  7,   4,   5,    5],
        Wide if writer.touch.is_high => [5,  4,  6,  4,  5,  5,    6,  7,   4,   5,    5],
        Wide =>                        [ 3,  4,  4,  4,  5,  5,    6,  7,   4,   5,    5],
        Half =>                        [ 5,  5,  5,  3,  4,  5,    6,  7,   4,   5,    5],
        Widen =>                       [ 5,  5,  5,  3,  5,  5,    6,  7,   4,   5,    5],
        HalfCompare =>                 [ 5,  5,  5,  3,  5,  4,    6,  7,   4,   5,    5],
        Double | HalfOnTensor =>       [10, 10, 10,  8, 10, 10,    8, 11,   6,   7,   10],
        Tensor =>                      [24, 24, 24, 24, 24, 24,   24, 24,  22,  23,   24],
        _ =>                           [ 6,  6,  6,  6,  6,  6,    7,  7,   6,   5,    6],
    };
    row[column]
}

/// The first write could land last, or a guarded second one could pass on what was there before it.
fn register_rewritten(first: Use, second: Use) -> u8 {
    let is_wide_low = second.unit == Wide && !second.touch.is_high;
    match (first.unit, second.unit) {
        (Tensor, _) if second.unit.needs_scoreboard() => 23,
        (Tensor, Alu | Fma) => 20,
        (Tensor, _) => 24,
        (Double | HalfOnTensor, _) if second.unit.needs_scoreboard() => 10,
        (Double | HalfOnTensor, Alu | Fma | Vote) => 6,
        (Double | HalfOnTensor, Tensor) => 11,
        (Double | HalfOnTensor, _) => 8,
        (Fma, Tensor) => 6,
        (_, Tensor) => 7,
        _ if second.unit.needs_scoreboard() => 6,
        (Alu, Double) => 1,
        (Fma, Double) => 3,
        (_, Double) => 4,
        (Clear, _) if is_wide_low => 6,
        (Clear, _) => 2,
        (Alu, Wide) if !first.is_guarded && !second.is_guarded => 1,
        (Fma, _) if is_wide_low => 2,
        _ if is_wide_low => 3,
        (_, Wide) => 2,
        (Wide, _) if first.touch.is_high => 4,
        _ => 1,
    }
}

fn source_overwritten(reader: Use, writer: Use) -> u8 {
    match (reader.unit, writer.unit) {
        (Tensor, Tensor) => 6,
        (Tensor | Double, _) if writer.unit.needs_scoreboard() => 1,
        (Tensor, _) => 7,
        _ if writer.unit == Tensor || writer.unit.needs_scoreboard() => 2,
        _ => 1,
    }
}

fn predicate_read(writer: Use, reader: Use) -> u8 {
    let is_operand = reader.touch.port != Port::Guard;
    match (writer.unit, reader.unit) {
        (Alu | Vote, Alu) | (Wide, Fma | Wide) if is_operand => 4,
        (Alu | Vote | Wide | HalfCompare, Alu | Fma | Wide) if is_operand => 5,
        (HalfCompare, HalfCompare) if is_operand => 5,
        (Double, Alu | Fma | Wide | Double) if is_operand => 6,
        (ToUniform, Alu) if is_operand => 8,
        (Double, _) => 14,
        _ => 13,
    }
}

fn predicate_rewritten(first: Use, second: Use) -> u8 {
    match (first.unit, second.unit) {
        (ToUniform, Alu) => 8,
        (ToUniform, _) => 13,
        _ if second.unit.needs_scoreboard() => 12,
        (HalfCompare, HalfCompare) => 5,
        (Double, HalfCompare) => 11,
        (_, HalfCompare) => 10,
        (Double, Double) | (Alu, ToUniform) => 2,
        (Double, _) | (_, ToUniform) => 6,
        (_, Double) => 7,
        _ => 2,
    }
}

fn uniform_read(writer: Use, reader: Use) -> u8 {
    match (writer.unit, reader.unit) {
        (ToUniform, _) => 13,
        (Uniform, Uniform) => 4,
        (Uniform, Alu | Fma | Wide | Half | Widen | HalfCompare) => 6,
        (Uniform, UniformMove) => 7,
        (Uniform, Branch | MbarrierInit) => 12,
        (Uniform, _) => 9,
        (_, Branch | MbarrierInit) | (UniformLoad, GroupProduct) => 3,
        _ => 2,
    }
}

fn uniform_rewritten(first: Use, second: Use) -> u8 {
    match (first.unit, second.unit) {
        (ToUniform, ToUniform) => 2,
        (ToUniform, UniformVote) => 11,
        (ToUniform, _) => 13,
        (Uniform, Uniform) => 2,
        (Uniform, Reduce | UniformSpecial) => 11,
        (Uniform, _) => 7,
        (_, Reduce | UniformSpecial) => 4,
        _ => 1,
    }
}

fn uniform_source_overwritten(reader: Use, writer: Use) -> u8 {
    match (reader.unit, writer.unit) {
        (Uniform, UniformLoad | UniformMove | UniformVote) => 3,
        _ => 1,
    }
}

fn uniform_predicate_read(writer: Use, reader: Use) -> u8 {
    match (writer.unit, reader.touch.port, reader.unit) {
        (Uniform, Port::Guard, _) | (Uniform, _, GroupProduct) => 11,
        (Uniform, _, Uniform) => 4,
        (Uniform, ..) => 6,
        (_, Port::Guard, _) | (.., GroupProduct) => 5,
        _ => 1,
    }
}

fn uniform_predicate_rewritten(first: Use, second: Use) -> u8 {
    match (first.unit, second.unit) {
        (UniformVote, Uniform) => 1,
        (UniformVote, UniformVote) => 3,
        (_, UniformVote) => 7,
        (Uniform, Uniform) => 2,
        _ => 4,
    }
}

/// Whether only a scoreboard tells when this is over. Predicates are read at once, and so are uniform
/// registers by all but the uniform instructions on memory.
pub(super) fn needs_scoreboard(of: Use) -> bool {
    let late_file =
        if matches!(of.unit, MbarrierInit | TensorCopy) { File::Uniform } else { File::Vector };
    of.unit.needs_scoreboard() && (of.is_write() || of.touch.register.file() == late_file)
}

/// Whether `earlier`, which needs a scoreboard, is sure to end before the same part of a later
/// instruction does. Each unit reads its sources in order, and stores do so with shared memory. Results
/// come in order too, but for those of global memory.
pub(super) fn ends_before(earlier: Use, later: Unit) -> bool {
    match (earlier.unit, later) {
        (Global | GlobalWrite, _) if earlier.is_write() => false,
        (Shared | GlobalWrite, Shared | GlobalWrite | Fence) | (Global, Fence)
            if !earlier.is_write() =>
        {
            true
        }
        (earlier, later) => earlier == later,
    }
}

/// Names what `least` goes by.
pub(super) fn kind(earlier: Use, later: Use) -> String {
    let part = |of: Use| match (of.unit, of.touch) {
        (_, Touch { port: Port::Guard, .. }) => "guard".into(),
        (Wide, Touch { port, is_high, .. }) => format!("Wide.{port:?}.{}", u8::from(is_high)),
        (unit, _) => format!("{unit:?}"),
    };
    let verb = |of: Use| if of.is_write() { "write" } else { "read" };
    let file = earlier.touch.register.file();
    format!("{}-{} {file:?} {} {}", verb(earlier), verb(later), part(earlier), part(later))
}
