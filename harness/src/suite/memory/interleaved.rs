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
    Space::ALL.into_iter().flat_map(in_space).map(|test| test.blocks(1, 1)).collect()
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
