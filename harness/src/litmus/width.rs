//! The format's numbers have 64 bits. GPU code mostly has 32, so that is tested where it will do.

use super::program::{Instruction, Program, Value};
use scopegen::ir::{Elem, Op};

/// `i32` if the constants are small and no value can outgrow it in `most_spins` passes over the code.
pub(super) fn elem(program: &Program, most_spins: u32) -> Elem {
    let registers = program.threads.iter().flat_map(|thread| &thread.registers);
    let initial = program.locations.iter().chain(registers).map(|cell| cell.initial);
    let written = program.instructions().flat_map(Instruction::operands).filter_map(constant);
    if !initial.chain(written).all(|it| i16::try_from(it).is_ok()) {
        return Elem::I64;
    }
    // Whatever order they come in, no value exceeds that from all the steps and then all the doublings.
    let (mut sum, mut doublings) = (-f64::from(i16::MIN), 0.0);
    for thread in &program.threads {
        for (position, instruction) in thread.code.iter().enumerate() {
            let times = if thread.repeats(position) { f64::from(most_spins) } else { 1.0 };
            match growth(instruction) {
                Growth::By(step) => sum += times * step.unsigned_abs() as f64,
                Growth::Doubling => doublings += times,
                Growth::Unbounded => return Elem::I64,
            }
        }
    }
    if sum * f64::exp2(doublings) <= f64::from(i32::MAX) { Elem::I32 } else { Elem::I64 }
}

/// The most that an instruction does to the largest magnitude in the test.
enum Growth {
    By(i64),
    Doubling,
    Unbounded,
}

fn growth(instruction: &Instruction) -> Growth {
    let (Instruction::Compute { op, operands, .. } | Instruction::Access { op, operands, .. }) =
        instruction
    else {
        return Growth::By(0);
    };
    match (op, operands.iter().find_map(constant)) {
        (Op::Copy | Op::Load | Op::Store | Op::AtomicSwap | Op::AtomicCas | Op::Div, _) => {
            Growth::By(0)
        }
        (Op::Mul, _) => Growth::Unbounded,
        // A bitwise operation with a constant moves a value no further than a sum does.
        (_, Some(step)) => Growth::By(step),
        (_, None) => Growth::Doubling,
    }
}

const fn constant(value: &Value) -> Option<i64> {
    if let Value::Constant(constant) = value { Some(*constant) } else { None }
}
