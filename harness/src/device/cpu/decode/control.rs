//! Decodes nested scopes into jumps.

use super::Decoder;
use crate::device::cpu::action::Action;
use crate::device::cpu::code::{Label, Source};
use scopegen::ir::{Elem, Op, Operation, Variable};

/// A scope whose end has not been decoded yet.
#[derive(Clone, Copy)]
pub(super) enum Open {
    Block,
    Then { otherwise: Label, end: Label },
    Else { end: Label },
    Loop(Loop),
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// The arms and loops around it.
    depth: u8,
    head: Label,
    /// Where a trip ends.
    latch: Label,
    exit: Label,
    /// The counter and step of a `for`.
    counting: Option<[Variable; 2]>,
    /// Reports about its jump back name the operation that opened it.
    site: scopegen::Site,
}

impl Decoder<'_> {
    pub(super) fn control(&mut self, operation: &Operation, operands: &[Variable]) -> Option<()> {
        match (operation.op(), operands) {
            (Op::Block, _) => self.open.push(Open::Block),
            (Op::If, &[condition]) => {
                let (otherwise, end) = (self.label(), self.label());
                let condition = self.source(condition, 0);
                self.emit(Action::Branch { otherwise }, None, &[condition]);
                self.open.push(Open::Then { otherwise, end });
            }
            (Op::Else, _) => {
                let Open::Then { otherwise, end } = self.open.pop()? else { return None };
                self.leave(self.depth(), end);
                self.place(otherwise);
                self.open.push(Open::Else { end });
            }
            (Op::Loop, _) => _ = self.open_loop(None),
            (Op::For, &[start, end, step]) => self.open_for(operation.result()?, start, end, step),
            (Op::End, _) => self.close()?,
            (Op::Break, _) => self.innermost_loop().map(|it| self.leave(it.depth, it.exit))?,
            (Op::Continue, _) => self.innermost_loop().map(|it| self.end_trip(it))?,
            (Op::Return, _) => self.leave(0, self.end),
            (Op::EarlyReturn, &[array, position]) => {
                let sources = [self.source(position, 0), self.views[&array].length];
                self.leave_unless_below(sources, 0, self.end);
            }
            _ => return None,
        }
        Some(())
    }

    fn open_for(&mut self, counter: Variable, start: Variable, end: Variable, step: Variable) {
        self.componentwise(counter, Action::Copy, &[start]);
        let Loop { depth, exit, .. } = self.open_loop(Some([counter, step]));
        let sources = [self.source(counter, 0), self.source(end, 0)];
        self.leave_unless_below(sources, depth, exit);
    }

    /// Repeats an instruction until it gives true.
    pub(super) fn poll(&mut self, action: Action, sources: &[Source]) -> Option<()> {
        let Loop { depth, exit, .. } = self.open_loop(None);
        let is_done = self.temporary(action, sources);
        self.emit(Action::Leave { depth, to: exit }, None, &[is_done]);
        self.close()
    }

    fn open_loop(&mut self, counting: Option<[Variable; 2]>) -> Loop {
        let (head, latch, exit) = (self.label(), self.label(), self.label());
        let opened = Loop { depth: self.depth(), head, latch, exit, counting, site: self.site };
        self.emit(Action::EnterLoop, None, &[]);
        self.place(head);
        self.open.push(Open::Loop(opened));
        opened
    }

    fn close(&mut self) -> Option<()> {
        let end = match self.open.pop()? {
            Open::Block => return Some(()),
            Open::Then { otherwise, end } => {
                self.place(otherwise);
                end
            }
            Open::Else { end } => end,
            Open::Loop(closed) => {
                self.close_loop(closed);
                return Some(());
            }
        };
        self.leave(self.depth(), end);
        self.place(end);
        Some(())
    }

    fn close_loop(&mut self, closed: Loop) {
        self.site = closed.site;
        self.end_trip(closed);
        self.place(closed.latch);
        if let Some([counter, step]) = closed.counting {
            let sources = self.sources(&[counter, step], 0);
            let sum = self.temporary(Action::Compute(Op::Add, Elem::U64), &sources);
            let top = self.constant(u32::MAX.into());
            self.assign(counter, 0, Action::Compute(Op::Min, Elem::U64), &[sum, top]);
        }
        self.emit(Action::Repeat { head: closed.head }, None, &[]);
        self.place(closed.exit);
    }

    fn end_trip(&mut self, of: Loop) {
        self.leave(of.depth + 1, of.latch);
    }

    fn leave(&mut self, depth: u8, to: Label) {
        self.emit(Action::Leave { depth, to }, None, &[Source::TRUE]);
    }

    fn leave_unless_below(&mut self, index_and_end: [Source; 2], depth: u8, to: Label) {
        let is_past = self.temporary(Action::Compute(Op::Ge, Elem::U32), &index_and_end);
        self.emit(Action::Leave { depth, to }, None, &[is_past]);
    }

    fn innermost_loop(&self) -> Option<Loop> {
        self.open
            .iter()
            .rev()
            .find_map(|open| if let Open::Loop(it) = open { Some(*it) } else { None })
    }

    fn depth(&self) -> u8 {
        self.open.iter().filter(|open| !matches!(open, Open::Block)).count() as u8
    }

    fn label(&mut self) -> Label {
        self.code.labels.push(0);
        Label(self.code.labels.len() as u32 - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.code.labels[label.index()] = self.code.instructions.len() as u32;
    }
}
