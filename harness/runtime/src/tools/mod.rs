//! The outside tools that some routes go through, if they are installed.

mod llvm;
mod ptxas;

pub use llvm::{FileType, Llvm, Module};
pub use ptxas::Ptxas;
