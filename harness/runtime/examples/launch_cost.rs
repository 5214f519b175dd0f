//! Times a checked launch beside the bare call of NVIDIA's driver that it ends in.
//!
//! ```sh
//! cargo run --release -p scopegen-runtime --features cuda --example launch_cost
//! ```

use scopegen_runtime::{Context, parse, raw};
use std::error::Error;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::{Duration, Instant};

const SAXPY: &str = "scopegen 1
kernel saxpy(input x: f32, output y: f32, scalar a: f32) block 256 {
    let p = load x, @absolute_pos
    let q = load y, @absolute_pos
    let r = fma a, p, q
    store y, @absolute_pos, r
}";

/// Few enough that the driver's queue never fills, which would time the GPU.
const BATCH: u32 = 200;
const ROUNDS: u32 = 301;
const LENGTH: u32 = 256;

#[rustfmt::skip]
type LaunchKernel = unsafe extern "C" fn(
    function: usize, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32, shared_bytes: u32,
    stream: usize, arguments: *mut *mut c_void, extra: *mut *mut c_void,
) -> c_int;

fn main() -> Result<(), Box<dyn Error>> {
    let context = Context::open("cuda")?;
    let (saxpy, stream) = (context.load(&parse(SAXPY)?.kernel())?, context.new_stream()?);
    let (x, mut y) =
        (context.upload(&[1.0_f32; LENGTH as usize])?, context.zeros::<f32>(LENGTH as usize)?);

    // SAFETY: the runtime has opened this library already, and that is the function's signature.
    let launch_kernel = unsafe {
        *libloading::Library::new("libcuda.so.1")?.get::<LaunchKernel>("cuLaunchKernel")?
    };
    let (function, _) = raw::function(&saxpy).ok_or("it is not on a GPU")?;
    let mut values =
        [x.address(), y.address(), 1.0_f32.to_bits().into(), LENGTH.into(), LENGTH.into()];
    let mut arguments = values.each_mut().map(|value| ptr::from_mut(value).cast());
    let mut bare = || {
        let (stream, arguments) = (stream.handle(), arguments.as_mut_ptr());
        // SAFETY: those are the kernel's arguments, and the context is current.
        let status = unsafe {
            launch_kernel(function, 1, 1, 1, LENGTH, 1, 1, 0, stream, arguments, ptr::null_mut())
        };
        assert_eq!(status, 0);
    };
    let mut checked = || stream.launch(&saxpy, 1, (&x, &mut y, 1.0_f32)).expect("it fits");

    let mut times: [Vec<Duration>; 2] = Default::default();
    for _ in 0..ROUNDS {
        for (launch, times) in
            [&mut bare as &mut dyn FnMut(), &mut checked].into_iter().zip(&mut times)
        {
            let start = Instant::now();
            (0..BATCH).for_each(|_| launch());
            times.push(start.elapsed());
            stream.synchronise()?;
        }
    }
    assert_eq!(y.to_vec()?, [(2 * ROUNDS * BATCH) as f32; LENGTH as usize]);

    let [bare, checked] = times.map(|mut it| {
        it.select_nth_unstable(ROUNDS as usize / 2).1.as_secs_f64() * 1e6 / f64::from(BATCH)
    });
    println!("on {}", context.description());
    println!(
        "cuLaunchKernel {bare:.3} µs, Stream::launch {checked:.3} µs: {:.3} times as long",
        checked / bare
    );
    Ok(())
}
