//! Copies a function node by node into the workspace after it, which is how every stage works.
//!
//! The copier remembers what each phi holds. So where a stage takes away the control flow around a
//! phi, its reads become the values that were written, and it dies.

use super::budget::Budget;
use crate::ssa::{self, Class, Emitter, Function, Kind, Node, Opcode, Value, op};
use crate::{Buffer, Error};
use bytemuck::{Pod, Zeroable};
use core::cell::Cell;

pub(super) const NONE: Value = Value::NONE;

/// The workspace after a function. Tables come off its end, and the copy goes at its start.
pub(super) struct Room<'a> {
    bytes: &'a mut [u8],
    most_nodes: usize,
    /// Whether the copy has had room for that many.
    is_ample: &'a Cell<bool>,
}

impl<'a> Room<'a> {
    /// A table of `count` rows, which hold anything.
    pub(super) fn take<T: Pod>(&mut self, count: usize) -> Result<&'a mut [T], Error> {
        let kept = self.bytes.len().checked_sub(count.saturating_mul(size_of::<T>()));
        let (rest, taken) =
            core::mem::take(&mut self.bytes).split_at_mut(kept.ok_or(Buffer::Workspace)?);
        self.bytes = rest;
        Ok(bytemuck::try_cast_slice_mut(taken).unwrap_or_default())
    }

    /// Gives the rest to a copier of `old`, and to a table with a row of `T` for each node that it makes.
    pub(super) fn into_copier<T: Pod>(
        mut self,
        old: &'a Function<'a>,
        expected_nodes: usize,
    ) -> Result<(Copier<'a>, &'a mut [T]), Error> {
        let copies: &mut [Copied] = self.take(old.nodes.len())?;
        let buckets = self.take(Emitter::bucket_count(expected_nodes))?;
        let capacity =
            self.most_nodes.min(self.bytes.len() / (Copier::BYTES_PER_NEW_NODE + size_of::<T>()));
        self.is_ample.set(capacity == self.most_nodes);
        let rows = if size_of::<T>() == 0 { &mut [] } else { self.take(capacity)? };
        let held = self.take(capacity)?;
        let nodes = bytemuck::cast_slice_mut(&mut self.bytes[..capacity * size_of::<Node>()]);
        let mut e = Emitter::in_tables(nodes, buckets)?;
        // A leaf may stand anywhere, even in what a stage leaves out.
        for (copy, node) in copies.iter_mut().zip(&*old.nodes) {
            let is_wanted = node.is_live() & (node.class() == Class::Leaf);
            *copy = Copied::plain(if is_wanted {
                e.leaf(node.opcode(), node.ty(), node.immediates)
            } else {
                NONE
            });
        }
        Ok((Copier { old, e, copies, held, innermost_loop: NONE, last_jump: NONE }, rows))
    }
}

/// Runs `stage`, and makes the copy that it has made, if any, the function. Says whether it has.
pub(super) fn rewrite(
    function: &mut Function<'_>,
    Budget { most_nodes, .. }: Budget,
    stage: impl for<'a> FnOnce(&'a Function<'a>, Room<'a>) -> Result<Option<Copier<'a>>, Error>,
) -> Result<bool, Error> {
    let spare = core::mem::take(&mut function.spare);
    let old = Function { nodes: &mut *function.nodes, spare: &mut [], ..*function };
    let is_ample = Cell::new(false);
    let copier = stage(&old, Room { bytes: &mut *spare, most_nodes, is_ample: &is_ample });
    let length = match copier.and_then(|it| it.map(|copier| copier.e.finish()).transpose()) {
        Ok(Some((nodes, _))) => nodes.len(),
        Err(error) if !is_ample.get() => return Err(error),
        _ => 0,
    };
    let bytes = length * size_of::<Node>();
    if length > function.nodes.len() {
        let copy;
        (copy, function.spare) = spare.split_at_mut(bytes);
        function.nodes = bytemuck::cast_slice_mut(copy);
    } else {
        // The copy takes the old function's place, and leaves its own to the next stage.
        if length > 0 {
            function.nodes = &mut core::mem::take(&mut function.nodes)[..length];
            function.nodes.copy_from_slice(bytemuck::cast_slice(&spare[..bytes]));
        }
        function.spare = spare;
    }
    if length > 0 {
        ssa::remove_dead_code(function);
    }
    Ok(length > 0)
}

/// What a phi of the copy was last seen to hold.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Held {
    value: Value,
    /// The write or read that showed it.
    witness: Value,
}

/// A value of the copy, and whether it differs from its original in a way that may fold its users.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Copied(u32);

impl Copied {
    const IS_CHANGED: u32 = 1 << 31;

    const fn plain(value: Value) -> Self {
        Self(value.index())
    }

    const fn value(self) -> Value {
        Value(self.0 & !Self::IS_CHANGED)
    }
}

pub(super) struct Copier<'a> {
    pub(super) old: &'a Function<'a>,
    pub(super) e: Emitter<'a>,
    /// What each old node has become.
    copies: &'a mut [Copied],
    held: &'a mut [Held],
    /// In the copy. Its row of `held` has the loop around it.
    innermost_loop: Value,
    last_jump: Value,
}

impl Copier<'_> {
    const BYTES_PER_NEW_NODE: usize = size_of::<Node>() + size_of::<Held>();

    /// What `old` has become.
    #[inline]
    pub(super) fn get(&self, old: Value) -> Value {
        self.copies[old.index() as usize].value()
    }

    #[inline]
    pub(super) fn set(&mut self, old: Value, copy: Value) {
        self.copies[old.index() as usize] = Copied(copy.index() | Copied::IS_CHANGED);
    }

    #[inline]
    fn set_alike(&mut self, old: Value, copy: Value) {
        self.copies[old.index() as usize] = Copied::plain(copy);
    }

    /// What is made from now on comes from the same operation as `node`.
    #[inline]
    pub(super) const fn follow(&mut self, node: &Node) {
        self.e.origin = node.origin;
    }

    #[inline]
    pub(super) fn arguments(&self, node: &Node) -> [Value; 3] {
        let [a, b, c] = node.arguments;
        [self.get(a), self.get(b), self.get(c)]
    }

    /// Like [`copy`](Self::copy), for a node that stays where it is. It was folded and numbered when it
    /// was made, so that is done again only if an argument has changed.
    #[inline(always)]
    pub(super) fn keep(&mut self, old: Value, node: &Node) {
        let [a, b, c] = node.arguments.map(|it| self.copies[it.index() as usize].0);
        let stands_alone = by_opcode!(node, |opcode| -> bool {
            opcode.class().is_pure() && !opcode.is_leaf()
                || matches!(opcode, Opcode::List | Opcode::Store)
        });
        if stands_alone & ((a | b | c) & Copied::IS_CHANGED == 0) {
            let copy = self.e.push_as_it_is(node, [a, b, c].map(Value));
            self.set_alike(old, copy);
        } else if node.class() != Class::Leaf {
            self.copy(old);
        }
    }

    /// Copies the pure `node` with no attempt to fold it, and says so, unless an argument has changed.
    #[inline(always)]
    pub(super) fn number_if_unchanged(&mut self, old: Value, node: &Node) -> bool {
        let [a, b, c] = node.arguments.map(|it| self.copies[it.index() as usize].0);
        let is_unchanged = (a | b | c) & Copied::IS_CHANGED == 0;
        if is_unchanged {
            let fresh = self.e.next_value();
            let copy = self.e.number_as_it_is(node, [a, b, c].map(Value));
            self.note(old, copy, copy != fresh);
        }
        is_unchanged
    }

    /// Copies a live node. The parts of one go with it.
    pub(super) fn copy(&mut self, old: Value) {
        let node = &self.old[old];
        self.follow(node);
        match node.kind() {
            Kind::Leaf(_) | Kind::Tuple(op::Tuple::Part) => {}
            Kind::Integer(_)
            | Kind::Division(_)
            | Kind::Float(_)
            | Kind::Pair(_)
            | Kind::Comparison(_)
            | Kind::Choice(_)
            | Kind::Conversion(_)
            | Kind::InvariantRead(_) => {
                let copy = self.compute(node, self.arguments(node));
                self.note(old, copy, self.e.node(copy).opcode_number() != node.opcode_number());
            }
            Kind::Phi(op) => self.copy_phi_node(old, node, op),
            Kind::Region(op) => self.copy_region_node(old, node, op),
            Kind::Jump(_) => self.jump(node.opcode(), self.get(node.arguments[0])),
            Kind::Tuple(op::Tuple::List)
            | Kind::Read(_)
            | Kind::Collective(_)
            | Kind::Write(_)
            | Kind::Ordering(_)
            | Kind::Schedule(_) => self.push_like(old, self.arguments(node), node.immediates),
        }
    }

    #[inline]
    pub(super) fn note(&mut self, old: Value, copy: Value, is_changed: bool) {
        self.copies[old.index() as usize] =
            Copied(copy.index() | (u32::from(is_changed) * Copied::IS_CHANGED));
    }

    /// What the pure `node` gives for other arguments.
    #[inline]
    pub(super) fn compute(&mut self, node: &Node, [a, b, c]: [Value; 3]) -> Value {
        let (opcode, ty) = (node.opcode(), node.ty());
        match opcode {
            Opcode::Select => self.e.select(a, b, c),
            Opcode::Half => self.e.half(ty, a, node.immediates[0]),
            Opcode::PackHalves => self.e.pack_halves(a, b),
            _ if matches!(node.class(), Class::Pair | Class::InvariantRead) => {
                self.e.number(opcode, ty, [a, b, c], node.immediates)
            }
            _ if b == NONE => self.e.convert(opcode, ty, a),
            _ if c == NONE || node.class() == Class::Division => self.e.binary(opcode, a, b),
            _ => self.e.ternary(opcode, a, b, c),
        }
    }

    /// Copies a node that is not pure, and its parts, with other arguments and immediates.
    pub(super) fn push_like(&mut self, old: Value, arguments: [Value; 3], immediates: [u32; 2]) {
        let (function, node) = (self.old, &self.old[old]);
        let whole = self.e.push(node.opcode(), node.ty(), arguments, immediates);
        self.set_alike(old, whole);
        for part in function.parts(old) {
            let copy = self.e.push(Opcode::Part, function[part].ty(), [whole, NONE, NONE], [0; 2]);
            self.set_alike(part, copy);
        }
    }

    #[inline]
    pub(super) fn copy_phi_node(&mut self, old: Value, node: &Node, op: op::Phi) {
        let [phi, value, _] = node.arguments;
        match op {
            op::Phi::Phi => {
                let copy = self.phi(node.ty());
                self.set(old, copy);
            }
            op::Phi::Read => {
                let fresh = self.e.next_value();
                let copy = self.read(self.get(phi));
                self.note(old, copy, copy != fresh);
            }
            op::Phi::Write => self.write(self.get(phi), self.get(value)),
        }
    }

    #[inline]
    fn copy_region_node(&mut self, old: Value, node: &Node, op: op::Region) {
        use op::Region::*;
        let argument = self.get(node.arguments[0]);
        match op {
            Block | If | Loop => {
                let copy = self.open(node.opcode(), argument);
                self.set(old, copy);
            }
            Else => self.e.open_else(argument),
            End => self.close(argument),
            Entry => {}
        }
    }

    pub(super) fn open(&mut self, opcode: Opcode, condition: Value) -> Value {
        let opener = self.e.open(opcode, condition);
        if opcode == Opcode::Loop {
            self.held[opener.index() as usize].witness =
                core::mem::replace(&mut self.innermost_loop, opener);
        }
        opener
    }

    pub(super) fn close(&mut self, opener: Value) {
        self.e.close(opener);
        if opener == self.innermost_loop {
            self.innermost_loop = self.held[opener.index() as usize].witness;
        }
    }

    pub(super) fn jump(&mut self, opcode: Opcode, target: Value) {
        self.last_jump = self.e.next_value();
        self.e.jump(opcode, target);
    }

    /// Whether every thread that has run the `earlier` node of the copy gets as far as the next one.
    pub(super) fn always_follows(&self, earlier: Value) -> bool {
        self.e.node(earlier).region == self.e.region && earlier > self.last_jump
    }

    pub(super) fn phi(&mut self, ty: ssa::Type) -> Value {
        let phi = self.e.phi(ty);
        self.held[phi.index() as usize] = Held::zeroed();
        phi
    }

    pub(super) fn phi_with(&mut self, value: Value) -> Value {
        let phi = self.phi(self.e.ty(value));
        self.write(phi, value);
        phi
    }

    /// What `phi` holds, if every way here has gone by its last write or read, and by no other since.
    fn known(&self, phi: Value) -> Option<Value> {
        let Held { value, witness } = self.held[phi.index() as usize];
        (witness > self.innermost_loop && self.e.is_available(witness)).then_some(value)
    }

    pub(super) fn read(&mut self, phi: Value) -> Value {
        self.known(phi).unwrap_or_else(|| {
            let value = self.e.read(phi);
            self.held[phi.index() as usize] = Held { value, witness: value };
            value
        })
    }

    pub(super) fn write(&mut self, phi: Value, value: Value) {
        if self.known(phi) == Some(value) {
            return;
        }
        let witness = self.held[phi.index() as usize].witness;
        let last = *self.e.node(witness);
        // A write that nothing has seen leaves the chain, and so dies.
        if last.opcode() == Opcode::Write && self.always_follows(witness) {
            self.e.node_mut(phi).arguments[0] = last.arguments[2];
        }
        self.e.write(phi, value);
        self.held[phi.index() as usize] = Held { value, witness: self.e.node(phi).arguments[0] };
    }
}

/// The live nodes from `first` up to `end`.
pub(super) fn live_between<'a>(
    function: &'a Function<'_>,
    first: Value,
    end: Value,
) -> impl Iterator<Item = (Value, &'a Node)> + Clone {
    let nodes = &function.nodes[first.index() as usize..end.index() as usize];
    (first.index()..).map(Value).zip(nodes).filter(|(_, node)| node.is_live())
}

/// The live nodes of the function, but for its entry.
pub(super) fn live<'a>(
    function: &'a Function<'_>,
) -> impl Iterator<Item = (Value, &'a Node)> + Clone {
    live_between(function, Value(1), Value(function.nodes.len() as u32))
}
