//! Appends to storage. It keeps the structure sound and leaves types to the verifier.

use super::body::{Entry, Extent, NO_ENTRY, Name, ROOT};
use super::operation::{Link, Record};
use super::variable::Origin;
use super::{Body, Constant, Effect, Item, Op, Operation, ParameterKind, Variable};
use crate::{Buffer, Error, ErrorKind, Limit};
use bytemuck::Zeroable;

/// A scope that is still being recorded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) opener: u32,
    /// The first operation that `process` has not handed out.
    pub(super) unprocessed: u32,
}

/// A recorder's state apart from its storage.
#[derive(Clone, Debug)]
pub(super) struct State {
    pub(super) extent: Extent,
    root: Level,
    nested: heapless::Vec<Level, { Limit::Depth.max() }>,
    /// Given to operations that have no tag of their own.
    pub(super) tag: Option<u32>,
    pub(super) error: Option<Error>,
}

impl State {
    pub(super) const fn new() -> Self {
        let root = Level { opener: ROOT, unprocessed: 0 };
        Self { extent: Extent::EMPTY, root, nested: heapless::Vec::new(), tag: None, error: None }
    }

    pub(super) fn depth(&self) -> u8 {
        self.nested.len() as u8
    }

    pub(super) fn level(&self) -> Level {
        *self.nested.last().unwrap_or(&self.root)
    }
}

pub(super) struct Recorder<'a> {
    pub(super) storage: &'a mut [u8],
    pub(super) state: State,
}

impl Recorder<'_> {
    #[inline]
    pub(super) fn body(&self) -> Body<'_> {
        Body::new(self.storage, self.state.extent)
    }

    pub(super) fn depth(&self) -> u8 {
        self.state.depth()
    }

    pub(super) fn level(&self) -> Level {
        self.state.level()
    }

    pub(super) fn level_mut(&mut self) -> &mut Level {
        self.state.nested.last_mut().unwrap_or(&mut self.state.root)
    }

    /// Runs one step of building, unless an earlier one failed, and keeps the first error.
    pub(super) fn attempt<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Option<T> {
        if self.state.error.is_some() {
            return None;
        }
        step(self).map_err(|error| self.state.error = Some(error)).ok()
    }

    /// Blames `kind` on an `op` that would be recorded next.
    pub(super) fn blame(&self, op: Op, kind: ErrorKind) -> Error {
        kind.at(crate::Site { index: self.state.extent.operations, op, tag: self.state.tag })
    }

    /// Appends an operation and returns its result.
    pub(super) fn push(&mut self, mut operation: Operation) -> Result<Variable, Error> {
        let index = self.state.extent.operations;
        if let (None, Some(tag)) = (operation.tag(), self.state.tag) {
            operation = operation.with_tag(tag);
        }
        self.link(index, &mut operation).map_err(|kind| kind.at(operation.site(index)))?;
        operation.0.depth = self.depth();
        if operation.will_declare() {
            operation = operation.writing(Variable::declared_at(index));
        }
        self.state.extent.operations += 1;
        self.state.extent.has_tensor_maps |= operation.op() == Op::TensorMap;
        self.state.extent.has_shared_arrays |= operation.op() == Op::Shared;
        self.edit(index, |record| *record = operation);
        Ok(operation.result().unwrap_or(Variable::ABSENT))
    }

    /// Ties the operation into the scopes around it, once it is sure to fit.
    fn link(&mut self, index: u32, operation: &mut Operation) -> Result<(), ErrorKind> {
        self.reserve(size_of::<Record>(), index)?;
        let op = operation.op();
        if op.closes_scope() {
            let closed =
                self.state.nested.pop().ok_or(ErrorKind::Invalid("there is no scope to close"))?;
            if op == Op::Else && self.body().opener(closed.opener).op() != Op::If {
                return Err(ErrorKind::Invalid(
                    "only the scope of an `if` can be followed by `else`",
                ));
            }
            self.edit(closed.opener, |opener| opener.set_link(Link::Closer, index));
            operation.set_link(Link::Opener, closed.opener);
            operation.set_link(Link::Parent, self.level().opener);
        }
        if op.opens_scope() {
            operation.set_has_deferred(false);
            operation.set_link(Link::Closer, u32::MAX);
            operation.set_link(Link::Layout, self.layout_ref().0);
            let level = Level { opener: index, unprocessed: index + 1 };
            self.state.nested.push(level).map_err(|_| ErrorKind::TooMany(Limit::Depth))?;
        } else if matches!(op, Op::Slice | Op::View) {
            operation.set_link(Link::Root, self.body().root_array(operation.operand(0)).0);
        } else if op.signature().effect == Effect::Deferred {
            let names_layout = matches!(op, Op::WriteGlobal | Op::WriteGlobalCustom);
            self.edit(self.level().opener, |opener| {
                opener.set_has_deferred(true);
                if names_layout && opener.link(Link::Layout) == 0 {
                    opener.set_link(Link::Layout, operation.operand(0).0);
                }
            });
        } else if matches!(op, Op::Print | Op::Assert) {
            self.state.extent.has_log = true;
        }
        Ok(())
    }

    pub(super) fn layout_ref(&self) -> Variable {
        Variable(self.body().opener(self.level().opener).link(Link::Layout))
    }

    /// Changes the operation at `index`, which may be [`ROOT`].
    pub(super) fn edit(&mut self, index: u32, change: impl FnOnce(&mut Operation)) {
        let records: &mut [Record] =
            bytemuck::cast_slice_mut(&mut self.storage[..self.state.extent.front_size()]);
        match records.get_mut(index as usize) {
            Some(record) => {
                let mut operation = Operation(*record);
                change(&mut operation);
                *record = operation.0;
            }
            None => change(&mut self.state.extent.root),
        }
    }

    fn reserve(&self, bytes: usize, count_so_far: u32) -> Result<(), ErrorKind> {
        let extent = &self.state.extent;
        if count_so_far as usize >= Limit::Operations.max() {
            Err(ErrorKind::TooMany(Limit::Operations))
        } else if self.storage.len() - extent.front_size() - extent.back_size() < bytes {
            Err(ErrorKind::Full(Buffer::Storage))
        } else {
            Ok(())
        }
    }
}

/// The side table.
impl Recorder<'_> {
    pub(super) fn constant(&mut self, constant: Constant) -> Result<Variable, ErrorKind> {
        let entry = Entry {
            kind: Entry::CONSTANT,
            item: Item::scalar(constant.elem()).to_bits(),
            low_or_name: constant.bits() as u32,
            high_or_next: (constant.bits() >> 32) as u32,
            ..Entry::zeroed()
        };
        self.push_rows(bytemuck::bytes_of(&entry)).map(Variable::in_table)
    }

    /// Stores a name. Only identifiers pass, so no name can change the meaning of generated text.
    pub(super) fn name(&mut self, name: &str) -> Result<Name, ErrorKind> {
        let length = u8::try_from(name.len()).map_err(|_| ErrorKind::TooMany(Limit::NameLength))?;
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || name.bytes().next().is_none_or(|first| first.is_ascii_digit()) {
            return Err(ErrorKind::Invalid(
                "a name is ASCII letters, digits and underscores, and does not start with a digit",
            ));
        }
        Ok(Name { row: self.push_rows(name.as_bytes())?, length })
    }

    /// Stores a text. Without control characters, it cannot drive a terminal or be taken for an entry.
    pub(super) fn text(&mut self, text: &str) -> Result<Variable, ErrorKind> {
        let name_length =
            u8::try_from(text.len()).map_err(|_| ErrorKind::TooMany(Limit::TextLength))?;
        if text.chars().any(|it| it.is_control() && !matches!(it, '\t' | '\n')) {
            return Err(ErrorKind::Invalid(
                "a text has no control characters but tabs and line feeds",
            ));
        }
        let low_or_name = if text.is_empty() { 0 } else { self.push_rows(text.as_bytes())? };
        let entry = Entry { kind: Entry::TEXT, name_length, low_or_name, ..Entry::zeroed() };
        self.push_rows(bytemuck::bytes_of(&entry)).map(Variable::in_table)
    }

    /// The parameter with this number, which gets type `item` if this is its first mention.
    pub(super) fn parameter(
        &mut self,
        kind: ParameterKind,
        index: u16,
        item: Item,
    ) -> Result<Variable, ErrorKind> {
        // The list is kept in launch order. Scalars of different types stay in order of mention.
        let (mut previous, mut next, mut position) = (NO_ENTRY, NO_ENTRY, 0);
        for other in self.body().nameless_parameters() {
            let same_series = other.kind == kind && (other.is_buffer() || other.item == item);
            if same_series && other.index == index {
                return Ok(other.variable);
            }
            let Origin::Table(row) = other.variable.origin() else { continue };
            if other.kind > kind || same_series && other.index > index {
                next = row;
                break;
            }
            (previous, position) = (row, position + 1);
        }
        if self.body().parameter_rows().count() >= Limit::Parameters.max() {
            return Err(ErrorKind::TooMany(Limit::Parameters));
        }
        let kind = Entry::PARAMETER + kind.value();
        let entry = Entry {
            kind,
            item: item.to_bits(),
            index,
            position,
            high_or_next: next,
            ..Entry::zeroed()
        };
        let row = self.push_rows(bytemuck::bytes_of(&entry))?;
        match self.entry_mut(previous) {
            Some(previous) => previous.high_or_next = row,
            None => self.state.extent.first_parameter = row,
        }
        while let Some(later) = self.entry_mut(next) {
            later.position += 1;
            next = later.high_or_next;
        }
        Ok(Variable::in_table(row))
    }

    pub(super) fn edit_parameter(&mut self, parameter: Variable, change: impl FnOnce(&mut Entry)) {
        if let Origin::Table(row) = parameter.origin()
            && let Some(entry) = self.entry_mut(row)
        {
            change(entry);
        }
    }

    fn entry_mut(&mut self, row: u32) -> Option<&mut Entry> {
        if row >= self.state.extent.entries {
            return None;
        }
        let start = self.storage.len() - (row as usize + 1) * size_of::<Entry>();
        Some(bytemuck::from_bytes_mut(&mut self.storage[start..start + size_of::<Entry>()]))
    }

    /// Adds `bytes`, padded with zeros to whole rows, and returns the row they start at.
    fn push_rows(&mut self, bytes: &[u8]) -> Result<u32, ErrorKind> {
        let size = bytes.len().next_multiple_of(size_of::<Entry>());
        self.reserve(size, self.state.extent.entries)?;
        self.state.extent.entries += (size / size_of::<Entry>()) as u32;
        let start = self.storage.len() - self.state.extent.back_size();
        let (used, padding) = self.storage[start..start + size].split_at_mut(bytes.len());
        used.copy_from_slice(bytes);
        padding.fill(0);
        Ok(self.state.extent.entries - 1)
    }
}
