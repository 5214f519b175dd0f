//! Building and compiling with buffers from the heap, grown until they are large enough.

use scopegen::inspect::{self, After, Effort, Function};
use scopegen::ir::{Kernel, KernelBuf};
use scopegen::{Buffer, Error, Format, Module, Target};
use std::env;
use std::sync::{Arc, LazyLock};

/// A kernel that owns its storage, and is cheap to clone.
pub type OwnedKernel = KernelBuf<Shared>;

/// Storage that clones share, so that a kernel's launches do not each hold a copy of it.
#[derive(Clone, Debug)]
pub struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl AsMut<[u8]> for Shared {
    fn as_mut(&mut self) -> &mut [u8] {
        Arc::make_mut(&mut self.0).as_mut_slice()
    }
}

const FIRST_SIZE: usize = 64 << 10;

/// Few kernels need the plain effort, so it is tested by asking for it for all.
static IS_PLAIN: LazyLock<bool> =
    LazyLock::new(|| env::var_os("SCOPEGEN_PLAIN_EFFORT").is_some_and(|it| it == "1"));

/// Copies a kernel to the heap.
pub fn own(kernel: &Kernel<'_>) -> OwnedKernel {
    KernelBuf::new(kernel, Shared(vec![0; kernel.body().storage_size()].into()))
        .expect("the storage has the kernel's size")
}

/// Calls `build` with ever larger storage for a [`KernelBuilder`](scopegen::ir::KernelBuilder), until
/// its kernel fits.
///
/// # Errors
///
/// Any other that `build` gives.
pub fn build(
    mut build: impl FnMut(&mut [u8]) -> Result<Kernel<'_>, Error>,
) -> Result<OwnedKernel, Error> {
    until_large_enough([(Buffer::Storage, &mut vec![0; FIRST_SIZE])], |[storage]| {
        build(storage).map(|kernel| own(&kernel))
    })
}

/// Repeats `attempt`, and each time grows the one of its `buffers` that it finds full.
fn until_large_enough<const N: usize, T>(
    mut buffers: [(Buffer, &mut Vec<u8>); N],
    mut attempt: impl FnMut([&mut [u8]; N]) -> Result<T, Error>,
) -> Result<T, Error> {
    loop {
        let result = attempt(buffers.each_mut().map(|(_, bytes)| bytes.as_mut_slice()));
        let full = result.as_ref().err().and_then(Error::full_buffer);
        match buffers.iter_mut().find(|(buffer, _)| Some(*buffer) == full) {
            Some((_, bytes)) => grow(bytes),
            None => return result,
        }
    }
}

/// Hands the kernel's SSA, verified after each stage, to `use_function`.
pub fn with_ssa<T>(
    kernel: &Kernel<'_>,
    form: (Target, Format),
    after: After,
    mut use_function: impl FnMut(&Function<'_>) -> T,
) -> Result<T, Error> {
    until_large_enough([(Buffer::Workspace, &mut vec![0; 4 * FIRST_SIZE])], |[workspace]| {
        inspect::ssa(kernel, form, after, workspace).map(|function| use_function(&function))
    })
}

/// Compiles in buffers of just the kernel's size bound, where [`Compiler`] would grow one that is short.
pub fn compile_within_bound(
    kernel: &Kernel<'_>,
    (target, format): (Target, Format),
) -> Result<(), Error> {
    let bound = scopegen::size_bound_as(&[*kernel], target, format);
    let (mut workspace, mut output) = (vec![0; bound.workspace], vec![0; bound.output]);
    scopegen::compile_as(&[*kernel], target, format, &mut workspace, &mut output).map(drop)
}

/// Replaces a buffer with a larger one.
pub fn grow(buffer: &mut Vec<u8>) {
    *buffer = vec![0; (buffer.len() * 4).max(FIRST_SIZE)];
}

/// A workspace and an output buffer to reuse from one compilation to the next.
#[derive(Debug)]
pub struct Compiler {
    format: Format,
    workspace: Vec<u8>,
    output: Vec<u8>,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new(Format::Native)
    }
}

impl Compiler {
    /// One that writes `format`, where the default writes what the driver loads.
    pub const fn new(format: Format) -> Self {
        Self { format, workspace: Vec::new(), output: Vec::new() }
    }

    /// Writes `format` from now on, in the same buffers.
    pub const fn writing(&mut self, format: Format) -> &mut Self {
        self.format = format;
        self
    }

    /// Compiles `kernels` into one module and hands it to `use_module`.
    pub fn compile_with<T>(
        &mut self,
        kernels: &[Kernel<'_>],
        target: Target,
        mut use_module: impl FnMut(Module<'_, '_>) -> T,
    ) -> Result<T, Error> {
        self.make_room(kernels.iter().map(|kernel| kernel.body().storage_size()).sum());
        let Self { format, workspace, output } = self;
        until_large_enough(
            [(Buffer::Workspace, workspace), (Buffer::Output, output)],
            |[workspace, output]| {
                let module = if *IS_PLAIN {
                    let job = (target, *format, Effort::Plain);
                    inspect::compile_with_effort(kernels, job, workspace, output)
                } else {
                    scopegen::compile_as(kernels, target, *format, workspace, output)
                };
                module.map(&mut use_module)
            },
        )
    }

    /// A buffer that is found short wastes a compilation, so each starts at more than most kernels take.
    fn make_room(&mut self, ir_bytes: usize) {
        const LARGEST_GUESS: usize = 1 << 30;
        for (buffer, factor) in [(&mut self.workspace, 64), (&mut self.output, 16)] {
            let guess = ir_bytes.saturating_mul(factor).clamp(FIRST_SIZE, LARGEST_GUESS);
            if buffer.len() < guess {
                *buffer = vec![0; guess];
            }
        }
    }

    /// Gives back buffers that a very large kernel has grown.
    pub(crate) fn trim(&mut self) {
        const MOST_KEPT: usize = 16 << 20;
        for buffer in
            [&mut self.workspace, &mut self.output].into_iter().filter(|it| it.len() > MOST_KEPT)
        {
            *buffer = Vec::new();
        }
    }

    /// The code for one kernel.
    pub fn compile(&mut self, kernel: &Kernel<'_>, target: Target) -> Result<Vec<u8>, Error> {
        self.compile_with(&[*kernel], target, |module| module.code().to_vec())
    }
}
