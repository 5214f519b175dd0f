//! Warp operations. The lanes of the step are the active ones.

use super::{Executor, Step};
use crate::interpreter::lanes::Lanes;
use crate::interpreter::scalar;
use crate::interpreter::value::{Origin, Poison, Value};
use scopegen::ir::{Elem, Op};

impl Executor<'_, '_> {
    pub(super) fn warp_operation(&mut self, step: Step<'_>, op: Op, elem: Elem) {
        let [operand, selector, ..] = step.instruction.operands;
        // A copy, since the result may be the operand.
        let mut values: [Value; Lanes::MAX] = [Ok(0); _];
        for lane in step.lanes {
            values[lane as usize] = self.read(operand, lane);
        }
        let mut active = step.lanes.into_iter().map(|lane| (lane, values[lane as usize]));
        let combine =
            |a: Value, b: Value| Ok(scalar::evaluate(scalar::combiner(op), elem, [a?, b?, 0]));
        let common = match op {
            Op::WarpElect => {
                return self.map(step, |_, lane| Ok((lane == step.lanes.lowest()).into()));
            }
            Op::Shuffle | Op::ShuffleXor | Op::ShuffleUp | Op::ShuffleDown => {
                return self.map(step, |it, lane| {
                    let source = it.source_lane(op, lane, it.read(selector, lane)?);
                    if step.lanes.contains(source) {
                        return values[source as usize];
                    }
                    Err(Poison { origin: Origin::InactiveLane, pc: step.pc, index: source.into() })
                });
            }
            Op::WarpInclusiveSum
            | Op::WarpInclusiveProd
            | Op::WarpInclusiveMin
            | Op::WarpInclusiveMax
            | Op::WarpExclusiveSum
            | Op::WarpExclusiveProd => {
                let is_exclusive = matches!(op, Op::WarpExclusiveSum | Op::WarpExclusiveProd);
                let identity =
                    Ok(scalar::cast(Elem::U32, elem, (op == Op::WarpExclusiveProd).into()));
                let mut below = None;
                for (lane, value) in active {
                    let with_own = below.map_or(value, |below| combine(below, value));
                    self.write(
                        step,
                        lane,
                        if is_exclusive { below.unwrap_or(identity) } else { with_own },
                    );
                    below = Some(with_own);
                }
                return;
            }
            Op::Ballot => active.try_fold(0, |mask, (lane, value)| Ok(mask | value? << lane)),
            _ => active.map(|(_, value)| value).reduce(combine).expect("a cohort has a lane"),
        };
        self.map(step, |_, _| common);
    }

    /// The bits of a negative `selector` are a distance past every warp.
    fn source_lane(&self, shuffle: Op, lane: u32, selector: u64) -> u32 {
        let (size, lane) = (u64::from(self.machine.geometry.warp_size), u64::from(lane));
        let source = match shuffle {
            Op::ShuffleXor => (lane ^ selector) % size,
            Op::ShuffleUp => lane.checked_sub(selector).unwrap_or(lane),
            Op::ShuffleDown => lane.checked_add(selector).filter(|&it| it < size).unwrap_or(lane),
            _ => selector % size,
        };
        source as u32
    }
}
