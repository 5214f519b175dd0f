//! Flash attention's forward pass on Hopper: `o = softmax(q × kᵀ / √head) × v`.
//!
//! A block has some queries of one head, 64 for each warp group, and takes the keys a tile at a time. One
//! thread keeps rings of keys and values filled. A group starts the scores of a tile together with the
//! values of the tile before, and works out the softmax while the latter are multiplied. Tiles go from last
//! to first, so that those with an edge or the diagonal come first, and the main loop masks nothing.

mod ring;
mod softmax;
mod turns;

use super::warp_groups::{
    self, BOX_COLUMNS, BOX_ITEMS, GROUP, GROUP_ROWS, GROUP_WARPS, ROW_BYTES, ROW_ITEMS, STEP_ITEMS,
    WARP_ROWS, fill_box, from, named_item,
};
use ring::Ring;
use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, LanePos};
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::{Kernel, KernelBuilder, Options, Scope, Variable};
use softmax::{Mask, Softmax};
use std::fmt;
use turns::Turns;

/// The choices that make one kernel, for sm_90a.
///
/// Its parameters are the tensors `q`, `k`, `v` and `o`, none empty, whose dimensions are the batch, the heads,
/// the tokens and a head's elements. Their other strides than the last are multiples of 16 bytes. `o` has the
/// shape of `q`, and `v` that of `k`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attention {
    /// `f16` or `bf16`.
    pub(crate) elem: Elem,
    /// The elements of a head: 64 or 128.
    pub(crate) head: u32,
    /// Whether a query sees only the keys up to its own position.
    pub(crate) is_causal: bool,
    /// Those of a tile: a multiple of 16, up to 256.
    pub(crate) keys: u32,
    /// The warp groups that multiply. Three leave each thread only 160 registers.
    pub(crate) groups: u32,
    /// At least 2.
    pub(crate) stages: u32,
    /// Whether the groups start their products in turn, so that one's softmax meets another's products.
    pub(crate) takes_turns: bool,
}

impl Attention {
    pub(crate) const fn new(elem: Elem, head: u32, is_causal: bool) -> Self {
        Self { elem, head, is_causal, keys: 128, groups: 2, stages: 2, takes_turns: true }
    }

    /// The parameters that are worth timing, the usual ones first.
    pub(crate) fn candidates(self) -> Vec<Self> {
        let tiles: &[[u32; 2]] = match (self.head, self.is_causal) {
            (64, false) => &[[128, 2], [176, 2], [112, 3], [128, 3]],
            (64, true) => &[[128, 2], [96, 3]],
            _ => &[[128, 2]],
        };
        let with_and_without_turns = |&[keys, groups]: &[u32; 2]| {
            [true, false].map(|takes_turns| Self { keys, groups, takes_turns, ..self })
        };
        tiles.iter().flat_map(with_and_without_turns).collect()
    }

    /// Only tensor copies touch global memory, and they need no checks.
    pub(crate) const fn set_options(options: &mut Options) {
        (options.checked, options.fast_math) = (false, true);
    }

    /// The threads of a block: the loading group, then those that multiply.
    pub(crate) const fn threads(self) -> u32 {
        (1 + self.groups) * GROUP
    }

    /// The blocks to launch for a `q` of this shape.
    pub(crate) const fn blocks(self, [batch, heads, tokens]: [u32; 3]) -> u32 {
        batch * heads * tokens.div_ceil(self.queries())
    }

    pub(crate) fn build(self, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
        let s = KernelBuilder::new("attention", storage)
            .block_size([self.threads(), 1, 1])
            .options(Self::set_options);
        let [q, k, v] = ["q", "k", "v"].map(|name| s.input_tensor(name, self.elem, 4));
        self.record(&s, [q, k, v, s.output_tensor("o", self.elem, 4)]);
        s.finish()
    }

    /// Records it, in a kernel with its [threads](Self::threads) and [options](Self::set_options).
    pub(crate) fn record(self, s: &Scope<'_>, [q, k, v, o]: [Variable; 4]) {
        let round_up = |count, size: u32| s.div(s.add(count, size - 1), size);
        let (parts, heads) = (round_up(s.shape(q, 2), self.queries()), s.shape(q, 1));
        // If it is causal the last queries take longest, so they go first.
        let part = s.sub(s.sub(parts, 1), s.rem(BlockPos, parts));
        let (first_query, plane, keys) =
            (s.mul(part, self.queries()), s.div(BlockPos, parts), s.shape(k, 2));
        let seen_by = |query: u32| {
            if self.is_causal { s.min(keys, s.add(first_query, query + 1)) } else { keys }
        };
        let ring = |rows, stages| Ring::new(s, self, rows, stages);
        let block = Block {
            s,
            shape: self,
            queries: ring(self.queries(), 1),
            keys: ring(self.keys, self.stages),
            values: ring(self.keys, self.stages),
            plane: [s.div(plane, heads), s.rem(plane, heads)],
            first_query,
            key_count: keys,
            tiles: round_up(seen_by(self.queries() - 1), self.keys),
            whole_tiles: s.div(seen_by(0), self.keys),
        };
        s.barrier();
        warp_groups::take_roles(
            s,
            self.groups,
            || block.load([q, k, v]),
            |warp| block.attend(warp, o),
        );
    }

    const fn queries(self) -> u32 {
        self.groups * GROUP_ROWS
    }

    /// A head is held in panels of one swizzled row each.
    const fn panels(self) -> u32 {
        self.head / BOX_COLUMNS
    }
}

/// The parameters that a search chooses.
impl fmt::Display for Attention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let turns = if self.takes_turns { " in turn" } else { "" };
        write!(f, "keys {}, groups {}{turns}", self.keys, self.groups)
    }
}

struct Block<'s, 'a> {
    s: &'s Scope<'a>,
    shape: Attention,
    queries: Ring<'s, 'a>,
    keys: Ring<'s, 'a>,
    values: Ring<'s, 'a>,
    /// Its place in the batch, and its head.
    plane: [Variable; 2],
    first_query: Variable,
    key_count: Variable,
    /// The tiles of keys that any of its queries sees some of, and that each sees all of.
    tiles: Variable,
    whole_tiles: Variable,
}

impl Block<'_, '_> {
    fn map(&self, tensor: Variable, rows: u32) -> Variable {
        let map = self.s.create_tensor_map(tensor, rows, BOX_COLUMNS, ROW_BYTES);
        self.plane.into_iter().fold(map, |map, coordinate| self.s.tensor_index(map, coordinate))
    }

    fn first_key(&self, step: Variable) -> Variable {
        self.s.mul(self.s.sub(self.s.sub(self.tiles, 1), step), self.shape.keys)
    }

    fn load(&self, [q, k, v]: [Variable; 3]) {
        let s = self.s;
        self.queries.fill(s.zero(U32), self.map(q, self.shape.queries()), self.first_query);
        let [k, v] = [k, v].map(|tensor| self.map(tensor, self.shape.keys));
        s.for_range(0, self.tiles, |step| {
            self.keys.fill(step, k, self.first_key(step));
            self.values.fill(step, v, self.first_key(step));
        });
    }

    fn attend(&self, warp: Variable, o: Variable) {
        let (s, shape, first) = (self.s, self.shape, self.s.zero(U32));
        let (group, first_row) =
            (s.div(warp, GROUP_WARPS), s.fma(warp, WARP_ROWS, self.first_query));
        let (scores, sums) = (s.create_accumulator(shape.keys), s.create_accumulator(shape.head));
        let softmax = Softmax::new(s, shape);
        let mask = |step| {
            Mask::new(s, self.first_key(step), self.key_count, shape.is_causal.then_some(first_row))
        };
        let queries = from(s, self.queries.arrived(first), s.mul(group, GROUP_ROWS * ROW_ITEMS));

        self.start_scores(scores, queries, first);
        s.wait_products(0);
        self.keys.release(first);
        softmax.take_in(scores, Some(mask(first)));
        softmax.keep_weights(scores);
        let turns = Turns { s, groups: if shape.takes_turns { shape.groups } else { 1 }, group };
        let trip = |step, is_masked: bool| {
            let before = s.sub(step, 1);
            turns.take(|| {
                self.start_scores(scores, queries, step);
                self.start_values(sums, &softmax, before);
            });
            s.wait_products(1);
            self.keys.release(step);
            let corrections = softmax.take_in(scores, is_masked.then(|| mask(step)));
            // This passes at once, but its branch keeps ptxas from waiting for the values before the softmax.
            self.values.arrived(before);
            s.wait_products(0);
            self.values.release(before);
            softmax.keep_weights(scores);
            for left in (0..shape.head).step_by(16) {
                s.write_accumulator(sums, left, s.mul(s.read_accumulator(sums, left), corrections));
            }
        };
        turns.start();
        // Otherwise the diagonal crosses one tile only.
        if shape.is_causal && !shape.keys.is_multiple_of(shape.queries()) {
            let masked = s.max(s.sub(self.tiles, self.whole_tiles), 1);
            s.for_range(1, masked, |step| trip(step, true));
            s.for_range(masked, self.tiles, |step| trip(step, false));
        } else {
            s.for_range(1, self.tiles, |step| trip(step, false));
        }
        turns.finish();
        self.start_values(sums, &softmax, s.sub(self.tiles, 1));
        let inverses = softmax.inverse_totals();
        s.wait_products(0);
        self.store([sums, inverses], warp, self.map(o, WARP_ROWS), first_row);
    }

    fn start_scores(&self, scores: Variable, queries: Variable, step: Variable) {
        let (s, shape, keys) = (self.s, self.shape, self.keys.arrived(step));
        for item in (0..shape.panels() * ROW_ITEMS).step_by(STEP_ITEMS as usize) {
            let [a, b] = [(queries, shape.queries()), (keys, shape.keys)].map(|(tile, rows)| {
                from(s, tile, item / ROW_ITEMS * rows * ROW_ITEMS + item % ROW_ITEMS)
            });
            s.group_mma(scores, a, b, item > 0);
        }
        s.commit_products();
    }

    /// The rows of `v` are what the product sums over, so it is a column-major factor.
    fn start_values(&self, sums: Variable, softmax: &Softmax<'_, '_>, step: Variable) {
        let (s, values) = (self.s, self.values.arrived(step));
        for (first_key, weights) in (0..).step_by(16).zip(softmax.weights()) {
            let rows = from(s, values, first_key * ROW_ITEMS);
            s.group_mma(
                sums,
                weights,
                s.col_major_factor(rows, ROW_BYTES, self.shape.keys * ROW_BYTES),
                true,
            );
        }
        s.commit_products();
    }

    fn store(&self, [sums, scales]: [Variable; 2], warp: Variable, o: Variable, row: Variable) {
        let (s, shape, named) = (self.s, self.shape, named_item(self.s));
        let boxes = s.create_shared_aligned(
            shape.elem.x8(),
            shape.groups * GROUP_WARPS * shape.panels() * BOX_ITEMS,
        );
        for panel in 0..shape.panels() {
            let (left, outgoing) = (
                panel * BOX_COLUMNS,
                from(s, boxes, s.mul(s.fma(warp, shape.panels(), panel), BOX_ITEMS)),
            );
            fill_box(s, outgoing, named, |offset| {
                s.cast(s.mul(s.read_accumulator(sums, left + offset), scales), shape.elem)
            });
            s.if_then(s.eq(LanePos, 0), || s.tensor_store(outgoing, o, row, left));
        }
        s.commit_stores();
        s.wait_stores(0);
    }
}
