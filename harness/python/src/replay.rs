//! Records the front end's instructions with the builder.

use crate::errors::{Refused, spelt};
use crate::schedule::Schedule;
use crate::tables::constant;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};
use scopegen::ir::{Builtin, Constant, Item, Op, Operand, Scope, Variable};
use scopegen::{Error, ErrorKind, Place, Site};
use std::collections::HashMap;

/// The front end's number for a variable. The parameters have the first ones, and 0 stands for none.
pub(crate) type Id = u32;

pub(crate) enum Source {
    Variable(Id),
    Builtin(Builtin),
    Constant(Constant),
    Text(String),
}

pub(crate) enum Instruction {
    Operation {
        op: Op,
        settings: String,
        result: Id,
        /// Of a new result. Without it, the result goes to an existing variable.
        item: Option<Item>,
        operands: Vec<Source>,
        tag: u32,
    },
    Pipeline {
        schedule: Py<Schedule>,
        trips: Source,
        /// What the steps call the trip that they work on.
        trip: Id,
        /// The code for each of [`Schedule::issues`].
        issues: Vec<Vec<Instruction>>,
        tag: u32,
    },
}

impl Source {
    /// From a variable's number, a built-in's name, a type's name with a number, or "text" with one.
    fn read(operand: &Bound<'_, PyAny>) -> PyResult<Self> {
        if operand.is_instance_of::<PyInt>() {
            return Ok(Self::Variable(operand.extract()?));
        }
        if let Ok(name) = operand.cast::<PyString>() {
            return Ok(Self::Builtin(spelt(name.to_str()?)?));
        }
        let (elem, number): (String, Bound<'_, PyAny>) = operand.extract()?;
        if elem == "text" {
            return Ok(Self::Text(number.extract()?));
        }
        let out_of_range = || Refused::new_err(format!("{number} is not a value of {elem}"));
        constant(spelt(&elem)?, &number).map(Self::Constant).ok_or_else(out_of_range)
    }
}

impl Instruction {
    /// From a list of the tuples that `_frontend/code.py` describes.
    pub(crate) fn read_all(code: &Bound<'_, PyList>) -> PyResult<Vec<Self>> {
        code.iter().map(|it| Self::read(&it)).collect()
    }

    fn read(tuple: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (spelling, result, item, operands, tag): (
            String,
            _,
            Option<String>,
            Bound<'_, PyAny>,
            _,
        ) = tuple.extract()?;
        if spelling == "pipeline" {
            let (trips, schedule, issues): (Bound<'_, PyAny>, _, Vec<Bound<'_, PyList>>) =
                operands.extract()?;
            let issues = issues.iter().map(Self::read_all).collect::<PyResult<_>>()?;
            let trips = Source::read(&trips)?;
            return Ok(Self::Pipeline { schedule, trips, trip: result, issues, tag });
        }
        let (name, settings) = spelling.split_once('.').unwrap_or((&spelling, ""));
        Ok(Self::Operation {
            op: spelt(name)?,
            settings: settings.into(),
            result,
            item: item.as_deref().map(spelt).transpose()?,
            operands: operands.try_iter()?.map(|it| Source::read(&it?)).collect::<PyResult<_>>()?,
            tag,
        })
    }
}

pub(crate) struct Replay<'s, 'a> {
    pub(crate) scope: &'s Scope<'a>,
    /// A pipeline repeats its steps' code, so a number stands for its latest declaration.
    pub(crate) variables: HashMap<Id, Variable>,
}

impl Replay<'_, '_> {
    pub(crate) fn run(&mut self, code: &[Instruction]) -> Result<(), Error> {
        let scope = self.scope;
        for instruction in code {
            match instruction {
                Instruction::Operation { op, settings, result, item, operands, tag } => {
                    scope.set_tag(Some(*tag));
                    self.record(*op, settings, *result, *item, operands)
                        .map_err(|kind| kind.at(Site::new(0, *op, Some(*tag))))?;
                }
                Instruction::Pipeline { schedule, trips, trip, issues, tag } => {
                    let (mut issues, mut outcome) = (issues.iter(), Ok(()));
                    scope.set_tag(Some(*tag));
                    schedule.get().expand(scope, self.operand(trips, 0)?, |issue| {
                        self.variables.insert(*trip, issue.trip);
                        let code = issues.next().ok_or(ErrorKind::Invalid("a step has no code"));
                        outcome = outcome.and_then(|()| self.run(code?));
                        scope.set_tag(Some(*tag));
                    });
                    outcome?;
                }
            }
            scope.error().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn record(
        &mut self,
        op: Op,
        settings: &str,
        result: Id,
        item: Option<Item>,
        operands: &[Source],
    ) -> Result<(), ErrorKind> {
        let operands = (0..).zip(operands).map(|(position, it)| self.operand(it, position));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        // A text is refused before it belongs to an operation.
        self.scope.error().map_or(Ok(()), |error| Err(error.kind()))?;
        let operation = if result != 0 && item.is_none() {
            let existing = self.variable(result, Place::Result)?;
            self.scope.operation(op, &operands, self.scope.item(existing)).writing(existing)
        } else {
            self.scope.operation(op, &operands, item)
        };
        let declared =
            self.scope.register(operation.with_settings(settings.split_terminator('.'))?);
        if item.is_some() {
            self.variables.insert(result, declared);
        }
        Ok(())
    }

    fn operand(&self, source: &Source, position: u8) -> Result<Operand, ErrorKind> {
        Ok(match *source {
            Source::Variable(id) => self.variable(id, Place::Operand(position))?.into(),
            Source::Builtin(builtin) => builtin.into(),
            Source::Constant(constant) => constant.into(),
            Source::Text(ref text) => self.scope.text(text).into(),
        })
    }

    fn variable(&self, id: Id, place: Place) -> Result<Variable, ErrorKind> {
        self.variables.get(&id).copied().ok_or(ErrorKind::NotInScope(place))
    }
}
