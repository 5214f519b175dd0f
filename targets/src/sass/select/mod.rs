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
mod plan;
mod predicates;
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
use crate::machine::Operand;
use control::Frame;
use emit::Memo;
use plan::{Facts, Plan};
use scopegen_core::arena::Arena;
use scopegen_core::ir::{Extension, Kernel};
use scopegen_core::ssa::{Class, Function, Node, Opcode, Table, Type, Uniformity, Value};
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
        lane: NONE,
        memo: Memo::new(),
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
    lane: Operand,
    memo: Memo,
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
            match node.class() {
                Class::Leaf | Class::Tuple | Class::Schedule => {}
                Class::Region | Class::Jump => self.control(value, node),
                Class::Write | Class::Ordering => self.effect(value, node),
                Class::Phi => self.phi(value, node),
                _ if !self.facts[value].is_needed() => {}
                _ => {
                    let result = self.expression(value, node);
                    self.define(value, node, result);
                }
            }
        }
        self.exit(NONE);
    }

    #[inline]
    fn expression(&mut self, value: Value, node: &Node) -> Operand {
        match (node.class(), node.opcode()) {
            (_, Opcode::Load | Opcode::LoadInvariant) => self.load(value, node),
            (_, Opcode::Vote) => self.vote(node),
            (_, Opcode::Shuffle) => self.shuffle(node),
            (Class::Read | Class::Collective, _) => self.matrix_expression(value, node),
            _ if node.ty() == Type::Bool => self.predicate(value, node),
            (Class::Choice, _) => self.choice(node),
            (Class::Conversion, _) => self.conversion(value, node),
            (Class::Float, _) => self.float(node),
            (Class::Pair, _) => self.paired(node),
            (Class::Division, _) => self.divide(node),
            _ if node.ty() == Type::I64 || self.function[node.arguments[0]].ty() == Type::I64 => {
                self.wide(node)
            }
            _ => self.integer(value, node),
        }
    }

    fn effect(&mut self, value: Value, node: &Node) {
        match node.opcode() {
            Opcode::Store => self.store(value, node),
            Opcode::LoadOrdered | Opcode::Atomic => self.ordered(value, node),
            Opcode::Fence => self.fence(node),
            Opcode::Barrier | Opcode::WarpBarrier => self.barrier(node),
            Opcode::MatrixStore | Opcode::StoreTiles => self.store_matrix(value, node),
            Opcode::CopyAsync | Opcode::Commit | Opcode::Await => self.asynchronous(node),
            // The rest belong to the extensions that were refused.
            _ => {}
        }
    }
}

/// The registers that hold a value of this type.
#[inline]
const fn width_of(ty: Type) -> u8 {
    1 + matches!(ty, Type::I64 | Type::F64) as u8
}
