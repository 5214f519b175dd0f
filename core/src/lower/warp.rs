//! Warp operations, as votes and 32-bit shuffles among the active lanes.

use super::Lowerer;
use super::arithmetic::{Arithmetic, trailing_zeros};
use super::indices::resize;
use super::packing::as_word;
use crate::ir::{Builtin, Elem, Op, Operation};
use crate::ssa::{Emitter, Opcode, ShuffleMode, Type, Value};

/// Cut to the width of a lane mask wherever it is used.
pub(super) const FULL_WARP: u64 = u64::MAX;

impl Lowerer<'_, '_> {
    pub(super) fn full_warp(&mut self) -> Value {
        self.e.constant(
            if self.capabilities.warp_size == 64 { Type::I64 } else { Type::I32 },
            FULL_WARP,
        )
    }

    /// The lanes that the thread's warp starts with: all, except in a block's partial last warp.
    pub(super) fn launched_lanes(&mut self) -> Value {
        let threads = self.block_size.into_iter().fold(1, u32::wrapping_mul);
        let warp_size = self.capabilities.warp_size;
        let (full, remainder) = (self.full_warp(), threads % warp_size);
        let partial = self.e.like(full, (1 << remainder) - 1);
        if remainder == 0 {
            return full;
        }
        let position = self.builtin(Builtin::ThreadPos);
        let is_in_full_warp =
            self.e.with_constant(Opcode::LtU, position, (threads - remainder).into());
        self.e.select(is_in_full_warp, full, partial)
    }

    pub(super) fn warp(&mut self, operation: &Operation) {
        let (op, active) = (operation.op(), self.active);
        let (operand, elem) =
            (self.view(operation.operand(0)), self.item(operation.operand(0)).elem());
        let source = match op {
            Op::Shuffle | Op::ShuffleXor => {
                let lane = self.scalar(operation.operand(1));
                resize(&mut self.e, lane, Type::I32)
            }
            Op::ShuffleUp | Op::ShuffleDown => self.small_index(operation.operand(1)),
            _ => Value::NONE,
        };
        for (at, place) in self.result_range(operation).enumerate() {
            let component = operand.at(self.components, at);
            self.components[place] = match op {
                Op::WarpElect => {
                    let (own, lowest) =
                        (self.builtin(Builtin::LanePos), trailing_zeros(&mut self.e, active));
                    self.e.eq(own, lowest)
                }
                Op::Ballot => {
                    let votes = self.vote(component, active);
                    match self.e.ty(votes) {
                        Type::I64 => votes,
                        _ => self.e.convert(Opcode::WidenU, Type::I64, votes),
                    }
                }
                Op::Shuffle => shuffle(&mut self.e, ShuffleMode::Index, component, source, active),
                Op::ShuffleXor => shuffle(&mut self.e, ShuffleMode::Xor, component, source, active),
                Op::ShuffleUp | Op::ShuffleDown => {
                    // The hardware would wrap a distance of a warp or more.
                    let (is_near, zero) = (
                        self.e.with_constant(
                            Opcode::LtU,
                            source,
                            self.capabilities.warp_size.into(),
                        ),
                        self.e.i32(0),
                    );
                    let distance = self.e.select(is_near, source, zero);
                    let mode =
                        if op == Op::ShuffleUp { ShuffleMode::Up } else { ShuffleMode::Down };
                    shuffle(&mut self.e, mode, component, distance, active)
                }
                Op::WarpInclusiveSum
                | Op::WarpExclusiveSum
                | Op::WarpInclusiveProd
                | Op::WarpExclusiveProd
                | Op::WarpInclusiveMin
                | Op::WarpInclusiveMax => self.scan(op, elem, component),
                _ if elem == Elem::Bool => self.reduce_flags(op, component),
                _ => {
                    Reduction::new(self.arithmetic, op, elem, active).apply(&mut self.e, component)
                }
            };
        }
    }

    fn reduce_flags(&mut self, op: Op, flag: Value) -> Value {
        let votes = self.vote(flag, self.active);
        match op {
            Op::WarpAll | Op::WarpAnd => self.e.eq(votes, self.active),
            Op::WarpAny | Op::WarpOr => self.e.with_constant(Opcode::Ne, votes, 0),
            _ => {
                let count = self.e.convert(Opcode::CountOnes, Type::I32, votes);
                let parity = self.e.with_constant(Opcode::And, count, 1);
                self.e.with_constant(Opcode::Ne, parity, 0)
            }
        }
    }
}

/// The operation with which a reduction or a scan combines two lanes.
pub(super) const fn combining(op: Op) -> Option<Op> {
    Some(match op {
        Op::WarpSum | Op::WarpInclusiveSum | Op::WarpExclusiveSum => Op::Add,
        Op::WarpProd | Op::WarpInclusiveProd | Op::WarpExclusiveProd => Op::Mul,
        Op::WarpMin | Op::WarpInclusiveMin => Op::Min,
        Op::WarpMax | Op::WarpInclusiveMax => Op::Max,
        Op::WarpAnd => Op::And,
        Op::WarpOr => Op::Or,
        Op::WarpXor => Op::Xor,
        _ => return None,
    })
}

pub(super) struct Reduction {
    arithmetic: Arithmetic,
    op: Op,
    elem: Elem,
    active: Value,
}

impl Reduction {
    pub(super) fn new(arithmetic: Arithmetic, op: Op, elem: Elem, active: Value) -> Self {
        // Fused with a lane's own product, a step would round differently in each lane.
        Self {
            arithmetic: arithmetic.unfused(),
            op: combining(op).unwrap_or(Op::Xor),
            elem,
            active,
        }
    }

    fn apply(&self, e: &mut Emitter<'_>, value: Value) -> Value {
        self.by_fullness(
            e,
            value,
            |e| self.butterfly(e, value),
            |e| self.lane_by_lane(e, value, None),
        )
    }

    /// What `full` makes of `value` in a warp with all its lanes, and `partial` in one without.
    pub(super) fn by_fullness(
        &self,
        e: &mut Emitter<'_>,
        value: Value,
        full: impl FnOnce(&mut Emitter<'_>) -> Value,
        partial: impl FnOnce(&mut Emitter<'_>) -> Value,
    ) -> Value {
        let is_full = e.with_constant(Opcode::Eq, self.active, FULL_WARP);
        let is_partial = e.not(is_full);
        let result = e.replace_if(is_full, [value], |e| [full(e)]);
        e.replace_if(is_partial, result, |e| [partial(e)])[0]
    }

    pub(super) fn combine(&self, e: &mut Emitter<'_>, a: Value, b: Value) -> Value {
        self.arithmetic.apply(e, self.op, self.elem, [a, b, Value::NONE])
    }

    fn butterfly(&self, e: &mut Emitter<'_>, value: Value) -> Value {
        (0..e.ty(self.active).bits().ilog2()).rev().fold(value, |value, step| {
            let (distance, everyone) = (e.i32(1 << step), e.like(self.active, FULL_WARP));
            let partner = shuffle(e, ShuffleMode::Xor, value, distance, everyone);
            self.combine(e, value, partner)
        })
    }

    /// With lanes missing a butterfly has gaps, so every lane visits each active one in turn. It leaves out those
    /// after `last`, if that is given.
    pub(super) fn lane_by_lane(
        &self,
        e: &mut Emitter<'_>,
        value: Value,
        last: Option<Value>,
    ) -> Value {
        let take_lowest = |e: &mut Emitter<'_>, remaining| {
            let lane = trailing_zeros(e, remaining);
            let below = e.with_constant(Opcode::Sub, remaining, 1);
            (
                lane,
                [shuffle(e, ShuffleMode::Index, value, lane, self.active), e.and(remaining, below)],
            )
        };
        let (_, mut state) = take_lowest(e, self.active);
        e.repeat_while(
            &mut state,
            |e, state| e.with_constant(Opcode::Ne, state[1], 0),
            |e, state| {
                let (lane, [next, remaining]) = take_lowest(e, state[1]);
                let mut combined = self.combine(e, state[0], next);
                if let Some(last) = last {
                    let counts = e.le_u(lane, last);
                    combined = e.select(counts, combined, state[0]);
                }
                state.copy_from_slice(&[combined, remaining]);
            },
        );
        state[0]
    }
}

/// Shuffles a value of any type.
pub(super) fn shuffle(
    e: &mut Emitter<'_>,
    mode: ShuffleMode,
    value: Value,
    source: Value,
    active: Value,
) -> Value {
    let shuffle_word = |e: &mut Emitter<'_>, word| {
        e.push(Opcode::Shuffle, e.ty(word), [word, source, active], [mode.value().into(), 0])
    };
    let ty = e.ty(value);
    if ty.bits() == 64 {
        let bits = e.bitcast(Type::I64, value);
        let [low, high] = [0, 32].map(|position| {
            let lowered = e.with_constant(Opcode::ShrU, bits, position);
            let word = e.convert(Opcode::Narrow, Type::I32, lowered);
            let moved = shuffle_word(e, word);
            let widened = e.convert(Opcode::WidenU, Type::I64, moved);
            e.with_constant(Opcode::Shl, widened, position)
        });
        let bits = e.or(low, high);
        return e.bitcast(ty, bits);
    }
    let word = as_word(e, value);
    let moved = shuffle_word(e, word);
    match ty {
        Type::Bool => e.with_constant(Opcode::Ne, moved, 0),
        Type::F16 | Type::BF16 => e.half(ty, moved, 0),
        _ => moved,
    }
}
