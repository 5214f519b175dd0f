//! Gives each spilled tuple its homes, and new ones only if all of its size are in use.

use super::lives::{Cell, Lives, Point};
use crate::machine::Class;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::Buffer;

/// A power of two of homes, aligned to as many.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Block {
    free_from: Point,
    first: u32,
}

/// Places the roots of `class` that await a home, and returns how many they take.
pub(super) fn give_homes(
    lives: &mut Lives<'_>,
    class: Class,
    table: &mut [Block],
) -> Result<u32, Buffer> {
    let size_of = |cell: &Cell| match cell.place {
        Cell::AWAITS_HOME if cell.class() == class => u32::from(cell.width).next_power_of_two(),
        _ => 0,
    };
    let sizes = lives.cells.iter().fold(0, |sizes, cell| sizes | size_of(cell));
    let mut used = 0;
    // Taking the largest first leaves each aligned.
    for size in (0..=u8::BITS).rev().map(|log| 1 << log).filter(|size| sizes & size != 0) {
        // A heap, with the block that is free soonest on top.
        let mut len = 0;
        for write in &lives.writes[1..] {
            let root = lives.cells[write.cell as usize].parent as usize;
            let cell = lives.cells[root];
            if size_of(&cell) != size {
                continue;
            }
            let tuple = &mut lives.cells[root - usize::from(cell.index)..][..cell.width.into()];
            let Range { start, end: free_from } = Cell::span(tuple);
            let first = match table[..len].first() {
                Some(&Block { free_from: free, first }) if free <= start => {
                    replace_top(&mut table[..len], Block { free_from, first });
                    first
                }
                _ => {
                    let first = used;
                    (len, used) = (len + 1, used + size);
                    replace_last(
                        table.get_mut(..len).ok_or(Buffer::Workspace)?,
                        Block { free_from, first },
                    );
                    first
                }
            };
            (first..).zip(tuple).for_each(|(home, cell)| cell.place = Cell::SPILLED + home);
        }
    }
    Ok(used)
}

fn replace_top(heap: &mut [Block], block: Block) {
    let mut hole = 0;
    while let Some(left) = heap.get(2 * hole + 1) {
        let goes_right = heap.get(2 * hole + 2).is_some_and(|it| it.free_from < left.free_from);
        let child = 2 * hole + 1 + usize::from(goes_right);
        if block.free_from <= heap[child].free_from {
            break;
        }
        (heap[hole], hole) = (heap[child], child);
    }
    heap[hole] = block;
}

fn replace_last(heap: &mut [Block], block: Block) {
    let mut hole = heap.len() - 1;
    while hole > 0 && block.free_from < heap[(hole - 1) / 2].free_from {
        (heap[hole], hole) = (heap[(hole - 1) / 2], (hole - 1) / 2);
    }
    heap[hole] = block;
}
