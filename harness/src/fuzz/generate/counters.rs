//! The bounds of `for` loops in every integer type, upward and downward.

use super::Generator;
use crate::suite::{highest, lowest};
use scopegen::ir::Elem;

impl Generator<'_> {
    /// The counter's own type, or the signed one of its size.
    pub(super) fn step_type(&mut self, counter: Elem) -> Elem {
        let is_signed_twin =
            |it: &&Elem| it.is_integer() && it.is_signed() && it.size() == counter.size();
        let signed = *Elem::ALL.iter().find(is_signed_twin).expect("every size has one");
        self.pick(&[counter, signed, signed])
    }

    /// The first of `span` + 1 numbers that lie at or across a place where `elem` or a narrower type wraps.
    pub(super) fn base_near_a_brink(&mut self, elem: Elem, span: u32) -> i128 {
        let (low, high, span) = (lowest(elem), highest(elem), i128::from(span));
        let brink = self.pick(&[0, 0, low, high, high, (low + high + 1) / 2, 1 << 31, 1 << 32]);
        (brink - self.rng.i128(0..=span)).clamp(low, high - span)
    }

    /// A start, end and step for at most `trips` trips, with the counter from `base` to `base + trips`.
    pub(super) fn short_range(
        &mut self,
        elem: Elem,
        base: i128,
        trips: u32,
        is_uniform: bool,
    ) -> String {
        let (step_type, is_known) = (self.step_type(elem), self.one_in(4));
        let mut ends = [trips.min(3), trips].map(|most| {
            if is_known || self.one_in(4) {
                return format!("{}:{elem}", base + i128::from(self.rng.u32(most / 2..=most)));
            }
            let distance = self.trips_below(most + 1, is_uniform);
            let distance = self.temporary(elem.into(), &format!("cast {distance}"));
            self.temporary(elem.into(), &format!("add {distance}, {base}"))
        });
        let is_downward = step_type.is_signed() && self.rng.bool();
        let size = self.pick(&[1, 1, 1, 1, 2, 3, highest(step_type)]);
        let constant = if is_downward { -size } else { size };
        if is_downward {
            ends.reverse();
        }
        let step = match self.rng.u32(..6) {
            0 if !is_known => {
                let any = self.operand(step_type.into(), is_uniform);
                let limited =
                    if is_downward { format!("min {any}, -1") } else { format!("max {any}, 1") };
                self.temporary(step_type.into(), &limited)
            }
            1 if !is_known && step_type.is_signed() => {
                let choice =
                    format!("select {}, {constant}, {}", self.condition(is_uniform), -constant);
                self.temporary(step_type.into(), &choice)
            }
            _ => format!("{constant}:{step_type}"),
        };
        format!("{}, {step}", ends.join(", "))
    }
}
