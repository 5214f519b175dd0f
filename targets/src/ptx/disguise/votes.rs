//! Runs of votes that ptxas may crash on.

use crate::ptx::Printer;
use scopegen_core::ssa::{Function, Node, Opcode, Value};

/// The votes with a constant mask from one of them up to the next label.
#[derive(Default)]
pub(in crate::ptx) struct VoteRun {
    end: usize,
    votes: usize,
}

impl VoteRun {
    /// As many as there are predicate registers. ptxas was never seen to crash on fewer.
    const LONG: usize = 7;

    fn starting_at(function: &Function<'_>, start: usize) -> Self {
        let mut run = Self { end: start, votes: 0 };
        for node in &function.nodes[start..] {
            match node.opcode() {
                _ if !node.is_live() => {}
                Opcode::Else | Opcode::Loop | Opcode::End => break,
                Opcode::Vote => run.votes += usize::from(has_constant_mask(function, node)),
                _ => {}
            }
            run.end += 1;
        }
        run
    }
}

fn has_constant_mask(function: &Function<'_>, vote: &Node) -> bool {
    function[vote.arguments[1]].constant().is_some()
}

impl Printer<'_, '_> {
    /// Follows each vote.
    pub(in crate::ptx) fn space_vote(&mut self, vote: Value) {
        let (function, position) = (self.function, vote.index() as usize);
        if position >= self.vote_run.end {
            self.vote_run = VoteRun::starting_at(function, position);
        }
        if self.vote_run.votes >= VoteRun::LONG && has_constant_mask(function, &function[vote]) {
            self.keep_in_use(vote);
        }
    }
}
