//! Makes the manual's reference page from the tables of operations, built-ins, settings and chips.

use scopegen::ir::{
    Bounds, Builtin, CacheHint, Effect, Elem, KernelBuilder, Matrix, MatrixLayout, MatrixRole, Op,
    Operation, ReadingStrategy, Role, Types,
};
use scopegen::{Consistency, Format, MemoryScope, Target, compile_as};
use snapbox::{assert_data_eq, file};

const INTRODUCTION: &str = "# Reference

This page lists every operation, built-in and setting of [Scope IR](ir.md), by its name in the [text form](text-form.md).
The builder's methods and the C ABI use the same names. It is generated from the compiler's own tables, so
[change those](../CONTRIBUTING.md#adding-an-operation), and not this file.

An operation works on one of its *types*, which is that of its first operand of the kinds marked ✓ below, or else of its result.
";

/// Each role's word, and its meaning.
const ROLES: &[(Role, &str, &str)] = &[
    (
        Role::Lanes,
        "value",
        "a number or a vector. A number beside a vector stands for each component",
    ),
    (Role::Scalar, "scalar", "one number"),
    (Role::Flags, "flags", "a `bool`, or a vector of them"),
    (Role::Condition, "condition", "one `bool`"),
    (Role::Counts, "counts", "an integer of any type, or a vector of them"),
    (Role::Converted, "other", "a value of any type. As a result, its type must be written"),
    (Role::Sums, "sums", "a vector of 8 `f32`, or of `i32` if the factors are integers"),
    (
        Role::Factor,
        "factor",
        "a vector of 16 bytes, or for a warp group a shared array or a `group_factor`",
    ),
    (
        Role::Index,
        "index",
        "an integer of any type. As a result it has the [index type](ir.md#indices)",
    ),
    (Role::Word, "word", "one `u32`"),
    (Role::Step, "step", "an integer of the operation's type, or of the signed type of that size"),
    (Role::LaneMask, "mask", "a `u64` with a bit for each lane"),
    (Role::Label, "label", "a constant integer of any type"),
    (Role::Immediate, "constant", "a constant `u32`"),
    (Role::Size, "size", "a constant `u32` above zero"),
    (Role::Length, "length", "a size, or a `u32` scalar parameter"),
    (Role::Array, "array", "a buffer, shared array, local array, slice or view"),
    (Role::View, "view", "an array of any type, which must be written"),
    (Role::Buffer, "buffer", "an input or an output"),
    (
        Role::Layout,
        "layout",
        "a tensor whose strides define a layout. Left out, it is the scope's first output",
    ),
    (Role::ScalarParameter, "parameter", "a scalar parameter"),
    (Role::Matrix, "fragment", "a matrix that a warp holds"),
    (Role::Mbarrier, "mbarrier", "a shared array of `u64`, whose first item is the mbarrier"),
    (Role::Map, "map", "a tensor map"),
    (Role::Accumulator, "accumulator", "the sums that a warp group holds"),
    (Role::Text, "text", "a [text](debugging.md#texts) in double quotes"),
];

/// A kind of setting, and each of its words with that word's meaning.
type Settings = (&'static str, Vec<(&'static str, String)>);

fn settings() -> Vec<Settings> {
    macro_rules! words {
        ($kind:ty) => {
            <$kind>::ALL
                .iter()
                .filter(|it| it.name() != "default")
                .map(|it| (it.name(), prose(it.description())))
                .collect()
        };
    }
    let alone = |word, meaning: &str| (word, vec![(word, meaning.into())]);
    vec![
        ("consistency", words!(Consistency)),
        ("scope", words!(MemoryScope)),
        ("bounds", words!(Bounds)),
        ("cache hint", words!(CacheHint)),
        ("reading strategy", words!(ReadingStrategy)),
        ("role", words!(MatrixRole)),
        ("layout", words!(MatrixLayout)),
        alone("aligned", "The array starts at a multiple of 1,024 bytes, as swizzled tiles need."),
        alone("unlisted", "`Scope::process` does not list the local."),
    ]
}

/// A doc comment on one line, without its links.
fn prose(lines: &[&str]) -> String {
    let text = lines.concat();
    let mut pieces = text.trim().split("](");
    let first = pieces.next().unwrap_or_default().to_owned();
    let text = pieces.fold(first, |mut text, piece| {
        text.remove(text.rfind('[').unwrap());
        text + piece.split_once(')').unwrap().1
    });
    text.replace('|', "\\|")
}

fn table<const N: usize>(
    title: &str,
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("\n{title}\n\n| {} |\n|{}\n{rows}", heading.join(" | "), "---|".repeat(N))
}

fn chips(has: impl Fn(Target) -> bool) -> String {
    let names: Vec<_> = Target::ALL.iter().filter(|it| has(**it)).map(|it| it.name()).collect();
    if names.len() == Target::ALL.len() { "all".into() } else { names.join(", ") }
}

fn types(op: Op) -> String {
    let signature = op.signature();
    if !signature.operands.iter().chain(&signature.result).any(|role| role.is_typed()) {
        return String::new();
    }
    let groups: [(&str, Types); 3] =
        [("all", Op::Copy), ("integers", Op::Shl), ("floats", Op::Sqrt)]
            .map(|(name, op)| (name, op.signature().types));
    let (mut rest, mut names): (Vec<_>, _) = (signature.types.iter().collect(), Vec::new());
    for (name, group) in groups {
        if group.iter().all(|elem| rest.contains(&elem)) {
            rest.retain(|elem| !group.contains(*elem));
            names.push(name.to_owned());
        }
    }
    names.extend(rest.iter().map(|elem| format!("`{elem}`")));
    names.join(", ")
}

fn takes(op: Op, word: &str) -> bool {
    let operands = vec![Builtin::Rank.into(); op.signature().operands.len()];
    // A fragment is refused without a role.
    let role = (op == Op::Matrix && word.parse::<MatrixRole>().is_err()).then_some("a");
    Operation::new(op, &operands).unwrap().with_settings(role.into_iter().chain([word])).is_ok()
}

fn operation(op: Op, settings: &[Settings]) -> [String; 5] {
    let word =
        |role: &Role| ROLES.iter().find(|it| it.0 == *role).expect("every role is explained").1;
    let signature = op.signature();
    let operands = Vec::from_iter(signature.operands.iter().map(word)).join(", ");
    let result = signature.result.map(|role| format!(" → {}", word(&role))).unwrap_or_default();
    let accuracy =
        op.approximation_ulps().map(|ulps| format!(" Within {ulps} ulp.")).unwrap_or_default();
    let taken = settings.iter().filter(|(_, words)| takes(op, words[0].0)).map(|it| it.0);
    [
        format!("`{op}` {operands}{result}").trim().replace("  ", " "),
        prose(op.description()) + &accuracy,
        types(op),
        Vec::from_iter(taken).join(", "),
        chips(
            |target| !matches!(signature.effect, Effect::Extension(it) if !target.has_extension(it)),
        ),
    ]
}

fn family(op: Op) -> &'static str {
    match op.signature().effect {
        _ if op.name().starts_with("matrix") => "Matrices",
        Effect::Declares => "Declarations",
        Effect::Pure if op.approximation_ulps().is_some() => "Maths functions",
        Effect::Pure if matches!(op.signature().operands[0], Role::Array | Role::Buffer) => {
            "Memory"
        }
        Effect::Pure => "Arithmetic",
        Effect::Memory | Effect::Deferred => "Memory",
        Effect::Control => "Control flow",
        Effect::Warp | Effect::WholeWarp => "Warps",
        Effect::Schedule => "Scheduling on AMD",
        Effect::Prints => "Debugging",
        _ => "Extensions",
    }
}

fn has_fragments(target: Target, shape: [u8; 3], elem: Elem) -> bool {
    let (mut storage, mut workspace, mut output) = ([0; 1024], [0; 1 << 14], [0; 1 << 14]);
    let s = KernelBuilder::new("fragments", &mut storage);
    let [a, b, sums] =
        [(MatrixRole::A, elem), (MatrixRole::B, elem), (MatrixRole::Accumulator, elem.sums())].map(
            |(role, elem)| s.create_matrix(Matrix::new(role, shape, elem, MatrixLayout::RowMajor)),
        );
    s.matrix_mul_add(sums, a, b, sums);
    let format = if target.has_format(Format::Native) { Format::Native } else { Format::LlvmIr };
    let outcome =
        compile_as(&[s.finish().unwrap()], target, format, &mut workspace, &mut output).map(|_| ());
    assert_eq!(outcome.err().and_then(|it| it.full_buffer()), None);
    outcome.is_ok()
}

#[test]
fn snapshot_of_the_reference() {
    let (mut page, settings) = (INTRODUCTION.to_owned(), settings());
    let role = |&(role, word, meaning): &(Role, &str, &str)| {
        [word, if role.is_typed() { "✓" } else { "" }, meaning].map(String::from)
    };
    page += &table("## Kinds of operand", ["Kind", "Has the type", "Is"], ROLES.iter().map(role));
    let elem = |elem: &Elem| [format!("`{elem}`"), prose(elem.description())];
    page += &table(
        "## Types\n\nBelow, *floats* are those of 16, 32 and 64 bits.",
        ["Type", "Meaning"],
        Elem::ALL.iter().map(elem),
    );

    page += "\n## Operations\n";
    let mut families = Vec::new();
    for name in Op::ALL.iter().map(|op| family(*op)) {
        if !families.contains(&name) {
            families.push(name);
            let rows = Op::ALL
                .iter()
                .filter(|op| family(**op) == name)
                .map(|op| operation(*op, &settings));
            page += &table(
                &format!("### {name}"),
                ["Operation", "Meaning", "Types", "Settings", "Chips"],
                rows,
            );
        }
    }
    let fragments = Matrix::SHAPES.iter().flat_map(|&shape @ [m, n, k]| {
        let factors =
            Op::Mma.signature().types.iter().filter(move |it| it.size() * u32::from(k) == 32);
        factors.map(move |elem| {
            [
                format!("{m}×{n}×{k}"),
                format!("`{elem}`"),
                chips(|it| has_fragments(it, shape, elem)),
            ]
        })
    });
    page += &table("## Fragments", ["Shape", "Factors", "Chips"], fragments);

    let builtin = |it: &Builtin| [format!("`@{it}`"), prose(it.description())];
    let title = "## Built-ins\n\nEach has the [index type](ir.md#indices), and every chip has it. Linear positions count x fastest, then y, then z.";
    page += &table(title, ["Built-in", "Meaning"], Builtin::ALL.iter().map(builtin));
    let words = settings.iter().flat_map(|(kind, words)| {
        words
            .iter()
            .map(move |(word, meaning)| [(*kind).into(), format!("`{word}`"), meaning.clone()])
    });
    let title = "## Settings\n\nThey follow an operation's name, as in `load.acquire.gpu`, and every chip takes them. A cache hint never changes a result: \
NVIDIA's chips heed all three, and AMD's only `streaming`.\nThe [heading](text-form.md#the-heading) has the settings of a whole kernel.";
    page += &table(title, ["Kind", "Setting", "Meaning"], words);
    assert_data_eq!(page, file!["../../docs/reference.md"].raw());
}
