//! The parts of the serialised form. Binary formats store fields and variants by position, so their
//! order is as fixed as their names.

use crate::Limit;
use crate::ir::{Builtin, Constant, Convention, Item, Op, Operation, Options, ParameterKind};
use crate::text::setting::Settings;
use serde::{Deserialize, Serialize};

pub(super) type Name = heapless::String<{ Limit::NameLength.max() }>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename = "Parameter")]
pub(super) struct SavedParameter<N> {
    pub(super) kind: ParameterKind,
    pub(super) index: u16,
    pub(super) name: N,
    #[serde(rename = "type")]
    pub(super) item: Item,
    pub(super) rank: u8,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename = "Operation")]
pub(super) struct SavedOperation {
    pub(super) op: Op,
    #[serde(default)]
    pub(super) settings: Settings,
    pub(super) result: Option<SavedResult>,
    #[serde(default)]
    pub(super) operands: heapless::Vec<SavedOperand, { Operation::MAX_OPERANDS }>,
    pub(super) tag: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename = "Result")]
pub(super) enum SavedResult {
    New(Item),
    /// What the operation at this index declared.
    Variable(u32),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename = "Operand")]
#[expect(clippy::large_enum_variant, reason = "there is no heap for the text")]
pub(super) enum SavedOperand {
    /// What the operation at this index declared.
    Variable(u32),
    /// The parameter at this position.
    Parameter(u16),
    Constant(Constant),
    Builtin(Builtin),
    Text(heapless::String<{ Limit::TextLength.max() }>),
}

/// serde checks that this lists every field of [`Options`].
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Options", rename = "Options")]
struct OptionFields {
    checked: bool,
    contract: bool,
    fast_math: bool,
    no_alias: bool,
    convention: Convention,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct SavedOptions(#[serde(with = "OptionFields")] pub(super) Options);
