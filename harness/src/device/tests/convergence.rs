//! Which lanes a warp operation or a barrier counts, however far they have drifted apart.

use super::{Host, Trial, threads};
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::{Elem, KernelBuilder, Op, Variable};

fn active_lanes(s: &KernelBuilder<'_>) -> Variable {
    s.warp_sum(1)
}

fn add_to(s: &KernelBuilder<'_>, local: Variable, value: Variable) {
    s.apply_to(local, Op::Add, &[local.into(), value.into()]);
}

/// Pauses the lanes once for each trip, so that the others overtake them. It reads past the end.
fn dawdle(s: &KernelBuilder<'_>, out: Variable, trips: Variable) {
    s.for_range(0, trips, |_| _ = s.load_ordered(out, u32::MAX, Relaxed.at(Gpu)));
}

#[test]
fn a_partial_last_warp_counts_its_own_lanes() {
    for warp_size in [32, 64] {
        let trial = Trial { cpu: Host::cpu(warp_size), ..threads(70) };
        trial.gives(
            |thread| if thread < 64 { warp_size } else { 6 },
            |s, out| s.store(out, ThreadPos, active_lanes(s)),
        );
    }
}

#[test]
fn arms_are_apart_and_meet_again_after_the_if() {
    threads(32).gives(
        |lane| 32 + if lane < 5 { 5 } else { 27 },
        |s, out| {
            let seen = s.create_local(Elem::U32);
            let arm = || {
                dawdle(s, out, s.rem(LanePos, 3));
                s.assign(seen, active_lanes(s));
            };
            s.if_else(s.lt(LanePos, 5), arm, arm);
            s.store(out, ThreadPos, s.add(seen, active_lanes(s)));
        },
    );
}

#[test]
fn lanes_on_different_trips_do_not_meet() {
    // Lane 0 is held up before each trip's test, while the others run ahead to later trips.
    threads(32).gives(
        |_| 8,
        |s, out| {
            let seen = s.create_local(Elem::U32);
            s.for_range(0, 4, |trip| {
                dawdle(s, out, s.select(s.eq(LanePos, 0), 9, 0));
                s.if_then(s.eq(s.rem(LanePos, 4), trip), || add_to(s, seen, active_lanes(s)));
            });
            s.store(out, ThreadPos, seen);
        },
    );
}

#[test]
fn lanes_that_continue_are_back_for_the_next_trip_and_those_that_break_are_not() {
    let reaches = |lane: u32, trip: u32| trip <= lane / 4 && !(lane + trip).is_multiple_of(3);
    let expected = |lane| {
        let trips = (0..8).filter(|&trip| reaches(lane, trip));
        trips.map(|trip| (0..32).filter(|&it| reaches(it, trip)).count() as u32).sum::<u32>() + 32
    };
    threads(32).gives(expected, |s, out| {
        let seen = s.create_local(Elem::U32);
        s.for_range(0, 8, |trip| {
            s.break_if(s.gt(trip, s.div(LanePos, 4)));
            s.if_then(s.eq(s.rem(s.add(LanePos, trip), 3), 0), || s.continue_loop());
            dawdle(s, out, s.rem(LanePos, 2));
            add_to(s, seen, active_lanes(s));
        });
        s.store(out, ThreadPos, s.add(seen, active_lanes(s)));
    });
}

#[test]
fn a_barrier_does_not_count_lanes_that_have_yet_to_return() {
    threads(64).gives(
        |thread| if thread % 2 == 0 { 62 - thread } else { 0 },
        |s, out| {
            let shared = s.create_shared(Elem::U32, 64);
            s.if_then(s.eq(s.rem(ThreadPos, 2), 0), || {
                s.store(shared, ThreadPos, ThreadPos);
                s.barrier();
                s.store(out, ThreadPos, s.load(shared, s.sub(62, ThreadPos)));
            });
            dawdle(s, out, LanePos.into());
        },
    );
}

#[test]
fn a_value_that_a_loop_inherits_outlives_its_last_mention() {
    threads(1).gives(
        |_| 3 * 7 + 3 * 100,
        |s, out| {
            let (inherited, total) = (s.copy(7), s.create_local(Elem::U32));
            s.for_range(0, 3, |_| {
                s.for_range(0, 1, |_| add_to(s, total, inherited));
                let fresh = [(); 4].map(|()| s.copy(25));
                fresh.into_iter().for_each(|value| add_to(s, total, value));
            });
            s.store(out, 0, total);
        },
    );
}
