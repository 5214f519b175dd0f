//! The vocabulary of instruction scheduling and software pipelining.

mod mask;
mod ops;

pub use mask::AmdScheduleBarrierMask;
pub use ops::{Op, ScheduleOps};
