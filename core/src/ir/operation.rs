use super::{Item, MatrixLayout, MatrixRole, Modifier, Op, Variable};
use crate::memory::{Access, Ordering};
use crate::{Limit, Site};
use bytemuck::{Pod, Zeroable};
use core::fmt;

named_enum! {
    /// Whether an access checks its index. Past the end, a checked read gives zero and a checked
    /// write is dropped; an unchecked one is undefined.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum Bounds as "bounds setting" {
        /// As the kernel's [`Options`](super::Options) say.
        Default = "default",
        /// It is checked, whatever the kernel's options.
        Checked = "checked",
        /// It is not checked, whatever they are.
        Unchecked = "unchecked",
    }
}

named_enum! {
    /// How [`Op::ReadArray`] finds its element.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum ReadingStrategy as "reading strategy" {
        /// The position counts in the output's layout, so strided and broadcast inputs work.
        OutputLayout = "output_layout",
        /// The position is the index.
        Plain = "plain",
    }
}

named_enum! {
    /// What a plain load or store of global memory says about its item's future. It never changes a result,
    /// and a chip that has no such setting ignores it.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum CacheHint as "cache hint" {
        /// Nothing.
        Default = "default",
        /// It is used once, so caches drop it first.
        Streaming = "streaming",
        /// It is used again, so caches drop it last.
        Lasting = "lasting",
        /// It takes no room in the first-level cache.
        SkipL1 = "skip_l1",
    }
}

/// An operation as it lies in storage. Packed, so that storage needs no alignment.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Record {
    op: u8,
    /// The declared item.
    item: u8,
    /// The depth of the scope that the declared variable belongs to.
    pub(crate) depth: u8,
    /// The modifier. An operation that opens a scope keeps `HAS_DEFERRED` here, and a local `UNLISTED`.
    mode: u8,
    tag: u32,
    /// The variable, `TAGGED` and `DECLARES`.
    result: u32,
    /// The operands. The fields that an operation leaves free hold its [`Link`]s.
    fields: [u32; Operation::MAX_OPERANDS],
}

const _: () = assert!(Limit::Depth.max() <= u8::MAX as usize);
const _: () = assert!(Bounds::ALL.len() <= 4);

const TAGGED: u32 = Variable::SPARE_BITS[0];
/// In a bit that leaves the getters of other settings at their defaults.
const UNLISTED: u8 = 1 << 5;
const HAS_DEFERRED: u8 = 1;
const ORDERING_BITS: u8 = 0x3f;
/// Of an operation that will declare its result, but has no index yet.
const DECLARES: u32 = Variable::SPARE_BITS[1];

/// Facts that the recorder notes in free operand fields, so that readers need no stack.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    /// Of a closing operation: the one that opened the scope it closes.
    Opener,
    /// Of a closing operation: the one that opened the scope around that.
    Parent,
    /// Of an opening operation: the one that closes its scope, or `u32::MAX` while it is open.
    Closer,
    /// Of an opening operation: its scope's `layout_ref`.
    Layout,
    /// Of a slice or a view: the array that is viewed in the end.
    Root,
    /// Of a load or a store: its [`CacheHint`].
    Hint,
}

impl Link {
    const fn field(self) -> usize {
        match self {
            Self::Opener => 1,
            Self::Parent => 2,
            Self::Closer => 3,
            Self::Layout | Self::Root | Self::Hint => 4,
        }
    }
}

/// One step of a kernel: an [`Op`], its operands, its result and its settings.
///
/// The methods of [`Scope`](super::Scope) make these; [`register`](super::Scope::register) takes one
/// made by hand. A setting that the operation does not carry is ignored.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Bounds, Builtin::ThreadPos, Elem::U32, KernelBuilder, Op};
///
/// let mut storage = [0; 1024];
/// let s = KernelBuilder::new("guarded", &mut storage).options(|it| it.checked = false);
/// let store = s.operation(Op::Store, &[s.output("y", U32).into(), ThreadPos.into(), 1.into()], None);
/// s.register(store.with_bounds(Bounds::Checked).with_tag(7));
/// assert!(s.finish()?.to_string().contains("store.checked y, @thread_pos, 1 #7"));
/// # Ok::<(), scopegen::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Operation(pub(crate) Record);

impl Operation {
    /// The most operands an operation takes.
    pub const MAX_OPERANDS: usize = 5;

    /// `op` on `operands`, without a result so far, or `None` if it does not take that many.
    pub fn new(op: Op, operands: &[Variable]) -> Option<Self> {
        let roles = op.signature().operands;
        let optional = usize::from(roles.last() == Some(&super::Role::Layout));
        if !(roles.len() - optional..=roles.len()).contains(&operands.len()) {
            return None;
        }
        let fields =
            core::array::from_fn(|position| operands.get(position).map_or(0, |operand| operand.0));
        Some(Self(Record { fields, ..Self::bare(op).0 }))
    }

    /// `op` with every operand absent.
    pub(crate) const fn bare(op: Op) -> Self {
        let fields = [0; Self::MAX_OPERANDS];
        Self(Record { op: op.value(), item: 0, depth: 0, mode: 0, tag: 0, result: 0, fields })
    }

    /// Makes the result a new variable of type `item`.
    #[must_use]
    pub fn declaring(mut self, item: impl Into<Item>) -> Self {
        self.set_item(item.into());
        self.writing(Variable(DECLARES))
    }

    /// Makes the result go to an existing local or fragment.
    #[must_use]
    pub const fn writing(mut self, variable: Variable) -> Self {
        self.0.result = self.0.result & TAGGED | variable.0;
        self
    }

    /// Keeps the declared local out of what [`process`](super::Scope::process) lists.
    #[must_use]
    pub const fn unlisted(mut self) -> Self {
        if matches!(self.op(), Op::Local) {
            self.0.mode |= UNLISTED;
        }
        self
    }

    /// Attaches a number of the caller's, which errors about this operation repeat.
    #[must_use]
    pub const fn with_tag(mut self, tag: u32) -> Self {
        self.0.result |= TAGGED;
        self.0.tag = tag;
        self
    }

    /// Sets the ordering of a load, store, atomic or fence.
    #[must_use]
    pub const fn with_ordering(mut self, ordering: Ordering) -> Self {
        if let Modifier::Access(_) = self.modifier() {
            self.0.mode = self.0.mode & !ORDERING_BITS | ordering.to_bits();
        }
        self
    }

    /// Sets whether a load, store, atomic, copy, or matrix or tile access checks its index.
    #[must_use]
    pub const fn with_bounds(mut self, bounds: Bounds) -> Self {
        if let Modifier::Access(Access::Load | Access::Store | Access::ReadModifyWrite)
        | Modifier::Bounds
        | Modifier::Layout = self.modifier()
        {
            self.0.mode = self.0.mode & ORDERING_BITS | bounds.value() << 6;
        }
        self
    }

    /// Sets the cache hint of a load or store.
    #[must_use]
    pub const fn with_cache_hint(mut self, hint: CacheHint) -> Self {
        if matches!(self.op(), Op::Load | Op::Store) {
            self.set_link(Link::Hint, hint.value() as u32);
        }
        self
    }

    /// Starts a shared array at a multiple of 1,024 bytes, as swizzled tiles need.
    #[must_use]
    pub const fn aligned(mut self) -> Self {
        if let Modifier::Alignment = self.modifier() {
            self.0.mode = 1;
        }
        self
    }

    /// Sets how [`Op::ReadArray`] finds its element.
    #[must_use]
    pub const fn with_reading_strategy(mut self, strategy: ReadingStrategy) -> Self {
        if let Modifier::Strategy = self.modifier() {
            self.0.mode = strategy.value();
        }
        self
    }

    /// Sets the layout of a fragment, or of the memory that a matrix or tile access touches.
    #[must_use]
    pub const fn with_matrix_layout(mut self, layout: MatrixLayout) -> Self {
        if let Modifier::Layout | Modifier::Fragment = self.modifier() {
            self.0.mode = self.0.mode & !1 | layout.value();
        }
        self
    }

    /// Sets the role of [`Op::Matrix`].
    #[must_use]
    pub const fn with_matrix_role(mut self, role: MatrixRole) -> Self {
        if let Modifier::Fragment = self.modifier() {
            self.0.mode = self.0.mode & 1 | role.value() << 1;
        }
        self
    }

    /// What it does.
    #[inline]
    pub const fn op(&self) -> Op {
        const BY_NUMBER: &[Op; 256] = &table!(|number| match Op::from_value(number as u8) {
            Some(op) => op,
            None => Op::End,
        });
        BY_NUMBER[self.0.op as usize]
    }

    /// Its operands, without a layout that was left out.
    pub fn operands(&self) -> impl Iterator<Item = Variable> + use<> {
        let (fields, roles) = (self.0.fields, self.op().signature().operands);
        let left_out = roles.last() == Some(&super::Role::Layout) && fields[roles.len() - 1] == 0;
        fields.into_iter().take(roles.len() - usize::from(left_out)).map(Variable)
    }

    /// The variable it writes. One that it declares is known once it is registered.
    #[inline]
    pub const fn result(&self) -> Option<Variable> {
        match self.result_bits() {
            0 => None,
            raw => Some(Variable(raw)),
        }
    }

    /// The caller's tag.
    #[inline]
    pub const fn tag(&self) -> Option<u32> {
        if self.0.result & TAGGED != 0 { Some(self.0.tag) } else { None }
    }

    /// Whether it declares a local that [`process`](super::Scope::process) does not list.
    pub const fn is_unlisted(&self) -> bool {
        matches!(self.op(), Op::Local) && self.0.mode & UNLISTED != 0
    }

    /// Whether it declares a shared array that is [`aligned`](Self::aligned).
    pub const fn is_aligned(&self) -> bool {
        matches!(self.modifier(), Modifier::Alignment) && self.0.mode != 0
    }

    /// The ordering of an access; plain for anything else.
    #[inline]
    pub const fn ordering(&self) -> Ordering {
        match self.modifier() {
            Modifier::Access(_) => Ordering::from_bits(self.0.mode),
            _ => Ordering::PLAIN,
        }
    }

    /// Whether an access checks its index.
    #[inline]
    pub const fn bounds(&self) -> Bounds {
        match Bounds::from_value(self.0.mode >> 6) {
            Some(bounds) => bounds,
            None => Bounds::Default,
        }
    }

    /// The cache hint of a load or store; the default for anything else.
    #[inline]
    pub const fn cache_hint(&self) -> CacheHint {
        match (self.op(), CacheHint::from_value(self.link(Link::Hint) as u8)) {
            (Op::Load | Op::Store, Some(hint)) => hint,
            _ => CacheHint::Default,
        }
    }

    /// How [`Op::ReadArray`] finds its element.
    pub const fn reading_strategy(&self) -> ReadingStrategy {
        if self.0.mode & 1 == 0 { ReadingStrategy::OutputLayout } else { ReadingStrategy::Plain }
    }

    /// The layout of a fragment, or of the memory that a matrix or tile access touches.
    pub const fn matrix_layout(&self) -> MatrixLayout {
        if self.0.mode & 1 == 0 { MatrixLayout::RowMajor } else { MatrixLayout::ColMajor }
    }

    /// The role of [`Op::Matrix`].
    pub const fn matrix_role(&self) -> MatrixRole {
        match MatrixRole::from_value(self.0.mode >> 1) {
            Some(role) => role,
            None => MatrixRole::A,
        }
    }

    /// How an error names this operation, given its index.
    #[doc(hidden)]
    pub const fn site(&self, index: u32) -> Site {
        Site { index, op: self.op(), tag: self.tag() }
    }

    #[inline]
    const fn modifier(&self) -> Modifier {
        self.op().signature().modifier
    }
}

/// The packed layout, for the rest of the crate.
impl Operation {
    #[inline]
    pub(crate) const fn operand(&self, position: usize) -> Variable {
        Variable(self.0.fields[position])
    }

    pub(crate) const fn set_operand(&mut self, position: usize, variable: Variable) {
        self.0.fields[position] = variable.0;
    }

    #[inline]
    pub(crate) const fn link(&self, link: Link) -> u32 {
        self.0.fields[link.field()]
    }

    pub(crate) const fn set_link(&mut self, link: Link, value: u32) {
        self.0.fields[link.field()] = value;
    }

    /// The type of the variable it declares.
    #[inline]
    pub(crate) const fn item(&self) -> Item {
        Item::from_bits(self.0.item)
    }

    pub(super) const fn set_item(&mut self, item: Item) {
        self.0.item = item.to_bits();
    }

    #[inline]
    const fn result_bits(&self) -> u32 {
        self.0.result & !(TAGGED | DECLARES)
    }

    pub(super) const fn will_declare(&self) -> bool {
        self.0.result & DECLARES != 0
    }

    /// The index of the operation that declares its result.
    #[inline]
    pub(crate) const fn result_declaration(&self) -> Option<u32> {
        Variable(self.result_bits()).declaration()
    }

    /// Whether it declares its result, given its own index.
    #[inline]
    pub(crate) const fn declares(&self, index: u32) -> bool {
        self.result_bits() == Variable::declared_at(index).0
    }

    /// Whether the scope it opens holds an operation that runs out of recorded order.
    #[inline]
    pub(super) const fn has_deferred(&self) -> bool {
        self.0.mode & HAS_DEFERRED != 0
    }

    pub(super) const fn set_has_deferred(&mut self, has_deferred: bool) {
        self.0.mode = has_deferred as u8;
    }

    /// Whether the two agree in everything but their variables.
    pub(super) fn same_settings(&self, other: &Self) -> bool {
        let settings = |it: &Self| (it.op(), it.0.mode, it.cache_hint(), it.tag());
        settings(self) == settings(other)
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.same_settings(other)
            && self.operands().eq(other.operands())
            && { self.0.result } == { other.0.result }
            && (!self.will_declare() || self.item() == other.item())
    }
}

impl Eq for Operation {}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(result) = self.result() {
            write!(f, "{result:?} = ")?;
        }
        write!(f, "{} ", self.op())?;
        f.debug_list().entries(self.operands()).finish()
    }
}
