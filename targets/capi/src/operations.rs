//! A kernel's variables and operations.

use crate::builder::build;
use crate::call::{Call, bad, spelt};
use crate::handle::Draft;
use crate::{Error, Handle, SCOPEGEN_BAD_KERNEL, SCOPEGEN_NONE};
use core::ffi::c_char;
use scopegen::ir::{self, Builtin, Constant, Elem, Item, Literal, Op, Operand, Operation, Scope};
use scopegen::{ErrorKind, Place};

/// Something that an operation reads or writes. It means nothing outside its own kernel. It is 0
/// for an operation without a result, and once building has failed.
pub type Variable = u32;

/// What a launch supplies for a parameter.
pub type ParameterKind = u32;
/// A buffer that holds data at launch.
pub const SCOPEGEN_PARAMETER_INPUT: ParameterKind = 0;
/// A buffer for results.
pub const SCOPEGEN_PARAMETER_OUTPUT: ParameterKind = 1;
/// One number.
pub const SCOPEGEN_PARAMETER_SCALAR: ParameterKind = 2;

/// Adds a parameter of a type such as "f32" or "f16x8". A buffer whose `rank` is not 0 is a tensor,
/// and is launched with a shape and strides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_add_parameter(
    kernel: *mut Handle,
    kind: ParameterKind,
    name: *const c_char,
    r#type: *const c_char,
    rank: u32,
) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, draft| {
            let kind = match kind {
                SCOPEGEN_PARAMETER_INPUT => ir::ParameterKind::Input,
                SCOPEGEN_PARAMETER_OUTPUT => ir::ParameterKind::Output,
                SCOPEGEN_PARAMETER_SCALAR => ir::ParameterKind::Scalar,
                _ => return Err(bad("kind", "stands for no kind of parameter")),
            };
            let (name, item) = (call.string("name", name)?, call.word("type", r#type)?);
            let rank = rank.try_into().unwrap_or(u8::MAX);
            Ok(draft.builder.parameter(kind, name, item, rank).to_bits())
        })
    }
}

/// A built-in, such as "absolute_pos".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_builtin(kernel: *mut Handle, name: *const c_char) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, _| {
            Ok(ir::Variable::from(call.word::<Builtin>("name", name)?).to_bits())
        })
    }
}

/// A constant of a type such as "f32" or "u32". A float type rounds `value`; an integer type must
/// hold it exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_constant(
    kernel: *mut Handle,
    r#type: *const c_char,
    value: f64,
) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe { constant(kernel, r#type, |elem| Constant::new(elem, value)) }
}

/// A constant with these bits: for a "bool", a 64-bit integer or a particular NaN. A negative
/// integer may come extended by its sign.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_constant_bits(
    kernel: *mut Handle,
    r#type: *const c_char,
    bits: u64,
) -> Variable {
    let extended = Literal::from(bits.cast_signed());
    let exact = |it: &Constant| it.bits() == bits || it.to_literal() == extended;
    // SAFETY: by the crate's contract.
    unsafe { constant(kernel, r#type, |elem| Some(Constant::from_bits(elem, bits)).filter(exact)) }
}

/// A text in UTF-8, as an operand of "print" or "assert". Their values are those of the "print_value"s just before them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_text(kernel: *mut Handle, text: *const c_char) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, draft| Ok(draft.builder.text(call.string("text", text)?).to_bits()))
    }
}

/// Appends an operation, and returns its result as a new variable.
///
/// `op` is spelt as in the text form, with any settings: "add", "load.acquire.gpu". "if", "for",
/// "loop", "block", "switch", "case" and "default" open a scope, which "else" or "end" closes. `type` is the
/// result's, and may be null where the operands give it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_emit(
    kernel: *mut Handle,
    op: *const c_char,
    r#type: *const c_char,
    operands: *const Variable,
    count: usize,
) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        emit(kernel, op, operands, count, |call| {
            Ok(Destination::New(
                (!r#type.is_null()).then(|| call.word("type", r#type)).transpose()?,
            ))
        })
    }
}

/// Appends an operation whose result goes to an existing local or matrix fragment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_emit_to(
    kernel: *mut Handle,
    op: *const c_char,
    result: Variable,
    operands: *const Variable,
    count: usize,
) {
    let result = Destination::Existing(ir::Variable::from_bits(result));
    // SAFETY: by the crate's contract.
    unsafe { emit(kernel, op, operands, count, |_| Ok(result)) };
}

unsafe fn constant(
    kernel: *mut Handle,
    elem: *const c_char,
    value: impl FnOnce(Elem) -> Option<Constant>,
) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, draft| {
            let elem = call.word("type", elem)?;
            let constant = value(elem).ok_or(ErrorKind::LiteralOutOfRange(elem));
            Ok(draft.builder.constant(constant.map_err(scopegen::Error::from)?).to_bits())
        })
    }
}

#[derive(Clone, Copy)]
enum Destination {
    New(Option<Item>),
    Existing(ir::Variable),
}

unsafe fn emit(
    kernel: *mut Handle,
    spelling: *const c_char,
    operands: *const Variable,
    count: usize,
    destination: impl FnOnce(&mut Call) -> Result<Destination, Error>,
) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, draft| {
            let (spelling, operands) =
                (call.string("op", spelling)?, call.array("operands", operands, count)?);
            let (mut words, destination) = (spelling.split('.'), destination(call)?);
            let op = spelt(words.next().unwrap_or_default())?;
            let operation = prepare(&draft.builder, op, operands, destination)
                .and_then(|it| it.with_settings(words));
            let operation = operation.map_err(|cause| draft.blame(spelling, cause))?;
            let result = draft.builder.register(operation);
            draft.count_operation();
            Ok(result.to_bits())
        })
    }
}

/// Leaves the types to the verifier, but refuses what would pass for something that was not meant.
fn prepare(
    scope: &Scope<'_>,
    op: Op,
    variables: &[Variable],
    destination: Destination,
) -> Result<Operation, ErrorKind> {
    // One too many is enough for the builder to refuse.
    let mut operands = [Operand::from(0); Operation::MAX_OPERANDS + 1];
    for ((position, operand), &variable) in (0..).zip(&mut operands).zip(variables) {
        let variable = ir::Variable::from_bits(variable);
        scope.item(variable).ok_or(ErrorKind::NotInScope(Place::Operand(position)))?;
        *operand = variable.into();
    }
    let operands = &operands[..variables.len().min(operands.len())];
    match destination {
        Destination::New(None) if op.needs_result_type() => {
            Err(ErrorKind::Invalid("the operands do not give the result's type, so pass one"))
        }
        Destination::New(item) => Ok(scope.operation(op, operands, item)),
        Destination::Existing(result) => {
            let item = scope.item(result).ok_or(ErrorKind::NotInScope(Place::Result))?;
            Ok(scope.operation(op, operands, Some(item)).writing(result))
        }
    }
}

impl Draft {
    /// Worded as the builder's own errors are.
    fn blame(&self, spelling: &str, cause: ErrorKind) -> Error {
        let (operation, tag) = (self.operations.get(), self.tag.get());
        let place = core::fmt::from_fn(|f| {
            match operation {
                SCOPEGEN_NONE => f.write_str("in a step of a loop")?,
                _ => write!(f, "operation {operation}")?,
            }
            if tag == SCOPEGEN_NONE { Ok(()) } else { write!(f, ", tag {tag}") }
        });
        Error::new(SCOPEGEN_BAD_KERNEL, &format_args!("`{spelling:.80}` ({place}): {cause}"))
    }
}
