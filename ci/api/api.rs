//! The public interfaces are those of their snapshots. `ci/check api` runs these.

use regex_lite::Regex;
use snapbox::{assert_data_eq, file};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const LIBRARIES: [(&str, &str); 3] =
    [("scopegen", "targets"), ("scopegen-core", "core"), ("scopegen-runtime", "harness/runtime")];
/// Traits that only a nightly compiler can name.
const UNSTABLE: [&str; 3] = ["::Freeze for ", "::UnsafeUnpin for ", "::StructuralPartialEq for "];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
#[ignore = "needs the JSON that `ci/check api` has rustdoc write"]
fn the_rust_interface_is_as_recorded() -> Outcome {
    let json = PathBuf::from(env::var("SCOPEGEN_RUSTDOC_JSON")?);
    let mut lines = Vec::new();
    for (package, folder) in LIBRARIES {
        lines.extend(features(folder)?.iter().map(|it| format!("feature {package}/{it}")));
    }
    for (package, _) in LIBRARIES {
        lines.extend(items(&json.join(package.replace('-', "_") + ".json"))?);
    }
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    assert_data_eq!(lines.join("\n") + "\n", file!["snapshot.txt"].raw());
    Ok(())
}

#[test]
#[ignore = "needs cbindgen"]
fn the_c_header_is_current() -> Outcome {
    let made = Command::new("cbindgen")
        .args(["--quiet", "--config", "cbindgen.toml", "src/lib.rs"])
        .current_dir(in_checkout("targets/capi"))
        .output()?;
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    let header = file!["../../targets/capi/include/scopegen.h": Text];
    assert_data_eq!(String::from_utf8(made.stdout)?, header.raw());
    Ok(())
}

fn features(folder: &str) -> Outcome<Vec<String>> {
    let manifest = fs::read_to_string(in_checkout(folder).join("Cargo.toml"))?;
    let table =
        manifest.lines().skip_while(|it| *it != "[features]").take_while(|it| !it.is_empty());
    Ok(table.filter_map(|line| Some(line.split_once(" = ")?.0.into())).collect())
}

/// A line for each, without the private modules that define them, so that moving one is no change.
fn items(json: &Path) -> Outcome<Vec<String>> {
    let foreign = Regex::new(r"\b(core|serde_core)::([a-z_]+::)+")?;
    let ours =
        Regex::new(r"\bscopegen_core::((ir|memory|pipeline|schedule|text)::)?([a-z_]+::)*([A-Z])")?;
    let private = Regex::new(r"\b(scopegen_runtime::)[a-z_]+::([A-Z])")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let (mut lines, mut trait_impls) = (Vec::new(), HashSet::new());
    for item in api.items() {
        let line = item.to_string();
        if line.starts_with("impl") && line.contains(" for ") {
            trait_impls.insert(item.id());
        }
        // The trait decides these, so its `impl` line says it all.
        let is_implied = line.starts_with("pub fn ")
            && item.parent_id().is_some_and(|parent| trait_impls.contains(&parent));
        if !is_implied && !UNSTABLE.iter().any(|name| line.contains(name)) {
            let line = ours.replace_all(&foreign.replace_all(&line, ""), "$1$4").into_owned();
            lines.push(private.replace_all(&line, "$1$2").into());
        }
    }
    Ok(lines)
}
