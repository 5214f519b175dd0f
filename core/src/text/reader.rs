//! The state of reading a file, and the way through the whole of one.

use super::error::{Cause, Fault, ParseError, offset_of};
use super::lexer::{Lexer, unmarked};
use super::symbols::{Binding, Symbols};
use super::term::Call;
use super::{Given, Trace, header};
use crate::Error;
use crate::ir::{Detached, Kernel, KernelBuilder, Scope};

pub(super) type Read<'s, T = ()> = Result<T, Fault<'s>>;

pub(super) struct Reader<'s, 'r, 'w, 'a> {
    pub(super) lexer: Lexer<'s>,
    pub(super) symbols: &'r mut Symbols<'s, 'w>,
    /// Where operations go. There is none while a constant is worked out.
    pub(super) scope: Option<&'r Scope<'a>>,
    /// Whether the file's version has expressions, and all else that came with them.
    pub(super) has_expressions: bool,
    /// An operation that waits to learn where its result goes. It is recorded before any other is read.
    pub(super) pending: Option<Call<'s>>,
    /// How deep the expression at hand is, and whether it is within brackets, where a line may end.
    pub(super) depth: u8,
    pub(super) is_bracketed: bool,
    /// The bytes of text that unrolling and inlining have read, once either has begun.
    pub(super) expanded: Option<usize>,
    /// What the verifier found in an earlier reading, whose text this one is to find.
    pub(super) culprit: Option<Error>,
    pub(super) trace: Option<Trace<'r>>,
}

impl<'s, 'r, 'w, 'a> Reader<'s, 'r, 'w, 'a> {
    pub(super) const fn new(
        lexer: Lexer<'s>,
        symbols: &'r mut Symbols<'s, 'w>,
        has_expressions: bool,
    ) -> Self {
        Self {
            lexer,
            symbols,
            scope: None,
            has_expressions,
            pending: None,
            depth: 0,
            is_bracketed: false,
            expanded: None,
            culprit: None,
            trace: None,
        }
    }

    /// Where the next token starts in the source.
    pub(super) fn offset(&self) -> u32 {
        offset_of(self.lexer.peek().text, self.symbols.source) as u32
    }

    /// Tells whoever asked that the position with this `number` is that of `text`.
    pub(super) fn note_position(&self, number: u32, text: &str) {
        if let Some(trace) = self.trace {
            trace(number, offset_of(text, self.symbols.source) as u32, &mut self.symbols.calls());
        }
    }

    pub(super) fn go_to(&mut self, offset: u32) {
        self.lexer = Lexer::new(self.symbols.source.get(offset as usize..).unwrap_or_default());
    }
}

/// The kernel in `source`, and the launches after it.
pub(super) fn kernel<'a, 's>(
    source: &'s str,
    given: Given<'s>,
    storage: &'a mut [u8],
    workspace: &mut [u8],
    trace: Option<Trace<'_>>,
) -> Result<(Kernel<'a>, &'s str), ParseError<'s>> {
    let mut culprit = None;
    loop {
        let mut symbols = Symbols::new(source, workspace);
        let outcome = read(&mut symbols, given, storage, culprit, trace);
        match outcome.map_err(|fault| fault.located_by(&symbols))? {
            (Ok(kernel), launches) => return Ok((kernel.attach(storage), launches)),
            (Err(error), _) if culprit.is_none() && error.site().is_some() => culprit = Some(error),
            (Err(error), name) => return Err(Cause::Kernel(error).at(name).located_in(source)),
        }
    }
}

/// The kernel with the text of its launches, or else the verifier's error with the kernel's name.
#[inline(never)]
fn read<'s>(
    symbols: &mut Symbols<'s, '_>,
    given: Given<'s>,
    storage: &mut [u8],
    culprit: Option<Error>,
    trace: Option<Trace<'_>>,
) -> Read<'s, (Result<Detached, Error>, &'s str)> {
    let source = symbols.source;
    let mut reader = Reader::after_definitions(symbols, given)?;
    let name = header::name(&mut reader.lexer)?;
    let builder = KernelBuilder::new(name, storage);
    check(&builder, name)?;
    reader.symbols.level = 1;
    header::parameters(&mut reader.lexer, |it| {
        let parameter = builder.parameter(it.kind, unmarked(it.name), it.item, it.rank);
        check(&builder, it.name)?;
        reader.symbols.declare(it.name, Binding::Variable(parameter))
    })?;
    let header::Attributes { block_size, cluster_size, index_type, options } =
        header::attributes(&mut reader)?;
    let builder = builder.block_size(block_size).cluster_size(cluster_size);
    let builder = builder.index_type(index_type).options(|it| *it = options);

    let mut after = {
        let mut reader = Reader { scope: Some(&builder), culprit, trace, ..reader };
        reader.note_position(0, name);
        reader.statements()?;
        reader.lexer
    };
    after.skip_newlines();
    match (builder.finish(), after.peek().text) {
        (Err(error), _) => Ok((Err(error), name)),
        (Ok(kernel), "" | "launch") => Ok((Ok(kernel.detach()), after.rest_of(source))),
        _ => Err(after.expected("`launch` or the end of the file")),
    }
}

/// Blames `text` if building has failed.
pub(super) fn check<'s>(scope: &Scope<'_>, text: &'s str) -> Read<'s> {
    scope.error().map_or(Ok(()), |error| Err(Cause::Kernel(error).at(text)))
}
