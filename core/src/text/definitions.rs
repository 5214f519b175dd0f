//! Reads the constants and functions that come before the kernel, and inlines calls of those.

use super::error::{Cause, offset_of};
use super::header;
use super::known::Known;
use super::lexer::{Lexer, unmarked};
use super::reader::{Read, Reader};
use super::symbols::{Binding, Opener, Symbols};
use super::term::{Meaning, Term};
use super::{Given, constant_names};
use crate::ir::{Item, Literal};

const MOST_PARAMETERS: usize = 16;

struct Parameter<'s> {
    name: &'s str,
    is_mutable: bool,
    item: Option<Item>,
}

impl<'s, 'r, 'w> Reader<'s, 'r, 'w, '_> {
    /// Reads all that comes before the word `kernel`. The constants that are `given` replace the file's.
    pub(super) fn after_definitions(
        symbols: &'r mut Symbols<'s, 'w>,
        given: Given<'s>,
    ) -> Read<'s, Self> {
        let source = symbols.source;
        if u32::try_from(source.len()).is_err() {
            return Err(Cause::Invalid("the text is 4 GiB or longer").at(&source[source.len()..]));
        }
        let mut lexer = Lexer::new(source);
        let has_expressions = header::version(&mut lexer)? >= 2;
        if let Some((stray, _)) =
            given.iter().find(|(name, _)| !constant_names(source).any(|it| it == *name))
        {
            return Err(Cause::unknown(
                "the file has no such constant",
                stray,
                &mut constant_names(source),
            )
            .at(stray));
        }
        let mut reader = Self::new(lexer, symbols, has_expressions);
        loop {
            reader.lexer.skip_newlines();
            match reader.lexer.peek().text {
                "const" | "fn" if !has_expressions => {
                    return Err(reader
                        .lexer
                        .expected("`kernel`: constants and functions need `scopegen 2`"));
                }
                "const" => reader.define_constant(given)?,
                "fn" => reader.define_function()?,
                _ => return Ok(reader),
            }
        }
    }

    #[inline(never)]
    pub(super) fn define_constant(&mut self, given: Given<'s>) -> Read<'s> {
        self.lexer.take();
        let name = self.lexer.name()?;
        self.lexer.expect("`=`")?;
        let own = self.constant()?;
        self.end_line()?;
        let meaning = match given.iter().rfind(|(it, _)| *it == unmarked(name)) {
            Some((_, value)) => replaced(Term::new(name, own.meaning), *value)?,
            None => own.named(),
        };
        self.symbols.declare(name, Binding::Constant(meaning))
    }

    /// Its body is read at each call.
    fn define_function(&mut self) -> Read<'s> {
        self.lexer.take();
        let name = self.lexer.name()?;
        self.symbols.declare(name, Binding::Function(self.offset()))?;
        let mut has_more = self.open_list()?;
        while has_more {
            self.parameter()?;
            has_more = self.list_goes_on()?;
        }
        self.skip_block()
    }

    fn parameter(&mut self) -> Read<'s, Parameter<'s>> {
        let is_mutable =
            !matches!(self.lexer.peek_second().text, "," | ":" | ")") && self.lexer.eat("mut");
        let name = self.lexer.name()?;
        Ok(Parameter { name, is_mutable, item: self.written_type()? })
    }

    /// Reads the arguments of a call, and then the function whose parameters are at `offset`.
    #[inline(never)]
    pub(super) fn inline(&mut self, name: &'s str, offset: u32) -> Read<'s, Term<'s>> {
        let mut arguments = heapless::Vec::<_, MOST_PARAMETERS>::new();
        let mut has_more = self.open_list()?;
        let was_bracketed = core::mem::replace(&mut self.is_bracketed, true);
        while has_more {
            let argument = self.operand(None)?;
            arguments
                .push(argument)
                .map_err(|_| Cause::Invalid("a function takes at most 16 arguments").at(name))?;
            has_more = self.list_goes_on()?;
        }
        let caller = self.lexer;
        self.go_to(offset);
        self.is_bracketed = false;
        self.expanded.get_or_insert(0);
        let changes_arguments = self.enter(name, &arguments)?;
        let result = self.statements()?;
        if changes_arguments && !matches!(result.meaning, Meaning::Nothing) {
            return Err(Cause::Invalid(
                "a function that has a `mut` parameter cannot return a value",
            )
            .at(result.text));
        }
        if self.pending.is_some() {
            let call = offset_of(name, self.symbols.source) as u32;
            _ = self.symbols.returning.push(call);
        }
        self.count_expanded(offset, name)?;
        (self.lexer, self.is_bracketed) = (caller, was_bracketed);
        Ok(Term { text: name, ..result })
    }

    /// Gives the parameters their `arguments`, and reads the `{`. Tells whether any is `mut`.
    #[inline(never)]
    fn enter(&mut self, function: &'s str, arguments: &[Term<'s>]) -> Read<'s, bool> {
        let is_assignable = |it: &Term<'_>| match self.symbols.look_up(it.text) {
            Some(Binding::Variable(named)) => it.stand_in() == named.into(),
            _ => false,
        };
        let assignable: heapless::Vec<_, MOST_PARAMETERS> =
            arguments.iter().map(is_assignable).collect();
        self.symbols.open_scope(Opener::Function, function)?;
        let (mut has_more, mut changes_arguments) = (self.open_list()?, false);
        for (argument, is_assignable) in arguments.iter().zip(assignable) {
            if !has_more {
                return Err(
                    Cause::Invalid("the function has no parameter for this").at(argument.text)
                );
            }
            let Parameter { name, is_mutable, item } = self.parameter()?;
            let is_alone =
                || arguments.iter().filter(|it| it.stand_in() == argument.stand_in()).count() == 1;
            let binding = match self.of_type(*argument, item)? {
                Meaning::Variable(variable) if !is_mutable => Binding::Argument(variable),
                Meaning::Variable(variable) if is_assignable && is_alone() => {
                    Binding::Variable(variable)
                }
                constant if !is_mutable => Binding::Constant(constant),
                _ => {
                    let rule = "a `mut` parameter takes the name of a local, which no other parameter is given";
                    return Err(Cause::Invalid(rule).at(argument.text));
                }
            };
            if self.symbols.look_up(name).is_some() {
                return Err(Cause::Invalid(
                    "a parameter, a constant or a function has this name already",
                )
                .at(name));
            }
            self.symbols.declare(name, binding)?;
            (has_more, changes_arguments) = (self.list_goes_on()?, changes_arguments || is_mutable);
        }
        if has_more {
            return Err(Cause::Invalid("the function takes more arguments").at(function));
        }
        self.open_brace().map(|()| changes_arguments)
    }

    /// What an argument stands for, as that of a parameter which may name its type.
    fn of_type(&self, argument: Term<'s>, wanted: Option<Item>) -> Read<'s, Meaning<'s>> {
        match (wanted, self.class_and_item(argument)) {
            (Some(wanted), None) if argument.known().is_some() => {
                argument.typed(wanted.elem()).map(Meaning::Constant)
            }
            (Some(wanted), Some((_, found))) if found != wanted => {
                Err(Cause::Mistyped { found, wanted }.at(argument.text))
            }
            _ => Ok(argument.named()),
        }
    }

    /// Reads a function's `return`, and ends its scopes.
    #[inline(never)]
    pub(super) fn give_back(&mut self) -> Read<'s, Term<'s>> {
        let word = self.lexer.take().text;
        let result = if self.at_end() { Term::new(word, Meaning::Nothing) } else { self.value()? };
        self.end_line()?;
        loop {
            match self.symbols.close_scope() {
                Some(Opener::Function) => return Ok(result),
                Some(Opener::Chosen { .. } | Opener::Unrolled { .. }) => {}
                _ => {
                    let rule =
                        "a function is inlined, so only constants may decide where it returns";
                    return Err(Cause::Invalid(rule).at(word));
                }
            }
        }
    }
}

/// What a constant stands for if `value` replaces its own. A float stays one, so that a division of it does.
fn replaced<'s>(own: Term<'s>, value: Literal) -> Read<'s, Meaning<'s>> {
    let given = Term::new(own.text, Meaning::Known(value.into()));
    let problem = match (own.meaning, own.known(), value) {
        (Meaning::Constant(own), ..) => return given.typed(own.elem()).map(Meaning::Constant),
        (_, Some(Known::Float(_)), Literal::Int(whole)) => {
            return Ok(Meaning::Known(Known::Float(whole as f64)));
        }
        (_, Some(Known::Bool(_)), Literal::Int(_) | Literal::Float(_)) => {
            "it must be set to `true` or `false`"
        }
        (_, Some(Known::Int { .. } | Known::Float(_)), Literal::Bool(_)) => {
            "it must be set to a number"
        }
        _ => return Ok(given.meaning),
    };
    Err(Cause::Invalid(problem).at(own.text))
}
