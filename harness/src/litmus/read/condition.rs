//! What follows the instructions: further things to observe, a filter, and the condition.

use super::tokens::Result;
use super::{Reader, address_of};
use crate::litmus::program::{Condition, Formula, Observable, Quantifier, Term, index_in};

/// Keeps reading and evaluating a formula within the stack.
const MAX_NESTING: usize = 200;

type Comparison = fn(&i64, &i64) -> bool;
const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", i64::eq),
    ("=", i64::eq),
    ("!=", i64::ne),
    ("<", i64::lt),
    ("<=", i64::le),
    (">", i64::gt),
    (">=", i64::ge),
];

impl Reader<'_> {
    pub(super) fn ending(&mut self) -> Result<()> {
        if self.tokens.eat("locations") {
            self.locations()?;
        }
        if self.tokens.eat("filter") {
            self.program.filter = Some(self.disjunction(0)?);
            self.tokens.eat(";");
        }
        if !self.tokens.peek().text.is_empty() {
            self.program.condition = Some(self.condition()?);
        }
        match self.tokens.peek() {
            end if end.text.is_empty() => Ok(()),
            more => Err(more.is_not("the end of the file")),
        }
    }

    fn locations(&mut self) -> Result<()> {
        self.tokens.expect("[")?;
        while !self.tokens.eat("]") {
            let observable = self.observable()?;
            index_in(&mut self.program.observed, observable);
            if self.tokens.peek().text != "]" {
                self.tokens.expect(";")?;
            }
        }
        Ok(())
    }

    fn condition(&mut self) -> Result<Condition> {
        let first = self.tokens.take();
        let quantifier = match first.text {
            "exists" | "final" => Quantifier::Exists,
            "forall" => Quantifier::Forall,
            "~" | "not" => self.tokens.expect("exists").map(|()| Quantifier::NotExists)?,
            _ => return Err(first.is_not("`exists`, `~exists` or `forall`")),
        };
        let (formula, text) = (self.disjunction(0)?, self.tokens.text_since(first));
        self.tokens.eat(";");
        if first.text == "final" {
            self.verdicts_of_other_models()?;
        }
        Ok(Condition { quantifier, formula, text })
    }

    /// `with tso: ~exists; default: exists;`. None of them is PTX's.
    fn verdicts_of_other_models(&mut self) -> Result<()> {
        self.tokens.expect("with")?;
        while self.tokens.peek().is_name() {
            self.tokens.take();
            self.tokens.expect(":")?;
            self.eat_not();
            self.tokens.expect("exists")?;
            self.tokens.expect(";")?;
        }
        Ok(())
    }

    fn disjunction(&mut self, depth: usize) -> Result<Formula> {
        let mut alternatives = Vec::new();
        loop {
            let mut parts = vec![self.factor(depth)?];
            while self.tokens.eat("/\\") {
                parts.push(self.factor(depth)?);
            }
            alternatives.push(Formula::All(parts));
            if !self.tokens.eat("\\/") {
                return Ok(Formula::Any(alternatives));
            }
        }
    }

    fn factor(&mut self, depth: usize) -> Result<Formula> {
        if depth > MAX_NESTING {
            return Err(self.tokens.peek().blame(format!("it nests more than {MAX_NESTING} deep")));
        }
        if self.eat_not() {
            return Ok(Formula::Not(self.factor(depth + 1)?.into()));
        }
        if self.tokens.eat("(") {
            let inner = self.disjunction(depth + 1)?;
            return self.tokens.expect(")").map(|()| inner);
        }
        let (left, comparison) = (self.term(false)?, self.tokens.one_of(&COMPARISONS)?);
        Ok(Formula::Compare(left, comparison, self.term(true)?))
    }

    fn eat_not(&mut self) -> bool {
        self.tokens.eat("~") || self.tokens.eat("not")
    }

    /// On the right, a bare location whose address the test took stands for that address.
    fn term(&mut self, is_on_right: bool) -> Result<Term> {
        let first = self.tokens.peek();
        if first.starts_number() && self.tokens.ahead(1).text != ":" {
            return self.tokens.constant().map(Term::Constant);
        }
        let observable = self.observable()?;
        let may_be_address = is_on_right && self.tokens.previous().text != "]";
        Ok(match observable {
            Observable::Location(it) if may_be_address && self.addressed.contains(&it) => {
                Term::Constant(address_of(it))
            }
            _ => Term::Observed(index_in(&mut self.program.observed, observable)),
        })
    }

    /// `P0:r1`, `0:r1`, `x`, `[x]` or `x[0]`. One that is new here can only be a slip.
    fn observable(&mut self) -> Result<Observable> {
        if self.tokens.ahead(1).text == ":" {
            let id = self.tokens.thread()?;
            self.tokens.expect(":")?;
            let name = self.tokens.register()?;
            let thread = self.thread_index(id, name)?;
            let mut registers = self.program.threads[thread].registers.iter();
            let unknown = || name.blame(format!("P{id} has no register `{}`", name.text));
            let register = registers.position(|it| it.name == name.text).ok_or_else(unknown)?;
            return Ok(Observable::Register { thread, register });
        }
        let (is_bracketed, name) = (self.tokens.eat("["), self.tokens.location()?);
        if is_bracketed {
            self.tokens.expect("]")?;
        } else if self.tokens.eat("[") {
            if self.tokens.count()? != 0 {
                return Err(name.blame(format!("`{}` has only element 0", name.text)));
            }
            self.tokens.expect("]")?;
        }
        let location = self.program.locations.iter().position(|it| it.name == name.text);
        let unknown = || name.blame(format!("there is no location `{}`", name.text));
        location.map(Observable::Location).ok_or_else(unknown)
    }
}
