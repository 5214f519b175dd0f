//! LLVM, loaded into this process if it is installed, and its linker.

mod api;
mod module;

pub use module::{FileType, Module};

use api::Api;
use libloading::Library;
use scopegen::Target;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

/// The first version that reads the `llvm` back end's text.
const OLDEST_VERSION: u32 = 22;
const LIBRARIES: [&str; 3] = ["libLLVM.so.22.1", "libLLVM-22.so", "libLLVM.so"];
const LINKERS: [&str; 2] = ["ld.lld-22", "ld.lld"];

/// The library, ready to compile for AMD chips. Threads may share it.
#[derive(Debug)]
pub struct Llvm {
    api: Api,
    description: String,
    linker: PathBuf,
}

impl Llvm {
    /// Loads `SCOPEGEN_LLVM`, or else LLVM from the loader's path, once; or says why it is absent.
    /// The linker is `SCOPEGEN_LLD`, or else on `PATH`.
    pub fn get() -> Result<&'static Self, String> {
        static LOADED: OnceLock<Result<Llvm, String>> = OnceLock::new();
        LOADED.get_or_init(Self::find).as_ref().map_err(String::clone)
    }

    /// Compiles our LLVM IR to a code object, or to its assembly.
    pub fn finish(
        &self,
        ir: &[u8],
        target: Target,
        file_type: FileType,
    ) -> Result<Vec<u8>, String> {
        let file = self.parse(ir, target)?.compile(file_type)?;
        if file_type == FileType::Object { self.link(&file) } else { Ok(file) }
    }

    fn find() -> Result<Self, String> {
        let mut first_failure = None;
        for name in candidates("SCOPEGEN_LLVM", &LIBRARIES) {
            match Self::load(&name) {
                Ok((api, description)) => {
                    return Ok(Self { api, description, linker: find_linker()? });
                }
                Err(why) => _ = first_failure.get_or_insert(why),
            }
        }
        Err(format!(
            "needs LLVM {OLDEST_VERSION}, on the loader's path or in SCOPEGEN_LLVM: {}",
            first_failure.unwrap_or_default()
        ))
    }

    fn load(name: &OsString) -> Result<(Api, String), String> {
        // SAFETY: LLVM's initialisers ask nothing of us.
        let library = unsafe { Library::new(name.as_os_str()) }.map_err(|error| {
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
        })?;
        let name = name.display();
        let api = Api::bind(library).map_err(|why| format!("{name}: {why}"))?;
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: it only writes the three numbers.
        unsafe { (api.version)(&mut major, &mut minor, &mut patch) };
        if major < OLDEST_VERSION {
            return Err(format!("{name} is version {major}"));
        }
        // SAFETY: these take nothing, and no other thread has the library yet.
        unsafe {
            (api.initialise_target_info)();
            (api.initialise_target)();
            (api.initialise_machine_code)();
            (api.initialise_printer)();
        }
        Ok((api, format!("{major}.{minor}.{patch}, {name}")))
    }

    /// Its version and file.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Reads and verifies LLVM IR, to be compiled for `target`.
    pub fn parse(&self, ir: &[u8], target: Target) -> Result<Module<'_>, String> {
        Module::parse(&self.api, ir, target)
    }

    /// Links an object file into a code object.
    pub fn link(&self, object: &[u8]) -> Result<Vec<u8>, String> {
        let on_disk = |error| format!("cannot use a temporary file for ld.lld: {error}");
        let folder = tempfile::tempdir().map_err(on_disk)?;
        let [input, output] = ["module.o", "module.hsaco"].map(|name| folder.path().join(name));
        fs::write(&input, object).map_err(on_disk)?;
        let mut command = Command::new(&self.linker);
        command.args(["--shared", "--no-undefined", "--threads=1", "-o"]).args([&output, &input]);
        let why = match command.output() {
            Ok(run) if run.status.success() => return fs::read(&output).map_err(on_disk),
            Ok(run) => format!("{}: {}", run.status, String::from_utf8_lossy(&run.stderr)),
            Err(error) => error.to_string(),
        };
        Err(format!("{} failed: {}", self.linker.display(), why.trim_end()))
    }
}

fn find_linker() -> Result<PathBuf, String> {
    let names = candidates("SCOPEGEN_LLD", &LINKERS);
    names.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
        format!(
            "needs LLVM's linker, on PATH or in SCOPEGEN_LLD: there is no {}",
            names[0].display()
        )
    })
}

/// What the variable names if it is set, and otherwise the defaults.
fn candidates(variable: &str, defaults: &[&str]) -> Vec<OsString> {
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(named) => vec![named],
        None => defaults.iter().map(OsString::from).collect(),
    }
}
