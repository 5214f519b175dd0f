//! `compile` as an embedder sees it.

mod buffers;
mod chips;
mod efforts;
mod launch;
mod limits;
mod names;
mod nesting;
mod optimiser;
mod passes;
mod scheduling;

use scopegen::ir::KernelBuf;
use scopegen::{Error, Format, Target, text};

type Owned = KernelBuf<Vec<u8>>;

/// A kernel `k` with a few parameters, and then `rest`: its attributes and body. `;` ends a line.
fn kernel(rest: &str) -> Owned {
    let parameters =
        "input x: f32, input v: f32x4, input h: f16, output y: f32, output n: u32, scalar a: u32";
    kernel_of(parameters, rest)
}

fn kernel_of(parameters: &str, rest: &str) -> Owned {
    let source = format!("scopegen 1\nkernel k({parameters}) {}", rest.replace(';', "\n"));
    let mut storage = vec![0; text::storage_bound(&source)];
    let mut workspace = vec![0; text::workspace_bound(&source)];
    let parsed =
        text::parse(&source, &mut storage, &mut workspace).unwrap_or_else(|it| panic!("{it}"));
    KernelBuf::new(&parsed, vec![0; parsed.body().storage_size()]).unwrap()
}

fn chip(name: &str) -> Target {
    name.parse().unwrap()
}

fn compile_in(
    kernel: &Owned,
    (target, format): (Target, Format),
    workspace: &mut [u8],
    output: &mut [u8],
) -> Result<Vec<u8>, Error> {
    scopegen::compile_as(&[kernel.kernel()], target, format, workspace, output)
        .map(|it| it.code().into())
}

fn ptx(rest: &str, name: &str) -> Result<String, Error> {
    let (kernel, target) = (kernel(rest), chip(name));
    let sizes = scopegen::size_bound(&[kernel.kernel()], target);
    let (mut workspace, mut output) = (vec![0; sizes.workspace], vec![0; sizes.output]);
    let code = compile_in(&kernel, (target, Format::Native), &mut workspace, &mut output)?;
    Ok(String::from_utf8(code).unwrap())
}
