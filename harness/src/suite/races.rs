//! Data races, which the interpreter must report. Its own tests have many more.

use super::kit::{Draft, Space};
use super::{Test, Trace};
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::{Block, Warp};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::U32;
use scopegen::ir::Variable;

const THREADS: u32 = 128;

/// What a thread does with its own cell, and then with that of a thread in another warp.
type Accesses = fn(&Draft<'_>, Variable, [Variable; 2]);

const RACES: [(&str, Accesses); 5] = [
    ("write_write", |k, cells, places| {
        places.into_iter().for_each(|it| k.store(cells, it, ThreadPos))
    }),
    ("write_read", |k, cells, [own, other]| {
        k.store(cells, own, 1);
        k.load(cells, other);
    }),
    ("read_write", |k, cells, [own, other]| {
        k.load(cells, own);
        k.store(cells, other, 1);
    }),
    ("atomic_and_plain", |k, cells, [own, other]| {
        k.atomic_add(cells, own, 1, Relaxed.at(Block));
        k.load(cells, other);
    }),
    ("narrow_scope", |k, cells, places| {
        places.into_iter().for_each(|it| _ = k.atomic_add(cells, it, 1, Relaxed.at(Warp)));
    }),
];

pub(super) fn tests() -> Vec<Test> {
    let in_each_space = |(name, accesses): (&str, Accesses)| {
        Test::for_each(&format!("races::{name}"), Space::COMMON, move |k, space| {
            let cells = k.scratch(space, U32, THREADS);
            k.store(cells, ThreadPos, 0);
            k.barrier();
            accesses(k, cells, [ThreadPos.into(), k.xor(ThreadPos, THREADS / 2)]);
        })
    };
    let racing = |test: Test| Test { undefined: Some(Trace::Race), ..test.faulting("data race") };
    RACES.into_iter().flat_map(in_each_space).map(|test| racing(test.blocks(1, THREADS))).collect()
}
