//! Devices `cuda` and `hip`, to which a launch's allocations are copied with their guard bytes.

mod crowd;
mod function;
mod peers;
mod resident;
mod stage;

pub(crate) use function::Function;
pub use resident::Kept;
pub(crate) use resident::Resident;
pub use stage::Cache;
pub(crate) use stage::{Ballast, Stage};

use super::select::CROWDED;
use super::{Device, DeviceError, Peer, Program};
use crowd::Crowd;
use scopegen::Vendor;
use scopegen::ir::Kernel;
use scopegen_runtime::{Context, Event, Stream, Via, raw};
use std::sync::Mutex;
use std::time::Duration;

/// One GPU. Threads may share it: they load kernels side by side, and launch in turn.
#[derive(Debug)]
pub(crate) struct Gpu {
    context: Context,
    name: String,
    /// The default one, which cuBLAS uses too.
    stream: Stream,
    /// The last route that a kernel has taken in place of the usual one.
    detour: Mutex<Option<Via>>,
    /// What runs beside each launch.
    crowd: Option<Crowd>,
    /// Held for a whole launch, since a driver reports a fault to whichever thread asks next.
    turn: Mutex<()>,
}

impl Gpu {
    pub(crate) fn new(context: Context) -> Self {
        let (name, stream) = (context.name().into(), context.default_stream());
        Self {
            context,
            name,
            stream,
            detour: Mutex::default(),
            crowd: None,
            turn: Mutex::default(),
        }
    }

    /// Has other work fill it during each run.
    pub(super) fn crowded(self) -> Result<Self, DeviceError> {
        Ok(Self { name: self.name + CROWDED, crowd: Some(Crowd::load(&self.context)?), ..self })
    }

    /// Loads `kernel` by the usual routes, or by `only`. The driver gets no cubin that the checker refuses.
    pub(crate) fn load_checked(
        &self,
        kernel: &Kernel<'_>,
        only: Option<Via>,
    ) -> Result<Function<'_>, DeviceError> {
        let module = raw::load(&self.context, kernel, only, true)?;
        if let (Some(why), Some(taken), Some(usual)) =
            (module.detour(), module.route(), self.route())
        {
            eprintln!("note: this kernel goes via {taken}, not {usual}: {why}");
            *self.detour.lock().unwrap() = Some(taken);
        }
        Ok(Function { gpu: self, module })
    }

    /// The same as a user's program does it, for timing. The kernel must have passed the checks before.
    pub(crate) fn load_again(
        &self,
        kernel: &Kernel<'_>,
        via: Via,
    ) -> Result<Function<'_>, DeviceError> {
        Ok(Function { gpu: self, module: raw::load(&self.context, kernel, Some(via), false)? })
    }

    /// Loads NVRTC's PTX or cubin, in which `entry` stands for `kernel`.
    pub(crate) fn load_image(
        &self,
        kernel: &Kernel<'_>,
        image: &[u8],
        entry: &str,
    ) -> Result<Function<'_>, DeviceError> {
        // SAFETY: NVRTC made it, of source that takes the kernel's arguments.
        let module = unsafe { raw::load_image(&self.context, kernel, image, entry) }?;
        Ok(Function { gpu: self, module })
    }

    /// Its description, without the route.
    pub(crate) fn hardware(&self) -> &str {
        self.description()
            .rsplit_once(", through")
            .map_or(self.description(), |(hardware, _)| hardware)
    }

    /// Calls `enqueue` `count` times without a pause for the host, and gives the GPU's time for each.
    fn time_each(
        &self,
        count: u32,
        enqueue: impl Fn() -> Result<(), DeviceError>,
    ) -> Result<Vec<Duration>, DeviceError> {
        // All are made first, so that none delays a launch.
        let mut events: Vec<Event> =
            (0..=count).map(|_| self.context.new_event()).collect::<Result<_, _>>()?;
        self.stream.record(&mut events[0])?;
        events[1..]
            .iter_mut()
            .try_for_each(|end| enqueue().and_then(|()| self.stream.record(end)))?;
        self.context.synchronise()?;
        events.array_windows().map(|[start, end]| end.since(start)).collect()
    }
}

impl Device for Gpu {
    fn context(&self) -> &Context {
        &self.context
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn take_route(&self) -> Option<Via> {
        self.detour.lock().unwrap().take().or(self.route())
    }

    fn peer(&self, peer: Peer) -> Result<Box<dyn Program + '_>, String> {
        if peer != Peer::Copy && self.target().is_none_or(|it| it.vendor() != Vendor::Nvidia) {
            return Err(format!("{} has no {peer}", self.name));
        }
        peers::open(self, peer)
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        Ok(Box::new(self.load_checked(kernel, None)?))
    }
}
