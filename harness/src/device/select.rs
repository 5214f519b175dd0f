//! Devices by name.

use super::cpu::Cpu;
use super::faulty::{Faulty, Mishap};
use super::sim::{self, Sim};
use super::{Device, DeviceError};
use crate::route::Via;
use scopegen::{Target, Vendor};
use std::sync::Arc;

/// What the name of a GPU ends in if other work is to fill it during each run.
pub(super) const CROWDED: &str = "+crowded";

/// Opens `cpu`, `cpu:64`, `cuda[:N]`, `hip[:N]` or `sim:CHIP`, the last three with the suffix of a
/// [`Via`] that suits them. One that is absent is an error; no other stands in.
pub fn open(name: &str) -> Result<Arc<dyn Device>, DeviceError> {
    if let Some(mishap) = Mishap::of_device(&name.to_ascii_lowercase()) {
        return Ok(Arc::new(Faulty::new(mishap)));
    }
    match Name::parse(name)? {
        Name::Cpu { warp_size } => Ok(Arc::new(Cpu::new(warp_size))),
        Name::Cuda { ordinal, via, is_crowded } => open_cuda(ordinal, via, is_crowded),
        Name::Hip { ordinal, via } => open_hip(ordinal, via),
        Name::Sim { target, via } => open_sim(target, via),
    }
}

/// The first GPU if there is one, and otherwise the interpreter.
pub fn best() -> Arc<dyn Device> {
    open_cuda(0, Via::Native, false)
        .or_else(|_| open_hip(0, Via::Native))
        .unwrap_or_else(|_| Arc::new(Cpu::new(32)))
}

/// Every device that is present, and the reason for each kind that is not.
pub fn survey() -> Vec<Result<Arc<dyn Device>, DeviceError>> {
    #[cfg(feature = "cuda")]
    let nvidia = super::cuda::count().unwrap_or(0).max(1);
    #[cfg(not(feature = "cuda"))]
    let nvidia = 1;
    #[cfg(feature = "hip")]
    let amd = super::hip::count().unwrap_or(0).max(1);
    #[cfg(not(feature = "hip"))]
    let amd = 1;
    let gpus = (0..nvidia)
        .map(|it| open_cuda(it, Via::Native, false))
        .chain((0..amd).map(|it| open_hip(it, Via::Native)));
    let interpreters = ["cpu", "cpu:64"].into_iter().map(open);
    let simulators = sim::targets().map(|target| open_sim(target, Via::Native));
    interpreters.chain(gpus).chain(simulators).collect()
}

fn open_sim(target: Target, via: Via) -> Result<Arc<dyn Device>, DeviceError> {
    Ok(Arc::new(Sim::open(target, via)?))
}

#[cfg(feature = "cuda")]
fn open_cuda(ordinal: u32, via: Via, is_crowded: bool) -> Result<Arc<dyn Device>, DeviceError> {
    Ok(Arc::new(super::cuda::Cuda::open(ordinal, via, is_crowded)?))
}

#[cfg(not(feature = "cuda"))]
fn open_cuda(ordinal: u32, via: Via, _: bool) -> Result<Arc<dyn Device>, DeviceError> {
    Err(cuda_not_built(ordinal, via))
}

#[cfg(not(feature = "cuda"))]
pub(crate) fn cuda_not_built(ordinal: u32, via: Via) -> DeviceError {
    DeviceError::Absent {
        device: format!("cuda:{ordinal}{}", via.suffix()),
        reason: "scopegen was built without `--features cuda`".into(),
    }
}

#[cfg(feature = "hip")]
fn open_hip(ordinal: u32, via: Via) -> Result<Arc<dyn Device>, DeviceError> {
    Ok(Arc::new(super::hip::Hip::open(ordinal, via)?))
}

#[cfg(not(feature = "hip"))]
fn open_hip(ordinal: u32, via: Via) -> Result<Arc<dyn Device>, DeviceError> {
    Err(DeviceError::Absent {
        device: format!("hip:{ordinal}{}", via.suffix()),
        reason: "scopegen was built without `--features hip`".into(),
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name {
    Cpu { warp_size: u32 },
    Cuda { ordinal: u32, via: Via, is_crowded: bool },
    Hip { ordinal: u32, via: Via },
    Sim { target: Target, via: Via },
}

impl Name {
    pub(crate) fn parse(name: &str) -> Result<Self, DeviceError> {
        let lower_case = name.to_ascii_lowercase();
        let uncrowded = lower_case.strip_suffix(CROWDED);
        let (is_crowded, (device, via)) =
            (uncrowded.is_some(), Via::split(uncrowded.unwrap_or(&lower_case)));
        let (kind, detail) = device.split_once(':').map_or((device, None), |(a, b)| (a, Some(b)));
        let number = |default| detail.map_or(Some(default), |text| text.parse().ok());
        let parsed = match (kind, via) {
            ("cpu", Via::Native) if !is_crowded => number(32)
                .filter(|it| [32, 64].contains(it))
                .map(|warp_size| Self::Cpu { warp_size }),
            ("cuda", _) if via.suits(Vendor::Nvidia) => {
                number(0).map(|ordinal| Self::Cuda { ordinal, via, is_crowded })
            }
            _ if is_crowded => None,
            ("hip", _) if via.suits(Vendor::Amd) => {
                number(0).map(|ordinal| Self::Hip { ordinal, via })
            }
            ("sim", _) => detail
                .and_then(|it| it.parse().ok())
                .filter(|it: &Target| via.suits(it.vendor()))
                .map(|target| Self::Sim { target, via }),
            _ => None,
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
        assert_eq!(
            Name::parse("cuda").ok(),
            Some(Name::Cuda { ordinal: 0, via: Via::Native, is_crowded: false })
        );
        assert_eq!(
            Name::parse("Cuda:3+PTX+crowded").ok(),
            Some(Name::Cuda { ordinal: 3, via: Via::Ptx, is_crowded: true })
        );
        assert_eq!(Name::parse("hip").ok(), Some(Name::Hip { ordinal: 0, via: Via::Native }));
        assert_eq!(Name::parse("HIP:2+LLVM").ok(), Some(Name::Hip { ordinal: 2, via: Via::Llvm }));
    }

    #[test]
    fn malformed_names_are_unknown_rather_than_absent() {
        for name in [
            "",
            "gpu",
            "cpu:16",
            "cpu:",
            "cuda:",
            "cuda:-1",
            "cuda:x",
            "cuda+llvm",
            "cpu+llvm",
            "cpu+ptx",
            "cpu+crowded",
            "sim:sm_90+crowded",
            "hip+cubin",
            "sim:gfx942+ptx",
            "sim:sm_90+llvm",
            "sim:sm_90+ptx+cubin",
            "hip:",
            "cuda:0:1",
            "sim",
            "sim:gfx",
        ] {
            assert!(matches!(open(name), Err(DeviceError::Unknown(_))), "{name}");
        }
    }
}
