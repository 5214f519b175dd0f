//! Finding and opening devices.

use crate::context::{Device, Engine};
use crate::driver::{self, Found, Limits};
use crate::faults::Faults;
use crate::name::Name;
use crate::tools::{Llvm, Ptxas};
use crate::{Context, Error, Via, routes};
use scopegen::{Format, Target, Vendor};
use scopegen_sim::cdna;
use scopegen_sim::interpreter::Interpreter;
use std::sync::Arc;

impl Context {
    /// Opens a device by its name.
    ///
    /// | Name | Device |
    /// |---|---|
    /// | `cuda`, `cuda:1` | an NVIDIA GPU, in its primary context, which other libraries use too |
    /// | `hip`, `hip:1` | an AMD GPU |
    /// | `cpu`, `cpu:64` | the interpreter, with warps of 32 lanes or 64. It reports data races |
    /// | `sim:sm_90`, `sim:sm_90a`, `sim:gfx942`, `sim:gfx950` | a simulator of that chip's machine code |
    ///
    /// A name that ends in the [suffix](Via::suffix) of a route, such as `cuda+ptx`, takes no other route.
    ///
    /// # Errors
    ///
    /// If the name is unknown or the device is absent. No other device stands in.
    pub fn open(name: &str) -> Result<Self, Error> {
        match Name::parse(name)? {
            Name::Cpu { warp_size } => Ok(Self::of_interpreter(Interpreter::new(warp_size))),
            Name::Cuda { ordinal, via } => {
                Self::of_gpu(format!("cuda:{ordinal}"), via, driver::open_cuda(ordinal))
            }
            Name::Hip { ordinal, via } => {
                Self::of_gpu(format!("hip:{ordinal}"), via, driver::open_hip(ordinal))
            }
            Name::Sim { target, via } => Self::of_simulator(target, via),
        }
    }

    /// The first GPU if there is one, and otherwise the interpreter.
    pub fn best() -> Self {
        let gpu = Self::open("cuda").or_else(|_| Self::open("hip"));
        gpu.unwrap_or_else(|_| Self::of_interpreter(Interpreter::new(32)))
    }

    /// Every device that is present, and the reason for each kind that is not.
    pub fn all() -> Vec<Result<Self, Error>> {
        let numbered = |kind, count: u32| (0..count.max(1)).map(move |it| format!("{kind}:{it}"));
        let [nvidia, amd] = driver::count_gpus();
        let gpus = numbered("cuda", nvidia).chain(numbered("hip", amd));
        let simulators = simulated().map(|target| format!("sim:{target}"));
        ["cpu".into(), "cpu:64".into()]
            .into_iter()
            .chain(gpus)
            .chain(simulators)
            .map(|it: String| Self::open(&it))
            .collect()
    }

    /// Works in the caller's `CUcontext`, which stays the caller's.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or its GPU is too old.
    ///
    /// # Safety
    ///
    /// It must be a context, and outlive the result and all that is made from that.
    pub unsafe fn adopt_cuda(handle: usize) -> Result<Self, Error> {
        // SAFETY: as above.
        let found = unsafe { driver::adopt_cuda(handle) };
        let name = found.as_ref().map_or("cuda".into(), |it| format!("cuda:{}", it.ordinal));
        Self::of_gpu(name, Via::Native, found)
    }

    fn new(
        name: String,
        description: String,
        engine: Engine,
        routes: Vec<Via>,
        limits: Limits,
    ) -> Self {
        let faults = match &engine {
            Engine::Gpu { target, driver } => Faults::of_gpu(target.vendor(), driver.identity()),
            _ => Arc::default(),
        };
        Self(Arc::new(Device { name, description, engine, routes, limits, faults }))
    }

    pub(crate) fn of_interpreter(interpreter: Interpreter) -> Self {
        let description = format!("reference interpreter, {}-lane warps", interpreter.warp_size());
        Self::new(
            interpreter.name().into(),
            description,
            Engine::Interpreter(interpreter),
            Vec::new(),
            Limits::of_any(Target::ALL),
        )
    }

    fn of_simulator(target: Target, via: Via) -> Result<Self, Error> {
        let name = format!("sim:{target}{}", via.suffix());
        let absent = |reason| Error::Absent { device: name.clone(), reason };
        if simulated().all(|it| it != target) {
            let chips: Vec<_> = simulated().map(Target::name).collect();
            return Err(absent(format!(
                "the chips that can be simulated are {}",
                chips.join(", ")
            )));
        }
        let via =
            if target.vendor() == Vendor::Nvidia && via == Via::Native { Via::Cubin } else { via };
        (via == Via::Llvm).then(Llvm::get).transpose().map_err(absent)?;
        let ptxas = (via == Via::Ptx).then(Ptxas::find).transpose().map_err(absent)?;
        let through = match &ptxas {
            Some(ptxas) => format!(", through PTX and ptxas {}", ptxas.description()),
            None if via == Via::Cubin => ", through our cubins".into(),
            None => String::new(),
        };
        let description = format!("simulator of {target} machine code{through}");
        Ok(Self::new(
            name,
            description,
            Engine::Simulator { target, ptxas },
            vec![via],
            Limits::of_any(&[target]),
        ))
    }

    fn of_gpu(name: String, via: Via, found: Result<Found, String>) -> Result<Self, Error> {
        let absent = |reason| Error::Absent { device: via.name(&name), reason };
        let Found { driver, model, chip, version, target, takes_cubins, limits, .. } =
            found.map_err(absent)?;
        let routes = match target.vendor() {
            Vendor::Nvidia => routes::to(target, via)
                .into_iter()
                .filter(|it| takes_cubins || *it == Via::Ptx)
                .collect(),
            _ => vec![if target.has_format(Format::Native) { via } else { Via::Llvm }],
        };
        let through = match routes[..] {
            [] => return Err(absent(format!("{model} is {chip}, for which we write no cubins"))),
            [Via::Native] => String::new(),
            [Via::Llvm] => {
                let llvm = Llvm::get().map_err(|why| absent(format!("this {target} {why}")))?;
                format!(", through LLVM {}", llvm.description())
            }
            [Via::Cubin] => ", through our cubins".into(),
            [Via::Ptx] => ", through PTX".into(),
            [_, _, ..] => ", through our cubins or else PTX".into(),
        };
        let name = if routes == [Via::Llvm] { Via::Llvm } else { via }.name(&name);
        let description = format!("{model}, {chip}, {version}{through}");
        Ok(Self::new(name, description, Engine::Gpu { target, driver }, routes, limits))
    }
}

/// The chips that can be simulated.
pub fn simulated() -> impl Iterator<Item = Target> {
    Target::ALL
        .iter()
        .copied()
        .filter(|target| matches!(target.name(), "sm_90" | "sm_90a") || cdna::has(*target))
}
