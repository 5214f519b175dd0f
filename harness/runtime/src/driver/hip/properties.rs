//! What the runtime says of itself and of a GPU.
//!
//! ROCm 6 dropped the attributes that name a GPU, and its headers map `hipGetDeviceProperties` to a
//! call with a larger structure. The symbol of the plain name has kept HIP 5's structure throughout,
//! and that is the one that hip-sys binds.

use super::Api;
use crate::driver::{Limits, Nameplate, Outcome};
use hip_sys::hiprt::hipDeviceProp_t;
use std::ffi::{c_char, c_int};
use std::mem::offset_of;

const _: () =
    assert!(size_of::<hipDeviceProp_t>() == 792 && offset_of!(hipDeviceProp_t, gcnArchName) == 396);

pub(super) struct Properties {
    pub(super) nameplate: Nameplate,
    /// With its settings, as in `gfx942:sramecc+:xnack-`.
    pub(super) chip: String,
    pub(super) limits: Limits,
}

impl Properties {
    pub(super) fn of(api: &Api, ordinal: c_int) -> Outcome<Self> {
        let mut found = hipDeviceProp_t::default();
        // SAFETY: the structure is writable, and any bits are valid in its fields.
        unsafe { api.properties(&mut found, ordinal) }?;
        let model = Some(text(&found.name)).filter(|name| !name.is_empty());
        let known = |number: c_int| number.try_into().ok();
        Ok(Self {
            nameplate: Nameplate::new(
                model.unwrap_or_else(|| "an unnamed GPU".into()),
                [found.pciDomainID, found.pciBusID, found.pciDeviceID].map(known),
                [found.clockRate, found.memoryClockRate].map(known),
            ),
            chip: text(&found.gcnArchName),
            limits: Limits {
                threads: found.maxThreadsPerBlock.unsigned_abs(),
                block: found.maxThreadsDim.map(i32::unsigned_abs),
                grid: found.maxGridSize.map(i32::unsigned_abs),
                shared_bytes: found.sharedMemPerBlock.try_into().unwrap_or(u32::MAX),
                multiprocessors: found.multiProcessorCount.unsigned_abs(),
                resident_threads: found.maxThreadsPerMultiProcessor.unsigned_abs(),
            },
        })
    }
}

/// Such as `HIP 6.3`.
pub(super) fn runtime_version(api: &Api) -> Outcome<String> {
    let mut number = 0;
    // SAFETY: `number` is writable.
    unsafe { api.version(&mut number) }?;
    Ok(format!("HIP {}.{}", number / 10_000_000, number / 100_000 % 100))
}

fn text(field: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(field);
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}
