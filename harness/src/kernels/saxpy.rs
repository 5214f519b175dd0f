//! `out = a × x + y`.

use super::Bundled;
use super::sample::{Sample, noise};
use scopegen::Error;
use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, Kernel, KernelBuilder};

pub(super) static SAXPY: Bundled =
    Bundled { name: "saxpy", build, cuda: include_str!("cuda/saxpy.cu"), sample };

fn build(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("saxpy", storage);
    let (x, y, out) = (s.input("x", F32), s.input("y", F32), s.output("out", F32));
    let a = s.scalar("a", F32);
    s.store(out, AbsolutePos, s.fma(a, s.load(x, AbsolutePos), s.load(y, AbsolutePos)));
    s.finish()
}

fn sample() -> Sample {
    let (a, x, y) = (2.5, noise(1000, 1), noise(1000, 2));
    let expected = x.iter().zip(&y).map(|(x, y)| a * x + y).collect();
    Sample { grid: [4, 1, 1], inputs: vec![x, y], expected, scalars: vec![a] }
}
