//! A simulator and a static checker of NVIDIA's sm_90 machine code.
//!
//! A [`Function`] comes from the bytes that the driver would be given (`cubin`). All its instructions
//! are decoded at once (`decode`), and `check` proves their stalls and scoreboards enough on every path.
//! Only then can it run: `launch` starts warps, `cohorts` follows their lanes apart and together
//! again, and `execute` runs an instruction for all its lanes at once.
//!
//! Since no code with a hazard runs, execution need not model time. Memory is sequentially consistent.

mod attributes;
mod check;
mod cohorts;
mod cubin;
mod decode;
mod execute;
mod fp8;
mod inst;
mod lanewise;
mod launch;
mod named;
mod registers;
mod warp;

pub use check::Dependence;
pub use cubin::Function;

/// The lanes of a warp.
const LANES: usize = 32;
/// The bytes of an instruction.
const INSTRUCTION_BYTES: usize = 16;
