//! The reference interpreter and the simulators of GPU machine code, which share no code with the compiler
//! that they judge. To run kernels on them, use `scopegen-runtime`: anything here may change in any release.
//!
//! The [`interpreter`] runs Scope IR. [`sm90`] loads, checks and runs NVIDIA cubins, and [`cdna`] AMD code
//! objects. The other modules are what any simulator needs: values with [poison](value), [memory] with
//! bounds, [float] arithmetic, and a [scheduler] that knows when a launch can never end.
//!
//! They are stricter than a chip, so that code which is only right by luck fails.

pub mod approximate;
mod argument;
pub mod block;
pub mod cdna;
mod dispatch;
pub mod fault;
pub mod float;
pub mod interpreter;
pub mod lines;
pub mod memory;
pub mod partial;
mod races;
pub mod scheduler;
pub mod sm90;
pub mod spin;
pub mod value;

pub use argument::{Argument, Matrix, from_image};
pub use dispatch::Dispatch;
pub use fault::Error;
pub use memory::Region;
pub use races::Races;
