//! What LLVM makes of every row of the table, and of code that no kernel would give.

use super::random::{Generator, operations};
use super::*;
use crate::amdgpu::machine::{Budget, Encoding, Traits, Type};
use fastrand::Rng;
use scopegen_core::ir::Extension;

fn judge(kernels: &[Finished], target: Target) {
    let verdict = judge::find_tools().and_then(|()| forms(kernels, target).pass_every_judge());
    verdict.unwrap_or_else(|objection| panic!("{target}: {objection}"));
}

/// Those that the chip has.
fn operations_of(target: Target) -> Vec<Op> {
    let has_tf32 = target.has_extension(Extension::Tf32Products);
    operations().into_iter().filter(|it| has_tf32 || *it != Op::V_MFMA_F32_16X16X8_XF32).collect()
}

#[test]
fn the_comparison_of_mir_sees_every_instruction_and_where_branches_lead() {
    let target = chips()[0];
    let compared = |insts: &[Inst]| {
        judge::instructions(&forms(&[Finished::new("k", insts, RESOURCES, target)], target).mir)
    };
    // With few registers many comparisons write `vcc`, and so name no result.
    let mut random = Generator { rng: Rng::with_seed(0), registers: 16 };
    for op in operations() {
        let inst = random.instruction(op);
        assert_eq!(
            compared(&[inst]).lines().count(),
            compared(&[]).lines().count() + 1,
            "{inst:?}"
        );
    }
    let looping = |first, second| {
        let branch = |label| Inst::branch(Op::S_CBRANCH_SCC0, Label(label));
        compared(&[Inst::label(Label(0)), Inst::label(Label(1)), branch(first), branch(second)])
    };
    assert_ne!(looping(0, 1), looping(1, 0));
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_row_of_the_table() {
    for (seed, target) in (0..).zip(chips()) {
        let mut random = Generator { rng: Rng::with_seed(seed), registers: 256 };
        let kernel = |op: Op| {
            let insts: Vec<_> = (0..24).map(|_| random.instruction(op)).collect();
            Finished::new(op.row().name, &insts, RESOURCES, target)
        };
        judge(&operations_of(target).into_iter().map(kernel).collect::<Vec<_>>(), target);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn waits_and_hazards_of_random_programs() {
    for (seed, target) in (0..).zip(chips()) {
        // Each program draws on a few kinds of operation, so that the rare ones meet too.
        let kind = |op: &Op| {
            let row = op.row();
            let traits = row.traits & (Traits::TRANS | Traits::READS_VCC | Traits::ATOMIC);
            let masks = row
                .defs
                .iter()
                .chain(&row.uses)
                .position(|ty| matches!(ty, Type::Mask | Type::Lane));
            (
                row.encoding,
                traits.bits(),
                masks,
                row.encoding == Encoding::Global && row.uses[1].width() > 2,
            )
        };
        let mut operations = operations_of(target);
        operations.sort_by_key(kind);
        let kinds: Vec<_> = operations.chunk_by(|a, b| kind(a) == kind(b)).collect();
        let mut rng = Rng::with_seed(seed);
        let kernel = |number| {
            let mut pick = || {
                let kind = kinds[rng.usize(..kinds.len())];
                kind[rng.usize(..kind.len())]
            };
            let operations = [(); 8].map(|()| pick());
            let mut random = Generator { registers: 8 << rng.u32(..5), rng: rng.fork() };
            let insts = random.program(&operations, 80);
            Finished::new(&format!("program{number}"), &insts, RESOURCES, target)
        };
        judge(&(0..300).map(kernel).collect::<Vec<_>>(), target);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_plain_effort_leaves_no_wait_or_hazard() {
    let kernel = |(number, body)| {
        let plain = allocate::crowded(body).plain(Budget { sgprs: 32, vgprs: 32 });
        assert!(plain.resources.scratch_bytes > 0);
        Finished { name: format!("k{number}"), ..plain }
    };
    let far = format!(
        "for i in 0..@thread_pos {{ {} }}",
        "if c0 { v0 = rem v0, v1; v0 = add v0, v2 };".repeat(200)
    );
    let bodies = allocate::BODIES.into_iter().chain([far.as_str()]);
    let kernels: Vec<_> = bodies.enumerate().map(kernel).collect();
    assert!(kernels.iter().flat_map(|it| &it.insts).any(|it| it.op == Op::S_SETPC_B64));
    judge(&kernels, chips()[1]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn descriptors_for_any_resources_and_names() {
    let mut rng = Rng::with_seed(0);
    let long = "n".repeat(255);
    let awkward = ["true", "null", "y", "v0", "s1", "vcc", "exec", "s_nop", "_", "e5", &long];
    let names = awkward.map(String::from).into_iter().chain((0..128).map(|it| format!("k{it}")));
    let target = chips()[1];
    let kernel = |(name, inputs): (String, u8)| {
        let resources = Resources {
            sgprs: rng.u32(..=registers::SGPRS),
            vgprs: rng.u32(..=registers::VGPRS),
            lds_bytes: rng.u32(..=160 << 10) >> rng.u32(..20),
            scratch_bytes: rng.u32(..128 << 10) >> rng.u32(..20),
            inputs: Inputs::from_bits_truncate(inputs),
        };
        Finished::new(&name, &[], resources, target)
    };
    judge(&names.zip(0..=u8::MAX).map(kernel).collect::<Vec<_>>(), target);
}

#[test]
#[ignore = "needs LLVM 22"]
fn branches_on_either_side_of_their_reach() {
    let target = chips()[0];
    let wide = Inst::new(Op::V_MOV_B32, [Operand::vgpr(0, 1)], [Operand::literal(1000)]);
    let [head, middle, end] = [0, 1, 2].map(Label);
    let kernel = |(count, is_far): (usize, bool)| {
        let mut insts = vec![Inst::label(head), Inst::branch(Op::S_CBRANCH_SCC0, middle)];
        insts.extend([wide, Inst::branch(Op::S_BRANCH, end), Inst::label(middle)]);
        insts.extend(vec![wide; count]);
        insts.extend([Inst::branch(Op::S_CBRANCH_EXECNZ, head), Inst::label(end)]);
        let kernel = Finished::new(&format!("over{count}"), &insts, RESOURCES, target);
        let jumps = kernel.insts.iter().filter(|inst| inst.op == Op::S_SETPC_B64).count();
        assert_eq!(jumps, if is_far { 2 } else { 0 });
        kernel
    };
    judge(&[(16_368, false), (16_384, true)].map(kernel), target);
}
