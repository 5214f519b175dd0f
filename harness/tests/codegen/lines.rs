//! Line information: it changes no instruction, and the vendors' tools read the right lines from it.

use crate::{Batch, Outcome, cubins};
use libtest_mimic::Trial;
use object::{Object, ObjectSection, SectionKind};
use scopegen::ir::{Effect, Kernel, Op};
use scopegen::{Format, Target};
use scopegen_harness::{amd, runner};
use scopegen_runtime::heap::{self, Compiler, OwnedKernel};
use scopegen_runtime::tools::{Llvm, Ptxas};
use scopegen_runtime::{Via, parse_file, source};
use std::ffi::OsStr;
use std::fs;
use std::process::Command;
use std::sync::Arc;

pub(crate) fn trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    let (nvdisasm, llvm) = (cubins::find_nvdisasm(), Llvm::get());
    let mut trials = Vec::new();
    // Between them these have every pass at work.
    for batch in batches.iter().filter(|it| ["bundled", "random", "kept"].contains(&&*it.name)) {
        let (name, batch) =
            (format!("lines::same_code_and_right_operations::{}", batch.name), batch.clone());
        trials.push(Trial::test(name, move || {
            batch.kernels()?.iter().try_for_each(|it| survive(&it.kernel()))
        }));
    }
    let both = nvdisasm.clone().and_then(|it| Ok((it, Ptxas::find()?)));
    trials.extend([
        runner::needing(nvdisasm, "lines::nvdisasm_reads_ours", |nvdisasm| {
            in_cubin(nvdisasm.as_ref(), &module("sm_90", Format::Cubin)?)
        }),
        runner::needing(both, "lines::nvdisasm_reads_ptxas_s", |(nvdisasm, ptxas)| {
            in_cubin(
                nvdisasm.as_ref(),
                &ptxas.cubin(&module("sm_90", Format::Native)?, chip("sm_90"))?,
            )
        }),
        runner::needing(llvm.clone(), "lines::llvm_reads_ours", |_| {
            in_code_object(&module("gfx942", Format::Native)?)
        }),
        runner::needing(llvm.clone(), "lines::llvm_reads_our_listing", |llvm| {
            let flags = "-triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj -o -";
            let object = run("llvm-mc-22".as_ref(), flags, &module("gfx942", Format::Assembly)?)?;
            let rows = run("llvm-dwarfdump-22".as_ref(), "--debug-line", &llvm.link(&object)?)?;
            let rows = String::from_utf8(rows)?;
            assert!(rows.contains("first.sg") && rows.contains("     7      5      1 "), "{rows}");
            Ok(())
        }),
        runner::needing(llvm, "lines::llvm_reads_its_own", |_| {
            let owned = three_kernels()?;
            let kernels = owned.each_ref().map(OwnedKernel::kernel);
            in_code_object(&amd::code_object(&kernels, chip("gfx942"), Via::Llvm)?)
        }),
    ]);
    trials
}

fn chip(name: &str) -> Target {
    name.parse().expect("it is in the chip table")
}

/// In each form the kernel has the same instructions with lines as without, and each that stores or waits at a
/// barrier is on the line of an operation that does.
fn survive(kernel: &Kernel<'_>) -> Outcome {
    let numbered = source::numbered(kernel);
    let ops: Vec<_> = kernel.body().operations().map(|it| it.op()).collect();
    for (name, format, listing) in [
        ("sm_90a", Format::Native, Format::Assembly),
        ("sm_90a", Format::Cubin, Format::Sass),
        ("gfx942", Format::Native, Format::Assembly),
    ] {
        let lacks = kernel.extensions().any(|it| !chip(name).has_extension(it));
        if lacks {
            continue;
        }
        let compile =
            |kernel: Kernel<'_>, format| Compiler::new(format).compile(&kernel, chip(name));
        let (plain, located) = (compile(*kernel, format)?, compile(numbered.kernel(), format)?);
        let place = format!("`{}` as {format:?} for {name}", kernel.name());
        assert!(instructions(&plain)? == instructions(&located)? && plain != located, "{place}");
        heap::compile_within_bound(&numbered.kernel(), (chip(name), format))?;

        let mut op = None;
        for line in String::from_utf8(compile(numbered.kernel(), listing)?)?.lines() {
            if let Some(rest) =
                ["\t.loc 1 ", "\t// line "].iter().find_map(|it| line.strip_prefix(it))
            {
                let number: u32 = rest.split([' ', ',']).next().unwrap_or_default().parse()?;
                op = number.checked_sub(source::FIRST_OPERATION).map(|it| ops[it as usize]);
            } else if ["st.global", " STG", "global_store"].iter().any(|it| line.contains(it)) {
                assert!(op.is_some_and(may_store), "{place}: `{line}` is of {op:?}");
            } else if ["barrier.sync 0", " BAR.SYNC", "s_barrier"]
                .iter()
                .any(|it| line.contains(it))
            {
                // Named barriers that are counters in shared memory are cleared on entry.
                let is_barrier = |op: Op| op.name().contains("barrier");
                let has_named = ops.contains(&Op::BarrierWait) || ops.contains(&Op::BarrierArrive);
                assert!(op.map_or(has_named, is_barrier), "{place}: `{line}` is of {op:?}");
            }
        }
    }
    Ok(())
}

fn may_store(op: Op) -> bool {
    op.name().contains("store")
        || op.name().starts_with("atomic")
        || matches!(op, Op::Print | Op::Assert)
        || op.signature().effect == Effect::Deferred
}

/// Those of an ELF file, or the lines of PTX that are no directive of a place.
fn instructions(module: &[u8]) -> Outcome<Vec<u8>> {
    let Ok(file) = object::File::parse(module) else {
        let is_kept = |line: &&str| !["\t.loc ", ".file "].iter().any(|it| line.starts_with(it));
        return Ok(str::from_utf8(module)?.lines().filter(is_kept).flat_map(str::bytes).collect());
    };
    let code = file.sections().filter(|it| it.kind() == SectionKind::Text);
    Ok(code.map(|it| it.data()).collect::<Result<Vec<_>, _>>()?.concat())
}

const TEXT: &str = "scopegen 2
fn fetch(array, at) {
    return array[at]
}
kernel NAME(input x: f32, output y: f32) block 64 unchecked {
    let item = fetch(x, @absolute_pos)
    y[@absolute_pos] = sqrt(item)
}";

/// The second has no line information, and the third starts 200 lines later.
fn three_kernels() -> Outcome<[OwnedKernel; 3]> {
    let read = |name: &str, gap: usize, has_lines: bool| -> Outcome<OwnedKernel> {
        let text = "\n".repeat(gap) + &TEXT.replace("NAME", name);
        let kernel = parse_file(&format!("/some where/{name}.sg"), &text)?;
        Ok(heap::own(&kernel.kernel().with_line_info(has_lines)))
    };
    Ok([read("first", 0, true)?, read("second", 0, false)?, read("third", 200, true)?])
}

fn module(name: &str, format: Format) -> Outcome<Vec<u8>> {
    let owned = three_kernels()?;
    let kernels = owned.each_ref().map(OwnedKernel::kernel);
    Ok(Compiler::new(format).compile_with(&kernels, chip(name), |it| it.code().to_vec())?)
}

fn run(tool: &OsStr, flags: &str, input: &[u8]) -> Outcome<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, input)?;
    let output = Command::new(tool).args(flags.split(' ')).arg(file.path()).output()?;
    let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if output.status.success() { Ok(output.stdout) } else { Err(format!("{out}{err}").into()) }
}

/// Holds the places of a disassembly's loads and stores against the text. `place` reads one from a line.
fn check_accesses(
    disassembly: Vec<u8>,
    [load, store]: [&str; 2],
    place: fn(&str) -> Option<String>,
) -> Outcome {
    let (disassembly, mut here, mut found) =
        (String::from_utf8(disassembly)?, String::new(), Vec::new());
    for line in disassembly.lines() {
        if line.contains("second") {
            here.clear();
        }
        here = place(line).unwrap_or(here);
        let access =
            [("load", load), ("store", store)].into_iter().find(|(_, it)| line.contains(it));
        found.extend(access.filter(|_| !here.is_empty()).map(|(kind, _)| format!("{kind} {here}")));
    }
    found.sort();
    let expected = [
        ("load", "first", 3),
        ("load", "third", 203),
        ("store", "first", 7),
        ("store", "third", 207),
    ];
    let expected =
        expected.map(|(kind, name, line)| format!("{kind} /some where/{name}.sg:{line}"));
    assert_eq!(found, expected, "{disassembly}");
    Ok(())
}

fn in_cubin(nvdisasm: &OsStr, cubin: &[u8]) -> Outcome {
    let place = |line: &str| Some(line.split_once("//## File \"")?.1.replace("\", line ", ":"));
    check_accesses(run(nvdisasm, "--print-line-info --print-code", cubin)?, [" LDG", " STG"], place)
}

fn in_code_object(object: &[u8]) -> Outcome {
    run("llvm-dwarfdump-22".as_ref(), "--verify", object)?;
    let place =
        |line: &str| line.strip_prefix("; ").filter(|it| it.contains(".sg:")).map(Into::into);
    let disassembly = run("llvm-objdump-22".as_ref(), "--disassemble --line-numbers", object)?;
    check_accesses(disassembly, ["global_load", "global_store"], place)
}
