//! How a machine keeps values out of their registers.

use super::Rewriter;
use crate::machine::{Class, Operand};
use core::ops::Range;
use scopegen_core::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    Fetch,
    Store,
}

/// The homes of one kernel's spilled values. Each class has its own, numbered from 0, and each holds
/// what one register does. A frame is used only if something does not fit.
pub(crate) trait Frame<Inst> {
    /// The registers from this one up to the budget are kept for spill code.
    fn limit(&self, class: Class) -> u32;
    /// The registers that are the homes of earlier classes.
    fn taken(&self, class: Class) -> Range<u32>;
    /// Makes room for the homes of a class. The classes come in order, and a refusal may be followed
    /// by a smaller request.
    fn hold(&mut self, class: Class, homes: u32) -> Result<(), Error>;
    /// Moves `registers`, which need not be aligned, from or to the homes that start at `home`. These
    /// lie within a power of two of homes, aligned to as many, that is no larger than a tuple needs.
    /// In a class that is per lane, only the active lanes move.
    fn transfer(&self, way: Way, registers: Operand, home: u32, out: &mut Rewriter<'_, Inst>);
    /// Makes every lane active, for transfers in classes that are per lane.
    fn wake_lanes(&self, _out: &mut Rewriter<'_, Inst>) {}
    /// Undoes that.
    fn restore_lanes(&self, _out: &mut Rewriter<'_, Inst>) {}
}
