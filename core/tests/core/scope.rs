//! The methods that `Scope` shares with CubeCL's.

use crate::support::{STORAGE, build};
use scopegen_core::Buffer;
use scopegen_core::ir::Builtin::AbsolutePos;
use scopegen_core::ir::Elem::{Bool, F16, F32, I8, U32};
use scopegen_core::ir::*;

fn with_root<T>(test: impl FnOnce(&mut Scope<'_>) -> T) -> T {
    let mut storage = vec![0xff; STORAGE];
    let mut root = Scope::root(&mut storage);
    let result = test(&mut root);
    assert_eq!(root.error(), None);
    result
}

fn names(operations: impl Iterator<Item = Operation>) -> String {
    operations.map(|operation| operation.op().name()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_root_starts_empty() {
    with_root(|s| {
        assert_eq!((s.depth(), s.layout_ref(), s.last_local_index()), (0, None, None));
        assert_eq!((s.operations().count(), s.read_globals().count()), (0, 0));
        assert!(format!("{s:?}").starts_with("Scope { depth: 0, layout_ref: None, operations: []"));
    });
}

#[test]
fn a_child_is_empty_one_level_deeper_and_inherits_the_layout() {
    with_root(|s| {
        let (output, outer) = (s.output_array(0, F32), s.create_local(F32));
        s.write_global_custom(output);
        let mut child = s.child();
        assert_eq!((child.depth(), child.layout_ref()), (1, Some(output)));
        assert_eq!((child.operations().count(), child.last_local_index()), (0, None));
        let inner = child.neg(outer);
        assert_eq!(child.child().depth(), 2);
        assert!(child.process().variables().eq([inner]));
        drop(child);
        assert_eq!((s.depth(), s.last_local_index()), (0, Some(outer)));
        assert_eq!(names(s.operations()), "local write_global_custom block neg block end end");
    });
}

#[test]
fn a_childs_layout_stays_its_own() {
    with_root(|s| {
        let output = s.output_array(0, F32);
        s.child().write_global_custom(output);
        assert_eq!(s.layout_ref(), None);
    });
}

#[test]
fn register_appends_an_operation() {
    with_root(|s| {
        let local = s.create_local(U32);
        let operation = Operation::new(Op::Neg, &[AbsolutePos.into()]).unwrap().writing(local);
        assert_eq!(s.register(operation), local);
        assert_eq!(s.operations().last(), Some(operation));
        assert_eq!(Operation::new(Op::Neg, &[]), None);
    });
}

#[test]
fn a_local_can_start_with_a_number_converted_to_its_type() {
    with_root(|s| {
        let locals = [
            s.zero(F32.x4()),
            s.create_with_value(1.5, F16),
            s.create_with_value(-2.9, I8),
            s.create_with_value(7, Bool),
        ];
        assert_eq!(s.item(locals[0]), Some(F32.x4()));
        let processed = s.process();
        assert!(processed.variables().eq(locals));
        assert!(processed.operations().map(|it| it.result()).eq(locals.map(Some)));
        let values = processed.operations().flat_map(|it| it.operands());
        let expected = ["0:f32", "1.5:f16", "-2:i8", "true:bool"];
        let expected = expected.map(|it| Some(VariableKind::Constant(it.parse().unwrap())));
        assert!(values.map(|it| processed.body().kind(it)).eq(expected));
    });
}

#[test]
fn an_undeclared_local_is_not_listed() {
    with_root(|s| {
        let listed = s.create_local(F32);
        let unlisted = s.create_local_undeclared(U32);
        s.for_range(0, 4, |i| s.assign(unlisted, i));
        assert_eq!((s.last_local_index(), s.item(unlisted)), (Some(listed), Some(U32.into())));
        assert!(s.process().variables().eq([listed]));
    });
}

#[test]
fn arrays_slices_and_fragments_know_what_they_are() {
    with_root(|s| {
        let (role, layout) = (MatrixRole::B, MatrixLayout::ColMajor);
        let matrix = Matrix::new(role, [8, 32, 16], F16, layout);
        let shared = s.create_shared(F32.x2(), 64);
        let slice = s.create_slice(s.create_slice(shared, 8, 32), 1, 2);
        let variables = [shared, slice, s.create_local_array(I8, 3), s.create_matrix(matrix)];
        let items = [F32.x2(), F32.x2(), I8.into(), F16.into()];
        assert_eq!(variables.map(|it| s.item(it)), items.map(Some));
        let body = s.body();
        let [whole, view, private, fragment] = variables.map(|it| body.kind(it).unwrap());
        assert!(matches!(whole, VariableKind::Shared { length: 64, .. }));
        assert!(matches!(view, VariableKind::Slice { root, .. } if root == shared));
        assert!(matches!(private, VariableKind::LocalArray { length: 3, .. }));
        assert_eq!(fragment, VariableKind::Matrix(matrix));
        assert_eq!(s.last_local_index(), None);
    });
}

#[test]
fn reads_give_locals_and_are_listed_with_their_strategies() {
    with_root(|s| {
        let vector = s.read_array(1, F32.x4(), AbsolutePos);
        s.read_array_with(0, Bool, AbsolutePos, ReadingStrategy::Plain);
        let scalar = s.read_scalar(0, I8);
        assert_eq!([vector, scalar].map(|it| s.item(it)), [Some(F32.x4()), Some(I8.into())]);
        assert_eq!(s.body().kind(scalar), Some(VariableKind::Local));
        let expected = [(1, ReadingStrategy::OutputLayout), (0, ReadingStrategy::Plain)];
        assert!(s.read_globals().eq(expected));
        let parameters: Vec<_> = s.body().parameters().map(|it| (it.index, it.item)).collect();
        assert_eq!(parameters, [(0, U32.into()), (1, F32.x4()), (0, I8.into())]);
    });
}

#[test]
fn the_first_output_becomes_the_layout() {
    for first_is_custom in [false, true] {
        with_root(|s| {
            let (first, second) = (s.output_array(1, F32), s.output_array(0, F32));
            match first_is_custom {
                true => s.write_global_custom(first),
                false => s.write_global(1.0, first, AbsolutePos),
            }
            s.write_global_custom(second);
            assert_eq!(s.layout_ref(), Some(first));
            let expected = if first_is_custom { "" } else { "early_return write_global" };
            assert_eq!(names(s.process().operations()), expected);
        });
    }
}

#[test]
fn offsets_follow_the_layout_even_if_it_is_named_later() {
    with_root(|s| {
        let (tensors, output) = ([0, 1].map(|it| s.input_array(it, F32)), s.output_array(0, F32));
        let offsets = s.index_offset_with_output_layout(tensors, AbsolutePos, 1..3);
        s.write_global_custom(output);
        let facts = s.process().operations().map(|operation| {
            let operands: Vec<_> = operation.operands().collect();
            (operation.result().unwrap(), operands[0], operands[1], operands[4])
        });
        assert!(facts.eq([0, 1].map(|at| (offsets[at], tensors[at], AbsolutePos.into(), output))));
    });
}

fn out_of_order(s: &Scope<'_>) {
    let sum = s.create_local(F32);
    s.write_global(sum, s.output_array(0, F32), AbsolutePos);
    s.barrier();
    let scalar = s.read_scalar(0, F32);
    s.assign(sum, s.add(s.read_array(0, F32, AbsolutePos), scalar));
}

#[test]
fn process_orders_the_guard_reads_body_and_writes() {
    let order = "read_array read_scalar barrier add copy write_global";
    with_root(|s| {
        out_of_order(s);
        let output = s.output_array(0, F32);
        let processed = s.process();
        assert_eq!(names(processed.operations()), format!("early_return {order}"));
        assert!(processed.operations().next().unwrap().operands().eq([output, AbsolutePos.into()]));
        assert_eq!(processed.variables().count(), 4);

        let mut child = s.child();
        out_of_order(&child);
        assert_eq!(names(child.process().operations()), order);
    });
    with_root(|s| {
        s.if_else(true, || out_of_order(s), || out_of_order(s));
        let nested = order.replace("barrier", "local barrier");
        assert_eq!(names(s.process().operations()), format!("if {nested} else {nested} end"));
    });
}

#[test]
fn a_processed_scope_can_be_used_again_without_clashes() {
    with_root(|s| {
        out_of_order(s);
        let old: Vec<_> = s.process().variables().collect();
        assert_eq!((s.operations().count(), s.read_globals().count()), (0, 0));
        assert_eq!(s.process().operations().count(), 0);
        let new = s.neg(old[0]);
        assert!(!old.contains(&new));
        let processed = s.process();
        assert_eq!(names(processed.operations()), "neg");
        assert!(processed.variables().eq([new]));
    });
}

#[test]
fn vectorize_gives_the_kernel_that_was_built_wide() {
    let fill = |s: &Scope<'_>, width| {
        let item = |elem| Item::new(elem, width).unwrap();
        let (x, gain) = (s.read_array(0, item(F32), AbsolutePos), s.read_scalar(0, F32));
        let (sum, tile) = (s.zero(item(F32)), s.create_shared(item(F32), 64 / u32::from(width)));
        s.for_range(0, 4, |i| s.assign(sum, s.fma(x, s.neg(gain), s.load(tile, s.add(i, 1)))));
        let result = s.cast(s.select(s.gt(sum, 0), sum, gain), F16);
        s.write_global(result, s.output_array(0, item(F16)), AbsolutePos);
    };
    let widened = build(|s| {
        fill(s, 1);
        s.vectorize(4);
    });
    assert_eq!(widened.unwrap(), build(|s| fill(s, 4)).unwrap());
    assert!(build(|s| s.vectorize(3)).unwrap_err().to_string().contains("1, 2, 4 or 8"));
}

#[test]
fn a_bitcast_keeps_the_size_as_built_and_when_vectorised() {
    let fill = |s: &KernelBuilder<'_>, width| {
        let word = s.load(s.input("x", Item::new(U32, width).unwrap()), 0);
        let bytes = s.bitcast(word, Elem::U8);
        assert_eq!(s.item(bytes), Item::new(Elem::U8, 4 * width));
        assert_eq!(s.item(s.bitcast(bytes, F32)), Item::new(F32, width));
    };
    let widened = build(|s| {
        fill(s, 1);
        s.vectorize(8);
    });
    assert_eq!(widened.unwrap(), build(|s| fill(s, 8)).unwrap());
}

#[test]
fn long_vectors_must_fit_in_32_bytes() {
    assert_eq!([Elem::U8, F16, F32].map(|it| it.items().count()), [6, 5, 4]);
    assert!("f32x16".parse::<Item>().is_err() && "u8x64".parse::<Item>().is_err());
    for fill in [
        |s: &mut KernelBuilder<'_>| _ = s.input("x", F16.x32()),
        |s: &mut KernelBuilder<'_>| _ = s.cast(s.create_local(Elem::U8.x16()), F32),
    ] {
        assert!(build(fill).unwrap_err().to_string().contains("fit in 32 bytes"));
    }
}

#[test]
fn a_copy_is_equal_and_independent() {
    with_root(|s| {
        out_of_order(s);
        let (needed, mut storage) = (s.body().storage_size(), [0; 777]);
        let error = Scope::clone_into(s, &mut storage[..needed - 1]).unwrap_err();
        assert_eq!(error.full_buffer(), Some(Buffer::Storage));
        let copy = Scope::clone_into(s, &mut storage).unwrap();
        assert_eq!(copy, *s);
        copy.barrier();
        assert_ne!(copy, *s);
    });
}

#[test]
fn the_fixed_size_owner_clones_and_becomes_a_kernel() {
    let mut owner = FixedScope::<1024>::new();
    owner.edit(|s| out_of_order(s));
    let mut clone = owner.clone();
    assert_eq!(clone, owner);
    clone.edit(|s| s.barrier());
    assert_ne!(clone, owner);
    let kernel = KernelBuilder::around("test", owner.take()).finish().unwrap();
    assert!(kernel.parameters().map(|it| it.name).eq(["input0", "output0", "scalar_f32_0"]));
    assert_eq!(kernel, build(|s| out_of_order(s)).unwrap().kernel());
}
