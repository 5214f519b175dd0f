//! What LLVM's tools make of the `amdgpu` back end's code objects, listings and MIR.

#[path = "../../../targets/src/amdgpu/tests/judge.rs"]
mod judge;

use crate::{Batch, Outcome};
use judge::{Forms, Verdict};
use libtest_mimic::Trial;
use scopegen::ir::{Builtin::ThreadPos, Constant, Elem::U32, Kernel, KernelBuilder};
use scopegen::{Format, Target};
use scopegen_harness::case::{Buffer, Case, Contents, Expected, Tolerance};
use scopegen_harness::launch::Binding;
use scopegen_harness::{device, kernels, litmus, runner, sg};
use scopegen_runtime::heap::{self, Compiler, OwnedKernel};
use std::sync::Arc;

pub(crate) fn trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    let found = judge::find_tools();
    let mut trials = Vec::new();
    for &chip in Target::ALL.iter().filter(|chip| chip.has_format(Format::Mir)) {
        let name = |subject: &str| format!("code_objects::{chip}::{subject}");
        trials.extend(batches.iter().cloned().map(|batch| {
            let name = name(&format!("accepted::{}", batch.name));
            runner::needing(found.clone(), name, move |()| are_accepted(batch.kernels()?, chip))
        }));
        let objects = move |()| each_judge_can_object(chip);
        let long = move |()| are_accepted(&[long_branches()?.kernel], chip);
        let litmus = move |()| are_accepted(&litmus_kernels(chip)?, chip);
        trials.extend([
            runner::needing(found.clone(), name("each_judge_can_object"), objects),
            runner::needing(found.clone(), name("accepted::long_branches"), long),
            runner::needing(found.clone(), name("accepted::litmus"), litmus),
            Trial::test(name("long_branches_are_right"), move || long_branches_are_right(chip)),
        ]);
    }
    trials
}

fn forms(kernels: &[Kernel<'_>], chip: Target) -> Outcome<Forms> {
    let write = |format| {
        Compiler::new(format).compile_with(kernels, chip, |module| module.code().to_vec()).map_err(
            |error| format!("`{}`: {error}", kernels[error.kernel().unwrap_or(0) as usize].name()),
        )
    };
    Ok(Forms {
        chip: chip.name(),
        object: write(Format::Native)?,
        listing: String::from_utf8(write(Format::Assembly)?)?,
        mir: String::from_utf8(write(Format::Mir)?)?,
    })
}

/// The kernels go into as few modules as their names allow.
fn are_accepted(kernels: &[OwnedKernel], chip: Target) -> Outcome {
    let mut modules: Vec<Vec<Kernel<'_>>> = Vec::new();
    let is_portable = |kernel: &Kernel<'_>| kernel.extensions().all(|it| chip.has_extension(it));
    for kernel in kernels.iter().map(OwnedKernel::kernel).filter(is_portable) {
        match modules.iter_mut().find(|all| all.iter().all(|it| it.name() != kernel.name())) {
            Some(members) => members.push(kernel),
            None => modules.push(vec![kernel]),
        }
    }
    modules.iter().try_for_each(|members| Ok(forms(members, chip)?.pass_every_judge()?))
}

/// These depend on the device, so no batch has them. They are renamed to fit in one module.
pub(crate) fn litmus_kernels(chip: Target) -> Outcome<Vec<OwnedKernel>> {
    let device = device::open(&format!("sim:{chip}"))?;
    let mut tests = litmus::family();
    tests.retain(|test| test.reason_to_skip(&*device).is_none());
    assert!(!tests.is_empty(), "{chip} skips every litmus test");
    let renamed = |(number, test): (usize, &litmus::Test)| {
        let text = test.kernel(&*device)?.kernel().to_string();
        Ok(sg::read(&text.replacen("kernel ", &format!("kernel k{number}_"), 1))?.kernel)
    };
    tests.iter().enumerate().map(renamed).collect()
}

fn each_judge_can_object(chip: Target) -> Outcome {
    let matmul = kernels::ALL.iter().find(|it| it.name == "matmul_tensor_core").expect("bundled");
    let good = forms(&[matmul.case().kernel.kernel()], chip)?;
    good.pass_every_judge()?;

    let find = |bytes: &[u8]| {
        good.object.windows(bytes.len()).position(|it| it == bytes).expect("the sample has it")
    };
    let without_bit = |position: usize| {
        let mut bad = good.clone();
        bad.object[position] &= bad.object[position] - 1;
        bad
    };
    // `s_endpgm`, the float modes in a descriptor, and a key that every kernel must have.
    let code = without_bit(find(&[0, 0, 0x81, 0xbf]) + 2);
    let descriptor = without_bit(find(&[0xaf, 0]));
    let metadata = without_bit(find(b".wavefront_size") + 1);
    let with_line = |word: &str, edit: fn(&str) -> String| {
        let line = good.mir.lines().find(|line| line.contains(word)).expect("the sample has it");
        Forms { mir: good.mir.replacen(line, &edit(line), 1), ..good.clone() }
    };
    let no_wait = with_line("S_WAITCNT", |_| String::new());
    let no_padding = with_line("S_NOP", |_| String::new());
    let no_result = with_line("V_MFMA", |line| line.replacen("_vgprcd", "", 1));

    type Judge = fn(&Forms) -> Verdict;
    let objections: [(&Forms, Judge, &str); 9] = [
        (&code, Forms::listing_assembles_alike, ".text differs"),
        (&descriptor, Forms::listing_assembles_alike, ".rodata differs"),
        (&metadata, Forms::listing_assembles_alike, ".note differs"),
        (&metadata, Forms::object_is_well_formed, "Invalid AMDGPU Metadata"),
        (&code, Forms::mir_is_the_same_code, ".text differs"),
        (&no_wait, Forms::mir_is_the_same_code, ".text differs"),
        (&no_wait, Forms::passes_change_nothing, "LLVM's:\nS_WAITCNT"),
        (&no_padding, Forms::passes_change_nothing, "LLVM's:\nS_NOP"),
        (&no_result, Forms::passes_change_nothing, "Bad machine code"),
    ];
    objections.into_iter().try_for_each(|(bad, judge, reason)| match judge(bad) {
        Err(objection) if objection.contains(reason) => Ok(()),
        other => Err(format!("expected \"{reason}\", not {other:?}").into()),
    })
}

/// A loop around a branch over more than 128 KiB, which the first wave takes and the second does not.
fn long_branches() -> Outcome<Case> {
    const THREADS: u32 = 128;
    const FIRST_INSIDE: u32 = 70;
    const TRIPS: u32 = 2;
    let factors = || (0..9000).map(|step: u32| step.wrapping_mul(0x9e37_79b9) | 0x101);
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("long_branches", storage).block_size([THREADS, 1, 1]);
        let (out, trips) = (s.output("out", U32), s.scalar("trips", U32));
        let value = s.copy(ThreadPos);
        s.for_range(0, trips, |_| {
            s.if_then(s.ge(ThreadPos, FIRST_INSIDE), || {
                for factor in factors() {
                    s.assign(value, s.add(s.mul(value, factor), ThreadPos));
                }
            });
        });
        s.store(out, ThreadPos, value);
        s.finish()
    })?;
    let expected = (0..THREADS).map(|thread| {
        let trips = if thread >= FIRST_INSIDE { TRIPS } else { 0 };
        let steps = (0..trips).flat_map(|_| factors());
        steps.fold(thread, |value, factor| value.wrapping_mul(factor).wrapping_add(thread))
    });
    let number = |value: u32| Constant::converted(U32, value);
    let expected: Contents = expected.map(number).collect();
    let before = Contents::poison(expected.size());
    let after = Expected::Values(expected, Tolerance::Exact);
    let out = Buffer { name: "out".into(), elem: U32, before, after };
    let bindings = [Binding::flat(0, THREADS.into()), Binding::Scalar(number(TRIPS))];
    Ok(Case::new(kernel, [1; 3], vec![out], &bindings)?)
}

fn long_branches_are_right(chip: Target) -> Outcome {
    let case = long_branches()?;
    let listing = forms(&[case.kernel.kernel()], chip)?.listing;
    let jumps: Vec<_> = listing.lines().filter(|line| line.starts_with("\ts_addc_u32")).collect();
    for sign in [", 0", ", -1"] {
        assert!(jumps.iter().any(|it| it.ends_with(sign)), "not both ways: {jumps:?}");
    }
    Ok(case.run(&*device::open(&format!("sim:{chip}"))?)?)
}
