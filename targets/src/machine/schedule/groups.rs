//! Turns group barriers into edges.
//!
//! The barriers of one sequence are taken together. Its groups are filled from the last, each with the
//! nearest instructions before its barrier that the graph lets come just ahead of the later groups.
//! Where the graph allows none, the instructions in the way are passed over, so a request that
//! cannot be met is met in part and never makes a cycle.

use super::graph::{Graph, Node, PIPES, each_pipe};
use super::set::{Set, SparseSet};
use crate::machine::{Directive, Machine, Pipes};

/// Each takes a pass, so sequences whose numbers are equal modulo this are taken as one.
const SEQUENCES: usize = 16;

#[inline(never)]
pub(super) fn order<M: Machine>(graph: &mut Graph<'_, M>, passage: &[M::Inst]) {
    let mut members = [Set::EMPTY; PIPES];
    let mut wanted = [None; SEQUENCES];
    for (node, Node { first, len, .. }) in graph.nodes[..graph.len].iter().enumerate() {
        let bundle = &passage[usize::from(*first)..][..usize::from(*len)];
        each_pipe(graph.machine.claimed_for(bundle)).for_each(|pipe| members[pipe].insert(node));
        if let Some(Directive::Group { pipes, sequence, .. }) = graph.machine.directive(&bundle[0])
        {
            *wanted[sequence as usize % SEQUENCES].get_or_insert(0) |= pipes;
        }
    }
    for (id, wanted) in wanted.into_iter().enumerate() {
        if let Some(wanted) = wanted {
            order_sequence(graph, passage, id, wanted, &members);
        }
    }
    graph.nodes[..graph.len].iter_mut().for_each(|node| node.ready = 0);
}

fn order_sequence<M: Machine>(
    graph: &mut Graph<'_, M>,
    passage: &[M::Inst],
    id: usize,
    wanted: Pipes,
    members: &[Set; PIPES],
) {
    let of_pipes = |pipes: Pipes, word: usize| {
        each_pipe(pipes).fold(0, |bits, pipe| bits | members[pipe].0[word])
    };
    let not_wanted: Set = Set(core::array::from_fn(|word| !of_pipes(wanted, word)));
    let mut walk = Walk::new(graph);
    let mut follower = None;
    let len = graph.len;
    for position in (0..len).rev() {
        let barrier = &passage[usize::from(graph.nodes[position].first)];
        let (pipes, mut missing) = match graph.machine.directive(barrier) {
            Some(Directive::Group { pipes, size, sequence })
                if sequence as usize % SEQUENCES == id =>
            {
                (pipes, size)
            }
            _ => continue,
        };
        let is_claimable = |word| of_pipes(pipes, word);
        while missing > 0 && walk.left.highest(position, is_claimable).is_some() {
            // What no group wants goes first, as it can only free more.
            let unwanted = walk.free.highest(len, |word| not_wanted.0[word]);
            let claimed =
                unwanted.is_none().then(|| walk.free.highest(position, is_claimable)).flatten();
            let Some(node) = unwanted.or(claimed).or_else(|| walk.free.highest(len, |_| u64::MAX))
            else {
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

/// Takes the nodes from the passage's end, each after all that must follow it. Meanwhile a node's
/// `ready` counts the edges from it to those that are left.
struct Walk {
    left: SparseSet,
    free: SparseSet,
}

impl Walk {
    fn new(graph: &mut Graph<'_, impl Machine>) -> Self {
        let mut walk = Self { left: SparseSet::EMPTY, free: SparseSet::EMPTY };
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

    fn take(&mut self, graph: &mut Graph<'_, impl Machine>, node: usize) {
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
