//! `print` and `assert`, as entries in the [log](crate::log). A thread claims the bytes of one with an atomic add.

use super::Lowerer;
use super::memory::Location;
use super::packing::pack;
use super::variables::View;
use crate::Limit;
use crate::ir::{Builtin, Elem, Item, Op, Operation};
use crate::log::Section;
use crate::memory::{Consistency, Scope};
use crate::ssa::{Access, AtomicOp, Opcode, Space, Type, Value};

/// The last class of global memory, which only the 16th buffer shares.
const LOG: Access = Access::plain(Space::Global, 15);
const COUNTER: Item = Item::scalar(Elem::U64);

impl Lowerer<'_, '_> {
    #[cold]
    pub(super) fn print(&mut self, index: u32, operation: &Operation) {
        let is_due = match operation.op() {
            Op::Print => self.e.boolean(true),
            Op::Assert => {
                let holds = self.scalar(operation.operand(0));
                self.e.not(holds)
            }
            _ => return,
        };
        // A lodger that was read within a branch would be stale after it.
        let mut values = [View::NONE; Limit::PrintedValues.max()];
        for (value, variable) in values.iter_mut().zip(self.body.printed_values(index)) {
            *value = self.view(variable);
        }
        let branch = match self.e.bits(is_due) {
            Some(0) => return,
            Some(_) => None,
            None => Some(self.e.open(Opcode::If, is_due)),
        };
        self.log_entry(index, Section::of(operation.op()), &values);
        if let Some(branch) = branch {
            self.e.close(branch);
        }
    }

    fn log_entry(&mut self, index: u32, section: Section, values: &[View]) {
        let (log, size) = (self.log_address(), Section::entry_size(self.body, index));
        let claimed = self.count_in_log(log, section.claimed, size);
        let end = match section.end {
            Some(end) => self.e.constant(Type::I64, end.into()),
            None => self.load(&Location::plain(LOG, log, Section::LOG_SIZE, COUNTER))[0],
        };
        let reach =
            self.e.with_constant(Opcode::Add, claimed, (section.start + Section::MARGIN).into());
        let fits = self.e.lt_u(reach, end);
        let branch = self.e.open(Opcode::If, fits);

        let entry = self.e.add(log, claimed);
        let at = |offset, item| Location::plain(LOG, entry, section.start + offset, item);
        let mut written = Section::HEADING_SIZE;
        for (value, variable) in values.iter().zip(self.body.printed_values(index)) {
            let item = self.item(variable);
            let registers = pack(&mut self.e, item, |it| value.at(self.components, it));
            self.store_registers(&at(Section::place(item, &mut written), item), &registers);
        }
        // Its first words come last, since without them an entry that a fault cuts short is not read.
        let rest = [self.builtin(Builtin::BlockPosY), self.builtin(Builtin::BlockPosZ)];
        self.store(&at(16, Elem::U32.x2()), &rest);
        let [thread, x] = [self.builtin(Builtin::ThreadPos), self.builtin(Builtin::BlockPosX)];
        let first = [self.e.i32(index), self.e.i32(size), thread, x];
        self.store(&at(0, Elem::U32.x4()), &first);

        self.e.open_else(branch);
        self.count_in_log(log, section.dropped, 1);
        self.e.close(branch);
    }

    /// Adds to a number in the log's header, and gives what it was.
    fn count_in_log(&mut self, log: Value, offset: u32, step: u32) -> Value {
        let access = Access { ordering: Consistency::Relaxed.at(Scope::Gpu), ..LOG };
        let step = self.e.constant(Type::I64, step.into());
        self.push_atomic(Location::plain(access, log, offset, COUNTER), AtomicOp::Add, &[step])
    }
}
