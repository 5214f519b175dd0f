//! Normalising each row of a matrix. Launch a block for each row.

use super::{THREADS, across_block, across_components, block_sum, builder, vectors};
use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::Elem::F32;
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

fn own_row(s: &Scope<'_>, matrix: Variable, items: u32) -> Variable {
    let start = s.mul(BlockPos, items);
    s.create_slice(matrix, start, s.add(start, items))
}
