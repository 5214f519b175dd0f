use super::{Class, Kind, Opcode};
use crate::lower::Extensions;
use bytemuck::{Pod, Zeroable};
use core::{fmt, ops};

named_enum! {
    /// The type of a [`Value`].
    #[derive(Debug)]
    pub enum Type as "SSA type" {
        /// No value.
        None = "none",
        /// A predicate.
        Bool = "bool",
        /// A 32-bit integer, or an address in shared or private memory.
        I32 = "i32",
        /// A 64-bit integer, or a global address.
        I64 = "i64",
        /// IEEE 754 binary16.
        F16 = "f16",
        /// The upper half of an f32.
        BF16 = "bf16",
        /// IEEE 754 binary32.
        F32 = "f32",
        /// IEEE 754 binary64.
        F64 = "f64",
    }
}

impl Type {
    /// The bits of a value.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::None | Self::Bool => 1,
            Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// The integer that holds two of this float.
    #[inline]
    pub(crate) const fn pair(self) -> Self {
        if self.bits() == 16 { Self::I32 } else { Self::I64 }
    }

    /// The value with every bit set.
    #[inline]
    pub(crate) const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

/// A node, by its position in the function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Value(pub(crate) u32);

impl Value {
    /// An argument that is not given. It is the [`Opcode::Entry`] node, which has no value.
    pub const NONE: Self = Self(0);

    /// Its position.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0
    }

    /// The node `distance` further on.
    #[inline]
    pub const fn offset(self, distance: u32) -> Self {
        Self(self.0 + distance)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// One instruction.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    opcode: u8,
    ty: u8,
    /// Whether the function needs it. Set by [`remove_dead_code`](super::remove_dead_code).
    pub(super) live: u8,
    /// Whether the region it opens has ended.
    pub(super) closed: u8,
    /// The values it uses, then [`Value::NONE`].
    pub arguments: [Value; 3],
    /// The numbers that its opcode describes.
    pub immediates: [u32; 2],
    /// The node that opens the region it is in.
    pub region: Value,
    /// The next node in its [chain](super::numbering), or on the stack of [liveness](super::liveness).
    pub(super) next: u32,
    /// Starts the [chain](super::numbering) of the pure nodes whose newest argument it is. Liveness
    /// makes a list with it afterwards.
    pub(super) last_user: u32,
    /// The number of its [position](crate::ir::Source::position) in the source, or 0 if it has none of its own.
    pub origin: u32,
}

impl Node {
    #[inline]
    pub(crate) const fn new(
        opcode: Opcode,
        ty: Type,
        arguments: [Value; 3],
        immediates: [u32; 2],
    ) -> Self {
        let (opcode, ty) = (opcode.value(), ty.value());
        Self {
            opcode,
            ty,
            live: 0,
            closed: 0,
            arguments,
            immediates,
            region: Value::NONE,
            next: 0,
            last_user: 0,
            origin: 0,
        }
    }

    /// A new node like this one, with other arguments and in `region`.
    #[inline]
    pub(super) const fn moved(&self, arguments: [Value; 3], region: Value) -> Self {
        Self { live: 0, closed: 0, arguments, region, next: 0, last_user: 0, ..*self }
    }

    /// What it does.
    #[inline]
    pub const fn opcode(&self) -> Opcode {
        by_opcode!(self, |opcode| -> Opcode { opcode })
    }

    /// The [value](Opcode::value) of its opcode.
    #[inline]
    pub const fn opcode_number(&self) -> u8 {
        self.opcode
    }

    /// Whether it has this opcode.
    #[inline]
    pub const fn is(&self, opcode: Opcode) -> bool {
        self.opcode == opcode.value()
    }

    /// What it does, by class.
    #[inline]
    pub const fn kind(&self) -> Kind {
        by_opcode!(self, |opcode| -> Kind { opcode.kind() })
    }

    /// The type of its value.
    #[inline]
    pub const fn ty(&self) -> Type {
        // A mask that is just wide enough costs less than a test.
        const MASK: u8 = (Type::ALL.len().next_power_of_two() - 1) as u8;
        match Type::from_value(self.ty & MASK) {
            Some(ty) => ty,
            None => Type::None,
        }
    }

    /// What kind of thing it does.
    #[inline]
    pub const fn class(&self) -> Class {
        by_opcode!(self, |opcode| -> Class { opcode.class() })
    }

    /// Whether a back end must emit it.
    #[inline]
    pub const fn is_live(&self) -> bool {
        self.live != 0
    }

    /// The bits of a constant.
    #[inline]
    pub const fn constant(&self) -> Option<u64> {
        let [low, high] = self.immediates;
        if self.is(Opcode::Const) { Some((high as u64) << 32 | low as u64) } else { None }
    }

    /// Everything that makes two pure nodes the same value: the fields before `region`. Until
    /// lowering ends, such a node is neither `live` nor `closed`.
    #[inline]
    pub(super) fn key(&self) -> [u64; 3] {
        bytemuck::pod_read_unaligned(
            &bytemuck::bytes_of(self)[..core::mem::offset_of!(Self, region)],
        )
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} {:?} {:x?}", self.opcode(), self.ty(), self.arguments, self.immediates)
    }
}

/// A lowered kernel, in the caller's workspace.
#[derive(Debug)]
pub struct Function<'w> {
    /// In program order.
    pub nodes: &'w mut [Node],
    /// The threads of a block along x, y and z.
    pub block_size: [u32; 3],
    /// The shared memory of a block, up to an array that is sized at launch.
    pub shared_bytes: u32,
    /// Whether it has such an array.
    pub is_sized_at_launch: bool,
    /// The private memory of a thread.
    pub private_bytes: u32,
    /// The extensions that the kernel uses.
    pub extensions: Extensions,
    /// The workspace that lowering left over, for a back end's tables.
    pub spare: &'w mut [u8],
}

impl Function<'_> {
    /// Each node with its value.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Value, &Node)> + Clone {
        (0..).map(Value).zip(self.nodes.iter())
    }

    /// The values of an [`Opcode::List`].
    pub fn list(&self, list: Value) -> impl Iterator<Item = Value> + Clone {
        let (mut second, mut rest) = (Value::NONE, list);
        core::iter::from_fn(move || {
            let mut next = core::mem::replace(&mut second, Value::NONE);
            if next == Value::NONE {
                [next, second, rest] = self[rest].arguments;
            }
            (next != Value::NONE).then_some(next)
        })
    }

    /// The node itself if it has a value, or else its parts.
    pub fn results(&self, whole: Value) -> impl Iterator<Item = Value> + Clone {
        (self[whole].ty() != Type::None).then_some(whole).into_iter().chain(self.parts(whole))
    }

    /// The [`Opcode::Part`]s of a node with several results.
    pub fn parts(&self, whole: Value) -> impl Iterator<Item = Value> + Clone {
        let following = (1..).map(move |distance| whole.offset(distance));
        following.take_while(|part| {
            self.nodes.get(part.0 as usize).is_some_and(|it| it.opcode() == Opcode::Part)
        })
    }
}

impl ops::Index<Value> for Function<'_> {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }
}
