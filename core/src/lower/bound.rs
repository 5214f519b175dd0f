//! An upper bound on what lowering a kernel takes, found without a workspace.

use super::joins::Carried;
use super::residents::{Allowance, MOST_JOINS, Residence};
use super::survey::{self, Assigned, Facts, ParameterFacts};
use super::{Capabilities, maths, remainder};
use crate::Limit;
use crate::arena::Arena;
use crate::ir::{
    Body, Class, Effect, Elem, Extension, Kernel, Link, Modifier, Op, Operation, Variable,
};
use crate::memory::Access;
use crate::ssa::{Emitter, Value};

/// What [`lower`](super::lower) takes at most.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// Nodes of the function.
    pub nodes: usize,
    /// Bytes of workspace.
    pub workspace: usize,
}

/// Running totals, so that what a scope holds is the difference between its end and its start.
#[derive(Clone, Copy, Default)]
struct Totals {
    declared_components: u64,
    assigned_components: u64,
    jumps: u64,
}

/// What joins would take if they carried every variable.
#[derive(Default)]
struct Joins {
    totals: Totals,
    open: heapless::Vec<Totals, { Limit::Depth.max() }>,
    count: u64,
    deepest: usize,
    /// Components, summed over the joins.
    carried: u64,
    /// The same over the jumps to them.
    carried_by_jumps: u64,
}

impl Joins {
    fn visit(&mut self, body: &Body<'_>, operation: &Operation) {
        match operation.op() {
            Op::If | Op::Loop | Op::For => {
                _ = self.open.push(self.totals);
                self.deepest = self.deepest.max(self.open.len());
            }
            Op::Break | Op::Continue => self.totals.jumps += 1,
            Op::End if body.opener(operation.link(Link::Opener)).op() != Op::Block => {
                let start = self.open.pop().unwrap_or_default();
                let assigned = self.totals.assigned_components - start.assigned_components;
                // One more for a counter.
                let carried = assigned.min(start.declared_components) + 1;
                let by_jumps = carried.saturating_mul(self.totals.jumps - start.jumps);
                self.carried_by_jumps = self.carried_by_jumps.saturating_add(by_jumps);
                self.carried += carried;
                self.count += 1;
            }
            _ => {}
        }
    }

    /// All that can be paid for, and the counters, which are free.
    const fn affordable(&self) -> u64 {
        Allowance::START
            + self.totals.declared_components
            + self.totals.assigned_components
            + self.count
    }

    const fn may_leave_residents(&self) -> bool {
        self.deepest > MOST_JOINS
            || self.carried.saturating_add(self.carried_by_jumps) > Allowance::START
    }

    fn nodes(&self) -> u64 {
        let unlimited =
            (self.carried * NODES_PER_CARRIED_COMPONENT).saturating_add(self.carried_by_jumps);
        unlimited.min(self.affordable() * NODES_PER_CARRIED_COMPONENT)
    }
}

/// Bounds the lowering of a verified kernel.
pub fn bound(kernel: &Kernel<'_>, capabilities: &Capabilities) -> Bound {
    let body = kernel.body();
    let (mut nodes, mut expected_nodes) = (survey::BASE_NODES as u64, survey::BASE_NODES);
    let mut joins = Joins::default();
    for (index, operation) in (0..).zip(body.operations()) {
        let components = operation.result().map_or(0, |it| components_of(body, capabilities, it));
        expected_nodes =
            expected_nodes.saturating_add(survey::expected_nodes(operation.op(), components));
        nodes = nodes.saturating_add(operation_nodes(body, capabilities, &operation).into());
        *if operation.declares(index) {
            &mut joins.totals.declared_components
        } else {
            &mut joins.totals.assigned_components
        } += u64::from(components);
        joins.visit(body, &operation);
    }
    let (carried, declared) =
        (joins.carried.min(joins.affordable()), joins.totals.declared_components);
    let has_residents = joins.may_leave_residents();
    if has_residents {
        nodes = nodes.saturating_add(resident_nodes(body, capabilities));
    }
    let size =
        |count: u64, each: usize| usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(each);
    let nodes = size(nodes.saturating_add(joins.nodes()), 1);
    let tables = [
        Arena::OVERHEAD + size_of::<Assigned>(),
        size(body.nameless_parameters().count() as u64, size_of::<ParameterFacts>()),
        size(body.len().into(), size_of::<Facts>()),
        size(carried, size_of::<Assigned>() + 2 * size_of::<Carried>()),
        size(declared, size_of::<Value>() + usize::from(has_residents) * size_of::<Residence>()),
        Emitter::workspace_size(expected_nodes, nodes),
    ];
    Bound { nodes, workspace: tables.into_iter().fold(0, usize::saturating_add) }
}

fn components_of(body: &Body<'_>, capabilities: &Capabilities, variable: Variable) -> u16 {
    let declaration = variable.declaration().and_then(|it| body.get(it));
    declaration.map_or(0, |it| survey::components_of(body, capabilities, &it))
}

/// What residents add: a slot for each component, and a read or write wherever one is named. A pair
/// of halves takes up to three nodes at each. Those of a `for`'s step are among its `end`'s own.
fn resident_nodes(body: &Body<'_>, capabilities: &Capabilities) -> u64 {
    let accesses = |variable| match u64::from(components_of(body, capabilities, variable)) {
        1 => 1,
        components => components * 3 / 2,
    };
    let named =
        body.operations().flat_map(|it| it.operands().chain(it.result()).chain(it.result()));
    named.map(accesses).sum()
}

/// A loop's slot with its first write, two reads and three edges, and a trip's slot, edge and read.
/// Packing and unpacking a pair of halves takes a little more than that.
const NODES_PER_CARRIED_COMPONENT: u64 = 12;

/// The check of a matrix or tile access, and up to 16 elements moved one by one.
const PARTIAL_ACCESS_NODES: u32 = 360;

/// The nodes of one operation, apart from the slots of the variables it carries.
fn operation_nodes(body: &Body<'_>, capabilities: &Capabilities, operation: &Operation) -> u32 {
    let variables =
        || operation.operands().chain(operation.result()).filter_map(|it| body.classify(it));
    let operands: u32 = variables()
        .map(|(class, _)| match class {
            Class::Builtin => 24,
            Class::Scalar => 6,
            Class::Constant => 1,
            _ => 0,
        })
        .sum();
    let width = variables().map(|(_, item)| u32::from(item.width())).max().unwrap_or(1);
    let is_word = variables().all(|(_, item)| item.elem().size() >= 4 || item.elem() == Elem::Bool);
    let (fixed, per_component) = match operation.op() {
        Op::Local | Op::Copy | Op::ReadScalar | Op::WriteGlobalCustom | Op::Block => (1, 0),
        op if op.approximation_ulps().is_some() => (0, maths::node_bound(op) + 20),
        Op::Rem | Op::RemFloor if variables().any(|(_, item)| item.elem().is_float()) => {
            (0, remainder::NODE_BOUND + 20)
        }
        Op::Div | Op::Rem | Op::RemFloor | Op::Cast | Op::Fma => (0, if is_word { 20 } else { 72 }),
        Op::Shape | Op::Stride => (48, 0),
        Op::IndexOffset | Op::ReadArray => (256, 40),
        Op::WriteGlobal => (80, 40),
        // An `end` or a `continue` steps the counter, by what may be a built-in.
        Op::End | Op::Continue | Op::For | Op::EarlyReturn => (48, 0),
        op => match op.signature().effect {
            Effect::Pure if op != Op::Len => (0, if is_word { 8 } else { 20 }),
            Effect::Warp => (8, 40 * (capabilities.warp_size.ilog2() + 1)),
            Effect::WholeWarp if matches!(op, Op::MatrixLoad | Op::MatrixStore) => {
                (capabilities.matrix_unit.node_bound() + PARTIAL_ACCESS_NODES, 0)
            }
            Effect::WholeWarp => (capabilities.matrix_unit.node_bound(), 0),
            Effect::Extension(Extension::TileLoads | Extension::TileStores) => {
                (PARTIAL_ACCESS_NODES, 0)
            }
            // A back end spells out each of an accumulator's registers.
            Effect::Extension(Extension::GroupProducts) => (112, 0),
            Effect::Extension(_) => (40, 8),
            // It may become a loop.
            _ if op.signature().modifier == Modifier::Access(Access::ReadModifyWrite) => (48, 0),
            _ => (20, 8),
        },
    };
    operands + fixed + per_component * width
}
