//! Whole cubins and listings.

use super::kernels::{BODIES, Owned, crowded, parse};
use super::{disassemble, hopper, instructions};
use crate::compile::Effort;
use crate::inspect::compile_with_effort;
use crate::machine::tests::each;
use crate::sass::subroutines::{self, Subroutines};
use crate::{Counts, Format, compile_as, size_bound_as};
use scopegen_core::Error;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

pub(super) fn compiled(
    kernels: &[Owned],
    format: Format,
    effort: Effort,
) -> Result<(Vec<u8>, Counts), Error> {
    let kernels: Vec<_> = kernels.iter().map(Owned::kernel).collect();
    let sizes = size_bound_as(&kernels, hopper(), format);
    let (mut workspace, mut output) = (vec![0; sizes.workspace], vec![0; sizes.output]);
    let module =
        compile_with_effort(&kernels, (hopper(), format, effort), &mut workspace, &mut output)?;
    Ok((module.code().to_vec(), module.counts().unwrap()))
}

pub(super) fn listing(kernel: Owned) -> Vec<String> {
    let (text, counts) = compiled(&[kernel], Format::Sass, Effort::Full).unwrap();
    instructions(str::from_utf8(&text).unwrap())[..counts.instructions as usize].to_vec()
}

pub(super) fn count(listing: &[String], mnemonic: &str) -> usize {
    listing.iter().filter(|it| it.contains(mnemonic)).count()
}

/// nvdisasm names the places in a cubin by labels, where the listing has addresses.
fn without_target(instruction: &str) -> &str {
    let jumps = ["BRA", "BSSY", "CALL", "RET"].iter().any(|it| instruction.contains(it));
    if jumps { instruction.rsplit_once(' ').unwrap().0 } else { instruction }
}

#[test]
#[ignore = "needs nvdisasm"]
fn nvdisasm_reads_a_cubin_of_many_kernels_as_the_listing_has_it() {
    for (effort, held) in [(Effort::Full, 3), (Effort::Plain, 130)] {
        let kernels =
            (0..).zip(BODIES).map(|(number, body)| crowded(&format!("k{number}"), held, body));
        let kernels: Vec<_> = kernels.collect();
        let [cubin, text] =
            [Format::Cubin, Format::Sass].map(|it| compiled(&kernels, it, effort).unwrap().0);
        let ours = instructions(str::from_utf8(&text).unwrap());
        let theirs = disassemble(&cubin, &["--print-code"]);
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(without_target(ours), without_target(theirs));
        }
    }
}

#[test]
fn the_code_is_the_same_whatever_the_buffers_held() {
    for body in BODIES {
        let kernel = crowded("k", 12, body);
        let (kernels, clean) =
            ([kernel.kernel()], compiled(&[crowded("k", 12, body)], Format::Cubin, Effort::Full));
        let sizes = size_bound_as(&kernels, hopper(), Format::Cubin);
        let (mut workspace, mut output) =
            (vec![0xa7; sizes.workspace + 1], vec![0xa7; sizes.output]);
        let module =
            compile_as(&kernels, hopper(), Format::Cubin, &mut workspace[1..], &mut output);
        assert!(module.unwrap().code() == clean.unwrap().0, "{body}");
    }
}

#[test]
fn a_kernel_has_each_subroutine_once() {
    let code = listing(crowded("k", 4, "v0 = div v0, v1; v1 = rem v1, v2; v2 = div v2, v3"));
    assert_eq!([count(&code, "CALL"), count(&code, "RET")], [3, 1]);
    let mut all = 0;
    Subroutines::new(u8::MAX, 0).each(&mut |_| all += 1);
    assert!(all <= subroutines::INSTRUCTIONS, "{all}");
}

#[test]
fn a_short_arm_is_guarded_and_a_long_one_has_a_convergence_barrier() {
    let short = listing(crowded("k", 2, "if c0 { store y, 7, v1 }"));
    assert_eq!([count(&short, "BRA"), count(&short, "BSSY")], [0, 0]);
    let long = listing(crowded("k", 2, "if c0 { v1 = div v1, v0 }"));
    assert_eq!([count(&long, "BSSY"), count(&long, "BSYNC"), count(&long, "WARPSYNC")], [1, 1, 0]);
}

#[test]
fn past_the_last_barrier_a_warp_operation_gathers_its_own_lanes() {
    for (depth, gathers) in [(16, false), (17, true)] {
        let opens: String = (0..depth)
            .map(|it| format!("let t{it} = gt v1, {it}; if t{it} {{ store y, {it}, v1;"))
            .collect();
        let closes = "}; store y, n, v0;".repeat(depth);
        let code = listing(crowded(
            "k",
            2,
            &format!("{opens} v0 = div v0, v1; {closes} v0 = shuffle v0, 1"),
        ));
        assert_eq!((count(&code, "BSSY"), count(&code, "WARPSYNC") > 0), (16, gathers));
    }
}

#[test]
fn sums_stay_in_place_through_nested_loops() {
    let kernel = parse(&format!(
        "kernel k(input h: f16, output z: f32, scalar n: u32) block 32 unchecked {{
        let l: f16 = matrix.a 16, 16, 16; let r: f16 = matrix.b 16, 16, 16; {}
        for i in 0..n {{ for j in 0..i {{ l = matrix_load h, 16; r = matrix_load h, n; {} }} }}; {} }}",
        each(12, "let m#: f32 = matrix.accumulator 16, 16, 16;"),
        each(12, "m# = matrix_mul_add l, r, m#; m# = matrix_mul_add l, r, m#;"),
        each(12, "let s# = slice z, 1#00, 9999; matrix_store s#, 16, m#;"),
    ));
    let registers = compiled(&[kernel], Format::Cubin, Effort::Full).unwrap().1.registers;
    assert!(registers < 12 * 8 + 48, "{registers}");
}
