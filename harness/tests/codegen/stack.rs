//! Compiling takes at most 64 KiB of stack. Taking more ends the process, naming the form.

use crate::{Batch, Outcome};
use libtest_mimic::Trial;
use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, Kernel, KernelBuilder, Op};
use scopegen::{Error, ErrorKind, Format, Limit};
use scopegen_harness::kernels::synthetic::SHAPES;
use scopegen_runtime::heap::{self, Compiler, OwnedKernel};
use std::sync::Arc;
use std::thread;

const STACK_BYTES: usize = 64 << 10;
/// Enough that a pass which recursed over them would run out, however small its frame.
const OPERATIONS: u32 = 10_000;

const FORMS: [(&str, Format); 6] = [
    ("sm_90a", Format::Native),
    ("gfx942", Format::Native),
    ("gfx942", Format::Assembly),
    ("gfx942", Format::Mir),
    ("gfx942", Format::LlvmIr),
    ("gfx1100", Format::LlvmIr),
];

pub(crate) fn trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    let mut trials = vec![trial("large", large), trial("deep", deep), trial("many", many)];
    trials.extend(batches.iter().cloned().map(|batch| {
        trial(&batch.name.clone(), move || {
            let kernels = batch.kernels()?.iter().map(OwnedKernel::kernel);
            let modules: Vec<_> = kernels.map(|kernel| [kernel]).collect();
            // Some are for other chips.
            let is_refusal = |error: &Error| {
                matches!(
                    error.kind(),
                    ErrorKind::Unsupported { .. } | ErrorKind::ExceedsTarget { .. }
                )
            };
            require_none(errors(&modules)?.into_iter().filter(|error| !is_refusal(error)))
        })
    }));
    trials
}

fn trial(name: &str, test: impl FnOnce() -> Outcome + Send + 'static) -> Trial {
    Trial::test(format!("small_stack::{name}"), test)
}

/// What goes wrong in compiling each module to each form, on a small stack.
fn errors<'a>(modules: &[impl AsRef<[Kernel<'a>]> + Sync]) -> Outcome<Vec<Error>> {
    let mut errors = Vec::new();
    for (chip, format) in FORMS {
        let (target, mut compiler) = (chip.parse()?, Compiler::new(format));
        let results = modules.iter().map(|it| compiler.compile_with(it.as_ref(), target, |_| ()));
        let small = thread::Builder::new().name(format!("{chip} {format:?}"));
        thread::scope(|scope| {
            let compile = || errors.extend(results.filter_map(Result::err));
            small.stack_size(STACK_BYTES).spawn_scoped(scope, compile).map(drop)
        })?;
    }
    Ok(errors)
}

fn require_none(errors: impl IntoIterator<Item = Error>) -> Outcome {
    errors.into_iter().next().map_or(Ok(()), |error| Err(error.into()))
}

fn large() -> Outcome {
    let mut storage = Vec::new();
    SHAPES
        .into_iter()
        .try_for_each(|shape| require_none(errors(&[[shape.build(OPERATIONS, &mut storage)?]])?))
}

/// Loops and branches as deep as they may be, with a vote and a jump in the middle.
fn deep() -> Outcome {
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("deep", storage);
        let y = s.output("y", F32);
        let (value, pairs) = (s.load(y, AbsolutePos), Limit::Depth.max() / 2);
        for bound in 0..pairs {
            s.apply(Op::For, &[0.into(), AbsolutePos.into(), 1.into()]);
            s.apply(Op::If, &[s.lt(value, bound).into()]);
        }
        s.assign(value, s.apply(Op::WarpSum, &[s.sin(value).into()]));
        s.break_loop();
        (0..2 * pairs).for_each(|_| _ = s.apply(Op::End, &[]));
        s.store(y, AbsolutePos, value);
        s.finish()
    })?;
    require_none(errors(&[[kernel.kernel()]])?)
}

fn many() -> Outcome {
    let names = (0..1000).map(|number| format!("k{number}"));
    let mut storage = vec![[0; 64]; names.len()];
    let empty = names.zip(&mut storage).map(|(name, it)| KernelBuilder::new(&name, it).finish());
    require_none(errors(&[empty.collect::<Result<Vec<_>, _>>()?])?)
}
