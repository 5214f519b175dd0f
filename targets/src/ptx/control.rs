//! Labels, jumps, and the instructions that threads run together.
//!
//! `$L` marks the start of a loop or of an else arm, and `$E` the end of a construct.

use super::Printer;
use scopegen_core::ssa::{Kind, Node, Opcode, ShuffleMode, Value, op};

/// The jump that is all there is to `branch`, and its target, given the live nodes after it.
#[inline]
pub(super) fn lone_jump<'f>(
    branch: Value,
    mut following: impl Iterator<Item = (Value, &'f Node)>,
) -> Option<(op::Jump, Value)> {
    let (_, jump) = following.next()?;
    let (Kind::Jump(op), target) = (jump.kind(), jump.arguments[0]) else { return None };
    (target != branch && following.next()?.1.is(Opcode::End)).then_some((op, target))
}

impl Printer<'_, '_> {
    /// Starts a statement that runs only where `condition`, if given, holds.
    #[inline]
    pub(super) fn predicate(&mut self, condition: Value) -> &mut Self {
        self.out.text("\t");
        if condition != Value::NONE {
            self.out.text("@");
            self.operand(condition).out.text(" ");
        }
        self
    }

    pub(super) fn jump(&mut self, op: op::Jump, target: Value) {
        match op {
            op::Jump::Break => self.out.text("bra $E").decimal(target.index()),
            op::Jump::Continue => self.out.text("bra $L").decimal(target.index()),
            op::Jump::Return => self.out.text("ret"),
        };
        self.end();
    }

    pub(super) fn branch(&mut self, value: Value, node: &Node) {
        let other_arm = node.immediates[0];
        self.out.text("\t@!");
        self.operand(node.arguments[0]);
        if other_arm != 0 && self.function.nodes[other_arm as usize].is_live() {
            self.out.text(" bra $L").decimal(other_arm);
        } else {
            self.out.text(" bra $E").decimal(value.index());
        }
        self.end();
    }

    pub(super) fn label(&mut self, stem: [u8; 2], owner: Value) {
        self.out.numbered(stem, owner.index()).text(":\n");
    }

    pub(super) fn vote(&mut self, value: Value, node: &Node) {
        self.out.text("\tvote.sync.ballot.b32 ");
        self.operand(value).then(node.arguments[0]).then(node.arguments[1]).end();
        self.space_vote(value);
    }

    pub(super) fn shuffle(&mut self, value: Value, node: &Node) {
        let [a, b, c] = node.arguments;
        // The clamp is the last lane that a shuffle in that direction may reach.
        let (mode, clamp) = match ShuffleMode::from_value(node.immediates[0] as u8) {
            Some(ShuffleMode::Xor) => ("bfly", ", 31"),
            Some(ShuffleMode::Up) => ("up", ", 0"),
            Some(ShuffleMode::Down) => ("down", ", 31"),
            Some(ShuffleMode::Index) | None => ("idx", ", 31"),
        };
        self.out.text("\tshfl.sync.").text(mode).text(".b32 ");
        self.operand(value).then(a).then(b).out.text(clamp);
        self.then(c).end();
    }
}
