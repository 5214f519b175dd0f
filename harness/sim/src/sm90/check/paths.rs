//! Carries what is in flight along every path, until nothing new arrives anywhere.
//!
//! A subroutine is walked once for each chain of calls that leads to it, so that what one caller
//! leaves in flight does not return to another.

use super::describe;
use super::pending::{Meeting, Pending};
use crate::sm90::inst::{Action, Flow, Inst, Predicate};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

/// More calls within calls than any compiler leaves.
const MOST_DEPTH: usize = 8;

/// The places that calls return to, and then the start of a block.
type Chain = Vec<usize>;

/// Shows `meet` every meeting of two uses, and gives the instructions that can be reached.
pub(super) fn walk(code: &[Inst], meet: &mut dyn FnMut(Meeting)) -> Result<Vec<bool>, String> {
    let mut walk = Walk {
        code,
        is_target: targets(code)?,
        is_reached: vec![false; code.len()],
        arrived: BTreeMap::new(),
        waiting: BTreeSet::new(),
    };
    walk.arrive(&[], 0, Pending::new(code));
    while let Some(chain) = walk.waiting.pop_first() {
        walk.block(&chain, meet)?;
    }
    Ok(walk.is_reached)
}

fn targets(code: &[Inst]) -> Result<Vec<bool>, String> {
    let mut is_target = vec![false; code.len()];
    for (at, inst) in code.iter().enumerate() {
        if let Action::Flow(
            Flow::Branch { target, .. } | Flow::BranchOnMask { target, .. } | Flow::Call { target },
        ) = inst.action
        {
            *is_target.get_mut(target).ok_or_else(|| past_the_end(code, at))? = true;
        }
    }
    Ok(is_target)
}

fn past_the_end(code: &[Inst], at: usize) -> String {
    format!("{} goes on past the end of the code", describe(code, at))
}

struct Walk<'a> {
    code: &'a [Inst],
    is_target: Vec<bool>,
    is_reached: Vec<bool>,
    /// All that may be in flight at the start of each block.
    arrived: BTreeMap<Chain, Pending>,
    /// The blocks at which that has grown since they were walked.
    waiting: BTreeSet<Chain>,
}

impl Walk<'_> {
    fn arrive(&mut self, calls: &[usize], at: usize, pending: Pending) {
        let chain = [calls, &[at]].concat();
        let has_grown = match self.arrived.entry(chain.clone()) {
            Entry::Occupied(mut known) => known.get_mut().join(&pending),
            Entry::Vacant(unknown) => {
                unknown.insert(pending);
                true
            }
        };
        if has_grown {
            self.waiting.insert(chain);
        }
    }

    /// Walks on until the path ends, or comes to where others may join it.
    fn block(&mut self, chain: &Chain, meet: &mut dyn FnMut(Meeting)) -> Result<(), String> {
        let (calls, mut at) = (&chain[..chain.len() - 1], chain[chain.len() - 1]);
        let mut pending = self.arrived[chain].clone();
        loop {
            let inst = &self.code[at];
            self.is_reached[at] = true;
            pending.issue(inst, at, meet);
            if let Action::Flow(flow) = inst.action
                && !self.leave(calls, at, flow, &pending)?
            {
                return Ok(());
            }
            at += 1;
            if *self.is_target.get(at).ok_or_else(|| past_the_end(self.code, at - 1))? {
                self.arrive(calls, at, pending);
                return Ok(());
            }
        }
    }

    /// Follows the lanes that go elsewhere than to the next instruction, and says whether any may stay.
    fn leave(
        &mut self,
        calls: &[usize],
        at: usize,
        flow: Flow,
        pending: &Pending,
    ) -> Result<bool, String> {
        let guard = self.code[at].guard;
        let mut condition = Predicate::TRUE;
        match flow {
            Flow::BranchOnMask { target, .. } => {
                self.arrive(calls, target, pending.clone());
                return Ok(true);
            }
            _ if guard == Predicate::FALSE => return Ok(true),
            Flow::Branch { target, condition: also, .. } => {
                self.arrive(calls, target, pending.clone());
                condition = also;
            }
            Flow::Exit { condition: also } => condition = also,
            Flow::Trap => {}
            Flow::Call { .. } if calls.len() == MOST_DEPTH || at + 1 == self.code.len() => {
                return Err(format!(
                    "{} is too deep a call, or cannot return",
                    describe(self.code, at)
                ));
            }
            Flow::Call { target } => {
                self.arrive(&[calls, &[at + 1]].concat(), target, pending.clone())
            }
            Flow::Return { .. } => {
                let (site, outer) = calls
                    .split_last()
                    .ok_or_else(|| format!("{} follows no call", describe(self.code, at)))?;
                self.arrive(outer, *site, pending.clone());
            }
            _ => return Ok(true),
        }
        Ok(guard != Predicate::TRUE || condition != Predicate::TRUE)
    }
}
