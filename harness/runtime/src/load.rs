//! From a kernel to a module, by the first route that is open.

use crate::context::Engine;
use crate::driver::Gpu;
use crate::heap::{self, Compiler};
use crate::module::{Code, Function, SharedMemory};
use crate::routes::{self, Setback};
use crate::signature::Signature;
use crate::tools::{FileType, Llvm};
use crate::{BadLaunch, Context, Error, Module, Via, report};
use scopegen::ir::Kernel;
use scopegen::{Entry, Format, Target, Vendor};
use scopegen_sim::{cdna, sm90};
use std::cell::RefCell;
use std::ffi::CString;
use std::time::{Duration, Instant};

thread_local! {
    static COMPILER: RefCell<Compiler> = RefCell::default();
}

impl Context {
    /// Compiles `kernel` for the device, and loads it. Each thread keeps its buffers from one call to the next.
    ///
    /// On an H100 or H200 that gives our own machine code. It gives PTX for the driver to finish on other
    /// NVIDIA GPUs, or if the kernel has what our machine code lacks, or if the driver refuses that.
    ///
    /// # Errors
    ///
    /// If the kernel is not valid, or needs what the device lacks.
    pub fn load(&self, kernel: &Kernel<'_>) -> Result<Module, Error> {
        self.load_by(kernel, &self.0.routes, false)
    }

    /// If it `checks_cubins`, a GPU gets none that has a hazard.
    pub(crate) fn load_by(
        &self,
        kernel: &Kernel<'_>,
        routes: &[Via],
        checks_cubins: bool,
    ) -> Result<Module, Error> {
        self.take_route(kernel, routes, checks_cubins)
            .map_err(|error| report::located(kernel, error))
    }

    fn take_route(
        &self,
        kernel: &Kernel<'_>,
        routes: &[Via],
        checks_cubins: bool,
    ) -> Result<Module, Error> {
        let target = match self.0.engine {
            Engine::Interpreter(interpreter) => {
                let code = Code::Interpreted(interpreter.load(kernel)?);
                return Ok(self.module(kernel, code, kernel.shared_bytes(), None));
            }
            Engine::Simulator { target, .. } | Engine::Gpu { target, .. } => target,
        };
        let entry = Entry::new(kernel, target);
        let (code, route, detour) = routes::first_open(routes, |via| {
            let image = self.machine_code(kernel, target, via)?;
            let Some(gpu) = self.gpu() else {
                return self.simulated(kernel, image, target, via).map_err(Setback::Failed);
            };
            let fits = self.0.limits.check_block(
                entry.block_size(),
                entry.shared_bytes().into(),
                self.name(),
            );
            fits.map_err(|error| Setback::Failed(error.into()))?;
            if checks_cubins && via == Via::Cubin {
                check_cubin(&image, &entry).map_err(|error| Setback::Failed(error.into()))?;
            }
            // SAFETY: we made it.
            unsafe { self.hand_over(gpu, image, entry.name()) }
                .map(Code::Loaded)
                .map_err(Setback::Closed)
        })?;
        Ok(Module {
            detour,
            ..self.module(kernel, code, entry.dynamic_shared_bytes().into(), Some(route))
        })
    }

    /// What the driver or the simulator takes.
    fn machine_code(
        &self,
        kernel: &Kernel<'_>,
        target: Target,
        via: Via,
    ) -> Result<Vec<u8>, Setback> {
        let format = if via == Via::Llvm { Format::LlvmIr } else { via.format() };
        let code = COMPILER.with_borrow_mut(|compiler| {
            let code = compiler.writing(format).compile(kernel, target);
            compiler.trim();
            code
        })?;
        let finished = match &self.0.engine {
            _ if via == Via::Llvm => {
                Llvm::get().and_then(|it| it.finish(&code, target, FileType::Object))
            }
            Engine::Simulator { ptxas: Some(ptxas), .. } => ptxas.cubin(&code, target),
            _ => Ok(code),
        };
        finished.map_err(|why| Setback::Failed(Error::Driver(why)))
    }

    fn simulated(
        &self,
        kernel: &Kernel<'_>,
        image: Vec<u8>,
        target: Target,
        via: Via,
    ) -> Result<Code, Error> {
        let context = self.clone();
        let compile = move |kernel: &Kernel<'_>| context.machine_code(kernel, target, via).ok();
        Ok(if target.vendor() == Vendor::Nvidia {
            let function = check_cubin(&image, &Entry::new(kernel, target))?;
            Code::Sm90(function.with_origins(report::origins(kernel, image, compile)))
        } else {
            let function = cdna::CodeObject::load(&image, target)?.function(kernel.name())?;
            Code::Cdna(function.with_origins(report::origins(kernel, image, compile)).into())
        })
    }

    /// `image` must be well formed.
    pub(crate) unsafe fn hand_over(
        &self,
        gpu: &dyn Gpu,
        mut image: Vec<u8>,
        entry: &str,
    ) -> Result<Function, Error> {
        let entry = CString::new(entry).map_err(|_| BadLaunch("a name contains NUL".into()))?;
        image.push(0);
        let start = Instant::now();
        // SAFETY: a NUL follows the image, which lives as long as the module.
        let module = self.call(|_| unsafe { gpu.load(&image) })?;
        let mut function = Function {
            context: self.clone(),
            module,
            handle: 0,
            _image: image,
            load_time: Duration::ZERO,
            allowed_shared: 0.into(),
            raising: Default::default(),
        };
        // SAFETY: the module is loaded.
        function.handle = self.call(|_| unsafe { gpu.find_function(module, &entry) })?;
        function.load_time = start.elapsed();
        Ok(function)
    }

    pub(crate) fn module(
        &self,
        kernel: &Kernel<'_>,
        code: Code,
        fixed_shared_bytes: u64,
        route: Option<Via>,
    ) -> Module {
        let sized = kernel.launch_shared();
        Module {
            context: self.clone(),
            kernel: heap::own(kernel),
            name: kernel.name().into(),
            signature: Signature::new(kernel, self),
            code,
            shared: SharedMemory {
                fixed_bytes: fixed_shared_bytes,
                item_bytes: sized.map_or(0, |it| it.item.size()),
                parameter: sized.map(|it| it.parameter.into()),
            },
            route,
            detour: None,
            tables: Default::default(),
            log: Default::default(),
            runs: 0.into(),
        }
    }
}

/// Loads a kernel of an sm_90 cubin, if it has no hazard and takes its arguments where `entry` puts them.
///
/// # Errors
///
/// Says which is not so.
pub fn check_cubin(cubin: &[u8], entry: &Entry<'_>) -> Result<sm90::Function, scopegen_sim::Error> {
    let function = sm90::Function::load(cubin, entry.name())?;
    let places = entry.arguments().map(|it| it.offset as usize..(it.offset + it.size) as usize);
    if !places.eq(function.parameters().iter().cloned()) {
        return Err(scopegen_sim::Error::Object(format!(
            "the cubin of `{}` has other parameters",
            entry.name()
        )));
    }
    Ok(function)
}
