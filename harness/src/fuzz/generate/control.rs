//! Branches, loops and the ways out of them. Every loop has a bound.

use super::values::{FLAG, INDEX, Variable};
use super::{Flow, Generator, emit};
use crate::suite::{highest, lowest};
use scopegen::ir::Elem;

pub(super) const MOST_DEPTH: u32 = 6;
/// The most times that a thread runs one statement.
const MOST_TRIPS: u32 = 64;

impl Generator<'_> {
    /// A scope's statements, and then one time in `exit_odds` a jump out of it.
    pub(super) fn scope(&mut self, flow: Flow, exit_odds: u32) {
        let body = |it: &mut Self| {
            let count = it.rng.u32(..=6);
            it.statements(count);
        };
        self.within(flow, body, |it| {
            if it.one_in(exit_odds) {
                it.optional(Self::exit);
            }
        });
    }

    /// A scope's `body`, the observation of what that declares, and its `end`.
    pub(super) fn within(
        &mut self,
        flow: Flow,
        body: impl FnOnce(&mut Self),
        end: impl FnOnce(&mut Self),
    ) {
        let (outer, variables, arrays) = (self.flow, self.variables.len(), self.arrays.len());
        self.flow = Flow { depth: outer.depth + 1, ..flow };
        body(self);
        self.observe_from(variables);
        end(self);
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
                let index = self.any_index(2 * array.length, is_uniform);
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

    /// The selector is mostly one of eight neighbours, as are the labels.
    pub(super) fn switch(&mut self) {
        if self.flow.depth >= MOST_DEPTH {
            return;
        }
        let (elem, is_uniform, is_kept) = (self.any_integer(), self.wants_uniform(), self.keeps());
        let flow = Flow { is_uniform: is_uniform && self.flow.is_uniform, ..self.flow };
        let base = self.base_near_a_brink(elem, 7);
        let mut labels: Vec<_> =
            (base..base + 5).chain([0, 1, lowest(elem), highest(elem)]).collect();
        labels.sort_unstable();
        labels.dedup();
        self.rng.shuffle(&mut labels);
        let cases = labels[..self.rng.usize(1..=3)].iter().map(|it| format!("case {it} {{"));
        let headings: Vec<_> = cases.chain(self.rng.bool().then(|| "default {".into())).collect();
        self.aside(|it| {
            if is_kept {
                let selector = it.selector(elem, base, is_uniform);
                emit!(it, "switch {selector} {{");
            }
        });
        for heading in headings {
            self.optional(|it| {
                if !is_kept {
                    return it.flattened();
                }
                it.line(&heading);
                it.scope(flow, 2);
                it.line("}");
            });
        }
        if is_kept {
            self.line("}");
        }
    }

    fn selector(&mut self, elem: Elem, base: i128, is_uniform: bool) -> String {
        if self.one_in(4) {
            return self.operand(elem.into(), is_uniform);
        }
        let bound = self.pick(&[4, 8]);
        let small = self.below(bound, is_uniform);
        let small = self.temporary(elem.into(), &format!("cast {small}"));
        self.temporary(elem.into(), &format!("add {small}, {base}"))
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
        let (name, kind) = (self.name("i"), self.rng.u32(..9));
        let is_mutable = kind == 0;
        let elem = if is_mutable || kind >= 6 { self.any_integer() } else { Elem::U32 };
        match kind {
            0 | 1 => {
                let fuel = self.temporary(INDEX, "local");
                if is_mutable {
                    let types = [elem, elem, self.step_type(elem)];
                    let [start, end, step] =
                        types.map(|it| self.bound(it, has_uniform_bounds, is_uniform));
                    self.open_with_changing_step(&name, types[2], [start, end, step]);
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
            4 | 5 => {
                let [start, end, step] = self.constant_range(trips);
                emit!(self, "let {name} = for {start}, {end}, {step} {{");
            }
            _ => {
                let base = self.base_near_a_brink(elem, trips);
                let range = self.short_range(elem, base, trips, has_uniform_bounds);
                emit!(self, "let {name} = for {range} {{");
            }
        }
        let id = self.rng.u64(..);
        self.variables.push(Variable {
            name,
            id,
            item: elem.into(),
            is_uniform,
            is_mutable,
            is_read: true,
        });
    }

    /// Now and then the body starts by giving the step a constant, which may turn it round.
    fn open_with_changing_step(
        &mut self,
        counter: &str,
        step_type: Elem,
        [start, end, mut step]: [String; 3],
    ) {
        let changes = self.one_in(3);
        if changes {
            step = self.temporary(step_type.into(), &format!("copy {step}"));
        }
        emit!(self, "let {counter} = for {start}, {end}, {step} {{");
        if changes {
            let new = self.pick(&[
                1,
                3,
                highest(step_type),
                lowest(step_type),
                lowest(step_type).max(-3),
            ]);
            emit!(self, "{step} = copy {new}");
        }
    }

    /// Any start, end or step at all, which the body may change.
    fn bound(&mut self, elem: Elem, has_uniform_bounds: bool, is_uniform: bool) -> String {
        if self.one_in(3) {
            let small = self.below(16, has_uniform_bounds);
            return self.temporary(elem.into(), &format!("cast {small}"));
        }
        self.operand(elem.into(), is_uniform || has_uniform_bounds)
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
