//! Gives each spilled tuple its homes, and new ones only if all of its size are in use.

use super::lives::{Lives, Point, Strand};
use crate::machine::Class;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::Buffer;

/// A power of two of homes, aligned to as many.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lot {
    free_from: Point,
    first: u32,
}

/// As many as fit in the room of `spare` instructions.
pub(super) fn lots_in<Inst: Pod>(spare: &mut [Inst]) -> &mut [Lot] {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(spare);
    let whole = bytes.len() - bytes.len() % size_of::<Lot>();
    bytemuck::cast_slice_mut(&mut bytes[..whole])
}

/// Places the roots of `class` that await a home, and returns how many they take.
pub(super) fn give_homes(
    lives: &mut Lives<'_>,
    class: Class,
    table: &mut [Lot],
) -> Result<u32, Buffer> {
    let size_of = |strand: &Strand| match strand.place {
        Strand::AWAITS_HOME if strand.class() == class => {
            u32::from(strand.width).next_power_of_two()
        }
        _ => 0,
    };
    let sizes = lives.strands.iter().fold(0, |sizes, strand| sizes | size_of(strand));
    let mut used = 0;
    // Taking the largest first leaves each aligned.
    for size in (0..=u8::BITS).rev().map(|log| 1 << log).filter(|size| sizes & size != 0) {
        // A heap, with the lot that is free soonest on top.
        let mut len = 0;
        for write in &lives.writes[1..] {
            let root = lives.strands[write.strand as usize].parent as usize;
            let strand = lives.strands[root];
            if size_of(&strand) != size {
                continue;
            }
            let tuple =
                &mut lives.strands[root - usize::from(strand.index)..][..strand.width.into()];
            let Range { start, end: free_from } = Strand::span(tuple);
            let first = match table[..len].first() {
                Some(&Lot { free_from: free, first }) if free <= start => {
                    replace_top(&mut table[..len], Lot { free_from, first });
                    first
                }
                _ => {
                    let first = used;
                    (len, used) = (len + 1, used + size);
                    replace_last(
                        table.get_mut(..len).ok_or(Buffer::Workspace)?,
                        Lot { free_from, first },
                    );
                    first
                }
            };
            (first..).zip(tuple).for_each(|(home, strand)| strand.place = Strand::SPILLED + home);
        }
    }
    Ok(used)
}

fn replace_top(heap: &mut [Lot], lot: Lot) {
    let mut hole = 0;
    while let Some(left) = heap.get(2 * hole + 1) {
        let goes_right = heap.get(2 * hole + 2).is_some_and(|it| it.free_from < left.free_from);
        let child = 2 * hole + 1 + usize::from(goes_right);
        if lot.free_from <= heap[child].free_from {
            break;
        }
        (heap[hole], hole) = (heap[child], child);
    }
    heap[hole] = lot;
}

fn replace_last(heap: &mut [Lot], lot: Lot) {
    let mut hole = heap.len() - 1;
    while hole > 0 && lot.free_from < heap[(hole - 1) / 2].free_from {
        (heap[hole], hole) = (heap[(hole - 1) / 2], (hole - 1) / 2);
    }
    heap[hole] = lot;
}
