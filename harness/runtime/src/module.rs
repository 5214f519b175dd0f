//! A kernel that a device has loaded.

use crate::driver::Handle;
use crate::signature::Signature;
use crate::tables::Tables;
use crate::{BadLaunch, Buffer, Context, Error, OwnedKernel, Via};
use scopegen::ir::Kernel;
use scopegen_sim::{cdna, interpreter, sm90};
use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// A kernel that is ready to be [launched](crate::Stream::launch), with its own copy of the kernel's signature.
///
/// Dropping it waits for its launches.
pub struct Module {
    pub(crate) context: Context,
    pub(crate) kernel: OwnedKernel,
    pub(crate) name: Arc<str>,
    pub(crate) signature: Signature,
    pub(crate) code: Code,
    pub(crate) shared: SharedMemory,
    pub(crate) route: Option<Via>,
    pub(crate) detour: Option<Error>,
    /// Made by the first launch that needs them.
    pub(crate) tables: Mutex<Option<Tables>>,
    pub(crate) log: Mutex<Option<Buffer<u8>>>,
    /// Each run on a simulator takes the next seed.
    pub(crate) runs: AtomicU64,
}

pub(crate) enum Code {
    Interpreted(interpreter::Function),
    Sm90(sm90::Function),
    /// It decodes each instruction when that is first reached.
    Cdna(Mutex<cdna::Function>),
    Loaded(Function),
}

/// The shared memory that a launch asks for, beside what the code declares.
#[derive(Clone, Copy)]
pub(crate) struct SharedMemory {
    pub(crate) fixed_bytes: u64,
    /// Of the array that is sized at launch; 0 if there is none.
    pub(crate) item_bytes: u32,
    /// The position of the scalar that sizes it.
    pub(crate) parameter: Option<usize>,
}

/// Code that a GPU's driver holds.
pub(crate) struct Function {
    pub(crate) context: Context,
    pub(crate) module: Handle,
    pub(crate) handle: Handle,
    /// The driver may go on reading it.
    pub(crate) _image: Vec<u8>,
    pub(crate) load_time: Duration,
    /// The most shared memory that the driver has been told to allow.
    pub(crate) allowed_shared: AtomicU32,
    pub(crate) raising: Mutex<()>,
}

impl Module {
    /// The kernel, whose [parameters](Kernel::parameters) say what a launch must be given.
    pub fn kernel(&self) -> Kernel<'_> {
        self.kernel.kernel()
    }

    /// The context that loaded it.
    pub const fn context(&self) -> &Context {
        &self.context
    }

    /// The route by which it became machine code. On the interpreter there is none.
    pub const fn route(&self) -> Option<Via> {
        self.route
    }

    /// Why that is not the [first that its context tries](Context::route), if it is not.
    pub const fn detour(&self) -> Option<&Error> {
        self.detour.as_ref()
    }

    /// The most blocks of it that a GPU holds at once, if its shared array that is sized at launch has so many
    /// items. The other devices have no such number.
    ///
    /// # Errors
    ///
    /// If the GPU has too little shared memory.
    pub fn resident_blocks(&self, shared_items: u32) -> Result<Option<u32>, Error> {
        let (Code::Loaded(function), Some(gpu)) = (&self.code, self.context.gpu()) else {
            return Ok(None);
        };
        let (threads, bytes) =
            (self.kernel().block_size().iter().product(), self.shared_bytes(shared_items)?);
        function.allow_shared(bytes)?;
        // SAFETY: the function is loaded.
        let blocks = self
            .context
            .call(|_| unsafe { gpu.blocks_per_multiprocessor(function.handle, threads, bytes) })?;
        Ok(Some(blocks * self.context.multiprocessors()))
    }

    /// The share of a GPU's threads that those blocks fill.
    ///
    /// # Errors
    ///
    /// Those of [`resident_blocks`](Self::resident_blocks).
    pub fn occupancy(&self, shared_items: u32) -> Result<Option<f64>, Error> {
        let threads = f64::from(self.kernel().block_size().iter().product::<u32>());
        let room =
            f64::from(self.context.0.limits.resident_threads * self.context.multiprocessors());
        Ok(self.resident_blocks(shared_items)?.map(|blocks| f64::from(blocks) * threads / room))
    }

    /// The registers that a thread is given, which on AMD are the vector ones. The interpreter has none.
    ///
    /// # Errors
    ///
    /// If the driver refuses.
    pub fn registers(&self) -> Result<Option<u32>, Error> {
        Ok(match &self.code {
            Code::Interpreted(_) => None,
            Code::Sm90(function) => Some(function.registers()),
            Code::Cdna(function) => {
                Some(function.lock().unwrap_or_else(PoisonError::into_inner).vector_registers())
            }
            Code::Loaded(function) => {
                let Some(gpu) = self.context.gpu() else { return Ok(None) };
                // SAFETY: the function is loaded.
                Some(self.context.call(|_| unsafe { gpu.registers(function.handle) })?)
            }
        })
    }

    #[inline]
    pub(crate) fn shared_bytes(&self, items: u32) -> Result<u32, BadLaunch> {
        let bytes = self.shared.fixed_bytes + u64::from(items) * u64::from(self.shared.item_bytes);
        let Err(BadLaunch(limit)) = self.context.0.limits.check_shared(bytes, self.context.name())
        else {
            return Ok(bytes as u32);
        };
        let scalar = self.shared.parameter.and_then(|it| self.kernel().parameters().nth(it));
        Err(BadLaunch(
            scalar.map_or(limit.clone(), |it| format!("`{}` is too large: {limit}", it.name)),
        ))
    }
}

impl Function {
    #[inline]
    pub(crate) fn allow_shared(&self, bytes: u32) -> Result<(), Error> {
        if self.allows(bytes) { Ok(()) } else { self.raise_allowance(bytes) }
    }

    fn allows(&self, bytes: u32) -> bool {
        bytes <= self.allowed_shared.load(Ordering::Acquire)
    }

    #[cold]
    fn raise_allowance(&self, bytes: u32) -> Result<(), Error> {
        // Two threads must not undo each other's raise.
        let _turn = self.raising.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(gpu) = self.context.gpu().filter(|_| !self.allows(bytes)) {
            // SAFETY: the function is loaded.
            self.context.call(|_| unsafe { gpu.allow_dynamic_shared(self.handle, bytes) })?;
            self.allowed_shared.store(bytes, Ordering::Release);
        }
        Ok(())
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        if let Some(gpu) = self.context.gpu() {
            // SAFETY: it was loaded once.
            self.context.release(|_| unsafe { gpu.unload(self.module) });
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Module(`{}` on {})",
            self.name,
            self.route.unwrap_or_default().name(self.context.name())
        )
    }
}
