//! What selection and scheduling do for speed alone.

use super::kernels::parse;
use super::modules::{compiled, count, listing};
use crate::Format;
use crate::compile::Effort;
use std::format;
use std::string::String;
use std::vec::Vec;

fn each(times: usize, line: &str) -> String {
    (0..times).map(|it| line.replace('#', &format!("{it}"))).collect()
}

/// Writes four neighbours from `first` on, and reads another thread's.
fn through_shared(elem: &str, first: &str) -> Vec<String> {
    listing(parse(&format!(
        "kernel k(input x: f32x4, output y: {elem}) block 64 unchecked {{
        let near: {elem} = shared 1024; let v = load x, @thread_pos; let at = {first}; {} barrier
        {} }}",
        each(
            4,
            "let i# = add at, #; let e# = extract v, #; let h#: TYPE = cast e#; store near, i#, h#;"
        )
        .replace("TYPE", elem),
        each(4, "let j# = add at, 26#; let r# = load near, j#; store y, j#, r#;"),
    )))
}

#[test]
fn aligned_neighbours_in_shared_memory_are_moved_together() {
    let aligned = through_shared("f32", "mul @thread_pos, 4");
    assert_eq!(["STS", "STS.128", "LDS", "LDS.128"].map(|it| count(&aligned, it)), [1; 4]);
    let unaligned = through_shared("f32", "mul @thread_pos, 5");
    assert_eq!(["STS", "LDS"].map(|it| count(&unaligned, it)), [4; 2]);
}

#[test]
fn neighbouring_halves_are_rounded_in_pairs() {
    let code = through_shared("f16", "mul @thread_pos, 4");
    assert_eq!(["STS.64", "F2FP", "PRMT"].map(|it| count(&code, it)), [1, 2, 0]);
}

#[test]
fn indices_that_are_needed_much_later_take_no_registers_meanwhile() {
    let kernel = parse(&format!(
        "kernel k(input x: f32, output y: f32) block 64 {{ let s = load x, @thread_pos; {} barrier; {} }}",
        each(60, "let i# = add @absolute_pos, 1#00; let v# = load x, i#; s = add s, v#;"),
        each(60, "store y, i#, s;"),
    ));
    let registers = compiled(&[kernel], Format::Cubin, Effort::Full).unwrap().1.registers;
    assert!(registers <= 40, "{registers}");
}
