//! Instruction selection: SSA to machine instructions on virtual registers.
//!
//! After the uniformity analysis, a backward walk [plans](plan) which values are needed, which
//! operations fuse, and how each construct branches. One forward walk then emits the code.
//!
//! - A register is written once, but for those of phis and those that are made in several steps.
//! - Negating, inverting or taking a half costs nothing until an instruction cannot absorb it.
//! - A 16-bit float is one half of a register, whatever the other holds.
//! - A 64-bit integer may be in one register, and then its upper word is zero.
//! - Uniform registers are written only while the whole warp runs together, but for the [`STAGE`].

mod atomics;
mod control;
mod division;
mod emit;
mod entry;
mod float;
mod groups;
mod integer;
mod matrix;
mod mbarriers;
mod memory;
mod neighbours;
mod plan;
mod predicates;
mod remake;
mod rounded;
mod staging;
mod tensors;
mod values;
mod warp;
mod wide;

use super::Code;
use super::generation::{Generation, LANES};
use super::isa::*;
use super::subroutines::Subroutine;
use crate::Target;
use crate::compile::Effort;
use crate::lines::NO_ORIGIN;
use crate::machine::{Label, Operand, pipes};
use control::Frame;
use emit::Memo;
use groups::Products;
use plan::{Facts, Plan};
use scopegen_core::arena::Arena;
use scopegen_core::ir::{Extension, Kernel};
use scopegen_core::ssa::{Function, Kind, Node, Opcode, Queue, Table, Type, Uniformity, Value, op};
use scopegen_core::{AmdScheduleBarrierMask, Buffer, Error};

/// A kernel before register allocation.
pub(super) struct Selection<'w> {
    pub(super) code: Code<'w>,
    /// One more than the highest virtual register.
    pub(super) registers: u32,
    /// A bit for each [`Subroutine`] that it calls.
    pub(super) called: u8,
    /// How many may be allocated.
    pub(super) uniform_registers: u32,
    /// Whether it has any [mark](Inst::is_mark).
    pub(super) has_marks: bool,
    /// Of tiles or fragments.
    pub(super) has_products: bool,
}

/// The most workspace that the tables of [`select`] take, the code aside.
pub(super) fn table_bound(kernel: &Kernel<'_>, nodes: usize) -> usize {
    // A construct is at least two nodes.
    let per_node = Uniformity::BYTES_PER_NODE + size_of::<Facts>() + size_of::<Frame>() / 2;
    let fixed = size_of::<Frame>() + kernel.arguments().count() * size_of::<u32>();
    nodes.saturating_mul(per_node).saturating_add(fixed)
}

/// Selects the live nodes of `function`. The code's buffer is all that is then left of `arena`.
#[inline(never)]
pub(super) fn select<'w>(
    kernel: &Kernel<'_>,
    function: &Function<'_>,
    target: Target,
    effort: Effort,
    reallocates: bool,
    arena: &mut Arena<'w>,
) -> Result<Selection<'w>, Error> {
    let uniformity = Uniformity::of(function, kernel.block_size(), LANES, arena)?;
    let mut facts = Table::new(function, arena)?;
    let plan = Plan::of(function, &uniformity, &mut facts);
    let arguments = entry::argument_offsets(kernel, target, arena)?;
    let is_staged = [
        Extension::Mbarriers,
        Extension::TensorCopies,
        Extension::GroupProducts,
        Extension::RegisterReallocation,
    ]
    .into_iter()
    .any(|it| function.extensions.contains(it));
    let mut selector = Selector {
        function,
        is_clustered: kernel.cluster_size() != [1; 3],
        reallocates,
        uniform_registers: if is_staged { STAGE.value } else { DESCRIPTOR.value },
        products: Products::new(),
        trap: None,
        has_marks: false,
        has_products: false,
        generation: Generation::of(target),
        is_brief: effort == Effort::Plain,
        facts,
        frames: arena.take(plan.depth as usize + 1)?,
        plan,
        depth: 0,
        apart: 0,
        barriers: 0,
        guard: NONE,
        gathered: None,
        lane: NONE,
        is_half_pipe_busy: false,
        memo: Memo::new(),
        origin: NO_ORIGIN,
        code: Code { buffer: arena.take_rest()?, len: 0, labels: Subroutine::ALL.len() as u32 },
        registers: 0,
        uniform_words: 0,
        called: 0,
        overflowed: false,
    };
    selector.enter(kernel, target, arguments);
    selector.body();
    Code::check_len(selector.code.len)?;
    if selector.overflowed {
        return Err(Buffer::Workspace.into());
    }
    let Selector { code, registers, called, uniform_registers, has_marks, has_products, .. } =
        selector;
    Ok(Selection { code, registers, called, uniform_registers, has_marks, has_products })
}

struct Selector<'f, 'w> {
    function: &'f Function<'f>,
    generation: &'static Generation,
    is_clustered: bool,
    reallocates: bool,
    /// Whether the code must keep within the size bound, which counts on the shortest sequences.
    is_brief: bool,
    facts: Table<'w, Facts>,
    plan: Plan,
    /// The open constructs, from the entry to the one at `depth`.
    frames: &'w mut [Frame],
    depth: usize,
    /// How many of them may split the warp, and the convergence barriers that they take.
    apart: u32,
    barriers: u32,
    /// The condition of the arm at hand, if it is run under a guard in place of a branch.
    guard: Operand,
    /// The mask of the lanes that have been gathered since the last branch or label. `ZERO` stands for all.
    gathered: Option<Operand>,
    lane: Operand,
    /// Whether the last arithmetic on a pair of f16 went to the first of the two pipes for it.
    is_half_pipe_busy: bool,
    memo: Memo,
    products: Products,
    /// Where lanes go that end the launch with a fault.
    trap: Option<Label>,
    /// That of the node at hand.
    origin: u32,
    code: Code<'w>,
    registers: u32,
    /// How many uniform registers have been made, and may be allocated.
    uniform_words: u32,
    uniform_registers: u32,
    called: u8,
    has_marks: bool,
    has_products: bool,
    overflowed: bool,
}

impl Selector<'_, '_> {
    fn body(&mut self) {
        for (value, node) in self.function.iter().filter(|(_, node)| node.is_live()) {
            self.origin = node.origin;
            let result = match node.kind() {
                Kind::Leaf(_) | Kind::Tuple(_) => continue,
                Kind::Schedule(op) => {
                    self.direct_scheduler(op, node);
                    continue;
                }
                Kind::Region(_) | Kind::Jump(_) => {
                    self.control(value, node);
                    continue;
                }
                Kind::Write(op::Write::Store) => {
                    self.store(value, node);
                    continue;
                }
                Kind::Ordering(op) => {
                    self.ordering(op, value, node);
                    continue;
                }
                Kind::Phi(op) => {
                    self.phi(op, value, node);
                    continue;
                }
                _ if !self.facts[value].is_needed() => continue,
                Kind::Read(op::Read::Load)
                | Kind::InvariantRead(op::InvariantRead::LoadInvariant) => self.load(value, node),
                Kind::Read(op::Read::MatrixLoad) => self.load_fragment(value, node),
                Kind::Read(op::Read::LoadTiles) => self.load_tiles(node),
                Kind::Read(op::Read::ReadAccumulator) => self.read_accumulator(node),
                Kind::Collective(op::Collective::Vote) => self.vote(node),
                Kind::Collective(op::Collective::Shuffle) => self.shuffle(node),
                Kind::Collective(op::Collective::Mma) => self.multiply_tiles(node),
                Kind::Collective(op::Collective::MatrixMulAdd) => {
                    self.multiply_fragments(value, node)
                }
                Kind::Comparison(_) => self.test_of(value, node),
                Kind::Integer(_) if node.ty() == Type::Bool => {
                    self.logic_of_predicates(value, node)
                }
                Kind::Integer(op)
                    if node.ty() == Type::I64
                        || self.function[node.arguments[0]].ty() == Type::I64 =>
                {
                    self.wide(op, value, node)
                }
                Kind::Integer(op) => self.integer(op, value, node),
                Kind::Division(op) => self.divide(op, node),
                Kind::Choice(op::Choice::Select) => self.choice(value, node),
                Kind::Conversion(op) => self.conversion(op, value, node),
                Kind::Float(op) => self.float(op, node),
                Kind::Pair(op) => self.paired(op, node),
            };
            self.define(value, node, result);
        }
        self.end_products();
        self.exit(NONE);
        self.place_trap();
    }

    fn ordering(&mut self, op: op::Ordering, value: Value, node: &Node) {
        use op::Ordering::*;
        match op {
            LoadOrdered | Atomic => self.ordered(value, node),
            StoreOrdered => self.store(value, node),
            Fence => self.fence(node),
            Barrier | BarrierArrive | BarrierWait | WarpBarrier => self.barrier(node),
            MatrixStore => self.store_fragment(value, node),
            StoreTiles => self.store_tiles(node),
            CopyAsync => self.start_copy(node),
            Commit | Await => self.queue(node),
            Require => self.require(node),
            ClusterBarrier => self.cluster_barrier(),
            MbarrierInit => self.initialise_mbarrier(node),
            MbarrierArrive => self.arrive(node),
            MbarrierWait => self.await_phase(node),
            TensorLoad | TensorStore => self.copy_tensor(node),
            AsyncFence => self.async_fence(node.immediates[0] == 1),
            Accumulator => self.declare_accumulator(value, node),
            WriteAccumulator => self.write_accumulator(node),
            ProductFence => self.products.end_run(),
            GroupMma => self.start_product(value, node),
            SetRegisters => self.reallocate(node),
        }
    }

    fn direct_scheduler(&mut self, op: op::Schedule, node: &Node) {
        use op::Schedule::*;
        let [operand, sequence] = node.immediates;
        let inst = match op {
            ScheduleBarrier => Inst::bare(Op::SCHEDULE_BARRIER),
            ScheduleGroupBarrier => Inst::new(
                Op::SCHEDULE_GROUP,
                NONE,
                [literal(operand >> 16), literal(sequence), NONE],
            ),
            // Scoreboards do the waiting, and warps have no priorities.
            WaitVm | WaitLgkm | SetPriority => return,
        };
        let mask = AmdScheduleBarrierMask::from_bits_truncate(operand & 0xffff);
        self.mark(inst.with_immediate(pipes(mask.expanded()).into()));
    }

    fn queue(&mut self, node: &Node) {
        let ([queue, groups_left], is_wait) = (node.immediates, node.is(Opcode::Await));
        match (Queue::from_value(queue as u8), is_wait) {
            (Some(Queue::Products), false) => self.commit_products(),
            (Some(Queue::Products), true) => self.await_products(groups_left),
            (Some(Queue::Stores), false) => self.push(Inst::bare(Op::UTMACMDFLUSH)),
            (Some(Queue::Stores), true) => {
                self.await_copies(groups_left);
                self.push(Inst::bare(Op::CCTL));
            }
            (Some(Queue::Copies) | None, false) => self.push(Inst::bare(Op::LDGDEPBAR)),
            (Some(Queue::Copies) | None, true) => self.await_copies(groups_left),
        }
    }
}

/// The registers that hold a value of this type.
#[inline]
const fn width_of(ty: Type) -> u8 {
    1 + matches!(ty, Type::I64 | Type::F64) as u8
}
