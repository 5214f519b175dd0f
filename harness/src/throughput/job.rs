//! A workload that is ready to run, and the buffers it is made of.

use super::Unit;
use crate::bench::Error;
use crate::case::{Buffer, Case, Contents, Expected, Tolerance};
use crate::launch::{Binding, Launch};
use scopegen::ir::{Constant, Elem, Kernel};
use scopegen_runtime::heap::{self, OwnedKernel};
use std::{fmt, sync::Arc};

/// Builds a kernel in the given storage.
pub(super) type Build = Box<dyn Fn(&mut [u8]) -> Result<Kernel<'_>, Error>>;

pub(super) fn build(
    build: impl Fn(&mut [u8]) -> Result<Kernel<'_>, scopegen::Error> + 'static,
) -> Build {
    Box::new(move |storage| Ok(build(storage)?))
}

/// Launches on random data, with the results to expect however often each is repeated.
pub struct Job {
    /// The launches, in order. Each has its own copy of what those before it must give.
    pub cases: Vec<Case>,
    /// Its dimensions, in words.
    pub size: String,
    /// The bytes read and written, or the floating-point operations.
    pub work: u64,
    /// What the rate of that work is given in.
    pub unit: Unit,
    /// One for each kernel. The launches take them in turn.
    pub(super) builds: Vec<Build>,
}

impl Job {
    pub(super) fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        self.cases[..self.builds.len()].iter().map(|case| case.kernel.kernel())
    }

    pub(super) fn check(&self, launches: &[Launch]) -> Result<(), String> {
        self.cases.iter().zip(launches).try_for_each(|(case, launch)| {
            case.check(launch).map_err(|it| format!("`{}`: {it}", case.kernel.kernel().name()))
        })
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("size", &self.size).finish_non_exhaustive()
    }
}

/// More than any of the kernels takes.
pub(super) const STORAGE: usize = 1 << 20;

pub(super) fn kernel(build: &Build) -> Result<OwnedKernel, Error> {
    Ok(heap::own(&build(&mut vec![0; STORAGE])?))
}

/// A buffer's contents before and after.
pub(super) type Data = (Contents, Expected);

/// Integers with random bits.
pub(super) fn random_words<T: bytemuck::Pod>(seed: u64, count: u32) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut words = vec![T::zeroed(); count as usize];
    random.fill(bytemuck::cast_slice_mut(&mut words));
    words
}

pub(super) fn input<T: bytemuck::NoUninit>(values: &[T]) -> Data {
    (bytemuck::cast_slice(values).to_vec().into(), Expected::Unchanged)
}

/// Working memory, which starts at zero.
pub(super) fn scratch(bytes: u32) -> Data {
    (Contents::filled(bytes as usize, 0), Expected::Satisfying(Arc::new(|_| Ok(()))))
}

/// Working memory that starts at zero, and must end so.
pub(super) fn left_at_zero(bytes: u32) -> Data {
    (Contents::filled(bytes as usize, 0), Expected::Unchanged)
}

/// An output that must have the bits of `expected`.
pub(super) fn exactly<T: bytemuck::NoUninit>(expected: &[T]) -> Data {
    (Contents::poison(size_of_val(expected)), Expected::Values(input(expected).0, Tolerance::Bits))
}

/// An output that must be `expected`, give or take `tolerance` times one more than each number's size.
pub(super) fn output(expected: Vec<f32>, tolerance: f32) -> Data {
    let before = Contents::poison(size_of_val(&*expected));
    let judge = move |bytes: &[u8]| {
        let actual = bytes.as_chunks().0.iter().map(|image| f32::from_le_bytes(*image));
        compare(actual, &expected, |e| tolerance * (1.0 + e.abs()))
    };
    (before, Expected::Satisfying(Arc::new(judge)))
}

/// Names the first number that is further from the one expected than is `allowed` for that.
pub(super) fn compare(
    actual: impl Iterator<Item = f32>,
    expected: &[f32],
    allowed: impl Fn(f32) -> f32,
) -> Result<(), String> {
    let is_close = |(a, &e): (f32, &f32)| (a - e).abs() <= allowed(e);
    match actual.zip(expected).enumerate().find(|(_, pair)| !is_close(*pair)) {
        Some((index, (a, e))) => Err(format!("index {index}: expected {e}, actual {a}")),
        None => Ok(()),
    }
}

/// A launch of `blocks`, with `data` for each buffer in turn. A tensor is a square of `side`.
pub(super) fn case(
    kernel: OwnedKernel,
    blocks: u32,
    data: Vec<Data>,
    scalars: &[f64],
    side: u32,
) -> Result<Case, Error> {
    let (mut buffers, mut bindings) = (Vec::new(), Vec::new());
    let mut parameters = kernel.kernel().parameters();
    for ((before, after), parameter) in data.into_iter().zip(&mut parameters) {
        let (rank, elem): (usize, Elem) = (parameter.rank.into(), parameter.item.elem());
        bindings.push(Binding::Buffer {
            allocation: buffers.len(),
            length: before.size() as u64 / u64::from(parameter.item.size()),
            shape: [side.into(); 2][..rank].into(),
            strides: [side.into(), 1][..rank].into(),
        });
        buffers.push(Buffer { name: parameter.name.into(), elem, before, after });
    }
    let values =
        parameters.zip(scalars).map(|(it, value)| Constant::converted(it.item.elem(), *value));
    bindings.extend(values.map(Binding::Scalar));
    Ok(Case::new(kernel, [blocks, 1, 1], buffers, &bindings)?)
}
