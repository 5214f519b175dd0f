//! The least memory that a kernel compiles in.

use scopegen::ir::Kernel;
use scopegen::{Error, Format, Target};
use serde::Serialize;

/// The bytes of each of the caller's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Memory {
    /// The finished IR.
    pub ir: usize,
    /// The smallest workspace that is enough.
    pub workspace: usize,
    /// The smallest output buffer that is enough.
    pub output: usize,
}

impl Memory {
    /// Finds the sizes by trying them.
    pub fn of(kernel: &Kernel<'_>, target: Target, format: Format) -> Result<Self, Error> {
        let kernels = [*kernel];
        let bound = scopegen::size_bound_as(&kernels, target, format);
        let (mut workspace, mut output) = (vec![0; bound.workspace], vec![0; bound.output]);
        let mut compile = |workspace_size: usize, output_size: usize| {
            let (workspace, output) =
                (&mut workspace[..workspace_size], &mut output[..output_size]);
            scopegen::compile_as(&kernels, target, format, workspace, output).map(drop)
        };
        compile(bound.workspace, bound.output)?;
        let workspace = smallest(bound.workspace, |size| compile(size, bound.output).is_ok());
        let output = smallest(bound.output, |size| compile(workspace, size).is_ok());
        Ok(Self { ir: kernel.body().storage_size(), workspace, output })
    }

    /// All three together.
    pub const fn total(self) -> usize {
        self.ir + self.workspace + self.output
    }
}

/// Bisects, given a size that is `enough`.
fn smallest(mut enough: usize, mut is_enough: impl FnMut(usize) -> bool) -> usize {
    let mut lowest = 0;
    while lowest < enough {
        let middle = lowest.midpoint(enough);
        if is_enough(middle) { enough = middle } else { lowest = middle + 1 }
    }
    enough
}

#[cfg(test)]
mod tests {
    #[test]
    fn bisection_finds_the_edge() {
        for edge in 0..=20 {
            assert_eq!(super::smallest(20, |size| size >= edge), edge);
        }
    }
}
