//! Builds, parses and compiles kernels with no `std` and no allocator.
//!
//! If anything it links used `alloc`, it would not link. The C library supplies only the entry
//! point, `memcpy` and its kin, `write` and `abort`.

#![no_std]
#![no_main]

use core::ffi::{c_char, c_int};
use core::fmt::{self, Write};
use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, Kernel, KernelBuilder};
use scopegen::{Buffer, Error, Format, Target, Vendor, text};

const SOURCE: &str = "scopegen 1
kernel decay(input x: f32, output y: f32) block 64 {
    let value = load x, @absolute_pos
    value = exp value
    store y, @absolute_pos, value
}";

/// 256 KiB in all.
struct Memory {
    built: [u8; 8 << 10],
    parsed: [u8; 8 << 10],
    workspace: [u8; 176 << 10],
    output: [u8; 64 << 10],
}

static mut MEMORY: Memory =
    Memory { built: [0; _], parsed: [0; _], workspace: [0; _], output: [0; _] };

#[unsafe(no_mangle)]
extern "C" fn main(_count: c_int, _arguments: *const *const c_char) -> c_int {
    let memory = &raw mut MEMORY;
    // SAFETY: `main` runs once, and nothing else names `MEMORY`.
    let Memory { built, parsed, workspace, output } = unsafe { &mut *memory };
    let kernels = [
        saxpy(built).expect("saxpy builds"),
        text::parse(SOURCE, parsed, workspace).expect("the source parses"),
    ];
    for &target in Target::ALL.iter().filter(|target| target.has_format(Format::Native)) {
        let module = scopegen::compile(&kernels, target, workspace, output).expect("it compiles");
        let (code, size) = (module.code(), module.code().len());
        let marks = match target.vendor() {
            Vendor::Amd => ["\x7fELF", "saxpy.kd", "decay.kd", "global_buffer"],
            _ => [".entry saxpy", ".entry decay", "fma.rn.f32", "st.global"],
        };
        for mark in marks.into_iter().chain([target.name()]) {
            let is_there = code.windows(mark.len()).any(|bytes| bytes == mark.as_bytes());
            assert!(is_there, "no `{mark}` in the code for {target}");
        }

        let cramped = scopegen::compile(&kernels, target, workspace, &mut output[..size - 1]);
        assert_eq!(cramped.err().and_then(|error| error.full_buffer()), Some(Buffer::Output));
        writeln!(Console, "{target}: {size} bytes of code, with no heap").expect("it prints");
    }
    0
}

fn saxpy(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("saxpy", storage);
    let (x, y, a) = (s.input("x", F32), s.output("y", F32), s.scalar("a", F32));
    s.store(y, AbsolutePos, s.fma(a, s.load(x, AbsolutePos), s.load(y, AbsolutePos)));
    s.finish()
}

#[link(name = "c")]
unsafe extern "C" {
    fn write(descriptor: c_int, bytes: *const u8, count: usize) -> isize;
    safe fn abort() -> !;
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: it reads only the string's bytes.
        let written = unsafe { write(1, text.as_ptr(), text.len()) };
        if written == text.len() as isize { Ok(()) } else { Err(fmt::Error) }
    }
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    let _ = writeln!(Console, "{panic}");
    abort()
}

/// The precompiled `core` refers to this, though nothing here unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
