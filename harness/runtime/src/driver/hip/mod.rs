//! AMD's GPUs, through hip-sys's bindings.
//!
//! It has run against a test double of HIP, and never on hardware.

mod api;
mod calls;
mod properties;

use super::Found;
use super::library::made;
use api::Api;
use properties::Properties;
use scopegen::Target;
use std::ffi::c_int;

struct Hip {
    api: &'static Api,
    ordinal: c_int,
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
        return Err(format!("the runtime counts {count}, numbered from 0"));
    }
    let Properties { nameplate, chip, limits } = Properties::of(api, ordinal.cast_signed())?;
    let model = nameplate.model;
    let target: Target = chip.parse().map_err(|why| format!("{model} is {chip}: {why}"))?;
    let version = properties::runtime_version(api)?;
    let hip = Hip {
        api,
        ordinal: ordinal.cast_signed(),
        version: (!model.contains("simulator")).then(|| version.clone()),
    };
    Ok(Found {
        driver: Box::new(hip),
        ordinal,
        model,
        chip,
        version,
        target,
        takes_cubins: false,
        limits,
    })
}
