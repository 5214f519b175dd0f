//! Instruction selection: SSA to machine instructions on virtual registers.
//!
//! After the uniformity analysis, a backward walk [plans](values) which values are needed and until
//! when. One forward walk then emits the code.
//!
//! - An integer operation is scalar if all its operands are. Floats are always computed per lane.
//! - A predicate is a lane mask, whose bits mean nothing in inactive lanes.
//! - A 16-bit float is the low half of a register, whatever is above it.
//! - Negating, inverting or taking a high half costs nothing until an instruction cannot absorb it.
//! - Some lane is always active, but for short runs of instructions that then do nothing.

mod arithmetic;
mod control;
mod emit;
mod entry;
mod memory;
mod predicates;
mod values;
mod warp;

use super::cdna::{Wait, ordering, wave};
use super::machine::{Code, Flags, Inputs, Inst, Op, Operand};
use control::Frame;
use emit::Memo;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{Access, Function, Node, Opcode, Type, Uniformity, Value};
use scopegen_core::{AmdScheduleBarrierMask, Buffer, Error, Limit};
use values::Values;

/// A kernel before register allocation.
#[derive(Debug)]
pub(crate) struct Selection<'w> {
    pub(crate) code: Code<'w>,
    /// One more than the highest virtual register.
    pub(crate) registers: u32,
    pub(crate) inputs: Inputs,
}

/// The most workspace that the tables of [`select`] take, the code aside.
pub(crate) fn table_bound(kernel: &Kernel<'_>, nodes: usize) -> usize {
    // A construct is at least two nodes. Lowering makes two of a scope at most, and a few inside them all.
    let depth = (nodes / 2 + 1).min(2 * Limit::Depth.max() + 8);
    let nesting = depth * (size_of::<Frame>() + Values::BYTES_PER_CONSTRUCT);
    let per_node = Uniformity::BYTES_PER_NODE + Values::BYTES_PER_NODE;
    nodes.saturating_mul(per_node).saturating_add(nesting + entry::table_bound(kernel))
}

/// Selects the live nodes of `function`. The code's buffer is all that is then left of `arena`.
pub(crate) fn select<'w>(
    kernel: &Kernel<'_>,
    function: &Function<'_>,
    arena: &mut Arena<'w>,
) -> Result<Selection<'w>, Error> {
    let uniformity = Uniformity::of(function, kernel.block_size(), wave::LANES, arena)?;
    let depth = nesting_depth(function);
    let values = Values::plan(function, &uniformity, depth, arena)?;
    let arguments = entry::Arguments::of(kernel, arena)?;
    let mut selector = Selector {
        function,
        uniformity,
        values,
        frames: arena.take(depth)?,
        depth: 0,
        reachable: true,
        region: Value::NONE,
        memo: Memo::new(),
        code: Code { buffer: arena.take_rest()?, len: 0, labels: 0 },
        registers: 0,
        wide_sums: 0,
        overflowed: false,
    };
    let inputs = selector.enter(kernel.block_size(), arguments);
    selector.body();
    Code::check_len(selector.code.len)?;
    if selector.overflowed {
        return Err(Buffer::Workspace.into());
    }
    Ok(Selection { code: selector.code, registers: selector.registers, inputs })
}

/// The most constructs that are open at once, the entry included.
fn nesting_depth(function: &Function<'_>) -> usize {
    let (mut depth, mut deepest) = (1, 1);
    for node in function.nodes.iter() {
        depth += usize::from(matches!(node.opcode(), Opcode::Block | Opcode::If | Opcode::Loop));
        deepest = deepest.max(depth);
        depth -= usize::from(node.opcode() == Opcode::End);
    }
    deepest
}

struct Selector<'f, 'w> {
    function: &'f Function<'f>,
    uniformity: Uniformity<'w>,
    values: Values<'w>,
    /// The open constructs, from the entry to the one at `depth`.
    frames: &'w mut [Frame],
    depth: usize,
    /// Whether the last instruction can be followed by the next.
    reachable: bool,
    /// That of the node at hand.
    region: Value,
    memo: Memo,
    code: Code<'w>,
    registers: u32,
    /// How many sums of words have been made in pairs of registers.
    wide_sums: u32,
    overflowed: bool,
}

impl Selector<'_, '_> {
    fn body(&mut self) {
        self.begin_program();
        let mut nodes = self.function.iter().filter(|(_, node)| node.is_live());
        while let Some((value, node)) = nodes.next() {
            self.region = node.region;
            if node.opcode() == Opcode::If && self.conditional_jump(value, node, nodes.clone()) {
                nodes.nth(1);
            } else {
                self.statement(value, node);
            }
        }
        self.end_program();
    }

    #[inline]
    fn statement(&mut self, value: Value, node: &Node) {
        use Opcode::*;
        match node.opcode() {
            Entry | List | Part => {}
            Slot => self.declare_slot(value, node),
            Write => self.write_slot(value, node),
            Block | If | Loop => self.open(value, node),
            Else => self.switch_arm(value, node),
            End => self.close(),
            Break | Continue | Return => self.jump(value, node),
            Store => self.store(value, node),
            Fence => {
                let asked = Access::from_bits(node.immediates[0]).ordering;
                self.push_ordered(ordering::fence(asked.consistency, asked.scope));
            }
            Barrier => self.push_ordered(ordering::block_barrier()),
            WarpBarrier => self.push_ordered(ordering::warp_barrier()),
            ScheduleBarrier | ScheduleGroupBarrier | WaitVm | WaitLgkm | SetPriority => {
                self.direct_scheduling(node);
            }
            // A tiled matrix unit has neither.
            MatrixLoad | MatrixStore => {}
            LoadInvariant
                if !self.values.awaits_selection(value)
                    || self.load_with_neighbours(value, node) => {}
            opcode if opcode.is_leaf() => {}
            opcode => {
                self.values.note_range(value, node, self.function);
                if self.values.is_needed(value) || matches!(opcode, LoadOrdered | Atomic) {
                    let first_new = self.registers;
                    let result = self.expression(value, node);
                    self.define(value, node, result, first_new);
                }
            }
        }
    }

    #[inline]
    fn expression(&mut self, value: Value, node: &Node) -> Operand {
        use Opcode::*;
        match node.opcode() {
            Read => self.values[node.arguments[0]].operand,
            Load | LoadInvariant | LoadOrdered => self.load(value, node),
            Atomic => self.atomic(value, node),
            Vote => self.vote(node),
            Shuffle => self.shuffle(node),
            MatrixMulAdd => self.matrix_product(node),
            Select => self.select(value, node),
            _ if node.ty() == Type::Bool => self.predicate(node),
            _ => self.arithmetic(value, node),
        }
    }

    fn direct_scheduling(&mut self, node: &Node) {
        let [operand, sync_id] = node.immediates;
        let mask = AmdScheduleBarrierMask::from_bits_truncate(operand as u16 as _);
        self.push(match node.opcode() {
            Opcode::ScheduleBarrier => Inst::schedule_barrier(mask),
            Opcode::ScheduleGroupBarrier => {
                Inst::schedule_group_barrier(mask, operand >> 16, sync_id)
            }
            Opcode::WaitVm => Inst::wait(Wait::vm(operand)).with_flags(Flags::ORDERED),
            Opcode::WaitLgkm => Inst::wait(Wait::lgkm(operand)).with_flags(Flags::ORDERED),
            _ => Inst::new(Op::S_SETPRIO, [], []).with_immediate(operand as i32),
        });
    }
}

/// The registers that hold a value of this type.
#[inline]
const fn width_of(ty: Type) -> u8 {
    match ty {
        Type::Bool => wave::MASK_WIDTH,
        Type::I64 | Type::F64 => 2,
        _ => 1,
    }
}
