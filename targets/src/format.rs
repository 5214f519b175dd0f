//! The forms that code comes in, and which back end writes each.

use crate::target::Features;
use crate::{Target, Vendor};
use scopegen_core::ErrorKind;
use scopegen_core::optimise::Passes;

/// The form of a [`Module`](crate::Module)'s code. All but code objects and cubins are ASCII text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// What the driver loads: PTX for NVIDIA, a code object for AMD.
    Native,
    /// The same code as text: PTX again, or a listing that `llvm-mc` assembles.
    Assembly,
    /// For AMD, LLVM IR that needs no device library.
    LlvmIr,
    /// For AMD, the native code as LLVM's machine IR, which LLVM's passes can check. Its text
    /// follows LLVM's, now version 22.
    Mir,
    /// For sm_90 and sm_90a, machine code, which the driver loads without compiling anything.
    Cubin,
    /// The code of a [`Cubin`](Self::Cubin), as `nvdisasm` lists it.
    Sass,
}

/// The back ends that this build has.
#[derive(Clone, Copy)]
pub(crate) enum BackEndKind {
    #[cfg(feature = "ptx")]
    Ptx,
    #[cfg(feature = "cubin")]
    Sass,
    #[cfg(feature = "amdgpu")]
    Amdgpu,
    #[cfg(feature = "llvm")]
    Llvm,
}

impl BackEndKind {
    pub(crate) const fn of(target: Target, format: Format) -> Result<Self, ErrorKind> {
        let feature = match (target.vendor(), format) {
            #[cfg(feature = "ptx")]
            (Vendor::Nvidia, Format::Native | Format::Assembly) => return Ok(Self::Ptx),
            #[cfg(feature = "cubin")]
            (Vendor::Nvidia, Format::Cubin | Format::Sass)
                if target.has(Features::MACHINE_CODE) =>
            {
                return Ok(Self::Sass);
            }
            #[cfg(feature = "llvm")]
            (Vendor::Amd, Format::LlvmIr) => return Ok(Self::Llvm),
            #[cfg(feature = "amdgpu")]
            (Vendor::Amd, Format::Native | Format::Assembly | Format::Mir)
                if target.has(Features::MACHINE_CODE) =>
            {
                return Ok(Self::Amdgpu);
            }
            (_, Format::Native) => "a back end for native code",
            (_, Format::Assembly) => "a back end for assembly",
            (_, Format::LlvmIr) => "a back end for LLVM IR",
            (_, Format::Mir) => "a back end for MIR",
            (_, Format::Cubin | Format::Sass) => "a back end for cubins",
        };
        Err(ErrorKind::unsupported(feature, target.name()))
    }
}

impl Target {
    /// What the optimiser does for this form of code. LLVM and NVIDIA's driver have their own.
    pub(crate) const fn passes(self, format: Format) -> Passes {
        // A build that writes no machine code then links no optimiser.
        let is_machine_code = match (self.vendor(), format) {
            (Vendor::Amd, _) => cfg!(feature = "amdgpu") && !matches!(format, Format::LlvmIr),
            (_, Format::Cubin | Format::Sass) => cfg!(feature = "cubin"),
            _ => false,
        };
        if is_machine_code { self.0.passes } else { Passes::NONE }
    }

    /// Whether this build can compile to `format` for the chip.
    pub const fn has_format(self, format: Format) -> bool {
        BackEndKind::of(self, format).is_ok()
    }
}
