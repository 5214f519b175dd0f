//! That no operation becomes more than lowering's bound charges for it.

use crate::compile::to_ssa;
use crate::{Format, Target, amdgpu, compile_as, sass, size_bound_as};
use scopegen_core::ir::{Effect, Elem, Kernel, Op};
use scopegen_core::optimise::Passes;
use scopegen_core::{lower, text};
use std::collections::BTreeMap;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

/// What a kernel takes of something, and what it is allowed.
type Measure = (&'static str, [usize; 2]);

fn measures(kernel: &Kernel<'_>) -> Option<Vec<Measure>> {
    let [amd, nvidia]: [Target; 2] = ["gfx942", "sm_90"].map(|it| it.parse().unwrap());
    let bound = |target: Target| lower::bound(kernel, &target.capabilities(Format::Native));
    let mut workspace = vec![0; 4 * bound(amd).workspace.max(bound(nvidia).workspace)];
    let mut text = |target, format| {
        let allowed = size_bound_as(&[*kernel], target, format).output;
        let (kernels, mut output) = ([*kernel], vec![0; 2 * allowed]);
        let module = compile_as(&kernels, target, format, &mut workspace, &mut output);
        assert!(!module.as_ref().is_err_and(|it| it.full_buffer().is_some()), "{kernel}");
        Some([module.ok()?.code().len(), allowed])
    };
    let texts = [("PTX", text(nvidia, Format::Native)?), ("LLVM IR", text(amd, Format::LlvmIr)?)];
    let mut nodes = |target| {
        let function =
            to_ssa(kernel, (target, Format::Native), Passes::NONE, false, &mut workspace).unwrap();
        [function.nodes.len(), bound(target).nodes]
    };
    let weight = [amdgpu::tests::select(kernel, Passes::NONE).weight(), bound(amd).weight];
    let others = [
        ("AMD nodes", nodes(amd)),
        ("NVIDIA nodes", nodes(nvidia)),
        ("AMD weight", weight),
        ("NVIDIA weight", sass::tests::weight(kernel)),
    ];
    Some(texts.into_iter().chain(others).collect())
}

/// The worst excess that each step has shown, so that one run names all that are wrong.
#[derive(Default)]
struct Excesses(BTreeMap<String, [usize; 2]>);

impl Excesses {
    /// Whether `step` is valid on `a`, `b` and `c`. Repeating it must not outgrow the bound, whether they
    /// differ between lanes or not. `#` is the number of the repeat, `ITEM` their type, and `i` an index.
    fn check(&mut self, item: &str, options: &str, step: &str) -> bool {
        const REPEATS: [usize; 2] = [1, 4];
        ["@thread_pos", "s"].into_iter().all(|index| {
            let measure = |times| {
                let steps = (1..=times).map(|it| step.replace("ITEM", item).replace('#', &format!("{it}")) + "\n");
                let source = format!(
                    "scopegen 1; kernel k(input x: {item} rank 3, output y: {item} rank 3, scalar s: u32) {options} {{
                    let i = copy {index}; let a = load x, i; let b = load x, 1; let c = load x, 2
                    let near: {item} = shared 64; {} store y, i, a; }}",
                    steps.collect::<String>()
                );
                let source = source.replace(';', "\n");
                let mut storage = vec![0; text::storage_bound(&source)];
                let mut workspace = vec![0; text::workspace_bound(&source)];
                measures(&text::parse(&source, &mut storage, &mut workspace).ok()?)
            };
            let [Some(few), Some(more)] = REPEATS.map(measure) else { return false };
            for ((name, few), (_, more)) in few.into_iter().zip(more) {
                let added = [0, 1].map(|it| more[it].saturating_sub(few[it]));
                for [taken, allowed] in [few, added].into_iter().filter(|it| it[0] > it[1]) {
                    let worst = self.0.entry(format!("{name}: {step} on {item}")).or_default();
                    *worst = [taken, allowed].max(*worst);
                }
            }
            true
        })
    }

    #[track_caller]
    fn assert_none(self) {
        let lines: Vec<_> =
            self.0.iter().map(|(what, sizes)| format!("{what}: {sizes:?}")).collect();
        assert!(lines.is_empty(), "taken and allowed:\n{}", lines.join("\n"));
    }
}

const UNCHECKED: &str = "no_alias unchecked";

#[test]
fn arithmetic_and_warp_operations() {
    let computes = |op: &&Op| matches!(op.signature().effect, Effect::Pure | Effect::Warp);
    let (mut excesses, mut untried) = (Excesses::default(), Vec::new());
    for op in Op::ALL.iter().filter(computes) {
        let count = op.signature().operands.len().min(3);
        let forms = [
            ["a", "b", "c"],
            ["a", "10#", "9#"],
            ["10#", "a", "b"],
            ["a", "i", "b"],
            ["n#", "b", "c"],
        ];
        let steps = forms.into_iter().flat_map(|operands| {
            let negates = if operands[0] == "n#" { "let n# = neg a;" } else { "" };
            let operands = operands[..count].join(", ");
            [
                format!("{negates} a = {op} {operands}"),
                format!("{negates} let t# = {op} {operands}; a = select t#, b, a"),
            ]
        });
        let mut steps: Vec<_> = steps.collect();
        steps.sort();
        steps.dedup();
        let tries =
            op.signature().types.iter().flat_map(|elem| steps.iter().map(move |it| (elem, it)));
        if tries.filter(|(elem, step)| excesses.check(elem.name(), UNCHECKED, step)).count() == 0 {
            untried.push(op.name());
        }
    }
    assert_eq!(
        untried,
        ["len", "shape", "stride", "index_offset", "ballot", "matrix_len"],
        "these are tried below"
    );
    excesses.assert_none();
}

#[test]
fn operations_on_whole_vectors() {
    let mut excesses = Excesses::default();
    let items = || Elem::ALL.iter().flat_map(|elem| elem.items());
    for item in
        items().filter(|it| Op::Sum.signature().types.contains(it.elem()) && it.width() <= 4)
    {
        for step in ["let t# = sum a", "let t# = dot a, b", "let t# = dot a, #"] {
            assert!(excesses.check(
                &format!("{item}"),
                UNCHECKED,
                &format!("{step}; a = insert a, 0, t#")
            ));
        }
    }
    // Each operand of a pair has to be put together, or is one float or a constant.
    let mixed =
        "let t# = extract c, 1; a = insert a, 0, t#; b = insert b, 1, #; c = insert c, 0, 2#;";
    for item in ["f16x2", "bf16x2"] {
        for step in [
            "fma a, b, c",
            "fma a, t#, 1#",
            "sub 1#, a",
            "clamp a, b, c",
            "max a, t#",
            "neg a",
            "add a, b",
        ] {
            assert!(excesses.check(item, UNCHECKED, &format!("{mixed} c = {step}; store y, #, c")));
        }
    }
    for (from, to) in items().flat_map(|from| items().map(move |to| (from, to))) {
        let mut convert = |op| {
            let step = format!(
                "let t#: {to} = shared 1; let v# = load x, 1#; let w#: {to} = {op} v#; store t#, 0, w#"
            );
            assert!(excesses.check(&format!("{from}"), UNCHECKED, &step), "{step} on {from}");
        };
        let has_bits = from.elem() != Elem::Bool && to.elem() != Elem::Bool;
        if has_bits && from.width() != to.width() && from.size() == to.size() && from.size() <= 8 {
            convert("bitcast");
        } else if from.width() == 2
            && to.width() == 2
            && (from.elem().is_fp8() || to.elem().is_fp8())
        {
            convert("cast");
        }
    }
    excesses.assert_none();
}

#[test]
fn conversions() {
    let mut excesses = Excesses::default();
    for (from, to) in Elem::ALL.iter().flat_map(|from| Elem::ALL.iter().map(move |to| (from, to))) {
        // Each source is new, and a store needs each result.
        let step = format!(
            "let t#: {to} = shared 1; let v# = load x, 1#; let w#: {to} = cast v#; store t#, 0, w#"
        );
        assert!(excesses.check(from.name(), UNCHECKED, &step));
        let step = format!("let t#: {to} = cast a; a = cast t#; a = select true, a, b");
        assert!(excesses.check(from.name(), UNCHECKED, &step));
        excesses.check(
            from.name(),
            UNCHECKED,
            &format!("let t#: {to} = bitcast a; a = bitcast t#"),
        );
    }
    excesses.assert_none();
}

#[test]
fn accesses_and_control_flow_with_every_item() {
    let mut excesses = Excesses::default();
    let items = Elem::ALL.iter().flat_map(|elem| elem.items().map(|it| format!("{it}")));
    for (item, options) in items.flat_map(|it| [(it.clone(), UNCHECKED), (it, "convention cubecl")])
    {
        if !excesses.check(&item, options, "") {
            assert!(item.ends_with("64x8"), "{item}");
            continue;
        }
        for step in [
            "i = xor i, #; let v# = load x, i; store y, i, v#",
            "let v# = load x, #00000; store y, #00000, v#",
            "i = xor i, #; let v# = load near, i; store near, i, v#",
            "let v#: ITEM = read_array x, #, y; write_global y, #, v#",
            "let t# = slice x, i, #000; let v# = load t#, s; store y, s, v#",
            "i = xor i, #; let e# = extract a, i; b = insert b, i, e#; store y, #, b",
            "let t# = gt i, #; if t# { a = copy b; b = copy c } else { c = copy a }",
            "for j in i..s { let t# = eq j, #; if t# { a = copy b; continue }; b = copy c; if t# { break }; c = copy a }",
            "let w#: u16x2 = view x; let z#: u16x2 = view y; let v# = load w#, i; store.streaming z#, #, v#",
            "i = xor i, #; switch i { case 1# { a = copy b }; case 2# { b = copy c; let t# = warp_elect }; default { c = copy a } }",
            "loop { let t# = warp_elect; if t# { a = copy b; break }; if t# { return }; b = copy a }",
        ] {
            assert!(excesses.check(&item, options, step), "{step} on {item}");
        }
    }
    excesses.assert_none();
}

#[test]
fn printing_every_item() {
    let mut excesses = Excesses::default();
    for item in Elem::ALL.iter().flat_map(|it| it.items()).filter(|it| it.size() <= 32) {
        let item = format!("{item}");
        for step in [
            "print",
            "let v# = load x, 1#; print v#, i",
            "let v# = load x, 1#; let t# = gt i, #; assert t#, v#, b, c, 1.#",
        ] {
            assert!(excesses.check(&item, UNCHECKED, step), "{step} on {item}");
        }
    }
    excesses.assert_none();
}

#[test]
fn metadata_atomics_and_matrices() {
    let mut excesses = Excesses::default();
    let matrices = "let l#: f16 = matrix.a 16, 16, 16; let r#: f16 = matrix.b 16, 16, 16
        let m#: f16 = matrix.accumulator 16, 16, 16; i = xor i, #;";
    let words = [
        "let t# = len y; a = xor a, t#",
        "a = shape x, a",
        "let t# = stride x, 2; a = xor a, t#",
        "let t# = eq a, b; let v# = ballot t#; a = cast v#",
        "if true { a = xor a, @absolute_pos; a = mul a, @block_pos }; early_return y, a",
        "let t# = gt a, #; if t# { a = xor a, @absolute_pos; a = xor a, @grid_size }",
        "a = load.acquire.system y, a",
        "a = atomic_cas.sc.system y, a, b, c",
        "a = atomic_max.sc.system y, a, b",
        "fence.sc.system; barrier",
        "barrier_arrive #, 64; barrier_wait 1#, 128",
        "a = index_offset x, a, b, c, y",
    ];
    let halves = ["l# = matrix_load x, i; r# = matrix_load near, i", "matrix_store y, i, m#"];
    let product = "m# = matrix_fill a; m# = matrix_mul_add l#, r#, m#; matrix_store y, i, m#";
    let halves = halves.into_iter().map(|it| format!("{matrices} {it}; {product}"));
    let steps =
        words.map(|it| ("u32", String::from(it))).into_iter().chain(halves.map(|it| ("f16", it)));
    for (item, step) in steps {
        for options in [UNCHECKED, "", "convention cubecl", "convention cubecl unchecked"] {
            assert!(excesses.check(item, options, &step), "{step}");
        }
    }
    excesses.assert_none();
}

#[test]
fn indices_and_counters_of_every_type() {
    let mut excesses = Excesses::default();
    let options = ["", "index u64", "index u64 unchecked", "index u64 convention cubecl"];
    for (elem, options) in
        Op::For.signature().types.iter().flat_map(|it| options.map(|options| (it, options)))
    {
        for step in [
            "a = load x, a; b = load near, b; store y, b, c",
            "let t# = slice x, a, b; let u# = slice near, b, c; a = load t#, c; b = load u#, c",
            "early_return y, a; a = extract b, a; a = shuffle_up a, b",
            "let t# = index_offset x, a, b, c, y; a = cast t#",
            "let t# = shape x, a; let u# = len y; t# = xor t#, u#; t# = xor t#, @grid_size; a = cast t#",
            "let t# = gt a, #; if t# { let u# = xor @absolute_pos, @block_pos; a = cast u# }",
            "let v#: ITEM = read_array x, #, y; write_global y, a, v#",
            "for j in a..b step c { let t# = eq j, #; if t# { continue }; store y, j, j }",
            "for j in a..b step -3 { j = xor j, c; store y, #, j }",
            "switch a { case 1# { a = copy b }; case 2# { a = copy c }; default { a = neg a } }",
        ] {
            assert!(excesses.check(elem.name(), options, step), "{step} on {elem}");
        }
    }
    excesses.assert_none();
}

#[test]
fn every_atomic_on_every_type() {
    let mut excesses = Excesses::default();
    for op in Op::ALL.iter().filter(|op| op.name().starts_with("atomic")) {
        let values = ["b", "c"][..op.signature().operands.len() - 2].join(", ");
        for (elem, array) in op.signature().types.iter().flat_map(|it| [(it, "y"), (it, "near")]) {
            let step = format!("i = xor i, #; b = {op}.sc.system {array}, i, {values}");
            assert!(excesses.check(elem.name(), "", &step), "{step} on {elem}");
        }
    }
    excesses.assert_none();
}

#[test]
fn elements_of_fragments() {
    let mut excesses = Excesses::default();
    for (role, from, to) in [
        ("a", "f16", "bf16"),
        ("b", "bf16", "f16"),
        ("accumulator", "f32", "bf16"),
        ("accumulator", "f16", "f32"),
    ] {
        for shape in ["16, 16, 16", "32, 8, 16", "8, 32, 16"] {
            for step in [
                "n# = matrix_cast m#; m# = matrix_cast n#",
                "m# = matrix_insert m#, i, b",
                "i = matrix_row m#, i",
                "let t# = matrix_len m#; i = matrix_column m#, t#",
            ] {
                let step = format!(
                    "let m#: {from} = matrix.{role} {shape}; let n#: {to} = matrix.{role} {shape}
m# = matrix_load.unchecked x, 16; {step}; a = matrix_extract m#, i"
                );
                assert!(excesses.check(from, UNCHECKED, &step), "{step}");
            }
        }
    }
    excesses.assert_none();
}
