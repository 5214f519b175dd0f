//! Carries variables across the points where control flow meets.
//!
//! A join has one slot for each component of each variable that its scope assigns. While lowering, a
//! slot's node remembers its component in `scratch`, and in `immediates` the component's value at the scope's
//! start and the one value that every edge so far has brought.
//!
//! Two components of 16-bit floats share a slot, packed as they are in memory. A vector that is loaded in
//! one trip and stored or multiplied in the next then stays in its registers, untouched.
//!
//! Each edge to a join visits all of its slots, which is quadratic in a loop with many jumps. Such a
//! loop *writes through*: each assignment in it, and the end of each loop inside it, goes to its slots
//! at once, so that its jumps have nothing to carry.

use super::Lowerer;
use crate::ssa::{Type, Value};
use core::ops::Range;

/// A loop with more `break`s and `continue`s than this writes through.
pub(super) const FEW_JUMPS: u32 = 32;

const AT_START: usize = 0;
/// In its place, while the loop writes through: the slot that the component went to before.
const OUTER_SLOT: usize = AT_START;
const BROUGHT: usize = 1;
const NOTHING_YET: u32 = Value::NONE.index();
const SEVERAL: u32 = u32::MAX;
/// Set in `scratch` if the slot holds the next component too.
const PAIRED: u32 = 1 << 31;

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
            let components = self.component_range(assigned.declaration);
            let is_paired = components.len() > 1
                && matches!(self.e.ty(self.components[components.start]), Type::F16 | Type::BF16);
            for component in components.step_by(if is_paired { 2 } else { 1 }) {
                let slot = self.e.slot(if is_paired {
                    Type::I32
                } else {
                    self.e.ty(self.components[component])
                });
                self.e.node_mut(slot).scratch =
                    component as u32 | if is_paired { PAIRED } else { 0 };
            }
        }
        let slot_count = self.e.next_value().index() - first_slot.index();
        let join = Join { first_slot, slot_count, is_preset, ..Join::EMPTY };
        for slot in join.slots() {
            let value = self.carried(slot);
            self.e.node_mut(slot).immediates = [value.index(), NOTHING_YET];
            if is_preset {
                self.e.write(slot, value);
            }
        }
        join
    }

    /// The present value of what `slot` carries.
    #[inline]
    fn carried(&mut self, slot: Value) -> Value {
        let scratch = self.e.node(slot).scratch;
        let component = (scratch & !PAIRED) as usize;
        if scratch & PAIRED == 0 {
            return self.components[component];
        }
        self.e.pack_halves(self.components[component], self.components[component + 1])
    }

    #[inline]
    fn set_carried(&mut self, slot: Value, value: Value) {
        let scratch = self.e.node(slot).scratch;
        let component = (scratch & !PAIRED) as usize;
        if scratch & PAIRED == 0 {
            self.components[component] = value;
            return;
        }
        let ty = self.e.ty(self.components[component]);
        [self.components[component], self.components[component + 1]] =
            [0, 1].map(|half| self.e.half(ty, value, half));
    }

    /// At the head of a loop: the variables are whatever the slots hold.
    pub(super) fn read_slots(&mut self, join: &Join) {
        for slot in join.slots() {
            let value = self.e.read(slot);
            self.e.node_mut(slot).immediates[AT_START] = value.index();
            self.set_carried(slot, value);
        }
    }

    /// Puts the variables in the slots, for an edge that is about to be taken.
    pub(super) fn write_slots(&mut self, join: &Join) {
        for slot in join.slots() {
            let value = self.carried(slot);
            if !join.is_preset || value.index() != self.e.node(slot).immediates[AT_START] {
                self.e.write(slot, value);
            }
        }
    }

    /// Takes an edge to the join.
    pub(super) fn arrive(&mut self, join: &mut Join) {
        self.write_slots(join);
        join.is_reached = true;
        for slot in join.slots() {
            let value = self.carried(slot).index();
            let brought = &mut self.e.node_mut(slot).immediates[BROUGHT];
            *brought = if *brought == NOTHING_YET || *brought == value { value } else { SEVERAL };
        }
    }

    /// Gives the variables the values they had at the scope's start, in its other arm.
    pub(super) fn rewind(&mut self, join: &Join) {
        for slot in join.slots() {
            self.set_carried(slot, Value(self.e.node(slot).immediates[AT_START]));
        }
    }

    /// Ends the join's region and goes on with what the edges brought.
    pub(super) fn pass(&mut self, join: &Join) {
        self.e.close(join.region);
        self.reachable = join.is_reached;
        for slot in join.slots().filter(|_| join.is_reached) {
            let brought = self.e.node(slot).immediates[BROUGHT];
            let agreed = Some(Value(brought)).filter(|value| {
                !matches!(brought, NOTHING_YET | SEVERAL) && self.e.is_available(*value)
            });
            let value = agreed.unwrap_or_else(|| self.e.read(slot));
            self.set_carried(slot, value);
        }
    }
}

/// Writing through.
impl Lowerer<'_, '_> {
    fn first_component(&self, slot: Value) -> usize {
        (self.e.node(slot).scratch & !PAIRED) as usize
    }

    /// Sends assignments to the slots of a loop that has just begun.
    pub(super) fn claim_components(&mut self, join: &Join) {
        for slot in join.slots() {
            let outer = core::mem::replace(&mut self.through[self.first_component(slot)], slot);
            self.e.node_mut(slot).immediates[OUTER_SLOT] = outer.index();
        }
    }

    pub(super) fn release_components(&mut self, join: &Join) {
        for slot in join.slots() {
            self.through[self.first_component(slot)] =
                Value(self.e.node(slot).immediates[OUTER_SLOT]);
        }
    }

    /// Brings the loop's slots up to date with `components`, as far as it carries them.
    pub(super) fn write_through(&mut self, components: Range<usize>) {
        for component in components {
            let slot = self.through[component];
            if slot != Value::NONE {
                let value = self.carried(slot);
                self.e.write(slot, value);
            }
        }
    }

    /// The same for all that an inner loop has carried.
    pub(super) fn write_all_through(&mut self, inner: &Join) {
        for slot in inner.slots() {
            let component = self.first_component(slot);
            self.write_through(component..component + 1);
        }
    }

    /// Where jumps that carried nothing meet: the variables are what the loop's slots hold.
    pub(super) fn catch_up(&mut self, join: &Join) {
        for slot in join.slots() {
            let value = self.e.read(slot);
            self.set_carried(slot, value);
        }
    }
}
