//! Normalising each row of a matrix. Launch a block for each row.

use super::{
    THREADS, across_block, across_components, block_sum, builder, own_row, peer_source, vectors,
};
use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::Elem::{F16, F32};
use scopegen::ir::{Kernel, Op, Operand, Scope, Variable};

/// The most vectors of a row that a thread keeps in registers. Longer rows are read on each pass.
const MOST_KEPT: u32 = 16;

/// `y = exp(x) ÷ Σ exp(x)`.
pub(crate) fn softmax(columns: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let (s, (item, items)) = (builder("softmax", storage), vectors(columns));
    let (x, y) = (s.input("x", item), s.output("y", item));
    let row = Row::read(&s, x, items);

    let max = s.create_with_value(f32::NEG_INFINITY, item);
    row.for_each(|_, x| s.assign(max, s.max(max, x)));
    let max = across_block(&s, across_components(&s, max, Op::Max), Op::WarpMax, Op::Max);
    let weight = |x| s.exp(s.sub(x, max));
    let scale = s.recip(row.sum(weight));
    row.write(y, |_, x| s.mul(weight(x), scale));
    s.finish()
}

/// `y = (x − mean) ÷ √(variance + epsilon) × gain + bias`. `gain` and `bias` are inputs as long as a
/// row, and `epsilon` is a scalar.
pub(crate) fn layer_norm(columns: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let (s, (item, items)) = (builder("layer_norm", storage), vectors(columns));
    let [x, gain, bias] = ["x", "gain", "bias"].map(|name| s.input(name, item));
    let (y, epsilon) = (s.output("y", item), s.scalar("epsilon", F32));
    let row = Row::read(&s, x, items);

    let mean = s.div(row.sum(|x| x), f64::from(columns));
    let deviation = |x| s.sub(x, mean);
    let variance = s.div(row.sum(|x| s.mul(deviation(x), deviation(x))), f64::from(columns));
    let scale = s.recip(s.sqrt(s.add(variance, epsilon)));
    row.write(y, |i, x| s.fma(s.mul(deviation(x), scale), s.load(gain, i), s.load(bias, i)));
    s.finish()
}

/// The sizes of an RMS norm that rotary position embedding (RoPE) follows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rope {
    /// A multiple of `head`.
    pub(crate) columns: u32,
    /// The columns after which the angles repeat: an even number.
    pub(crate) head: u32,
    /// The rows after which they repeat.
    pub(crate) positions: u32,
}

impl Rope {
    /// `y = x ÷ √(mean(x²) + epsilon) × gain`, with each pair of neighbours then turned by its angle.
    /// Those three are `f16`, and the arithmetic is in `f32`, as the scalar `epsilon` is. `turns` has a
    /// cosine and a sine in `f32` for each position and each pair of a head.
    pub(crate) fn build(self, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
        let (s, Self { columns, head, positions }) = (builder("rms_norm_rope", storage), self);
        let item =
            [F16.x8(), F16.x4()].into_iter().find(|it| head.is_multiple_of(it.width().into()));
        let item = item.unwrap_or(F16.x2());
        let width = u32::from(item.width());
        let [x, gain] = ["x", "gain"].map(|name| s.input(name, item));
        let turns = s.input("turns", item.with_elem(F32));
        let (y, epsilon) = (s.output("y", item), s.scalar("epsilon", F32));
        let row = Row::read(&s, x, columns / width);

        let (of_head, position) = (head / width, s.rem(BlockPos, positions));
        let turns_at = |i: Variable| s.load(turns, s.fma(position, of_head, s.rem(i, of_head)));
        // All of a thread's vectors may have the same place in their heads.
        let common = THREADS.is_multiple_of(of_head).then(|| turns_at(ThreadPos.into()));

        let squares = s.zero(F32);
        row.for_each(|_, x| {
            s.assign(squares, s.add(squares, s.dot(s.cast(x, F32), s.cast(x, F32))))
        });
        let squares = across_block(&s, squares, Op::WarpSum, Op::Add);
        let scale = s.rsqrt(s.fma(squares, 1.0 / f64::from(columns), epsilon));
        row.write(y, |i, x| {
            let normal = s.mul(s.mul(s.cast(x, F32), scale), s.cast(s.load(gain, i), F32));
            let turns = common.unwrap_or_else(|| turns_at(i));
            let turned = (0..width).step_by(2).fold(normal, |turned, pair| {
                let [[a, b], [cos, sin]] =
                    [normal, turns].map(|it| [s.extract(it, pair), s.extract(it, pair + 1)]);
                let turned = s.insert(turned, pair, s.fma(a, cos, s.neg(s.mul(b, sin))));
                s.insert(turned, pair + 1, s.fma(a, sin, s.mul(b, cos)))
            });
            s.cast(turned, F16)
        });
        s.finish()
    }

    pub(crate) fn peer(self) -> String {
        let sizes = [("COLUMNS", self.columns), ("HEAD", self.head), ("POSITIONS", self.positions)];
        peer_source(include_str!("../cuda/rms_norm_rope.cu"), &sizes)
    }
}

/// The block's row of a matrix.
struct Row<'s, 'a> {
    s: &'s Scope<'a>,
    x: Variable,
    items: u32,
    /// The thread's vectors with their places, if there are few enough.
    kept: Option<Vec<(Variable, Variable)>>,
}

impl<'s, 'a> Row<'s, 'a> {
    fn read(s: &'s Scope<'a>, matrix: Variable, items: u32) -> Self {
        let x = own_row(s, matrix, items);
        let places = (0..items).step_by(THREADS as usize).map(|first| s.add(ThreadPos, first));
        let keep = || places.map(|place| (place, s.load(x, place))).collect();
        Self { s, x, items, kept: (items <= MOST_KEPT * THREADS).then(keep) }
    }

    /// Runs `body` with the place and the value of each of the thread's vectors.
    fn for_each(&self, body: impl Fn(Variable, Variable)) {
        let s = self.s;
        let Some(kept) = &self.kept else {
            return s.for_step(ThreadPos, self.items, THREADS, |i| body(i, s.load(self.x, i)));
        };
        for (round, &(place, value)) in (1..).zip(kept) {
            let is_whole = round * THREADS <= self.items;
            let exists: Operand =
                if is_whole { true.into() } else { s.lt(place, self.items).into() };
            s.if_then(exists, || body(place, value));
        }
    }

    fn sum(&self, term: impl Fn(Variable) -> Variable) -> Variable {
        let s = self.s;
        let sum = s.zero(s.item(self.x).unwrap_or(F32.into()));
        self.for_each(|_, value| s.assign(sum, s.add(sum, term(value))));
        block_sum(s, sum)
    }

    fn write(&self, matrix: Variable, result: impl Fn(Variable, Variable) -> Variable) {
        let y = own_row(self.s, matrix, self.items);
        self.for_each(|place, value| self.s.store_unchecked(y, place, result(place, value)));
    }
}
