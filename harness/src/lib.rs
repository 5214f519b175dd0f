//! Runs, tests and benchmarks scopegen's kernels.
//!
//! A [`device::Device`] loads a kernel and runs a [`launch::Launch`] of it. A [`case::Case`] adds the
//! results to expect, and comes from the built-in suite or from a file.

pub mod amd;

pub mod bench;

pub mod case;

pub mod cubecl;

pub mod device;

pub mod file;

pub mod fuzz;

pub mod heap;

pub mod kernels;

pub mod launch;

pub mod litmus;

pub mod runner;

pub mod sg;

pub mod source;

pub mod suite;

pub mod throughput;
