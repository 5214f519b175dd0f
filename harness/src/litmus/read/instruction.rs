//! One cell of the table of instructions.

use super::tokens::{Result, Token};
use super::{PROXIES, PROXY_KINDS, Reader};

use crate::litmus::program::{Instruction, Value, cell};
use scopegen::Consistency::{self, AcqRel, Acquire, Relaxed, Release, SeqCst, Weak};
use scopegen::MemoryScope::{self, Block, Cluster, Gpu, System};
use scopegen::ir::Op;
use scopegen::memory::{Access, Ordering};
use std::collections::HashMap;

const CONSISTENCIES: [(&str, Consistency); 6] = [
    ("weak", Weak),
    ("relaxed", Relaxed),
    ("acquire", Acquire),
    ("release", Release),
    ("acq_rel", AcqRel),
    ("sc", SeqCst),
];
const SCOPES: [(&str, MemoryScope); 4] =
    [("cta", Block), ("cluster", Cluster), ("gpu", Gpu), ("sys", System)];
const ARITHMETIC: [(&str, Op); 7] = [
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("div", Op::Div),
    ("and", Op::And),
    ("or", Op::Or),
    ("xor", Op::Xor),
];
const BRANCHES: [(&str, Op); 6] = [
    ("beq", Op::Eq),
    ("bne", Op::Ne),
    ("blt", Op::Lt),
    ("ble", Op::Le),
    ("bgt", Op::Gt),
    ("bge", Op::Ge),
];
/// `red` has all but the last two.
const UPDATES: [(&str, Op); 9] = [
    ("add", Op::AtomicAdd),
    ("sub", Op::AtomicSub),
    ("and", Op::AtomicAnd),
    ("or", Op::AtomicOr),
    ("xor", Op::AtomicXor),
    ("mul", Op::Mul),
    ("div", Op::Div),
    ("exch", Op::AtomicSwap),
    ("cas", Op::AtomicCas),
];

/// The labels of one thread.
#[derive(Default)]
pub(super) struct Labels<'s> {
    /// The index of the instruction after each.
    pub(super) places: HashMap<&'s str, usize>,
    /// The index of each jump, and the label that it names.
    pub(super) uses: Vec<(usize, Token<'s>)>,
}

impl<'s> Reader<'s> {
    /// Reads an instruction, a label or nothing, and stops at the `|` or `;`.
    pub(super) fn instruction(&mut self, thread: usize, labels: &mut Labels<'s>) -> Result<()> {
        if matches!(self.tokens.peek().text, "|" | ";") {
            return Ok(());
        }
        let (word, position) = (self.tokens.take(), self.program.threads[thread].code.len());
        if word.is_name() && self.tokens.eat(":") {
            return match labels.places.insert(word.text, position) {
                Some(_) => Err(word.blame(format!("the label `{}` is defined twice", word.text))),
                None => Ok(()),
            };
        }
        if matches!(word.text, "tld" | "suld" | "cold" | "sust" | "suatom" | "sured") {
            self.needs(PROXIES);
        }
        let look_up = |table: &[(&str, Op)]| Some(table.iter().find(|it| it.0 == word.text)?.1);
        let instruction = match (word.text, look_up(&ARITHMETIC), look_up(&BRANCHES)) {
            ("ld" | "tld" | "suld" | "cold", ..) => self.load(thread)?,
            ("st" | "sust", ..) => {
                let ordering = self.ordering(Access::Store)?;
                self.access(thread, Op::Store, ordering, None)?
            }
            ("atom" | "suatom", ..) => self.update(thread, true)?,
            ("red" | "sured", ..) => self.update(thread, false)?,
            ("fence", ..) if self.tokens.ahead(1).text == "proxy" => return self.proxy_fence(),
            ("fence", ..) => Instruction::Fence(self.ordering(Access::Fence)?),
            ("bar", ..) => self.barrier(thread)?,
            ("goto", ..) => Instruction::Jump { comparison: None, to: 0 },
            (_, Some(op), _) => {
                let result = self.register(thread)?;
                Instruction::Compute { op, result, operands: self.further_values(thread, 2)? }
            }
            (.., Some(op)) => {
                let operands = [self.value(thread)?, self.further_values(thread, 1)?[0]];
                self.tokens.expect(",")?;
                Instruction::Jump { comparison: Some((op, operands)), to: 0 }
            }
            _ => return Err(word.is_not("an instruction")),
        };
        if instruction.is_jump() {
            let label = self.tokens.take();
            if !label.is_name() {
                return Err(label.is_not("a label"));
            }
            labels.uses.push((position, label));
        }
        self.program.threads[thread].code.push(instruction);
        Ok(())
    }

    /// `ld.acquire.gpu r0, x`, or `ld r0, 1`.
    fn load(&mut self, thread: usize) -> Result<Instruction> {
        let has_ordering = self.tokens.peek().text == ".";
        let ordering = has_ordering.then(|| self.ordering(Access::Load)).transpose()?;
        let result = self.register(thread)?;
        self.tokens.expect(",")?;
        let source = self.tokens.peek();
        if !source.is_name() || source.is_register() {
            let operands = vec![self.value(thread)?];
            return Ok(Instruction::Compute { op: Op::Copy, result, operands });
        }
        let unordered = || source.blame("a load from memory needs an ordering, as in `ld.weak`");
        self.access(thread, Op::Load, ordering.ok_or_else(unordered)?, Some(result))
    }

    /// `atom.relaxed.gpu.add r0, x, 1`, or `red.relaxed.gpu.add x, 1`.
    fn update(&mut self, thread: usize, has_result: bool) -> Result<Instruction> {
        let ordering = self.ordering(Access::ReadModifyWrite)?;
        self.tokens.expect(".")?;
        let op = self.tokens.one_of(&UPDATES[..UPDATES.len() - if has_result { 0 } else { 2 }])?;
        if matches!(op, Op::Mul | Op::Div) {
            self.needs("an atomic multiplication or division, which no chip has");
        }
        let mut result = None;
        if has_result {
            result = Some(self.register(thread)?);
            self.tokens.expect(",")?;
        }
        self.access(thread, op, ordering, result)
    }

    /// Reads the location and the values after it.
    fn access(
        &mut self,
        thread: usize,
        op: Op,
        ordering: Ordering,
        result: Option<usize>,
    ) -> Result<Instruction> {
        let location = self.location()?;
        let count = match op {
            Op::Load => 0,
            Op::AtomicCas => 2,
            _ => 1,
        };
        let operands = self.further_values(thread, count)?;
        Ok(Instruction::Access { op, ordering, result, location, operands })
    }

    fn proxy_fence(&mut self) -> Result<()> {
        [".", "proxy", "."].into_iter().try_for_each(|word| self.tokens.expect(word))?;
        if !self.tokens.eat("alias") {
            self.tokens.one_of(&PROXY_KINDS)?;
        }
        self.needs(PROXIES);
        Ok(())
    }

    /// `bar.cta.sync 1`, with perhaps a second name and a number of threads.
    fn barrier(&mut self, thread: usize) -> Result<Instruction> {
        [".", "cta", "."].into_iter().try_for_each(|word| self.tokens.expect(word))?;
        let waits = self.tokens.one_of(&[("sync", true), ("arrive", false)])?;
        let mut operands = vec![self.value(thread)?];
        while operands.len() < 3 && self.tokens.eat(",") {
            operands.push(self.value(thread)?);
        }
        if operands.len() == 3 {
            self.needs("a barrier that any so many threads may complete");
        }
        Ok(Instruction::Barrier { name: operands, waits })
    }

    /// `.weak`, or `.acquire.gpu` and the like.
    fn ordering(&mut self, access: Access) -> Result<Ordering> {
        self.tokens.expect(".")?;
        let (word, consistency) = (self.tokens.peek(), self.tokens.one_of(&CONSISTENCIES)?);
        if !consistency.is_allowed_on(access) {
            return Err(word.blame(format!("a {access} cannot be `{consistency}`")));
        }
        let has_scope = self.tokens.eat(".");
        match (consistency, has_scope.then(|| self.tokens.one_of(&SCOPES)).transpose()?) {
            (Weak, _) => Ok(Ordering::PLAIN),
            (_, Some(scope)) => Ok(consistency.at(scope)),
            (_, None) => Err(word.blame(format!("`{consistency}` needs a scope, such as `.gpu`"))),
        }
    }

    fn register(&mut self, thread: usize) -> Result<usize> {
        Ok(cell(&mut self.program.threads[thread].registers, self.tokens.register()?.text))
    }

    fn value(&mut self, thread: usize) -> Result<Value> {
        match self.tokens.peek() {
            next if next.is_register() => self.register(thread).map(Value::Register),
            next if next.starts_number() => self.tokens.constant().map(Value::Constant),
            next => Err(next.is_not("a register or a number")),
        }
    }

    /// Each after a comma.
    fn further_values(&mut self, thread: usize, count: usize) -> Result<Vec<Value>> {
        (0..count).map(|_| self.tokens.expect(",").and_then(|()| self.value(thread))).collect()
    }
}
