//! Reads a GPU's clocks from NVML, the management library that comes with NVIDIA's driver.

use super::Clocks;
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr;

type Handle = *mut c_void;

const SUCCESS: c_int = 0;
const SM_CLOCK: c_int = 1;
const MEMORY_CLOCK: c_int = 2;

/// The library, started, and one of its GPUs.
pub(super) struct Nvml {
    library: Library,
    gpu: Handle,
}

impl Nvml {
    /// NVML numbers GPUs in its own way, and sees those that are hidden from CUDA. So it is given an address.
    pub(super) fn open(pci_address: &str) -> Option<Self> {
        type Find = unsafe extern "C" fn(*const c_char, *mut Handle) -> c_int;
        let address = CString::new(pci_address).ok()?;
        // SAFETY: the library's initialisers ask nothing of us, and these are the signatures in `nvml.h`.
        unsafe {
            let library = Library::new("libnvidia-ml.so.1").ok()?;
            let start = library.get::<unsafe extern "C" fn() -> c_int>("nvmlInit_v2").ok()?;
            (start() == SUCCESS).then_some(())?;
            let mut nvml = Self { library, gpu: ptr::null_mut() };
            let find = *nvml.library.get::<Find>("nvmlDeviceGetHandleByPciBusId_v2").ok()?;
            (find(address.as_ptr(), &mut nvml.gpu) == SUCCESS).then_some(nvml)
        }
    }

    pub(super) fn clocks(&self) -> Clocks {
        let (current, most) = ("nvmlDeviceGetClockInfo", "nvmlDeviceGetMaxClockInfo");
        Clocks {
            sm_mhz: self.clock(current, SM_CLOCK),
            max_sm_mhz: self.clock(most, SM_CLOCK),
            memory_mhz: self.clock(current, MEMORY_CLOCK),
            max_memory_mhz: self.clock(most, MEMORY_CLOCK),
        }
    }

    fn clock(&self, call: &str, kind: c_int) -> Option<u32> {
        type Read = unsafe extern "C" fn(Handle, c_int, *mut c_uint) -> c_int;
        let mut megahertz = 0;
        // SAFETY: both calls have that signature, and the handle is this library's.
        let status =
            unsafe { self.library.get::<Read>(call).ok()?(self.gpu, kind, &mut megahertz) };
        (status == SUCCESS).then_some(megahertz)
    }

    pub(super) fn driver_release(&self) -> Option<String> {
        type Read = unsafe extern "C" fn(*mut u8, c_uint) -> c_int;
        let mut text = [0; 80];
        // SAFETY: it has that signature, and writes no more than it is told.
        let status = unsafe {
            let read = self.library.get::<Read>("nvmlSystemGetDriverVersion").ok()?;
            read(text.as_mut_ptr(), text.len() as c_uint)
        };
        let text = CStr::from_bytes_until_nul(&text).ok().filter(|_| status == SUCCESS)?;
        Some(text.to_string_lossy().into_owned())
    }
}

impl Drop for Nvml {
    fn drop(&mut self) {
        // SAFETY: it has that signature, and undoes the one start.
        unsafe {
            if let Ok(stop) = self.library.get::<unsafe extern "C" fn() -> c_int>("nvmlShutdown") {
                stop();
            }
        }
    }
}
