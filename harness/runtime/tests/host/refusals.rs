//! Launches that must not start, and what their errors name.

use crate::{ROWS, SAXPY, assert_refused, contexts, load};
use scopegen::ir::Elem;
use scopegen_runtime::{Array, Context, Error};

#[test]
fn a_wrong_argument_is_named_and_nothing_runs() {
    for context in contexts() {
        let (saxpy, stream) = (load(&context, SAXPY), context.default_stream());
        let (x, words) = (context.upload(&[1.0_f32; 8]).unwrap(), context.zeros::<u32>(8).unwrap());
        let mut buffer = context.zeros::<f32>(8).unwrap();
        let y = buffer.array_mut();
        assert_refused(stream.launch(&saxpy, 1, (&x, y)), "has 3 parameters, not 2");
        assert_refused(
            stream.launch(&saxpy, 1, (&words, y, 1.0_f32)),
            "`x` holds f32, but was given u32",
        );
        assert_refused(stream.launch(&saxpy, 1, (&x, y, 1.0_f64)), "`a` is f32, but was given f64");
        assert_refused(stream.launch(&saxpy, 1, (1.0_f32, y, 1.0_f32)), "`x` is a buffer");
        assert_refused(stream.launch(&saxpy, 1, (&x, y, &x)), "`a` is a scalar");
        assert_refused(
            stream.launch(&saxpy, 1, (&x, &x, 1.0_f32)),
            "`y` is written by the kernel, but was given a read-only",
        );
        assert_refused(
            stream.launch(&saxpy, 1, (x.array().strided(&[4], &[2]), y, 1.0_f32)),
            "`x` must be contiguous",
        );
        // SAFETY: it is refused before it is read.
        let freed = unsafe { Array::from_raw(&context, 0, Elem::F32, 8, false) };
        assert_refused(
            stream.launch(&saxpy, 1, (freed, y, 1.0_f32)),
            "`x` was given an array whose memory has been freed",
        );
        assert_eq!(buffer.to_vec().unwrap(), [0.0; 8]);
    }
}

#[test]
fn what_is_on_another_device_is_refused() {
    let [cpu, other, _] = contexts();
    let (saxpy, stream) = (load(&cpu, SAXPY), cpu.default_stream());
    let (far, mut y) = (other.zeros::<f32>(1).unwrap(), cpu.zeros::<f32>(1).unwrap());
    assert_refused(
        stream.launch(&saxpy, 1, (&far, &mut y, 1.0_f32)),
        "`x` is on sim:sm_90, but must be on cpu",
    );
    assert_refused(stream.copy(&far, &mut y), "the buffer is on sim:sm_90");
    assert_refused(stream.record(&mut other.new_event().unwrap()), "the event is on sim:sm_90");
    // The same device, opened again.
    let near = Context::open("cpu").unwrap().upload(&[3.0_f32]).unwrap();
    assert_refused(
        other.default_stream().launch(&saxpy, 1, (&near, &mut y, 1.0_f32)),
        "the stream is on sim:sm_90",
    );
    stream.launch(&saxpy, 1, (&near, &mut y, 1.0_f32)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [3.0]);
}

#[test]
fn a_tensor_must_have_its_rank_and_lie_within_its_buffer() {
    let context = Context::open("cpu").unwrap();
    let (rows, x, mut y) =
        (load(&context, ROWS), context.zeros::<u32>(6).unwrap(), context.zeros::<u32>(6).unwrap());
    let (x, y) = (x.array(), y.array_mut());
    let refused = |x, y, expected| {
        assert_refused(context.default_stream().launch(&rows, 2, (x, y)), expected)
    };
    let (good_x, good_y) = (x.shaped(&[2, 3]), y.shaped(&[2, 3]));
    refused(x, good_y, "`x` has rank 2, but was given 0 sizes");
    refused(good_x, y.shaped(&[1, 2, 3]), "`y` has rank 2, but was given 3 sizes");
    refused(
        x.strided(&[2, 3], &[3]),
        good_y,
        "`x` has rank 2, but was given 2 sizes and 1 strides",
    );
    refused(
        x.shaped(&[2, 4]),
        good_y,
        "`x` was given 6 elements, but its shape [2, 4] and strides reach over 8",
    );
    refused(x.strided(&[2, 3], &[u64::MAX, 1]), good_y, "`x` was given 6 elements");
    refused(x.strided(&[1 << 32, 3], &[0, 1]), good_y, "`x` is too large");
    refused(
        good_x,
        y.strided(&[2, 3], &[1, 2]),
        "`y` must be contiguous, since the kernel reads none of its strides",
    );
}

#[test]
fn an_input_that_is_written_must_be_writable_and_repeat_no_element() {
    let context = Context::open("cpu").unwrap();
    let module =
        load(&context, "(input x: u32 rank 1) block 1 {;let step = stride x, 0;store x, step, 1;}");
    let (stream, mut x) = (context.default_stream(), context.zeros::<u32>(4).unwrap());
    assert_refused(
        stream.launch(&module, 1, (x.array().shaped(&[4]),)),
        "`x` is written by the kernel, but was given a read-only",
    );
    assert_refused(
        stream.launch(&module, 1, (x.array_mut().strided(&[4], &[0]),)),
        "its strides [0] may repeat elements",
    );
    stream.launch(&module, 1, (x.array_mut().strided(&[2], &[2]),)).unwrap();
    assert_eq!(x.to_vec().unwrap(), [0, 0, 1, 0]);
}

#[test]
fn the_rows_of_an_output_must_not_overlap() {
    let context = Context::open("cpu").unwrap();
    let module = load(&context, "(output y: u32 rank 2) {;let step = stride y, 0;}");
    let mut y = context.zeros::<u32>(16).unwrap();
    let mut launch = |strides: [u64; 2]| {
        context.default_stream().launch(&module, 1, (y.array_mut().strided(&[3, 2], &strides),))
    };
    [[2, 1], [1, 3], [5, 2]].into_iter().for_each(|strides| launch(strides).unwrap());
    [[1, 1], [1, 2], [2, 0]]
        .into_iter()
        .for_each(|strides| assert_refused(launch(strides), "`y` is written"));
}

#[test]
fn vectors_views_and_tensor_maps_need_their_alignment_and_size() {
    let context = Context::open("cpu").unwrap();
    let (stream, x) = (context.default_stream(), context.zeros::<f32>(64).unwrap());
    let part = |range| x.array().slice(range).unwrap();
    let vectors = load(&context, "(input x: f32x4) {;}");
    stream.launch(&vectors, 1, (part(4..12),)).unwrap();
    assert_refused(stream.launch(&vectors, 1, (part(2..10),)), "`x` must be aligned to 16 bytes");
    assert_refused(
        stream.launch(&vectors, 1, (part(4..10),)),
        "`x` holds f32x4, but was given 6 elements",
    );
    let viewed = load(&context, "(input x: f32) {;let pairs: f32x2 = view x;}");
    assert_refused(stream.launch(&viewed, 1, (part(1..5),)), "`x` must be aligned to 8 bytes");
    let mapped = load(&context, "(input x: f32 rank 2) {;let map = tensor_map x, 2, 8, 0;}");
    stream.launch(&mapped, 1, (x.array().shaped(&[8, 8]),)).unwrap();
    assert_refused(
        stream.launch(&mapped, 1, (x.array().shaped(&[8, 7]),)),
        "`x` has a tensor map, but has rows that are not",
    );
    assert_refused(
        stream.launch(&mapped, 1, (x.array().strided(&[8, 8], &[1, 8]),)),
        "`x` has a tensor map, so it needs",
    );
    let deep = load(&context, "(input x: f32 rank 3) {;let map = tensor_map x, 2, 4, 0;}");
    stream.launch(&deep, 1, (x.array().strided(&[2, 3, 4], &[32, 8, 1]),)).unwrap();
    assert_refused(
        stream.launch(&deep, 1, (x.array().strided(&[2, 3, 4], &[30, 8, 1]),)),
        "has rows that are not",
    );
    assert_refused(
        stream.launch(&deep, 1, (x.array().strided(&[0, 3, 4], &[32, 8, 1]),)),
        "is empty",
    );
    assert!(x.array().slice(60..65).is_none());
}

#[test]
fn a_promise_of_no_alias_is_held_to() {
    let context = Context::open("cpu").unwrap();
    let saxpy = load(&context, &SAXPY.replace("block 64", "block 64 no_alias"));
    let mut buffer = context.zeros::<f32>(8).unwrap();
    let all = buffer.array_mut();
    let launch = |x, y| {
        context.default_stream().launch(
            &saxpy,
            1,
            (all.slice(x).unwrap(), all.slice(y).unwrap(), 1.0_f32),
        )
    };
    launch(0..4, 4..8).unwrap();
    launch(2..2, 0..8).unwrap();
    assert_refused(launch(0..5, 4..8), "`y` overlaps `x`");
}

#[test]
fn a_grid_or_shared_memory_past_a_limit_is_refused() {
    for context in contexts() {
        let (stream, mut y) = (context.default_stream(), context.zeros::<u32>(1).unwrap());
        let module = load(
            &context,
            "(output y: u32, scalar n: u32) block 1024 {;let cells: u32 = shared n;store y, @absolute_pos, 1;}",
        );
        assert_refused(
            stream.launch(&module, [1 << 21, 4], (&mut y, 0_u32)),
            "`@absolute_pos` allows",
        );
        assert_refused(
            stream.launch(&module, 1, (&mut y, 1_u32 << 30)),
            "`n` is too large: the launch has 4294967296 bytes of shared",
        );
        assert_eq!(y.to_vec().unwrap(), [0]);
    }
    let [cpu, nvidia, _] = contexts();
    assert_refused(
        nvidia.default_stream().launch(&load(&nvidia, "() {;}"), [1, 65_536], ()),
        "65536 blocks along y",
    );
    assert_refused(
        cpu.default_stream().launch(&load(&cpu, "() cluster 2 {;}"), 3, ()),
        "whole number of clusters",
    );
}

#[test]
fn a_buffer_that_no_device_holds_is_an_error() {
    for len in [usize::MAX, usize::MAX / 16] {
        assert!(matches!(Context::open("cpu").unwrap().zeros::<f64>(len), Err(Error::Driver(_))));
    }
}
