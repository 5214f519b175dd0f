//! A workload that is ready to run, and the buffers it is made of.

use super::{Trial, Unit};
use crate::bench::Error;
use crate::case::{Buffer, Case, Contents, Expected, Pattern, Tolerance, prefer_large_pages};
use crate::launch::{Binding, Launch};
use bytemuck::Pod;
use fastrand::Rng;
use rayon::prelude::*;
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
    /// What a search for its parameters tried, the winner first.
    pub trials: Vec<Trial>,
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

/// A buffer's numbers. At a GPU's sizes they are too many to copy.
pub(super) type Numbers<T> = Arc<Vec<T>>;

/// The numbers that a thread takes at a time.
pub(super) const PART: usize = 1 << 16;

/// `count` numbers, which `write` is given in parts of `length`, each with its own number, on all cores.
pub(super) fn in_parts<T: Pod + Default + Send>(
    count: usize,
    length: usize,
    write: impl Fn(usize, &mut [T]) + Sync,
) -> Numbers<T> {
    // Zeros take no pages, so those are first touched by the threads.
    let mut numbers = vec![T::default(); count];
    prefer_large_pages(bytemuck::cast_slice_mut(&mut numbers));
    numbers.par_chunks_mut(length).enumerate().for_each(|(number, part)| write(number, part));
    Arc::new(numbers)
}

/// What `draw` gives. Each part has its own generator, so the number of cores does not matter.
pub(super) fn random<T: Pod + Default + Send>(
    seed: u32,
    count: u32,
    draw: impl Fn(&mut Rng) -> T + Sync,
) -> Numbers<T> {
    in_parts(count as usize, PART, |number, part| {
        let mut random = Rng::with_seed(u64::from(seed) << 32 | number as u64).fork();
        part.fill_with(|| draw(&mut random));
    })
}

fn shared<T: Pod + Send + Sync>(numbers: &Numbers<T>) -> Contents {
    Pattern::Shared(numbers.clone().into()).into()
}

pub(super) fn input<T: Pod + Send + Sync>(numbers: &Numbers<T>) -> Data {
    (shared(numbers), Expected::Unchanged)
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
pub(super) fn exactly<T: Pod + Send + Sync>(expected: &Numbers<T>) -> Data {
    let expected = shared(expected);
    (Contents::poison(expected.size()), Expected::Values(expected, Tolerance::Bits))
}

/// An output that must be `expected`, give or take `tolerance` times one more than each number's size.
pub(super) fn output(expected: Numbers<f32>, tolerance: f32) -> Data {
    close_to(expected, f32::from_le_bytes, move |e| tolerance * (1.0 + e.abs()))
}

/// An output of numbers with images of `N` bytes, whose `value`s may be as far from each one `expected` as is `allowed`
/// for that. A failure names the first that is further.
pub(super) fn close_to<const N: usize>(
    expected: Numbers<f32>,
    value: impl Fn([u8; N]) -> f32 + Send + Sync + 'static,
    allowed: impl Fn(f32) -> f32 + Send + Sync + 'static,
) -> Data {
    let before = Contents::poison(N * expected.len());
    let judge = move |bytes: &[u8]| {
        let images = bytes.as_chunks().0;
        let is_close = |(image, &e): (&[u8; N], &f32)| (value(*image) - e).abs() <= allowed(e);
        let parts = images.par_chunks(PART).zip(expected.par_chunks(PART)).enumerate();
        let wrong = parts.find_map_first(|(number, (images, expected))| {
            let pairs = || images.iter().zip(expected);
            // Without an early exit, this loop is vectorised.
            if pairs().fold(true, |all, pair| all & is_close(pair)) {
                return None;
            }
            pairs().position(|pair| !is_close(pair)).map(|index| number * PART + index)
        });
        wrong.map_or(Ok(()), |index| {
            let (e, a) = (expected[index], value(images[index]));
            Err(format!("index {index}: expected {e}, actual {a}"))
        })
    };
    (before, Expected::Satisfying(Arc::new(judge)))
}

/// A launch of `blocks`, with `data` for each buffer in turn. A tensor is a square of `side`.
pub(super) fn case(
    kernel: OwnedKernel,
    blocks: u32,
    data: Vec<Data>,
    scalars: &[f64],
    side: u32,
) -> Result<Case, Error> {
    shaped_case(kernel, blocks, data, scalars, &[side; 2])
}

/// Likewise, where a tensor is dense, and has as much of the end of `shape` as its rank takes.
pub(super) fn shaped_case(
    kernel: OwnedKernel,
    blocks: u32,
    data: Vec<Data>,
    scalars: &[f64],
    shape: &[u32],
) -> Result<Case, Error> {
    let shapes = vec![shape; data.len()];
    case_of_shapes(kernel, blocks, data, scalars, &shapes)
}

/// Likewise, with a shape for each buffer.
pub(super) fn case_of_shapes(
    kernel: OwnedKernel,
    blocks: u32,
    data: Vec<Data>,
    scalars: &[f64],
    shapes: &[&[u32]],
) -> Result<Case, Error> {
    let (mut buffers, mut bindings) = (Vec::new(), Vec::new());
    let mut parameters = kernel.kernel().parameters();
    for (((before, after), shape), parameter) in data.into_iter().zip(shapes).zip(&mut parameters) {
        let (rank, elem): (usize, Elem) = (parameter.rank.into(), parameter.item.elem());
        let shape: Vec<u64> = shape[shape.len() - rank..].iter().map(|it| (*it).into()).collect();
        bindings.push(Binding::Buffer {
            allocation: buffers.len(),
            length: before.size() as u64 / u64::from(parameter.item.size()),
            strides: (1..=rank).map(|it| shape[it..].iter().product()).collect(),
            shape,
        });
        buffers.push(Buffer { name: parameter.name.into(), elem, before, after });
    }
    let values =
        parameters.zip(scalars).map(|(it, value)| Constant::converted(it.item.elem(), *value));
    bindings.extend(values.map(Binding::Scalar));
    Ok(Case::new(kernel, [blocks, 1, 1], buffers, &bindings)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_numbers_follow_the_seed_alone_and_no_part_repeats_another() {
        let draw = |seed| random(seed, 3 * PART as u32 + 5, |it| it.u64(..));
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(one_core.install(|| draw(0)) == draw(0));
        let mut all = [&draw(0)[..], &draw(1)[..]].concat();
        all.sort_unstable();
        assert!(all.array_windows().all(|[a, b]| a != b));
    }

    #[test]
    fn the_first_wrong_number_is_named_in_whichever_part_it_lies() {
        let mut actual = vec![1.0_f32; 3 * PART + 5];
        let Expected::Satisfying(judge) = output(actual.clone().into(), 0.25).1 else { panic!() };
        actual[7] = 1.5;
        assert_eq!(judge(bytemuck::cast_slice(&actual)), Ok(()));
        for (index, wrong) in [(3 * PART + 4, 1.75), (PART, f32::NAN), (0, 0.25)] {
            actual[index] = wrong;
            let named = format!("index {index}: expected 1, actual {wrong}");
            assert_eq!(judge(bytemuck::cast_slice(&actual)), Err(named));
        }
    }
}
