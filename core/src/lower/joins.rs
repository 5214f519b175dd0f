//! Carries variables across the points where control flow meets.
//!
//! A join has one slot for each lane of each variable that its scope assigns. While lowering, a
//! slot's node remembers its lane in `scratch`, and in `immediates` the lane's value at the scope's
//! start and the one value that every edge so far has brought.

use super::Lowerer;
use crate::ssa::Value;

const AT_START: usize = 0;
const BROUGHT: usize = 1;
const NOTHING_YET: u32 = Value::NONE.index();
const SEVERAL: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Join {
    /// The region whose end it is.
    pub(super) region: Value,
    first_slot: Value,
    slot_count: u32,
    /// Whether the slots hold the values of the scope's start, so that an edge writes only changes.
    is_preset: bool,
    /// Whether any edge leads to it.
    pub(super) is_reached: bool,
}

impl Join {
    pub(super) const EMPTY: Self = Self {
        region: Value::NONE,
        first_slot: Value::NONE,
        slot_count: 0,
        is_preset: false,
        is_reached: false,
    };

    fn slots(&self) -> impl Iterator<Item = Value> + use<> {
        let first = self.first_slot;
        (0..self.slot_count).map(move |position| first.offset(position))
    }
}

impl Lowerer<'_, '_> {
    /// Makes the slots for the scope that operation `opener` opens.
    pub(super) fn new_join(&mut self, opener: u32, is_preset: bool) -> Join {
        let first_slot = self.e.next_value();
        let mut link = self.survey.operations[opener as usize].detail;
        while let Some(assigned) = self.survey.assigned.get(link as usize) {
            link = assigned.next;
            for lane in self.lane_range(assigned.declaration) {
                let value = self.lanes[lane];
                let slot = self.e.slot(self.e.ty(value));
                let node = self.e.node_mut(slot);
                (node.scratch, node.immediates) = (lane as u32, [value.index(), NOTHING_YET]);
            }
        }
        let slot_count = self.e.next_value().index() - first_slot.index();
        let join = Join { first_slot, slot_count, is_preset, ..Join::EMPTY };
        if is_preset {
            join.slots().for_each(|slot| {
                self.e.write(slot, self.lanes[self.e.node(slot).scratch as usize])
            });
        }
        join
    }

    /// At the head of a loop: the variables are whatever the slots hold.
    pub(super) fn read_slots(&mut self, join: &Join) {
        for slot in join.slots() {
            let value = self.e.read(slot);
            let node = self.e.node_mut(slot);
            node.immediates[AT_START] = value.index();
            self.lanes[node.scratch as usize] = value;
        }
    }

    /// Puts the variables in the slots, for an edge that is about to be taken.
    pub(super) fn write_slots(&mut self, join: &Join) {
        for slot in join.slots() {
            let node = self.e.node(slot);
            let value = self.lanes[node.scratch as usize];
            if !join.is_preset || value.index() != node.immediates[AT_START] {
                self.e.write(slot, value);
            }
        }
    }

    /// Takes an edge to the join.
    pub(super) fn arrive(&mut self, join: &mut Join) {
        self.write_slots(join);
        join.is_reached = true;
        for slot in join.slots() {
            let node = self.e.node_mut(slot);
            let value = self.lanes[node.scratch as usize].index();
            let brought = &mut node.immediates[BROUGHT];
            *brought = if *brought == NOTHING_YET || *brought == value { value } else { SEVERAL };
        }
    }

    /// Gives the variables the values they had at the scope's start, for its other arm.
    pub(super) fn rewind(&mut self, join: &Join) {
        for slot in join.slots() {
            let node = self.e.node(slot);
            self.lanes[node.scratch as usize] = Value(node.immediates[AT_START]);
        }
    }

    /// Ends the join's region and goes on with what the edges brought.
    pub(super) fn pass(&mut self, join: &Join) {
        self.e.close(join.region);
        self.reachable = join.is_reached;
        for slot in join.slots().filter(|_| join.is_reached) {
            let (lane, brought) =
                (self.e.node(slot).scratch, self.e.node(slot).immediates[BROUGHT]);
            let agreed = Some(Value(brought))
                .filter(|value| brought != SEVERAL && self.e.is_available(*value));
            self.lanes[lane as usize] = agreed.unwrap_or_else(|| self.e.read(slot));
        }
    }
}
