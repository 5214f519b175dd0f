//! Reads a kernel's body as statements, one to an operation, without looking any name up.

use super::error::{Cause, Fault};
use super::header::A_TYPE;
use super::lexer::{Kind, Lexer};
use super::number;
use super::setting::{Setting, Settings};
use crate::ir::{Builtin, Constant, Elem, Item, Op, Operation};
use crate::{ErrorKind, Place};

pub(super) struct Statement<'s> {
    pub(super) op: Op,
    /// The text that stands for the operation as a whole.
    pub(super) text: &'s str,
    pub(super) settings: Settings,
    pub(super) target: Option<Target<'s>>,
    pub(super) operands: heapless::Vec<Term<'s>, { Operation::MAX_OPERANDS }>,
    pub(super) tag: Option<u32>,
}

/// Where a statement's result goes.
#[derive(Clone, Copy)]
pub(super) enum Target<'s> {
    New(&'s str, Option<Item>),
    Existing(&'s str),
}

/// An operand as it is written.
#[derive(Clone, Copy)]
pub(super) struct Term<'s> {
    pub(super) text: &'s str,
    pub(super) meaning: Meaning,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Name,
    Builtin(Builtin),
    Constant(Constant),
    /// A number that takes its type from the operation.
    Bare,
    /// The step of a loop that gives none.
    UnitStep,
}

impl<'s> Statement<'s> {
    fn new(op: Op, text: &'s str, target: Option<Target<'s>>) -> Self {
        let (settings, operands) = (Settings::new(), heapless::Vec::new());
        Self { op, text, settings, target, operands, tag: None }
    }

    /// The part of the statement that `cause` is about.
    pub(super) fn text_for(&self, cause: ErrorKind) -> &'s str {
        let (ErrorKind::NotInScope(place)
        | ErrorKind::WrongKind { place, .. }
        | ErrorKind::WrongType { place, .. }) = cause
        else {
            return self.text;
        };
        let part = match place {
            Place::Operand(index) => self.operands.get(usize::from(index)).map(|term| term.text),
            Place::Result => {
                self.target.map(|(Target::New(name, _) | Target::Existing(name))| name)
            }
        };
        part.unwrap_or(self.text)
    }

    fn push(&mut self, term: Term<'s>) -> Result<(), Fault<'s>> {
        let expected = self.op.signature().operands.len() as u8;
        let too_many = Cause::kernel(ErrorKind::OperandCount { expected });
        self.operands.push(term).map_err(|_| too_many.at(self.text))
    }
}

pub(super) struct Statements<'s> {
    pub(super) lexer: Lexer<'s>,
    depth: u32,
}

impl<'s> Statements<'s> {
    /// Starts after the kernel's `{`.
    pub(super) const fn new(lexer: Lexer<'s>) -> Self {
        Self { lexer, depth: 0 }
    }

    /// The next statement, or `None` once the kernel's `}` is read.
    pub(super) fn next(&mut self) -> Result<Option<Statement<'s>>, Fault<'s>> {
        self.lexer.skip_newlines();
        let assigns = self.lexer.peek_second().text == "=";
        let mut statement = match self.lexer.peek().text {
            "" => return Err(self.lexer.expected("`}`")),
            "}" if self.depth == 0 => return self.lexer.expect("`}`").map(|()| None),
            "}" => self.close(),
            _ if assigns => {
                let target = Target::Existing(self.lexer.name()?);
                self.assignment(target)?
            }
            "let" => {
                let target = self.declaration()?;
                self.assignment(target)?
            }
            "for" => self.range_loop()?,
            _ => self.operation(None)?,
        };
        self.finish(&mut statement)?;
        Ok(Some(statement))
    }

    fn close(&mut self) -> Statement<'s> {
        self.depth -= 1;
        let brace = self.lexer.take().text;
        let mut ahead = self.lexer;
        ahead.skip_newlines();
        if ahead.peek().text != "else" || ahead.peek_second().text == "=" {
            return Statement::new(Op::End, brace, None);
        }
        self.lexer = ahead;
        Statement::new(Op::Else, self.lexer.take().text, None)
    }

    fn declaration(&mut self) -> Result<Target<'s>, Fault<'s>> {
        self.lexer.take();
        let name = self.lexer.name()?;
        let item = if self.lexer.eat(":") { Some(self.lexer.read(A_TYPE)?) } else { None };
        Ok(Target::New(name, item))
    }

    fn assignment(&mut self, target: Target<'s>) -> Result<Statement<'s>, Fault<'s>> {
        self.lexer.expect("`=`")?;
        self.operation(Some(target))
    }

    /// `for i in a..b step s` is `let i = for a, b, s`.
    fn range_loop(&mut self) -> Result<Statement<'s>, Fault<'s>> {
        let text = self.lexer.take().text;
        let mut statement =
            Statement::new(Op::For, text, Some(Target::New(self.lexer.name()?, None)));
        self.lexer.expect("`in`")?;
        statement.push(self.term()?)?;
        self.lexer.expect("`..`")?;
        statement.push(self.term()?)?;
        let one = Term { text, meaning: Meaning::UnitStep };
        statement.push(if self.lexer.eat("step") { self.term()? } else { one })?;
        Ok(statement)
    }

    fn operation(&mut self, target: Option<Target<'s>>) -> Result<Statement<'s>, Fault<'s>> {
        let text = self.lexer.take().text;
        let op = text.parse().ok().filter(|op: &Op| !op.closes_scope());
        let is_lone_value = target.is_some() && self.at_end() && !text.trim().is_empty();
        let wanted =
            if is_lone_value { "an operation, such as `copy` for a value" } else { "an operation" };
        let mut statement =
            Statement::new(op.ok_or(Cause::Expected(wanted).at(text))?, text, target);
        while self.lexer.eat(".") {
            let word = self.lexer.peek().text;
            let setting: Setting = self.lexer.read("a setting, such as `acquire` or `gpu`")?;
            let added = setting.add_to(&mut statement.settings, statement.op);
            added.map_err(|rule| Cause::Invalid(rule).at(word))?;
        }
        let mut more = !self.at_end() && self.lexer.peek().text != "{";
        while more {
            statement.push(self.term()?)?;
            more = self.lexer.eat(",");
        }
        Ok(statement)
    }

    fn term(&mut self) -> Result<Term<'s>, Fault<'s>> {
        let token = self.lexer.take();
        let text = token.text;
        let meaning = match token.kind {
            Kind::Number => self.number(text)?,
            Kind::Word if number::is_literal_word(text) => self.number(text)?,
            Kind::Word | Kind::Marked => Meaning::Name,
            Kind::Builtin => Meaning::Builtin(
                text[1..]
                    .parse()
                    .map_err(|_| Cause::Invalid("there is no such built-in").at(text))?,
            ),
            _ => return Err(Cause::Expected("an operand").at(text)),
        };
        Ok(Term { text, meaning })
    }

    fn number(&mut self, text: &'s str) -> Result<Meaning, Fault<'s>> {
        if !self.lexer.eat(":") {
            return Ok(Meaning::Bare);
        }
        constant(self.lexer.read("an element type, such as `f32`")?, text).map(Meaning::Constant)
    }

    /// Reads the `{` of an operation that opens a scope, and any tag.
    fn finish(&mut self, statement: &mut Statement<'s>) -> Result<(), Fault<'s>> {
        if statement.op.opens_scope() {
            self.lexer.skip_newlines();
            self.lexer.expect("`{`")?;
            self.depth += 1;
        }
        if self.lexer.peek().kind == Kind::Tag {
            let text = self.lexer.take().text;
            let wanted = Cause::Expected("a 32-bit tag, such as `#7`; comments start with `//`");
            statement.tag = Some(text[1..].parse().map_err(|_| wanted.at(text))?);
        }
        if statement.op.opens_scope() || self.at_line_end() {
            Ok(())
        } else if statement.operands.is_empty() || statement.tag.is_some() {
            Err(self.lexer.expected("the end of the line"))
        } else {
            Err(self.lexer.expected("`,` or the end of the line"))
        }
    }

    fn at_line_end(&self) -> bool {
        matches!(self.lexer.peek().text, "" | "\n" | "\r" | "}")
    }

    fn at_end(&self) -> bool {
        self.at_line_end() || self.lexer.peek().kind == Kind::Tag
    }
}

pub(super) fn constant(elem: Elem, text: &str) -> Result<Constant, Fault<'_>> {
    Constant::parse(elem, text).ok_or(Cause::kernel(ErrorKind::LiteralOutOfRange(elem)).at(text))
}
