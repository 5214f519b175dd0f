//! Finds what is the same in every active lane of a warp, and where its lanes part ways.
//!
//! A value is used only inside its own region, so divergent control flow reaches values through phis
//! alone. A phi is uniform if only uniform values go in, and no lane that will read it misses a
//! write. Lanes miss one while they wait at a join. Those that have left a loop wait too, but that
//! matters only to a phi that is read after the loop.
//!
//! The analysis starts from "uniform" and sweeps until nothing that it relied on changes.

use super::{Access, Function, Node, Opcode, ShuffleMode, Space, Special, Uniform, Value};
use crate::Error;
use crate::arena::Arena;
use bytemuck::{Pod, Zeroable};

/// After this many sweeps every phi and loop counts as divergent, which keeps the time linear.
const SWEEPS: u32 = 6;

/// How the lanes of a warp get through an `If`, a `Block` or a `Loop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flow(u16);

bitflags::bitflags! {
    impl Flow: u16 {
        /// They may take different arms.
        const FORKS = 1;
        /// Some may break to its end and wait there.
        const BREAKS = 1 << 1;
        /// Some may wait for the next trip.
        const CONTINUES = 1 << 2;
        /// Some may jump past its end, or return, and leave others behind.
        const ESCAPES = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Facts {
    is_divergent: u8,
    /// A phi has been read; a construct is open.
    is_in_use: u8,
    flow: Flow,
    /// In a construct: the innermost one at whose joins lanes may be waiting by now.
    /// In a phi: the loop that writes it while lanes that have left wait.
    waiting: Value,
    /// In a construct: the same, not counting the ends of loops.
    split: Value,
}

/// Which values, jumps and constructs of a function are uniform.
#[derive(Debug)]
pub struct Uniformity<'w> {
    facts: &'w mut [Facts],
    /// Whether the present sweep has found something that its earlier steps denied.
    is_stale: bool,
    /// How many constructs are open, and the most that ever are.
    depth: usize,
    deepest: usize,
}

impl<'w> Uniformity<'w> {
    /// The workspace that it takes for each node.
    pub const BYTES_PER_NODE: usize = size_of::<Facts>();

    /// Analyses the live nodes. Warps are consecutive threads of the block, x first.
    pub fn of(
        function: &Function<'_>,
        block_size: [u32; 3],
        warp_size: u32,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let facts: &mut [Facts] = arena.take(function.nodes.len())?;
        facts.fill(Facts::zeroed());
        let mut this = Self { facts, is_stale: true, depth: 0, deepest: 0 };
        let [x, y, _] = block_size;
        let bit = |special: Special, varies: bool| u32::from(varies) << special.value();
        let varying = bit(Special::ThreadX, true)
            | bit(Special::Lane, true)
            | bit(Special::ThreadY, !x.is_multiple_of(warp_size))
            | bit(Special::ThreadZ, !x.wrapping_mul(y).is_multiple_of(warp_size));
        for sweep in 1..=SWEEPS {
            if sweep == SWEEPS {
                this.assume_the_worst(function);
            }
            this.sweep(function, varying);
            if !this.is_stale {
                break;
            }
        }
        Ok(this)
    }

    /// Of a value or phi: whether all active lanes agree on it. Of a jump: whether it leaves no
    /// lane waiting on its way.
    #[inline]
    pub fn is_uniform(&self, value: Value) -> bool {
        self.facts[value.0 as usize].is_divergent == 0
    }

    #[inline]
    fn are_uniform(&self, [a, b, c]: [Value; 3]) -> bool {
        self.is_uniform(a) & self.is_uniform(b) & self.is_uniform(c)
    }

    /// The most constructs that are open at once.
    pub const fn deepest_nesting(&self) -> usize {
        self.deepest
    }

    /// How lanes get through `construct`.
    #[inline]
    pub fn flow(&self, construct: Value) -> Flow {
        self.facts[construct.0 as usize].flow
    }

    #[inline]
    fn at(&mut self, value: Value) -> &mut Facts {
        &mut self.facts[value.0 as usize]
    }

    fn assume_the_worst(&mut self, function: &Function<'_>) {
        for (value, node) in function.iter() {
            match node.opcode() {
                Opcode::Phi => self.at(value).is_divergent = 1,
                Opcode::Loop => self.at(value).flow |= Flow::BREAKS,
                _ => {}
            }
        }
    }

    /// `varying` has a bit for each [`Special`].
    fn sweep(&mut self, function: &Function<'_>, varying: u32) {
        self.is_stale = false;
        for (value, node) in function.iter().filter(|(_, node)| node.is_live()) {
            let rule = by_opcode!(node, |opcode| -> Uniform { opcode.row().uniform });
            let is_uniform = if rule != Uniform::ByRule {
                (rule == Uniform::Always)
                    | (rule == Uniform::WithOperands) & self.are_uniform(node.arguments)
            } else if let Some(is_uniform) = self.by_rule(function, value, node, varying) {
                is_uniform
            } else {
                continue;
            };
            self.at(value).is_divergent = (!is_uniform).into();
        }
    }

    /// `None` for a node whose facts are set by others.
    #[inline]
    fn by_rule(
        &mut self,
        function: &Function<'_>,
        value: Value,
        node: &Node,
        varying: u32,
    ) -> Option<bool> {
        use Opcode::*;
        let [a, b, _] = node.arguments;
        Some(match node.opcode() {
            Phi | Else => return None,
            Block | If | Loop => self.open(value, node, construct_around(function, node)),
            End => {
                self.at(a).is_in_use = 0;
                self.depth -= 1;
                return None;
            }
            Break | Continue | Return => self.jump(function, node),
            Write => self.write(function, node),
            Read => self.read(a),
            Special => varying.wrapping_shr(node.immediates[0]) & 1 == 0,
            Shuffle => {
                let picks_one_lane = node.immediates[0] == ShuffleMode::Index.value().into();
                self.is_uniform(a) || picks_one_lane && self.is_uniform(b)
            }
            Load => {
                Access::from_bits(node.immediates[0]).space != Space::Private
                    && self.are_uniform(node.arguments)
            }
            _ => false,
        })
    }

    fn open(&mut self, construct: Value, node: &Node, parent: Value) -> bool {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let (forks, around) = (!self.is_uniform(node.arguments[0]), *self.at(parent));
        let facts = self.at(construct);
        facts.flow.set(Flow::FORKS, forks);
        let has_leavers = node.opcode() == Opcode::Loop && facts.flow.contains(Flow::BREAKS);
        facts.is_in_use = 1;
        facts.split = if forks { construct } else { around.split };
        facts.waiting = if forks || has_leavers { construct } else { around.waiting };
        !forks
    }

    /// A return's target is the entry.
    fn jump(&mut self, function: &Function<'_>, node: &Node) -> bool {
        let (target, mut construct) = (node.arguments[0], construct_around(function, node));
        let here = *self.at(construct);
        if here.waiting <= target && (here.split != target || target == Value::NONE) {
            return true;
        }
        let is_loop = function[target].opcode() == Opcode::Loop;
        let continues = node.opcode() == Opcode::Continue;
        self.is_stale |= is_loop && !self.flow(target).contains(Flow::BREAKS);
        // With lanes waiting for the next trip, no way out of the loop is taken by all.
        self.at(target).flow |=
            if continues { Flow::CONTINUES | Flow::BREAKS } else { Flow::BREAKS };
        loop {
            let facts = self.at(construct);
            facts.waiting = facts.waiting.max(target);
            if continues || !is_loop {
                facts.split = facts.split.max(target);
            }
            if construct <= target {
                return false;
            }
            facts.flow |= Flow::ESCAPES;
            construct = construct_around(function, &function[construct]);
        }
    }

    fn write(&mut self, function: &Function<'_>, node: &Node) -> bool {
        let [phi, value, _] = node.arguments;
        let here = *self.at(construct_around(function, node));
        let mut is_uniform = self.is_uniform(value) && here.split < phi;
        if here.waiting > phi {
            let earlier = core::mem::replace(&mut self.at(phi).waiting, here.waiting);
            is_uniform &= earlier == Value::NONE || earlier == here.waiting;
            // Otherwise lanes could come back to the loop without a fresh start for the phi.
            is_uniform &= function[here.waiting].region == function[phi].region;
        }
        if !is_uniform {
            self.spoil(phi);
        }
        is_uniform
    }

    fn read(&mut self, phi: Value) -> bool {
        let repeat = self.at(phi).waiting;
        if repeat != Value::NONE && self.at(repeat).is_in_use == 0 {
            self.spoil(phi);
        }
        self.at(phi).is_in_use = 1;
        self.is_uniform(phi)
    }

    fn spoil(&mut self, phi: Value) {
        let facts = self.at(phi);
        let was_uniform = core::mem::replace(&mut facts.is_divergent, 1) == 0;
        self.is_stale |= facts.is_in_use != 0 && was_uniform;
    }
}

/// The `If`, `Block` or `Loop` that holds `node`, or the entry.
#[inline]
fn construct_around(function: &Function<'_>, node: &Node) -> Value {
    let region = &function[node.region];
    if region.opcode() == Opcode::Else { region.arguments[0] } else { node.region }
}
