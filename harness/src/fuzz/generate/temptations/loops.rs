//! Loops that look as if they could be unrolled, or have work moved out of them.

use super::super::memory::CELLS;
use super::super::parameters::Fill;
use super::super::values::{FLAG, INDEX};
use super::super::{Generator, emit};
use scopegen::ir::Elem;

/// A light loop has fewer trips than this, which is enough to be unrolled in part.
const MOST_TRIPS: u32 = 41;

impl Generator<'_> {
    /// A load that is the same on every trip, and is out of range just when it does not happen.
    pub(in super::super) fn guarded_invariant(&mut self) {
        let (total, input, is_uniform) =
            (self.total(INDEX), self.input(INDEX), self.wants_uniform());
        let (counter, end, is_wanted) =
            (self.name("i"), self.trips_below(3, is_uniform), self.condition(is_uniform));
        let (has_trips, kind) = (self.temporary(FLAG, &format!("ne {end}, 0")), self.rng.u32(..4));
        let happens = if kind == 0 {
            has_trips
        } else {
            self.temporary(FLAG, &format!("and {has_trips}, {is_wanted}"))
        };
        let index = self.temporary(INDEX, &format!("select {happens}, 1, {}", 1 << 28));
        emit!(self, "for {counter} in 0..{end} {{");
        if kind > 0 {
            emit!(self, "if {is_wanted} {{");
        }
        if kind > 1 {
            self.line("} else {");
            self.line(if kind == 2 { "break" } else { "continue" });
            self.line("}");
        }
        let value = self.temporary(INDEX, &format!("load.unchecked {}, {index}", input.name));
        self.add_to(&total, &value);
        if kind == 1 {
            self.line("}");
        }
        self.line("}");
    }

    /// A loop that assigns a variable only on its way out, and may leave by its test instead.
    pub(in super::super) fn search(&mut self) {
        let (total, found, input) = (self.total(INDEX), self.total(INDEX), self.input(INDEX));
        let is_uniform = self.wants_uniform();
        let (end, counter) = (self.trips_below(4, is_uniform), self.temporary(INDEX, "copy 0"));
        self.line("loop {");
        let is_done = self.temporary(FLAG, &format!("ge {counter}, {end}"));
        emit!(self, "if {is_done} {{");
        ["break", "}"].into_iter().for_each(|it| self.line(it));
        emit!(self, "{counter} = add {counter}, 1");
        let item = self.temporary(INDEX, &format!("load.checked {}, {counter}", input.name));
        let candidate = self.temporary(INDEX, &format!("fma {item}, 3, {end}"));
        let bits = self.temporary(INDEX, &format!("and {candidate}, 3"));
        let misses = self.temporary(FLAG, &format!("ne {bits}, 0"));
        emit!(self, "if {misses} {{");
        self.add_to(&total, &candidate);
        ["continue", "}"].into_iter().for_each(|it| self.line(it));
        emit!(self, "{found} = copy {candidate}");
        ["break", "}"].into_iter().for_each(|it| self.line(it));
        self.add_to(&total, &found);
    }

    /// A search that reads its variable on every trip, and has no way out at its head.
    pub(in super::super) fn headless_search(&mut self) {
        let (total, found, input) = (self.total(INDEX), self.total(INDEX), self.input(INDEX));
        let is_uniform = self.wants_uniform();
        if is_uniform {
            let first = self.fresh(INDEX, true);
            emit!(self, "{found} = {first}");
        }
        let (end, counter) = (self.trips_below(4, is_uniform), self.temporary(INDEX, "copy 0"));
        self.line("loop {");
        emit!(self, "{counter} = add {counter}, 1");
        let item = self.temporary(INDEX, &format!("load.checked {}, {counter}", input.name));
        let addend = if self.rng.bool() { &found } else { &end };
        self.add_to(&total, &found);
        let candidate = self.temporary(INDEX, &format!("fma {item}, 3, {addend}"));
        let bits = self.temporary(INDEX, &format!("and {candidate}, 3"));
        let is_done = self.temporary(FLAG, &format!("ge {counter}, {end}"));
        let gives_up = [&format!("if {is_done} {{"), "break", "}"];
        let finds = [&format!("{found} = copy {candidate}"), "break", "}"];
        if self.rng.bool() {
            let misses = self.temporary(FLAG, &format!("ne {bits}, 0"));
            emit!(self, "if {misses} {{");
            self.add_to(&total, &candidate);
            gives_up.into_iter().chain(["continue", "}"]).chain(finds).for_each(|it| self.line(it));
        } else {
            let hits = self.temporary(FLAG, &format!("eq {bits}, 0"));
            emit!(self, "if {hits} {{");
            finds.into_iter().chain(gives_up).chain(["}"]).for_each(|it| self.line(it));
        }
        self.add_to(&total, &found);
    }

    /// A light loop in any type and either direction, whose counter is an index or nearly one.
    pub(in super::super) fn typed_loop(&mut self) {
        let (total, elem, is_uniform) =
            (self.total(INDEX), self.any_integer(), self.wants_uniform());
        let (item, trips) = (elem.into(), self.pick(&[3, 5, 9, MOST_TRIPS - 1]));
        let base = self.base_near_a_brink(elem, trips);
        let (range, counter) =
            (self.short_range(elem, base, trips, is_uniform), self.temporary(item, "local"));
        let [factor, addend] = [(); 2].map(|()| self.operand(item, is_uniform));
        emit!(self, "{counter} = for {range} {{");
        for _ in 0..self.pick(&[1, 1, 2]) {
            self.optional(|it| {
                let distance = it.temporary(item, &format!("sub {counter}, {base}"));
                let linear = it.temporary(item, &format!("fma {counter}, {factor}, {addend}"));
                let index = it.pick(&[&counter, &distance, &linear]);
                let expression = match it.rng.u32(..5) {
                    0 => return it.add_any_to(&total, index),
                    1 => {
                        let limit = base + i128::from(it.rng.u32(..=trips));
                        let is_below = it.temporary(FLAG, &format!("lt {counter}, {limit}"));
                        format!("select {is_below}, 3, 5")
                    }
                    2 => {
                        let row = it.shared_array("row".into(), INDEX, MOST_TRIPS + 2, Fill::Any);
                        format!("load.unchecked {}, {distance}", row.name)
                    }
                    _ => format!("load.checked {}, {index}", it.input(INDEX).name),
                };
                let seen = it.temporary(INDEX, &expression);
                it.add_to(&total, &seen);
            });
        }
        self.line("}");
        if self.rng.bool() {
            self.add_any_to(&total, &counter);
        }
    }

    /// Indices that rise with a counter and may wrap, and divisions by what the loop does not change.
    pub(in super::super) fn strides(&mut self) {
        let (total, input, is_uniform) =
            (self.total(INDEX), self.input(INDEX), self.wants_uniform());
        let [factor, addend, divisor] = [(); 3].map(|()| match self.rng.bool() {
            true => self.below(5, is_uniform),
            false => self.operand(INDEX, is_uniform),
        });
        let sign = self.pick(&["add", "sub"]);
        let divisor = self.temporary(INDEX, &format!("{sign} 0, {divisor}"));
        let (start, span, counter) =
            (self.near_a_brink(), self.trips_below(4, is_uniform), self.name("i"));
        let (end, step) =
            (self.temporary(INDEX, &format!("add {span}, {start}")), self.pick(&[1, 1, 2]));
        // An end that has wrapped is below the start.
        emit!(self, "for {counter} in {start}..{end} step {step} {{");
        let mut linear = counter.clone();
        for _ in 0..self.rng.u32(1..6) {
            self.optional(|it| {
                let expression = match it.rng.u32(..5) {
                    0 => format!("sub {addend}, {linear}"),
                    1 => format!("shl {linear}, {}", it.rng.u32(..4)),
                    2 => format!("add {linear}, {counter}"),
                    3 => format!("sub {counter}, {start}"),
                    _ => format!("fma {linear}, {factor}, {addend}"),
                };
                linear = it.temporary(INDEX, &expression);
                let (index, op) = (it.pick(&[&linear, &counter]), it.pick(&["div", "rem"]));
                let expression = match it.rng.u32(..5) {
                    0 => format!("{op} {linear}, {divisor}"),
                    1 => format!("cast {}", it.signed(op, &linear, &divisor)),
                    2 => format!("load.checked {}, {index}", input.name),
                    3 => format!("copy {linear}"),
                    _ => return,
                };
                let seen = it.temporary(INDEX, &expression);
                it.add_to(&total, &seen);
            });
        }
        self.line("}");
    }

    /// A loop that updates one item on each trip. The item is out of range for some threads.
    pub(in super::super) fn running_sum(&mut self) {
        let (total, is_uniform, is_inside) =
            (self.total(INDEX), self.wants_uniform(), self.condition(false));
        let (array, block) = self.owned_cells(INDEX);
        let own = self.temporary(INDEX, &format!("fma @thread_pos, {CELLS}, {block}"));
        let index = self.temporary(INDEX, &format!("select {is_inside}, {own}, {}", array.length));
        let (counter, end) = (self.name("i"), self.trips_below(8, is_uniform));
        emit!(self, "for {counter} in 0..{end} {{");
        let seen = self.temporary(INDEX, &format!("load.checked {}, {index}", array.name));
        self.add_to(&total, &seen);
        emit!(self, "store.checked {}, {index}, {total}", array.name);
        self.line("}");
    }

    /// A loop that does little, and of whose start and end much, something or nothing is known.
    pub(in super::super) fn light_loop(&mut self) {
        let (total, is_uniform, most) = (
            self.total(INDEX),
            self.wants_uniform(),
            self.pick(&[3, 5, 9, MOST_TRIPS, MOST_TRIPS]),
        );
        let brink = self.near_a_brink();
        let base = self.pick(&[0, 0, 0, brink, brink.wrapping_sub(most)]);
        // What wraps may start at the bottom and end at the top.
        let room = most.min(u32::MAX - base).max(1);
        let [start, end] = [self.pick(&[1, 1, 4]), room].map(|bound| {
            let distance = if self.one_in(4) {
                (bound.min(room) - 1).to_string()
            } else {
                self.below(bound.min(room), is_uniform)
            };
            let number = self.temporary(INDEX, &format!("add {distance}, {base}"));
            if self.one_in(5) { self.hidden(&number, is_uniform) } else { number }
        });
        let (counter, step) = (self.temporary(INDEX, "local"), self.pick(&[1, 1, 1, 2, 3]));
        let [factor, addend] = [(); 2].map(|()| self.operand(INDEX, is_uniform));
        emit!(self, "{counter} = for {start}, {end}, {step} {{");
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            self.optional(|it| {
                let expression = match it.rng.u32(..7) {
                    0 => format!("fma {counter}, {factor}, {addend}"),
                    1 => format!("shl {counter}, {}", it.rng.u32(..4)),
                    2 => format!("load.checked {}, {counter}", it.input(INDEX).name),
                    3 => {
                        let everyone = it.temporary(Elem::U64.into(), "ballot true");
                        format!("cast {everyone}")
                    }
                    4 => format!("copy {counter}"),
                    _ => {
                        let row = it.shared_array("row".into(), INDEX, MOST_TRIPS + 2, Fill::Any);
                        let distance = it.pick(&[0_u32, 0, 1, 2]).wrapping_sub(base);
                        let index = it.temporary(INDEX, &format!("add {counter}, {distance}"));
                        format!("load.unchecked {}, {index}", row.name)
                    }
                };
                let seen = it.temporary(INDEX, &expression);
                it.add_to(&total, &seen);
            });
        }
        self.line("}");
        if self.rng.bool() {
            self.add_to(&total, &counter);
        }
    }
}
