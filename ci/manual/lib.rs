//! The manual's pages that have Rust in them, as doctests. The `manual` tests of the command check the rest.

#![doc = include_str!("../../docs/amd-scheduling.md")]
#![doc = include_str!("../../docs/memory-model.md")]
#![doc = include_str!("../../docs/nvidia.md")]
#![doc = include_str!("../../docs/pipelines.md")]
#![doc = include_str!("../../docs/runtime.md")]
#![doc = include_str!("../../docs/source-lines.md")]
