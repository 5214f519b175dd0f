//! NVIDIA's GPUs, through cust's bindings.

mod api;
mod calls;
mod tensor_map;

use super::library::made;
use super::{Found, Gpu, Handle, Limits, Nameplate, Outcome};
use api::Api;
use cust::sys::CUdevice;
use cust::sys::CUdevice_attribute::{self, *};
use scopegen::Target;
use std::ffi::CStr;
use std::ptr;

struct Cuda {
    api: &'static Api,
    context: Handle,
    /// The GPU, if this holds a reference to its primary context.
    retained: Option<CUdevice>,
    version: Option<String>,
}

pub(super) fn count() -> Result<u32, String> {
    let api = Api::get()?;
    // SAFETY: the count is writable.
    Ok(made(0, |it| unsafe { api.device_count(it) })?.unsigned_abs())
}

pub(crate) fn open(ordinal: u32) -> Result<Found, String> {
    let (api, count) = (Api::get()?, count()?);
    if ordinal >= count {
        return Err(format!("the driver counts {count}, numbered from 0"));
    }
    // SAFETY: the driver has started, and both places are writable.
    let (device, context) = unsafe {
        let device = made(0, |it| api.device(it, ordinal.cast_signed()))?;
        (device, made(ptr::null_mut(), |it| api.retain_context(it, device))?.addr())
    };
    Cuda { api, context, retained: Some(device), version: None }.describe(device)
}

/// `context` must outlive the result.
pub(crate) unsafe fn adopt(context: Handle) -> Result<Found, String> {
    let cuda = Cuda { api: Api::get()?, context, retained: None, version: None };
    let displaced = cuda.enter()?;
    // SAFETY: the place is writable, and what was displaced was current a moment ago.
    let device = unsafe {
        let device = made(0, |it| cuda.api.current_device(it));
        displaced.map_or(Ok(()), |it| cuda.return_to(it)).and(device)?
    };
    cuda.describe(device)
}

impl Cuda {
    fn describe(mut self, device: CUdevice) -> Result<Found, String> {
        let model = self.model(device)?;
        // SAFETY: the number is writable.
        let version = made(0, |it| unsafe { self.api.version(it) })?;
        let major = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let mut chip = format!("sm_{major}{minor}");
        let target = Target::for_compute_capability(major, minor)
            .ok_or_else(|| format!("{model} is {chip}, which is older than every target"))?;
        let takes_cubins = chip == target.name();
        // The chip's own target has more, but came with CUDA 12.
        let own = format!("{chip}a").parse().ok().filter(|_| version >= 12_000);
        if !takes_cubins {
            chip += &format!(" (not in the chip table, so compiled for as {target})");
        }
        let version = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
        self.version = (!model.contains("simulator")).then(|| version.clone());
        Ok(Found {
            ordinal: device.unsigned_abs(),
            model,
            chip,
            version: format!("driver for {version}"),
            target: own.unwrap_or(target),
            takes_cubins,
            limits: self.limits(device)?,
            driver: Box::new(self),
        })
    }

    fn model(&self, device: CUdevice) -> Outcome<String> {
        let mut name = [0_u8; 256];
        // SAFETY: the name has room for so many bytes and a NUL.
        unsafe { self.api.device_name(name.as_mut_ptr().cast(), 255, device) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    fn nameplate_of(&self, device: CUdevice) -> Outcome<Nameplate> {
        let get = |attribute| self.attribute(device, attribute).ok();
        let pci = [
            CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID,
            CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
            CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID,
        ];
        let clocks = [CU_DEVICE_ATTRIBUTE_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE];
        Ok(Nameplate::new(self.model(device)?, pci.map(get), clocks.map(get)))
    }

    fn attribute(&self, device: CUdevice, attribute: CUdevice_attribute) -> Outcome<u32> {
        // SAFETY: the place is writable.
        made(0, |it| unsafe { self.api.device_attribute(it, attribute, device) })
            .map(i32::unsigned_abs)
    }

    fn limits(&self, device: CUdevice) -> Outcome<Limits> {
        let get = |attribute| self.attribute(device, attribute);
        Ok(Limits {
            threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            block: [
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            grid: [
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            resident_threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        if let Some(device) = self.retained {
            // SAFETY: it was retained once, and all that was made in it has kept its owner alive.
            _ = unsafe { self.api.release_context(device) };
        }
    }
}
