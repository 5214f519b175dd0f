//! Buffers, shared memory, threads and faults.

use crate::{ADD, ADD_BY_TABLES, Outcome, assert_refused, is_cuda, load};
use scopegen_runtime::{Context, Error, Module};
use std::process::Command;
use std::{env, thread};

/// Set for the process in which a kernel faults.
pub(crate) const MAY_FAULT: &str = "SCOPEGEN_GPU_MAY_FAULT";

pub(crate) fn copies_and_empty_buffers(context: &Context) -> Outcome {
    let (stream, add) = (context.new_stream()?, load(context, ADD)?);
    let (mut x, mut y) = (context.zeros::<u32>(4)?, context.zeros::<u32>(4)?);
    assert_eq!(y.to_vec()?, [0; 4]);
    stream.write(&mut x, &[1, 2, 3, 4])?;
    stream.copy(&x, &mut y)?;
    let inside = y.array_mut().slice(1..3).expect("it has them");
    stream.launch(&add, 1, (&x, inside, 10_u32))?;
    assert_eq!(y.to_vec()?, [1, 11, 12, 4]);

    let (nothing, mut nowhere) = (context.upload::<u32>(&[])?, context.zeros::<u32>(0)?);
    stream.copy(&nothing, &mut nowhere)?;
    stream.launch(&add, 1, (&nothing, &mut nowhere, 1_u32))?;
    stream.launch(&add, 0, (&x, &mut y, 1_u32))?;
    assert_eq!((nowhere.to_vec()?, y.to_vec()?), (vec![], vec![1, 11, 12, 4]));
    assert!(matches!(context.zeros::<u8>(1 << 46), Err(Error::Driver(_))));
    context.synchronise()
}

/// Passes four numbers through the last of its `items` in shared memory, which turns them round.
fn reversal(context: &Context, declared: &str) -> Result<Module, Error> {
    let text = format!(
        "kernel reverse(output y: u32, scalar items: u32) block 4 {{
            let cells: u32 = shared {declared}
            let last = sub items, 1
            let mine = sub last, @thread_pos
            let value = load y, @thread_pos
            store cells, mine, value
            barrier
            let first = sub items, 4
            let theirs = add first, @thread_pos
            value = load cells, theirs
            store y, @thread_pos, value
        }}"
    );
    load(context, &text)
}

fn reverses(module: &Module, items: u32) -> Outcome {
    let mut y = module.context().upload(&[1_u32, 2, 3, 4])?;
    module.context().default_stream().launch(module, 1, (&mut y, items))?;
    assert_eq!(y.to_vec()?, [4, 3, 2, 1], "with {items} items");
    Ok(())
}

fn most_items(context: &Context) -> u32 {
    context.target().expect("it is a GPU").limits().shared_bytes / 4
}

pub(crate) fn shared_memory_is_sized_at_launch(context: &Context) -> Outcome {
    let (module, most) = (reversal(context, "items")?, most_items(context));
    [4, (48 << 10) / 4 + 1, most, 8].into_iter().try_for_each(|items| reverses(&module, items))?;
    assert_refused(reverses(&module, most + 1), "`items` is too large");
    assert!(reversal(context, "items")?.resident_blocks(most)? >= Some(context.multiprocessors()));
    Ok(())
}

pub(crate) fn shared_memory_may_be_large(context: &Context) -> Outcome {
    let most = most_items(context);
    reverses(&reversal(context, &most.to_string())?, most)
}

pub(crate) fn a_failed_assert_loses_neither_the_lines_nor_the_gpu(context: &Context) -> Outcome {
    for convention in ["plain", "cubecl"] {
        let text = format!(
            "kernel count(scalar most: u32) block 64 convention {convention} {{
                print @absolute_pos
                let is_small = lt @absolute_pos, most
                assert is_small, @absolute_pos
                barrier
            }}"
        );
        let (count, stream) = (load(context, &text)?, context.new_stream()?);
        for (blocks, most) in [(3, 190_u32), (2, 190)] {
            let mut lines = String::new();
            match stream.launch_printing(&count, blocks, (most,), &mut lines) {
                Err(Error::Assertion(report)) if blocks == 3 => {
                    assert!(
                        report.contains("thread 62: assertion failed: 190 (one of 2"),
                        "{report}"
                    )
                }
                outcome => assert!(outcome.is_ok() && blocks == 2, "{outcome:?}"),
            }
            assert_eq!(lines, String::from_iter((0..64 * blocks).map(|it| format!("{it}\n"))));
        }
    }
    Ok(())
}

pub(crate) fn a_launch_allocates_nothing(context: &Context) -> Outcome {
    let (x, mut y) = (context.upload(&[1_u32; 4])?, context.zeros::<u32>(4)?);
    let stream = context.new_stream()?;
    let (plain, with_tables) = (load(context, ADD)?, load(context, ADD_BY_TABLES)?);
    let sized = reversal(context, "items")?;
    // It makes room for its tables once.
    stream.launch(&with_tables, 1, (&x, &mut y, 0_u32))?;
    let counted = allocation_counter::measure(|| {
        for amount in 0..20_u32 {
            stream.launch(&plain, 1, (&x, &mut y, amount)).unwrap();
            stream.launch(&with_tables, 1, (&x, &mut y, amount + 1)).unwrap();
            stream.launch(&sized, 1, (&mut y, 4 + amount)).unwrap();
        }
    });
    assert_eq!((counted.count_total, y.to_vec()?), (0, vec![21; 4]));
    assert!(allocation_counter::measure(|| drop(y.to_vec())).count_total > 0, "nothing is counted");
    Ok(())
}

pub(crate) fn threads_share_a_context_and_its_modules(context: &Context) -> Outcome {
    let (with_tables, sized) = (load(context, ADD_BY_TABLES)?, reversal(context, "items")?);
    let work = |thread: u32| -> Outcome {
        let stream = context.new_stream()?;
        for amount in thread * 4..(thread + 1) * 4 {
            let own = load(context, &ADD.replace("value, amount", &format!("value, {amount}")))?;
            let (mut x, mut y) = (context.upload(&[1_u32, 2, 3, 4])?, context.zeros::<u32>(4)?);
            stream.launch(&own, 1, (&x, &mut y, 0_u32))?;
            stream.launch(&with_tables, 1, (&y, &mut x, amount))?;
            stream.launch(&sized, 1, (&mut x, most_items(context) - 64 + amount))?;
            let mut result = [0; 4];
            stream.read(&x, &mut result)?;
            assert_eq!(result, [4, 3, 2, 1].map(|it| it + 2 * amount));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().try_for_each(|it| it.join().unwrap())
    })
}

/// Other processes change a real GPU's figure. The doubles report every other kind of leak themselves.
pub(crate) fn dropped_buffers_give_their_memory_back(context: &Context) -> Outcome {
    let before = context.free_memory()?;
    let (add, mut y) = (load(context, ADD_BY_TABLES)?, context.zeros::<u32>(4)?);
    context.default_stream().launch(&add, 1, (&context.upload(&[1_u32; 4])?, &mut y, 1_u32))?;
    assert!(context.free_memory()? < before);
    drop((add, y));
    assert_eq!(context.free_memory()?, before);
    Ok(())
}

pub(crate) fn a_fault_names_its_kernel_and_loses_the_gpu(_: &Context) -> Outcome {
    let child = Command::new(env::current_exe().unwrap()).env(MAY_FAULT, "1").output().unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
    Ok(())
}

pub(crate) fn fault(context: &Context) -> Outcome {
    let text = "kernel stray(output y: u32, scalar at: u64) block 1 index u64 { store.unchecked y, at, 7 }";
    let (stray, add) = (load(context, text)?, load(context, ADD)?);
    let (x, mut y) = (context.upload(&[1_u32; 4])?, context.zeros::<u32>(4)?);
    // The same GPU, opened again, hears of the fault first.
    let again = Context::open(context.name())?;
    let stream = again.new_stream()?;
    stream.launch(&add, 1, (&x, &mut y, 1_u32))?;
    stream.synchronise()?;
    // It is 64 TiB away, where neither the GPU nor the host has memory.
    stream.launch(&stray, 1, (&mut y, 1_u64 << 44))?;

    let wait = if is_cuda(context) { "cuStreamSynchronize" } else { "hipStreamSynchronize" };
    assert_fault(stream.synchronise(), &format!("`stray` faulted: {wait} gave"));
    let lost = format!("{} is lost since `stray` faulted", context.name());
    assert_fault(stream.launch(&add, 1, (&x, &mut y, 1_u32)), &lost);
    assert_fault(y.to_vec().map(drop), &lost);
    assert_fault(load(context, ADD).map(drop), &lost);
    Ok(())
}

#[track_caller]
fn assert_fault(outcome: Outcome, start: &str) {
    let is_fault = matches!(&outcome, Err(Error::Fault(report)) if report.starts_with(start));
    assert!(is_fault, "expected \"{start}\", but got {outcome:?}");
}
