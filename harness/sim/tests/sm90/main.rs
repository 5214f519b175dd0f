//! The sm_90 simulator and checker, on machine code that is written for them.
//!
//! That they take all of ptxas's code, and compute with it what they should, is the harness's to show.

mod assemble;
mod cubin;
mod divergence;
mod hazards;
mod loading;
mod named_barriers;
mod partial_words;
mod strictness;
