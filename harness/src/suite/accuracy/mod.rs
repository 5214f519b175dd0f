//! The worst error of each maths function on a device, and of each cast of an 8-bit float.

mod mpfr;

use super::kit::number::{Number, error_in_ulps, float};
use super::kit::{reference, samples};
use super::maths;
use crate::case::{Contents, Tolerance};
use crate::device::{Device, DeviceError, Program};
use crate::launch::{Allocation, Binding, Launch, from_image};
use fastrand::Rng;
use mpfr::Mpfr;
use scopegen::ir::Elem::{self, F16, F32, F64};
use scopegen::ir::{Builtin::AbsolutePos, Constant, Kernel, KernelBuilder, Op, Operand};
use scopegen_runtime::heap::{self, OwnedKernel};
use std::num::NonZero;
use std::{panic, thread};

/// The inputs of one launch.
const BATCH: u64 = 1 << 20;
/// Where there are too many inputs to try them all: of two `f32`, and in `f64`.
const PAIRS: u64 = 1 << 30;
const DOUBLES: u64 = 100_000_000;

/// An operation on a type, and how close it must come.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The operation.
    pub op: Op,
    /// The type of its operands.
    pub from: Elem,
    /// That of its result.
    pub to: Elem,
    /// The error that it may have, in ulps.
    pub bound: f64,
    oracle: Oracle,
}

/// What knows the right answer.
#[derive(Clone, Copy, Debug)]
enum Oracle {
    /// The real function, as closely as an `f64` has it.
    Host(fn(&[f64]) -> f64),
    Mpfr,
    /// The suite's own conversions, which a result must match.
    Cast,
}

/// The input at which a function was furthest off.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worst {
    /// The error there, in ulps. It is infinite for a wrong NaN, infinity, zero or sign, and for a wrong cast.
    pub error: f64,
    /// The input.
    pub arguments: Vec<f64>,
    /// The device's result.
    pub result: f64,
    /// How many inputs were tried.
    pub tried: u64,
}

impl Function {
    /// Those of a type. In `f32` they are the transcendentals and those that must be correctly rounded, in
    /// `f64` the transcendentals, and in an 8-bit float its casts. Other types have none.
    pub fn all(elem: Elem) -> Vec<Self> {
        let function = |op, bound, oracle| Self { op, from: elem, to: elem, bound, oracle };
        let transcendentals = Op::ALL.iter().filter_map(|&op| {
            let host = Oracle::Host(reference::transcendental(op)?);
            let oracle = if elem == F64 { Oracle::Mpfr } else { host };
            Some(function(op, reference::allowed_ulps(op, elem).into(), oracle))
        });
        let rounded = [
            function(Op::Sqrt, 0.5, Oracle::Host(|x| x[0].sqrt())),
            function(Op::Recip, 0.5, Oracle::Host(|x| x[0].recip())),
            function(Op::Floor, 0.0, Oracle::Host(|x| x[0].floor())),
            function(Op::Ceil, 0.0, Oracle::Host(|x| x[0].ceil())),
            function(Op::Round, 0.0, Oracle::Host(|x| x[0].round_ties_even())),
            function(Op::Trunc, 0.0, Oracle::Host(|x| x[0].trunc())),
        ];
        let cast = |(from, to)| Self { from, to, ..function(Op::Cast, 0.0, Oracle::Cast) };
        match elem {
            F32 => transcendentals.chain(rounded).collect(),
            F64 => transcendentals.collect(),
            _ if elem.is_fp8() => [(F16, elem), (F32, elem), (elem, F16)].map(cast).into(),
            _ => Vec::new(),
        }
    }

    /// Runs it on one in `every` of its inputs, or on all if they have 16 bits or fewer. The results are
    /// judged on all of the host's cores.
    pub fn measure(&self, device: &dyn Device, every: NonZero<u32>) -> Result<Worst, DeviceError> {
        let every = if self.from.bits() <= 16 { 1 } else { every.get() };
        let all = match self.from {
            F64 => DOUBLES,
            _ if self.operand_count() == 2 => PAIRS,
            from => 1 << from.bits(),
        };
        let count = all.div_ceil(every.into());
        let mpfr = matches!(self.oracle, Oracle::Mpfr).then(Mpfr::load).transpose()?;
        let kernel = self.kernel()?;
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = threads.min(count.div_ceil(BATCH) as usize);
        let share = |first: usize| -> Result<Worst, DeviceError> {
            let program = device.load(&kernel.kernel())?;
            let mut precise = mpfr.as_ref().map(|it| it.judge(self.op)).transpose()?;
            let mut error = |arguments, result| match &mut precise {
                Some(judge) => judge.error_in_ulps(arguments, f64::from_bits(result)),
                None => self.error(arguments, result),
            };
            let mut starts = (0..count).step_by(BATCH as usize).skip(first).step_by(threads);
            starts.try_fold(Worst::default(), |worst, start| {
                let rows = self.inputs(start, BATCH.min(count - start), every);
                let results = self.run(&*program, &kernel.kernel(), &rows)?;
                Ok(worst.or(self.worst(&rows, &results, &mut error)))
            })
        };
        thread::scope(|scope| {
            let shares: Vec<_> = (0..threads).map(|it| scope.spawn(move || share(it))).collect();
            shares.into_iter().try_fold(Worst::default(), |worst, share| {
                Ok(worst.or(share.join().unwrap_or_else(|why| panic::resume_unwind(why))?))
            })
        })
    }

    fn operand_count(&self) -> usize {
        self.op.signature().operands.len()
    }

    /// It has a buffer for each operand, and then one for the results.
    fn kernel(&self) -> Result<OwnedKernel, scopegen::Error> {
        heap::build(|storage| {
            let s = KernelBuilder::new("accuracy", storage);
            let names = ["x", "y"][..self.operand_count()].iter();
            let operands: Vec<Operand> =
                names.map(|name| s.load(s.input(name, self.from), AbsolutePos).into()).collect();
            let result = s.register(s.operation(self.op, &operands, Some(self.to.into())));
            s.store(s.output("results", self.to), AbsolutePos, result);
            s.finish()
        })
    }

    /// The bits of the operands, of which a second may be spare.
    fn inputs(&self, start: u64, count: u64, every: u32) -> Vec<[u64; 2]> {
        let numbers = start..start + count;
        if self.from != F64 && self.operand_count() == 1 {
            return numbers.map(|number| [number * u64::from(every); 2]).collect();
        }
        let rng = &mut Rng::with_seed(start);
        // A random number is all but never zero or infinite, so the edge values go first.
        let types = vec![self.from; self.operand_count()];
        let edges = if start == 0 { samples::combinations(&types, usize::MAX) } else { vec![] };
        let edges = edges.iter().map(|row| [row[0], row[row.len() - 1]]);
        // Numbers that far apart still go through every exponent.
        let number = |it: u64| (it as u32).wrapping_mul(every | 1);
        let others = numbers.map(|it| maths::arguments(self.op, self.from, number(it), rng));
        edges.chain(others).take(count as usize).map(|row| row.map(Constant::bits)).collect()
    }

    fn run(
        &self,
        program: &dyn Program,
        kernel: &Kernel<'_>,
        rows: &[[u64; 2]],
    ) -> Result<Vec<u64>, DeviceError> {
        let (length, [from, to]) =
            (rows.len() as u32, [self.from, self.to].map(|it| it.size() as usize));
        let mut buffers = vec![Vec::with_capacity(rows.len() * from); self.operand_count()];
        for (position, buffer) in buffers.iter_mut().enumerate() {
            rows.iter()
                .for_each(|row| buffer.extend_from_slice(&row[position].to_le_bytes()[..from]));
        }
        buffers.push(vec![Contents::POISON; rows.len() * to]);
        let bindings: Vec<_> =
            (0..buffers.len()).map(|it| Binding::flat(it, length.into())).collect();
        let allocations =
            kernel.parameters().zip(&buffers).map(|(it, bytes)| Allocation::new(it.name, bytes));
        let grid = [length.div_ceil(kernel.block_size()[0]), 1, 1];
        let mut launch = Launch::new(kernel, grid, allocations.collect(), &bindings)?;
        program.run(&mut launch)?;
        Ok(launch.allocations[self.operand_count()].bytes().chunks(to).map(from_image).collect())
    }

    /// By an oracle of our own.
    fn error(&self, arguments: [f64; 2], result: u64) -> f64 {
        match self.oracle {
            Oracle::Host(exact) => {
                error_in_ulps(self.to, exact(&arguments), value(self.to, result))
            }
            _ if Tolerance::Exact.accepts(self.to, arguments[0].to(self.to).bits(), result) => 0.0,
            _ => f64::INFINITY,
        }
    }

    fn worst(
        &self,
        rows: &[[u64; 2]],
        results: &[u64],
        error: &mut impl FnMut([f64; 2], u64) -> f64,
    ) -> Worst {
        let arguments = |index: usize| rows[index].map(|bits| value(self.from, bits));
        let (mut worst, mut position) = (0.0, 0);
        for (index, &result) in results.iter().enumerate() {
            let error = error(arguments(index), result);
            if error > worst {
                (worst, position) = (error, index);
            }
        }
        let (arguments, result) =
            (arguments(position)[..self.operand_count()].into(), value(self.to, results[position]));
        Worst { error: worst, arguments, result, tried: results.len() as u64 }
    }
}

/// A signalling NaN counts as any other.
fn value(elem: Elem, bits: u64) -> f64 {
    Some(float(Constant::from_bits(elem, bits))).filter(|it| !it.is_nan()).unwrap_or(f64::NAN)
}

impl Worst {
    /// The worst of two sets of inputs together.
    fn or(self, other: Self) -> Self {
        let tried = self.tried + other.tried;
        Self { tried, ..if self.error > other.error { self } else { other } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Host;

    #[test]
    fn errors_are_in_last_places_and_special_values_must_match() {
        let tiny = f32::from_bits(1);
        for (exact, result, error) in [
            (1.0, 1.0f32.next_up(), 1.0),
            (1.0 + f64::from(f32::EPSILON) / 4.0, 1.0, 0.25),
            (f64::from(tiny) * 2.5, tiny, 1.5),
            (1e300, f32::INFINITY, 0.0),
            (f32::MAX.into(), f32::INFINITY, 1.0),
            (2.0 * f64::from(f32::MAX), f32::MAX, f64::from((1 << 24) - 1)),
            (f64::INFINITY, f32::INFINITY, 0.0),
            (f64::NAN, f32::NAN, 0.0),
            (f64::NAN, 0.0, f64::INFINITY),
            (1.0, f32::NAN, f64::INFINITY),
            (0.0, -0.0, f64::INFINITY),
            (0.0, tiny, f64::INFINITY),
            (f64::INFINITY, f32::MAX, f64::INFINITY),
        ] {
            assert_eq!(error_in_ulps(F32, exact, result.into()), error, "{result:e} for {exact:e}");
        }
    }

    #[test]
    fn a_cast_must_be_the_nearest() {
        let cast = Function::all(Elem::F8E4M3)[0];
        assert_eq!([0x3a, 0x3b].map(|bits| cast.error([1.3125; 2], bits)), [0.0, f64::INFINITY]);
    }

    #[test]
    fn one_wrong_result_is_found() {
        let exact = |x: &[f64]| if x[0] == 2.0 { 3.0 } else { x[0].floor() };
        let function =
            Function { op: Op::Floor, from: F32, to: F32, bound: 0.0, oracle: Oracle::Host(exact) };
        let worst = function.measure(&Host::cpu(32), NonZero::new(1 << 22).unwrap()).unwrap();
        let error = f64::from(1 << 22);
        assert_eq!(worst, Worst { error, arguments: vec![2.0], result: 2.0, tried: 1024 });
    }
}
