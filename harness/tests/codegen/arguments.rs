//! The offsets and sizes that an entry publishes are those in the records that drivers go by:
//! ptxas's, and the metadata of our code objects and of LLVM's.

use crate::ptxas::Ptxas;
use crate::{Outcome, nvidia_chips};
use libtest_mimic::Trial;
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection};
use scopegen::ir::{Elem, Extension, Kernel};
use scopegen::{Entry, Format, Target};
use scopegen_harness::amd;
use scopegen_harness::{runner, sg};
use scopegen_runtime::Via;
use scopegen_runtime::heap::{Compiler, OwnedKernel};
use scopegen_runtime::tools::Llvm;
use serde::Deserialize;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub(crate) fn trials() -> Vec<Trial> {
    let ptxas = Ptxas::find();
    let mut trials = Vec::from_iter(nvidia_chips().map(|chip| {
        let name = format!("arguments::{chip}::are_ptxas_s");
        runner::needing(ptxas.clone(), name, move |ptxas| are_ptxas_s(&ptxas, chip))
    }));
    for &chip in Target::ALL.iter().filter(|chip| chip.has_format(Format::LlvmIr)) {
        let name = |whose| format!("arguments::{chip}::are_in_{whose}_metadata");
        let llvms = move |_| are_in_metadata(chip, Via::Llvm);
        trials.push(runner::needing(Llvm::get(), name("llvm_s"), llvms));
        if chip.has_format(Format::Native) {
            trials.push(Trial::test(name("our"), move || are_in_metadata(chip, Via::Native)));
        }
    }
    trials
}

/// Each argument's offset and size, and the size of them all.
#[derive(Debug, Default, PartialEq)]
struct Layout {
    arguments: Vec<[u32; 2]>,
    bytes: u32,
}

impl Layout {
    fn published(entry: &Entry<'_>) -> Self {
        let arguments = entry.arguments().map(|it| [it.offset, it.size]).collect();
        Self { arguments, bytes: entry.argument_bytes() }
    }
}

/// Kernels with parameters of every kind and size, in both conventions, and with tensor maps after
/// every multiple of four bytes modulo 64 if the chip has them.
fn signatures(chip: Target) -> Outcome<Vec<OwnedKernel>> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut signatures = vec![(String::new(), "", 0)];
    let matrix = "input m: f32 rank 2, ";
    let words = |count| String::from_iter((0..count).map(|it| format!("scalar w{it}: u32, ")));
    signatures.extend((0..16).map(|count| (format!("{matrix}{}", words(count)), "", 1)));
    // On either side of where ptxas changes its records and the version, and the largest.
    for (tensors, count) in [(55, 1), (55, 4), (55, 5), (56, 0), (427, 0)] {
        let tensors =
            String::from_iter((0..tensors).map(|it| format!("output y{it}: u8 rank 8, ")));
        signatures.push((format!("{matrix}{tensors}{}", words(count)), "", 1));
    }
    for number in 0..32 {
        let mut parameters = String::from(matrix);
        for kind in ["input", "output", "scalar"] {
            for position in 0..rng.u32(..5) {
                let elem = Elem::ALL[rng.usize(..Elem::ALL.len())];
                let rest = match rng.u32(..=8) {
                    _ if kind == "scalar" => String::new(),
                    ..4 => "x4".into(),
                    _ => format!(" rank {}", rng.u32(1..=8)),
                };
                parameters += &format!("{kind} {kind}{position}: {elem}{rest}, ");
            }
        }
        let convention = if number % 4 == 0 { "convention cubecl" } else { "" };
        signatures.push((parameters, convention, rng.u32(..4)));
    }
    let kernel = |(number, (parameters, convention, maps)): (usize, (String, &str, u32))| {
        let maps = (0..maps).filter(|_| chip.has_extension(Extension::TensorCopies));
        let maps = String::from_iter(maps.map(|it| format!("let t{it} = tensor_map m, 4, 8, 0\n")));
        let text = format!("scopegen 1\nkernel k{number}({parameters}) {convention} {{\n{maps}}}");
        Ok(sg::read(&text)?.kernel)
    };
    signatures.into_iter().enumerate().map(kernel).collect()
}

/// Outside tools take long over thousands of arguments.
fn is_brief(kernel: &Kernel<'_>) -> bool {
    kernel.arguments().count() < 200
}

/// On the chip itself, and on each later one that a driver may compile its PTX for.
fn are_ptxas_s(ptxas: &Ptxas, chip: Target) -> Outcome {
    let owned = signatures(chip)?;
    let mut kernels: Vec<Kernel<'_>> = owned.iter().map(OwnedKernel::kernel).collect();
    are_as_assembled(ptxas, &kernels, chip, chip.name(), chip)?;
    // A chip with a suffix has no later one.
    let own = chip.name()["sm_".len()..].parse().unwrap_or(u32::MAX);
    kernels.retain(is_brief);
    ptxas.capabilities()?.into_iter().filter(|later| *later > own).try_for_each(|later| {
        let target = Target::for_compute_capability(later / 10, later % 10);
        are_as_assembled(ptxas, &kernels, chip, &format!("sm_{later}"), target.ok_or("no target")?)
    })
}

/// `gpu` is ptxas's name for the GPU whose own target is `on`.
fn are_as_assembled(
    ptxas: &Ptxas,
    kernels: &[Kernel<'_>],
    compiled_for: Target,
    gpu: &str,
    on: Target,
) -> Outcome {
    Compiler::default().compile_with(kernels, compiled_for, |module| {
        let cubin = ptxas.cubin(module.code(), gpu)?;
        let cubin = Elf::parse(&*cubin)?;
        for entry in module.entries() {
            let (ours, name) = (Layout::published(&entry.on(on)), entry.name());
            assert_eq!(ours, recorded_by_ptxas(&cubin, name)?, "`{name}` on {gpu}");
        }
        Ok(())
    })?
}

/// An attribute is a byte of format, a byte of kind, and two of a value or of the length of one.
fn recorded_by_ptxas(cubin: &Elf<'_>, kernel: &str) -> Outcome<Layout> {
    const HAS_LENGTH: u8 = 4;
    const PARAMETER: u8 = 0x17;
    const PARAMETER_BYTES: u8 = 0x19;
    const ONE_OF_MANY_PARAMETERS: u8 = 0x45;
    let section = cubin.section_by_name(&format!(".nv.info.{kernel}")).ok_or("no attributes")?;
    let (mut rest, mut bytes, mut numbered) = (section.data()?, 0, Vec::new());
    while let Some((&[format, kind, low, high], after)) = rest.split_first_chunk() {
        let value = u16::from_le_bytes([low, high]);
        let (body, after) = after.split_at(if format == HAS_LENGTH { value.into() } else { 0 });
        let half = |at: usize| u32::from(u16::from_le_bytes([body[at], body[at + 1]]));
        match kind {
            PARAMETER => numbered.push((half(4), [half(6), half(10) >> 2])),
            ONE_OF_MANY_PARAMETERS => numbered.push((half(4), [half(6), half(8)])),
            PARAMETER_BYTES => bytes = value.into(),
            _ => {}
        }
        rest = after;
    }
    numbered.sort_unstable();
    Ok(Layout { arguments: numbered.into_iter().map(|(_, it)| it).collect(), bytes })
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind")]
    kind: String,
}

fn are_in_metadata(chip: Target, via: Via) -> Outcome {
    let owned = signatures(chip)?;
    let mut kernels: Vec<Kernel<'_>> = owned.iter().map(OwnedKernel::kernel).collect();
    kernels.retain(|kernel| via == Via::Native || is_brief(kernel));
    let Metadata { kernels: signatures } = metadata(&amd::code_object(&kernels, chip, via)?)?;
    for kernel in &kernels {
        let name = kernel.name();
        let signature =
            signatures.iter().find(|it| it.name == name).ok_or("a kernel is missing")?;
        let explicit = signature.arguments.iter().filter(|it| !it.kind.starts_with("hidden_"));
        let arguments: Vec<_> = explicit.map(|it| [it.offset, it.size]).collect();
        let bytes = arguments.iter().map(|[offset, size]| offset + size).max().unwrap_or(0);
        let ours = Layout::published(&Entry::new(kernel, chip));
        assert_eq!(ours, Layout { arguments, bytes }, "`{name}`");
    }
    Ok(())
}

fn metadata(object: &[u8]) -> Outcome<Metadata> {
    for segment in Elf::parse(object)?.elf_header().program_headers(LittleEndian, object)? {
        if let Some(mut notes) = segment.notes(LittleEndian, object)? {
            return Ok(rmp_serde::from_slice(notes.next()?.ok_or("there is no note")?.desc())?);
        }
    }
    Err("there is no metadata".into())
}
