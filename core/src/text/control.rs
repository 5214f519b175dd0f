//! Reads the ends of scopes, `else`, `while`, and the control flow that constants decide.

use super::MOST_EXPANDED_BYTES;
use super::error::Cause;
use super::known::Known;
use super::reader::{Read, Reader};
use super::symbols::{Binding, Opener};
use super::term::{Call, Meaning, Target};
use crate::ir::{Literal, Op};

impl<'s> Reader<'s, '_, '_, '_> {
    /// Reads a `}` and what belongs to it. Tells whether it ends the kernel or the function at hand.
    #[inline(never)]
    pub(super) fn close(&mut self) -> Read<'s, bool> {
        let brace = self.lexer.take().text;
        match self.symbols.close_scope() {
            None | Some(Opener::Function) => return Ok(true),
            Some(Opener::Unrolled { heading, trip }) => {
                self.end_line()?;
                self.count_expanded(heading, brace)?;
                self.go_to(heading);
                self.begin_trip(trip + 1)?;
            }
            Some(Opener::Chosen { mut is_last }) => {
                while !is_last && self.take_else().is_some() {
                    is_last = !self.lexer.eat("if");
                    if !is_last {
                        self.skip_expression(0)?;
                    }
                    self.skip_block()?;
                }
                self.end_line()?;
                self.end_chain(brace)?;
            }
            Some(Opener::Loop | Opener::Operation | Opener::Chain) => match self.take_else() {
                Some(word) if self.has_expressions && self.lexer.peek().text == "if" => {
                    self.emit(Op::Else, word, &[])?;
                    self.symbols.open_scope(Opener::Chain, word)?;
                    self.operation(Target::None)?;
                }
                Some(word) => self.finish(&Call::new(Op::Else, word, &[]), Target::None)?,
                None => {
                    self.finish(&Call::new(Op::End, brace, &[]), Target::None)?;
                    self.end_chain(brace)?;
                }
            },
        }
        Ok(false)
    }

    fn take_else(&mut self) -> Option<&'s str> {
        let mut ahead = self.lexer;
        ahead.skip_newlines();
        (ahead.peek().text == "else" && !self.assigns(ahead)).then(|| {
            self.lexer = ahead;
            self.lexer.take().text
        })
    }

    /// An `if` has ended, and with it each `else` that it is the whole of.
    fn end_chain(&mut self, text: &'s str) -> Read<'s> {
        while self.symbols.openers().next() == Some(Opener::Chain) {
            self.symbols.close_scope();
            self.emit(Op::End, text, &[])?;
        }
        Ok(())
    }

    /// Goes on from the condition of an `if` that constants decide. The arms that are not taken are not read.
    pub(super) fn choose(&mut self, mut holds: bool, text: &'s str) -> Read<'s> {
        let mut is_last = false;
        while !holds {
            self.skip_block()?;
            if self.take_else().is_none() {
                self.end_line()?;
                return self.end_chain(text);
            }
            let word = self.lexer.peek().text;
            is_last = !self.lexer.eat("if");
            if is_last {
                break;
            }
            let condition = self.operand(None)?;
            let Meaning::Known(Known::Bool(known)) = condition.meaning else {
                return self.finish(&Call::new(Op::If, word, &[condition]), Target::None);
            };
            holds = known;
        }
        self.open_brace()?;
        self.symbols.open_scope(Opener::Chosen { is_last }, text)
    }

    /// Passes over a `{`, and on to the `}` that matches it.
    pub(super) fn skip_block(&mut self) -> Read<'s> {
        self.open_brace()?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.lexer.take().text {
                end @ "" => return Err(Cause::Expected("`}`").at(end)),
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn while_loop(&mut self) -> Read<'s> {
        let text = self.lexer.take().text;
        self.emit(Op::Loop, text, &[])?;
        let condition = self.operand(None)?;
        let is_over = self.defer(Op::Not, condition.text, &[condition]);
        let is_over = self.settle(is_over, None)?;
        self.emit(Op::If, text, &[is_over])?;
        self.emit(Op::Break, text, &[])?;
        self.emit(Op::End, text, &[])?;
        self.open_brace()?;
        self.symbols.open_scope(Opener::Loop, text)
    }

    #[inline(never)]
    pub(super) fn unroll(&mut self) -> Read<'s> {
        self.lexer.take();
        self.lexer.expect("`for`")?;
        self.begin_trip(0)
    }

    /// Reads an unrolled loop's heading. It then enters the body, or passes over that if there is no such trip.
    fn begin_trip(&mut self, trip: u32) -> Read<'s> {
        let heading = self.offset();
        let (name, range) = self.range(Self::constant)?;
        let [start, end, step] =
            range.map(|term| match term.known() {
                Some(Known::Int { value, .. }) if value.unsigned_abs() <= 1 << 64 => Ok(value),
                _ => Err(Cause::Expected("a whole number of at most 64 bits, without a type")
                    .at(term.text)),
            });
        let (start, end, step) = (start?, end?, step?);
        if step == 0 {
            return Err(Cause::Invalid("an unrolled loop cannot step by zero").at(range[2].text));
        }
        let counter = start + i128::from(trip) * step;
        if (end - counter).signum() != step.signum() {
            self.skip_block()?;
            return self.end_line();
        }
        self.open_brace()?;
        self.expanded.get_or_insert(0);
        self.symbols.open_scope(Opener::Unrolled { heading, trip }, name)?;
        self.symbols.declare(name, Binding::Constant(Meaning::Known(Literal::Int(counter).into())))
    }

    /// Counts the text from `start` to here, which has been read for one trip or one call.
    pub(super) fn count_expanded(&mut self, start: u32, text: &'s str) -> Read<'s> {
        const LEAST: u32 = 64;
        self.add_expanded(self.offset().saturating_sub(start).max(LEAST) as usize, text)
    }

    pub(super) fn add_expanded(&mut self, bytes: usize, text: &'s str) -> Read<'s> {
        let total = self.expanded.insert(bytes.saturating_add(self.expanded.unwrap_or(0)));
        let too_long =
            Cause::Invalid("unrolled and inlined, the kernel has more than 16 MiB of text");
        if *total > MOST_EXPANDED_BYTES { Err(too_long.at(text)) } else { Ok(()) }
    }

    /// Refuses a `break` or a `continue` that would seem to be of another loop than it is.
    pub(super) fn check_jump(&self, text: &'s str) -> Read<'s> {
        let problem =
            self.symbols.openers().take_while(|it| *it != Opener::Loop).find_map(|it| match it {
                Opener::Unrolled { .. } => {
                    Some("an unrolled loop runs all its trips: use `if`, or a plain `for`")
                }
                Opener::Function => Some("it is not inside a loop of this function"),
                _ => None,
            });
        problem.map_or(Ok(()), |it| Err(Cause::Invalid(it).at(text)))
    }
}
