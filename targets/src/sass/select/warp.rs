//! What lanes do together: barriers, votes and shuffles.

use super::Selector;
use crate::machine::Operand;
use crate::sass::generation::LANES;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Opcode, ShuffleMode, Value};

impl Selector<'_, '_> {
    /// Brings together all lanes that have not returned, unless they are sure to be.
    pub(super) fn gather_warp(&mut self) {
        if !self.plan.is_exact && self.gathered != Some(ZERO) {
            self.push(Inst::bare(Op::WARPSYNC_ALL).with_predicate(self.guard));
            self.gathered = self.guard.is_none().then_some(ZERO);
        }
    }

    /// The same for those of a mask, which it gives if other lanes may then be running too.
    fn gather(&mut self, lanes: Value) -> Option<Operand> {
        if self.plan.is_exact || self.function[lanes].constant() == Some(u32::MAX.into()) {
            self.gather_warp();
            return None;
        }
        let mask = self.general(self.modified(lanes));
        if self.gathered != Some(ZERO) && self.gathered.replace(mask) != Some(mask) {
            self.push(Inst::new(Op::WARPSYNC, NONE, [mask, NONE, NONE]));
        }
        Some(mask)
    }

    /// The accesses of lanes that run together happen in order, so a warp needs no more than that.
    pub(super) fn barrier(&mut self, node: &Node) {
        self.gather_warp();
        let inst = match node.opcode() {
            Opcode::Barrier => Inst::bare(Op::BAR),
            Opcode::BarrierArrive => Inst::at_barrier(Op::BAR_ARRIVE, node.immediates),
            Opcode::BarrierWait => Inst::at_barrier(Op::BAR_WAIT, node.immediates),
            _ => return,
        };
        self.push(inst.with_predicate(self.guard));
    }

    pub(super) fn cluster_barrier(&mut self) {
        self.gather_warp();
        if !self.is_clustered {
            return self.push(Inst::bare(Op::BAR));
        }
        self.finish_accesses();
        self.push(Inst::bare(Op::MEMBAR).choosing([ACQUIRE_RELEASE, GPU]));
        for op in
            [Op::ERRBAR, Op::CGAERRBAR, Op::PAUSE, Op::UCGABAR_ARV, Op::UCGABAR_WAIT, Op::CCTL]
        {
            self.push(Inst::bare(op));
        }
    }

    pub(super) fn vote(&mut self, node: &Node) -> Operand {
        let (voters, votes) = (self.gather(node.arguments[1]), self.fresh(GENERAL, 1));
        self.push(Inst::new(Op::VOTE, votes, [self.modified(node.arguments[0]), NONE, NONE]));
        voters.map_or(votes, |voters| self.logic(Opcode::And, votes, voters))
    }

    pub(super) fn shuffle(&mut self, node: &Node) -> Operand {
        let [value, source, lanes] = node.arguments;
        let word = self.plain(value);
        if !word.is_in(GENERAL) {
            return word;
        }
        let (mode, last) = match ShuffleMode::from_value(node.immediates[0] as u8) {
            Some(ShuffleMode::Xor) => (ACROSS, LANES - 1),
            Some(ShuffleMode::Up) => (BELOW, 0),
            Some(ShuffleMode::Down) => (ABOVE, LANES - 1),
            _ => (INDEXED, LANES - 1),
        };
        let (op, source) = match known(self.modified(source)) {
            Some(lane) => (Op::SHFL_BY, literal(lane % LANES)),
            None => (Op::SHFL, self.general(self.modified(source))),
        };
        self.gather(lanes);
        let result = self.fresh(GENERAL, 1);
        self.push(
            Inst::new(op, result, [word, source, NONE]).choosing([mode]).with_immediate(last),
        );
        result
    }
}
