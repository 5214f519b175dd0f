//! Loads neighbouring words of sizes and scalars with one scalar instruction.

use super::super::{Selector, width_of};
use super::scalar_load;
use crate::amdgpu::machine::{File, Flags};
use scopegen_core::ssa::{Access, Node, Opcode, Value, Width};

/// How many nodes on a neighbour is looked for.
const LOOKAHEAD: usize = 24;
const WORD: u32 = 4;
/// The longest run, and so the farthest neighbour on either side.
const MOST: usize = 4;

impl Selector<'_, '_> {
    /// Selects the invariant load `value` with those that soon follow it, and says whether it has any.
    pub(in super::super) fn load_with_neighbours(&mut self, value: Value, node: &Node) -> bool {
        let is_word = |node: &Node| {
            let access = Access::from_bits(node.immediates[0]);
            width_of(node.ty()) == 1 && access.width == Width::Full && access.is_always_valid
        };
        if !is_word(node) || !self.uniformity.is_uniform(value) {
            return false;
        }
        // By their distance, with this one in the middle.
        let mut words = [Value::NONE; 2 * MOST - 1];
        let own = MOST - 1;
        let nodes = &self.function.nodes[value.index() as usize..];
        for (distance, other) in (0..).zip(nodes).take(LOOKAHEAD) {
            let later = value.offset(distance);
            if other.opcode() == Opcode::LoadInvariant
                && (other.arguments, other.region) == (node.arguments, node.region)
                && is_word(other)
                && self.values.awaits_selection(later)
            {
                let bytes = other.immediates[1]
                    .wrapping_sub(node.immediates[1])
                    .wrapping_add(own as u32 * WORD);
                if let Some(word) = words
                    .get_mut((bytes / WORD) as usize)
                    .filter(|it| bytes.is_multiple_of(WORD) && **it == Value::NONE)
                {
                    *word = later;
                }
            }
        }
        let runs = [MOST, 2]
            .into_iter()
            .flat_map(|length| (own + 1 - length..=own).map(move |first| first..first + length));
        let Some(run) = runs.map(|run| &words[run]).find(|run| !run.contains(&Value::NONE)) else {
            return false;
        };
        let mut address = self.address_of(value, node);
        address.move_by(self.function[run[0]].immediates[1].wrapping_sub(node.immediates[1]));
        let mut inst = self.scalar_access(scalar_load(run.len() as u8), &address);
        inst.defs[0] = self.fresh(File::Scalar, run.len() as u8);
        self.push(inst.with_flags(Flags::INVARIANT));
        (0..).zip(run).for_each(|(at, word)| self.values.settle(*word, inst.defs[0].part(at, 1)));
        true
    }
}
