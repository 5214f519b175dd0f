//! Reads operands and expressions, by precedence climbing.

use super::error::Cause;
use super::header::A_TYPE;
use super::known::Known;
use super::lexer::Kind;
use super::number;
use super::reader::{Read, Reader};
use super::record::NOT_CONSTANT;
use super::setting::Setting;
use super::symbols::Binding;
use super::term::{Call, Meaning, Target, Term};
use crate::ir::{Builtin, Class, Elem, Item, Op};

/// It bounds the stack. An expression is a level, and brackets and calls add some by the stack that they take.
const DEEPEST: u8 = 64;

pub(super) const NO_BRACKETS: &str = "a function is called with brackets";

#[derive(Clone, Copy)]
pub(super) struct Operator {
    pub(super) text: &'static str,
    pub(super) op: Op,
    /// How tightly it binds.
    pub(super) strength: u8,
}

/// Those that are weaker work out their right side only if they need it.
pub(super) const COMPARISON: u8 = 2;

pub(super) const OPERATORS: [Operator; 18] = {
    const fn row(text: &'static str, op: Op, strength: u8) -> Operator {
        Operator { text, op, strength }
    }
    [
        row("||", Op::Or, 0),
        row("&&", Op::And, 1),
        row("==", Op::Eq, COMPARISON),
        row("!=", Op::Ne, COMPARISON),
        row("<", Op::Lt, COMPARISON),
        row("<=", Op::Le, COMPARISON),
        row(">", Op::Gt, COMPARISON),
        row(">=", Op::Ge, COMPARISON),
        row("|", Op::Or, 3),
        row("^", Op::Xor, 4),
        row("&", Op::And, 5),
        row("<<", Op::Shl, 6),
        row(">>", Op::Shr, 6),
        row("+", Op::Add, 7),
        row("-", Op::Sub, 7),
        row("*", Op::Mul, 8),
        row("/", Op::Div, 8),
        row("%", Op::Rem, 8),
    ]
};

impl<'s> Reader<'s, '_, '_, '_> {
    /// An operand, to be used `beside` another.
    pub(super) fn operand(&mut self, beside: Option<Term<'s>>) -> Read<'s, Term<'s>> {
        if !self.has_expressions {
            return self.atom();
        }
        let term = self.expression()?;
        self.settle(term, beside)
    }

    /// An expression whose value is known at once.
    pub(super) fn constant(&mut self) -> Read<'s, Term<'s>> {
        let scope = self.scope.take();
        let term = self.operand(None)?;
        self.scope = scope;
        match term.meaning {
            Meaning::Variable(_) => Err(Cause::Invalid(NOT_CONSTANT).at(term.text)),
            _ => Ok(term),
        }
    }

    /// Its outermost operation is left pending.
    pub(super) fn expression(&mut self) -> Read<'s, Term<'s>> {
        self.binary(0)
    }

    /// Reads something that is so many `levels` deeper.
    #[inline(always)]
    pub(super) fn deeper(
        &mut self,
        levels: u8,
        read: impl FnOnce(&mut Self) -> Read<'s, Term<'s>>,
    ) -> Read<'s, Term<'s>> {
        self.depth += levels;
        if self.depth > DEEPEST {
            return Err(Cause::Invalid("brackets and calls nest too deeply here")
                .at(self.lexer.peek().text));
        }
        let term = read(self);
        self.depth -= levels;
        term
    }

    /// The next operator, and its text. To the lexer, a sign or a `%` may be the start of a longer token.
    pub(super) fn operator(&mut self) -> Option<(Operator, &'s str)> {
        if self.is_bracketed {
            self.lexer.skip_newlines();
        }
        let token = self.lexer.peek();
        let text = if let Kind::Number | Kind::Marked = token.kind {
            &token.text[..1]
        } else {
            token.text
        };
        OPERATORS.iter().find(|it| it.text == text).map(|it| (*it, text))
    }

    /// An expression whose operators are at least as strong as `weakest`.
    fn binary(&mut self, weakest: u8) -> Read<'s, Term<'s>> {
        self.deeper(1, |this| this.chain(weakest))
    }

    fn chain(&mut self, weakest: u8) -> Read<'s, Term<'s>> {
        let (start, mut has_compared) = (self.offset(), false);
        let mut left = self.unary()?;
        while let Some((operator, text)) = self.operator().filter(|(it, _)| it.strength >= weakest)
        {
            if operator.strength == COMPARISON && core::mem::replace(&mut has_compared, true) {
                return Err(
                    Cause::Invalid("comparisons do not chain: join them with `&&`").at(text)
                );
            }
            self.lexer.skip_bytes(text.len());
            self.lexer.skip_newlines();
            left = self.settle(left, None)?;
            left = if operator.strength < COMPARISON {
                self.deeper(2, |this| this.logical(left, operator, text))?
            } else {
                let right = self.binary(operator.strength + 1)?;
                self.combine(operator.op, text, [left, right])?
            };
            left.text = self.lexer.taken_since(start, self.symbols.source);
        }
        Ok(left)
    }

    /// `left` has been settled.
    pub(super) fn combine(
        &mut self,
        op: Op,
        text: &'s str,
        [left, right]: [Term<'s>; 2],
    ) -> Read<'s, Term<'s>> {
        let right = self.settle(right, Some(left))?;
        match left.known().zip(right.known()) {
            Some((left, right)) => worked_out(left.binary(op, right), text),
            None => Ok(self.defer(op, text, &[left, right])),
        }
    }

    /// Reads the right side of `&&` or `||`, which runs only if `left` does not decide.
    #[inline(never)]
    fn logical(&mut self, left: Term<'s>, operator: Operator, text: &'s str) -> Read<'s, Term<'s>> {
        if let Some(Known::Bool(holds)) = left.known() {
            if holds == (operator.op == Op::Or) {
                self.skip_expression(operator.strength + 1)?;
                return Ok(Term::new(text, Meaning::Known(Known::Bool(holds))));
            }
            let right = self.binary(operator.strength + 1)?;
            return self.combine(operator.op, text, [left, right]);
        }
        let truth = Some(Elem::Bool.into());
        self.require_truth(
            left,
            "`&&` and `||` take one `bool` on each side: for bits and vectors use `&` and `|`",
        )?;
        let result =
            self.record(&Call::new(Op::Copy, text, &[left]), Target::New(text, truth), None)?;
        let goes_on = if operator.op == Op::Or { self.defer(Op::Not, text, &[left]) } else { left };
        let goes_on = self.settle(goes_on, None)?;
        self.emit(Op::If, text, &[goes_on])?;
        let right = self.binary(operator.strength + 1)?;
        let call = self.producer(right, truth)?;
        self.record(&call, Target::Existing(right.text, result), None)?;
        self.emit(Op::End, text, &[])?;
        Ok(Term::new(text, Meaning::Variable(result)))
    }

    fn require_truth(&self, term: Term<'s>, rule: &'static str) -> Read<'s> {
        let is_truth = self.class_and_item(term).is_some_and(|(_, item)| item == Elem::Bool.into());
        if is_truth { Ok(()) } else { Err(Cause::Invalid(rule).at(term.text)) }
    }

    /// Passes over an expression whose operators are at least as strong as `weakest`.
    pub(super) fn skip_expression(&mut self, weakest: u8) -> Read<'s> {
        let (mut brackets, mut wants_operand) = (0_usize, true);
        loop {
            let (operator, token) = (self.operator().map(|(it, _)| it), self.lexer.peek());
            let is_symbol = token.kind == Kind::Symbol;
            let goes_on = match token.text {
                "" | "{" | "}" | ".." => false,
                text if is_symbol && operator.is_none() && text.ends_with('=') => false,
                _ if brackets > 0 => true,
                ")" | "]" | "," => false,
                _ => wants_operand || operator.map_or(is_symbol, |it| it.strength >= weakest),
            };
            match (goes_on, token.text) {
                (false, _) if brackets > 0 => return Err(self.lexer.expected("a closing bracket")),
                (false, _) if wants_operand => return Err(self.lexer.expected("an operand")),
                (false, _) => return Ok(()),
                (_, "(" | "[") => brackets += 1,
                (_, ")" | "]") => (brackets, wants_operand) = (brackets - 1, false),
                _ => wants_operand = is_symbol || token.kind == Kind::Newline,
            }
            self.lexer.take();
        }
    }

    pub(super) fn unary(&mut self) -> Read<'s, Term<'s>> {
        let token = self.lexer.peek();
        match token.text.split_at_checked(1) {
            Some((sign @ "-", rest)) if rest != "=" && !number::starts_literal(rest) => {
                self.prefixed(Op::Neg, sign)
            }
            Some((sign @ ("!" | "~"), "")) => self.prefixed(Op::Not, sign),
            Some(("+", rest)) if !number::starts_literal(rest) => {
                Err(self.lexer.expected("an operand"))
            }
            _ => self.primary(),
        }
    }

    #[inline(never)]
    fn prefixed(&mut self, op: Op, text: &'s str) -> Read<'s, Term<'s>> {
        let start = self.offset();
        self.lexer.skip_bytes(1);
        let operand = self.deeper(2, Self::unary)?;
        let operand = self.settle(operand, None)?;
        let is_truth = matches!(operand.known(), Some(Known::Bool(_)))
            || self.class_and_item(operand).is_some_and(|(_, item)| item.elem() == Elem::Bool);
        if text == "!" && !is_truth {
            return Err(
                Cause::Invalid("`!` takes a `bool`: write `== 0`, or `~` to invert bits").at(text)
            );
        }
        let result = match operand.known() {
            Some(known) => worked_out(known.unary(op), text)?,
            None => self.defer(op, text, &[operand]),
        };
        Ok(Term { text: self.lexer.taken_since(start, self.symbols.source), ..result })
    }

    /// A name, a number, a call or an expression in brackets, with any indices after it.
    fn primary(&mut self) -> Read<'s, Term<'s>> {
        let (start, token) = (self.offset(), self.lexer.peek());
        let mut term = match token.kind {
            Kind::Symbol if token.text == "(" => self.bracketed("`)`")?,
            Kind::Word if matches!(self.lexer.peek_second().text, "(" | ".") => self.call()?,
            _ => self.atom()?,
        };
        term.text = self.lexer.taken_since(start, self.symbols.source);
        while self.lexer.peek().text == "[" {
            term = self.deeper(1, |this| this.part_of(term))?;
            term.text = self.lexer.taken_since(start, self.symbols.source);
        }
        Ok(term)
    }

    #[inline(never)]
    fn part_of(&mut self, whole: Term<'s>) -> Read<'s, Term<'s>> {
        let whole = self.settle(whole, None)?;
        let (index, [read, _]) = self.index_into(whole)?;
        Ok(self.defer(read, whole.text, &[whole, index]))
    }

    /// Reads `[index]`. Gives also the operations that read and write a part of `whole`.
    pub(super) fn index_into(&mut self, whole: Term<'s>) -> Read<'s, (Term<'s>, [Op; 2])> {
        let ops = match self.class_and_item(whole) {
            Some((Class::Buffer | Class::Shared | Class::LocalArray | Class::Slice, _)) => {
                [Op::Load, Op::Store]
            }
            Some((Class::Matrix, _)) => [Op::MatrixExtract, Op::MatrixInsert],
            Some((Class::Local, item)) if item.width() > 1 => [Op::Extract, Op::Insert],
            _ if self.scope.is_none() => return Err(Cause::Invalid(NOT_CONSTANT).at(whole.text)),
            _ => {
                return Err(Cause::Invalid("only an array, a vector or a fragment takes an index")
                    .at(whole.text));
            }
        };
        let index = self.bracketed("`]`")?;
        Ok((self.settle(index, None)?, ops))
    }

    /// Reads from an opening bracket to the `closing` one.
    fn bracketed(&mut self, closing: &'static str) -> Read<'s, Term<'s>> {
        let was_bracketed = core::mem::replace(&mut self.is_bracketed, true);
        self.lexer.take();
        self.lexer.skip_newlines();
        let term = self.deeper(1, Self::expression)?;
        self.is_bracketed = was_bracketed;
        self.lexer.expect(closing).map(|()| term)
    }

    pub(super) fn atom(&mut self) -> Read<'s, Term<'s>> {
        let token = self.lexer.take();
        let text = token.text;
        let meaning = match token.kind {
            Kind::Number => self.number(text)?,
            Kind::Text => self.quoted(text)?,
            Kind::Word if number::is_literal_word(text) => self.number(text)?,
            Kind::Word | Kind::Marked => match self.symbols.get(text)? {
                Binding::Variable(variable) | Binding::Argument(variable) => {
                    Meaning::Variable(variable)
                }
                Binding::Constant(meaning) => meaning,
                Binding::Function(_) => {
                    return Err(Cause::Invalid(NO_BRACKETS).at(text));
                }
            },
            Kind::Builtin => {
                let names = &mut Builtin::ALL.iter().map(|it| it.name());
                let unknown =
                    |_| Cause::unknown("there is no such built-in", &text[1..], names).at(text);
                Meaning::Variable(text[1..].parse::<Builtin>().map_err(unknown)?.into())
            }
            _ => return Err(Cause::Expected("an operand").at(text)),
        };
        Ok(Term { text, meaning })
    }

    fn number(&mut self, text: &'s str) -> Read<'s, Meaning<'s>> {
        let bare = Term::new(text, Meaning::Bare(text));
        if !self.lexer.eat(":") {
            return Ok(bare.meaning);
        }
        bare.typed(self.lexer.read("an element type, such as `f32`")?).map(Meaning::Constant)
    }

    /// Reads `name(a, b)`, where the name is that of a function, a type or an operation.
    pub(super) fn call(&mut self) -> Read<'s, Term<'s>> {
        let name = self.lexer.take().text;
        match self.symbols.look_up(name) {
            Some(Binding::Function(offset)) => self.deeper(7, |this| this.inline(name, offset)),
            _ => self.deeper(3, |this| this.call_operation(name)),
        }
    }

    #[inline(never)]
    fn call_operation(&mut self, name: &'s str) -> Read<'s, Term<'s>> {
        let mut call = match name.parse() {
            Ok(item) => Call { item: Some(item), ..Call::new(Op::Cast, name, &[]) },
            Err(_) => self.operation_named(name, "expected a function, an operation or a type")?,
        };
        if call.op.opens_scope() {
            return Err(Cause::Invalid(
                "this opens a scope, so it cannot be part of an expression",
            )
            .at(name));
        }
        let mut has_more = self.open_list()?;
        let was_bracketed = core::mem::replace(&mut self.is_bracketed, true);
        while has_more {
            let operand = self.operand(self.first_typed(&call))?;
            call.push(operand)?;
            has_more = self.list_goes_on()?;
        }
        self.is_bracketed = was_bracketed;
        if let (Op::Min | Op::Max, &[left, right], None) = (call.op, &*call.operands, call.item) {
            return self.combine(call.op, name, [left, right]);
        }
        self.pending = Some(call);
        Ok(Term::new(name, Meaning::Pending))
    }

    /// The operand whose type the next must have, if there is one yet.
    pub(super) fn first_typed(&self, call: &Call<'s>) -> Option<Term<'s>> {
        let roles = call.op.signature().operands;
        roles.get(call.operands.len()).filter(|it| it.is_typed())?;
        let typed = call.operands.iter().zip(roles).filter(|(_, role)| role.is_typed());
        typed.map(|(term, _)| *term).find(|it| self.class_and_item(*it).is_some())
    }

    /// Reads `(`, and tells whether the list has anything in it.
    pub(super) fn open_list(&mut self) -> Read<'s, bool> {
        self.lexer.expect("`(`")?;
        self.lexer.skip_newlines();
        Ok(!self.lexer.eat(")"))
    }

    /// Reads what follows an item of a list, and tells whether there is another.
    pub(super) fn list_goes_on(&mut self) -> Read<'s, bool> {
        self.lexer.skip_newlines();
        let has_comma = self.lexer.eat(",");
        self.lexer.skip_newlines();
        match self.lexer.eat(")") {
            false if !has_comma => Err(self.lexer.expected("`,` or `)`")),
            has_ended => Ok(!has_ended),
        }
    }

    /// The operation `name` with the settings after it, or else the error `unknown`.
    pub(super) fn operation_named(
        &mut self,
        name: &'s str,
        unknown: &'static str,
    ) -> Read<'s, Call<'s>> {
        let Some(op) = name.parse().ok().filter(|op: &Op| !op.closes_scope()) else {
            let functions = self.symbols.names(|it| matches!(it, Binding::Function(_)));
            let ops = Op::ALL.iter().filter(|it| !it.closes_scope()).map(|it| it.name());
            return Err(Cause::unknown(unknown, name, &mut functions.chain(ops)).at(name));
        };
        let mut call = Call::new(op, name, &[]);
        while self.lexer.eat(".") {
            let word = self.lexer.peek().text;
            let takes_type =
                self.has_expressions && call.item.is_none() && op.signature().result.is_some();
            if takes_type && word.parse::<Item>().is_ok() {
                call.item = Some(self.lexer.read(A_TYPE)?);
                continue;
            }
            let unknown = "expected a setting, such as `acquire` or `gpu`";
            let setting: Setting = word
                .parse()
                .map_err(|_| Cause::unknown(unknown, word, &mut Setting::names()).at(word))?;
            setting.add_to(&mut call.settings, op).map_err(|rule| Cause::Invalid(rule).at(word))?;
            self.lexer.take();
        }
        Ok(call)
    }
}

fn worked_out<'s>(result: Result<Known, &'static str>, text: &'s str) -> Read<'s, Term<'s>> {
    result.map(|it| Term::new(text, Meaning::Known(it))).map_err(|it| Cause::Invalid(it).at(text))
}
