//! The pipeline scheduler: a loop's description, its schedule, and the expansion of that into a kernel.

mod description;
mod expand;
mod handle;
mod round;
mod schedule;

pub use description::*;
pub use expand::*;
pub use handle::Schedule;
pub use round::*;
pub use schedule::*;
