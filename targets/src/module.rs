//! What compiling gives back.

use crate::limits::STATIC_SHARED_BYTES;
use crate::{LaunchLimits, Target, Vendor};
use scopegen_core::ir::{Argument, Kernel, Parameter};

/// Generated code, and what a launcher needs to know about the kernels in it.
#[derive(Clone, Copy, Debug)]
pub struct Module<'kernels, 'output> {
    pub(crate) kernels: &'kernels [Kernel<'kernels>],
    pub(crate) code: &'output [u8],
    pub(crate) target: Target,
    pub(crate) counts: Option<Counts>,
}

/// The size of a module's machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Counts {
    /// The instructions of all its kernels, without those that pad the end of each.
    pub instructions: u64,
    /// The registers of a thread, in the kernel that takes the most.
    pub registers: u32,
}

impl Counts {
    pub(crate) const NONE: Self = Self { instructions: 0, registers: 0 };
}

impl<'kernels, 'output> Module<'kernels, 'output> {
    /// The bytes to hand to the driver, at the start of the output buffer. PTX is ASCII text; the
    /// NUL that the driver needs follows it in the buffer.
    pub const fn code(&self) -> &'output [u8] {
        self.code
    }

    /// The chip that the code is for.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The size of a [cubin](crate::Format::Cubin), or of the one that a listing shows.
    pub const fn counts(&self) -> Option<Counts> {
        self.counts
    }

    /// The entry points, in the order their kernels were given.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'kernels>> + use<'kernels> {
        let target = self.target;
        self.kernels.iter().map(move |kernel| Entry { kernel, target })
    }
}

/// How to launch one kernel of a [`Module`].
///
/// ```
/// use scopegen::ir::{ArgumentKind, Builtin::AbsolutePos, Elem::F32, KernelBuilder};
///
/// let (mut storage, mut workspace, mut output) = ([0; 1024], [0; 4096], [0; 4096]);
/// let s = KernelBuilder::new("fill", &mut storage).block_size([128, 1, 1]);
/// s.store(s.output("y", F32), AbsolutePos, s.scalar("a", F32));
/// let kernels = [s.finish()?];
/// let module = scopegen::compile(&kernels, "sm_90".parse()?, &mut workspace, &mut output)?;
///
/// let entry = module.entries().next().unwrap();
/// assert_eq!((entry.name(), entry.block_size()), ("fill", [128, 1, 1]));
/// assert!(entry.arguments().map(|it| (it.offset, it.kind)).eq([
///     (0, ArgumentKind::Pointer { parameter: 0 }),
///     (8, ArgumentKind::Scalar { parameter: 1, elem: F32 }),
///     (12, ArgumentKind::Length { parameter: 0 }),
/// ]));
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    kernel: &'a Kernel<'a>,
    target: Target,
}

impl<'a> Entry<'a> {
    /// The entry that compiling `kernel` for `target` gives, if that succeeds.
    #[doc(hidden)]
    pub const fn new(kernel: &'a Kernel<'a>, target: Target) -> Self {
        Self { kernel, target }
    }

    /// How to launch the same code on `chip`, a later one than it was compiled for.
    ///
    /// NVIDIA's driver lays out the arguments for the GPU that it compiles PTX for, and sm_100 puts
    /// a tensor map elsewhere than sm_90 does. This matters only to a launcher that packs the
    /// arguments into one block, and did not compile for [its GPU](Target::for_compute_capability).
    #[must_use]
    pub const fn on(self, chip: Target) -> Self {
        Self { target: chip, ..self }
    }

    /// The name to look up in the loaded module.
    pub fn name(&self) -> &'a str {
        self.kernel.name()
    }

    /// The only block size it may be launched with.
    pub const fn block_size(&self) -> [u32; 3] {
        self.kernel.block_size()
    }

    /// The blocks of a cluster. The code declares it; a launcher only makes the grid a multiple.
    pub const fn cluster_size(&self) -> [u32; 3] {
        self.kernel.cluster_size()
    }

    /// The shared memory that each block takes.
    pub fn shared_bytes(&self) -> u32 {
        // It compiled, so it is within the chip's limit.
        self.kernel.shared_bytes() as u32
    }

    /// The shared memory that a launcher must ask for. It is 0, unless the kernel has more than the
    /// 48 KiB that PTX can declare. Then it is all of it, and the function's attribute
    /// `MAX_DYNAMIC_SHARED_SIZE_BYTES` must first be raised to it.
    pub fn dynamic_shared_bytes(&self) -> u32 {
        let bytes = self.shared_bytes();
        if self.target.vendor() == Vendor::Nvidia && bytes > STATIC_SHARED_BYTES {
            bytes
        } else {
            0
        }
    }

    /// The largest grid and buffers that it may be launched with.
    pub fn limits(&self) -> LaunchLimits {
        LaunchLimits::of(self.kernel).on(self.target)
    }

    /// The values to pass, with the kind, offset and size of each [on this chip](Self::on).
    pub fn arguments(&self) -> impl Iterator<Item = Argument> + Clone + use<'a> {
        self.kernel.arguments_at(self.target.0.arguments_start)
    }

    /// The size of the arguments when they are packed into one block.
    pub fn argument_bytes(&self) -> u32 {
        self.arguments().last().map_or(0, |last| last.offset + last.size)
    }

    /// The buffers and scalars that the arguments describe, with their names, types and ranks.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'a>> + Clone + use<'a> {
        self.kernel.parameters()
    }
}
