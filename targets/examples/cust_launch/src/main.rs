//! Compiles a kernel for the first GPU, launches it with cust, and checks the result.

use cust::device::DeviceAttribute::{ComputeCapabilityMajor, ComputeCapabilityMinor};
use cust::prelude::*;
use scopegen::Target;
use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, KernelBuilder};

const LENGTH: usize = 1_000_003;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let _context = cust::quick_init().map_err(|error| format!("no GPU: {error:?}"))?;
    let device = Device::get_device(0)?;
    let major = device.get_attribute(ComputeCapabilityMajor)?.try_into()?;
    let minor = device.get_attribute(ComputeCapabilityMinor)?.try_into()?;
    let target = Target::for_compute_capability(major, minor).ok_or("the GPU is too old")?;

    let (mut storage, mut workspace, mut output) = ([0; 1024], [0; 4096], [0; 4096]);
    let s = KernelBuilder::new("saxpy", &mut storage);
    let (x, y, a) = (s.input("x", F32), s.output("y", F32), s.scalar("a", F32));
    s.store(y, AbsolutePos, s.fma(a, s.load(x, AbsolutePos), s.load(y, AbsolutePos)));
    let kernels = [s.finish()?];
    let compiled = scopegen::compile(&kernels, target, &mut workspace, &mut output)?;
    let entry = compiled.entries().next().ok_or("there is no entry")?;

    let module = Module::from_ptx(str::from_utf8(compiled.code())?, &[])?;
    let function = module.get_function(entry.name())?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let xs: Vec<f32> = (0..LENGTH).map(|i| (i as f32).sin()).collect();
    let ys: Vec<f32> = (0..LENGTH).map(|i| (i as f32).sqrt()).collect();
    let (x, y, a) = (DeviceBuffer::from_slice(&xs)?, DeviceBuffer::from_slice(&ys)?, 2.5_f32);

    let ([block, ..], shared) = (entry.block_size(), entry.dynamic_shared_bytes());
    let (limits, blocks) = (entry.limits(), (LENGTH as u64).div_ceil(block.into()));
    limits.check_grid([blocks, 1, 1])?;
    for buffer in entry.parameters().filter(|it| it.is_buffer()) {
        limits.check_buffer(&buffer, LENGTH as u64, &[], &[])?;
    }
    let (grid, length) = (u32::try_from(blocks)?, u32::try_from(LENGTH)?);
    if grid > 0 {
        // SAFETY: these are `entry.arguments()`: the pointers, the scalars, then the buffers' lengths.
        unsafe {
            launch!(function<<<grid, block, shared, stream>>>(
                x.as_device_ptr(), y.as_device_ptr(), a, length, length
            ))?;
        }
    }
    stream.synchronize()?;

    let expected = xs.iter().zip(&ys).map(|(x, y)| a.mul_add(*x, *y));
    assert!(y.as_host_vec()?.into_iter().eq(expected), "the GPU's result is not the host's");
    println!("{target} code on {}: all {LENGTH} results are the host's", device.name()?);
    Ok(())
}
