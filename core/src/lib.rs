//! The target-independent half of scopegen. Embedders add the `scopegen` crate, which re-exports it.
//!
//! The layers, each using only those before it:
//!
//! 1. **Vocabulary**: [`MemoryScope`], [`Consistency`], [`AmdScheduleBarrierMask`], [`ScheduleOps`].
//! 2. **[`ir`]**: Scope IR, a flat list of operations on mutable, typed variables, and the builder
//!    that records it in the caller's bytes.
//! 3. **[`verify()`]**: decides whether a kernel means anything.
//! 4. **[`text`]**: the `.sg` text form, read and printed.
//! 5. **[`pipeline`]**: overlaps the trips of a loop, and records the result with the builder.
//! 6. **[`log`]**: reads what a launch has printed, and the asserts that have failed.
//!
//! Nothing here allocates, keeps global state or panics on bad input. A buffer that is too small
//! gives [`ErrorKind::Full`], and the same call succeeds with a larger one.
//!
//! What is documented here keeps working in every later release. The hidden items do not: they serve
//! only scopegen's other packages, which depend on exactly this version.

#![no_std]
#![forbid(unsafe_code)]
#![warn(
    clippy::exhaustive_enums,
    clippy::exhaustive_structs,
    clippy::missing_errors_doc,
    clippy::return_self_not_must_use
)]

#[macro_use]
mod named;
#[macro_use]
mod table;

#[doc(hidden)]
pub mod arena;
mod error;
pub mod ir;
pub mod log;
#[doc(hidden)]
#[allow(clippy::exhaustive_enums, clippy::exhaustive_structs, clippy::return_self_not_must_use)]
pub mod lower;
pub mod memory;
#[doc(hidden)]
#[allow(clippy::exhaustive_enums, clippy::exhaustive_structs, clippy::return_self_not_must_use)]
pub mod optimise;
pub mod pipeline;
mod rounding;
pub mod schedule;
#[cfg(feature = "serde")]
mod serialize;
#[doc(hidden)]
#[allow(clippy::exhaustive_enums, clippy::exhaustive_structs, clippy::return_self_not_must_use)]
pub mod ssa;
pub mod text;
mod verify;

pub use error::{Buffer, Error, ErrorKind, Limit, Place, Site, UnknownValue};
pub use memory::{Consistency, Scope as MemoryScope};
pub use schedule::{AmdScheduleBarrierMask, ScheduleOps};
pub use verify::verify;
