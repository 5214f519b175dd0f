//! The read-only view of recorded IR.
//!
//! Storage holds operations from its front, and a side table of constants, parameters, names and texts from
//! its back. Table indices count from the back, so they survive a copy into storage of another size.

use super::operation::{Link, Record};
use super::variable::Origin;
use super::{
    Constant, Elem, Item, Matrix, Op, Operation, Parameter, ParameterKind, RunOrder, Source,
    Variable, VariableKind,
};
use bytemuck::{Pod, Zeroable};
use core::fmt;

/// The index that stands for the root scope's opening operation, which is not in storage.
pub(crate) const ROOT: u32 = u32::MAX;
/// Ends the list of parameters.
pub(super) const NO_ENTRY: u32 = u32::MAX;

/// A row of the side table. A name or a text takes whole rows, and no byte of one is a valid `kind`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Entry {
    pub(super) kind: u8,
    pub(super) item: u8,
    pub(super) rank: u8,
    pub(super) name_length: u8,
    pub(super) index: u16,
    pub(super) position: u16,
    /// A constant's low half, or the row at which a parameter's name or a text's bytes start.
    pub(super) low_or_name: u32,
    /// A constant's high half, or the row of the next parameter.
    pub(super) high_or_next: u32,
}

/// The bytes of a row.
pub(super) const ROW: usize = size_of::<Entry>();

impl Entry {
    pub(super) const CONSTANT: u8 = 1;
    /// The kind of an input; outputs and scalars follow.
    pub(super) const PARAMETER: u8 = 2;
    pub(super) const TEXT: u8 = 5;

    #[inline]
    pub(super) const fn parameter_kind(&self) -> Option<ParameterKind> {
        ParameterKind::from_value(self.kind.wrapping_sub(Self::PARAMETER))
    }
}

/// Where a name lies in the side table.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Name {
    pub(super) row: u32,
    pub(super) length: u8,
}

/// Everything about recorded IR that is not in its storage.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) operations: u32,
    pub(super) entries: u32,
    /// How many of them, the last, hold its [`Source`].
    source_rows: u32,
    pub(super) first_parameter: u32,
    pub(super) root: Operation,
    /// Saves a search for the arguments that tensor maps add.
    pub(super) has_tensor_maps: bool,
    /// Likewise for shared arrays.
    pub(super) has_shared_arrays: bool,
    pub(super) has_log: bool,
    pub(super) index_type: Elem,
}

impl Extent {
    pub(super) const EMPTY: Self = {
        let mut root = Operation::bare(Op::Block);
        root.set_link(Link::Closer, u32::MAX);
        Self {
            operations: 0,
            entries: 0,
            source_rows: 0,
            first_parameter: NO_ENTRY,
            root,
            has_tensor_maps: false,
            has_shared_arrays: false,
            has_log: false,
            index_type: Elem::U32,
        }
    };

    /// With a source of so many bytes in place of any that it has.
    pub(super) const fn with_source(self, bytes: usize) -> Self {
        let source_rows = (bytes / ROW) as u32;
        Self { entries: self.entries - self.source_rows + source_rows, source_rows, ..self }
    }

    pub(super) const fn front_size(&self) -> usize {
        self.operations as usize * size_of::<Record>()
    }

    pub(super) const fn back_size(&self) -> usize {
        self.entries as usize * size_of::<Entry>()
    }
}

/// A variable's kind without its details, for the hot paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Local,
    Constant,
    Builtin,
    Scalar,
    Buffer,
    Shared,
    LocalArray,
    Slice,
    Matrix,
    TensorMap,
    Accumulator,
    Factor,
    Text,
}

/// The parameters and operations of a kernel or a scope.
///
/// Two bodies are equal if they hold the same operations on the same variables.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    records: &'a [Record],
    table: &'a [Entry],
    pub(super) extent: Extent,
}

impl<'a> Body<'a> {
    #[inline]
    pub(super) fn new(storage: &'a [u8], extent: Extent) -> Self {
        let records = bytemuck::cast_slice(&storage[..extent.front_size()]);
        let table = bytemuck::cast_slice(&storage[storage.len() - extent.back_size()..]);
        Self { records, table, extent }
    }

    /// The operations as recorded, declarations and nested scopes included.
    pub fn operations(&self) -> impl ExactSizeIterator<Item = Operation> + Clone + use<'a> {
        self.records.iter().copied().map(Operation)
    }

    /// The operations in the order they run, each with its index as recorded.
    pub fn run_order(&self) -> RunOrder<'a> {
        RunOrder::new(*self, ROOT, 0)
    }

    /// The inputs, then the outputs, then the scalars.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'a>> + Clone + use<'a> {
        let body = *self;
        self.parameter_rows().filter_map(move |(row, _)| body.parameter(Variable::in_table(row)))
    }

    /// The type of built-ins, lengths, shapes and strides: `u32`, or else `u64`.
    #[inline]
    pub const fn index_type(&self) -> Elem {
        self.extent.index_type
    }

    /// The type of a variable, of an array's items or of a fragment's elements; `None` if the
    /// variable is not one of this body's.
    #[inline]
    pub fn item(&self, variable: Variable) -> Option<Item> {
        self.classify(variable).map(|(_, item)| item)
    }

    /// What a variable stands for; `None` if it is not one of this body's.
    pub fn kind(&self, variable: Variable) -> Option<VariableKind<'a>> {
        let declaration = variable.declaration().and_then(|index| self.get(index));
        let length = || self.number(&declaration?, 0);
        Some(match (variable.origin(), self.classify(variable)?.0) {
            (Origin::Builtin(builtin), _) => VariableKind::Builtin(builtin),
            (_, Class::Constant) => VariableKind::Constant(self.constant(variable)?),
            (_, Class::Scalar | Class::Buffer) => {
                VariableKind::Parameter(self.parameter(variable)?)
            }
            (_, Class::Shared) => match self.nameless_parameter(declaration?.operand(0)) {
                Some(scalar) => VariableKind::LaunchShared { parameter: scalar.position },
                None => VariableKind::Shared { length: length()? },
            },
            (_, Class::LocalArray) => VariableKind::LocalArray { length: length()? },
            (_, Class::Slice) => VariableKind::Slice { root: self.root_array(variable) },
            (_, Class::Matrix) => VariableKind::Matrix(self.matrix(variable)?),
            (_, Class::TensorMap) => VariableKind::TensorMap(self.map_behind(variable)?),
            (_, Class::Factor) => VariableKind::Factor(self.factor(variable)?),
            (_, Class::Accumulator) => VariableKind::Accumulator { columns: length()? },
            (_, Class::Text) => VariableKind::Text(self.text(variable)?),
            (_, Class::Local | Class::Builtin) => VariableKind::Local,
        })
    }

    /// Where it was written, if it has been [told](super::Kernel::with_source).
    pub fn source(&self) -> Option<Source<'a>> {
        Source::read(bytemuck::cast_slice(self.table.get(..self.extent.source_rows as usize)?))
    }

    /// The bytes of storage it takes.
    pub const fn storage_size(&self) -> usize {
        self.extent.front_size() + self.extent.back_size()
    }

    /// Copies the two used ends into `storage`, if they fit.
    pub(super) fn copy_to(&self, storage: &mut [u8]) -> Result<(), crate::Error> {
        let gap = storage.len().checked_sub(self.storage_size()).ok_or(crate::Buffer::Storage)?;
        let (front, rest) = storage.split_at_mut(self.extent.front_size());
        front.copy_from_slice(bytemuck::cast_slice(self.records));
        rest[gap..].copy_from_slice(bytemuck::cast_slice(self.table));
        Ok(())
    }

    #[inline]
    pub(crate) const fn len(&self) -> u32 {
        self.extent.operations
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<Operation> {
        self.records.get(index as usize).copied().map(Operation)
    }

    /// The operation that opens a scope, which may be [`ROOT`].
    #[inline]
    pub(crate) fn opener(&self, index: u32) -> Operation {
        self.get(index).unwrap_or(self.extent.root)
    }

    /// The scope's `layout_ref` as its deferred operations see it. A scope that ended before any
    /// output was named takes the root's.
    pub(crate) fn layout_of(&self, opener: u32) -> Variable {
        match self.opener(opener).link(Link::Layout) {
            0 => Variable(self.extent.root.link(Link::Layout)),
            own => Variable(own),
        }
    }

    #[inline(always)]
    pub(crate) fn classify(&self, variable: Variable) -> Option<(Class, Item)> {
        match variable.origin() {
            Origin::Operation(index) => {
                let declaration = self.get(index).filter(|operation| operation.declares(index))?;
                const CLASSES: &[Class; Op::ALL.len()] = &table!(|number| match Op::ALL[number] {
                    Op::Shared => Class::Shared,
                    Op::LocalArray => Class::LocalArray,
                    Op::Slice | Op::View => Class::Slice,
                    Op::Matrix => Class::Matrix,
                    Op::TensorMap | Op::TensorIndex => Class::TensorMap,
                    Op::GroupFactor => Class::Factor,
                    Op::Accumulator => Class::Accumulator,
                    _ => Class::Local,
                });
                Some((CLASSES[declaration.op() as usize], declaration.item()))
            }
            Origin::Table(row) => {
                let entry = self.entry(row)?;
                let class = match entry.parameter_kind() {
                    Some(ParameterKind::Scalar) => Class::Scalar,
                    Some(_) => Class::Buffer,
                    None if entry.kind == Entry::CONSTANT => Class::Constant,
                    None if entry.kind == Entry::TEXT => Class::Text,
                    None => return None,
                };
                Some((class, Item::from_bits(entry.item)))
            }
            Origin::Builtin(_) => Some((Class::Builtin, Item::scalar(self.index_type()))),
            Origin::Absent => None,
        }
    }

    #[inline]
    pub(crate) fn constant(&self, variable: Variable) -> Option<Constant> {
        let entry = self.entry_of(variable).filter(|entry| entry.kind == Entry::CONSTANT)?;
        let bits = u64::from(entry.high_or_next) << 32 | u64::from(entry.low_or_name);
        Some(Constant::from_bits(Item::from_bits(entry.item).elem(), bits))
    }

    /// The operand at `position`, if it is a constant.
    pub(crate) fn number(&self, operation: &Operation, position: usize) -> Option<u32> {
        Some(self.constant(operation.operand(position))?.bits() as u32)
    }

    pub(super) fn text(&self, variable: Variable) -> Option<&'a str> {
        let entry = self.entry_of(variable).filter(|entry| entry.kind == Entry::TEXT)?;
        Some(self.name(Name { row: entry.low_or_name, length: entry.name_length }))
    }

    pub(crate) fn parameter(&self, variable: Variable) -> Option<Parameter<'a>> {
        let entry = self.entry_of(variable)?;
        let kind = entry.parameter_kind()?;
        let name = self.name(Name { row: entry.low_or_name, length: entry.name_length });
        Some(Parameter { name, ..Self::nameless(entry, kind, variable) })
    }

    /// A parameter without its name, which is most of the cost of looking one up.
    #[inline]
    pub(crate) fn nameless_parameter(&self, variable: Variable) -> Option<Parameter<'a>> {
        let entry = self.entry_of(variable)?;
        Some(Self::nameless(entry, entry.parameter_kind()?, variable))
    }

    pub(crate) fn nameless_parameters(
        &self,
    ) -> impl Iterator<Item = Parameter<'a>> + Clone + use<'a> {
        self.parameter_rows().filter_map(|(row, entry)| {
            Some(Self::nameless(entry, entry.parameter_kind()?, Variable::in_table(row)))
        })
    }

    /// The parameter in `row`, without its name, and the row of the next.
    #[inline]
    pub(super) fn parameter_in_row(&self, row: u32) -> Option<(Parameter<'a>, u32)> {
        Some((self.nameless_parameter(Variable::in_table(row))?, self.entry(row)?.high_or_next))
    }

    #[inline]
    fn nameless(entry: &Entry, kind: ParameterKind, variable: Variable) -> Parameter<'a> {
        let Entry { index, position, rank, .. } = *entry;
        Parameter {
            name: "",
            kind,
            index,
            position,
            item: Item::from_bits(entry.item),
            rank,
            variable,
        }
    }

    pub(crate) fn matrix(&self, variable: Variable) -> Option<Matrix> {
        let declaration = self.get(variable.declaration()?).filter(|it| it.op() == Op::Matrix)?;
        let size = |position| self.constant(declaration.operand(position))?.bits().try_into().ok();
        Some(Matrix {
            role: declaration.matrix_role(),
            shape: [size(0)?, size(1)?, size(2)?],
            elem: declaration.item().elem(),
            layout: declaration.matrix_layout(),
        })
    }

    /// The array that `array` views, or `array` itself if it is no slice or view.
    #[inline]
    pub(crate) fn root_array(&self, array: Variable) -> Variable {
        match array.declaration().and_then(|index| self.get(index)) {
            Some(slice) if matches!(slice.op(), Op::Slice | Op::View) => {
                Variable(slice.link(Link::Root))
            }
            _ => array,
        }
    }

    pub(super) fn name(&self, name: Name) -> &'a str {
        let start = self.table.len().saturating_sub(name.row as usize + 1);
        let bytes: &[u8] = bytemuck::cast_slice(&self.table[start..]);
        let text = bytes.get(..name.length.into()).and_then(|text| str::from_utf8(text).ok());
        text.unwrap_or_default()
    }

    pub(super) fn parameter_rows(
        &self,
    ) -> impl Iterator<Item = (u32, &'a Entry)> + Clone + use<'a> {
        let table = self.table;
        let at = move |row| Some((row, entry_at(table, row)?));
        core::iter::successors(at(self.extent.first_parameter), move |(_, entry)| {
            at(entry.high_or_next)
        })
    }

    #[inline]
    fn entry(&self, row: u32) -> Option<&'a Entry> {
        entry_at(self.table, row)
    }

    #[inline]
    fn entry_of(&self, variable: Variable) -> Option<&'a Entry> {
        match variable.origin() {
            Origin::Table(row) => self.entry(row),
            _ => None,
        }
    }
}

#[inline]
fn entry_at(table: &[Entry], row: u32) -> Option<&Entry> {
    table.get(table.len().wrapping_sub(1).wrapping_sub(row as usize))
}

impl PartialEq for Body<'_> {
    fn eq(&self, other: &Self) -> bool {
        // Table rows depend on the order things were first mentioned in, so compare what they hold.
        let same = |ours: Variable, theirs: Variable| match ours.origin() {
            Origin::Table(_) => self.kind(ours) == other.kind(theirs),
            _ => ours == theirs && self.item(ours) == other.item(theirs),
        };
        let result = |operation: Operation| operation.result().unwrap_or(Variable::ABSENT);
        self.len() == other.len()
            && self.index_type() == other.index_type()
            && self.parameters().eq(other.parameters())
            && self.operations().zip(other.operations()).all(|(ours, theirs)| {
                ours.same_settings(&theirs)
                    && same(result(ours), result(theirs))
                    && ours.operands().count() == theirs.operands().count()
                    && ours
                        .operands()
                        .zip(theirs.operands())
                        .all(|(ours, theirs)| same(ours, theirs))
            })
    }
}

impl Eq for Body<'_> {}

impl fmt::Debug for Body<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parameters()).entries(self.operations()).finish()
    }
}
