//! Operations on values, spelt out from their rows of the operation table.

use super::values::{FLAG, INDEX};
use super::{Generator, emit};
use crate::case::Tolerance;
use crate::suite::allowed_ulps;
use scopegen::ir::{Effect, Elem, Item, Op, Role};

/// In a whole kernel. Many times more is no harder a test, and takes ptxas minutes.
const MOST_HELD_WORDS: u32 = 900;

/// The pure operations on values that have one answer. Those that join types come up more often.
pub(super) fn operations() -> impl Iterator<Item = Op> {
    let exact = Op::ALL.iter().copied().filter(|op| {
        let signature = op.signature();
        signature.effect == Effect::Pure
            && !matches!(signature.operands, [Role::Array | Role::Buffer | Role::Matrix, ..])
            && op.approximation_ulps().is_none()
    });
    exact.chain([Op::Cast; 8]).chain([Op::Bitcast, Op::Select, Op::Add, Op::Add, Op::Mul])
}

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self) {
        let (op, elem) = self.typed_operation(|it| &it.theme.arithmetic);
        let (item, is_uniform) = (self.item_of(elem), self.wants_uniform());
        let result = self.result_item(op, item);
        let is_approximate = elem.is_float() && self.is_loosened(op);
        let expression = if !self.keeps() || is_approximate {
            self.fresh(result, is_uniform)
        } else if op == Op::Mul && elem.is_float() && self.theme.may_contract {
            return self.exact_product(item, is_uniform);
        } else if op == Op::Bitcast && elem.is_float() {
            format!("bitcast {}", self.with_known_bits(item, is_uniform))
        } else if op == Op::Copysign {
            format!(
                "copysign {}, {}",
                self.operand(item, is_uniform),
                self.with_known_bits(item, is_uniform)
            )
        } else if op == Op::Bitcast {
            format!("bitcast {}", self.variable(item, is_uniform))
        } else {
            self.expression(op, item, is_uniform)
        };
        self.define(result, is_uniform, &expression);
    }

    /// A float that is no computed NaN, whose bits could be any.
    fn with_known_bits(&mut self, item: Item, is_uniform: bool) -> String {
        if item.elem().is_fp8() {
            let load = self.fresh(item, is_uniform);
            return self.temporary(item, &load);
        }
        let value = self.operand(item, is_uniform);
        let is_nan = self.temporary(item.with_elem(Elem::Bool), &format!("is_nan {value}"));
        self.temporary(item, &format!("select {is_nan}, 1, {value}"))
    }

    /// Whether the kernel's options give `op` several answers on floats.
    fn is_loosened(&self, op: Op) -> bool {
        match op {
            Op::Div | Op::Recip | Op::Sqrt | Op::Rem | Op::RemFloor => self.theme.has_fast_math,
            // Of two scalars it is a product.
            Op::Dot => self.theme.may_contract,
            _ => false,
        }
    }

    /// A product with −1, 0 or 1, which is the same fused or not, and often a sum to fuse it with.
    fn exact_product(&mut self, item: Item, is_uniform: bool) {
        let small = self.small_whole(item, is_uniform);
        let unit = self.temporary(item, &format!("max {small}, -1"));
        let mut expression = self.with_any_operand(Op::Mul, unit, item, is_uniform);
        if !self.one_in(3) {
            let (op, product) = (self.pick(&[Op::Add, Op::Sub]), self.temporary(item, &expression));
            expression = self.with_any_operand(op, product, item, is_uniform);
        }
        self.define(item, is_uniform, &expression);
    }

    fn with_any_operand(&mut self, op: Op, given: String, item: Item, is_uniform: bool) -> String {
        let mut operands = [given, self.operand(item, is_uniform)];
        self.rng.shuffle(&mut operands);
        format!("{op} {}", operands.join(", "))
    }

    /// One of `operations`, and one of the kernel's types for it.
    pub(super) fn typed_operation(&mut self, operations: fn(&Self) -> &Vec<Op>) -> (Op, Elem) {
        loop {
            let index = self.rng.usize(..operations(self).len());
            let op = operations(self)[index];
            if let Some(elem) = self.elem_for(op) {
                return (op, elem);
            }
        }
    }

    pub(super) fn result_item(&mut self, op: Op, item: Item) -> Item {
        match op.signature().result {
            Some(Role::Converted) if op == Op::Bitcast => {
                let all = op.signature().types.iter().flat_map(Elem::items);
                self.pick(&all.filter(|it| it.size() == item.size()).collect::<Vec<_>>())
            }
            Some(Role::Converted) => self.converted(item),
            Some(role) => Self::item_in(role, item),
            None => item,
        }
    }

    fn item_in(role: Role, item: Item) -> Item {
        let elem = role.fixed_elem().unwrap_or(item.elem());
        if role.is_lanewise() { item.with_elem(elem) } else { elem.into() }
    }

    /// `op` on any operands.
    pub(super) fn expression(&mut self, op: Op, item: Item, is_uniform: bool) -> String {
        let operand = |role: &Role| match role {
            Role::Counts => {
                let elem = self.elem_for(op).unwrap_or(Elem::U32);
                self.operand(Item::new(elem, item.width()).unwrap_or(item), is_uniform)
            }
            Role::Index => self.any_index(2 * u32::from(item.width()), is_uniform),
            _ => self.operand(Self::item_in(*role, item), is_uniform),
        };
        let operands: Vec<_> = op.signature().operands.iter().map(operand).collect();
        format!("{op} {}", operands.join(", "))
    }

    pub(super) fn condition(&mut self, is_uniform: bool) -> String {
        self.aside(|it| {
            let op = it.pick(&[Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::Gt, Op::Ge]);
            let comparison = match it.rng.u32(..3) {
                0 => return it.operand(FLAG, is_uniform),
                1 => {
                    let elem = it.elem_for(op).unwrap_or(Elem::U32);
                    it.expression(op, elem.into(), is_uniform)
                }
                _ => format!("{op} {}, {}:u32", it.below(4, is_uniform), it.rng.u32(..4)),
            };
            it.temporary(FLAG, &comparison)
        })
    }

    /// Its result has a set of allowed answers, so it goes straight to a buffer of its own.
    pub(super) fn transcendental(&mut self) {
        if self.theme.has_fast_math {
            return;
        }
        let functions = Op::ALL.iter().copied().filter(|op| op.approximation_ulps().is_some());
        let op = self.pick(&functions.collect::<Vec<_>>());
        let elem = self.elem_for(op).unwrap_or(Elem::F32);
        let (item, is_uniform) = (self.item_of(elem), self.wants_uniform());
        let expression = if op == Op::Hypot {
            // Beside the largest number, both it and infinity may be within the allowed error.
            let [a, b] = [(); 2].map(|()| {
                let whole = self.variable(item, is_uniform);
                self.temporary(item, &format!("mul {whole}, 0.5"))
            });
            format!("{op} {a}, {b}")
        } else {
            self.expression(op, item, is_uniform)
        };
        let result = self.temporary(item, &expression);
        let tolerance = Tolerance::Ulps(allowed_ulps(op, elem));
        let (buffer, index) = self.result_cell(item, tolerance);
        emit!(self, "store {buffer}, {index}, {result}");
    }

    /// Holds many values across a few statements, and then folds them into one.
    pub(super) fn pressure(&mut self) {
        let words = self.pick(&[40, 120, 300, 600]);
        if self.flow.depth > 1 || self.flow.trips > 8 || self.held_words + words > MOST_HELD_WORDS {
            return;
        }
        self.held_words += words;
        let (item, is_uniform) = (self.any_item(), self.rng.bool());
        let mut held = Vec::new();
        for _ in 0..words / (item.elem().size().div_ceil(4) * u32::from(item.width())) {
            self.optional(|it| {
                let index = it.rng.u32(..it.input_length());
                let position = if is_uniform { "@block_pos" } else { "@thread_pos" };
                let index = it.temporary(INDEX, &format!("xor {position}, {index}"));
                let load = format!("load.checked {}, {index}", it.input(item).name);
                held.push(it.temporary(item, &load));
            });
        }
        self.optional(Self::repetition);
        self.optional(Self::branch);
        self.statements(3);
        let total = self.temporary(item, "local");
        for value in held.iter().rev() {
            self.fold_into(&total, value, item);
        }
        self.declare(item, false, &format!("copy {total}"));
    }

    /// Makes `total` depend on `value`. A sum of any floats would soon be NaN, and stay so.
    fn fold_into(&mut self, total: &str, value: &str, item: Item) {
        match item.elem() {
            Elem::Bool => emit!(self, "{total} = xor {total}, {value}"),
            elem if elem.is_fp8() => {
                let bytes = item.with_elem(Elem::U8);
                let [a, b] =
                    [total, value].map(|it| self.temporary(bytes, &format!("bitcast {it}")));
                let mixed = self.temporary(bytes, &format!("fma {a}, 3, {b}"));
                emit!(self, "{total} = bitcast {mixed}");
            }
            elem if elem.is_float() => {
                let tame = self.temporary(item, &format!("clamp {value}, -2, 2"));
                emit!(self, "{total} = sub {tame}, {total}");
            }
            _ => emit!(self, "{total} = fma {total}, 3, {value}"),
        }
    }
}
