//! Tests of what only the interpreter does. The built-in suite checks its answers for each operation.

mod convergence;
mod indices;
mod named_barriers;
mod progress;
mod races;
mod reports;
mod views;

use super::Host;
use crate::device::{Device, DeviceError};
use crate::launch::{Allocation, Binding, Launch, Races};
use scopegen::ir::{Elem, KernelBuilder, Variable};
use scopegen_runtime::heap::{self, OwnedKernel};

/// A launch of a kernel whose one parameter is `out`, a buffer of `u32` that starts as zeros.
struct Trial {
    cpu: Host,
    blocks: u32,
    threads: u32,
    length: u32,
    races: Races,
}

/// One block, with an item of `out` for each thread.
fn threads(threads: u32) -> Trial {
    Trial { cpu: Host::cpu(32), blocks: 1, threads, length: threads, races: Races::Fault }
}

impl Trial {
    fn run(&self, body: impl Fn(&KernelBuilder<'_>, Variable)) -> Result<Vec<u32>, DeviceError> {
        let kernel = heap::build(|storage| {
            let s = KernelBuilder::new("trial", storage).block_size([self.threads, 1, 1]);
            body(&s, s.output("out", Elem::U32));
            s.finish()
        })?;
        let out = Allocation::zeroed("out", self.length as usize * 4);
        let mut launch = launch_on(&kernel, out, self.length);
        (launch.grid[0], launch.races) = (self.blocks, self.races.clone());
        self.cpu.load(&kernel.kernel())?.run(&mut launch)?;
        Ok(launch.allocations[0]
            .bytes()
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect())
    }

    #[track_caller]
    fn gives(&self, expected: impl Fn(u32) -> u32, body: impl Fn(&KernelBuilder<'_>, Variable)) {
        assert_eq!(self.run(body).unwrap(), (0..self.length).map(expected).collect::<Vec<_>>());
    }

    #[track_caller]
    fn reports(&self, expected: &str, body: impl Fn(&KernelBuilder<'_>, Variable)) {
        match self.run(body) {
            Err(DeviceError::Fault(report)) => assert!(report.contains(expected), "{report}"),
            other => panic!("expected a fault, but got {other:?}"),
        }
    }
}

/// One block, with every parameter bound to `length` items of the same allocation.
fn launch_on(kernel: &OwnedKernel, allocation: Allocation, length: u32) -> Launch {
    let binding = Binding::flat(0, length.into());
    let bindings = vec![binding; kernel.kernel().parameters().count()];
    Launch::new(&kernel.kernel(), [1; 3], vec![allocation], &bindings).unwrap()
}
