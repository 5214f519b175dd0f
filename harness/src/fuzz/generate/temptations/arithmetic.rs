//! Arithmetic that looks as if it could be decided, narrowed or paired.

use super::super::values::{FLAG, INDEX};
use super::super::{Generator, emit};
use scopegen::ir::{Elem, Item};

impl Generator<'_> {
    /// Tests of a number against the very ends of what is known of it.
    pub(in super::super) fn close_calls(&mut self) {
        let (total, brink) = (self.total(INDEX), self.near_a_brink());
        let small = self.below(8, false);
        let mut number = self.temporary(INDEX, &format!("add {small}, {}", brink.wrapping_sub(4)));
        let (mut near, mut depth) = (brink, 0);
        let follower = self.temporary(INDEX, &format!("add {number}, 1"));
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
        // What a branch has shown of the number holds of its follower too, until the branch ends.
        for open in (0..=depth).rev() {
            let limit = brink.wrapping_add_signed(self.rng.i32(-3..=4));
            let is_below = self.temporary(FLAG, &format!("lt {follower}, {limit}"));
            let seen = self.temporary(INDEX, &format!("select {is_below}, 3, 5"));
            self.add_to(&total, &seen);
            if open > 0 {
                self.line("}");
            }
        }
    }

    /// Sums and products of vectors and of their components, whose result only some threads store.
    pub(in super::super) fn vector_chain(&mut self) {
        let (elem, width) =
            (self.pick(&[Elem::F32, Elem::F32, Elem::F16, Elem::BF16]), self.pick(&[2, 4]));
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

    /// Fields of words that follow each other, or nearly do, and are put back into words.
    pub(in super::super) fn reassembly(&mut self) {
        let elem = self.pick(&[Elem::U8, Elem::I8, Elem::U16, Elem::I16]);
        let item = Item::new(elem, 4 / elem.size() as u8).expect("a word's fields are a vector");
        let words = [(); 2].map(|()| self.variable(INDEX, false));
        let mut vector = self.temporary(item, &format!("bitcast {}", words[0]));
        let start = self.pick(&[0, 0, 4, 8, 16]);
        for component in 0..u32::from(item.width()) {
            self.optional(|it| {
                let (word, slip) =
                    (&words[usize::from(it.one_in(6))], it.pick(&[0, 0, 0, 0, 1, 8]));
                let shift = start + component * elem.bits() + slip;
                let lowered = it.temporary(INDEX, &format!("shr {word}, {shift}"));
                let field = it.temporary(elem.into(), &format!("cast {lowered}"));
                vector = it.temporary(item, &format!("insert {vector}, {component}, {field}"));
            });
        }
        self.declare(INDEX, false, &format!("bitcast {vector}"));
    }

    /// Wide products and sums of words, which are extended by zeros or by their signs.
    pub(in super::super) fn wide_products(&mut self) {
        let (total, wide) = (self.total(INDEX), Item::from(Elem::U64));
        let [a, b, c] = [(); 3].map(|()| {
            let word = Item::from(self.pick(&[Elem::U32, Elem::U32, Elem::I32]));
            let any = self.variable(INDEX, false);
            let word = self.temporary(word, &format!("cast {any}"));
            self.temporary(wide, &format!("cast {word}"))
        });
        let mut result = self.temporary(wide, &format!("mul {a}, {b}"));
        for _ in 0..self.rng.u32(..3) {
            let expression = match self.rng.u32(..3) {
                0 => format!("add {result}, {c}"),
                1 => format!("fma {b}, {c}, {result}"),
                _ => format!("add {result}, {}", self.constant(Elem::U64)),
            };
            result = self.temporary(wide, &expression);
        }
        self.add_any_to(&total, &result);
    }

    /// The same operations on each component of loaded vectors, now and then with the operands in another order.
    pub(in super::super) fn near_twins(&mut self) {
        let (elem, width) = (self.pick(&[Elem::F32, Elem::F16]), self.pick(&[2, 4]));
        let item = Item::new(elem, width).expect("these widths are valid");
        let input = self.input(item);
        let [a, b, c] = [0, 1, 2].map(|_| {
            let index = self.below(input.length, false);
            self.temporary(item, &format!("load {}, {index}", input.name))
        });
        let ops: Vec<_> =
            (0..self.rng.u32(1..4)).map(|_| self.pick(&["add", "sub", "sub", "fma"])).collect();
        let mut results = a.clone();
        for component in 0..width {
            let mut operands = [&a, &b, &c]
                .map(|it| self.temporary(elem.into(), &format!("extract {it}, {component}")));
            for op in &ops {
                let mut order: Vec<_> = operands[..if *op == "fma" { 3 } else { 2 }].into();
                if self.one_in(3) {
                    self.rng.shuffle(&mut order);
                }
                operands[0] = self.temporary(elem.into(), &format!("{op} {}", order.join(", ")));
            }
            results =
                self.temporary(item, &format!("insert {results}, {component}, {}", operands[0]));
        }
        self.observe(&results, item);
    }
}
