//! Devices by name.

use super::faulty::{Faulty, Mishap};
use super::gpu::Gpu;
use super::{Device, DeviceError, Host};
use scopegen_runtime::Context;
use scopegen_runtime::raw::Name;
use std::sync::Arc;

/// What the name of a GPU ends in if other work is to fill it during each run.
pub(super) const CROWDED: &str = "+crowded";

/// Opens one of the runtime's devices, or a GPU that is crowded. One that is absent is an error; no other stands in.
pub fn open(name: &str) -> Result<Arc<dyn Device>, DeviceError> {
    let lower_case = name.to_ascii_lowercase();
    if let Some(mishap) = Mishap::of_device(&lower_case) {
        return Ok(Arc::new(Faulty::new(mishap)));
    }
    let Some(gpu) = lower_case.strip_suffix(CROWDED) else {
        return Context::open(name).map(of_context);
    };
    if !matches!(Name::parse(gpu)?, Name::Cuda { .. }) {
        return Err(DeviceError::Unknown(format!(
            "unknown device `{name}`; only cuda can be crowded"
        )));
    }
    Ok(Arc::new(Gpu::new(Context::open(gpu)?).crowded()?))
}

/// The first GPU if there is one, and otherwise the interpreter.
pub fn best() -> Arc<dyn Device> {
    of_context(Context::best())
}

/// Every device that is present, and the reason for each kind that is not.
pub fn survey() -> Vec<Result<Arc<dyn Device>, DeviceError>> {
    Context::all().into_iter().map(|found| found.map(of_context)).collect()
}

fn of_context(context: Context) -> Arc<dyn Device> {
    if context.is_on_host() { Arc::new(Host::new(context)) } else { Arc::new(Gpu::new(context)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cuda_can_be_crowded() {
        for name in ["cpu+crowded", "sim:sm_90+crowded", "hip+crowded", "+crowded"] {
            assert!(matches!(open(name), Err(DeviceError::Unknown(_))), "{name}");
        }
        assert!(matches!(open("Cuda:9999+PTX+crowded"), Err(DeviceError::Absent { .. })));
    }
}
