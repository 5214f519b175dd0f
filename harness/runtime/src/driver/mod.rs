//! What a device's driver does for the runtime.
//!
//! Unless a function says otherwise, its handles and addresses must be this driver's and still exist, and
//! a GPU must have been [entered](Gpu::enter).

#[cfg(any(feature = "cuda", feature = "hip"))]
mod common;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "hip")]
mod hip;
mod host;
#[cfg(any(feature = "cuda", feature = "hip"))]
mod library;
mod limits;

pub(crate) use host::HostMemory;
pub(crate) use limits::Limits;

use scopegen::Target;
use scopegen::ir::TensorMap;
use scopegen_sim::Matrix;
use std::ffi::{CStr, c_void};
use std::time::Duration;

/// A stream, an event, a module, a function or a context.
pub(crate) type Handle = usize;

/// The bytes of a `CUtensorMap`.
pub(crate) type EncodedMap = [u8; 128];

/// A call that failed.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) message: String,
    /// Whether the cause is a kernel that was launched before.
    pub(crate) is_fault: bool,
}

impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        failure.message
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// Memory, streams and events. The copies are queued, and may not have been made until a wait.
pub(crate) trait Driver: Send + Sync {
    fn allocate(&self, size: usize) -> Outcome<u64>;
    /// Waits for the work that may use it.
    unsafe fn free(&self, address: u64, size: usize) -> Outcome;
    unsafe fn clear(&self, address: u64, size: usize, stream: Handle) -> Outcome;
    unsafe fn copy_in(&self, to: u64, from: &[u8], stream: Handle) -> Outcome;
    unsafe fn copy_out(&self, to: &mut [u8], from: u64, stream: Handle) -> Outcome;
    unsafe fn copy_within(&self, to: u64, from: u64, size: usize, stream: Handle) -> Outcome;

    fn create_stream(&self) -> Outcome<Handle>;
    unsafe fn destroy_stream(&self, stream: Handle) -> Outcome;
    unsafe fn wait_for_stream(&self, stream: Handle) -> Outcome;
    fn wait_for_all(&self) -> Outcome;

    fn create_event(&self) -> Outcome<Handle>;
    unsafe fn destroy_event(&self, event: Handle) -> Outcome;
    unsafe fn record_event(&self, event: Handle, stream: Handle) -> Outcome;
    unsafe fn hold_until(&self, stream: Handle, event: Handle) -> Outcome;
    unsafe fn wait_for_event(&self, event: Handle) -> Outcome;
    unsafe fn time_between(&self, start: Handle, end: Handle) -> Outcome<Duration>;
}

/// A driver that also runs kernels.
pub(crate) trait Gpu: Driver {
    /// Equal for two that share their memory.
    fn identity(&self) -> Handle;
    /// Such as `CUDA 13.0`; `None` for a test double.
    fn version(&self) -> Option<&str>;
    /// The driver may take a while over this, so it is asked only on demand.
    fn nameplate(&self) -> Outcome<Nameplate>;
    /// Makes the GPU current on this thread. Gives what it has displaced, if anything.
    fn enter(&self) -> Outcome<Option<Handle>>;
    unsafe fn return_to(&self, displaced: Handle) -> Outcome;
    fn free_memory(&self) -> Outcome<u64>;
    unsafe fn is_capturing(&self, stream: Handle) -> Outcome<bool>;

    /// `image` must be well formed, and followed by a NUL. A driver may read it until it is unloaded.
    unsafe fn load(&self, image: &[u8]) -> Outcome<Handle>;
    /// Waits for its launches.
    unsafe fn unload(&self, module: Handle) -> Outcome;
    unsafe fn find_function(&self, module: Handle, name: &CStr) -> Outcome<Handle>;
    unsafe fn allow_dynamic_shared(&self, function: Handle, bytes: u32) -> Outcome;
    /// Those of a thread.
    unsafe fn registers(&self, function: Handle) -> Outcome<u32>;
    unsafe fn blocks_per_multiprocessor(
        &self,
        function: Handle,
        threads: u32,
        shared_bytes: u32,
    ) -> Outcome<u32>;
    /// The bytes of an argument that describes `matrix`.
    fn encode(&self, map: TensorMap, matrix: Matrix) -> Outcome<EncodedMap>;
    /// The arguments must be those that the function takes.
    unsafe fn launch(&self, launch: Launch<'_>) -> Outcome;
}

#[cfg_attr(not(all(feature = "cuda", feature = "hip")), expect(dead_code))]
pub(crate) struct Launch<'a> {
    pub(crate) function: Handle,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) stream: Handle,
    /// The arguments, each at its offset.
    pub(crate) packed: &'a [u8],
    /// Where each of them lies in that.
    pub(crate) each: &'a mut [*mut c_void],
}

/// Which GPU it is, and how fast it is built to run. A driver may not know all of it.
#[derive(Clone, Debug)]
pub struct Nameplate {
    /// As its driver names it.
    pub model: String,
    /// Such as `0000:1b:00.0`.
    pub pci_address: Option<String>,
    /// The highest clock of its multiprocessors.
    pub max_sm_mhz: Option<u32>,
    /// The highest clock of its memory.
    pub max_memory_mhz: Option<u32>,
}

impl Nameplate {
    /// From the drivers' figures: a domain, a bus and a device, and the two clocks in kilohertz.
    #[cfg(any(feature = "cuda", feature = "hip"))]
    fn new(model: String, pci: [Option<u32>; 3], kilohertz: [Option<u32>; 2]) -> Self {
        let address = || Some(format!("{:04x}:{:02x}:{:02x}.0", pci[0]?, pci[1]?, pci[2]?));
        let [max_sm_mhz, max_memory_mhz] =
            kilohertz.map(|clock| clock.filter(|it| *it > 0).map(|it| it / 1000));
        Self { model, pci_address: address(), max_sm_mhz, max_memory_mhz }
    }
}

/// A GPU that has been opened.
pub(crate) struct Found {
    pub(crate) driver: Box<dyn Gpu>,
    pub(crate) ordinal: u32,
    /// These three are for its description.
    pub(crate) model: String,
    pub(crate) chip: String,
    pub(crate) version: String,
    pub(crate) target: Target,
    /// PTX suits any later chip, and a cubin only its own.
    pub(crate) takes_cubins: bool,
    pub(crate) limits: Limits,
}

#[cfg(feature = "cuda")]
pub(crate) use cuda::{adopt as adopt_cuda, open as open_cuda};
#[cfg(feature = "hip")]
pub(crate) use hip::open as open_hip;

#[cfg(not(feature = "cuda"))]
pub(crate) fn open_cuda(_: u32) -> Result<Found, String> {
    Err("scopegen was built without `--features cuda`".into())
}

#[cfg(not(feature = "cuda"))]
pub(crate) unsafe fn adopt_cuda(_: Handle) -> Result<Found, String> {
    open_cuda(0)
}

#[cfg(not(feature = "hip"))]
pub(crate) fn open_hip(_: u32) -> Result<Found, String> {
    Err("scopegen was built without `--features hip`".into())
}

/// NVIDIA's, and AMD's.
pub(crate) fn count_gpus() -> [u32; 2] {
    [
        cfg_select! { feature = "cuda" => cuda::count().unwrap_or(0), _ => 0 },
        cfg_select! { feature = "hip" => hip::count().unwrap_or(0), _ => 0 },
    ]
}
