//! The vendor's own code, to measure ours against: the driver's copy, and cuBLAS if it is installed.

use super::{Gpu, Kept, Resident};
use crate::device::{DeviceError, Peer, Program};
use crate::launch::{BadLaunch, Launch};
use libloading::Library;
use scopegen_runtime::raw;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr;
use std::time::Duration;

const CUBLAS_NAMES: [&str; 4] =
    ["libcublas.so", "libcublas.so.13", "libcublas.so.12", "libcublas.so.11"];

pub(super) fn open(gpu: &Gpu, peer: Peer) -> Result<Box<dyn Program + '_>, String> {
    let blas = match peer {
        Peer::Copy => None,
        Peer::Blas { size } => Some(
            raw::entered(&gpu.context, || Blas::start(size))
                .map_err(|error| error.to_string())??,
        ),
    };
    Ok(Box::new(VendorCode { gpu, blas }))
}

struct VendorCode<'a> {
    gpu: &'a Gpu,
    /// Without it, the work is a copy.
    blas: Option<Blas>,
}

impl Program for VendorCode<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        self.repeat(launch, 1).map(drop)
    }

    fn repeat(&self, launch: &mut Launch, count: u32) -> Result<Vec<Duration>, DeviceError> {
        let mut kept = Kept::default();
        let times = self.repeat_kept(launch, &mut kept, count)?;
        kept.fetch(launch).map(|()| times)
    }

    fn repeat_kept(
        &self,
        launch: &mut Launch,
        kept: &mut Kept,
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        let sizes: Vec<_> = launch.allocations.iter().map(|it| it.bytes().len()).collect();
        let needed = match self.blas.as_ref().map(|blas| blas.size.map(|it| it as usize)) {
            Some([m, n, k]) => vec![2 * m * k, 2 * n * k, 2 * m * n],
            None => vec![sizes.first().copied().unwrap_or(0); 2],
        };
        if sizes != needed {
            return Err(BadLaunch(format!("it takes buffers of {needed:?} bytes")).into());
        }
        Resident::keeping(self.gpu, (launch, kept), |memory| {
            let at = |allocation| memory.address(allocation);
            // SAFETY: the buffers have the sizes that were just checked, and outlive the wait.
            let enqueue = || unsafe {
                match &self.blas {
                    Some(blas) => {
                        raw::entered(&self.gpu.context, || blas.multiply([at(0), at(1), at(2)]))?
                    }
                    None => raw::copy(&self.gpu.stream, at(1), at(0), sizes[0]),
                }
            };
            self.gpu.time_each(count, enqueue)
        })
    }
}

/// Otherwise cuBLAS may round partial sums to bf16 when it splits `k`, which is not the same work.
const NO_REDUCED_PRECISION_REDUCTION: c_int = 16;

type Handle = *mut c_void;
#[rustfmt::skip]
type GemmEx = unsafe extern "C" fn(
    handle: Handle, transpose_a: c_int, transpose_b: c_int, m: c_int, n: c_int, k: c_int,
    alpha: *const f32,
    a: u64, a_type: c_int, a_stride: c_int,
    b: u64, b_type: c_int, b_stride: c_int,
    beta: *const f32,
    c: u64, c_type: c_int, c_stride: c_int,
    compute_type: c_int, algorithm: c_int,
) -> c_int;

struct Blas {
    size: [c_int; 3],
    handle: Handle,
    multiply: GemmEx,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
}

impl Blas {
    /// The context must be current.
    fn start(size: [u32; 3]) -> Result<Self, String> {
        let places = ["", "/usr/local/cuda/lib64"].map(Path::new);
        let mut paths =
            places.into_iter().flat_map(|folder| CUBLAS_NAMES.map(|it| folder.join(it)));
        // SAFETY: it is NVIDIA's library, whose initialisers ask nothing of us.
        let library = paths.find_map(|path| unsafe { Library::new(path.as_os_str()) }.ok());
        let library =
            library.ok_or("libcublas is not on the loader's path or in /usr/local/cuda")?;
        // It is never unloaded, since it leaves work for the process's exit.
        let library: &Library = Box::leak(Box::new(library));
        let missing = |error: libloading::Error| format!("cuBLAS: {error}");
        let [Ok(m), Ok(n), Ok(k)] = size.map(c_int::try_from) else {
            return Err("the matrices are too large".into());
        };
        let mut handle = ptr::null_mut();
        // SAFETY: these are the functions' signatures, and `handle` is writable.
        unsafe {
            let create =
                library.get::<unsafe extern "C" fn(*mut Handle) -> c_int>("cublasCreate_v2");
            let multiply = *library.get("cublasGemmEx").map_err(missing)?;
            let destroy = *library.get("cublasDestroy_v2").map_err(missing)?;
            let set_mode =
                library.get::<unsafe extern "C" fn(Handle, c_int) -> c_int>("cublasSetMathMode");
            let blas = match create.map_err(missing)?(&mut handle) {
                0 => Self { size: [m, n, k], handle, multiply, destroy },
                status => return Err(format!("cublasCreate gave status {status}")),
            };
            match set_mode.map_err(missing)?(handle, NO_REDUCED_PRECISION_REDUCTION) {
                0 => Ok(blas),
                status => Err(format!("cublasSetMathMode gave status {status}")),
            }
        }
    }

    /// Queues `c = a × bᵀ`. cuBLAS is column-major, so it is asked for `cᵀ = b × aᵀ`.
    ///
    /// # Safety
    ///
    /// Each address is that of a dense matrix of bf16 with its part of this size.
    unsafe fn multiply(&self, [a, b, c]: [u64; 3]) -> Result<(), DeviceError> {
        const BF16: c_int = 14;
        const SUM_IN_F32: c_int = 68;
        const DEFAULT_ALGORITHM: c_int = -1;
        let Self { size: [m, n, k], handle, multiply, .. } = *self;
        // SAFETY: the handle is live, and the caller vouches for the addresses.
        #[rustfmt::skip]
        let status = unsafe {
            multiply(
                handle, 1, 0, n, m, k,
                &1.0, b, BF16, k, a, BF16, k,
                &0.0, c, BF16, n,
                SUM_IN_F32, DEFAULT_ALGORITHM,
            )
        };
        match status {
            0 => Ok(()),
            _ => Err(DeviceError::Driver(format!("cublasGemmEx gave status {status}"))),
        }
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        // SAFETY: it was created once.
        unsafe { (self.destroy)(self.handle) };
    }
}
