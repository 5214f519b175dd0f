//! Saves a failed test's kernels, as IR and as the device's code.

use crate::amd;
use crate::device::Device;
use crate::file;
use crate::runner::{RunError, Test};
use scopegen::Format;
use scopegen_runtime::Via;
use scopegen_runtime::heap::Compiler;
use std::fs;
use std::hash::BuildHasher;
use std::path::Path;

/// Gives the test's own folder under `root`, or `None` if it has no kernel, as a malformed file has not.
pub(super) fn save(
    test: &Test,
    device: &dyn Device,
    root: &Path,
) -> Result<Option<String>, RunError> {
    let mut kernels = test.kernels(device).unwrap_or_default();
    kernels.dedup();
    if kernels.is_empty() {
        return Ok(None);
    }
    let folder = root.join(folder_name(&format!("{}::{}", device.name(), test.name)));
    fs::create_dir_all(&folder).map_err(RunError::unwritable(&folder))?;
    for (number, kernel) in kernels.iter().map(|kernel| kernel.kernel()).enumerate() {
        let write = |extension: &str, bytes: &[u8]| {
            let path = folder.join(format!("{number}.{extension}"));
            file::write(&path, bytes).map_err(RunError::unwritable(&path))
        };
        // First, since it may be the compiler that crashed.
        write("sg", kernel.to_string().as_bytes())?;
        let Some(target) = device.target() else { continue };
        let compile = |format| Compiler::new(format).compile(&kernel, target).ok();
        let files = match device.route().unwrap_or_default() {
            Via::Ptx => vec![("ptx", compile(Format::Native))],
            Via::Cubin => match compile(Format::Cubin) {
                None => vec![("ptx", compile(Format::Native))],
                cubin => vec![("cubin", cubin), ("sass", compile(Format::Sass))],
            },
            via => vec![("hsaco", amd::code_object(&[kernel], target, via).ok())],
        };
        // A refusal is already the test's message.
        for (extension, code) in files {
            code.iter().try_for_each(|code| write(extension, code))?;
        }
    }
    Ok(Some(folder.display().to_string()))
}

/// The end of the name, in characters that any file system takes, and a hash of all of it.
fn folder_name(test: &str) -> String {
    let words = test.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let plain = words.collect::<Vec<_>>().join("_");
    let hash = rustc_hash::FxBuildHasher.hash_one(test) as u32;
    format!("{}-{hash:08x}", &plain[plain.len().saturating_sub(100)..])
}

#[cfg(test)]
mod tests {
    use super::folder_name;

    #[test]
    fn folder_names_are_short_distinct_and_stay_under_the_root() {
        assert!(folder_name("cpu::../é/a.sg::b").starts_with("cpu_a_sg_b-"));
        assert_ne!(folder_name("a/b"), folder_name("a::b"));
        assert!(folder_name(&"long".repeat(100)).len() < 128);
    }
}
