//! An upper bound on what lowering a kernel takes, found without a workspace.

use super::joins::FEW_JUMPS;
use super::survey::{self, Assigned, Facts, ParameterFacts};
use super::{Capabilities, maths, remainder};
use crate::Limit;
use crate::arena::Arena;
use crate::ir::{Body, Class, Effect, Elem, Extension, Kernel, Modifier, Op, Operation, Variable};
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
    /// Jumps, and scopes that pass one on.
    jumps: u64,
}

/// Bounds the lowering of a verified kernel.
pub fn bound(kernel: &Kernel<'_>, capabilities: &Capabilities) -> Bound {
    let body = kernel.body();
    let (mut nodes, mut expected_nodes, mut list_links) =
        (survey::BASE_NODES as u64, survey::BASE_NODES, 0_u64);
    let mut totals = Totals::default();
    let mut open = heapless::Vec::<Totals, { Limit::Depth.max() }>::new();
    for (index, operation) in (0..).zip(body.operations()) {
        let declaration =
            operation.result().and_then(Variable::declaration).and_then(|it| body.get(it));
        let components = declaration
            .map_or(0, |declaration| survey::components_of(body, capabilities, &declaration));
        expected_nodes =
            expected_nodes.saturating_add(survey::expected_nodes(operation.op(), components));
        nodes = nodes.saturating_add(operation_nodes(body, capabilities, &operation).into());
        *if operation.declares(index) {
            &mut totals.declared_components
        } else {
            &mut totals.assigned_components
        } += u64::from(components);
        match operation.op() {
            Op::Block | Op::If | Op::Loop | Op::For => _ = open.push(totals),
            Op::Break | Op::Continue => totals.jumps += 1,
            Op::End => {
                let start = open.pop().unwrap_or_default();
                // One more for a counter.
                let carried = (totals.assigned_components - start.assigned_components)
                    .min(start.declared_components)
                    + 1;
                let jumps = totals.jumps - start.jumps;
                // Past that many, a loop's jumps write no slots.
                let edges = jumps.min(FEW_JUMPS.into());
                nodes = nodes.saturating_add(carried * (NODES_PER_CARRIED_COMPONENT + edges));
                list_links += carried;
                totals.jumps += u64::from(jumps > 0);
            }
            _ => {}
        }
    }
    let may_write_through = u64::from(totals.jumps > FEW_JUMPS.into());
    nodes = nodes.saturating_add(may_write_through * (totals.assigned_components + list_links));
    let size =
        |count: u64, each: usize| usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(each);
    let nodes = size(nodes, 1);
    let tables = [
        Arena::OVERHEAD + size_of::<Assigned>(),
        size(body.nameless_parameters().count() as u64, size_of::<ParameterFacts>()),
        size(body.len().into(), size_of::<Facts>()),
        size(list_links, size_of::<Assigned>()),
        size((1 + may_write_through) * totals.declared_components, size_of::<Value>()),
        Emitter::workspace_size(expected_nodes, nodes),
    ];
    Bound { nodes, workspace: tables.into_iter().fold(0, usize::saturating_add) }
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
        op if survey::maths_function(op) => (0, maths::node_bound(op) + 20),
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
