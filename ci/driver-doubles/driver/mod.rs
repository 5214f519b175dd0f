//! What the two doubles share: GPUs that are simulators, with their contexts, memory, modules and queues.
//!
//! They share no declaration with the runtime, and are strict where a real driver would let a mistake pass.
//! A thing can be used only in the context that made it. Work runs only when something waits for it. A fault
//! fails all later work in the process. Whatever is still held when its context or the process ends is reported.
//!
//! | Variable | Effect |
//! |---|---|
//! | `DOUBLE_CHIP` | the chip that it claims to have, in place of sm_90 or gfx942 |
//! | `DOUBLE_FAIL` | the call of this name fails, with a code that is newer than any bindings |
//! | `DOUBLE_REFUSES_CUBINS` | if set, the CUDA double loads no cubin |

mod capture;
mod contexts;
mod memory;
mod modules;
mod queues;
mod table;

pub use contexts::{DEVICES, primary_context};
pub use modules::{Launch, elf_file};

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex};
use std::{env, fmt};
use table::Table;

/// Device addresses and handles are plain numbers, which the host cannot follow.
pub type Handle = u64;

pub type Answer<T = ()> = Result<T, Code>;

/// Both vendors number these alike.
#[derive(Clone, Copy)]
pub enum Code {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialised = 3,
    InvalidDevice = 101,
    InvalidContext = 201,
    NoBinaryForGpu = 209,
    InvalidPtx = 218,
    InvalidHandle = 400,
    NotFound = 500,
    NotReady = 600,
    IllegalAddress = 700,
    LaunchFailure = 719,
    CaptureUnsupported = 900,
    CaptureInvalidated = 901,
    Recent = 1055,
}

#[derive(Default)]
pub struct Driver {
    is_started: bool,
    has_faulted: bool,
    /// Counts handles, launches and queued work alike.
    serial: u64,
    addresses_issued: u64,
    contexts: BTreeMap<Handle, contexts::Context>,
    allocations: Table<Vec<u8>>,
    modules: Table<crate::Module>,
    functions: Table<modules::Loaded>,
    streams: Table<Option<capture::Capture>>,
    events: Table<Option<queues::Mark>>,
    graphs: Table<Vec<queues::Work>>,
    /// The work that is left in each stream, even a destroyed one. A default stream has its context's handle.
    queues: BTreeMap<Handle, queues::Queue>,
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> c_int;
    }
    extern "C" fn report_leaks() {
        DRIVER.try_lock().iter_mut().for_each(|driver| driver.end_all_contexts());
    }
    atexit(report_leaks);
    Mutex::default()
});

impl Driver {
    pub fn start(&mut self, flags: u32) -> Answer {
        require(flags == 0).map(|()| self.is_started = true)
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// No handle is used twice, or is as small as a default stream's or a primary context's.
    fn new_handle(&mut self) -> Handle {
        self.next_serial() << 12
    }
}

/// Runs the body of the exported function `name`.
pub fn answer(name: &str, call: impl FnOnce(&mut Driver) -> Answer) -> c_int {
    if env::var_os("DOUBLE_FAIL").is_some_and(|failing| failing == name) {
        return Code::Recent as c_int;
    }
    let mut driver = DRIVER.lock().unwrap();
    if !driver.is_started && !name.ends_with("Init") {
        return Code::NotInitialised as c_int;
    }
    call(&mut driver).map_or_else(|code| code as c_int, |()| 0)
}

/// Exports each function, whose body may use `?` and the pointers that the vendor's contract makes valid.
macro_rules! export {
    ($driver:ident: $(fn $name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables, reason = "the bodies differ")]
        unsafe extern "C" fn $name($($parameter: $type),*) -> std::ffi::c_int {
            $crate::driver::answer(stringify!($name), |$driver| {
                unsafe { $body };
                Ok(())
            })
        }
    )*};
}
pub(crate) use export;

pub fn require(holds: bool) -> Answer {
    if holds { Ok(()) } else { Err(Code::InvalidValue) }
}

pub fn chip_or(usual: &str) -> String {
    env::var("DOUBLE_CHIP").unwrap_or_else(|_| usual.into())
}

/// A driver's calls return only a code.
pub fn explain<E: fmt::Display>(code: Code) -> impl Fn(E) -> Code {
    move |error| {
        eprintln!("{} double: {error}", crate::VENDOR);
        code
    }
}
