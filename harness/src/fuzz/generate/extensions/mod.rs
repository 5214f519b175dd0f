//! The operations that only some chips have. Each statement starts its work, lets others run, and
//! waits for it, in shared memory that nothing else touches.

mod copies;
mod groups;
mod mbarriers;
mod products;
mod tensors;

pub(super) use groups::REALLOCATING_THREADS;

use super::values::{FLAG, INDEX};
use super::{Flow, Generator, Statement, emit};
use scopegen::ir::{Extension, Item};

/// Each kind of statement, with what it needs of the chip.
pub(super) const STATEMENTS: [(Statement, Extension); 10] = [
    (|it| it.asynchronous_copies(), Extension::AsyncCopies),
    (|it| it.tile_load(), Extension::TileLoads),
    (|it| it.tile_store(), Extension::TileStores),
    (|it| it.tile_product(), Extension::TileProducts),
    (|it| it.group_products(), Extension::GroupProducts),
    (|it| it.hand_over(), Extension::Mbarriers),
    (|it| it.cluster_exchange(), Extension::Clusters),
    (|it| it.remote_arrival(), Extension::Clusters),
    (|it| it.tensor_load(), Extension::TensorCopies),
    (|it| it.tensor_store(), Extension::TensorCopies),
];

impl Generator<'_> {
    fn has(&self, extension: Extension) -> bool {
        self.recipe.extensions.contains(&extension)
    }

    /// Whether every thread of the block is here.
    fn has_whole_block(&self) -> bool {
        self.flow.is_uniform && !self.theme.may_return
    }

    /// Whether every thread of a cluster of several blocks is here, and only once.
    fn has_whole_cluster(&self) -> bool {
        self.theme.is_one_cluster() && self.flow.depth == 0 && !self.theme.may_return
    }

    /// Takes `bytes` from the shared memory that is left, if there are so many.
    fn reserve(&mut self, bytes: u32) -> bool {
        // Chips with group products have room beyond what PTX can declare, so that is tried too.
        let most = if self.has(Extension::GroupProducts) { 96 << 10 } else { 16 << 10 };
        let fits = self.reserved_bytes + bytes <= most;
        self.reserved_bytes += if fits { bytes } else { 0 };
        fits
    }

    /// A shared array for one statement, which starts undefined.
    fn scratch(&mut self, declaration: &str, item: Item, length: u32) -> Option<String> {
        let padding = if declaration == "shared" { 0 } else { 1024 };
        self.reserve(length * item.size() + padding).then(|| {
            let name = self.name("scratch");
            self.prologue.push(format!("let {name}: {item} = {declaration} {length}"));
            name
        })
    }

    /// A few statements that no thread can jump out of, since it has yet to wait.
    fn meanwhile(&mut self) {
        let (outer, count) = (self.flow, self.rng.u32(..3));
        self.flow = Flow { loop_is_uniform: None, may_return: false, ..outer };
        self.statements(count);
        self.flow = outer;
    }

    /// The condition of any `count` consecutive threads, and each one's number among them.
    fn some_threads(&mut self, count: u32) -> [String; 2] {
        let first = self.rng.u32(..) % (self.theme.block_threads() - count + 1);
        if count == 1 {
            return [self.temporary(FLAG, &format!("eq @thread_pos, {first}")), "0".into()];
        }
        let number = self.temporary(INDEX, &format!("sub @thread_pos, {first}"));
        [self.temporary(FLAG, &format!("lt {number}, {count}")), number]
    }

    fn only_if(&mut self, condition: &str, lines: &[String]) {
        emit!(self, "if {condition} {{");
        lines.iter().for_each(|line| self.line(line));
        self.line("}");
    }

    /// Defines a variable as any item of an array.
    fn read_any(&mut self, array: &str, item: Item, length: u32) {
        self.optional(|it| {
            let index = it.below(length, false);
            it.define(item, false, &format!("load {array}, {index}"));
        });
    }
}
