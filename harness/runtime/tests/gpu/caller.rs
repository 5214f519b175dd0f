//! Another library in the process, which calls the vendor's driver itself.

use crate::{is_cuda, ordinal};
use libloading::Library;
use scopegen_runtime::Context;
use std::ffi::c_int;

pub(crate) struct Caller {
    library: Library,
    is_cuda: bool,
}

/// Calls CUDA's function or HIP's, which take the same arguments, and expects success.
macro_rules! call {
    (@type $argument:expr) => { _ };
    ($caller:ident, $cuda:literal | $hip:literal $(, $argument:expr)*) => {{
        let name = if $caller.is_cuda { $cuda } else { $hip };
        // SAFETY: the arguments have the types that the function takes, and its handles exist.
        let status = unsafe {
            let function = $caller.library.get::<unsafe extern "C" fn($(call!(@type $argument)),*) -> c_int>(name);
            function.expect(name)($($argument),*)
        };
        assert_eq!(status, 0, "{name} failed");
    }};
    ($caller:ident, $name:literal $(, $argument:expr)*) => { call!($caller, $name | $name $(, $argument)*) };
}

/// What a call writes to the place that it is given.
fn made<T: Default>(call: impl FnOnce(*mut T)) -> T {
    let mut place = T::default();
    call(&raw mut place);
    place
}

impl Caller {
    pub(crate) fn beside(context: &Context) -> Self {
        let is_cuda = is_cuda(context);
        let hip = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];
        let names = if is_cuda { &["libcuda.so.1"][..] } else { &hip };
        // SAFETY: the runtime has opened it already.
        let library = names.iter().find_map(|name| unsafe { Library::new(*name) }.ok());
        Self { library: library.expect("there is a driver"), is_cuda }
    }

    /// Works on the GPU of `context` from now on, as the vendor's own libraries would.
    pub(crate) fn select(&self, context: &Context) {
        let device = ordinal(context);
        if self.is_cuda {
            self.set_context(made(|it| call!(self, "cuDevicePrimaryCtxRetain", it, device)));
            // `context` keeps it alive.
            call!(self, "cuDevicePrimaryCtxRelease_v2", device);
        } else {
            call!(self, "hipSetDevice", device);
        }
    }

    pub(crate) fn device(&self) -> c_int {
        made(|it| call!(self, "cuCtxGetDevice" | "hipGetDevice", it))
    }

    /// It becomes current.
    pub(crate) fn create_context(&self, device: c_int) -> usize {
        made(|it| call!(self, "cuCtxCreate_v2", it, 0_u32, device))
    }

    pub(crate) fn destroy_context(&self, context: usize) {
        call!(self, "cuCtxDestroy_v2", context);
    }

    pub(crate) fn context(&self) -> usize {
        made(|it| call!(self, "cuCtxGetCurrent", it))
    }

    pub(crate) fn set_context(&self, context: usize) {
        call!(self, "cuCtxSetCurrent", context);
    }

    /// It does not wait for the default stream.
    pub(crate) fn create_stream(&self) -> usize {
        made(|it| call!(self, "cuStreamCreate" | "hipStreamCreateWithFlags", it, 1_u32))
    }

    pub(crate) fn destroy_stream(&self, stream: usize) {
        call!(self, "cuStreamDestroy_v2" | "hipStreamDestroy", stream);
    }

    /// Room for eight words, which the stream clears.
    pub(crate) fn allocate(&self, stream: usize) -> u64 {
        let address = made(|it| call!(self, "cuMemAlloc_v2" | "hipMalloc", it, 32_usize));
        call!(self, "cuMemsetD8Async" | "hipMemsetD8Async", address, 0_u8, 32_usize, stream);
        address
    }

    pub(crate) fn read_and_free(&self, address: u64, stream: usize) -> [u32; 8] {
        let words = made(|it| {
            call!(
                self,
                "cuMemcpyDtoHAsync_v2" | "hipMemcpyDtoHAsync",
                it,
                address,
                32_usize,
                stream
            );
            call!(self, "cuStreamSynchronize" | "hipStreamSynchronize", stream);
        });
        call!(self, "cuMemFree_v2" | "hipFree", address);
        words
    }

    /// Captures what `work` queues, in the strictest mode, and runs that so many times.
    pub(crate) fn replay<T>(&self, stream: usize, times: u32, work: impl FnOnce() -> T) -> T {
        call!(self, "cuStreamBeginCapture_v2" | "hipStreamBeginCapture", stream, 0_u32);
        let result = work();
        let graph: usize =
            made(|it| call!(self, "cuStreamEndCapture" | "hipStreamEndCapture", stream, it));
        let ready: usize = made(|it| {
            call!(
                self,
                "cuGraphInstantiateWithFlags" | "hipGraphInstantiateWithFlags",
                it,
                graph,
                0_u64
            );
        });
        (0..times).for_each(|_| call!(self, "cuGraphLaunch" | "hipGraphLaunch", ready, stream));
        call!(self, "cuStreamSynchronize" | "hipStreamSynchronize", stream);
        call!(self, "cuGraphExecDestroy" | "hipGraphExecDestroy", ready);
        call!(self, "cuGraphDestroy" | "hipGraphDestroy", graph);
        result
    }
}
