//! Seeded runs of loads and stores through overlapping views, where any access that is merged,
//! dropped or moved across another changes a result.

use crate::suite::Test;
use crate::suite::kit::{Array, Draft, Space};
use fastrand::Rng;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::{ParameterKind, Variable};
use scopegen::{Consistency::Relaxed, MemoryScope::Block};
use std::ops::Range;

const LENGTH: u32 = 6;

pub(super) fn tests() -> Vec<Test> {
    let in_space = |space| {
        Test::for_each(&format!("memory::interleaved::{space}"), 0..4, move |k, seed| {
            run(k, space, seed)
        })
    };
    let scattered = Test::for_each("memory::interleaved::scattered", [U32, Elem::U16], scattered);
    let tests = Space::ALL.into_iter().flat_map(in_space).chain(scattered);
    tests.map(|test| test.blocks(1, 1)).collect()
}

/// Every series of four stores to four neighbours, some of which a back end may make as one.
fn scattered(k: &Draft<'_>, elem: Elem) {
    const SERIES: u32 = 4_u32.pow(4);
    let (array, mut cells) = (k.scratch(Space::Shared, elem, 4 * SERIES), [0; 4 * SERIES as usize]);
    k.for_range(0, 4 * SERIES, |index| k.store(array, index, 0));
    for (series, turn) in (0..SERIES).flat_map(|series| (0..4).map(move |turn| (series, turn))) {
        let index = 4 * series + (series >> (2 * turn)) % 4;
        k.store(array, index, turn + 1);
        cells[index as usize] = turn + 1;
    }
    let sum = k.zero(U32);
    k.for_range(0, 4 * SERIES, |index| {
        k.assign(sum, k.fma(sum, 31, k.cast(k.load(array, index), U32)))
    });
    let digest = cells.iter().fold(0_u32, |sum, cell| sum.wrapping_mul(31).wrapping_add(*cell));
    k.expect("the digest of all cells", sum, |_| digest);
}

/// An array or a slice, and the cells that it covers.
type View = (Variable, Range<u32>);

fn views(k: &Draft<'_>, space: Space) -> [View; 4] {
    let (whole, twin) = match space {
        Space::Global => {
            let cells = Array::input("cells", U32, 0..LENGTH).judged(|_| Ok(()));
            (k.bind(cells), k.alias(ParameterKind::Output, "twin", U32.into(), "cells"))
        }
        _ => {
            let whole = k.scratch(space, U32, LENGTH);
            (0..LENGTH).for_each(|index| k.store(whole, index, index));
            (whole, k.create_slice(whole, 0, LENGTH))
        }
    };
    let middle = k.create_slice(twin, k.loaded(U32, |_| 1), 5);
    [(whole, 0..LENGTH), (twin, 0..LENGTH), (middle, 1..5), (k.create_slice(whole, 2, 4), 2..4)]
}

fn run(k: &Draft<'_>, space: Space, seed: u64) {
    let (views, rng) = (views(k, space), &mut Rng::with_seed(seed));
    // Each index has two spellings, which the compiler cannot know to be equal.
    let indices = [true, false].map(|is_constant| {
        (0..=LENGTH).map(|index| k.constant_if(is_constant, U32, index)).collect::<Vec<_>>()
    });
    let flags = [false, true].map(|flag| k.loaded(Elem::Bool, |_| flag));
    let mut cells: Vec<_> = (0..LENGTH).collect();
    for step in 100..220 {
        let (array, covered) = &views[rng.usize(..views.len())];
        let offset = rng.usize(..=covered.len());
        let (array, index) = (*array, indices[rng.usize(..2)][offset]);
        let mut past_the_end = 0;
        let cell =
            covered.clone().nth(offset).map_or(&mut past_the_end, |it| &mut cells[it as usize]);
        let (old, label) = (*cell, format!("step {step}"));
        match rng.u32(..10) {
            0..3 => {
                k.store(array, index, step);
                *cell = step;
            }
            3 => {
                let taken = rng.bool();
                k.if_then(flags[usize::from(taken)], || k.store(array, index, step));
                *cell = if taken { step } else { old };
            }
            4 => {
                k.for_range(0, indices[1][2], |_| {
                    k.store(array, index, k.add(k.load(array, index), step))
                });
                *cell += 2 * step;
            }
            5 if space != Space::Local => {
                k.expect(&label, k.atomic_add(array, index, step, Relaxed.at(Block)), |_| old);
                *cell += step;
            }
            _ => k.expect(&label, k.load(array, index), |_| old),
        }
    }
    for (index, cell) in cells.into_iter().enumerate() {
        k.expect(&format!("cell {index} at the end"), k.load(views[0].0, index), |_| cell);
    }
}
