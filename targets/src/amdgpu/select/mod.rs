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
use super::machine::{Code, Flags, Inputs, Inst, Op};
use crate::lines::NO_ORIGIN;
use control::Frame;
use emit::Memo;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{
    Access, Class, Function, Kind, Node, Opcode, Type, Uniformity, Value, op,
};
use scopegen_core::{AmdScheduleBarrierMask, Buffer, Error, ErrorKind, Limit, by_opcode};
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
    // The entry has a frame too.
    let depth = uniformity.deepest_nesting() + 1;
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
        origin: NO_ORIGIN,
        memo: Memo::new(),
        code: Code { buffer: arena.take_rest()?, len: 0, labels: 0 },
        registers: 0,
        wide_sums: 0,
        overflowed: false,
        has_refused: false,
    };
    let inputs = selector.enter(kernel.block_size(), arguments);
    selector.body();
    if selector.has_refused {
        return Err(
            ErrorKind::Invalid("lowering gave an operation that AMD chips do not have").into()
        );
    }
    Code::check_len(selector.code.len)?;
    if selector.overflowed {
        return Err(Buffer::Workspace.into());
    }
    Ok(Selection { code: selector.code, registers: selector.registers, inputs })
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
    /// Those of the node at hand.
    region: Value,
    origin: u32,
    memo: Memo,
    code: Code<'w>,
    registers: u32,
    /// How many sums of words have been made in pairs of registers.
    wide_sums: u32,
    overflowed: bool,
    has_refused: bool,
}

impl Selector<'_, '_> {
    fn body(&mut self) {
        self.begin_program();
        let is_statement = |node: &Node| {
            node.is_live()
                & by_opcode!(node, |opcode| -> bool {
                    !matches!(opcode.class(), Class::Leaf | Class::Tuple)
                })
        };
        let mut nodes = self.function.iter().filter(|(_, node)| is_statement(node));
        while let Some((value, node)) = nodes.next() {
            (self.region, self.origin) = (node.region, node.origin);
            if node.is(Opcode::If) && node.region == Value::NONE {
                self.load_ahead(value);
            }
            if node.is(Opcode::If) && self.conditional_jump(value, node, nodes.clone()) {
                nodes.nth(1);
            } else {
                self.statement(value, node);
            }
        }
        self.end_program();
    }

    #[inline]
    fn statement(&mut self, value: Value, node: &Node) {
        use op::{Collective, Ordering, Phi, Read, Region};
        let first_new = self.registers;
        let result = match node.kind() {
            Kind::Leaf(_) | Kind::Tuple(_) | Kind::Region(Region::Entry) => return,
            Kind::Region(Region::Block | Region::If | Region::Loop) => {
                return self.open(value, node);
            }
            Kind::Region(Region::Else) => return self.switch_arm(value, node),
            Kind::Region(Region::End) => return self.close(),
            Kind::Jump(_) => return self.jump(value, node),
            Kind::Phi(Phi::Phi) => return self.declare_phi(value, node),
            Kind::Phi(Phi::Write) => return self.write_phi(value, node),
            Kind::Write(op::Write::Store) | Kind::Ordering(Ordering::StoreOrdered) => {
                return self.store(value, node);
            }
            Kind::Schedule(op) => return self.direct_scheduling(op, node),
            Kind::Ordering(Ordering::Fence) => {
                let asked = Access::from_bits(node.immediates[0]).ordering;
                return self.push_ordered(ordering::fence(asked.consistency, asked.scope));
            }
            Kind::Ordering(Ordering::Barrier) => {
                return self.push_ordered(ordering::block_barrier());
            }
            Kind::Ordering(Ordering::WarpBarrier) => {
                return self.push_ordered(ordering::warp_barrier());
            }
            Kind::Ordering(Ordering::LoadOrdered) => self.load(value, node),
            Kind::Ordering(Ordering::Atomic) => self.atomic(value, node),
            Kind::Read(Read::Load) | Kind::InvariantRead(op::InvariantRead::LoadInvariant) => {
                return self.plain_load(value, node);
            }
            Kind::Integer(op) => {
                // One that is absorbed has a range too.
                self.values.note_integer_range(op, value, node, self.function);
                if !self.values.is_needed(value) {
                    return;
                }
                self.integer(op, value, node)
            }
            // Lowering makes none of these for a chip with no extensions and a tiled matrix unit.
            Kind::Read(Read::MatrixLoad | Read::LoadTiles | Read::ReadAccumulator)
            | Kind::Collective(Collective::Mma)
            | Kind::Ordering(
                Ordering::Require
                | Ordering::BarrierArrive
                | Ordering::BarrierWait
                | Ordering::MatrixStore
                | Ordering::CopyAsync
                | Ordering::Commit
                | Ordering::Await
                | Ordering::StoreTiles
                | Ordering::ClusterBarrier
                | Ordering::MbarrierInit
                | Ordering::MbarrierArrive
                | Ordering::MbarrierWait
                | Ordering::TensorLoad
                | Ordering::TensorStore
                | Ordering::AsyncFence
                | Ordering::Accumulator
                | Ordering::WriteAccumulator
                | Ordering::ProductFence
                | Ordering::GroupMma
                | Ordering::SetRegisters,
            ) => return self.refuse(),
            _ if !self.values.is_needed(value) => return,
            Kind::Phi(Phi::Read) => self.values[node.arguments[0]].operand,
            Kind::Collective(Collective::Vote) => self.vote(node),
            Kind::Collective(Collective::Shuffle) => self.shuffle(node),
            Kind::Collective(Collective::MatrixMulAdd) => self.matrix_product(node),
            Kind::Comparison(op) => self.comparison(op, node),
            Kind::Choice(op::Choice::Select) => {
                self.values.note_chosen_range(value, node);
                self.select(value, node)
            }
            Kind::Division(op) => {
                self.values.note_divided_range(op, value, node);
                self.divide(op, node)
            }
            Kind::Conversion(op) => {
                self.values.note_half_range(value, node);
                self.convert(op, node)
            }
            Kind::Float(op) if node.ty() == Type::F16 => {
                self.values.note_half_range(value, node);
                self.half_float(op, node)
            }
            Kind::Float(op) => self.float(op, node),
            Kind::Pair(op) => self.packed(op, node),
        };
        self.define(value, node, result, first_new);
    }

    /// Notes a node that has no instructions here, so that no code comes of the kernel.
    #[cold]
    fn refuse(&mut self) {
        self.has_refused = true;
    }

    fn direct_scheduling(&mut self, op: op::Schedule, node: &Node) {
        use op::Schedule::*;
        let [operand, sync_id] = node.immediates;
        let mask = AmdScheduleBarrierMask::from_bits_truncate(operand as u16 as _);
        self.push(match op {
            ScheduleBarrier => Inst::schedule_barrier(mask),
            ScheduleGroupBarrier => Inst::schedule_group_barrier(mask, operand >> 16, sync_id),
            WaitVm => Inst::wait(Wait::vm(operand)).with_flags(Flags::ORDERED),
            WaitLgkm => Inst::wait(Wait::lgkm(operand)).with_flags(Flags::ORDERED),
            SetPriority => Inst::new(Op::S_SETPRIO, [], []).with_immediate(operand as i32),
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
