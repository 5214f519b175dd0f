//! Memory on a device.

use crate::{Array, Context, Element, Error};
use std::fmt;
use std::marker::PhantomData;

/// Elements in a device's memory. Pass `&buffer` for what a kernel only reads, and `&mut buffer` for
/// what it writes.
///
/// Dropping it waits for the work that may still use it.
pub struct Buffer<T> {
    pub(crate) context: Context,
    pub(crate) address: u64,
    len: usize,
    elements: PhantomData<T>,
}

impl Context {
    /// A buffer of `len` zeros.
    ///
    /// # Errors
    ///
    /// If the device has too little memory.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let (buffer, stream) = (Buffer::unwritten(self, len)?, self.default_stream());
        // SAFETY: those are the buffer's bytes.
        self.call(|driver| unsafe { driver.clear(buffer.address, buffer.size(), stream.handle) })?;
        stream.synchronise().map(|()| buffer)
    }

    /// A buffer with a copy of `elements`.
    ///
    /// # Errors
    ///
    /// If the device has too little memory.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = Buffer::unwritten(self, elements.len())?;
        self.default_stream().write(&mut buffer, elements).map(|()| buffer)
    }
}

impl<T: Element> Buffer<T> {
    fn unwritten(context: &Context, len: usize) -> Result<Self, Error> {
        let size = len.checked_mul(size_of::<T>()).filter(|it| isize::try_from(*it).is_ok());
        let size =
            size.ok_or_else(|| Error::Driver(format!("no device holds {len} of {}", T::ELEM)))?;
        // Drivers refuse to allocate nothing.
        let address = context.call(|driver| driver.allocate(size.max(1)))?;
        Ok(Self { context: context.clone(), address, len, elements: PhantomData })
    }

    /// All of it, for a kernel to read.
    pub fn array(&self) -> Array<'_> {
        // SAFETY: it is borrowed for the launch, and a GPU's driver frees it only once that has ended.
        unsafe { Array::from_raw(&self.context, self.address, T::ELEM, self.len as u64, false) }
    }

    /// All of it, for a kernel to read and write.
    pub fn array_mut(&mut self) -> Array<'_> {
        // SAFETY: likewise, and the borrow is the only one.
        unsafe { Array::from_raw(&self.context, self.address, T::ELEM, self.len as u64, true) }
    }

    /// Waits for the work on all streams, and gives a copy of the elements. [`Stream::read`](crate::Stream::read)
    /// waits for only one.
    ///
    /// # Errors
    ///
    /// If a kernel has faulted.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut elements = vec![T::zeroed(); self.len];
        self.context.synchronise()?;
        self.context.default_stream().read(self, &mut elements).map(|()| elements)
    }
}

impl<T> Buffer<T> {
    /// How many elements it has.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Where it starts, for other libraries on the same device. It is a multiple of 256.
    pub const fn address(&self) -> u64 {
        self.address
    }

    pub(crate) const fn size(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} of {} on {})", self.len, T::ELEM, self.context.name())
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: it was allocated so, and is freed once.
        self.context.release(|driver| unsafe { driver.free(self.address, self.size().max(1)) });
    }
}
