//! Where NVRTC and its headers are.

use libloading::Library;
use std::path::{Path, PathBuf};
use std::{env, fs};

const NAMES: [&str; 4] = ["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"];

/// NVRTC, loaded.
#[derive(Debug)]
pub(super) struct Installation {
    pub(super) library: Library,
    pub(super) path: PathBuf,
    /// NVRTC asks for these by name, which finds them outside the loader's path only once loaded.
    _builtins: Vec<Library>,
}

impl Installation {
    /// Tries `SCOPEGEN_NVRTC` alone if it is set; otherwise the loader's path and then the toolkits.
    pub(super) fn find() -> Result<Self, String> {
        if let Some(named) = variable("SCOPEGEN_NVRTC") {
            let found = if named.is_dir() {
                Self::in_folders(library_folders(&named).into_iter().chain([named.clone()]))
                    .ok_or_else(|| "it holds no libnvrtc".into())
            } else {
                Self::load(named.clone())
            };
            return found.map_err(|why| format!("SCOPEGEN_NVRTC is {}: {why}", named.display()));
        }
        // Looking through LD_LIBRARY_PATH ourselves tells us where the headers are.
        let searched = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let loader = env::split_paths(&searched).chain([PathBuf::new()]);
        Self::in_folders(loader.chain(toolkits().flat_map(|root| library_folders(&root))))
            .ok_or_else(|| {
                "libnvrtc is not on the loader's path or under CUDA_PATH, CUDA_HOME or \
                 /usr/local/cuda; set SCOPEGEN_NVRTC to it"
                    .into()
            })
    }

    fn in_folders(folders: impl Iterator<Item = PathBuf>) -> Option<Self> {
        folders.flat_map(|it| NAMES.map(|name| it.join(name))).find_map(|it| Self::load(it).ok())
    }

    fn load(path: PathBuf) -> Result<Self, String> {
        // SAFETY: these are NVIDIA's libraries, whose initialisers ask nothing of us.
        let open = |path: &Path| unsafe { Library::new(path.as_os_str()) };
        let library = open(&path).map_err(|error| {
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
        })?;
        let beside = path.parent().and_then(|folder| fs::read_dir(folder).ok());
        let builtins = beside.into_iter().flatten().flatten().filter(|entry| {
            entry.file_name().as_encoded_bytes().starts_with(b"libnvrtc-builtins.so")
        });
        let _builtins = builtins.filter_map(|entry| open(&entry.path()).ok()).collect();
        Ok(Self { library, path, _builtins })
    }

    /// The folders to search for `cuda_fp16.h` and the like: the library's own, or else a toolkit's.
    pub(super) fn include_folders(&self) -> Vec<PathBuf> {
        let own = self.path.ancestors().nth(2).map(Path::to_path_buf);
        let roots = own.into_iter().chain(toolkits()).chain(["/usr".into()]);
        let found =
            roots.map(|root| root.join("include")).find(|it| it.join("cuda_fp16.h").exists());
        found.into_iter().flat_map(|it| [it.join("cccl"), it]).filter(|it| it.is_dir()).collect()
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn toolkits() -> impl Iterator<Item = PathBuf> {
    ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(variable).chain(["/usr/local/cuda".into()])
}

fn library_folders(root: &Path) -> [PathBuf; 2] {
    [root.join("lib64"), root.join("lib")]
}
