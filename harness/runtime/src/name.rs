//! The names of devices.

use crate::{Error, Via};
use scopegen::{Target, Vendor};

/// A device's name, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, clippy::exhaustive_enums)]
pub enum Name {
    Cpu { warp_size: u32 },
    Cuda { ordinal: u32, via: Via },
    Hip { ordinal: u32, via: Via },
    Sim { target: Target, via: Via },
}

impl Name {
    /// Reads one, in any case.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`].
    pub fn parse(name: &str) -> Result<Self, Error> {
        let lower_case = name.to_ascii_lowercase();
        let (device, via) = Via::split(&lower_case);
        let (kind, detail) = device.split_once(':').map_or((device, None), |(a, b)| (a, Some(b)));
        let number = |default| detail.map_or(Some(default), |text| text.parse().ok());
        let parsed = match (kind, via) {
            ("cpu", Via::Native) => number(32)
                .filter(|it| [32, 64].contains(it))
                .map(|warp_size| Self::Cpu { warp_size }),
            ("cuda", _) if via.suits(Vendor::Nvidia) => {
                number(0).map(|ordinal| Self::Cuda { ordinal, via })
            }
            ("hip", _) if via.suits(Vendor::Amd) => {
                number(0).map(|ordinal| Self::Hip { ordinal, via })
            }
            ("sim", _) => detail
                .and_then(|it| it.parse().ok())
                .filter(|it: &Target| via.suits(it.vendor()))
                .map(|target| Self::Sim { target, via }),
            _ => None,
        };
        parsed.ok_or_else(|| {
            Error::Unknown(format!(
                "unknown device `{name}`; the devices are cpu, cpu:64, cuda[:N], hip[:N] and sim:CHIP. A route may \
                 follow: +llvm for AMD's, and +cubin or +ptx for NVIDIA's"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_in_any_case() {
        assert_eq!(Name::parse("CPU").ok(), Some(Name::Cpu { warp_size: 32 }));
        assert_eq!(Name::parse("cpu:64").ok(), Some(Name::Cpu { warp_size: 64 }));
        assert_eq!(Name::parse("cuda").ok(), Some(Name::Cuda { ordinal: 0, via: Via::Native }));
        assert_eq!(Name::parse("Cuda:3+PTX").ok(), Some(Name::Cuda { ordinal: 3, via: Via::Ptx }));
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
            "hip+cubin",
            "sim:gfx942+ptx",
            "sim:sm_90+llvm",
            "sim:sm_90+ptx+cubin",
            "hip:",
            "cuda:0:1",
            "sim",
            "sim:gfx",
        ] {
            assert!(matches!(crate::Context::open(name), Err(Error::Unknown(_))), "{name}");
        }
    }
}
