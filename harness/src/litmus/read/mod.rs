//! Reads the PTX `.litmus` format. `docs/memory-model.md` has the grammar.

mod condition;
mod expected;
mod instruction;
mod tokens;

pub(super) use expected::Table;
pub use expected::is_table;
pub use tokens::Malformed;

use super::program::{Instruction, Program, Thread, cell};
use instruction::Labels;
use std::collections::HashMap;
use tokens::{Result, Token, Tokens};

const PROXIES: &str = "proxies (texture, surface or constant accesses, or virtual aliases)";
const PROXY_KINDS: [(&str, ()); 4] =
    [("generic", ()), ("constant", ()), ("texture", ()), ("surface", ())];

pub(super) fn parse(source: &str) -> Result<Program> {
    let (tokens, program) = (Tokens::new(source)?, Program::default());
    let mut reader = Reader { tokens, program, addressed: Vec::new(), starts: HashMap::new() };
    reader.heading()?;
    let registers = reader.initial_state()?;
    reader.threads()?;
    for InitialRegister { thread, name, value } in registers {
        let thread = reader.thread_index(thread, name)?;
        let registers = &mut reader.program.threads[thread].registers;
        let register = cell(registers, name.text);
        registers[register].initial = value;
    }
    reader.rows()?;
    reader.ending()?;
    Ok(reader.program)
}

struct Reader<'s> {
    tokens: Tokens<'s>,
    program: Program,
    /// The locations whose address the initial state takes.
    addressed: Vec<usize>,
    /// What the initial state has given each location, and each register of a thread.
    starts: HashMap<(Option<u32>, &'s str), i64>,
}

struct InitialRegister<'s> {
    thread: u32,
    name: Token<'s>,
    value: i64,
}

/// No instruction goes through a pointer, so an address need only differ from every other value.
const fn address_of(location: usize) -> i64 {
    (1 << 40) + 8 * location as i64
}

impl<'s> Reader<'s> {
    /// `PTX`, and whatever stands between that and the `{`.
    fn heading(&mut self) -> Result<()> {
        let language = self.tokens.take();
        if !matches!(language.text, "PTX" | "ptx") {
            return Err(language.is_not("`PTX`, the only language that is read"));
        }
        while !self.tokens.eat("{") {
            if self.tokens.take().text.is_empty() {
                return Err(language.blame("the initial state, in `{ }`, is missing"));
            }
        }
        Ok(())
    }

    /// Gives back the registers, whose threads are not yet declared.
    fn initial_state(&mut self) -> Result<Vec<InitialRegister<'s>>> {
        let mut registers = Vec::new();
        while !self.tokens.eat("}") {
            if self.tokens.eat(";") {
                continue;
            }
            if self.tokens.ahead(1).text == ":" {
                let thread = self.tokens.thread()?;
                self.tokens.expect(":")?;
                let name = self.tokens.register()?;
                let value = self.starting_value(Some(thread), name)?;
                registers.push(InitialRegister { thread, name, value });
            } else {
                self.initial_location()?;
            }
            if !matches!(self.tokens.peek().text, ";" | "}") {
                return Err(self.tokens.lacks("`;` or `}`"));
            }
        }
        self.tokens.eat(";");
        Ok(registers)
    }

    fn initial_location(&mut self) -> Result<()> {
        let (name, location) = (self.tokens.peek(), self.location()?);
        if self.tokens.eat("@") {
            self.tokens.one_of(&PROXY_KINDS)?;
            self.tokens.expect("aliases")?;
            self.location()?;
            self.needs(PROXIES);
        } else {
            self.program.locations[location].initial = self.starting_value(None, name)?;
        }
        Ok(())
    }

    fn starting_value(&mut self, thread: Option<u32>, name: Token<'s>) -> Result<i64> {
        self.tokens.expect("=")?;
        let value = self.number_or_address()?;
        if *self.starts.entry((thread, name.text)).or_insert(value) != value {
            return Err(name.blame(format!("`{}` is given two starting values", name.text)));
        }
        Ok(value)
    }

    fn number_or_address(&mut self) -> Result<i64> {
        if !self.tokens.eat("&") && !self.tokens.peek().is_name() {
            return self.tokens.constant();
        }
        let location = self.location()?;
        self.addressed.push(location);
        Ok(address_of(location))
    }

    /// `P0@cta 0,gpu 0 | P1@cta 1,cluster 0,gpu 0 ;`
    fn threads(&mut self) -> Result<()> {
        loop {
            let (name, id) = (self.tokens.peek(), self.tokens.thread()?);
            self.tokens.expect("@")?;
            self.tokens.expect("cta")?;
            let (block, mut cluster) = (self.tokens.count()?, None);
            self.tokens.expect(",")?;
            if self.tokens.eat("cluster") {
                cluster = Some(self.tokens.count()?);
                self.tokens.expect(",")?;
            }
            self.tokens.expect("gpu")?;
            let gpu = self.tokens.count()?;
            for other in &self.program.threads {
                if other.id == id {
                    return Err(name.blame(format!("P{id} is declared twice")));
                }
                if (other.gpu, other.block) == (gpu, block) && other.cluster != cluster {
                    return Err(name.blame(format!("cta {block} is placed in two clusters")));
                }
            }
            self.program.threads.push(Thread { id, gpu, cluster, block, ..Thread::default() });
            if !self.column_follows()? {
                return Ok(());
            }
        }
    }

    fn rows(&mut self) -> Result<()> {
        let threads = self.program.threads.len();
        let mut labels: Vec<Labels<'_>> = (0..threads).map(|_| Labels::default()).collect();
        if self.is_past_rows() {
            return Err(self.tokens.peek().is_not("a row of instructions"));
        }
        while !self.is_past_rows() {
            for (thread, labels) in labels.iter_mut().enumerate() {
                self.instruction(thread, labels)?;
                if self.column_follows()? != (thread + 1 < threads) {
                    let cause = format!("a row has a column for each of the {threads} threads");
                    return Err(self.tokens.previous().blame(cause));
                }
            }
        }
        for (thread, labels) in self.program.threads.iter_mut().zip(labels) {
            for (jump, label) in labels.uses {
                let missing =
                    || label.blame(format!("P{} has no label `{}`", thread.id, label.text));
                if let Instruction::Jump { to, .. } = &mut thread.code[jump] {
                    *to = *labels.places.get(label.text).ok_or_else(missing)?;
                }
            }
        }
        Ok(())
    }

    fn column_follows(&mut self) -> Result<bool> {
        match self.tokens.peek().text {
            "|" | ";" => Ok(self.tokens.take().text == "|"),
            _ => Err(self.tokens.lacks("`|` or `;`")),
        }
    }

    fn is_past_rows(&self) -> bool {
        let next = self.tokens.peek().text;
        matches!(next, "" | "locations" | "filter" | "exists" | "forall" | "final" | "~" | "not")
    }

    /// A location that the initial state leaves out starts as zero.
    fn location(&mut self) -> Result<usize> {
        Ok(cell(&mut self.program.locations, self.tokens.location()?.text))
    }

    fn thread_index(&self, id: u32, mention: Token<'_>) -> Result<usize> {
        let index = self.program.threads.iter().position(|thread| thread.id == id);
        index.ok_or_else(|| mention.blame(format!("there is no thread P{id}")))
    }

    fn needs(&mut self, feature: &'static str) {
        self.program.needs.get_or_insert(feature);
    }
}
