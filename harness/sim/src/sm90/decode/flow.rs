//! Branches and barriers.

use super::fields::{Fields, HAS_UNIFORM, WORD};
use crate::sm90::inst::{Action, File, Flow, Meeting, Port, Source, Takers};

/// The instruction that lies this many words of four bytes from the next one.
fn after(f: &mut Fields, words: i64) -> usize {
    let target = usize::try_from(f.index as i64 + 1 + words / 4).ok().filter(|_| words % 4 == 0);
    target.unwrap_or_else(|| {
        f.refuse("has a target that is no instruction");
        0
    })
}

fn target(f: &mut Fields) -> usize {
    let words = f.take_signed(34, 48) << 8 | i64::from(f.take(16, 8));
    after(f, words)
}

/// With `PT` as its predicate operand.
fn always(f: &mut Fields, flow: Flow) -> Action {
    f.expect(87, 4, 7);
    Action::Flow(flow)
}

pub(super) fn branch(f: &mut Fields) -> Action {
    let target = target(f);
    if !f.flag(HAS_UNIFORM) {
        let takers = match f.flag(32) {
            true if f.flag(84) => Takers::AllIfAny,
            true => Takers::Uniform,
            false => Takers::Each,
        };
        return Action::Flow(Flow::Branch { target, condition: f.predicate(87), takers });
    }
    let if_together = f.choose(32, 2, &[(2, false), (3, true)]);
    let mask = f.tuple_in(File::Uniform, 24, 1, Port::A);
    always(f, Flow::BranchOnMask { target, mask, if_together })
}

pub(super) fn call(f: &mut Fields) -> Action {
    f.expect(86, 1, 1);
    let target = target(f);
    always(f, Flow::Call { target })
}

pub(super) fn go_back(f: &mut Fields) -> Action {
    f.expect(86, 1, 1);
    if target(f) != 0 {
        f.refuse("does not count from the start of the code");
    }
    let offset = f.tuple(24, 2, Port::A);
    always(f, Flow::Return { offset })
}

pub(super) fn exit(f: &mut Fields) -> Action {
    Action::Flow(Flow::Exit { condition: f.predicate(87) })
}

pub(super) fn trap(f: &mut Fields) -> Action {
    f.expect(34, 3, 1);
    f.expect(84, 2, 3);
    Action::Flow(Flow::Trap)
}

pub(super) fn give_way(f: &mut Fields) -> Action {
    always(f, Flow::Yield)
}

pub(super) fn sleep(f: &mut Fields) -> Action {
    f.b(WORD);
    always(f, Flow::Yield)
}

pub(super) fn enter(f: &mut Fields) -> Action {
    let (barrier, words) = (f.take(16, 4) as usize, f.take_signed(34, 30));
    // Just past its `BSYNC`. The hardware does not go by it.
    after(f, words);
    always(f, Flow::Enter { barrier })
}

pub(super) fn leave(f: &mut Fields) -> Action {
    Action::Flow(Flow::Leave { barrier: f.take(16, 4) as usize, condition: f.predicate(87) })
}

pub(super) fn converge(f: &mut Fields) -> Action {
    let barrier = f.take(16, 4) as usize;
    always(f, Flow::Converge { barrier })
}

pub(super) fn save_barrier(f: &mut Fields) -> Action {
    let barrier = f.take(24, 4) as usize;
    Action::Flow(Flow::SaveBarrier { barrier, result: f.result(1), clears: f.flag(84) })
}

pub(super) fn restore_barrier(f: &mut Fields) -> Action {
    let barrier = f.take(24, 4) as usize;
    Action::Flow(Flow::RestoreBarrier { barrier, source: f.tuple(32, 1, Port::B) })
}

pub(super) fn meet(f: &mut Fields) -> Action {
    let mask = if f.form() == 1 { f.a(WORD) } else { Source::immediate(u32::MAX.into()) };
    let meetings = [(0, Meeting::Plain), (1, Meeting::Exclusive), (2, Meeting::Collective)];
    let meeting = f.choose(85, 2, &meetings);
    if meeting == Meeting::Collective {
        // Just past its `ENDCOLLECTIVE`, for lanes that met it from another copy of these instructions.
        target(f);
    }
    always(f, Flow::Meet { mask, meeting })
}

pub(super) fn end_collective(f: &mut Fields) -> Action {
    f.expect(87, 4, 7);
    Action::Nothing
}

pub(super) fn barrier(f: &mut Fields) -> Action {
    let waits = !f.flag(77);
    f.expect(80, 1, waits.into());
    let operand = match f.form() {
        1 => f.b(WORD),
        _ => Source::immediate((f.take(42, 12) << 16 | f.take(54, 4)).into()),
    };
    Action::Flow(Flow::Barrier { operand, waits })
}
