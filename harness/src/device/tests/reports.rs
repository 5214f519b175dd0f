//! Each report, and the defined kernels closest to it.

use super::{Host, Trial, launch_on, threads};
use crate::device::{Device, DeviceError};
use crate::launch::Allocation;
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::Block;
use scopegen::ir::Builtin::{BlockPos, LanePos, ThreadPos};
use scopegen::ir::{
    Bounds, Convention, Elem, KernelBuilder, Matrix, MatrixLayout, MatrixRole, Op, Options,
    Variable,
};
use scopegen_runtime::heap;

fn poison(s: &KernelBuilder<'_>) -> Variable {
    s.load(s.create_shared(Elem::U32, 4), 2)
}

fn accumulator(s: &KernelBuilder<'_>) -> Variable {
    let (role, layout) = (MatrixRole::Accumulator, MatrixLayout::RowMajor);
    s.create_matrix(Matrix::new(role, [16; 3], Elem::F32, layout))
}

#[test]
fn a_report_names_the_operation_the_thread_the_array_and_the_origin() {
    Trial { blocks: 2, ..threads(40) }.reports(
        "`store` (operation 5, tag 77) in block (1, 0, 0), thread 35: stores an undefined value at \
         index 35 of `out`; it comes from `load` (operation 1), which read index 2 of the array of \
         `shared` (operation 0) before it was written",
        |s, out| {
            let undefined = poison(s);
            let value = s.select(s.eq(s.mul(BlockPos, ThreadPos), 35), undefined, 0);
            let store = s.operation(Op::Store, &[out.into(), ThreadPos.into(), value.into()], None);
            s.register(store.with_tag(77));
        },
    );
}

#[test]
fn poison_is_an_error_in_an_address_or_a_branch() {
    let trial = threads(1);
    trial.reports("the address in `out` is undefined", |s, out| _ = s.load(out, poison(s)));
    trial.reports("the address in `out` is undefined", |s, out| {
        s.load(s.create_slice(out, poison(s), 1), 0);
    });
    trial.reports("branches on an undefined value", |s, _| s.exit_if(s.eq(poison(s), 0)));
    trial.reports("branches on an undefined value", |s, _| s.for_range(0, poison(s), |_| ()));
}

#[test]
fn poison_that_goes_nowhere_is_no_error() {
    threads(1).gives(
        |_| 7,
        |s, out| {
            let undefined = s.mul(poison(s), 3);
            s.store(s.create_shared(Elem::U32, 1), 0, undefined);
            s.store(out, 1, undefined);
            let vector = s.insert(s.create_with_value(7, Elem::U32.x2()), 0, undefined);
            s.store(out, 0, s.select(true, s.extract(vector, 1), undefined));
        },
    );
}

#[test]
fn poison_keeps_its_origin_through_memory_atomics_and_warps() {
    threads(32).reports("it comes from `load` (operation 1)", |s, out| {
        let (undefined, shared) = (poison(s), s.create_shared(Elem::U32, 1));
        s.store(shared, 0, 0);
        s.barrier();
        let sum = s.warp_sum(s.select(s.eq(LanePos, 9), undefined, 1));
        s.atomic_add(shared, 0, sum, Relaxed.at(Block));
        s.barrier();
        s.store(out, 0, s.load(shared, 0));
    });
}

#[test]
fn arrays_start_undefined_in_each_block_and_at_each_declaration() {
    Trial { blocks: 2, ..threads(1) }.reports("in block (1, 0, 0)", |s, out| {
        let shared = s.create_shared(Elem::U32, 1);
        s.if_then(s.eq(BlockPos, 0), || s.store(shared, 0, 1));
        s.store(out, 0, s.load(shared, 0));
    });
    threads(2).reports("at index 1 of `out`", |s, out| {
        s.for_range(0, 2, |trip| {
            let array = s.create_local_array(Elem::U32, 1);
            s.if_then(s.eq(trip, 0), || s.store(array, 0, 1));
            s.store(out, trip, s.load(array, 0));
        });
    });
}

#[test]
fn reads_past_the_end_and_from_inactive_lanes_give_poison() {
    let trial = threads(4);
    trial.reports("which read index 4 of `out`, past its end", |s, out| {
        s.store(out, 0, s.load_unchecked(out, 4));
    });
    trial.reports("which read index 4294967296 of `out`, past its end", |s, out| {
        s.store(out, 0, s.load_unchecked(s.create_slice(out, u32::MAX, 1), 1));
    });
    trial.reports("which read lane 4 while it was inactive", |s, out| {
        s.store(out, ThreadPos, s.shuffle_down(ThreadPos, 1));
    });
}

#[test]
fn an_unchecked_write_out_of_range_is_an_error_in_every_kind_of_array() {
    type Declare = fn(&KernelBuilder<'_>, Variable) -> Variable;
    let arrays: [Declare; 3] = [
        |_, out| out,
        |s, _| s.create_shared(Elem::U32.x4(), 4),
        |s, _| s.create_local_array(Elem::U32, 4),
    ];
    for declare in arrays {
        threads(4).reports("thread 3: writes out of range, at index 4 of", |s, out| {
            s.store_unchecked(declare(s, out), s.add(ThreadPos, 1), 0);
        });
    }
}

#[test]
fn different_barriers_are_reported_between_warps_and_within_one() {
    for first in [32, 5] {
        let expected = format!("different barriers: thread {first} is at `barrier` (operation 4)");
        threads(64).reports(&expected, |s, _| {
            s.if_else(s.lt(ThreadPos, first), || s.barrier(), || s.barrier());
        });
    }
}

#[test]
fn a_warp_operation_that_waits_for_lanes_at_a_barrier_is_a_deadlock() {
    threads(32).reports(
        "`warp_sum` (operation 4) in block (0, 0, 0), thread 5: deadlock",
        |s, _| {
            s.if_then(s.lt(ThreadPos, 5), || s.barrier());
            _ = s.warp_sum(1);
        },
    );
}

#[test]
fn a_matrix_operation_needs_a_full_warp_with_equal_aligned_operands() {
    let load = |s: &KernelBuilder<'_>, start: Variable, stride: Variable| {
        let view = s.create_slice(s.create_shared(Elem::F32, 1024), start, 1024);
        s.matrix_load(accumulator(s), view, stride);
    };
    threads(40).reports("only 8 of 32 lanes", |s, _| s.matrix_fill(accumulator(s), 1.0));
    let warp = threads(32);
    warp.reports("value differs", |s, _| s.matrix_fill(accumulator(s), s.cast(LanePos, Elem::F32)));
    warp.reports("start differs", |s, _| load(s, s.mul(LanePos, 8), s.copy(16)));
    warp.reports("its start, 16 bytes,", |s, _| load(s, s.copy(4), s.copy(16)));
    warp.reports("its stride, 72 bytes,", |s, _| load(s, s.copy(8), s.copy(18)));
    warp.reports("out of range, at index 255", |s, _| {
        let short = s.create_shared(Elem::F32, 255);
        let operands = [short.into(), 16.into(), accumulator(s).into()];
        s.register(s.operation(Op::MatrixStore, &operands, None).with_bounds(Bounds::Unchecked));
    });
}

#[test]
fn a_stride_spans_a_row_or_a_column_of_its_layout() {
    use MatrixLayout::{ColMajor, RowMajor};
    for (layout, least) in [(RowMajor, 8), (ColMajor, 32)] {
        let tall = |s: &KernelBuilder<'_>| {
            s.create_matrix(Matrix::new(MatrixRole::Accumulator, [32, 8, 16], Elem::F32, layout))
        };
        let cells = |s: &KernelBuilder<'_>| s.create_shared(Elem::F32, 256);
        threads(32).gives(|_| 0, |s, _| s.matrix_store(cells(s), least, tall(s), layout));
        for stride in [0, least - 4] {
            let report = format!("{stride} elements, is shorter than the {least}");
            threads(32).reports(&report, |s, _| s.matrix_load(tall(s), cells(s), stride));
            threads(32).reports(&report, |s, _| s.matrix_store(cells(s), stride, tall(s), layout));
        }
    }
}

/// Runs `out[0] = len(x)` with both on one allocation, and with `info`, if any, cut to one word.
fn store_length(change: fn(&mut Options)) -> Result<(), DeviceError> {
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("store_length", storage).options(change);
        let length = s.len(s.input("x", Elem::U32));
        s.store_unchecked(s.output("out", Elem::U32), 0, length);
        s.finish()
    })?;
    let mut launch = launch_on(&kernel, Allocation::zeroed("both", 4), 1);
    launch.allocations[1..].fill(Allocation::zeroed("info", 4));
    Host::cpu(32).load(&kernel.kernel())?.run(&mut launch)
}

#[test]
fn buffers_may_alias_unless_the_kernel_declares_otherwise() {
    store_length(|_| ()).unwrap();
    let report = store_length(|it| it.no_alias = true).unwrap_err().to_string();
    assert!(report.contains("index 0 of `out`, which overlaps `x`"), "{report}");
}

#[test]
fn a_word_that_info_lacks_is_poison() {
    let report = store_length(|it| it.convention = Convention::CubeCl).unwrap_err().to_string();
    assert!(report.ends_with("it comes from word 1 of `info`, past its end"), "{report}");
}

#[test]
fn absurd_sizes_are_refused() {
    let refusal = |threads_in_block, declare: fn(&KernelBuilder<'_>) -> Variable| {
        let trial = Trial { length: 1, ..threads(threads_in_block) };
        trial.run(|s, _| _ = declare(s)).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(u32::MAX, |s| s.copy(0)),
        "the kernel needs 4294967295 threads in a block, but cpu allows 1024"
    );
    assert!(refusal(1, |s| s.create_shared(Elem::F64.x8(), u32::MAX)).contains("shared memory"));
    assert!(refusal(1, |s| s.create_local_array(Elem::U8, u32::MAX)).contains("local arrays"));
    assert!(
        refusal(1024, |s| s.create_local_array(Elem::U8, 512 << 10)).contains("interpreter state")
    );
}
