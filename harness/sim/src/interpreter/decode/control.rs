//! Decodes nested scopes into jumps.

use super::Decoder;
use crate::interpreter::action::Action;
use crate::interpreter::code::{Label, Source};
use crate::interpreter::scalar;
use scopegen::ir::{Elem, Op, Operation, Variable};

/// A scope whose end has not been decoded yet.
#[derive(Clone, Copy)]
pub(super) enum Open {
    Block,
    Then {
        otherwise: Label,
        end: Label,
    },
    Else {
        end: Label,
    },
    Loop(Loop),
    /// A chain of `if`s, each in the `else` of the one before, of which so many `cases` have ended.
    Switch {
        selector: Variable,
        cases: u32,
        end: Label,
    },
    Case {
        otherwise: Label,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// The arms and loops around it.
    depth: u32,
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
            (Op::Block | Op::Default, _) => self.open.push(Open::Block),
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
            (Op::Switch, &[selector]) => {
                let end = self.label();
                self.open.push(Open::Switch { selector, cases: 0, end });
            }
            (Op::Case, &[label]) => self.open_case(label)?,
            (Op::Loop, _) => _ = self.open_loop(None),
            (Op::For, &[start, end, step]) => self.open_for(operation.result()?, start, end, step),
            (Op::End, _) => self.close()?,
            (Op::Break, _) => self.innermost_loop().map(|it| self.leave(it.depth, it.exit))?,
            (Op::Continue, _) => self.innermost_loop().map(|it| self.end_trip(it))?,
            (Op::Return, _) => self.leave(0, self.end),
            (Op::EarlyReturn, &[array, position]) => {
                let sources = [self.index(position), self.views[&array].length];
                let is_past = self.compute(Op::Ge, Elem::U64, &sources);
                self.leave_if(is_past, 0, self.end);
            }
            _ => return None,
        }
        Some(())
    }

    fn open_for(&mut self, counter: Variable, start: Variable, end: Variable, step: Variable) {
        self.componentwise(counter, Action::Copy, &[start]);
        let Loop { depth, exit, .. } = self.open_loop(Some([counter, step]));
        let (elem, sources) = (self.item(counter).elem(), self.sources(&[counter, end], 0));
        let mut is_past = self.compute(Op::Ge, elem, &sources);
        if let Some(is_downward) = self.is_negative(step) {
            let is_below = self.compute(Op::Le, elem, &sources);
            is_past = self.temporary(Action::Select, &[is_downward, is_below, is_past]);
        }
        self.leave_if(is_past, depth, exit);
    }

    /// Adds `step`, which may have a sign that the counter lacks.
    fn take_step(&mut self, counter: Variable, step: Variable) {
        let [elem, step_elem] = [counter, step].map(|it| self.item(it).elem());
        let sources @ [value, bits] = [counter, step].map(|it| self.source(it, 0));
        if elem != step_elem
            && let Some(is_downward) = self.is_negative(step)
        {
            let size = self.compute(Op::Abs, step_elem, &[bits]);
            let [down, up] = [Op::SaturatingSub, Op::SaturatingAdd]
                .map(|op| self.compute(op, elem, &[value, size]));
            return self.assign(counter, 0, Action::Select, &[is_downward, down, up]);
        }
        self.assign(counter, 0, Action::Compute(Op::SaturatingAdd, elem), &sources);
    }

    /// `None` if its type has no sign.
    fn is_negative(&mut self, step: Variable) -> Option<Source> {
        let (elem, bits) = (self.item(step).elem(), self.source(step, 0));
        elem.is_signed().then(|| self.compute(Op::Lt, elem, &[bits, Source::ZERO]))
    }

    /// Only lanes that have run no arm come here, so the selector is as it was at the `switch`.
    fn open_case(&mut self, label: Variable) -> Option<()> {
        let &Open::Switch { selector, .. } = self.open.last()? else { return None };
        let [from, to] = [label, selector].map(|it| self.item(it).elem());
        let sources =
            [self.source(selector, 0), self.constant(scalar::cast(from, to, self.fixed(label)?))];
        let (is_chosen, otherwise) = (self.compute(Op::Eq, to, &sources), self.label());
        self.emit(Action::Branch { otherwise }, None, &[is_chosen]);
        self.open.push(Open::Case { otherwise });
        Some(())
    }

    fn close_case(&mut self, otherwise: Label) -> Option<()> {
        let Open::Switch { selector, cases, end } = self.open.pop()? else { return None };
        self.leave(self.depth(), end);
        self.place(otherwise);
        self.open.push(Open::Switch { selector, cases: cases + 1, end });
        Some(())
    }

    /// Repeats an instruction until it gives true.
    pub(super) fn poll(&mut self, action: Action, sources: &[Source]) -> Option<()> {
        let Loop { depth, exit, .. } = self.open_loop(None);
        let is_done = self.temporary(action, sources);
        self.leave_if(is_done, depth, exit);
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
            Open::Else { end } | Open::Switch { end, .. } => end,
            Open::Case { otherwise } => return self.close_case(otherwise),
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
            self.take_step(counter, step);
        }
        self.require_factors_read(self.code.target(closed.head));
        self.emit(Action::Repeat { head: closed.head }, None, &[]);
        self.place(closed.exit);
    }

    fn end_trip(&mut self, of: Loop) {
        self.leave(of.depth + 1, of.latch);
    }

    fn leave(&mut self, depth: u32, to: Label) {
        self.leave_if(Source::TRUE, depth, to);
    }

    fn leave_if(&mut self, condition: Source, depth: u32, to: Label) {
        self.emit(Action::Leave { depth, to }, None, &[condition]);
    }

    fn innermost_loop(&self) -> Option<Loop> {
        self.open
            .iter()
            .rev()
            .find_map(|open| if let Open::Loop(it) = open { Some(*it) } else { None })
    }

    fn depth(&self) -> u32 {
        let frames = |open: &Open| match open {
            Open::Block => 0,
            Open::Switch { cases, .. } => *cases,
            _ => 1,
        };
        self.open.iter().map(frames).sum()
    }

    fn label(&mut self) -> Label {
        self.code.labels.push(0);
        Label(self.code.labels.len() as u32 - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.code.labels[label.index()] = self.code.instructions.len() as u32;
    }
}
