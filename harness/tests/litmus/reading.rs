//! The format, and what is said of a file that breaks it.

use crate::support::{FIRST, on_cpu, outcomes, test};
use scopegen_harness::device::Host;
use scopegen_harness::litmus::Test;

const EVERYTHING: &str = r#"ptx a+name.with-signs
"A description { over
two lines"
(* a comment { *)
{ x = 1; P3:r1 = -2; 1:r0 = 0x10; p = &x; 3:r2 = x; };
 P3@cta 2, gpu 4   | 1 @ cta 0,cluster 1,gpu 4 ; << a setting >>
 ld.weak.cta r0, p | LC00:                     ;
                   | beq r0,0,LC00             ;
 st.weak y, r1     |                           ;
locations [y; P1:r0;]
filter 1:r0 > 0;
final (3:r0 = x /\ P3: r2 == 3:r0 /\ [x] = 1 /\ 1 == x[0] /\ y == -2);
with tso: ~exists; default: exists;
"#;

#[test]
fn every_part_of_the_grammar_is_read_with_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let histogram =
            on_cpu(&Test::parse(String::new(), &EVERYTHING.replace('\n', ending)).unwrap());
        assert_eq!(outcomes(&histogram)[0][..2], [-2, 16]);
        assert_eq!(histogram.in_question(), histogram.completed());
    }
}

#[test]
fn not_binds_tighter_than_and_which_binds_tighter_than_or() {
    for (formula, holds) in [
        (r"0 = 0 \/ 0 = 1 /\ 0 = 1", true),
        (r"(0 = 0 \/ 0 = 1) /\ 0 = 1", false),
        (r"~0 = 0 /\ 0 = 1", false),
        (r"not (0 = 0 /\ 0 = 1)", true),
        (r"-1 < 0 /\ 0 <= 0 /\ 1 > 0 /\ 0 >= 0 /\ 0 != 1", true),
        (r"0 < 0 \/ 1 <= 0 \/ 0 > 0 \/ 0 >= 1 \/ 0 != 0", false),
    ] {
        let histogram = on_cpu(&test("", &[(FIRST, "")], &format!("exists {formula}")));
        assert_eq!(histogram.in_question() > 0, holds, "{formula}");
    }
}

const GOOD: &str = "PTX good
{
x = 0;
P1:r1 = 0;
}
P0@cta 0,gpu 0 | P1@cta 1,gpu 0 ;
st.weak x, 1 | LC0: ;
fence.sc.gpu | ld.acquire.gpu r1, x ;
red.relaxed.gpu.add x, 1 | beq r1, 0, LC0 ;
exists
(P1:r1 == 1)
";

#[test]
fn a_mistake_gets_its_line_and_its_cause() {
    for (from, to, line, cause) in [
        (GOOD, "", 1, "expected `PTX`, the only language that is read, but the file ends"),
        ("PTX", "X86", 1, "but found `X86`"),
        ("{", "", 1, "the initial state, in `{ }`, is missing"),
        ("x = 0;", "x = 0", 3, "expected `;` or `}`, but found `P1`"),
        ("x = 0", "x = 99999999999999999999", 3, "at most 64 bits"),
        ("x = 0", "x = 18446744073709551615", 3, "a signed number"),
        ("x = 0", "x = -0xffffffffffffffff", 3, "a signed number"),
        ("x = 0", "x = 0; x = 1", 3, "`x` is given two starting values"),
        ("P1:r1 = 0", "P1:r1 = 0; 1:r1 = &x", 4, "`r1` is given two starting values"),
        ("x = 0", "x @ magic aliases y", 3, "one of `generic`, `constant`"),
        ("P1:r1 = 0", "P2:r1 = 0", 4, "there is no thread P2"),
        ("P1:r1 = 0", "P1:y = 0", 4, "expected a register"),
        ("P1@", "P0@", 6, "P0 is declared twice"),
        ("cta 1,", "cta 0,cluster 1,", 6, "cta 0 is placed in two clusters"),
        ("cta 1,gpu 0", "cta 1", 6, "expected `,`, but found `;`"),
        ("st.weak", "mov", 7, "expected an instruction, but found `mov`"),
        ("st.weak", "st.acquire.gpu", 7, "a store cannot be `acquire`"),
        ("st.weak", "st.strong", 7, "one of `weak`, `relaxed`"),
        ("st.weak x, 1", "st.weak r0, 1", 7, "expected a location, but found `r0`"),
        ("st.weak x, 1", "st.weak x, y", 7, "expected a register or a number"),
        ("LC0: ;", "LC0:", 7, "expected `|` or `;`, but found `fence`"),
        (" | LC0: ;", " ;", 7, "a row has a column for each of the 2 threads"),
        ("LC0: ;", "LC0: | ;", 7, "a row has a column for each of the 2 threads"),
        ("fence.sc.gpu", "fence.relaxed.gpu", 8, "a fence cannot be `relaxed`"),
        ("fence.sc.gpu", "fence.sc.warp", 8, "one of `cta`, `cluster`, `gpu`, `sys`"),
        ("fence.sc.gpu", "(* fence", 8, "`(*` is never closed"),
        ("fence.sc.gpu", "fence.sc.gpu é", 8, "but found `é`"),
        ("ld.acquire.gpu", "ld.acquire", 8, "`acquire` needs a scope"),
        ("ld.acquire.gpu", "ld", 8, "needs an ordering"),
        ("ld.acquire.gpu r1, x", "LC0:", 8, "the label `LC0` is defined twice"),
        ("gpu.add", "gpu.cas", 9, "but found `cas`"),
        ("0, LC0", "0, LC1", 9, "P1 has no label `LC1`"),
        ("red.relaxed.gpu.add x, 1", "goto LC0", 9, "P0 has no label `LC0`"),
        ("exists", "~forall", 10, "expected `exists`, but found `forall`"),
        ("(P1:r1", "(P1:r2", 11, "P1 has no register `r2`"),
        ("(P1:r1", "(z", 11, "there is no location `z`"),
        ("(P1:r1", "(x[1]", 11, "`x` has only element 0"),
        ("== 1)", "== 1", 11, "expected `)`, but the file ends"),
        ("== 1)", "== 1))", 11, "expected the end of the file"),
        ("(P1", &"(".repeat(10_000), 11, "nests more than 200 deep"),
        ("(P1", &"~".repeat(10_000), 11, "nests more than 200 deep"),
        ("(P1", &"(".repeat(100_000), 11, "at most 20000 words and signs"),
        ("st.weak", "(* \r \r\n *) mov", 9, "expected an instruction"),
    ] {
        assert!(GOOD.contains(from), "{from}");
        let error = Test::parse(String::new(), &GOOD.replacen(from, to, 1)).unwrap_err();
        assert!(error.line == line && error.cause.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_file_that_is_cut_short_or_lacks_a_character_is_refused_or_builds() {
    let (cpu, mut refused) = (Host::cpu(32), 0);
    for source in [GOOD, EVERYTHING] {
        for (before, after) in (0..source.len()).map(|at| (&source[..at], &source[at + 1..])) {
            for damaged in [before.to_owned(), format!("{before}{after}")] {
                match Test::parse(String::new(), &damaged) {
                    Ok(test) => assert!(test.kernel(&cpu).is_ok(), "{damaged}"),
                    Err(error) => {
                        assert!(error.line <= source.lines().count(), "{error}");
                        refused += 1;
                    }
                }
            }
        }
    }
    assert!(refused > GOOD.len());
}

#[test]
fn no_value_is_cut_to_32_bits() {
    let doubled = |step: &str| format!("ld r0, 32767; {} st.weak x, r0", step.repeat(17));
    for (code, x) in [
        (
            "ld r0, 32767; L:; add r0, r0, r0; add r1, r1, 1; blt r1, 17, L; st.weak x, r0",
            32767 << 17,
        ),
        (&doubled("add r0, r0, r0;"), 32767 << 17),
        (&doubled("sub r1, 0, r0; sub r0, r0, r1;"), 32767 << 17),
        (&doubled("st.weak x, r0; red.relaxed.gpu.add x, r0; ld.weak r0, x;"), 32767 << 17),
        (
            "ld r0, 1; L:; add r1, r0, 1; or r0, r0, r1; add r2, r2, 1; blt r2, 39, L; st.weak x, r0",
            (1 << 40) - 1,
        ),
    ] {
        assert_eq!(outcomes(&on_cpu(&test("", &[(FIRST, code)], "exists x > 0"))), [[x]], "{code}");
    }
}
