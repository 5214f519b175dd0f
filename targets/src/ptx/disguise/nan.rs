//! Comparisons that ptxas would decide as if a value could not be NaN.

use crate::ptx::Printer;
use crate::ptx::private::is_private;
use scopegen_core::ssa::{Function, Node, Opcode, Type, Value};

/// Whether ptxas may decide a comparison of the two from the range of one. The other need not be a
/// constant for us: unrolling a loop, say, can make it one for ptxas.
#[inline]
pub(in crate::ptx) fn may_forget_nan(function: &Function<'_>, a: Value, b: Value) -> bool {
    let may_lie_outside_range = |bound: Value, value: Value| {
        let (bound, node) = (function[bound].constant(), &function[value]);
        let is_positive = bound.is_some_and(|bits| f32::from_bits(bits as u32) > 0.0);
        match node.opcode() {
            Opcode::FAbs if is_positive => may_have_range(function, node.arguments[0]),
            _ => may_have_range(function, value),
        }
    };
    function[a].ty() == Type::F32 && (may_lie_outside_range(a, b) || may_lie_outside_range(b, a))
}

/// These have a range, or pass one on. Arithmetic and memory do neither.
fn may_have_range(function: &Function<'_>, value: Value) -> bool {
    use Opcode::*;
    let node = &function[value];
    let node = if node.opcode() == Part { &function[node.arguments[0]] } else { node };
    match node.opcode() {
        FAbs | Exp2Approx | RsqrtApprox | SinApprox | CosApprox => true,
        FNeg | FMin | FMax | Select | Read | Bitcast => true,
        Load => is_private(node),
        _ => false,
    }
}

impl Printer<'_, '_> {
    /// An f32 `<` or `≤`, which stays false of NaN whatever ptxas makes of the comparison itself.
    pub(in crate::ptx) fn compare_numbers(&mut self, value: Value, node: &Node) {
        let ([a, b, _], is_strict) = (node.arguments, node.opcode() == Opcode::FLt);
        self.out.text("\tsetp.num.f32 ");
        self.operand(value).then(a).then(b).end();
        self.out.text(if is_strict { "\tsetp.lt.and.f32 " } else { "\tsetp.le.and.f32 " });
        self.operand(value).then(a).then(b).then(value).end();
    }
}
