//! The building methods of [`Scope`], one file per family, and the typing they share.

mod control;
mod conversions;
mod extensions;
mod memory;
mod printing;
mod procedures;
mod schedule;
mod variables;
mod vectorize;
mod warp;

use super::recorder::Recorder;
use super::{Body, Builtin, Constant, Elem, Item, Literal, Op, Operation, Role, Scope, Variable};
use crate::{ErrorKind, Place};

/// What a building method takes: a variable, a built-in, a typed constant or a Rust number.
///
/// A Rust number takes the type that the operation's other operands call for. With none to go by it
/// is a `bool`, an `f32`, or a `u32` (`i32` if one is negative). A cast converts it as it is, and a
/// bitcast reads it as a number of the size of the result's elements. An index is a `u32`, or a `u64` if it
/// is too large for that.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operand {
    /// Something already in the scope.
    Variable(Variable),
    /// A number with a type.
    Constant(Constant),
    /// A number without one.
    Literal(Literal),
}

impl From<Variable> for Operand {
    fn from(variable: Variable) -> Self {
        Self::Variable(variable)
    }
}

impl From<Builtin> for Operand {
    fn from(builtin: Builtin) -> Self {
        Self::Variable(builtin.into())
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

impl<T: Into<Literal>> From<T> for Operand {
    fn from(number: T) -> Self {
        Self::Literal(number.into())
    }
}

impl Operand {
    fn elem(self, body: &Body<'_>) -> Option<Elem> {
        match self {
            Self::Variable(variable) => body.item(variable).map(Item::elem),
            Self::Constant(constant) => Some(constant.elem()),
            Self::Literal(_) => None,
        }
    }
}

impl Scope<'_> {
    /// Records `op` and returns its result, a new local of the type the operands call for.
    pub fn apply(&self, op: Op, operands: &[Operand]) -> Variable {
        self.register(self.operation(op, operands, None))
    }

    /// Records `op` with its result going to the existing local or fragment `result`.
    pub fn apply_to(&self, result: Variable, op: Op, operands: &[Operand]) {
        self.register_to(result, self.operation(op, operands, self.item(result)));
    }

    fn register_to(&self, result: Variable, operation: Operation) {
        let (op, item, operation) = (operation.op(), self.item(result), operation.writing(result));
        self.record(|recorder| match item {
            Some(_) => recorder.push(operation),
            // Another scope's variable could otherwise pass for this operation's own declaration.
            None => Err(recorder.blame(op, ErrorKind::NotInScope(Place::Result))),
        });
    }

    /// Prepares `op` for [`register`](Self::register), so that settings can be added first.
    ///
    /// Its result is a new variable of type `result`, or else of the type the operands call for.
    #[must_use = "nothing is recorded until the operation is registered"]
    pub fn operation(&self, op: Op, operands: &[Operand], result: Option<Item>) -> Operation {
        let mut recorder = self.recorder.borrow_mut();
        let operation = recorder.attempt(|recorder| {
            prepare(recorder, op, operands, result).map_err(|kind| recorder.blame(op, kind))
        });
        operation.unwrap_or(Operation::bare(op))
    }

    /// The type of a variable, of an array's items or of a fragment's elements.
    pub fn item(&self, variable: Variable) -> Option<Item> {
        self.inspect(|body| body.item(variable))
    }
}

fn prepare(
    recorder: &mut Recorder<'_>,
    op: Op,
    operands: &[Operand],
    result: Option<Item>,
) -> Result<Operation, ErrorKind> {
    let signature = op.signature();
    let miscounted = ErrorKind::OperandCount { expected: signature.operands.len() as u8 };
    let elem = operation_elem(&recorder.body(), op, operands, result);
    let mut variables = [Variable::ABSENT; Operation::MAX_OPERANDS];
    for ((variable, operand), role) in variables.iter_mut().zip(operands).zip(signature.operands) {
        *variable = match *operand {
            Operand::Variable(variable) => variable,
            Operand::Constant(constant) => recorder.constant(constant)?,
            Operand::Literal(literal) => {
                let holds = |elem| Constant::new(elem, literal).is_some();
                let elem = source_elem(op, literal, result, holds)
                    .unwrap_or_else(|| literal_elem(*role, elem, holds));
                recorder.constant(
                    Constant::new(elem, literal).ok_or(ErrorKind::LiteralOutOfRange(elem))?,
                )?
            }
        };
    }
    let operation =
        variables.get(..operands.len()).and_then(|it| Operation::new(op, it)).ok_or(miscounted)?;
    Ok(match (result, signature.result) {
        (Some(item), _) => operation.declaring(item),
        (None, Some(role)) => {
            operation.declaring(inferred(&recorder.body(), &operation, role, elem))
        }
        (None, None) => operation,
    })
}

/// The type that a literal takes in `role`, in an operation that works on `elem`.
pub(crate) fn literal_elem(role: Role, elem: Elem, holds: impl Fn(Elem) -> bool) -> Elem {
    let candidates: &[Elem] = match role {
        Role::Counts => return Elem::U32,
        Role::Sums => return elem.sums(),
        Role::Index => &[Elem::U32, Elem::U64],
        Role::Label => &[Elem::U32, Elem::I32, Elem::U64, Elem::I64],
        Role::Step => &[elem, elem.signed()],
        _ => return role.fixed_elem().unwrap_or(elem),
    };
    candidates.iter().copied().find(|elem| holds(*elem)).unwrap_or(candidates[0])
}

/// The type of a literal that `op` converts to `result`, if `op` is such an operation. A cast must
/// be the first thing to round it or cut it short, and a bitcast needs the result's size. One that is
/// printed must keep its value.
pub(crate) fn source_elem(
    op: Op,
    literal: Literal,
    result: Option<Item>,
    holds: impl Fn(Elem) -> bool,
) -> Option<Elem> {
    let to = if op == Op::PrintValue { Elem::F64 } else { result?.elem() };
    let candidates: &[Elem] = match (op, literal) {
        (Op::PrintValue, Literal::Float(_)) => &[to],
        (Op::PrintValue, _) => &[Elem::Bool, Elem::U32, Elem::I32, Elem::U64, Elem::I64],
        (Op::Cast, Literal::Int(_)) if to.is_float() => &[Elem::U64, Elem::I64, to, Elem::F64],
        (Op::Cast, Literal::Int(_)) => &[Elem::U64, Elem::I64],
        (Op::Cast, Literal::Float(_)) if to.is_float() => &[to, Elem::F64],
        (Op::Cast, Literal::Float(_)) => &[Elem::F64],
        (Op::Bitcast, Literal::Int(_)) => match to.size() {
            1 => &[Elem::U8, Elem::I8],
            2 => &[Elem::U16, Elem::I16],
            4 => &[Elem::U32, Elem::I32],
            _ => &[Elem::U64, Elem::I64],
        },
        (Op::Bitcast, Literal::Float(_)) if to.size() == 8 => &[Elem::F64],
        _ => &[],
    };
    candidates.iter().copied().find(|elem| holds(*elem)).or(candidates.last().copied())
}

/// The element type that the operation works on.
pub(crate) fn operation_elem(
    body: &Body<'_>,
    op: Op,
    operands: &[Operand],
    result: Option<Item>,
) -> Elem {
    let signature = op.signature();
    let in_roles = |fits: fn(Role) -> bool| {
        let operands = operands.iter().zip(signature.operands);
        operands.filter(move |(_, role)| fits(**role)).map(|(it, _)| *it)
    };
    let from_result =
        result.filter(|_| signature.result.is_some_and(Role::is_typed)).map(Item::elem);
    let typed = in_roles(|role| role.is_typed() || role == Role::Accumulator)
        .find_map(|operand| operand.elem(body));
    typed.or(from_result).unwrap_or_else(|| {
        let step = in_roles(|role| role == Role::Step).find_map(|operand| operand.elem(body));
        let literals = in_roles(|role| role.is_typed() || role == Role::Step);
        let natural = literals.map(|operand| match operand {
            Operand::Literal(Literal::Bool(_)) => Elem::Bool,
            Operand::Literal(Literal::Float(_)) if op != Op::For => Elem::F32,
            Operand::Literal(Literal::Int(..0)) => Elem::I32,
            _ => Elem::U32,
        });
        step.or(natural.max_by_key(|elem| (elem.is_float(), elem.is_signed()))).unwrap_or(Elem::U32)
    })
}

/// The type of a result in `role`: as wide as the widest operand that it follows component by component.
fn inferred(body: &Body<'_>, operation: &Operation, role: Role, elem: Elem) -> Item {
    let elem = match role {
        Role::Index => body.index_type(),
        Role::Sums => return elem.sums().x8(),
        Role::Accumulator => Elem::F32,
        _ => role.fixed_elem().unwrap_or(elem),
    };
    let operands = operation.operands().zip(operation.op().signature().operands);
    let followed = operands
        .filter(|(_, role)| role.is_lanewise() || matches!(role, Role::Array | Role::Buffer));
    match followed.filter_map(|(operand, _)| body.item(operand)).max_by_key(|item| item.width()) {
        Some(widest) if role.is_lanewise() || role == Role::Array => widest.with_elem(elem),
        _ => Item::scalar(elem),
    }
}
