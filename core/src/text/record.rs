//! Records a header and statements with the builder, and ties its errors to the text.

use super::error::{Cause, Fault};
use super::lexer::{Lexer, unmarked};
use super::setting::Setting;
use super::statement::{self, Meaning, Statement, Statements, Target};
use super::symbols::Symbols;
use super::{header, number};
use crate::Error;
use crate::ir::{self, Effect, Item, Kernel, KernelBuilder, Operand, Operation, Scope};

/// The kernel in `source`, and the launches after it.
pub(super) fn kernel<'a, 's>(
    source: &'s str,
    storage: &'a mut [u8],
    workspace: &mut [u8],
) -> Result<(Kernel<'a>, &'s str), Fault<'s>> {
    if u32::try_from(source.len()).is_err() {
        return Err(Cause::Invalid("the text is 4 GiB or longer").at(&source[source.len()..]));
    }
    let (mut lexer, mut symbols) = (Lexer::new(source), Symbols::new(source, workspace));
    let name = header::name(&mut lexer)?;
    let builder = KernelBuilder::new(name, storage);
    check(&builder, name)?;
    header::parameters(&mut lexer, |it| {
        let parameter = builder.parameter(it.kind, unmarked(it.name), it.item, it.rank);
        check(&builder, it.name)?;
        symbols.declare(it.name, parameter)
    })?;
    let header::Attributes { block_size, cluster_size, index_type, options } =
        header::attributes(&mut lexer)?;
    let builder = builder.block_size(block_size).cluster_size(cluster_size);
    let builder = builder.index_type(index_type).options(|it| *it = options);

    let mut statements = Statements::new(lexer);
    while let Some(statement) = statements.next()? {
        record(&builder, &mut symbols, &statement)?;
    }
    let kernel = builder.finish().map_err(|error| blame(error, lexer, name))?;
    let mut after = statements.lexer;
    after.skip_newlines();
    match after.peek().text {
        "" | "launch" => Ok((kernel, after.rest_of(source))),
        _ => Err(after.expected("`launch` or the end of the file")),
    }
}

/// Blames `text` if building has failed.
fn check<'s>(scope: &Scope<'_>, text: &'s str) -> Result<(), Fault<'s>> {
    scope.error().map_or(Ok(()), |error| Err(Cause::Kernel(error).at(text)))
}

/// Finds the text of a verifier's error by reading `body` again.
fn blame<'s>(error: Error, body: Lexer<'s>, kernel_name: &'s str) -> Fault<'s> {
    let mut statements = Statements::new(body);
    let mut all = core::iter::from_fn(|| statements.next().ok().flatten());
    let statement = error.site().and_then(|site| all.nth(site.index as usize));
    Cause::Kernel(error).at(statement.map_or(kernel_name, |it| it.text_for(error.kind())))
}

fn record<'s>(
    scope: &Scope<'_>,
    symbols: &mut Symbols<'s, '_>,
    statement: &Statement<'s>,
) -> Result<(), Fault<'s>> {
    let Statement { op, text, target, .. } = *statement;
    let blamed = |cause| Cause::kernel(cause).at(text);
    check_target(statement)?;
    let (existing, item) = match target {
        Some(Target::Existing(name)) => symbols.get(name).map(|it| (Some(it), scope.item(it)))?,
        Some(Target::New(_, item)) => (None, item),
        None => (None, None),
    };
    scope.set_tag(statement.tag);
    let operation = scope.operation(op, &operands(scope, symbols, statement, item)?, item);
    let operation = Setting::apply_all(&statement.settings, operation).map_err(blamed)?;
    let result = scope.register(existing.map_or(operation, |it| operation.writing(it)));
    check(scope, text)?;

    if op.closes_scope() {
        symbols.close_scope();
    }
    if op.opens_scope() {
        symbols.open_scope().map_err(blamed)?;
    }
    match target {
        Some(Target::New(name, _)) => symbols.declare(name, result),
        _ => Ok(()),
    }
}

/// Refuses a statement whose result would be lost, or whose result's type would be a guess.
fn check_target<'s>(statement: &Statement<'s>) -> Result<(), Fault<'s>> {
    let signature = statement.op.signature();
    let (problem, text) = match (statement.target, signature.result) {
        (Some(_), None) => ("the operation has no result", statement.text),
        (None, Some(_)) if signature.effect != Effect::Memory => {
            ("the result needs a place: put `let name =` or `name =` first", statement.text)
        }
        (Some(Target::New(name, None)), _) if statement.op.needs_result_type() => {
            ("the operands do not give the type: write it, as in `let name: f32 =`", name)
        }
        _ => return Ok(()),
    };
    Err(Cause::Invalid(problem).at(text))
}

type Operands = heapless::Vec<Operand, { Operation::MAX_OPERANDS }>;

/// Bare numbers are read once their type is known, since going through an `f64` would round twice.
fn operands<'s>(
    scope: &Scope<'_>,
    symbols: &Symbols<'s, '_>,
    statement: &Statement<'s>,
    result: Option<Item>,
) -> Result<Operands, Fault<'s>> {
    let operands = statement.operands.iter().map(|term| match term.meaning {
        Meaning::Name => symbols.get(term.text).map(Operand::from),
        Meaning::Builtin(builtin) => Ok(builtin.into()),
        Meaning::Constant(constant) => Ok(constant.into()),
        Meaning::Bare => Ok(number::stand_in(term.text).into()),
        Meaning::UnitStep => Ok(1.into()),
    });
    let mut operands = operands.collect::<Result<Operands, _>>()?;
    let elem = scope.inspect(|body| ir::operation_elem(body, statement.op, &operands, result));
    let written = statement.operands.iter().zip(statement.op.signature().operands);
    for (operand, (term, role)) in operands.iter_mut().zip(written) {
        if let Meaning::Bare = term.meaning {
            let holds = |elem| ir::Constant::parse(elem, term.text).is_some();
            let source = ir::source_elem(statement.op, number::stand_in(term.text), result, holds);
            let elem = source.unwrap_or_else(|| ir::literal_elem(*role, elem, holds));
            *operand = statement::constant(elem, term.text)?.into();
        }
    }
    Ok(operands)
}
