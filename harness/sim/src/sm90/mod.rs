//! A simulator and a static checker of NVIDIA's sm_90 machine code.
//!
//! A [`Function`] comes from the bytes that the driver would be given (`cubin`). All its instructions
//! are decoded at once (`decode`), and `check` proves their stalls and scoreboards enough on every path.
//! Only then can it run: `launch` starts warps, `cohorts` follows their lanes apart and together
//! again, and `execute` runs an instruction for all its lanes at once.
//!
//! Since no code with a hazard runs, execution need not model time. Memory is sequentially consistent,
//! and asynchronous work takes effect when it is waited for.

mod attributes;
mod check;
mod cluster;
mod cohorts;
mod cubin;
mod declarations;
mod decode;
mod elements;
mod execute;
mod fp8;
mod groups;
mod hopper;
mod inst;
mod lanewise;
mod launch;
mod mbarrier;
mod named;
mod proxy;
mod queue;
mod registers;
mod shared;
mod tensor_map;
mod warp;

pub use check::Dependence;
pub use cubin::Function;
pub use tensor_map::TensorMap;

/// The lanes of a warp.
const LANES: usize = 32;
/// The bytes of an instruction.
const INSTRUCTION_BYTES: usize = 16;
