//! Records parameters and operations as they arrive.
//!
//! The operations may arrive first, so they name parameters by stand-ins that are replaced at the end.

use super::records::{
    Name, SavedOperand, SavedOperation, SavedOptions, SavedParameter, SavedResult,
};
use super::{Field, VERSION};
use crate::ir::{Operation, Scope, Variable};
use crate::text::setting::{Setting, Settings};
use crate::{Error, ErrorKind, Limit, Place, Site};
use core::{fmt, marker::PhantomData};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Error as _, Visitor};

/// Stands for the first parameter. No body is large enough to have a variable so high.
const FIRST_STAND_IN: u32 = 0xf000_0000;

/// The fields of a scope or a kernel, other than its body.
#[derive(Default)]
pub(super) struct Heading {
    pub(super) name: Name,
    pub(super) block_size: [u32; 3],
    pub(super) cluster_size: [u32; 3],
    pub(super) options: SavedOptions,
    pub(super) depth: u8,
    pub(super) layout_ref: Option<u16>,
}

pub(super) struct Loader<'s, 'a> {
    scope: &'s Scope<'a>,
    heading: Heading,
    version: u32,
}

impl<'s, 'a> Loader<'s, 'a> {
    pub(super) fn new(scope: &'s Scope<'a>) -> Self {
        Self { scope, heading: Heading::default(), version: 1 }
    }

    /// Whether the version that has been loaded has `field`.
    pub(super) fn expects(&self, field: Field) -> bool {
        field != Field::IndexType || self.version > 1
    }

    /// Loads the value of `field`.
    pub(super) fn field(&mut self, field: Field) -> FieldSeed<'_, 's, 'a> {
        FieldSeed(self, field)
    }

    /// A stand-in for a parameter that never came stays, and the verifier refuses it.
    pub(super) fn finish(self) -> Heading {
        let parameters: heapless::Vec<_, { Limit::Parameters.max() }> =
            self.scope.inspect(|body| body.nameless_parameters().map(|it| it.variable).collect());
        self.scope.replace_operands(|variable| {
            let position = variable.0.wrapping_sub(FIRST_STAND_IN);
            parameters.get(position as usize).copied().unwrap_or(variable)
        });
        self.heading
    }

    fn parameter(&self, saved: &SavedParameter<Name>) -> Result<(), Error> {
        self.scope.append_parameter((saved.kind, saved.index), &saved.name, saved.item, saved.rank);
        self.scope.error().map_or(Ok(()), Err)
    }

    fn operation(&self, saved: &SavedOperation) -> Result<(), Error> {
        let site =
            Site { index: self.scope.inspect(|body| body.len()), op: saved.op, tag: saved.tag };
        self.scope.register(self.rebuild(saved, site.index).map_err(|kind| kind.at(site))?);
        self.scope.error().map_or(Ok(()), Err)
    }

    fn rebuild(&self, saved: &SavedOperation, index: u32) -> Result<Operation, ErrorKind> {
        let earlier = |declaration, place| {
            let variable = (declaration < index).then(|| Variable::declared_at(declaration));
            variable.ok_or(ErrorKind::NotInScope(place))
        };
        let operands = (0..).zip(&saved.operands).map(|(position, operand)| match *operand {
            SavedOperand::Variable(declaration) => earlier(declaration, Place::Operand(position)),
            SavedOperand::Parameter(position) => Ok(Variable(FIRST_STAND_IN + u32::from(position))),
            SavedOperand::Constant(constant) => Ok(self.scope.constant(constant)),
            SavedOperand::Builtin(builtin) => Ok(builtin.into()),
            SavedOperand::Text(ref text) => Ok(self.scope.text(text)),
        });
        let operands: heapless::Vec<_, { Operation::MAX_OPERANDS }> =
            operands.collect::<Result<_, _>>()?;
        let expected = saved.op.signature().operands.len() as u8;
        let operation =
            Operation::new(saved.op, &operands).ok_or(ErrorKind::OperandCount { expected })?;
        let operation = match saved.result {
            Some(SavedResult::New(item)) => operation.declaring(item),
            Some(SavedResult::Variable(it)) => operation.writing(earlier(it, Place::Result)?),
            None => operation,
        };
        let mut settings = Settings::new();
        for setting in &saved.settings {
            setting.add_to(&mut settings, saved.op).map_err(ErrorKind::Invalid)?;
        }
        Setting::apply_all(&settings, saved.tag.map_or(operation, |tag| operation.with_tag(tag)))
    }
}

pub(super) struct FieldSeed<'l, 's, 'a>(&'l mut Loader<'s, 'a>, Field);

impl<'de> DeserializeSeed<'de> for FieldSeed<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let Self(loader, field) = self;
        match field {
            Field::Version => loader.version = check_version(u32::deserialize(input)?)?,
            Field::IndexType => {
                loader.scope.restore_index_type(Deserialize::deserialize(input)?);
                loader.scope.error().map_or(Ok(()), Err).map_err(D::Error::custom)?
            }
            Field::Name => loader.heading.name = Deserialize::deserialize(input)?,
            Field::BlockSize => loader.heading.block_size = Deserialize::deserialize(input)?,
            Field::ClusterSize => loader.heading.cluster_size = Deserialize::deserialize(input)?,
            Field::Options => loader.heading.options = Deserialize::deserialize(input)?,
            Field::Depth => loader.heading.depth = Deserialize::deserialize(input)?,
            Field::LayoutRef => loader.heading.layout_ref = Deserialize::deserialize(input)?,
            Field::Parameters => {
                input.deserialize_seq(Each(|it| loader.parameter(&it), PhantomData))?
            }
            Field::Operations => {
                input.deserialize_seq(Each(|it| loader.operation(&it), PhantomData))?
            }
        }
        Ok(())
    }
}

fn check_version<E: de::Error>(version: u32) -> Result<u32, E> {
    match version {
        0 => Err(E::custom("format version 0 is unknown")),
        1..=VERSION => Ok(version),
        _ => Err(E::custom(format_args!(
            "format version {version} needs a newer scopegen: this one reads up to version {VERSION}"
        ))),
    }
}

/// Hands each element of a sequence to a function.
struct Each<T, F: Fn(T) -> Result<(), Error>>(F, PhantomData<T>);

impl<'de, T: Deserialize<'de>, F: Fn(T) -> Result<(), Error>> Visitor<'de> for Each<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            self.0(element).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
