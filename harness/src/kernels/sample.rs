//! Launches of the bundled kernels.

use crate::case::{Buffer, Case, Contents, Expected, Tolerance};
use crate::launch::Binding;
use scopegen::ir::{Constant, Elem};
use scopegen_runtime::heap::OwnedKernel;

/// Values for a kernel's parameters, each kind in the kernel's order.
pub(super) struct Sample {
    pub(super) grid: [u32; 3],
    pub(super) inputs: Vec<Vec<f64>>,
    /// What the kernel's one output must end as.
    pub(super) expected: Vec<f64>,
    pub(super) scalars: Vec<f64>,
}

/// Irregular numbers between −4 and 4 that every float type holds exactly.
pub(super) fn noise(count: usize, seed: usize) -> Vec<f64> {
    (0..count).map(|i| ((i * i + 37 * i + 11 * seed) % 127) as f64 / 16.0 - 63.0 / 16.0).collect()
}

impl Sample {
    pub(super) fn into_case(self, kernel: OwnedKernel) -> Case {
        let mut parameters = kernel.kernel().parameters();
        let (mut buffers, mut bindings) = (Vec::new(), Vec::new());
        for (values, buffer) in self.inputs.iter().chain([&self.expected]).zip(&mut parameters) {
            let (allocation, elem) = (buffers.len(), buffer.item.elem());
            let contents = contents(elem, values);
            let (before, after) = if allocation < self.inputs.len() {
                (contents, Expected::Unchanged)
            } else {
                let poison = Contents::poison(contents.size());
                (poison, Expected::Values(contents, Tolerance::within(2e-6)))
            };
            buffers.push(Buffer { name: buffer.name.into(), elem, before, after });
            let length = values.len() as u64 / u64::from(buffer.item.width());
            bindings.push(Binding::flat(allocation, length));
        }
        bindings.extend(parameters.zip(self.scalars).map(|(scalar, value)| {
            Binding::Scalar(Constant::converted(scalar.item.elem(), value))
        }));
        Case::new(kernel, self.grid, buffers, &bindings).expect("a sample fits its kernel")
    }
}

fn contents(elem: Elem, values: &[f64]) -> Contents {
    values.iter().map(|value| Constant::converted(elem, *value)).collect()
}
