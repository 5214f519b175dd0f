//! The stages through which tiles of tokens reach shared memory.

use super::Attention;
use crate::kernels::warp_groups::{BOX_COLUMNS, GROUP_WARPS, ROW_BYTES, ROW_ITEMS, from};
use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::Elem::U64;
use scopegen::ir::{Scope, Variable};

/// Each tile has a *step*, which counts those before it. A stage holds its panels one after another.
pub(super) struct Ring<'s, 'a> {
    s: &'s Scope<'a>,
    rows: u32,
    panels: u32,
    stages: u32,
    tiles: Variable,
    /// For each stage, whether it has arrived, and whether every multiplying warp is done with it.
    full: Variable,
    empty: Variable,
}

impl<'s, 'a> Ring<'s, 'a> {
    /// It is ready after the next barrier.
    pub(super) fn new(s: &'s Scope<'a>, shape: Attention, rows: u32, stages: u32) -> Self {
        let tiles =
            s.create_shared_aligned(shape.elem.x8(), stages * shape.panels() * rows * ROW_ITEMS);
        let [full, empty] = [(); 2].map(|()| s.create_shared(U64, stages));
        s.if_then(s.lt(ThreadPos, stages), || {
            s.mbarrier_init(from(s, full, ThreadPos), 1);
            s.mbarrier_init(from(s, empty, ThreadPos), shape.groups * GROUP_WARPS);
        });
        Self { s, rows, panels: shape.panels(), stages, tiles, full, empty }
    }

    /// The part of `array` that belongs to the step's stage, where each has so many `items`.
    fn of_stage(&self, array: Variable, items: u32, step: Variable) -> Variable {
        from(self.s, array, self.s.mul(self.s.rem(step, self.stages), items))
    }

    fn tile(&self, step: Variable) -> Variable {
        self.of_stage(self.tiles, self.panels * self.rows * ROW_ITEMS, step)
    }

    /// Loads the tokens from `first` on, once the stage is free.
    pub(super) fn fill(&self, step: Variable, map: Variable, first: Variable) {
        let (s, full, tile) = (self.s, self.of_stage(self.full, 1, step), self.tile(step));
        s.mbarrier_wait(self.of_stage(self.empty, 1, step), s.sub(s.div(step, self.stages), 1));
        s.mbarrier_expect(full, self.panels * self.rows * ROW_BYTES);
        for panel in 0..self.panels {
            s.tensor_load(
                from(s, tile, panel * self.rows * ROW_ITEMS),
                map,
                first,
                panel * BOX_COLUMNS,
                full,
            );
        }
    }

    /// Waits for the step's tile, and gives it.
    pub(super) fn arrived(&self, step: Variable) -> Variable {
        let tile = self.tile(step);
        self.s.mbarrier_wait(self.of_stage(self.full, 1, step), self.s.div(step, self.stages));
        tile
    }

    /// The warp's products have read it.
    pub(super) fn release(&self, step: Variable) {
        let empty = self.of_stage(self.empty, 1, step);
        self.s.if_then(self.s.eq(LanePos, 0), || self.s.mbarrier_arrive(empty));
    }
}
