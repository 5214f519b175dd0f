//! What one kernel is made of. Each takes a few types and favours a few operations, since a kernel
//! with a little of everything seldom has two things meet.

use super::{Generator, Statement, arithmetic, extensions, together};
use fastrand::Rng;
use scopegen::ir::{Elem, Extension, Op};

/// Each kind of statement, with its weight and the odds against a kernel having it at all.
const STATEMENTS: [(Statement, u32, u32); 41] = [
    (|it| it.arithmetic(), 40, 1),
    (|it| it.declaration(), 3, 1),
    (|it| it.branch(), 9, 1),
    (|it| it.repetition(), 6, 1),
    (|it| it.access(), 12, 1),
    (|it| it.exchange_variables(), 3, 2),
    (|it| it.block(), 1, 2),
    (|it| it.array(), 5, 2),
    (|it| it.atomic(), 6, 3),
    (|it| it.tally(), 4, 3),
    (|it| it.exchange(), 6, 2),
    (|it| it.warp_operation(), 12, 2),
    (|it| it.matrix_product(), 3, 6),
    (|it| it.transcendental(), 2, 6),
    (|it| it.metadata(), 4, 4),
    (|it| it.deferred_read(), 4, 4),
    (|it| it.direction(), 4, 5),
    (|it| it.pressure(), 2, 6),
    (|it| it.revisits(), 5, 4),
    (|it| it.guarded_invariant(), 3, 6),
    (|it| it.strides(), 4, 5),
    (|it| it.search(), 3, 8),
    (|it| it.close_calls(), 5, 5),
    (|it| it.window(), 3, 6),
    (|it| it.table(), 2, 8),
    (|it| it.running_sum(), 2, 8),
    (|it| it.neighbours(), 3, 6),
    (|it| it.repeated_check(), 2, 8),
    (|it| it.parting_gift(), 6, 2),
    (|it| it.last_word(), 6, 2),
    (|it| it.light_loop(), 5, 4),
    (|it| it.wide_products(), 2, 10),
    (|it| it.near_twins(), 3, 8),
    (|it| it.vector_chain(), 4, 6),
    (|it| it.reassembly(), 2, 10),
    (|it| it.switch(), 3, 3),
    (|it| it.view(), 4, 3),
    (|it| it.mixed_sizes(), 3, 6),
    (|it| it.typed_loop(), 4, 4),
    (|it| it.headless_search(), 3, 8),
    (|it| it.relay(), 6, 2),
];

const BLOCKS: [[u32; 3]; 12] = [
    [1, 1, 1],
    [7, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [5, 3, 3],
    [64, 1, 1],
    [64, 1, 1],
    [8, 4, 2],
    [3, 23, 1],
    [96, 1, 1],
    [128, 1, 1],
    [64, 2, 1],
];
const GRIDS: [[u32; 3]; 6] = [[1, 1, 1], [1, 1, 1], [1, 1, 1], [2, 1, 1], [1, 2, 1], [1, 1, 2]];

pub(super) struct Theme {
    pub(super) block: [u32; 3],
    pub(super) grid: [u32; 3],
    pub(super) elems: Vec<Elem>,
    /// Of its vectors, where their type has so many components.
    pub(super) width: u8,
    /// Of every buffer.
    pub(super) rank: u32,
    pub(super) arithmetic: Vec<Op>,
    pub(super) warp_operations: Vec<Op>,
    /// The statements at the root.
    pub(super) length: u32,
    /// One statement in this many works on values that the whole block shares.
    pub(super) uniform_odds: u32,
    pub(super) may_return: bool,
    pub(super) is_checked: bool,
    pub(super) may_alias: bool,
    pub(super) is_cubecl: bool,
    pub(super) may_contract: bool,
    pub(super) has_fast_math: bool,
    /// Whether it is `index u64`.
    pub(super) is_wide: bool,
    /// Whether the launch gives the length of its first shared array.
    pub(super) has_launch_shared: bool,
    /// Whether it ends by reallocating registers.
    pub(super) reallocates: bool,
    may_cluster: bool,
    statements: Vec<Statement>,
}

impl Theme {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let mut elems = vec![Elem::U32, Elem::Bool];
        for _ in 0..rng.u32(1..=3) {
            elems.extend([one_of(rng, Elem::ALL); 2]);
        }
        let is_wide = rng.u32(..4) == 0;
        if is_wide {
            elems.push(Elem::U64);
        }
        let mut statements = Vec::new();
        for (statement, weight, odds) in STATEMENTS {
            if rng.u32(..odds) == 0 {
                statements.extend((0..rng.u32(weight.div_ceil(2)..=weight)).map(|_| statement));
            }
        }
        let rank = one_of(rng, &[0, 0, 1, 2, 3]);
        // The largest block leaves each thread the fewest registers.
        let is_huge = rng.u32(..100) == 0;
        Self {
            block: if is_huge { [1024, 1, 1] } else { one_of(rng, &BLOCKS) },
            grid: if is_huge { [1; 3] } else { one_of(rng, &GRIDS) },
            elems,
            width: one_of(rng, &[1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 8, 8, 16, 32]),
            rank,
            arithmetic: favour(rng, arithmetic::operations().collect()),
            warp_operations: favour(rng, together::warp_operations().collect()),
            length: one_of(rng, &[5, 10, 15, 20, 25, 30]),
            uniform_odds: one_of(rng, &[2, 3, 5, 10]),
            may_return: rng.u32(..3) == 0,
            is_checked: rng.u32(..3) != 0,
            may_alias: rng.u32(..3) != 0,
            is_cubecl: rank > 0 && rng.u32(..3) == 0,
            may_contract: rng.u32(..4) == 0,
            has_fast_math: rng.u32(..8) == 0,
            is_wide,
            has_launch_shared: rng.u32(..4) == 0,
            reallocates: false,
            may_cluster: false,
            statements,
        }
    }

    /// Gives one kernel in three some statements of the extensions, and mostly a shape that suits them.
    pub(super) fn extend(&mut self, rng: &mut Rng, available: &[Extension]) {
        if available.is_empty() || rng.u32(..3) != 0 {
            return;
        }
        for (statement, extension) in extensions::STATEMENTS {
            if available.contains(&extension) && rng.u32(..3) == 0 {
                self.statements.extend(vec![statement; rng.usize(4..=10)]);
                self.may_cluster |= extension == Extension::Clusters;
            }
        }
        // The largest block leaves too few registers for an accumulator.
        if rng.u32(..4) != 0 || self.block_threads() > 256 {
            self.block = one_of(rng, &[[64, 1, 1], [128, 1, 1], [64, 2, 1], [256, 1, 1]]);
            self.may_return = false;
        }
        if available.contains(&Extension::RegisterReallocation) && rng.u32(..8) == 0 {
            self.block = [extensions::REALLOCATING_THREADS, 1, 1];
            (self.reallocates, self.may_return) = (true, false);
        }
        if self.may_cluster {
            self.grid = one_of(rng, &[[2, 1, 1], [1, 2, 1], [1, 1, 2]]);
        }
        // So that other statements make and use tiles.
        if rng.u32(..3) == 0 {
            self.elems.extend([Elem::F16, Elem::BF16, Elem::F32]);
            self.width = 8;
        }
    }

    pub(super) fn statement(&self, rng: &mut Rng) -> fn(&mut Generator<'_>) {
        one_of(rng, &self.statements)
    }

    pub(super) fn block_threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub(super) fn blocks(&self) -> u32 {
        self.grid.iter().product()
    }

    pub(super) fn threads(&self) -> u32 {
        self.block_threads() * self.blocks()
    }

    /// Whether the grid is one cluster, of two blocks.
    pub(super) fn is_one_cluster(&self) -> bool {
        self.may_cluster && self.blocks() == 2
    }

    pub(super) fn attributes(&self) -> String {
        let [x, y, z] = self.block;
        let cluster = format!(" cluster {}, {}, {}", self.grid[0], self.grid[1], self.grid[2]);
        let options = [
            (self.is_one_cluster(), &*cluster),
            (self.is_wide, " index u64"),
            (self.is_cubecl, " convention cubecl"),
            (!self.is_checked, " unchecked"),
            (self.may_contract, " contract"),
            (self.has_fast_math, " fast_math"),
            (!self.may_alias, " no_alias"),
        ];
        let options: String = options.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("block {x}, {y}, {z}{options}")
    }
}

fn one_of<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// All of `operations`, with a few repeated until they are most of the list.
fn favour(rng: &mut Rng, mut operations: Vec<Op>) -> Vec<Op> {
    let (count, favourites) = (operations.len(), rng.usize(2..8));
    for _ in 0..favourites {
        let favourite = operations[rng.usize(..count)];
        operations.extend(vec![favourite; 2 * count / favourites]);
    }
    operations
}
