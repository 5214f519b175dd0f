//! The way in from `a` and `b`, and out to `c`.
//!
//! The ragged edges take no branches. What lies outside a matrix gets an index past the end of every
//! buffer, where a checked read gives zero and a write is dropped.

use super::{Portable, RUN, Share};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::{Bounds, Scope, Variable};

const NOWHERE: u32 = u32::MAX;

/// The buffers of a product and its sizes in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matrices {
    pub(crate) a: Variable,
    pub(crate) b: Variable,
    pub(crate) c: Variable,
    pub(crate) m: Variable,
    pub(crate) n: Variable,
    pub(crate) k: Variable,
}

impl Matrices {
    /// Rounds a run of `sums` and stores it in `c`.
    pub(super) fn store(&self, s: &Scope<'_>, gemm: &Portable, at: [Variable; 2], sums: Variable) {
        let (values, width) = (s.cast(sums, gemm.elem), u32::from(gemm.item().width()));
        let (row, first, row_length) = (at[0], s.div(at[1], width), s.div(self.n, width));
        for item in 0..RUN / width {
            let column = s.add(first, item);
            let is_inside = s.and(s.lt(row, self.m), s.lt(column, row_length));
            let index = s.select(is_inside, s.fma(row, row_length, column), NOWHERE);
            s.store(self.c, index, if gemm.aligned { values } else { s.extract(values, item) });
        }
    }
}

/// What one thread copies of `a` or `b` on each trip: a run from a row in each pass.
pub(super) struct Source<'a, 's> {
    s: &'a Scope<'s>,
    gemm: &'a Portable,
    buffer: Variable,
    /// In the buffer's items: the length of a row, the start of each of the thread's, and its first
    /// column. A row past the last only reaches sums that are never stored.
    row_length: Variable,
    rows: Vec<Variable>,
    column: Variable,
    /// In a shared tile: where the first run goes, and the step from one pass to the next.
    place: Variable,
    step: u32,
    /// For each slot, the registers that a copy passes through.
    in_transit: Vec<Vec<Variable>>,
}

impl<'a, 's> Source<'a, 's> {
    /// Factor number `factor`, from its row `top` on.
    pub(super) fn new(
        s: &'a Scope<'s>,
        gemm: &'a Portable,
        share: &impl Share,
        matrices: &Matrices,
        factor: usize,
        top: Variable,
        slots: u32,
    ) -> Self {
        let (width, pass) = (u32::from(gemm.item().width()), gemm.rows_per_pass());
        let (row, run) = (s.div(ThreadPos, gemm.depth / RUN), s.rem(ThreadPos, gemm.depth / RUN));
        let row_length = s.div(matrices.k, width);
        let start = |skipped| {
            let row = s.add(row, skipped);
            s.mul(s.add(top, if factor == 1 { share.row_of_b(row) } else { row }), row_length)
        };
        let rows: Vec<_> = (0..gemm.tile[factor]).step_by(pass as usize).map(start).collect();
        let slot = |_| rows.iter().map(|_| s.create_local(gemm.elem.x8())).collect();
        Self {
            s,
            gemm,
            buffer: [matrices.a, matrices.b][factor],
            row_length,
            column: s.mul(run, RUN / width),
            place: share.place(row, run),
            step: pass * share.pitch(),
            in_transit: (0..slots).map(slot).collect(),
            rows,
        }
    }

    /// Starts copying the runs of `trip` to `tile`.
    pub(super) fn copy(&self, trip: Variable, tile: Variable) {
        let destination = self.own_part(tile);
        for (pass, index) in (0..).zip(self.indices(trip, 0)) {
            self.s.copy_async(destination, pass * self.step, self.buffer, index, Bounds::Checked);
        }
    }

    /// Loads the runs of `trip` into the registers of `slot`.
    pub(super) fn load(&self, trip: Variable, slot: usize) {
        let s = self.s;
        for item in 0..RUN / u32::from(self.gemm.item().width()) {
            for (&run, index) in self.in_transit[slot].iter().zip(self.indices(trip, item)) {
                // The first element goes to every component, which leaves nothing of an earlier trip.
                let value = s.load(self.buffer, index);
                s.assign(run, if item == 0 { value } else { s.insert(run, item, value) });
            }
        }
    }

    /// Stores the registers of `slot` in `tile`.
    pub(super) fn store(&self, slot: usize, tile: Variable) {
        let destination = self.own_part(tile);
        for (pass, &run) in (0..).zip(&self.in_transit[slot]) {
            self.s.store_unchecked(destination, pass * self.step, run);
        }
    }

    /// For each pass, the index of one item of the thread's run.
    fn indices(&self, trip: Variable, item: u32) -> impl Iterator<Item = Variable> {
        let (s, stretch) = (self.s, self.gemm.depth / u32::from(self.gemm.item().width()));
        let column = s.fma(trip, stretch, s.add(self.column, item));
        let is_inside = s.lt(column, self.row_length);
        self.rows.iter().map(move |&row| s.select(is_inside, s.add(row, column), NOWHERE))
    }

    /// Its length is a constant, so the checks of the writes fold away.
    fn own_part(&self, tile: Variable) -> Variable {
        let length = (self.rows.len() as u32 - 1) * self.step + 1;
        self.s.create_slice_unchecked(tile, self.place, self.s.add(self.place, length))
    }
}
