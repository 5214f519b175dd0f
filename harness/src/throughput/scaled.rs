//! Random data for the products of 8-bit factors with scales.

use super::job::{self, Job, input};
use super::products::{fastest_hopper, normal, sampled_matrix};
use crate::bench::Error;
use crate::device::Device;
use crate::kernels::gemm::Hopper;
use scopegen::ir::{Constant, Elem, Literal};

pub(super) fn product(device: &dyn Device, elem: Elem, side: u32) -> Result<Job, Error> {
    // Integers are quantised so that they fill their range. The scales undo that, within a factor of two.
    let gain = if elem.is_integer() { 31.0 } else { 1.0 };
    let [a, b] = [0, 1].map(|seed| {
        job::random(seed, side * side, |it| {
            Constant::converted(elem, normal(it) * gain).bits() as u8
        })
    });
    let [a_scales, b_scales] =
        [2, 3].map(|seed| job::random(seed, side, |it| (1.0 + it.f32()) / 2.0 / gain));
    let values: [f64; 256] =
        std::array::from_fn(|bits| match Constant::from_bits(elem, bits as u64).to_literal() {
            Literal::Float(value) => value,
            _ => (bits as i8).into(),
        });
    // Integers sum exactly, and only their scaling rounds. Each term of fp8 may be cut to 14 bits of the running
    // sum, which stays within four deviations, and those errors add up as a random walk does.
    let walk = f64::from(side).sqrt();
    let greatest_sum = 4.0 * 1.33 * walk;
    let slack = if elem.is_integer() { greatest_sum * 2e-7 } else { greatest_sum / 8192.0 * walk };
    let length = side as usize;
    let c = sampled_matrix([length; 2], slack, |row, column| {
        let pairs = a[row * length..][..length].iter().zip(&b[column * length..]);
        let sum: f64 = pairs.map(|(a, b)| values[usize::from(*a)] * values[usize::from(*b)]).sum();
        sum * f64::from(a_scales[row]) * f64::from(b_scales[column])
    });
    let data = [input(&a), input(&b), input(&a_scales), input(&b_scales), c];
    fastest_hopper(device, Hopper::new(elem), [side; 3], &data)
}
