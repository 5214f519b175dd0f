//! What lanes do together: votes, shuffles and matrix products.

use super::Selector;
use super::emit::{Shared, known};
use super::predicates::Order;
use crate::amdgpu::cdna::{choices, wave};
use crate::amdgpu::machine::{File, Inst, Op, Operand};
use scopegen_core::ssa::{Fragment, Node, ShuffleMode};

impl Selector<'_, '_> {
    /// The exec mask is exactly the lanes that reach the vote, so the voters need not be looked at.
    pub(super) fn vote(&mut self, node: &Node) -> Operand {
        let mask = self.modified(node.arguments[0]);
        self.lanes_of(Operand::EXEC, mask)
    }

    pub(super) fn shuffle(&mut self, node: &Node) -> Operand {
        let [value, source, _] = node.arguments;
        let word = self.plain(value);
        if self.uniformity.is_uniform(value) {
            return word;
        }
        let word = self.in_file(File::Vector, word, 1);
        let (operand, mode) =
            (self.plain(source), ShuffleMode::from_value(node.immediates[0] as u8));
        let mode = mode.unwrap_or(ShuffleMode::Index);
        match (mode, known(operand)) {
            (ShuffleMode::Index, Some(lane)) => {
                self.vector(Op::V_READLANE_B32, [word, Operand::constant(lane % wave::LANES)])
            }
            (ShuffleMode::Index, None) if self.uniformity.is_uniform(source) => {
                let lane = self.in_file(File::Scalar, operand, 1);
                self.vector(Op::V_READLANE_B32, [word, lane])
            }
            // Within each half of the warp: the lane, and 31, or 0, exclusive-or the distance.
            (ShuffleMode::Xor, Some(distance @ ..32)) => {
                let result = self.fresh(File::Vector, 1);
                let pattern = (distance << 10 | 31) as i32;
                self.push(Inst::new(Op::DS_SWIZZLE_B32, [result], [word]).with_immediate(pattern));
                result
            }
            _ => {
                let address = self.shared(Shared::SourceLane(mode, source), |this| {
                    let lane = this.source_lane(mode, operand);
                    this.shift_left(lane, Operand::constant(2))
                });
                let result = self.fresh(File::Vector, 1);
                self.push(Inst::new(Op::DS_BPERMUTE_B32, [result], [address, word]));
                result
            }
        }
    }

    fn source_lane(&mut self, mode: ShuffleMode, operand: Operand) -> Operand {
        let op = match mode {
            ShuffleMode::Index => return operand,
            ShuffleMode::Xor => Op::V_XOR_B32,
            ShuffleMode::Up => Op::V_SUB_U32,
            ShuffleMode::Down => Op::V_ADD_U32,
        };
        let own = self.lane();
        let other = self.vector(op, [own, operand]);
        if mode == ShuffleMode::Xor {
            return other;
        }
        let exists = self.compare(Order::LtU, 1, [other, Operand::constant(wave::LANES)]);
        self.choose(exists, 1, [other, own])
    }

    pub(super) fn matrix_product(&mut self, node: &Node) -> Operand {
        let [a, b, c] = node.arguments;
        let op = choices::matrix_product(Fragment::pair(node.immediates[0]).map(|it| it.elem));
        let starts_at_zero =
            self.function.list(c).all(|it| self.function[it].constant() == Some(0));
        let sources = [
            self.tuple(a),
            self.tuple(b),
            if starts_at_zero { Operand::ZERO } else { self.tuple(c) },
        ];
        self.vector(op, sources)
    }
}
