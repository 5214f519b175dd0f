//! `print` and `assert`: a thread claims an entry of the log, fills in its values, and then seals it.

use super::Decoder;
use crate::interpreter::action::{Action, LogAction};
use crate::interpreter::code::Source;
use scopegen::ir::{Elem, Op, Variable};
use scopegen::log::Section;

impl Decoder<'_> {
    pub(super) fn printing(&mut self, op: Op, operands: &[Variable]) {
        let is_due = match op {
            Op::Print => Source::TRUE,
            Op::Assert => {
                let holds = self.source(operands[0], 0);
                self.compute(Op::Not, Elem::Bool, &[holds])
            }
            _ => return,
        };
        let (body, index) = (self.body, self.site.index);
        let size = Section::entry_size(&body, index);
        let entry = self.temporary(Action::Log(LogAction::Claim { size }), &[is_due]);
        let mut end = Section::HEADING_SIZE;
        for variable in body.printed_values(index) {
            let item = self.item(variable);
            let (start, size) = (Section::place(item, &mut end), item.elem().size());
            for component in 0..item.width() {
                let offset = start + u32::from(component) * size;
                let value = self.source(variable, component);
                self.emit(Action::Log(LogAction::Fill { offset, size }), None, &[entry, value]);
            }
        }
        self.emit(Action::Log(LogAction::Seal { size }), None, &[entry]);
    }
}
