//! Instruction selection: SSA to machine instructions on virtual registers.
//!
//! After the uniformity analysis, a backward walk [plans](plan) which values are needed, which
//! operations fuse, and how each construct branches. One forward walk then emits the code.
//!
//! - A register is written once, but for those of phis and those that are made in several steps.
//! - Negating, inverting or taking a half costs nothing until an instruction cannot absorb it.
//! - A 16-bit float is one half of a register, whatever the other holds.
//! - A 64-bit integer may be in one register, and then its upper word is zero.
//! - Uniform registers are written only while the whole warp runs together.

mod atomics;
mod control;
mod division;
mod emit;
mod entry;
mod float;
mod integer;
mod matrix;
mod memory;
mod neighbours;
mod plan;
mod predicates;
mod remake;
mod rounded;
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
use crate::machine::Operand;
use control::Frame;
use emit::Memo;
use plan::{Facts, Plan};
use scopegen_core::arena::Arena;
use scopegen_core::ir::{Extension, Kernel};
use scopegen_core::ssa::{Function, Kind, Node, Opcode, Table, Type, Uniformity, Value, op};
use scopegen_core::{Buffer, Error, ErrorKind};

/// The extensions that have machine code. The others have only PTX.
const EXTENSIONS: [Extension; 4] =
    [Extension::AsyncCopies, Extension::TileLoads, Extension::TileStores, Extension::TileProducts];

/// A kernel before register allocation.
pub(super) struct Selection<'w> {
    pub(super) code: Code<'w>,
    /// One more than the highest virtual register.
    pub(super) registers: u32,
    /// A bit for each [`Subroutine`] that it calls.
    pub(super) called: u8,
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
    arena: &mut Arena<'w>,
) -> Result<Selection<'w>, Error> {
    let is_lacking =
        |it: &&Extension| function.extensions.contains(**it) && !EXTENSIONS.contains(it);
    let uses_clusters = || function.nodes.iter().any(|it| it.opcode() == Opcode::ClusterBarrier);
    let mut lacking = Extension::ALL.iter().filter(is_lacking);
    if let Some(extension) = lacking.find(|it| **it != Extension::Clusters || uses_clusters()) {
        return Err(ErrorKind::unsupported(extension.name(), "the back end for cubins").into());
    }
    let uniformity = Uniformity::of(function, kernel.block_size(), LANES, arena)?;
    let mut facts = Table::new(function, arena)?;
    let plan = Plan::of(function, &uniformity, &mut facts);
    let arguments = entry::argument_offsets(kernel, target, arena)?;
    let mut selector = Selector {
        function,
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
    selector.enter(arguments, kernel.cluster_size() != [1; 3]);
    selector.body();
    Code::check_len(selector.code.len)?;
    if selector.overflowed {
        return Err(Buffer::Workspace.into());
    }
    Ok(Selection { code: selector.code, registers: selector.registers, called: selector.called })
}

struct Selector<'f, 'w> {
    function: &'f Function<'f>,
    generation: &'static Generation,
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
    /// That of the node at hand.
    origin: u32,
    code: Code<'w>,
    registers: u32,
    /// How many uniform registers have been made.
    uniform_words: u32,
    called: u8,
    overflowed: bool,
}

impl Selector<'_, '_> {
    fn body(&mut self) {
        for (value, node) in self.function.iter().filter(|(_, node)| node.is_live()) {
            self.origin = node.origin;
            let result = match node.kind() {
                Kind::Leaf(_) | Kind::Tuple(_) | Kind::Schedule(_) => continue,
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
                // Warp-group products were refused.
                Kind::Read(op::Read::ReadAccumulator) => continue,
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
        self.exit(NONE);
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
            Commit => self.push(Inst::bare(Op::LDGDEPBAR)),
            Await => self.await_copies(node),
            // These belong to the extensions that were refused.
            Require | ClusterBarrier | MbarrierInit | MbarrierArrive | MbarrierWait
            | TensorLoad | TensorStore | AsyncFence | Accumulator | WriteAccumulator
            | ProductFence | GroupMma | SetRegisters => {}
        }
    }
}

/// The registers that hold a value of this type.
#[inline]
const fn width_of(ty: Type) -> u8 {
    1 + matches!(ty, Type::I64 | Type::F64) as u8
}
