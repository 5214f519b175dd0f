//! What compiling gives back.

use scopegen_core::ir::{Argument, Kernel, Parameter};

/// Generated code, and what a launcher needs to know about the kernels in it.
#[derive(Clone, Copy, Debug)]
pub struct Module<'kernels, 'output> {
    pub(crate) kernels: &'kernels [Kernel<'kernels>],
    pub(crate) code: &'output [u8],
}

impl<'kernels, 'output> Module<'kernels, 'output> {
    /// The bytes to hand to the driver, at the start of the output buffer. PTX is ASCII text; the
    /// NUL that the driver needs follows it in the buffer.
    pub const fn code(&self) -> &'output [u8] {
        self.code
    }

    /// The entry points, in the order their kernels were given.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'kernels>> + use<'kernels> {
        self.kernels.iter().map(|kernel| Entry { kernel })
    }
}

/// How to launch one kernel of a [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    kernel: &'a Kernel<'a>,
}

impl<'a> Entry<'a> {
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

    /// The shared memory that each block takes. The code declares it; a launcher adds none.
    pub fn shared_bytes(&self) -> u64 {
        self.kernel.shared_bytes()
    }

    /// The values to pass, with the kind, offset and size of each.
    pub fn arguments(&self) -> impl Iterator<Item = Argument> + Clone + use<'a> {
        self.kernel.arguments()
    }

    /// The buffers and scalars that the arguments describe, with their names, types and ranks.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'a>> + Clone + use<'a> {
        self.kernel.parameters()
    }
}
