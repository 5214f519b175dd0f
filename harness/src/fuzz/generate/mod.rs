//! Writes a random kernel as `.sg` text. It has one right answer by construction.
//!
//! A kernel is a tree of parts, and each part draws from a generator of its own. So one can be left
//! out without disturbing the rest, and what remains is as sound as the whole: see [`Recipe`].

mod arithmetic;
mod control;
mod counters;
mod extensions;
mod indices;
mod matrices;
mod memory;
mod parameters;
mod temptations;
mod theme;
mod together;
mod values;
mod views;

use super::recipe::{Part, Recipe};
use super::sample::{Parameter, Sample};
use fastrand::Rng;
use memory::Array;
use std::mem;
use theme::Theme;
use values::Variable;

/// Appends a line to the kernel.
macro_rules! emit {
    ($generator:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $generator.line(&line)
    }};
}
use emit;

pub(super) fn sample(recipe: &Recipe) -> Sample {
    let mut generator = Generator::new(recipe);
    generator.shrink_geometry();
    generator.root();
    generator.finish()
}

/// Writes one kind of statement, or nothing where that kind would be unsound.
type Statement = fn(&mut Generator<'_>);

/// What is known of the threads that reach a statement.
#[derive(Clone, Copy)]
struct Flow {
    /// Whether the block's threads, but for those that have returned, all reach it together.
    is_uniform: bool,
    /// Whether the innermost loop's trips are uniform, and so must stay; `None` outside loops.
    loop_is_uniform: Option<bool>,
    may_return: bool,
    /// The most times that a thread runs it.
    trips: u32,
    depth: u32,
}

struct Generator<'r> {
    recipe: &'r Recipe,
    theme: Theme,
    rng: Rng,
    part: Part,
    parts: Vec<Part>,
    flow: Flow,
    variables: Vec<Variable>,
    arrays: Vec<Array>,
    parameters: Vec<Parameter>,
    /// The shared arrays, and the lines that declare and fill them.
    shared: Vec<String>,
    prologue: Vec<String>,
    /// The shared arrays that threads contend for, which are read out last.
    tallies: Vec<Array>,
    /// The shared memory that extensions have taken.
    reserved_bytes: u32,
    /// Whether a group's product is under way.
    is_accumulating: bool,
    /// The words that have been held to make register pressure.
    held_words: u32,
    lines: Vec<String>,
    names: u32,
}

impl<'r> Generator<'r> {
    fn new(recipe: &'r Recipe) -> Self {
        let mut rng = Rng::with_seed(recipe.seed).fork();
        let mut theme = Theme::random(&mut rng);
        theme.extend(&mut rng.fork(), &recipe.extensions);
        let may_return = theme.may_return;
        Self {
            recipe,
            theme,
            rng,
            part: 0,
            parts: Vec::new(),
            flow: Flow { is_uniform: true, loop_is_uniform: None, may_return, trips: 1, depth: 0 },
            variables: Vec::new(),
            arrays: Vec::new(),
            parameters: Vec::new(),
            shared: Vec::new(),
            prologue: Vec::new(),
            tallies: Vec::new(),
            reserved_bytes: 0,
            is_accumulating: false,
            held_words: 0,
            lines: Vec::new(),
            names: 0,
        }
    }

    /// A choice that is true until the shrinker tries otherwise.
    fn keeps(&mut self) -> bool {
        let part = self.rng.u64(..);
        self.includes(part)
    }

    fn includes(&mut self, part: Part) -> bool {
        let is_included = !self.recipe.omitted.contains(&part);
        self.parts.extend(is_included.then_some(part));
        is_included
    }

    /// Writes a part, unless it is omitted.
    fn part(&mut self, part: Part, write: impl FnOnce(&mut Self)) {
        if self.includes(part) {
            let outer = (
                mem::replace(&mut self.rng, Rng::with_seed(part)),
                mem::replace(&mut self.part, part),
            );
            write(self);
            (self.rng, self.part) = outer;
        }
    }

    fn optional(&mut self, write: impl FnOnce(&mut Self)) {
        let part = self.rng.u64(..);
        self.part(part, write);
    }

    /// Keeps later choices from depending on how many `write` makes.
    fn aside<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let fork = self.rng.fork();
        let outer = mem::replace(&mut self.rng, fork);
        let written = write(self);
        self.rng = outer;
        written
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn line(&mut self, line: &str) {
        self.lines.push(line.into());
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn statements(&mut self, count: u32) {
        for _ in 0..count {
            self.optional(|it| it.theme.statement(&mut it.rng)(it));
        }
    }

    fn shrink_geometry(&mut self) {
        if !self.keeps() {
            self.theme.grid = [1; 3];
        }
        for threads in [64, 32, 4, 1] {
            if !self.keeps() && threads <= self.theme.block_threads() {
                self.theme.block = [threads, 1, 1];
            }
        }
    }

    fn root(&mut self) {
        // Early variables give nested scopes something to assign.
        for _ in 0..self.rng.u32(2..8) {
            self.optional(Self::declaration);
        }
        self.statements(self.theme.length);
        if self.theme.reallocates {
            self.optional(Self::reallocate);
        }
        self.observe_from(0);
        self.read_tallies();
    }

    fn finish(mut self) -> Sample {
        if !self.prologue.is_empty() {
            self.prologue.push("barrier".into());
        }
        self.spell_builtins();
        self.parameters.sort_by_key(|it| it.kind.value());
        let mut text = format!("scopegen 1\n\nkernel fuzz_{}(\n", self.recipe.seed);
        for parameter in &self.parameters {
            text += &format!("    {},\n", parameter.declaration());
        }
        text += &format!(") {} {{\n", self.theme.attributes());
        let mut depth = 1;
        for line in self.prologue.iter().chain(&self.lines) {
            depth -= usize::from(line.starts_with('}'));
            text.extend(["    ".repeat(depth).as_str(), line, "\n"]);
            depth += usize::from(line.ends_with('{'));
        }
        text += "}\n";
        Sample { text, grid: self.theme.grid, parameters: self.parameters, parts: self.parts }
    }
}
