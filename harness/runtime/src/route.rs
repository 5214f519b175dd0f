//! The routes from a kernel to machine code.

use scopegen::{Format, Vendor};
use std::fmt;

/// A route from a kernel to a chip's machine code. A device's name may end in its [`suffix`](Self::suffix).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Via {
    /// The device's usual route: our machine code where there is some.
    #[default]
    Native,
    /// For AMD: LLVM IR, then LLVM at -O2 and its linker.
    Llvm,
    /// For NVIDIA: our own machine code.
    Cubin,
    /// For NVIDIA: our PTX, then the driver's JIT or, on a simulator, ptxas.
    Ptx,
}

impl Via {
    /// What a device's name ends in: `sim:gfx942+llvm`.
    pub const fn suffix(self) -> &'static str {
        match self {
            Self::Native => "",
            Self::Llvm => "+llvm",
            Self::Cubin => "+cubin",
            Self::Ptx => "+ptx",
        }
    }

    /// A device's name without its suffix, and the route that the suffix names.
    #[doc(hidden)]
    pub fn split(name: &str) -> (&str, Self) {
        let strip = |via: Self| Some((name.strip_suffix(via.suffix())?, via));
        [Self::Llvm, Self::Cubin, Self::Ptx]
            .into_iter()
            .find_map(strip)
            .unwrap_or((name, Self::Native))
    }

    /// The name of `device` on this route. If that names another route, no device has the result.
    #[doc(hidden)]
    pub fn name(self, device: &str) -> String {
        let (bare, suffixes) = device.split_at(device.find('+').unwrap_or(device.len()));
        let is_named = suffixes.to_ascii_lowercase().starts_with(self.suffix());
        format!("{bare}{}{suffixes}", if is_named { "" } else { self.suffix() })
    }

    /// Our own form of the code that this route ends in.
    #[doc(hidden)]
    pub const fn format(self) -> Format {
        if matches!(self, Self::Cubin) { Format::Cubin } else { Format::Native }
    }

    /// Whether it leads to the machine code of this vendor's chips.
    #[doc(hidden)]
    pub fn suits(self, vendor: Vendor) -> bool {
        match self {
            Self::Native => true,
            Self::Llvm => vendor == Vendor::Amd,
            Self::Cubin | Self::Ptx => vendor == Vendor::Nvidia,
        }
    }
}

impl fmt::Display for Via {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.suffix().strip_prefix('+').unwrap_or("native"))
    }
}
