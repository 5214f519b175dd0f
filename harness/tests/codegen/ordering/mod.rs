//! Every operation × consistency × scope × address space, on every type: it is refused with the
//! reason, or becomes the sequence that the vendor's memory model asks for.

mod amd;
mod cubins;
mod ptx;

use crate::ptxas::Ptxas;
use crate::{Outcome, nvidia_chips};
use libtest_mimic::Trial;
use scopegen::Consistency::{self, AcqRel, Acquire, Relaxed, Release, SeqCst, Weak};
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::{Elem, Item, KernelBuilder, Modifier, Op, Operand, Variable};
use scopegen::memory::{Access, Ordering};
use scopegen::{Error, Format, MemoryScope, Target};
use scopegen_harness::runner;
use scopegen_runtime::heap::{self, OwnedKernel};
use scopegen_runtime::tools::Llvm;

pub(crate) fn trials() -> Vec<Trial> {
    let name = |chip: Target, subject: &str| format!("ordering::{chip}::{subject}");
    let (mut trials, ptxas) = (vec![Trial::test("ordering::refusals", refusals)], Ptxas::find());
    for chip in nvidia_chips() {
        let follows = move || ptx::follows_the_model(chip);
        let assembles = move |ptxas| ptx::assembles(&ptxas, chip);
        trials.push(Trial::test(name(chip, "follows_the_model"), follows));
        trials.push(runner::needing(ptxas.clone(), name(chip, "assembles"), assembles));
        if chip.has_format(Format::Sass) {
            trials.push(Trial::test(name(chip, "cubins_follow_the_model"), move || {
                cubins::follow_the_model(chip)
            }));
        }
    }
    for &chip in Target::ALL.iter().filter(|chip| chip.has_format(Format::LlvmIr)) {
        let keeps = move || amd::ir_keeps_orderings(chip);
        trials.push(Trial::test(name(chip, "llvm_ir_keeps_orderings"), keeps));
        if chip.has_format(Format::Assembly) {
            let matches = move |_| amd::matches_llvm(chip);
            trials.push(runner::needing(Llvm::get(), name(chip, "matches_llvm"), matches));
        }
    }
    trials
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Space {
    Global,
    Shared,
    Local,
}

/// The ways of using an access that tempt a compiler to treat it differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Usage {
    Plain,
    ResultUnused,
    /// All lanes load from one address, which nothing in the kernel writes.
    Uniform,
}

/// Everything about an access but its ordering.
#[derive(Clone, Copy, Debug)]
struct Form {
    op: Op,
    access: Access,
    item: Item,
    space: Space,
    usage: Usage,
}

fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for &op in Op::ALL {
        let Modifier::Access(access) = op.signature().modifier else { continue };
        let usages: &[Usage] = match access {
            Access::Load => &[Usage::Plain, Usage::ResultUnused, Usage::Uniform],
            Access::ReadModifyWrite => &[Usage::Plain, Usage::ResultUnused],
            Access::Store => &[Usage::Plain],
            Access::Fence => {
                let (item, space, usage) = (Elem::U32.into(), Space::Global, Usage::Plain);
                forms.push(Form { op, access, item, space, usage });
                continue;
            }
        };
        for item in op.signature().types.iter().map(Item::from) {
            for space in [Space::Global, Space::Shared, Space::Local] {
                forms.extend(usages.iter().map(|&usage| Form { op, access, item, space, usage }));
            }
        }
    }
    forms
}

fn orderings() -> impl Iterator<Item = Ordering> {
    Consistency::ALL.iter().flat_map(|it| MemoryScope::ALL.iter().map(|scope| it.at(*scope)))
}

impl Form {
    /// Part of the reason for which it must be refused with this ordering.
    fn refusal(self, ordering: Ordering) -> Option<String> {
        let meaningful: &[Consistency] = match self.access {
            Access::Load => &[Weak, Relaxed, Acquire, SeqCst],
            Access::Store => &[Weak, Relaxed, Release, SeqCst],
            Access::ReadModifyWrite => &[Relaxed, Acquire, Release, AcqRel, SeqCst],
            Access::Fence => &[Acquire, Release, AcqRel, SeqCst],
        };
        match ordering.consistency {
            other if !meaningful.contains(&other) => Some(format!("cannot be `{other}`")),
            Weak => None,
            _ if ordering.scope == MemoryScope::None => Some("needs a scope".into()),
            _ if self.space == Space::Local => Some("needs global or shared memory".into()),
            _ => (self.item.width() > 1).then(|| "vectors are not atomic".into()),
        }
    }

    /// Those with which it has to leave an access or a fence in the code. A plain load may be
    /// dropped or cached, and a local array may live in registers.
    fn orderings(self) -> Vec<Ordering> {
        let must_stay = |it: &Ordering| {
            it.consistency != Weak || self.usage == Usage::Plain && self.space != Space::Local
        };
        orderings().filter(|it| self.refusal(*it).is_none() && must_stay(it)).collect()
    }

    /// The accesses that it becomes. An atomic on less than a word works on the word around it. Unless that is
    /// bitwise, or for a float's minimum or maximum, a relaxed load makes a guess for a compare-and-swap, which
    /// has the ordering.
    fn accesses(self, ordering: Ordering) -> Vec<(Self, Ordering)> {
        let (elem, is_atomic) = (self.item.elem(), self.access == Access::ReadModifyWrite);
        let word =
            Self { item: if elem.size() == 8 { Elem::U64 } else { Elem::U32 }.into(), ..self };
        let guessed = || {
            let guess = Self { op: Op::Load, access: Access::Load, ..word };
            vec![
                (guess, Relaxed.at(ordering.scope)),
                (Self { op: Op::AtomicCas, ..word }, ordering),
            ]
        };
        match self.op {
            Op::AtomicAnd | Op::AtomicOr | Op::AtomicXor if elem.size() < 4 => {
                vec![(word, ordering)]
            }
            Op::AtomicMin | Op::AtomicMax if elem.is_float() => guessed(),
            _ if is_atomic && elem.size() < 4 => guessed(),
            _ => vec![(self, ordering)],
        }
    }

    /// What `of_one` expects of each of those, in turn.
    fn expected<T>(self, ordering: Ordering, of_one: impl Fn(Self, Ordering) -> Vec<T>) -> Vec<T> {
        self.accesses(ordering)
            .into_iter()
            .flat_map(|(form, ordering)| of_one(form, ordering))
            .collect()
    }

    /// A kernel that uses it with each of `orderings`. If `is_marked`, each use lies between two
    /// changes of priority, with a store to each space in flight so that no wait is needless.
    fn kernel(
        self,
        name: &str,
        orderings: &[Ordering],
        is_marked: bool,
    ) -> Result<OwnedKernel, Error> {
        heap::build(|storage| {
            let s = KernelBuilder::new(name, storage).block_size([128, 1, 1]).options(|options| {
                options.checked = false;
                options.no_alias = true;
            });
            let (buffer, out) = (s.input("buffer", self.item), s.output("out", self.item));
            let array = match self.space {
                Space::Global => buffer,
                Space::Shared => s.create_shared(self.item, 128),
                Space::Local => s.create_local_array(self.item, 128),
            };
            let index =
                Variable::from(if self.usage == Usage::Uniform { BlockPos } else { ThreadPos });
            let values = [ThreadPos, BlockPos].map(|it| s.cast(it, self.item.elem()));
            let operands = [array, index, values[0], values[1]].map(Operand::from);
            let operands = &operands[..self.op.signature().operands.len()];
            let traffic = is_marked
                .then(|| [s.output("traffic", Elem::U32), s.create_shared(Elem::U32, 128)]);
            for (number, ordering) in (0..).zip(orderings) {
                let result = s.create_local(self.item);
                if let Some(traffic) = traffic {
                    for array in traffic {
                        s.store_ordered(
                            array,
                            ThreadPos,
                            ThreadPos,
                            Relaxed.at(MemoryScope::Thread),
                        );
                    }
                    s.set_priority(1);
                }
                let access = s.operation(self.op, operands, None).with_ordering(*ordering);
                s.register(if self.keeps_result() { access.writing(result) } else { access });
                if is_marked {
                    s.set_priority(0);
                }
                if self.keeps_result() {
                    s.store(out, s.add(ThreadPos, 128 * number), result);
                }
            }
            // LLVM drops every store to a shared array that is never read.
            if let Some([global, shared]) = traffic {
                let ordering = Relaxed.at(MemoryScope::Thread);
                s.store(global, ThreadPos, s.load_ordered(shared, BlockPos, ordering));
                s.store(out, BlockPos, s.load_ordered(array, BlockPos, ordering));
            }
            s.finish()
        })
    }

    fn alone(self, ordering: Ordering) -> Result<OwnedKernel, Error> {
        self.kernel("alone", &[ordering], false)
    }

    /// Whether its kernel stores the result, with a plain store that comes last.
    fn keeps_result(self) -> bool {
        self.op.signature().result.is_some() && self.usage != Usage::ResultUnused
    }
}

fn refusals() -> Outcome {
    let vectors =
        forms().into_iter().filter(|it| matches!(it.access, Access::Load | Access::Store));
    let vectors = vectors.map(|form| Form { item: form.item.elem().x4(), ..form });
    for form in forms().into_iter().chain(vectors) {
        for ordering in orderings() {
            match (form.alone(ordering).map_err(|error| error.to_string()), form.refusal(ordering))
            {
                (Ok(_), None) => {}
                (Err(error), Some(reason))
                    if error.contains(&reason) && error.contains(form.op.name()) => {}
                (found, expected) => {
                    let found = found.err();
                    return Err(
                        format!("{form:?}, {ordering:?}: {found:?}, not {expected:?}").into()
                    );
                }
            }
        }
    }
    Ok(())
}
