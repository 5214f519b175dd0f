//! Arrays seen as other types, beside the arrays themselves.

use super::memory::{Array, CELLS, Space};
use super::values::INDEX;
use super::{Generator, emit};
use scopegen::ir::{Elem, Item};

impl Generator<'_> {
    /// Brings a view into scope, and the array that it is of.
    pub(super) fn view(&mut self) {
        let (item, in_scope) = (self.any_item(), self.array_in_scope());
        // Each with the bytes that its start is known to be a multiple of.
        let (parent, alignment) = match (self.rng.u32(..5), in_scope) {
            (0 | 1, Some(array)) => (array.clone(), array.item.size()),
            (2, _) => (self.own_slice(item), CELLS * item.size()),
            (3, _) => (self.local_array(item), u32::MAX),
            _ => (self.input(item), u32::MAX),
        };
        let (elem, bytes) = (parent.item.elem(), parent.length * parent.item.size());
        // A float that was computed may be any NaN, so its bits stay hidden.
        let is_sound = |it: &Item| {
            let hides_nans = it.elem() == elem || elem.is_integer() && !it.elem().is_float();
            it.size() <= alignment.min(bytes) && (hides_nans || parent.space == Space::Input)
        };
        let items = self.theme.elems.iter().chain([&elem]).flat_map(|it| it.items());
        let fitting: Vec<_> = items.filter(is_sound).collect();
        let (item, name) = (self.pick(&fitting), self.name("view"));
        emit!(self, "let {name}: {item} = view {}", parent.name);
        self.arrays.push(Array {
            name,
            id: !self.part,
            item,
            length: bytes / item.size(),
            ..parent
        });
        for _ in 0..2 {
            self.optional(Self::access);
        }
    }

    /// Reads and writes a few words by several names, often in a loop.
    pub(super) fn mixed_sizes(&mut self) {
        let total = self.total(INDEX);
        let words = if self.one_in(3) { self.local_array(INDEX) } else { self.own_slice(INDEX) };
        let others = [(); 2].map(|()| {
            let elem = self.pick(&[Elem::U8, Elem::I8, Elem::U16, Elem::I16, Elem::I32, Elem::U64]);
            (self.temporary(elem.into(), &format!("view {}", words.name)), elem)
        });
        let names = [&(words.name, Elem::U32), &others[0], &others[1]];
        let (counter, has_loop) = (self.name("i"), !self.one_in(3));
        if has_loop {
            let is_uniform = self.wants_uniform();
            let end = self.trips_below(5, is_uniform);
            emit!(self, "for {counter} in 0..{end} {{");
        }
        for _ in 0..self.rng.u32(3..8) {
            self.optional(|it| {
                let (name, elem) = it.pick(&names);
                let index = match it.one_in(4) && has_loop {
                    true => counter.clone(),
                    false => it.rng.u32(..8 / elem.size()).to_string(),
                };
                let value = it.temporary((*elem).into(), &format!("cast {total}"));
                let read = match it.rng.u32(..7) {
                    0..3 => return emit!(it, "store.checked {name}, {index}, {value}"),
                    3 if words.space != Space::Local => {
                        let op = it.pick(&["add", "xor", "max", "swap"]);
                        format!("atomic_{op}.relaxed.block.checked {name}, {index}, {value}")
                    }
                    _ => format!("load.checked {name}, {index}"),
                };
                let read = it.temporary((*elem).into(), &read);
                it.add_any_to(&total, &read);
            });
        }
        if has_loop {
            self.line("}");
        }
    }
}
