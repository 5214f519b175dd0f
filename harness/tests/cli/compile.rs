use crate::support::{Folder, SCALE, assert_has, exits};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

const COMPILE: &str = "compile scale.sg --target sm_90";

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

#[test]
fn every_way_out_gives_the_same_ptx() {
    let folder = Folder::new();
    let (ptx, err) = folder.exits(0, COMPILE);
    assert_has(&ptx, &[".target sm_90", ".entry scale"]);
    assert_eq!((err.as_str(), ptx.contains('\0')), ("", false));
    for flags in ["--emit asm", "-o -", "-o /dev/stdout", "-o /dev/fd/1"] {
        assert_eq!(folder.exits(0, &format!("{COMPILE} {flags}")).0, ptx, "{flags}");
    }
    assert_eq!(folder.exits(0, "compile scale.sg --target SM_90 -o out.ptx").0, "");
    assert_eq!(read(&folder, "out.ptx"), ptx);
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_sent_only_text() {
    let (folder, compile) = (Folder::new(), "compile scale.sg --target gfx942");
    assert_has(&folder.exits_on_a_terminal(2, compile), &["-o FILE"]);
    assert_has(&folder.exits_on_a_terminal(0, &format!("{compile} --emit asm")), &["s_endpgm"]);
    assert_eq!(folder.exits_on_a_terminal(0, &format!("{compile} -o scale.hsaco")), "");
}

#[test]
fn emitted_ir_keeps_the_options_and_compiles_to_the_same_code() {
    let folder = Folder::new();
    for file in ["scale.sg", "copy.json"] {
        let flags = "--unchecked --contract --fast-math";
        folder.exits(0, &format!("compile {file} --emit ir {flags} -o again.sg"));
        let again = folder.exits(0, "compile again.sg -t sm_80").0;
        assert_eq!(again, folder.exits(0, &format!("compile {file} -t sm_80 {flags}")).0);
        assert_ne!(again, folder.exits(0, &format!("compile {file} -t sm_80")).0);
    }
}

#[test]
fn stats_are_one_line_of_json_on_standard_error() {
    let (ptx, err) = Folder::new().exits(0, &format!("{COMPILE} --stats"));
    let stats: serde_json::Value = serde_json::from_str(&err).unwrap();
    assert_eq!(err.lines().count(), 1);
    assert_eq!(stats["bytes"], ptx.len());
    assert!(stats["compile_ns"].as_u64() > Some(0));
}

#[test]
fn each_amd_form_is_given_where_it_exists_and_refused_elsewhere() {
    let folder = Folder::new();
    let compile = |status, flags: &str| folder.exits(status, &format!("compile scale.sg {flags}"));
    let (_, stats) = compile(0, "-t gfx942 --stats -o scale.hsaco");
    assert!(fs::read(folder.path("scale.hsaco")).unwrap().starts_with(b"\x7fELF"));
    let stats: serde_json::Value = serde_json::from_str(&stats).unwrap();
    assert!(stats["instructions"].as_u64() > Some(0) && stats["vgprs"].as_u64() > Some(0));
    assert_has(&compile(0, "-t gfx942 --emit asm").0, &["s_endpgm"]);
    assert_has(&compile(0, "-t gfx950 --emit mir").0, &["S_ENDPGM"]);
    assert_has(&compile(0, "-t gfx1201 --emit llvm").0, &["@scale(", "gfx1201"]);
    assert_has(&compile(0, "-t gfx1201 --emit ir").0, &["kernel scale"]);

    assert_has(&compile(2, "-t gfx1100").1, &["--via llvm"]);
    assert_has(&compile(2, "-t gfx942 --via llvm --emit mir").1, &["not LLVM's"]);
    for flags in ["--emit llvm", "--emit mir", "--via llvm"] {
        assert_has(&compile(2, &format!("-t sm_90 {flags}")).1, &["for AMD chips"]);
    }
}

#[test]
fn a_missing_or_unknown_target_lists_the_known_ones() {
    let folder = Folder::new();
    for line in ["compile scale.sg", "compile scale.sg --target sm_1"] {
        assert_has(&folder.exits(2, line).1, &["sm_75", "sm_120"]);
    }
}

#[test]
fn a_failure_leaves_the_output_and_its_folder_as_they_were() {
    let folder = Folder::new();
    folder.write("out.ptx", "earlier");
    folder.write("typo.sg", SCALE.replace("mul", "mull"));
    folder.write("huge.sg", SCALE.replace("block 4", "block 4096"));
    let entries = || fs::read_dir(folder.path(".")).unwrap().count();
    let before = entries();
    for (file, cause) in [("typo.sg", "mull"), ("huge.sg", "4096"), ("missing.sg", "No such")] {
        let (_, err) = folder.exits(1, &format!("compile {file} -t sm_90 -o out.ptx"));
        assert_has(&err, &[file, cause]);
    }
    for output in ["missing/out.ptx", ".", "/dev/full", "./scale.sg"] {
        assert_has(&folder.exits(1, &format!("{COMPILE} -o {output}")).1, &[output]);
    }
    assert_eq!((read(&folder, "out.ptx"), entries()), ("earlier".into(), before));
    assert_eq!(read(&folder, "scale.sg"), SCALE);
}

#[test]
fn links_and_permissions_survive() {
    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    folder.write("old.ptx", "earlier");
    fs::set_permissions(folder.path("old.ptx"), Permissions::from_mode(0o640)).unwrap();
    for file in ["old.ptx", "new.ptx"] {
        let link = format!("{file}.link");
        symlink(file, folder.path(&link)).unwrap();
        folder.exits(0, &format!("{COMPILE} -o {link}"));
        assert!(folder.path(&link).is_symlink());
        assert_eq!(read(&folder, file), folder.exits(0, COMPILE).0);
    }
    assert_eq!((mode("old.ptx"), mode("new.ptx")), (0o640, mode("scale.sg")));
}

#[test]
fn a_redirected_descriptor_is_appended_to_rather_than_replaced() {
    let folder = Folder::new();
    folder.write("log", "earlier\n");
    let log = File::options().append(true).open(folder.path("log")).unwrap();
    exits(0, folder.command(&format!("{COMPILE} -o /dev/stderr")).stderr(log));
    assert_eq!(read(&folder, "log"), format!("earlier\n{}", folder.exits(0, COMPILE).0));
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_a_full_disk_is_an_error() {
    let folder = Folder::new();
    for line in [COMPILE, "", "test --list"] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(line).stdout(closed).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{line}");
    }
    let full = File::create("/dev/full").unwrap();
    assert_has(&exits(1, folder.command(COMPILE).stdout(full)).1, &["No space"]);
}

#[test]
fn ssa_is_printed_after_any_stage() {
    let folder = Folder::new();
    folder.write(
        "four.sg",
        "scopegen 1\nkernel four(output y: u32) {\nfor i in 0..4 {\nstore y, i, i\n}\n}",
    );
    let compile = |status, flags: &str| folder.exits(status, &format!("compile four.sg {flags}"));
    for (flags, stores) in [
        ("-t gfx942", 4),
        ("-t gfx942 --after lowering", 1),
        ("-t gfx942 --via llvm", 1),
        ("-t sm_90", 1),
        ("-t sm_90 --after Unroll", 4),
    ] {
        let (ssa, _) = compile(0, &format!("--emit ssa {flags}"));
        assert!(ssa.starts_with("kernel four {\n"), "{ssa}");
        assert_eq!(ssa.matches("store.global").count(), stores, "{flags}");
    }
    assert_has(&compile(2, "-t sm_90 --after hoist").1, &["--emit ssa"]);
    assert_has(&compile(2, "-t sm_90 --emit ssa --after polish").1, &["lowering", "hoist"]);
}
