//! Carries variables across the points where control flow meets.
//!
//! A join has one phi for each component of each variable that its scope assigns, apart from the
//! [lodgers](super::lodgers), which have their own.
//!
//! Two components that are 16-bit floats share a phi, packed as they are in memory. A vector that is
//! loaded in one trip and stored or multiplied in the next then stays in its registers, untouched.

use super::Lowerer;
use crate::ssa::{Type, Value};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;

const NOTHING_YET: Value = Value::NONE;
const SEVERAL: Value = Value(u32::MAX);

/// A phi, and the one or two components that go in it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Carrier {
    pub(super) phi: Value,
    first_component: u32,
    pub(super) component_count: u32,
}

/// What is known about one phi of a join that is still ahead.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Carried {
    carrier: Carrier,
    /// Its value at the scope's start.
    at_start: Value,
    /// The one value that every edge so far has brought.
    brought: Value,
}

#[derive(Clone, Copy)]
pub(super) struct Join {
    /// The region whose end it is.
    pub(super) region: Value,
    /// Where its rows lie on the stack of [`Carried`].
    first_row: u32,
    end_row: u32,
    /// Whether the phis hold the values of the scope's start, so that an edge writes only changes.
    is_preset: bool,
    /// Whether any edge leads to it.
    pub(super) is_reached: bool,
}

impl Join {
    pub(super) const EMPTY: Self =
        Self { region: Value::NONE, first_row: 0, end_row: 0, is_preset: false, is_reached: false };

    const fn rows(&self) -> Range<usize> {
        self.first_row as usize..self.end_row as usize
    }
}

impl Lowerer<'_, '_> {
    /// Makes the phis for the scope that operation `opener` opens.
    pub(super) fn new_join(&mut self, opener: u32, is_preset: bool) -> Join {
        let first_row = self.carried_count;
        let mut link = self.survey.operations[opener as usize].detail;
        while let Some(&assigned) = self.survey.assigned.get(link as usize) {
            link = assigned.next;
            if self.survey.is_lodger(assigned.declaration) {
                continue;
            }
            let mut rest = self.component_range(assigned.declaration);
            while let Some(carrier) = self.new_carrier(&mut rest) {
                self.carried[self.carried_count as usize] =
                    Carried { carrier, ..Carried::zeroed() };
                self.carried_count += 1;
            }
        }
        let join = Join { first_row, end_row: self.carried_count, is_preset, ..Join::EMPTY };
        for row in join.rows() {
            let carrier = self.carried[row].carrier;
            let value = self.value_for(carrier);
            self.carried[row].at_start = value;
            if is_preset {
                self.e.write(carrier.phi, value);
            }
        }
        join
    }

    /// Makes a phi for the first of a variable's remaining `components`, and takes them off.
    #[inline]
    pub(super) fn new_carrier(&mut self, components: &mut Range<usize>) -> Option<Carrier> {
        let first = components.next()?;
        let ty = self.e.ty(self.components[first]);
        let is_paired = matches!(ty, Type::F16 | Type::BF16) && components.next().is_some();
        Some(Carrier {
            phi: self.e.phi(if is_paired { Type::I32 } else { ty }),
            first_component: first as u32,
            component_count: 1 + u32::from(is_paired),
        })
    }

    /// The present value of its components.
    #[inline]
    pub(super) fn value_for(&mut self, carrier: Carrier) -> Value {
        let first = carrier.first_component as usize;
        if carrier.component_count == 1 {
            return self.components[first];
        }
        self.e.pack_halves(self.components[first], self.components[first + 1])
    }

    /// Sets its components from what its phi has held.
    #[inline(always)]
    pub(super) fn set_from(&mut self, carrier: Carrier, value: Value) {
        let first = carrier.first_component as usize;
        if carrier.component_count == 1 {
            self.components[first] = value;
            return;
        }
        let ty = self.e.ty(self.components[first]);
        [self.components[first], self.components[first + 1]] =
            [0, 1].map(|half| self.e.half(ty, value, half));
    }

    /// At the head of a loop: the variables are whatever the phis hold.
    pub(super) fn read_phis(&mut self, join: &Join) {
        for row in join.rows() {
            let carrier = self.carried[row].carrier;
            let value = self.e.read(carrier.phi);
            self.carried[row].at_start = value;
            self.set_from(carrier, value);
        }
    }

    /// Puts the variables in the phis, for an edge that is about to be taken.
    pub(super) fn write_phis(&mut self, join: &Join) {
        join.rows().for_each(|row| _ = self.write_phi(join, row));
    }

    #[inline(always)]
    fn write_phi(&mut self, join: &Join, row: usize) -> Value {
        let Carried { carrier, at_start, .. } = self.carried[row];
        let value = self.value_for(carrier);
        if !join.is_preset || value != at_start {
            self.e.write(carrier.phi, value);
        }
        value
    }

    /// Takes an edge to the join.
    pub(super) fn arrive(&mut self, join: &mut Join) {
        join.is_reached = true;
        for row in join.rows() {
            let value = self.write_phi(join, row);
            let brought = &mut self.carried[row].brought;
            *brought = if *brought == NOTHING_YET || *brought == value { value } else { SEVERAL };
        }
    }

    /// Gives the variables the values they had at the scope's start, in its other arm.
    pub(super) fn rewind(&mut self, join: &Join) {
        for row in join.rows() {
            let Carried { carrier, at_start, .. } = self.carried[row];
            self.set_from(carrier, at_start);
        }
    }

    /// Ends the region of the newest join, and goes on with what the edges brought.
    pub(super) fn pass(&mut self, join: &Join) {
        self.e.close(join.region);
        self.reachable = join.is_reached;
        for row in join.rows().filter(|_| join.is_reached) {
            let Carried { carrier, brought, .. } = self.carried[row];
            let is_agreed =
                !matches!(brought, NOTHING_YET | SEVERAL) && self.e.is_available(brought);
            let value = if is_agreed { brought } else { self.e.read(carrier.phi) };
            self.set_from(carrier, value);
        }
        self.carried_count = join.first_row;
    }
}
