//! How fast the library's kernels run, beside the device's own copy, cuBLAS, or their peers in CUDA C++.
//!
//! `scopegen bench` and the criterion benchmarks share [`WORKLOADS`]. A [`Meter`] checks and times each
//! into a [`Row`] of a [`Report`].

mod attention;
mod bodies;
mod counting;
mod edges;
mod inference;
mod job;
mod memory_bound;
mod meter;
mod products;
mod report;
mod scaled;
mod search;

pub use crate::bench::{Timing, Unit};
pub use job::Job;
pub use meter::Meter;
pub use report::{Report, Route, Row, Trial};

pub(crate) use edges::ragged_cases;

use crate::bench::Error;
use crate::device::{Device, Peer};
use crate::kernels::gemm::Hopper;
use crate::kernels::library::{
    histogram, n_body, quantised::Quantised, radix_sort, rows::Rope, scan::Scan,
};
use products::Variant;
use scopegen::ir::Elem;
use std::fmt;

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
    /// Likewise, in the form that suits the chip.
    Scan,
    /// Of square bf16 matrices with this side.
    Product(Variant, u32),
    /// The same with scales, of 8-bit factors of this type.
    Scaled(Elem, u32),
    /// A product of bf16 with this `m`, `n` and `k`, whose parameters a search picks.
    Shape([u32; 3]),
    /// Of bf16, with so many elements to a head and so many tokens.
    Attention { head: u32, is_causal: bool, tokens: u32 },
    /// With a peer in CUDA C++, which is for the large size.
    Peered {
        large: fn() -> Result<Job, Error>,
        small: fn() -> Result<Job, Error>,
        peer: fn() -> String,
    },
}

/// What a workload is measured against.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Limit {
    Vendor(Peer),
    /// This CUDA C++, with an entry point for each of the workload's kernels.
    Nvrtc(String),
    /// Its peers are in other libraries.
    None,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vendor(peer) => peer.fmt(f),
            Self::Nvrtc(_) => f.pad("NVRTC"),
            Self::None => f.pad("no peer"),
        }
    }
}

/// The numbers in a memory-bound kernel's input: 512 MiB, ten times a large L2 cache.
const NUMBERS: u32 = 1 << 27;

const ROPE: Rope = Rope { columns: 4096, head: 128, positions: 2048 };
const WEIGHTS: Quantised = Quantised { rows: 32768, columns: 16384, group: 128 };
const BODIES: u32 = 1 << 16;
const BINS: u32 = 1024;
const KEYS: u32 = 1 << 24;
/// The tokens of a batch for attention, and the elements of all of a token's heads.
const TOKENS: u32 = 16384;
const MODEL_WIDTH: u32 = 2048;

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

const fn shape(name: &'static str, size: [u32; 3]) -> Workload {
    Workload { name, kind: Kind::Shape(size) }
}

const fn attention(name: &'static str, head: u32, is_causal: bool, tokens: u32) -> Workload {
    Workload { name, kind: Kind::Attention { head, is_causal, tokens } }
}

/// Every workload.
pub const WORKLOADS: &[Workload] = &[
    memory_bound("copy", memory_bound::copy, 4096),
    memory_bound("gelu", memory_bound::gelu, 4096),
    memory_bound("sum", memory_bound::sum, 4096),
    memory_bound("softmax", memory_bound::softmax, 4096),
    memory_bound("layer_norm", memory_bound::layer_norm, 4096),
    memory_bound("transpose", memory_bound::transpose, 16384),
    Workload { name: "scan", kind: Kind::Scan },
    Workload {
        name: "rms_norm_rope",
        kind: Kind::Peered {
            large: || inference::rms_norm_rope(16384, ROPE),
            small: || inference::rms_norm_rope(3, Rope { columns: 256, positions: 2, ..ROPE }),
            peer: || ROPE.peer(),
        },
    },
    Workload {
        name: "q4_matvec",
        kind: Kind::Peered {
            large: || inference::q4_matvec(WEIGHTS),
            small: || inference::q4_matvec(Quantised { rows: 32, columns: 1024, ..WEIGHTS }),
            peer: || WEIGHTS.peer(),
        },
    },
    Workload {
        name: "n_body",
        kind: Kind::Peered {
            large: || bodies::n_body(BODIES),
            small: || bodies::n_body(64),
            peer: || n_body::peer(BODIES),
        },
    },
    Workload {
        name: "histogram",
        kind: Kind::Peered {
            large: || counting::histogram(&counting::samples(NUMBERS, BINS), BINS),
            small: || counting::histogram(&counting::samples(8192, BINS), BINS),
            peer: || histogram::peer(NUMBERS, BINS),
        },
    },
    Workload {
        name: "radix_sort",
        kind: Kind::Peered {
            large: || counting::radix_sort(counting::keys(KEYS, u32::MAX)),
            small: || counting::radix_sort(counting::keys(1000, u32::MAX)),
            peer: || radix_sort::peer(KEYS),
        },
    },
    Workload { name: "gemm_hopper_4096", kind: Kind::Shape([4096; 3]) },
    Workload { name: "gemm_hopper_8192", kind: Kind::Shape([8192; 3]) },
    product("gemm_portable_4096", Variant::Portable, 4096),
    product("gemm_portable_8192", Variant::Portable, 8192),
    product("gemm_one_stage_4096", Variant::OneStage, 4096),
    product("gemm_one_stage_8192", Variant::OneStage, 8192),
    Workload { name: "gemm_int8_4096", kind: Kind::Scaled(Elem::I8, 4096) },
    Workload { name: "gemm_fp8_4096", kind: Kind::Scaled(Elem::F8E4M3, 4096) },
    // Layers of Llama 3 8B, but for the vocabulary of Llama 2, the up projection of GPT-3 6.7B and the QKV of
    // GPT-2. Each name ends with its tokens. When decoding, the gate and the up projection are one product.
    shape("shape_qkv_16", [16, 6144, 4096]),
    shape("shape_gate_up_16", [16, 28672, 4096]),
    shape("shape_down_64", [64, 4096, 14336]),
    shape("shape_vocabulary_64", [64, 32000, 4096]),
    shape("shape_output_128", [128, 4096, 4096]),
    shape("shape_qkv_1024", [1024, 6144, 4096]),
    shape("shape_down_1024", [1024, 4096, 14336]),
    shape("shape_output_2048", [2048, 4096, 4096]),
    shape("shape_gpt3_up_2048", [2048, 16384, 4096]),
    shape("shape_gpt2_qkv_8192", [8192, 2304, 768]),
    shape("shape_up_8192", [8192, 14336, 4096]),
    shape("shape_down_8192", [8192, 4096, 14336]),
    attention("attention_64_4096", 64, false, 4096),
    attention("attention_128_4096", 128, false, 4096),
    attention("attention_128_16384", 128, false, 16384),
    attention("causal_64_4096", 64, true, 4096),
    attention("causal_128_4096", 128, true, 4096),
    attention("causal_128_16384", 128, true, 16384),
];

impl Workload {
    /// Why it cannot run on `device`, if it cannot.
    pub fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        match self.kind {
            Kind::MemoryBound(..) | Kind::Scan | Kind::Peered { .. } | Kind::Product(..) => None,
            Kind::Scaled(..) | Kind::Shape(_) | Kind::Attention { .. } => {
                products::lacks_hopper(device)
            }
        }
    }

    /// Builds its kernels and draws its data. A device that is not hardware gets a small size.
    pub fn prepare(&self, device: &dyn Device) -> Result<Job, Error> {
        match (self.kind, device.is_hardware()) {
            (Kind::Scan, is_hardware) => {
                let scan = device.target().map_or(Scan::PORTABLE, Scan::new);
                memory_bound::scan(
                    scan,
                    if is_hardware { [NUMBERS / 4096, 4096] } else { [3, 16384] },
                )
            }
            (Kind::MemoryBound(prepare, columns), true) => prepare([NUMBERS / columns, columns]),
            (Kind::MemoryBound(prepare, columns), false) => prepare([3, columns / 16]),
            (Kind::Product(variant, side), true) => variant.prepare(device, side),
            (Kind::Product(variant, side), false) => variant.prepare(device, side / 256),
            (Kind::Scaled(elem, side), true) => scaled::product(device, elem, side),
            (Kind::Scaled(elem, side), false) => scaled::product(device, elem, side / 256),
            (Kind::Shape(size), is_hardware) => {
                let size = if is_hardware { size } else { size.map(|it| 8 * it.div_ceil(4096)) };
                products::fastest_hopper(
                    device,
                    Hopper::new(Elem::BF16),
                    size,
                    &products::random_product(size),
                )
            }
            (Kind::Attention { head, is_causal, tokens }, is_hardware) => {
                let size = if is_hardware {
                    [TOKENS / tokens, MODEL_WIDTH / head, tokens]
                } else {
                    [1, 1, tokens / 256]
                };
                attention::forward(device, head, is_causal, size)
            }
            (Kind::Peered { large, .. }, true) => large(),
            (Kind::Peered { small, .. }, false) => small(),
        }
    }

    /// The same algorithm in CUDA C++, if that is what it is measured against on a GPU.
    pub fn peer_source(&self) -> Option<String> {
        if let Limit::Nvrtc(source) = self.limit() { Some(source) } else { None }
    }

    fn limit(&self) -> Limit {
        match self.kind {
            Kind::MemoryBound(..) | Kind::Scan => Limit::Vendor(Peer::Copy),
            Kind::Product(_, side) => Limit::Vendor(Peer::Blas { size: [side; 3] }),
            Kind::Shape(size) => Limit::Vendor(Peer::Blas { size }),
            Kind::Peered { peer, .. } => Limit::Nvrtc(peer()),
            Kind::Scaled(..) | Kind::Attention { .. } => Limit::None,
        }
    }
}
