//! The constants that mislead ptxas: a 1 that caps a float, and the step of a counter that may wrap.

use crate::ptx::Printer;
use crate::ptx::registers::Class;
use scopegen_core::ssa::{Function, Node, Opcode, Type, Value};

/// Looking at no more writes of a counter's phi keeps the time linear.
const MOST_WRITES: usize = 64;

/// Hands `disguise` each constant that has to be disguised for the sake of `node`. Says whether it has
/// found them all; if not, [`any_step`] finds the rest.
#[inline]
pub(super) fn misleading_constants(
    function: &Function<'_>,
    node: &Node,
    mut disguise: impl FnMut(Value),
) -> bool {
    let [a, b, c] = node.arguments;
    let pair = if node.is(Opcode::Select) { [b, c] } else { [a, b] };
    let mut is_complete = true;
    for [first, second] in [pair, [pair[1], pair[0]]] {
        match node.opcode() {
            Opcode::FMin | Opcode::Select
                if is_one(&function[first]) && !function[second].is(Opcode::Const) =>
            {
                disguise(first)
            }
            opcode @ (Opcode::LtU | Opcode::LeU | Opcode::LtS | Opcode::LeS) => {
                let (bound, is_signed) =
                    (function[second].constant(), matches!(opcode, Opcode::LtS | Opcode::LeS));
                let mut writes = later_writes(function, first);
                for step in
                    writes.by_ref().take(MOST_WRITES).filter_map(|it| any_step(function, it))
                {
                    if may_wrap(&function[step], bound, is_signed) {
                        disguise(step);
                    }
                }
                is_complete &= writes.next().is_none();
            }
            _ => {}
        }
    }
    is_complete
}

fn is_one(node: &Node) -> bool {
    match node.ty() {
        Type::F32 => node.constant() == Some(1_f32.to_bits().into()),
        Type::F64 => node.constant() == Some(1_f64.to_bits()),
        _ => false,
    }
}

/// Whether a counter with this constant `step` may wrap before a comparison with `bound` ends its loop.
fn may_wrap(step: &Node, bound: Option<u64>, is_signed: bool) -> bool {
    /// Unrolling multiplies a step, and beyond this that may overflow.
    const LARGE: u64 = 1 << 24;
    let unused = 64 - step.ty().bits();
    let step = (step.constant().unwrap_or(0) << unused) as i64;
    let size = (step >> unused).unsigned_abs();
    // With the sign bit flipped, signed numbers are in the order of unsigned ones.
    let is_near_the_end = |bound: u64| {
        ((bound << unused) ^ (u64::from(is_signed) << 63)).checked_add_signed(step).is_none()
    };
    let may_pass_zero = !is_signed && step < 0 && bound != Some(0);
    size >= LARGE || may_pass_zero || size > 1 && bound.is_some_and(is_near_the_end)
}

/// If `counter` is read from a phi, or is a sum with what is: the phi's writes after that read, last first.
#[inline]
fn later_writes<'a>(function: &'a Function<'_>, counter: Value) -> impl Iterator<Item = &'a Node> {
    let read =
        if function[counter].is(Opcode::Add) { function[counter].arguments[0] } else { counter };
    let last =
        function[read].is(Opcode::Read).then(|| function[function[read].arguments[0]].arguments[0]);
    let writes = core::iter::successors(last, |it| Some(function[*it].arguments[2]));
    writes.take_while(move |write| *write > read).map(|write| &function[write])
}

/// The constant that `node` adds, if it writes such a sum to a phi.
pub(super) fn any_step(function: &Function<'_>, node: &Node) -> Option<Value> {
    let sum = Some(&function[node.arguments[1]])
        .filter(|it| node.is(Opcode::Write) && it.is(Opcode::Add))?;
    Some(sum.arguments[1]).filter(|it| function[*it].is(Opcode::Const))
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
