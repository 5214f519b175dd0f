//! A workload that is ready to run, and the buffers it is made of.

use super::Unit;
use crate::bench::Error;
use crate::case::{Buffer, Case, Contents, Expected};
use crate::device::Peer;
use crate::heap::{self, OwnedKernel};
use crate::launch::Binding;
use scopegen::ir::{Constant, Elem, Kernel};
use std::{fmt, sync::Arc};

/// Builds a kernel in the given storage.
pub(super) type Build = Box<dyn Fn(&mut [u8]) -> Result<Kernel<'_>, Error>>;

/// A launch on random data, with the results to expect however often it is repeated.
pub struct Job {
    /// The launch.
    pub case: Case,
    /// Its dimensions, in words.
    pub size: String,
    /// The bytes read and written, or the floating-point operations.
    pub work: u64,
    /// What the rate of that work is given in.
    pub unit: Unit,
    pub(super) peer: Peer,
    pub(super) build: Build,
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

pub(super) fn input<T: bytemuck::NoUninit>(values: &[T]) -> Data {
    (bytemuck::cast_slice(values).to_vec().into(), Expected::Unchanged)
}

/// Working memory, which starts at zero.
pub(super) fn scratch(bytes: u32) -> Data {
    (Contents::filled(bytes as usize, 0), Expected::Satisfying(Arc::new(|_| Ok(()))))
}

/// An output that must be `expected`, give or take `tolerance` times one more than each number's size.
pub(super) fn output(expected: Vec<f32>, tolerance: f32) -> Data {
    let before = Contents::poison(size_of_val(&*expected));
    let judge = move |bytes: &[u8]| {
        let actual = bytes.as_chunks().0.iter().map(|image| f32::from_le_bytes(*image));
        let is_close = |(a, e): (f32, &f32)| (a - e).abs() <= tolerance * (1.0 + e.abs());
        match actual.zip(&expected).enumerate().find(|(_, pair)| !is_close(*pair)) {
            Some((index, (a, e))) => Err(format!("index {index}: expected {e}, actual {a}")),
            None => Ok(()),
        }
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
    let (mut buffers, mut bindings) = (Vec::new(), Vec::new());
    let mut parameters = kernel.kernel().parameters();
    for ((before, after), parameter) in data.into_iter().zip(&mut parameters) {
        let (rank, elem): (usize, Elem) = (parameter.rank.into(), parameter.item.elem());
        bindings.push(Binding::Buffer {
            allocation: buffers.len(),
            length: u32::try_from(before.size() / parameter.item.size() as usize)?,
            shape: [side, side][..rank].into(),
            strides: [side, 1][..rank].into(),
        });
        buffers.push(Buffer { name: parameter.name.into(), elem, before, after });
    }
    let values =
        parameters.zip(scalars).map(|(it, value)| Constant::converted(it.item.elem(), *value));
    bindings.extend(values.map(Binding::Scalar));
    Ok(Case::new(kernel, [blocks, 1, 1], buffers, &bindings)?)
}
