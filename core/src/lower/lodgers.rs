//! Variables that live in phis of their own, so that no join has to carry them.
//!
//! A join gives the best code, since its phis last for one construct and are uniform wherever that
//! is. But a variable costs a phi at every branch and loop around its assignment, and a write at
//! every jump, which multiplies the code by the depth or by the number of jumps.
//!
//! So joins are paid for from an [`Allowance`] that grows with the kernel. A variable that it does not
//! cover is a *lodger*: it gets its phis where it is declared, each assignment writes them, and
//! each use reads them. That costs the same at any depth, and nothing at a jump.

use super::Lowerer;
use super::joins::Carrier;
use crate::ir::{Op, Operation};
use crate::ssa::Value;
use bytemuck::{Pod, Zeroable};

/// The most joins that one assignment adds its variable to.
pub(super) const MOST_JOINS: usize = 8;

/// How many more components may be carried to a join, or along a jump.
pub(super) struct Allowance(u64);

impl Allowance {
    /// What every kernel starts with. Each component that an operation computes adds one.
    pub(super) const START: u64 = 512;

    pub(super) const fn new() -> Self {
        Self(Self::START)
    }

    /// Returns how much that was.
    #[inline]
    pub(super) fn earn(&mut self, op: Op, components: u16) -> u64 {
        let earned = if op == Op::Local { 0 } else { components.into() };
        self.0 += earned;
        earned
    }

    /// Whether there was enough. If not, nothing is spent.
    #[inline]
    pub(super) fn spend(&mut self, cost: u64) -> bool {
        self.0.checked_sub(cost).map(|left| self.0 = left).is_some()
    }
}

/// One phi of a lodger, in the row of its first component.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lodging {
    carrier: Carrier,
    /// The region of its last read or write. While that is the present one, the components are current.
    seen_in: Value,
}

impl Lowerer<'_, '_> {
    /// Brings the components of a lodger up to date with its phis, and gives the first.
    #[cold]
    pub(super) fn fetch(&mut self, declaration: u32) -> Value {
        self.for_each_lodging(declaration, |this, Lodging { carrier, seen_in }| {
            if seen_in != this.e.region {
                let value = this.e.read(carrier.phi);
                this.set_from(carrier, value);
            }
        });
        self.components[self.component_range(declaration).start]
    }

    /// Writes the result of operation `index` to its phis, if it is a lodger.
    #[cold]
    pub(super) fn put_back(&mut self, index: u32, operation: &Operation) {
        let declaration = operation.result_declaration();
        let Some(declaration) = declaration.filter(|it| self.survey.is_lodger(*it)) else {
            return;
        };
        if declaration == index {
            let mut rest = self.component_range(declaration);
            while let (row, Some(carrier)) = (rest.start, self.new_carrier(&mut rest)) {
                self.lodgings[row].carrier = carrier;
            }
        }
        self.write_lodgings(declaration);
    }

    pub(super) fn write_lodgings(&mut self, declaration: u32) {
        self.for_each_lodging(declaration, |this, Lodging { carrier, .. }| {
            let value = this.value_for(carrier);
            this.e.write(carrier.phi, value);
        });
    }

    fn for_each_lodging(&mut self, declaration: u32, access: impl Fn(&mut Self, Lodging)) {
        for row in self.component_range(declaration) {
            // The second of a pair has none of its own.
            if self.lodgings[row].carrier.component_count > 0 {
                access(self, self.lodgings[row]);
                self.lodgings[row].seen_in = self.e.region;
            }
        }
    }
}
