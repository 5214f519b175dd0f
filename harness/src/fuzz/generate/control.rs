//! Branches, loops and the ways out of them. Every loop has a bound.

use super::values::{FLAG, INDEX, Variable};
use super::{Flow, Generator, emit};

const MOST_DEPTH: u32 = 6;
/// The most times that a thread runs one statement.
const MOST_TRIPS: u32 = 64;

impl Generator<'_> {
    /// A scope's statements, and then one time in `exit_odds` a jump out of it.
    fn scope(&mut self, flow: Flow, exit_odds: u32) {
        let (outer, variables, arrays) = (self.flow, self.variables.len(), self.arrays.len());
        self.flow = Flow { depth: outer.depth + 1, ..flow };
        let count = self.rng.u32(..=6);
        self.statements(count);
        self.observe_from(variables);
        if self.one_in(exit_odds) {
            self.optional(Self::exit);
        }
        self.variables.truncate(variables);
        self.arrays.truncate(arrays);
        self.flow = outer;
    }

    /// The statements of a scope whose heading the shrinker has left out.
    fn flattened(&mut self) {
        self.flow.depth += 1;
        let count = self.rng.u32(..=6);
        self.statements(count);
        self.flow.depth -= 1;
    }

    fn may_leave_loop(&self) -> bool {
        self.flow.loop_is_uniform.is_some_and(|is_uniform| !is_uniform || self.flow.is_uniform)
    }

    fn exit(&mut self) {
        match self.rng.u32(..8) {
            0..3 if self.may_leave_loop() => self.line("break"),
            3..6 if self.may_leave_loop() => self.line("continue"),
            6 if self.flow.may_return && !self.flow.is_uniform => self.line("return"),
            7 if self.flow.may_return => {
                let (item, is_uniform) = (self.any_item(), self.wants_uniform());
                let array = self.input(item);
                let index = self.below(2 * array.length, is_uniform);
                emit!(self, "early_return {}, {index}", array.name);
            }
            _ => return,
        }
        // Code that is never reached must compile too.
        if self.one_in(10) {
            self.optional(Self::access);
        }
    }

    pub(super) fn block(&mut self) {
        if self.flow.depth < MOST_DEPTH {
            self.line("block {");
            self.scope(self.flow, 8);
            self.line("}");
        }
    }

    pub(super) fn branch(&mut self) {
        if self.flow.depth >= MOST_DEPTH {
            return;
        }
        let is_uniform = self.wants_uniform();
        let flow = Flow { is_uniform: is_uniform && self.flow.is_uniform, ..self.flow };
        let (is_kept, has_else) = (self.keeps(), self.rng.bool());
        self.aside(|it| {
            if is_kept {
                let condition = it.condition(is_uniform);
                emit!(it, "if {condition} {{");
            }
        });
        for is_else in [false, true].into_iter().take(1 + usize::from(has_else)) {
            self.optional(|it| {
                if !is_kept {
                    return it.flattened();
                }
                if is_else {
                    it.line("} else {");
                }
                it.scope(flow, 2);
            });
        }
        if is_kept {
            self.line("}");
        }
    }

    pub(super) fn repetition(&mut self) {
        let trips = self.rng.u32(1..=8).min(MOST_TRIPS / self.flow.trips);
        if self.flow.depth >= MOST_DEPTH {
            return;
        }
        let has_uniform_bounds = self.rng.bool();
        let is_uniform = !self.one_in(3) && has_uniform_bounds && self.flow.is_uniform;
        let (is_kept, variables) = (self.keeps(), self.variables.len());
        self.aside(|it| is_kept.then(|| it.open_loop(trips, has_uniform_bounds, is_uniform)));
        if !is_kept {
            return self.flattened();
        }
        let trips = self.flow.trips * trips;
        let flow = Flow { is_uniform, loop_is_uniform: Some(is_uniform), trips, ..self.flow };
        self.scope(flow, 8);
        self.variables.truncate(variables);
        self.line("}");
    }

    fn open_loop(&mut self, trips: u32, has_uniform_bounds: bool, is_uniform: bool) {
        let (name, kind) = (self.name("i"), self.rng.u32(..6));
        let is_mutable = kind == 0;
        match kind {
            0 | 1 => {
                let fuel = self.temporary(INDEX, "local");
                if is_mutable {
                    let [start, end, step] =
                        [(); 3].map(|()| self.bound(has_uniform_bounds, is_uniform));
                    emit!(self, "let {name} = for {start}, {end}, {step} {{");
                } else {
                    self.line("loop {");
                    emit!(self, "let {name} = copy {fuel}");
                }
                // ptxas takes minutes to unroll some loops that have two constant ends.
                let limit = if is_mutable {
                    let load = self.fresh(INDEX, has_uniform_bounds);
                    let any = self.temporary(INDEX, &load);
                    self.temporary(INDEX, &format!("min {any}, {trips}"))
                } else if self.rng.bool() {
                    trips.to_string()
                } else {
                    self.below(trips + 1, has_uniform_bounds)
                };
                let is_spent = self.temporary(FLAG, &format!("ge {fuel}, {limit}"));
                emit!(self, "if {is_spent} {{");
                self.line("break");
                self.line("}");
                emit!(self, "{fuel} = add {fuel}, 1");
            }
            2 | 3 => {
                let start =
                    if self.rng.bool() { "0".into() } else { self.below(4, has_uniform_bounds) };
                let (end, step) =
                    (self.trips_below(trips + 1, has_uniform_bounds), self.pick(&[1, 1, 2, 3]));
                emit!(self, "let {name} = for {start}, {end}, {step} {{");
            }
            _ => {
                let [start, end, step] = self.constant_range(trips);
                emit!(self, "let {name} = for {start}, {end}, {step} {{");
            }
        }
        let id = self.rng.u64(..);
        self.variables.push(Variable {
            name,
            id,
            item: INDEX,
            is_uniform,
            is_mutable,
            is_read: true,
        });
    }

    /// Any start, end or step at all, which the body may change.
    fn bound(&mut self, has_uniform_bounds: bool, is_uniform: bool) -> String {
        if self.one_in(3) {
            return self.below(16, has_uniform_bounds);
        }
        self.operand(INDEX, is_uniform || has_uniform_bounds)
    }

    /// A start, end and step that make at most `trips` trips, often by reaching the top.
    fn constant_range(&mut self, trips: u32) -> [u32; 3] {
        loop {
            let near = |it: &mut Self| {
                let base: u32 = it.pick(&[0, 0, 0, 1 << 30, 1 << 31, 3 << 30]);
                base.wrapping_add_signed(it.rng.i32(-4..=8))
            };
            let [start, end, step] = match self.rng.u32(..3) {
                0 => [0, trips, 1],
                _ => [near(self), near(self), near(self)],
            };
            let counter = |trip: u32| start.saturating_add(trip.saturating_mul(step));
            match (0..=trips).find(|trip| counter(*trip) >= end) {
                Some(0) if !self.one_in(20) => {}
                Some(_) => return [start, end, step],
                None => {}
            }
        }
    }
}
