//! Running ptxas, and editing the header of PTX to give it.

use crate::Outcome;
use scopegen::Target;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

/// The PTX versions that exist, from before the oldest chip's on. ptxas refuses any other number.
const VERSIONS: &[&str] = &[
    "6.2", "6.3", "6.4", "6.5", "7.0", "7.1", "7.2", "7.3", "7.4", "7.5", "7.6", "7.7", "7.8",
    "8.0", "8.1", "8.2", "8.3", "8.4", "8.5", "8.6", "8.7", "8.8", "9.0",
];

#[derive(Clone)]
pub(crate) struct Ptxas(PathBuf);

impl Ptxas {
    pub(crate) fn find() -> Result<Self, String> {
        let name = env::var_os("SCOPEGEN_PTXAS").unwrap_or("ptxas".into());
        which::which(&name).map(Self).map_err(|error| {
            let place = "on PATH or in SCOPEGEN_PTXAS, which ci/install-tools sets";
            format!("needs ptxas, {place}: {}: {error}", name.display())
        })
    }

    /// Ten times each compute capability that it knows.
    pub(crate) fn capabilities(&self) -> Outcome<Vec<u32>> {
        let listed = String::from_utf8(Command::new(&self.0).arg("--list-arch").output()?.stdout)?;
        let all: Vec<_> = listed.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        if all.is_empty() { Err("ptxas lists no chips".into()) } else { Ok(all) }
    }

    /// What it makes of `ptx` for the GPU of this name.
    pub(crate) fn cubin(&self, ptx: &[u8], gpu: &str) -> Outcome<Vec<u8>> {
        match self.run(ptx, gpu)? {
            (result, Some(cubin)) if result.status.success() => Ok(cubin),
            (result, _) => Err(String::from_utf8_lossy(&result.stderr).into()),
        }
    }

    fn run(&self, ptx: &[u8], gpu: &str) -> Outcome<(Output, Option<Vec<u8>>)> {
        let folder = tempfile::tempdir()?;
        let (input, output) =
            (folder.path().join("module.ptx"), folder.path().join("module.cubin"));
        fs::write(&input, ptx)?;
        let mut command = Command::new(&self.0);
        command.args(["--opt-level", "0", "--warning-as-error", "--gpu-name", gpu]);
        let result = command.arg(&input).arg("--output-file").arg(&output).output()?;
        Ok((result, fs::read(output).ok()))
    }

    /// What ptxas says against `ptx`, warnings included, or `None` if it takes it.
    pub(crate) fn objection(&self, ptx: &str, chip: Target) -> Outcome<Option<String>> {
        let name = gpu_name(chip);
        let (result, cubin) = self.run(ptx.as_bytes(), &name)?;
        if result.status.success() && (cubin.is_some() || name != chip.name()) {
            return Ok(None);
        }
        let log = String::from_utf8_lossy(&result.stderr);
        let messages: Vec<_> =
            log.lines().take(10).map(|message| with_source(message, ptx)).collect();
        Ok(Some(format!("ptxas for {chip}, {}:\n{}", result.status, messages.join("\n"))))
    }

    pub(crate) fn accepts(&self, ptx: &str, chip: Target) -> Outcome {
        self.objection(ptx, chip)?.map_or(Ok(()), |objection| Err(objection.into()))
    }

    /// Passes if ptxas objects in words that include one of `reasons`.
    pub(crate) fn rejects(&self, ptx: &str, chip: Target, reasons: &[&str]) -> Outcome {
        match self.objection(ptx, chip)? {
            Some(objection) if reasons.iter().any(|it| objection.contains(it)) => Ok(()),
            Some(other) => Err(format!("expected {reasons:?} from {other}").into()),
            None => {
                Err(format!("expected {reasons:?}, but ptxas for {chip} accepts:\n{ptx}").into())
            }
        }
    }
}

/// Making machine code is most of the time. With `SCOPEGEN_SPARE_PTXAS` set, a chip whose code is that of
/// sm_80 or sm_90a gets ptxas's checks without it.
fn gpu_name(chip: Target) -> String {
    let has_sibling = ["sm_86", "sm_89", "sm_90"].contains(&chip.name());
    let is_spared = has_sibling && env::var_os("SCOPEGEN_SPARE_PTXAS").is_some();
    if is_spared { chip.name().replace("sm_", "compute_") } else { chip.name().into() }
}

/// Adds the kernel and the text of the line that a message is about.
fn with_source(message: &str, ptx: &str) -> String {
    let number =
        message.split_once(", line ").and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
    let lines: Vec<&str> = ptx.lines().take(number.unwrap_or(0)).collect();
    match (lines.iter().rfind(|line| line.contains(".entry")), lines.last()) {
        (Some(entry), Some(line)) => format!("{message}\n  in {entry}\n  at {}", line.trim()),
        _ => message.into(),
    }
}

pub(crate) fn version(ptx: &str) -> &str {
    ptx.lines().find_map(|line| line.strip_prefix(".version ")).expect("PTX has a version")
}

pub(crate) fn with_previous_version(ptx: &str) -> String {
    let pair = VERSIONS.windows(2).find(|pair| pair[1] == version(ptx)).expect("a known version");
    ptx.replacen(&format!(".version {}", pair[1]), &format!(".version {}", pair[0]), 1)
}
