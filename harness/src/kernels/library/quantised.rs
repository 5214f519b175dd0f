//! A matrix of 4-bit weights times a vector, as a language model computes it for each token.

use super::{THREADS, builder, load_once, onward, peer_source};
use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::Elem::{F16, F32, U32};
use scopegen::ir::{Kernel, Scope, Variable};

/// The weights in 16 bytes, which a thread takes at once.
const PACK: u32 = 32;
/// The threads that share some rows. Every chip's warp is a whole number of teams.
const TEAM: u32 = 32;
/// The rows whose weights and scale are on their way while one is worked on. More take too many registers.
const AHEAD: u32 = 2;

/// The size of a matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantised {
    pub(crate) rows: u32,
    /// A multiple of `group`.
    pub(crate) columns: u32,
    /// The weights that share a scale: a multiple of 32.
    pub(crate) group: u32,
}

impl Quantised {
    /// The rows of each team. What it reads of the vector serves them all.
    fn rows_at_once(self) -> u32 {
        [8, 4, 2].into_iter().find(|it| self.rows.is_multiple_of(*it)).unwrap_or(1)
    }

    pub(crate) fn blocks(self) -> u32 {
        self.rows.div_ceil(THREADS / TEAM * self.rows_at_once())
    }

    /// `y[r] = Σ (weights[r, c] − 8) × scales[r, c ÷ group] × x[c]`, where `scales` and `x` are `f16`
    /// and `y` is `f32`. The inputs must be whole, since they are read unchecked.
    ///
    /// Each 32 weights are eight `u16`, and weight `8j + i` is in the `j`th four bits of the `i`th.
    /// Their products are summed in `f16`, and those sums in `f32`.
    pub(crate) fn build(self, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
        let (s, Self { rows, columns, group }) = (builder("q4_matvec", storage), self);
        let (weights, scales) = (s.input("weights", U32.x4()), s.input("scales", F16));
        let (x, y) = (s.input("x", F16.x8()), s.output("y", F32));
        let (packs, groups) = (columns / PACK, columns / group);

        let (member, at_once) = (s.rem(ThreadPos, TEAM), self.rows_at_once());
        let first = s.mul(s.fma(BlockPos, THREADS / TEAM, s.div(ThreadPos, TEAM)), at_once);
        s.exit_if(s.ge(first, rows));
        let sums: Vec<_> = (0..at_once).map(|_| s.zero(F32)).collect();
        s.for_step(member, packs, TEAM, |pack| {
            let weights = onward(&s, weights, s.fma(first, packs, pack));
            let scales = onward(&s, scales, s.fma(first, groups, s.div(pack, group / PACK)));
            let read = |row: u32| {
                (load_once(&s, weights, row * packs), s.load_unchecked(scales, row * groups))
            };
            let mut loaded: Vec<_> = (0..AHEAD.min(at_once)).map(read).collect();
            let x = onward(&s, x, s.mul(pack, 4));
            let x = [0, 1, 2, 3].map(|j| s.load_unchecked(x, j));
            for (row, &sum) in (0..).zip(&sums) {
                loaded.extend((row + AHEAD < at_once).then(|| read(row + AHEAD)));
                let (bits, scale) = loaded[row as usize];
                let products = s.zero(F16.x2());
                for (j, x) in (0..).zip(x) {
                    for i in 0..4 {
                        let x = s.bitcast(s.extract(s.bitcast(x, U32), i), F16);
                        s.assign(products, s.fma(unpack(&s, s.extract(bits, i), j), x, products));
                    }
                }
                s.assign(sum, s.fma(s.cast(s.sum(products), F32), s.cast(scale, F32), sum));
            }
        });

        for (row, sum) in (0..).zip(sums) {
            for distance in [16, 8, 4, 2, 1] {
                s.assign(sum, s.add(sum, s.shuffle_xor(sum, distance)));
            }
            s.if_then(s.eq(member, 0), || s.store(y, s.add(first, row), sum));
        }
        s.finish()
    }

    pub(crate) fn peer(self) -> String {
        let sizes =
            [("COLUMNS", self.columns), ("GROUP", self.group), ("ROWS", self.rows_at_once())];
        peer_source(include_str!("../cuda/q4_matvec.cu"), &sizes)
    }
}

/// The `j`th four bits of each half of `word`, less 8, as `f16`. Laid over the bits of 1024, whose last
/// place is worth 1, four bits add to it their value or, from four places higher, 16 times their value.
fn unpack(s: &Scope<'_>, word: Variable, j: u32) -> Variable {
    const TWO_OF_1024: u32 = 0x6400_6400;
    let worth = if j.is_multiple_of(2) { 1 } else { 16 };
    let bits = s.and(s.shr(word, j / 2 * 8), 0x000f_000f * worth);
    let raised = s.bitcast(s.or(bits, TWO_OF_1024), F16);
    s.fma(raised, 1.0 / f64::from(worth), -f64::from(1024 / worth + 8))
}
