//! The most bytes and operations that a GPU does in a second, measured in the same run as the kernels.

use crate::bench::{Error, LAUNCHES, Timing, Unit, WARM_UP};
use crate::device::gpu::{Ballast, Gpu};
use crate::device::{Device, Peer};
use crate::launch::{Allocation, Launch, Races};
use crate::sg;
use scopegen::ir::{Elem, Kernel, Op};
use serde::Serialize;
use std::time::Duration;

/// A rate that a kernel's is held against.
#[derive(Clone, Debug, Serialize)]
pub struct Limit {
    /// What reached it.
    pub name: String,
    /// In GB/s or TFLOP/s.
    pub rate: f64,
}

impl Limit {
    /// The first of the `times` warm the GPU up.
    fn new(name: impl Into<String>, mut times: Vec<Duration>, work: u64, unit: Unit) -> Self {
        Self {
            name: name.into(),
            rate: Timing::of(times.split_off(WARM_UP as usize), work, unit).rate,
        }
    }

    pub(super) fn of_memory(gpu: &Gpu, ballast: &mut Ballast) -> Result<Self, Error> {
        let times = ballast.copy_times(gpu, WARM_UP + LAUNCHES)?;
        Ok(Self::new(
            Peer::Copy.to_string(),
            times,
            ballast.size() as u64,
            Unit::GigabytesPerSecond,
        ))
    }
}

/// The units that do a kernel's arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Arithmetic {
    Fused(Elem),
    Matrices,
    GroupProducts,
}

impl Arithmetic {
    /// Any tensor cores that it uses, or else the type of most of its multiplications of floats.
    pub(super) fn of(kernel: &Kernel<'_>) -> Self {
        let (body, operations) = (kernel.body(), kernel.body().operations());
        if operations.clone().any(|it| it.op() == Op::GroupMma) {
            return Self::GroupProducts;
        }
        if operations.clone().any(|it| matches!(it.op(), Op::MatrixMulAdd | Op::Mma)) {
            return Self::Matrices;
        }
        let products = operations.filter(|it| matches!(it.op(), Op::Mul | Op::Fma | Op::Dot));
        let types = products.filter_map(|it| Some(body.item(it.result()?)?.elem()));
        let floats = [Elem::BF16, Elem::F16, Elem::F64, Elem::F32].into_iter();
        Self::Fused(
            floats
                .max_by_key(|float| types.clone().filter(|it| it == float).count())
                .unwrap_or(Elem::F32),
        )
    }

    /// `None` if that takes cuBLAS, and there is none.
    pub(super) fn limit(self, device: &dyn Device) -> Result<Option<Limit>, Error> {
        // A test double runs on a simulator.
        let (blocks, trips) = if device.is_hardware() {
            (8 * device.context().multiprocessors(), 512)
        } else {
            (1, 2)
        };
        let size = format!(
            "scopegen 2\nconst BLOCKS = {blocks}\nconst TRIPS = {trips}\nconst LANES = {}\n",
            device.warp_size()
        );
        let (name, text) = match self {
            Self::Fused(elem) => (format!("{elem} fma"), FUSED.replace("TYPE", elem.name())),
            Self::Matrices => ("matrix products".into(), MATRICES.into()),
            Self::GroupProducts => return blas(device),
        };
        let sg::Variants { mut all, .. } =
            sg::variants(&(size + &text), &[], &sg::Files::default(), &|_| true)?.remove(0);
        let (case, work) = all.remove(0).read?;
        let mut launch = case.launch();
        let times = device.load(&case.kernel.kernel())?.repeat(&mut launch, WARM_UP + LAUNCHES)?;
        case.check(&launch)
            .map_err(|failure| format!("in measuring the limit of {name}, {failure}"))?;
        Ok(work.flops.map(|flops| Limit::new(name, times, flops, Unit::TeraflopsPerSecond)))
    }
}

/// Eight chains of fused multiply-adds in each thread, all of which stay at 1. Each reads one register, since
/// two in the same bank would take a third of the speed.
const FUSED: &str = "
kernel fused(input x: TYPEx8, output y: TYPEx8, scalar zero: TYPE) block 256 {
    let chains = x[@thread_pos]
    for trip in 0..TRIPS {
        unroll for step in 0..32 {
            chains = fma(chains, chains, zero)
        }
    }
    y[@absolute_pos] = chains
}
launch peak {
    grid BLOCKS
    x = [1 * 256 * 8]
    zero = 0
    expect y = [1 * BLOCKS * 256 * 8]
    flops 2 * BLOCKS * 256 * 8 * TRIPS * 32
}";

/// Four sums of products in each warp.
const MATRICES: &str = "
kernel products(input x: f16, output y: f32) block 256 {
    let a: f16 = matrix.a.row_major 16, 16, 16
    let b: f16 = matrix.b.col_major 16, 16, 16
    a = matrix_load x, 16
    b = matrix_load x, 16
    let c0: f32 = matrix.accumulator.row_major 16, 16, 16
    let c1: f32 = matrix.accumulator.row_major 16, 16, 16
    let c2: f32 = matrix.accumulator.row_major 16, 16, 16
    let c3: f32 = matrix.accumulator.row_major 16, 16, 16
    c1 = matrix_fill 1
    c2 = matrix_fill 2
    c3 = matrix_fill 3
    for trip in 0..TRIPS {
        unroll for step in 0..2 {
            c0 = matrix_mul_add(a, b, c0)
            c1 = matrix_mul_add(a, b, c1)
            c2 = matrix_mul_add(a, b, c2)
            c3 = matrix_mul_add(a, b, c3)
        }
    }
    let total: f32 = 0
    for i in 0..matrix_len(c0) {
        total += c0[i] + c1[i] + c2[i] + c3[i]
    }
    y[@absolute_pos] = total / f32(matrix_len(c0))
}
launch peak {
    grid BLOCKS
    x = [1 * 256]
    expect y = [(4 * TRIPS * 2 * 16 + 6) * BLOCKS * 256]
    flops 2 * 16 * 16 * 16 * BLOCKS * (256 / LANES) * TRIPS * 2 * 4
}";

fn blas(device: &dyn Device) -> Result<Option<Limit>, Error> {
    const SIDE: u32 = 4096;
    let peer = Peer::Blas { size: [SIDE; 3] };
    let Ok(program) = device.peer(peer) else { return Ok(None) };
    // Zeros would draw less power than real numbers, and so run faster.
    let number = |_| half::bf16::from_f32(fastrand::f32() - 0.5).to_le_bytes();
    let square = Allocation::new("square", &Vec::from_iter((0..SIDE * SIDE).flat_map(number)));
    let mut launch = Launch {
        grid: [1; 3],
        allocations: vec![square; 3],
        arguments: Vec::new(),
        races: Races::Fault,
    };
    let times = program.repeat(&mut launch, WARM_UP + LAUNCHES)?;
    Ok(Some(Limit::new(
        peer.to_string(),
        times,
        2 * u64::from(SIDE).pow(3),
        Unit::TeraflopsPerSecond,
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device;

    #[test]
    fn each_kernel_that_measures_a_limit_is_right_on_both_vendors() {
        let floats = [Elem::F16, Elem::BF16, Elem::F32, Elem::F64].map(Arithmetic::Fused);
        for name in ["cpu", "sim:sm_90", "sim:gfx942"] {
            for arithmetic in floats.into_iter().chain([Arithmetic::Matrices]) {
                let limit = arithmetic.limit(&*device::open(name).unwrap());
                assert!(limit.unwrap().unwrap().rate > 0.0, "{arithmetic:?} on {name}");
            }
        }
    }

    #[test]
    fn a_kernel_is_held_against_the_units_that_it_uses() {
        let of = |text: &str| {
            let text =
                format!("scopegen 2\nconst BLOCKS = 1\nconst TRIPS = 1\nconst LANES = 32\n{text}");
            Arithmetic::of(&sg::read(&text).unwrap().kernel.kernel())
        };
        assert_eq!(of(MATRICES), Arithmetic::Matrices);
        assert_eq!(of(&FUSED.replace("TYPE", "f64")), Arithmetic::Fused(Elem::F64));
        assert_eq!(of("kernel idle() {}"), Arithmetic::Fused(Elem::F32));
    }
}
