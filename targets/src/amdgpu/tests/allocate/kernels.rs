//! What selection really makes must be allocated rightly too, however few the registers.

use super::{FULL, Pass, Program, TIGHT, prove};
use crate::Format;
use crate::amdgpu::machine::{Encoding, Inst, Op};
use crate::amdgpu::tests::{chips, selected};
use crate::machine::tests::each;
use std::format;
use std::string::String;

fn optimised(source: &str) -> Program {
    selected(source, chips()[0].passes(Format::Native)).unwrap()
}

/// Holds many vectors, scalars and masks across `body`, which may use `a`, `u` and the first of each.
pub(crate) fn crowded(body: &str) -> Program {
    let source = format!(
        "scopegen 1; kernel k(input x: u64, output y: u64, scalar n: u64, scalar trips: u32) block 64 {{
        let a = load x, @thread_pos; let u = copy n; {} {body}; {} store y, @thread_pos, a; }}",
        each(24, "let v# = mul a, 1#1; a = xor a, v#; let s# = mul u, 1#1; u = xor u, s#; let c# = gt a, s#;"),
        each(24, "a = fma a, v#, s#; a = select c#, a, u;"),
    );
    optimised(&source)
}

pub(crate) const BODIES: [&str; 6] = [
    "let i: u32 = cast v1; v0 = load x, i; store y, i, v2",
    "for i in 0..trips { v0 = add v0, v1; s0 = add s0, s1; a = select c0, a, v0 }",
    "for i in 0..@thread_pos { v0 = load x, i; if c0 { v1 = add v1, s0; continue }; v2 = add v2, v1 }",
    "for i in 0..trips { for j in 0..@thread_pos { v0 = add v0, v1; let stop = eq v0, s0; if stop { return } } }",
    "loop { v0 = div v0, v1; let stop = lt v0, v2; if stop { break }; c0 = gt v0, s1 }",
    "if c0 { v0 = add v1, s0 } else { v1 = warp_sum v0 }",
];

#[test]
fn selected_code_is_proved() {
    for body in BODIES {
        let program = crowded(body).scheduled();
        for (pass, budget) in [(Pass::Allocate, FULL), (Pass::Allocate, TIGHT), (Pass::Fold, TIGHT)]
        {
            let (allocated, resources) = program.pass(pass, budget);
            assert!(resources.sgprs <= budget.sgprs && allocated.count(Op::V_WRITELANE_B32) > 0);
            prove(&program, &allocated).unwrap_or_else(|fault| panic!("{body}: {fault}"));
        }
    }
}

#[test]
fn sums_in_pairs_of_registers_do_not_make_a_kernel_spill() {
    let source = format!(
        "scopegen 1; kernel k(input x: u32, output y: u32, scalar n: u32) block 64 {{
        let a = load x, @thread_pos; {} for i in 0..n {{ {} }}; {} store y, @thread_pos, a; }}",
        each(200, "let v# = xor a, #;"),
        each(200, "v# = fma v#, i, a;"),
        each(200, "a = fma a, a, v#;"),
    );
    let (allocated, _) = optimised(&source).pass(Pass::ScheduleAndAllocate, FULL);
    assert!(allocated.count(Op::V_MAD_U64_U32) > 0);
    assert_eq!(allocated.count(Op::SCRATCH_STORE_DWORD), 0);
}

#[test]
fn a_product_and_a_sum_of_words_are_one_instruction_without_moves() {
    let source = "scopegen 1; kernel k(input x: u32, output y: u32, scalar n: u32) {
        let a = load x, @thread_pos; let b = xor a, n
        for i in 0..n { a = fma a, 3, b; a = fma a, 5, b }; store y, @thread_pos, a; }";
    let program = optimised(source).scheduled();
    let (allocated, _) = program.pass(Pass::Allocate, FULL);
    prove(&program, &allocated).unwrap();
    let products = allocated.insts.iter().skip_while(|it| it.op != Op::V_MAD_U64_U32);
    let vector_work =
        products.take_while(|it| it.target().is_none()).filter(|it| it.row().is_valu());
    // The loop is unrolled eight times.
    assert!(vector_work.map(|it| it.op).eq([Op::V_MAD_U64_U32; 2 * 8]));
}

#[test]
fn a_loop_that_may_return_has_no_spill_code() {
    let loops = (0..300).step_by(30).map(|first| {
        let steps = (first..first + 30).map(|it| format!("v{it} = xor v{it}, i;"));
        format!(
            "for i in 0..n {{ {} let done = eq v{first}, n; if done {{ return }} }};",
            steps.collect::<String>()
        )
    });
    let source = format!(
        "scopegen 1; kernel k(input x: u32, output y: u32, scalar n: u32) block 64 {{
        let a = load x, @thread_pos; {} {} {} store y, @thread_pos, a; }}",
        each(300, "let v# = add a, 1#;"),
        loops.collect::<String>(),
        each(300, "a = fma a, a, v#;"),
    );
    let program = optimised(&source).scheduled();
    let (allocated, _) = program.pass(Pass::Allocate, FULL);
    prove(&program, &allocated).unwrap();
    let is_spill_code = |inst: &Inst| inst.row().encoding == Encoding::Scratch;
    assert!(allocated.insts.iter().any(is_spill_code));
    for (end, branch) in allocated.insts.iter().enumerate().filter(|(_, it)| it.target().is_some())
    {
        let head = allocated.insts[..end].iter().position(|it| it.marks() == branch.target());
        assert!(head.is_none_or(|head| !allocated.insts[head..end].iter().any(is_spill_code)));
    }
}
