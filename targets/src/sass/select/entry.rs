//! The values that are known on entry. They are all read there, into uniform registers if they can be.

use super::plan::Marks;
use super::values::words_of;
use super::{Selector, width_of};
use crate::Target;
use crate::machine::Operand;
use crate::sass::frame::STACK_ALIGNMENT;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{Kind, Node, Special, Value, Width, op};

/// Where each argument is in the constant bank.
pub(super) fn argument_offsets<'w>(
    kernel: &Kernel<'_>,
    target: Target,
    arena: &mut Arena<'w>,
) -> Result<&'w [u32], Error> {
    let (offsets, mut count) = (arena.take_rest()?, 0);
    for argument in kernel.arguments() {
        let offset = offsets.get_mut(count).ok_or(scopegen_core::Buffer::Workspace)?;
        (*offset, count) = (u32::from(target.0.arguments_start) + argument.offset, count + 1);
    }
    Ok(arena.shrink(offsets, count))
}

/// The size of an access to so much of `width` registers.
pub(super) const fn size(part: Width, width: u8) -> u8 {
    match part {
        Width::Full => words(width),
        Width::U8 => BYTE,
        Width::S8 => SIGNED_BYTE,
        Width::U16 => SHORT,
        Width::S16 => SIGNED_SHORT,
    }
}

impl Selector<'_, '_> {
    pub(super) fn enter(&mut self, kernel: &Kernel<'_>, target: Target, arguments: &[u32]) {
        self.control(Value::NONE, &self.function[Value::NONE]);
        let descriptor = Inst::new(Op::ULDC, DESCRIPTOR, [NONE; 3]).choosing([TWO_WORDS]);
        self.push(descriptor.with_immediate(self.generation.descriptor));
        if self.plan.needs_lane {
            self.lane = self.special(LANE, false);
        }
        let (mut next, mut rank, mut stack_top) = (self.plan.first_leaf, NONE, NONE);
        while next != Value::NONE {
            let (leaf, node) = (next, &self.function[next]);
            next = Value::NONE.offset(self.facts[leaf].operand.value);
            let [number, part] = node.immediates;
            let Kind::Leaf(op) = node.kind() else { continue };
            self.facts[leaf].operand = match op {
                op::Leaf::Special => self.position(node),
                op::Leaf::Argument | op::Leaf::Pointer => {
                    let (part, width) = (Width::from_value(part as u8), width_of(node.ty()));
                    let is_uniform = !self.facts[leaf].marks.contains(Marks::IS_ADDRESS);
                    let size = size(part.unwrap_or(Width::Full), width);
                    self.constant(arguments[number as usize], size, width, is_uniform)
                }
                op::Leaf::SharedAddress if self.is_clustered => {
                    if rank.is_none() {
                        rank = self.special(RANK_IN_CLUSTER, true);
                    }
                    self.scaled_sum(rank, 24, literal(self.generation.shared_start + number))
                }
                op::Leaf::SharedAddress => literal(self.generation.shared_start + number),
                op::Leaf::PrivateAddress => {
                    if stack_top.is_none() {
                        stack_top = self.constant(self.generation.stack_top, ONE_WORD, 1, true);
                    }
                    let depth = self.function.private_bytes.next_multiple_of(STACK_ALIGNMENT);
                    self.add(stack_top, literal(number.wrapping_sub(depth)))
                }
                // The counting table is never read: what a matrix load would find there is computed.
                op::Leaf::CountingTable => NONE,
                op::Leaf::TensorMap => self.tensor_map(kernel, target, number),
                // Constants go into their readers.
                op::Leaf::Const => NONE,
            };
        }
    }

    /// The address of the argument that holds the map with this number.
    #[cold]
    fn tensor_map(&mut self, kernel: &Kernel<'_>, target: Target, number: u32) -> Operand {
        let arguments = kernel.arguments_at(target.0.arguments_start);
        let mut maps = arguments.filter(|it| it.kind.tensor_map().is_some());
        let offset = maps.nth(number as usize).map_or(0, |it| it.offset);
        let start = self.constant(self.generation.arguments, TWO_WORDS, 2, false);
        let address = self.add_wide(words_of(start), [literal(offset), ZERO]);
        let Some(uniform) = self.fresh_uniform(2) else { return address };
        self.push(Inst::new(Op::UNDEFINED, uniform, [NONE; 3]));
        self.stage(uniform, &words_of(address), NONE);
        uniform
    }

    fn position(&mut self, node: &Node) -> Operand {
        let special = node.immediates[0];
        let axis = |first: Special| special.checked_sub(first.value().into()).filter(|it| *it < 3);
        match [Special::ThreadX, Special::BlockX, Special::GridX].map(axis) {
            [Some(axis), ..] => self.special(THREAD + axis, false),
            [_, Some(axis), _] => self.special(BLOCK + axis, true),
            [.., Some(axis)] => {
                self.constant(self.generation.grid_size + 4 * axis, ONE_WORD, 1, true)
            }
            _ if self.lane.is_none() => self.special(LANE, false),
            _ => self.lane,
        }
    }

    /// One of `ops`, of which the second gives uniform registers.
    fn read_on_entry(&mut self, inst: Inst, ops: [Op; 2], width: u8, is_uniform: bool) -> Operand {
        let uniform = if is_uniform { self.fresh_uniform(width) } else { None };
        let result = uniform.unwrap_or_else(|| self.fresh(GENERAL, width));
        self.push(Inst { op: ops[usize::from(uniform.is_some())], defs: [result, NONE], ..inst });
        result
    }

    fn special(&mut self, register: u32, is_uniform: bool) -> Operand {
        let inst = Inst::bare(Op::S2R).with_immediate(register);
        self.read_on_entry(inst, [Op::S2R, Op::S2UR], 1, is_uniform)
    }

    fn constant(&mut self, offset: u32, size: u8, width: u8, is_uniform: bool) -> Operand {
        let inst = Inst::bare(Op::LDC).choosing([size]).with_immediate(offset);
        self.read_on_entry(inst, [Op::LDC, Op::ULDC], width, is_uniform)
    }
}
