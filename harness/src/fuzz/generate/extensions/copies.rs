//! Asynchronous copies.

use crate::fuzz::generate::memory::Space;
use crate::fuzz::generate::values::INDEX;
use crate::fuzz::generate::{Generator, emit};
use scopegen::ir::Item;

/// Where copies are going.
struct Stage {
    name: String,
    item: Item,
    /// The thread's cell for each group.
    cells: Vec<String>,
}

impl Generator<'_> {
    /// Starts a few groups of copies to the thread's own cells, and reads each as soon as it may. The
    /// shrinker can leave out all that, and keep the statements in between.
    pub(super) fn asynchronous_copies(&mut self) {
        let (groups, is_kept) = (self.rng.u32(1..=3), self.keeps());
        let stage = self.aside(|it| is_kept.then(|| it.start_copies(groups)).flatten());
        for group in 0..groups {
            self.meanwhile();
            self.aside(|it| {
                let Some(Stage { name, item, cells }) = &stage else { return };
                emit!(it, "wait_copies {}", groups - 1 - group);
                let load = format!("load {name}, {}", cells[group as usize]);
                it.optional(|it| it.define(*item, false, &load));
            });
        }
        if let Some(Stage { name, item, .. }) = stage
            && self.rng.bool()
            && self.has_whole_block()
        {
            self.line("barrier");
            self.read_any(&name, item, groups * self.theme.block_threads());
            self.line("barrier");
        }
    }

    fn start_copies(&mut self, groups: u32) -> Option<Stage> {
        let item = self.any_item();
        let in_scope = self.array_in_scope().filter(|it| it.space == Space::Input);
        let source = match in_scope.filter(|it| it.item.size() >= 4) {
            Some(slice) => slice,
            None => self.input(if item.size() >= 4 { item } else { item.elem().x4() }),
        };
        let name = self.scratch("shared", source.item, groups * self.theme.block_threads())?;
        let mut cells = Vec::new();
        for group in 0..groups {
            let cell = self.temporary(INDEX, &format!("fma @thread_pos, {groups}, {group}"));
            let is_uniform = self.wants_uniform();
            let (index, bounds) = self.aside(|it| it.index_into(&source, is_uniform));
            emit!(self, "copy_async{bounds} {name}, {cell}, {}, {index}", source.name);
            self.line("commit_copies");
            cells.push(cell);
        }
        Some(Stage { name, item: source.item, cells })
    }
}
