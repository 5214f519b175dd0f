//! How large a launch may be before a number that the kernel reads would wrap.
//!
//! Positions, lengths, shapes and strides have the kernel's index type. Only those that it reads limit it.

use crate::{Target, Vendor};
use core::fmt;
use scopegen_core::Limit;
use scopegen_core::ir::{
    Body, Bounds, Builtin, Convention, Elem, Kernel, Op, Operation, Parameter,
};
use scopegen_core::ir::{Modifier, ParameterKind, ReadingStrategy, Variable, VariableKind};
use scopegen_core::memory::Access;

/// How many things a `u32` can number from 0.
const POSITIONS: u64 = 1 << 32;
/// How many it can count.
const COUNT: u64 = u32::MAX as u64;
/// What stands for both with `u64`. An index that is negative reads as a number from here on.
const WIDE: u64 = 1 << 63;
/// The copy engine's coordinates are signed.
const COORDINATES: u64 = 1 << 31;
const MATRIX_ALIGNMENT: u8 = 32;
const TENSOR_MAP_ALIGNMENT: u8 = 16;

/// The largest launch that a kernel gets right. A launcher must refuse a larger one, since nothing
/// on the GPU would.
///
/// ```
/// use scopegen::LaunchLimits;
/// use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, KernelBuilder};
///
/// let mut storage = [0; 1024];
/// let s = KernelBuilder::new("fill", &mut storage).block_size([1024, 1, 1]);
/// s.store(s.output("y", F32), AbsolutePos, 1.0);
/// let limits = LaunchLimits::of(&s.finish()?);
///
/// assert_eq!(limits.blocks(), 1 << 22);
/// assert_eq!(
///     limits.check_grid([1 << 22, 2, 1]).unwrap_err().to_string(),
///     "the launch has 8589934592 threads, but `@absolute_pos` allows 4294967296 (2^32)"
/// );
/// # Ok::<(), scopegen::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LaunchLimits {
    target: Option<Target>,
    block_size: [u32; 3],
    convention: Convention,
    /// How many things the index type can number from 0, and how many it can count.
    positions: u64,
    count: u64,
    reads_builtin: [bool; Builtin::ALL.len()],
    /// By the parameter's position.
    uses: [Use; Limit::Parameters.max()],
}

/// What a kernel does with a buffer.
#[derive(Clone, Copy, Debug)]
struct Use {
    reads: Reads,
    /// The bytes of an item in its narrowest view, and the most alignment that any use needs.
    narrowest: u8,
    alignment: u8,
    is_written: bool,
}

bitflags::bitflags! {
    /// Which of a buffer's numbers a kernel depends on.
    #[derive(Clone, Copy, Debug)]
    struct Reads: u8 {
        const LENGTH = 1;
        /// Its shape or its strides.
        const DIMENSIONS = 1 << 1;
        /// The offsets of its elements, which `index_offset` and `read_array` work out.
        const OFFSETS = 1 << 2;
        /// The rows and columns of a tensor map.
        const COORDINATES = 1 << 3;
    }
}

/// One limit on a grid.
#[derive(Clone, Copy)]
struct GridLimit {
    /// `None` if it is on the whole grid.
    axis: Option<usize>,
    /// What each block adds to the count.
    per_block: u64,
    what: &'static str,
    most: u64,
    cause: Cause,
}

impl LaunchLimits {
    /// The limits on any chip. [`Entry::limits`](crate::Entry::limits) adds those of one.
    pub fn of(kernel: &Kernel<'_>) -> Self {
        let [positions, count] =
            if kernel.index_type() == Elem::U64 { [WIDE; 2] } else { [POSITIONS, COUNT] };
        let mut limits = Self {
            target: None,
            block_size: kernel.block_size(),
            convention: kernel.options().convention,
            positions,
            count,
            reads_builtin: [false; _],
            uses: [Use {
                reads: Reads::empty(),
                narrowest: u8::MAX,
                alignment: 1,
                is_written: false,
            }; _],
        };
        for (_, operation) in kernel.body().run_order() {
            limits.note(kernel, &operation);
        }
        limits
    }

    pub(crate) const fn on(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// The most blocks along x, y and z.
    pub fn grid_size(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.most_blocks(Some(axis)).min(self.blocks()).min(COUNT) as u32)
    }

    /// The most blocks in all. It is `u64::MAX` if only [`grid_size`](Self::grid_size) limits them.
    pub fn blocks(&self) -> u64 {
        self.most_blocks(None)
    }

    /// Checks a grid of so many blocks along x, y and z. One with no blocks passes, and does
    /// nothing: leave that launch out, since a driver would refuse it.
    ///
    /// # Errors
    ///
    /// Names the limit that the grid passes.
    pub fn check_grid(&self, grid: [u64; 3]) -> Result<(), TooLarge> {
        let all = grid.into_iter().fold(1, u64::saturating_mul);
        self.grid_limits().filter(|_| all > 0).try_for_each(|limit| {
            let count = limit.axis.map_or(all, |axis| grid[axis]).saturating_mul(limit.per_block);
            within("the launch has", count, limit.what, limit.most, limit.cause)
        })
    }

    /// The most items that one of the kernel's buffers may have; `u64::MAX` if there is no limit.
    pub fn items(&self, buffer: &Parameter<'_>) -> u64 {
        let limits = self.length_limits(buffer);
        limits.map(|(per_item, _, most, _)| most / per_item).fold(u64::MAX, u64::min)
    }

    /// What the address of one of the kernel's buffers must be a multiple of, for its items, its views, matrix
    /// operations and tensor maps.
    pub fn alignment(&self, buffer: &Parameter<'_>) -> u32 {
        buffer.item.alignment().max(self.use_of(buffer).alignment.into())
    }

    /// Whether the kernel may write one of its buffers, as it may an input.
    pub fn writes(&self, buffer: &Parameter<'_>) -> bool {
        buffer.kind == ParameterKind::Output || self.use_of(buffer).is_written
    }

    /// Checks a buffer of so many `items`, with a tensor's `shape` and `strides` in elements.
    /// If it passes, the kernel reads none of those that are too large for its index type: pass `u32::MAX`
    /// for them.
    ///
    /// # Errors
    ///
    /// Names the limit that the buffer passes.
    pub fn check_buffer(
        &self,
        buffer: &Parameter<'_>,
        items: u64,
        shape: &[u64],
        strides: &[u64],
    ) -> Result<(), TooLarge> {
        self.length_limits(buffer).try_for_each(|(per_item, what, most, cause)| {
            within("it has", items.saturating_mul(per_item), what, most, cause)
        })?;
        let largest = |numbers: &[u64]| numbers.iter().copied().max().unwrap_or(0);
        let (size, stride, reach) = (largest(shape), largest(strides), reach(shape, strides));
        let [along, plain] = ["elements along a dimension", "elements"];
        let limits = [
            (Reads::COORDINATES, "it has", size, along, COORDINATES, "a tensor map"),
            (Reads::DIMENSIONS, "it has", size, along, self.count, "a shape"),
            (Reads::DIMENSIONS, "it steps by", stride, plain, self.count, "a stride"),
            (Reads::OFFSETS, "its strides reach over", reach, plain, self.positions, "an offset"),
        ];
        let mut applying = limits.into_iter().filter(|it| self.use_of(buffer).reads.contains(it.0));
        applying.try_for_each(|(_, subject, count, what, most, number)| {
            within(subject, count, what, most, Cause::Named(number))
        })
    }

    fn most_blocks(&self, axis: Option<usize>) -> u64 {
        let limits = self.grid_limits().filter(|limit| limit.axis == axis);
        limits.map(|limit| limit.most / limit.per_block.max(1)).fold(u64::MAX, u64::min)
    }

    fn grid_limits(&self) -> impl Iterator<Item = GridLimit> {
        const BLOCKS: [&str; 3] = ["blocks along x", "blocks along y", "blocks along z"];
        const THREADS: [&str; 3] = ["threads along x", "threads along y", "threads along z"];
        const ABSOLUTE: [Builtin; 3] =
            [Builtin::AbsolutePosX, Builtin::AbsolutePosY, Builtin::AbsolutePosZ];
        let block = self.block_size.map(u64::from);
        let of_builtin = |builtin: Builtin, axis, per_block, what, most| {
            let limit = GridLimit { axis, per_block, what, most, cause: Cause::Builtin(builtin) };
            self.reads_builtin[usize::from(builtin.value())].then_some(limit)
        };
        let threads = block.into_iter().fold(1, u64::saturating_mul);
        let whole = [
            of_builtin(Builtin::AbsolutePos, None, threads, "threads", self.positions),
            of_builtin(Builtin::BlockPos, None, 1, "blocks", self.positions),
            of_builtin(Builtin::GridSize, None, 1, "blocks", self.count),
        ];
        let along = move |axis: usize| {
            let cause = Cause::Named(self.target.map_or("a grid", Target::name));
            let most = self.target.map_or(u32::MAX, |it| it.limits().grid_size[axis]).into();
            let blocks =
                GridLimit { axis: Some(axis), per_block: 1, what: BLOCKS[axis], most, cause };
            // An AMD dispatch gives each axis in threads, and some runtimes let that wrap.
            let dispatch =
                GridLimit { per_block: block[axis], what: THREADS[axis], most: COUNT, ..blocks };
            [
                Some(blocks),
                self.target.is_some_and(|it| it.vendor() == Vendor::Amd).then_some(dispatch),
                of_builtin(ABSOLUTE[axis], Some(axis), block[axis], THREADS[axis], self.positions),
            ]
        };
        whole.into_iter().chain((0..3).flat_map(along)).flatten()
    }

    /// For each: what an item adds to the count, what is counted, the most, and why.
    fn length_limits(
        &self,
        buffer: &Parameter<'_>,
    ) -> impl Iterator<Item = (u64, &'static str, u64, Cause)> {
        let (Use { reads, narrowest, .. }, width) =
            (self.use_of(buffer), u64::from(buffer.item.width()));
        let length = match self.convention {
            Convention::CubeCl => {
                (width, "elements", self.count, Cause::Named("a length in `info`"))
            }
            _ => (1, "items", self.count, Cause::Named("a length")),
        };
        let parts = (buffer.item.size() / u32::from(narrowest)).max(1).into();
        let viewed = (parts, "items in a view", self.count, Cause::Named("a length"));
        let offsets = (width, "elements", self.positions, Cause::Named("an offset"));
        let limits = [(Reads::LENGTH, length), (Reads::LENGTH, viewed), (Reads::OFFSETS, offsets)];
        limits.into_iter().filter_map(move |(read, limit)| reads.contains(read).then_some(limit))
    }

    fn use_of(&self, buffer: &Parameter<'_>) -> Use {
        let any = Use {
            reads: Reads::all(),
            narrowest: 1,
            alignment: MATRIX_ALIGNMENT,
            is_written: true,
        };
        self.uses.get(usize::from(buffer.position)).copied().unwrap_or(any)
    }

    fn note(&mut self, kernel: &Kernel<'_>, operation: &Operation) {
        for (place, operand) in operation.operands().enumerate() {
            match root(kernel.body(), operand) {
                Some(VariableKind::Builtin(builtin)) => {
                    self.reads_builtin[usize::from(builtin.value())] = true;
                }
                Some(VariableKind::Parameter(buffer)) if buffer.is_buffer() => {
                    let Some(used) = self.uses.get_mut(usize::from(buffer.position)) else {
                        continue;
                    };
                    used.reads |= reads_of(kernel, operation, place, &buffer);
                    used.note(kernel.body(), operation);
                }
                Some(VariableKind::TensorMap(map)) if operation.op() == Op::TensorStore => {
                    if let Some(used) = self.uses.get_mut(usize::from(map.parameter)) {
                        used.is_written = true;
                    }
                }
                _ => {}
            }
        }
    }
}

impl Use {
    fn note(&mut self, body: &Body<'_>, operation: &Operation) {
        let op = operation.op();
        self.is_written |= matches!(op, Op::MatrixStore | Op::WriteGlobal)
            || matches!(
                op.signature().modifier,
                Modifier::Access(Access::Store | Access::ReadModifyWrite)
            );
        let alignment = match (op, operation.result().and_then(|it| body.item(it))) {
            (Op::View, Some(item)) => {
                self.narrowest = self.narrowest.min(item.size() as u8);
                item.alignment() as u8
            }
            (Op::MatrixLoad | Op::MatrixStore, _) => MATRIX_ALIGNMENT,
            (Op::TensorMap, _) => TENSOR_MAP_ALIGNMENT,
            _ => 1,
        };
        self.alignment = self.alignment.max(alignment);
    }
}

/// What `variable` stands for, or the array that it views.
fn root<'a>(body: &Body<'a>, variable: Variable) -> Option<VariableKind<'a>> {
    match body.kind(variable)? {
        VariableKind::Slice { root, .. } => body.kind(root),
        kind => Some(kind),
    }
}

/// What `operation` reads of the buffer that is its operand at `place`.
fn reads_of(
    kernel: &Kernel<'_>,
    operation: &Operation,
    place: usize,
    buffer: &Parameter<'_>,
) -> Reads {
    let only_if = |holds, reads| if holds { reads } else { Reads::empty() };
    let has_layout = buffer.rank > 0 || kernel.options().convention == Convention::CubeCl;
    let offsets = only_if(has_layout, Reads::DIMENSIONS | Reads::OFFSETS);
    let is_checked = match operation.bounds() {
        Bounds::Unchecked => false,
        Bounds::Default => kernel.options().checked,
        _ => true,
    };
    match operation.op() {
        Op::Len | Op::Slice | Op::EarlyReturn => Reads::LENGTH,
        Op::Shape | Op::Stride => Reads::DIMENSIONS,
        Op::IndexOffset => offsets,
        Op::ReadArray => {
            only_if(operation.reading_strategy() == ReadingStrategy::OutputLayout, offsets)
                | only_if(place == 0 && kernel.options().checked, Reads::LENGTH)
        }
        Op::TensorMap => Reads::COORDINATES,
        Op::View | Op::WriteGlobalCustom => Reads::empty(),
        _ => only_if(is_checked, Reads::LENGTH),
    }
}

/// The elements from a tensor's first to its last.
fn reach(shape: &[u64], strides: &[u64]) -> u64 {
    let step = |reach: u64, (size, stride): (&u64, &u64)| {
        Some(reach.saturating_add(size.checked_sub(1)?.saturating_mul(*stride)))
    };
    shape.iter().zip(strides).try_fold(1, step).unwrap_or(0)
}

pub(crate) fn check_shared_bytes(bytes: u64, target: Target) -> Result<(), TooLarge> {
    let most = target.limits().shared_bytes.into();
    within("a block has", bytes, "bytes of shared memory", most, Cause::Named(target.name()))
}

fn within(
    subject: &'static str,
    count: u64,
    what: &'static str,
    most: u64,
    cause: Cause,
) -> Result<(), TooLarge> {
    if count <= most { Ok(()) } else { Err(TooLarge { subject, count, what, most, cause }) }
}

/// A grid or a buffer that is past its [`LaunchLimits`], or more shared memory than a chip has. It prints what
/// there is too much of, the limit, and what sets that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge {
    subject: &'static str,
    count: u64,
    what: &'static str,
    most: u64,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Builtin(Builtin),
    Named(&'static str),
}

impl core::error::Error for TooLarge {}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, count, what, most, cause } = *self;
        let at_least = if count == u64::MAX { "at least " } else { "" };
        write!(f, "{subject} {at_least}{count} {what}, but ")?;
        match cause {
            Cause::Builtin(builtin) => write!(f, "`@{builtin}`"),
            Cause::Named(name) => f.write_str(name),
        }?;
        let power = match most {
            POSITIONS => " (2^32)",
            COUNT => " (2^32 - 1)",
            COORDINATES => " (2^31)",
            WIDE => " (2^63)",
            _ => "",
        };
        write!(f, " allows {most}{power}")
    }
}
