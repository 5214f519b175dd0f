//! What compiling gives back.

use crate::limits::is_shared_dynamic;
use crate::{LaunchLimits, Target, TooLarge};
use scopegen_core::ir::{Argument, Kernel, LaunchShared, Parameter};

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

    /// The shared memory that each block takes, without an array that is [sized at launch](Self::launch_shared).
    pub fn shared_bytes(&self) -> u32 {
        // It compiled, so it is within the chip's limit.
        self.kernel.shared_bytes_on(self.target.has_named_barriers()) as u32
    }

    /// The shared memory that a launcher must ask for. It is 0, unless the kernel has more than the
    /// 48 KiB that PTX can declare. Then it is all of it, and the function's attribute
    /// `MAX_DYNAMIC_SHARED_SIZE_BYTES` must first be raised to it.
    ///
    /// A kernel with an array that is sized at launch needs [more](Self::dynamic_shared_bytes_with).
    pub fn dynamic_shared_bytes(&self) -> u32 {
        let bytes = self.shared_bytes();
        if is_shared_dynamic(self.target.vendor(), bytes, self.launch_shared().is_some()) {
            bytes
        } else {
            0
        }
    }

    /// The kernel's shared array that is sized at launch, if it has one.
    pub fn launch_shared(&self) -> Option<LaunchShared> {
        self.kernel.launch_shared()
    }

    /// The shared memory that a launcher must ask for, if the scalar that sizes [that array](Self::launch_shared)
    /// is `items`. On NVIDIA, first raise the function's attribute `MAX_DYNAMIC_SHARED_SIZE_BYTES` to it.
    ///
    /// # Errors
    ///
    /// If the chip has too little.
    pub fn dynamic_shared_bytes_with(&self, items: u32) -> Result<u32, TooLarge> {
        let size = self.launch_shared().map_or(0, |array| array.item.size());
        let bytes = u64::from(self.dynamic_shared_bytes()) + u64::from(items) * u64::from(size);
        crate::launch::check_shared_bytes(bytes, self.target).map(|()| bytes as u32)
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
