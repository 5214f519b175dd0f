//! A device that is open.

use crate::driver::{Driver, Failure, Gpu, Handle, HostMemory, Limits};
use crate::faults::Faults;
use crate::tools::Ptxas;
use crate::{BadLaunch, Error, Via};
use scopegen::Target;
use scopegen::ir::Extension;
use scopegen_sim::interpreter::Interpreter;
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

/// A GPU, the interpreter or a simulator. Clones are cheap, and stand for the same one.
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Device>);

pub(crate) struct Device {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) engine: Engine,
    /// Those to try for each kernel, in order. The interpreter has none.
    pub(crate) routes: Vec<Via>,
    pub(crate) limits: Limits,
    pub(crate) faults: Arc<Faults>,
}

/// What runs the kernels.
pub(crate) enum Engine {
    Interpreter(Interpreter),
    Simulator { target: Target, ptxas: Option<Ptxas> },

    Gpu { target: Target, driver: Box<dyn Gpu> },
}

impl Context {
    /// The name that [opens](Self::open) it, such as `cpu` or `cuda:0`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it is, in a line. For a GPU, that is its model, its chip and its driver.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The vendor's driver with its version, if this is a real GPU.
    pub fn driver(&self) -> Option<&str> {
        self.gpu()?.version()
    }

    /// The chip that it compiles for. The interpreter has none, and runs Scope IR as it was built.
    pub fn target(&self) -> Option<Target> {
        match self.0.engine {
            Engine::Interpreter(_) => None,
            Engine::Simulator { target, .. } | Engine::Gpu { target, .. } => Some(target),
        }
    }

    /// The lanes of a warp.
    pub fn warp_size(&self) -> u32 {
        match self.0.engine {
            Engine::Interpreter(interpreter) => interpreter.warp_size(),
            Engine::Simulator { target, .. } | Engine::Gpu { target, .. } => target.warp_size(),
        }
    }

    /// How many multiprocessors, or compute units, a GPU has. The others count as one.
    pub fn multiprocessors(&self) -> u32 {
        self.0.limits.multiprocessors
    }

    /// The route that it tries first. [`Module::route`](crate::Module::route) says which a kernel took.
    pub fn route(&self) -> Option<Via> {
        self.0.routes.first().copied()
    }

    /// Whether it is the interpreter or a simulator. Those work in the host's memory, finish each launch
    /// before they return, and report what is undefined.
    pub fn is_on_host(&self) -> bool {
        self.gpu().is_none()
    }

    /// Why it cannot run kernels that use this extension, if it cannot.
    pub fn lacks(&self, extension: Extension) -> Option<String> {
        let target = self.target()?;
        (!target.has_extension(extension)).then(|| format!("{target} lacks {extension}"))
    }

    /// The bytes of a GPU's memory that are free.
    ///
    /// # Errors
    ///
    /// If the driver refuses.
    pub fn free_memory(&self) -> Result<Option<u64>, Error> {
        self.gpu().map(|gpu| self.call(|_| gpu.free_memory())).transpose()
    }

    /// Waits for the work on all streams.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], with the kernel's name, if one has faulted.
    pub fn synchronise(&self) -> Result<(), Error> {
        self.wait(None, |driver| driver.wait_for_all())
    }

    pub(crate) fn gpu(&self) -> Option<&dyn Gpu> {
        if let Engine::Gpu { driver, .. } = &self.0.engine { Some(&**driver) } else { None }
    }

    /// Makes `calls` with the device current on this thread, and then puts back the one that was.
    #[inline]
    pub(crate) fn call<T>(
        &self,
        calls: impl FnOnce(&dyn Driver) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let Device { name, faults, .. } = &*self.0;
        faults.check(name)?;

        let result = match self.gpu() {
            None => calls(&HostMemory),
            Some(gpu) => gpu.enter().and_then(|previous| {
                let result = calls(gpu);
                // SAFETY: it was current a moment ago.
                previous.map_or(Ok(()), |it| unsafe { gpu.return_to(it) }).and(result)
            }),
        };
        result.map_err(|failure| faults.explain(failure))
    }

    /// The same for a call that waits for one stream, or for all.
    pub(crate) fn wait(
        &self,
        stream: Option<Handle>,
        wait: impl FnOnce(&dyn Driver) -> Result<(), Failure>,
    ) -> Result<(), Error> {
        self.0.faults.clear_by(stream, || self.call(wait))
    }

    /// Gives something back to the driver, unless the GPU is lost. No caller is left to hear of a failure.
    pub(crate) fn release(&self, release: impl FnOnce(&dyn Driver) -> Result<(), Failure>) {
        if let Err(Error::Driver(why)) = self.call(release) {
            _ = writeln!(io::stderr(), "warning: {why}");
        }
    }

    /// Whether the two have the same memory and streams, whatever their routes.
    #[inline]
    pub(crate) fn is_same_device(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || Via::split(self.name()).0 == Via::split(other.name()).0
                && self.gpu().map(Gpu::identity) == other.gpu().map(Gpu::identity)
    }

    /// Refuses `what`, which belongs to `owner`, unless that is this device.
    #[inline]
    pub(crate) fn check_owns(
        &self,
        what: impl fmt::Display,
        owner: &Self,
    ) -> Result<(), BadLaunch> {
        if self.is_same_device(owner) {
            return Ok(());
        }
        let [here, there] = [self, owner].map(|it| Via::split(it.name()).0);
        let there =
            if here == there { format!("another context of {there}") } else { there.into() };
        Err(BadLaunch(format!("{what} is on {there}, but must be on {here}")))
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Context({}: {})", self.name(), self.description())
    }
}
