//! Takes the place of the crate with which cust's build scripts look for a CUDA toolkit, and stop if
//! there is none. `scopegen-runtime` opens the driver's library when it is first asked for a GPU.

/// Links nothing.
pub fn include_cuda() {}
