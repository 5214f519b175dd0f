//! Compiles [`scopegen`]'s kernels and launches them: on NVIDIA's and AMD's GPUs or, so that tests need
//! no GPU, on an interpreter and on simulators.
//!
//! ```
//! use scopegen_runtime::{Context, parse};
//!
//! let kernel = parse(
//!     "scopegen 1
//!     kernel scale(input x: f32, output y: f32, scalar a: f32) block 256 {
//!         let item = load x, @absolute_pos
//!         let scaled = mul item, a
//!         store y, @absolute_pos, scaled
//!     }",
//! )?;
//! let context = Context::best();
//! let scale = context.load(&kernel.kernel())?;
//! let (x, mut y) = (context.upload(&[1.0_f32; 1000])?, context.zeros::<f32>(1000)?);
//! context.default_stream().launch(&scale, 4, (&x, &mut y, 2.0_f32))?;
//! assert_eq!(y.to_vec()?, [2.0; 1000]);
//! # Ok::<(), scopegen_runtime::Error>(())
//! ```
//!
//! A [`Context`] stands for a device. It makes [`Buffer`]s, [`Stream`]s and [`Event`]s, and compiles a
//! kernel into a [`Module`]. Each of those keeps its context alive, and threads may share them all.
//!
//! The features `cuda` and `hip` add the GPUs. Their drivers are opened on first use, so one build
//! starts on machines with and without them.

#![warn(clippy::exhaustive_enums, clippy::missing_errors_doc, clippy::return_self_not_must_use)]

mod argument;
mod buffer;
mod context;
mod driver;
mod element;
mod error;
mod event;
mod expected;
mod faults;
#[doc(hidden)]
#[allow(clippy::missing_errors_doc)]
pub mod heap;
mod host;
mod launch;
mod load;
mod log;
mod marshal;
mod matrix;
mod module;
mod name;
mod open;
#[doc(hidden)]
#[allow(clippy::missing_errors_doc)]
pub mod raw;
#[doc(hidden)]
pub mod report;
mod route;
mod routes;
mod signature;
#[doc(hidden)]
#[allow(clippy::missing_errors_doc)]
pub mod source;
mod stream;
mod tables;
#[doc(hidden)]
#[allow(clippy::exhaustive_enums, clippy::missing_errors_doc)]
pub mod tools;

pub use argument::{Argument, Arguments, Array, Grid};
pub use buffer::Buffer;
pub use context::Context;
pub use element::{Bool, Element, F8E4M3, F8E5M2};
pub use error::{BadLaunch, Error};
pub use event::Event;
pub use half::{bf16, f16};
pub use heap::{OwnedKernel, build};
pub use module::Module;
pub use route::Via;
pub use scopegen;
pub use source::{parse, parse_file};
pub use stream::Stream;

// A package has its own copy of the file.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
