//! Variables: choosing operands, placing results, and seeing that every result reaches memory.

use super::{Generator, emit};
use crate::case::Tolerance;
use crate::suite::samples;
use fastrand::Rng;
use scopegen::ir::{Builtin, Constant, Elem, Item, Op};

pub(super) const INDEX: Item = Item::scalar(Elem::U32);
pub(super) const FLAG: Item = Item::scalar(Elem::Bool);

/// A variable in scope. It only ever holds values that have one right answer, but for a NaN's bits.
pub(super) struct Variable {
    pub(super) name: String,
    /// Stays the same when other parts are left out, as the name does not.
    pub(super) id: u64,
    pub(super) item: Item,
    /// Whether it is the same in all of the block's threads.
    pub(super) is_uniform: bool,
    /// False if a loop's end depends on it.
    pub(super) is_mutable: bool,
    pub(super) is_read: bool,
}

/// One of `candidates`, each given with its id: often the last. Removing any other does not change it.
pub(super) fn steady_choice<T>(salt: u64, candidates: impl Iterator<Item = (u64, T)>) -> Option<T> {
    let chosen = match salt % 3 {
        0 => candidates.last(),
        _ => candidates.max_by_key(|(id, _)| Rng::with_seed(id ^ salt).u64(..)),
    };
    chosen.map(|(_, candidate)| candidate)
}

/// An edge value, a power of two or its neighbour, or any other.
pub(super) fn number(elem: Elem, edges: &[Constant], rng: &mut Rng) -> Constant {
    match rng.u32(..8) {
        0..3 => edges[rng.usize(..edges.len())],
        3 if elem != Elem::Bool => {
            let most = if elem.is_float() { 65 } else { elem.bits() };
            let near = (1_i128 << rng.u32(..most)) + rng.i128(-1..=1);
            Constant::converted(elem, if rng.u32(..4) == 0 { -near } else { near })
        }
        4 if elem != Elem::Bool => Constant::converted(elem, rng.i32(-17..=65)),
        _ => samples::random(elem, rng),
    }
}

impl Generator<'_> {
    /// One of the kernel's types that `op` is defined on.
    pub(super) fn elem_for(&mut self, op: Op) -> Option<Elem> {
        let types = op.signature().types;
        let fitting: Vec<_> =
            self.theme.elems.iter().copied().filter(|it| types.contains(*it)).collect();
        self.rng.choice(fitting)
    }

    pub(super) fn item_of(&mut self, elem: Elem) -> Item {
        let width = self.pick(&[1, self.theme.width]);
        elem.items().take_while(|it| it.width() <= width).last().expect("every type has a scalar")
    }

    /// As many components of one of the kernel's types, or else `item` itself.
    pub(super) fn converted(&mut self, item: Item) -> Item {
        Item::new(self.any_item().elem(), item.width()).unwrap_or(item)
    }

    pub(super) fn any_item(&mut self) -> Item {
        let elem = self.elem_for(Op::Copy).expect("any type can be copied");
        self.item_of(elem)
    }

    pub(super) fn wants_uniform(&mut self) -> bool {
        self.one_in(self.theme.uniform_odds)
    }

    pub(super) fn constant(&mut self, elem: Elem) -> String {
        number(elem, &samples::edges(elem), &mut self.rng.fork()).to_string()
    }

    fn choose(&self, salt: u64, fits: impl Fn(&Variable) -> bool) -> Option<usize> {
        let fitting = self.variables.iter().enumerate().filter(|(_, it)| fits(it));
        steady_choice(salt, fitting.map(|(index, it)| (it.id, index)))
    }

    /// A value of `item`, or a scalar to broadcast to it.
    pub(super) fn operand(&mut self, item: Item, is_uniform: bool) -> String {
        self.aside(|it| {
            let elem = item.elem();
            match it.rng.u32(..16) {
                0..3 => it.constant(elem),
                3 => it.scalar_parameter(elem),
                4 | 5 if elem == it.index_item().elem() => format!("@@{}", it.builtin(is_uniform)),
                4 | 5 if elem == Elem::U32 => format!("@{}", it.builtin(is_uniform)),
                4 => it.variable(elem.into(), is_uniform),
                _ => it.variable(item, is_uniform),
            }
        })
    }

    /// A variable in scope, or else a new one.
    pub(super) fn variable(&mut self, item: Item, is_uniform: bool) -> String {
        let (salt, is_fresh) = (self.rng.u64(..), self.one_in(8));
        let is_uniform = self.one_in(10) || is_uniform;
        let chosen = self.choose(salt, |it| it.item == item && (it.is_uniform || !is_uniform));
        self.aside(|it| match chosen {
            Some(index) if !is_fresh => {
                it.variables[index].is_read = true;
                it.variables[index].name.clone()
            }
            _ => {
                let load = it.fresh(item, is_uniform);
                it.temporary(item, &load)
            }
        })
    }

    fn builtin(&mut self, is_uniform: bool) -> Builtin {
        let varies = |it: &&Builtin| {
            ["thread", "absolute", "lane"].iter().any(|prefix| it.name().starts_with(prefix))
        };
        let fitting: Vec<_> = Builtin::ALL.iter().filter(|it| varies(it) != is_uniform).collect();
        *self.pick(&fitting)
    }

    /// A `u32` below `bound`.
    pub(super) fn below(&mut self, bound: u32, is_uniform: bool) -> String {
        self.aside(|it| {
            if it.one_in(4) {
                return it.rng.u32(..bound).to_string();
            }
            let any = it.operand(INDEX, is_uniform);
            let limited = match it.rng.u32(..4) {
                0 => format!("min {any}, {}", bound - 1),
                1 => format!("rem {any}, {bound}"),
                _ => format!("and {any}, {}", (1 << bound.ilog2()) - 1),
            };
            it.temporary(INDEX, &limited)
        })
    }

    /// A float from −2 to 1 without a fraction, so that sums are exact in any order.
    pub(super) fn small_whole(&mut self, item: Item, is_uniform: bool) -> String {
        let any = self.operand(
            Item::new(Elem::U32, item.width()).unwrap_or(item.with_elem(Elem::U8)),
            is_uniform,
        );
        let signed = self.temporary(item.with_elem(Elem::I8), &format!("cast {any}"));
        let small = self.temporary(item.with_elem(Elem::I8), &format!("shr {signed}, 6:u32"));
        self.temporary(item, &format!("cast {small}"))
    }

    /// A variable that no other statement sees.
    pub(super) fn temporary(&mut self, item: Item, expression: &str) -> String {
        let name = self.name("t");
        emit!(self, "let {name}: {item} = {expression}");
        name
    }

    /// Puts a statement's result in a new variable, or in one that is in scope.
    pub(super) fn define(&mut self, item: Item, is_uniform: bool, expression: &str) {
        let mut rng = Rng::with_seed(!self.part);
        let stays_uniform = is_uniform && self.flow.is_uniform;
        let target = self.choose(rng.u64(..), |it| {
            it.item == item && it.is_mutable && (stays_uniform || !it.is_uniform)
        });
        match target {
            Some(index) if rng.u32(..8) < if self.flow.depth == 0 { 1 } else { 4 } => {
                self.variables[index].is_read = false;
                emit!(self, "{} = {expression}", self.variables[index].name);
            }
            // A variable that starts uniform need not stay so.
            _ => self.declare(item, is_uniform && rng.u32(..4) != 0, expression),
        }
    }

    pub(super) fn declare(&mut self, item: Item, is_uniform: bool, expression: &str) {
        let name = self.name("v");
        emit!(self, "let {name}: {item} = {expression}");
        let id = self.part;
        self.variables.push(Variable {
            name,
            id,
            item,
            is_uniform,
            is_mutable: true,
            is_read: false,
        });
    }

    pub(super) fn declaration(&mut self) {
        let (item, is_uniform) = (self.any_item(), self.wants_uniform());
        let expression = match self.rng.u32(..5) {
            0 => "local".into(),
            1 => format!("copy {}", self.constant(item.elem())),
            _ => self.fresh(item, is_uniform),
        };
        self.declare(item, is_uniform, &expression);
    }

    /// Swaps two variables, which in a loop makes a cycle of copies.
    pub(super) fn exchange_variables(&mut self) {
        let (item, salts) = (self.any_item(), [self.rng.u64(..), self.rng.u64(..)]);
        let is_uniform = self.wants_uniform() && self.flow.is_uniform;
        let fits = |it: &Variable| it.item == item && it.is_mutable && it.is_uniform == is_uniform;
        if let [Some(a), Some(b)] = salts.map(|salt| self.choose(salt, fits)) {
            let [a, b] = [a, b].map(|index| self.variables[index].name.clone());
            let held = self.temporary(item, &format!("copy {a}"));
            emit!(self, "{a} = copy {b}");
            emit!(self, "{b} = copy {held}");
        }
    }

    /// Ends the variables from `first` on. Those that nothing has read, and some more, are stored.
    pub(super) fn observe_from(&mut self, first: usize) {
        for Variable { name, id, item, is_read, .. } in self.variables.split_off(first) {
            if !is_read || id % 4 == 0 {
                self.part(id.rotate_left(32), |it| it.observe(&name, item));
            }
        }
    }

    pub(super) fn observe(&mut self, value: &str, item: Item) {
        if self.one_in(12) {
            let converted = self.converted(item);
            let (buffer, index) = self.result_cell(converted, Tolerance::Exact);
            emit!(self, "write_global {buffer}, {index}, {value}");
        } else {
            let (buffer, index) = self.result_cell(item, Tolerance::Exact);
            emit!(self, "store {buffer}, {index}, {value}");
        }
    }
}
