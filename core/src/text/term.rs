//! Operands, and the operations that they wait in until those are recorded.

use super::error::{Cause, Fault};
use super::known::Known;
use super::number;
use super::setting::Settings;
use crate::ir::{Constant, Elem, Item, Op, Operand, Operation, Variable};
use crate::{ErrorKind, Place};

/// An operand or an expression, with its text.
#[derive(Clone, Copy)]
pub(super) struct Term<'s> {
    pub(super) text: &'s str,
    pub(super) meaning: Meaning<'s>,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning<'s> {
    Variable(Variable),
    Constant(Constant),
    /// A number as it is written, which takes its type from the operation. It is read once that is known, since
    /// going through an `f64` would round twice.
    Bare(&'s str),
    Known(Known),
    /// The result of the reader's pending [`Call`].
    Pending,
    /// That of a function which returns nothing.
    Nothing,
}

impl<'s> Term<'s> {
    pub(super) const fn new(text: &'s str, meaning: Meaning<'s>) -> Self {
        Self { text, meaning }
    }

    /// Its value, if it is a number without a type.
    pub(super) fn known(&self) -> Option<Known> {
        match self.meaning {
            Meaning::Known(known) => Some(known),
            Meaning::Bare(digits) => Known::parse(digits),
            _ => None,
        }
    }

    /// The same, as the value of a name. A float keeps its digits.
    pub(super) fn named(&self) -> Meaning<'s> {
        self.known()
            .filter(|it| !matches!(it, Known::Float(_)))
            .map_or(self.meaning, Meaning::Known)
    }

    /// It, or for a number without a type, a literal that would be given the same one.
    pub(super) fn stand_in(&self) -> Operand {
        match self.meaning {
            Meaning::Variable(variable) => variable.into(),
            Meaning::Constant(constant) => constant.into(),
            Meaning::Bare(digits) => number::stand_in(digits).into(),
            Meaning::Known(known) => known.literal().into(),
            Meaning::Pending | Meaning::Nothing => Variable::ABSENT.into(),
        }
    }

    /// A number without a type, as an `elem`.
    pub(super) fn typed(&self, elem: Elem) -> Result<Constant, Fault<'s>> {
        let constant = match self.meaning {
            Meaning::Bare(digits) => Constant::parse(elem, digits),
            Meaning::Known(known) => {
                known.typed(elem).map_err(|it| Cause::Invalid(it).at(self.text))?
            }
            _ => None,
        };
        constant.ok_or(Cause::kernel(ErrorKind::LiteralOutOfRange(elem)).at(self.text))
    }
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub(super) enum Target<'s> {
    /// Nowhere: the operation is a statement.
    None,
    /// To a new local. One within an expression has the text of that for a name.
    New(&'s str, Option<Item>),
    Existing(&'s str, Variable),
}

/// An operation with its operands.
pub(super) struct Call<'s> {
    pub(super) op: Op,
    /// The text that stands for the operation as a whole.
    pub(super) text: &'s str,
    pub(super) settings: Settings,
    /// The type of its result, if it names one.
    pub(super) item: Option<Item>,
    pub(super) operands: heapless::Vec<Term<'s>, { Operation::MAX_OPERANDS }>,
}

impl<'s> Call<'s> {
    pub(super) fn new(op: Op, text: &'s str, operands: &[Term<'s>]) -> Self {
        let operands = heapless::Vec::from_slice(operands).unwrap_or_default();
        Self { op, text, settings: Settings::new(), item: None, operands }
    }

    pub(super) fn push(&mut self, term: Term<'s>) -> Result<(), Fault<'s>> {
        let expected = self.op.signature().operands.len() as u8;
        let too_many = Cause::kernel(ErrorKind::OperandCount { expected });
        self.operands.push(term).map_err(|_| too_many.at(self.text))
    }

    /// The part of its text that `cause` is about.
    pub(super) fn text_for(&self, cause: ErrorKind, target: Target<'s>) -> &'s str {
        let (ErrorKind::NotInScope(place)
        | ErrorKind::WrongKind { place, .. }
        | ErrorKind::WrongType { place, .. }) = cause
        else {
            return self.text;
        };
        match (place, target) {
            (Place::Operand(index), _) => {
                self.operands.get(usize::from(index)).map_or(self.text, |it| it.text)
            }
            (Place::Result, Target::New(name, _) | Target::Existing(name, _)) => name,
            (Place::Result, Target::None) => self.text,
        }
    }
}
