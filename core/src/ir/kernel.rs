use super::body::{Extent, Name};
use super::{Body, Elem, Parameter, Position, Source};
use crate::{Buffer, Error};
use core::fmt;

named_enum! {
    /// How a kernel receives its parameters. [`Kernel::arguments`] spells either out.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum Convention as "calling convention" {
        /// Pointers, then scalars, lengths, shapes and strides by value.
        Plain = "plain",
        /// CubeCL's: pointers to the buffers, to `info`, and to one array of scalars per type. Every
        /// buffer is a tensor of the rank that `info` gives at launch.
        CubeCl = "cubecl",
    }
}

/// Choices that change what a kernel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// Accesses check their index unless they say otherwise. On by default.
    pub checked: bool,
    /// A multiply and an add may be fused, and so rounded once.
    pub contract: bool,
    /// Division, square roots and transcendentals may use the chip's approximations.
    pub fast_math: bool,
    /// The launcher promises that no buffer the kernel writes overlaps another. Others may
    /// still write a buffer that the kernel only reads, if it acquires from them or releases to them.
    pub no_alias: bool,
    /// How parameters arrive.
    pub convention: Convention,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            checked: true,
            contract: false,
            fast_math: false,
            no_alias: false,
            convention: Convention::Plain,
        }
    }
}

/// What a kernel has beside its body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Heading {
    pub(super) name: Name,
    pub(super) block_size: [u32; 3],
    pub(super) cluster_size: [u32; 3],
    pub(super) options: Options,
    pub(super) has_line_info: bool,
}

/// A [`Kernel`] apart from its storage, which is then no longer borrowed.
#[derive(Clone, Copy)]
pub(crate) struct Detached {
    heading: Heading,
    extent: Extent,
}

impl Detached {
    /// `storage` is the kernel's own, or has a copy of its two ends.
    pub(crate) fn attach(self, storage: &[u8]) -> Kernel<'_> {
        Kernel { heading: self.heading, body: Body::new(storage, self.extent) }
    }
}

/// A finished kernel: a name, block and cluster sizes, options and a [`Body`].
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub(super) heading: Heading,
    pub(super) body: Body<'a>,
}

impl<'a> Kernel<'a> {
    pub(crate) const fn detach(&self) -> Detached {
        Detached { heading: self.heading, extent: self.body.extent }
    }

    /// Its name, which is also its entry point's.
    pub fn name(&self) -> &'a str {
        self.body.name(self.heading.name)
    }

    /// The threads of a block along x, y and z. Every launch uses exactly this.
    pub const fn block_size(&self) -> [u32; 3] {
        self.heading.block_size
    }

    /// The blocks of a cluster along x, y and z. Clusters tile the grid from its origin, so a
    /// launch has a whole number of them along each axis.
    pub const fn cluster_size(&self) -> [u32; 3] {
        self.heading.cluster_size
    }

    /// The type of its built-ins, lengths, shapes and strides: `u32`, or else `u64`.
    pub const fn index_type(&self) -> Elem {
        self.body.index_type()
    }

    /// Its options.
    pub const fn options(&self) -> Options {
        self.heading.options
    }

    /// The same kernel with other options. Compiling checks that it is still valid.
    #[must_use]
    pub const fn with_options(mut self, options: Options) -> Self {
        self.heading.options = options;
        self
    }

    /// A copy that knows where it was written, so that reports and [line information](Self::with_line_info) can say.
    ///
    /// `positions` has that of the kernel's heading, then one for each operation as recorded, and then those of any
    /// [calls](Position::call). Reports quote from `text`, which may be empty. `storage` needs [`Body::storage_size`]
    /// and [`Source::storage_size`] bytes together. Printing and serialising leave a source out.
    ///
    /// ```
    /// # use scopegen_core as scopegen;
    /// use scopegen::ir::{Elem::U32, KernelBuilder, Position};
    ///
    /// let (mut storage, mut larger) = ([0; 256], [0; 512]);
    /// let s = KernelBuilder::new("one", &mut storage);
    /// s.store(s.output("y", U32), 0, 1);
    /// let positions = [Position::new(7, 1), Position::new(8, 5)];
    /// let kernel = s.finish()?.with_source("one.dsl", "", &positions, &mut larger)?;
    /// assert_eq!(kernel.body().source().unwrap().position(1).line, 8);
    /// # Ok::<(), scopegen::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Full`](crate::ErrorKind::Full) if `storage` is too small, and
    /// [`ErrorKind::Invalid`](crate::ErrorKind::Invalid) if `file` is empty or has a NUL.
    pub fn with_source<'b>(
        &self,
        file: &str,
        text: &str,
        positions: &[Position],
        storage: &'b mut [u8],
    ) -> Result<Kernel<'b>, Error> {
        let (size, extent) = (Source::storage_size(file, text, positions), self.body.extent);
        if storage.len().saturating_sub(self.body.storage_size()) < size {
            return Err(Buffer::Storage.into());
        }
        self.body.copy_to(storage)?;
        let end = storage.len() - extent.with_source(0).back_size();
        Source::write(file, text, positions, &mut storage[end - size..end])?;
        Ok(Kernel { heading: self.heading, body: Body::new(storage, extent.with_source(size)) })
    }

    /// The same kernel, whose code is to say which line of its [source](Self::with_source) each instruction comes
    /// from, for profilers and debuggers. The instructions stay the same. It changes nothing without a source.
    #[must_use]
    pub const fn with_line_info(mut self, is_wanted: bool) -> Self {
        self.heading.has_line_info = is_wanted;
        self
    }

    /// Its source, if its code is to have [line information](Self::with_line_info).
    #[inline]
    pub fn line_info(&self) -> Option<Source<'a>> {
        if self.heading.has_line_info { self.body.source() } else { None }
    }

    /// Its parameters and operations.
    pub const fn body(&self) -> &Body<'a> {
        &self.body
    }

    /// Its inputs, then its outputs, then its scalars.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'a>> + Clone + use<'a> {
        self.body.parameters()
    }

    /// A copy in other storage, of at least [`Body::storage_size`] bytes.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Full`](crate::ErrorKind::Full) if `storage` is too small.
    pub fn clone_into<'b>(&self, storage: &'b mut [u8]) -> Result<Kernel<'b>, Error> {
        self.body.copy_to(storage)?;
        Ok(Kernel { heading: self.heading, body: Body::new(storage, self.body.extent) })
    }
}

impl PartialEq<Kernel<'_>> for Kernel<'_> {
    fn eq(&self, other: &Kernel<'_>) -> bool {
        self.name() == other.name()
            && self.block_size() == other.block_size()
            && self.cluster_size() == other.cluster_size()
            && self.options() == other.options()
            && self.body == other.body
            && self.line_info() == other.line_info()
    }
}

impl Eq for Kernel<'_> {}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.name())
            .field("block_size", &self.block_size())
            .field("cluster_size", &self.cluster_size())
            .field("index_type", &self.index_type())
            .field("options", &self.options())
            .field("body", &self.body)
            .finish()
    }
}
