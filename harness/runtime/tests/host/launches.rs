//! What a launch passes to its kernel.

use crate::{ROWS, SAXPY, contexts, load};
use scopegen::ir::{Builtin::AbsolutePos, Elem, KernelBuilder};
use scopegen_runtime::{Argument, Array, Bool, Context, Error, Via, bf16, build, f16, parse};

#[test]
fn each_device_gives_the_result_and_names_its_route() {
    for (context, route) in contexts().into_iter().zip([None, Some(Via::Cubin), Some(Via::Native)])
    {
        let saxpy = load(&context, SAXPY);
        let x = context.upload(&Vec::from_iter((0..100_u8).map(f32::from))).unwrap();
        let mut y = context.upload(&[1.0_f32; 100]).unwrap();
        context.default_stream().launch(&saxpy, 2, (&x, &mut y, 2.0_f32)).unwrap();
        assert_eq!(
            y.to_vec().unwrap(),
            Vec::from_iter((0..100_u8).map(|it| f32::from(2 * it + 1)))
        );
        assert_eq!((saxpy.route(), saxpy.detour().is_none()), (route, true));
    }
}

#[test]
fn scalars_of_every_size_arrive() {
    let kernel = "(output y: f64, scalar a: i8, scalar b: f64, scalar c: bool, scalar d: f16, scalar e: u64, scalar f: bf16) block 1 {;";
    let stores: String = ('a'..='f')
        .zip(0..)
        .map(|(it, at)| format!("let {it}2: f64 = cast {it};store y, {at}, {it}2;"))
        .collect();
    for convention in ["", "convention cubecl "] {
        for context in contexts() {
            let module = load(
                &context,
                &format!("{}{stores}}}", kernel.replace("block", &format!("{convention}block"))),
            );
            let mut y = context.zeros::<f64>(6).unwrap();
            let arguments = (
                &mut y,
                -3_i8,
                0.1_f64,
                Bool(7),
                f16::from_f32(1.5),
                1_u64 << 40,
                bf16::from_f32(-2.0),
            );
            context.default_stream().launch(&module, 1, arguments).unwrap();
            assert_eq!(
                y.to_vec().unwrap(),
                [-3.0, 0.1, 1.0, 1.5, 2_f64.powi(40), -2.0],
                "{context:?}"
            );
        }
    }
}

#[test]
fn tensors_have_their_shapes_and_strides_under_either_convention() {
    for kernel in
        [ROWS.into(), ROWS.replace("block 4", "convention cubecl block 4").replace(" rank 2", "")]
    {
        for context in contexts() {
            let (rows, x) =
                (load(&context, &kernel), context.upload(&[0_u32, 1, 2, 3, 4, 5]).unwrap());
            let mut y = context.zeros::<u32>(6).unwrap();
            let mut copy = |x: Array<'_>| {
                context
                    .default_stream()
                    .launch(&rows, 2, (x, y.array_mut().shaped(&[2, 3])))
                    .unwrap();
                y.to_vec().unwrap()
            };
            assert_eq!(copy(x.array().shaped(&[2, 3])), [0, 1, 2, 3, 4, 5]);
            assert_eq!(copy(x.array().strided(&[2, 3], &[1, 2])), [0, 2, 4, 1, 3, 5]);
            assert_eq!(
                copy(x.array().slice(2..5).unwrap().strided(&[2, 3], &[0, 1])),
                [2, 3, 4, 2, 3, 4]
            );
        }
    }
}

#[test]
fn parts_of_one_buffer_alias_as_on_a_gpu() {
    let kernel = "(input x: u32, output y: u32) block 1 {;for i in 0..4 {;let item = load x, i;let more = add item, 1;store y, i, more;};}";
    for context in contexts() {
        let mut buffer = context.upload(&[10_u32, 0, 0, 0, 0, 99]).unwrap();
        let all = buffer.array_mut();
        let parts = [0..4, 1..5].map(|it| all.slice(it).unwrap());
        context.default_stream().launch(&load(&context, kernel), 1, (parts[0], parts[1])).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [10, 11, 12, 13, 14, 99]);
    }
}

#[test]
fn the_interpreter_finds_a_race_between_parts_of_one_buffer() {
    let context = Context::open("cpu").unwrap();
    let (saxpy, mut buffer) = (
        load(&context, SAXPY),
        context.upload(&Vec::from_iter((1..=200_u8).map(f32::from))).unwrap(),
    );
    let all = buffer.array_mut();
    let launch = |x| {
        context.default_stream().launch(
            &saxpy,
            2,
            (all.slice(x).unwrap(), all.slice(0..100).unwrap(), 1.0_f32),
        )
    };
    launch(0..100).unwrap();
    launch(100..200).unwrap();
    let Err(Error::Fault(report)) = launch(64..164) else { panic!("no fault") };
    assert!(report.starts_with("`k` faulted") && report.contains("race"), "{report}");
}

#[test]
fn the_callers_own_memory_is_used_in_place() {
    for context in contexts() {
        let (x, mut y) = ([1.0_f32, 2.0], [5.0_f32; 3]);
        let addresses = [x.as_ptr().expose_provenance(), y.as_mut_ptr().expose_provenance()];
        // SAFETY: both outlive the launch, which has ended when it returns.
        let [from, to] = [0, 1].map(|it| unsafe {
            Array::from_raw(&context, addresses[it] as u64, Elem::F32, 2, it == 1)
        });
        context.default_stream().launch(&load(&context, SAXPY), 1, (from, to, 10.0_f32)).unwrap();
        assert_eq!(y, [15.0, 25.0, 5.0]);
    }
}

#[test]
fn empty_buffers_and_grids_do_nothing() {
    for context in contexts() {
        let (saxpy, stream) = (load(&context, SAXPY), context.default_stream());
        let (none, mut y) = (context.zeros::<f32>(0).unwrap(), context.upload(&[4.0_f32]).unwrap());
        stream.launch(&saxpy, 1, (&none, &mut y, 1.0_f32)).unwrap();
        let one = context.upload(&[1.0_f32]).unwrap();
        stream.launch(&saxpy, [5, 0, u32::MAX], (&one, &mut y, 1.0_f32)).unwrap();
        assert_eq!((none.to_vec().unwrap(), y.to_vec().unwrap()), (vec![], vec![4.0]));
    }
}

#[test]
fn a_launch_sizes_shared_memory_past_48_kib() {
    let kernel = "(output y: u32, scalar n: u32) block 1 {;let cells: u32 = shared n;let last = sub n, 1;store cells, last, 7;\
        let seen = load cells, last;let length = len cells;store y, 0, seen;store y, 1, length;}";
    for context in contexts() {
        let mut y = context.zeros::<u32>(2).unwrap();
        context.default_stream().launch(&load(&context, kernel), 1, (&mut y, 15_000_u32)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [7, 15_000]);
    }
}

#[test]
fn a_kernel_may_have_more_parameters_than_a_tuple() {
    let kernel = build(|storage| {
        let s = KernelBuilder::new("many", storage).block_size([1, 1, 1]);
        let y = s.output("y", Elem::U64);
        let scalars = (0..300).map(|it| s.scalar(&format!("a{it}"), Elem::U64));
        s.store(y, AbsolutePos, scalars.fold(s.zero(Elem::U64), |sum, it| s.fma(sum, 3, it)));
        s.finish()
    });
    for context in contexts() {
        let mut y = context.zeros::<u64>(1).unwrap();
        let arguments: Vec<Argument<'_>> =
            [(&mut y).into()].into_iter().chain((0..300_u64).map(Into::into)).collect();
        let module = context.load(&kernel.as_ref().unwrap().kernel()).unwrap();
        context.default_stream().launch(&module, 1, &*arguments).unwrap();
        assert_eq!(
            y.to_vec().unwrap(),
            [(0..300).fold(0_u64, |sum, it| sum.wrapping_mul(3).wrapping_add(it))]
        );
    }
}

#[test]
fn a_text_that_is_no_kernel_gives_its_line() {
    let error = parse("scopegen 1\nkernel k() {\n    frob\n}").unwrap_err();
    assert!(matches!(&error, Error::Parse(why) if why.starts_with("3:5")), "{error}");
}
