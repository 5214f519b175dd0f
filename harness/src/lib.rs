//! The inside of the `scopegen` command, which runs, tests and benchmarks kernels.
//!
//! **The command is this package's interface, and this library is not.** It exists for the command,
//! its tests and its benchmarks, and anything in it may change in any release. To compile kernels from
//! a program, depend on [`scopegen`].

// A `device::Device` loads a kernel and runs a `launch::Launch` of it. A `case::Case` adds the results
// to expect, and comes from the built-in suite or from a file.

#[doc(hidden)]
pub mod amd;
#[doc(hidden)]
pub mod baseline;
#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod case;
#[doc(hidden)]
pub mod chart;
#[doc(hidden)]
pub mod cubecl;
#[doc(hidden)]
pub mod definitions;
pub mod device;
#[doc(hidden)]
pub mod file;
#[doc(hidden)]
pub mod fuzz;

#[doc(hidden)]
pub mod kernels;
#[doc(hidden)]
pub mod launch;
#[doc(hidden)]
pub mod litmus;
#[doc(hidden)]
pub mod npy;

#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod runner;
mod sass;
#[doc(hidden)]
pub mod sg;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod spare;
#[doc(hidden)]
pub mod suite;
#[doc(hidden)]
pub mod thousands;
#[doc(hidden)]
pub mod throughput;
