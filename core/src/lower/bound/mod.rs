//! An upper bound on what a kernel becomes, found without a workspace.
//!
//! Every operation is charged as if nothing folded or was shared. The `costs` test of the crate
//! `scopegen` holds each charge against what lowering and the back ends make of that operation.

mod arithmetic;
mod cost;
mod joins;
mod operations;

use super::joins::Carried;
use super::lodgers::Lodging;
use super::survey::{self, Assigned, Facts, ParameterFacts};
use super::{Capabilities, MatrixUnit};
use crate::arena::Arena;
use crate::ir::{Body, Effect, Elem, Item, Kernel, Link, Op, Operation, Variable};
use crate::ssa::{Emitter, Value};
use core::ops::RangeInclusive;
use cost::{Cost, FREE, Family, cost};
use joins::Joins;
use operations::Costs;

/// What [`lower`](super::lower) makes and takes at most.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// Nodes of the function.
    pub nodes: usize,
    /// The machine instructions that a back end selects for them, where one that writes more than two
    /// registers counts once for each two.
    pub weight: usize,
    /// Bytes of workspace.
    pub workspace: usize,
    /// Whether the function may have a loop that the kernel's author wrote.
    pub has_loops: bool,
    /// Whether it may have a local array.
    pub has_local_arrays: bool,
}

/// The leaves that are there once however often they are named: the special registers, the block's
/// size, each type's zero and the numbers of components. And entering and leaving the kernel.
const KERNEL: Cost = cost(32 + Item::MAX_WIDTH as u64, 20);
/// A leaf, with its load and an extraction if it is narrow.
const ARGUMENT: Cost = cost(1, 2);
/// Stepping a counter, at the end of a trip or a `continue`.
const STEP: Cost = cost(7, 5);
/// The same, or the test, of one that is not a `u32` going up.
const OTHER_STEP: Cost = cost(18, 64);
/// Clearing the counters of named barriers.
const COUNTERS: Cost = cost(16, 32);
/// The votes and the gathering of a construct or jump, where lanes are kept track of.
const TRACKING: Cost = cost(20, 32);

impl MatrixUnit {
    /// Of a product, or of a load or store that needs no check.
    const fn cost_bound(self) -> Cost {
        match self {
            Self::Opaque { .. } => cost(64, 192),
            Self::Tiled(_) => cost(192, 192),
        }
    }
}

/// Bounds the lowering of a kernel. That of one that would not be verified means nothing.
pub fn bound(kernel: &Kernel<'_>, capabilities: &Capabilities) -> Bound {
    let body = kernel.body();
    let costs = Costs { body, options: kernel.options(), capabilities };
    let mut total = KERNEL + ARGUMENT.times(kernel.arguments().count() as u64);
    let (mut expected_nodes, mut declared) = (survey::BASE_NODES, 0);
    let (mut joins, mut dearest_step, mut tracking) = (Joins::new(), FREE, TRACKING);
    let (mut has_loops, mut has_local_arrays, mut tracks_lanes) = (false, false, false);
    let mut has_named_barriers = false;
    for (index, operation) in (0..).zip(body.operations()) {
        let op = operation.op();
        let (mut result, mut components) = (Item::scalar(Elem::U32), 0);
        if let Some((position, declaration)) = declaration_of(body, operation.result()) {
            result = declaration.item();
            components = survey::components_of(body, capabilities, &declaration);
            declared += if position == index { u64::from(components) } else { 0 };
            joins.write(index, position, components, Family::of(result.elem()));
            joins.earn(op, components);
        }
        expected_nodes = expected_nodes.saturating_add(survey::expected_nodes(op, components));
        total += costs.of(&operation, result);
        match op.signature().effect {
            Effect::Control => tracking += TRACKING,
            effect => {
                tracks_lanes |= effect == Effect::Warp;
                has_local_arrays |= op == Op::LocalArray;
                has_named_barriers |= matches!(op, Op::BarrierArrive | Op::BarrierWait);
                continue;
            }
        }
        match op {
            Op::If | Op::Case | Op::Default | Op::Loop | Op::For => {
                joins.open(index);
                has_loops |= matches!(op, Op::Loop | Op::For);
                if op == Op::For {
                    let is_usual = body.item(operation.operand(2)) == Some(Elem::U32.into());
                    let step = costs.mention(operation.operand(2))
                        + if is_usual { STEP } else { OTHER_STEP };
                    total += step.when(!is_usual);
                    (total, dearest_step) = (total + step, dearest_step.at_least(step));
                    joins.count(
                        operation.result_declaration().unwrap_or(index),
                        Family::of(result.elem()),
                    );
                }
            }
            Op::Break | Op::Continue => {
                total += dearest_step.when(op == Op::Continue);
                joins.jump();
            }
            Op::End => match body.opener(operation.link(Link::Opener)).op() {
                Op::Block | Op::Switch => {}
                opener => joins.close(matches!(opener, Op::Loop | Op::For)),
            },
            _ => {}
        }
    }
    total +=
        joins.cost(tracks_lanes) + tracking.when(tracks_lanes) + COUNTERS.when(has_named_barriers);
    if let Some(declarations) = joins.lodgers() {
        total += lodgers(body, capabilities, declarations);
    }

    let size =
        |count: u64, each: usize| usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(each);
    let lodging = usize::from(joins.lodgers().is_some()) * size_of::<Lodging>();
    let (nodes, weight) = (size(total.nodes, 1), size(total.weight, 1));
    let tables = [
        Arena::OVERHEAD + size_of::<Assigned>(),
        size(body.nameless_parameters().count() as u64, size_of::<ParameterFacts>()),
        size(body.len().into(), size_of::<Facts>()),
        size(joins.carried(), size_of::<Assigned>() + 2 * size_of::<Carried>()),
        size(declared, size_of::<Value>() + lodging),
        Emitter::workspace_size(expected_nodes, nodes),
    ];
    let workspace = tables.into_iter().fold(0, usize::saturating_add);
    Bound { nodes, weight, workspace, has_loops, has_local_arrays }
}

/// The position of the operation that declares a variable, and that operation.
#[inline]
fn declaration_of(body: &Body<'_>, variable: Option<Variable>) -> Option<(u32, Operation)> {
    let position = variable?.declaration()?;
    Some((position, body.get(position)?))
}

/// What it adds if the variables of these `declarations` are lodgers: a phi for each component, and a read or write
/// wherever one is named but just after a write. Those of a counter are part of each [`STEP`].
#[cold]
fn lodgers(
    body: &Body<'_>,
    capabilities: &Capabilities,
    declarations: RangeInclusive<u32>,
) -> Cost {
    let each_component = |variable, each: fn(Family) -> Cost| {
        declaration_of(body, variable).filter(|it| declarations.contains(&it.0)).map_or(
            FREE,
            |(_, declaration)| {
                let components = survey::components_of(body, capabilities, &declaration);
                each(Family::of(declaration.item().elem())).times(components.into())
            },
        )
    };
    let (mut sum, mut just_written) = (FREE, None);
    for (index, operation) in (0..).zip(body.operations()) {
        let is_in_line =
            !matches!(operation.op().signature().effect, Effect::Control | Effect::Deferred);
        for operand in operation.operands().map(Some) {
            sum += each_component(operand, joins::reading)
                .when(!is_in_line || operand != just_written);
        }
        sum += each_component(operation.result(), joins::writing)
            + each_component(operation.result(), |_| cost(1, 1)).when(operation.declares(index));
        just_written = operation.result().filter(|_| is_in_line);
    }
    sum
}
