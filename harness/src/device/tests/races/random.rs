//! The detector forgets most accesses. Here it is held to a model that compares every pair.

use super::grid;
use fastrand::Rng;
use std::ops::Range;

const BLOCKS: u32 = 3;
const THREADS: u32 = 96;
/// Each holds the threads at a distance up to its index.
const SCOPES: [&str; 4] = ["thread", "warp", "block", "gpu"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store(u32),
    Add,
}

/// One line that some threads run, after so many barriers of the warp and of the block.
struct Access {
    kind: Kind,
    scope: Option<usize>,
    threads: Range<u32>,
    barriers: [u32; 2],
}

impl Access {
    fn random(random: &mut Rng, barriers: [u32; 2]) -> Self {
        let kind =
            [Kind::Load, Kind::Load, Kind::Store(random.u32(..3)), Kind::Add][random.usize(..4)];
        let scope = (kind == Kind::Add || random.bool()).then(|| random.usize(..6).min(3));
        // Equal stores are excused only if no other value comes between, which ordered writes allow.
        let kind = match (kind, scope) {
            (Kind::Store(_), Some(_)) => Kind::Store(random.u32(100..)),
            _ => kind,
        };
        let first = random.choice([0, 1, 31, 32, 70, 96, 97, 200]).unwrap();
        let count = random.choice([1, 1, 1, 2, 20, 90]).unwrap();
        Self { kind, scope, threads: first..(first + count).min(BLOCKS * THREADS), barriers }
    }

    fn text(&self) -> String {
        let ordering = self.scope.map_or(String::new(), |it| format!(".relaxed.{}", SCOPES[it]));
        let line = match self.kind {
            Kind::Load => format!("value = load{ordering} y, 0"),
            Kind::Store(value) => format!("store{ordering} y, 0, {value}"),
            Kind::Add => format!("atomic_add{ordering} y, 0, 1"),
        };
        let (first, count) = (self.threads.start, self.threads.len());
        format!("value = sub who, {first}\nruns = lt value, {count}\nif runs {{\n{line}\n}}\n")
    }

    fn races_with(&self, other: &Self) -> bool {
        let conflicts = self.kind != other.kind || self.kind == Kind::Add;
        let pairs = self.threads.clone().flat_map(|a| other.threads.clone().map(move |b| (a, b)));
        let mut distances = pairs.map(|(a, b)| {
            [1, 32, THREADS].into_iter().position(|size| a / size == b / size).unwrap_or(3)
        });
        let is_ordered = |distance| match distance {
            1 | 2 => self.barriers[distance - 1] != other.barriers[distance - 1],
            _ => distance == 0,
        };
        conflicts && distances.any(|it| !is_ordered(it) && self.scope.min(other.scope) < Some(it))
    }
}

#[test]
fn random_accesses_race_exactly_when_some_pair_does() {
    for seed in 0..300 {
        let (mut random, mut barriers, mut accesses) = (Rng::with_seed(seed), [0; 2], Vec::new());
        let mut body =
            format!("let who = fma b, {THREADS}, t\nlet value = copy t\nlet runs = copy t0\n");
        for _ in 0..30 {
            if let Some(reach) = [None, None, Some(1), Some(2)][random.usize(..4)] {
                barriers[..reach].iter_mut().for_each(|count| *count += 1);
                body += ["warp_barrier\n", "barrier\n"][reach - 1];
            }
            let new = Access::random(&mut random, barriers);
            if !accesses.iter().chain([&new]).any(|old| new.races_with(old)) {
                body += &new.text();
                accesses.push(new);
            } else if random.u8(..8) == 0 {
                grid(BLOCKS, THREADS).races(&(body.clone() + &new.text()));
            }
        }
        grid(BLOCKS, THREADS).check(&body);
    }
}
