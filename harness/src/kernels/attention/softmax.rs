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
        if let Some(mask) = mask {
            for left in lefts() {
                s.write_accumulator(
                    tile,
                    left,
                    mask.apply(s, s.read_accumulator(tile, left), left),
                );
            }
        }
        let scores: Vec<_> = lefts().map(|left| s.read_accumulator(tile, left)).collect();
        // Both rows at once, so that their shuffles overlap.
        let peaks = self.across_quad(Op::Max, [0, 1].map(|row| self.greatest(&scores, row)));
        let corrections = [0, 1].map(|row| {
            let correction = s.exp2(s.mul(s.sub(self.peaks[row], peaks[row]), scale));
            s.assign(self.peaks[row], peaks[row]);
            correction
        });
        let shifts = self.peaks.map(|peak| s.mul(peak, -scale));
        for (total, correction) in self.totals.into_iter().zip(corrections) {
            s.assign(total, s.mul(total, correction));
        }
        // Powers take longest, and the chip queues few. So each comes between an exponent of the next 16 columns and
        // a sum of the last.
        for step in 0..self.shape.keys / 16 + 2 {
            let left_of = |behind| {
                step.checked_sub(behind).map(|it| 16 * it).filter(|it| *it < self.shape.keys)
            };
            let [ahead, here, behind] =
                [0, 1, 2].map(|it| left_of(it).map(|left| s.read_accumulator(tile, left)));
            for it in 0..8 {
                let total = self.totals[lower_row(it)];
                let change = |vector: Variable, change: &dyn Fn(Variable) -> Variable| {
                    s.assign(vector, s.insert(vector, it, change(s.extract(vector, it))));
                };
                here.inspect(|exponents| change(*exponents, &|exponent| s.exp2(exponent)));
                ahead.inspect(|scores| {
                    change(*scores, &|score| s.fma(score, scale, shifts[lower_row(it)]))
                });
                behind.inspect(|weights| s.assign(total, s.add(total, s.extract(*weights, it))));
            }
            for (left, vector) in
                [left_of(0).zip(ahead), left_of(1).zip(here)].into_iter().flatten()
            {
                s.write_accumulator(tile, left, vector);
            }
        }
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
        let inverses = self.across_quad(Op::Add, self.totals).map(|it| self.s.recip(it));
        sums_of(self.s, |it| inverses[lower_row(it)])
    }

    /// Of a row's peak and the lane's part of its scores. Each tile's comes first, which shortens the chain.
    fn greatest(&self, tiles: &[Variable], row: usize) -> Variable {
        let s = self.s;
        let of_tile = |tile: &Variable| {
            let [a, b, c, d] = [0, 1, 4, 5].map(|it| s.extract(*tile, it + 2 * row as u32));
            s.max(s.max(a, b), s.max(c, d))
        };
        tiles.iter().map(of_tile).fold(self.peaks[row], |a, b| s.max(a, b))
    }

    fn across_quad(&self, op: Op, rows: [Variable; 2]) -> [Variable; 2] {
        let s = self.s;
        [1, 2].into_iter().fold(rows, |rows, distance| {
            let others = rows.map(|it| s.shuffle_xor(it, distance));
            [0, 1].map(|row| s.apply(op, &[rows[row].into(), others[row].into()]))
        })
    }
}
