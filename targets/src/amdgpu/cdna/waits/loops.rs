//! Where loops lie, and which are better entered with no load in flight.

use super::in_flight::InFlight;
use crate::amdgpu::machine::{Code, Inst, Label, RegisterSet, Traits};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::Error;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Place {
    position: u32,
    /// Just past the last branch to the label.
    end: u32,
    /// 1 if the loop at hand can repeat from here.
    repeats: u32,
    /// How many labels come before it. Far fewer are left in the code than were made.
    ordinal: u32,
}

/// A row for each label.
pub(super) struct Loops<'w> {
    places: &'w mut [Place],
    /// How many are in the code.
    pub(super) labels: usize,
}

impl<'w> Loops<'w> {
    pub(super) fn find(code: &mut Code<'w>) -> Result<Self, Error> {
        let places = code.take_table(code.labels as usize, Place::zeroed())?;
        let mut labels = 0;
        for (position, inst) in (0..).zip(code.insts()) {
            if let Some(label) = inst.marks() {
                places[label.index()].position = position;
                places[label.index()].ordinal = labels;
                labels += 1;
            } else if let Some(target) = inst.target() {
                places[target.index()].end = position + 1;
            }
        }
        Ok(Self { places, labels: labels as usize })
    }

    #[inline]
    pub(super) fn ordinal(&self, label: Label) -> usize {
        self.places[label.index()].ordinal as usize
    }

    /// From the label to the last branch back to it, and empty if there is none.
    #[inline]
    pub(super) fn extent(&self, label: Label) -> Range<usize> {
        let place = self.places[label.index()];
        place.position as usize..place.end as usize
    }

    /// Whether the loop uses a load from before it, and none of its own. Only the first trip would need
    /// a wait inside, and every other would spend an instruction on it, or be held up by its own stores.
    pub(super) fn is_better_entered_drained(
        &mut self,
        head: Label,
        insts: &[Inst],
        on_entry: &InFlight,
    ) -> bool {
        let extent = self.extent(head);
        let (mut read, mut loaded) = (RegisterSet::default(), RegisterSet::default());
        let mut repeats = false;
        // Backwards, to leave out the code on the ways out of the loop.
        for position in extent.clone().rev() {
            let inst = &insts[position];
            repeats &= inst.falls_through();
            if let Some(label) = inst.marks() {
                self.places[label.index()].repeats = repeats.into();
            } else if let Some(target) = inst.target() {
                let place = self.places[target.index()];
                let to = place.position as usize;
                repeats |= extent.contains(&to) && (to < position || place.repeats != 0);
            } else if repeats {
                inst.uses.iter().filter(|it| it.is_vgpr()).for_each(|it| read.insert(*it));
                if inst.row().is_vmem() && inst.row().has(Traits::LOADS) {
                    loaded.insert(inst.defs[0]);
                }
            }
        }
        !read.intersects(&loaded)
            && on_entry.vector_memory_results().any(|register| read.contains(register))
    }
}
