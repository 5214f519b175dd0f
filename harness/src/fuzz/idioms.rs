//! Every short expression of cheap operations, on every pair of edge values.
//!
//! A vendor's compiler rewrites short patterns, and one that it gets wrong is too rare for random
//! kernels to meet. So these are listed in full, and a seed picks one batch of them.

use super::recipe::{Part, Recipe};
use super::sample::{Parameter, Sample, Start};
use crate::case::Tolerance;
use crate::suite::samples;
use scopegen::ir::{Constant, Elem, Item, Op, ParameterKind, Role};
use std::sync::LazyLock;

/// Each takes a few instructions at most. `gt` and `ge` are `lt` and `le` with the operands swapped.
const CHEAP: [Op; 33] = {
    use Op::*;
    [
        Neg,
        Abs,
        Not,
        Floor,
        Ceil,
        CountOnes,
        LeadingZeros,
        Add,
        Sub,
        Mul,
        MulHigh,
        Min,
        Max,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Eq,
        Ne,
        Lt,
        Le,
        Fma,
        Clamp,
        Select,
        Round,
        Trunc,
        Copysign,
        IsNan,
        IsInf,
        ReverseBits,
        SaturatingAdd,
        SaturatingSub,
    ]
};

const IDIOMS_PER_KERNEL: usize = 400;
/// How many of a type's edge values also stand in as constants.
const CONSTANTS: usize = 12;

/// An operation on earlier values, by number. The inputs are 0 and 1, and the results follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Step {
    op: Op,
    operands: [u8; 3],
}

/// An expression: the last step gives its value, and uses all the others in the end.
type Idiom = heapless::Vec<Step, 3, u8>;

/// The idioms of one kernel.
struct Batch {
    item: Item,
    /// The value of each input that is a constant, and is not loaded.
    constants: [Option<Constant>; 2],
    idioms: Vec<Idiom>,
}

/// Every idiom on two loaded inputs. Then the shorter ones with each input a constant in turn.
static BATCHES: LazyLock<Vec<Batch>> = LazyLock::new(|| {
    let mut batches = Vec::new();
    let mut add = |item, constants, idioms: &[Idiom]| {
        let chunks = idioms.chunks(IDIOMS_PER_KERNEL);
        batches.extend(chunks.map(|it| Batch { item, constants, idioms: it.to_vec() }));
    };
    // Two halves of a register have instructions of their own.
    let items =
        || Elem::ALL.iter().map(|it| Item::from(*it)).chain([Elem::F16.x2(), Elem::BF16.x2()]);
    for item in items() {
        let most_steps =
            if matches!(item.elem(), Elem::I32 | Elem::U32 | Elem::F32) { 3 } else { 2 };
        add(item, [None; 2], &idioms(item.elem(), most_steps));
    }
    for item in items() {
        let elem = item.elem();
        let mut short = idioms(elem, 2);
        short.retain(|idiom| idiom.iter().any(|step| step.operands().contains(&1)));
        for constant in samples::edges(elem).into_iter().take(CONSTANTS) {
            add(item, [Some(constant), None], &short);
            add(item, [None, Some(constant)], &short);
        }
    }
    batches
});

pub(super) fn kernel_count() -> u64 {
    BATCHES.len() as u64
}

impl Step {
    fn operands(&self) -> &[u8] {
        &self.operands[..self.op.signature().operands.len()]
    }

    /// The type of its result, if it is well typed on values of these `types`.
    fn result(&self, types: &[Elem]) -> Option<Elem> {
        let signature = self.op.signature();
        let type_of = |operand: &u8| types[usize::from(*operand)];
        let elem = type_of(self.operands().last()?);
        let suits =
            |(operand, role): (&u8, &Role)| type_of(operand) == role.fixed_elem().unwrap_or(elem);
        let is_typed = self.operands().iter().zip(signature.operands).all(suits);
        (is_typed && signature.types.contains(elem))
            .then(|| signature.result.and_then(Role::fixed_elem).unwrap_or(elem))
    }

    /// Whether swapping its first two operands gives the same code, and that step is listed instead.
    fn is_mirrored(&self) -> bool {
        use Op::*;
        let commutes = matches!(
            self.op,
            Add | Mul | MulHigh | Min | Max | And | Or | Xor | Eq | Ne | Fma | SaturatingAdd
        );
        commutes && self.operands[0] > self.operands[1]
    }
}

/// The types of the inputs and of each step.
fn types(elem: Elem, idiom: &Idiom) -> Vec<Elem> {
    idiom.iter().fold(vec![elem; 2], |mut types, step| {
        types.extend(step.result(&types));
        types
    })
}

/// Every way to add a step to `idiom`.
fn extensions(elem: Elem, idiom: &Idiom) -> impl Iterator<Item = Idiom> {
    let types = types(elem, idiom);
    let values = types.len() as u8;
    let with_op = move |op: Op| {
        let choices = values.pow(op.signature().operands.len() as u32);
        let digits = move |choice| [1, values, values * values].map(|unit| choice / unit % values);
        (0..choices).map(move |choice| Step { op, operands: digits(choice) })
    };
    // Swapping the inputs gives the same results in another order, so the first comes first.
    let is_listed = move |step: &Step| {
        step.result(&types).is_some()
            && !step.is_mirrored()
            // A NaN that was computed may have either sign.
            && (step.op != Op::Copysign || step.operands[1] < 2)
            && (!idiom.is_empty() || step.operands[0] == 0)
    };
    let steps = CHEAP.into_iter().flat_map(with_op).filter(is_listed);
    steps
        .filter(|step| !idiom.contains(step))
        .map(|step| idiom.iter().copied().chain([step]).collect())
}

fn idioms(elem: Elem, most_steps: usize) -> Vec<Idiom> {
    let uses_every_step = |idiom: &Idiom| {
        (2..idiom.len() as u8 + 1)
            .all(|value| idiom.iter().any(|it| it.operands().contains(&value)))
    };
    let (mut all, mut longest) = (Vec::new(), vec![Idiom::new()]);
    for _ in 0..most_steps {
        longest = longest.iter().flat_map(|idiom| extensions(elem, idiom)).collect();
        all.extend(longest.iter().filter(|idiom| uses_every_step(idiom)).cloned());
    }
    all
}

/// The batch that the recipe's seed picks, less the idioms that it omits. A component takes one pair of inputs.
pub(super) fn sample(recipe: &Recipe) -> Sample {
    let Batch { item, constants, idioms: batch } = &BATCHES[recipe.seed as usize];
    let (elem, width) = (&item.elem(), usize::from(item.width()));
    let mut pairs = samples::combinations(&[*elem; 2], usize::MAX);
    pairs.retain(|pair| {
        pair.iter().zip(constants).all(|(it, only)| only.is_none_or(|only| *it == only))
    });
    pairs.extend_from_within(..pairs.len() % width);
    let threads = (pairs.len() / width) as u32;
    let parts: Vec<Part> =
        (0..batch.len() as Part).filter(|it| !recipe.omitted.contains(it)).collect();
    let (mut body, mut lengths) = (String::new(), [0; 2]);
    for part in &parts {
        let (idiom, output) = (&batch[*part as usize], |it: Elem| usize::from(it != *elem));
        let types = types(*elem, idiom);
        let output = output(types[types.len() - 1]);
        body += &statements(idiom, *constants, OUTPUTS[output], lengths[output]);
        lengths[output] += threads;
    }

    let buffer = |kind, name: &str, elem: Elem, length, start| Parameter {
        kind,
        name: name.into(),
        item: item.with_elem(elem),
        length,
        shape: Vec::new(),
        strides: Vec::new(),
        start,
        tolerance: Tolerance::Exact,
    };
    let inputs = [0, 1].map(|side| {
        let values: Vec<Constant> = pairs.iter().map(|pair| pair[side]).collect();
        buffer(ParameterKind::Input, INPUTS[side], *elem, threads, Start::Values(values))
    });
    let outputs =
        OUTPUTS.into_iter().zip([*elem, Elem::Bool]).zip(lengths).filter(|(_, length)| *length > 0);
    let outputs = outputs.map(|((name, elem), length)| {
        buffer(ParameterKind::Output, name, elem, length, Start::Poison)
    });
    let parameters: Vec<_> = inputs.into_iter().chain(outputs).collect();
    let declarations: Vec<_> = parameters.iter().map(Parameter::declaration).collect();
    let heading = format!(
        "kernel idioms_{}({}) block {threads} unchecked",
        recipe.seed,
        declarations.join(", ")
    );
    Sample {
        text: format!("scopegen 1\n\n{heading} {{\n{body}}}\n"),
        grid: [1; 3],
        parameters,
        parts,
    }
}

const INPUTS: [&str; 2] = ["in_a", "in_b"];
/// For results of the inputs' type, and for those of comparisons.
const OUTPUTS: [&str; 2] = ["values", "flags"];

/// The inputs are loaded anew, after a store that may have changed them. Otherwise idioms would share
/// steps, and a step with several users is rewritten less.
fn statements(
    idiom: &Idiom,
    constants: [Option<Constant>; 2],
    output: &str,
    first_index: u32,
) -> String {
    let loads = [0, 1].map(|side| match constants[side] {
        Some(constant) => format!("copy {constant}"),
        None => format!("load {}, @thread_pos", INPUTS[side]),
    });
    let steps = idiom.iter().map(|step| {
        let operands: Vec<_> = step.operands().iter().map(|it| format!("v{it}")).collect();
        format!("{} {}", step.op, operands.join(", "))
    });
    let values = loads.into_iter().chain(steps).enumerate();
    let lines: String =
        values.map(|(number, value)| format!("        let v{number} = {value}\n")).collect();
    format!(
        "    block {{\n{lines}        let index = add @thread_pos, {first_index}\n        store {output}, index, v{}\n    }}\n",
        idiom.len() + 1
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn idiom(steps: &[(Op, [u8; 3])]) -> Idiom {
        steps.iter().map(|&(op, operands)| Step { op, operands }).collect()
    }

    #[test]
    fn the_list_has_what_a_driver_got_wrong_and_nothing_with_a_step_to_spare() {
        let listed = idioms(Elem::I32, 3);
        let (negation, magnitude) = ((Op::Neg, [0, 0, 0]), (Op::Max, [0, 2, 0]));
        assert!(listed.contains(&idiom(&[negation, magnitude, (Op::Max, [1, 3, 0])])));
        assert!(listed.contains(&idiom(&[(Op::Lt, [0, 1, 0]), negation, (Op::Select, [2, 3, 1])])));
        assert!(!listed.contains(&idiom(&[negation, magnitude, (Op::Max, [1, 2, 0])])));
    }

    /// With the first input first: `not`, five operations on it twice or on both, and four selections.
    #[test]
    fn the_shortest_on_flags_are_all_there() {
        assert_eq!(idioms(Elem::Bool, 1).len(), 1 + 5 * 2 + 4);
    }
}
