//! Has 16 threads compile, launch and check distinct kernels, and prints the memory in use as they go.
//!
//! ```sh
//! cargo run --release -p scopegen-runtime --features cuda --example many_kernels -- cuda 100000
//! ```

use scopegen::ir::{Builtin::ThreadPos, Elem::U32, KernelBuilder};
use scopegen_runtime::{Context, Error};
use std::ops::Range;
use std::time::Instant;
use std::{env, fs, thread};

const THREADS: u32 = 16;
const STAGES: u32 = 5;
const LENGTH: usize = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, device, count] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: many_kernels DEVICE COUNT".into());
    };
    let (context, count, start) = (Context::open(device)?, count.parse::<u32>()?, Instant::now());
    println!("on {}", context.description());
    let share =
        |part: u32| (u64::from(count) * u64::from(part) / u64::from(STAGES * THREADS)) as u32;
    for stage in 0..STAGES {
        let (context, parts) = (&context, stage * THREADS..(stage + 1) * THREADS);
        thread::scope(|scope| {
            let threads: Vec<_> = parts
                .map(|it| scope.spawn(move || run(context, share(it)..share(it + 1))))
                .collect();
            threads.into_iter().try_for_each(|it| it.join().expect("every result is right"))
        })?;
        let status = fs::read_to_string("/proc/self/status")?;
        let resident =
            status.lines().find_map(|it| it.strip_prefix("VmRSS:")).unwrap_or_default().trim();
        let free = context
            .free_memory()?
            .map_or(String::new(), |it| format!(", {} KiB free on the GPU", it >> 10));
        println!(
            "{} kernels in {:.1?}: {resident} resident{free}",
            share((stage + 1) * THREADS),
            start.elapsed()
        );
    }
    Ok(())
}

/// Each number is the constant of one kernel.
fn run(context: &Context, numbers: Range<u32>) -> Result<(), Error> {
    let (stream, mut y) = (context.new_stream()?, context.zeros::<u32>(LENGTH)?);
    let (mut storage, mut seen) = ([0; 1024], [0; LENGTH]);
    for number in numbers {
        let s = KernelBuilder::new("distinct", &mut storage).block_size([LENGTH as u32, 1, 1]);
        s.store(s.output("y", U32), ThreadPos, s.fma(ThreadPos, 1_000_003, number));
        let module = context.load(&s.finish()?)?;
        stream.launch(&module, 1, (&mut y,))?;
        stream.read(&y, &mut seen)?;
        assert_eq!(seen, std::array::from_fn(|it| it as u32 * 1_000_003 + number));
    }
    Ok(())
}
