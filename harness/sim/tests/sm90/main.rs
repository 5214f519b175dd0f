//! The sm_90 simulator and checker, on machine code that is written for them.
//!
//! That they take all of ptxas's code, and compute with it what they should, is the harness's to show.

mod assemble;
mod clusters;
mod cubin;
mod divergence;
mod hazards;
mod hopper;
mod loading;
mod mbarriers;
mod named_barriers;
mod partial_words;
mod products;
mod reallocation;
mod strictness;
mod tensors;
