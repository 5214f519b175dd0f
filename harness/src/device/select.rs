//! Devices by name.

use super::cpu::Cpu;
use super::faulty::{Faulty, Mishap};
use super::sim::{self, Sim};
use super::{Device, DeviceError};
use crate::amd::Via;
use scopegen::Target;
use std::sync::Arc;

/// Opens `cpu`, `cpu:64`, `cuda[:N]` or `sim:CHIP`. One that is absent is an error; no other stands in.
pub fn open(name: &str) -> Result<Arc<dyn Device>, DeviceError> {
    if let Some(mishap) = Mishap::of_device(name) {
        return Ok(Arc::new(Faulty::new(mishap)));
    }
    match Name::parse(name)? {
        Name::Cpu { warp_size } => Ok(Arc::new(Cpu::new(warp_size))),
        Name::Cuda { ordinal } => open_cuda(ordinal),
        Name::Sim { target, via } => open_sim(target, via),
    }
}

/// The first GPU if there is one, and otherwise the interpreter.
pub fn best() -> Arc<dyn Device> {
    open_cuda(0).unwrap_or_else(|_| Arc::new(Cpu::new(32)))
}

/// Every device that is present, and the reason for each kind that is not.
pub fn survey() -> Vec<Result<Arc<dyn Device>, DeviceError>> {
    #[cfg(feature = "cuda")]
    let gpus = super::cuda::count().unwrap_or(0).max(1);
    #[cfg(not(feature = "cuda"))]
    let gpus = 1;
    let interpreters = ["cpu", "cpu:64"].into_iter().map(open);
    let simulators = sim::targets().map(|target| open_sim(target, Via::Native));
    interpreters.chain((0..gpus).map(open_cuda)).chain(simulators).collect()
}

fn open_sim(target: Target, via: Via) -> Result<Arc<dyn Device>, DeviceError> {
    Ok(Arc::new(Sim::open(target, via)?))
}

#[cfg(feature = "cuda")]
fn open_cuda(ordinal: u32) -> Result<Arc<dyn Device>, DeviceError> {
    Ok(Arc::new(super::cuda::Cuda::open(ordinal)?))
}

#[cfg(not(feature = "cuda"))]
fn open_cuda(ordinal: u32) -> Result<Arc<dyn Device>, DeviceError> {
    Err(cuda_not_built(ordinal))
}

#[cfg(not(feature = "cuda"))]
pub(crate) fn cuda_not_built(ordinal: u32) -> DeviceError {
    DeviceError::Absent {
        device: format!("cuda:{ordinal}"),
        reason: "scopegen was built without `--features cuda`".into(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name {
    Cpu { warp_size: u32 },
    Cuda { ordinal: u32 },
    Sim { target: Target, via: Via },
}

impl Name {
    pub(crate) fn parse(name: &str) -> Result<Self, DeviceError> {
        let parsed = match name.to_ascii_lowercase().as_str() {
            "cpu" | "cpu:32" => Some(Self::Cpu { warp_size: 32 }),
            "cpu:64" => Some(Self::Cpu { warp_size: 64 }),
            "cuda" => Some(Self::Cuda { ordinal: 0 }),
            other
                if let (chip, via) = Via::split(other)
                    && let Some(chip) = chip.strip_prefix("sim:") =>
            {
                chip.parse().ok().map(|target| Self::Sim { target, via })
            }
            other => other
                .strip_prefix("cuda:")
                .and_then(|ordinal| ordinal.parse().ok())
                .map(|ordinal| Self::Cuda { ordinal }),
        };
        parsed.ok_or_else(|| DeviceError::Unknown(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_in_any_case() {
        assert_eq!(Name::parse("CPU").ok(), Some(Name::Cpu { warp_size: 32 }));
        assert_eq!(Name::parse("cpu:64").ok(), Some(Name::Cpu { warp_size: 64 }));
        assert_eq!(Name::parse("cuda").ok(), Some(Name::Cuda { ordinal: 0 }));
        assert_eq!(Name::parse("Cuda:3").ok(), Some(Name::Cuda { ordinal: 3 }));
    }

    #[test]
    fn malformed_names_are_unknown_rather_than_absent() {
        for name in [
            "", "gpu", "cpu:16", "cpu:", "cuda:", "cuda:-1", "cuda:x", "cuda:0:1", "sim", "sim:gfx",
        ] {
            assert!(matches!(open(name), Err(DeviceError::Unknown(_))), "{name}");
        }
    }
}
