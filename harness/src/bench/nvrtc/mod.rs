//! NVIDIA's run-time compiler, loaded if it is present.

mod find;

use find::Installation;
use scopegen::Target;
use scopegen::ir::Options;
use std::ffi::{CString, c_char, c_int, c_void};
use std::{fmt, ptr};

type Handle = *mut c_void;
type Strings = *const *const c_char;

/// A pair of calls that give the size of something in a program, and then copy it out.
type Getter = (
    unsafe extern "C" fn(Handle, *mut usize) -> c_int,
    unsafe extern "C" fn(Handle, *mut u8) -> c_int,
);

/// What NVRTC is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Output {
    Ptx,
    Cubin,
    /// The same two, with as little optimisation as it can do.
    HastyPtx,
    HastyCubin,
}

#[derive(Debug)]
pub(super) struct Nvrtc {
    create: unsafe extern "C" fn(
        *mut Handle,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: Getter,
    ptx: Getter,
    cubin: Getter,
    /// Given to every compilation.
    flags: Vec<String>,
    description: String,
    /// Keeps the functions above loaded.
    _installation: Installation,
}

impl Nvrtc {
    /// Loads it, or says why it is absent.
    pub(super) fn open() -> Result<Self, String> {
        Self::bind(Installation::find()?)
    }

    /// Loads it and gets its start-up costs out of the way, or says why it is absent.
    pub(super) fn start(target: Target) -> Result<Self, String> {
        let mut nvrtc = Self::open()?;
        let try_out = |nvrtc: &Self, header: &str, output| {
            let source = format!("{header}\n__global__ void warm(float* x) {{ *x = expf(*x); }}");
            nvrtc.compile(&source, Options::default(), target, output)
        };
        // Versions that have a cache know this flag, and the others refuse it.
        nvrtc.flags.push("--no-cache".into());
        if try_out(&nvrtc, "", Output::Ptx).is_err() {
            nvrtc.flags.pop();
        }
        try_out(&nvrtc, "", Output::Cubin)?;
        if try_out(&nvrtc, "#include <mma.h>\n#include <cuda_bf16.h>", Output::Ptx).is_err() {
            nvrtc.description += ", without working headers";
        }
        Ok(nvrtc)
    }

    fn bind(installation: Installation) -> Result<Self, String> {
        let path = installation.path.display();
        macro_rules! function {
            ($name:literal) => {
                // SAFETY: each is bound to the type that nvrtc.h declares.
                *unsafe { installation.library.get($name) }
                    .map_err(|_| format!("{path} has no {}", $name))?
            };
        }
        let version: unsafe extern "C" fn(&mut c_int, &mut c_int) -> c_int =
            function!("nvrtcVersion");
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it only writes the two numbers.
        unsafe { version(&mut major, &mut minor) };
        let folders = installation.include_folders();
        Ok(Self {
            create: function!("nvrtcCreateProgram"),
            compile: function!("nvrtcCompileProgram"),
            destroy: function!("nvrtcDestroyProgram"),
            log: (function!("nvrtcGetProgramLogSize"), function!("nvrtcGetProgramLog")),
            ptx: (function!("nvrtcGetPTXSize"), function!("nvrtcGetPTX")),
            cubin: (function!("nvrtcGetCUBINSize"), function!("nvrtcGetCUBIN")),
            flags: folders.iter().map(|it| format!("--include-path={}", it.display())).collect(),
            description: format!("{major}.{minor}, {path}"),
            _installation: installation,
        })
    }

    pub(super) fn description(&self) -> &str {
        &self.description
    }

    /// Compiles `source` with the floating-point freedoms of `options`, and otherwise by default.
    pub(super) fn compile(
        &self,
        source: &str,
        options: Options,
        target: Target,
        output: Output,
    ) -> Result<Vec<u8>, String> {
        // For a real chip it would run ptxas too, even if only the PTX were taken.
        let (chip, getter) = match output {
            Output::Ptx | Output::HastyPtx => (target.name().replace("sm_", "compute_"), self.ptx),
            Output::Cubin | Output::HastyCubin => (target.name().into(), self.cubin),
        };
        let mut flags = self.flags.clone();
        flags.push(format!("--gpu-architecture={chip}"));
        flags.extend(options.fast_math.then(|| "--use_fast_math".into()));
        let is_hasty = matches!(output, Output::HastyPtx | Output::HastyCubin);
        flags.extend(is_hasty.then(|| "--Ofast-compile=max".into()));
        flags.push(format!("--fmad={}", options.contract));

        let c_string = |text: &str| CString::new(text).map_err(|error| error.to_string());
        let flags = flags.iter().map(|flag| c_string(flag)).collect::<Result<Vec<_>, _>>()?;
        self.run(&c_string(source)?, &flags, getter)
    }

    fn run(&self, source: &CString, flags: &[CString], getter: Getter) -> Result<Vec<u8>, String> {
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let (mut program, name, none) = (ptr::null_mut(), c"kernel.cu", ptr::null());
        // SAFETY: the strings end in NUL and outlive the calls, and the program is used only
        // between its creation and its destruction.
        unsafe {
            check((self.create)(&mut program, source.as_ptr(), name.as_ptr(), 0, none, none))?;
            let result = match (self.compile)(program, flags.len() as c_int, flags.as_ptr()) {
                0 => get(program, getter),
                _ => get(program, self.log).and_then(|log| Err(refusal(&log))),
            };
            (self.destroy)(&mut program);
            result
        }
    }
}

/// # Safety
///
/// `program` is live, and was created by the library that the getter is from.
unsafe fn get(program: Handle, (size_of, copy): Getter) -> Result<Vec<u8>, String> {
    let mut size = 0;
    // SAFETY: the buffer has the size that NVRTC asks for.
    unsafe {
        check(size_of(program, &mut size))?;
        let mut bytes = vec![0; size];
        check(copy(program, bytes.as_mut_ptr())).map(|()| bytes)
    }
}

fn check(code: c_int) -> Result<(), String> {
    if code == 0 { Ok(()) } else { Err(format!("NVRTC gave error {code}")) }
}

fn refusal(log: &[u8]) -> String {
    let log = String::from_utf8_lossy(log);
    let log = log.trim_end_matches('\0');
    format!("NVRTC refused it: {}", log.lines().find(|line| line.contains("error")).unwrap_or(log))
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            ["PTX", "cubin", "--Ofast-compile PTX", "--Ofast-compile cubin"][*self as usize],
        )
    }
}
