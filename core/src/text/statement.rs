//! Reads statements: declarations, assignments and operations.

use super::error::{Cause, offset_of};
use super::expression::{COMPARISON, NO_BRACKETS, OPERATORS};
use super::header::A_TYPE;
use super::known::Known;
use super::lexer::{Kind, Lexer};
use super::reader::{Read, Reader};
use super::record::NO_PLACE;
use super::symbols::{Binding, Opener};
use super::term::{Call, Meaning, Target, Term};
use crate::ir::{Item, Op, Role, Signature};

impl<'s> Reader<'s, '_, '_, '_> {
    /// Reads to the end of the kernel or the function at hand, and gives what that returns.
    pub(super) fn statements(&mut self) -> Read<'s, Term<'s>> {
        loop {
            self.lexer.skip_newlines();
            let first = self.lexer.peek().text;
            match first {
                "" => return Err(self.lexer.expected("`}`")),
                "}" => {
                    if self.close()? {
                        return Ok(Term::new(first, Meaning::Nothing));
                    }
                }
                _ if self.assigns(self.lexer) => self.assignment()?,
                "let" => self.declaration()?,
                "for" => self.range_loop()?,
                "print" | "assert"
                    if !matches!(self.symbols.look_up(first), Some(Binding::Function(_))) =>
                {
                    let op = if first == "print" { Op::Print } else { Op::Assert };
                    self.deeper(3, |this| this.printing(op))?;
                }
                _ if !self.has_expressions => self.operation(Target::None)?,
                "return" if self.symbols.openers().any(|it| it == Opener::Function) => {
                    return self.give_back();
                }
                "const" => self.define_constant(&[])?,
                "unroll" => self.unroll()?,
                "while" => self.while_loop()?,
                _ if self.is_call() => self.call_statement()?,
                _ => self.operation(Target::None)?,
            }
        }
    }

    /// Whether the statement at `ahead` is an assignment, which makes its first word a name.
    pub(super) fn assigns(&self, ahead: Lexer<'s>) -> bool {
        let second = ahead.peek_second().text;
        second == "=" || self.has_expressions && (second == "[" || compound(second).is_some())
    }

    #[inline(never)]
    fn declaration(&mut self) -> Read<'s> {
        self.lexer.take();
        let name = self.lexer.name()?;
        let item = self.written_type()?;
        self.lexer.expect("`=`")?;
        self.right_side(Target::New(name, item))
    }

    /// Reads the `: type` that may follow a new name.
    pub(super) fn written_type(&mut self) -> Read<'s, Option<Item>> {
        self.lexer.eat(":").then(|| self.lexer.read(A_TYPE)).transpose()
    }

    #[inline(never)]
    fn assignment(&mut self) -> Read<'s> {
        let mut ahead = self.lexer;
        let name = ahead.name()?;
        let whole = self.atom()?;
        let part = if self.lexer.peek().text == "[" { Some(self.index_into(whole)?) } else { None };
        let target = match (part, self.symbols.get(name)?) {
            (Some((_, [_, Op::Store])), _) => Target::None,
            (_, Binding::Variable(variable)) => Target::Existing(name, variable),
            (_, Binding::Argument(_)) => {
                return Err(
                    Cause::Invalid("to assign to a parameter, put `mut` before it").at(name)
                );
            }
            _ => return Err(Cause::Invalid("a constant cannot be assigned to").at(name)),
        };
        let sign = self.lexer.peek().text;
        let value = if let Some(op) = compound(sign) {
            self.lexer.take();
            let old =
                part.map_or(whole, |(index, [read, _])| self.defer(read, name, &[whole, index]));
            let (old, right) = (self.settle(old, None)?, self.value()?);
            self.combine(op, sign, [old, right])?
        } else {
            self.lexer.expect("`=`")?;
            if part.is_none() {
                return self.right_side(target);
            }
            self.value()?
        };
        let call = match part {
            Some((index, [_, write])) => {
                Call::new(write, name, &[whole, index, self.settle(value, Some(whole))?])
            }
            None => self.producer(value, None)?,
        };
        self.finish(&call, target)
    }

    /// Reads what follows `=`.
    fn right_side(&mut self, target: Target<'s>) -> Read<'s> {
        if !self.has_expressions || self.lists_operands()? {
            return self.operation(target);
        }
        let value = self.expression()?;
        let call = self.producer(value, self.item_of(target))?;
        self.finish(&call, target)
    }

    /// An expression, or an operation with its operands after it. Either is left pending.
    pub(super) fn value(&mut self) -> Read<'s, Term<'s>> {
        if !self.lists_operands()? {
            return self.expression();
        }
        let call = self.listed(false)?;
        if call.op.opens_scope() {
            return Err(Cause::Expected("a value").at(call.text));
        }
        Ok(Term::new(self.pending.insert(call).text, Meaning::Pending))
    }

    /// Whether a right side is an operation with its operands after it, as in `add a, 1`. No word is reserved, so
    /// `sum - 1` starts with the name of an operation too.
    fn lists_operands(&self) -> Read<'s, bool> {
        let mut ahead = self.lexer;
        let (first, next) = (ahead.take(), ahead.take());
        let (name, is_free) = (first.text, self.symbols.look_up(first.text).is_none());
        let Ok(op) = name.parse::<Op>() else {
            // What has an operand after it was meant to be one.
            return Ok(is_free
                && first.kind == Kind::Word
                && matches!(next.kind, Kind::Word | Kind::Builtin));
        };

        Ok(match (next.kind, next.text.chars().next()) {
            (Kind::Newline | Kind::Tag | Kind::End, _) | (_, Some('}')) => {
                let Signature { operands, result, .. } = op.signature();
                if operands.is_empty() && result.is_some() && !is_free {
                    let doubt = "this is both a name and an operation: put `%` before it, or else `()` after it";
                    return Err(Cause::Invalid(doubt).at(name));
                }
                operands.is_empty() && is_free
            }
            (Kind::Symbol, _) => match next.text {
                "." | "(" => !self.is_call(),
                sign => matches!(sign, "!" | "~") || sign == "-" && is_free,
            },
            (_, Some('-' | '+' | '%')) if !is_free => {
                let is_operand = matches!(ahead.peek().text, "," | ":")
                    || next.kind == Kind::Marked
                        && next.text[1..].starts_with(|it: char| it.is_ascii_digit());
                let is_joined = offset_of(next.text, name) == name.len();
                if !is_joined && !is_operand {
                    let doubt = "this is both a name and an operation: put a space after the sign, or else use brackets";
                    return Err(Cause::Invalid(doubt).at(name));
                }
                !is_joined || ahead.peek().text == ","
            }
            _ => true,
        })
    }

    /// Whether a word and its settings have a bracket after them, and are not those of a scope such as `if`.
    fn is_call(&self) -> bool {
        let mut ahead = self.lexer;
        let name = ahead.take();
        while ahead.eat(".") {
            ahead.take();
        }
        name.kind == Kind::Word
            && ahead.peek().text == "("
            && !name.text.parse().is_ok_and(Op::opens_scope)
    }

    #[inline(never)]
    fn call_statement(&mut self) -> Read<'s> {
        let result = self.call()?;
        match (self.pending.take(), result.meaning) {
            (Some(call), _) => self.finish(&call, Target::None),
            (None, Meaning::Nothing) => self.end_line(),
            (None, _) => Err(Cause::Invalid(NO_PLACE).at(result.text)),
        }
    }

    /// `for i in a..b step s` is `let i = for a, b, s`.
    #[inline(never)]
    fn range_loop(&mut self) -> Read<'s> {
        let text = self.lexer.take().text;
        let (name, range) = self.range(|this| this.operand(None))?;
        self.finish(&Call::new(Op::For, text, &range), Target::New(name, None))
    }

    /// Reads `i in a..b step s`, with `bound` for each of the three.
    pub(super) fn range(
        &mut self,
        bound: fn(&mut Self) -> Read<'s, Term<'s>>,
    ) -> Read<'s, (&'s str, [Term<'s>; 3])> {
        let name = self.lexer.name()?;
        self.lexer.expect("`in`")?;
        let start = bound(self)?;
        self.lexer.expect("`..`")?;
        let end = bound(self)?;
        let step =
            if self.lexer.eat("step") { bound(self)? } else { Term::new(name, Meaning::Bare("1")) };
        Ok((name, [start, end, step]))
    }

    /// Reads a statement of the form `name a, b`.
    #[inline(never)]
    pub(super) fn operation(&mut self, target: Target<'s>) -> Read<'s> {
        let call = self.listed(!matches!(target, Target::None))?;
        if let (Op::If, Target::None, [Term { meaning: Meaning::Known(Known::Bool(holds)), .. }]) =
            (call.op, target, &*call.operands)
        {
            return self.choose(*holds, call.text);
        }
        let value = Term::new(self.pending.insert(call).text, Meaning::Pending);
        let call = self.producer(value, self.item_of(target))?;
        self.finish(&call, target)
    }

    fn listed(&mut self, has_target: bool) -> Read<'s, Call<'s>> {
        let name = self.lexer.take().text;
        if let Some(Binding::Function(_)) = self.symbols.look_up(name) {
            return Err(Cause::Invalid(NO_BRACKETS).at(name));
        }
        let is_lone_value = has_target && self.at_end() && !name.trim().is_empty();
        let unknown = if is_lone_value {
            "expected an operation, such as `copy` for a value"
        } else {
            "expected an operation"
        };
        let mut call = self.operation_named(name, unknown)?;
        let signature = call.op.signature();
        // `sqrt a + 1` could be taken either way.
        let is_unary = signature.result.is_some()
            && !matches!(signature.operands, [Role::Size | Role::Length] | [_, _, ..]);
        let mut more = !self.at_end() && self.lexer.peek().text != "{";
        while more {
            let operand = if is_unary && self.has_expressions {
                let operand = self.unary()?;
                if let Some((_, text)) = self.operator() {
                    return Err(Cause::Invalid(
                        "to show which comes first, write the operation with brackets",
                    )
                    .at(text));
                }
                self.settle(operand, None)?
            } else {
                self.operand(self.first_typed(&call))?
            };
            call.push(operand)?;
            more = self.lexer.eat(",");
        }
        Ok(call)
    }

    /// Reads the `{` of an operation that opens a scope, and any tag, and records the statement.
    pub(super) fn finish(&mut self, call: &Call<'s>, target: Target<'s>) -> Read<'s> {
        let opens = call.op.opens_scope();
        if opens {
            self.open_brace()?;
        }
        let is_tagged = self.lexer.peek().kind == Kind::Tag;
        if is_tagged {
            let text = self.lexer.take().text;
            let wanted = Cause::Expected("a 32-bit tag, such as `#7`; comments start with `//`");
            self.tag(Some(text[1..].parse().map_err(|_| wanted.at(text))?));
        }
        if !opens && !self.at_line_end() && !is_tagged && !call.operands.is_empty() {
            let rest = if self.has_expressions {
                "an operator, `,` or the end of the line"
            } else {
                "`,` or the end of the line"
            };
            return Err(self.lexer.expected(rest));
        }
        if !opens {
            self.end_line()?;
        }
        if let Op::Break | Op::Continue = call.op {
            self.check_jump(call.text)?;
        }
        let result = self.record(call, target, None)?;
        self.tag(None);
        if opens {
            let opener =
                if let Op::For | Op::Loop = call.op { Opener::Loop } else { Opener::Operation };
            self.symbols.open_scope(opener, call.text)?;
        }
        match target {
            Target::New(name, _) => self.symbols.declare(name, Binding::Variable(result)),
            _ => Ok(()),
        }
    }

    fn item_of(&self, target: Target<'s>) -> Option<Item> {
        match target {
            Target::None => None,
            Target::New(_, item) => item,
            Target::Existing(_, variable) => self.scope?.item(variable),
        }
    }

    fn tag(&self, tag: Option<u32>) {
        if let Some(scope) = self.scope {
            scope.set_tag(tag);
        }
    }

    pub(super) fn open_brace(&mut self) -> Read<'s> {
        self.lexer.skip_newlines();
        self.lexer.expect("`{`")
    }

    pub(super) fn end_line(&self) -> Read<'s> {
        if self.at_line_end() { Ok(()) } else { Err(self.lexer.expected("the end of the line")) }
    }

    fn at_line_end(&self) -> bool {
        matches!(self.lexer.peek().text, "" | "\n" | "\r" | "}")
    }

    pub(super) fn at_end(&self) -> bool {
        self.at_line_end() || self.lexer.peek().kind == Kind::Tag
    }
}

/// The operation of a sign such as `+=`.
fn compound(sign: &str) -> Option<Op> {
    let text = sign.strip_suffix('=')?;
    OPERATORS.iter().find(|it| it.text == text && it.strength > COMPARISON).map(|it| it.op)
}
