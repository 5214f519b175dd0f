//! Turns Scope IR into code that a GPU driver loads, in the caller's buffers and in microseconds.
//!
//! ```
//! use scopegen::ir::{Builtin, Elem, KernelBuilder};
//!
//! let mut storage = [0; 1024];
//! let s = KernelBuilder::new("saxpy", &mut storage);
//! let (x, y) = (s.input("x", Elem::F32), s.output("y", Elem::F32));
//! let (a, i) = (s.scalar("a", Elem::F32), Builtin::AbsolutePos);
//! s.store(y, i, s.fma(a, s.load(x, i), s.load(y, i)));
//! let kernels = [s.finish()?];
//!
//! let (mut workspace, mut output) = ([0; 4096], [0; 4096]);
//! let module = scopegen::compile(&kernels, "sm_90".parse()?, &mut workspace, &mut output)?;
//! assert!(module.code().starts_with(b".version 7.8"));
//! # Ok::<(), Box<dyn core::error::Error>>(())
//! ```
//!
//! - [`ir`] builds and reads kernels, and [`text`] parses and prints them.
//! - [`compile`] turns them into a [`Module`] for a [`Target`]. [`compile_as`] gives another
//!   [`Format`], to read or to hand to LLVM.
//! - [`memory`] and [`schedule`] hold the vocabulary of ordering and pipelining, and [`pipeline`]
//!   schedules a loop for a [`Target::machine`].
//!
//! Nothing allocates, keeps global state or panics on bad input. A buffer that is too small gives
//! [`ErrorKind::Full`], and the same call succeeds with a larger one.
//!
//! # Features
//!
//! | Feature | Gives |
//! |---|---|
//! | `ptx` (default) | PTX for NVIDIA |
//! | `cubin` (default) | machine code and listings for NVIDIA's sm_90 |
//! | `amdgpu` (default) | code objects and listings for AMD |
//! | `llvm` (default) | LLVM IR for AMD. It does not link LLVM |
//! | `serde` | kernels, scopes and the vocabulary in any serde format |

#![no_std]
#![forbid(unsafe_code)]
#![warn(
    clippy::exhaustive_enums,
    clippy::exhaustive_structs,
    clippy::missing_errors_doc,
    clippy::return_self_not_must_use
)]
#![cfg_attr(
    not(all(feature = "ptx", feature = "cubin", feature = "amdgpu", feature = "llvm")),
    allow(unused, reason = "the back ends that are left out have their share of the common code")
)]

#[cfg(test)]
extern crate std;

#[cfg(feature = "amdgpu")]
mod amdgpu;
mod bound;
mod capabilities;
mod compile;
mod format;
#[doc(hidden)]
#[allow(clippy::exhaustive_enums)]
pub mod inspect;
mod launch;
mod limits;
mod lines;
#[cfg(feature = "llvm")]
mod llvm;
#[cfg(any(feature = "amdgpu", feature = "cubin"))]
mod machine;
mod module;
mod names;
mod output;
#[cfg(feature = "ptx")]
mod ptx;
#[cfg(feature = "cubin")]
mod sass;
mod target;

pub use bound::{Sizes, size_bound, size_bound_as};
pub use compile::{OUTPUT_VERSION, compile, compile_as};
pub use format::Format;
pub use launch::{LaunchLimits, TooLarge};
pub use limits::TargetLimits;
pub use module::{Counts, Entry, Module};
pub use scopegen_core::{
    AmdScheduleBarrierMask, Buffer, Consistency, Error, ErrorKind, Limit, MemoryScope, Place,
    ScheduleOps, Site, UnknownValue, ir, log, memory, pipeline, schedule, text, verify,
};
pub use target::{Target, UnknownTarget, Vendor};
