//! A bias and an activation, fused.

use super::Bundled;
use super::sample::{Sample, noise};
use scopegen::Error;
use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, Kernel, KernelBuilder};
use std::f64::consts::FRAC_1_SQRT_2;

/// `out = gelu(x + bias)`, four elements to a thread, with `bias` repeated along `x`.
pub static GELU: Bundled =
    Bundled { name: "gelu", build, cuda: include_str!("cuda/gelu.cu"), sample };

fn build(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("gelu", storage);
    let (x, bias) = (s.input("x", F32.x4()), s.input("bias", F32.x4()));
    let out = s.output("out", F32.x4());
    s.early_return(out, AbsolutePos);
    let v = s.add(s.load(x, AbsolutePos), s.load(bias, s.rem(AbsolutePos, s.len(bias))));
    let probability = s.fma(0.5, s.erf(s.mul(v, FRAC_1_SQRT_2)), 0.5);
    s.store(out, AbsolutePos, s.mul(v, probability));
    s.finish()
}

fn sample() -> Sample {
    let (x, bias) = (noise(30 * 96, 1), noise(96, 2));
    let gelu = |v: f64| v * 0.5 * (1.0 + libm::erf(v * FRAC_1_SQRT_2));
    let expected = x.iter().zip(bias.iter().cycle()).map(|(x, bias)| gelu(x + bias)).collect();
    Sample { grid: [3, 1, 1], inputs: vec![x, bias], expected, scalars: vec![] }
}
