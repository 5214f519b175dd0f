//! Finds loops that were written for one size of grid.
//!
//! Threads often start at their position and step by the number of them all. If that step does not
//! come from the grid's size, then any other grid repeats work or leaves some out.

use super::Subject;
use rustc_hash::FxHashSet;
use scopegen::ir::Builtin::{self, *};
use scopegen::ir::{Op, Operation, Variable};

const POSITIONS: [Builtin; 8] = [
    BlockPos,
    BlockPosX,
    BlockPosY,
    BlockPosZ,
    AbsolutePos,
    AbsolutePosX,
    AbsolutePosY,
    AbsolutePosZ,
];
const SIZES: [Builtin; 4] = [GridSize, GridSizeX, GridSizeY, GridSizeZ];

/// The built-ins, and every local that is computed from them. What is loaded is not.
fn computed_from(subject: &Subject<'_>, builtins: &[Builtin]) -> FxHashSet<Variable> {
    let mut found: FxHashSet<_> = builtins.iter().map(|it| (*it).into()).collect();
    // The second walk follows what comes round a loop.
    for operation in subject.code.iter().chain(&subject.code).filter(|it| it.op() != Op::Load) {
        if operation.operands().any(|it| found.contains(&it)) {
            found.extend(operation.result());
        }
    }
    found
}

/// Whether a counter starts at a block's position, and takes steps that ignore the grid toward an end
/// that all blocks share.
pub(super) fn assumes_a_grid(subject: &Subject<'_>) -> bool {
    let [placed, sized] = [&POSITIONS[..], &SIZES].map(|it| computed_from(subject, it));
    let is_fixed = |it: Variable| !placed.contains(&it) && !sized.contains(&it);
    let has = |operation: &Operation, wanted| operation.operands().any(|it| it == wanted);
    subject.code.iter().enumerate().any(|(at, operation)| {
        match (operation.op(), &Vec::from_iter(operation.operands())[..]) {
            (Op::For, &[start, end, step]) => {
                placed.contains(&start) && is_fixed(end) && is_fixed(step)
            }
            (Op::Loop, _) => {
                let body = &subject.code[at + 1..subject.closers[at]];
                let is_used_with_fixed =
                    |counter, user: &Operation| has(user, counter) && user.operands().any(is_fixed);
                let steps = body.iter().filter(|it| it.op() == Op::Add);
                let mut counters = steps.filter_map(|step| {
                    step.result().filter(|it| placed.contains(it) && is_used_with_fixed(*it, step))
                });
                let tests =
                    body.iter().filter(|it| matches!(it.op(), Op::Lt | Op::Le | Op::Gt | Op::Ge));
                counters.any(|counter| tests.clone().any(|test| is_used_with_fixed(counter, test)))
            }
            _ => false,
        }
    })
}
