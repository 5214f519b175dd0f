//! What must hold of any kernel. None of it needs an outside tool.

use crate::Outcome;
use scopegen::inspect::{Effort, compile_with_effort};
use scopegen::ir::{Kernel, KernelSeed};
use scopegen::{Buffer, Error, Format, Target, size_bound, size_bound_as, text};
use scopegen_harness::kernels;
use scopegen_runtime::heap::{Compiler, OwnedKernel};
use serde::de::DeserializeSeed;

type Property = fn(&Kernel<'_>) -> Result<(), Box<dyn std::error::Error>>;

pub(crate) const ALL: [(&str, Property); 5] = [
    ("text_round_trips", |kernel| {
        let source = kernel.to_string();
        let mut storage = vec![0; text::storage_bound(&source)];
        let mut workspace = vec![0; text::workspace_bound(&source)];
        let read =
            text::parse(&source, &mut storage, &mut workspace).map_err(|it| it.to_string())?;
        require(read == *kernel && read.to_string() == source, "it reads back changed")?;
        let code = |kernel| Compiler::default().compile(kernel, sm_90a());
        require(code(&read) == code(kernel), "it reads back equal, but compiles to other code")
    }),
    ("serde_round_trips", |kernel| {
        let json = serde_json::to_string(kernel)?;
        let mut storage = vec![0; json.len()];
        let read = KernelSeed::new(&mut storage)
            .deserialize(&mut serde_json::Deserializer::from_str(&json))?;
        require(read == *kernel, "it loads changed")
    }),
    ("size_bound_suffices", |kernel| {
        Target::ALL.iter().try_for_each(|&target| {
            let sizes = size_bound(&[*kernel], target);
            let bounded =
                compile(kernel, target, &mut vec![0; sizes.workspace], &mut vec![0; sizes.output]);
            require(
                bounded == Compiler::default().compile(kernel, target),
                &format!("the bound is short on {target}"),
            )
        })
    }),
    ("the_best_and_the_plainest_effort_fit_the_bound", |kernel| {
        let (kernels, target) = ([*kernel], "gfx942".parse()?);
        let sizes = size_bound(&kernels, target);
        let (mut workspace, mut output) = (vec![0; sizes.workspace], vec![0; sizes.output]);
        [Effort::Full, Effort::Plain].into_iter().try_for_each(|effort| {
            let job = (target, Format::Native, effort);
            let result = compile_with_effort(&kernels, job, &mut workspace, &mut output);
            require(
                result.err().is_none_or(|it| it.full_buffer().is_none()),
                &format!("{effort:?} does not"),
            )
        })
    }),
    ("output_ignores_what_the_buffers_held", |kernel| {
        [sm_90a(), "gfx942".parse()?].into_iter().try_for_each(|target| {
            let (sizes, clean) =
                (size_bound(&[*kernel], target), Compiler::default().compile(kernel, target));
            let noise = |index: usize| (index.wrapping_mul(0x9e37_79b9) >> 13) as u8;
            let mut workspace: Vec<u8> = (0..sizes.workspace + 3).map(noise).collect();
            let mut output = vec![0xff; sizes.output];
            // After the first, each finds what the one before left, at another alignment.
            [0, 0, 1, 3].into_iter().try_for_each(|offset| {
                let dirty = compile(kernel, target, &mut workspace[offset..], &mut output);
                require(dirty == clean, "the output differs")
            })
        })
    }),
];

fn require(holds: bool, otherwise: &str) -> Result<(), Box<dyn std::error::Error>> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn sm_90a() -> Target {
    "sm_90a".parse().expect("a chip in the table")
}

fn compile(
    kernel: &Kernel<'_>,
    target: Target,
    workspace: &mut [u8],
    output: &mut [u8],
) -> Result<Vec<u8>, Error> {
    scopegen::compile(&[*kernel], target, workspace, output).map(|module| module.code().to_vec())
}

/// The IR and the output take what they need, and the workspace has the rest.
pub(crate) fn most_fit_in_256_kib(kernels: &[OwnedKernel]) -> Outcome {
    let mut too_large = Vec::new();
    for kernel in kernels.iter().map(OwnedKernel::kernel) {
        let with_nul = Compiler::default().compile(&kernel, sm_90a())?.len() + 1;
        let rest = (256_usize << 10).saturating_sub(kernel.body().storage_size() + with_nul);
        if compile(&kernel, sm_90a(), &mut vec![0; rest], &mut vec![0; with_nul]).is_err() {
            too_large.push(kernel.name());
        }
    }
    if too_large.len() * 10 > kernels.len() {
        return Err(format!("of {} kernels, these need more: {too_large:?}", kernels.len()).into());
    }
    Ok(())
}

/// Each pass has its own tables, so the steps are smaller than any table's room.
pub(crate) fn amd_reports_small_buffers() -> Outcome {
    let owned = kernels::ALL.map(|bundled| bundled.case().kernel);
    let (kernels, target) = ([&owned[0], &owned[2]].map(OwnedKernel::kernel), "gfx942".parse()?);
    for format in [Format::Native, Format::Assembly, Format::Mir] {
        let attempt = |workspace: usize, output: usize| {
            let [mut workspace, mut output] = [workspace, output].map(|size| vec![0xa5; size]);
            let module =
                scopegen::compile_as(&kernels, target, format, &mut workspace, &mut output);
            module.map(|module| module.code().to_vec()).map_err(|error| error.full_buffer())
        };
        const AMPLE: usize = 64 << 10;
        let code = attempt(AMPLE, AMPLE).map_err(|full| format!("{full:?} is full"))?;
        let sweep = |step, full, attempt: &dyn Fn(usize) -> _| {
            let mut results = (0..AMPLE).step_by(step).map(attempt);
            let first = results.find(|result| *result != Err(Some(full)));
            assert_eq!(first, Some(Ok(code.clone())), "{format:?} with a small {full}");
            assert!(results.step_by(256).all(|result| result == Ok(code.clone())));
        };
        sweep(47, Buffer::Workspace, &|size| attempt(size, AMPLE));
        sweep(if format == Format::Native { 3 } else { 61 }, Buffer::Output, &|size| {
            attempt(AMPLE, size)
        });
    }
    Ok(())
}

/// Both buffers, summed over the kernels, in each form that a driver or LLVM takes.
pub(crate) fn bounds_are_small(kernels: &[OwnedKernel]) -> Outcome {
    const PER_OPERATION: usize = 4096;
    let operations: usize = kernels.iter().map(|it| it.kernel().body().operations().len()).sum();
    let formats = [Format::Native, Format::Cubin, Format::LlvmIr];
    for (&target, format) in Target::ALL.iter().flat_map(|it| formats.map(|format| (it, format))) {
        let sizes = kernels.iter().map(|it| size_bound_as(&[it.kernel()], target, format));
        let each = sizes.map(|it| it.workspace + it.output).sum::<usize>() / operations.max(1);
        if each > PER_OPERATION {
            return Err(format!("{each} bytes an operation for {format:?} on {target}").into());
        }
    }
    Ok(())
}
