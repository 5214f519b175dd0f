//! Turns Scope IR into code that a GPU driver loads.

#![no_std]
#![forbid(unsafe_code)]

mod compile;
mod module;
mod target;

pub use compile::{OUTPUT_VERSION, Sizes, compile, size_bound};
pub use module::{Entry, Module};
pub use scopegen_core::*;
pub use target::{Target, UnknownTarget};
