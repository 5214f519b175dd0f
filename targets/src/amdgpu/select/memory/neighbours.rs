//! Loads neighbouring words with one instruction: sizes, scalars and other words that the scalar unit
//! reads, and words of shared memory that are known to be aligned for it.

use super::super::Selector;
use super::{loads, scalar_load};
use crate::amdgpu::machine::{File, Flags};
use scopegen_core::ssa::{Access, Class, Function, Node, Opcode, Space, Value, Width};

/// How many nodes on a neighbour is looked for.
const LOOKAHEAD: usize = 32;
const WORD: u32 = 4;
/// The longest run, and so the farthest neighbour on either side.
const MOST: usize = 4;
/// How many operations back an address's alignment is worked out from.
const DEEPEST: u32 = 4;

impl Selector<'_, '_> {
    /// Selects the load `value` with those that soon follow it, and says whether it has any.
    #[inline]
    pub(in super::super) fn load_with_neighbours(&mut self, value: Value, node: &Node) -> bool {
        let access = Access::from_bits(node.immediates[0]);
        let is_word = node.ty().bits() == 32 && access.width == Width::Full;
        let is_scalar = access.read_only && self.uniformity.is_uniform(value);
        is_word
            && node.arguments[1] == Value::NONE
            && (is_scalar || access.space == Space::Shared)
            && self.load_run(value, node, access)
    }

    fn load_run(&mut self, value: Value, node: &Node, access: Access) -> bool {
        let is_shared = access.space == Space::Shared;
        let alignment = if is_shared {
            alignment(self.function, node.arguments[0], DEEPEST)
        } else {
            u32::BITS
        };
        if alignment <= WORD.ilog2() {
            return false;
        }
        let (words, own) = (self.neighbours(value, node, access), MOST - 1);
        let offset = |word: Value| self.function[word].immediates[1];
        let is_whole = |run: &&[Value]| {
            let bytes = WORD * run.len() as u32;
            !run.contains(&Value::NONE)
                && (!is_shared
                    || alignment >= bytes.ilog2() && offset(run[0]).is_multiple_of(bytes))
        };
        if words[own - 1] == Value::NONE && words[own + 1] == Value::NONE {
            return false;
        }
        let runs = [MOST, 2]
            .into_iter()
            .flat_map(|length| (own + 1 - length..=own).map(move |first| first..first + length));
        let Some(run) = runs.map(|run| &words[run]).find(is_whole) else { return false };

        let (mut address, registers) = (self.address_of(value, node), run.len() as u8);
        address.move_by(offset(run[0]).wrapping_sub(node.immediates[1]));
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
        (0..).zip(run).for_each(|(at, word)| self.values.settle(*word, inst.defs[0].part(at, 1)));
        true
    }

    /// The loads of the words around that of `value`, which is in the middle, that may be made with it.
    fn neighbours(&self, value: Value, node: &Node, access: Access) -> [Value; 2 * MOST - 1] {
        let mut words = [Value::NONE; 2 * MOST - 1];
        let nodes = &self.function.nodes[value.index() as usize..];
        for (distance, other) in (0..).zip(nodes).take(LOOKAHEAD) {
            let later = value.offset(distance);
            if other.arguments[0] == node.arguments[0]
                && is_alike(other, node)
                && self.values.awaits_selection(later)
            {
                let bytes = other.immediates[1]
                    .wrapping_sub(node.immediates[1])
                    .wrapping_add((MOST as u32 - 1) * WORD);
                if let Some(word) = words
                    .get_mut((bytes / WORD) as usize)
                    .filter(|it| bytes.is_multiple_of(WORD) && **it == Value::NONE)
                {
                    *word = later;
                }
            } else if !access.is_always_valid && other.is_live() && stands_in_the_way(other, access)
            {
                break;
            }
        }
        words
    }
}

fn is_alike(load: &Node, first: &Node) -> bool {
    let form = |it: &Node| (it.opcode(), it.ty().bits(), it.arguments, it.immediates[0], it.region);
    form(load) == form(first)
}

/// Whether a load after `node` may not happen, or may read something else than it would before.
fn stands_in_the_way(node: &Node, load: Access) -> bool {
    match node.class() {
        Class::Write => {
            !load.read_only && Access::from_bits(node.immediates[0]).space == load.space
        }
        class => class == Class::Region || class > Class::Write,
    }
}

/// How many low bits of the word `value` are known to be zero.
fn alignment(function: &Function<'_>, value: Value, depth: u32) -> u32 {
    let node = &function[value];
    let [a, b, c] = node.arguments;
    let of = |operand| depth.checked_sub(1).map_or(0, |depth| alignment(function, operand, depth));
    match node.opcode() {
        Opcode::Const | Opcode::SharedAddress => node.immediates[0].trailing_zeros(),
        Opcode::Add | Opcode::Sub => of(a).min(of(b)),
        Opcode::Mul => of(a) + of(b),
        Opcode::MulAdd => (of(a) + of(b)).min(of(c)),
        Opcode::Shl => of(a) + function[b].constant().map_or(0, |count| count as u32),
        // A counter, whose phi is written with a start and then only with itself and a step.
        Opcode::Read => {
            let last = &function[function[a].arguments[0]];
            let (sum, first) = (&function[last.arguments[1]], &function[last.arguments[2]]);
            let steps = sum.is(Opcode::Add) && sum.arguments[..2].contains(&value);
            if !(steps && first.is(Opcode::Write) && first.arguments[2] == Value::NONE) {
                return 0;
            }
            of(first.arguments[1]).min(of(sum.arguments[usize::from(sum.arguments[0] == value)]))
        }
        _ => 0,
    }
}
