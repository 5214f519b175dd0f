//! Lets a matrix product keep its first factor for the next one, which then reads four registers fewer.

use super::isa::{Inst, REUSED, Traits, Unit};

/// How many other instructions may lie between the two.
const FURTHEST: usize = 6;

/// Marks each first factor that the next product has too, unchanged and with no branch or barrier between.
#[inline(never)]
pub(super) fn mark(insts: &mut [Inst]) {
    for position in 0..insts.len() {
        let (product, factor) = (&insts[position], insts[position].uses[0]);
        if product.row().unit != Unit::Matrix || product.defs[0].overlaps(factor) {
            continue;
        }
        let ends_search = |it: &&Inst| {
            matches!(it.row().unit, Unit::Matrix | Unit::Branch)
                || it.row().has(Traits::PARTS)
                || it.defs[0].overlaps(factor)
        };
        let next = insts[position + 1..].iter().take(FURTHEST + 1).find(ends_search);
        if next.is_some_and(|it| it.op == product.op && it.uses[0] == factor) {
            insts[position].uses[0].modifiers = REUSED;
        }
    }
}
