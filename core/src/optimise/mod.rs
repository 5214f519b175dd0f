//! The optimiser: passes from SSA to SSA, without a heap and in linear time.
//!
//! This is the interface between this crate and `scopegen`, and changes with any release.
//!
//! Nodes are never moved or inserted. A stage copies the function into fresh workspace, through the
//! emitter that lowering uses, which folds and numbers values again on the way. Copying is most of the
//! cost, so passes that work on one node at a time share a stage. `docs/optimiser.md` has a note on each.

mod arrays;
mod budget;
mod copier;
mod forward;
mod hoist;
mod loops;
mod offsets;
mod outline;
mod pairs;
mod promote;
mod ranges;
mod reduce;
mod repeat;
mod rotate;
mod selects;
mod simplify;
mod sink;
mod survey;
mod unroll;

pub use budget::growth;

use crate::Error;
use crate::ir::Kernel;
use crate::ssa::Function;
use budget::Budget;
use survey::Found;

named_enum! {
    /// One transformation. They take effect in this order.
    #[derive(Debug)]
    pub enum Pass as "pass" {
        /// Unrolls loops of a few trips whole, and light ones in part.
        Unroll = "unroll",
        /// Drops the tests and narrows the arithmetic that the ranges of values allow.
        Ranges = "ranges",
        /// Reuses what was last loaded from or stored to an address.
        Forward = "forward",
        /// Turns short branches into selections.
        Selects = "selects",
        /// Keeps local arrays in registers.
        Arrays = "arrays",
        /// Moves a loop's test to its end.
        Rotate = "rotate",
        /// Moves what is the same on every trip out of its loop.
        Hoist = "hoist",
        /// Keeps the one item of an array that a loop updates in a register.
        Promote = "promote",
        /// Replaces a loop's multiplications by additions, and prepares its divisions.
        Reduce = "reduce",
        /// Does two float operations on the halves of a vector as one.
        Pairs = "pairs",
        /// Moves the work that only a branch or a guarded store needs behind its condition.
        Sink = "sink",
    }
}

/// A set of [`Pass`]es, and of settings for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes(u16);

impl Passes {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// Every pass.
    pub const ALL: Self = Self((1 << Pass::ALL.len()) - 1);

    /// Not a pass: hoisting spares registers, for a chip that runs more warps the fewer each takes.
    pub const FRUGAL: Self = Self(1 << 15);
    /// Not a pass: [`Pass::Pairs`] takes f32 too, for a chip that has such instructions.
    pub const PAIRED_SINGLES: Self = Self(1 << 14);

    /// Those of both.
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Those of them that come no later than `last`.
    pub const fn up_to(self, last: Pass) -> Self {
        Self(self.0 & (((2 << last.value()) - 1) | !Self::ALL.0))
    }

    /// All of them but `pass`.
    pub const fn without(self, pass: Pass) -> Self {
        Self(self.0 & !(1 << pass.value()))
    }

    /// Whether `pass` is one of them.
    #[inline]
    pub const fn has(self, pass: Pass) -> bool {
        self.0 >> pass.value() & 1 != 0
    }

    fn has_any(self, passes: &[Pass]) -> bool {
        passes.iter().any(|pass| self.has(*pass))
    }
}

/// Runs `passes` on the kernel's function, whose dead code is marked and stays so. `after_stage` sees each
/// new form.
///
/// # Errors
///
/// If the workspace is full, and those of `after_stage`.
pub fn optimise(
    kernel: &Kernel<'_>,
    function: &mut Function<'_>,
    passes: Passes,
    mut after_stage: impl FnMut(&Function<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    use Pass::*;
    let (budget, mut found) = (Budget::of(kernel, function), Found::all());
    if passes.has_any(&[Unroll, Ranges, Forward, Selects]) {
        found = simplify::run(function, budget, passes)?;
        after_stage(function)?;
    }
    if passes.has(Arrays) && function.private_bytes > 0 {
        let has_freed_branch = arrays::run(function, budget)?;
        after_stage(function)?;
        if has_freed_branch && passes.has(Selects) {
            found = simplify::run(function, budget, passes.without(Unroll))?;
            after_stage(function)?;
        }
    }
    if found.contains(Found::LOOP) && passes.has_any(&[Rotate, Hoist, Promote, Reduce]) {
        loops::run(function, budget, passes)?;
        after_stage(function)?;
    }
    if passes.has(Pairs) {
        pairs::run(function, budget, passes.includes(Passes::PAIRED_SINGLES))?;
        after_stage(function)?;
    }
    if found.contains(Found::CONDITIONAL_WORK) && passes.has(Sink) {
        sink::run(function, budget)?;
        after_stage(function)?;
    }
    Ok(())
}
