//! The pipeline scheduler and its checker, against slow and obvious versions of both.

mod checker;
mod errors;
mod interval;
mod model;
mod product;
