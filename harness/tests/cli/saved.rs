//! Files as people save them, and names as they type them, do what clean ones do.

use crate::support::{Folder, SCALE, assert_has, cubecl_copy};
use scopegen::ir::KernelSeed;
use scopegen_harness::{file, sg};
use serde::de::DeserializeSeed;
use serde_json::{Value, json};
use std::fs;

const RACE: &str = "PTX race
(* Déjà vu *)
{ x = 0; }
P0@cta 0,gpu 0      | P1@cta 1,gpu 0       ;
st.relaxed.gpu x, 1 | ld.relaxed.gpu r0, x ;
exists (P1:r0 == 1)
";

/// The text as each of several editors would save it.
fn saved(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into(),
        text.replace('\n', "\r").into(),
        format!("\n\n{}", text.replace("  ", "\t").replace('\n', " \n\n")).into(),
        text.trim_end().into(),
        // Latin-1.
        text.chars().map(|it| it as u8).collect(),
    ]
}

/// Indented, and with the keys of every object in reverse order.
fn reordered(json: &Value) -> String {
    let lines = |lines: Vec<String>| lines.join(",\n  ");
    match json {
        Value::Object(fields) => {
            let fields =
                fields.iter().rev().map(|(key, it)| format!("{key:?} : {}", reordered(it)));
            format!("{{\n  {}\n}}", lines(fields.collect()))
        }
        Value::Array(items) => format!("[ {} ]", lines(items.iter().map(reordered).collect())),
        other => other.to_string(),
    }
}

fn launch_of_copy() -> Value {
    json!({"kernel": "copy.json", "checked": true, "cube_count": [1, 1, 1], "buffers": [
        {"name": "input_0", "elem": "f32", "bytes": 4, "before": "0000803F"},
        {"name": "output_0", "elem": "f32", "bytes": 4, "after": "0000803f"},
        {"name": "info", "elem": "u32", "bytes": 12, "before": "000000000100000001000000"},
    ]})
}

fn with_accents() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("été")).unwrap();
    folder
}

#[test]
fn a_text_kernel_compiles_and_passes() {
    let folder = with_accents();
    let clean = folder.exits(0, "compile scale.sg -t sm_90").0;
    for bytes in saved(&SCALE.replace("a = 2", "a = 2 // déjà vu")) {
        folder.write("été/É.SG", bytes);
        assert_eq!(folder.exits(0, "compile été/É.SG -t sm_90").0, clean);
        assert_has(&folder.exits(0, "test --from été").0, &["É.SG::doubles ... ok"]);
    }
}

#[test]
fn a_cubecl_kernel_and_its_launch_compile_and_pass() {
    let folder = with_accents();
    let clean = folder.exits(0, "compile copy.json -t sm_90").0;
    let [kernels, launches] =
        [cubecl_copy().parse().unwrap(), launch_of_copy()].map(|it| saved(&reordered(&it)));
    for (kernel, launch) in kernels.into_iter().zip(launches) {
        folder.write("été/copy.JSON", kernel);
        folder.write("été/COPY.LAUNCH.JSON", launch);
        for file in ["copy.JSON", "COPY.LAUNCH.JSON"] {
            assert_eq!(folder.exits(0, &format!("compile été/{file} -t sm_90")).0, clean);
        }
        assert_has(&folder.exits(0, "test --from été").0, &["1 passed"]);
    }
}

#[test]
fn a_serialised_kernel_loads() {
    let (folder, owned) = (Folder::new(), sg::read(SCALE).unwrap().kernel);
    for bytes in saved(&reordered(&json!(owned.kernel()))) {
        folder.write("kernel", bytes);
        let (text, mut storage) = (file::read_text(&folder.path("kernel")).unwrap(), [0; 1024]);
        let json = &mut serde_json::Deserializer::from_str(&text);
        assert_eq!(KernelSeed::new(&mut storage).deserialize(json).unwrap(), owned.kernel());
    }
}

#[test]
fn a_litmus_test_keeps_the_verdict_of_its_table() {
    let folder = with_accents();
    let table = "File\tOutcome\n\"race.litmus\"\tForbidden\n";
    for (test, table) in saved(RACE).into_iter().zip(saved(table)) {
        folder.write("été/race.LITMUS", test);
        folder.write("été/expected.TSV", table);
        assert_has(&folder.exits(101, "litmus été -n 100").0, &["1  <- FORBIDDEN\n"]);
    }
}

#[test]
fn a_baseline_is_still_compared_with() {
    let folder = Folder::new();
    let mut report: Value =
        folder.exits(0, "bench --device cpu --format json copy").0.parse().unwrap();
    report["workloads"][0]["ours"]["median_ns"] = 1.into();
    for bytes in &saved(&reordered(&report))[..2] {
        folder.write("BASE.JSON", bytes);
        let (_, err) = folder.exits(101, "bench --device CPU --baseline BASE.JSON copy");
        assert_has(&err, &["copy takes"]);
    }
}

#[test]
fn targets_and_devices_are_named_in_any_case_and_with_hips_settings() {
    let folder = Folder::new();
    let listing = |target| folder.exits(0, &format!("compile scale.sg --emit asm -t {target}")).0;
    for target in ["GFX942", "gfx942:sramecc+:xnack-", "gfx942:XNACK+"] {
        assert_eq!(listing(target), listing("gfx942"));
    }
    for (typed, name) in [("CPU:64", "cpu:64"), ("SIM:GFX942:sramecc+:xnack+", "sim:gfx942")] {
        let (out, _) = folder.exits(0, &format!("test --from scale.sg --device {typed}"));
        assert_has(&out, &[&format!("test {name}::scale.sg::doubles ... ok")]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn files_whose_names_are_not_unicode_are_told_apart() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let folder = with_accents();
    for (name, text) in [(b"\xe8.sg", SCALE), (b"\xe9.sg", &SCALE.replace("6]", "7]"))] {
        fs::write(folder.path("été").join(OsStr::from_bytes(name)), text).unwrap();
    }
    assert_has(&folder.exits(101, "test --from été").0, &[r"\xe9.sg", "1 passed; 1 failed"]);
    folder.write(r"été/\xe9.sg", SCALE);
    assert_has(&folder.exits(1, "test --from été").1, &["two files have a test called"]);
}

#[test]
#[cfg(unix)]
fn no_name_adds_a_line_to_the_output() {
    const FORGED: &str = "\nforged ... ok\n\u{202e}";
    let (folder, mut launch) = (Folder::new(), launch_of_copy());
    launch["buffers"][1]["name"] = FORGED.into();
    launch["buffers"][1]["after"] = "00000000".into();
    folder.write("copy.launch.json", launch.to_string());
    for (ending, text) in
        [("good.sg", SCALE), ("bad.sg", "?"), (".litmus", RACE), ("bad.litmus", "?")]
    {
        folder.write(&format!("a{FORGED}{ending}"), text);
    }
    for (status, line) in [
        (101, "test --from ."),
        (0, "test --from . --list"),
        (1, "litmus ."),
        (1, "bench --device cpu --from ."),
    ] {
        let out = <[String; 2]>::from(folder.exits(status, line)).concat();
        assert!(out.contains(r"a\nforged") && !out.contains("\nforged"), "{out}");
        assert!(!out.contains('\u{202e}'), "{out}");
    }
}

#[test]
fn a_kernel_and_its_parameters_may_be_called_by_the_words_of_a_file() {
    let folder = Folder::new();
    for [kernel, x, y, a] in [
        ["launch", "grid", "expect", "fault"],
        ["kernel", "shape", "anything", "warp_size"],
        ["%inf", "%nan", "%true", "poison"],
        ["block", "let", "store", "load"],
    ] {
        let text = SCALE.replace("scale", kernel);
        let words = text.split_inclusive([' ', ',', ':', '\n']).map(|word| {
            let (name, rest) = word.split_at(word.len() - 1);
            let names = [("x", x), ("y", y), ("a", a)];
            [names.iter().find(|it| it.0 == name).map_or(name, |it| it.1), rest].concat()
        });
        folder.write("k.sg", words.collect::<String>());
        assert_has(&folder.exits(0, "test --from k.sg").0, &["1 passed"]);
        folder.exits(0, "compile k.sg --emit ir -o printed.sg");
        let expected = folder.exits(0, "compile scale.sg -t sm_90").0;
        let expected = expected.replace("scale", kernel.trim_start_matches('%'));
        assert_eq!(folder.exits(0, "compile printed.sg -t sm_90").0, expected);
    }
}
