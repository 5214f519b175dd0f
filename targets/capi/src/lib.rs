//! The C ABI of scopegen. Its header, `include/scopegen.h`, is made from this crate by cbindgen.
//!
//! Operations, settings, types, built-ins and targets cross it by the names that the text form gives
//! them, so a new one needs no new function or number.
//!
//! Every function starts a `Call`, which checks the caller's pointers and is the only code that
//! turns them into references. `Handle` keeps a kernel at the start of the caller's storage, and
//! `Schedule` a scheduled loop.
//!
//! # Safety
//!
//! The same holds for every function. A pointer that is aligned and not null points to as much
//! memory as its type or its size says, and a string ends in a NUL. During a call, no other thread
//! writes what the call reads, or touches what it writes.

#![no_std]
#![allow(clippy::missing_safety_doc, reason = "all share the one contract above")]
#![allow(clippy::result_large_err, reason = "an error holds its message, since there is no heap")]

#[cfg(any(feature = "std", test))]
extern crate std;

mod builder;
mod call;
mod compile;
mod error;
#[cfg(not(any(feature = "std", test)))]
mod freestanding;
mod handle;
mod launch;
mod limits;
mod operations;
mod pipeline;
mod target;
#[cfg(test)]
mod tests;
mod text;

pub use builder::*;
pub use compile::*;
pub use error::*;
pub use handle::Handle;
pub use launch::*;
pub use limits::*;
pub use operations::*;
pub use pipeline::*;
pub use target::*;
pub use text::*;

/// The version of this header: major * 1000000 + minor * 1000 + patch.
pub const SCOPEGEN_VERSION: u32 = 1000;

/// The `SCOPEGEN_VERSION` of the library. Any that is not lower has all that this header declares.
#[unsafe(no_mangle)]
pub extern "C" fn scopegen_version() -> u32 {
    SCOPEGEN_VERSION
}

/// Changes whenever the same input may compile to different bytes. Put it in cache keys.
#[unsafe(no_mangle)]
pub extern "C" fn scopegen_output_version() -> u32 {
    scopegen::OUTPUT_VERSION
}
