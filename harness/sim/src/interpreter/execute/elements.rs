//! The elements of a fragment that each lane holds.

use super::{Executor, Step};
use crate::interpreter::code::{Fragment, FragmentId};
use crate::interpreter::scalar;
use crate::interpreter::value::Value;

impl Executor<'_, '_> {
    pub(super) fn cast_fragment(&mut self, [to, from]: [FragmentId; 2]) {
        let (to, from) = (self.fragment(to), self.fragment(from));
        let cast = |bits| scalar::cast(from.matrix.elem, to.matrix.elem, bits);
        for (to, from) in to.elements().zip(from.elements()) {
            self.warp.fragments[to] = self.warp.fragments[from].map(cast);
        }
    }

    /// Gives each lane what `describe` makes of the place of the element that it names, or else zero.
    pub(super) fn map_elements(
        &mut self,
        step: Step<'_>,
        id: FragmentId,
        describe: impl Fn(&Self, Fragment, usize) -> Value,
    ) {
        let fragment = self.fragment(id);
        self.map(step, |it, lane| {
            let index = it.read(step.instruction.operands[0], lane)?;
            it.held(fragment, lane, index).map_or(Ok(0), |place| describe(it, fragment, place))
        });
    }

    pub(super) fn insert_element(&mut self, step: Step<'_>, id: FragmentId) {
        let (fragment, [index, value, ..]) = (self.fragment(id), step.instruction.operands);
        for lane in step.lanes {
            // An undefined index may be any of them.
            let (indices, value) = match self.read(index, lane) {
                Ok(index) => (index..=index, self.read(value, lane)),
                poison => (0..=u64::MAX, poison),
            };
            for index in indices {
                let Some(place) = self.held(fragment, lane, index) else { break };
                self.warp.fragments[fragment.offset + place] = value;
            }
        }
    }

    /// The place, row by row, of a lane's element at `index`. The elements are dealt out unlike on any
    /// chip, so that a kernel which assumes a chip's order fails.
    fn held(&self, fragment: Fragment, lane: u32, index: u64) -> Option<usize> {
        // Any odd step visits each of a power of two places once.
        const STEP: usize = 37;
        let (count, lanes) = (fragment.elements().len(), self.machine.geometry.warp_size as usize);
        (index < (count / lanes) as u64)
            .then(|| (index as usize * lanes + lane as usize + 1) * STEP % count)
    }
}
