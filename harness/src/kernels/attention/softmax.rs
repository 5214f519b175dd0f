//! A softmax that takes its scores a tile at a time. Each lane has parts of two rows, which it shares with
//! the three others of its quad.

use super::Attention;
use crate::kernels::warp_groups::{lower_row, sums_of};
use scopegen::ir::Builtin::LanePos;
use scopegen::ir::Elem::{F32, I32, U32};
use scopegen::ir::{Op, Scope, Variable};

/// Below every score, yet finite, so that a row which has seen no key makes no NaN.
const LEAST_SCORE: f32 = -1e30;

/// For each of the lane's rows, how many keys it sees from the lane's first column of a tile on.
pub(super) struct Mask([Variable; 2]);

impl Mask {
    /// If the warp's `first_row` is given, it is causal.
    pub(super) fn new(
        s: &Scope<'_>,
        first_key: Variable,
        keys: Variable,
        first_row: Option<Variable>,
    ) -> Self {
        let first_column = s.fma(s.rem(LanePos, 4), 2, first_key);
        Self([0, 8].map(|below| {
            let up_to_own = |first| s.min(keys, s.add(s.add(first, s.div(LanePos, 4)), below + 1));
            s.cast(s.sub(first_row.map_or(keys, up_to_own), first_column), I32)
        }))
    }

    /// Hides some of the `scores` of the 16 columns from `left`.
    fn apply(&self, s: &Scope<'_>, scores: Variable, left: u32) -> Variable {
        sums_of(s, |it| {
            let is_seen = s.gt(self.0[lower_row(it)], left + it / 4 * 8 + it % 2);
            s.select(is_seen, s.extract(scores, it), f32::NEG_INFINITY)
        })
    }
}

pub(super) struct Softmax<'s, 'a> {
    s: &'s Scope<'a>,
    shape: Attention,
    /// Each row's greatest score so far, and the lane's part of the sum of its weights.
    peaks: [Variable; 2],
    totals: [Variable; 2],
    /// The latest tile's weights. They are kept as words, so that no trip packs them again.
    words: Vec<Variable>,
}

impl<'s, 'a> Softmax<'s, 'a> {
    pub(super) fn new(s: &'s Scope<'a>, shape: Attention) -> Self {
        Self {
            s,
            shape,
            peaks: [(); 2].map(|()| s.copy(LEAST_SCORE)),
            totals: [(); 2].map(|()| s.zero(F32)),
            words: (0..shape.keys / 16).map(|_| s.zero(U32.x4())).collect(),
        }
    }

    /// Turns a tile of scores into weights in place, which saves as many registers. Gives the factors by which all
    /// that came before must shrink.
    pub(super) fn take_in(&self, tile: Variable, mask: Option<Mask>) -> Variable {
        let s = self.s;
        // For powers of two.
        let scale = std::f32::consts::LOG2_E / (self.shape.head as f32).sqrt();
        let lefts = || (0..self.shape.keys).step_by(16);
        let update = |left, change: &dyn Fn(Variable) -> Variable| {
            s.write_accumulator(tile, left, change(s.read_accumulator(tile, left)));
        };
        if let Some(mask) = mask {
            lefts().for_each(|left| update(left, &|scores| mask.apply(s, scores, left)));
        }
        let scores: Vec<_> = lefts().map(|left| s.read_accumulator(tile, left)).collect();
        let corrections = [0, 1].map(|row| {
            let peak =
                self.across_quad(Op::Max, self.along_row(Op::Max, &scores, row, self.peaks[row]));
            let correction = s.exp2(s.mul(s.sub(self.peaks[row], peak), scale));
            s.assign(self.peaks[row], peak);
            correction
        });
        let shifts = self.peaks.map(|peak| s.mul(peak, -scale));
        let shifts = sums_of(s, |it| shifts[lower_row(it)]);
        for (total, correction) in self.totals.into_iter().zip(corrections) {
            s.assign(total, s.mul(total, correction));
        }
        let add_up = |left| {
            let weights = [s.read_accumulator(tile, left)];
            for (row, total) in self.totals.into_iter().enumerate() {
                s.assign(total, self.along_row(Op::Add, &weights, row, total));
            }
        };
        // Powers take longest, so the sums of each 16 columns are made while the next have theirs taken.
        for left in lefts() {
            update(left, &|scores| s.fma(scores, scale, shifts));
            update(left, &|exponents| s.exp2(exponents));
            left.checked_sub(16).into_iter().for_each(add_up);
        }
        add_up(self.shape.keys - 16);
        sums_of(s, |it| corrections[lower_row(it)])
    }

    /// The products that read the last ones must have been waited for.
    pub(super) fn keep_weights(&self, tile: Variable) {
        let s = self.s;
        for (left, words) in (0..).step_by(16).zip(&self.words) {
            s.apply_to(
                *words,
                Op::Bitcast,
                &[s.cast(s.read_accumulator(tile, left), self.shape.elem).into()],
            );
        }
    }

    /// Those that were kept, as a factor for each 16 keys.
    pub(super) fn weights(&self) -> Vec<Variable> {
        let (s, item) = (self.s, self.shape.elem.x8());
        self.words
            .iter()
            .map(|it| s.register(s.operation(Op::Bitcast, &[(*it).into()], Some(item))))
            .collect()
    }

    pub(super) fn inverse_totals(&self) -> Variable {
        let inverses = self.totals.map(|it| self.s.recip(self.across_quad(Op::Add, it)));
        sums_of(self.s, |it| inverses[lower_row(it)])
    }

    /// Combines `start` with the lane's part of a row. Each tile is combined first, which shortens the chain.
    fn along_row(&self, op: Op, tiles: &[Variable], row: usize, start: Variable) -> Variable {
        let combine = |a: Variable, b: Variable| self.s.apply(op, &[a.into(), b.into()]);
        let of_tile = |tile: &Variable| {
            let [a, b, c, d] = [0, 1, 4, 5].map(|it| self.s.extract(*tile, it + 2 * row as u32));
            combine(combine(a, b), combine(c, d))
        };
        tiles.iter().map(of_tile).fold(start, combine)
    }

    fn across_quad(&self, op: Op, own: Variable) -> Variable {
        let s = self.s;
        [1, 2]
            .into_iter()
            .fold(own, |it, distance| s.apply(op, &[it.into(), s.shuffle_xor(it, distance).into()]))
    }
}
