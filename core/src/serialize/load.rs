//! Reads the fields of a scope or kernel in whatever order they come, and verifies the whole.

use super::loader::{Heading, Loader};
use super::{Field, Form, KERNEL, SCOPE};
use crate::ir::{FixedScope, Kernel, KernelBuf, KernelBuilder, Scope};
use crate::{Error, ErrorKind, verify};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Error as _, Visitor};

/// Loads and verifies a [`Scope`] in the storage it holds.
#[derive(Debug)]
pub struct ScopeSeed<'a>(&'a mut [u8]);

impl<'a> ScopeSeed<'a> {
    /// `storage` needs no alignment, and its contents do not matter.
    pub const fn new(storage: &'a mut [u8]) -> Self {
        Self(storage)
    }
}

/// Loads and verifies a [`Kernel`] in the storage it holds.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{KernelBuilder, KernelSeed};
/// use serde::de::DeserializeSeed;
///
/// let (mut first, mut second) = ([0; 256], [0; 256]);
/// let kernel = KernelBuilder::new("empty", &mut first).finish()?;
/// let json = serde_json::to_string(&kernel)?;
///
/// let mut input = serde_json::Deserializer::from_str(&json);
/// assert_eq!(KernelSeed::new(&mut second).deserialize(&mut input)?, kernel);
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct KernelSeed<'a>(&'a mut [u8]);

impl<'a> KernelSeed<'a> {
    /// `storage` needs no alignment, and its contents do not matter.
    pub const fn new(storage: &'a mut [u8]) -> Self {
        Self(storage)
    }
}

impl<'de, 'a> DeserializeSeed<'de> for ScopeSeed<'a> {
    type Value = Scope<'a>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Scope<'a>, D::Error> {
        let scope = Scope::root(self.0);
        load_scope(&scope, input).map(|()| scope)
    }
}

impl<'de, const N: usize> Deserialize<'de> for FixedScope<N> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut owner = Self::new();
        owner.edit(|scope| load_scope(scope, input)).map(|()| owner)
    }
}

impl<'de, 'a> DeserializeSeed<'de> for KernelSeed<'a> {
    type Value = Kernel<'a>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Kernel<'a>, D::Error> {
        let scope = Scope::root(self.0);
        let heading = load(&scope, &KERNEL, input)?;
        let builder = KernelBuilder::around(&heading.name, scope)
            .block_size(heading.block_size)
            .cluster_size(heading.cluster_size);
        builder.options(|options| *options = heading.options.0).finish().map_err(D::Error::custom)
    }
}

impl<'de, const N: usize> Deserialize<'de> for KernelBuf<[u8; N]> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut storage = [0; N];
        Self::new(&KernelSeed(&mut storage).deserialize(input)?, [0; N]).map_err(D::Error::custom)
    }
}

fn load_scope<'de, D: Deserializer<'de>>(scope: &Scope<'_>, input: D) -> Result<(), D::Error> {
    let heading = load(scope, &SCOPE, input)?;
    check_scope(scope, &heading).map_err(D::Error::custom)
}

fn check_scope(scope: &Scope<'_>, heading: &Heading) -> Result<(), Error> {
    // A child is saved while it is open, so here the depth says whether every scope must be closed.
    match scope.inspect(|body| verify::verify_body(body, false, None)) {
        Err(error) if error.kind() != verify::NEVER_CLOSED || heading.depth == 0 => {
            return Err(error);
        }
        _ => {}
    }
    let layout = scope.layout_ref();
    let layout_ref = scope.inspect(|body| Some(body.nameless_parameter(layout?)?.position));
    if (scope.depth(), layout_ref) != (heading.depth, heading.layout_ref) {
        return Err(
            ErrorKind::Invalid("`depth` or `layout_ref` does not match the operations").into()
        );
    }
    Ok(())
}

fn load<'de, D: Deserializer<'de>>(
    scope: &Scope<'_>,
    form: &'static Form,
    input: D,
) -> Result<Heading, D::Error> {
    input.deserialize_struct(form.name, form.fields, Fields { form, loader: Loader::new(scope) })
}

struct Fields<'s, 'a> {
    form: &'static Form,
    loader: Loader<'s, 'a>,
}

impl<'de> Visitor<'de> for Fields<'_, '_> {
    type Value = Heading;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a saved {}", self.form.name)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut values: A) -> Result<Heading, A::Error> {
        for &name in self.form.fields {
            let field = name.parse().map_err(A::Error::custom)?;
            if !self.loader.expects(field) {
                continue;
            }
            values
                .next_element_seed(self.loader.field(field))?
                .ok_or_else(|| A::Error::missing_field(name))?;
        }
        Ok(self.loader.finish())
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut entries: A) -> Result<Heading, A::Error> {
        let mut seen = [false; Field::ALL.len()];
        while let Some(Key(field)) = entries.next_key()? {
            if !self.form.has(field) {
                return Err(A::Error::unknown_field(field.name(), self.form.fields));
            }
            if core::mem::replace(&mut seen[field as usize], true) {
                return Err(A::Error::duplicate_field(field.name()));
            }
            entries.next_value_seed(self.loader.field(field))?;
        }
        // Some formats have no way to write an absent value but to leave its field out.
        seen[Field::LayoutRef as usize] = true;
        seen[Field::IndexType as usize] |= !self.loader.expects(Field::IndexType);
        match Field::ALL.iter().find(|&&field| self.form.has(field) && !seen[field as usize]) {
            Some(field) => Err(A::Error::missing_field(field.name())),
            None => Ok(self.loader.finish()),
        }
    }
}

/// A field's name. Formats such as RON spell one differently from a string.
struct Key(Field);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_identifier(crate::named::Text::new("field")).map(Self)
    }
}
