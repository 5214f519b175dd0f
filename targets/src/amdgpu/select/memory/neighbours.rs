//! Loads neighbouring words with one instruction: sizes, scalars and other words that the scalar unit
//! reads, and words of shared memory that are known to be aligned for it.

use super::super::Selector;
use super::{loads, scalar_load};
use crate::amdgpu::machine::{File, Flags};
use crate::machine::neighbours;
use scopegen_core::ssa::{Access, Node, Space, Value, Width};

impl Selector<'_, '_> {
    /// Selects the load `value` with those that soon follow it, and says whether it has any.
    #[inline]
    pub(in super::super) fn load_with_neighbours(&mut self, value: Value, node: &Node) -> bool {
        let access = Access::from_bits(node.immediates[0]);
        let is_scalar = access.read_only && self.uniformity.is_uniform(value);
        (is_scalar || access.space == Space::Shared)
            && self.load_run(value, node, access.space == Space::Shared)
    }

    fn load_run(&mut self, value: Value, node: &Node, is_shared: bool) -> bool {
        let Some(run) =
            neighbours::run(self.function, value, |it| self.values.awaits_selection(it))
        else {
            return false;
        };
        let (mut address, registers) = (self.address_of(value, node), run.len() as u8);
        address.move_by(self.function[run[0]].immediates[1].wrapping_sub(node.immediates[1]));
        let (file, mut inst) = if is_shared {
            let op = loads(Width::Full, registers)[Space::Shared as usize];
            (File::Vector, self.vector_access(op, Space::Shared, &address))
        } else {
            (
                File::Scalar,
                self.scalar_access(scalar_load(registers), &address).with_flags(Flags::INVARIANT),
            )
        };
        inst.defs[0] = self.fresh(file, registers);
        self.push(inst);
        (0..).zip(run).for_each(|(at, word)| self.values.settle(word, inst.defs[0].part(at, 1)));
        true
    }
}
