//! A kernel that keeps every multiprocessor busy while another is tested.
//!
//! A small launch has the chip to itself, which shows a stall count that is too short. A missing wait
//! for a scoreboard shows when memory's queues are full, and other warps compete for each unit.

use crate::device::DeviceError;

use scopegen_runtime::{Buffer, Context, Module, Stream, parse, raw};
use std::sync::Mutex;

/// Its loads and stores scatter over more than a first-level cache holds. Their values do not matter.
const TEXT: &str = "scopegen 1
kernel crowd(output cells: u32) block 256 {
    let at = mul @absolute_pos, 2654435761
    for trip in 0..32 {
        let index = shr at, 12
        let seen = load.relaxed.gpu cells, index
        let slow = div seen, at
        let passed = shuffle slow, trip
        store.relaxed.gpu cells, index, passed
        at = fma at, 1664525, 1013904223
    }
}";
const CELLS: usize = 1 << 20;
/// Half the threads that one holds, so that the kernel under test finds room beside them.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;

/// The crowd, loaded, with its memory and a stream of its own.
#[derive(Debug)]
pub(super) struct Crowd {
    module: Module,
    cells: Mutex<Buffer<u32>>,
    stream: Stream,
}

impl Crowd {
    pub(super) fn load(context: &Context) -> Result<Self, DeviceError> {
        let module = raw::load(context, &parse(TEXT)?.kernel(), None, true)?;
        Ok(Self { module, cells: context.zeros(CELLS)?.into(), stream: context.new_stream()? })
    }

    /// Starts it. It ends by itself, and the caller waits for that with its own kernel's end.
    pub(super) fn start(&self) -> Result<(), DeviceError> {
        let blocks = BLOCKS_PER_MULTIPROCESSOR * self.module.context().multiprocessors();
        self.stream.launch(&self.module, blocks, (&mut *self.cells.lock().unwrap(),))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs_to_its_end_on_the_simulator() {
        let crowd = Crowd::load(&Context::open("sim:sm_90").unwrap()).unwrap();
        crowd
            .cells
            .lock()
            .map(|mut it| crowd.stream.write(&mut it, &vec![7; CELLS]))
            .unwrap()
            .unwrap();
        crowd.start().unwrap();
        assert!(crowd.cells.lock().unwrap().to_vec().unwrap().iter().any(|it| *it != 7));
    }
}
