use super::records::{SavedOperand, SavedOperation, SavedOptions, SavedParameter, SavedResult};
use super::{Field, Form, KERNEL, SCOPE, VERSION};
use crate::ir::{Body, Elem, Kernel, KernelBuf, Operation, Variable, VariableKind};
use crate::text::setting::Setting;
use crate::{Error, ErrorKind, Place};
use serde::ser::{Error as _, Serialize, SerializeSeq, SerializeStruct, Serializer};

/// What is saved of a scope, whoever owns its storage.
pub(crate) struct ScopeView<'a> {
    pub(crate) body: Body<'a>,
    pub(crate) depth: u8,
    pub(crate) layout_ref: Variable,
    pub(crate) error: Option<Error>,
}

impl Serialize for ScopeView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // What was recorded before the failure would load as a whole scope.
        if let Some(error) = self.error {
            return Err(S::Error::custom(error));
        }
        let layout_ref = self.body.nameless_parameter(self.layout_ref).map(|it| it.position);
        save(serializer, &SCOPE, &self.body, |fields| {
            fields.serialize_field(Field::Depth.name(), &self.depth)?;
            fields.serialize_field(Field::LayoutRef.name(), &layout_ref)
        })
    }
}

impl Serialize for Kernel<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        save(serializer, &KERNEL, self.body(), |fields| {
            fields.serialize_field(Field::Name.name(), self.name())?;
            fields.serialize_field(Field::BlockSize.name(), &self.block_size())?;
            fields.serialize_field(Field::ClusterSize.name(), &self.cluster_size())?;
            fields.serialize_field(Field::Options.name(), &SavedOptions(self.options()))
        })
    }
}

impl<B: AsRef<[u8]>> Serialize for KernelBuf<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.kernel().serialize(serializer)
    }
}

fn save<S: Serializer>(
    serializer: S,
    form: &Form,
    body: &Body<'_>,
    own_fields: impl FnOnce(&mut S::SerializeStruct) -> Result<(), S::Error>,
) -> Result<S::Ok, S::Error> {
    let parameters = body.parameters().map(|it| {
        Ok(SavedParameter {
            kind: it.kind,
            index: it.index,
            name: it.name,
            item: it.item,
            rank: it.rank,
        })
    });
    let operations = (0..).zip(body.operations()).map(|(index, operation)| {
        saved_operation(body, index, &operation).map_err(|kind| kind.at(operation.site(index)))
    });
    let is_wide = body.index_type() != Elem::U32;
    let mut fields =
        serializer.serialize_struct(form.name, form.fields.len() - usize::from(!is_wide))?;
    fields.serialize_field(Field::Version.name(), if is_wide { &VERSION } else { &1 })?;
    own_fields(&mut fields)?;
    fields
        .serialize_field(Field::Parameters.name(), &List(body.parameters().count(), parameters))?;
    fields.serialize_field(Field::Operations.name(), &List(body.operations().len(), operations))?;
    if is_wide {
        fields.serialize_field(Field::IndexType.name(), &body.index_type())?;
    }
    fields.end()
}

/// A sequence with its length, which binary formats need first.
struct List<I>(usize, I);

impl<T: Serialize, I: Iterator<Item = Result<T, Error>> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.0))?;
        for element in self.1.clone() {
            list.serialize_element(&element.map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}

fn saved_operation(
    body: &Body<'_>,
    index: u32,
    operation: &Operation,
) -> Result<SavedOperation, ErrorKind> {
    let not_a_local = ErrorKind::WrongKind { place: Place::Result, expected: "a local" };
    let result = match operation.result() {
        None => None,
        Some(_) if operation.declares(index) => Some(SavedResult::New(operation.item())),
        Some(existing) => Some(SavedResult::Variable(existing.declaration().ok_or(not_a_local)?)),
    };
    let operands = (0..).zip(operation.operands()).map(|(position, operand)| {
        saved_operand(body, operand).ok_or(ErrorKind::NotInScope(Place::Operand(position)))
    });
    Ok(SavedOperation {
        op: operation.op(),
        settings: Setting::all_of(operation).collect(),
        result,
        operands: operands.collect::<Result<_, _>>()?,
        tag: operation.tag(),
    })
}

fn saved_operand(body: &Body<'_>, operand: Variable) -> Option<SavedOperand> {
    if let Some(index) = operand.declaration() {
        return Some(SavedOperand::Variable(index));
    }
    match body.kind(operand)? {
        VariableKind::Parameter(parameter) => Some(SavedOperand::Parameter(parameter.position)),
        VariableKind::Constant(constant) => Some(SavedOperand::Constant(constant)),
        VariableKind::Builtin(builtin) => Some(SavedOperand::Builtin(builtin)),
        VariableKind::Text(text) => text.try_into().ok().map(SavedOperand::Text),
        _ => None,
    }
}
