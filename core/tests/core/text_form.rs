//! What the text form accepts, and that printing and parsing undo each other.

use crate::samples;
use crate::support::{
    assert_read_alike_however_saved, assert_text_round_trip, build, file_around, parse,
};
use scopegen_core::ir::{Builtin, Convention, Elem, Op};
use scopegen_core::{Buffer, Consistency, Limit, MemoryScope, text};
use std::fmt::Write;

fn printed_body(body: &str) -> Vec<String> {
    let printed = parse(&file_around(body)).unwrap().kernel().to_string();
    let body = printed.split_once("{\n").unwrap().1.strip_suffix("}\n").unwrap();
    body.lines().map(|line| line.trim().into()).collect()
}

#[test]
fn every_use_of_every_operation_round_trips() {
    Op::ALL.iter().flat_map(|op| samples::uses_of(*op)).for_each(|it| assert_text_round_trip(&it));
}

#[test]
fn the_stored_sample_prints_as_it_is_written() {
    let owned = parse(samples::TEXT).unwrap();
    let (kernel, options) = (owned.kernel(), owned.kernel().options());
    assert_eq!(kernel.to_string(), samples::TEXT);
    assert_eq!((kernel.block_size(), options.convention), ([32, 2, 1], Convention::CubeCl));
    assert_eq!(kernel.cluster_size(), [2, 1, 4]);
    assert!(!options.checked && options.contract && options.fast_math && options.no_alias);
}

#[test]
fn text_gives_the_kernel_that_the_builder_does() {
    let built = build(|s| {
        let (x, y) = (s.input("x", Elem::F32.x4()), s.output_tensor("y", Elem::U32, 2));
        let (a, sum) = (s.scalar("a", Elem::F32), s.create_local(Elem::F32.x4()));
        s.for_step(Builtin::ThreadPos, 8, 2, |i| {
            s.apply_to(sum, Op::Fma, &[a.into(), s.load(x, i).into(), 1.5.into()]);
        });
        s.if_else(true, || s.exit(), || s.barrier());
        s.set_tag(Some(9));
        s.atomic_add(y, 0, 1, Consistency::AcqRel.at(MemoryScope::Gpu));
    });
    let source = "scopegen 1
        kernel test(input x: f32x4, output y: u32 rank 2, scalar a: f32) {
            let sum: f32x4 = local
            for i in @thread_pos..8 step 2 {
                let é = load x, i // Accents are fine in the names of locals.
                %sum = fma a, é, 1.5
            }
            if true { return }
            else { barrier }
            atomic_add.gpu.acq_rel y, 0, 1 #9
        }";
    assert_eq!(parse(source).unwrap(), built.unwrap());
}

#[test]
fn bare_numbers_take_their_type_from_the_operation() {
    let body = "let b = add a, 1\nlet c = add 1, 2\nlet d = add 1, -2\nlet e = add 1, 2.5\n\
        let f: u8 = add 1, 0xf_f\nlet g = not true\nlet i = add 1:i64, 2\nwrite_global h, 0, 1";
    let expected = [
        "let %0: f32 = add a, 1.0",
        "let %1: u32 = add 1, 2",
        "let %2: i32 = add 1, -2",
        "let %3: f32 = add 1.0, 2.5",
        "let %4: u8 = add 1, 255",
        "let %5: bool = not true",
        "let %6: i64 = add 1, 2",
        "write_global h, 0, 1.0:f16",
    ];
    assert_eq!(printed_body(body), expected);
}

#[test]
fn a_name_hides_an_earlier_one_until_its_scope_ends() {
    let body = "let a = neg a\nblock {\nlet a = neg a\nlet a = neg a\n}\na = neg a";
    let printed = printed_body(body);
    assert_eq!(printed[0], "let %0: f32 = neg a");
    assert_eq!(printed[2..4], ["let %2: f32 = neg %0", "let %3: f32 = neg %2"]);
    assert_eq!(printed[5], "%0 = neg %0");
}

#[test]
fn any_word_can_be_a_name() {
    let keywords = "let for in step else rank input kernel launch true false inf nan f32 _ _0";
    let operations = Op::ALL.iter().map(|op| op.name());
    for name in keywords.split(' ').chain(operations).chain(Builtin::ALL.iter().map(|it| it.name()))
    {
        let mut storage = [0; 512];
        let s = scopegen_core::ir::KernelBuilder::new(name, &mut storage);
        let parameter = s.scalar(name, Elem::U32);
        s.for_step(parameter, parameter, parameter, |i| s.assign(i, parameter));
        assert_text_round_trip(&crate::support::own(&s.finish().unwrap()));
    }
    for name in ["let", "for", "else", "add"] {
        let printed =
            printed_body(&format!("let {name} = neg a\nif true {{}}\n{name} = neg {name}"));
        assert_eq!(printed[3], "%0 = neg %0");
    }
}

#[test]
fn files_as_people_save_them_read_the_same() {
    assert_read_alike_however_saved(samples::TEXT);
}

#[test]
fn launches_are_handed_back_unread() {
    let (mut storage, mut workspace) = ([0; 64], []);
    for launches in ["", "launch one { ?! }\n"] {
        let source = format!("scopegen 1 kernel k() {{}} // Done.\n\n{launches}");
        let (kernel, rest) =
            text::parse_traced(&source, &[], &mut storage, &mut workspace, None).unwrap();
        assert_eq!((kernel.name(), rest), ("k", launches));
    }
}

#[test]
fn a_buffer_too_small_at_any_size_is_named() {
    let expected = parse(samples::TEXT).unwrap();
    let attempt = |storage: usize, workspace: usize| {
        let (mut storage, mut workspace) = (vec![0xff; storage], vec![0xff; workspace]);
        let parsed = text::parse(samples::TEXT, &mut storage, &mut workspace);
        parsed.map(|kernel| assert_eq!(kernel, expected.kernel())).map_err(|it| it.full_buffer())
    };
    let needed = expected.kernel().body().storage_size();
    let enough = text::workspace_bound(samples::TEXT);
    (0..needed).for_each(|size| assert_eq!(attempt(size, enough), Err(Some(Buffer::Storage))));
    let least = (0..=enough).find(|size| attempt(needed, *size) != Err(Some(Buffer::Workspace)));
    assert_eq!(least.map(|size| attempt(needed, size)), Some(Ok(())));
    assert_ne!(least, Some(0));
}

#[test]
fn the_size_bounds_hold_for_the_densest_text() {
    let dense =
        ["block{}\n", "for i in 0..1{}\n", "let b=or 1,1\n", "let b=fma 1,1,1\n", "loop{break}\n"];
    for statement in dense {
        let source = format!("scopegen 1 kernel k(){{{}}}", statement.repeat(200));
        assert!(parse(&source).is_ok(), "{statement}");
    }
}

#[test]
fn long_and_deep_kernels_need_little_stack() {
    let mut body = "if true {\n".repeat(Limit::Depth.max()) + "let v0 = copy a\n";
    (0..50_000).for_each(|i| writeln!(body, "let v{} = add v{i}, v{}", i + 1, i / 2).unwrap());
    let source = file_around(&(body + &"}".repeat(Limit::Depth.max())));
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    let operations = small_stack.spawn(move || {
        let kernel = parse(&source).unwrap();
        assert_text_round_trip(&kernel);
        kernel.kernel().body().operations().len()
    });
    assert_eq!(operations.unwrap().join().unwrap(), 50_001 + 2 * Limit::Depth.max());
}

#[test]
fn a_counter_has_the_type_of_its_bounds() {
    use Elem::*;
    let owned = parse(samples::WIDE).unwrap();
    assert_text_round_trip(&owned);
    let body = *owned.kernel().body();
    let types = |it: scopegen_core::ir::Operation| {
        [0, 2].map(|at| body.item(it.operands().nth(at).unwrap()).unwrap().elem())
    };
    let counters_and_steps: Vec<_> =
        body.operations().filter(|it| it.op() == Op::For).map(types).collect();
    assert_eq!(
        counters_and_steps,
        [[U64, I64], [I32, I32], [U32, I32], [U8, U8], [I16, I16], [U16, I16]]
    );
}
