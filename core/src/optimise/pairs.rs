//! Does two float operations as one, on the halves of a register or of a pair of them.
//!
//! Two values are *twins* if they are the halves of something that was loaded, or the same operation
//! on twins. One walk finds them. The later twin moves up to the earlier, and sums and products become
//! one operation on a *pair*. Putting a pair together or taking it apart may cost moves, so each chain
//! of such operations is weighed, and is left as it was unless it gains.

use super::budget::Budget;
use super::copier::{Copier, NONE, live, rewrite};
use crate::Error;
use crate::ssa::{Class, Function, Node, Opcode, Type, Value};
use bytemuck::{Pod, Zeroable};

/// How many of a value's latest users are looked at for a twin.
const MOST_CANDIDATES: usize = 4;
/// Gains are in halves of an instruction, since two pairs often share what a scalar operand costs.
const INSTRUCTION: i32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    twin: Value,
    /// The latest pure user, and for each argument the user of it before this one.
    last_user: Value,
    earlier_users: [Value; 3],
    /// Of an earlier twin that can be paired: the first of its chain, which has the chain's `gain`.
    chain: Value,
    gain: i32,
    /// Whether it is computed from the half of anything.
    is_related: u32,
}

const fn paired(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        Opcode::FAdd => Some(Opcode::PairAdd),
        Opcode::FSub => Some(Opcode::PairSub),
        Opcode::FMul => Some(Opcode::PairMul),
        Opcode::Fma => Some(Opcode::PairFma),
        _ => None,
    }
}

/// Whether the node may be the later of two twins that no operation has made.
fn is_seed(node: &Node, pairs_singles: bool) -> bool {
    pairs_singles && node.is(Opcode::Part) && node.ty() == Type::F32
        || node.is(Opcode::Half) && node.ty() == Type::F16 && node.immediates[0] == 1
}

struct Twins<'a> {
    old: &'a Function<'a>,
    rows: &'a mut [Row],
    pairs_singles: bool,
}

/// f16 is always paired, and f32 with `pairs_singles`.
pub(super) fn run(
    function: &mut Function<'_>,
    budget: Budget,
    pairs_singles: bool,
) -> Result<(), Error> {
    let can_be_paired =
        |node: &Node| by_opcode!(node, |opcode| -> bool { paired(opcode).is_some() });
    let Some(last) = function.nodes.iter().rposition(can_be_paired) else { return Ok(()) };
    if !function.nodes[..last].iter().any(|it| is_seed(it, pairs_singles)) {
        return Ok(());
    }
    rewrite(function, budget, |old, mut room| {
        let mut twins = Twins { old, rows: room.take(old.nodes.len())?, pairs_singles };
        twins.rows.fill(Row::zeroed());
        live(old).for_each(|(value, node)| twins.visit(value, node));
        if twins.rows.iter().all(|row| row.gain <= 0) {
            return Ok(None);
        }
        let (mut c, _) = room.into_copier::<()>(old, old.nodes.len())?;
        for (value, node) in live(old) {
            match twins.row(value).twin {
                twin if twin == NONE || node.opcode() == Opcode::Part => c.keep(value, node),
                twin if twin > value => twins.copy_both(&mut c, [value, twin]),
                _ => {}
            }
            c.e.check()?;
        }
        Ok(Some(c))
    })
    .map(drop)
}

impl Twins<'_> {
    #[inline]
    fn row(&self, value: Value) -> &Row {
        &self.rows[value.index() as usize]
    }

    #[inline]
    fn row_mut(&mut self, value: Value) -> &mut Row {
        &mut self.rows[value.index() as usize]
    }

    fn join(&mut self, early: Value, late: Value) {
        (self.row_mut(early).twin, self.row_mut(late).twin) = (late, early);
    }

    #[inline]
    fn visit(&mut self, value: Value, node: &Node) {
        let [a, b, _] = node.arguments;
        match node.class() {
            Class::Tuple
                if is_seed(node, self.pairs_singles)
                    && (value.index() - a.index()).is_multiple_of(2) =>
            {
                let early = Value(value.index() - 1);
                self.join(early, value);
                [early, value].into_iter().for_each(|it| self.row_mut(it).is_related = 1);
            }
            // The halves of a pair are in registers that a phi cannot have.
            Class::Phi if node.opcode() == Opcode::Write => self.charge(b, INSTRUCTION),
            Class::Integer
            | Class::Float
            | Class::Comparison
            | Class::Choice
            | Class::Conversion => {
                // Most nodes work out addresses, and come from nothing that has a twin.
                let is_related = |it: &Value| self.row(*it).is_related != 0;
                if node.opcode() != Opcode::Half && !node.arguments.iter().any(is_related) {
                    return;
                }
                self.row_mut(value).is_related = 1;
                match self.find_twin(node) {
                    Some(early) => {
                        self.join(early, value);
                        self.weigh(early, value);
                    }
                    None => self.note_user(value, node),
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn note_user(&mut self, value: Value, node: &Node) {
        let earlier_users = node.arguments.map(|it| self.row(it).last_user);
        self.row_mut(value).earlier_users = earlier_users;
        node.arguments.into_iter().for_each(|it| self.row_mut(it).last_user = value);
    }

    fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        let earlier = move |user: &Value| {
            let position = self.old[*user].arguments.iter().position(|it| *it == value)?;
            Some(self.row(*user).earlier_users[position])
        };
        core::iter::successors(Some(self.row(value).last_user), earlier)
            .take_while(|it| *it != NONE)
            .take(MOST_CANDIDATES)
    }

    #[inline]
    fn find_twin(&self, late: &Node) -> Option<Value> {
        let kind = |node: &Node| (node.opcode(), node.ty(), node.region);
        let is_alike =
            |early: &Value| kind(&self.old[*early]) == kind(late) && self.row(*early).twin == NONE;
        if is_seed(late, self.pairs_singles) {
            return self.users(late.arguments[0]).find(is_alike);
        }
        let mut best = None;
        for argument in late.arguments {
            let twin = self.row(argument).twin;
            if twin == NONE || twin > argument {
                continue;
            }
            for early in self.users(twin).filter(is_alike) {
                match self
                    .align(early, late)
                    .filter(|_| self.old[early].immediates == late.immediates)
                {
                    Some((0, _)) => return Some(early),
                    Some((1, _)) if paired(late.opcode()).is_some() => best = best.or(Some(early)),
                    _ => {}
                }
            }
        }
        best
    }

    /// The arguments of `late`, in the order that goes best with those of `early`, and how many are then
    /// neither the same nor twins. There is none if `late` could not move up.
    fn align(&self, early: Value, late: &Node) -> Option<(usize, [Value; 3])> {
        let [a, b, c] = late.arguments;
        let strangers = |arguments: [Value; 3]| {
            let mut count = 0;
            for (low, high) in self.old[early].arguments.into_iter().zip(arguments) {
                if low != high && !(self.row(low).twin == high && low < high) {
                    count += (high < early || self.old[high].opcode().is_leaf()).then_some(1)?;
                }
            }
            Some((count, arguments))
        };
        let commutes = late.opcode().row().commutes || late.opcode() == Opcode::Fma;
        let swapped = commutes.then(|| strangers([b, a, c])).flatten();
        strangers([a, b, c]).into_iter().chain(swapped).min_by_key(|(count, _)| *count)
    }

    fn operands(&self, early: Value, late: Value) -> impl Iterator<Item = (Value, Value)> + use<> {
        let aligned =
            self.align(early, &self.old[late]).map_or([NONE; 3], |(_, arguments)| arguments);
        self.old[early].arguments.into_iter().zip(aligned)
    }

    fn weigh(&mut self, early: Value, late: Value) {
        let node = &self.old[early];
        let has_pairs = node.ty() == Type::F16 || node.ty() == Type::F32 && self.pairs_singles;
        if paired(node.opcode()).is_none() || !has_pairs {
            return;
        }
        let (mut chain, mut gain, is_short) = (early, INSTRUCTION, node.ty() == Type::F16);
        for (low, high) in self.operands(early, late).filter(|(low, _)| *low != NONE) {
            let (source, is_twin) = (&self.old[low], self.row(low).twin == high);
            let is_half = matches!(source.opcode(), Opcode::Part | Opcode::Half)
                || self.chain_of(low) != NONE;
            gain -= match () {
                // Alone, the high half would have to be shifted down.
                () if is_half && is_short && (is_twin || low == high) => -INSTRUCTION,
                () if is_half && (is_twin || low == high) => 0,
                () if low == high => INSTRUCTION / 2,
                () if is_short => INSTRUCTION,
                // These are computed straight into their places, unless they take no instruction.
                () if is_twin && !matches!(source.opcode(), Opcode::FNeg | Opcode::FAbs) => 0,
                () => 2 * INSTRUCTION,
            };
            if is_twin && self.chain_of(low) != NONE {
                chain = chain.min(self.chain_of(low));
            }
        }
        self.row_mut(early).chain = chain;
        self.row_mut(chain).gain += gain;
    }

    fn chain_of(&self, value: Value) -> Value {
        self.row(value.min(self.row(value).twin)).chain
    }

    fn charge(&mut self, value: Value, cost: i32) {
        let chain = self.chain_of(value);
        self.row_mut(chain).gain -= cost;
    }

    fn copy_both(&self, c: &mut Copier<'_>, [early, late]: [Value; 2]) {
        let node = &self.old[early];
        let Some(opcode) =
            paired(node.opcode()).filter(|_| self.row(self.row(early).chain).gain > 0)
        else {
            return [early, late].into_iter().for_each(|it| c.copy(it));
        };
        c.follow(node);
        let mut arguments = [NONE; 3];
        for (argument, (low, high)) in arguments.iter_mut().zip(self.operands(early, late)) {
            let (low, high) = (c.get(low), c.get(high));
            *argument = if low == high { low } else { c.e.pack_halves(low, high) };
        }
        let pair = c.e.number(opcode, node.ty().pair(), arguments, [0; 2]);
        for (half, twin) in (0..).zip([early, late]) {
            let copy = c.e.half(node.ty(), pair, half);
            c.set(twin, copy);
        }
    }
}
