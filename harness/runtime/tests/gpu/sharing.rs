//! Sharing a process with another library, and with another GPU.

use crate::caller::Caller;
use crate::{ADD, ADD_BY_TABLES, Outcome, assert_refused, load, ordinal, second};
use scopegen_runtime::scopegen::ir::Elem;
use scopegen_runtime::{Array, Context};

/// Makes, uses and drops one thing of each kind.
fn use_everything(context: &Context) -> Outcome {
    let (add, stream) = (load(context, ADD_BY_TABLES)?, context.new_stream()?);
    let (x, mut y) = (context.upload(&[1_u32; 4])?, context.zeros::<u32>(4)?);
    stream.launch(&add, 1, (&x, &mut y, 2_u32))?;
    assert_eq!(y.to_vec()?, [3; 4]);
    Ok(())
}

/// Launches on a stream and into memory that the caller has made in its current context, which is `context`.
fn work_for(caller: &Caller, context: &Context) -> Outcome {
    let (add, x) = (load(context, ADD)?, context.upload(&[1_u32, 2, 3, 4])?);
    let stream = caller.create_stream();
    let address = caller.allocate(stream);
    // SAFETY: both are of this context, and the four words lie within the eight.
    let (adopted, inside) = unsafe {
        (context.adopt_stream(stream), Array::from_raw(context, address + 8, Elem::U32, 4, true))
    };
    adopted.launch(&add, 1, (&x, inside, 10_u32))?;
    drop(adopted);
    assert_eq!(caller.read_and_free(address, stream), [0, 0, 11, 12, 13, 14, 0, 0]);
    caller.destroy_stream(stream);
    Ok(())
}

pub(crate) fn adopted_streams_and_pointers_stay_the_callers(context: &Context) -> Outcome {
    let caller = Caller::beside(context);
    caller.select(context);
    work_for(&caller, context)
}

pub(crate) fn a_graph_captures_a_launch_unless_it_has_tables_or_a_log(
    context: &Context,
) -> Outcome {
    let (add, with_tables) = (load(context, ADD)?, load(context, ADD_BY_TABLES)?);
    let with_a_log = load(context, "kernel greet() block 1 { print }")?;
    let (stream, mut y) = (context.new_stream()?, context.zeros::<u32>(4)?);
    let caller = Caller::beside(context);
    caller.select(context);
    caller.replay(stream.handle(), 3, || {
        let y = y.array_mut();
        assert_refused(stream.launch(&with_tables, 1, (y, y, 1_u32)), "no graph can capture");
        assert_refused(stream.launch(&with_a_log, 1, ()), "its launch waits for its log");
        stream.launch(&add, 1, (y, y, 10_u32))
    })?;
    assert_eq!(y.to_vec()?, [30; 4]);
    Ok(())
}

pub(crate) fn an_adopted_context_stays_the_callers(primary: &Context) -> Outcome {
    let caller = Caller::beside(primary);
    let own = caller.create_context(ordinal(primary));
    {
        // SAFETY: it is destroyed only after this block.
        let adopted = unsafe { Context::adopt_cuda(own) }?;
        assert_eq!(ordinal(&adopted), ordinal(primary));
        work_for(&caller, &adopted)?;
        caller.set_context(0);
        use_everything(&adopted)?;
        assert_eq!(caller.context(), 0);

        let (add, mut y) = (load(&adopted, ADD)?, adopted.zeros::<u32>(4)?);
        let launch =
            adopted.default_stream().launch(&add, 1, (&primary.zeros::<u32>(4)?, &mut y, 1_u32));
        assert_refused(launch, "`x` is on another context of cuda");
    }
    caller.set_context(own);
    assert_eq!(caller.read_and_free(caller.allocate(0), 0), [0; 8]);
    caller.destroy_context(own);
    Ok(())
}

pub(crate) fn the_callers_context_stays_current(primary: &Context) -> Outcome {
    let caller = Caller::beside(primary);
    let own = caller.create_context(ordinal(primary));
    use_everything(&Context::open(primary.name())?)?;
    assert_eq!(caller.context(), own);
    assert!(primary.zeros::<u8>(1 << 46).is_err());
    assert_eq!(caller.context(), own);
    caller.destroy_context(own);
    Ok(())
}

pub(crate) fn the_callers_device_stays_current(context: &Context) -> Outcome {
    let (caller, other) = (Caller::beside(context), second(context)?);
    for (callers, ours) in [(context, &other), (&other, context)] {
        caller.select(callers);
        use_everything(ours)?;
        assert_eq!(caller.device(), ordinal(callers));
    }
    Ok(())
}

pub(crate) fn another_gpus_things_are_refused(here: &Context) -> Outcome {
    let there = second(here)?;
    let (add, stream) = (load(here, ADD)?, here.default_stream());
    let (x, mut y) = (here.zeros::<u32>(4)?, here.zeros::<u32>(4)?);
    let mut far = there.zeros::<u32>(4)?;
    let elsewhere = |what| format!("{what} is on {}, but must be on", there.name());
    assert_refused(stream.launch(&add, 1, (&x, &mut far, 1_u32)), &elsewhere("`y`"));
    assert_refused(
        there.new_stream()?.launch(&add, 1, (&x, &mut y, 1_u32)),
        &elsewhere("the stream"),
    );
    assert_refused(stream.copy(&far, &mut y), &elsewhere("the buffer"));
    assert_refused(stream.wait_for(&there.new_event()?), &elsewhere("the event"));
    assert_eq!((y.to_vec()?, far.to_vec()?), (vec![0; 4], vec![0; 4]));
    Ok(())
}
