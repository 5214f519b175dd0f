//! Copies, events and threads.

use crate::{SAXPY, assert_refused, contexts, load};
use scopegen_runtime::{Buffer, Context, Error, Event, Module, Stream};
use std::thread;
use std::time::Duration;

#[test]
fn copies_go_in_order_and_need_equal_lengths() {
    let context = Context::open("cpu").unwrap();
    let (stream, [mut a, mut b]) =
        (context.new_stream().unwrap(), [(); 2].map(|()| context.zeros::<i16>(3).unwrap()));
    let mut seen = [0; 3];
    stream.write(&mut a, &[1, -2, 3]).unwrap();
    stream.copy(&a, &mut b).unwrap();
    stream.read(&b, &mut seen).unwrap();
    assert_eq!((seen, b.address() % 256), ([1, -2, 3], 0));
    assert_refused(
        stream.write(&mut a, &[1]),
        "the buffer has 3 elements, but the other side of the copy has 1",
    );
    assert_refused(stream.read(&a, &mut [0; 4]), "has 4");
    assert_refused(stream.copy(&a, &mut context.zeros(2).unwrap()), "has 2");
}

#[test]
fn events_have_a_time_once_they_are_recorded() {
    let context = Context::open("cpu").unwrap();
    let (stream, [mut start, mut end]) =
        (context.default_stream(), [(); 2].map(|()| context.new_event().unwrap()));
    stream.record(&mut start).unwrap();
    assert_refused(end.since(&start).map(drop), "until a stream has recorded it");
    thread::sleep(Duration::from_millis(2));
    stream.record(&mut end).unwrap();
    assert!(end.since(&start).unwrap() >= Duration::from_millis(2));
    assert_eq!(start.since(&end).unwrap(), Duration::ZERO);
}

#[test]
fn threads_share_a_context_a_module_and_an_input() {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Context, Module, Stream, Event, Buffer<f32>, Error)>();
    for context in contexts() {
        let (shared, x) = (load(&context, SAXPY), context.upload(&[1.0_f32; 200]).unwrap());
        let work = |factor: f32| {
            let (stream, mut y) =
                (context.new_stream().unwrap(), context.zeros::<f32>(200).unwrap());
            for module in [&shared, &load(&context, SAXPY)] {
                stream.launch(module, 4, (&x, &mut y, factor)).unwrap();
            }
            assert_eq!(y.to_vec().unwrap(), [2.0 * factor; 200]);
        };
        thread::scope(|scope| (0..8_u8).for_each(|it| _ = scope.spawn(move || work(it.into()))));
    }
}

#[test]
fn what_a_context_has_made_outlives_it() {
    let context = Context::open("sim:sm_90").unwrap();
    let (saxpy, stream) = (load(&context, SAXPY), context.new_stream().unwrap());
    let (x, mut y) = (context.upload(&[2.0_f32]).unwrap(), context.zeros::<f32>(1).unwrap());
    drop(context);
    stream.launch(&saxpy, 1, (&x, &mut y, 4.0_f32)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [8.0]);
}
