//! Regions and jumps, as basic blocks.

use super::Printer;
use super::template::Piece;
use scopegen_core::ssa::{Node, Value};

/// A basic block, named after its role and the node it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub(super) stem: &'static str,
    pub(super) owner: Value,
}

impl Label {
    pub(super) const ENTRY: Self = Self { stem: "entry", owner: Value::NONE };

    pub(super) const fn then(owner: Value) -> Self {
        Self { stem: "then", owner }
    }

    pub(super) const fn end(owner: Value) -> Self {
        Self { stem: "end", owner }
    }

    pub(super) const fn other_arm(owner: Value) -> Self {
        Self { stem: "else", owner }
    }

    pub(super) const fn trip(owner: Value) -> Self {
        Self { stem: "loop", owner }
    }
}

impl Printer<'_, '_> {
    pub(super) fn fork(&mut self, node: &Node) {
        let (own, arm) = (self.value, node.immediates[0] as usize);
        let has_else = arm != 0 && self.function.nodes[arm].is_live();
        self.branch(
            node.arguments[0],
            if has_else { Label::other_arm(own) } else { Label::end(own) },
        );
    }

    /// Goes on in the `then` block of the node at hand, and gives the block that branched.
    pub(super) fn branch(&mut self, condition: Value, otherwise: Label) -> Label {
        let (from, then) = (self.open_block(), Label::then(self.value));
        let pieces = [Piece::Typed(condition), Piece::Label(then), Piece::Label(otherwise)];
        self.terminate("br $0, label %$1, label %$2", &pieces);
        self.start(then);
        from
    }

    pub(super) fn jump(&mut self, target: Label) {
        self.terminate("br label %$0", &[Piece::Label(target)]);
    }

    /// Ends the open block, if there is one.
    pub(super) fn terminate(&mut self, template: &str, pieces: &[Piece]) {
        if self.block.is_some() {
            self.print_with(template, pieces);
            self.block = None;
        }
    }

    /// Starts a block, which the open one runs into.
    pub(super) fn start(&mut self, label: Label) {
        self.jump(label);
        self.expand("$0:\n", &[Piece::Label(label)]);
        self.block = Some(label);
    }

    /// The open block. What follows a jump gets one that nothing reaches.
    pub(super) fn open_block(&mut self) -> Label {
        self.block.unwrap_or_else(|| {
            let label = Label { stem: "unreached", owner: self.value };
            self.start(label);
            label
        })
    }
}
