//! Tests of the passes. Those that need nvdisasm are ignored unless asked for, and find it by the
//! variable `SCOPEGEN_NVDISASM`. What the code computes is tested by the harness.

mod table;

use std::process::Command;
use std::string::String;
use std::vec::Vec;

/// The instructions that nvdisasm finds in a file, of which it must have no complaint.
fn disassemble(bytes: &[u8], options: &[&str]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let program = std::env::var_os("SCOPEGEN_NVDISASM").expect("SCOPEGEN_NVDISASM names nvdisasm");
    let output = Command::new(program).args(options).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    instructions(&String::from_utf8(output.stdout).unwrap())
}

/// Those of a listing, with single spaces.
fn instructions(listing: &str) -> Vec<String> {
    let texts = listing.lines().filter_map(|line| line.split_once("*/")?.1.split_once(';'));
    texts.map(|(text, _)| spaced(text)).collect()
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
