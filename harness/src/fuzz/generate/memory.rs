//! Accesses that cannot race: to inputs, which nothing writes, and to cells that one thread owns.

use super::parameters::Fill;
use super::values::{INDEX, steady_choice};
use super::{Generator, emit};
use crate::suite::atomic_operations;
use scopegen::ir::{CacheHint, Constant, Elem, Item, Op, ParameterKind};
use scopegen::memory::{Access, Consistency, Scope};

/// The cells that each thread owns in a shared array or a buffer.
pub(super) const CELLS: u32 = 2;
/// Keeps a kernel's shared arrays within any chip's limit together.
const MOST_SHARED_BYTES: u32 = 4096;
/// The most items of one local array that a thread fills, over all trips.
const MOST_FILLS: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Input,
    Global,
    Shared,
    Local,
}

#[derive(Clone)]
pub(super) struct Array {
    pub(super) name: String,
    pub(super) id: u64,
    pub(super) item: Item,
    /// It has at least this many items.
    pub(super) length: u32,
    pub(super) space: Space,
}

impl Generator<'_> {
    /// A shared array or a buffer with [`CELLS`] for each thread, and the index of the block's first.
    pub(super) fn owned_cells(&mut self, item: Item) -> (Array, String) {
        let (in_block, is_shared, is_alias) =
            (self.theme.block_threads() * CELLS, self.rng.bool(), self.one_in(3));
        if is_shared && in_block * item.size() <= MOST_SHARED_BYTES {
            let array = self.shared_array(format!("shared_{item}"), item, in_block, Fill::Any);
            return (array, "0".into());
        }
        let (mut name, length) = (format!("own_{item}"), self.theme.threads() * CELLS);
        self.parameter(ParameterKind::Input, &name, item, length, Fill::Any);
        if is_alias && self.theme.may_alias {
            let alias = format!("alias_{item}");
            self.parameter(ParameterKind::Output, &alias, item, length, Fill::Alias(&name));
            name = alias;
        }
        let first = self.temporary(INDEX, &format!("mul @block_pos, {in_block}"));
        (Array { name, id: 0, item, length, space: Space::Global }, first)
    }

    /// Likewise, with the index of the thread's first.
    fn own_cells(&mut self, item: Item) -> (Array, String) {
        let (array, block) = self.owned_cells(item);
        (array, self.temporary(INDEX, &format!("fma @thread_pos, {CELLS}, {block}")))
    }

    /// Either of the thread's own cells, or sometimes none. Gives the bounds setting too.
    pub(super) fn own_cell(&mut self, item: Item) -> (Array, String, &'static str) {
        let (array, first) = self.own_cells(item);
        let cell = self.below(CELLS, false);
        let index = self.temporary(INDEX, &format!("add {first}, {cell}"));
        if !self.one_in(5) {
            let index = self.retyped(index, array.length);
            return (array, index, self.pick(&["", "", ".checked", ".unchecked"]));
        }
        let index = self.sometimes_outside(&index, array.length);
        (array, index, ".checked")
    }

    /// Brings a slice of the thread's own cells into scope.
    pub(super) fn own_slice(&mut self, item: Item) -> Array {
        let ((array, first), name) = (self.own_cells(item), self.name("array"));
        let end = self.temporary(INDEX, &format!("add {first}, {CELLS}"));
        let [first, end] = [first, end].map(|it| self.retyped(it, array.length));
        emit!(self, "let {name}: {item} = slice {}, {first}, {end}", array.name);
        self.in_scope(Array { name, id: self.part, length: CELLS, ..array })
    }

    fn in_scope(&mut self, array: Array) -> Array {
        self.arrays.push(array.clone());
        array
    }

    /// An index into an array that the thread may touch all of, with the bounds setting that it needs.
    pub(super) fn index_into(&mut self, array: &Array, is_uniform: bool) -> (String, &'static str) {
        let checked = if self.theme.is_checked { "" } else { ".checked" };
        let elem = self.any_integer();
        match self.rng.u32(..6) {
            0 => (self.operand(elem.into(), is_uniform), checked),
            1 | 2 => {
                let near = self.below(2 * array.length, is_uniform);
                let near = self.temporary(elem.into(), &format!("cast {near}"));
                let offset = Constant::from_bits(elem, self.rng.i64(-2..4) as u64);
                (self.temporary(elem.into(), &format!("add {near}, {offset}")), checked)
            }
            _ => (self.index_below(array.length, is_uniform), self.pick(&["", ".unchecked"])),
        }
    }

    pub(super) fn array_in_scope(&mut self) -> Option<Array> {
        let salt = self.rng.u64(..);
        steady_choice(salt, self.arrays.iter().map(|it| (it.id, it))).cloned()
    }

    /// Settings for any legal ordering whose scope is `least` or wider.
    pub(super) fn ordering(&mut self, access: Access, least: Scope) -> String {
        let is_legal = |it: &&Consistency| it.is_allowed_on(access) && **it != Consistency::Weak;
        let consistencies: Vec<_> = Consistency::ALL.iter().filter(is_legal).collect();
        let scope = self.pick(&Scope::ALL[least.value().into()..]);
        format!(".{}.{}", self.pick(&consistencies).name(), scope.name())
    }

    /// A load or a store.
    pub(super) fn access(&mut self) {
        let (item, in_scope, kind) = (self.any_item(), self.array_in_scope(), self.rng.u32(..4));
        let (is_uniform, is_store) = (self.wants_uniform(), self.rng.bool());
        let (array, index, bounds) = self.aside(|it| {
            let array = match (in_scope, kind) {
                (Some(array), 0 | 1) => array,
                (_, 0 | 2) => it.input(item),
                _ => return it.own_cell(item),
            };
            let (index, bounds) = it.index_into(&array, is_uniform);
            (array, index, bounds)
        });
        let Array { name, item, space, .. } = array;
        let is_store = is_store && space != Space::Input;
        let setting = match self.one_in(6) && item.width() == 1 && space != Space::Local {
            true => {
                self.ordering(if is_store { Access::Store } else { Access::Load }, Scope::Thread)
            }
            false if self.one_in(4) && matches!(space, Space::Input | Space::Global) => {
                format!(".{}", self.pick(&CacheHint::ALL[1..]))
            }
            false => String::new(),
        };
        if is_store {
            let value = self.operand(item, false);
            emit!(self, "store{setting}{bounds} {name}, {index}, {value}");
        } else {
            let load = format!("load{setting}{bounds} {name}, {index}");
            self.define(item, is_uniform && space == Space::Input, &load);
        }
    }

    /// Brings a local array or a slice into scope.
    pub(super) fn array(&mut self) {
        let (item, in_scope) = (self.any_item(), self.array_in_scope());
        match (self.rng.u32(..5), in_scope) {
            (0 | 1, _) => self.local_array(item),
            (2, _) => self.own_slice(item),
            (3, Some(array)) => self.slice(array),
            _ => {
                let input = self.input(item);
                self.slice(input)
            }
        };
    }

    fn slice(&mut self, parent: Array) -> Array {
        let name = self.name("array");
        // A slice of an input counts as uniform.
        let is_uniform = self.rng.bool() || parent.space == Space::Input;
        let length = self.rng.u32(1..=parent.length);
        let start = self.below(parent.length - length + 1, is_uniform);
        let end = match self.rng.bool() {
            true => self.temporary(INDEX, &format!("add {start}, {length}")),
            false => self.temporary(self.index_item(), &format!("len {}", parent.name)),
        };
        let start = self.retyped(start, parent.length);
        let bounds = self.pick(&["", "", ".unchecked"]);
        emit!(self, "let {name}: {} = slice{bounds} {}, {start}, {end}", parent.item, parent.name);
        self.in_scope(Array { name, id: self.part, length, ..parent })
    }

    /// Brings one into scope, filled.
    pub(super) fn local_array(&mut self, item: Item) -> Array {
        let name = self.name("array");
        let length = self.pick(&[1, 2, 3, 4, 5, 8, 17, 40]).min(MOST_FILLS / self.flow.trips);
        emit!(self, "let {name}: {item} = local_array {length}");
        if length <= 5 && self.rng.bool() {
            for index in 0..length {
                let value = self.operand(item, false);
                emit!(self, "store {name}, {index}, {value}");
            }
        } else {
            emit!(self, "for i in 0..{length} {{");
            let index = self.temporary(INDEX, "add i, @thread_pos");
            let load = format!("load.checked {}, {index}", self.input(item).name);
            let value = self.temporary(item, &load);
            emit!(self, "store {name}, i, {value}");
            self.line("}");
        }
        self.in_scope(Array { name, id: self.part, item, length, space: Space::Local })
    }

    /// An atomic on the thread's own cell, so that its result is known, or a fence.
    pub(super) fn atomic(&mut self) {
        if self.one_in(8) {
            let ordering = self.ordering(Access::Fence, Scope::Thread);
            return emit!(self, "fence{ordering}");
        }
        let op = self.pick(&atomic_operations().collect::<Vec<_>>());
        // A sum in these may lose subnormals.
        let is_sum = matches!(op, Op::AtomicAdd | Op::AtomicSub);
        let is_exact = |elem: &Elem| !(is_sum && matches!(elem, Elem::F32 | Elem::F64));
        let item = self.elem_for(op).filter(is_exact).unwrap_or(Elem::U32).into();
        let (array, index, bounds) = self.aside(|it| it.own_cell(item));
        let mut operands = self.operand(item, false);
        if op == Op::AtomicCas {
            let expected = match self.rng.bool() {
                true => self.temporary(item, &format!("load{bounds} {}, {index}", array.name)),
                false => self.operand(item, false),
            };
            operands = format!("{expected}, {operands}");
        }
        let ordering = self.ordering(Access::ReadModifyWrite, Scope::Thread);
        let atomic = format!("{op}{ordering}{bounds} {}, {index}, {operands}", array.name);
        if self.one_in(3) { self.line(&atomic) } else { self.define(item, false, &atomic) }
    }

    /// Asks for a length, a size, a stride or an offset.
    pub(super) fn metadata(&mut self) {
        let (items, rank) = ([self.any_item(), self.any_item()], self.theme.rank);
        let (in_scope, is_uniform) = (self.array_in_scope(), self.wants_uniform());
        let tensor = self.input(items[0]).name;
        let expression = match (self.rng.u32(..4), in_scope) {
            (0, Some(array)) => {
                return self.define(self.index_item(), false, &format!("len {}", array.name));
            }
            (kind, _) if kind == 0 || rank == 0 => format!("len {tensor}"),
            (1, _) => format!("shape {tensor}, {}", self.index_below(rank, is_uniform)),
            (2, _) => format!("stride {tensor}, {}", self.index_below(rank, is_uniform)),
            _ => {
                let (position, layout) =
                    (self.any_index(1024, is_uniform), self.input(items[1]).name);
                let [first, end] = [(); 2].map(|()| self.index_below(rank + 1, is_uniform));
                format!("index_offset {tensor}, {position}, {first}, {end}, {layout}")
            }
        };
        self.define(self.index_item(), is_uniform, &expression);
    }

    /// A read that runs at the start of the scope.
    pub(super) fn deferred_read(&mut self) {
        let item = self.any_item();
        if self.one_in(3) {
            let read = format!("read_scalar {}", self.scalar_parameter(item.elem()));
            return self.declare(item.elem().into(), true, &read);
        }
        let (input, converted) = (self.input(item).name, self.converted(item));
        // A layout may lead anywhere, and only the kernel's option can check this read.
        let strategy = if self.rng.bool() && self.theme.is_checked {
            emit!(self, "write_global_custom {input}");
            "output_layout"
        } else {
            "plain"
        };
        let read = format!("read_array.{strategy} {input}, @@absolute_pos");
        self.declare(converted, false, &read);
    }
}
