//! Scopes and kernels that own their storage.

use super::kernel::Detached;
use super::recorder::State;
use super::{Body, Kernel, Scope};
use crate::Error;
use core::fmt;

/// A root [`Scope`] with `N` bytes of storage inside it, for the stack or a `static`.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Builtin::AbsolutePos, Elem::U32, FixedScope, KernelBuilder};
///
/// let mut owner = FixedScope::<1024>::new();
/// owner.edit(|s| s.store(s.output_array(0, U32), AbsolutePos, AbsolutePos));
/// let kernel = KernelBuilder::around("iota", owner.take()).finish()?;
/// assert_eq!(kernel.body().operations().len(), 1);
/// # Ok::<(), scopegen::Error>(())
/// ```
#[derive(Clone)]
pub struct FixedScope<const N: usize> {
    /// Filled on first use, so that an untouched owner costs nothing to make.
    storage: heapless::Vec<u8, N>,
    state: State,
}

impl<const N: usize> FixedScope<N> {
    /// An empty scope.
    pub const fn new() -> Self {
        Self { storage: heapless::Vec::new(), state: State::new() }
    }

    /// Builds on it.
    pub fn edit<T>(&mut self, build: impl FnOnce(&mut Scope<'_>) -> T) -> T {
        let mut scope = Self::resume(&mut self.storage, self.state.clone());
        let storage = scope.recorder.get_mut().storage.as_ptr();
        let built = build(&mut scope);
        // `build` may have swapped in a scope over other bytes, whose state would not describe ours.
        let recorder = scope.recorder.into_inner();
        let is_ours = recorder.storage.as_ptr() == storage;
        self.state = if is_ours { recorder.state } else { State::new() };
        built
    }

    /// Hands its contents to a scope over the same bytes, to
    /// [finish a kernel around](super::KernelBuilder::around). The owner is empty afterwards.
    pub fn take(&mut self) -> Scope<'_> {
        Self::resume(&mut self.storage, core::mem::replace(&mut self.state, State::new()))
    }

    /// Everything recorded so far.
    pub fn body(&self) -> Body<'_> {
        Body::new(&self.storage, self.state.extent)
    }

    /// The first error, if building has failed.
    pub const fn error(&self) -> Option<Error> {
        self.state.error
    }

    fn resume(storage: &mut heapless::Vec<u8, N>, state: State) -> Scope<'_> {
        storage.extend(core::iter::repeat_n(0, N - storage.len()));
        Scope::resume(storage, state)
    }
}

#[cfg(feature = "serde")]
impl<const N: usize> serde::Serialize for FixedScope<N> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.state.view(self.body()).serialize(serializer)
    }
}

impl<const N: usize> Default for FixedScope<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize, const M: usize> PartialEq<FixedScope<M>> for FixedScope<N> {
    fn eq(&self, other: &FixedScope<M>) -> bool {
        self.error() == other.error() && self.body() == other.body()
    }
}

impl<const N: usize> Eq for FixedScope<N> {}

impl<const N: usize> fmt::Debug for FixedScope<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedScope")
            .field("operations", &self.body())
            .field("error", &self.error())
            .finish()
    }
}

/// A [`Kernel`] that owns its storage: a `[u8; N]`, or a `Vec<u8>` where there is a heap.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Builtin::AbsolutePos, Elem::U32, KernelBuf, KernelBuilder};
///
/// fn iota() -> Result<KernelBuf<Vec<u8>>, scopegen::Error> {
///     let mut storage = [0; 1024];
///     let s = KernelBuilder::new("iota", &mut storage);
///     s.store(s.output("y", U32), AbsolutePos, AbsolutePos);
///     let kernel = s.finish()?;
///     KernelBuf::new(&kernel, vec![0; kernel.body().storage_size()])
/// }
/// assert_eq!(iota()?.kernel().name(), "iota");
/// # Ok::<(), scopegen::Error>(())
/// ```
#[derive(Clone)]
pub struct KernelBuf<S> {
    storage: S,
    detached: Detached,
}

impl<S: AsRef<[u8]> + AsMut<[u8]>> KernelBuf<S> {
    /// Copies `kernel` into `storage`, which needs [`Body::storage_size`] bytes.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Full`](crate::ErrorKind::Full) if `storage` is too small.
    pub fn new(kernel: &Kernel<'_>, mut storage: S) -> Result<Self, Error> {
        kernel.body.copy_to(storage.as_mut())?;
        Ok(Self { storage, detached: kernel.detach() })
    }
}

impl<S: AsRef<[u8]>> KernelBuf<S> {
    /// The kernel.
    pub fn kernel(&self) -> Kernel<'_> {
        self.detached.attach(self.storage.as_ref())
    }
}

impl<S: AsRef<[u8]>> PartialEq for KernelBuf<S> {
    fn eq(&self, other: &Self) -> bool {
        self.kernel() == other.kernel()
    }
}

impl<S: AsRef<[u8]>> Eq for KernelBuf<S> {}

impl<S: AsRef<[u8]>> fmt::Debug for KernelBuf<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kernel().fmt(f)
    }
}
