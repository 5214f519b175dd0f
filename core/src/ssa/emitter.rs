//! Appends nodes, folding and numbering values as it goes, so no later pass has to.

use super::{Class, Node, Opcode, Type, Value, fold};
use crate::arena::Arena;
use crate::{Buffer, Error};

/// Leaves a node's position a bit to spare.
const MOST_NODES: usize = u32::MAX as usize / 2;

/// Builds a function. Once the workspace is full it gives [`Value::NONE`] for every new node, and
/// [`check`](Self::check) reports that.
pub(crate) struct Emitter<'w> {
    nodes: &'w mut [Node],
    len: u32,
    /// The newest node with each hash, for [numbering](super::numbering).
    pub(super) buckets: &'w mut [u32],
    pub(crate) region: Value,
    /// That of the nodes that it makes.
    pub(crate) origin: u32,
    overflowed: bool,
}

/// Defines a method per opcode, for operands that have the result's type or are compared.
macro_rules! shorthands {
    ($arity:ident $operands:tt: $($method:ident = $opcode:ident),* $(,)?) => {
        $(shorthands!(@one $arity $operands $method $opcode);)*
    };
    (@one $arity:ident ($($operand:ident),*) $method:ident $opcode:ident) => {
        #[inline]
        pub(crate) fn $method(&mut self, $($operand: Value),*) -> Value {
            self.$arity(Opcode::$opcode, $($operand),*)
        }
    };
}

impl<'w> Emitter<'w> {
    /// Takes the rest of the arena. `expected_nodes` only sizes the hash table.
    pub(crate) fn new(arena: &mut Arena<'w>, expected_nodes: usize) -> Result<Self, Error> {
        let buckets = arena.take(Self::bucket_count(expected_nodes))?;
        Self::in_tables(arena.take_rest()?, buckets)
    }

    pub(crate) fn in_tables(nodes: &'w mut [Node], buckets: &'w mut [u32]) -> Result<Self, Error> {
        buckets.fill(0);
        let usable = nodes.len().min(MOST_NODES);
        let nodes = &mut nodes[..usable];
        *nodes.first_mut().ok_or(Buffer::Workspace)? =
            Node::new(Opcode::Entry, Type::None, [Value::NONE; 3], [0; 2]);
        Ok(Self { nodes, len: 1, buckets, region: Value::NONE, origin: 0, overflowed: false })
    }

    /// The workspace that `nodes` nodes take.
    pub(crate) const fn workspace_size(expected_nodes: usize, nodes: usize) -> usize {
        let buckets = Self::bucket_count(expected_nodes) * size_of::<u32>();
        buckets.saturating_add(nodes.saturating_mul(size_of::<Node>()))
    }

    pub(crate) const fn bucket_count(expected_nodes: usize) -> usize {
        const MOST: usize = 1 << 26;
        if expected_nodes < MOST { expected_nodes / 2 + 1 } else { MOST }
    }

    /// Whether every node so far had room.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.overflowed { Err(Buffer::Workspace.into()) } else { Ok(()) }
    }

    /// The nodes, and the workspace after them.
    pub(crate) fn finish(self) -> Result<(&'w mut [Node], &'w mut [u8]), Error> {
        self.check()?;
        let (nodes, spare) = self.nodes.split_at_mut(self.len as usize);
        Ok((nodes, bytemuck::cast_slice_mut(spare)))
    }

    /// The value that the next node will have.
    #[inline]
    pub(crate) const fn next_value(&self) -> Value {
        Value(self.len)
    }

    #[inline]
    pub(crate) fn node(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }

    #[inline]
    pub(crate) fn node_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.0 as usize]
    }

    #[inline]
    pub(crate) fn ty(&self, value: Value) -> Type {
        self.node(value).ty()
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub(crate) fn bits(&self, value: Value) -> Option<u64> {
        self.node(value).constant()
    }

    /// Whether `value` may be used here: the region that defines it is still open.
    #[inline]
    pub(crate) fn is_available(&self, value: Value) -> bool {
        self.is_open(self.node(value).region)
    }

    #[inline]
    pub(crate) fn is_open(&self, region: Value) -> bool {
        self.node(region).closed == 0
    }

    /// Appends a node that no other can stand for.
    #[inline]
    pub(crate) fn push(
        &mut self,
        opcode: Opcode,
        ty: Type,
        arguments: [Value; 3],
        immediates: [u32; 2],
    ) -> Value {
        let mut node = Node::new(opcode, ty, arguments, immediates);
        (node.region, node.origin) = (self.region, self.origin);
        self.append(node)
    }

    /// Appends a node of another function with these arguments, neither folded nor numbered.
    #[inline]
    pub(crate) fn push_as_it_is(&mut self, node: &Node, arguments: [Value; 3]) -> Value {
        self.append(node.moved(arguments, self.region))
    }

    #[inline]
    pub(super) fn append(&mut self, node: Node) -> Value {
        match self.nodes.get_mut(self.len as usize) {
            Some(free) => {
                *free = node;
                self.len += 1;
                Value(self.len - 1)
            }
            None => {
                self.overflowed = true;
                Value::NONE
            }
        }
    }

    /// Makes a node that has no value do nothing.
    pub(crate) fn erase(&mut self, value: Value) {
        *self.node_mut(value) = Node::new(Opcode::List, Type::None, [Value::NONE; 3], [0; 2]);
    }

    /// The constant of type `ty` with the low bits of `bits`.
    #[inline]
    pub(crate) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.ones();
        self.leaf(Opcode::Const, ty, [bits as u32, (bits >> 32) as u32])
    }

    #[inline]
    pub(crate) fn boolean(&mut self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    #[inline]
    pub(crate) fn i32(&mut self, value: u32) -> Value {
        self.constant(Type::I32, value.into())
    }

    #[inline]
    pub(crate) fn f32(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    /// A constant of the same type as `model`.
    #[inline]
    pub(crate) fn like(&mut self, model: Value, bits: u64) -> Value {
        self.constant(self.ty(model), bits)
    }

    /// An operation on one value that gives the type `ty`.
    pub(crate) fn convert(&mut self, opcode: Opcode, ty: Type, a: Value) -> Value {
        if let Some(bits) = self.bits(a) {
            return self.constant(ty, fold::unary(opcode, self.ty(a), ty, bits));
        }
        self.simplify_unary(opcode, ty, a)
            .unwrap_or_else(|| self.number(opcode, ty, [a, Value::NONE, Value::NONE], [0; 2]))
    }

    /// An operation on one value that keeps its type.
    #[inline]
    pub(crate) fn unary(&mut self, opcode: Opcode, a: Value) -> Value {
        self.convert(opcode, self.ty(a), a)
    }

    /// A comparison, or an operation that gives the type of `a`.
    pub(crate) fn binary(&mut self, opcode: Opcode, mut a: Value, mut b: Value) -> Value {
        let operand_type = self.ty(a);
        let ty = if opcode.class() == Class::Comparison { Type::Bool } else { operand_type };
        let constant = match (self.bits(a), self.bits(b)) {
            (Some(a), Some(b)) => {
                return self.constant(ty, fold::binary(opcode, operand_type, a, b));
            }
            // One order for both spellings, with any constant second.
            (first, None) if opcode.row().commutes && (first.is_some() || a > b) => {
                (a, b) = (b, a);
                first
            }
            (_, second) => second,
        };
        self.simplify_binary(opcode, a, b, constant)
            .unwrap_or_else(|| self.number(opcode, ty, [a, b, Value::NONE], [0; 2]))
    }

    /// A multiply-add, which gives the type of `c`.
    pub(crate) fn ternary(&mut self, opcode: Opcode, a: Value, b: Value, c: Value) -> Value {
        let ty = self.ty(c);
        if let (Some(a), Some(b), Some(c)) = (self.bits(a), self.bits(b), self.bits(c)) {
            return self.constant(ty, fold::multiply_add(opcode, ty, a, b, c));
        }
        self.simplify_multiply_add(opcode, a, b, c)
            .unwrap_or_else(|| self.number(opcode, ty, [a, b, c], [0; 2]))
    }

    shorthands!(unary(a): not = Not, fneg = FNeg, fabs = FAbs);
    shorthands!(binary(a, b):
        add = Add, sub = Sub, mul = Mul, and = And, or = Or, xor = Xor,
        eq = Eq, ne = Ne, lt_u = LtU, le_u = LeU, lt_s = LtS,
        fadd = FAdd, fsub = FSub, fmul = FMul, fne = FNe, flt = FLt,
    );
    shorthands!(ternary(a, b, c): fma = Fma, mul_add = MulAdd);

    /// An operation on `a` and the constant `bits` of its type, or on `a` and a shift count.
    #[inline]
    pub(crate) fn with_constant(&mut self, opcode: Opcode, a: Value, bits: u64) -> Value {
        let is_shift = matches!(opcode, Opcode::Shl | Opcode::ShrS | Opcode::ShrU);
        let b = self.constant(if is_shift { Type::I32 } else { self.ty(a) }, bits);
        self.binary(opcode, a, b)
    }

    #[inline]
    pub(crate) fn bitcast(&mut self, ty: Type, a: Value) -> Value {
        self.convert(Opcode::Bitcast, ty, a)
    }

    /// Chains values into an [`Opcode::List`].
    pub(crate) fn list(&mut self, values: &[Value]) -> Value {
        values.chunks(2).rev().fold(Value::NONE, |rest, pair| {
            self.push(
                Opcode::List,
                Type::None,
                [pair[0], pair.get(1).copied().unwrap_or(Value::NONE), rest],
                [0; 2],
            )
        })
    }

    /// Gives the node just pushed one [`Opcode::Part`] of type `ty` for each of `parts`.
    pub(crate) fn split(&mut self, whole: Value, ty: Type, parts: &mut [Value]) {
        parts.fill_with(|| self.push(Opcode::Part, ty, [whole, Value::NONE, Value::NONE], [0; 2]));
    }
}
