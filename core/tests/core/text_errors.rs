//! Each error gives the line, the column, the offending text and the cause.

use crate::support::{file_around, parse};

/// `marked` is a file with the offending text between `«` and `»`.
#[track_caller]
pub(crate) fn assert_refused(marked: &str, cause: &str) {
    let (before, rest) = marked.split_once('«').unwrap();
    let source = marked.replace(['«', '»'], "");
    let error = parse(&source).expect_err(marked);
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let message = error.to_string();
    assert_eq!(error.text(), rest.split_once('»').unwrap().0, "{message}");
    assert!(message.starts_with(&format!("{line}:{column}: at ")), "{marked}\n{message}");
    assert!(message.contains(cause), "{marked}\n{message}");
}

#[test]
fn in_the_header() {
    for (marked, cause) in [
        ("«»", "at the end of the file: expected the format's version"),
        ("«kernel» k() {}", "expected the format's version, `scopegen 2`"),
        ("scopegen «3»\nall new syntax", "needs a newer scopegen"),
        ("scopegen «0»", "expected a version"),
        ("scopegen 1\nkernel «(») {}", "expected the kernel's name"),
        ("scopegen 1\nkernel «café»() {}", "ASCII"),
        ("scopegen 1\nkernel k(«x»: f32) {}", "expected `input`"),
        ("scopegen 1\nkernel k(input x: «f32x3») {}", "expected a type"),
        ("scopegen 1\nkernel k(input «nan»: f32) {}", "put `%` before it"),
        ("scopegen 1\nkernel k(input «%0»: f32) {}", "does not start with a digit"),
        ("scopegen 1\nkernel k(input «x»: f32 rank 9) {}", "more than 8 dimensions"),
        ("scopegen 1\nkernel k(input «x»: f32 rank 256) {}", "more than 8 dimensions"),
        ("scopegen 1\nkernel k(scalar «x»: f32x2) {}", "one component"),
        ("scopegen 1\nkernel k(input x: u8, output «x»: u8) {}", "the same name"),
        ("scopegen 1\nkernel k(output y: u8, «input» x: u8) {}", "inputs, then outputs"),
        ("scopegen 1\nkernel k(input x: u8 «output» y: u8) {}", "expected `,` or `)`"),
        ("scopegen 1\nkernel k() block 8, «0» {}", "threads, from 1"),
        ("scopegen 1\nkernel k() cluster 2, «0» {}", "blocks, from 1"),
        ("scopegen 1\nkernel k() block 8 «block» 8 {}", "given twice"),
        ("scopegen 1\nkernel k() unchecked «unchecked» {}", "given twice"),
        ("scopegen 1\nkernel k() «fast» {}", "`fast_math`"),
        ("scopegen 1\nkernel k() index «i64» {}", "expected `u32` or `u64`"),
        ("scopegen 1\nkernel k() { loop {}«»", "expected `}`"),
        ("scopegen 1\nkernel k() {}\n«kernel» j() {}", "expected `launch` or the end"),
    ] {
        assert_refused(marked, cause);
    }
}

#[test]
fn in_a_statement() {
    for (marked, cause) in [
        ("let é = «total» a, a", "expected an operation"),
        ("let b = «a»", "`copy`"),
        ("block {\n«end»", "expected an operation"),
        ("let b = add a,«\n»", "at the end of the line: expected an operand"),
        ("let b = add a «a»", "expected `,` or the end of the line"),
        ("let b = neg a«;»", "expected `,` or the end of the line"),
        ("let b = neg «\0»", "at `\\u{0}`"),
        ("let b = «add» a", "takes 2 operands"),
        ("let b = «add» a, a, a, a, a, a", "takes 2 operands"),
        ("let b = neg «c»", "nothing of this name"),
        ("«b» = neg a", "nothing of this name"),
        ("let b = neg «b»", "nothing of this name"),
        ("for i in 0..4 {}\nlet b = neg «i»", "has ended"),
        ("if true { let b = neg a } else { let c = neg «b» }", "has ended"),
        ("let b = neg «thread_pos»", "with `@`"),
        ("let b = neg «@thread»", "no such built-in"),
        ("let b: u8 = add 1, «256»", "not a value of u8"),
        ("let b = add a, «1e39»", "not a value of f32"),
        ("let b = add a, «1.5f32»", "not a value of f32"),
        ("let b = load x, «-1»", "not a value of u32"),
        ("let b = neg «1.5»:i32", "not a value of i32"),
        ("let «b» = cast a", "the operands do not give the type"),
        ("let «b» = shared 4", "the operands do not give the type"),
        ("«add» a, 1", "the result needs a place"),
        ("let b = «barrier»", "has no result"),
        ("let b = load.«quick» x, 0", "expected a setting"),
        ("let b = neg.«gpu» a", "no such setting"),
        ("fence.sc.gpu.«checked»", "no such setting"),
        ("fence.sc.gpu.«block»", "already has a setting"),
        ("let m: f16 = «matrix» 16, 16, 16", "needs a role"),
        ("barrier «#note»", "comments start with `//`"),
        ("barrier «#4294967296»", "32-bit tag"),
        ("for i «of» 0..4 {}", "expected `in`"),
        ("if true «return»", "expected `{`"),
        ("loop {} «else» {}", "only the scope of an `if`"),
    ] {
        assert_refused(&file_around(marked), cause);
    }
    assert_refused(&file_around(&("loop {".repeat(128) + "«loop» {")), "128 levels of nesting");
}

#[test]
fn from_the_verifier() {
    for (marked, cause) in [
        ("if true {\n} else {\n}\n\nstore n, 0, «a» #5", "(operation 3, tag 5): operand 3 is f32"),
        ("let «b»: u32 = neg a", "the result is u32, but must be f32"),
        ("«a» = neg a", "the result must be a local"),
        ("«for» i in 0..a {}", "not defined on f32"),
        ("for i in @rank..«9»:u64 {}", "operand 2 is u64, but must be u32"),
        ("for i in 0..@rank step «-1»:i64 {}", "operand 3 is i64, but must be u32"),
        ("«switch» a {}", "not defined on f32"),
        ("«case» 1 {}", "is not directly inside a `switch`"),
        ("switch @rank { case 1 { «default» {} } }", "is not directly inside a `switch`"),
        ("switch @rank { case 1 {}\n«barrier» }", "holds only `case` and `default`"),
        ("switch @rank { default {}\n«case» 1 {} }", "`default` is the last arm"),
        (
            "switch @rank { case 2 {}\ncase 1 {}\n«case» 2:u8 {} }",
            "an earlier case has the same label",
        ),
        ("switch @rank { «case» -1 {} }", "not a value of u32"),
        ("switch @rank { case «@rank» {} }", "operand 1 must be a constant"),
        ("let b = «not» a", "not defined on f32"),
        ("barrier\n«break»", "is not inside a loop"),
    ] {
        assert_refused(&file_around(marked), cause);
    }
    let cases: String = (0..1024).rev().map(|label| format!("case {label} {{}}\n")).collect();
    assert_refused(
        &file_around(&format!("switch @rank {{ {cases} «case» 1024 {{}} }}")),
        "more than 1024 cases",
    );
}

#[test]
fn lines_and_columns_are_as_an_editor_shows_them() {
    let place = |source| parse(source).unwrap_err().location().to_string();
    assert_eq!(place("\u{feff}scopegen x"), "1:10");
    assert_eq!(place("scopegen 1\r\n\r\n\tx"), "3:2");
    assert_eq!(place("scopegen 1\r\rx"), "3:1");
}

#[test]
fn an_error_in_a_function_names_its_calls() {
    let file = |calls: &str| {
        format!(
            "scopegen 2\nfn root(a) {{\nreturn «sqrt»(a)\n}}\nfn twice(a) {{\nreturn 2 * root(a)\n}}\nkernel k() {{\n{calls}\n}}"
        )
    };
    assert_refused(
        &file("let a = root(1:f32)\nlet b = root(@rank)"),
        "not defined on u32; in the call on line 10",
    );
    assert_refused(&file("let a = twice(@rank)"), "; in the call on line 6, within that on line 9");
    let of_an_argument = file("let a = root(1, 2)").replace(['«', '»'], "");
    assert!(parse(&of_an_argument).unwrap_err().to_string().ends_with("no parameter for this"));
}
