//! Simulators of GPU machine code, which share no code with the back ends that they judge.
//!
//! [`sm90`] loads, checks and runs NVIDIA cubins. The other modules are what any simulator needs:
//! values with [poison](value), [memory] with bounds, [float] arithmetic, and a [scheduler] that
//! knows when a launch can never end.
//!
//! They are stricter than a chip, so that code which is only right by luck fails.

pub mod approximate;
pub mod block;
mod dispatch;
pub mod fault;
pub mod float;
pub mod memory;
pub mod partial;
pub mod scheduler;
pub mod sm90;
pub mod spin;
pub mod value;

pub use dispatch::Dispatch;
pub use fault::Error;
pub use memory::Region;
