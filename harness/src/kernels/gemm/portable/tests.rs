//! The whole kernel at its usual tile sizes. The built-in suite goes through trips and stages.

use super::{Error, Portable};
use crate::device::Host;
use crate::kernels::sample::Sample;
use scopegen::Target;
use scopegen::ir::Elem::{BF16, F16, F32};
use scopegen_runtime::heap::{self, Compiler, OwnedKernel};

fn usual(chip: &str) -> Portable {
    Portable::new(chip.parse().unwrap(), BF16, 4096, 4096)
}

impl Portable {
    fn kernel(&self) -> Result<OwnedKernel, Error> {
        self.build(&mut vec![0; 4 << 20]).map(|kernel| heap::own(&kernel))
    }
}

fn check(gemm: Portable, [m, n, k]: [u32; 3]) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut matrix =
        |rows| -> Vec<f64> { (0..rows * k).map(|_| random.i8(-2..=2).into()).collect() };
    let (a, b) = (matrix(m), matrix(n));
    let rows = |matrix| <[f64]>::chunks(matrix, k as usize);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b);
    let expected = rows(&a).flat_map(|a| rows(&b).map(move |b| dot(a, b))).collect();
    let (grid, scalars) = ([gemm.blocks(m, n), 1, 1], [m, n, k].map(f64::from).into());
    let sample = Sample { grid, inputs: vec![a, b], expected, scalars };
    let outcome = sample.into_case(gemm.kernel().unwrap()).run(&Host::cpu(gemm.target.warp_size()));
    outcome.unwrap_or_else(|failure| panic!("{gemm:?}: {failure}"));
}

#[test]
fn the_usual_choices_multiply() {
    ["sm_75", "sm_86", "sm_90", "gfx942"]
        .into_iter()
        .for_each(|it| check(usual(it), [130, 264, 72]));
}

#[test]
fn every_depth_multiplies() {
    for (chip, depth) in
        ["sm_90", "gfx942"].into_iter().flat_map(|it| [16, 64, 128].map(|d| (it, d)))
    {
        let warps = if depth == 16 { [1, 1] } else { [2, 2] };
        check(Portable { tile: [64, 64], warps, depth, stages: 1, ..usual(chip) }, [33, 40, 136]);
    }
}

#[test]
fn blocks_cover_more_than_one_group_of_tiles() {
    check(Portable { tile: [32, 32], warps: [1, 1], depth: 16, ..usual("sm_90") }, [600, 72, 8]);
}

#[test]
fn the_usual_choices_compile_for_every_chip() {
    for &target in Target::ALL.iter().filter(|it| it.has_format(scopegen::Format::Native)) {
        for k in [4096, 4095] {
            let kernel = Portable::new(target, F16, 4096, k).kernel().unwrap();
            let code = Compiler::default().compile(&kernel.kernel(), target);
            assert!(code.is_ok(), "{target}: {code:?}");
        }
    }
}

#[test]
fn bad_choices_are_refused() {
    let good = usual("sm_90");
    let cases = [
        (Portable { elem: F32, ..good }, "f16 or bf16"),
        (Portable { depth: 0, ..good }, "the depth"),
        (Portable { warps: [0, 1], ..good }, "a block has"),
        (Portable { warps: [u32::MAX; 2], ..good }, "a block has"),
        (Portable { tile: [0, 256], ..good }, "a warp's share"),
        (Portable { tile: [64, 256], depth: 16, ..good }, "divides each side"),
        (Portable { stages: 9, ..good }, "1 to 8 stages"),
        (Portable { stages: 8, ..good }, "bytes of shared memory"),
    ];
    for (gemm, expected) in cases {
        let error = gemm.kernel().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
