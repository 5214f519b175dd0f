//! A kernel that keeps every multiprocessor busy while another is tested.
//!
//! A small launch has the chip to itself, which shows a stall count that is too short. A missing wait
//! for a scoreboard shows when memory's queues are full, and other warps compete for each unit.

use super::{Cuda, Function, driver};
use crate::device::DeviceError;
use crate::heap::{self, Compiler, OwnedKernel};
use crate::route::Via;
use cust::sys::{CUdeviceptr, CUstream};
use std::ffi::c_void;
use std::ptr;
use std::sync::LazyLock;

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
const CELLS: u32 = 1 << 20;
/// Half the threads that one holds, so that the kernel under test finds room beside them.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;
/// The default stream does not wait for one with this flag.
const NON_BLOCKING: u32 = 1;

static KERNEL: LazyLock<OwnedKernel> = LazyLock::new(|| {
    heap::own(&crate::sg::read(TEXT).expect("the crowd is well formed").kernel.kernel())
});

/// The crowd, loaded, with its memory and a stream of its own.
#[derive(Debug)]
pub(super) struct Crowd<'a> {
    device: &'a Cuda,
    function: Function<'a>,
    cells: CUdeviceptr,
    stream: CUstream,
}

impl<'a> Crowd<'a> {
    pub(super) fn load(device: &'a Cuda) -> Result<Self, DeviceError> {
        // Compiling it for each kernel would take the driver longer than the test.
        let cubins = super::routes::to(device.target, Via::Cubin);
        let via = cubins.first().copied().unwrap_or(Via::Ptx);
        let function = device.load_checked(&mut Compiler::default(), &KERNEL.kernel(), &[via])?;
        let mut crowd = Self { device, function, cells: 0, stream: ptr::null_mut() };
        // SAFETY: the context is current, and both places are writable.
        unsafe {
            driver::allocate(&mut crowd.cells, 4 * CELLS as usize)?;
            driver::create_stream(&mut crowd.stream, NON_BLOCKING)?;
        }
        Ok(crowd)
    }

    /// Starts it. It ends by itself, and the caller waits for that with its own kernel's end.
    pub(super) fn start(&self) -> Result<(), DeviceError> {
        let (mut cells, mut length) = (self.cells, CELLS);
        let mut arguments: [*mut c_void; 2] = [(&raw mut cells).cast(), (&raw mut length).cast()];
        let blocks = BLOCKS_PER_MULTIPROCESSOR * self.device.limits.multiprocessors;
        // SAFETY: those are the kernel's arguments, and its accesses are checked against that length.
        unsafe { self.function.start([blocks, 1, 1], &mut arguments, self.stream) }
    }
}

impl Drop for Crowd<'_> {
    fn drop(&mut self) {
        if self.device.enter().is_ok() {
            // SAFETY: each was made in this context or is null, and freeing waits for the kernel.
            unsafe {
                let _ = driver::free(self.cells);
                let _ = (!self.stream.is_null()).then(|| driver::destroy_stream(self.stream));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device;
    use crate::launch::{Allocation, Binding, Launch};

    #[test]
    fn it_runs_on_the_simulator_with_the_arguments_that_it_is_given() {
        let (kernel, cells) = (KERNEL.kernel(), Allocation::zeroed("cells", 4 * CELLS as usize));
        assert_eq!(Vec::from_iter(kernel.arguments().map(|it| it.size)), [8, 4]);
        let mut launch =
            Launch::new(&kernel, [2, 1, 1], vec![cells], &[Binding::flat(0, CELLS.into())])
                .unwrap();
        device::open("sim:sm_90").unwrap().load(&kernel).unwrap().run(&mut launch).unwrap();
    }
}
