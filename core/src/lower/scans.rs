//! Scans over the active lanes of a warp.

use super::Lowerer;
use super::variables::register_type;
use super::warp::{FULL_WARP, Reduction, shuffle};
use crate::ir::{Builtin, Constant, Elem, Op};
use crate::ssa::{Emitter, Opcode, ShuffleMode, Type, Value};

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn scan(&mut self, op: Op, elem: Elem, value: Value) -> Value {
        let (lane, active) = (self.builtin(Builtin::LanePos), self.active);
        let reduction = Reduction::new(self.arithmetic, op, elem, active);
        // Each step doubles the lanes that a lane has combined.
        let doubling = |e: &mut Emitter<'_>| {
            (0..e.ty(active).bits().ilog2()).fold(value, |own, step| {
                let (distance, everyone) = (e.i32(1 << step), e.like(active, FULL_WARP));
                let earlier = shuffle(e, ShuffleMode::Up, own, distance, everyone);
                let (has_earlier, combined) =
                    (e.le_u(distance, lane), reduction.combine(e, earlier, own));
                e.select(has_earlier, combined, own)
            })
        };
        let e = &mut self.e;
        let inclusive = reduction
            .by_fullness(e, value, doubling, |e| reduction.lane_by_lane(e, value, Some(lane)));
        match op {
            Op::WarpExclusiveSum if elem.is_integer() => {
                self.arithmetic.apply(e, Op::Sub, elem, [inclusive, value, Value::NONE])
            }
            Op::WarpExclusiveSum | Op::WarpExclusiveProd => {
                let identity = Constant::converted(elem, u8::from(op == Op::WarpExclusiveProd));
                let identity = e.constant(register_type(elem), identity.bits());
                from_previous_lane(e, inclusive, identity, lane, active)
            }
            _ => inclusive,
        }
    }
}

/// The `value` of the nearest active lane below, or `otherwise` in the lowest.
fn from_previous_lane(
    e: &mut Emitter<'_>,
    value: Value,
    otherwise: Value,
    lane: Value,
    active: Value,
) -> Value {
    let (has_previous, previous) = if e.bits(active) == Some(e.ty(active).ones()) {
        let one = e.i32(1);
        (e.with_constant(Opcode::Ne, lane, 0), shuffle(e, ShuffleMode::Up, value, one, active))
    } else {
        let everyone = e.like(active, FULL_WARP);
        let from_own = e.binary(Opcode::Shl, everyone, lane);
        let below = e.not(from_own);
        let earlier = e.and(active, below);
        let has_previous = e.with_constant(Opcode::Ne, earlier, 0);
        let (top, above) =
            (e.i32(e.ty(active).bits() - 1), e.convert(Opcode::LeadingZeros, Type::I32, earlier));
        let highest = e.sub(top, above);
        let source = e.select(has_previous, highest, lane);
        (has_previous, shuffle(e, ShuffleMode::Index, value, source, active))
    };
    e.select(has_previous, previous, otherwise)
}
