//! What the double's GPUs hold, and the queue of work that they share.

use crate::Handle;
use scopegen_sim::cdna::{CodeObject, Function};
use scopegen_sim::{Dispatch, Region};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::time::Instant;
use std::{env, mem};

pub const DEVICES: c_int = 2;

#[derive(Clone, Copy)]
pub enum Code {
    InvalidValue = 1,
    InvalidDevice = 101,
    NoBinaryForGpu = 209,
    InvalidHandle = 400,
    NotFound = 500,
    NotReady = 600,
    LaunchFailure = 719,
    Recent = 1055,
}

impl Code {
    pub fn name(code: c_int) -> &'static CStr {
        let names = [
            (Self::InvalidValue, c"hipErrorInvalidValue"),
            (Self::InvalidDevice, c"hipErrorInvalidDevice"),
            (Self::NoBinaryForGpu, c"hipErrorNoBinaryForGpu"),
            (Self::InvalidHandle, c"hipErrorInvalidHandle"),
            (Self::NotFound, c"hipErrorNotFound"),
            (Self::NotReady, c"hipErrorNotReady"),
            (Self::LaunchFailure, c"hipErrorLaunchFailure"),
        ];
        names.into_iter().find(|(it, _)| *it as c_int == code).map_or(c"hipErrorUnknown", |it| it.1)
    }
}

thread_local!(static CURRENT: Cell<Option<c_int>> = const { Cell::new(None) });

pub fn set_device(device: c_int) -> Result<(), Code> {
    CURRENT.set(Some(device).filter(|device| (0..DEVICES).contains(device)));
    current().map(drop)
}

fn current() -> Result<c_int, Code> {
    CURRENT.get().ok_or(Code::InvalidDevice)
}

pub fn chip() -> String {
    env::var("HIP_DOUBLE_CHIP").unwrap_or_else(|_| "gfx942:sramecc+:xnack-".into())
}

/// Things of one kind, each of which only its own GPU can use.
struct Table<T>(BTreeMap<(c_int, Handle), T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    /// Handles are never used again, and are so far apart that they serve as addresses.
    fn add(&mut self, issued: &mut u64, thing: T) -> Result<Handle, Code> {
        *issued += 1;
        self.0.insert((current()?, *issued << 36), thing);
        Ok(*issued << 36)
    }

    fn get(&mut self, handle: Handle) -> Result<&mut T, Code> {
        self.0.get_mut(&(current()?, handle)).ok_or(Code::InvalidHandle)
    }

    fn remove(&mut self, handle: Handle) -> Result<(), Code> {
        self.0.remove(&(current()?, handle)).map(drop).ok_or(Code::InvalidHandle)
    }
}

pub struct Launch {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<u8>,
}

enum Work {
    Launch(Launch),
    Record(Handle),
}

#[derive(Default)]
pub struct Runtime {
    issued: u64,
    allocations: Table<Vec<u8>>,
    modules: Table<CodeObject>,
    /// Each with its module.
    functions: Table<(Handle, Function)>,
    events: Table<Option<Instant>>,
    queue: Vec<Work>,
    has_faulted: bool,
}

impl Runtime {
    pub fn allocate(&mut self, size: usize) -> Result<Handle, Code> {
        self.allocations.add(&mut self.issued, vec![0xcd; size])
    }

    pub fn free(&mut self, address: Handle) -> Result<(), Code> {
        self.synchronise()?;
        self.allocations.remove(address)
    }

    /// The start of an allocation, once earlier work is done.
    pub fn bytes(&mut self, address: Handle, size: usize) -> Result<&mut [u8], Code> {
        self.synchronise()?;
        self.allocations.get(address)?.get_mut(..size).ok_or(Code::InvalidValue)
    }

    pub fn load(&mut self, image: &[u8]) -> Result<Handle, Code> {
        let target = chip().parse().map_err(|_| Code::NoBinaryForGpu)?;
        let object = CodeObject::load(image, target).map_err(explain(Code::NoBinaryForGpu))?;
        self.modules.add(&mut self.issued, object)
    }

    pub fn unload(&mut self, module: Handle) -> Result<(), Code> {
        self.functions.0.retain(|_, (owner, _)| *owner != module);
        self.modules.remove(module)
    }

    pub fn find(&mut self, module: Handle, name: &str) -> Result<Handle, Code> {
        let function = self.modules.get(module)?.function(name).map_err(explain(Code::NotFound))?;
        self.functions.add(&mut self.issued, (module, function))
    }

    pub fn function(&mut self, function: Handle) -> Result<&Function, Code> {
        Ok(&self.functions.get(function)?.1)
    }

    pub fn launch(&mut self, launch: Launch) -> Result<(), Code> {
        crate::require(self.function(launch.function)?.argument_bytes() == launch.arguments.len())?;
        self.queue.push(Work::Launch(launch));
        Ok(())
    }

    pub fn create_event(&mut self) -> Result<Handle, Code> {
        self.events.add(&mut self.issued, None)
    }

    pub fn record(&mut self, event: Handle) -> Result<(), Code> {
        *self.events.get(event)? = None;
        self.queue.push(Work::Record(event));
        Ok(())
    }

    pub fn time_of(&mut self, event: Handle) -> Result<Instant, Code> {
        self.events.get(event)?.ok_or(Code::NotReady)
    }

    pub fn destroy_event(&mut self, event: Handle) -> Result<(), Code> {
        self.events.remove(event)
    }

    /// Does the work that is queued. A fault fails every later wait too.
    pub fn synchronise(&mut self) -> Result<(), Code> {
        for work in mem::take(&mut self.queue) {
            match work {
                Work::Record(event) => *self.events.get(event)? = Some(Instant::now()),
                Work::Launch(launch) => {
                    self.run(&launch).inspect_err(|_| self.has_faulted = true)?
                }
            }
        }
        if self.has_faulted { Err(Code::LaunchFailure) } else { Ok(()) }
    }

    fn run(&mut self, launch: &Launch) -> Result<(), Code> {
        let (gpu, (_, function)) = (current()?, self.functions.get(launch.function)?);
        let own = self.allocations.0.iter_mut().filter(|((owner, _), _)| *owner == gpu);
        let mut memory: Vec<_> =
            own.map(|(&(_, address), bytes)| Region { name: "memory", address, bytes }).collect();
        let Launch { grid, block, ref arguments, .. } = *launch;
        let dispatch = Dispatch { grid, block, arguments, seed: self.issued };
        let outcome = function.run(&dispatch, launch.shared_bytes, &mut memory);
        outcome.map(drop).map_err(explain(Code::LaunchFailure))
    }

    pub fn report_leaks(&self) {
        let held = [self.allocations.0.len(), self.modules.0.len(), self.events.0.len()];
        if held != [0; 3] && !self.has_faulted {
            eprintln!("HIP double: leaked {held:?} allocations, modules and events");
        }
    }
}

/// HIP's calls return only a code.
fn explain<E: std::fmt::Display>(code: Code) -> impl Fn(E) -> Code {
    move |error| {
        eprintln!("HIP double: {error}");
        code
    }
}
