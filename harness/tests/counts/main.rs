//! Counts that do not depend on the machine, against the snapshots beside this file, so that a change
//! shows in its commit.

mod callgrind;
mod instructions;
mod sizes;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
