//! Runs an expansion on the host, with approximations as poor as a chip's may be.

use super::super::expand;
use super::std::{vec, vec::Vec};
use crate::arena::Arena;
use crate::ir::{Elem, Op};
use crate::lower::variables::register_type;
use crate::rounding::{float_from_f64, float_to_f64};
use crate::ssa::{Emitter, Node, Opcode, Type, Value};

/// An operation expanded on arguments that the emitter does not know, or with a constant `y`.
pub(super) struct Expansion {
    nodes: Vec<Node>,
    /// How many of the nodes the expansion added.
    pub(super) added: u32,
    result: Value,
    elem: Elem,
    workspace: Vec<u64>,
}

fn with_emitter<T>(workspace: &mut [u64], build: impl FnOnce(&mut Emitter<'_>) -> T) -> T {
    let mut arena = Arena::new(bytemuck::cast_slice_mut(workspace));
    let mut e = Emitter::new(&mut arena, 127).unwrap();
    let result = build(&mut e);
    e.check().unwrap();
    result
}

fn constant(e: &mut Emitter<'_>, elem: Elem, value: f64) -> Value {
    e.constant(register_type(elem), float_from_f64(value, elem))
}

impl Expansion {
    pub(super) fn new(op: Op, fast: bool, constants: [Option<f32>; 2]) -> Self {
        Self::of(Elem::F32, op, fast, constants.map(|it| it.map(f64::from)))
    }

    pub(super) fn of(elem: Elem, op: Op, fast: bool, constants: [Option<f64>; 2]) -> Self {
        let mut workspace = vec![0; 4096];
        let (nodes, added, result) = with_emitter(&mut workspace, |e| {
            let [x, y] = [0, 1].map(|position| match constants[position as usize] {
                Some(value) => constant(e, elem, value),
                None => e.leaf(Opcode::Argument, register_type(elem), [position, 0]),
            });
            let start = e.next_value().index();
            let result = expand(e, op, x, y, fast);
            let end = e.next_value().index();
            ((0..end).map(|index| *e.node(Value(index))).collect(), end - start, result)
        });
        Self { nodes, added, result, elem, workspace }
    }

    pub(super) fn run(&mut self, arguments: [f32; 2], skew: i32) -> f32 {
        self.evaluate(arguments.map(f64::from), skew) as f32
    }

    /// Emits the nodes again on constants, which folds them. `exp2` is off by `skew` times its
    /// worst error, and the other approximations the opposite way, which is the worse for `tanh`.
    pub(super) fn evaluate(&mut self, arguments: [f64; 2], skew: i32) -> f64 {
        with_emitter(&mut self.workspace, |e| {
            let mut values = vec![Value::NONE; self.nodes.len()];
            let mut skipping = false;
            for (index, node) in self.nodes.iter().enumerate().skip(1) {
                let [a, b, c] = node.arguments.map(|argument| values[argument.index() as usize]);
                match node.opcode() {
                    Opcode::Const => {
                        values[index] = e.constant(node.ty(), node.constant().unwrap())
                    }
                    Opcode::Argument => {
                        values[index] =
                            constant(e, self.elem, arguments[node.immediates[0] as usize])
                    }
                    Opcode::End => skipping = false,
                    _ if skipping => {}
                    Opcode::If => skipping = e.bits(a) == Some(0),
                    Opcode::Phi => {}
                    Opcode::Write => values[node.arguments[0].index() as usize] = b,
                    Opcode::Read => values[index] = a,
                    Opcode::Select => values[index] = e.select(a, b, c),
                    opcode if c != Value::NONE => values[index] = e.ternary(opcode, a, b, c),
                    opcode if b != Value::NONE => values[index] = e.binary(opcode, a, b),
                    opcode @ (Opcode::RecipApprox | Opcode::Rsqrt) if node.ty() == Type::F64 => {
                        let exact = e.unary(opcode, a);
                        let exact = f64::from_bits(e.bits(exact).unwrap());
                        values[index] = constant(e, Elem::F64, skewed_double(opcode, exact, skew));
                    }
                    opcode => {
                        let exact = e.convert(opcode, node.ty(), a);
                        let skewed = skewed(opcode, float(e, a), float(e, exact), skew);
                        values[index] = skewed.map_or(exact, |skewed| e.f32(skewed));
                    }
                }
            }
            float_to_f64(e.bits(values[self.result.index() as usize]).unwrap(), self.elem)
        })
    }
}

fn float(e: &Emitter<'_>, value: Value) -> f32 {
    f32::from_bits(e.bits(value).unwrap() as u32)
}

/// The errors are those that the PTX ISA allows.
fn skewed(opcode: Opcode, argument: f32, exact: f32, skew: i32) -> Option<f32> {
    let step = |ulps: i32| {
        // Past a power of two, floats are further apart than the unit that the error is stated in.
        let reach = f64::from(ulps.abs()) * super::ulp(exact.into());
        let at = |count: i32| f32::from_bits(exact.to_bits().wrapping_add_signed(count * skew));
        let is_in_reach = |it: &f32| (f64::from(*it) - f64::from(exact)).abs() <= reach;
        Some(at(ulps)).filter(is_in_reach).unwrap_or(at(ulps - ulps.signum()))
    };
    match opcode {
        _ if !exact.is_normal() => None,
        Opcode::Exp2Approx if argument != 0.0 => Some(step(2)),
        Opcode::RecipApprox => Some(step(-1)),
        Opcode::RsqrtApprox => Some(step(2)),
        Opcode::Log2Approx => {
            let error = f64::from(exact.abs().max(1.0)) * f64::from(skew) / f64::from(1 << 22);
            let wanted = libm::log2(argument.into()) - error;
            // Rounded toward the true value, to stay within the bound.
            let rounded = wanted as f32;
            Some(match (f64::from(rounded) - wanted) * error < 0.0 {
                true if skew > 0 => rounded.next_up(),
                true => rounded.next_down(),
                false => rounded,
            })
        }
        _ => None,
    }
}

fn skewed_double(opcode: Opcode, exact: f64, skew: i32) -> f64 {
    match opcode {
        Opcode::RecipApprox if exact.is_subnormal() && skew != 0 => 0.0,
        Opcode::RecipApprox => exact * (1.0 + f64::from(skew) / f64::from(1 << 19)),
        _ => exact,
    }
}
