//! Statements that tempt the optimiser: each looks like what a pass improves, and often is not.

use super::memory::{CELLS, Space};
use super::parameters::Fill;
use super::values::{FLAG, INDEX};
use super::{Generator, emit};
use scopegen::ir::{Elem, Item};

/// Numbers at which a sum wraps or changes its sign.
const BRINKS: [u32; 6] = [0, 0, 64, 1 << 30, 1 << 31, u32::MAX];

impl Generator<'_> {
    fn near_a_brink(&mut self) -> u32 {
        self.pick(&BRINKS).wrapping_add_signed(self.rng.i32(-4..=4))
    }

    /// A new variable that starts as any value, and that later statements see.
    fn total(&mut self, item: Item) -> String {
        let start = self.fresh(item, false);
        self.declare(item, false, &start);
        self.variables.last().expect("it was just declared").name.clone()
    }

    /// Keeps every value that is folded in, and their order, from being lost.
    fn add_to(&mut self, total: &str, value: &str) {
        emit!(self, "{total} = fma {total}, 31, {value}");
    }

    /// Comes back to one cell again and again, by either of its names, while a neighbour may look on.
    pub(super) fn revisits(&mut self) {
        let total = self.total(INDEX);
        let (array, block) = self.owned_cells(INDEX);
        let other_name = if array.name.starts_with("alias") { "own_u32" } else { &array.name };
        let first = self.temporary(INDEX, &format!("fma @thread_pos, {CELLS}, {block}"));
        let (cell, next) = (self.below(CELLS, false), self.temporary(INDEX, "add @thread_pos, 1"));
        let mut either = self.temporary(INDEX, &format!("add {first}, {cell}"));
        if self.one_in(3) {
            let is_inside = self.condition(false);
            either =
                self.temporary(INDEX, &format!("select {is_inside}, {either}, {}", array.length));
        }
        let next = self.temporary(INDEX, &format!("rem {next}, @block_size"));
        let neighbour = self.temporary(INDEX, &format!("fma {next}, {CELLS}, {block}"));
        let (is_together, has_loop) = (self.flow.is_uniform && self.one_in(3), !self.one_in(3));
        let is_faithful = self.rng.bool();
        if has_loop {
            let is_uniform = is_together || self.rng.bool();
            let (counter, end) = (self.name("i"), self.below(4, is_uniform));
            emit!(self, "for {counter} in 0..{end} {{");
        }
        for _ in 0..self.rng.u32(2..7) {
            self.optional(|it| {
                let (name, index) = match is_faithful && !it.one_in(6) {
                    true => (&*array.name, &either),
                    false => (it.pick(&[&array.name, other_name]), it.pick(&[&first, &either])),
                };
                let kind = it.rng.u32(..10);
                let seen = match kind {
                    0..3 => return emit!(it, "store.checked {name}, {index}, {total}"),
                    3 => {
                        let condition = it.condition(false);
                        emit!(it, "if {condition} {{");
                        emit!(it, "store.checked {name}, {index}, {total}");
                        return it.line("}");
                    }
                    4 if !is_faithful => {
                        format!("atomic_add.relaxed.gpu.checked {name}, {index}, 1")
                    }
                    5..8 if is_together => {
                        it.line("barrier");
                        format!("load {name}, {neighbour}")
                    }
                    _ => format!("load.checked {name}, {index}"),
                };
                let seen = it.temporary(INDEX, &seen);
                it.add_to(&total, &seen);
                if is_together && (5..8).contains(&kind) {
                    it.line("barrier");
                }
            });
        }
        if has_loop {
            self.line("}");
        }
        let last = self.temporary(INDEX, &format!("load.checked {}, {either}", array.name));
        self.add_to(&total, &last);
    }

    /// A load that is the same on every trip, and is out of range just when it does not happen.
    pub(super) fn guarded_invariant(&mut self) {
        let (total, input, is_uniform) =
            (self.total(INDEX), self.input(INDEX), self.wants_uniform());
        let (counter, end, is_wanted) =
            (self.name("i"), self.below(3, is_uniform), self.condition(is_uniform));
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

    /// Indices that rise with a counter and may wrap, and divisions by what the loop does not change.
    pub(super) fn strides(&mut self) {
        let (total, input, is_uniform) =
            (self.total(INDEX), self.input(INDEX), self.wants_uniform());
        let [factor, addend, divisor] = [(); 3].map(|()| match self.rng.bool() {
            true => self.below(5, is_uniform),
            false => self.operand(INDEX, is_uniform),
        });
        let (start, span, counter) =
            (self.near_a_brink(), self.below(4, is_uniform), self.name("i"));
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

    fn signed(&mut self, op: &str, a: &str, b: &str) -> String {
        let item = Item::from(self.pick(&[Elem::I32, Elem::I32, Elem::I64, Elem::U64]));
        let [a, b] = [a, b].map(|it| self.temporary(item, &format!("cast {it}")));
        self.temporary(item, &format!("{op} {a}, {b}"))
    }

    /// Tests of a number against the very ends of what is known of it.
    pub(super) fn close_calls(&mut self) {
        let (total, brink) = (self.total(INDEX), self.near_a_brink());
        let small = self.below(8, false);
        let mut number = self.temporary(INDEX, &format!("add {small}, {}", brink.wrapping_sub(4)));
        let (mut near, mut depth) = (brink, 0);
        for _ in 0..self.rng.u32(2..6) {
            self.optional(|it| {
                let limit = near.wrapping_add_signed(it.rng.i32(-4..=4));
                let comparison =
                    format!("{} {number}, {limit}", it.pick(&["lt", "le", "gt", "ge", "eq", "ne"]));
                let holds = it.temporary(FLAG, &comparison);
                match it.rng.u32(..6) {
                    0 | 1 => {
                        emit!(it, "if {holds} {{");
                        if it.one_in(3) {
                            it.line("} else {");
                        }
                        depth += 1;
                    }
                    2 => {
                        let step = it.near_a_brink();
                        (number, near) = (
                            it.temporary(INDEX, &format!("add {number}, {step}")),
                            near.wrapping_add(step),
                        );
                    }
                    3 => {
                        let op = it.pick(&["min", "max", "rem", "and", "or", "div"]);
                        number = it.temporary(INDEX, &format!("{op} {number}, {limit}"));
                    }
                    _ => {
                        let op = it.pick(&["min", "max", "rem", "div"]);
                        let result = it.signed(op, &number, &limit.to_string());
                        let seen = it.temporary(INDEX, &format!("cast {result}"));
                        it.add_to(&total, &seen);
                    }
                }
                let seen = it.temporary(INDEX, &format!("select {holds}, {number}, 7"));
                it.add_to(&total, &seen);
            });
        }
        (0..depth).for_each(|_| self.line("}"));
    }

    /// Reads neighbouring items at an index that is only brought into range by their distances.
    pub(super) fn window(&mut self) {
        let total = self.total(INDEX);
        let array = match self.rng.bool() {
            true => self.shared_array("window".into(), INDEX, 4, Fill::Any),
            false => self.input(INDEX),
        };
        let (shift, back, small) =
            (self.rng.u32(..3), self.pick(&[0, 1, 4, 8]), self.below(2, false));
        let scaled = self.temporary(INDEX, &format!("shl {small}, {shift}"));
        let start = self.temporary(INDEX, &format!("sub {scaled}, {back}"));
        // Otherwise the distances cancel at once.
        let start = if array.space == Space::Shared || self.rng.bool() {
            self.hidden(&start)
        } else {
            start
        };
        for distance in 0..3 {
            let sum =
                self.temporary(INDEX, &format!("add {start}, {}", back + (distance << shift)));
            let index = self.temporary(INDEX, &format!("shr {sum}, {shift}"));
            let seen = self.temporary(INDEX, &format!("load.unchecked {}, {index}", array.name));
            self.add_to(&total, &seen);
        }
    }

    /// The same number, made in a way that no pass sees through.
    fn hidden(&mut self, number: &str) -> String {
        let any = self.variable(INDEX, false);
        let sum = self.temporary(INDEX, &format!("xor {number}, {any}"));
        self.temporary(INDEX, &format!("xor {sum}, {any}"))
    }

    /// Sums and products of vectors and of their components, whose result only some threads store.
    pub(super) fn vector_chain(&mut self) {
        let (elem, width) = (self.pick(&[Elem::F32, Elem::F32, Elem::F16]), self.pick(&[2, 4]));
        let item = Item::new(elem, width).expect("these widths are valid");
        let may_fuse = self.theme.may_contract || self.theme.has_fast_math;
        let mut values: Vec<_> = (0..2).map(|_| self.variable(item, false)).collect();
        for _ in 0..self.rng.u32(2..9) {
            self.optional(|it| {
                let [mut a, mut b, c] =
                    [(); 3].map(|()| values[it.rng.usize(..values.len())].clone());
                match it.rng.u32(..5) {
                    0 => b = it.operand(elem.into(), false),
                    1 => {
                        let component = it.rng.u8(..width);
                        b = it.temporary(elem.into(), &format!("extract {b}, {component}"));
                    }
                    _ => a.clone_from(values.last().expect("there are two at first")),
                }
                if it.rng.bool() {
                    (a, b) = (b, a);
                }
                let expression = match it.pick(&["add", "sub", "mul", "fma", "fma", "min"]) {
                    "mul" if may_fuse => format!("neg {c}"),
                    "fma" => format!("fma {a}, {b}, {c}"),
                    op => format!("{op} {a}, {b}"),
                };
                values.push(it.temporary(item, &expression));
            });
        }
        let last = values.pop().expect("there are two at first");
        if self.rng.bool() {
            return self.define(item, false, &format!("copy {last}"));
        }
        let (array, index, bounds) = self.own_cell(item);
        emit!(self, "store{bounds} {}, {index}, {last}", array.name);
        self.define(item, false, &format!("load{bounds} {}, {index}", array.name));
    }
}
