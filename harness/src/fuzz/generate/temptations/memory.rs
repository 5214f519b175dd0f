//! Accesses that look as if they could be forwarded, merged or left unchecked.

use super::super::memory::{CELLS, Space};
use super::super::parameters::Fill;
use super::super::values::{FLAG, INDEX};
use super::super::{Generator, emit};
use scopegen::ir::Elem;

/// Threads this far apart are in different warps on every chip.
const WIDEST_WARP: u32 = 64;
/// Larger blocks get no arrays of their own here, for want of shared memory.
const MOST_THREADS: u32 = 256;
/// A number that no array of small ones starts with.
const READING: u32 = 7;

impl Generator<'_> {
    /// Comes back to one cell again and again, by either of its names, while a neighbour may look on.
    pub(in super::super) fn revisits(&mut self) {
        let total = self.total(INDEX);
        let (array, block) = self.owned_cells(INDEX);
        let other_name = if array.name.starts_with("alias") { "own_u32" } else { &array.name };
        let first = self.temporary(INDEX, &format!("fma @thread_pos, {CELLS}, {block}"));
        let (cell, next) = (self.below(CELLS, false), self.temporary(INDEX, "add @thread_pos, 1"));
        let mut either = self.temporary(INDEX, &format!("add {first}, {cell}"));
        if self.rng.bool() {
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
            let (counter, end) = (self.name("i"), self.trips_below(4, is_uniform));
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

    /// Reads neighbouring items at an index that is only brought into range by their distances.
    pub(in super::super) fn window(&mut self) {
        let total = self.total(INDEX);
        let array = match self.rng.bool() {
            true => self.shared_array("window".into(), INDEX, 4, Fill::Any),
            false => self.input(INDEX),
        };
        let (shift, back, small) =
            (self.rng.u32(..6), self.pick(&[0, 1, 32, 64]), self.below(2, false));
        let scaled = self.temporary(INDEX, &format!("shl {small}, {shift}"));
        let start = self.temporary(INDEX, &format!("sub {scaled}, {back}"));
        // Otherwise the distances cancel at once.
        let start = if array.space == Space::Shared || self.rng.bool() {
            self.hidden(&start, false)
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

    /// Reads and writes a few items side by side that only this thread touches, at any alignment.
    pub(in super::super) fn neighbours(&mut self) {
        let (threads, stride) = (self.theme.block_threads(), self.pick(&[4, 4, 5, 6, 8]));
        if threads > MOST_THREADS / 2 {
            return;
        }
        let elem = self.pick(&[Elem::U32, Elem::U32, Elem::U16, Elem::F16]);
        let (total, name) = (self.total(INDEX), format!("rows_of_{stride}_{elem}"));
        let name = self.shared_array(name, elem.into(), threads * stride, Fill::Any).name;
        let first = self.temporary(INDEX, &format!("mul @thread_pos, {stride}"));
        let (mostly_stores, strays_one_in) = (self.rng.bool(), self.pick(&[1, 4]));
        let at = |it: &mut Self, distance: &str| {
            it.temporary(INDEX, &format!("add {first}, {distance}"))
        };
        for turn in 0..self.rng.u32(2..9) {
            self.optional(|it| {
                let distance =
                    if it.one_in(strays_one_in) { it.rng.u32(..stride) } else { turn % stride };
                let index = at(it, &distance.to_string());
                if it.one_in(8) {
                    // At an index that no pass can tell from the others.
                    let distance = it.below(stride, false);
                    let index = at(it, &distance);
                    it.store_total(&name, &index, elem, &total);
                } else if mostly_stores || it.one_in(8) {
                    it.store_total(&name, &index, elem, &total);
                }
                if !mostly_stores || it.one_in(4) {
                    it.add_item(&name, &index, elem, &total);
                }
            });
        }
        for distance in (0..stride).filter(|_| mostly_stores) {
            self.optional(|it| {
                let distance = it.hidden(&distance.to_string(), false);
                let index = at(it, &distance);
                it.add_item(&name, &index, elem, &total);
            });
        }
    }

    fn store_total(&mut self, array: &str, index: &str, elem: Elem, total: &str) {
        self.add_to(total, "1");
        let mut item = self.temporary(INDEX, &format!("and {total}, 32767"));
        if elem == Elem::F16 {
            item = self.temporary(Elem::F32.into(), &format!("cast {item}"));
        }
        let item = self.temporary(elem.into(), &format!("cast {item}"));
        emit!(self, "store {array}, {index}, {item}");
    }

    fn add_item(&mut self, array: &str, index: &str, elem: Elem, total: &str) {
        let item = self.temporary(elem.into(), &format!("load {array}, {index}"));
        let word = self.temporary(INDEX, &format!("cast {item}"));
        self.add_to(total, &word);
    }

    /// A small local array with a checked index, whose address may wrap round to one of its items.
    pub(in super::super) fn table(&mut self) {
        let (total, name, length) = (self.total(INDEX), self.name("table"), self.rng.u32(1..4));
        emit!(self, "let {name}: u32 = local_array {length}");
        for cell in 0..length {
            let value = self.operand(INDEX, false);
            emit!(self, "store {name}, {cell}, {value}");
        }
        let (small, brink) = (self.below(8, false), self.near_a_brink());
        let index = self.temporary(INDEX, &format!("add {small}, {brink}"));
        let mut seen = vec![];
        if self.rng.bool() {
            emit!(self, "store.checked {name}, {index}, {total}");
        } else {
            seen.push(self.temporary(INDEX, &format!("load.checked {name}, {index}")));
        }
        seen.extend((0..length).map(|cell| self.temporary(INDEX, &format!("load {name}, {cell}"))));
        seen.iter().for_each(|it| self.add_to(&total, it));
    }

    /// A checked load after a test of its index, which may or may not have made the check needless.
    pub(in super::super) fn repeated_check(&mut self) {
        let (total, input, is_wanted) =
            (self.total(INDEX), self.input(INDEX), self.condition(false));
        let (counter, index) = (self.name("i"), self.below(2 * input.length, false));
        let index = self.temporary(self.index_item(), &format!("cast {index}"));
        let length = self.temporary(self.index_item(), &format!("len {}", input.name));
        let (op, is_nested) = (self.pick(&["ge", "ge", "gt", "lt"]), self.one_in(3));
        let is_outside = self.temporary(FLAG, &format!("{op} {index}, {length}"));
        emit!(self, "for {counter} in 0..2 {{");
        if is_nested {
            emit!(self, "if {is_wanted} {{");
        }
        emit!(self, "if {is_outside} {{");
        self.add_to(&total, &counter);
        if self.one_in(3) {
            self.line("} else {");
        }
        if !self.one_in(4) {
            let exit = self.pick(&["break", "continue"]);
            self.line(exit);
        }
        (0..=u32::from(is_nested)).for_each(|_| self.line("}"));
        let seen = self.temporary(INDEX, &format!("load.checked {}, {index}", input.name));
        self.add_to(&total, &seen);
        self.line("}");
    }

    /// A cell changes between two reads, though no store stands between them: a thread of another warp
    /// waits for the first read, writes the cell and returns, and a barrier orders that before the second.
    pub(in super::super) fn parting_gift(&mut self) {
        let (threads, flow) = (self.theme.block_threads(), self.flow);
        let suits = flow.depth == 0
            && flow.is_uniform
            && flow.may_return
            && (WIDEST_WARP + 1..=MOST_THREADS).contains(&threads);
        if !suits || self.shared.iter().any(|it| it == "gifts") {
            return;
        }
        let total = self.total(INDEX);
        self.shared_array("gifts".into(), INDEX, threads, Fill::Any);
        self.shared_array("is_reading".into(), INDEX, threads, Fill::Small);
        self.line(&format!("store is_reading, @thread_pos, {READING}"));
        self.line("barrier");
        let partner = self.temporary(INDEX, &format!("sub @thread_pos, {WIDEST_WARP}"));
        let gives = self.temporary(FLAG, &format!("lt {partner}, {WIDEST_WARP}"));
        emit!(self, "if {gives} {{");
        self.line("loop {");
        let is_reading =
            self.temporary(INDEX, &format!("load.acquire.block is_reading, {partner}"));
        let has_read = self.temporary(FLAG, &format!("ne {is_reading}, {READING}"));
        emit!(self, "if {has_read} {{");
        ["break", "}", "}"].into_iter().for_each(|it| self.line(it));
        emit!(self, "store gifts, {partner}, {total}");
        ["return", "}"].into_iter().for_each(|it| self.line(it));
        let before = self.temporary(INDEX, "load gifts, @thread_pos");
        self.line("store.release.block is_reading, @thread_pos, 0");
        self.line("barrier");
        let after = self.temporary(INDEX, "load gifts, @thread_pos");
        [before, after].iter().for_each(|it| self.add_to(&total, it));
    }

    /// A loop updates a cell on each trip, and on its last hands the cell to a thread of another warp.
    pub(in super::super) fn last_word(&mut self) {
        let (threads, flow) = (self.theme.block_threads(), self.flow);
        let suits = flow.depth == 0
            && flow.is_uniform
            && (WIDEST_WARP + 1..=MOST_THREADS).contains(&threads);
        if !suits || self.shared.iter().any(|it| it == "drafts") {
            return;
        }
        let (total, last, counter) =
            (self.total(INDEX), self.trips_below(4, false), self.name("i"));
        self.shared_array("drafts".into(), INDEX, threads, Fill::Any);
        self.shared_array("is_drafting".into(), INDEX, threads, Fill::Small);
        self.line(&format!("store is_drafting, @thread_pos, {READING}"));
        self.line("barrier");
        let (end, partner) = (
            self.temporary(INDEX, &format!("add {last}, 1")),
            self.temporary(INDEX, &format!("sub @thread_pos, {WIDEST_WARP}")),
        );
        let waits = self.temporary(FLAG, &format!("lt {partner}, {WIDEST_WARP}"));
        emit!(self, "if {waits} {{");
        self.line("loop {");
        let state = self.temporary(INDEX, &format!("load.acquire.block is_drafting, {partner}"));
        let is_done = self.temporary(FLAG, &format!("ne {state}, {READING}"));
        emit!(self, "if {is_done} {{");
        ["break", "}", "}"].into_iter().for_each(|it| self.line(it));
        let seen = self.temporary(INDEX, &format!("load drafts, {partner}"));
        self.add_to(&total, &seen);
        self.line("} else {");
        emit!(self, "for {counter} in 0..{end} {{");
        let draft = self.temporary(INDEX, "load drafts, @thread_pos");
        self.add_to(&total, &draft);
        emit!(self, "store drafts, @thread_pos, {total}");
        let is_last = self.temporary(FLAG, &format!("eq {counter}, {last}"));
        emit!(self, "if {is_last} {{");
        ["store.release.block is_drafting, @thread_pos, 0", "}", "}", "}"]
            .into_iter()
            .for_each(|it| self.line(it));
    }
}
