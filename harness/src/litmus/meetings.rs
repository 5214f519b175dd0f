//! Which threads meet at each `bar.cta`, and the named barrier that they use for it.
//!
//! A *meeting* is of the threads of one block that give the same name, each for the same time. A thread that is
//! alone in one does not wait. A name that is computed may differ between a warp's instances, so it is taken to
//! equal every name with the same first number. That can hide an allowed outcome, but never cause a forbidden one.

use super::program::{Instruction, Program, Thread, Value, index_in};

const NAMED_BARRIERS: usize = 15;
const COMPUTED_NAMES: &str = "barriers whose computed names decide in which order threads meet";

/// A thread's part in a meeting.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    /// The named barrier.
    pub(super) number: u32,
    /// How many of the test's threads meet.
    pub(super) threads: u32,
    pub(super) waits: bool,
}

#[derive(Debug)]
pub(super) struct Meetings {
    /// For each thread, one for each of its barriers that it reaches.
    pub(super) calls: Vec<Vec<Call>>,
    /// For each thread, whether it waits for ever at the last of those.
    pub(super) is_stuck: Vec<bool>,
    /// What further threads, the *rescuers*, must each call to make up for those that never come.
    pub(super) rescues: Vec<Vec<Call>>,
}

impl Meetings {
    /// The error is what the test needs.
    pub(super) fn of(program: &Program) -> Result<Self, &'static str> {
        if program.threads.iter().any(Thread::jumps_over_a_barrier) {
            return Err("a jump over a barrier, which whole warps must reach");
        }
        let (visits, is_guessed) = visits(program)?;
        let count = visits.iter().flatten().map(|it| it.meeting + 1).max().unwrap_or(0);
        let members: Vec<Vec<usize>> = (0..count)
            .map(|meeting| (0..visits.len()).filter(|it| attends(&visits[*it], meeting)).collect())
            .collect();
        let passed = passed(&visits, &members);
        let is_stuck: Vec<bool> =
            visits.iter().zip(&passed).map(|(all, passed)| *passed < all.len()).collect();
        let deadlocks = is_stuck.contains(&true);
        if deadlocks && is_guessed {
            return Err(COMPUTED_NAMES);
        }

        // The same threads may use one barrier again if they all waited, since they are then done with it.
        let is_repeatable = |meeting| {
            !deadlocks && visits.iter().flatten().all(|it| it.meeting != meeting || it.waits)
        };
        let mut barriers = Vec::new();
        let numbers: Vec<u32> = (0..count)
            .map(|meeting| match &members[meeting] {
                alone if alone.len() == 1 => 0,
                several => {
                    index_in(&mut barriers, (several, (!is_repeatable(meeting)).then_some(meeting)))
                        as u32
                        + 1
                }
            })
            .collect();
        if barriers.len() > NAMED_BARRIERS {
            return Err("more than the 15 named barriers that a block has");
        }
        let call = |Visit { meeting, waits }| Call {
            number: numbers[meeting],
            threads: members[meeting].len() as u32,
            waits,
        };

        let reached: Vec<&[Visit]> =
            visits.iter().zip(passed).map(|(all, passed)| reached(all, passed)).collect();
        let missing =
            |meeting: usize| match reached.iter().filter(|it| attends(it, meeting)).count() {
                0 => 0,
                come => members[meeting].len() - come,
            };
        let rescue = |rescuer| {
            (0..count)
                .filter(|it| missing(*it) > rescuer)
                .map(|meeting| call(Visit { meeting, waits: false }))
                .collect()
        };
        Ok(Self {
            calls: reached
                .iter()
                .map(|visits| visits.iter().copied().map(call).collect())
                .collect(),
            rescues: (0..(0..count).map(missing).max().unwrap_or(0)).map(rescue).collect(),
            is_stuck,
        })
    }

    /// Whether threads wait for each other, so that the test has no execution.
    pub(super) fn deadlock(&self) -> bool {
        !self.rescues.is_empty()
    }
}

#[derive(Clone, Copy)]
struct Visit {
    meeting: usize,
    waits: bool,
}

fn attends(visits: &[Visit], meeting: usize) -> bool {
    visits.iter().any(|it| it.meeting == meeting)
}

/// Those that a thread has arrived at, once it has got past so many.
fn reached(visits: &[Visit], passed: usize) -> &[Visit] {
    &visits[..visits.len().min(passed + 1)]
}

/// A barrier's operands, where they are known.
type Name = Vec<Option<i64>>;

/// Each thread's visits in order, and whether any name is computed.
fn visits(program: &Program) -> Result<(Vec<Vec<Visit>>, bool), &'static str> {
    let names = |thread: &Thread| -> Vec<(Name, bool)> {
        let known = |value: &Value| match *value {
            Value::Constant(constant) => Some(constant),
            Value::Register(register) => {
                (!thread.writes(register)).then_some(thread.registers[register].initial)
            }
        };
        let barriers = thread.code.iter().filter_map(|it| match it {
            Instruction::Barrier { name, waits } => {
                Some((name.iter().map(known).collect(), *waits))
            }
            _ => None,
        });
        barriers.collect()
    };
    let names: Vec<_> = program.threads.iter().map(names).collect();
    let computed: Vec<Option<i64>> = names
        .iter()
        .flatten()
        .filter(|(name, _)| name.contains(&None))
        .map(|(name, _)| name[0])
        .collect();
    let mut meetings = Vec::new();
    let of_thread = |(thread, names): (&Thread, Vec<(Name, bool)>)| {
        let mut earlier = Vec::new();
        let visit = |(mut name, waits): (Name, bool)| {
            let is_guessed = computed.contains(&None) || computed.contains(&name[0]);
            if is_guessed {
                name.truncate((!computed.contains(&None)).into());
            }
            let time = earlier.iter().filter(|it| **it == name).count();
            earlier.push(name.clone());
            if is_guessed && time > 0 {
                return Err(COMPUTED_NAMES);
            }
            Ok(Visit { meeting: index_in(&mut meetings, (thread.block, name, time)), waits })
        };
        names.into_iter().map(visit).collect()
    };
    let visits = program.threads.iter().zip(names).map(of_thread).collect::<Result<_, _>>()?;
    Ok((visits, !computed.is_empty()))
}

/// How many of its visits each thread gets past.
fn passed(visits: &[Vec<Visit>], members: &[Vec<usize>]) -> Vec<usize> {
    let mut passed = vec![0; visits.len()];
    loop {
        let is_full = |meeting: usize| {
            members[meeting].iter().all(|it| attends(reached(&visits[*it], passed[*it]), meeting))
        };
        let can_go_on = |thread: &usize| {
            visits[*thread].get(passed[*thread]).is_some_and(|it| !it.waits || is_full(it.meeting))
        };
        match (0..visits.len()).find(can_go_on) {
            Some(thread) => passed[thread] += 1,
            None => return passed,
        }
    }
}
