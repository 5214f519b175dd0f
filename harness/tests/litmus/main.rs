//! Reading and running litmus tests. `scopegen test` runs the built-in family.

mod placement;
mod reading;
mod running;
mod stress;
mod support;
mod verdicts;
