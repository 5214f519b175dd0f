//! The constants that mislead ptxas: a 1 that caps a float, and the step of a counter that may wrap.

use crate::ptx::Printer;
use crate::ptx::registers::Class;
use scopegen_core::ssa::{Function, Node, Opcode, Type, Value};

/// The constant that has to be disguised for the sake of `node`, if any.
#[inline]
pub(super) fn misleading_constant(function: &Function<'_>, node: &Node) -> Option<Value> {
    let [a, b, c] = node.arguments;
    let either = |test: &dyn Fn(Value, Value) -> bool, x, y| {
        test(x, y).then_some(x).or_else(|| test(y, x).then_some(y))
    };
    let caps_at_one = |one, other| is_one(&function[one]) && function[other].constant().is_none();
    let wrapping = |is_signed| {
        wrapping_step(function, [a, b], is_signed)
            .or_else(|| wrapping_step(function, [b, a], is_signed))
    };
    match node.opcode() {
        Opcode::FMin => either(&caps_at_one, a, b),
        Opcode::Select => either(&caps_at_one, b, c),
        Opcode::LtU | Opcode::LeU => wrapping(false),
        Opcode::LtS | Opcode::LeS => wrapping(true),
        _ => None,
    }
}

fn is_one(node: &Node) -> bool {
    match node.ty() {
        Type::F32 => node.constant() == Some(1_f32.to_bits().into()),
        Type::F64 => node.constant() == Some(1_f64.to_bits()),
        _ => false,
    }
}

/// The constant step of `counter`, if it may wrap before the comparison with `bound` ends its loop.
fn wrapping_step(
    function: &Function<'_>,
    [counter, bound]: [Value; 2],
    is_signed: bool,
) -> Option<Value> {
    /// Unrolling multiplies a step, and beyond this that may overflow.
    const LARGE: u64 = 1 << 24;
    let constant = step_of(function, counter)?;
    let unused = 64 - function[constant].ty().bits();
    let step = (function[constant].constant()? << unused) as i64;
    let (size, bound) = ((step >> unused).unsigned_abs(), function[bound].constant());
    // With the sign bit flipped, signed numbers are in the order of unsigned ones.
    let is_near_the_end = |bound: u64| {
        ((bound << unused) ^ (u64::from(is_signed) << 63)).checked_add_signed(step).is_none()
    };
    let may_pass_zero = !is_signed && step < 0 && bound != Some(0);
    (size >= LARGE || may_pass_zero || size > 1 && bound.is_some_and(is_near_the_end))
        .then_some(constant)
}

/// What each trip adds, if `counter` is a loop's variable or a constant away from one.
fn step_of(function: &Function<'_>, counter: Value) -> Option<Value> {
    const MOST_WRITES: usize = 64;
    let as_kind = |value: Value, opcode| Some(&function[value]).filter(|it| it.opcode() == opcode);
    let variable = as_kind(counter, Opcode::Add).map_or(counter, |sum| sum.arguments[0]);
    let slot = as_kind(variable, Opcode::Read)?.arguments[0];
    // A resident's slot is written after its loop too.
    let writes = core::iter::successors(Some(function[slot].arguments[0]), |it| {
        Some(function[*it].arguments[2])
    });
    let later = writes.take(MOST_WRITES).take_while(|write| *write > variable);
    let mut sums = later.filter_map(|write| as_kind(function[write].arguments[1], Opcode::Add));
    let last = sums.next()?;
    let is_own = |sum: &&Node| sum.arguments[0] == variable;
    Some(Some(last).filter(is_own).or_else(|| sums.find(is_own)).unwrap_or(last).arguments[1])
}

impl Printer<'_, '_> {
    /// Goes on from the `mov` of a constant. Its zero is uniform, so that a loop with this step stays so.
    pub(in crate::ptx) fn disguise(&mut self, constant: Value) {
        let ty = self.function[constant].ty();
        let class = Class::of(ty).type_name();
        self.out.text(";\n\t{ .reg ").padded(class).text("%zero; cvt.u").decimal(ty.bits());
        self.out.text(".u32 %zero, %nctaid.y; shr").padded(class).text("%zero, %zero, 16; xor");
        self.out.padded(class);
        self.operand(constant).then(constant).out.text(", %zero; }\n");
    }
}
