//! Indices of every integer type, and kernels that are `index u64`.
//!
//! Statements write `@name` for a built-in as a `u32`, and `@@name` for it in the kernel's index type.

use super::Generator;
use crate::suite::{highest, lowest};
use scopegen::ir::{Builtin, Elem, Item, Op};

impl Generator<'_> {
    /// The type of the kernel's built-ins and lengths.
    pub(super) fn index_item(&self) -> Item {
        if self.theme.is_wide { Elem::U64 } else { Elem::U32 }.into()
    }

    /// One of the kernel's integer types.
    pub(super) fn any_integer(&mut self) -> Elem {
        self.elem_for(Op::Shl).expect("every kernel has u32")
    }

    /// The same number as `index`, a `u32` up to `most`, often in another type.
    pub(super) fn retyped(&mut self, index: String, most: u32) -> String {
        self.aside(|it| match it.any_integer() {
            elem if elem == Elem::U32 || highest(elem) < most.into() => index,
            elem => it.temporary(elem.into(), &format!("cast {index}")),
        })
    }

    /// A number below `bound`, of any integer type.
    pub(super) fn index_below(&mut self, bound: u32, is_uniform: bool) -> String {
        let index = self.below(bound, is_uniform);
        self.retyped(index, bound)
    }

    /// Mostly the same, and otherwise any integer at all.
    pub(super) fn any_index(&mut self, bound: u32, is_uniform: bool) -> String {
        let elem = self.any_integer();
        if self.one_in(4) {
            self.operand(elem.into(), is_uniform)
        } else {
            self.index_below(bound, is_uniform)
        }
    }

    /// `index` in some threads, and in the rest a number that is out of range of `length` items. That
    /// would often be in range if it lost its upper bits.
    pub(super) fn sometimes_outside(&mut self, index: &str, length: u32) -> String {
        let elem = Some(self.any_integer()).filter(|it| highest(*it) >= length.into());
        let elem = elem.unwrap_or(Elem::U32);
        let far =
            [length.into(), 1 << 30, 1 << 31, 1 << 32, 1 << 62, highest(elem), -1, lowest(elem)];
        let is_outside = |it: &i128| *it != 0 && (lowest(elem)..=highest(elem)).contains(it);
        let outside = self.pick(&far.into_iter().filter(is_outside).collect::<Vec<_>>());
        let (index, is_inside) =
            (self.temporary(elem.into(), &format!("cast {index}")), self.condition(false));
        self.temporary(elem.into(), &format!("select {is_inside}, {index}, {outside}"))
    }

    /// Turns the two ways of writing a built-in into Scope IR, with a cast at the start where one is needed.
    pub(super) fn spell_builtins(&mut self) {
        let mut narrowed = Vec::new();
        for line in self.prologue.iter_mut().chain(&mut self.lines).filter(|it| it.contains('@')) {
            let mut pieces: Vec<_> = line.split("@@").map(String::from).collect();
            for piece in pieces.iter_mut().filter(|it| self.theme.is_wide && it.contains('@')) {
                narrowed.extend(Builtin::ALL.iter().filter(|it| piece.contains(&format!("@{it}"))));
                *piece = piece.replace('@', "");
            }
            *line = pieces.join("@");
        }
        let used = Builtin::ALL.iter().filter(|it| narrowed.contains(it));
        self.prologue.splice(0..0, used.map(|it| format!("let {it}: u32 = cast @{it}")));
    }
}
