//! Turns group barriers into edges.
//!
//! The barriers of one `sync_id` are a pipeline. Its groups are filled from the last, each with the
//! nearest instructions before its barrier that the graph lets come just ahead of the later groups.
//! Where the graph allows none, the instructions in the way are passed over, so a request that
//! cannot be met is met in part and never makes a cycle.

use super::graph::{CLASSES, Graph, Node, mask};
use super::set::{Set, highest};
use crate::amdgpu::machine::{Inst, Op};
use scopegen_core::AmdScheduleBarrierMask as Class;

/// Each takes a pass, so `sync_id`s that are equal modulo this are taken as one.
pub(super) const PIPELINES: usize = 16;

fn pipeline(inst: &Inst) -> Option<usize> {
    (inst.op == Op::SCHEDULE_GROUP_BARRIER).then_some(inst.uses[1].value as usize % PIPELINES)
}

#[inline(never)]
pub(super) fn order(graph: &mut Graph<'_>, region: &[Inst]) {
    let mut members = [Set::EMPTY; CLASSES.len()];
    let mut wanted = [None; PIPELINES];
    for (node, Node { first, len, .. }) in graph.nodes[..graph.len].iter().enumerate() {
        let (unit, inst) =
            (&region[usize::from(*first)..][..usize::from(*len)], &region[usize::from(*first)]);
        let class = unit.iter().fold(Class::NONE, |class, inst| class | inst.row().class());
        // A checked access is claimed as the access.
        let class = if *len > 1 { class - Class::SALU } else { class };
        for (set, _) in members.iter_mut().zip(CLASSES).filter(|(_, it)| class.contains(*it)) {
            set.insert(node);
        }
        if let Some(pipeline) = pipeline(inst) {
            *wanted[pipeline].get_or_insert(Class::NONE) |= mask(inst);
        }
    }
    for (id, wanted) in wanted.into_iter().enumerate() {
        if let Some(wanted) = wanted {
            order_pipeline(graph, region, id, wanted, &members);
        }
    }
    graph.nodes[..graph.len].iter_mut().for_each(|node| node.ready = 0);
}

fn order_pipeline(
    graph: &mut Graph<'_>,
    region: &[Inst],
    id: usize,
    wanted: Class,
    members: &[Set],
) {
    let of_class = |classes: Class, word: usize| {
        let sets = members.iter().zip(CLASSES).filter(|(_, it)| classes.contains(*it));
        sets.fold(0, |bits, (set, _)| bits | set.0[word])
    };
    let mut walk = Walk::new(graph);
    let mut follower = None;
    let len = graph.len;
    for position in (0..len).rev() {
        let barrier = &region[usize::from(graph.nodes[position].first)];
        if pipeline(barrier) != Some(id) {
            continue;
        }
        let (class, mut missing) = (mask(barrier), barrier.uses[0].value);
        let is_left =
            |walk: &Walk| highest(position, |word| walk.left.0[word] & of_class(class, word));
        while missing > 0 && is_left(&walk).is_some() {
            let free = |end, among: &dyn Fn(usize) -> u64| {
                highest(end, |word| walk.free.0[word] & among(word))
            };
            // What no group wants goes first, as it can only free more.
            let unwanted = free(len, &|word| !of_class(wanted, word));
            let claimed =
                unwanted.is_none().then(|| free(position, &|word| of_class(class, word))).flatten();
            let Some(node) = unwanted.or(claimed).or_else(|| free(len, &|_| u64::MAX)) else {
                return;
            };
            walk.take(graph, node);
            if claimed.is_some() {
                missing -= 1;
                if let Some(follower) = follower.replace(node) {
                    graph.connect(node, follower, false);
                }
            }
        }
    }
}

/// Takes the nodes from the region's end, each after all that must follow it. Meanwhile a node's
/// `ready` counts the edges from it to those that are left.
struct Walk {
    left: Set,
    free: Set,
}

impl Walk {
    fn new(graph: &mut Graph<'_>) -> Self {
        let mut walk = Self { left: Set::EMPTY, free: Set::EMPTY };
        for (index, node) in graph.nodes[..graph.len].iter_mut().enumerate() {
            let edge = |index: u32| graph.edges.get(index as usize);
            let edges = core::iter::successors(edge(node.first_out), |it| edge(it.next_out));
            node.ready = edges.count() as u32;
            walk.left.insert(index);
            if node.ready == 0 {
                walk.free.insert(index);
            }
        }
        walk
    }

    fn take(&mut self, graph: &mut Graph<'_>, node: usize) {
        self.left.remove(node);
        self.free.remove(node);
        let mut next = graph.nodes[node].first_in;
        while let Some(edge) = graph.edges.get(next as usize) {
            let source = &mut graph.nodes[usize::from(edge.from)];
            source.ready -= 1;
            if source.ready == 0 {
                self.free.insert(edge.from.into());
            }
            next = edge.next_in;
        }
    }
}
