//! How fast the library's kernels run, beside the device's own copy and cuBLAS.
//!
//! `scopegen bench` and the criterion benchmarks share [`WORKLOADS`]. A [`Meter`] checks and times each
//! into a [`Row`] of a [`Report`].

mod job;
mod memory_bound;
mod meter;
mod products;
mod report;

pub use job::Job;
pub use meter::Meter;
pub use report::{Report, Route, Row, Timing, Unit};

pub(crate) use memory_bound::ragged_cases;
#[cfg(feature = "cuda")]
pub(crate) use meter::{LAUNCHES, ROUNDS, WARM_UP};

use crate::bench::Error;
use crate::device::Device;
use products::Variant;

/// A kernel at one size.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// What reports call it.
    pub name: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// On a matrix with rows of this length.
    MemoryBound(memory_bound::Prepare, u32),
    /// Of square bf16 matrices with this side.
    Product(Variant, u32),
}

/// The numbers in a memory-bound kernel's input: 512 MiB, ten times a large L2 cache.
const NUMBERS: u32 = 1 << 27;

const fn memory_bound(
    name: &'static str,
    prepare: memory_bound::Prepare,
    columns: u32,
) -> Workload {
    Workload { name, kind: Kind::MemoryBound(prepare, columns) }
}

const fn product(name: &'static str, variant: Variant, side: u32) -> Workload {
    Workload { name, kind: Kind::Product(variant, side) }
}

/// Every workload.
pub const WORKLOADS: &[Workload] = &[
    memory_bound("copy", memory_bound::copy, 4096),
    memory_bound("gelu", memory_bound::gelu, 4096),
    memory_bound("sum", memory_bound::sum, 4096),
    memory_bound("softmax", memory_bound::softmax, 4096),
    memory_bound("layer_norm", memory_bound::layer_norm, 4096),
    memory_bound("transpose", memory_bound::transpose, 16384),
    memory_bound("scan", memory_bound::scan, 4096),
    product("gemm_hopper_4096", Variant::Hopper, 4096),
    product("gemm_hopper_8192", Variant::Hopper, 8192),
    product("gemm_portable_4096", Variant::Portable, 4096),
    product("gemm_portable_8192", Variant::Portable, 8192),
    product("gemm_one_stage_4096", Variant::OneStage, 4096),
    product("gemm_one_stage_8192", Variant::OneStage, 8192),
];

impl Workload {
    /// Why it cannot run on `device`, if it cannot.
    pub fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        match self.kind {
            Kind::MemoryBound(..) => None,
            Kind::Product(variant, _) => variant.reason_to_skip(device),
        }
    }

    /// Builds its kernel and draws its data. A device that is not hardware gets a small size.
    pub fn prepare(&self, device: &dyn Device) -> Result<Job, Error> {
        match (self.kind, device.is_hardware()) {
            (Kind::MemoryBound(prepare, columns), true) => prepare([NUMBERS / columns, columns]),
            (Kind::MemoryBound(prepare, columns), false) => prepare([3, columns / 16]),
            (Kind::Product(variant, side), true) => variant.prepare(device, side),
            (Kind::Product(variant, side), false) => variant.prepare(device, side / 256),
        }
    }
}
